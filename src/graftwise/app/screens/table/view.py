"""All that the Table screen shows of a study's file."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from graftwise.app import readings
from graftwise.app.screens.table import options
from graftwise.app.workspace import TABLE, StudyFolder
from graftwise.errors import InputError
from graftwise.settings.study import section
from graftwise.tables import ColumnRecord, Table
from graftwise.tables.kept import stamp
from graftwise.tables.levels import as_text
from graftwise.tables.outline import Outline, outline
from graftwise.tables.settings import FileSettings, ReadOptions

ROWS, COLUMNS = 6, 250
_LAYOUT = ("encoding", "sheet", "separator")


class Column(NamedTuple):
    name: str
    record: ColumnRecord
    cells: list[str | None]  # None for one that could not be read


@dataclass
class View:
    """Without a `table`, the `faults` say why. With one, they are those of single columns."""

    file: Path | None = None
    outline: Outline | None = None
    table: Table | None = None
    names: list[str] = field(default_factory=list)  # the file's own columns
    faults: list[InputError] = field(default_factory=list)

    @property
    def columns(self) -> Iterator[Column]:
        assert self.table
        for name in self.names[:COLUMNS]:
            record, values = self.table.records[name], self.table.frame[name].iloc[:ROWS]
            lost = {cell.position for cell in record.unreadable[:ROWS]}
            cells = [None if place in lost else _cell(own) for place, own in enumerate(values)]
            yield Column(name, record, cells)

    @property
    def remarks(self) -> list[tuple[str, ColumnRecord]]:
        """The columns of which there is something to say, those that lost cells first."""
        assert self.table
        records = ((name, self.table.records[name]) for name in self.names)
        noted = [(name, own) for name, own in records if own.notes or own.unreadable]
        return sorted(noted, key=lambda pair: not pair[1].unreadable)


def upload_view(file: Path, read: Callable[[], Table]) -> View:
    """Of a file that belongs to no study: the table that `read` gives, or why it gives none."""
    try:
        table = read()
    except InputError as error:
        return View(file, faults=[*error.each])
    return View(file, table=table, names=list(table.records))


def reading_values(view: View, reading: FileSettings) -> dict[str, Any]:
    """What `file_reading.html` needs to show how such a file is read."""
    assert view.file
    with suppress(InputError):  # it is among the view's faults
        view.outline = outline(view.file, reading.read_options())
    stored = options.as_fields(reading.model_dump(mode="json", exclude_defaults=True))
    return {"view": view, "stored": stored, "choices": options.CHOICES}


def table_file(study: StudyFolder) -> Path | None:
    """The study's table, even if its dictionary or another part is at fault."""
    try:
        return study.located()[1]
    except InputError as error:
        named = section(study.content(), "data").get("file")
        if error.setting == TABLE or not isinstance(named, str):
            return None
    path = study.path / named
    return path.resolve() if study.workspace.holds(path) and path.is_file() else None


def view_of(study: StudyFolder) -> View:
    view = View(table_file(study))
    try:
        view.table, settings, faults = readings.reading_of(study)
        view.faults += faults.values()
        records = view.table.records
        own = (name for name in records if records[name].described.role != "summary")
        view.names = [name for name in own if name not in settings.derived]
    except InputError as error:
        view.faults += error.each
    if view.file:
        data, given = section(study.content(), "data"), {}
        for key in _LAYOUT:
            with suppress(InputError):  # it is among the faults
                given[key] = getattr(ReadOptions.given(**{key: data.get(key)}), key)
        with suppress(InputError):
            view.outline = _outline(view.file, stamp(view.file), **given)
    return view


@lru_cache(8)
def _outline(file: Path, version: object, **given: object) -> Outline:
    return outline(file, ReadOptions.given(**given))


def _cell(value: object) -> str:
    if isinstance(value, pd.Timestamp):
        return f"{value.day} {value:%b %Y %H:%M}".removesuffix(" 00:00")
    if isinstance(value, float) and not pd.isna(value):
        return f"{value:.12g}"
    return "" if pd.isna(value) else as_text(value)
