"""The columns that describe each origin, with their labels and units."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.cohort.bounds import Bounds
from graftwise.cohort.coding import NEVER
from graftwise.cohort.labs import Measured
from graftwise.cohort.people import Register, levels
from graftwise.cohort.rules import DAY
from graftwise.cohort.settings import SITES, CohortFile, Cultures, Stays, Wards
from graftwise.cohort.sources import Source
from graftwise.cohort.windows import Origins, Results, current_stay

_WORDS = {"nearest": "", "min": "lowest", "max": "highest"}
_OPEN = {"min": ("min_at_most", "<="), "max": ("max_at_least", ">=")}


@dataclass(frozen=True)
class Feature:
    """`test` is the key under [tests]. `analyte` is None for a change, which has no usual range."""

    name: str
    label: str
    values: np.ndarray
    unit: str | None = None
    test: str | None = None
    analyte: str | None = None
    cells: np.ndarray | None = None  # to write in place of `values`, where some stand for bounds


def lab_features(
    results: Results,
    tests: Sequence[Measured],
    origins: Origins,
    anchors: Mapping[str, Ints],
    settings: CohortFile,
    bounds: Bounds,
) -> Iterator[Feature]:
    def features(found: Floats, key: Sequence[str], words: Sequence[str]) -> Iterator[Feature]:
        change = words[-1] == "change"
        for test in tests:
            name = "_".join(filter(None, (test.key, *key)))
            label = ", ".join(filter(None, (test.label, *words)))
            values, cells = bounds.unmarked(found[test.place])
            analyte = None if change else test.analyte
            yield Feature(name, label, values, test.unit, test.key, analyte, cells)

    for name, window in (("", settings.features), *settings.windows.items()):
        anchor = anchors[window.around] if window.around else origins.time
        before, after = round(window.days * DAY), round(window.days_after * DAY)
        ends = ("first", "last") if bounds and "change" in window.take else ()
        limits = [_OPEN[take][0] for take in window.take if bounds and take in _OPEN]
        summaries = results.summarise(anchor, before, after, [*window.take, *ends, *limits])
        for take in dict.fromkeys(window.take):
            found = summaries[take]
            if take == "change" and ends:
                rows = zip(found, summaries["first"], summaries["last"], strict=True)
                found = np.array([bounds.change(*own) for own in rows])
            elif take == "change":
                found = found.round(10)
            elif bounds and take in _OPEN:
                limit, sign = _OPEN[take]
                pairs = zip(found, summaries[limit], strict=True)
                found = np.array([bounds.extreme(own, most, sign) for own, most in pairs])
            key = (name, "" if take == "nearest" else take)
            yield from features(found, key, (name.replace("_", " "), _WORDS.get(take, take)))
    for day in range(1, settings.features.daily + 1):
        found = results.summarise(origins.time - (day - 1) * DAY, DAY - 1, 0, ["last"])["last"]
        yield from features(found, [f"day{day}"], [f"day {day} before"])


def colonisation_features(found: Mapping[str, Floats], own: Cultures) -> Iterator[Feature]:
    sites = [site for site in SITES if getattr(own, site)]
    for key in (*sites, "any", *(["multifocal"] if len(sites) > 1 else [])):
        words = np.array(["no", "yes", None], object)[np.nan_to_num(found[key], nan=2).astype(int)]
        if key == "any":
            yield Feature("colonisation", "Candida colonisation", words)
        else:
            yield Feature(f"colonisation_{key}", f"Candida colonisation, {key}", words)


def stay_at(
    source: Source, own: Stays, register: Register, connection: Any, origins: Origins
) -> np.ndarray:
    """At each origin: the ward or, for another table, when the stay or event began."""
    ward = own.ward if isinstance(own, Wards) else None
    rows = source.load({"patient": own.patient, "ward": ward}, {"start": own.start, "end": own.end})
    patient, start, end = (
        register.of(rows.texts["patient"]),
        rows.times["start"],
        rows.times.get("end"),
    )
    register.match(source, patient, np.ones(len(patient), np.int64))
    unread = (start.time == NEVER) | (end.unreadable if end else False)
    source.ledger.count(source.heading, "Time blank or unreadable", (unread & (patient >= 0)).sum())
    values = levels(rows.texts["ward"]) if ward else start.time
    usable = np.flatnonzero(~unread & (patient >= 0))
    usable = usable[np.argsort(values[usable].astype(str), kind="stable")]  # not the file's order
    # A move dated on the day of the origin may have followed it, as one to intensive care does.
    began = start.latest if ward else start.time
    ended = end.latest if end else np.full(len(patient), NEVER)
    stays = current_stay(connection, origins, patient[usable], began[usable], ended[usable])
    return np.append(values[usable], np.array([None if ward else NEVER]))[stays]
