"""Homogeneity across centres by Friedman's and Nemenyi's tests, after Briceño et al. (2014).

The blocks are disjoint sets of held-out patients, so that they are close to independent.
"""

from itertools import combinations

import numpy as np
from pydantic import Field

from graftwise import stats
from graftwise._records import Record
from graftwise._rounding import finite
from graftwise._types import Floats
from graftwise.analyses.base import Analysis, Context, Skipped
from graftwise.analyses.centres import by_centre, every_centre

MEASURES = ("Accuracy (CCR)", "Minimum sensitivity", "Observed minus predicted risk")


class Options(Record):
    """Whether the delivered model does equally well in every centre, by Friedman's and Nemenyi's
    tests. It runs only on request, and needs a `centre` under `[data]`.
    """

    blocks: int = Field(10, ge=3, le=50)
    """The number of blocks into which each centre's patients are dealt at random. A centre needs
    two patients for each block. Minimum sensitivity is tested only if three blocks have both
    outcomes in every centre.
    """


class RankTest(Record):
    blocks: int  # those in which every centre has a value
    friedman: float | None
    mean_ranks: list[float]
    critical_difference: float
    differing: list[tuple[str, str]]


class Result(Record):
    centres: list[str]
    tests: dict[str, RankTest]
    left_out: int | None = None  # centres too small to be dealt into blocks; not kept in format 1


def analyse(context: Context, options: Options) -> Result:
    sample = context.cohort.sample
    held = context.resampled.held_out[context.delivered]
    weight, rng = context.resampled.weight[0], np.random.default_rng(context.settings.seed)
    counted = {name: rows[weight[rows] > 0] for name, rows in by_centre(context.cohort).items()}
    owners = {
        name: np.unique(sample.patients[rows], return_inverse=True)[1]
        for name, rows in counted.items()
    }
    centres = [name for name, own in owners.items() if own.max(initial=0) + 1 >= 2 * options.blocks]
    if len(centres) < 2:
        raise Skipped(f"Fewer than two centres have the {2 * options.blocks} patients it needs.")
    values = np.empty((len(MEASURES), options.blocks, len(centres)))
    for c, name in enumerate(centres):
        # Dealt at random: balancing the events would make the blocks agree, and p too small.
        block = rng.permutation(owners[name].max() + 1)[owners[name]] % options.blocks
        for b in range(options.blocks):
            rows = counted[name][block == b]
            risk = held.risk[0, rows]
            values[:, b, c] = _measures(
                sample.y[rows], risk, risk >= held.threshold[0, rows], weight[rows]
            )
    tests = {name: _test(table, centres) for name, table in zip(MEASURES, values, strict=True)}
    return Result(
        centres=centres,
        tests={name: test for name, test in tests.items() if test},
        left_out=len(every_centre(context.cohort)) - len(centres),
    )


def _measures(y: Floats, risk: Floats, positive: np.ndarray, weight: Floats) -> list[float]:
    right = positive == y
    sides = [weight * side for side in (y, 1 - y)]
    least = min(w @ right / w.sum() for w in sides) if all(w.any() for w in sides) else np.nan
    return [np.average(right, weights=weight), least, np.average(y - risk, weights=weight)]


def _test(table: Floats, centres: list[str]) -> RankTest | None:
    table = table[~np.isnan(table).any(axis=1)]
    if len(table) < 3:
        return None
    p, after = stats.friedman(table).p, stats.nemenyi(table)
    pairs = combinations(range(len(centres)), 2)
    return RankTest(
        blocks=len(table),
        friedman=finite(p),
        mean_ranks=after.mean_ranks.tolist(),
        critical_difference=after.critical_difference,
        differing=[(centres[a], centres[b]) for a, b in pairs if p < 0.05 > after.p[a, b]],
    )


ANALYSIS = Analysis("Homogeneity across centres", analyse, Options, Result, case_control=True)
