"""Options that several commands share."""

import re
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from graftwise._paths import user_path
from graftwise.cli.flags import flag
from graftwise.errors import InputError
from graftwise.saving import clear_leftovers

_PAIR = r"(.*[^<>])=(.+)"
Reading = dict[str, Any]
# Under the names that a study file gives them.
READING = {
    "encoding": (str, "NAME", "The text file's encoding, such as cp1254."),
    "sheet": (str, "SHEET", "The name or number of the workbook's sheet."),
    "header_row": (int, "N", "The row that holds the column names, counted from 1."),
    "separator": (str, "CHAR", "The character between fields."),
    "decimal": (str, "MARK", "The decimal mark, a point or a comma."),
    "date_order": (str, "ORDER", "The order of day, month and year: dmy, mdy or ymd."),
    "time_zone": (str, "ZONE", "The hospital's time zone, such as Asia/Seoul."),
    "hidden_rows": (str, "HOW", "Whether to read or skip a workbook's hidden rows."),
    "struck_rows": (str, "HOW", "Whether to read or skip struck-through rows."),
    "garbled": (str, "HOW", "Whether to mend or keep garbled words."),
}
EVENT = flag("VALUE", "The value of the outcome that means the event happened.", "outcome.event")
ID = flag(
    "COL",
    "The column that identifies the patient, whose rows are then kept together.",
    "data.patient",
)
RECIPE = flag(
    "NAME",
    "Follow a paper's study: transplant-infection, massive-bleeding, candidemia or graft-survival.",
)
UNIT = flag(
    "COL=UNIT",
    "The unit that a column is in, so that it can be converted. Repeat for more columns.",
    "units.*",
    "columns.*.unit",
)
MAP = flag(
    "FILE", "A mapping file, which translates the table's names, codes and units into the model's."
)
OUT_FILE = flag("FILE", "The CSV file to write. By default the table is printed.")
SEED = flag(
    "N", "The random seed. The same seed gives the same results, with any number of workers."
)
JOBS = flag("N", "How many workers run in parallel. By default, one for each core, up to eight.")
ModelFile = Annotated[
    Path, typer.Argument(help="A model.json, its run folder, or a published model's .toml.")
]
Patients = Annotated[Path, typer.Argument(help="A table of patients.")]


def run_folder(default: str) -> Any:
    return flag(
        "DIR", "The folder to write the results in.", default=Path(default), callback=_recovered
    )


def _recovered(out: Path) -> Path:
    """Before anything is read: the study file may lie in a run that a kill left moved aside."""
    clear_leftovers(user_path(out).resolve())
    return out


def pairs(given: list[str] | None, option: str, formulas: bool = False) -> dict[str, str]:
    """``["bili=µmol/L"]`` as a mapping.

    A name may hold =, and a value may hold >= or <=. With `formulas`, a value may hold any =.
    """
    found: dict[str, str] = {}
    for text in given or ():
        if not (parts := re.fullmatch(r"([^=]+)=(.+)" if formulas else _PAIR, text, re.DOTALL)):
            raise InputError(f"{option} takes a name, = and a value, with no spaces around the =.")
        name, value = parts.groups()
        if found.setdefault(name, value) != value:
            raise InputError(f'{option} gives "{name}" two values.', "Give it once.")
    return found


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
