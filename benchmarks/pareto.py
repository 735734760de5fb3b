"""Speed and accuracy of `ParetoNetwork` on simulated pairs.

python benchmarks/pareto.py [speed] [validation] [accuracy] [comparators]
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from graftwise._types import Bools, Floats, Ints
from graftwise.models.catalogue import make_model
from graftwise.models.logistic import RidgeLogistic
from graftwise.models.pareto import ParetoNetwork
from graftwise.models.pareto.evolution import evolve
from graftwise.models.pareto.kernel import RowBlocks
from graftwise.splits import repeated_folds
from graftwise.validation.engine import resample
from graftwise.validation.sample import Sample
from graftwise.validation.workers import Workers

ROWS, NUMBERS, FLAGS = 1003, 17, 40
TRUTHS: dict[str, Callable[[Floats], Floats]] = {
    "noise": lambda z: np.full(len(z), -2.1),
    "5 additive": lambda z: -2.4 + z[:, [0, 1, 2, 40, 50]] @ [0.6, 0.5, -0.4, 0.4, 0.3],
    "57 additive": lambda z: -2.4 + z @ np.random.default_rng(9).normal(0, 0.14, z.shape[1]),
    "both high": lambda z: -2.8 + 3.5 * ((z[:, 0] > 0.3) & (z[:, 1] > 0.3)),
    "product": lambda z: -2.5 + 1.5 * z[:, 0] * z[:, 1],
}
COMPARATORS = ("multiple", "logitboost", "tree", "model-tree", "bayes", "mlp", "top-forest")


def simulate(truth: str, rows: int = ROWS, seed: int = 0) -> tuple[pd.DataFrame, Bools]:
    """57 independent inputs, and an outcome in 11% to 16% of rows."""
    rng = np.random.default_rng(seed)
    flags = rng.random((rows, FLAGS)) < np.linspace(0.05, 0.5, FLAGS)
    X = np.column_stack([rng.normal(size=(rows, NUMBERS)), flags])
    odds = TRUTHS[truth]((X - X.mean(axis=0)) / X.std(axis=0))
    return pd.DataFrame(X).add_prefix("v"), rng.random(rows) < expit(odds)


class PlainNumpy:
    """The same loop, vectorised over rows. A network is a row for each unit (input weights,
    bias, output weight), and an output bias."""

    def __init__(self, X: Floats, y: Floats, seed: int) -> None:
        self.X, self.y = np.column_stack([X, np.ones(len(X))]), y
        self.rng, self.width = np.random.default_rng(seed), X.shape[1]

    def forward(self, net: tuple[Floats, float]) -> tuple[Floats, Floats, float]:
        hidden = expit(self.X @ net[0][:, :-1].T)
        odds = hidden @ net[0][:, -1] + net[1]
        return hidden, odds, float(np.mean(np.logaddexp(0, odds) - self.y * odds))

    def score(self, net: tuple[Floats, float]) -> tuple[float, float]:
        _, odds, error = self.forward(net)
        called, y = odds > 0, self.y
        return error, min(called @ y / y.sum(), ~called @ (1 - y) / (1 - y).sum())

    def new_units(self, room: int) -> Floats:
        units = np.zeros((min(self.rng.integers(1, 3), room), self.width + 2))
        for unit in units:
            links = [*self.rng.integers(self.width, size=self.rng.integers(self.width) + 1), -2, -1]
            unit[links] = self.rng.uniform(-5, 5, len(links))
        return units

    def mutated(self, net: tuple[Floats, float], noise: float) -> tuple[Floats, float] | None:
        units, bias, rng = net[0].copy(), net[1], self.rng
        if (kind := rng.integers(5)) == 0:
            units = np.vstack([units, self.new_units(4 - len(units))])
        elif kind == 1:
            units = units[
                np.sort(rng.permutation(len(units))[: max(len(units) - rng.integers(1, 3), 1)])
            ]
        elif kind < 4:
            linked = units[:, :-2] != 0
            spare = ~linked if kind == 2 else linked & (linked.cumsum(axis=1) > 1)
            most = rng.integers(max(int(0.3 * linked.sum()), 1)) + 1
            u, j = rng.permutation(np.argwhere(spare))[:most].T
            units[u, j] = rng.uniform(-5, 5, len(u)) * (kind == 2)
        else:
            units = (units + (units != 0) * rng.normal(0, noise, units.shape)).clip(-10, 10)
            bias = float(np.clip(bias + rng.normal(0, noise), -10, 10))
        return None if np.array_equal(units, net[0]) else (units, bias)

    def polished(self, net: tuple[Floats, float]) -> tuple[Floats, float]:
        w = np.append(net[0], net[1])
        present, step, last, moved = w != 0, w * 0 + 0.0125, w * 0, w * 0
        best, least, before = net, np.inf, np.inf
        for _ in range(26):
            now = w[:-1].reshape(net[0].shape), w[-1]
            hidden, odds, error = self.forward(now)
            if error < least:
                best, least = now, error
            residual = (expit(odds) - self.y) / len(odds)
            inner = (residual[:, None] * now[0][:, -1] * hidden * (1 - hidden)).T @ self.X
            g = np.append(np.column_stack([inner, residual @ hidden]), residual.sum()) * present
            turned = g * last < 0
            step = np.where(turned, step / 2, np.where(g * last > 0, 1.2 * step, step)).clip(0, 50)
            new = (w + np.where(turned, -moved * (error > before), -np.sign(g) * step)).clip(
                -10, 10
            )
            w, moved, last, before = new, new - w, g * ~turned, error
        return best

    @staticmethod
    def ranked(scores: Floats, wanted: int) -> tuple[Ints, int]:
        """The best positions in order, and how many of them are the first front."""
        scores, left = np.unique(scores, axis=0, return_index=True)
        error, ms = scores.T
        beats = (error[:, None] <= error) & (ms[:, None] >= ms) & ~np.eye(len(ms), dtype=bool)
        above, fronts = beats.sum(axis=0), list[Ints]()
        while sum(map(len, fronts)) < min(wanted, len(left)):
            front = np.flatnonzero(above == 0)
            above -= beats[front].sum(axis=0)
            above[front], own, crowding = -1, scores[front], np.full(len(front), np.inf)
            crowding[1:-1] = ((own[2:] - own[:-2]) / (own[-1] - own[0])).sum(axis=1)
            fronts.append(left[front[np.argsort(-crowding)]])
        return np.concatenate(fronts)[:wanted], len(fronts[0])

    def evolve(self, population: int, generations: int) -> Floats:
        """The last population's objectives."""
        nets: list[tuple[Floats, float]] = []
        scores = np.empty((0, 2))

        def admit(new: list[tuple[Floats, float]]) -> int:
            nonlocal nets, scores
            pool, scores = nets + new, np.vstack([scores, *map(self.score, new)])
            kept, first = self.ranked(scores, population)
            nets, scores = [pool[k] for k in kept.tolist()], scores[kept]
            return first

        admit([(self.new_units(2), self.rng.uniform(-5, 5)) for _ in range(population)])
        for generation in range(generations):
            parents = self.rng.integers(len(nets), size=(2, population)).min(axis=0)
            young = (self.mutated(nets[k], 0.95 ** (generation / 2)) for k in parents)
            first = admit([net for net in young if net])
            if generation in [generations * k // 7 for k in (2, 4, 6)]:
                admit([self.polished(net) for net in nets[:first]])
        return scores


def timed(work: Callable[[], object]) -> float:
    """CPU seconds on one thread."""
    with threadpool_limits(1):
        start = time.process_time()
        work()
        return time.process_time() - start


def against_peer(seeds: int = 3, say: Callable[[str], object] = str) -> tuple[float, float]:
    """Mean CPU seconds of one evolution at 1,003 x 57, 100 x 200: ours, and plain NumPy's."""
    frame, event = simulate("5 additive")
    X, y = frame.to_numpy(), event.astype(float)
    X = 2 * (X - X.min(axis=0)) / np.ptp(X, axis=0) - 1
    ours = partial(evolve, RowBlocks.of(X, y, np.ones(len(y))), np.zeros((2, 59), np.float32), 100)
    ours(7, np.random.default_rng(0))  # compiles
    found: list[Floats] = []
    mine = timed(lambda: found.extend(ours(200, np.random.default_rng(s))[1] for s in range(seeds)))
    peer = timed(lambda: found.extend(PlainNumpy(X, y, s).evolve(100, 200) for s in range(seeds)))
    ends = np.array([(own[:, 0].min(), own[:, 1].max()) for own in found]).reshape(2, seeds, 2)
    say(f"Least entropy and greatest MS, ours and NumPy's: {ends.mean(axis=1).round(3).tolist()}")
    return mine / seeds, peer / seeds


def speed() -> None:
    ours, peer = against_peer(say=print)
    print(f"One evolution: {ours:.2f} s; plain NumPy {peer:.2f} s; {peer / ours:.1f} times")
    for rows, effort in ((ROWS, "default"), (ROWS, "paper"), (15_000, "default")):
        fit = partial(ParetoNetwork(effort=effort).fit, *simulate("5 additive", rows))
        print(f"A whole fit, {rows:,} rows, {effort} effort: {timed(fit):.2f} s")


def validation() -> None:
    frame, y = simulate("5 additive")
    sample = Sample(frame, y.astype(float), np.arange(len(y)))
    splits, start = repeated_folds(sample.y, sample.patients, 10, 1, 0), time.perf_counter()
    resample({"pareto": ParetoNetwork()}, sample, splits, workers=Workers(2))
    print(f"Ten-fold validation on two workers: {time.perf_counter() - start:.1f} s of wall time")


def accuracy(seeds: int = 5) -> None:
    """On 10,000 new rows, the mean of `seeds` training sets."""
    rows = []
    for truth in TRUTHS:
        new, lost = simulate(truth, 10_000, 99)
        for seed in range(seeds):
            frame, y = simulate(truth, seed=seed)
            ours, paper = (ParetoNetwork(effort=e).fit(frame, y) for e in ("default", "paper"))
            models = {"CCR": ours, "MS": ours.loss_model_, "paper CCR": paper}
            models |= {"paper MS": paper.loss_model_, "ridge": RidgeLogistic().fit(frame, y)}
            risks = {name: model.predict_proba(new)[:, 1] for name, model in models.items()}
            for name, risk in (risks | {"prevalence": np.full(len(new), y.mean())}).items():
                ms = min((risk[lost] > 0.5).mean(), (risk[~lost] <= 0.5).mean())
                rows.append((truth, name, roc_auc_score(lost, risk), log_loss(lost, risk), ms))
    table = pd.DataFrame(rows, columns=["truth", "model", "AUC", "log-loss", "MS"])
    print(table.groupby(["truth", "model"], sort=False).mean().round(3).to_string())


def comparators() -> None:
    data = simulate("5 additive")
    for key in COMPARATORS:
        fit = partial(make_model(key, {}, {}).fit, *data)
        print(f"{key}: {min(timed(fit) for _ in range(2)):.2f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, validation, accuracy, comparators)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
