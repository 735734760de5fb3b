"""A model's columns, made from another hospital's, and checked before anything is scored."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from graftwise.errors import InputError, Message, Setting, listing, suggestion
from graftwise.formulas import parse, with_span
from graftwise.intake.reading import plausible_values, sources
from graftwise.intake.rows import StudyRows
from graftwise.modelfile.columns import Column, with_sources
from graftwise.modelfile.inputs import InputColumn, enter, lacking, reading
from graftwise.modelfile.model import Model
from graftwise.modelfile.prediction import Prediction, score_patients
from graftwise.prepare.variables import RARE
from graftwise.study.external.mapping import Mapping
from graftwise.tables import ColumnOptions, ColumnRecord, Table, match_level, read_column
from graftwise.tables.levels import as_text, as_texts

NEEDED = Message(
    "A validation needs every predictor, and imputes none that is absent. Say where it is in a ",
    Setting(("map",), words="mapping"),
    ' file (from = "..." under [columns.NAME]), or build a model on the columns that both tables '
    "have.",
)


def assess(model: Model, mapping: Mapping, rows: StudyRows) -> Prediction:
    """The model's risks for these rows. Its `table` has the model's names for the columns."""
    table = _as_the_model_asks(model, mapping, rows)
    spare = [name for name in rows.table.records if name not in table.records]
    if absent := lacking(model.columns, table, spare):
        raise absent[0].replace(others=[*absent[1:], InputError(NEEDED)])
    entries = enter(model.columns, table, _units(model, mapping), strict=True)
    if faults := [fault for fault in map(_fault, model.columns, entries) if fault]:
        raise faults[0].replace(others=faults[1:])
    return score_patients(model.parameters, model.columns, table, entries)


def _units(model: Model, mapping: Mapping) -> dict[str, str]:
    """A unit may be given under either name of a column."""
    units = {
        name: mapping.column(name).unit or mapping.column(mapping.column(name).source or name).unit
        for name in reading(model.columns)
    }
    return {name: unit for name, unit in units.items() if unit}


def _as_the_model_asks(model: Model, mapping: Mapping, rows: StudyRows) -> Table:
    table, frame, records = rows.table, {}, {}
    written: dict[str, Callable[[], list[str]]] = {}
    place = np.full(len(table.frame), -1)
    place[rows.positions] = np.arange(len(rows.positions))
    named = with_sources(model.columns)
    for name, options in reading(model.columns).items():
        own = mapping.column(name)
        if not (inputs := mapping.inputs(name, table.records)):
            continue
        if plain := inputs == (own.source or name,):
            values, record = table.frame[inputs[0]], table.records[inputs[0]]
            span = record.span
        else:
            formula = parse(own.source or "", f"[columns.{name}]")
            values, span = with_span(
                formula, plausible_values(table, rows.settings), spans=table.spans
            )
            record = None
        shown = table.text(inputs[0]) if plain and not own.recoding else values
        if own.recoding:
            values, record, span = _recoded(values, own.recoding, named[name]), None, None
        if not record or record.type != options.type:
            values, record = _read(values.rename(name), options)
        # What rests on an unreadable cell is a wrong entry too, and not a test left undone.
        origins = [table.records[n] for n in sorted(sources(inputs, table, rows.settings))]
        cells = {cell.position: cell for r in (record, *origins) for cell in r.unreadable}
        unreadable = tuple(
            replace(cell, position=int(place[at]), row=int(table.rows[at]))
            for at, cell in sorted(cells.items())
            if place[at] >= 0
        )
        frame[name] = values.iloc[rows.positions].reset_index(drop=True)
        frame[name].iloc[[cell.position for cell in unreadable]] = None
        span = record.span or span
        records[name] = replace(
            record, unreadable=unreadable, span=span and span.take(rows.positions)
        )
        written[name] = partial(as_texts, shown.iloc[rows.positions])
    typed = pd.DataFrame(frame, index=range(len(rows.positions)))
    return Table(typed, rows.numbers, records, written=written)


def _read(values: pd.Series, options: ColumnOptions) -> tuple[pd.Series, ColumnRecord]:
    """The study's codes for a blank belong to its own table, and a computed value is not one."""
    if options.type == "number" and isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(object).replace({"no": "0", "yes": "1"})
    return read_column(values, options.model_copy(update={"missing": ()}))


def _recoded(values: pd.Series, levels: dict[str, str], column: Column) -> pd.Series:
    for level in levels.values() if column.levels and not column.other else ():
        if level and match_level(level, column.levels) is None:
            raise InputError(
                f'[columns.{column.name}]: the model has no level "{level}".',
                f"{suggestion(level, column.levels)} Write the table's value, =, and the model's.",
                column=column.name,
            )
    cells = values.astype(object).map(as_text, na_action="ignore")
    found = {cell: match_level(cell, levels) for cell in cells.dropna().unique()}
    return cells.map({cell: cell if key is None else levels[key] for cell, key in found.items()})


def _fault(column: Column, entry: InputColumn) -> InputError | None:
    """Why a column as a whole cannot be what the model means by it."""
    name, odd = column.name, np.zeros(len(entry.values), bool)
    flags = [flag for flag in entry.flags if flag.withheld or column.levels]
    for flag in flags:
        odd[flag.rows] = True
    usable = entry.values[~odd & ~entry.empty & ~np.isnan(entry.values)]
    if not len(usable) and not odd.any():
        return InputError(f'"{name}" is blank in every row.', NEEDED, column=name)
    # Codes 1 and 2 for a model of 0 and 1: half are unknown, and the other half would be misread.
    coded = column.ordered and len(np.unique(usable)) < len(column.levels) and odd.sum() >= RARE
    pooled = column.other and len(usable)
    if not coded and (odd.sum() <= len(usable) or pooled):
        return None
    flag = max(flags, key=lambda flag: len(flag.rows))
    mend = (
        f"Under [columns.{name}] in a mapping file, give the model's level for each of the "
        'table\'s, as in levels = { 2 = "..." }, or a formula as from = "...".'
        if column.levels
        else f"Give its unit, or a formula, under [columns.{name}] in a mapping file."
    )
    shown = listing(dict.fromkeys(flag.values), 4)
    found = f"in {odd.sum():,} rows, {shown} {flag.problem}"
    return InputError(f'"{name}" is not as the model had it: {found}.', mend, column=name)
