"""The settings that settle what a file leaves ambiguous."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from graftwise.errors import InputError, listing, suggestion
from graftwise.tables.levels import as_text
from graftwise.tables.limits import RowLimit

DECIMALS = (".", ",")
DATE_ORDERS = ("dmy", "mdy", "ymd")
TYPES = ("number", "category", "text", "date")


@dataclass(frozen=True)
class ColumnOptions:
    """How to read one column: ``ColumnOptions(type="number", unit="mg/dL", missing=("999",))``.

    `levels` makes an ordered category. `negative_as_zero` reads negative, untested and ND
    serology as 0. A cell that ends in another unit than `unit` is unreadable. `expected_unit`
    claims less: it is the unit to prefer where the cells show several, as a model's own is.
    """

    type: str | None = None
    levels: tuple[str, ...] | None = None
    missing: tuple[str, ...] = ()
    decimal: str | None = None
    date_order: str | None = None
    negative_as_zero: bool = False
    unit: str | None = None
    expected_unit: str | None = None

    def __post_init__(self) -> None:
        _check_choice("type", self.type, TYPES)
        _check_choice("decimal", self.decimal, DECIMALS)
        _check_choice("date_order", self.date_order, DATE_ORDERS)
        object.__setattr__(self, "missing", _texts(self.missing))
        object.__setattr__(self, "levels", _texts(self.levels) or None)
        if self.levels and len(set(self.levels)) < len(self.levels):
            raise InputError(f"levels = [{listing(self.levels)}] repeats a level. List each once.")
        if self.levels and self.type not in (None, "category"):
            raise InputError(f'levels belong to a category. Remove them or type = "{self.type}".')


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file: ``ReadOptions(sheet="Data", decimal=",", missing=("-99",))``.

    `sheet` and `header_row` count from 1. Columns outside `only`, or in `skip`, stay as their
    text. `keep_blank_rows` keeps empty rows among the data, so that output lines up with input.
    """

    encoding: str | None = None
    sheet: str | int | None = None
    header_row: int | None = None
    separator: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: tuple[str, ...] = ()
    columns: Mapping[str, ColumnOptions] = field(default_factory=dict)
    only: tuple[str, ...] | None = None
    skip: tuple[str, ...] = ()
    keep_blank_rows: bool = False
    dates_used: tuple[str, ...] | None = None  # if given, other columns may hold ambiguous dates
    row_limit: RowLimit = field(default_factory=RowLimit)  # a command's own, if it takes fewer

    def __post_init__(self) -> None:
        _check_choice("decimal", self.decimal, DECIMALS)
        _check_choice("date_order", self.date_order, DATE_ORDERS)
        row = self.header_row
        if row is not None and (not isinstance(row, int) or row < 1):
            raise InputError(f"header_row = {row!r} is not a row number. The first row is 1.")
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and not re.fullmatch(r'[^"\r\n]', str(self.separator)):
            raise InputError(
                f'separator = {self.separator!r} will not do. Give one character, such as ";".'
            )
        object.__setattr__(self, "missing", _texts(self.missing))
        object.__setattr__(self, "skip", _texts(self.skip))
        if self.only is not None:
            object.__setattr__(self, "only", _texts(self.only))
        columns = {
            str(name): given if isinstance(given, ColumnOptions) else build(ColumnOptions, given)
            for name, given in (self.columns or {}).items()
        }
        object.__setattr__(self, "columns", columns)

    def for_column(self, name: str) -> ColumnOptions:
        """A column's own settings, over those of the whole file."""
        own = self.columns.get(name) or ColumnOptions()
        shared = tuple(word for word in self.missing if word not in (own.levels or ()))
        return replace(
            own,
            missing=own.missing + shared,
            decimal=own.decimal or self.decimal,
            date_order=own.date_order or self.date_order,
        )


def build(kind: type[Any], settings: Mapping[str, Any]) -> Any:
    """Options from keywords, with a suggestion for one that is unknown."""
    known = [f.name for f in fields(kind)]
    if not isinstance(settings, Mapping):
        raise InputError(f'Give settings by name, such as {{"type": "number"}}, not {settings!r}.')
    for key in settings:
        if key not in known:
            raise InputError(f'There is no setting "{key}". {suggestion(str(key), known)}')
    return kind(**settings)


def _check_choice(setting: str, value: object, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise InputError(f'{setting} = "{value}" is not known. Choose from {listing(choices)}.')


def _texts(values: object) -> tuple[str, ...]:
    if values is None:
        return ()
    if isinstance(values, str) or not isinstance(values, Iterable):
        return (as_text(values),)
    return tuple(as_text(value) for value in values)
