"""Variables as yes/no rules, such as `creatinine ≥ 1.2`, for an equation to add up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from graftwise._types import Bools, Codes, Floats, Ints
from graftwise.prepare.bins import Binned, Bins
from graftwise.prepare.cuts import round_cuts
from graftwise.prepare.variables import RARE, Variable, count_patients

SHARES = (0.1, 0.25, 0.5, 0.75, 0.9)  # where a number is cut when nothing is known about it

Relation = Literal["≥", "<", "=", "≠", "blank", "known"]
Source = Literal["given", "reference", "quantiles", "levels"]


@dataclass(frozen=True)
class Rule:
    column: int  # the variable's position
    relation: Relation
    at: float  # the cut-point, or the level's position
    members: tuple[bool, ...]  # which of the variable's bins meet it


@dataclass(frozen=True)
class Rules:
    """The rules on offer, and the bins of the rows from which they were learned."""

    rules: list[Rule]
    binned: Binned
    sources: list[Source]  # of each variable's cuts

    def completed(self, y: Floats, rng: np.random.Generator) -> "Rules":
        """See `Binned.completed`, which `met` needs where there are blanks."""
        return replace(self, binned=self.binned.completed(y, rng))

    def met(self, rows: Ints, which: Sequence[int] | Ints | None = None) -> Codes:
        """Rules x rows: 1 where the row meets the rule."""
        rules = self.rules if which is None else [self.rules[r] for r in which]
        codes = np.ascontiguousarray(self.binned.codes[rows].T)
        met = np.empty((len(rules), len(rows)), np.uint8)
        for own, rule in zip(met, rules, strict=True):
            np.array(rule.members, np.uint8).take(codes[rule.column], out=own)
        return met


def learn_rules(
    variables: Sequence[Variable],
    values: Floats,
    patients: Ints,
    cut_points: Mapping[str, Sequence[float]],
    reference_ranges: Mapping[str, Sequence[float | None]],
    directions: Mapping[str, int],
) -> Rules:
    """Every rule that has `RARE` patients on each side. The outcome plays no part.

    A number is cut at its `cut_points`, else at the limits of its reference range, else at round
    values near a few quantiles. A direction of 1 keeps only `≥` rules, and -1 only `<` rules.
    """
    values = np.asfortranarray(values)
    chosen = [
        _cuts(v, column, patients, cut_points.get(v.name), reference_ranges.get(v.name, ()))
        for v, column in zip(variables, values.T, strict=True)
    ]
    binned = Binned.of(variables, values, [cuts for cuts, _ in chosen])
    rules: list[Rule] = []
    for v, bins in enumerate(binned.bins):
        # A patient with several rows is in each bin that any of them is in.
        present = np.zeros((bins.size, patients.max() + 1), bool)
        present[binned.codes[:, v], patients] = True
        rules += _rules(v, bins, present[: bins.known], directions.get(bins.variable.name, 0))
    return Rules(rules, binned, [source for _, source in chosen])


def _cuts(
    variable: Variable,
    column: Floats,
    patients: Ints,
    given: Sequence[float] | None,
    reference: Sequence[float | None],
) -> tuple[Floats, Source]:
    def divides(limit: float) -> bool:
        """Where nearly everyone is abnormal, a limit tells no one apart."""
        sides = (column < limit, column >= limit)
        return all(count_patients(side, patients) >= RARE for side in sides)

    if variable.levels:
        return np.empty(0), "levels"
    if given is not None:
        return np.unique(np.asarray(given, dtype=float)), "given"
    if limits := [limit for limit in reference if limit is not None and divides(limit)]:
        return np.unique(np.asarray(limits, dtype=float)), "reference"
    return round_cuts(column, SHARES, RARE), "quantiles"


def _rules(column: int, bins: Bins, present: Bools, direction: int) -> Iterator[Rule]:
    """Where blanks are scored, each rule comes with and without them: the data decide."""
    blanks = [(False,), (True,)] if bins.variable.blanks else [()]
    for relation, at, members, rises in _divisions(bins):
        sides = (present[side].any(axis=0).sum() for side in (members, ~members))
        if rises * direction >= 0 and min(sides) >= RARE:
            yield from (Rule(column, relation, at, (*members.tolist(), *b)) for b in blanks)
    if bins.variable.blanks and present.any(axis=0).sum() >= RARE:
        yield Rule(column, "blank", 0, (False,) * bins.known + (True,))
        yield Rule(column, "known", 0, (True,) * bins.known + (False,))


def _divisions(bins: Bins) -> Iterator[tuple[Relation, float, Bools, int]]:
    """Ways to part the values in two: the side that meets the rule, and 1 if it is the upper."""
    place = np.arange(bins.known)
    if bins.variable.size == 2:
        yield from (("=", level, place == level, 2 * level - 1) for level in (0, 1))
    elif bins.variable.ordered:
        for first in range(1, bins.known):
            at = first if bins.variable.levels else float(bins.cuts[first - 1])
            yield "≥", at, place >= first, 1
            yield "<", at, place < first, -1
    else:
        for level in range(bins.known):
            yield "=", level, place == level, 0
            yield "≠", level, place != level, 0
