"""`PointScore` and its search beside imodels and FasterRisk, on the bacteremia table.

`speed.py` publishes these. Times are CPU seconds on one thread, once compiled.
"""

import runpy
import tempfile
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from accuracy import PROTOCOL
from peers import POINTS, RULES, ask, timed
from scipy.special import expit

from graftwise import PointScore
from graftwise._types import Floats, Ints
from graftwise.models.newton import fit_line
from graftwise.models.point_score.exact.few_rules import members
from graftwise.models.point_score.exact.patterns import Problem, collapse, gather
from graftwise.models.point_score.exact.search import search
from graftwise.models.point_score.points import whole_points
from graftwise.prepare.bins import Binned, Bins
from graftwise.prepare.variables import Variable

DRAWS = {"imodels": 10, "fasterrisk": 3}  # of 245 rows
RIDGE = 0.01  # the peers minimise the training loss alone; this only keeps coefficients finite


class Race(NamedTuple):
    ours: float
    peer: float
    our_loss: float | None = None
    peer_loss: float | None = None


@cache
def tables(size: str) -> list[tuple[pd.DataFrame, Ints]]:
    """The protocol's ten draws of 245 rows, or the whole table."""
    protocol = runpy.run_path(str(PROTOCOL))
    X, y = protocol["load"]("bacteremia")
    if size == "full":
        return [(X, y)]
    return [(X.iloc[train], y[train]) for train, _ in protocol["splits"](y, "small")]


def deciles(X: pd.DataFrame) -> tuple[Binned, Ints, Ints]:
    """imodels' own candidates, `x <= decile` and `x is blank`: bins, variables and masks."""
    bins, codes, rules = [], [], []
    for v, (name, column) in enumerate(X.items()):
        values = column.to_numpy(float)
        known = values[~np.isnan(values)]
        cuts = np.unique(np.quantile(known, np.arange(1, 10) / 10, method="lower"))
        cuts, blanks = np.nextafter(cuts[cuts < known.max()], np.inf), len(known) < len(values)
        bins.append(Bins(Variable(str(name), blanks=blanks), cuts))
        codes.append(bins[-1].codes(values))
        rules += [(v, (2 << b) - 1) for b in range(len(cuts))]
        rules += [(v, 1 << bins[-1].known)] * blanks
    return Binned(bins, np.column_stack(codes)), *np.ascontiguousarray(np.transpose(rules))


def our_search(binned: Binned, variable: Ints, mask: Ints, y: Ints) -> Ints:
    """Whole points for each rule, by the search and the rounding that `PointScore` uses."""
    hits = binned.table(1.0 * y)
    problem = Problem(
        codes=binned.codes,
        columns=np.ascontiguousarray(binned.codes.T),
        starts=binned.starts,
        weight=np.ones(len(y)),
        rule_variable=variable,
        rule_mask=mask,
        rule_target=np.vecdot(hits[variable], members(mask, hits.shape[1])),
        target=float(y.sum()),
        ridge=RIDGE,
    )
    found, points = search(problem, RULES), np.zeros(len(mask), np.int64)
    _, design, weight = collapse(problem, gather(problem, found.rules), found.rules)
    risk, signs = expit(design @ found.beta), np.where(found.beta[1:] < 0, -1, 1)
    weight, met = weight * risk * (1 - risk), design[:, 1:] * signs
    met = met - np.average(met, axis=0, weights=weight)
    gram = met.T * weight @ met + RIDGE * np.eye(len(signs))
    cross = gram @ np.abs(found.beta[1:])
    # As the peers do, it charges nothing for a rule or a point.
    points[found.rules] = signs * whole_points(gram, cross, 0, POINTS, 0.0, 0.0)
    return points


def training_loss(met: np.ndarray, y: Ints, points: Floats | Ints) -> float:
    """Mean log-loss of a card under its best intercept and scale: one judge for everyone."""
    if np.count_nonzero(points) > RULES or np.abs(points).max() > POINTS:
        raise ValueError("the card is past the limits of the race")
    total = met @ np.asarray(points, float)
    return fit_line(total, np.ones(len(y)), y.sum(), total @ y, 1e-9, 0.0)[2] / len(y)


def _asked(peer: str, work: str, **arrays: np.ndarray) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        np.savez(file := Path(folder, "tables.npz"), **arrays)
        return ask(peer, work, file)


def search_race(peer: str, size: str) -> Race:
    """Means over draws, with the same rules on offer."""
    arrays, rows = {}, []
    for i, (X, y) in enumerate(islice(tables(size), DRAWS[peer])):
        binned, variable, mask = deciles(X)
        met = (mask >> binned.codes[:, variable] & 1).astype(np.uint8)
        work = partial(our_search, binned, variable, mask, y)
        work()  # compiles
        rows.append((met, y, *timed(work)))
        arrays |= {f"met{i}": met, f"y{i}": y}
    theirs = _asked(peer, f"{peer}_search", **arrays)
    figures = [
        (seconds, its_seconds, training_loss(met, y, points), training_loss(met, y, its_points))
        for (met, y, seconds, points), its_seconds, its_points in zip(
            rows, theirs["seconds"], theirs["points"], strict=True
        )
    ]
    return Race(*np.mean(figures, axis=0).tolist())


def fit_race(size: str) -> Race:
    """From the raw frame. The peer tries 1 to 10 rules in five folds, and refits the best."""
    X, y = tables(size)[0]
    PointScore().fit(X, y)  # compiles
    ours = timed(lambda: PointScore().fit(X, y), 1.0)[0]
    return Race(ours, _asked("imodels", "imodels_fit", X=X.to_numpy(float), y=y)["seconds"])
