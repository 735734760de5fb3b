"""What may be counted at each of several targets.

The patients who had the event between two horizons, or who have exactly one grade, are the
difference of two counts. So they are a cell, and so is their crossing with any band of patients.
The main target's counts are shown as in any study, and the others' only where they leave no small
cell beside those before them.
"""

from bisect import bisect
from collections.abc import Sequence

import numpy as np

from graftwise._types import Bools, Ints
from graftwise.validation.sample import Sample


def counted(sample: Sample, rows: Bools | None = None) -> list[bool]:
    """For each target, the main one first: whether its events among these rows may be given."""
    rows = np.ones(len(sample.y), bool) if rows is None else rows
    (main, *others), few = sample.by_target(), sample.disclosure.few
    shown, found = [main.y], [True]
    for own in others:
        is_spaced = not any(few(rows & (own.y != y)) for y in shown)
        found.append(is_spaced and own.disclosure.divisible(rows))
        shown += [own.y] * found[-1]
    return found


def band_starts(
    sample: Sample, band: Ints, first: Sequence[int] = (), rows: Sequence[Bools] = ()
) -> list[list[int]]:
    """For each target, the bands at which a line of its figures may start: none, if it has none.

    `band` is every row's, from 0, in a table that shows each band at the main target. Any other
    target joins neighbouring bands, and starts a line at those that are `first` if it can. `rows`
    are those that each target's table counts, if not all.
    """
    targets, top = sample.by_target(), int(band.max()) + 1
    rows = rows or [np.ones(len(band), bool)] * len(targets)
    found = [list(range(top))]

    def divisible(target: int, start: int, end: int) -> bool:
        return targets[target].disclosure.divisible(rows[target] & (start <= band) & (band < end))

    def spaced(target: int, other: int, start: int, end: int) -> bool:
        ours, theirs = ((targets[k].y == 1) for k in (target, other))
        gaps = (ours ^ theirs) & rows[target], (ours & rows[target]) ^ (theirs & rows[other])
        return not any(sample.disclosure.few(gap & (start <= band) & (band < end)) for gap in gaps)

    def fits(target: int, starts: list[int], new: int) -> bool:
        return all(divisible(target, *part) for part in _parts(starts, new, top)) and all(
            spaced(target, other, *part)
            for other, theirs in enumerate(found)
            if new in theirs
            for part in _parts([own for own in starts if own in theirs], new, top)
        )

    for target, is_counted in list(enumerate(counted(sample)))[1:]:
        starts = [0] if is_counted and fits(target, [], 0) else []
        for new in dict.fromkeys((*first, *range(top))) if starts else ():
            if 0 < new < top and fits(target, starts, new):
                starts = sorted([*starts, new])
        found.append(starts)
    return found


def _parts(starts: list[int], new: int, top: int) -> list[tuple[int, int]]:
    """The runs of bands on either side of a new start."""
    place = bisect(starts, new)
    return [*((own, new) for own in starts[:place][-1:]), (new, [*starts, top][place])]


def joined(band: Ints, starts: Sequence[int]) -> Ints:
    """Each row's line, where lines start at these bands."""
    return np.searchsorted(starts[1:], band, "right")
