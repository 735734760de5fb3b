"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graftwise.errors import InputError


def _reading(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar)


Encoding = Annotated[str | None, _reading("Text encoding, such as cp1254.", "NAME")]
Sheet = Annotated[str | None, _reading("The workbook's sheet: its name or number.", "SHEET")]
HeaderRow = Annotated[int | None, _reading("The row with the column names, from 1.", "N")]
Separator = Annotated[str | None, _reading("The character between fields.", "CHAR")]
Decimal = Annotated[str | None, _reading("The decimal mark: . or ,", "MARK")]
DateOrder = Annotated[str | None, _reading("dmy, mdy or ymd.", "ORDER")]

Event = Annotated[
    str | None, typer.Option(help="The outcome's value that is the event.", metavar="VALUE")
]
Recipe = Annotated[str | None, typer.Option(help="A paper's study to follow.", metavar="NAME")]
Units = Annotated[
    list[str] | None,
    typer.Option(
        "--unit", help="A column's unit, to convert from. Repeat for more.", metavar="COL=UNIT"
    ),
]
OutFile = Annotated[
    Path | None, typer.Option(help="The CSV to write; by default, stdout.", metavar="FILE")
]
Seed = Annotated[int | None, typer.Option(help="Fixes every result.", metavar="N")]
Jobs = Annotated[
    int | None, typer.Option(help="Parallel workers; by default, one for each core.", metavar="N")
]


def pairs(given: list[str] | None, option: str) -> dict[str, str]:
    """``["bili=µmol/L"]`` as a mapping."""
    parts = [text.rpartition("=") for text in given or ()]
    for name, _, value in parts:
        if not name or not value:
            raise InputError(f"{option} takes a name, = and a value, with no spaces around the =.")
    return {name: value for name, _, value in parts}


def reading(
    encoding: str | None,
    sheet: str | None,
    header_row: int | None,
    separator: str | None,
    decimal: str | None,
    date_order: str | None,
) -> dict[str, Any]:
    """The reading options under the names that a study file gives them."""
    return {
        "encoding": encoding,
        "sheet": sheet,
        "header_row": header_row,
        "separator": separator,
        "decimal": decimal,
        "date_order": date_order,
    }
