"""Bayesian optimisation of the mutation rates."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern

from graftwise._types import Floats
from graftwise.models.symbolic.evolution import MutationRates

MOST_RATE = 0.1
RANDOM_ROUNDS = 5
CANDIDATES = 500  # random points, among which a round takes the greatest expected improvement
LENGTH = 0.8  # of the kernel, where each rate's range is 1
NOISES = (0.001, 0.1, 1.0)  # as shares of the kernel's variance; the likeliest is used


class RateTrial(NamedTuple):
    rates: MutationRates
    loss: float


def tune(
    loss: Callable[[MutationRates], float],
    fixed: Sequence[float | None],
    rounds: int,
    rng: np.random.Generator,
) -> tuple[MutationRates, list[RateTrial]]:
    """The best rates and every trial. Only rates that are None in `fixed` are searched."""
    free = [place for place, rate in enumerate(fixed) if rate is None]

    def rates_at(point: Floats) -> MutationRates:
        found = dict(zip(free, (MOST_RATE * point).tolist(), strict=True))
        return MutationRates(*(found[p] if r is None else float(r) for p, r in enumerate(fixed)))

    if not free or not rounds:
        return rates_at(np.full(len(free), 0.5)), []
    points: list[Floats] = []
    losses: list[float] = []
    for done in range(rounds):
        candidates = rng.random((CANDIDATES, len(free)))
        best = 0 if done < RANDOM_ROUNDS else _promise(points, losses, candidates).argmax()
        points.append(candidates[best])
        losses.append(loss(rates_at(points[-1])))
    # A search is random, so the least loss is mostly the luckiest. The fitted mean is steadier.
    winner = _surrogate(points, losses).predict(np.array(points)).argmin()
    trials = [RateTrial(rates_at(p), value) for p, value in zip(points, losses, strict=True)]
    return trials[winner].rates, trials


def _surrogate(points: list[Floats], losses: list[float]) -> GaussianProcessRegressor:
    kernel = Matern(LENGTH, "fixed", nu=2.5)
    fits = (
        GaussianProcessRegressor(kernel, alpha=noise, normalize_y=True).fit(points, losses)
        for noise in NOISES
    )
    # The marginal likelihood, with the amplitude at its best: no optimiser is needed for that.
    return min(fits, key=lambda f: np.log(_amplitude(f)) + np.log(f.L_.diagonal()).mean())


def _amplitude(fit: GaussianProcessRegressor) -> float:
    """The likeliest factor on the standard deviations of both kernel and noise."""
    return float(np.sqrt(fit.y_train_ @ fit.alpha_ / len(fit.alpha_))) + 1e-9


def _promise(points: list[Floats], losses: list[float], candidates: Floats) -> Floats:
    """Each candidate's expected improvement on the best trial so far."""
    fit = _surrogate(points, losses)
    mean, sd = fit.predict(np.vstack([points, candidates]), return_std=True)
    sd = _amplitude(fit) * sd[len(points) :]
    z = (mean[: len(points)].min() - mean[len(points) :]) / sd
    return sd * (z * ndtr(z) + np.exp(-z * z / 2) / np.sqrt(2 * np.pi))
