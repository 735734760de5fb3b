"""Read a study's table, and add the columns that it derives."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from graftwise._paths import user_path
from graftwise.errors import InputError, Setting, concerning, suggestion
from graftwise.formulas import Formula, parse, with_span
from graftwise.intake.analytes import named_analyte
from graftwise.modelfile import mixed_units
from graftwise.settings.columns import ColumnSettings
from graftwise.settings.study import Settings
from graftwise.tables import ColumnRecord, Table, load_table, read_column
from graftwise.tables.kept import KeptFile
from graftwise.tables.levels import as_texts
from graftwise.tables.records import Described

Source: TypeAlias = Path | KeptFile | pd.DataFrame
_ONCE_FRACTIONS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".sas7bdat", ".xpt")


def _texts(content: object) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict | list | tuple):
        for part in content.values() if isinstance(content, dict) else content:
            yield from _texts(part)


def _mentioned(settings: Settings) -> set[str]:
    """Every name that the study may use as a column, alone or in a formula."""
    parts = {"outcome", "follow_up", "derived", "filters", "beat", "validation", "analyses"}
    names = {settings.data.centre or "", *settings.data.timing, settings.data.moment or ""}
    for text in _texts([settings.model_dump(include=parts), settings.models.start_from]):
        names.add(text)
        with suppress(InputError):  # a label, or a fault that is reported where it is used
            names.update(parse(text, "").columns)
    listed = (*names, *settings.data.predictors, *settings.data.markers)
    return names | set(filter(None, map(settings.data.source_of, listed)))


def table_source(data: pd.DataFrame | str | os.PathLike[str]) -> pd.DataFrame | Path:
    """What a user gave as a table: its path, or a copy of the frame, which they may yet change."""
    if not isinstance(data, pd.DataFrame | str | os.PathLike):
        raise InputError(f"Give a pandas frame or a file's path, not a {type(data).__name__}.")
    return data.copy() if isinstance(data, pd.DataFrame) else user_path(data)


def read_data(data: Source, settings: Settings, also: Collection[str] = ()) -> Table:
    """`also` names columns that will be used, though the settings do not mention them."""
    return with_derived(read_columns(data, settings, also), settings)


def read_columns(data: Source, settings: Settings, also: Collection[str]) -> Table:
    """The table's own columns, without those that the study derives."""
    file, used = settings.data, {*_mentioned(settings), *also}
    options = file.read_options(
        columns={name: own.column_options() for name, own in settings.columns.items()},
        skip=tuple({*file.drop, file.patient or ""} - used),
        dates_used=tuple(used),
        ask_later=True,
        needed=(*file.predictors, *file.markers, *used) if file.predictors else None,
    )
    table = load_table(data, options)
    suffix = "" if isinstance(data, pd.DataFrame) else Path(data).suffix.lower()
    if settings.format == 1 and suffix in _ONCE_FRACTIONS:
        _refuse_fractions(table, settings)
    for name, own in settings.columns.items():
        if own.mixed_units and name in table.records and name not in options.skip:
            table = in_one_unit(table, name, own)
        elif own.mixed_units and (name in settings.derived or settings.data.source_of(name)):
            cause = f'"{name}" is worked out from other columns, so it takes no conversion.'
            mend = "Convert the columns that it comes from."
            raise InputError(cause, mend, column=name, setting=mixed_units.setting(name))
    return table


def in_one_unit(table: Table, name: str, own: ColumnSettings) -> Table:
    """The table with one column converted as its `mixed_units` says."""
    rule, record = own.mixed_units, table.records[name]
    if not rule or record.type == "empty":
        return table
    analyte = named_analyte(name, record, own)
    frame = table.frame.copy(deep=False)
    frame[name], record = mixed_units.converted(name, frame[name], record, rule, analyte)
    if analyte and own.unit and not mixed_units.is_unit(analyte, own.unit, rule.to):
        cause = f'"{name}" is converted to {rule.to}, but its unit is given as {own.unit}.'
        setting = Setting(("columns", name, "unit"), rule.to)
        raise InputError(cause, "Make the two agree.", column=name, setting=setting)
    return replace(table, frame=frame, records=table.records | {name: record})


def _refuse_fractions(table: Table, settings: Settings) -> None:
    """A study of format 1 was written for a reader that took these files' 30% as 0.3."""
    used = _mentioned(settings)
    for name, record in table.records.items():
        own = settings.column(name)
        if record.unit == "%" and (name in used or own.cut_points or own.plausible):
            raise InputError(
                f'"{name}" holds percentages. This study file is from a release that could read '
                "30% as 0.3, and it is now 30.",
                "Write the column's formulas, cut-points and ranges in percent, and then set "
                "format = 2.",
                column=name,
                setting=Setting(("format",), 2),
            )


def with_derived(table: Table, settings: Settings) -> Table:
    """The table with the columns that the study derives."""
    table = _with_summaries_named(table, settings)
    for name, text in settings.derived.items():
        with concerning("derived", name):
            if name in table.records:
                cause = f'The table already has a column "{name}".'
                raise InputError(cause, "Derive it under a new name.", column=name)
            table = derive(table, name, settings, _formula(name, text, table))
    return table


def derived_afresh(table: Table, settings: Settings) -> Table:
    """The table with its derived columns worked out again, now that their inputs have changed."""
    given = {name: own for name, own in table.records.items() if name not in settings.derived}
    return with_derived(replace(table, frame=table.frame[list(given)], records=given), settings)


def _with_summaries_named(table: Table, settings: Settings) -> Table:
    """A blank column for each summary that the study names, such as crp_max, until it is taken."""
    data = settings.data
    if len(data.take) < 1 + (data.main in data.take):
        return table
    named = {*_mentioned(settings), *data.predictors, *data.markers, *data.drop, *settings.columns}
    numbers = {name for name, record in table.records.items() if record.type == "number"}
    new = [n for n in sorted(named - {*table.records}) if data.source_of(n) in numbers]
    record = ColumnRecord("empty", missing=len(table.frame), described=Described(role="summary"))
    return replace(
        table,
        frame=table.frame.assign(**dict.fromkeys(new, float("nan"))),
        records=table.records | dict.fromkeys(new, record),
        written={**table.written, **dict.fromkeys(new, lambda: [""] * len(table.frame))},
    )


def _formula(name: str, text: str, table: Table) -> Formula:
    return parse(text, f'The derived column "{name}"', table.records)


def plausible_values(table: Table, settings: Settings) -> pd.DataFrame:
    """What formulas see: the table, with blanks for values outside a declared plausible range."""
    frame = table.frame.copy(deep=False)
    for name, own in settings.columns.items():
        if own.plausible and name in frame and frame[name].dtype.kind == "f":
            frame[name] = frame[name].where(frame[name].between(*own.plausible))
    return frame


def derive(table: Table, name: str, settings: Settings, formula: Formula) -> Table:
    """The table with one more column."""
    frame = plausible_values(table, settings)
    column, span = with_span(formula, frame, spans=table.spans, coded=table.coded)
    values, record = read_column(column.rename(name), settings.column(name).column_options())
    record = replace(record, notes=(f"Derived as {formula.text}.", *record.notes))
    if record.type == "category" and not record.coded:  # a choice between columns keeps their codes
        theirs = (table.records[source].coded for source in formula.columns)
        same = (own for own in theirs if own == tuple(values.cat.categories))
        record = replace(record, coded=next(same, None) if _chooses(formula) else None)
    if span and record.type == "number":
        record = replace(record, span=span.where(span.wide, values.to_numpy()))
    return replace(
        table,
        frame=pd.concat([table.frame, values], axis=1),
        records=table.records | {name: record},
        written={**table.written, name: partial(as_texts, values)},
    )


def _chooses(formula: Formula) -> bool:
    return formula.tree.operation in ("Column", "If", "coalesce")


def sources(names: Collection[str], table: Table, settings: Settings) -> set[str]:
    """These columns, and all from which they are derived."""
    found = set(names)
    for name, text in reversed(settings.derived.items()):
        if name in found:
            found.update(_formula(name, text, table).columns)
    return found


def in_use(table: Table, settings: Settings) -> list[str]:
    """The columns that may be predictors, or that the study reads for anything else."""
    read = sources(
        {*_mentioned(settings), *settings.data.markers, *settings.derived}, table, settings
    )
    known = {name: own.known_at_prediction for name, own in settings.columns.items()}
    summarised = {settings.data.source_of(name) for name, is_known in known.items() if is_known}
    later = {name for name, is_known in known.items() if is_known is False} - summarised
    offered = set(filter(settings.data.offers, table.records)) - later
    return [name for name in table.records if name in read or name in offered]


def require(table: Table, name: str | None, purpose: str, path: tuple[str, ...] = ()) -> None:
    """Refuse a name that is not a column's. `path` is that of the setting that gave the name."""
    if name is not None and name not in table.records:
        raise InputError(
            f'There is no column "{name}" for {purpose}.',
            suggestion(name, table.records),
            column=name,
            setting=Setting(path) if path else None,
        )
