"""Find the row that names the columns. It has words where the rows below have numbers."""

import re
from itertools import pairwise

import numpy as np

from graftwise._types import Ints
from graftwise.errors import FileWords, InputError, Message
from graftwise.tables.dates import parse_date
from graftwise.tables.durations import DURATION
from graftwise.tables.grid import Grid
from graftwise.tables.levels import tidy
from graftwise.tables.numerals import PLAIN, is_unit, parse_number
from graftwise.tables.settings import HEADER_ROW
from graftwise.tables.words import is_missing, is_none

BLANK, VALUE, WORD = range(3)
_PLAIN = re.compile(PLAIN)
_DASH = re.compile(r"[(\[]? ?[-‐-―−]+ ?[)\]]?")
_SAMPLE = 80
_MEND = Message("Set ", HEADER_ROW, " to the row that names the columns")


def kind_of(text: str) -> int:
    """Whether a cell is blank or missing, a number or date, or anything else."""
    if _PLAIN.fullmatch(text):
        return VALUE
    if is_missing(text := tidy(text)) or is_none(text):
        return BLANK
    return VALUE if parse_number(text) or parse_date(text) or DURATION.fullmatch(text) else WORD


class SampleRows:
    """Some rows of a grid, with the kind of each cell: `BLANK`, `VALUE` or `WORD`."""

    def __init__(self, grid: Grid, indices: Ints) -> None:
        self.texts = grid.rows(indices)
        shape = (len(indices), len(grid.columns))
        kinds = {text: kind_of(text) for text in {text for row in self.texts for text in row}}
        self.kinds = np.array([[kinds[t] for t in row] for row in self.texts]).reshape(shape)
        self.filled = np.array([[bool(t) for t in row] for row in self.texts], bool).reshape(shape)

    def numeric(self, start: int = 0) -> np.ndarray:
        """The columns that hold mainly numbers or dates, from a row on."""
        values, words = ((self.kinds[start:] == kind).sum(axis=0) for kind in (VALUE, WORD))
        return (values > 0) & (values >= words)

    def cells(self, row: int) -> list[str]:
        """The filled cells of a row."""
        return [text for text in self.texts[row] if text]

    def is_units(self, row: int) -> bool:
        """Whether a row gives units (years, mg/dL) above columns of numbers, or dashes for none."""
        texts, numeric = self.texts[row], self.numeric(row + 1)
        if VALUE in self.kinds[row]:
            return False
        dashes = np.array([bool(_DASH.fullmatch(text)) for text in texts])
        words = (self.kinds[row] == WORD) & ~dashes
        units = [is_unit(tidy(texts[i])) for i in np.flatnonzero(words & numeric)]
        if 2 * sum(units) >= len(units) > 0:
            return True
        # A patient would have a name or a level, in some column of text.
        only_dashes = not (self.filled[row] & ~dashes & ~(words & numeric)).any()
        return bool(only_dashes and dashes.sum() > 1 and row + 1 < len(self.texts))

    def is_names(self, row: int) -> bool:
        """Whether a row could name the columns, and could not be a patient."""
        numeric, kinds, texts = self.numeric(row + 1), self.kinds[row], self.texts[row]
        words = [texts[i] for i in np.flatnonzero(numeric & (kinds == WORD))]
        if VALUE in kinds or 2 * len(words) <= numeric.sum() or 2 * len(set(words)) <= len(words):
            return False
        below = (other for other in self.texts[row + 1 :] if other != texts)
        return not any(a and a == b for other in below for a, b in zip(texts, other, strict=True))


def find_header(grid: Grid, nonblank: Ints, header_row: int | None) -> int:
    """The header's place in the grid."""
    if header_row is not None:
        chosen = nonblank[grid.lines[nonblank] == header_row]
        if not len(chosen):
            cause = FileWords(
                f"header_row = {header_row} is empty or past the end.",
                f"Row {header_row} is empty or past the end, so it cannot hold the headings.",
            )
            raise InputError(cause, Message(_MEND, "."), row=header_row)
        return int(chosen[0])
    indices = nonblank[:_SAMPLE]
    sample = SampleRows(grid, indices)
    counts = sample.filled.sum(axis=1)
    starts = [row[0] for row in sample.texts]
    counts[(counts == 1) & [text.startswith(("# ", "sep=")) for text in starts]] = 0
    row = first = int(np.argmax(2 * counts > counts.max()))
    for later in range(first + 1, len(indices) - 1):
        if _is_data(sample, later - 1) or later - first > 20:
            break
        if _replaces(sample, row, later, indices[later] > indices[later - 1] + 1):
            row = later

    numeric = sample.numeric(row + 1)
    words, values = ((sample.kinds[row, numeric] == kind).sum() for kind in (WORD, VALUE))
    if values > words and not (numeric[0] and sample.kinds[row, 0] == WORD):
        # A header with blanks in it can be narrower than a title would be.
        if row and counts[row - 1] and not starts[row - 1] and sample.is_names(row - 1):
            return int(indices[row - 1])
        raise InputError(
            f"Row {grid.lines[indices[row]]} should name the columns, but it reads like data: "
            f"{grid.quote(indices[row])}.",
            Message("Add a row of names above it if there is none. ", _MEND, "."),
            row=grid.lines[indices[row]],
        )
    if is_second_header(sample, row + 1) and sample.texts[row] != sample.texts[row + 1]:
        raise InputError(
            f"Rows {grid.lines[indices[row]]} and {grid.lines[indices[row + 1]]} both read like "
            "a header.",
            Message(_MEND, ", and the other is skipped."),
            row=grid.lines[indices[row]],
        )
    return int(indices[row])


def is_second_header(sample: SampleRows, row: int) -> bool:
    """Whether a row under the header holds labels for the columns."""
    if row >= len(sample.texts) or not sample.is_names(row) or sample.is_units(row):
        return False
    # Two remarks in place of results are still a patient if the other cells are like the rest.
    numeric = sample.numeric(row + 1)
    coded = any(
        all(re.search(r"\d", texts[column]) for texts in sample.texts[row:])
        for column in np.flatnonzero(~numeric)
    )
    return bool(numeric.sum() >= 2 and (sample.kinds[row, numeric] != BLANK).all() and not coded)


def _is_data(sample: SampleRows, row: int) -> bool:
    """Whether a row with numbers is more than "Exported, 2024-01-31" or a count of the columns."""
    cells = sample.cells(row)
    if VALUE not in sample.kinds[row] or cells[0].startswith("#") or cells[0].endswith(":"):
        return False
    kinds = sample.kinds[row, sample.numeric(row + 1)]
    if WORD in kinds and VALUE not in kinds:
        return False
    if len(cells) > 2 and all(cell.isdecimal() and len(cell) < 6 for cell in cells):
        return not all(int(b) == int(a) + 1 for a, b in pairwise(cells))
    return len(cells) > 2 or bool(re.search(r"\d", cells[0]) and kind_of(cells[0]) == VALUE)


def _replaces(sample: SampleRows, row: int, later: int, after_blank: bool) -> bool:
    """Whether a later row is the header, and what came before it was a title."""
    if VALUE in sample.kinds[later] or sample.is_units(later):
        return False
    numeric = sample.numeric(later + 1)
    words = sample.kinds[later] == WORD
    gaps = words & ~sample.filled[row]
    interlocks = (gaps & numeric).any() or (gaps.any() and not sample.filled[later, 0])
    if later == row + 1 and interlocks and (words & numeric).any() and numeric.sum() > 1:
        return True  # The lower tier of a header in two.
    if not sample.is_names(later) or sample.texts[later] == sample.texts[row]:
        return False
    width, before = sample.filled[later].sum(), sample.filled[row:later].sum(axis=1).max()
    if width < before:
        return False
    first = sample.cells(row)[0]
    titled = first.endswith(":") or first.startswith("# ") or VALUE in sample.kinds[row]
    short = after_blank and (before <= 2 or later == row + 1)
    wider = width > before and bool(sample.texts[row][0])
    return bool(titled or wider or (short and 2 * later <= len(sample.texts) + 1))
