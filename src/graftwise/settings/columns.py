"""The `[columns.NAME]` tables of a study file."""

from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
)

from graftwise._records import Record
from graftwise.errors import FileWords
from graftwise.settings.mixed_units import MixedUnits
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
    """The column's name on the card, in the calculator and in the report."""
    analyte: str | Literal[False] | None = None
    """The key of the laboratory test or body measurement that the column holds, such as
    `"bilirubin"`. By default it is recognised from the name. Set `false` if the name misleads, and
    the column is then judged by no known test or scale.
    """
    plausible: Range | None = None
    """The lowest and the highest value that can be true. A training value outside them is read as
    blank, and a new patient's gets no single risk.
    """
    cut_points: Annotated[tuple[float, ...], BeforeValidator(as_list)] = ()
    """Where a number is cut into bands. A band starts at its cut-point. In a study, these are the
    only cut-points that the search considers, and there can be up to 50.
    """


class ColumnSettings(ColumnMeaning, CellSettings):
    """What you know of one column: how to read it, what it measures, and how models may use it.

    ```toml
    [columns.bili]
    label = "Bilirubin"
    unit = "µmol/L"
    missing = [999]
    direction = "up"
    ```
    """

    reference: Range | None = None
    """The laboratory's lower and upper limits of normal. A risk equation cuts the column there, and
    a card prefers them to cut-points nearby. A recognised test with a stated unit has usual adult
    limits by default.
    """
    direction: Literal["up", "down"] | None = None
    """With `"up"`, points never fall as the value rises, and with `"down"` they never rise. It is
    for numbers, yes/no columns and ordered categories.
    """
    required: bool = False
    """Whether the column must be on the card, even if the data do not support it. It is never
    screened out.
    """
    blank: Literal["range", "scored"] | None = None
    """With `"range"`, no model learns from this column's being blank, and a patient who lacks it
    gets a range of risks. With `"scored"`, a blank may earn points of its own. That suits a column
    that is ticked for yes and otherwise left empty. By default it follows `scored_blanks` under
    `[prepare]`.
    """
    known_at_prediction: bool | None = None
    """Whether the value is known when the score is used. `false` leaves out the column and all that
    is derived from it. `true` vouches for it, so that it is used even if it looks like a leak, an
    identifier or the centre, or helps to define the outcome.
    """
    per: Step | None = None
    """The step that its odds and hazard ratios are given for, such as `10` for age. With
    `"doubling"`, those regressions take the column's logarithm.
    """
    real_values: Annotated[tuple[float, ...] | Literal["all"], BeforeValidator(_all_or_list)] = ()
    """Values that are true, although they look impossible or like codes for "missing", such as
    `[88]`. With `"all"`, the column is taken as it is written.
    """
    # A model file holds these settings for its outcome's columns, and has no such key.
    mixed_units: MixedUnits | Literal[False] | None = Field(None, exclude_if=lambda v: v is None)
    """How to convert a known test that is written in two units. This comes before any formula,
    filter or plausible range. With `false`, values that look like a second unit are real as they
    are. By default the check asks.
    """
