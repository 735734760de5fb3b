"""How a measure varies between centres, from every centre however small.

A centre with two events has an AUC of no use alone, and often no usable variance: one that is
perfect by luck would get an infinite weight. So each centre gives a likelihood instead, over a
grid of true values, and is as informative as its counts allow. The centres' true values are taken
to be normal. Their spread is poorly known from a few centres, so it is averaged over, under a wide
half-normal prior, and not fixed at an estimate that is often 0.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.linalg import toeplitz
from scipy.special import expit, log_expit, logit, ndtr

from graftwise._records import Record
from graftwise._types import Floats, Ints
from graftwise.stats import Estimate, influence
from graftwise.stats.odds import log_odds
from graftwise.stats.performance import StoredEstimate
from graftwise.validation.sample import Sample

MEASURES = ("auc", "in_the_large", "slope")
FEWEST_CENTRES = 4  # with fewer, the range for a new centre would be the prior's, not the data's
POINTS, SPREADS = 601, 32  # on the grids of true values, and of their SD between centres
FAINT = 200  # in logs: what is less likely is cut off, as subnormal numbers are very slow


class Summary(Record):
    centres: int | None  # those that say anything about this measure; None if that is hidden
    mean: StoredEstimate  # in a typical centre
    prediction: StoredEstimate  # in a new centre; it has no limits if the centres are too few
    i2: float


@dataclass(frozen=True)
class _Centre:
    y: Floats
    log_odds: Floats
    weight: Floats
    patients: Ints

    def size(self, among: Floats | float = 1.0) -> float:
        """Kish's effective number of patients: a patient's rows count as one."""
        each = np.bincount(self.patients, self.weight * among)
        return float(each.sum() ** 2 / (each @ each)) if each.any() else 0.0

    def grouped(self) -> tuple[Floats, Floats, Floats]:
        """Log-odds in narrow steps, with the effective events and patients at each."""
        steps, place = np.unique(np.round(self.log_odds * 25), return_inverse=True)
        weight = self.weight * self.size() / self.weight.sum()
        events, patients = (np.bincount(place, w).astype(float) for w in (weight * self.y, weight))
        return steps / 25, events, patients


def between_centres(
    measure: str, sample: Sample, risk: Floats, centres: Sequence[Ints]
) -> Summary | None:
    """One of `MEASURES`, over the rows of each centre. None unless two centres have it."""
    odds = log_odds(risk)
    if sample.prevalence:  # back to the sample as drawn, whose rows all count alike
        rate = sample.y.mean()
        odds = odds + logit(rate) - logit(sample.prevalence)
    found = [own for rows in centres if (own := _centre(sample, odds, rows))]
    # By all the centres, or having no range would tell that everyone in some fared alike.
    summary = partial(_summary, predicts=len(centres) >= FEWEST_CENTRES)
    if measure == "in_the_large":
        grid = np.linspace(-6, 6, POINTS)
        return summary(grid, [_level(own, grid) for own in found], prior=1.0)
    both = [own for own in found if own.size(own.y) and own.size(1 - own.y)]
    if measure == "auc":
        grid = np.linspace(-4, 6, POINTS)
        return summary(grid, _areas(both, grid), prior=0.5, shown=expit)
    grid = np.linspace(-3, 5, POINTS)
    return summary(grid, [_slope(c, grid) for c in both if np.ptp(c.grouped()[0])], prior=0.5)


def _centre(sample: Sample, odds: Floats, rows: Ints) -> _Centre | None:
    part = sample.subset(rows)
    if (own := part.follow_up) and own.censored.any() and own.time.max() < own.horizon:
        return None  # nobody was followed long enough to stand in for the censored
    weight = sample.target.weights_within(rows)[rows] if own else np.ones(len(rows))
    return _Centre(part.y, odds[rows], weight, part.patients)


def _areas(centres: Sequence[_Centre], grid: Floats) -> list[Floats]:
    """Each AUC as a proportion, of as many trials as give it the Hanley-McNeil variance.

    That variance is made symmetric in the two outcomes, and is taken at the AUC of all centres
    together, so luck earns a centre no weight.
    """
    if not centres:
        return []
    areas = np.array([influence.auc(c.y, c.log_odds, c.weight).value for c in centres])
    events, others = np.array([(c.size(c.y), c.size(1 - c.y)) for c in centres]).T
    usual = np.average(areas, weights=events * others / (events + others))
    shared = (1 - usual) / (2 - usual) + usual / (1 + usual)
    trials = events * others / (1 + ((events + others) / 2 - 1) * shared)
    return [
        n * (area * log_expit(grid) + (1 - area) * log_expit(-grid))
        for n, area in zip(trials, areas, strict=True)
    ]


def _binomial(odds: Floats, events: Floats, patients: Floats) -> Floats:
    return log_expit(odds) @ events + log_expit(-odds) @ (patients - events)


def _level(centre: _Centre, grid: Floats) -> Floats:
    odds, events, patients = centre.grouped()
    return _binomial(grid[:, None] + odds, events, patients)


def _slope(centre: _Centre, grid: Floats) -> Floats:
    """Given the centre's number of events, since fitting its intercept inflates a small one's."""
    odds, events, patients = centre.grouped()
    lines = grid[:, None] * odds
    middle = logit(events.sum() / patients.sum())
    low, high = middle - lines.max(axis=1), middle - lines.min(axis=1)
    for _ in range(24):  # bisection for the intercept that gives the observed number of events
        intercept = (low + high) / 2
        risk = expit(intercept[:, None] + lines)
        over = risk @ patients > events.sum()
        low, high = np.where(over, low, intercept), np.where(over, intercept, high)
    fitted = _binomial(intercept[:, None] + lines, events, patients)
    return fitted - np.log(_chance_of_mean(risk, patients))


def _chance_of_mean(risk: Floats, patients: Floats) -> Floats:
    """For each line of risks, the chance of just the expected number of events.

    It inverts the characteristic function, which also serves for weighted, fractional patients.
    """
    end = np.minimum(np.pi, 6 / np.sqrt((risk * (1 - risk)) @ patients + 1e-12))
    heights = [
        np.exp(np.log1p(risk * np.expm1(1j * t)[:, None]) @ patients - 1j * t * (risk @ patients))
        for t in np.outer((np.arange(8) + 0.5) / 8, end)
    ]
    return np.mean(heights, axis=0).real * end / np.pi


def _summary(
    grid: Floats,
    log_likelihoods: Sequence[Floats],
    prior: float,
    predicts: bool,
    shown: Callable[[Floats], Floats] = np.asarray,
) -> Summary | None:
    """`prior` is the scale of the half-normal prior on the SD between centres."""
    if (count := len(log_likelihoods)) < 2:
        return None
    likelihood = np.exp([np.maximum(own - own.max(), -FAINT) for own in log_likelihoods])
    # Squares, so that the grid is finest near 0, where large centres can tell spreads apart.
    roots = (np.arange(SPREADS) + 0.5) / SPREADS
    spreads = 4 * prior * roots**2
    posterior = np.array([_marginal(likelihood, _normal(grid, sd)) for sd in spreads])
    posterior += (np.log(roots) - (spreads / prior) ** 2 / 2)[:, None]
    posterior = np.exp(np.maximum(posterior - posterior.max(), -FAINT))
    new = np.sum([own @ _normal(grid, sd) for own, sd in zip(posterior, spreads, strict=True)], 0)
    mean, prediction = (shown(_limits(grid, own)) for own in (posterior.sum(axis=0), new))
    prediction[1:] = prediction[1:] if predicts else np.nan
    between = _limits(spreads, posterior.sum(axis=1))[0] ** 2
    return Summary(
        centres=count,
        mean=Estimate(*mean),
        prediction=Estimate(*prediction),
        i2=between / (between + _typical_variance(grid, likelihood)),
    )


def _normal(grid: Floats, sd: float) -> Floats:
    """For each mean on the grid, the chance of each value. The two ends take the tails."""
    step = grid[1] - grid[0]
    tail = ndtr((step / 2 - (grid - grid[0])) / sd)
    tail[tail < np.exp(-FAINT)] = 0
    chances = toeplitz(tail - np.append(tail[1:], 0))
    chances[:, 0], chances[:, -1] = tail, tail[::-1]
    return chances


def _marginal(likelihood: Floats, chances: Floats) -> Floats:
    return np.log(likelihood @ chances.T).sum(axis=0)


def _limits(grid: Floats, mass: Floats) -> Floats:
    """The median, and the limits of the middle 95%."""
    return np.interp([0.5, 0.025, 0.975], (np.cumsum(mass) - mass / 2) / mass.sum(), grid)


def _typical_variance(grid: Floats, likelihood: Floats) -> float:
    """Within a centre, as I² defines it."""
    shares = likelihood / likelihood.sum(axis=1, keepdims=True)
    weight = 1 / (shares @ grid**2 - (shares @ grid) ** 2 + (grid[1] - grid[0]) ** 2 / 12)
    return float((len(weight) - 1) / (weight.sum() - weight @ weight / weight.sum()))
