"""Which terms each model has, and how far their coefficients are shrunk."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.matching.benefit.curves import Columns, Term, Timing
from graftwise.matching.history.records import MELDS
from graftwise.privacy import FEWEST, Disclosure

MOST_LEVELS = 12
BEND = 0.3  # the prior SD of the change in slope at a knot


class Effect(NamedTuple):
    """A column's effect on the log hazard: a line that may bend at each inner knot."""

    column: str
    knots: tuple[float, ...] = (0, 1)
    unit: float = 1.0
    spread: float = 1.0  # the prior SD of the slope, for one unit
    harmful: bool = False
    timing: Timing = "lasting"
    donor: bool = False
    filled_by: str | None = None


WAITING = (
    *(Effect(score, (6, 15, 25, 40), 10, 3.0, harmful=True, timing="acute") for score in MELDS),
    Effect("urgent", spread=3.0, harmful=True, timing="acute"),
    Effect("sodium", (140, 120), 5, 0.5, harmful=True, timing="acute"),
    Effect("albumin", (4, 1.5), 1, 0.5, harmful=True, timing="acute"),
    Effect("age", (0, 90), 10, 0.3),
    Effect("female", spread=0.3),
    Effect("cancer", spread=0.5, harmful=True),
    # A tumour adds a risk of its own, which matters less beside a liver that is failing anyway.
    *(
        Effect(own, (6, 20), 10, 1.5, harmful=True, timing="acute", filled_by="cancer")
        for own in MELDS
    ),
    Effect("retransplant", spread=0.5),
)
GRAFT = (
    *(Effect(score, (6, 40), 10, 0.5, harmful=True, timing="acute") for score in MELDS),
    *(Effect(score, (6, 40), 10, 0.2, harmful=True) for score in MELDS),
    Effect("urgent", spread=0.5, harmful=True, timing="acute"),
    Effect("age", (0, 90), 10, 0.3),
    Effect("female", spread=0.3),
    Effect("cancer", harmful=True, timing="late"),
    Effect("retransplant", spread=0.5, harmful=True),
    Effect("age", (20, 90), 10, 0.3, harmful=True, donor=True),
    Effect("dcd", spread=0.5, harmful=True, donor=True),
)


class Terms(NamedTuple):
    terms: tuple[Term, ...]
    precision: Floats  # of the normal prior on their coefficients


def choose_terms(
    effects: Iterable[Effect],
    further: Sequence[str],
    candidates: Columns,
    donors: Columns,
    patients: Ints,
    fewest: int = FEWEST,
) -> Terms:
    """The terms that vary among enough patients. A column has a value for each of `patients`."""
    disclosure = Disclosure(patients, np.zeros(len(patients)), fewest)
    groups: list[tuple[list[Term], float]] = []
    for effect in effects:
        flag = candidates.get(effect.filled_by or "", np.zeros(0))
        if effect.filled_by and not _varies(flag, disclosure):
            continue
        if effect.column in (donors if effect.donor else candidates):
            groups.append((_segments(effect), effect.spread))
    for donor, columns in enumerate((candidates, donors)):
        for name in (name for name in further if name in columns):
            groups += _further(name, bool(donor), columns[name], disclosure)

    terms: list[Term] = []
    blocks = []
    for group, spread in groups:
        values = [own.of(candidates, donors) for own in group]
        if _varies(np.sum(values, axis=0), disclosure):
            for term, own in zip(group, values, strict=True):
                usual = 0.0 if term.column == "urgent" else round(float(np.nanmean(own)), 1)
                terms.append(term.model_copy(update={"usual": usual}))
            blocks.append(chain_precision(len(group), spread, BEND))
    precision, place = np.zeros((len(terms), len(terms))), 0
    for block in blocks:
        precision[place : place + len(block), place : place + len(block)] = block
        place += len(block)
    return Terms(tuple(terms), precision)


def chain_precision(size: int, spread: float, step: float) -> Floats:
    """A prior under which the mean of some values has SD `spread`, and each step SD `step`."""
    steps = np.diff(np.eye(size), axis=0)
    return np.full((size, size), (size * spread) ** -2.0) + steps.T @ steps / step**2


def _segments(effect: Effect) -> list[Term]:
    shared = {key: own for key, own in effect._asdict().items() if key in Term.model_fields}
    return [Term(start=start, end=end, **shared) for start, end in pairwise(effect.knots)]


def _varies(values: Floats, disclosure: Disclosure) -> bool:
    known = ~np.isnan(values)
    if not known.any():
        return False
    return disclosure.enough(values > values[known].min()) and disclosure.enough(
        values < values[known].max()
    )


def _further(
    name: str, donor: bool, values: Any, disclosure: Disclosure
) -> list[tuple[list[Term], float]]:
    """Nothing is known of a further column's direction, so the data alone give it."""
    if values.dtype != object:
        low, high = disclosure.range(values, 0.005) or (0.0, 0.0)
        if low == high:
            return []
        return [([Term(column=name, donor=donor, start=low, end=high, unit=high - low)], 2.0)]
    texts = {text for text in values if text is not None}
    sizes = sorted((-disclosure.size(values == text), text) for text in texts)
    levels = [text for size, text in sizes[:MOST_LEVELS] if -size >= disclosure.fewest]
    return [([Term(column=name, donor=donor, level=level)], 0.5) for level in levels]
