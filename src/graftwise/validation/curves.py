"""Held-out risks as curves and bins, none of which shows a single patient."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.prepare.variables import RARE
from graftwise.stats import influence, roc_curve
from graftwise.stats.calibration import ici_and_curve
from graftwise.stats.intervals import Z, wald
from graftwise.stats.survival import net_benefit_at_horizon
from graftwise.validation.performance import (
    CalibrationCurve,
    DecisionCurve,
    Group,
    Interval,
    RiskByOutcome,
    Roc,
)
from graftwise.validation.pooling import Scored
from graftwise.validation.sample import FollowUp

BOOTSTRAPS = 100  # for standard errors only, which need far fewer than percentiles do
GROUP = 25  # the fewest patients behind a point of a calibration plot


def _listed(values: Iterable[float]) -> list[float]:
    return [round(float(value), 5) for value in values]


def pool_small(sizes: np.ndarray, least: float) -> Ints:
    """A group number for each of a row of bins, joining neighbours until each holds `least`."""
    groups, group, held = np.zeros(len(sizes), np.int64), 0, 0.0
    for i, size in enumerate(sizes):
        groups[i], held = group, held + size
        if held >= least - 1e-9:
            group, held = group + 1, 0.0
    return np.minimum(groups, max(group - 1, 0))


def roc(scored: Scored) -> Roc:
    grid, heights = np.linspace(0, 1, 51), []
    for _, test, repeat in scored.splits:
        y, weight = scored.y[test], scored.weight[repeat, test]
        if 0 < weight @ y < weight.sum() and weight @ (1 - y) > 0:
            curve = roc_curve(y, scored.risk[repeat, test], weight)
            heights.append(np.interp(grid, curve.false_positive_rate, curve.true_positive_rate))
    height = np.mean(heights, axis=0) if heights else grid
    return Roc(false_positive_rate=_listed([0, *grid]), true_positive_rate=_listed([0, *height]))


def calibration(scored: Scored, seed: int) -> tuple[CalibrationCurve, Interval]:
    """The smoothed curve and the ICI, with standard errors from a bootstrap of patients."""
    orders = scored.risk.argsort(kind="stable")  # once, and not in every draw
    y, repeats = scored.y, list(zip(orders, scored.risk, scored.weight, strict=True))
    seen = scored.risk[scored.weight > 0]
    low, high = np.quantile(seen, [0.025, 0.975])
    grid = np.unique(np.linspace(low, high, 30).round(4))

    def smooth(order: Ints, risk: Floats, weight: Floats) -> Floats:
        """The ICI, then the curve on the grid."""
        index, corners = ici_and_curve(y[order], risk[order], weight[order])
        return np.append(index, np.interp(grid, *corners).clip(0, 1))

    rng, count = np.random.default_rng(seed), scored.patients.max() + 1
    draws = []
    for b in range(BOOTSTRAPS):
        order, risk, weight = repeats[b % len(repeats)]
        times = np.bincount(rng.integers(count, size=count), minlength=count)[scored.patients]
        if (drawn := weight * times) @ y > 0 < drawn @ (1 - y):
            draws.append(smooth(order, risk, drawn))
    error = np.std(draws, axis=0, ddof=1) * math.sqrt(scored.factor)
    mean = np.mean([smooth(*repeat) for repeat in repeats], axis=0)
    index, observed = float(mean[0]), mean[1:]
    curve = CalibrationCurve(
        risk=_listed(grid),
        observed=_listed(observed),
        low=_listed((observed - Z * error[1:]).clip(0, 1)),
        high=_listed((observed + Z * error[1:]).clip(0, 1)),
        groups=_groups(scored),
    )
    return curve, Interval.of(wald(index, error[0] ** 2, 0, 1))


def _groups(scored: Scored) -> list[Group]:
    """Up to ten groups of like size."""
    counted, patients = scored.weight > 0, scored.count(np.ones(len(scored.y)))
    parts = int(np.clip(patients // GROUP, 1, 10))
    tenth = np.searchsorted(
        np.quantile(scored.risk[counted], np.arange(1, parts) / parts), scored.risk
    )
    sizes = np.bincount(tenth[counted], minlength=parts) * patients / counted.sum()
    group, groups = pool_small(sizes, GROUP / 2)[tenth], []
    for g in np.unique(group[counted]):
        weight = scored.weight * (group == g)
        rows = round(np.count_nonzero(weight) / len(weight))
        observed = scored.pool([influence.mean(scored.y, w) for w in weight]).proportion(rows)
        predicted = round(float(np.average(scored.risk, weights=weight)), 5)
        groups.append(Group(rows=rows, predicted=predicted, observed=Interval.of(observed)))
    return groups


def decision_thresholds(scored: Scored) -> Floats:
    """Whole percentages (finer for a rare outcome) up to where few patients would be treated."""
    rate = np.average(np.broadcast_to(scored.y, scored.risk.shape), weights=scored.weight)
    top = np.clip(max(np.quantile(scored.risk[scored.weight > 0], 0.98), 1.5 * rate), 0.02, 0.9)
    steps = 100 if top >= 0.2 else 1000 if top < 0.1 else 200
    return np.arange(1, math.ceil(top * steps) + 1) / steps


def decision(
    scored: Scored, thresholds: Floats, followed: Sequence[tuple[FollowUp, Floats]] = ()
) -> DecisionCurve:
    """Under censoring, the positives' risk comes from their own follow-up, in `followed`."""
    y, repeats = scored.y, list(zip(scored.risk, scored.weight, strict=True))
    weighted = [
        scored.pool(
            [influence.net_benefit(y, risk, t, weight) for risk, weight in repeats]
        ).estimate()
        for t in thresholds
    ]
    benefit, margin = np.array([(b.estimate, b.high - b.estimate) for b in weighted]).T
    rate = np.mean([np.average(y, weights=weight) for weight in scored.weight])
    treat_all = rate - (1 - rate) * thresholds / (1 - thresholds)
    if followed:
        found = [
            net_benefit_at_horizon(time, status, risk, horizon, thresholds)
            for (time, status, horizon), risk in followed
        ]
        benefit, treat_all = np.mean([(f.model, f.treat_all) for f in found], axis=0)
    return DecisionCurve(
        thresholds=thresholds.tolist(),
        net_benefit=_listed(benefit),
        low=_listed(benefit - margin),
        high=_listed(benefit + margin),
        treat_all=_listed(treat_all),
    )


def risk_by_outcome(scored: Scored) -> RiskByOutcome:
    """Bins of round width, widened where they would hold under `RARE` patients."""
    counted = scored.weight > 0
    risk, weight = scored.risk[counted], scored.weight[counted]
    y = np.broadcast_to(scored.y, counted.shape)[counted]
    steps = next((s for s in (200, 100, 50, 20) if np.quantile(risk, 0.98) * s <= 16), 10)
    bins = np.minimum((risk * steps).astype(np.int64), steps - 1)
    first, bins = bins.min(), bins - bins.min()
    patients = scored.count(np.ones(len(scored.y)))
    group = pool_small(np.bincount(bins) * patients / len(bins), RARE)
    edges = first + np.append(np.flatnonzero(np.diff(group, prepend=-1)), len(group))
    events, others = (np.bincount(group[bins], weight * side) for side in (y, 1 - y))
    return RiskByOutcome(
        edges=_listed(edges / steps),
        events=_listed(events / events.sum()),
        non_events=_listed(others / others.sum()),
    )
