"""The smooth half of the teacher: a Bayesian additive logistic model over every variable's bins.

Each variable's effect has a Gaussian prior: half a trend in the normal score of its rank, half a
random walk over its bins. One number scales all the priors, and is averaged over by the evidence
(Laplace's approximation), so a weak table is shrunk hard with no cross-validation. Variables whose
sick end is known also share one coefficient, so each borrows strength from the others. The data set
that coefficient, and where being sicker has no bearing on the outcome it is about 0.

Its Newton steps sum over bins, not over a design matrix, which is many times quicker.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve
from scipy.linalg.lapack import dposv
from scipy.special import expit, logit, ndtri

from graftwise._kernels import kernel
from graftwise._types import Codes, Floats, Ints
from graftwise.models.calibration import cross_entropy
from graftwise.prepare.bins import Binned, Layout

INTERCEPT_VARIANCE = 4.0
# Prior variances of the log-odds across patients: from an AUC of about 0.55 to about 0.99.
SPREADS = (0.03, 0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0)
SHARED = 0.7  # the prior SD of the shared coefficient, which equals that of a variable's own trend
CURVATURE_ROWS = 40_000  # of a larger table, this many or more give the curvature


class AdditiveFit(NamedTuple):
    intercept: float
    effects: Floats  # for every bin, laid end to end
    starts: Ints
    evidence: float  # log marginal likelihood at the best spread

    def log_odds(self, codes: Codes) -> Floats:
        return self.intercept + _sum_effects(codes, self.starts, self.effects)


@kernel
def _sum_effects(codes: Codes, starts: Ints, effects: Floats) -> Floats:
    total = np.zeros(len(codes))
    for i in range(len(codes)):
        for v in range(codes.shape[1]):
            total[i] += effects[np.uint64(starts[v] + codes[i, v])]
    return total


@kernel
def cross_totals(codes: Codes, starts: Ints, spread: Floats, pull: Floats, totals: Floats) -> None:
    """Add `spread` for each pair of bins (lower triangle), and `pull` to the last row."""
    size = starts[-1]
    for v in range(codes.shape[1]):  # outermost, so that the rows being written stay in cache
        for i in range(len(codes)):
            row, own = np.uint64(starts[v] + codes[i, v]), spread[i]
            totals[size, row] += pull[i]
            for u in range(v + 1 if own else 0):
                totals[row, np.uint64(starts[u] + codes[i, u])] += own


def _priors(layout: Layout, mass: Floats) -> Floats:
    """Variables x bins x bins: the prior covariance of each variable's effects, which are centred.

    A blank that is not scored has the mean effect of the others, so nothing is learned from it.
    """
    known, width = layout.holds_values, mass.shape[1]
    share = mass * known / (mass * known).sum(axis=1, keepdims=True)
    rank = share.cumsum(axis=1) - share / 2
    trend = ndtri(rank.clip(0.01, 0.99))
    # A walk's variance grows with the rank. Centring takes away where it started.
    smooth = 6 * np.minimum(rank[:, :, None], rank[:, None]) + trend[:, :, None] * trend[:, None]
    is_smooth = layout.ordered & (layout.known != 2)
    priors = _centred(np.where(is_smooth[:, None, None], 0.49 * smooth, np.eye(width)), share)
    priors *= known[:, :, None] & known[:, None]
    if len(scored := np.flatnonzero(layout.scored)):
        priors[scored, layout.known[scored], layout.known[scored]] = 1.0
        priors[scored] = _centred(priors[scored], mass[scored] / mass[0].sum())
    return priors


def _centred(covariances: Floats, share: Floats) -> Floats:
    with_mean = covariances @ share[:, :, None]
    return covariances - with_mean - with_mean.mT + share[:, None] @ with_mean


class _Step(NamedTuple):
    """The posterior mode of the Gaussian approximation at some log-odds."""

    intercept: float
    effects: Floats
    penalty: float  # minus twice the log prior there, but for a constant
    log_determinant: float


_Solver = Callable[[float, Floats, Floats], _Step]  # prior variance, curvature, working response


@kernel
def _covariances(codes: Codes, starts: Ints, priors: Floats) -> tuple[Floats, Floats]:
    """Of each bin's effect with each patient's log-odds; and of the patients' log-odds."""
    n = len(codes)
    by_bin, gram = np.zeros((starts[-1], n)), np.zeros((n, n))
    for v in range(codes.shape[1]):
        for b in range(starts[v + 1] - starts[v]):
            own, prior = by_bin[starts[v] + b], priors[v, b]
            for j in range(n):
                own[j] = prior[codes[j, v]]
    for i in range(n):
        total = gram[i]
        for v in range(codes.shape[1]):
            own = by_bin[starts[v] + codes[i, v]]
            for j in range(n):
                total[j] += own[j]
    return by_bin, gram


@kernel
def _fill_system(gram: Floats, variance: float, root: Floats, system: Floats) -> None:
    """The upper triangle of the prior covariance, scaled by `root` on both sides, plus 1."""
    for i in range(len(root)):
        own, row, scale = system[i, i:], gram[i, i:], root[i:]
        for j in range(len(own)):
            own[j] = (variance * row[j] + INTERCEPT_VARIANCE) * (scale[0] * scale[j])
        own[0] += 1


def _by_patient(binned: Binned, priors: Floats, shared: Floats) -> _Solver:
    """Solve with a matrix of patients by patients: quickest for a small cohort."""
    by_bin, gram = _covariances(binned.codes, binned.starts, priors)
    sickness = _sum_effects(binned.codes, binned.starts, shared)
    gram += np.outer(sickness, sickness)
    system = np.zeros(gram.shape)

    def solve(variance: float, spread: Floats, pull: Floats) -> _Step:
        _fill_system(gram, variance, root := np.sqrt(spread), system)
        pulled = root * (variance * (gram @ pull) + INTERCEPT_VARIANCE * pull.sum())
        factor, solved, _ = dposv(system.T, pulled, lower=True, overwrite_a=True)
        dual = pull - root * solved
        effects = variance * (by_bin @ dual + shared * (sickness @ dual))
        intercept = INTERCEPT_VARIANCE * dual.sum()
        penalty = variance * (dual @ gram @ dual) + intercept**2 / INTERCEPT_VARIANCE
        return _Step(intercept, effects, penalty, 2 * np.log(factor.diagonal()).sum())

    return solve


def _by_bin(binned: Binned, padded: Floats, shared: Floats) -> _Solver:
    """Solve with a matrix of bins by bins, whose size does not grow with the cohort."""
    sizes = binned.layout.sizes
    priors = [own[:k, :k] + 1e-6 * np.eye(k) for own, k in zip(padded, sizes, strict=True)]
    precision = block_diag(*map(np.linalg.inv, priors))
    prior_volume = sum(np.linalg.slogdet(prior)[1] for prior in priors)
    pulled = precision @ shared  # the shared coefficient, by Sherman and Morrison's formula
    precision -= np.outer(pulled, pulled / (1 + shared @ pulled))
    prior_volume += np.log1p(shared @ pulled)
    starts, size = binned.starts, len(precision)
    # Made once: at this size, fresh memory for each step costs a sixth of a fit.
    totals, system = np.zeros((size + 1, size)), np.zeros((size + 1, size + 1))

    def solve(variance: float, spread: Floats, pull: Floats) -> _Step:
        totals.fill(0.0)
        cross_totals(binned.codes, starts, spread, pull, totals)
        np.divide(precision, variance, out=system[:size, :size])
        system[:size, :size] += totals[:size]
        system[size] = [*totals.diagonal(), spread.sum() + 1 / INTERCEPT_VARIANCE]
        factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
        mode = cho_solve(factor, np.append(totals[size], pull.sum()), check_finite=False)
        effects, intercept = mode[:size], mode[size]
        penalty = effects @ precision @ effects / variance + intercept**2 / INTERCEPT_VARIANCE
        volume = 2 * np.log(factor[0].diagonal()).sum() + prior_volume
        volume += size * np.log(variance) + np.log(INTERCEPT_VARIANCE)
        return _Step(intercept, effects, penalty, volume)

    return solve


def _stands_for(binned: Binned, y: Floats) -> Floats:
    """For how many rows each one's curvature counts. The slope uses all, so the mode is the same.

    Rows are in the order of a hash. Those of a rare bin or outcome stand for themselves.
    """
    step, share = len(y) // CURVATURE_ROWS, np.ones(len(y))
    if step > 1:
        rare = np.concatenate(binned.totals(share)) < 100 * step
        common = _sum_effects(binned.codes, binned.starts, 1.0 * rare) == 0
        for outcome in (0, 1):
            if len(rows := np.flatnonzero(common & (y == outcome))) > CURVATURE_ROWS / 4:
                share[rows] = step * (np.arange(len(rows)) % step == 0)
    return share


def fit_additive(binned: Binned, y: Floats, weight: Floats, sickness: Floats) -> AdditiveFit:
    """The posterior mode, averaged over the prior's spread.

    `sickness` is the table of how sick a clinician would expect each bin's patients to be.
    """
    mass, starts = binned.table(weight), binned.starts
    priors, shared = _priors(binned.layout, mass), SHARED * sickness[binned.layout.exists]
    unit = (mass * priors.diagonal(axis1=1, axis2=2)).sum() / weight.sum()
    solve = (_by_patient if len(y) < starts[-1] else _by_bin)(binned, priors, shared)
    shares = weight / weight.sum()
    base, counted = logit(shares @ y), weight * _stands_for(binned, y)

    def fit(spread: float, shift: Floats) -> tuple[AdditiveFit, Floats]:
        for _ in range(30):
            risk = expit(base + shift)
            curvature = counted * risk * (1 - risk)
            step = solve(
                spread / max(unit, 1e-9), curvature, curvature * shift + weight * (y - risk)
            )
            move = step.intercept + _sum_effects(binned.codes, starts, step.effects) - shift
            # With a rare outcome a full Newton step can overshoot for good.
            longest = np.abs(move).max()
            shift = shift + move * min(1.0, 3.0 / max(longest, 1e-9))
            if longest < 3.0 and shares @ (move * move) < 0.01:
                break
        likelihood = -cross_entropy(base + shift, y, weight)
        evidence = likelihood - 0.5 * (step.penalty + step.log_determinant)
        return AdditiveFit(base + step.intercept, step.effects, starts, evidence), shift

    # Walk outwards from a middling spread until the evidence has fallen away.
    middle, start = fit(SPREADS[4], np.zeros(len(y)))
    fits = [middle]
    for side in (SPREADS[5:], SPREADS[3::-1]):
        shift, last = start, middle
        for spread in side:
            if last.evidence < max(f.evidence for f in fits) - 2.5:
                break
            last, shift = fit(spread, shift)
            fits.append(last)
    evidence = np.array([f.evidence for f in fits])
    share = np.exp(evidence - evidence.max())
    share /= share.sum()
    intercept = float(share @ [f.intercept for f in fits])
    return AdditiveFit(
        intercept, share @ np.array([f.effects for f in fits]), starts, evidence.max()
    )
