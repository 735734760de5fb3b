"""A known test that is written in two units: finding it, asking about it, and converting it.

A study's table and a new one share all of this, so the same setting mends both.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise._words import plain
from graftwise.clinical import Analyte
from graftwise.errors import InputError, Setting, listing
from graftwise.formulas.values import tidy
from graftwise.questions import Answer, Question
from graftwise.settings.mixed_units import MixedUnits
from graftwise.tables import ColumnRecord
from graftwise.tables.bounds import Span

TOPIC = "mixed units"
REAL = "No, the values are real as they are"
LEAST_GAP = 1.5  # the factor between the two values that stand on either side of a boundary


@dataclass(frozen=True)
class Mixture:
    """Values that seem to be in two units, of which `count` look like the `other`."""

    analyte: Analyte
    values: Floats  # the positive ones, in order
    main: str
    other: str
    count: int

    @property
    def units(self) -> tuple[str, str]:
        """That of the lower numbers, and that of the higher."""
        rises = self.analyte.factor(self.main, self.other) > 1
        return (self.main, self.other) if rises else (self.other, self.main)

    def boundary(self) -> float | None:
        """A round number between the two units' values, if each value plainly has one of them."""
        values, ratio = self.values, self.analyte.factor(*self.units)
        # A value could be in either unit if it lies within the others' range in both readings.
        gaps = [
            (values[at] / values[at - 1], at)
            for at in np.flatnonzero(np.diff(values)) + 1
            if max(values[at - 1], values[-1] / ratio) < min(values[at], values[0] * ratio)
        ]
        if not gaps:
            return None
        *others, (widest, at) = sorted(gaps)
        if widest < LEAST_GAP or (others and widest < others[-1][0] ** 2):
            return None
        # Nor may one be put in a unit though it is usual in the other, as a creatinine of 9 is.
        least, _, most = self.analyte.entry["medians"]
        low, high = (self.analyte.factor(self.analyte.unit, unit) for unit in self.units)
        if values[at] <= most * low or values[at - 1] >= least * high:
            return None
        # The setting is sent on with a run, so it must be no patient's value.
        middle = math.sqrt(values[at - 1] * values[at])
        rounded = (float(f"{middle:.{digits}g}") for digits in (1, 2))
        return next(own for own in rounded if abs(math.log(own / middle)) < math.log(widest) / 4)

    def conversions(self, wanted: str | None = None) -> list[MixedUnits]:
        """To the `wanted` unit if that is one of the two, and else to each, the commoner first."""
        if (limit := self.boundary()) is None:
            return []
        low, high = self.units
        rules = [
            MixedUnits(above=limit, unit=high, to=low),
            MixedUnits(below=limit, unit=low, to=high),
        ]
        rules.sort(key=lambda rule: rule.to != self.main)
        return [rule for rule in rules if is_unit(self.analyte, wanted, rule.to)] or rules

    def question(self, name: str, rules: Sequence[MixedUnits], more: Sequence[Answer]) -> Question:
        if (limit := self.boundary()) is None:
            seen = (
                f"About {self.count:,} values look like {self.other}, and the rest like "
                f"{self.main}. Some could be in either, so they cannot be converted here."
            )
        else:
            sides = self.values[self.values < limit], self.values[self.values > limit]
            low, high = (_described(*pair) for pair in zip(sides, self.units, strict=True))
            seen = f"It has {low}, and {high}."
        return ask(name, seen, rules, more)


def ask(name: str, seen: str, rules: Sequence[MixedUnits], more: Sequence[Answer]) -> Question:
    """The answers are these conversions or else a corrected table, and then the `more`."""
    answers = [
        Answer(
            f"Yes, convert those {rule.side} from {rule.unit} to {rule.to}",
            (setting(name, rule.model_dump(exclude_none=True)),),
        )
        for rule in rules
    ] or [Answer("Yes, I will put them in one unit in the table")]
    evidence = f"{seen} If two units are taken as one, the risks will be wrong."
    evidence += " Other tests may change unit in the same rows." * bool(rules)
    return Question(TOPIC, f'Does "{name}" mix two units?', evidence, (*answers, *more), name)


def _described(values: Floats, unit: str) -> str:
    low, high = (plain(float(f"{end:.3g}")) for end in values[[0, -1]])
    return f"{len(values):,} values from {low} to {high}, which look like {unit}"


def setting(name: str, value: object = None) -> Setting:
    return Setting(("columns", name, "mixed_units"), value)


def find_mixture(analyte: Analyte, values: Floats) -> Mixture | None:
    """The values must be without their codes for "missing"."""
    found = analyte.mixed(values)
    return Mixture(analyte, np.sort(values[values > 0]), *found) if found else None


def is_unit(analyte: Analyte, given: str | None, unit: str) -> bool:
    """Whether `given` is a unit of the analyte in which values are the same as in `unit`."""
    return bool(given and analyte.unit_named(given) and analyte.factor(given, unit) == 1)


def converted(
    name: str, column: pd.Series, record: ColumnRecord, rule: MixedUnits, analyte: Analyte | None
) -> tuple[pd.Series, ColumnRecord]:
    """The column as it would have been read if all of it were in `rule.to`."""
    if record.unconverted is not None:
        return column, record
    times = _factor(name, record, rule, analyte)
    written = column.to_numpy(float)
    covered = rule.covers(written)

    def scaled(values: Floats) -> Floats:
        return np.where(covered & np.isfinite(values), tidy(values * times), values)

    span = record.span and Span(*map(scaled, record.span))
    record = replace(record, unit=rule.to, span=span, unconverted=written)
    return pd.Series(scaled(written), column.index, name=column.name), record


def _factor(name: str, record: ColumnRecord, rule: MixedUnits, analyte: Analyte | None) -> float:
    def fault(cause: str, mend: str) -> InputError:
        cause = f'The units of "{name}" cannot be converted: {cause}.'
        return InputError(cause, mend, column=name, setting=setting(name))

    if not analyte or record.type != "number":
        mend = "Say which test it holds, or convert it in the table."
        raise fault("it does not hold the numbers of a known test", mend)
    for unit in (rule.unit, rule.to):
        if not analyte.unit_named(unit):
            raise fault(f'"{unit}" is not a unit of it', f"Use one of {listing(analyte.units)}.")
    times = analyte.factor(rule.unit, rule.to)
    if times == 1 or (times < 1) != bool(rule.above):
        size = "higher" if rule.above else "lower"
        cause = f"values in {rule.unit} are no {size} than those in {rule.to}"
        raise fault(cause, "Check which unit is which.")
    return times
