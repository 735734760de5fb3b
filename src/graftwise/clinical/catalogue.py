"""The analytes of analytes.toml: their units, their ranges, and how a column of each looks."""

import math
from dataclasses import dataclass, field
from functools import cache
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from graftwise._paths import data_file
from graftwise._types import Bools, Floats
from graftwise.clinical.units import readings
from graftwise.errors import InputError, check_known, listing

_FEWEST_MIXED = 3  # one or two stray cells are slips, which `possible` finds


@dataclass(frozen=True)
class Analyte:
    """A laboratory test or body measurement. Methods take a unit in any usual spelling.

    >>> from graftwise.clinical import analyte
    >>> analyte("creatinine").reference("umol/l")
    (53.0, 106.0)
    """

    key: str
    """Its key, such as `"bilirubin"`."""
    label: str
    """Its name in words."""
    units: tuple[str, ...]
    """Its units, with the base unit first."""
    stable: bool
    """Whether it changes slowly, as height and weight do."""
    source: str | None = field(repr=False)
    """Where its reference limits come from."""
    entry: dict[str, Any] = field(repr=False, compare=False)  # as analytes.toml explains it

    @property
    def unit(self) -> str:
        """The base unit."""
        return self.units[0]

    def unit_named(self, text: str) -> str | None:
        """This analyte's own name for a unit, or None if it is not one of its units.

        Args:
            text: The unit, in any usual spelling.
        """
        # Names are often lower-cased, and cells are never weighed: g/l may stand for G/L.
        meant = readings(text) | readings(text.replace("g", "G"))
        return next((unit for unit in self.units if meant & readings(unit)), None)

    def factor(self, source: str, target: str) -> float:
        """The number to multiply by, to convert a value from one unit to another.

        Args:
            source: The unit that the value is in.
            target: The unit that is wanted.
        """
        return self._scale(target) / self._scale(source)

    def reference(self, unit: str) -> tuple[float | None, float | None] | None:
        """The usual adult limits, rounded as a laboratory prints them, or None if it has none.

        A side that has no limit is None.

        Args:
            unit: One of its units.
        """
        scale = self._scale(unit)
        if "reference" not in self.entry:
            return None
        low, high = (_printed(limit, scale) for limit in self.entry["reference"])
        return low, high

    def steps(self, unit: str) -> list[float]:
        """The steps that its odds and hazard ratios are customarily given for, the usual first."""
        return [float(step) for step in self.entry.get("steps", {}).get(self.unit_named(unit), ())]

    def possible(self, unit: str) -> tuple[float, float]:
        """The least and the most that a living patient of any age can have, however ill.

        Args:
            unit: One of its units.
        """
        scale = self._scale(unit)
        low, high = (float(f"{limit * scale:.10g}") for limit in self.entry["possible"])
        return low, high

    def impossible(self, values: Floats, unit: str) -> Bools:
        low, high = self.possible(unit)
        return (values < low) | (values > high)

    def likely_units(self, values: ArrayLike) -> list[str]:
        """The units that the bulk of a column fits, likeliest first.

        A unit fits if the column's median is one that a cohort could have. This is only a proposal:
        a CRP with a median of 9 is as plausible in mg/dL as in mg/L. Units with equal factors count
        once. An empty list suggests that the column holds another quantity.

        Args:
            values: The column's numbers. Blanks are ignored.
        """
        known = _finite(values)
        positive = known[known > 0]
        if not positive.size or set(np.unique(known)[:3]) == {0, 1}:
            return []
        low, usual, high = self.entry["medians"]
        floor, ceiling = self.entry["possible"]
        # The median of a few patients can be as extreme as one patient; that of many cannot.
        slack = 1 / positive.size
        least = low * (floor / low) ** slack if floor else low * (1 - slack)
        most = high * (ceiling / high) ** slack
        middle, misfit = _middle(positive), {}
        for unit, scale in self._distinct().items():
            median, impossible = middle / scale, self.impossible(known, unit).mean()
            if least <= median <= most and impossible <= 0.5:
                edge = high if median > usual else low
                distance = math.log(median / usual) / math.log(edge / usual)
                misfit[unit] = distance + 10 * impossible + (unit in self.entry.get("rare", ()))
        return sorted(misfit, key=misfit.__getitem__)

    def mixed(self, values: ArrayLike) -> tuple[str, str, int] | None:
        """Find whether a column plainly mixes two units.

        It looks for a second peak of at least three cells where another unit would put them. It
        finds creatinine in both mg/dL and µmol/L, but seldom a mixture in a test whose values span
        more than the factor between its units, such as bilirubin or CRP.

        Args:
            values: The column's numbers. Blanks are ignored.

        Returns:
            The main unit, the other unit and the number of cells like the other; or None.
        """
        known = _finite(values)
        positive = known[known > 0]
        # Infants beside adults are two true peaks of size or age.
        if (self.stable or self.key == "age") and not self.impossible(positive, self.unit).any():
            return None
        found = [
            (*split, main, other)
            for main, other in permutations(self._distinct(), 2)
            if positive.size and (split := self._second_cluster(positive, main, other))
        ]
        if not found:
            return None
        _, count, main, other = min(found)
        return main, other, count

    def _second_cluster(self, values: Floats, main: str, other: str) -> tuple[float, int] | None:
        """If a minority is in `other`: how far converting leaves it from the rest, and its size."""
        low, centre, high = self.entry["medians"]
        values, ratio = values / self._scale(main), self.factor(main, other)
        for _ in range(3):
            # On a log scale, 0 is the main cluster's median and 1 is that median in `other`.
            place = np.log(values / centre) / math.log(ratio)
            if (place <= 0.5).mean() < 0.5:
                return None
            centre = _middle(values[place <= 0.5])
        unusual = (values < low) | (values > high)
        strays = values[(place > 0.5) & unusual]
        if strays.size < max(_FEWEST_MIXED, (place > 0.5).sum() / 2):
            return None
        if np.unique(strays).size == 1:  # one number repeated is a code or a slip
            return None
        stray = _middle(strays)
        if not (low <= centre <= high and low <= stray / ratio <= high):
            return None
        # A skewed test thins out steadily; a second unit makes a second peak beyond a valley.
        valley, peak = (values[abs(place - spot) < 0.2] for spot in (0.5, 1))
        apart = peak.size >= _FEWEST_MIXED and peak.size > 2 * valley.size
        beyond_chance = peak.size - valley.size > 4 * math.sqrt(peak.size + valley.size)
        far_out = not low / 5 <= stray <= high * 5
        # Distinct values, since one impossible number repeated is a code for "missing".
        impossible = np.unique(peak[self.impossible(peak, self.unit)]).size >= _FEWEST_MIXED
        if (apart and (beyond_chance or far_out)) or (impossible and peak.size > values.size / 100):
            return abs(math.log(stray / ratio / centre)), strays.size
        return None

    def _distinct(self) -> dict[str, float]:
        scales = list(self.entry["units"].values())
        return {self.units[scales.index(scale)]: scale for scale in scales}

    def _scale(self, unit: str) -> float:
        name = self.unit_named(unit)
        if name is None:
            raise InputError(
                f'"{unit}" is not a known unit of {self.label}.',
                f"Use one of {listing(self.units)}.",
            )
        return float(self.entry["units"][name])


def _finite(values: ArrayLike) -> Floats:
    numbers = np.asarray(values, dtype=float).ravel()
    return numbers[np.isfinite(numbers)]


def _middle(values: Floats) -> float:
    """A median that is one of the values, so never in the gap between two units."""
    return float(np.quantile(values, 0.5, method="lower"))


def _printed(limit: float, scale: float) -> float | None:
    if math.isnan(limit):
        return None
    value = limit * scale
    if math.log10(scale).is_integer():
        return float(f"{value:.10g}")
    return float(round(value)) if value >= 100 else float(f"{value:.2g}")


@cache
def _by_key() -> dict[str, Analyte]:
    return {
        key: Analyte(
            key, own["label"], tuple(own["units"]), own.get("stable", False), own.get("source"), own
        )
        for key, own in data_file("clinical/analytes.toml").items()
    }


def analytes() -> list[Analyte]:
    """Every known analyte."""
    return list(_by_key().values())


def analyte(key: str) -> Analyte:
    """The analyte that has a key.

    Args:
        key: Such as `"bilirubin"`.
    """
    check_known("analyte", key, _by_key())
    return _by_key()[key]
