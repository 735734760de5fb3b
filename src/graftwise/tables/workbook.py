"""A sheet of an xlsx, xls or ods workbook to a grid of cells."""

import zipfile
import zlib
from collections import deque
from datetime import date
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np

from graftwise._words import counted
from graftwise.errors import InputError, Message, listing, suggestion
from graftwise.tables import limits
from graftwise.tables.archive import Merge, inspect_archive
from graftwise.tables.cells import Cells
from graftwise.tables.grid import Grid, Notes
from graftwise.tables.settings import SHEET, ReadOptions


def read_workbook(path: Path, options: ReadOptions, notes: Notes) -> Grid:
    """The chosen sheet, or the first that holds data, with merged cells filled down."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    sheet = options.sheet
    try:
        # From an open file, the format is known by its content and not by its name.
        with path.open("rb") as file:
            is_zip = file.read(2) == b"PK"
            ods_merges = inspect_archive(path, notes) if is_zip else None
            file.seek(0)
            book = CalamineWorkbook.from_filelike(file)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=ods_merges is None)
            for name in _candidates(book, sheet)
        }
    except PasswordError:
        raise InputError("The workbook has a password.", "Save a copy without one.") from None
    except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError) as error:
        raise InputError(
            f"The file cannot be read as a workbook ({error}).",
            "If it has a password, remove that. Otherwise open it in a spreadsheet and save it "
            "again as xlsx.",
        ) from error
    name = _choose(sheets)
    if len(names := book.sheet_names) > 1:
        notes.shared.append(f"Sheet {names.index(name) + 1} of {len(names)} was read.")
        if sheet is None:
            cause = f'Read the sheet "{name}" and not {listing(n for n in names if n != name)}.'
            notes.console.append(Message(cause, " For another, set ", SHEET, "."))
    found = sheets[name]
    if found.start is None:
        return Grid([], np.zeros(0, np.int64))
    limits.check_shape(found.height, found.width)
    if found.height > options.row_limit.most:
        deque(options.row_limit.watch(enumerate(found.iter_rows())), maxlen=0)
    cells = np.array(found.to_python(), dtype=object)
    merges = found.merged_cell_ranges if ods_merges is None else ods_merges.get(name, [])
    if filled := _fill_down(cells, merges, found.start):
        notes.shared.append(counted(filled, "were filled from the merged cell above.", "cell"))
    lines = np.arange(len(cells), dtype=np.int64) + found.start[0] + 1
    return Grid([Cells.from_values(column) for column in cells.T], lines)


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
