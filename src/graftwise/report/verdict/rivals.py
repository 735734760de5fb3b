"""The delivered model against the scores to beat and the other models.

The strongest of each kind gets a sentence with its figures. The rest are accounted for in one more.
"""

from collections.abc import Iterator, Sequence

from graftwise.report import phrases
from graftwise.report.verdict import gain
from graftwise.report.verdict.claims import Claim, accuracies
from graftwise.stats.claims import AUC_MARGIN, CHANCE, Rival, Status, foremost, side
from graftwise.stats.performance import StoredEstimate
from graftwise.study.results import ExternalFindings, Findings

TOPIC = "Rivals"
NAMED = 3  # of the rest, in each group


def claims(findings: Findings) -> Iterator[Claim]:
    rivals, rest = not_yet_told(findings), list[Rival]()
    again, other = False, "other " if findings.gain else ""
    for existing, kind in ((True, f"{other}existing score"), (False, "other model")):
        alike = [rival for rival in rivals if rival.existing == existing]
        leading = strongest(alike, findings)
        for rival in leading:
            best = f"the best {kind}, " if len(alike) > 1 and rival is _highest(alike) else ""
            text = _reversed(rival, findings) if rival.reversed else None
            yield Claim(TOPIC, rival.status, text or _compared(rival, best, again, findings))
            again = again or rival.ranking is Status.UNSURE
        rest += [rival for rival in alike if rival not in leading]
    if rest:
        yield Claim(TOPIC, None, _others(rest))
    if findings.external and rivals:
        yield Claim(TOPIC, None, _on_what_terms(findings.external))


def _on_what_terms(own: ExternalFindings) -> str:
    if own.same_patients:
        return "Its own patients favour it in any comparison."
    if not own.gives_risk:
        return "Only rankings were compared."
    if local := [label for label, score in own.scores.items() if score.fitted_here]:
        return (
            f"Risks for {phrases.series(local)} had to be fitted to these patients, so the "
            "model's were too for that comparison."
        )
    return "The risks of both were fixed before this comparison."


def outdone(findings: Findings) -> str:
    """What the headline must add about a rival, if anything."""
    own = findings.performance.auc.estimate or 0.0
    if not (rival := foremost(not_yet_told(findings), own)):
        return ""
    does = {Status.WORSE: "does so better", Status.REVERSED: "may do so better"}
    return f"{rival.label} {does.get(rival.ranking, 'gives more accurate risks')}"


def not_yet_told(findings: Findings) -> list[Rival]:
    """The score that a card starts from has a topic of its own, unless it may be reversed."""
    start = gain.start(findings)
    return [rival for rival in findings.rivals() if rival != start or rival.reversed]


def _highest(rivals: Sequence[Rival]) -> Rival:
    return max(rivals, key=lambda rival: rival.best_auc)


def strongest(rivals: Sequence[Rival], findings: Findings) -> list[Rival]:
    """The one with the highest AUC; and of those compared, the highest and the furthest ahead.

    These are one and the same unless a score may be reversed, or some lack rows that others have.
    """
    own = findings.performance.auc.estimate or 0.0
    compared = sorted((r for r in rivals if not r.reversed), key=lambda r: -r.best_auc)
    chosen = [_highest(rivals)] if rivals else []
    chosen += [compared[0], min(compared, key=lambda r: r.gap(own))] if compared else []
    return [rival for place, rival in enumerate(chosen) if rival not in chosen[:place]]


def _compared(rival: Rival, best: str, again: bool, findings: Findings) -> str:
    """`again` is whether an earlier sentence has had too few patients to tell."""
    gap = rival.difference.auc
    figures = f"AUC {phrases.number(rival.auc.estimate)}{_rows(rival, findings)}"
    if gap.estimate is not None:
        figures += f"; difference {difference(gap)}"
    name = f"{best}{rival.label} ({figures})"
    text = {
        Status.BETTER: f"It ranked patients better than {name}",
        Status.WORSE: f"It ranked patients worse than {name}",
        Status.EQUIVALENT: f"To within {AUC_MARGIN}, it ranked patients as well as {name}",
        Status.UNSURE: f"There are also too few to tell it from {name}"
        if again
        else f"There are too few patients to tell whether it ranks them as well as {name}",
        Status.UNDEFINED: f"Its ranking could not be compared with {name}",
    }[rival.ranking]
    return f"{text}{_risks(rival)}."


def _risks(rival: Rival) -> str:
    """What the Brier score and log-loss say, unless they only repeat a lead in ranking."""
    said = accuracies(rival.difference)
    if not said or rival.status is Status.BETTER:
        return ""
    link = "and" if rival.status is Status.WORSE else "but"
    return f", {link} its risks were {', though '.join(said)} than that rival's"


def _rows(rival: Rival, findings: Findings) -> str:
    if not rival.in_part:
        return ""
    if rival.rows:
        return f" on the {rival.rows:,} {findings.unit}s that have it"
    return f" on all but a few {findings.unit}s"


def difference(gap: StoredEstimate) -> str:
    """A limit that decides the claim must not be rounded to 0."""
    limits = [abs(limit) for limit in (gap.low, gap.high) if limit]
    show = phrases.fine if min(limits, default=1) < 0.01 else phrases.number
    return f"{show(gap.estimate or 0.0)}, {phrases.limits(gap, show)}"


def _reversed(rival: Rival, findings: Findings) -> str:
    own, sure = findings.performance.auc.estimate, side(rival.auc, CHANCE) < 0
    text = (
        f"{rival.label} {'points' if sure else 'may point'} the wrong way (AUC "
        f"{phrases.number(rival.auc.estimate)}{_rows(rival, findings)}), so it was not compared. "
        f"Reversed, its AUC would be {phrases.number(rival.best_auc)}, against "
        f"{phrases.number(own)} for this {findings.noun}."
    )
    return text if sure else f"{text} {mend(rival, findings)}"  # else a warning has asked


def mend(rival: Rival, findings: Findings) -> str:
    line = findings.reversals.get(rival.label)
    step = f"write {line}" if line else "put a minus before it"
    return f"If its low values are the bad ones, {step} under [beat]."


def _others(rivals: Sequence[Rival]) -> str:
    """Each of these falls in exactly one group, and the least flattering come first."""
    groups: dict[str, list[Rival]] = {
        "{} did better on at least one measure": [],
        "{} may point the wrong way": [],
        "there are too few patients to tell it from {}": [],
        f"it ranked as well as {{}}, to within {AUC_MARGIN}": [],
        "it ranked better than {}": [],
    }
    ahead, doubtful, unsure, level, beaten = groups.values()
    places = {Status.REVERSED: doubtful, Status.EQUIVALENT: level, Status.BETTER: beaten}
    for rival in sorted(rivals, key=lambda rival: -rival.best_auc):
        (ahead if rival.ahead else places.get(rival.ranking, unsure)).append(rival)
    said = [words.format(_names(own)) for words, own in groups.items() if own]
    return f"Of the rest, {'; '.join(said)}."


def _names(rivals: Sequence[Rival]) -> str:
    names = [f"{own.label} (on fewer rows)" if own.in_part else own.label for own in rivals]
    return phrases.some(names, len(names) if len(names) <= NAMED else NAMED - 1)
