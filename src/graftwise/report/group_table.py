"""A model's risk groups in words, alike on the card, in the calculator and in the terminal."""

from typing import NamedTuple

from graftwise.modelfile.groups import GroupFigures, RiskGroups
from graftwise.modelfile.model import Model
from graftwise.report import phrases
from graftwise.settings.groups import MOST_GROUPS


class Line(NamedTuple):
    """One group. Figures that it shares with later groups stand on the first of their lines."""

    name: str
    span: str
    tint: int
    figures: GroupFigures | None


def compared(groups: RiskGroups) -> tuple[GroupFigures, ...]:
    """The lines of figures. One line for all the groups would only describe the cohort."""
    return groups.figures if len(groups.figures) > 1 else ()


def lines(groups: RiskGroups) -> list[Line]:
    figures = {own.first: own for own in compared(groups)}
    return [
        Line(phrases.capitalised(name), span(groups, k, k), tint(groups, k), figures.get(k))
        for k, name in enumerate(groups.names)
    ]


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
    return " ".join(filter(None, [said, why_pooled(groups), groups.note]))


def as_text(model: Model) -> list[str]:
    """The table for a terminal."""
    if not (groups := model.groups):
        return []
    found = [f"Risk groups, by {measure(groups).lower()}"]
    named = [f"{name} ({span(groups, k, k)})" for k, name in enumerate(groups.names)]
    for own in compared(groups):
        names = phrases.capitalised(phrases.series(named[own.first : own.last + 1]))
        share = phrases.percent(own.share)
        found.append(f"  {names}: {share} of patients, observed risk {observed(own)}")
    found += [] if compared(groups) else [f"  {phrases.capitalised(name)}" for name in named]
    exact = "Each group's are in private/risk-groups.csv." if why_pooled(groups) else ""
    return [*found, *filter(None, [f"{note(model)} {exact}".strip()])]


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
    runs = (groups.names[own.first : own.last + 1] for own in groups.figures)
    if not (pooled := [phrases.series(names) for names in runs if len(names) > 1]):
        return ""
    if not compared(groups):
        return "The groups' figures are hidden: they would reveal the outcomes of a few patients."
    return (
        f"The figures of {', and of '.join(pooled)} are pooled: apart, they would reveal the "
        "outcomes of a few patients."
    )
