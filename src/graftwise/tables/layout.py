"""From a grid to named columns of patients, with a note on everything that is left out.

These are skipped, each with a note: titles, comments, blank rows and columns, a row of units or
dashes, copies of the header, an unnamed column of row numbers, totals and footnotes. A row of
figures with no label is skipped only if they are the sums, means or extremes of the columns above.
A row that might be a patient stays. So does a second table below the first, so keep one table to a
sheet.

Names lose their padding. A second column `AC` becomes `AC_2`, and an unnamed fifth column becomes
`column_5`. If the header is one name short, as R writes it, the first field is the row's name.

A file is refused, with the line's number, if it has no header, two rows that could each be the
header, a line with too many or too few fields, or a stray quotation mark that would swallow rows.
Short lines pass if the file always leaves out its trailing blank cells.
"""

import re
import unicodedata

import numpy as np

from graftwise._types import Ints
from graftwise._words import counted
from graftwise.errors import InputError, Message, NoRows
from graftwise.tables.cells import Cells
from graftwise.tables.footers import find_footers, find_subtotals
from graftwise.tables.grid import FileColumn, Grid, Notes
from graftwise.tables.header import VALUE, WORD, SampleRows, find_header, is_second_header
from graftwise.tables.levels import tidy
from graftwise.tables.numerals import is_unit
from graftwise.tables.settings import HEADER_ROW, SEPARATOR, ReadOptions

_SAMPLE = 60
_OR_SETTINGS = Message(
    " If the header or the separator is wrong, set ", HEADER_ROW, " or ", SEPARATOR, "."
)


def lay_out(grid: Grid, options: ReadOptions, notes: Notes) -> tuple[list[FileColumn], Ints]:
    """The columns, and each row's number in the file."""
    counts = grid.filled
    nonblank = np.flatnonzero(counts)
    if not len(nonblank):
        raise InputError("The table is empty.", "Check that this is the right file and sheet.")
    header = find_header(grid, nonblank, options.header_row)
    body = nonblank[nonblank > header]
    names = _names(grid, header, body)

    def skip(rows: Ints, what: str) -> Ints:
        notes.skipped(len(rows), what, ((grid.lines[i], grid.quote(i)) for i in rows[:10]))
        return body[~np.isin(body, rows)]

    skip(nonblank[nonblank < header], "above the header")
    body = skip(_repeats(grid, header, body), "repeating the header")
    top, units = SampleRows(grid, body[:_SAMPLE]), [""] * len(names)
    if len(body) and top.is_units(0):
        units = [text.strip("()[]") if is_unit(tidy(text)) else "" for text in top.texts[0]]
        body = skip(body[:1], "of units")
    elif is_second_header(top, 0):
        body = skip(body[:1], "of labels")
    body = skip(_remarks(grid, body[counts[body] == 1], len(names)), "of comments or rules")
    if len(body):
        body = skip(find_footers(grid, body), "of totals or notes below the data")
        body = skip(find_subtotals(grid, body), "of totals among the data")
    if grid.widths is not None and len(body):
        has_row_names = _check_widths(grid, grid.widths, header, body, notes)
        names = ["", *names[:-1]] if has_row_names else names
    body = _with_blank_rows(grid, header, body, counts == 0, options.keep_blank_rows, notes)
    if not len(body):
        raise NoRows(
            f"There are no rows of data below the header in row {grid.lines[header]}.",
            Message("Check that this is the right file, or set ", HEADER_ROW, "."),
            row=grid.lines[header],
        )
    return _columns(grid, body, names, units, notes), grid.lines[body]


def _names(grid: Grid, header: int, body: Ints) -> list[str]:
    names = grid.row(header)
    # In a header of two tiers, a column with no lower name takes the upper one.
    if header and sum(map(bool, upper := grid.row(header - 1))) > 1:
        used = [column.filled[body].any() for column in grid.columns]
        names = [n or (u if use else "") for n, u, use in zip(names, upper, used, strict=True)]
    hidden = "[\u200b\u200e\u200f\ufeff]"
    return [" ".join(re.sub(hidden, "", unicodedata.normalize("NFC", n)).split()) for n in names]


def _repeats(grid: Grid, header: int, body: Ints) -> Ints:
    """Copies of the header, as pasted exports and printed pages have."""
    for column in grid.columns:
        text = column.text(column.codes[header]).strip("\ufeff")
        same = column.codes[body] == column.codes[header]
        if column is grid.columns[0]:  # A joined file's byte-order mark sticks to its first name.
            same |= column.codes[body] == column.texts.index(f"\ufeff{text}").as_py()
        body = body[same]
    return body


def _remarks(grid: Grid, lone: Ints, width: int) -> Ints:
    first = grid.columns[0]
    pattern = r"# \pL.*|[-=_]{4,}[-=_+ ]*" if width > 1 else r"# \pL.*"
    return lone[first.matching(pattern)[first.codes[lone]]] if len(lone) else lone


def _check_widths(grid: Grid, widths: Ints, header: int, body: Ints, notes: Notes) -> bool:
    """Stop at a line whose cells may sit under the wrong names. True if all names move right."""
    named, found = int(widths[header]), widths[body]
    if (found == named).all():
        return False
    spilt = np.zeros(len(body), bool)
    for column in grid.columns[named:]:
        spilt |= column.filled[body]
    if spilt.any() and (found == named + 1).all() and _has_row_names(grid, header, body):
        notes.shared.append("The header is one name short, so each row opens with its own name.")
        return True

    def refuse(rows: Ints, mend: str) -> InputError:
        return InputError(
            f"Line {grid.lines[rows[0]]} has {widths[rows[0]]} fields and the header in line "
            f"{grid.lines[header]} has {named}: {grid.quote(rows[0])}.",
            Message(mend, _OR_SETTINGS),
            row=grid.lines[rows[0]],
        )

    extra = "Put quotes around any cell that holds the separator, or name the extra column."
    if spilt.any():
        raise refuse(body[spilt], extra)
    named = max(i + 1 for i, text in enumerate(grid.row(header)) if text)
    last = grid.columns[named - 1].filled[body]
    usual = np.bincount(found).argmax()
    # A stray separator pushes a blank last cell off the end, where it looks like padding.
    pushed = (found > max(usual, widths[header])) & last
    if pushed.any() and (
        pushed.sum() == 1
        or not last[found == usual].all()
        or len(_misfits(grid, body[pushed], body[found == usual]))
    ):
        raise refuse(body[pushed], extra)
    short = found < named
    if short.any():
        # Some programs leave out the blank cells at the end of every line. A lost cell is rare.
        ends_filled = all(
            grid.columns[width - 1].filled[body[found == width]].all() for width in np.unique(found)
        )
        misfits = _misfits(grid, body[short], body[~short])
        if len(misfits) or not ends_filled or short.sum() < 2:
            mend = "Add the missing separators, so that each value is under its name."
            raise refuse(misfits if len(misfits) else body[short], mend)
        sentence = "with fewer fields than the header were read as ending in blank cells."
        notes.shared.append(counted(int(short.sum()), sentence, "row"))
    return False


def _has_row_names(grid: Grid, header: int, body: Ints) -> bool:
    """Whether the unnamed field is the first, as R writes it, and not the last."""
    first, second = (len(np.unique(column.codes[body])) for column in grid.columns[:2])
    is_id = re.search(r"(?i)(?:^|[\W_]|patient|case|subject)(?:id|no|nr)$", grid.row(header)[0])
    # A header that opens with an identifier must find one in the second field. A few ages are
    # distinct too, but they do not rise in order.
    values = grid.columns[1].scan.values[grid.columns[1].codes[body]]
    fits = second == len(body) and (len(body) >= 50 or not (np.diff(values) < 0).any())
    if first < len(body) or (is_id and not fits):
        return False
    # With commas for both separator and decimal mark, the last value splits in two.
    ends = [column.take(body[:_SAMPLE]).matching(r"\d+").all() for column in grid.columns[-2:]]
    return _is_counter(grid.columns[0].take(body)) or not (grid.separator == "," and all(ends))


def _misfits(grid: Grid, short: Ints, whole: Ints) -> Ints:
    """The short rows with a word where whole rows all have numbers, or the reverse."""
    usual, rows = SampleRows(grid, whole[:_SAMPLE]).kinds, SampleRows(grid, short[:1000]).kinds
    values, words = (usual == VALUE).any(axis=0), (usual == WORD).any(axis=0)
    wrong = ((rows == WORD) & values & ~words) | ((rows == VALUE) & words & ~values)
    return short[:1000][wrong.any(axis=1)]


def _with_blank_rows(
    grid: Grid, header: int, body: Ints, blank: np.ndarray, keep: bool, notes: Notes
) -> Ints:
    rows = np.flatnonzero(blank)
    rows = rows[rows > header]
    kept = rows[:0]
    if keep and grid.widths is not None and grid.widths[header] == 1:
        kept = rows
    elif keep and len(body):
        kept = rows[rows < body[-1]]
        kept = kept[kept > body[0]] if grid.widths is None else kept[grid.widths[kept] > 1]
    if len(rows) > len(kept):
        notes.shared.append(counted(len(rows) - len(kept), "were skipped.", "blank row"))
    return np.union1d(body, kept) if len(kept) else body


def _is_counter(cells: Cells) -> bool:
    values = cells.scan.values[cells.codes]
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all())


def _columns(
    grid: Grid, body: Ints, names: list[str], units: list[str], notes: Notes
) -> list[FileColumn]:
    columns, blank, unnamed = [], 0, 0
    for place, (name, unit, whole) in enumerate(zip(names, units, grid.columns, strict=True), 1):
        if not name and not whole.filled[body].any():
            blank += 1
            continue
        cells = whole.take(body)
        if not name and place == 1 and _is_counter(cells):
            notes.shared.append("An unnamed first column of row numbers was left out.")
            continue
        unnamed += not name
        columns.append(
            FileColumn(name or f"column_{place}", cells, unit=unit or None, position=place - 1)
        )
    if blank:
        notes.shared.append(counted(blank, "without a name were skipped.", "blank column"))
    if unnamed:
        notes.shared.append(counted(unnamed, "without a name were named by position.", "column"))
    return columns
