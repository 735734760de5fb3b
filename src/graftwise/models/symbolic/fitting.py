"""From encoded training rows to the full and the short equation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from graftwise._types import Bools, Floats, Ints
from graftwise.clinical.expectations import expectation
from graftwise.models.base import Training
from graftwise.models.calibration import recalibrated, trusted_slope
from graftwise.models.newton import fit_line
from graftwise.models.point_score.selection import Curve, twins
from graftwise.models.symbolic.equation import Equation, make_equation
from graftwise.models.symbolic.evolution import MutationRates, Size, evolve
from graftwise.models.symbolic.fitness import RuleTable, Scratch, judge
from graftwise.models.symbolic.reduction import Reduction, reduce
from graftwise.models.symbolic.tuning import RateTrial, tune
from graftwise.prepare.rules import Rules
from graftwise.stats import influence

FOLDS = 5
RIDGE = 10.0  # without it, a small cohort spends its points on a few lucky rules
SLACK = 0.01  # the validation AUC that the short equation may give up


@dataclass(frozen=True)
class SearchPlan:
    """How hard to search. A search sees at most `rows` rows; None is all of them."""

    size: Size
    rows: int | None
    tuning_size: Size
    tuning_rows: int | None
    rounds: int
    fixed_rates: Sequence[float | None]
    parsimony: float
    max_terms: int  # of the short equation


class ReductionStep(NamedTuple):
    """The AUC at one cut-off of the reduction."""

    terms: int
    validation: float  # each fold's own equation, cut to this length, on the rows it did not see
    apparent: float  # the final equation, on its own training rows


@dataclass(frozen=True)
class SearchRecord:
    """What was done to find the equations."""

    plan: SearchPlan
    rules: int  # on offer
    rates: MutationRates
    trials: list[RateTrial]
    generations: int  # bred by the final search before it stopped
    reduction: list[ReductionStep]


class FittedEquations(NamedTuple):
    equations: dict[str, Equation]  # "full" and "short"
    held_out: dict[str, Floats]  # the training rows' out-of-fold risks under each
    search: SearchRecord


def fit_equations(
    data: Training, offer: Rules, plan: SearchPlan, rng: np.random.Generator
) -> FittedEquations:
    rates, trials = _tuned(data, offer, plan, rng)
    alike = _alike(offer)

    def path_from(rows: Ints) -> tuple[Reduction, int]:
        problem = _pose(data, offer, rows, plan.rows, rng)
        found = evolve(problem, plan.size, rates, plan.parsimony, rng)
        return reduce(problem, found.leaves, offer.rules, alike), found.generations

    everyone = np.arange(len(data.y))
    path, generations = path_from(everyone)
    most = len(path.rules)
    held_out = np.zeros((most + 1, len(everyone)))
    # A new deal of the folds, as the rates were chosen to suit the last.
    for train, test, _ in data.inner_folds(FOLDS, rng) if most else ():
        own = path_from(train)[0].log_odds(offer, test)
        # The last cut-off stands for the full equation, however long this fold's is.
        held_out[:, test] = own[[*np.arange(most).clip(max=len(own) - 1), -1]]
    apparent = path.log_odds(offer, everyone)
    steps = [
        ReductionStep(k, _auc(held_out[k], data), _auc(apparent[k], data))
        for k in range(1, most + 1)
    ]
    enough = max((step.validation for step in steps), default=0.0) - SLACK
    fewest = next((step.terms for step in steps if step.validation >= enough), 0)
    equations, risks = {}, {}
    for name, k in (("full", most), ("short", min(fewest, plan.max_terms))):
        slope = trusted_slope(held_out[k], data.y, data.weight)
        kept = path.rules[:k], path.points[k, :k]
        equations[name] = make_equation(offer, *kept, path.scales[k], slope, data)
        risks[name] = expit(recalibrated(held_out[k], slope, data.y, data.weight))
    return FittedEquations(
        equations, risks, SearchRecord(plan, len(offer.rules), rates, trials, generations, steps)
    )


def _alike(offer: Rules) -> Bools:
    """Near-duplicates, as on a points card. Levels without an order have no correlation."""
    if not (bins := offer.binned.bins):
        return np.zeros((0, 0), bool)
    flat = [Curve(np.zeros(own.size), None) for own in bins]
    return twins(offer.binned, flat, [expectation(own.variable.name).family for own in bins])


def _auc(log_odds: Floats, data: Training) -> float:
    return float(influence.auc(data.y, log_odds, data.weight).value)


def _pose(
    data: Training, offer: Rules, rows: Ints, most: int | None, rng: np.random.Generator
) -> RuleTable:
    """Past `most` rows, a sample rich in the rarer outcome, weighted back to the true shares."""
    weight = data.weight[rows]
    if most is not None and len(rows) > most:
        rarer, commoner = sorted((rows[data.y[rows] == value] for value in (0, 1)), key=len)
        first = min(len(rarer), most // 2)
        parts, weights = [], []
        for whole, count in ((rarer, first), (commoner, most - first)):
            parts.append(np.sort(rng.choice(whole, count, replace=False)))
            own = data.weight[parts[-1]]
            weights.append(own * data.weight[whole].sum() / own.sum())
        rows, weight = np.concatenate(parts), np.concatenate(weights)
    return RuleTable.pose(offer.met(rows), data.y[rows], weight, RIDGE)


def _tuned(
    data: Training, offer: Rules, plan: SearchPlan, rng: np.random.Generator
) -> tuple[MutationRates, list[RateTrial]]:
    wanted = plan.rounds and None in plan.fixed_rates and offer.rules
    splits = data.inner_folds(FOLDS, rng) if wanted else []
    folds = [
        (_pose(data, offer, train, plan.tuning_rows, rng), offer.met(test), test)
        for train, test, _ in splits
    ]

    def loss(rates: MutationRates) -> float:
        held_out = np.zeros(len(data.y))
        for problem, met, test in folds:
            leaves = evolve(problem, plan.tuning_size, rates, plan.parsimony, rng).leaves
            mean = np.average(problem.met[leaves].sum(axis=0), weights=problem.weight)
            scale = judge(problem, leaves, Scratch.of(problem))[2]
            held_out[test] = scale * (met[leaves].sum(axis=0) - mean)
        # Recalibrated as the final equation will be, or the feeblest search would win.
        events = data.weight * data.y
        *_, total = fit_line(held_out, data.weight, events.sum(), float(events @ held_out), 1e-3)
        return total / data.weight.sum()

    return tune(loss, plan.fixed_rates, plan.rounds if folds else 0, rng)
