"""A card's risk at each total, for each of its horizons or grades."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np

from graftwise.modelfile.model import Model
from graftwise.report import group_table, phrases
from graftwise.report.document import TextTable

ACROSS = 12  # the columns that fit beside each other on a page
SHORTEST = 5  # the fewest lines that are worth a part of their own


class Line(NamedTuple):
    """One total, or a run of them that all read the same."""

    totals: str
    risks: tuple[str, ...]
    tint: int | None  # of its risk group
    positive: bool  # whether it is at or above the threshold


def table(model: Model) -> TextTable | None:
    """A row for each total. None for a model that is no card, or that only ranks."""
    if model.kind != "score" or not model.gives_risk:
        return None
    risks, own = model.risk_by_total(), model.targets
    header = [f"Risk {own.words(name)}" for name in own.names] if own else ["Risk"]
    rows = [[str(total), *map(phrases.risk, line)] for total, *line in risks.itertuples()]
    return TextTable("card-risks", "The risk for each total", ["Total", *header], rows)


def lines(model: Model) -> list[Line]:
    """As the card prints them, for a model with several targets."""
    assert model.targets
    risks, groups, main = model.risk_by_total(), model.groups, model.targets.main_place
    threshold = model.threshold if model.columns else None

    def reading(row: tuple[float, ...]) -> tuple[tuple[str, ...], int | None, bool]:
        total, *own = row
        tint = group_table.tint(groups, int(groups.place(np.array(total)))) if groups else None
        positive = threshold is not None and own[main] >= threshold - 1e-12
        return tuple(map(phrases.risk, own)), tint, positive

    found = []
    for read, run in groupby(risks.itertuples(), reading):
        totals = [phrases.exact(row[0]) for row in run]
        found.append(Line(" to ".join(dict.fromkeys((totals[0], totals[-1]))), *read))
    return found


def parts(model: Model) -> list[list[Line]]:
    """The `lines` in parts of equal length, to stand side by side where there is room."""
    found = lines(model)
    count = max(min(ACROSS // (len(found[0].risks) + 1), len(found) // SHORTEST, 3), 1)
    length = math.ceil(len(found) / count)
    return [found[start : start + length] for start in range(0, len(found), length)]
