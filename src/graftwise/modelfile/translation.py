"""A new table under the model's names and codes, by its headings and by a mapping."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.errors import FileWords, InputError, Message, Setting, listing, suggestion
from graftwise.formulas import parse, with_span
from graftwise.modelfile.columns import Column, with_sources
from graftwise.modelfile.inputs import reading
from graftwise.modelfile.mapping import MappedColumn, Mapping, column_setting
from graftwise.modelfile.mixed_units import converted
from graftwise.modelfile.names import headings_for, split_unit
from graftwise.questions import Answer, Question
from graftwise.tables import (
    ColumnOptions,
    ColumnRecord,
    ReadOptions,
    Table,
    match_level,
    read_column,
)
from graftwise.tables.levels import as_text, as_texts

# These may stand under either name of a column.
_OF_THE_VALUES = {"unit", "multiply", "mixed_units", "as_is"}


def named(
    columns: Sequence[Column], mapping: Mapping, headings: Collection[str]
) -> tuple[Mapping, list[Question]]:
    """The mapping with the heading of each column that has another, and those that are in doubt."""
    asked = with_sources(columns)
    spoken_for = {own.source for own in mapping.columns.values()} - set(asked)
    found = headings_for(
        [c for n, c in asked.items() if not (mapping.column(n).source or mapping.column(n).absent)],
        [heading for heading in (*headings, *mapping.derived) if heading not in spoken_for],
    )
    changes: dict[str, dict[str, Any]] = {}
    questions = []
    for name, fitting in found.items():
        rivals = [other for other in found if other != name and {*found[other]} & {*fitting}]
        if len(fitting) > 1 or rivals:
            questions.append(_which(name, fitting, rivals))
        if fitting != [name]:
            changes[name] = {"source": fitting[0]}
    mapping = mapping.with_columns(changes)
    moved = {
        name: _of_the_values(mapping.column(heading)) | _of_the_values(mapping.column(name))
        for name in asked
        if (heading := mapping.heading(name)) in mapping.columns and heading not in asked
    }
    return mapping.with_columns(moved), questions


def _of_the_values(own: MappedColumn) -> dict[str, Any]:
    given = own.model_dump(include=_OF_THE_VALUES, exclude_defaults=True)
    return {key: getattr(own, key) for key in given}


def _which(name: str, fitting: list[str], rivals: list[str]) -> Question:
    evidence = f"It could be {listing(fitting)}"
    evidence += f", and so could the model's {listing(rivals)}." if rivals else "."
    answers = (Answer(f'"{own}"', (column_setting(name, "from", own),)) for own in fitting)
    return Question("name", f'Which column is the model\'s "{name}"?', evidence, (*answers,), name)


def check_headed(columns: Sequence[Column], mapping: Mapping, known: Collection[str]) -> None:
    """Refuse settings that would have no effect, as under a misspelt name."""
    asked = with_sources(columns)
    headings = {mapping.heading(name): column for name, column in asked.items()}
    for name, own in mapping.columns.items():
        column, setting = asked.get(name) or headings.get(name), Setting(("columns", name))
        if name not in asked and ((name not in known and not own.source) or own.recoding):
            raise InputError(
                FileWords(
                    f'[columns.{name}]: the model has no column "{name}". '
                    f"{suggestion(name, asked)}",
                    f'The model has no column "{name}".',
                ),
                FileWords("Head it with the model's name, and give the table's as from = \"...\"."),
                setting=setting,
            )
        if (own.unit or own.multiply != 1) and not (column and column.type == "number"):
            numbers = [c.name for c in asked.values() if c.type == "number"]
            cause = f'The model has no number "{name}" to convert.'
            mend = "For an input of a formula, convert it in the formula. "
            raise InputError(
                cause, mend * (not column) + suggestion(name, numbers), setting=setting
            )


def _formulas(columns: Sequence[Column], mapping: Mapping) -> dict[str, str]:
    """The columns that the mapping adds to the table, for the model's to be made from."""
    asked = with_sources(columns)
    own = {n: c.source for n, c in mapping.columns.items() if c.source and n not in asked}
    return own | mapping.derived


def origins(
    columns: Sequence[Column], mapping: Mapping, name: str, headings: Collection[str]
) -> list[str]:
    """All that the model's column `name` is made from: the table's columns, and derived ones."""
    formulas = _formulas(columns, mapping)
    known = [*headings, *formulas]
    found = list(mapping.inputs(name, known))
    for derived, text in reversed(formulas.items()):
        if derived in found:
            found += parse(text, f'The derived column "{derived}"', known).columns
    return list(dict.fromkeys(found))


def cell_settings(
    columns: Sequence[Column],
    mapping: Mapping,
    known: Collection[str],
    wanted: Collection[str] | None = None,
) -> dict[str, dict[str, Any]]:
    """How to read each of the table's columns that the model or the mapping speaks of."""
    asked, found = reading(columns), dict[str, dict[str, Any]]()
    for name in asked if wanted is None else wanted:
        own, options = mapping.column(name), asked[name]
        settings, inputs = own.reading(), mapping.inputs(name, known)
        if inputs == (mapping.heading(name),):
            zero = options.negative_as_zero or own.negative_as_zero
            settings |= {"missing": (*options.missing, *own.missing), "negative_as_zero": zero}
            if own.recoding:
                settings |= {"type": "category", "negative_as_zero": False}
            else:
                settings = {"type": options.type, "levels": options.levels} | settings
        for column in inputs:
            found[column] = found.get(column, {}) | settings
    for name, own in mapping.columns.items():
        if name not in asked:
            earlier = found.get(name, {})
            missing = {"missing": (*earlier.get("missing", ()), *own.missing)}
            found[name] = earlier | own.reading() | missing
    # A unit is converted later. To the reader, it would make the cells in any other unreadable.
    return {name: {k: v for k, v in own.items() if k != "unit"} for name, own in found.items()}


def read_options(
    columns: Sequence[Column],
    mapping: Mapping,
    headings: Collection[str],
    options: ReadOptions,
    wanted: Collection[str] | None = None,
) -> ReadOptions:
    """Options that type only what the model needs, and read it as the model's study did.

    `wanted` names the columns that this table is to give, if not all.
    """
    asked = {
        name: own for name, own in reading(columns).items() if wanted is None or name in wanted
    }
    settings = cell_settings(columns, mapping, [*headings, *_formulas(columns, mapping)], asked)
    expected = {mapping.heading(name): own.expected_unit for name, own in asked.items()}
    typed = {
        own: ColumnOptions.checked(
            settings.get(own, {}) | {"expected_unit": expected.get(own)}, f"[columns.{own}]"
        )
        for name in asked
        for own in origins(columns, mapping, name, headings)
    }
    return options.model_copy(update={"columns": typed, "only": tuple(typed)})


def translated(
    columns: Sequence[Column],
    mapping: Mapping,
    table: Table,
    wanted: Sequence[Column],
    positions: Ints | None = None,
) -> Table:
    """The `wanted` among a model's columns and their inputs, in all rows or at some `positions`."""
    options, frame, records, written = reading(columns), {}, {}, {}
    for column in wanted:
        name, sources = column.name, origins(columns, mapping, column.name, table.records)
        own = _with_derived(table, _formulas(columns, mapping), sources)
        frame[name], records[name], written[name] = _column(
            column, options[name], mapping, own, sources
        )
    whole = Table(pd.DataFrame(frame, table.frame.index), table.rows, records, written=written)
    return whole if positions is None else _rows(whole, positions)


def _with_derived(table: Table, formulas: dict[str, str], wanted: Collection[str]) -> Table:
    for name, text in formulas.items():
        if name in wanted and name not in table.records:
            formula = parse(text, f'The derived column "{name}"', table.records)
            computed, span = with_span(formula, table.frame, spans=table.spans, coded=table.coded)
            values, record = read_column(computed.rename(name))
            table = replace(
                table,
                frame=pd.concat([table.frame, values], axis=1),
                records=table.records | {name: replace(record, span=span)},
                written={**table.written, name: partial(as_texts, values)},
            )
    return table


def _column(
    column: Column, options: ColumnOptions, mapping: Mapping, table: Table, sources: list[str]
) -> tuple[pd.Series, ColumnRecord, Any]:
    """Its values, their record, and a function that gives its cells as they were written."""
    name, own, heading = column.name, mapping.column(column.name), mapping.heading(column.name)
    if own.absent:  # a test that the table does not hold is not thereby a negative one
        nothing = pd.Series(np.nan, table.frame.index, name=name)
        blank = read_column(nothing, options.model_copy(update={"negative_as_zero": False}))
        return *blank, partial(as_texts, nothing)
    record = table.records.get(heading)
    if record:
        values, span, written = table.frame[heading], record.span, table.written[heading]
    else:
        formula = parse(heading, f"[columns.{name}]")
        values, span = with_span(formula, table.frame, spans=table.spans, coded=table.coded)
        written = partial(as_texts, values)
    unit = (record.unit or _unit_in_heading(column, heading, record.label)) if record else None
    if own.recoding:
        values, record, span = _recoded(values, record, own.recoding, column), None, None
    if not record or record.type != options.type:
        values, record = _read(values.rename(name), options)
    # What rests on an unreadable cell is a wrong entry too, and not a test left undone.
    parts = (record, *(table.records[source] for source in sorted(sources)))
    cells = {cell.position: cell for part in parts for cell in part.unreadable}
    unreadable = tuple(replace(cell, row=int(table.rows[at])) for at, cell in sorted(cells.items()))
    if cells:
        values = values.copy()
        values.iloc[list(cells)] = None
    record = replace(record, unit=unit, unreadable=unreadable, span=record.span or span)
    if own.mixed_units:
        values, record = converted(name, values, record, own.mixed_units, column.known_analyte())
    return values, record, written


def _unit_in_heading(column: Column, heading: str, label: str | None) -> str | None:
    """A unit that the model's own heading had is no news, even if the model did not believe it."""
    own = {split_unit(text)[1] for text in (column.name, column.label)}
    stated = (split_unit(text)[1] for text in (heading, label) if text)
    known = {unit.casefold() for unit in own if unit}
    return next((unit for unit in stated if unit and unit.casefold() not in known), None)


def _read(values: pd.Series, options: ColumnOptions) -> tuple[pd.Series, ColumnRecord]:
    """The study's codes for a blank belong to its own table, and a computed value is not one."""
    if options.type == "number" and isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object).replace({"no": "0", "yes": "1"})
    return read_column(values, options.model_copy(update={"missing": ()}))


def _recoded(
    values: pd.Series, record: ColumnRecord | None, levels: dict[str, str], column: Column
) -> pd.Series:
    for level in levels.values() if column.levels and not column.other else ():
        if level and match_level(level, column.variable().levels) is None:
            raise InputError(
                FileWords(
                    f'[columns.{column.name}]: the model has no level "{level}".',
                    f'The model\'s "{column.name}" has no level "{level}".',
                ),
                FileWords(
                    f"{suggestion(level, column.levels)} Write the table's value, =, and the "
                    f"model's.",
                    Message(suggestion(level, column.levels)),
                ),
                column=column.name,
            )
    cells = values.astype(object).map(as_text, na_action="ignore")
    coded = record and record.coded  # a file's own labels may be recoded by their codes
    codes = dict(zip(coded, coded.codes, strict=True)) if coded else {}
    found = {
        cell: match_level(cell, levels) or match_level(codes.get(cell), levels)
        for cell in cells.dropna().unique()
    }
    return cells.map({cell: cell if key is None else levels[key] for cell, key in found.items()})


def _rows(table: Table, positions: Ints) -> Table:
    place = np.full(len(table.frame), -1)
    place[positions] = np.arange(len(positions))
    records = {
        name: replace(
            record,
            unreadable=tuple(
                replace(cell, position=int(place[cell.position]))
                for cell in record.unreadable
                if place[cell.position] >= 0
            ),
            span=record.span and record.span.take(positions),
            unconverted=None if record.unconverted is None else record.unconverted[positions],
        )
        for name, record in table.records.items()
    }
    written = {name: partial(_texts, table, name, positions) for name in records}
    frame = table.frame.iloc[positions].reset_index(drop=True)
    return Table(frame, table.rows[positions], records, written=written)


def _texts(table: Table, name: str, positions: Ints) -> list[str]:
    return list(table.text(name).iloc[positions])
