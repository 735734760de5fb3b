"""How to read a table, as every settings file writes it."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from graftwise._records import Record


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, int | float) else value


def as_list(value: Any) -> Any:
    """One value may stand for a list of one."""
    return [value] if isinstance(value, str | int | float) else value


Value = Annotated[str, BeforeValidator(_as_text)]  # a cell's value, typed with or without quotes
Values = Annotated[tuple[Value, ...], BeforeValidator(as_list)]
Decimal = Literal[".", ","]
DateOrder = Literal["dmy", "mdy", "ymd"]


class Reading(Record):
    """See `ReadOptions`."""

    encoding: str | None = None
    sheet: int | str | None = None
    header_row: int | None = Field(None, ge=1)
    separator: str | None = None
    decimal: Decimal | None = None
    date_order: DateOrder | None = None
    missing: Values = ()
