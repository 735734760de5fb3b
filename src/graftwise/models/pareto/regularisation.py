"""What keeps the networks from learning their training rows by heart.

Evolution is too dear to repeat for each weight decay, so the decay is chosen by cross-validating
pilot networks, trained by iRprop+ alone. The chosen pilot then founds the population.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from graftwise._types import Floats, Singles
from graftwise.models.base import Training
from graftwise.models.calibration import cross_entropy, slope_losses
from graftwise.models.pareto.kernel import BIAS, LIMIT, OUT, UNITS, RowBlocks, irprop
from graftwise.models.pareto.network import Network
from graftwise.splits import Split

EPOCHS = 40  # at each decay
OUTPUT_DECAY, BIAS_DECAY = 0.1, 0.02


class Decay(NamedTuple):
    """The costs of an input weight, per standard deviation of its input."""

    absolute: float  # of |w|, in standard errors of the log-likelihood's slope
    squared: float  # of w² / 2, in log-likelihood

    def costs(self, X: Floats, y: Floats, weight: Floats) -> Singles:
        """As the kernel takes them."""
        # A flag counts as if it were even, so that a rare one is shrunk more and not less.
        spread = np.where((np.abs(X) == 1).all(axis=0), 1.0, X.std(axis=0).clip(0.1))
        rate = np.average(y, weights=weight)
        error = np.sqrt(weight.sum() * rate * (1 - rate))
        absolute = [*(self.absolute * error * spread), 0, 0]
        squared = [*(self.squared * spread**2), BIAS_DECAY, OUTPUT_DECAY]
        return (np.array([absolute, squared]) / weight.sum()).astype(np.float32)


# Each runs from weak to strong: an interaction has no slope to follow from weights near zero.
PATHS = (
    [Decay(cost, 0.1) for cost in (0.1, 0.25, 0.5, 0.9, 1.4, 2.0, 3.0)],  # a few inputs matter
    [Decay(0.0, cost) for cost in (10.0, 50.0, 150.0, 400.0)],  # many matter a little
)


def pilots(
    X: Floats, y: Floats, weight: Floats, path: Sequence[Decay], start: Singles
) -> Iterator[Singles]:
    """A network for each decay, each trained onward from the last."""
    rows, net = RowBlocks.of(X, y, weight), start.copy()
    for decay in path:
        irprop(net, *rows, decay.costs(X, y, weight), EPOCHS, True)
        yield net.copy()


def choose_decay(
    X: Floats, data: Training, folds: Sequence[Split], rng: np.random.Generator
) -> tuple[Decay, Singles, list[Singles]]:
    """The decay of least held-out loss, its pilot on all rows, and its pilot in each fold."""
    y, weight = data.y, data.weight
    start = np.zeros((UNITS + 1, X.shape[1] + 2), np.float32)
    start[:UNITS, :BIAS] = rng.normal(0, 0.3 / X.shape[1] ** 0.5, (UNITS, X.shape[1]))
    start[:UNITS, BIAS], start[:UNITS, OUT] = (-1, -1, 1, -1), (2, -2, 2, 2)
    start[UNITS, BIAS] = np.clip(logit(data.prevalence) - 2, -LIMIT, LIMIT)
    trials = []
    for path in PATHS:
        walks = [pilots(X[f.train], y[f.train], weight[f.train], path, start) for f in folds]
        for step in range(len(path)):
            nets, odds = [next(walk) for walk in walks], np.full(len(y), logit(data.prevalence))
            for fold, net in zip(folds, nets, strict=True):
                odds[fold.test] = Network.of(net).odds(X[fold.test])
            trials.append((cross_entropy(odds, y, weight), path[: step + 1], nets))
    _, path, nets = min(reversed(trials), key=lambda trial: trial[0])
    *_, pilot = pilots(X, y, weight, path, start)
    return path[-1], pilot, nets


def founders(pilot: Singles, X: Floats, y: Floats, weight: Floats) -> Singles:
    """The pilot, and a copy whose two sensitivities are equal: a start for each end."""
    pair = np.stack([pilot, pilot])
    moved = pilot[UNITS, BIAS] - balance_point(Network.of(pilot).odds(X), y, weight)
    pair[1, UNITS, BIAS] = np.clip(moved, -LIMIT, LIMIT)
    return pair


def balance_point(score: Floats, y: Floats, weight: Floats) -> float:
    """The cut of greatest minimum sensitivity, midway between two scores."""
    levels, level = np.unique(score, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    events, others = (np.bincount(level, weight * part).cumsum() for part in (y, 1 - y))
    best = np.minimum(1 - events / events[-1], others / others[-1])[:-1].argmax()
    return float(levels[best : best + 2].mean())


def shrinkage(odds: Floats, data: Training) -> float:
    """The calibration slope of held-out log-odds, kept from 0.01 to 1."""
    slopes = np.linspace(0.01, 1, 34)
    return float(slopes[slope_losses(odds, slopes, data.y, data.weight).argmin()])
