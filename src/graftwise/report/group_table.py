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


def lines(groups: RiskGroups) -> list[Line]:
    figures = {own.first: own for own in groups.figures}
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
    said = f"Shares and observed risks are those found in {whose}." if groups.figures else ""
    return " ".join(filter(None, [said, why_pooled(groups), groups.note]))


def as_text(model: Model) -> list[str]:
    """The table for a terminal."""
    if not (groups := model.groups):
        return []
    found = [f"Risk groups, by {measure(groups).lower()}"]
    for line in lines(groups):
        found.append(f"  {line.name} ({line.span})")
        if own := line.figures:
            others = groups.names[own.first + 1 : own.last + 1]
            found[-1] += f", together with {phrases.series(others)}" if others else ""
            found[-1] += (
                f": {phrases.percent(own.share)} of patients, observed risk {observed(own)}"
            )
    return [*found, *filter(None, [note(model)])]


def span(groups: RiskGroups, first: int, last: int) -> str:
    """The totals or the risks of a run of groups: "8 to 14", or "10% to under 30%"."""
    start, end = (None, *groups.limits)[first], (*groups.limits, None)[last]
    if groups.by == "risk":
        low, high = ("" if limit is None else _percent(limit) for limit in (start, end))
        return (
            f"{low} to under {high}"
            if low and high
            else f"under {high}"
            if high
            else f"{low} or more"
        )
    low = "" if start is None else phrases.exact(start)
    high = "" if end is None else phrases.exact(end - 1)
    if low and high:
        return low if low == high else f"{low} to {high}"
    return f"up to {high}" if high else f"{low} or more"


def _percent(limit: float) -> str:
    return f"{phrases.exact(float(f'{100 * limit:.3g}'))}%"


def observed(figures: GroupFigures) -> str:
    return "–" if figures.observed.estimate is None else phrases.share(figures.observed)


def why_pooled(groups: RiskGroups) -> str:
    """Why a validated model has fewer lines of figures than groups; empty if it has not."""
    if len(groups.figures) == len(groups.names):
        return ""
    why = "they would reveal the outcomes of a few patients"
    if not groups.figures:
        return f"The groups' observed risks are not shown: {why}."
    runs = (groups.names[own.first : own.last + 1] for own in groups.figures)
    pooled = ", and of ".join(phrases.series(names) for names in runs if len(names) > 1)
    return f"The figures of {pooled} are pooled: apart, {why}."
