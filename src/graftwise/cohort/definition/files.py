"""Know a table again in another folder, though the model holds neither its name nor its path."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from graftwise.cohort.definition.parts import READING, Content
from graftwise.cohort.folders import SUFFIXES, open_export, parts_of
from graftwise.errors import InputError
from graftwise.modelfile.definition import Place
from graftwise.tables import ReadOptions, TableFile
from graftwise.tables.cells import Cells

DEPTH = 3  # of folders within the one that is given


def _digest(name: str) -> str:
    return hashlib.sha256(name.strip().casefold().encode()).hexdigest()[:12]


def _stem(path: Path) -> str:
    name = path.name.lower()
    return name.removesuffix(next((end for end in SUFFIXES if name.endswith(end)), ""))


def place_of(path: Path, sheet: str | int | None) -> Place:
    return Place(
        file=_digest(_stem(path)), sheet=_digest(sheet) if isinstance(sheet, str) else None
    )


class ExportFolder:
    """Only what is listed in the folder can be found, so no model can lead out of it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @cached_property
    def _levels(self) -> list[list[Path]]:
        return [sorted(self.path.glob("/".join("*" * depth))) for depth in range(1, DEPTH + 1)]

    def matching(self, place: Place) -> list[Path]:
        """The nearest tables that bear that name, in any case and any format."""
        for level in self._levels:
            named = (path for path in level if _digest(_stem(path)) == place.file)
            if found := [path for path in named if path.is_file() or parts_of(path)]:
                return found
        return []


def sheet_in(path: Path, place: Place) -> str | None:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            names = CalamineWorkbook.from_filelike(file).sheet_names
    except (CalamineError, OSError):
        return None
    return next((name for name in names if _digest(name) == place.sheet), None)


class Preview:
    """A first look at a table: its headings, and what a few of its columns hold."""

    def __init__(self, path: Path, table: Content, content: Content) -> None:
        self.path = path
        reading = {key: table.get(key) or content.get(key) for key in READING}
        try:
            self._file: TableFile = open_export(path, ReadOptions.given(**reading, ask_later=True))
        except InputError as error:
            raise error.replace(cause=f"{path.name}: {error.cause}", file=path) from None
        self.names = self._file.names

    def heading(self, name: object) -> str | None:
        key = " ".join(str(name).split()).casefold()
        alike = (own for own in self.names if own.casefold() == key)
        return str(name) if name in self.names else next(alike, None)

    def read(self, names: Sequence[str]) -> Iterator[list[Cells]]:
        try:
            for _, columns in self._file.read([self.heading(name) or name for name in names]):
                yield list(columns)
        except InputError as error:
            raise error.replace(cause=f"{self.path.name}: {error.cause}", file=self.path) from None
