"""What the kinds of model other than a card share: features, imputation and possible ranges."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Bools, Floats
from graftwise.prepare.chained import Chain
from graftwise.prepare.features import Feature
from graftwise.prepare.matrix import Design
from graftwise.study.portable.columns import Column
from graftwise.study.portable.prediction import Risks
from graftwise.study.portable.recalibration import Line

Vector = tuple[float, ...]


def require(sound: object, part: str) -> None:
    if not sound:
        raise ValueError(f"{part} do not fit the rest of the model. The file is damaged.")


class Box(NamedTuple):
    """The least and the most that each feature could be, were the unknown values known."""

    low: Floats  # rows x features
    high: Floats
    # For each category, its level flags and their values at each level: levels x flags.
    categories: list[tuple[Bools, Floats]]


class StoredFeature(Record):
    """See `graftwise.prepare.features.Feature` and `graftwise.prepare.matrix.Design`."""

    column: str
    kind: Literal["number", "level", "blank"]
    level: int | None
    fill: float
    limits: tuple[float, float] | None  # a value beyond one counts as it


class StoredChain(Record):
    """See `graftwise.prepare.chained.Chain`."""

    intercepts: Vector
    weights: tuple[Vector, ...]
    low: Vector
    high: Vector
    shifts: tuple[Vector, ...] = Field(max_length=50)


class FeatureParameters(Record):
    features: list[StoredFeature]
    scored_blanks: tuple[str, ...]  # the columns that enough training patients lacked
    chain: StoredChain | None
    recalibration: Line | None = None  # the last step, after the imputations are pooled

    def recalibrated(self, line: Line) -> Self:
        return self.model_copy(update={"recalibration": line.after(self.recalibration)})

    def risk(self, matrix: Floats) -> Floats:
        """From complete features in their own units."""
        raise NotImplementedError

    def bounds(self, box: Box) -> tuple[Floats, Floats]:
        """Limits on the risk of any patient in the box."""
        raise NotImplementedError

    def scores_blank(self, name: str) -> bool:
        return name in self.scored_blanks

    def check(self, columns: Sequence[Column]) -> None:
        named = {column.name: column for column in columns}
        require(len(named) == len(columns), "the columns")
        require({f.column for f in self.features} == named.keys(), "the features")
        for f in self.features:
            size = named[f.column].variable().size
            require(f.level in range(size) if f.kind == "level" else f.level is None, "the levels")
            require(size or named[f.column].seen, "the training ranges")
            require(not f.limits or f.limits[0] <= f.limits[1], "the limits")
        if chain := self.chain:
            rows = (chain.intercepts, chain.low, chain.high, chain.weights)
            widths = {len(row) for row in (*rows, *chain.weights, *chain.shifts)}
            require(widths == {len(self.features)}, "the imputation's equations")

    def design(self, columns: Sequence[Column]) -> Design:
        place = {column.name: v for v, column in enumerate(columns)}
        features = [Feature(f.column, place[f.column], f.kind, f.level) for f in self.features]
        numbers = [(f.fill, *(f.limits or (-np.inf, np.inf)), 0.0, 1.0) for f in self.features]
        fill, low, high, centre, spread = np.array(numbers).reshape(-1, 5).T
        chain = Chain(**{name: np.array(v) for name, v in self.chain}) if self.chain else None
        variables = [column.variable() for column in columns]
        return Design(variables, features, fill, low, high, centre, spread, chain)

    def risks(self, columns: Sequence[Column], values: Floats, unknown: Bools) -> Risks:
        design = self.design(columns)
        filled = design.pooled(values, self.risk)
        low, high = filled.copy(), filled.copy()
        if (rows := unknown.any(axis=1)).any():
            low[rows], high[rows] = self.bounds(_box(design, columns, values[rows], unknown[rows]))
        if line := self.recalibration:
            return Risks(line(filled), line(low), line(high), None)
        return Risks(filled, low, high, None)


def _box(design: Design, columns: Sequence[Column], values: Floats, unknown: Bools) -> Box:
    ends = []
    for feature in design.features:
        column = columns[feature.variable]
        if feature.kind == "number":
            ends.append(column.seen or (0, column.variable().size - 1))
        else:
            ends.append((0, feature.kind == "level"))
    least, most = np.array(ends, float).T.clip(design.low, design.high)
    free = unknown[:, design.owners]
    if design.chain:  # what fills another blank would move with them
        free = free | np.isnan(design.expand(values))
    point = design.filled(values)
    categories, is_level = [], np.array([feature.kind == "level" for feature in design.features])
    for v in np.unique(design.owners[is_level]):
        flags = is_level & (design.owners == v)
        levels = np.array([design.features[j].level for j in np.flatnonzero(flags).tolist()])
        categories.append((flags, np.eye(design.variables[v].size)[:, levels]))
    return Box(np.where(free, least, point), np.where(free, most, point), categories)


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
    scored = [v.name for v in design.variables if v.blanks and v.name in names]
    return {"features": features, "scored_blanks": scored, "chain": chain}
