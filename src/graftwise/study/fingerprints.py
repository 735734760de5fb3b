"""What lets a model know its own patients again.

Its file holds a `Fingerprint`, whose every hash is of a whole column or table. So nothing in it can
be tested against one patient, or against any group short of them all. That is enough to find the
whole cohort, under any names and in any order, even inside a larger table. To find a part of it
takes the rows themselves, which stay in `private/`.
"""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from graftwise._types import Bools, Ints
from graftwise.intake.cohort import Cohort
from graftwise.intake.exclusions import inputs_of
from graftwise.intake.reading import sources
from graftwise.modelfile.columns import Column, with_sources
from graftwise.modelfile.development import Fingerprint
from graftwise.modelfile.own_rows import CohortRows
from graftwise.splits import row_keys

Hashes = NDArray[np.uint64]

VARIED = 30  # distinct values. With fewer, their counts could be guessed and tried on a hash
MOST_HASHED, MOST_KEPT, MOST_SOUGHT = 40, 16, 12  # columns


def of_table(frame: pd.DataFrame, columns: Sequence[Column], varied: int = 2) -> str | None:
    """A SHA-256 of these columns, in any form and order, if they have so many `varied` rows."""
    given = {name: c for name, c in with_sources(columns).items() if not c.formula}
    values = [
        column.variable().encode(frame[name])[0]
        for name, column in sorted(given.items())
        if name in frame and (column.levels or column.type == "number")
    ]
    keys = np.sort(row_keys(values))
    if len(np.unique(keys)) < varied:
        return None
    return hashlib.sha256(keys.astype("<u8").tobytes()).hexdigest()


def fingerprint(cohort: Cohort, columns: Sequence[Column]) -> Fingerprint:
    frame = cohort.sample.frame
    sums = (_terms(frame[name]).sum(axis=1, keepdims=True) for name in _varied(frame)[:MOST_HASHED])
    return Fingerprint(
        table=of_table(cohort.table.frame, columns, VARIED),
        filtered=bool(cohort.rows.settings.filters),
        rows=len(frame),
        columns=sorted(f"{_digest(own)[0]:016x}" for own in sums),
    )


def cohort_rows(cohort: Cohort, columns: Sequence[Column]) -> CohortRows:
    """The model's columns, the outcome's, and the predictors that best tell patients apart."""
    frame, settings = cohort.rows.frame, cohort.rows.settings
    finest = sorted(cohort.sample.frame, key=lambda name: -frame[name].nunique())[:MOST_KEPT]
    outcome = sorted(sources(inputs_of(settings.outcome, cohort.table), cohort.table, settings))
    kept = {}
    for name in dict.fromkeys([*with_sources(columns), *outcome, *finest]):
        record = cohort.table.records.get(name)
        if record and record.type in ("number", "category") and name not in cohort.identifiers:
            values = frame[name].astype(object)
            kept[name] = values.where(values.notna(), None).tolist()
    patients = cohort.sample.patients.tolist()
    return CohortRows(fingerprint=fingerprint(cohort, columns), patients=patients, columns=kept)


def locate(known: Fingerprint, frame: pd.DataFrame) -> Bools | None:
    """The rows of this table that are that whole cohort, if they lie together in some order.

    They do if others were only added above or below, or if one column, such as a date or a centre,
    sets them apart. A hash is made from a sum, so that every run of rows can be tried at once.
    """
    wanted, size = np.array([int(text, 16) for text in known.columns], np.uint64), known.rows
    if not len(wanted) or len(frame) < size:
        return None
    terms = [_terms(frame[name]) for name in _varied(frame)[:MOST_SOUGHT]]
    for order, edges in _orders(frame):
        starts = edges[np.isin(edges + size, edges)]
        votes = np.zeros(len(starts), np.int64)
        for own in terms if len(starts) else ():
            sums = np.pad(own[:, order].cumsum(axis=1), [(0, 0), (1, 0)])
            votes += np.isin(_digest(sums[:, starts + size] - sums[:, starts]), wanted)
        if votes.any():
            found = np.zeros(len(frame), bool)
            for start in starts[votes == votes.max()]:
                found[order[start : start + size]] = True
            return found
    return None


def _orders(frame: pd.DataFrame) -> Iterator[tuple[Ints, Ints]]:
    """The file's order, and that of each column; with the places where a run may start or end."""
    yield np.arange(len(frame)), np.arange(len(frame) + 1)
    for name in frame:
        codes = pd.factorize(frame[name], sort=True)[0]
        yield np.argsort(codes), np.append(0, np.bincount(codes + 1).cumsum())


def _varied(frame: pd.DataFrame) -> list[str]:
    """The measurements, most varied first. Rows that are merely numbered are alike anywhere."""
    distinct = {
        str(name): np.unique(frame[name].dropna())
        for name in frame
        if frame[name].dtype.kind == "f"
    }
    found = [
        name
        for name, values in distinct.items()
        if len(values) >= VARIED
        and not (len(values) == len(frame) and np.allclose(np.diff(values, 2), 0))
    ]
    return sorted(found, key=lambda name: (-len(distinct[name]), name))


def _terms(column: pd.Series) -> Hashes:
    """128 bits for each cell. In single precision, a value survives being saved in another form."""
    with np.errstate(over="ignore"):
        first = row_keys([column.to_numpy(float).astype(np.float32)])
    return np.array([first, pd.util.hash_array(first)])


def _digest(sums: Hashes) -> Hashes:
    """Half of their bits, mixed, so that two cohorts' sums cannot be recovered and subtracted."""
    return np.asarray(pd.util.hash_array(pd.util.hash_array(sums[0]) + sums[1]), np.uint64)
