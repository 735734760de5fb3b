"""What was changed on a card after its search, what that cost, and how the figures allow for it."""

from collections.abc import Iterator
from dataclasses import replace

from graftwise.report import phrases
from graftwise.report.document import Blocks, Section, Text, TextTable, titled
from graftwise.report.phrases import fine, interval
from graftwise.report.verdict.edits import cost
from graftwise.stats.performance import NOTHING, Difference
from graftwise.study.results import Editing, Findings

CARRIED = "This describes the search and the card that it found, before the edits."
_METHOD = (
    "The edited card was validated by making the same changes to the card that the search had "
    "found in each training set, so that its figures carry the optimism of that search. Each item "
    "of a training set's card was reweighted as its counterpart on the original card had been. "
    "Whatever an edited item added to the original items kept its association with the outcome "
    "only if that was harmful, or significant at 1% after correction for all the items that could "
    "have been chosen. Otherwise it was permuted among patients, down to the association expected "
    "from the trends of the original variables and, by empirical Bayes, from the unused "
    "predictors. Any other gain in AUC had to pass the same corrected test, whereas losses always "
    "counted. The original's shrunken spread of log-odds was rescaled by the change in the "
    "held-out calibration slope, and the threshold was chosen again."
)
_AT_EACH = (
    " This was done for each of the card's risks, but only the main one could pass those tests. "
    "Unless it did, no AUC and no concordance was allowed to rise."
)


@titled("edits", "What was edited, and what did it cost?")
def section(findings: Findings) -> Blocks:
    if not (editing := findings.editing):
        return
    yield Text(
        "The card was changed by hand after the data had been seen. Every figure in this report "
        "is that of the edited card, unless its section says otherwise."
    )
    history = {"Edit": [own.sentence for own in editing.history]}
    if several := len(editing.rounds) > 2:
        history = {"Round": [str(own.round) for own in editing.history]} | history
    yield TextTable.of("edits", "Edits made after seeing the data", history, words=len(history))
    rows = [
        [
            _name(own.round, several),
            str(own.items),
            interval(own.auc, fine),
            *_changes(own.change),
        ]
        for own in editing.rounds
    ]
    if several:
        rows.append(["All edits together", "", "", *_changes(editing.against_original)])
    yield TextTable(
        "edit-costs",
        "The validated cost of the edits"
        + "".join(f" ({t.name.label})" for t in findings.targets if t.main),
        ["Card", "Items", "AUC", "Change in AUC", "Change in Brier score"],
        rows,
        "With 95% intervals. Each change is from the card above, on the same patients and splits. "
        "A fall in AUC is a cost, and so is a rise in Brier score.",
    )
    if editing.targets:
        yield _by_target(editing)
    if said := " ".join(allowances(findings, editing)):
        yield Text(said)
    yield Text(method(editing), "aside")


def _by_target(editing: Editing) -> TextTable:
    rows = [
        [
            own.name.label,
            interval(own.original_auc, fine),
            interval(own.auc, fine),
            *_changes(own.change),
        ]
        for own in editing.targets
    ]
    return TextTable(
        "edit-costs-by-target",
        "The cost of all the edits, for each of the card's risks",
        ["Risk", "AUC before", "AUC as edited", "Change in AUC", "Change in Brier score"],
        rows,
        "With 95% intervals, on the same patients and splits. A loss counts wherever it shows. A "
        "gain counts only if the main risk proved it.",
    )


def method(editing: Editing) -> str:
    return _METHOD + _AT_EACH * bool(editing.targets)


def as_carried(findings: Findings, key: str, shown: Section) -> Section:
    """An analysis's section, which says so if it is about the card before the edits."""
    if not findings.editing or key not in findings.editing.carried or not shown.blocks:
        return shown
    return replace(shown, blocks=[Text(CARRIED, "aside"), *shown.blocks])


def methods(findings: Findings) -> list[str]:
    """Paragraphs for a journal's methods; none if the card was not edited."""
    if not (editing := findings.editing):
        return []
    made = " ".join(own.sentence for own in editing.history)
    return [
        f"The card was then edited by hand, after the data had been seen. {made}",
        method(editing),
    ]


def results(findings: Findings) -> str:
    """Sentences for a journal's results; none if the card was not edited."""
    if not (editing := findings.editing):
        return ""
    before = f"Before it was edited, the card had an AUC of {interval(editing.original_auc)}."
    change = f"The edits {cost(editing.against_original.auc)}."
    return " ".join([before, change, *allowances(findings, editing)])


def _name(number: int, several: bool) -> str:
    if not number:
        return "As the search found it"
    return f"After round {number}" if several else "As edited"


def _changes(change: Difference | None) -> list[str]:
    figures = (change.auc, change.brier) if change else (NOTHING, NOTHING)
    return ["–" if own.estimate is None else interval(own, fine) for own in figures]


def allowances(findings: Findings, editing: Editing) -> Iterator[str]:
    def named(columns: list[str]) -> str:
        items = "item" if len(columns) == 1 else "items"
        return f"The new {items} for {phrases.series(map(findings.label, columns))}"

    if editing.credited:
        yield (
            f"{named(editing.credited)} added more than the best of all possible items would by "
            "chance, and counted in full."
        )
    if editing.discounted:
        yield (
            f"{named(editing.discounted)} added no more than the best of all possible items might "
            "by chance, and so counted only for what could have been expected beforehand."
        )
    if editing.gain_withheld or any(own.gain_withheld for own in editing.targets):
        lost = (editing.against_original.auc.estimate or 0.0) < 0
        yield (
            f"{'In one respect the' if lost else 'The'} edits seemed to gain a little, but "
            "choosing among edits could explain that, so the figures leave it out: held-out "
            "patients are ranked as they were without it, for the threshold and the risk groups "
            "too. Only other patients can show whether it is real."
        )
