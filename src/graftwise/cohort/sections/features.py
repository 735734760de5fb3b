"""The part of a cohort file that makes the predictors, and the checks between its sections."""

from typing import Any, Self

from pydantic import Field, model_validator

from graftwise.cohort.sections.events import CodeQuery, EventSection
from graftwise.cohort.sections.results import LabTest, MeasurementSection
from graftwise.cohort.sections.tables import ExportSection, LookupSection
from graftwise.cohort.sections.windows import INDEX, CodeFeature, FeatureSection, Window
from graftwise.errors import suggestion
from graftwise.tables.levels import level_key
from graftwise.tables.settings import FileSettings


class FeatureSettings(FileSettings):
    """The part of a cohort file that describes each row."""

    labs: MeasurementSection | None = None
    """The main table of results."""
    measurements: dict[str, MeasurementSection] = Field(default_factory=dict)
    """Further tables of results, by name. Each takes the keys of `[labs]`."""
    events: dict[str, EventSection] = Field(default_factory=dict)
    """Tables of events, by name."""
    lookups: dict[str, LookupSection] = Field(default_factory=dict)
    """Dictionaries of the numbers in other tables, by name."""
    tests: dict[str, LabTest] = Field(default_factory=dict)
    """The tests to take from the tables of results."""
    features: FeatureSection = FeatureSection()
    """The main window of results."""
    windows: dict[str, Window] = Field(default_factory=dict)
    """Further windows, by name."""
    codes: dict[str, CodeFeature] = Field(default_factory=dict)
    """Predictors that come from the tables of events, by name."""

    @property
    def measured(self) -> dict[str, MeasurementSection]:
        """The tables of results, by their heading."""
        named = {f"measurements.{name}": table for name, table in self.measurements.items()}
        return ({"labs": self.labs} if self.labs else {}) | named

    @property
    def feature_files(self) -> dict[str, ExportSection]:
        """The tables that this part names, by their heading."""
        return {
            **self.measured,
            **{f"events.{name}": table for name, table in self.events.items()},
            **{f"lookups.{name}": table for name, table in self.lookups.items()},
        }

    @property
    def all_tests(self) -> dict[str, LabTest]:
        """Those under [tests], and each column of a wide table that none of them names."""
        found = dict(self.tests)
        for heading, table in self.measured.items():
            own = heading.split(".", 1)[-1]
            listed = (test for test in self.tests.values() if test.table in (None, own))
            named = {level_key(name) for test in listed for name in test.names}
            for column in table.columns:
                if level_key(column) not in named:
                    found.setdefault(column, LabTest.model_validate(column))
        return found

    def check_query(self, query: CodeQuery, where: str) -> None:
        """Raises ValueError, for a validator, unless the table can answer the query."""
        _require(query.table, self.events, where, "events")
        table = self.events[query.table]
        if query.concepts and not table.concept:
            raise ValueError(
                f'{where} looks for concepts. Add concept = "COLUMN" to [events.{query.table}].'
            )
        if wrong := [concept for concept in query.concepts if not concept.isdecimal()]:
            raise ValueError(
                f'{where} has the concept "{wrong[0]}", which is no number. List it under '
                "names or codes."
            )
        if query.descendants and not (query.concepts and table.ancestors):
            raise ValueError(
                f"{where} asks for descendants, which need concepts = [...], and "
                f'ancestors = "LOOKUP" under [events.{query.table}].'
            )
        if (query.codes or (query.names and not table.concept)) and not table.code:
            raise ValueError(
                f'{where} looks for codes. Add code = "COLUMN" to [events.{query.table}].'
            )

    def check_test(self, name: str, where: str) -> None:
        """Raises ValueError, for a validator, unless there is such a test."""
        if name not in self.all_tests:
            mend = suggestion(name, self.all_tests) if self.all_tests else "Add it under [tests]."
            raise ValueError(f'{where} names the test "{name}", and there is none. {mend}')

    @model_validator(mode="after")
    def _tests_have_tables(self) -> Self:
        long = [heading for heading, table in self.measured.items() if table.test]
        if (long and not self.tests) or (self.tests and not self.measured):
            raise ValueError(
                f"[{long[0] if long else 'labs'}] and [tests] go together. "
                'A test is a line like crp = ["CRP"].'
            )
        if self.labs and "labs" in self.measurements:
            raise ValueError("[measurements.labs] has the name of [labs]. Rename it.")
        tables = {heading.split(".", 1)[-1]: table for heading, table in self.measured.items()}
        for key, test in self.tests.items():
            if test.table:
                _require(test.table, tables, f"[tests.{key}]", "measurements")
        for name, table in tables.items():
            listed = (test for test in self.all_tests.values() if test.table in (None, name))
            named = {level_key(own) for test in listed for own in test.names}
            if lost := [column for column in table.columns if level_key(column) not in named]:
                raise ValueError(
                    f'the column "{lost[0]}" of {name} has the name of another test. To pool them, '
                    "add it to that test's names. To keep them apart, give it a line under [tests]."
                )
        return self

    @model_validator(mode="after")
    def _names_lead_somewhere(self) -> Self:
        for heading, table in self.feature_files.items():
            for key in ("lookup", "unit_lookup", "ancestors"):
                if name := getattr(table, key, None):
                    _require(name, self.lookups, f"[{heading}]", "lookups")
        for name, events in self.events.items():
            if events.stay:
                _require(events.stay.table, self.events, f"[events.{name}]", "events")
                stays = self.events[events.stay.table]
                if not stays.end or stays.stay:
                    raise ValueError(
                        f"the rows of [events.{name}] are known when their stay ends, so "
                        f"[events.{events.stay.table}] needs a start and an end of its own."
                    )
        windows = {"[features]": self.features} | {
            f"[windows.{name}]": window for name, window in self.windows.items()
        }
        codes = {f"[codes.{name}]": feature for name, feature in self.codes.items()}
        for where, span in (*windows.items(), *codes.items()):
            if (event := span.around or span.since) and event != INDEX:
                _require(event, self.events, where, "events")
        for where, window in windows.items():
            for name in window.tests:
                self.check_test(name, where)
        for where, feature in codes.items():
            self.check_query(feature, where)
            if "running" in feature.take and not self.events[feature.table].end:
                raise ValueError(
                    f'{where} asks what is running. Add end = "COLUMN" to [events.{feature.table}].'
                )
        return self


def _require(name: str, known: dict[str, Any], where: str, part: str) -> None:
    if name not in known:
        near = f" {suggestion(name, known)}" if known else ""
        raise ValueError(f'{where} names "{name}", but there is no [{part}.{name}].{near}')
