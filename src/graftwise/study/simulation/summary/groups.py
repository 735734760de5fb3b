"""The candidates, their real fates, and the groups in which they may be shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.matching.history import records
from graftwise.matching.history.records import History
from graftwise.privacy import Disclosure

MELD, URGENCY = "MELD at entry", "Urgency at entry"
FOR_THE_CHECK = (URGENCY, MELD)  # policies are meant to treat these groups differently
CUTS = {
    "Age": (18, 40, 55, 65),
    "Height": (160, 170, 180),
    "Weight": (60, 75, 90),
    MELD: (10, 15, 20, 25, 30),
}
_UNITS = {"Height": " cm", "Weight": " kg"}


class Group(NamedTuple):
    by: str
    name: str
    members: Bools  # of the patients


@dataclass(frozen=True, eq=False)
class Candidates:
    """An entry for each of the history's patients. Only those `present` are ever on the list."""

    present: Bools
    listing: Ints  # the one at entry, which is the later of the first listing and the start
    update: Ints  # the one in force then
    deaths: Floats  # real ones while waiting, within the replay
    transplants: Floats  # a patient may have had several
    groups: tuple[Group, ...] = ()
    undivided: tuple[str, ...] = ()


class _Column(NamedTuple):
    by: str
    level: Ints
    names: Sequence[str] = ()  # none for the bands of `CUTS`


def candidates_of(history: History, fewest: int) -> Candidates:
    """Each patient stays in the groups of their entry, through any relisting."""
    own, count = history.listings, history.patients
    listed = (own.listed <= history.end) & (own.exit >= 0)
    order = np.lexsort((~listed, own.patient))
    first = order[np.searchsorted(own.patient[order], np.arange(count))]
    ended = listed & (own.exit <= history.end)
    died = ended & np.isin(own.reason, (records.DIED, records.TOO_SICK))
    grafted = ended & (own.reason == records.TRANSPLANTED)
    found = Candidates(
        present=listed[first],
        listing=first,
        update=history.update_at(first, np.maximum(own.listed[first], 0)),
        deaths=np.bincount(own.patient, died, count).astype(float),
        transplants=np.bincount(own.patient, grafted, count).astype(float),
    )
    groups: list[Group] = []
    undivided = []
    for column in _columns(history, found):
        if len(pooled := _pooled(column, found, fewest)) > 1:
            groups += pooled
        else:  # worded alike whether a level has few patients or none
            undivided.append(column.by)
    return replace(found, groups=tuple(groups), undivided=tuple(undivided))


def _columns(history: History, found: Candidates) -> Iterator[_Column]:
    own, first = history.listings, found.listing

    def banded(by: str, values: Floats) -> _Column:
        return _Column(by, np.digitize(values, CUTS[by]))

    if history.has("female"):
        yield _Column("Sex", (own.female[first] == 0).astype(np.int64), ("Women", "Men"))
    if history.has("age"):
        yield banded("Age", own.age[first] + np.maximum(-own.listed[first], 0) / records.YEAR)
    if history.has("blood_group"):
        yield _Column("Blood group", own.blood_group[first], records.BLOOD_GROUPS)
    if history.has("height"):
        yield banded("Height", own.height[first])
    elif history.has("weight"):
        yield banded("Weight", own.weight[first])
    if history.has("cancer"):
        yield _Column("Cancer", (own.cancer[first] == 0).astype(np.int64), ("Cancer", "No cancer"))
    urgent = history.updates.status[found.update] == records.URGENT
    yield _Column(URGENCY, (~urgent).astype(np.int64), ("Urgent", "Not urgent"))
    if history.score:
        yield banded(MELD, history.severity[found.update])


def _pooled(column: _Column, found: Candidates, fewest: int) -> list[Group]:
    """A level that may not be shown joins the smallest other, or its smaller neighbouring band."""

    def members(levels: list[int]) -> Bools:
        return found.present & np.isin(column.level, levels)

    pools = [[level] for level in range(len(column.names) or len(CUTS[column.by]) + 1)]
    while len(pools) > 1:
        sizes = [int(members(own).sum()) for own in pools]
        unsafe = [at for at, own in enumerate(pools) if not _is_safe(members(own), found, fewest)]
        if not unsafe:
            break
        at = min(unsafe, key=sizes.__getitem__)
        others = [n for n in range(len(pools)) if n != at and (column.names or abs(n - at) == 1)]
        low, high = sorted((at, min(others, key=sizes.__getitem__)))
        pools[low] = sorted(pools[low] + pools.pop(high))
    return [Group(column.by, _name(column, own), members(own)) for own in pools]


def _is_safe(members: Bools, found: Candidates, fewest: int) -> bool:
    """Its deaths and transplants will be shown, which also tells how many had neither."""
    patients = np.arange(len(members))
    died, grafted = (
        Disclosure(patients, (own > 0).astype(float), fewest)
        for own in (found.deaths, found.transplants)
    )
    left_over = (1 - found.deaths - found.transplants)[members].sum()
    return (
        died.enough(members)
        and died.divisible(members)
        and grafted.divisible(members)
        and not died.few(members & (found.deaths + found.transplants == 0))
        and not 0 < left_over < fewest
    )


def _name(column: _Column, levels: list[int]) -> str:
    if column.names:
        return " or ".join(column.names[level] for level in levels)
    edges, unit = (None, *CUTS[column.by], None), _UNITS.get(column.by, "")
    low, high = edges[levels[0]], edges[levels[-1] + 1]
    if high is None:
        return f"{low}{unit} or more"
    return f"Under {high}{unit}" if low is None else f"{low} to {high - 1}{unit}"
