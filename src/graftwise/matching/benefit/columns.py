"""What a history knew of each candidate and donor at an offer, under the models' names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.matching.history.records import (
    DIED,
    RECOVERED,
    TOO_SICK,
    TRANSPLANTED,
    URGENT,
    YEAR,
    History,
)

HALF_DAY = 0.5  # the follow-up of one whose record starts and ends on the same date


def candidate_columns(history: History, further: Sequence[str] = ()) -> dict[str, Any]:
    """A value for each update. Columns that the history lacks are left out."""
    updates, listings, of = history.updates, history.listings, history.updates.listing
    columns: dict[str, Any] = {
        "age": listings.age[of] + (updates.time - listings.listed[of]) / YEAR,
        "female": listings.female[of],
        "cancer": listings.cancer[of],
        "retransplant": listings.retransplant[of].astype(float),
        "urgent": (updates.status == URGENT).astype(float),
        "sodium": updates.sodium,
        "albumin": updates.albumin,
    }
    if history.score:
        columns[history.score] = history.severity
    columns = {name: own for name, own in columns.items() if not np.isnan(own).all()}
    for name in further:
        if name in updates.extra:
            columns[name] = _values(updates.extra[name])
        elif name in listings.extra:
            columns[name] = _values(listings.extra[name])[of]
    return columns


def donor_columns(history: History, further: Sequence[str] = ()) -> dict[str, Any]:
    """A value for each donor."""
    donors = history.donors
    columns = {name: getattr(donors, name) for name in ("age", "dcd")}
    columns = {name: own for name, own in columns.items() if not np.isnan(own).all()}
    return columns | {name: _values(donors.extra[name]) for name in further if name in donors.extra}


def _values(column: pd.Series) -> Any:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    return column.astype("string").to_numpy(object, na_value=None)


def opening(history: History) -> float:
    """The time from which the files are taken to hold everyone who waited.

    Before it they hold only those who lived to see it, whose survival would flatter the list.
    """
    lost = np.isin(history.listings.reason, (DIED, TOO_SICK))
    return float(history.listings.exit[lost].min(initial=0.0))


def holding_until(history: History) -> tuple[Floats, Ints]:
    """When each update stops holding, and the update that each listing's exit is laid to.

    One made at the moment of a transplant was known at the offer. One made at the moment of any
    other exit, such as the values at death, did not foretell it.
    """
    listings, ends, last = (
        history.listings,
        history.update_ends.copy(),
        history.first_update[1:] - 1,
    )
    ends[last[listings.exit <= listings.listed]] += HALF_DAY
    held = np.where(ends > history.updates.time, np.arange(len(ends)), 0)
    return ends, np.where(listings.reason == TRANSPLANTED, last, np.maximum.accumulate(held)[last])


def after_recovery(history: History) -> tuple[Floats, Bools]:
    """For each listing, the days followed after removal as recovered, and whether they then died.

    To censor them would be to suppose that they fare like those who still need a liver.
    """
    listings = history.listings
    until = np.full(len(listings), history.closed)
    again = np.flatnonzero(history.previous >= 0)
    until[history.previous[again]] = listings.listed[again]
    recovered = listings.reason == RECOVERED
    days = np.maximum(np.fmin(listings.death, until) - listings.exit, 0)
    return days * recovered, recovered & (listings.death <= until)
