"""Performance within groups: by subgroup, by centre and in a later period."""

from collections.abc import Sequence
from functools import partial

from graftwise.analyses import centres, homogeneity, subgroups, temporal
from graftwise.analyses.homogeneity import MEASURES
from graftwise.report import hidden, phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.verdict import claims
from graftwise.stats.claims import CHANCE, CalibrationClaim, side
from graftwise.stats.performance import NOTHING, StoredEstimate
from graftwise.study.results import Findings
from graftwise.validation.subsets import TO_JUDGE, Part

MEASURED = ("Rows", "Events", "Observed risk", "Predicted", "AUC", "Calibration slope")
_MEASURE_NAMES = {
    "auc": "AUC",
    "in_the_large": "Calibration in the large",
    "slope": "Calibration slope",
}
_RANDOM_EFFECTS = (
    "Bayesian random effects on each centre's likelihood, with a half-normal prior on the SD "
    "between centres (scale 0.5; 1 for calibration in the large). The AUC and the slope need a "
    "patient with the event and one without."
)
_FORMAT_1 = "Random effects by REML, with the Hartung-Knapp interval."


@titled("subgroups", "Does it work for everyone?", folded=True)
def subgroups_section(findings: Findings, result: subgroups.Result) -> Blocks:
    if result.groups:
        yield Text(_subgroups_summary(findings, result))
        yield Text(
            "The validated risks, within each group. Small groups differ by chance, and the "
            "AUC is lower within a group whose patients are alike, so read the intervals.",
            "aside",
        )
        yield _forest("subgroups-auc", "AUC by subgroup", "With 95% intervals.", result.groups)
        yield _forest(
            "subgroups-calibration",
            "Calibration by subgroup",
            "To the right of 0, a group's risks are too low.",
            result.groups,
            "in_the_large",
        )
        yield _table("subgroups", "Performance by subgroup", "Group", result.groups)
    if result.unshown:
        names = phrases.series(result.unshown)
        yield Text(f"Nothing is shown by {names}: no two groups have enough patients.")


def _names(labels: list[str]) -> str:
    return phrases.some([f"“{label}”" for label in labels], 5)


def _subgroups_summary(findings: Findings, result: subgroups.Result) -> str:
    judged = sum(bool(part.figures) for part in result.groups)
    start = f"{judged} of {phrases.count(len(result.groups), 'group')} could be judged."
    said = [start, *(claim.text for claim in claims.within_groups(findings))]
    starts = (
        "Its risks were clearly off in",
        "It was not shown to do better than chance in",
        "There are too few patients to tell anything of",
    )
    lists = zip(starts, doubts(result), strict=True)
    return " ".join(said + [f"{words} {_names(labels)}." for words, labels in lists if labels])


def doubts(result: subgroups.Result) -> tuple[list[str], list[str], list[str]]:
    """The groups whose risks are off, those that may be at chance, and those too small to judge.

    Finding nothing amiss in a group shows little, so no group is said to be sound.
    """
    judged = [(part.label, part.figures) for part in result.groups if part.figures]
    return (
        [label for label, own in judged if CalibrationClaim(own.in_the_large, own.slope).faults],
        [label for label, own in judged if side(own.auc, CHANCE) <= 0],
        [part.label for part in result.groups if not part.figures],
    )


def _centres_design(result: centres.Result) -> str:
    text = "Each centre was judged by a whole model built without it."
    if result.held_out is not None:
        text += " The summary counts centres that are too small to be judged alone"
        unnamed = result.held_out - len(result.centres)
        text += f", and {phrases.count(unnamed, 'unlisted centre')}." if unnamed else "."
    if result.unplaced:
        text += " Rows that name no centre were used only for building."
    return text


@titled("centres", "Does it travel between centres?")
def centres_section(findings: Findings, result: centres.Result) -> Blocks:
    yield Text(claims.between_centres(result).text)
    yield Text(_centres_design(result), "aside")
    # A summary of only the centres with most events flatters, and would be quoted from a figure.
    old = result.held_out is None
    summaries = {
        key: own
        for key, own in result.summaries.items()
        if not old or own.centres == len(result.centres)
    }
    if result.centres:
        for measure in ("auc", "in_the_large"):
            more = []
            if pooled := summaries.get(measure):
                both = (("A typical centre", pooled.mean), ("A new centre", pooled.prediction))
                more = [(label, value) for label, value in both if value.low is not None]
            name = f"centres-{measure.replace('_', '-')}"
            title = f"{_MEASURE_NAMES[measure]} by centre"
            yield _forest(name, title, "With 95% intervals.", result.centres, measure, more)
        yield _table("centres", "Each centre, held out", "Centre", result.centres)
    if over := summaries.values():
        columns = {
            "Measure": [_MEASURE_NAMES[key] for key in summaries],
            "A typical centre": [phrases.interval(own.mean) for own in over],
            "A new centre": [
                "too few centres" if own.prediction.low is None else phrases.limits(own.prediction)
                for own in over
            ],
            "I²": [phrases.percent(own.i2) for own in over],
            "Centres": [hidden.count(own.centres) for own in over],
        }
        method = _FORMAT_1 if old else _RANDOM_EFFECTS
        note = f"With 95% intervals, and the AUC as a logit. {method}{hidden.why(columns.values())}"
        yield TextTable.of("centres-summary", "Summary over centres", columns, note)


@titled("homogeneity", "Are the centres alike?", folded=True)
def homogeneity_section(findings: Findings, result: homogeneity.Result) -> Blocks:
    tests = result.tests.values()
    columns = {
        "Measure": list(result.tests),
        "Centres that differ": [
            "; ".join(f"{a} and {b}" for a, b in test.differing) or "none shown" for test in tests
        ],
        "Blocks": [str(test.blocks) for test in tests],
        "Friedman p": [phrases.p_value(test.friedman) for test in tests],
        "Critical difference": [phrases.number(test.critical_difference) for test in tests],
    }
    ranks = {"Centre": list(result.centres)}
    for name, test in result.tests.items():
        ranks[name] = [phrases.number(rank) for rank in test.mean_ranks]
    note = "Nemenyi's test parts two centres whose mean ranks differ by the critical difference."
    yield Text(
        "Each centre's held-out patients were dealt into blocks, and the centres ranked within "
        "each block. With few events in a centre, only a gross difference can show, so finding "
        f"none does not show that they are alike. {_covered(result)}"
    )
    yield TextTable.of("homogeneity", "Tests of homogeneity", columns, note, words=2)
    yield TextTable.of("homogeneity-ranks", "Mean rank (1 is highest)", ranks)


def _covered(result: homogeneity.Result) -> str:
    tested = len(result.centres)
    if result.left_out is None:
        text = f"Only the {tested} centres with enough patients were tested."
    elif result.left_out:
        text = f"Only {tested} of {tested + result.left_out} centres were large enough to test."
    else:
        text = f"All {tested} centres were tested."
    untested = [name for name in MEASURES if name not in result.tests]
    return text + "".join(f" There were too few events to test: {name}." for name in untested)


@titled("temporal", "Does it hold up over time?")
def temporal_section(findings: Findings, result: temporal.Result) -> Blocks:
    rows = "rows" if result.earlier is None else f"{result.earlier:,} rows"
    later, rest = max(part.rows or 0 for part in result.models), ""
    if result.earlier and later and (neither := findings.rows - result.earlier - later):
        rest = f" The other {neither:,} rows have no date, or are earlier rows of later patients."
    yield Text(claims.over_time(findings, result).text)
    yield Text(
        f"Each model was built on the {rows} from before {result.start}, and "
        f"judged on those from then on.{rest} Practice changes, so this can be a harder test "
        "than cross-validation; resting on one split, it is also a less precise one."
    )
    yield _table("temporal", f"From {result.start} on", "Model", result.models)


def cells(part: Part) -> list[str]:
    """One for each of `MEASURED`."""
    counts = [hidden.count(n) for n in (part.rows, part.events)]
    if not (own := part.figures):
        return [*counts, "too few to judge", "–", "–", "–"]
    observed = hidden.WORD if part.events is None else phrases.share(own.observed)
    risks = [observed, phrases.risk(own.predicted)]
    return [*counts, *risks, phrases.interval(own.auc), phrases.interval(own.slope)]


def _table(name: str, title: str, first: str, parts: Sequence[Part]) -> TextTable:
    header, rows = [first, *MEASURED], [[part.label, *cells(part)] for part in parts]
    note = f"With 95% intervals. Judging needs {TO_JUDGE} patients with each outcome."
    return TextTable(name, title, header, rows, note + hidden.why(rows))


def _forest(
    name: str,
    title: str,
    caption: str,
    parts: Sequence[Part],
    measure: str = "auc",
    more: Sequence[tuple[str, StoredEstimate]] = (),
) -> Figure:
    axis, reference = _MEASURE_NAMES[measure], CHANCE if measure == "auc" else 0
    rows = []
    for part in parts:
        if not part.figures:
            rows.append((f"{part.label} (too few)", NOTHING))
        elif (value := getattr(part.figures, measure)) == NOTHING and part.events is None:
            rows.append((f"{part.label} ({hidden.WORD})", NOTHING))
        else:
            rows.append((part.label, value))
    draw = partial(plotting.forest, rows=[*rows, *more], reference=reference, measure=axis)
    return Figure(name, title, caption, draw, (5.0, plotting.rows_height(len(rows) + len(more))))
