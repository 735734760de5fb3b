"""The sections of a cohort file that say what was known by the moment: tests, codes and windows."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from graftwise._records import Record
from graftwise.cohort.sections import MOST_DAYS, ExportSection, TableSection, TimedSection
from graftwise.errors import suggestion
from graftwise.tables.levels import level_key
from graftwise.tables.settings import FileSettings, Value, Values, as_list

WindowSummary = Literal[
    "nearest", "first", "last", "min", "max", "mean", "count", "change", "slope"
]
CodeSummary = Literal["any", "count", "running"]
INDEX = "index"  # as the value of `since` or `around`, unless a table of events has that name


class _Aliased(Record):
    """A record with the key `in`, which Python keeps for itself."""

    model_config = ConfigDict(populate_by_name=True, serialize_by_alias=True)


class LookupSection(ExportSection):
    """A dictionary that names the numbers in other tables, such as OMOP's CONCEPT."""

    key: str
    names: Values = Field(min_length=1)  # columns; the first is the one to show


class MeasurementSection(TimedSection):
    """Timed numbers. A long table has `test` and `value`; in a wide one, `columns` are tests."""

    test: str | None = None
    value: Values = ()  # the first that is filled
    unit: Values = ()  # likewise
    columns: Values = ()
    column_units: dict[str, str] = Field(default_factory=dict)
    reported: str | None = None
    lookup: str | None = None  # names what `test` holds
    unit_lookup: str | None = None  # names what the first of `unit` holds
    sign: str | None = None  # a column that makes a value a bound
    signs: dict[Value, Literal["<", "<=", "=", ">=", ">"]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _is_long_or_wide(self) -> Self:
        long = self.test or self.value or self.unit or self.lookup or self.sign
        if (self.columns and long) or not (self.columns or (self.test and self.value)):
            raise ValueError(
                'a table with a row for each result needs test = "COLUMN" and value = "COLUMN". '
                "One with a column for each test needs columns = [...] in their place."
            )
        if strays := [name for name in self.column_units if name not in self.columns]:
            raise ValueError(f'column_units has "{strays[0]}", which is not among columns = [...].')
        if self.unit_lookup and not self.unit:
            raise ValueError('unit_lookup needs unit = "COLUMN".')
        return self


class StayLink(_Aliased):
    """The stay that a row belongs to: the row of [events.`table`] with the same identifier."""

    table: str = Field(alias="in")
    by: str  # the column of identifiers
    to: str | None = None  # its name in the table of stays, if that differs
    unlisted: Literal["left out", "kept"] = (
        "left out"  # a row of no listed stay; kept, by its start
    )


class EventSection(TableSection):
    """Anything with a time, such as an admission or a drug. With `code`, it can be searched."""

    start: str | None = None
    end: str | None = None
    start_date: str | None = None  # stands in for a blank start, or completes a time of day
    end_date: str | None = None
    reported: str | None = None
    stay: StayLink | None = None  # a row is known only once its stay has ended
    code: Values = ()  # a row has the codes of all these columns
    concept: str | None = None  # a column of numbers from a vocabulary, kept apart from the codes
    lookup: str | None = None  # names the concepts, or else the codes
    ancestors: str | None = None  # a lookup from each concept to those that it falls under
    blank_end: Literal["running", "start"] = "running"
    absent: Literal["no", "blank"] = "no"  # for a patient with no row at all by the moment

    @model_validator(mode="after")
    def _has_a_time(self) -> Self:
        if not self.start and not self.stay:
            raise ValueError(
                'it needs start = "COLUMN". Codes with no time of their own, such as discharge '
                'diagnoses, take the end of their stay: stay = { in = "admissions", by = "COLUMN" }'
                ", where [events.admissions] has a start and an end."
            )
        if (self.end or self.start_date) and not self.start:
            raise ValueError('end and start_date need start = "COLUMN".')
        if self.stay and self.stay.unlisted == "kept" and not self.start:
            raise ValueError('unlisted = "kept" needs start = "COLUMN".')
        if self.end_date and not self.end:
            raise ValueError('end_date needs end = "COLUMN".')
        return self


class LabTest(_Aliased):
    names: Values = Field(min_length=1)
    table: str | None = Field(None, alias="in")  # "labs" or a name under [measurements]; else any
    label: str | None = None
    analyte: str | None = None
    unit: str | None = None
    factors: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    ignore_units: Values = ()

    @model_validator(mode="before")
    @classmethod
    def _names_alone(cls, given: Any) -> Any:
        return {"names": given} if isinstance(given, str | int | list) else given

    @model_validator(mode="after")
    def _factors_lead_somewhere(self) -> Self:
        if self.factors and not self.unit:
            raise ValueError('factors need the unit that they convert to: add unit = "...".')
        return self


class TimeSpan(Record):
    """A span of time that never passes the moment.

    It reaches `days` back from the moment; or runs to the moment `since` the index or an event; or
    lies `around` one of those.
    """

    days: float | None = Field(None, ge=0, le=MOST_DAYS)
    days_after: float = Field(0, ge=0, le=MOST_DAYS)
    around: str | None = None
    since: str | None = None

    @model_validator(mode="after")
    def _never_after_the_moment(self) -> Self:
        if self.days_after and not self.around:
            raise ValueError("nothing after the origin is used. days_after needs around = EVENT.")
        if self.since and (self.around or self.days is not None):
            raise ValueError(
                "since says where the window starts, so it goes with neither days nor around. To "
                f'start earlier, use around = "{self.since}" with days and days_after.'
            )
        return self


class Window(TimeSpan):
    """A span in which to summarise `tests`, or all tests if it names none."""

    take: Annotated[tuple[WindowSummary, ...], BeforeValidator(as_list)] = ("nearest",)
    tests: Values = ()
    slope_points: int = Field(2, ge=2)

    @property
    def days_before(self) -> float:
        return 2 if self.days is None else self.days


class CodeQuery(_Aliased):
    """The rows of [events.`table`] with any of these codes, names or concepts; with none, all."""

    table: str = Field(alias="in")
    codes: Values = ()
    names: Values = ()  # as the table's lookup gives them
    concepts: Values = ()
    descendants: bool | None = None  # of the concepts; by default, if their ancestors are listed


class CodeFeature(CodeQuery, TimeSpan):
    """A column of whether or how often. Without a span, it looks at all time before the moment."""

    take: Annotated[tuple[CodeSummary, ...], BeforeValidator(as_list)] = Field(
        ("any",), min_length=1
    )
    label: str | None = None


class FeatureSection(Window):
    """The window whose columns bear their test's own name, and the spans of the other features."""

    daily: Annotated[int, BeforeValidator(lambda v: 7 if v is True else v)] = Field(0, ge=0, le=31)
    colonisation_days: float = Field(30, gt=0, le=MOST_DAYS)


class FeatureSettings(FileSettings):
    """The part of a cohort file that describes each row."""

    labs: MeasurementSection | None = None
    measurements: dict[str, MeasurementSection] = Field(default_factory=dict)
    events: dict[str, EventSection] = Field(default_factory=dict)
    lookups: dict[str, LookupSection] = Field(default_factory=dict)
    tests: dict[str, LabTest] = Field(default_factory=dict)
    features: FeatureSection = FeatureSection()
    windows: dict[str, Window] = Field(default_factory=dict)
    codes: dict[str, CodeFeature] = Field(default_factory=dict)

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
