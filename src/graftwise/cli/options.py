"""Options that several commands share."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from graftwise._paths import user_path
from graftwise.cli.flags import flag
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
    "time_zone": (str, "ZONE", "The hospital's, such as Asia/Seoul."),
    "hidden_rows": (str, "HOW", "A workbook's hidden rows: read or skip."),
    "struck_rows": (str, "HOW", "Its struck-through rows: read or skip."),
    "garbled": (str, "HOW", "Garbled words: mend or keep."),
}
EVENT = flag("VALUE", "The outcome's value that is the event.", "outcome.event")
ID = flag("COL", "The column that names the patient.", "data.patient")
RECIPE = flag("NAME", "A paper's study to follow.")
UNIT = flag(
    "COL=UNIT", "A column's unit, to convert from. Repeat for more.", "units.*", "columns.*.unit"
)
MAP = flag("FILE", "A mapping: the table's names, codes and units for the model's.")
OUT_FILE = flag("FILE", "The CSV to write; by default, stdout.")
SEED = flag("N", "Fixes every result.")
JOBS = flag("N", "Parallel workers; by default, one for each core.")
ModelFile = Annotated[
    Path, typer.Argument(help="A model.json, its run folder, or a published model's .toml.")
]
Patients = Annotated[Path, typer.Argument(help="A table of patients.")]


def run_folder(default: str) -> Any:
    return flag("DIR", "The run folder.", default=Path(default), callback=_recovered)


def _recovered(out: Path) -> Path:
    """Before anything is read: the study file may lie in a run that a kill left moved aside."""
    clear_leftovers(user_path(out).resolve())
    return out


def pairs(given: list[str] | None, option: str, formulas: bool = False) -> dict[str, str]:
    """``["bili=µmol/L"]`` as a mapping. A name may have an = in it, or else a formula may."""
    parts = [text.partition("=") if formulas else text.rpartition("=") for text in given or ()]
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
        option = flag(metavar, text, f"data.{name}")
        own.append(Parameter(name, Parameter.KEYWORD_ONLY, default=option, annotation=kind | None))
    run.__signature__ = Signature(own)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own}
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    return run
