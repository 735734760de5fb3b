"""Which of a table's columns would be taken for each of a model's, before anything is scored.

The matches are those that `predict` and `validate` make. A person confirms or changes them, and
each change is a setting of a mapping.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial

import numpy as np
import pandas as pd

from graftwise._words import name_key, plain
from graftwise.errors import InputError
from graftwise.modelfile.check import Check, open_for
from graftwise.modelfile.columns import Column
from graftwise.modelfile.inputs import enter
from graftwise.modelfile.mapping import MappedColumn, Mapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.names import split_unit
from graftwise.modelfile.raw_rows import as_given
from graftwise.modelfile.translation import translated
from graftwise.modelfile.units import factor, model_unit
from graftwise.outcomes.kinds import DAYS_IN
from graftwise.study.external.mapping import outcome_inputs, with_outcome_named
from graftwise.tables import Table, load_table, match_level

MOST_VALUES = 30  # a column with more is not recoded value by value
_QUOTED = 5


@dataclass(frozen=True)
class ValueMatch:
    """One of the table's values, and the model's level for it.

    `level` is "" for a blank, and None for a value that the model does not know.
    """

    value: str
    rows: int
    level: str | None


@dataclass(frozen=True)
class ColumnMatch:
    """One of a model's columns, beside the table's column that gives it. It quotes cells."""

    column: Column
    settings: MappedColumn  # as the user gave them
    source: str | None = None  # a heading or a formula, as found or as chosen
    near: str | None = None  # if there is none, a heading with a like name, which is not used
    glimpse: str = ""  # of the source's values
    values: tuple[ValueMatch, ...] = ()  # if they are few, and stand for levels or for numbers
    part_of: Column | None = None  # the derived column for which it is wanted

    @property
    def is_derived(self) -> bool:
        """Whether it is worked out from its inputs, which have matches of their own."""
        return not self.source and bool(self.column.inputs)

    @property
    def is_open(self) -> bool:
        """Whether nothing gives it, and nobody has said that the table lacks it."""
        return not (self.source or self.is_derived or self.settings.absent)

    @property
    def expected(self) -> str:
        """What the model's own patients had, to set beside the `glimpse`."""
        column = self.column
        if column.levels:
            return ", ".join(column.levels)
        if column.usual:
            return f"mostly {column.span(column.usual)}"
        if column.plausible:
            return f"from {column.span(column.plausible)}"
        return f"a {column.type}" + (f", in {column.unit}" if column.unit else "")

    @property
    def units(self) -> list[str]:
        """The units that the model can convert from, with its own first."""
        if self.column.type != "number" or not (ours := model_unit(self.column)):
            return []
        known = self.column.known_analyte()
        others = (unit for unit in (known.units if known else DAYS_IN) if unit != ours)
        return [ours, *(unit for unit in others if factor(self.column, unit) not in (None, 1))]


def match_columns(columns: Sequence[Column], table: Table, mapping: Mapping) -> list[ColumnMatch]:
    """``match_columns(model.columns, load_table("ours.xlsx"), Mapping())``

    A derived column that the table lacks is followed by its inputs.
    """
    found = Check(columns, mapping, table.records).mapping

    def source(column: Column) -> str | None:
        own = found.column(column.name)
        is_there = column.name in table.records or column.name in mapping.derived
        return None if own.absent else own.source or (column.name if is_there else None)

    return described(list(walk(columns, mapping, source)), table)


def match_model(model: Model, table: Table, mapping: Mapping) -> list[ColumnMatch]:
    """For a model that sums up each patient's rows, these are the columns of such rows."""
    columns = as_given(model.columns, model.origin.repeated_rows, mapping, table.records)
    return match_columns(columns, table, mapping)


def match_outcome(model: Model, table: Table, mapping: Mapping) -> dict[str, str | None]:
    """For each column that the model's study took its outcome from, the table's, if it has one."""
    found = with_outcome_named(model, mapping, table.records)
    names = sorted(outcome_inputs(model) - model.origin.derived.keys())
    return {n: own if (own := found.heading(n)) in table.records else None for n in names}


def walk(
    columns: Sequence[Column], mapping: Mapping, source: Callable[[Column], str | None]
) -> Iterator[ColumnMatch]:
    """A bare match for each column that is needed, once."""
    seen = set()
    waiting: list[tuple[Column, Column | None]] = [(column, None) for column in columns]
    own = {column.name for column in columns}
    while waiting:
        column, part_of = waiting.pop(0)
        if column.name in seen or (part_of and column.name in own):
            continue
        seen.add(column.name)
        match = ColumnMatch(column, mapping.column(column.name), source(column), part_of=part_of)
        yield match
        if match.is_derived:
            waiting[:0] = [(part, column) for part in column.inputs]


def described(matches: Sequence[ColumnMatch], table: Table) -> list[ColumnMatch]:
    """The matches with what `table` holds for each."""
    taken = {match.source for match in matches}
    spare = [heading for heading in table.records if heading not in taken]
    return [
        replace(match, glimpse=glimpse(table, match.source), values=_values(match, table))
        if match.source and match.source in table.records
        else replace(match, near=_near(match.column, spare) if match.is_open else None)
        for match in matches
    ]


def glimpse(table: Table, heading: str) -> str:
    """A column's values in a few words, such as "mostly 0.5 to 14 mg/dL; 3 blank"."""
    values, record = table.frame[heading].dropna(), table.records[heading]
    if values.empty:
        text = "no values"
    elif record.type == "number" and values.nunique() > _QUOTED:
        ends = np.quantile(values.to_numpy(float), [0.05, 0.95], method="nearest")
        low, high = (plain(float(f"{end:.3g}")) for end in ends)
        text = f"mostly {low} to {high} {record.unit or ''}".strip()
    elif record.type == "date":
        text = f"{values.min():%Y-%m-%d} to {values.max():%Y-%m-%d}"
    else:
        common = value_counts(table, heading).index
        text = ", ".join(sorted(own[:40] for own in common[:_QUOTED]))
        text += ", …" * (len(common) > _QUOTED)
    counts = {"blank": record.missing, "unreadable": len(record.unreadable)}
    return "; ".join([text, *(f"{count:,} {what}" for what, count in counts.items() if count)])


def value_counts(table: Table, heading: str) -> pd.Series:
    """How often each cell was written, the commonest first. Empty cells are left out."""
    cells = table.text(heading).str.strip()
    return cells[cells != ""].value_counts()


def _near(column: Column, spare: Collection[str]) -> str | None:
    keys = {name_key(split_unit(heading)[0]): heading for heading in spare}
    for own in (name_key(column.name), name_key(column.bare_label())):
        within = [key for key in keys if min(len(own), len(key)) > 2 and (own in key or key in own)]
        if found := get_close_matches(own, keys, 1, 0.7) or get_close_matches(own, within, 1, 0):
            return keys[found[0]]
    return None


def _values(match: ColumnMatch, table: Table) -> tuple[ValueMatch, ...]:
    """Each distinct cell goes the way that a patient's would, so that this is what is scored."""
    column, own, heading = match.column, match.settings, match.source or ""
    in_words = column.type == "number" and table.records[heading].type == "category"
    if not (column.levels or own.recoding or in_words):
        return ()
    counts = value_counts(table, heading).sort_index()
    if not 0 < len(counts) <= MOST_VALUES:
        return ()
    alone = [column.model_copy(update={"inputs": ()})]
    mapping = Mapping().with_columns({column.name: dict(own) | {"source": None}})
    read = partial(load_table, pd.DataFrame({column.name: counts.index}))
    try:
        cells, check = open_for(alone, mapping, None, read, lambda own: own.records)
        entry = enter(alone, translated(alone, check.mapping, cells, alone), {})[0]
    except InputError:  # the check of the whole table says what is wrong
        return tuple(ValueMatch(str(cell), int(rows), None) for cell, rows in counts.items())
    flagged = {row for flag in entry.flags for row in flag.rows.tolist()}
    coded = table.records[heading].coded
    codes = dict(zip(coded, coded.codes, strict=True)) if coded else {}

    def level(cell: str, row: int) -> str | None:
        if key := match_level(cell, own.recoding) or match_level(codes.get(cell), own.recoding):
            return match_level(own.recoding[key], column.variable().levels) or own.recoding[key]
        if row in flagged or np.isnan(value := entry.values[row]):
            return None if row in flagged else ""
        return column.levels[int(value)] if column.levels else plain(float(value))

    return tuple(
        ValueMatch(str(cell), int(rows), level(str(cell), row))
        for row, (cell, rows) in enumerate(counts.items())
    )
