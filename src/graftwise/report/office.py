"""The report's tables for Word and Excel. Users' text is written as text, never as a formula."""

import io
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import docx
import xlsxwriter
from docx.enum.section import WD_ORIENT
from docx.shared import Pt

from graftwise.report.document import TextTable

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # XML cannot hold these
_NUMBER = re.compile(r"−?(?:0|[1-9][0-9]{0,2}(?:,[0-9]{3})*)(\.[0-9]{1,9})?")


def _legal(text: str) -> str:
    return _CONTROL.sub(" ", text)


def write_word(
    path: Path, title: str, paragraphs: Sequence[str], tables: Sequence[TextTable]
) -> None:
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.orientation = WD_ORIENT.LANDSCAPE
    page.page_width, page.page_height = page.page_height, page.page_width
    document.styles["Normal"].font.size = Pt(10)
    document.add_heading(_legal(title), 1)
    for text in paragraphs:
        document.add_paragraph(_legal(text))
    for table in tables:
        document.add_heading(_legal(table.title), 2)
        grid = document.add_table(len(table.rows) + 1, len(table.header), "Light List")
        for row, texts in zip(grid.rows, (table.header, *table.rows), strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.paragraphs[0].add_run(_legal(text))
        document.add_paragraph(_legal(table.note))
    document.save(content := io.BytesIO())
    path.write_bytes(content.getvalue())


def write_excel(path: Path, notice: str, tables: Sequence[TextTable]) -> None:
    content = io.BytesIO()  # the library would hide a full disk behind an error of its own
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        number_format = cache(lambda shape: book.add_format({"num_format": shape}))
        for table in tables:
            sheet = book.add_worksheet(table.name[:31])
            sheet.write_string(0, 0, _legal(table.title), bold)
            sheet.write_string(1, 0, _legal(f"{table.note} {notice}".strip()))
            for c, name in enumerate(table.header):
                sheet.write_string(3, c, _legal(name), bold)
                texts = [row[c] for row in table.rows]
                sheet.set_column(c, c, min(max(map(len, (name, *texts))) + 2, 60))
                for r, text in enumerate(texts, 4):
                    if c < table.words or not (number := _NUMBER.fullmatch(text)):
                        sheet.write_string(r, c, _legal(text))
                        continue
                    shape = "#,##0" + ".000000000"[: len(number[1] or "")]
                    value = float(text.replace("−", "-").replace(",", ""))
                    sheet.write_number(r, c, value, number_format(shape))
    path.write_bytes(content.getvalue())
