"""Percentile bootstrap intervals for fixed predictions."""

import warnings
from collections.abc import Callable, Iterator
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Ints
from graftwise.errors import InputError
from graftwise.stats._checks import CheckedRows, sample
from graftwise.stats.discrimination import warn_if_reversed
from graftwise.stats.intervals import Estimate


def bootstrap(
    metric: Callable[..., float | Estimate],
    y: ArrayLike,
    *columns: ArrayLike,
    resamples: int = 2000,
    seed: int = 0,
    stratified: bool = True,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Estimate:
    """The percentile bootstrap interval of any measure of fixed predictions.

    Stratifying suits the AUC, sensitivity and specificity. Turn it off for a measure that depends
    on the event rate, such as calibration, the Brier score or a predictive value. Samples with one
    class or a NaN result are left out, and if they are the majority the limits are NaN.

    Args:
        metric: A function that is called as `metric(y, *columns)`, and returns a number or an
            `Estimate`.
        y: The outcomes, 1 for an event and 0 otherwise.
        *columns: The arrays, such as risks, that are resampled together with `y`.
        resamples: The number of bootstrap samples.
        seed: The seed that fixes the samples.
        stratified: Whether every sample has the same number of patients with the event.
        sample_weight: Weights, which reach the metric as its keyword `sample_weight`.
        groups: Each row's patient. Whole patients are then drawn.

    Examples:
        >>> bootstrap(lambda y, risk: risk[y == 1].mean(), [0, 0, 1, 1], [0.1, 0.2, 0.5, 1.0])
        Estimate(estimate=0.75, low=0.5, high=1.0)
    """
    rows = sample(y, sample_weight, groups)
    arrays = [rows.y, *(rows.score(c, f"column {i}") for i, c in enumerate(columns, 1))]
    order, draws = _plan(rows, resamples, seed, stratified)

    def evaluate(chosen: Ints) -> float:
        data = [array[chosen] for array in arrays]
        if data[0].min() == data[0].max():
            return np.nan
        keywords = {} if sample_weight is None else {"sample_weight": rows.weight[chosen]}
        result = metric(*data, **keywords)
        return result.estimate if isinstance(result, Estimate) else float(result)

    estimate = evaluate(np.arange(len(order)))
    with warnings.catch_warnings():
        # Some resamples of a weak score look reversed by chance.
        warnings.filterwarnings("ignore", "The score looks reversed")
        return _percentile(estimate, [evaluate(order[draw]) for draw in draws])


def bootstrap_auc(
    y: ArrayLike,
    risk: ArrayLike,
    *,
    resamples: int = 2000,
    seed: int = 0,
    stratified: bool = True,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
) -> Estimate:
    """The bootstrap interval of an AUC. It equals `bootstrap(auc, y, risk)`, and is much quicker.

    Args:
        y: The outcomes, 1 for an event and 0 otherwise.
        risk: Risks, or any score in which a higher value means a likelier event.
        resamples: The number of bootstrap samples.
        seed: The seed that fixes the samples.
        stratified: Whether every sample has the same number of patients with the event.
        sample_weight: Sampling or censoring weights, one for each row.
        groups: Each row's patient. Whole patients are then drawn.

    Examples:
        >>> bootstrap_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
        Estimate(estimate=0.75, low=0.0, high=1.0)
    """
    rows = sample(y, sample_weight, groups)
    order, draws = _plan(rows, resamples, seed, stratified)
    event, weight = rows.y[order] == 1, rows.weight[order]
    score = rows.score(risk)[order]
    # A non-event matters only through the events that it lies below or ties with, so it is counted
    # in one of these steps. An event then reads its wins off the running count.
    cuts = np.unique(score[event])
    below, up_to = cuts.searchsorted(score, "left"), cuts.searchsorted(score, "right")
    steps, step = np.unique((below + up_to)[~event], return_inverse=True)
    size = len(steps) + 1
    cell = np.empty(len(score), dtype=np.int64)
    cell[~event] = step
    own = (below + up_to)[event]
    first_above = steps.searchsorted(own, "right")
    tied = first_above - steps.searchsorted(own, "left")
    cell[event] = size * (1 + tied) + first_above - tied

    def area(draw: Ints) -> float:
        mass = np.bincount(
            cell.take(draw), None if sample_weight is None else weight.take(draw), 3 * size
        )
        others, clear, level = mass.reshape(3, size)
        running, events = others.cumsum(), clear + level
        pairs = running[-1] * events.sum()
        wins = events @ (running - others) + level @ others / 2
        return float(wins / pairs) if pairs else np.nan

    result = _percentile(area(np.arange(len(order))), [area(draw) for draw in draws])
    warn_if_reversed(result)
    return result


def _plan(
    rows: CheckedRows, resamples: int, seed: int, stratified: bool
) -> tuple[Ints, Iterator[Ints]]:
    """An order of the rows, by stratum and patient, and each resample as positions in that order.

    A patient's stratum is whether any of their rows is an event.
    """
    for name, value, least in ("resamples", resamples, 2), ("seed", seed, 0):
        if not isinstance(value, Integral) or value < least:
            raise InputError(f"{name} is {value!r}.", f"Give a whole number, {least} or more.")
    patient = np.arange(rows.units) if rows.groups is None else rows.groups
    stratum = (np.bincount(patient, rows.y) > 0) & bool(stratified)
    sizes = np.bincount(patient)[np.argsort(stratum, kind="stable")]
    starts = np.cumsum(sizes) - sizes
    split, units = int((~stratum).sum()), rows.units
    strata = [(low, high) for low, high in [(0, split), (split, units)] if high > low]

    def draws() -> Iterator[Ints]:
        random = np.random.default_rng(seed)
        for _ in range(resamples):
            drawn = np.concatenate([random.integers(low, high, high - low) for low, high in strata])
            if rows.groups is not None:
                counts = sizes[drawn]
                ends = np.cumsum(counts)
                drawn = np.repeat(starts[drawn] - ends + counts, counts) + np.arange(ends[-1])
            yield drawn

    return np.lexsort([patient, stratum[patient]]), draws()


def _percentile(estimate: float, values: list[float]) -> Estimate:
    defined = np.array([value for value in values if not np.isnan(value)])
    if np.isnan(estimate) or 2 * len(defined) < len(values):
        return Estimate(estimate, np.nan, np.nan)
    # Interpolating next to an infinite value, as a likelihood ratio can be, would give NaN.
    if np.isinf(defined).any():
        return Estimate(estimate, *np.quantile(defined, [0.025, 0.975], method="nearest").tolist())
    return Estimate(estimate, *np.quantile(defined, [0.025, 0.975]).tolist())
