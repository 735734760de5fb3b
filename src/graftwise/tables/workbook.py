"""A sheet of an xlsx, xls or ods workbook to a grid of cells.

The file is measured against the limits before anything holds it in memory.
"""

import re
import zipfile
import zlib
from collections import deque
from collections.abc import Callable, Mapping
from datetime import date
from itertools import product
from pathlib import Path
from typing import IO, Any, TypeAlias
from xml.etree.ElementTree import ParseError, iterparse

import numpy as np

from graftwise._words import counted
from graftwise.errors import InputError, Message, listing, suggestion
from graftwise.tables import appearance, limits
from graftwise.tables.appearance import OFFICE, TABLE, Appearance, column_number
from graftwise.tables.cells import Cells
from graftwise.tables.grid import Grid, Notes
from graftwise.tables.settings import SHEET, ReadOptions

# The first and last cell of a merged range, each as (row, column) from 0.
Merge: TypeAlias = tuple[tuple[int, int], tuple[int, int]]
_OdsSheet: TypeAlias = tuple[list[Merge], Appearance]

_CHUNK = 1 << 24
_FILLED_CELL = re.compile(rb'[<:]c (?:[^<>]{1,80} )??r="([A-Z]{1,7})([0-9]{1,10})"[^<>/]*>')
_UNSAVED = re.compile(rb'(?<!t="str")><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>")
_SHARED_CELL = re.compile(rb't="s"[^<>]*>\s*<(?:\w+:)?v>([0-9]+)')
_SPACES = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}c"
_AGAIN = "open it in a spreadsheet and save it again as xlsx."


def read_workbook(path: Path, options: ReadOptions, notes: Notes) -> Grid:
    """The chosen sheet, or the first that holds data, as it looks. Merged cells are filled."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    sheet = options.sheet
    try:
        # From an open file, the format is known by its content and not by its name.
        with path.open("rb") as file:
            is_zip = file.read(2) == b"PK"
            ods = _inspect_archive(path, notes) if is_zip else None
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
        notes.sheets = tuple(book.sheet_names)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=ods is None)
            for name in _candidates(book, sheet)
        }
    except PasswordError:
        raise InputError("The workbook has a password.", "Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError) as error:
        raise InputError(
            f"The file cannot be read as a workbook ({error}).",
            f"If it has a password, remove that. Otherwise {_AGAIN}",
        ) from error
    try:
        return _sheet_grid(path, book.sheet_names, sheets, ods, is_zip, options, notes)
    except OverflowError:
        cause = "A cell that is formatted as a time holds a number far too large for one."
        raise InputError(cause, "Correct the cell, which a spreadsheet shows as ####.") from None


def _sheet_grid(
    path: Path,
    names: list[str],
    sheets: dict[str, Any],
    ods: dict[str, _OdsSheet] | None,
    is_zip: bool,
    options: ReadOptions,
    notes: Notes,
) -> Grid:
    name = notes.sheet = _choose(sheets)
    if len(names) > 1:
        notes.shared.append(f"Sheet {names.index(name) + 1} of {len(names)} was read.")
        if options.sheet is None:
            cause = f'Read the sheet "{name}" and not {listing(n for n in names if n != name)}.'
            notes.console.append(Message(cause, " For another, set ", SHEET, "."))
    found = sheets[name]
    if found.start is None:
        return Grid([], np.zeros(0, np.int64))
    limits.check_shape(found.height, found.width)
    if found.height > options.row_limit.most:
        deque(options.row_limit.watch(enumerate(found.iter_rows())), maxlen=0)
    cells = np.array(found.to_python(), dtype=object)
    if ods is None:
        merges, look = found.merged_cell_ranges, _appearance(path, name, is_zip)
    else:
        merges, look = ods.get(name, ([], Appearance()))
    marked = _as_seen(cells, look, found.start)
    if filled := _fill_down(cells, merges, found.start):
        notes.shared.append(counted(filled, "were filled from the merged cell above.", "cell"))
    lines = np.arange(len(cells), dtype=np.int64) + found.start[0] + 1
    marked = {key: lines[rows] for key, rows in marked.items()}
    return Grid([Cells.from_values(column) for column in cells.T], lines, marked=marked)


def _appearance(path: Path, name: str, is_zip: bool) -> Appearance:
    try:
        return (appearance.of_xlsx if is_zip else appearance.of_xls)(path, name)
    except Exception as error:  # xlrd raises whatever a damaged record happens to cause
        cause = f"The workbook's formats and hidden rows cannot be read ({error!r})."
        raise InputError(cause, _AGAIN.capitalize()) from error


def _as_seen(cells: Any, look: Appearance, start: tuple[int, int]) -> dict[str, Any]:
    """Put what is shown in place of what is stored, and give which rows have each mark."""
    (top, left), (height, width) = start, cells.shape
    hidden, struck = np.zeros(height, bool), np.zeros(height, bool)
    for (row, column), shown in look.shown.items():
        if 0 <= row - top < height and 0 <= column - left < width:
            cells[row - top, column - left] = shown
    for row, column in look.struck:
        if 0 <= row - top < height and 0 <= column - left < width:
            struck[row - top] |= cells[row - top, column - left] != ""
    for rows in look.hidden:
        hidden[max(rows.start - top, 0) : max(rows.stop - top, 0)] = True
    return {"hidden_rows": hidden, "struck_rows": struck}


def _candidates(book: Any, sheet: str | int | None) -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    names = book.sheet_names
    if sheet is None:
        usable = [m for m in book.sheets_metadata if m.typ == SheetTypeEnum.WorkSheet]
        shown = [m for m in usable if m.visible == SheetVisibleEnum.Visible] or usable
        if not shown:
            raise InputError(
                "The workbook has no sheet of cells.", "Check that it is the right file."
            )
        return [m.name for m in shown]
    if sheet in names:
        return [str(sheet)]
    wanted = str(sheet).strip().casefold()
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return [names[int(wanted) - 1]]
    if alike := [name for name in names if name.strip().casefold() == wanted]:
        return alike[:1]
    cause = f'The workbook has no sheet "{sheet}".'
    raise InputError(cause, suggestion(str(sheet), names), setting=SHEET)


def _choose(sheets: dict[str, Any]) -> str:
    """The first sheet that is not a cover, a code book or a small summary."""
    if len(sheets) == 1:
        return next(iter(sheets))
    size, figures = {}, {}
    for name, sheet in sheets.items():
        rows = sheet.to_python(nrows=200)
        cells = [cell for row in rows for cell in row if cell != ""]
        size[name] = len(cells) * sheet.height / max(len(rows), 1)
        figures[name] = sum(isinstance(c, int | float | date) for c in cells) / max(len(cells), 1)
    large = [name for name in sheets if size[name] >= min(max(size.values()) / 10, 1000)]
    numeric = [name for name in large if figures[name] >= 0.15]
    return numeric[0] if numeric else max(size, key=size.__getitem__)


def _fill_down(cells: Any, merges: list[Merge], start: tuple[int, int]) -> int:
    filled = 0
    for (top, left), (bottom, _) in merges:
        top, bottom, left = top - start[0], bottom - start[0], left - start[1]
        if 0 <= top < len(cells) and 0 <= left < cells.shape[1] and cells[top, left] != "":
            below = cells[top + 1 : bottom + 1, left]
            below[:] = cells[top, left]
            filled += len(below)
    return filled


def _inspect_archive(path: Path, notes: Notes) -> dict[str, _OdsSheet] | None:
    """Check an xlsx or ods file against the limits. For ods, describe each sheet too."""
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
        packed, unpacked = path.stat().st_size, sum(m.file_size for m in archive.infolist())
        limits.check_expansion(packed, unpacked)

        def grow(more: int) -> None:
            nonlocal unpacked
            limits.check_expansion(packed, unpacked := unpacked + more)

        is_xlsx = any(name.casefold().endswith("workbook.xml") for name in names)
        if any(m.flag_bits & 1 for m in archive.infolist()) or not (
            is_xlsx or "content.xml" in names
        ):
            raise InputError(
                "The file is a zip archive or a document, and not an xlsx or ods workbook.",
                "Unpack it, or save the table as xlsx or CSV.",
            )
        if damaged := archive.testzip():  # so the sizes above are true
            raise zipfile.BadZipFile(f"{damaged} is damaged")
        if not is_xlsx:
            with archive.open("content.xml") as content:
                return _inspect_ods(content, grow)
        unsaved, long_texts = 0, {}
        for name in names:
            if name.casefold().endswith("sharedstrings.xml"):
                with archive.open(name) as texts:
                    long_texts = _long_texts(texts)
        for name in names:
            if re.search(r"sheet[^/]*\.xml$|worksheets/[^/]*\.xml$", name, re.IGNORECASE):
                with archive.open(name) as sheet:
                    unsaved += _inspect_xlsx(sheet, long_texts, grow)
    if unsaved:
        notes.shared.append(
            counted(unsaved, "had no saved result and were read as blank.", "formula")
            + " Open the workbook in a spreadsheet and save it, so that it holds the results."
        )
    return None


def _long_texts(texts: IO[bytes]) -> dict[bytes, int]:
    """The length of each long shared text, under the number by which cells refer to it."""
    found, number, carried, rest = {}, 0, 0, b""
    while chunk := texts.read(_CHUNK):
        *whole, rest = _TEXT_END.split(rest + chunk)
        for text in whole:
            if carried + len(text) > limits.SHORT:
                found[b"%d" % number] = carried + len(text)
            number, carried = number + 1, 0
        carried, rest = carried + len(rest[:-20]), rest[-20:]
    return found


def _inspect_xlsx(
    sheet: IO[bytes], long_texts: Mapping[bytes, int], grow: Callable[[int], None]
) -> int:
    """Check a sheet's size, and count the formulas that no spreadsheet has yet worked out."""
    # The size that a sheet declares may be absent or stale, so the cells are counted.
    rows = columns = filled = unsaved = 0
    rest = b""
    while chunk := sheet.read(_CHUNK):
        whole, _, rest = (rest[-200:] + chunk).rpartition(b">")
        found = _FILLED_CELL.findall(whole + b">")
        filled += len(found)
        if long_texts:
            grow(sum(long_texts.get(number, 0) for number in _SHARED_CELL.findall(whole)))
        unsaved += len(_UNSAVED.findall(whole))
        rows = max(rows, 0, *map(int, {row for _, row in found}))
        columns = max(columns, 0, *map(column_number, {letters for letters, _ in found}))
        limits.check_shape(filled // max(columns, 1), columns)
    limits.check_span(rows, columns, filled)
    return unsaved


def _inspect_ods(content: IO[bytes], grow: Callable[[int], None]) -> dict[str, _OdsSheet]:
    sheets: dict[str, _OdsSheet] = {}
    merges: list[Merge] = []
    look, struck = Appearance(), set[str]()
    row = rows = columns = filled = 0
    for _, element in iterparse(content):
        if element.tag == f"{TABLE}table-row":
            height, column = int(element.get(f"{TABLE}number-rows-repeated", 1)), 0
            for cell in element:
                if (span := int(cell.get(f"{TABLE}number-rows-spanned", 1))) > 1:
                    merges.append(((row, column), (row + span - 1, column)))
                column += (width := int(cell.get(f"{TABLE}number-columns-repeated", 1)))
                length = sum(len(e.text or "") + int(e.get(_SPACES, 0)) for e in cell.iter())
                if length > limits.SHORT:
                    grow(length * width * height)
                if len(cell) or cell.get(f"{OFFICE}value-type"):
                    rows, columns, filled = row + height, max(columns, column), filled + 1
                    style, number = appearance.ods_cell(cell, struck)
                    if any(style):
                        limits.check_span(rows, columns, filled)
                        for place in product(range(row, rows), range(column - width, column)):
                            look.add(*place, style, number)
            if element.get(f"{TABLE}visibility", "visible") != "visible":
                look.hidden.append(range(row, row + height))
            row += height
            element.clear()
        elif element.tag == f"{TABLE}table":
            limits.check_span(rows, columns, filled)
            sheets[element.get(f"{TABLE}name", "")] = merges, look
            merges, look = [], Appearance()
            row = rows = columns = filled = 0
        elif name := appearance.struck_style(element):
            struck.add(name)
    return sheets
