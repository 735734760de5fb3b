"""What a model asks for."""

from typing import Literal

from graftwise._records import Record
from graftwise._words import plain
from graftwise.clinical import Analyte
from graftwise.prepare.variables import Variable


class Unit(Record):
    name: str
    factor: float  # a value in the model's unit, times this, is in this unit


class Column(Record):
    name: str
    label: str
    type: Literal["number", "category", "date"]
    analyte: str | None = None
    unit: str | None = None
    other_units: tuple[Unit, ...] = ()
    usual: tuple[float, float] | None = None  # nine in ten training values, rounded outwards
    seen: tuple[float, float] | None = None  # the training range, rounded outwards
    plausible: tuple[float, float] | None = None  # beyond it, a value is not scored
    levels: tuple[str, ...] = ()
    ordered: bool = True
    other: bool = False  # whether a level that is not listed scores as the pooled rest
    missing: tuple[str, ...] = ()  # the study's own words and codes for a blank
    negative_as_zero: bool = False
    formula: str | None = None  # gives it from `inputs`, where a table lacks it
    inputs: tuple["Column", ...] = ()

    def variable(self, blanks: bool = False) -> Variable:
        return Variable(self.name, self.levels, self.ordered, self.other, blanks)

    def span(self, limits: tuple[float, float]) -> str:
        return f"{plain(limits[0])} to {plain(limits[1])} {self.unit or ''}".strip()

    def family(self) -> list["Column"]:
        """This column, and all from which it can be derived."""
        return [self, *(column for source in self.inputs for column in source.family())]


def other_units(analyte: Analyte, unit: str) -> list[Unit]:
    """The units in which a value would be another number than it is in `unit`."""
    factors = {other: analyte.factor(unit, other) for other in analyte.units}
    return [Unit(name=other, factor=factor) for other, factor in factors.items() if factor != 1]
