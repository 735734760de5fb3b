"""The patients' results and events, and the questions that a cohort asks of them.

A file is read when it is first needed, and only once.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from graftwise._types import Ints
from graftwise.cohort.empty_windows import empty_window
from graftwise.cohort.event_file import EventFile
from graftwise.cohort.features import FeatureColumn, code_columns, daily_columns, window_columns
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.labs import LabResults, TimedRows
from graftwise.cohort.log import CohortLog
from graftwise.cohort.lookups import Lookup
from graftwise.cohort.patients import PatientRegister
from graftwise.cohort.result_file import ResultFile
from graftwise.cohort.sections.events import CodeQuery
from graftwise.cohort.sections.features import FeatureSettings
from graftwise.cohort.sections.windows import CodeFeature, TimeSpan, Window
from graftwise.cohort.sources import Exports
from graftwise.cohort.units import FoundTest
from graftwise.cohort.windows import (
    EARLIEST,
    Database,
    Spans,
    TimedValues,
    count_events,
    current_stay,
)
from graftwise.tables.zones import DAY, NEVER, NO_TIME


class Histories:
    def __init__(
        self,
        settings: FeatureSettings,
        exports: Exports,
        register: PatientRegister,
        database: Database,
    ) -> None:
        self._settings, self._exports, self._register = settings, exports, register
        self._database, self._log = database, exports.log
        self._lookups: dict[str, Lookup] = {}
        self._events: dict[str, EventFile] = {}
        self._working_files = 0

    def events(self, query: CodeQuery, purpose: str = "the outcome") -> TimedRows:
        """Every event that the query finds. `purpose` names it in a warning."""
        file = self._event_file(query.table)
        found = file.events(file.matching(query, purpose))
        return TimedRows(found.patient, found.start, found.known)

    def crossings(
        self, test: str, above: float | None = None, below: float | None = None
    ) -> TimedRows:
        """Every result of a test that is surely past a limit, timed by its collection."""
        return self._results.beyond(test, above, below)

    def columns(
        self, index: IndexTimes, strict: bool = True
    ) -> tuple[list[FoundTest], list[FeatureColumn]]:
        """The tests that have results; and the columns, of what was known at each row's time.

        With `strict`, an empty window is a fault. Among a few new patients it may be chance.
        """
        settings, tests = self._settings, []
        coded = [
            column
            for name, feature in settings.codes.items()
            for column in self._code_columns(name, feature, index)
        ]
        columns: list[FeatureColumn] = []
        if not all(map(self._exports.lacks, settings.measured.values())):
            windows = [("", settings.features), *settings.windows.items()]
            spans = [self._spans(window, window.days_before, index) for _, window in windows]
            tests = self._results.tests
            values = self._results.for_rows(index, self._database, len(self._register))
            for (name, window), own in zip(windows, spans, strict=True):
                columns += self._window_columns(values, name, window, own, strict)
            columns += daily_columns(values, tests, index, settings.features.daily)
        return tests, columns + coded

    def _window_columns(
        self, values: TimedValues, name: str, window: Window, spans: Spans, strict: bool
    ) -> list[FeatureColumn]:
        tests = [t for t in self._results.tests if not window.tests or t.key in window.tests]
        columns = list(window_columns(values, tests, name, window, spans))
        if not window.take or not len(spans.anchor) or any(c.has_results for c in columns):
            return columns
        settings = self._settings
        if not name and settings.windows and "features" not in settings.model_fields_set:
            self._log.warnings.append(
                f"No row has a result in the {window.days_before:g} days before its moment, so the "
                "columns that bear the tests' own names are blank. To leave them out, write "
                "take = [] under [features]."
            )
            return columns
        near = values.near_misses(spans, [test.number for test in tests])
        fault = empty_window(name, window, near, bool((spans.anchor != NO_TIME).any()))
        if strict:
            raise fault
        self._log.warnings.append(fault.cause)
        return columns

    def _code_columns(
        self, name: str, feature: CodeFeature, index: IndexTimes
    ) -> Iterator[FeatureColumn]:
        file, spans = self._event_file(feature.table), self._spans(feature, feature.days, index)
        wanted = file.matching(feature, name)
        batches = (
            {"patient": patient, "began": start.time, "known": known}
            | {"ended": np.maximum(ended, start.latest)}
            for patient, start, ended, known in file.batches(wanted)
        )
        met, running = count_events(self._database, index, spans, batches)
        # Whether a patient is in the table at all could give away what happened later.
        listed = file.listed_from[index.patient] <= index.time
        told = (spans.anchor != NO_TIME) & (listed | (file.source.section.absent == "no"))
        if len(index) and not met.any() and (wanted is None or wanted.any()):
            why = "its window"
            if not listed.any():
                why = f"the times in [{file.source.heading}], none of which is before a moment"
            self._log.warnings.append(f"No row has {name} by its moment. Check {why}.")
        return code_columns(name, feature, met, running, told)

    def _spans(self, span: TimeSpan, days: float | None, index: IndexTimes) -> Spans:
        """With neither `days` nor `days_after`, a window holds all that came before its end."""
        if span.since:
            return Spans.since(index, self._start(span.since, index))
        ever = np.full(len(index), EARLIEST)
        anchor = self._start(span.around, index) if span.around else index.time
        found = Spans.around(index, anchor, round((days or 0) * DAY), round(span.days_after * DAY))
        return found._replace(low=ever) if days is None and not span.days_after else found

    def _start(self, event: str, index: IndexTimes) -> Ints:
        """When the index event began; or the latest of these events that is under way."""
        if event not in self._settings.events:
            return index.events.get("index_time", index.events["time"]).to_numpy(np.int64)
        file = self._event_file(event)
        found, section = file.events(), file.source.section
        order = np.argsort(found.start.time, kind="stable")
        seen = found.known if section.reported or section.stay else found.start.time
        ended = found.ended if section.end else np.full(len(order), NEVER)
        stays = current_stay(self._database, index, found.patient[order], seen[order], ended[order])
        return np.append(found.start.time[order], NO_TIME)[stays]

    @cached_property
    def _results(self) -> LabResults:
        asked = self._settings.all_tests
        files = [
            ResultFile(
                self._exports.open(heading, section),
                asked,
                self._register,
                self._lookup,
                self._working_file(),
            )
            for heading, section in self._settings.measured.items()
            if not self._exports.lacks(section)
        ]
        return LabResults(files, asked, self._log)

    def _event_file(self, name: str) -> EventFile:
        if name not in self._events:
            section, stays = self._settings.events[name], None
            if link := section.stay:
                # That table's rows are counted only where it is used in its own right.
                quiet = replace(self._exports, log=CohortLog())
                stays = quiet.open(f"events.{link.table}", self._settings.events[link.table])
            source = self._exports.open(f"events.{name}", section)
            file = EventFile(source, self._register, self._lookup, stays, self._working_file())
            self._events[name] = file
        return self._events[name]

    def _lookup(self, name: str | None) -> Lookup | None:
        if not name or self._exports.lacks(self._settings.lookups[name]):
            return None
        if name not in self._lookups:
            source = self._exports.open(f"lookups.{name}", self._settings.lookups[name])
            self._lookups[name] = Lookup(source, self._working_file())
        return self._lookups[name]

    def _working_file(self) -> Path:
        self._working_files += 1
        return self._database.folder / f"{self._working_files}.codes"
