"""Options that several commands share."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from graftwise._paths import user_path
from graftwise.cli.flags import Sets
from graftwise.errors import InputError
from graftwise.saving import clear_leftovers

Reading = dict[str, Any]
# Under the names that a study file gives them.
READING = {
    "encoding": (str, "NAME", "Text encoding, such as cp1254."),
    "sheet": (str, "SHEET", "The workbook's sheet: its name or number."),
    "header_row": (int, "N", "The row with the column names, from 1."),
    "separator": (str, "CHAR", "The character between fields."),
    "decimal": (str, "MARK", "The decimal mark: . or ,"),
    "date_order": (str, "ORDER", "dmy, mdy or ymd."),
}
Event = Annotated[
    str | None,
    typer.Option(help="The outcome's value that is the event.", metavar="VALUE"),
    Sets("outcome.event"),
]
Id = Annotated[
    str | None,
    typer.Option(help="The column that names the patient.", metavar="COL"),
    Sets("data.patient"),
]


def _recovered(out: Path) -> Path:
    """Before anything is read: the study file may lie in a run that a kill left moved aside."""
    clear_leftovers(user_path(out).resolve())
    return out


RunFolder = Annotated[
    Path, typer.Option(help="The run folder.", metavar="DIR", callback=_recovered)
]
ModelFile = Annotated[
    Path, typer.Argument(help="A model.json, its run folder, or a published model's .toml.")
]
Patients = Annotated[Path, typer.Argument(help="A table of patients.")]
Recipe = Annotated[str | None, typer.Option(help="A paper's study to follow.", metavar="NAME")]
Units = Annotated[
    list[str] | None,
    typer.Option(help="A column's unit, to convert from. Repeat for more.", metavar="COL=UNIT"),
    Sets("units.*"),
    Sets("columns.*.unit"),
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


def reads_a_table(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options in `READING`, which it receives together as `reading`."""

    def run(**given: Any) -> None:
        reading = {name: given.pop(name) for name in READING}
        command(**given, reading=reading)

    own = [p for name, p in signature(command).parameters.items() if name != "reading"]
    for name, (kind, metavar, text) in READING.items():
        described = typer.Option(help=text, metavar=metavar)
        option = Annotated[kind | None, described, Sets(f"data.{name}")]  # type: ignore[valid-type]
        own.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=option))
    run.__signature__ = Signature(own)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    return run
