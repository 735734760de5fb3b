"""Read a study's table by its dictionary. The study's own settings stand above it.

A data dictionary may be in any format that a table can. Your own `[columns]` overrule it. A run
keeps a copy in `private/`, and its study file lists the levels that were used.

A choice labelled "Unknown" or the like is a blank. Choices have no order, unless the dictionary
calls them ordinal, you give a `direction`, or their labels are plainly a scale, such as none, mild
and severe. If a column does not hold the dictionary's codes, or a known test's values cannot be in
the dictionary's unit, that entry is not applied, and the report says so.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from graftwise._paths import user_path
from graftwise._types import Bools
from graftwise._words import counted
from graftwise.errors import InputError, listing
from graftwise.intake.dictionary import levels as choices
from graftwise.intake.dictionary import redcap
from graftwise.intake.dictionary.logic import HIDDEN, hidden_rows
from graftwise.intake.dictionary.plain import plain_entries
from graftwise.intake.dictionary.sheet import DICTIONARY, Entry, read_sheet
from graftwise.intake.reading import Source, read_columns, read_data, with_derived
from graftwise.settings.columns import ColumnSettings
from graftwise.settings.study import Settings
from graftwise.tables import Table, load_table
from graftwise.tables.levels import CodedLevels

MISFIT = "The dictionary's codes do not fit its values, so they were not used."


@dataclass
class _Column:
    """One column's entry, and what it comes to for the cells that the table has."""

    entry: Entry
    settings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    hidden: Bools | None = None  # blank because the field was not shown
    unanswered: Bools | None = None  # a box of a group for which no answer was given


def read_described(
    data: Source, settings: Settings, also: Collection[str] = ()
) -> tuple[Table, Settings]:
    """A study's table, and its settings with whatever its dictionary adds. See `read_data`."""
    if not settings.data.dictionary:
        return read_data(data, settings, also), settings
    sheet = read_sheet(user_path(settings.data.dictionary))
    written = load_table(data, settings.data.read_options(only=(), ask_later=True))
    is_redcap = redcap.is_redcap(sheet)
    entries = (redcap.redcap_entries if is_redcap else plain_entries)(sheet, list(written.records))
    columns = _settled(entries, written, settings)
    if all(name.startswith("redcap_") for name in columns):
        raise InputError(
            f"The dictionary describes none of the table's columns: {listing(written.records, 4)}.",
            "Check that it belongs to this table. From REDCap, export raw data, not labels.",
            setting=DICTIONARY,
        )
    content = settings.model_dump(exclude_unset=True)
    for name, column in columns.items():
        if column.settings:
            content.setdefault("columns", {}).setdefault(name, {}).update(column.settings)
    if is_redcap:
        content["data"] |= _roles(redcap.record_id(sheet), written, settings)
    settings = Settings.checked(content, "The study with its dictionary")
    table = _described(read_columns(data, settings, also), columns, entries)
    return with_derived(table, settings), settings


def _roles(record: str, written: Table, settings: Settings) -> dict[str, str]:
    """A record id that never repeats is not named, since another identifier may."""
    roles, group = {}, redcap.DATA_ACCESS_GROUP
    if record in written.records and written.text(record).duplicated().any():
        roles["patient"] = settings.data.patient or record
    if group in written.records and written.text(group).replace("", None).nunique() > 1:
        roles["centre"] = settings.data.centre or group
    return roles


def _settled(
    entries: Mapping[str, Entry], written: Table, settings: Settings
) -> dict[str, _Column]:
    columns = {name: _Column(entry) for name, entry in entries.items() if name in written.records}
    codes: dict[str, pd.Series] = {}
    levels: dict[str, CodedLevels] = {}
    for name, column in columns.items():
        own, cells = settings.column(name), written.text(name).str.strip()
        levels[name], missing = choices.split_choices(column.entry)
        if added := [code for code in missing if not _spoken_for(code, own)]:
            column.settings["missing"] = (*own.missing, *added)
        missing = (*added, *settings.missing_words(name))
        codes[name] = choices.known_codes(cells, levels[name], missing)
        if levels[name] and not choices.fits(column.entry, cells, codes[name], missing):
            column.notes += [MISFIT] if len(levels[name]) > 1 else []
            levels[name] = CodedLevels(())
            codes[name] = choices.known_codes(cells, levels[name], missing)
        if reasons := column.entry.unanswered_if:
            ticked = np.any([written.text(box).str.strip().eq("1") for box in reasons], axis=0)
            column.unanswered = ticked & codes[name].ne("1").to_numpy()
            codes[name] = codes[name].mask(column.unanswered)
    for name, column in columns.items():
        entry, own = column.entry, settings.column(name)
        if entry.shown_if and name != settings.outcome.column:
            hidden = hidden_rows(entry.shown_if, codes, len(written.frame))
            if (hidden := hidden & written.text(name).str.strip().eq("").to_numpy()).any():
                column.hidden, codes[name] = hidden, codes[name].mask(hidden, HIDDEN)
        measured = own.plausible or own.cut_points or own.unit or own.reference
        if entry.described.role and not own.known_at_prediction:  # its choices may name people
            column.settings.clear()
        elif measured or own.negative_as_zero or own.type not in (None, "category"):
            continue
        elif levels[name]:
            hides = column.hidden is not None
            column.settings |= choices.level_settings(entry, levels[name], own, hides)
        elif not own.column_options().kind:
            column.settings |= choices.type_setting(entry, codes[name][codes[name] != HIDDEN])
    return columns


def _spoken_for(code: str, own: ColumnSettings) -> bool:
    real = own.real_values == "all" or code in {f"{value:g}" for value in own.real_values}
    return real or code in own.missing or own.is_level(code)


def _described(table: Table, columns: Mapping[str, _Column], entries: Mapping[str, Entry]) -> Table:
    """Labels and units count as the file's own, so a unit that the values belie is not applied."""
    frame, records = table.frame.copy(deep=False), dict(table.records)
    uses = Counter(column.entry.label for column in columns.values())
    for name, column in columns.items():
        entry, record, values, notes = column.entry, records[name], frame[name], column.notes
        if column.unanswered is not None and column.unanswered.any():
            values = values.mask(column.unanswered)
            why = "were read as missing, since the group of boxes was marked as not known"
            notes.append(counted(column.unanswered.sum(), why))
        if column.hidden is not None and choices.DOES_NOT_APPLY in (record.coded or ()):
            values = values.mask(column.hidden, choices.DOES_NOT_APPLY)
            why = f'were read as "{choices.DOES_NOT_APPLY}", since the form did not show the field'
            notes.append(counted(column.hidden.sum(), why, "blank"))
        elif column.hidden is not None:
            why = "were left as they are, though the form did not show the field"
            notes.append(counted(column.hidden.sum(), why, "blank"))
        frame[name] = values
        label = f"{entry.label} ({name})" if entry.label and uses[entry.label] > 1 else entry.label
        records[name] = replace(
            record,
            label=label or record.label,
            unit=record.unit or (entry.unit if record.type == "number" else None) or None,
            missing=int(values.isna().sum()) - len(record.unreadable),
            notes=(*record.notes, *notes),
            described=replace(
                entry.described,
                inputs=_reached(entry.described.inputs, entries, "inputs"),
                recorded_with=_reached(
                    (*entry.described.inputs, *entry.described.recorded_with),
                    entries,
                    "inputs",
                    "recorded_with",
                ),
            ),
        )
    return replace(table, frame=frame, records=records)


def _reached(start: tuple[str, ...], entries: Mapping[str, Entry], *links: str) -> tuple[str, ...]:
    """These columns, and all that they rest on in turn, whether or not the table has them."""
    found = list(dict.fromkeys(start))
    for name in found:
        for link in links if name in entries else ():
            further = dict.fromkeys(getattr(entries[name].described, link))
            found += [other for other in further if other not in found]
    return tuple(found)
