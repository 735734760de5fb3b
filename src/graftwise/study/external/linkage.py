"""Find a cohort's patients in another table, row by row and without identifiers.

Two rows score, for each value that they share, the log of how rare it is (Fellegi and Sunter,
1969). A row's likeness is its best score against any of the cohort's. What a stranger can reach is
measured and not assumed: it is the likeness of each of the cohort's rows to its other patients.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from graftwise._types import Bools, Floats, Ints
from graftwise._words import name_key
from graftwise.modelfile.own_rows import CohortRows

MOST_PAIRS, AT_ONCE = 40_000_000, 1_000_000  # of rows. Past the first, an even sample is compared
MOST_DECIMALS = 4
LEAST_MARGIN = 7.0  # over what strangers reach: about a thousand times rarer
TWIN_MARGIN = 4.0  # for a row that agrees in every value
UNLIKELY = 1e-4


class Linked(NamedTuple):
    own: Bools  # the rows that are the cohort's
    conclusive: bool  # whether none being found shows that there are none


def link(cohort: CohortRows, frame: pd.DataFrame) -> Linked:
    own, patients = np.zeros(len(frame), bool), np.array(cohort.patients)
    pairs = _paired(pd.DataFrame(cohort.columns), frame)
    if not pairs:
        return Linked(own, conclusive=False)
    codes = np.column_stack([_codes(*pair) for pair in pairs])
    old, new = codes[: len(patients)], codes[len(patients) :]
    tried, compared = (_sample(len(side), len(old)) for side in (old, new))
    strange, strange_most = _likeness(old[tried], old, (patients[tried], patients))
    best, most = _likeness(new[compared], old)

    middle, high, top = np.quantile(strange, [0.5, 0.95, 0.99])
    # The tail of what strangers reach falls off exponentially, more slowly if columns correlate.
    limit = top + max(LEAST_MARGIN, 2 * (top - middle))
    twin, strange_twin = best > most - 1e-3, strange > strange_most - 1e-3
    # Two patients can share a few values, as when a result was copied, but not most of them.
    sure = best > np.where(twin, top + TWIN_MARGIN, np.maximum(limit, most / 2))
    strange_sure = strange > np.where(
        strange_twin, top + TWIN_MARGIN, np.maximum(limit, strange_most / 2)
    )
    if _too_many(sure, float(strange_sure.mean())):
        own[compared] = sure
        return Linked(own, conclusive=True)

    # With few or coarse columns no row proves anything alone, but many together do.
    alike = twin | (best > high + 1e-3)
    chance = (np.sum(strange_twin | (strange > high + 1e-3)) + 1) / (len(strange) + 1)
    if _too_many(alike, chance + 2 * np.sqrt(chance * (1 - chance) / len(strange))):
        own[compared] = alike & (chance < 0.25 and alike.mean() > (1 + chance) / 2)
        return Linked(own, conclusive=False)
    return Linked(own, conclusive=bool(np.mean(most > top + TWIN_MARGIN) >= 0.8))


def _too_many(found: Bools, chance: float) -> bool:
    return bool(found.any() and bdtrc(found.sum() - 1, len(found), min(chance, 1)) < UNLIKELY)


def _sample(rows: int, against: int) -> Ints:
    return np.linspace(0, rows - 1, min(rows, max(MOST_PAIRS // against, 200))).astype(np.int64)


def _likeness(
    rows: Ints, cohort: Ints, patients: tuple[Ints, Ints] | None = None
) -> tuple[Floats, Floats]:
    """Each row's best score, and the score of a perfect copy of it.

    With `patients`, the rows are the cohort's own, and are compared only with other patients'.
    """
    weights = np.zeros(rows.shape, np.float32)
    for j, (own, theirs) in enumerate(zip(rows.T, cohort.T, strict=True)):
        counts = np.bincount(theirs + 1, minlength=own.max() + 2)[own + 1] - bool(patients)
        weights[:, j] = (own >= 0) * np.log(len(cohort) / np.maximum(counts, 1))
    best, columns = np.zeros(len(rows)), np.ascontiguousarray(cohort.T)
    for part in np.array_split(np.arange(len(rows)), len(rows) * len(cohort) // AT_ONCE + 1):
        scores = np.zeros((len(part), len(cohort)), np.float32)
        for j, theirs in enumerate(columns):
            scores += (rows[part, j, None] == theirs) * weights[part, j, None]
        if patients:
            scores[patients[0][part, None] == patients[1]] = 0
        best[part] = scores.max(axis=1)
    return best, weights.sum(axis=1, dtype=float)


def _paired(old: pd.DataFrame, new: pd.DataFrame) -> list[tuple[pd.Series, pd.Series]]:
    """Each of the cohort's columns with the table's of that name, or else of the same values."""
    theirs = {name: _comparable(new[name]) for name in new if new[name].dtype.kind != "M"}
    by_key = {name_key(name): name for name in theirs}
    found, renamed = [], []
    for name in old:
        ours, heading = (
            _comparable(old[name]),
            name if name in theirs else by_key.get(name_key(name)),
        )
        if heading in theirs and theirs[heading].dtype == ours.dtype:
            found.append((ours, theirs.pop(heading)))
        else:
            renamed.append(ours)
    for ours in renamed:
        shared = {n: _shared(ours, own) for n, own in theirs.items() if own.dtype == ours.dtype}
        if any(shared.values()):
            found.append((ours, theirs.pop(max(shared, key=lambda name: shared[name]))))
    return found


def _comparable(column: pd.Series) -> pd.Series:
    """Numbers, even if a table took them for levels; or else words in any case."""
    cells = column.astype(object).reset_index(drop=True)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    if numbers.count() == cells.count():
        return numbers.round(MOST_DECIMALS)
    return cells.map(lambda cell: str(cell).casefold(), na_action="ignore").astype(object)


def _shared(a: pd.Series, b: pd.Series) -> float:
    """How much of two distributions is common to both; 0 unless one's values are the other's."""
    a, b = a.dropna(), b.dropna()
    if a.empty or b.empty or max(a.isin(b).mean(), b.isin(a).mean()) < 0.8:
        return 0.0
    first, second = a.value_counts(True).align(b.value_counts(True), fill_value=0)
    return float(np.minimum(first, second).sum())


def _codes(old: pd.Series, new: pd.Series) -> Ints:
    """Both sides' values as one set of codes, with -1 for a blank. The coarser rounding counts."""
    both = pd.concat([old, new])
    if both.dtype.kind == "f":
        both = both.round(min(_decimals(old), _decimals(new)))
    return np.asarray(pd.factorize(both)[0], np.int32)


def _decimals(values: pd.Series) -> int:
    known = values.dropna()
    exact = (d for d in range(MOST_DECIMALS) if np.allclose(known, known.round(d), 1e-7, 1e-9))
    return next(exact, MOST_DECIMALS)
