"""The `SymbolicScore` estimator: its options and their checks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

import numpy as np

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.models.base import Training
from graftwise.models.cards import CardModel
from graftwise.models.options import (
    by_column,
    check_choice,
    check_whole,
    checked_cuts,
    checked_directions,
)
from graftwise.models.symbolic.evolution import Size
from graftwise.models.symbolic.fitness import MOST_LEAVES
from graftwise.models.symbolic.fitting import SearchPlan, fit_equations
from graftwise.models.symbolic.tuning import MOST_RATE
from graftwise.prepare.rules import learn_rules

# The search and the most rows that it sees; then the same while the rates are tuned.
EFFORTS: dict[str, tuple[Size, int | None, Size, int | None]] = {
    "default": (Size(2000, 50), 8000, Size(250, 12), 2000),
    "paper": (Size(20_000, 100), None, Size(1000, 20), None),
}
MOST_POPULATION, MOST_GENERATIONS, MOST_ROUNDS = 200_000, 10_000, 200


@dataclass(repr=False, eq=False)
class SymbolicScore(CardModel):
    """A risk equation that adds up yes/no rules, found by genetic programming.

    The search gives a full equation, which is then shortened to its strongest few rules. It is
    fitted and used as `PointScore` is, and treats blanks and unseen levels in the same way.

    Args:
        effort: By default a population of 2,000 breeds for up to 50 generations, on at most 8,000
            rows. With `"paper"` it is 20,000 for up to 100, on every row.
        equation: Which equation predicts: `"full"` or `"short"`. The short one can be added up at a
            bedside, and is a little less accurate.
        max_terms: The most rules in the short equation, up to 128.
        cut_points: For each number named, where to cut it, as in `{"red_cells": [4, 12]}`.
        reference_ranges: For each number named, the low and high limits at which to cut it if it
            has no cut-points. Either limit may be None.
        directions: For each column named, `"up"` if its points must never fall as it rises, or
            `"down"` for the reverse. It applies to numbers, yes/no columns and ordered categories.
        population: The number of trees, up to 200,000, in place of the effort's.
        generations: The most generations, up to 10,000, in place of the effort's.
        parsimony: The mean log-loss that each node must save. By default it is 0.0012 over the
            fourth root of the number of patients.
        subtree_rate: The chance of subtree mutation, from 0 to 0.1. It is tuned unless given.
        hoist_rate: The chance of hoist mutation, likewise.
        point_rate: The chance of point mutation, likewise.
        tuning_rounds: The rounds of Bayesian optimisation of those rates, up to 200. With 0, a rate
            that is not given is 0.05.
        required: Columns that screening must keep. The search need not use them.
        preparation: How columns are screened, with the keys of a study file's `[prepare]` table.
            `{"scored_blanks": ["crp"]}` lets that column's blanks earn points. A card fills in no
            blank.
        random_state: The seed. The order of the rows and of the columns makes no difference.

    Attributes:
        full_: The equation as it evolved. Print it to read it. Its `terms` have the strongest
            first.
        short_: The shortened equation.
        card_: The equation that predicts, as a card of ranges and points.
        search_: The size of the search, the tuned rates, and the AUC at each step of the
            shortening.
        cut_sources_: Where each variable's cuts came from: "given", "reference", "quantiles" or
            "levels".

    Examples:
        >>> import numpy as np, pandas as pd
        >>> rng = np.random.default_rng(0)
        >>> frame = pd.DataFrame({"age": rng.integers(20, 90, 400)})
        >>> frame["sex"] = rng.choice(["F", "M"], 400)
        >>> died = rng.random(400) < np.where(frame.age >= 65, 0.6, 0.1)
        >>> model = SymbolicScore(cut_points={"age": [50, 65]}, population=100).fit(frame, died)
        >>> model.short_.terms[0][:2]
        ('age', '≥ 65')
    """

    stepped = True

    effort: str = "default"
    equation: str = "full"
    _: KW_ONLY
    max_terms: int = 8
    cut_points: Mapping[str, Sequence[float]] | None = None
    reference_ranges: Mapping[str, Sequence[float | None]] | None = None
    directions: Mapping[str, str | int] | None = None
    population: int | None = None
    generations: int | None = None
    parsimony: float | None = None
    subtree_rate: float | None = None
    hoist_rate: float | None = None
    point_rate: float | None = None
    tuning_rounds: int = 20

    def _fit(self, data: Training, rng: np.random.Generator) -> Floats:
        check_choice("equation", self.equation, ("full", "short"))
        plan = self._plan(data)
        cuts = checked_cuts(self.cut_points, data)
        directions = checked_directions(self.directions, data)
        offer = learn_rules(
            data.variables, data.values, data.patients, cuts, self._references(data), directions
        ).completed(data.y, rng)
        equations, risks, self.search_ = fit_equations(data, offer, plan, rng)
        self.full_, self.short_ = equations["full"], equations["short"]
        self.cut_sources_ = dict(zip((v.name for v in data.variables), offer.sources, strict=True))
        self.card_ = equations[self.equation].card
        return risks[self.equation]

    def _plan(self, data: Training) -> SearchPlan:
        check_choice("effort", self.effort, EFFORTS)
        usual, rows, tuning, tuning_rows = EFFORTS[self.effort]
        population = usual.population if self.population is None else self.population
        generations = usual.generations if self.generations is None else self.generations
        check_whole("population", population, MOST_POPULATION)
        check_whole("generations", generations, MOST_GENERATIONS)
        check_whole("tuning_rounds", rounds := self.tuning_rounds, MOST_ROUNDS, least=0)
        check_whole("max_terms", self.max_terms, MOST_LEAVES)
        rates = {name: getattr(self, name) for name in ("subtree_rate", "hoist_rate", "point_rate")}
        for name, rate in rates.items():
            _check_share(name, rate, MOST_RATE)
        _check_share("parsimony", self.parsimony, 1)
        parsimony = 0.0012 / data.weight.sum() ** 0.25 if self.parsimony is None else self.parsimony
        size = Size(int(population), int(generations))
        smaller = Size(*map(min, size, tuning))
        fixed, most = tuple(rates.values()), int(self.max_terms)
        return SearchPlan(
            size, rows, smaller, tuning_rows, int(rounds), fixed, float(parsimony), most
        )

    def _references(self, data: Training) -> Mapping[str, Sequence[float | None]]:
        ranges = by_column("reference_ranges", self.reference_ranges, data)
        for name, limits in ranges.items():
            if not _is_range(limits):
                raise InputError(
                    f'The reference range of "{name}" is {limits!r}.',
                    "Give its low and high limits in that order, such as [0.7, 1.2].",
                    column=name,
                )
        return ranges


def _is_range(limits: Any) -> bool:
    if not isinstance(limits, Sequence | np.ndarray) or len(limits) != 2:
        return False
    known: list[Any] = [limit for limit in limits if limit is not None]
    return all(isinstance(k, Real) and not math.isnan(k) for k in known) and known == sorted(known)


def _check_share(option: str, value: object, most: float) -> None:
    if value is not None and not (isinstance(value, Real) and 0 <= float(value) <= most):
        raise InputError(
            f"{option} is {value!r}.", f"Give a number from 0 to {most}, or leave it out."
        )
