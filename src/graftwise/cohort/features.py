"""The columns that describe each row, by what was known at its index time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from graftwise._types import Floats, Ints
from graftwise._words import plain
from graftwise.cohort.feature_sections import EventSection, Window
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.labs import LabResults
from graftwise.cohort.patients import Demographics, PatientRegister
from graftwise.cohort.sections import WardSection
from graftwise.cohort.sources import SourceFile
from graftwise.cohort.windows import SIDES, Database, WindowValues, current_stay
from graftwise.tables.bounds import stand_in
from graftwise.tables.zones import DAY, NO_TIME

_SUMMARY_LABELS = {"nearest": "", "min": "lowest", "max": "highest"}
_SIGNS = {side: sign for sign, side in SIDES.items()}


@dataclass(frozen=True)
class FeatureColumn:
    """`test` is the key under [tests]. `analyte` is None for a change, which has no usual range."""

    name: str
    label: str
    values: np.ndarray
    unit: str | None = None
    test: str | None = None
    analyte: str | None = None
    cells: np.ndarray | None = None  # to write in place of `values`, where some stand for bounds


def age_and_sex(
    index: IndexTimes, demographics: Demographics, min_age: float
) -> Iterator[FeatureColumn]:
    log, facts = index.log, demographics.facts
    if "listed" in facts:
        absent = ~facts["listed"].to_numpy()[np.unique(index.patient)]
        log.warn(absent.sum(), "Patients missing from the table of patients", "They stay in.")
    if "age" in index.events:
        ages = index.events["age"].to_numpy()
        doubt = f", though they may be under {min_age:g}" if min_age else ""
        what = "Rows whose age is unknown or impossible"
        log.warn(np.isnan(ages).sum(), what, f"They stay in{doubt}.")
        yield FeatureColumn("age", "Age", ages, "years", analyte="age")
    elif min_age:
        log.warnings.append(f"No ages were given, so patients under {min_age:g} are not left out.")
    if "sex" in facts:
        yield FeatureColumn("sex", "Sex", facts["sex"].to_numpy()[index.patient])


def window_columns(
    labs: LabResults, name: str, window: Window, anchor: Ints
) -> Iterator[FeatureColumn]:
    """A column for each summary and test, such as crp_week_max, around each row's `anchor`."""
    before, after = round(window.days_before * DAY), round(window.days_after * DAY)
    summaries = labs.values.summarise(anchor, before, after, window.take)
    for summary, found in summaries.items():
        suffixes = (name, "" if summary == "nearest" else summary)
        words = (name.replace("_", " "), _SUMMARY_LABELS.get(summary, summary))
        yield from _by_test(labs, found, suffixes, words, is_change=summary == "change")


def daily_columns(labs: LabResults, index: IndexTimes, days: int) -> Iterator[FeatureColumn]:
    """The last result in each 24 hours, counting back from the index time."""
    for day in range(1, days + 1):
        found = labs.values.summarise(index.time - (day - 1) * DAY, DAY - 1, 0, ["last"])["last"]
        yield from _by_test(labs, found, (f"day{day}",), (f"day {day} before",), is_change=False)


def _by_test(
    labs: LabResults,
    found: WindowValues,
    suffixes: tuple[str, ...],
    words: tuple[str, ...],
    is_change: bool,
) -> Iterator[FeatureColumn]:
    for test in labs.tests:
        name = "_".join(filter(None, (test.key, *suffixes)))
        label = ", ".join(filter(None, (test.label, *words)))
        values, cells = _with_bounds(found.values[test.number], found.sides[test.number])
        analyte = test.analyte if test.has_usual_unit and not is_change else None
        yield FeatureColumn(name, label, values, test.unit, test.key, analyte, cells)


def _with_bounds(values: Floats, sides: Ints) -> tuple[Floats, np.ndarray | None]:
    """The values with stand-ins for bounds; and, if there is a bound, all as text."""
    if not sides.any():
        return values, None
    numbers = values.copy()
    cells = np.array([None if np.isnan(v) else plain(v) for v in values.tolist()], object)
    for row in np.flatnonzero(sides):
        sign = _SIGNS[sides[row]]
        numbers[row], cells[row] = stand_in(sign, values[row]), sign + cells[row]
    return numbers, cells


def stay_at(
    source: SourceFile[EventSection | WardSection],
    register: PatientRegister,
    index: IndexTimes,
    database: Database,
) -> np.ndarray:
    """At each index time: the ward or, for another table, when the stay or event began."""
    section = source.section
    ward = section.ward if isinstance(section, WardSection) else None
    loaded = source.load(
        texts={"patient": section.patient, "ward": ward},
        times={"start": section.start, "end": section.end},
    )
    patient = register.match(source, loaded.texts["patient"])
    start, end = loaded.times["start"], loaded.times.get("end")
    unread = (start.time == NO_TIME) | (end.unreadable if end else False)
    source.log.count(source.heading, "Time blank or unreadable", (unread & (patient >= 0)).sum())
    values = loaded.levels("ward") if ward else start.time
    usable = np.flatnonzero(~unread & (patient >= 0))
    usable = usable[np.argsort(values[usable].astype(str), kind="stable")]  # not the file's order
    # A move dated on the index day may have followed the event, as one to intensive care does.
    began = start.latest if ward else start.time
    ended = end.latest if end else np.full(len(patient), NO_TIME)
    stays = current_stay(database, index, patient[usable], began[usable], ended[usable])
    return np.append(values[usable], np.array([None if ward else NO_TIME]))[stays]
