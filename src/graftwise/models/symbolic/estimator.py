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
    check_choice,
    check_column,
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

    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> frame = pd.DataFrame({"age": rng.integers(20, 90, 400), "sex": rng.choice(["F", "M"], 400)})
    >>> died = rng.random(400) < np.where(frame.age >= 65, 0.6, 0.1)
    >>> model = SymbolicScore(cut_points={"age": [50, 65]}, population=100).fit(frame, died)
    >>> model.short_.terms[0][:2]
    ('age', '≥ 65')

    Parameters
    ----------
    effort : "default", or "paper" for a population of 20,000 and 100 generations.
    equation : which one predicts, "full" or "short".
    max_terms : the most rules in the short equation.
    cut_points : for a number, where to cut it.
    reference_ranges : for a number without cut-points, its (low, high) limits; either may be None.
    directions : for a variable, "up" if points must never fall as it rises, or "down".
    preparation : its screening and `scored_blanks` apply, as for a card.
    required : columns that screening must keep.
    population, generations : the size of the search, in place of the effort's.
    parsimony : the log-loss that each node must save. By default it falls as the cohort grows.
    subtree_rate, hoist_rate, point_rate : chances of mutation, 0 to 0.1. Tuned unless given.
    tuning_rounds : of Bayesian optimisation. With 0, a rate that is not given is 0.05.
    random_state : the seed.

    Attributes
    ----------
    full_, short_ : the `Equation` as evolved, and after sequential reduction; print them.
    card_ : the one that predicts, as a `Card`.
    search_ : the search's size, the tuned rates, and the AUC at each step of the reduction.
    cut_sources_ : for each variable, "given", "reference", "quantiles" or "levels".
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
        for option in ("cut_points", "reference_ranges", "directions"):
            if not isinstance(getattr(self, option), Mapping | None):
                raise InputError(f"{option} must be a table, with an entry for each column.")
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
        for name, limits in (self.reference_ranges or {}).items():
            check_column("reference_ranges", name, data)
            if not _is_range(limits):
                raise InputError(
                    f'The reference range of "{name}" is {limits!r}.',
                    "Give its low and high limits in that order, such as [0.7, 1.2].",
                    column=name,
                )
        return self.reference_ranges or {}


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
