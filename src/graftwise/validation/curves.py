"""Held-out risks as curves and bins, none of which shows a few patients.

Whatever counts patients by their risk does so in the `bands`, or in runs of them, so that no
difference between two plots is a small cell.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.outcomes.target import FollowUp
from graftwise.privacy import Disclosure, pool_neighbours
from graftwise.stats import influence, roc_curve
from graftwise.stats.at_horizon import net_benefit_at_horizon
from graftwise.stats.calibration import ici_and_curve
from graftwise.stats.intervals import Z, wald
from graftwise.stats.performance import (
    CalibrationCurve,
    DecisionCurve,
    Group,
    RiskByOutcome,
    Roc,
    StoredEstimate,
)
from graftwise.validation.intervals import HeldOutRisks

BOOTSTRAPS = 100  # for standard errors only, which need far fewer than percentiles do
GROUP = 25  # the fewest patients behind a point of a calibration plot


def _listed(values: Iterable[float]) -> list[float]:
    return [round(float(value), 5) for value in values]


def bands(scored: HeldOutRisks, disclosure: Disclosure) -> Ints:
    """Each risk's band, or -1 for a row without weight. Bands start at round risks.

    A given model's also start at its threshold and at the limits of its risk groups.
    """
    steps = np.where(scored.weight > 0, _step_of(scored), np.nan)
    found = disclosure.bands(steps, parts=scored.parts)
    return scored.tabled.joined(found) if scored.tabled else found


def _step_of(scored: HeldOutRisks) -> Ints:
    """How many of the thresholds of a decision curve, carried on up to 1, each risk reaches."""
    steps = _reach(scored)[1]
    return np.searchsorted(np.arange(1, steps) / steps, scored.risk, "right")


def _reach(scored: HeldOutRisks) -> tuple[float, int]:
    """The risk above which few would be treated, and the steps from 0 to 1 that suit it."""
    rate = np.average(np.broadcast_to(scored.y, scored.risk.shape), weights=scored.weight)
    top = np.clip(max(np.quantile(scored.risk[scored.weight > 0], 0.98), 1.5 * rate), 0.02, 0.9)
    return top, 100 if top >= 0.2 else 1000 if top < 0.1 else 200


def _ends(scored: HeldOutRisks, disclosure: Disclosure) -> tuple[float, float]:
    """The lowest and highest risks that are not those of a few patients."""
    risks = np.where(scored.weight > 0, scored.risk, np.nan)
    ends = [found for risk in risks if (found := disclosure.ends(risk))]
    low, high = np.mean(ends or [(float(np.nanmean(risks)),) * 2], axis=0)
    return low, high


def is_given(scored: HeldOutRisks) -> bool:
    """Whether the risks are a given model's, so that anyone who has it can place a patient."""
    return not any(len(split.train) for split in scored.splits)


def in_runs(scored: HeldOutRisks, disclosure: Disclosure) -> HeldOutRisks:
    """With ranks for risks, tied in runs, so that no step of a ROC curve is a few patients."""
    place = np.unique(scored.risk, return_inverse=True)[1].reshape(scored.risk.shape)
    share = (scored.weight > 0) / np.bincount(scored.patients)[scored.patients] / len(place)
    run = pool_neighbours(np.bincount(place.ravel(), share.ravel()), disclosure.fewest)
    return replace(scored, risk=run[place].astype(float))


def roc(scored: HeldOutRisks) -> Roc:
    grid, heights = np.linspace(0, 1, 51), []
    for _, test, repeat in scored.splits:
        y, weight = scored.y[test], scored.weight[repeat, test]
        if 0 < weight @ y < weight.sum() and weight @ (1 - y) > 0:
            curve = roc_curve(y, scored.risk[repeat, test], weight)
            heights.append(np.interp(grid, curve.false_positive_rate, curve.true_positive_rate))
    height = np.mean(heights, axis=0) if heights else grid
    return Roc(false_positive_rate=_listed([0, *grid]), true_positive_rate=_listed([0, *height]))


def calibration(
    scored: HeldOutRisks, seed: int, disclosure: Disclosure
) -> tuple[CalibrationCurve, StoredEstimate]:
    """The smoothed curve and the ICI, with standard errors from a bootstrap of patients."""
    orders = scored.risk.argsort(kind="stable")  # once, and not in every draw
    y, repeats = scored.y, list(zip(orders, scored.risk, scored.weight, strict=True))
    seen = scored.risk[scored.weight > 0]
    low, high = np.quantile(seen, [0.025, 0.975]).clip(*_ends(scored, disclosure))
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
        groups=_groups(scored, bands(scored, disclosure)),
    )
    return curve, StoredEstimate.of(wald(index, error[0] ** 2, 0, 1))


def _groups(scored: HeldOutRisks, band: Ints) -> list[Group]:
    """Up to ten runs of bands, of like size."""
    counted, patients = scored.weight > 0, scored.count(np.ones(len(scored.y)))
    parts = int(np.clip(patients // GROUP, 1, 10))
    sizes = np.bincount(band[counted]) / counted.sum()
    tenth = ((np.cumsum(sizes) - sizes / 2) * parts).astype(np.int64)
    pooled = pool_neighbours(np.bincount(tenth, sizes) * patients, GROUP / 2)
    group, groups = pooled[tenth][band], []
    for g in np.unique(group[counted]):
        weight = scored.weight * (group == g)
        rows = round(np.count_nonzero(weight) / len(weight))
        observed = scored.pool([influence.mean(scored.y, w) for w in weight]).proportion(rows)
        predicted = round(float(np.average(scored.risk, weights=weight)), 5)
        groups.append(Group(rows=rows, predicted=predicted, observed=observed))
    return groups


def decision_thresholds(scored: HeldOutRisks) -> Floats:
    """Whole percentages (finer for a rare outcome) up to where few patients would be treated."""
    top, steps = _reach(scored)
    return np.arange(1, math.ceil(top * steps) + 1) / steps


def between_bands(thresholds: Floats, scored: HeldOutRisks, disclosure: Disclosure) -> Floats:
    """The thresholds that divide no band. A net benefit gives the events and others above it."""
    band = bands(scored, disclosure)
    if not band.max():  # a line from below every risk to above them all would say nothing true
        return thresholds[:0]
    risks = [scored.risk[band == b] for b in range(band.max() + 1)]
    divides = [(thresholds > own.min()) & (thresholds <= own.max()) for own in risks]
    return thresholds[~np.any(divides, axis=0)]


def decision(
    scored: HeldOutRisks, thresholds: Floats, followed: Sequence[tuple[FollowUp, Floats]] = ()
) -> DecisionCurve:
    """Under censoring, the positives' risk comes from their own follow-up, in `followed`."""
    y, repeats = scored.y, list(zip(scored.risk, scored.weight, strict=True))
    weighted = [
        scored.pool(
            [influence.net_benefit(y, risk, t, weight) for risk, weight in repeats]
        ).estimate()
        for t in thresholds
    ]
    benefit, margin = np.reshape([(b.estimate, b.high - b.estimate) for b in weighted], (-1, 2)).T
    rate = np.mean([np.average(y, weights=weight) for weight in scored.weight])
    treat_all = rate - (1 - rate) * thresholds / (1 - thresholds)
    if followed and len(thresholds):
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


def risk_by_outcome(scored: HeldOutRisks, disclosure: Disclosure) -> RiskByOutcome:
    """Runs of bands, no narrower than a round width. The outermost few are in the end bins."""
    counted, steps = scored.weight > 0, _reach(scored)[1]
    band, step = bands(scored, disclosure)[counted], _step_of(scored)[counted]
    weight, y = scored.weight[counted], np.broadcast_to(scored.y, counted.shape)[counted]
    first, last = (min(int(end * steps), steps - 1) for end in _ends(scored, disclosure))
    starts = np.maximum.accumulate(
        [first, *(step[band == b].min() for b in range(1, band.max() + 1))]
    )
    limits = np.append(starts, max(last, starts[-1]) + 1)
    group = pool_neighbours(np.diff(limits), max((last - first) / 16, 1))
    edges = limits[np.append(np.flatnonzero(np.diff(group, prepend=-1)), len(group))]
    events, others = (np.bincount(group[band], weight * side) for side in (y, 1 - y))
    return RiskByOutcome(
        edges=_listed(edges / steps),
        events=_listed(events / events.sum()),
        non_events=_listed(others / others.sum()),
    )
