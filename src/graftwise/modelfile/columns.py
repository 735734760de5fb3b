"""The columns that a model needs from new patients, as its file describes them."""

import math
from collections.abc import Callable, Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from graftwise._records import Record
from graftwise._words import plain
from graftwise.clinical import Analyte, analytes
from graftwise.clinical.names import without_unit
from graftwise.formulas import parse
from graftwise.prepare.variables import Variable
from graftwise.tables.levels import CodedLevels

# No quantity, weight or cut-point comes near this, and sums of its products cannot overflow.
Number = Annotated[float, Field(ge=-1e25, le=1e25)]
Limits = tuple[Number, Number]
Size = Annotated[float, Field(gt=0, le=1e25)]


def require(sound: object, part: str) -> None:
    if not sound:
        raise ValueError(f"{part} do not fit the rest of the model.")


class OtherUnit(Record):
    name: str
    factor: float = Field(ge=1e-12, le=1e12)  # this times a value in the model's unit converts it


class Column(Record):
    """All that is needed to read, check and encode one predictor without the study at hand."""

    name: str
    """The column's name in the study."""
    label: str
    """Its name on the card."""
    type: Literal["number", "category", "date"]
    """What it holds."""
    analyte: str | None = None
    """The key of the test that it was recognised as."""
    unit: str | None = None
    """The unit in which the model takes it."""
    other_units: tuple[OtherUnit, ...] = ()
    usual: Limits | None = None
    """The range of nine in ten training values, rounded outwards."""
    seen: Limits | None = None
    """The training range, without the most extreme patients and rounded, so that it is no patient's
    value.
    """
    sizes: tuple[Size, Size, Size] | None = None
    """The 10th, 50th and 90th centiles of the training values, without their signs or any zeros,
    for the check of a new table. They need about 50 patients. Without them, that check works from
    `usual`.
    """
    piles: tuple[Number, ...] | None = None
    """Values such as 999 that many training patients had, and that were used as real."""
    plausible: Limits | None = None
    """The range beyond which a value is not scored."""
    whole: bool | None = None
    """Whether only whole numbers are scored. Format 1 does not say."""
    levels: tuple[str, ...] = ()
    """A category's levels."""
    codes: tuple[str, ...] = ()
    """A code for each level, which a table may hold in its place."""
    ordered: bool = True
    other: bool = False
    """Whether a level that is not listed scores as the pooled rare ones."""
    missing: tuple[str, ...] = ()
    """The study's own words and codes for a blank."""
    negative_as_zero: bool = False
    formula: str | None = None
    """The formula that gives it from `inputs`, where a table lacks it."""
    inputs: tuple["Column", ...] = ()

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        ranges = [limits for limits in (self.usual, self.seen, self.plausible) if limits]
        require(all(low <= high for low, high in ranges), f'the ranges of "{self.name}"')
        if self.seen and self.plausible:
            meet = self.seen[0] <= self.plausible[1] and self.plausible[0] <= self.seen[1]
            require(meet, f'the ranges of "{self.name}"')
        distinct = len(set(self.levels)) == len(self.levels)
        levels = self.type == "category" if self.levels else not self.other
        require(distinct and levels, f'the levels of "{self.name}"')
        if self.codes:
            sound = len(self.codes) == len(self.levels) and self.coded and not self.coded.clash()
            require(sound, f'the codes of "{self.name}"')
        known = self.known_analyte()
        for unit in self.other_units:
            if known and self.unit and known.unit_named(self.unit) and known.unit_named(unit.name):
                right = math.isclose(unit.factor, known.factor(self.unit, unit.name), rel_tol=0.01)
                require(right, f'the units of "{self.name}"')
        if self.inputs:
            names = [source.name for source in self.inputs]
            parse(self.formula or "", f'The column "{self.name}"', names).check_columns(names)
        return self

    def known_analyte(self) -> Analyte | None:
        return next((known for known in analytes() if known.key == self.analyte), None)

    def lacks_unit(self) -> bool:
        """Whether it is a test that laboratories report in several units, and has none stated."""
        known = self.known_analyte()
        return bool(known and not self.unit and len(known.units) > 1 and self.type == "number")

    def bare_label(self) -> str:
        """The label without its unit, to stand beside the unit or beside a choice of units."""
        if not self.unit:
            return self.label
        label = self.label.removesuffix(f" ({self.unit})")
        return without_unit(label, known) if (known := self.known_analyte()) else label

    @property
    def coded(self) -> CodedLevels | None:
        return CodedLevels(self.levels, self.codes) if self.codes else None

    @property
    def coded_inputs(self) -> dict[str, CodedLevels]:
        """As its formula takes them."""
        return {source.name: source.coded for source in self.inputs if source.coded}

    def variable(self, blanks: bool = False) -> Variable:
        return Variable(self.name, self.coded or self.levels, self.ordered, self.other, blanks)

    def span(self, limits: tuple[float, float]) -> str:
        return f"{plain(limits[0])} to {plain(limits[1])} {self.unit or ''}".strip()

    def family(self) -> list["Column"]:
        """This column, and all from which it can be derived."""
        return [self, *(column for source in self.inputs for column in source.family())]

    def leaves(self, expand: Callable[["Column"], bool]) -> list["Column"]:
        """This column or, if it is derived and is one to `expand`, the leaves of its inputs."""
        if self.inputs and expand(self):
            return [leaf for source in self.inputs for leaf in source.leaves(expand)]
        return [self]


def with_sources(columns: Iterable[Column]) -> dict[str, Column]:
    """These columns, and all from which they can be derived, by name."""
    return {own.name: own for column in columns for own in column.family()}


def by_name(columns: Iterable[Column]) -> dict[str, Column]:
    """A predictor that is a formula's input too is described twice, and best as a predictor."""
    found: dict[str, Column] = {}
    for column in columns:
        if column.name not in found or (column.levels and not found[column.name].levels):
            found[column.name] = column
    return found


def other_units(analyte: Analyte, unit: str) -> list[OtherUnit]:
    """The units in which a value would be another number than it is in `unit`."""
    factors = {other: analyte.factor(unit, other) for other in analyte.units}
    return [
        OtherUnit(name=other, factor=factor) for other, factor in factors.items() if factor != 1
    ]
