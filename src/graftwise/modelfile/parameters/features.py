"""What the kinds of model other than a card share: features, imputation and possible ranges."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Bools, Floats
from graftwise._words import plain
from graftwise.modelfile.columns import Column, Limits, Number, require
from graftwise.modelfile.risks import ONE_RISK, Recalibration, Risks
from graftwise.prepare.imputation import Chain
from graftwise.prepare.matrix import Design, Feature
from graftwise.tables.bounds import Span

Vector = tuple[Number, ...]
STRONGEST = 1e4  # in log-odds, the most that one feature may move a weighted sum


class FeatureRanges(NamedTuple):
    """The least and the most that each feature could be, were the unknown values known."""

    low: Floats  # rows x features
    high: Floats
    # For each category, its level flags and their values at each level: levels x flags.
    categories: list[tuple[Bools, Floats]]


class StoredFeature(Record):
    """One term that a column gives."""

    column: str
    kind: Literal["number", "level", "blank"]
    """A `number`, the flag of a `level`, or the flag of a `blank`."""
    level: int | None
    """The level's position in its column."""
    fill: Number
    """The value that stands in for a blank."""
    limits: Limits | None
    """A value beyond one of these counts as that limit."""


class StoredChain(Record):
    """The equations of chained imputation, with a row of `weights` for each feature."""

    intercepts: Vector
    weights: tuple[Vector, ...]
    low: Vector
    high: Vector
    shifts: tuple[Vector, ...] = Field(max_length=50)


class FeatureParameters(Record):
    features: list[StoredFeature]
    """The terms that the model is a function of, in the columns' own units."""
    scored_blanks: tuple[str, ...]
    """The columns whose blanks are scored."""
    chain: StoredChain | None
    """The equations of `impute = "chained"`, if it was used."""
    recalibration: Recalibration | None = None
    """An update's last step, where it cannot be folded into the other numbers."""

    def recalibrated(self, line: Recalibration) -> Self:
        return self.model_copy(update={"recalibration": line.after(self.recalibration)})

    def risk(self, matrix: Floats) -> Floats:
        """From complete features in their own units."""
        raise NotImplementedError

    def bounds(self, ranges: FeatureRanges) -> tuple[Floats, Floats]:
        """Limits on the risk of any patient whose features lie in these ranges."""
        raise NotImplementedError

    def scores_blank(self, name: str) -> bool:
        return name in self.scored_blanks

    def scored_as(self, column: Column) -> str:
        own = [feature for feature in self.features if feature.column == column.name]
        if any(feature.kind == "blank" for feature in own):
            return "scored as such"
        if self.chain:
            return "filled in from the other values"
        if column.levels:
            return "filled in as typical"
        return f"filled in as {plain(float(f'{own[0].fill:.4g}'))} {column.unit or ''}".strip()

    def check_weights(self, columns: Sequence[Column], weights: Sequence[Vector]) -> None:
        least, most = _extent(self.design(columns), columns)
        require((np.abs(weights) * (most - least) <= STRONGEST).all(), "the coefficients")

    def check(self, columns: Sequence[Column]) -> None:
        named = {column.name: column for column in columns}
        require(len(named) == len(columns), "the columns")
        require({f.column for f in self.features} == named.keys(), "the features")
        require(named.keys() >= set(self.scored_blanks), "the scored blanks")
        for f in self.features:
            size = named[f.column].variable().size
            require(f.level in range(size) if f.kind == "level" else f.level is None, "the levels")
            require(size or f.limits or named[f.column].seen, "the training ranges")
            require(not f.limits or f.limits[0] <= f.limits[1], "the limits")
        if chain := self.chain:
            rows = (chain.intercepts, chain.low, chain.high, chain.weights)
            widths = {len(row) for row in (*rows, *chain.weights, *chain.shifts)}
            require(widths == {len(self.features)}, "the imputation's equations")
            require(np.less_equal(chain.low, chain.high).all(), "the imputation's limits")

    def design(self, columns: Sequence[Column]) -> Design:
        place = {column.name: v for v, column in enumerate(columns)}
        features = [Feature(f.column, place[f.column], f.kind, f.level) for f in self.features]
        numbers = [(f.fill, *(f.limits or (-np.inf, np.inf)), 0.0, 1.0) for f in self.features]
        fill, low, high, centre, spread = np.array(numbers).reshape(-1, 5).T
        chain = Chain(**{name: np.array(v) for name, v in self.chain}) if self.chain else None
        variables = [column.variable() for column in columns]
        return Design(variables, features, fill, low, high, centre, spread, chain)

    def risks(
        self, columns: Sequence[Column], values: Floats, unknown: Bools, span: Span | None = None
    ) -> Risks:
        found = self._outputs(columns, values, unknown, span, self.risk, self.bounds)
        if line := self.recalibration:
            return Risks(line(found.filled), line(found.low), line(found.high), found.spread)
        return found

    def _outputs(
        self,
        columns: Sequence[Column],
        values: Floats,
        unknown: Bools,
        span: Span | None,
        output: Callable[[Floats], Floats],
        bounds: Callable[[FeatureRanges], tuple[Floats, Floats]],
    ) -> Risks:
        """As `risks`, for any `output` that has these `bounds`."""
        design = self.design(columns)
        filled = design.pooled(values, output)
        low, high = filled.copy(), filled.copy()
        rows = unknown.any(axis=1)
        if span:
            span = Span(*(end[:, design.owners].clip(design.low, design.high) for end in span))
            span = span.where(np.array([f.kind == "number" for f in self.features]))
            rows = rows | span.wide.any(axis=1)
        if rows.any():
            ranges = _ranges(design, columns, values[rows], unknown[rows], span and span.take(rows))
            low[rows], high[rows] = bounds(ranges)
        spread = high - low > ONE_RISK
        settled = ~spread & ~unknown.any(axis=1)
        low[settled] = high[settled] = filled[settled]
        return Risks(filled, low, high, spread)


def _extent(design: Design, columns: Sequence[Column]) -> tuple[Floats, Floats]:
    """The least and the most that each feature of a patient with no blank counts as."""
    ends = []
    for j, feature in enumerate(design.features):
        column = columns[feature.variable]
        if feature.kind != "number":
            ends.append((0.0, float(feature.kind == "level")))
        elif np.isfinite(design.low[j]):
            ends.append((design.low[j], design.high[j]))
        else:
            ends.append(column.seen or (0.0, column.variable().size - 1.0))
    least, most = np.array(ends, float).reshape(-1, 2).T.clip(design.low, design.high)
    return least, most


def _ranges(
    design: Design, columns: Sequence[Column], values: Floats, unknown: Bools, span: Span | None
) -> FeatureRanges:
    """`span` has a column for each feature."""
    least, most = _extent(design, columns)
    free = unknown[:, design.owners]
    if design.chain:  # what fills another blank would move with them
        free = free | np.isnan(design.expand(values))
    point = design.filled(values)
    low, high = point, point
    if span:
        low, high = span.within(-1e30, 1e30).where(span.wide, point)
    categories, is_level = [], np.array([feature.kind == "level" for feature in design.features])
    for v in np.unique(design.owners[is_level]):
        flags = is_level & (design.owners == v)
        levels = np.array([design.features[j].level for j in np.flatnonzero(flags).tolist()])
        categories.append((flags, np.eye(design.variables[v].size)[:, levels]))
    return FeatureRanges(np.where(free, least, low), np.where(free, most, high), categories)


def stored_design(design: Design, used: Bools) -> dict[str, Any]:
    """The fields of `FeatureParameters`, for the `used` features of a fitted design."""
    features = [
        StoredFeature(
            column=design.variables[feature.variable].name,
            kind=feature.kind,
            level=feature.level,
            fill=design.fill[j],
            limits=(design.low[j], design.high[j]) if np.isfinite(design.low[j]) else None,
        )
        for j, feature in enumerate(design.features)
        if used[j]
    ]
    chain = None
    if design.chain and features:
        parts = {name: own[..., used] for name, own in vars(design.chain).items()}
        parts["weights"] = parts["weights"][used]
        chain = StoredChain(**{name: part.tolist() for name, part in parts.items()})
    names = {feature.column for feature in features}
    scored = [v.name for v in design.variables if v.name in design.imputed and v.name in names]
    return {"features": features, "scored_blanks": scored, "chain": chain}
