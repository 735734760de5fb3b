"""The paired difference between runs that were validated on the same patients and splits."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from graftwise.api.earlier_run import EarlierRun
from graftwise.stats.claims import widened
from graftwise.stats.performance import Difference
from graftwise.study.comparing import Paired, obstacle
from graftwise.validation.workers import Progress, Workers


def paired(
    runs: Sequence[tuple[str | os.PathLike[str], Path | None]], progress: Progress | None = None
) -> list[Paired]:
    """Each later run against the first. A run is given with its table, if that has moved.

    With several comparisons, the intervals are widened by Bonferroni's rule. An edited card's
    figures are those that allow for its edits.
    """
    first, *others = (EarlierRun(*own) for own in runs)
    found = [_paired(first, other, Workers(1, progress)) for other in others]
    looks = sum(own.difference is not None for own in found)
    return [
        Paired(difference=Difference(**{key: widened(value, looks) for key, value in gap}))
        if (gap := own.difference)
        else own
        for own in found
    ]


def _paired(first: EarlierRun, other: EarlierRun, workers: Workers) -> Paired:
    if why := obstacle(first.findings, other.findings):
        return Paired(obstacle=why)
    if not (first.folds and other.folds):
        return Paired(obstacle="folds")
    if first.folds.patients != other.folds.patients:
        return Paired(obstacle="patients")
    ours, theirs = (
        own.editor(own.settings.edits, workers).judged(own.settings.edits)[0]
        for own in (first, other)
    )
    a, b = (own.targets[0].counted for own in (ours, theirs))
    if not np.array_equal(a.y, b.y):
        return Paired(obstacle="outcome")
    if [own.test.tolist() for own in a.splits] != [own.test.tolist() for own in b.splits]:
        return Paired(obstacle="splits")
    if not np.allclose(a.weight, b.weight):
        return Paired(obstacle="weights")
    return Paired(difference=theirs.minus(ours))
