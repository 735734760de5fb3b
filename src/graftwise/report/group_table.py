"""A model's risk groups in words, alike on the card, in the calculator and in the terminal."""

from typing import NamedTuple

from graftwise.modelfile.groups import GroupFigures, RiskGroups
from graftwise.report import phrases


class Line(NamedTuple):
    """One group. Figures that it shares with later groups stand on the first of their lines."""

    name: str
    span: str
    figures: GroupFigures | None


def lines(groups: RiskGroups) -> list[Line]:
    figures = {own.first: own for own in groups.figures}
    return [
        Line(phrases.capitalised(name), span(groups, place, place), figures.get(place))
        for place, name in enumerate(groups.names)
    ]


def span(groups: RiskGroups, first: int, last: int) -> str:
    """The totals or the risks of a run of groups: "8 to 14", or "10% to under 30%"."""
    start, end = (None, *groups.limits)[first], (*groups.limits, None)[last]
    if groups.by == "risk":
        low, high = ("" if limit is None else _percent(limit) for limit in (start, end))
        return f"{low} to under {high}" if low and high else f"under {high}" if high else f"{low} or more"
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
    why = "since they would tell of a few patients"
    if not groups.figures:
        return f"The groups' observed risks are not shown, {why}."
    runs = (groups.names[own.first : own.last + 1] for own in groups.figures)
    pooled = ", and of ".join(phrases.series(names) for names in runs if len(names) > 1)
    return f"The figures of {pooled} are pooled, {why} if shown apart."
