"""The text of a CSV or TSV file to rows, and rows to a grid of cells.

The separator is found here, and not by CleverCSV. In place of `_separator`, its version 0.8.5
failed 2 of 122 tests of reading: it splits a single column at its decimal commas, or at the spaces
in a remark. It also took 30 ms for 200 lines against 1.3 ms, and 0.26 s to import.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from graftwise.errors import InputError
from graftwise.tables import limits
from graftwise.tables.cells import Cells
from graftwise.tables.grid import Grid
from graftwise.tables.settings import ReadOptions

SEPARATORS = "\t;|,"  # On a tie the comma loses: it is the one that also stands inside cells.
_COMMA_NUMBER = re.compile(r"[<>= +-]*[\d.]*,\d+[^,;\t|]*")
_SAMPLE = 200
_BATCH_CELLS = 200_000

Row = tuple[int, list[str]]  # the number of the line on which it starts, and its cells


@dataclass(frozen=True)
class EvenRows:
    """Rows of one line each and of one width, held as Arrow's columns."""

    first_line: int
    table: Any

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, part: slice) -> "EvenRows":
        start, stop, _ = part.indices(len(self))
        return EvenRows(self.first_line + start, self.table.slice(start, stop - start))

    def __iter__(self) -> Iterator[Row]:
        rows = zip(*(column.to_pylist() for column in self.table.columns), strict=True)
        return enumerate(map(list, rows), self.first_line)


Stretch = list[Row] | EvenRows


class StrayQuote(Exception):
    """Text follows a closing quotation mark, or one is never closed."""


def find_dialect(text: str, options: ReadOptions) -> tuple[str, bool]:
    """From the start of a file: the separator, and whether spaces after it are padding."""
    sample = list(islice(lines_of(text), _SAMPLE))
    start = " ".join(sample[:3]).lstrip().casefold()
    if start.startswith(("<!doctype", "<html", "<?xml", "<table", "%pdf", '{"', '[{"')):
        raise InputError(
            "The file is a web page, PDF, XML or JSON and not a plain table, whatever its name.",
            "Open it in a spreadsheet, and save it as CSV or xlsx.",
        )
    hint = re.fullmatch(r'"?sep=(.)"?[,;\s]*', sample[0], re.IGNORECASE) if sample else None
    sample = sample[(options.header_row or 1) - 1 :] or sample
    separator = options.separator or (hint[1] if hint else _separator(sample))
    return separator, separator == " " or any(f'{separator} "' in line for line in sample)


def lines_of(text: str) -> Iterator[str]:
    """Unlike `str.splitlines`, this ends a line only at a carriage return or a line feed."""
    return io.StringIO(text, newline="")


def _separator(sample: list[str]) -> str:
    """The mark that parts the most lines into the same number of clean cells."""
    lines = [line[:100_000] for line in sample if line.strip()]
    # Quoted cells may hold anything, so they have no say.
    lines = re.sub(r'"[^"]*"', "q", "".join(lines)).splitlines()
    scores = {}
    for separator in SEPARATORS:
        rows = [line.split(separator) for line in lines]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if 2 * widths.total() < min(len(rows), 8) or not widths:
            continue
        others = set(SEPARATORS) - {separator}
        cells = [cell for row in rows for cell in row[:50]]
        clean = sum(others.isdisjoint(c) or bool(_COMMA_NUMBER.fullmatch(c)) for c in cells)
        scores[separator] = (widths.total() + max(widths.values())) / len(rows) + clean / len(cells)
    if not scores:
        spaced = {len(line.split()) for line in lines[1:]}
        is_table = len(spaced) == 1 and 0 <= min(spaced) - len(lines[0].split()) <= 1
        figures = all(re.search(r"(?:^| )-?[\d.]+(?: |$)", line) for line in lines[1:])
        return " " if is_table and min(spaced) > 2 and figures else ","
    best = max(scores, key=scores.__getitem__)
    with_commas = [line for line in lines if "," in line]
    if best == "," and "," not in lines[0] and all(map(_COMMA_NUMBER.fullmatch, with_commas)):
        return ";"  # One column of decimal commas.
    return best


def split_rows(
    lines: Iterable[str], separator: str, padded: bool, strict: bool, above: int = 0
) -> Iterator[Row]:
    """If `strict`, a stray quotation mark raises `StrayQuote`. If not, no cell may span lines.

    `above` counts the file's lines that come before these.
    """
    end, length = above, 0

    def measured() -> Iterator[str]:
        """A row may run over many lines, within quotation marks."""
        nonlocal length
        for line in lines:
            if (length := length + len(line)) > limits.LINE:
                limits.check_line(end + 1, length)
            yield line

    reader = csv.reader(measured(), delimiter=separator, skipinitialspace=padded, strict=strict)
    try:
        for row in reader:
            start, end, length = end + 1, above + reader.line_num, 0
            if len(row) > limits.COLUMNS:
                limits.check_shape(1, len(row))
            if end > start and (not strict or _swallowed_rows(row, separator, end - start)):
                raise open_quote(start)
            yield start, row
    except csv.Error as error:
        if strict:
            raise StrayQuote from error
        raise InputError(
            f"Line {end + 1} has a cell past the limit of {csv.field_size_limit():,} characters.",
            'Shorten it, or close the quotation mark (") that opens it.',
            row=end + 1,
        ) from error


def _swallowed_rows(row: list[str], separator: str, breaks: int) -> bool:
    """Whether a cell of several lines is really rows that lie between two stray quotes."""
    return len(row) > 2 and any(cell.count(separator) == (len(row) - 1) * breaks for cell in row)


def open_quote(line: int) -> InputError:
    return InputError(
        f'Line {line} opens a quotation mark (") that runs on into the rows below.',
        "Remove it or close it, or save the file again from a spreadsheet.",
        row=line,
    )


def as_grid(rows: Iterator[Row], separator: str) -> Grid:
    def batches() -> Iterator[list[Row]]:
        size = 100
        while batch := list(islice(rows, size)):
            yield batch
            size = _BATCH_CELLS // max(100, *(len(cells) for _, cells in batch))

    return joined(batches(), separator)


def joined(stretches: Iterable[Stretch], separator: str) -> Grid:
    """One grid of all their rows. A short row ends in blank cells."""
    lines, widths = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    parts: list[list[Any]] = []  # For each column, its cells in each stretch.
    done = fields = 0
    for stretch in filter(len, stretches):
        if isinstance(stretch, EvenRows):
            lines.append(stretch.first_line + np.arange(len(stretch)))
            widths.append(np.full(len(stretch), stretch.table.num_columns))
        else:
            lines.append(np.array([line for line, _ in stretch]))
            widths.append(np.array([len(cells) for _, cells in stretch]))
        own = max(int(widths[-1].max()), 1)
        fields += int(widths[-1].sum()) + len(stretch)
        limits.check_span(done + len(stretch), max(len(parts), own), fields)
        parts += [[_blanks(done)] for _ in range(len(parts), own)]
        columns = _columns(stretch, own)
        for position, part in enumerate(parts):
            part += columns[position] if position < own else [_blanks(len(stretch))]
        done += len(stretch)
    cells = [Cells.from_arrow(pa.concat_arrays(part)) for part in parts]
    return Grid(cells, np.concatenate(lines), np.concatenate(widths), separator)


def _blanks(count: int) -> Any:
    return pa.repeat(pa.scalar("", pa.large_string()), count)


def _columns(stretch: Stretch, width: int) -> list[list[Any]]:
    """Each column, as a list of Arrow arrays."""
    if isinstance(stretch, EvenRows):
        return [column.chunks for column in stretch.table.columns]
    full = (row if len(row) == width else row + [""] * (width - len(row)) for _, row in stretch)
    flat = pa.array(list(chain.from_iterable(full)), pa.large_string())
    by_column = flat.take(np.arange(len(flat)).reshape(-1, width).T.ravel())
    return [[by_column.slice(place * len(stretch), len(stretch))] for place in range(width)]
