"""A points card, in two parts: its points, and a map from their total to a risk.

The points say how each variable is scored, and know nothing of the outcome. So the same points
can be given another map, as when a card is recalibrated for another hospital.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from graftwise._types import Floats
from graftwise._words import band_labels, whole_band_labels
from graftwise.modelfile.risks import Recalibration
from graftwise.modelfile.rounded_score import RoundedScore
from graftwise.prepare.variables import Variable
from graftwise.tables.bounds import Span


class Band(NamedTuple):
    label: str
    points: int


@dataclass(frozen=True)
class Item:
    """One variable's lines on the card.

    A number has a band below the first cut and one from each cut upwards. A category has points
    for each level, then for the pooled rest if there is one.
    """

    variable: Variable
    cuts: tuple[float, ...]
    points: tuple[int, ...]
    blank: int | None  # None where a blank is not scored, and so gives a range
    typical: float  # the mean points of the training patients whom it scores
    # Only for the existing score that the card starts from: the points for each unit, or class.
    per_unit: float | None = None
    # Only for a number of which a fraction is refused: its least value. It changes no points.
    whole_from: float | None = field(default=None, compare=False)

    @property
    def rule(self) -> str | None:
        """The sentence that is printed in place of an existing score's many bands."""
        found = RoundedScore.of(self.per_unit or 0.0, self.cuts, self.points)
        return str(found) if found else None

    def lines(self) -> list[tuple[str, str]]:
        """What to print, but for the blank: each band with its points, or the `rule`."""
        if rule := self.rule:
            return [(rule, f"{min(self.points)} to {max(self.points)}")]
        return [(band.label, str(band.points)) for band in self.bands()]

    @property
    def choices(self) -> tuple[int, ...]:
        """The points of each band, and then those of a blank if it is scored."""
        return self.points if self.blank is None else (*self.points, self.blank)

    @property
    def most(self) -> int:
        return max(self.choices)

    def score(self, values: Floats) -> Floats:
        """The points for encoded values; NaN for a blank that is not scored."""
        points = [*self.points, np.nan if self.blank is None else self.blank]
        return np.array(points, float)[self.variable.band(values, self.cuts)]

    def reach(self, span: Span) -> tuple[Floats, Floats]:
        """The least and the most points of the bands that each span of a number touches."""
        first, last = (np.searchsorted(self.cuts, end, "right")[:, None] for end in span)
        bands, points = np.arange(len(self.points)), np.array(self.points, float)
        touched = np.where((first <= bands) & (bands <= last), points, np.nan)
        return np.nanmin(touched, axis=1), np.nanmax(touched, axis=1)

    def bands(self) -> list[Band]:
        """Each band, or each set of levels that share points, but for the blank."""
        if self.variable.levels:
            names: dict[int, list[str]] = {}
            for name, points in zip(self.variable.labels, self.points, strict=True):
                names.setdefault(points, []).append(name)
            between = "; " if any("," in name for name in self.variable.levels) else ", "
            bands = [Band(between.join(levels), points) for points, levels in names.items()]
            return bands if self.variable.ordered else sorted(bands, key=lambda b: b.points)
        return [Band(*line) for line in zip(self.band_labels(), self.points, strict=True)]

    def band_labels(self) -> list[str]:
        """A number's bands, as the card prints them."""
        if self.whole_from is None:
            return band_labels(self.cuts)
        return whole_band_labels(self.cuts, self.whole_from)


@dataclass(frozen=True)
class Points:
    """What a patient scores on each variable, and in total."""

    items: tuple[Item, ...]
    terms: int  # the rules that the bands came from

    @property
    def variables(self) -> list[Variable]:
        return [item.variable for item in self.items]

    @property
    def start(self) -> Item | None:
        """The existing score to which the other items were added, if there is one."""
        return next((item for item in self.items if item.per_unit), None)

    @property
    def most(self) -> int:
        return sum(item.most for item in self.items)

    def points(self, values: Floats) -> Floats:
        """Rows x items, from encoded values with a column for each item.

        A blank that is not scored counts as the typical patient's points, never as none.
        """
        points = np.empty(values.shape, order="F")
        for j, (item, column) in enumerate(zip(self.items, values.T, strict=True)):
            own = item.score(column)
            points[:, j] = np.where(np.isnan(own), item.typical, own)
        return points

    def totals(self, values: Floats) -> Floats:
        return sum(self.points(values).T, np.zeros(len(values)))

    def possible_totals(self) -> list[int]:
        """Every total that some patient could reach."""
        totals = {0}
        for item in self.items:
            totals = {total + points for total in totals for points in set(item.choices)}
        return sorted(totals)

    def with_risks(self, risk_map: "RiskMap | None") -> "Card":
        return Card(self.items, self.terms, risk_map)


class LogisticMap(NamedTuple):
    """risk = 1 / (1 + exp(-(intercept + scale * total)))"""

    intercept: float
    scale: float

    def risk(self, total: Floats) -> Floats:
        return np.exp(-np.logaddexp(0.0, -(self.intercept + self.scale * total)))

    def recalibrated(self, line: Recalibration) -> "LogisticMap":
        return LogisticMap(line.moved(self.intercept), line.slope * self.scale)


class TableMap(NamedTuple):
    """A risk for each possible total, as a publication lists them. They need not always rise."""

    by_total: tuple[tuple[int, float], ...]

    def risk(self, total: Floats) -> Floats:
        totals, risks = np.array(self.by_total).T
        return np.interp(total, totals, risks)

    def recalibrated(self, line: Recalibration) -> "TableMap":
        return TableMap(tuple((t, float(line(np.array(risk)))) for t, risk in self.by_total))


RiskMap = LogisticMap | TableMap


@dataclass(frozen=True)
class Card(Points):
    """Points with their map to risk. Print it to read it."""

    risk_map: RiskMap | None  # None for a published table that only ranks patients

    def risk(self, total: Floats) -> Floats:
        """NaN where there is no map."""
        return self.risk_map.risk(total) if self.risk_map else np.full(np.shape(total), np.nan)

    def recalibrated(self, line: Recalibration) -> "Card":
        return self.with_risks(self.risk_map and self.risk_map.recalibrated(line))

    def first_at(self, threshold: float) -> int | None:
        """The total from which every risk is at or above `threshold`, if there is one."""
        totals = np.array(self.possible_totals())
        positive = self.risk(totals) >= threshold - 1e-12
        first = int(positive.argmax())
        return int(totals[first]) if positive[first:].all() else None

    def __str__(self) -> str:
        lines = []
        for item in self.items:
            lines.append(item.variable.name)
            lines += (
                [f"  {item.rule}"]
                if item.rule
                else [f"  {band.label:<28}{band.points:>3}" for band in item.bands()]
            )
            lines.append(f"  {'blank':<28}{'not scored' if item.blank is None else item.blank:>3}")
        if self.risk_map:
            lines.append("Total  Risk")
            lines += [f"{t:>5}  {self.risk(np.array(t)):.1%}" for t in self.possible_totals()]
        return "\n".join(lines)
