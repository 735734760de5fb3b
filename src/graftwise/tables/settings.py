"""The settings that settle what a file leaves ambiguous.

`FileSettings` and `CellSettings` hold what a user may write. The sections of a study, a mapping and
a cohort file are built on them. `ReadOptions` and `ColumnOptions` add what only a program asks for,
and are what the readers take.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from numbers import Number
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    WrapValidator,
    field_validator,
    model_validator,
)

from graftwise._records import Record
from graftwise.errors import FileWords, Setting, listing
from graftwise.tables.levels import CodedLevels, as_text, codes_of
from graftwise.tables.limits import RowLimit


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return as_text(value) if isinstance(value, Number | date) else value


def as_list(value: Any) -> Any:
    """One value may stand for a list of one, and None for an empty list."""
    if value is None:
        return []
    return [value] if isinstance(value, str | Number) else value


def _pairs(table: Mapping[Any, Any], before: str = "") -> Iterator[tuple[str, Any]]:
    for code, label in table.items():
        if isinstance(label, Mapping):  # TOML reads the key 0.5 as a key 5 in a table 0
            yield from _pairs(label, f"{before}{code}.")
        else:
            yield f"{before}{_as_text(code)}", label


def _with_codes(given: Any, as_labels: Callable[[Any], tuple[str, ...]]) -> tuple[str, ...]:
    if isinstance(given, CodedLevels):
        return given
    if not given or not isinstance(given, Mapping):
        return as_labels(given or ())
    pairs = dict(_pairs(given))
    levels = CodedLevels((label.strip() for label in as_labels(list(pairs.values()))), pairs)
    if not all(levels):
        raise ValueError(
            FileWords(
                "a label is empty. List a code that means a blank under missing = [...].",
                "a label is empty. List a code that means a blank among the codes for a blank.",
            )
        )
    if name := levels.clash():
        raise ValueError(
            f'"{name}" could be either of two levels. Give each a label of its own, in words that '
            "are no other level's code."
        )
    return levels


def _as_written(levels: tuple[str, ...]) -> Any:
    return dict(zip(codes, levels, strict=True)) if (codes := codes_of(levels)) else levels


Value = Annotated[str, BeforeValidator(_as_text)]  # a cell's value, typed with or without quotes
Values = Annotated[tuple[Value, ...], BeforeValidator(as_list)]
# A list of labels, or a table of them by code.
Levels = Annotated[Values, WrapValidator(_with_codes), PlainSerializer(_as_written)]
DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]

# For messages that name a setting.
ENCODING = Setting(("data", "encoding"))
SHEET = Setting(("data", "sheet"))
HEADER_ROW = Setting(("data", "header_row"), placeholder="N")
SEPARATOR = Setting(("data", "separator"))


class CellSettings(Record):
    """How to read the cells of one column."""

    type: Literal["number", "category", "text", "date"] | None = None
    """What the column holds. By default it is worked out from all of its cells."""
    levels: Levels = ()
    """The levels of a category, in order, such as `["none", "slight", "marked"]`. As a table, such
    as `{ 0 = "none", 1 = "slight" }`, it gives a label to each code, and a cell may hold either.
    Any other value is unreadable.
    """
    ordered: bool | None = None
    """Whether the levels have an order, so that a card can join only neighbours. Levels that you
    list have one unless this is `false`. The labels of an SPSS, Stata or SAS file have none unless
    it is `true`.
    """
    unit: str | None = None
    """The unit of the numbers. A cell that ends in another unit is unreadable. A unit is never
    guessed, and once that of a known test is stated, the calculator offers the test's other units.
    """
    missing: Values = ()
    """Further words or codes that mean a blank in this column, such as `[999, "haemolysed"]`."""
    decimal: DecimalMark | None = None
    """This column's decimal mark, if it differs from the file's."""
    date_order: DateOrder | None = None
    """This column's order of day, month and year, if it differs from the file's."""
    negative_as_zero: bool = False
    """Whether a negative, gray negative or missing result counts as 0. It suits a serology that has
    a number only when it is positive.
    """

    def is_level(self, word: str) -> bool:
        return word in self.levels or word in codes_of(self.levels)

    def column_options(self) -> "ColumnOptions":
        """These settings as the readers take them, without any that a subclass adds."""
        own = self.model_dump(include=set(CellSettings.model_fields))
        return ColumnOptions.checked(own, "The column's settings")


class ColumnOptions(CellSettings):
    """How to read one column, as in `ColumnOptions(type="number", unit="mg/dL", missing=["999"])`.

    It takes the reading keys of a study's `[columns.NAME]`: `type`, `levels`, `ordered`, `unit`,
    `missing`, `decimal`, `date_order` and `negative_as_zero`.
    """

    expected_unit: str | None = None
    """The unit to prefer where the cells show several, as a model's own is. It claims less than
    `unit`.
    """

    @model_validator(mode="after")
    def _levels_make_a_category(self) -> Self:
        if len(set(self.levels)) < len(self.levels):
            raise ValueError(
                FileWords(
                    f"levels = [{listing(self.levels)}] repeats a level. List each once.",
                    "a level is repeated. List each once.",
                )
            )
        if self.levels and self.type not in (None, "category"):
            raise ValueError(
                FileWords(
                    f'levels belong to a category. Remove them or type = "{self.type}".',
                    "only a category has levels. Remove them, or change its type.",
                )
            )
        if self.ordered is not None and self.type not in (None, "category"):
            raise ValueError(
                FileWords(
                    f'ordered belongs to a category. Remove it or type = "{self.type}".',
                    "only a category can be ordered. Change its type.",
                )
            )
        return self

    @property
    def kind(self) -> str | None:
        """The type that these settings give the column, if they give it one."""
        return "category" if self.levels or self.ordered is not None else self.type


class FileSettings(Record):
    """How to read a file. Each key settles something that a file can leave ambiguous."""

    encoding: str | None = None
    """The encoding of a text file, such as `"cp1254"`. By default it is guessed."""
    sheet: int | str | None = None
    """The workbook's sheet, by its name or by its number from 1."""
    header_row: int | None = None
    """The line or sheet row that names the columns, counted from 1."""
    separator: str | None = None
    """The one character between the fields of a text file, or `"tab"`."""
    decimal: DecimalMark | None = None
    """The decimal mark. It settles what `1,234` and `1.234` mean. `1,5` and `1.5` are always read
    alike.
    """
    date_order: DateOrder | None = None
    """The order of day, month and year in dates such as `03/04/2020`."""
    time_zone: str | None = None
    """The hospital's time zone, such as `"Asia/Seoul"`. Times that name no zone are taken to be in
    it.
    """
    missing: Values = ()
    """Further words or codes that mean a blank in every column, unless one is among a column's
    `levels`.
    """
    hidden_rows: Literal["read", "skip"] | None = None
    """Whether to read the rows that a workbook hides or has filtered out. If there are any, every
    command stops until this is set. Hidden columns are always read.
    """
    struck_rows: Literal["read", "skip"] | None = None
    """Whether to read the rows that have a struck-through cell. If there are any, every command
    stops until this is set. A line through part of a cell's text, or one that conditional
    formatting draws, is not seen.
    """
    garbled: Literal["mend", "keep"] | None = None
    """What to do with garbled words, such as `MÃ©decine`, or `M?decine` beside `Médecine`. If a
    column in use has any, every command stops until this is set. `"mend"` reads them as the
    question shows, and `"keep"` leaves them as they are.
    """

    @field_validator("time_zone")
    @classmethod
    def _is_a_zone(cls, name: str | None) -> str | None:
        try:
            return name if name is None else ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            mend = 'Write it as in "Asia/Seoul", "Europe/Rome" or "UTC".'
            raise ValueError(f'there is no time zone "{name}". {mend}') from None

    @field_validator("header_row")
    @classmethod
    def _counts_from_one(cls, row: int | None) -> int | None:
        if row is not None and row < 1:
            raise ValueError(f"{row} is not a row number. The first row is 1.")
        return row

    def read_options(self, **more: Any) -> "ReadOptions":
        """These settings as the readers take them, with `more` of the fields of `ReadOptions`."""
        return ReadOptions.given(**self.model_dump(include=set(FileSettings.model_fields)), **more)


class ReadOptions(FileSettings):
    """The settings for reading a file, with those that only a program needs.

    >>> ReadOptions(sheet="Data", columns={"inr": {"missing": [99]}}).columns["inr"].missing
    ('99',)
    """

    columns: dict[Value, ColumnOptions] = Field(default_factory=dict)
    """How to read each column, by its name. The keys are those of `ColumnOptions`."""
    only: Values | None = None
    """If given, only these columns get a type, and the others stay as their text."""
    skip: Values = ()
    """Columns that stay as their text."""
    keep_blank_rows: bool = False
    """Whether empty rows among the data are kept, so that output lines up with input."""
    dates_used: Values | None = None  # if given, other columns may hold ambiguous dates
    needed: Values | None = None  # if given, no other column's cells are refused or reported
    ask_later: bool = False  # the caller will put the table's questions, so they do not stop it
    row_limit: RowLimit = RowLimit()  # a command's own, if it takes fewer

    @classmethod
    def given(cls, **keywords: Any) -> Self:
        """Options from a user's keywords, where None stands for the default."""
        chosen = {key: value for key, value in keywords.items() if value is not None}
        return cls.checked(chosen, "The settings for reading")

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator in ("tab", "\\t"):
            return "\t"
        if separator is not None and not re.fullmatch(r'[^"\r\n]', separator):
            raise ValueError(f'{separator!r} will not do. Give one character, such as ";".')
        return separator

    def needs(self, name: str) -> bool:
        """Whether a column's cells are worth a question: a study need not use them all."""
        unused = name in self.skip or (self.needed is not None and name not in self.needed)
        return not (unused and self.ask_later)

    def for_column(self, name: str, stored_unit: str | None = None) -> ColumnOptions:
        """A column's own settings, over those of the whole file and the unit that it stores."""
        own = self.columns.get(name) or ColumnOptions()
        shared = tuple(word for word in self.missing if not own.is_level(word))
        combined = {
            "missing": own.missing + shared,
            "decimal": own.decimal or self.decimal,
            "date_order": own.date_order or self.date_order,
            "unit": own.unit or stored_unit,
        }
        return own.model_copy(update=combined)
