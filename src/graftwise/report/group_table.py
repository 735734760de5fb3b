"""A model's risk groups in words, alike on the card, in the calculator and in the terminal."""

from typing import NamedTuple

from graftwise.modelfile.groups import GroupFigures, GroupsAtTarget, RiskGroups
from graftwise.modelfile.model import Model
from graftwise.report import hidden, phrases
from graftwise.report.document import TextTable
from graftwise.settings.groups import MOST_GROUPS


class Line(NamedTuple):
    """One group. Figures that it shares with later groups stand on the first of their lines."""

    name: str
    span: str
    tint: int
    figures: GroupFigures | None


class Cell(NamedTuple):
    """At one horizon or grade, the risks of so many lines of figures."""

    width: int
    figures: GroupFigures | None  # None where the observed risk is hidden
    predicted: float | None


def compared(groups: RiskGroups) -> tuple[GroupFigures, ...]:
    """The lines of figures. One line for all the groups would only describe the cohort."""
    return groups.figures if len(groups.figures) > 1 else ()


def lines(groups: RiskGroups) -> list[Line]:
    figures = {own.first: own for own in compared(groups)}
    return [
        Line(phrases.capitalised(name), span(groups, k, k), tint(groups, k), figures.get(k))
        for k, name in enumerate(groups.names)
    ]


def cells(groups: RiskGroups, at: GroupsAtTarget) -> list[Cell]:
    if len(at.figures) < 2:  # one figure for all the groups would only describe the cohort
        return [Cell(1, None, risk) for risk in at.predicted]
    starts = [own.first for own in groups.figures]
    return [
        Cell(sum(own.first <= start <= own.last for start in starts), own, own.predicted)
        for own in at.figures
    ]


def is_by_target(groups: RiskGroups) -> bool:
    """Whether there are groups to compare at several horizons or grades."""
    return bool(groups.by_target and compared(groups))


def by_target(groups: RiskGroups, whom: str = "Patients") -> TextTable:
    """A column for each group, and two rows for each target. The note has the pooled risks."""
    lines = groups.figures
    main = next((at.name.label for at in groups.by_target if at.figures == lines), "")
    rows = [
        [
            measure(groups) + f" ({main})" * (groups.by == "risk"),
            *(span(groups, own.first, own.last) for own in lines),
        ],
        [whom, *(f"{own.rows:,} ({phrases.percent(own.share)})" for own in lines)],
    ]
    pooled = []
    for at in groups.by_target:
        label, seen = phrases.capitalised(at.name.label), list[str]()
        for width, own, _ in cells(groups, at):
            if own and width > 1:  # under one group's name, it would pass for that group's
                together = phrases.series(groups.names[own.first : own.last + 1])
                pooled.append(f"{label}, {together} together: {observed(own)}.")
            seen += ["pooled"] * width if width > 1 else [observed(own) if own else hidden.WORD]
        rows.append([f"{label}, observed", *seen])
        if any(risk is not None for risk in at.predicted):
            predicted = (phrases.or_dash(risk, phrases.risk) for risk in at.predicted)
            rows.append(["\N{EM SPACE}predicted", *predicted])
    names = (phrases.capitalised(groups.name(own.first, own.last)) for own in lines)
    return TextTable("risk-groups", "Risk groups", ["Group", *names], rows, " ".join(pooled))


def tint(groups: RiskGroups, place: int) -> int:
    """Which colour of `groups.css` a group has, from the lightest to the darkest."""
    return int((MOST_GROUPS - 1) * place // (len(groups.names) - 1))


def measure(groups: RiskGroups) -> str:
    return "Total" if groups.by == "total" else "Predicted risk"


def note(model: Model) -> str:
    """What stands under the table: whose figures these are, and why any are lacking."""
    if not (groups := model.groups) or not model.performance:
        return ""
    whose = "the latest validation" if model.earlier else "validation"
    said = f"Shares and observed risks are those found in {whose}." if compared(groups) else ""
    if said and model.targets and not groups.by_target:  # that judged only one of its risks
        said += f" They are for the risk {model.targets.words()}."
    return " ".join(filter(None, [said, why_pooled(groups), groups.note]))


def as_text(model: Model) -> list[str]:
    """The table for a terminal."""
    if not (groups := model.groups):
        return []
    found = [f"Risk groups, by {measure(groups).lower()}"]
    exact = "Each group's are in private/risk-groups.csv." if why_pooled(groups) else ""
    notes = filter(None, [f"{note(model)} {exact}".strip()])
    if is_by_target(groups):
        counts = model.performance
        table = by_target(
            groups, "Rows" if counts and counts.rows != counts.patients else "Patients"
        )
        return [*found, *table.as_text(), *filter(None, [table.note]), *notes]
    named = [f"{name} ({span(groups, k, k)})" for k, name in enumerate(groups.names)]
    for own in compared(groups):
        names = phrases.capitalised(phrases.series(named[own.first : own.last + 1]))
        share = phrases.percent(own.share)
        found.append(f"  {names}: {share} of patients, observed risk {observed(own)}")
    found += [] if compared(groups) else [f"  {phrases.capitalised(name)}" for name in named]
    return [*found, *notes]


def span(groups: RiskGroups, first: int, last: int) -> str:
    """The totals or the risks of a run of groups: "8 to 14", or "10% to < 30%"."""
    start, end = (None, *groups.limits)[first], (*groups.limits, None)[last]
    show = _percent if groups.by == "risk" else phrases.exact
    if end is None:
        return "any" if start is None else f"≥ {show(start)}"
    if groups.by == "risk":
        return f"< {show(end)}" if start is None else f"{show(start)} to < {show(end)}"
    if start is None:
        return f"≤ {show(end - 1)}"
    return show(start) if start == end - 1 else f"{show(start)} to {show(end - 1)}"


def _percent(limit: float) -> str:
    return f"{phrases.exact(float(f'{100 * limit:.3g}'))}%"


def observed(figures: GroupFigures) -> str:
    return "–" if figures.observed.estimate is None else phrases.share(figures.observed)


def why_pooled(groups: RiskGroups) -> str:
    """Why there are fewer lines of figures than groups; empty if there are not."""
    if is_by_target(groups) and any(len(at.figures) < len(groups.names) for at in groups.by_target):
        return (
            "Where an observed risk would reveal the outcomes of a few patients, it is hidden, or "
            "pooled: given for neighbouring groups together."
        )
    runs = (groups.names[own.first : own.last + 1] for own in groups.figures)
    if not (pooled := [phrases.series(names) for names in runs if len(names) > 1]):
        return ""
    if not compared(groups):
        return "The groups' figures are hidden: they would reveal the outcomes of a few patients."
    return (
        f"The figures of {', and of '.join(pooled)} are pooled: apart, they would reveal the "
        "outcomes of a few patients."
    )
