"""The columns that describe each row, by what was known at its index time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import starmap

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from graftwise._types import Bools, Floats, Ints
from graftwise._words import plain
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.patients import Demographics, PatientRegister
from graftwise.cohort.sections.tables import WardSection
from graftwise.cohort.sections.windows import CodeFeature, Window
from graftwise.cohort.sources import SourceFile
from graftwise.cohort.units import FoundTest
from graftwise.cohort.windows import Database, Spans, TimedValues, current_stay
from graftwise.modelfile.definition import ColumnSource
from graftwise.tables.bounds import stand_in
from graftwise.tables.summaries import SIDES, WindowValues
from graftwise.tables.zones import DAY, NO_TIME

_SUMMARY_LABELS = {"nearest": "", "min": "lowest", "max": "highest", "count": "number of results"}
_CODE_LABELS = {"any": "", "count": ", number of times", "running": ", running"}
_DERIVED = ("change", "count", "slope")  # not a level of the test, so its usual range does not hold
_SIGNS = {side: sign for sign, side in SIDES.items()}


@dataclass(frozen=True)
class FeatureColumn:
    """A predictor. `analyte` is None unless the values are levels of that analyte."""

    name: str
    label: str
    values: np.ndarray
    unit: str | None = None
    analyte: str | None = None
    cells: ExtensionArray | None = None  # to write in place of `values`, if some stand for bounds
    source: ColumnSource = field(default_factory=ColumnSource)

    @property
    def test(self) -> str | None:
        return self.source.test

    @property
    def summary(self) -> str | None:
        return self.source.summary

    @property
    def has_results(self) -> bool:
        """Whether any row of a test's column rests on a result."""
        return bool((self.values > 0 if self.summary == "count" else ~np.isnan(self.values)).any())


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
    values: TimedValues, tests: Sequence[FoundTest], name: str, window: Window, spans: Spans
) -> Iterator[FeatureColumn]:
    """A column for each summary and test, such as crp_week_max."""
    numbers = [test.number for test in tests]
    for summary, found in values.summarise(
        spans, window.take, numbers, window.slope_points
    ).items():
        suffixes = (name, "" if summary == "nearest" else summary)
        words = (name.replace("_", " "), _SUMMARY_LABELS.get(summary, summary))
        yield from _by_test(
            tests, found, suffixes, words, ColumnSource(window=name, summary=summary)
        )


def daily_columns(
    values: TimedValues, tests: Sequence[FoundTest], index: IndexTimes, days: int
) -> Iterator[FeatureColumn]:
    """The last result in each 24 hours, counting back from the index time."""
    for day in range(1, days + 1):
        spans = Spans.around(index, index.time - (day - 1) * DAY, DAY - 1)
        found = values.summarise(spans, ["last"], [test.number for test in tests])["last"]
        source = ColumnSource(summary="last", day=day)
        yield from _by_test(tests, found, (f"day{day}",), (f"day {day} before",), source)


def _by_test(
    tests: Sequence[FoundTest],
    found: WindowValues,
    suffixes: tuple[str, ...],
    words: tuple[str, ...],
    source: ColumnSource,
) -> Iterator[FeatureColumn]:
    summary = source.summary or ""
    with ThreadPoolExecutor(2) as threads:  # Arrow writes numbers as text outside Python's lock
        written = list(threads.map(_with_bounds, *found))
    for test, (values, cells) in zip(tests, written, strict=True):
        name = "_".join(filter(None, (test.key, *suffixes)))
        label = ", ".join(filter(None, (test.label, *words)))
        analyte = test.analyte if test.has_usual_unit and summary not in _DERIVED else None
        per_day = f"{test.unit or ''} per day".strip()
        unit = {"count": None, "slope": per_day}.get(summary, test.unit)
        own = source.model_copy(update={"test": test.key})
        yield FeatureColumn(name, label, values, unit, analyte, cells, own)


def _with_bounds(values: Floats, sides: Ints) -> tuple[Floats, ExtensionArray | None]:
    """Put stand-ins for the bounds among `values`. If there is a bound, give all as text too."""
    if not sides.any():
        return values, None
    texts = pa.array(values, from_pandas=True).cast(pa.large_string())
    # Arrow writes the plain numbers, but gives the very large and small an exponent.
    odd = (sides != 0) | pc.match_substring(texts, "e").fill_null(False).to_numpy(False)
    pairs = zip(sides[odd].tolist(), values[odd].tolist(), strict=True)
    written, values[odd] = zip(*starmap(_as_written, pairs), strict=True)
    texts = pc.replace_with_mask(texts, odd, pa.array(written, texts.type))
    return values, texts.to_pandas().array


@lru_cache(maxsize=1 << 16)
def _as_written(side: int, value: float) -> tuple[str, float]:
    sign = _SIGNS[side]
    return sign + plain(value), stand_in(sign, value) if sign else value


def code_columns(
    name: str, feature: CodeFeature, met: Ints, running: Ints, told: Bools
) -> Iterator[FeatureColumn]:
    """A column for each summary, from `count_events`. Rows that are not `told` are blank.

    Where there are several, each but "any" adds its word to the name.
    """
    label = feature.label or name[:1].upper() + name[1:].replace("_", " ")
    takes = dict.fromkeys(feature.take)
    for summary in takes:
        if summary == "count":
            values = np.where(told, met, np.nan)
        else:
            yes = (met if summary == "any" else running) > 0
            values = np.array(["no", "yes", None])[np.where(told, yes, 2)]
        own = name if summary == "any" or len(takes) == 1 else f"{name}_{summary}"
        words = "" if feature.label and own == name else _CODE_LABELS[summary]
        source = ColumnSource(code=name, summary=summary)
        yield FeatureColumn(own, label + words, values, source=source)


def ward_at(
    source: SourceFile[WardSection],
    register: PatientRegister,
    index: IndexTimes,
    database: Database,
) -> np.ndarray:
    """The ward at each index time."""
    section = source.section
    loaded = source.load(
        texts={"patient": section.patient, "ward": section.ward},
        times={"start": section.start, "end": section.end},
    )
    patient = register.match(source, loaded.texts["patient"])
    start, end = loaded.times["start"], loaded.times.get("end")
    unread = (start.time == NO_TIME) | (end.unreadable if end else False)
    source.log.count(source.heading, "Time blank or unreadable", (unread & (patient >= 0)).sum())
    wards = loaded.levels("ward")
    usable = np.flatnonzero(~unread & (patient >= 0))
    usable = usable[np.argsort(wards[usable].astype(str), kind="stable")]  # not the file's order
    # A move dated on the index day may have followed the event, as one to intensive care does.
    ended = end.latest if end else np.full(len(patient), NO_TIME)
    stays = current_stay(database, index, patient[usable], start.latest[usable], ended[usable])
    return np.append(wards[usable], np.array([None]))[stays]
