"""The `[columns.NAME]` tables of a study file."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
)

from graftwise._records import Record
from graftwise.errors import FileWords
from graftwise.tables.settings import CellSettings, as_list


def _ascending(limits: tuple[float, float]) -> tuple[float, float]:
    if limits[0] >= limits[1]:
        raise ValueError(
            FileWords(
                "give the lower limit first, as in [0.2, 1.2].", "give the lower limit first."
            )
        )
    return limits


def _all_or_list(value: Any) -> Any:
    return value if value == "all" else as_list(value)


Range = Annotated[tuple[float, float], AfterValidator(_ascending)]
Step = Annotated[float, Field(gt=0)] | Literal["doubling"]  # that a number's ratio is given for


class ColumnMeaning(Record):
    """What a column measures, as a study or a typed-in model declares it."""

    label: str | None = None
    analyte: str | Literal[False] | None = None  # by default, told from the name
    plausible: Range | None = None
    cut_points: Annotated[tuple[float, ...], BeforeValidator(as_list)] = ()


class ColumnSettings(ColumnMeaning, CellSettings):
    """A study's `[columns.NAME]`: how to read it, what it measures, and how models may use it."""

    reference: Range | None = None
    direction: Literal["up", "down"] | None = None
    required: bool = False
    blank: Literal["range", "scored"] | None = None  # by default, as `[prepare] scored_blanks` says
    known_at_prediction: bool | None = None
    per: Step | None = None
    # Values that stand, though they look like codes for a blank or are impossible.
    real_values: Annotated[tuple[float, ...] | Literal["all"], BeforeValidator(_all_or_list)] = ()
