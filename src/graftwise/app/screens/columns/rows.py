"""What the screen shows of each column."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from graftwise._types import Ints
from graftwise.api.columns.standing import Standing, standings
from graftwise.api.columns.values import Values, describe_values, rows_meeting
from graftwise.app.keys import key_for
from graftwise.app.readings import Reading, check_of, file_of, reading_of, stated
from graftwise.app.workspace import NotFound, StudyFolder
from graftwise.errors import InputError
from graftwise.intake.decisions import LEAKS, Kind
from graftwise.settings.columns import ColumnSettings
from graftwise.settings.study import Settings, section
from graftwise.study.recipes import with_recipe
from graftwise.tables import ColumnRecord, Table

WIDTH, HEIGHT = 100, 24  # of a picture
# The box of such a column cannot be ticked: only a button that says what it does can overrule.
_NOT_BY_A_TICK = {
    *LEAKS,
    *(Kind.OUTCOME, Kind.DEFINES_OUTCOME, Kind.IDENTIFIER, Kind.CENTRE, Kind.BOOKKEEPING),
    *(Kind.KNOWN_LATER, Kind.DERIVED_FROM_LATER, Kind.RECORDED_WITH_LATER),
}


class _Judged(NamedTuple):
    settings: Settings
    standings: dict[str, Standing]


class _Pictured(NamedTuple):
    """The rows that the pictures are of, and the pictures that were made so far."""

    conditions: str
    among: Ints | None
    values: dict[str, Values]


# Each lasts as long as its table is kept.
_VALUES: WeakKeyDictionary[Table, _Pictured] = WeakKeyDictionary()
_JUDGED: WeakKeyDictionary[object, _Judged] = WeakKeyDictionary()


@dataclass(eq=False)
class Row:
    name: str
    table: Table
    own: ColumnSettings  # as the study and its recipe state it
    standing: Standing
    is_offered: bool  # by the lists of predictors and of dropped columns
    by_recipe: bool  # the recipe says that it is not known, which no tick can take back
    is_judged: bool  # by a check, though perhaps an earlier one
    summaries: list[str]  # of it, among the listed predictors
    fault: InputError | None
    pictured: _Pictured

    @cached_property
    def key(self) -> str:
        return key_for(self.name)

    @property
    def record(self) -> ColumnRecord:
        return self.table.records[self.name]

    @property
    def kind(self) -> str:
        """The name of the reason for which it is left out, if it is."""
        return self.standing.left_out.kind.name if self.standing.left_out else ""

    @property
    def is_locked(self) -> bool:
        why = self.standing.left_out and self.standing.left_out.kind
        if why is Kind.KNOWN_LATER and self.own.known_at_prediction is False:
            return self.by_recipe
        return why in _NOT_BY_A_TICK

    @property
    def is_ticked(self) -> bool:
        return self.is_offered and self.own.known_at_prediction is not False and not self.is_locked

    @property
    def is_used(self) -> bool:
        return self.is_ticked and not self.standing.left_out

    @property
    def needs_a_look(self) -> bool:
        seen = self.standing
        is_leak = bool(seen.left_out and seen.left_out.kind in LEAKS)
        return is_leak or bool(
            self.fault or seen.questions or seen.findings or (self.is_used and self.unread)
        )

    @property
    def unread(self) -> int:
        return len(self.record.unreadable)

    @property
    def values(self) -> Values:
        known = self.pictured.values
        if self.name not in known:
            known[self.name] = describe_values(self.table, self.name, self.pictured.among)
        return known[self.name]

    @property
    def may_be_codes(self) -> bool:
        return self.values.may_be_codes and not (self.own.type or self.own.unit or self.record.unit)

    @property
    def outline(self) -> str:
        """Its bars as the path of an SVG. None that holds a row is too low to see."""
        bars, tallest = self.values.bars, max(self.values.bars, default=0)
        step = min(WIDTH / max(len(bars), 1), WIDTH / (1 if self.values.is_histogram else 5))
        width = step - (0.6 if self.values.is_histogram else step / 5)
        return "".join(
            f"M{place * step:.1f} {HEIGHT}v-{max(HEIGHT * count / tallest, 1):.1f}"
            f"h{width:.1f}V{HEIGHT}z"
            for place, count in enumerate(bars)
            if count
        )

    @property
    def blank_share(self) -> str:
        """It says neither 0% nor 100% unless that is exact."""
        blanks, rows = self.values.blanks, self.values.rows
        if 0 < blanks < rows and not 0.01 <= blanks / rows <= 0.99:
            return "<1%" if 2 * blanks < rows else ">99%"
        return f"{blanks / max(rows, 1):.0%}"


@dataclass
class Columns:
    """While `is_checking`, the rows hold an earlier check's findings, to be marked as such."""

    rows: list[Row]
    reading: Reading
    settings: Settings
    has_outcome: bool
    is_checking: bool
    problem: InputError | None  # that stopped the check
    among: Ints | None  # the rows that are pictured, if not all

    def row(self, key: str) -> Row:
        for row in self.rows:
            if row.key == key:
                return row
        raise NotFound


def columns_of(study: StudyFolder, wait: float | None = 0) -> Columns:
    has_outcome = "outcome" in with_recipe(study.content())
    check, problem = None, None
    try:
        check = check_of(study, wait) if has_outcome else None
    except InputError as error:
        problem = error
    is_checking = has_outcome and not (check or problem)
    content, reading = study.located()[0], reading_of(study)
    table, settings = reading.table, stated(content)
    found = standings(table, _whole(content), check)
    judged, place = set(found if check and check.cohort else ()), file_of(study)
    if check and check.cohort:
        _JUDGED[place] = _Judged(settings, found)
    elif is_checking and (earlier := _JUDGED.get(place)):
        judged = _carry_over(earlier, settings, found)
    recipe = section(with_recipe({"recipe": content.get("recipe")}), "columns")
    summaries: dict[str | None, list[str]] = {}
    for name in settings.data.predictors:
        summaries.setdefault(settings.data.source_of(name), []).append(name)
    pictured = _pictured(reading, content)
    rows = [
        Row(
            name,
            table,
            settings.column(name),
            found[name],
            settings.data.offers(name) or name in settings.data.markers,
            section(recipe, name).get("known_at_prediction") is False,
            name in judged,
            summaries.get(name, []),
            reading.faults.get(name),
            pictured,
        )
        for name in table.records
    ]
    return Columns(rows, reading, settings, has_outcome, is_checking, problem, pictured.among)


def _pictured(reading: Reading, content: dict[str, object]) -> _Pictured:
    filters, data = section(with_recipe(content), "filters"), reading.settings.data
    conditions, known = repr((filters, data.rows)), _VALUES.get(reading.table)
    if not known or known.conditions != conditions:
        try:
            among = rows_meeting(reading.table, reading.settings.updated({"filters": filters}))
        except InputError:  # filters that were written wrongly by hand
            among = None
        known = _VALUES[reading.table] = _Pictured(conditions, among, {})
    return known


def _whole(content: dict[str, object]) -> Settings:
    """With as much as says which columns are known only later, if that is sound."""
    laid = with_recipe(content)
    parts = {key: laid[key] for key in ("outcome", "follow_up") if key in laid}
    own = stated(content)
    try:
        return Settings.checked(own.model_dump(exclude_unset=True) | parts, "")
    except InputError:
        return own


def _carry_over(earlier: _Judged, settings: Settings, found: dict[str, Standing]) -> set[str]:
    """Keep the earlier findings on the columns that were not changed, so the page holds still."""
    carried = set()
    for name, was in earlier.standings.items():
        unchanged = earlier.settings.column(name) == settings.column(
            name
        ) and earlier.settings.data.offers(name) == settings.data.offers(name)
        if name in found and unchanged and not found[name].left_out:
            found[name] = was
            carried.add(name)
    return carried
