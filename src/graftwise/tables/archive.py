"""Measure a workbook before anything holds it in memory."""

import re
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, TypeAlias
from xml.etree.ElementTree import iterparse

from graftwise._words import counted
from graftwise.errors import InputError
from graftwise.tables import limits
from graftwise.tables.grid import Notes

# The first and last cell of a merged range, each as (row, column) from 0.
Merge: TypeAlias = tuple[tuple[int, int], tuple[int, int]]

_CHUNK = 1 << 24
_FILLED_CELL = re.compile(rb'[<:]c (?:[^<>]{1,80} )??r="([A-Z]{1,7})([0-9]{1,10})"[^<>/]*>')
_UNSAVED = re.compile(rb'(?<!t="str")><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_TEXT_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si ?/>")
_SHARED_CELL = re.compile(rb't="s"[^<>]*>\s*<(?:\w+:)?v>([0-9]+)')
_SPACES = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}c"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"


def inspect_archive(path: Path, notes: Notes) -> dict[str, list[Merge]] | None:
    """Check an xlsx or ods file against the limits. For ods, give each sheet's merged cells."""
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
        columns = max(columns, 0, *map(_column_number, {letters for letters, _ in found}))
        limits.check_shape(filled // max(columns, 1), columns)
    limits.check_span(rows, columns, filled)
    return unsaved


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _inspect_ods(content: IO[bytes], grow: Callable[[int], None]) -> dict[str, list[Merge]]:
    sheets: dict[str, list[Merge]] = {}
    merges: list[Merge] = []
    row = rows = columns = filled = 0
    for _, element in iterparse(content):
        if element.tag == f"{_TABLE}table-row":
            height, column = int(element.get(f"{_TABLE}number-rows-repeated", 1)), 0
            for cell in element:
                if (span := int(cell.get(f"{_TABLE}number-rows-spanned", 1))) > 1:
                    merges.append(((row, column), (row + span - 1, column)))
                column += (width := int(cell.get(f"{_TABLE}number-columns-repeated", 1)))
                length = sum(len(e.text or "") + int(e.get(_SPACES, 0)) for e in cell.iter())
                if length > limits.SHORT:
                    grow(length * width * height)
                if len(cell) or cell.get(f"{_OFFICE}value-type"):
                    rows, columns, filled = row + height, max(columns, column), filled + 1
            row += height
            element.clear()
        elif element.tag == f"{_TABLE}table":
            limits.check_span(rows, columns, filled)
            sheets[element.get(f"{_TABLE}name", "")], merges = merges, []
            row = rows = columns = filled = 0
    return sheets
