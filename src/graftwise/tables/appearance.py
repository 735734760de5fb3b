"""How a sheet looks to its user, which Calamine does not report.

Calamine gives 30% as 0.3, gives 26:30 as a day in 1900, and reads hidden rows like any others.
An xls file's formats come from xlrd. An xlsx sheet is searched for the few styles that matter:
openpyxl would have to read every cell again, at several times the cost of the whole reading.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, NamedTuple
from xml.etree.ElementTree import Element, fromstring

from graftwise.tables.cells import Percentage
from graftwise.tables.durations import as_clock

TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_CHUNK = 1 << 22
_DAY = 86_400
# The formats that a workbook knows by number alone (ECMA-376, 18.8.30).
_BUILT_IN = (
    dict.fromkeys((9, 10, 67, 68), "0%")
    | dict.fromkeys((18, 19), "h:mm AM/PM")
    | dict.fromkeys((20, 21, 32, 33, 45, 47), "h:mm")
    | {46: "[h]:mm"}
)
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]')
_ISO_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M(\d+(?:\.\d+)?)S")
_ROW_TAG = re.compile(rb"<(\w+:|)row\b")
_NOT_A_NUMBER = re.compile(rb"""\st=["'][^n]""")
_CELL_TAG = re.compile(rb"<(?:\w+:)?c[\s/>]")
_PLACE = re.compile(rb"""\sr=["']([A-Z]*)(\d+)""")
_HIDDEN = re.compile(rb"""\s(?:hidden=["'](?:1|true)|ht=["']0(?:\.0*)?["'])""")


class Style(NamedTuple):
    kind: str | None = None  # "percent", "elapsed", "time" or "time of day"
    struck: bool = False


@dataclass
class Appearance:
    """Rows and columns count from 0. `shown` has the cells whose format changes their meaning."""

    shown: dict[tuple[int, int], object] = field(default_factory=dict)
    hidden: list[range] = field(default_factory=list)  # rows
    struck: list[tuple[int, int]] = field(default_factory=list)  # cells

    def add(self, row: int, column: int, style: Style, number: float | None) -> None:
        if style.struck:
            self.struck.append((row, column))
        if number is not None and style.kind and (shown := _shown(style.kind, number)):
            self.shown[row, column] = shown


@lru_cache(maxsize=4096)
def _shown(kind: str, number: float) -> Percentage | str | None:
    if kind == "percent":
        return Percentage(number * 100)
    if kind == "time of day" and 0 <= number < 1:
        hour, rest = as_clock(number * _DAY).split(":", 1)
        return f"{int(hour) % 12 or 12:02}:{rest} {'PM' if 12 <= int(hour) < 24 else 'AM'}"
    # Past a year, what is shown as a time has a date too.
    is_duration = abs(number) < (40_000 if kind == "elapsed" else 366)
    return as_clock(number * _DAY) if is_duration else None


def _kind(number_format: str) -> str | None:
    code = _LITERAL.sub("", number_format.casefold()).split(";")[0].replace("general", "")
    if "%" in code:
        return "percent"
    if "[" in code:
        return "elapsed"
    if re.search("[hs]", code) and "y" not in code and not re.search("d.*m.*h|m.*d.*h", code):
        return "time of day" if re.search("am?/p", code) else "time"
    return None


def of_xls(path: Path, name: str) -> Appearance:
    import xlrd

    look, log = Appearance(), io.StringIO()
    # Hospital systems write containers that xlrd calls corrupt, and that spreadsheets open.
    how = {"formatting_info": True, "on_demand": True, "ignore_workbook_corruption": True}
    with xlrd.open_workbook(path, log, **how) as book:
        codes = {key: own.format_str for key, own in book.format_map.items() if own.format_str}
        styles = [
            Style(
                _kind((_BUILT_IN | codes).get(own.format_key, "")),
                any(font.struck_out for font in book.font_list[own.font_index :][:1]),
            )
            for own in book.xf_list
        ]
        sheet = book.sheet_by_name(name)
        rows = sheet.rowinfo_map.items()
        look.hidden = [range(row, row + 1) for row, own in rows if own.hidden or not own.height]
        for row in range(sheet.nrows if any(map(any, styles)) else 0):
            for column, cell in enumerate(sheet.row(row)):
                if cell.value != "" and any(style := styles[cell.xf_index]):
                    is_number = cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE)
                    look.add(row, column, style, cell.value if is_number else None)
    return look


def of_xlsx(path: Path, name: str) -> Appearance:
    look = Appearance()
    with zipfile.ZipFile(path) as archive:
        members = {own.casefold().replace("\\", "/"): own for own in archive.namelist()}
        book = min((own for own in members if own.endswith("workbook.xml")), key=len)
        folder, file = posixpath.split(book)

        def part(member: str) -> Element:
            return fromstring(archive.read(members[member]))

        targets = {
            link.get("Id"): posixpath.join("/", folder, link.get("Target", "").casefold())
            for link in part(posixpath.join(folder, "_rels", f"{file}.rels"))
        }
        sheet = next(s for s in part(book).iterfind(".//{*}sheet") if s.get("name") == name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        target = posixpath.normpath(targets[link]).lstrip("/")
        styled = posixpath.join(folder, "styles.xml")
        styles = _xlsx_styles(part(styled)) if styled in members else {}
        with archive.open(members.get(target) or members[target.removeprefix(f"{folder}/")]) as xml:
            _search_xlsx(xml, styles, look)
    return look


def _xlsx_styles(root: Element) -> dict[bytes, Style]:
    """The styles that matter, under the numbers by which cells refer to them."""
    codes = _BUILT_IN | {
        int(own.get("numFmtId", 0)): own.get("formatCode", "")
        for own in root.iterfind("{*}numFmts/{*}numFmt")
    }
    struck = {
        place
        for place, font in enumerate(root.iterfind("{*}fonts/{*}font"))
        if any(line.get("val") not in ("0", "false") for line in font.iterfind("{*}strike"))
    }
    styles = (
        Style(
            _kind(codes.get(int(own.get("numFmtId", 0)), "")), int(own.get("fontId", 0)) in struck
        )
        for own in root.iterfind("{*}cellXfs/{*}xf")
    )
    return {b"%d" % place: style for place, style in enumerate(styles) if any(style)}


def _search_xlsx(xml: IO[bytes], styles: dict[bytes, Style], look: Appearance) -> None:
    row = -1
    for block in _whole_rows(xml):
        if not (first := _ROW_TAG.search(block)):
            continue
        tags = _tags(first[1], styles)
        counted = column = 0
        for tag in tags.finditer(block):
            # A row or a cell that does not give its place follows the one before.
            if tag[1] is not None:
                place, counted, column = _PLACE.search(tag[1]), tag.end(), 0
                row = int(place[2]) - 1 if place else row + 1
                if _HIDDEN.search(tag[1]):
                    look.hidden.append(range(row, row + 1))
                continue
            if place := _PLACE.search(tag[3]):
                row, column = int(place[2]) - 1, column_number(place[1]) - 1
            else:
                column += len(_CELL_TAG.findall(block, counted, tag.start()))
            counted = tag.start()
            is_number = tag[4] and not _NOT_A_NUMBER.search(tag[3])
            look.add(row, column, styles[tag[2]], _number(tag[4]) if is_number else None)


def _tags(prefix: bytes, styles: dict[bytes, Style]) -> re.Pattern[bytes]:
    """Finds a row with its attributes, or a cell with its style, attributes and value."""
    cell = rb"""|c(?=[^>]*?\ss=["'](%b)["'])([^>]*)(?<!/)>""" % b"|".join(styles)
    value = rb"(?:\s*<%bf\b[^>]*(?:/>|>[^<]*<[^>]*>))?(?:\s*<%bv>([^<]+))?" % (prefix, prefix)
    return re.compile(rb"<%b(?:row\b([^>]*)%b)" % (prefix, cell + value if styles else b""))


def _whole_rows(xml: IO[bytes]) -> Iterator[bytes]:
    held: list[bytes] = []
    while chunk := xml.read(_CHUNK):
        rows, end, rest = chunk.rpartition(b"row>")
        if end:
            yield b"".join([*held, rows, end])
            held = []
        held.append(rest)
    yield b"".join(held)


@lru_cache(maxsize=4096)
def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _number(text: Any) -> float | None:
    try:
        return float(text)
    except (TypeError, ValueError):
        return None


def struck_style(element: Element) -> str | None:
    """The name of an ods style, if it strikes its text through."""
    lines = (own.get(f"{_STYLE}text-line-through-style", "none") for own in element)
    struck = element.tag == f"{_STYLE}style" and any(line != "none" for line in lines)
    return element.get(f"{_STYLE}name") if struck else None


def ods_cell(cell: Element, struck_styles: set[str]) -> tuple[Style, float | None]:
    """An ods cell names its own kind of value."""
    struck = cell.get(f"{TABLE}style-name") in struck_styles
    if cell.get(f"{OFFICE}value-type") == "percentage":
        return Style("percent", struck), _number(cell.get(f"{OFFICE}value"))
    if time := _ISO_DURATION.fullmatch(cell.get(f"{OFFICE}time-value", "")):
        seconds = float(time[2]) * 3600 + float(time[3]) * 60 + float(time[4])
        kind = "time of day" if re.search("[AP]M", "".join(cell.itertext())) else "elapsed"
        return Style(kind, struck), (-seconds if time[1] else seconds) / _DAY
    return Style(None, struck), None
