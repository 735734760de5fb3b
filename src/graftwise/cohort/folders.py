"""Find a table in a folder of exports. It is one file, or a folder of Parquet parts."""

import gzip
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from graftwise._paths import user_path
from graftwise.errors import InputError
from graftwise.tables import ReadOptions, TableFile, open_table
from graftwise.tables.cells import Cells
from graftwise.tables.files import naming_file
from graftwise.tables.grid import Batch, FileColumn, Notes, Piece
from graftwise.tables.text_file import GZIP
from graftwise.tables.typed_files import LongParquet

SUFFIXES = (".parquet", ".csv", ".csv.gz", ".tsv", ".tsv.gz", ".txt", ".xlsx", ".xls", ".ods")
_HEADER_BYTES = 1 << 16


def find(folder: Path, name: str) -> Path | None:
    """A table by its name. Without a suffix, it may have any case, or lie in MIMIC-IV's hosp/."""
    if (path := folder / user_path(name)).is_file():
        return path
    for place in (folder, folder / "hosp"):
        found = {own.name.lower(): own for own in place.glob("*")}
        for suffix in (*SUFFIXES, ""):
            own = found.get(name.lower() + suffix)
            if own and ((suffix and own.is_file()) or parts_of(own)):
                return own
    return None


def parts_of(path: Path) -> list[Path]:
    """The Parquet files in a folder, without the working files of the program that wrote them."""
    found = sorted(path.rglob("*.parquet")) if path.is_dir() else []
    return [
        part
        for part in found
        if part.is_file() and not any(step[0] in "._" for step in part.relative_to(path).parts)
    ]


def has_rows(path: Path) -> bool:
    """False for a header alone, as a database writes for a table that it does not use."""
    import pyarrow.parquet as pq

    try:
        if path.is_dir():
            return any(map(has_rows, parts_of(path)))
        with path.open("rb") as file:
            start = file.read(_HEADER_BYTES)
        if start.startswith(b"PAR1"):
            return bool(pq.read_metadata(path).num_rows)
        if start.startswith(GZIP):
            with gzip.open(path) as unpacked:
                start = unpacked.read(_HEADER_BYTES)
    except (OSError, EOFError, ValueError):
        return True  # reading it will name the fault
    is_text = path.suffix.lower() in (".csv", ".tsv", ".txt", ".gz")
    return not is_text or len(start) == _HEADER_BYTES or len(start.strip().splitlines()) > 1


def open_export(path: Path, options: ReadOptions) -> TableFile:
    if path.is_dir():
        return ParquetParts(path)
    with naming_file(path), path.open("rb") as file:
        first = file.readline(_HEADER_BYTES)
    if (
        first.lower().startswith(b"concept_id\tconcept_name\t")
        and first.isascii()
        and not options.encoding
    ):
        return AthenaConcepts(path, first.decode().split())
    return open_table(path, options)


class AthenaConcepts:
    """OMOP's concepts as Athena gives them: parted by tabs, with quotation marks as plain text."""

    def __init__(self, path: Path, names: list[str]) -> None:
        self._path, self.names, self.notes = path, names, Notes()
        self.separator: str | None = "\t"

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        from pyarrow import csv

        parse = csv.ParseOptions(delimiter="\t", quote_char=False)
        texts = dict.fromkeys(names, pa.string())
        convert, done = csv.ConvertOptions(column_types=texts, include_columns=list(texts)), 1
        try:
            for batch in csv.open_csv(self._path, parse_options=parse, convert_options=convert):
                rows, done = done + 1 + np.arange(len(batch)), done + len(batch)
                yield rows, [Cells.from_arrow(batch[name]) for name in names]
        except pa.ArrowException as error:
            cause = f"The vocabulary cannot be read ({error})."
            raise InputError(cause, "Download it again.", file=self._path) from error

    def pieces(self, notes: Notes) -> Iterator[Piece]:
        for rows, columns in self.read(self.names):
            named = zip(self.names, columns, strict=True)
            yield Piece({n: FileColumn(n, pd.Series(own.written())) for n, own in named}, rows)


class ParquetParts:
    """A `TableFile` in several files, as Spark and BigQuery write one. Its rows count on."""

    def __init__(self, folder: Path) -> None:
        if (folder / "_delta_log").exists():
            cause = "It is a Delta table, whose files also hold rows that have been replaced."
            raise InputError(cause, "Export it as plain Parquet or CSV.", file=folder)
        self.notes = Notes()
        self.separator: str | None = None
        paths = list(filter(has_rows, parts_of(folder)))
        if not paths:
            raise InputError("The table is empty.", "Check that this is the right folder.")
        self._parts = list(map(LongParquet, paths))
        self.names = self._parts[0].names
        for path, part in zip(paths, self._parts, strict=True):
            if set(part.names) != set(self.names):
                cause = f"{path.name} has other columns than {paths[0].name}."
                raise InputError(cause, "Keep only the parts of one table here.", file=path)

    def read(self, names: Sequence[str]) -> Iterator[Batch]:
        done = 0
        for part in self._parts:
            before = done
            for rows, columns in part.read(names):
                done += len(rows)
                yield before + rows, columns

    def pieces(self, notes: Notes) -> Iterator[Piece]:
        done = 0
        for part in self._parts:
            before = done
            for columns, rows in part.pieces(notes):
                done += len(rows)
                yield Piece(columns, before + rows)
