"""The report's tables for Excel. Users' text is written as text, never as a formula."""

import io
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import xlsxwriter

from graftwise.report.document import TextTable

_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")  # XML cannot hold these
_NUMBER = re.compile(r"−?(?:0|[1-9][0-9]{0,2}(?:,[0-9]{3})*)(\.[0-9]{1,9})?")


def legal(text: str) -> str:
    """Without the control characters that an Office file cannot hold."""
    return _CONTROL.sub(" ", text)


def write_excel(path: Path, notice: str, tables: Sequence[TextTable]) -> None:
    content = io.BytesIO()  # the library would hide a full disk behind an error of its own
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        number_format = cache(lambda shape: book.add_format({"num_format": shape}))
        for table in tables:
            sheet = book.add_worksheet(table.name[:31])
            sheet.write_string(0, 0, legal(table.title), bold)
            sheet.write_string(1, 0, legal(f"{table.note} {notice}".strip()))
            for c, name in enumerate(table.header):
                sheet.write_string(3, c, legal(name), bold)
                texts = [row[c] for row in table.rows]
                sheet.set_column(c, c, min(max(map(len, (name, *texts))) + 2, 60))
                for r, text in enumerate(texts, 4):
                    if c < table.words or not (number := _NUMBER.fullmatch(text)):
                        sheet.write_string(r, c, legal(text))
                        continue
                    shape = "#,##0" + ".000000000"[: len(number[1] or "")]
                    value = float(text.replace("−", "-").replace(",", ""))
                    sheet.write_number(r, c, value, number_format(shape))
    path.write_bytes(content.getvalue())
