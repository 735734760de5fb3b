"""Logistic and Cox equations, and small networks in the model file, in the columns' own units."""

from collections.abc import Sequence
from typing import Literal, Self

import numpy as np
from scipy.special import expit

from graftwise._types import Bools, Floats
from graftwise.modelfile.columns import Column, Number, require
from graftwise.modelfile.lines import Link, unlinked
from graftwise.modelfile.parameters.features import (
    STRONGEST,
    FeatureParameters,
    FeatureRanges,
    Vector,
)
from graftwise.modelfile.risks import Recalibration, Risks
from graftwise.tables.bounds import Span


class LinearParameters(FeatureParameters):
    """The kind `linear` is a regression: `link(risk) = intercept + coefficients · features`.

    The link is the log-odds, or else `"cloglog"`: the logarithm of the cumulative hazard by the
    horizon, as in a Cox or Fine-Gray model. A feature whose coefficient is zero is left out.
    """

    kind: Literal["linear"] = "linear"
    link: Link = "logit"
    intercept: Number
    coefficients: Vector

    def check(self, columns: Sequence[Column]) -> None:
        super().check(columns)
        require(len(self.coefficients) == len(self.features), "the coefficients")
        self.check_weights(columns, [self.coefficients])

    def recalibrated(self, line: Recalibration) -> Self:
        if self.link != "logit" or not self._is_one_sum:
            return super().recalibrated(line)  # it folds only into one equation of log-odds
        return self.model_copy(update=line.folded_into(self.intercept, self.coefficients))

    def matrix(self, columns: Sequence[Column], values: Floats) -> Floats:
        return self.design(columns).filled(values)

    def risk(self, matrix: Floats) -> Floats:
        return unlinked(self._sum(matrix), self.link)

    def bounds(self, ranges: FeatureRanges) -> tuple[Floats, Floats]:
        low, high = self._sums(ranges)
        return unlinked(low, self.link), unlinked(high, self.link)

    def risks(
        self, columns: Sequence[Column], values: Floats, unknown: Bools, span: Span | None = None
    ) -> Risks:
        if self.link == "logit" or not self._is_one_sum:
            return super().risks(columns, values, unknown, span)
        # A sick patient's late risk rounds to 1, and then only the sum tells of the early ones.
        sums = self._outputs(columns, values, unknown, span, self._sum, self._sums)
        filled, low, high = (unlinked(own, self.link) for own in sums[:3])
        return Risks(filled, low, high, sums.spread, indices=sums[:3])

    @property
    def _is_one_sum(self) -> bool:
        """Whether the risk is the sum's own, and not a mean over imputations or recalibrated."""
        return not (self.recalibration or (self.chain and self.chain.shifts))

    def _sum(self, matrix: Floats) -> Floats:
        return self.intercept + matrix @ np.array(self.coefficients)

    def _sums(self, ranges: FeatureRanges) -> tuple[Floats, Floats]:
        low, high = _reach(np.array([self.coefficients]), ranges)
        return self.intercept + low[:, 0], self.intercept + high[:, 0]


class NetworkParameters(FeatureParameters):
    """The kind `network` has one layer of sigmoid units.

    The log-odds are `output_bias + output_weights · sigmoid(hidden_bias + hidden_weights · x)`,
    where `x` holds the features. `hidden_weights` has a row for each unit.
    """

    kind: Literal["network"] = "network"
    hidden_weights: tuple[Vector, ...]  # units x features
    hidden_bias: Vector
    output_weights: Vector
    output_bias: Number

    def check(self, columns: Sequence[Column]) -> None:
        super().check(columns)
        units = {len(self.hidden_weights), len(self.hidden_bias), len(self.output_weights)}
        widths = {len(unit) for unit in self.hidden_weights}
        require(len(units) == 1 and widths <= {len(self.features)}, "the network's weights")
        require(all(abs(weight) <= STRONGEST for weight in self.output_weights), "the weights")
        self.check_weights(columns, self._weights().tolist() or [(0.0,) * len(self.features)])

    def _weights(self) -> Floats:
        return np.array(self.hidden_weights).reshape(len(self.hidden_bias), len(self.features))

    def risk(self, matrix: Floats) -> Floats:
        hidden = expit(matrix @ self._weights().T + self.hidden_bias)
        return expit(self.output_bias + hidden @ np.array(self.output_weights))

    def bounds(self, ranges: FeatureRanges) -> tuple[Floats, Floats]:
        """Each unit at its own extreme: an outer bound."""
        ends = expit(np.array(_reach(self._weights(), ranges)) + self.hidden_bias)
        low, high = np.sort(ends * self.output_weights, axis=0).sum(axis=2)
        return expit(self.output_bias + low), expit(self.output_bias + high)


def _reach(weights: Floats, ranges: FeatureRanges) -> tuple[Floats, Floats]:
    """The least and the most of each weighted sum over these ranges: rows x sums."""
    up, down = weights.clip(0, None).T, weights.clip(None, 0).T
    least, most = ranges.low.copy(), ranges.high.copy()
    low, high = np.zeros((2, len(least), len(weights)))
    for flags, by_level in ranges.categories:  # a patient has one level, not any mix of flags
        free = (ranges.low[:, flags] < ranges.high[:, flags]).any(axis=1)
        sums = by_level @ weights[:, flags].T
        low[free] += sums.min(axis=0)
        high[free] += sums.max(axis=0)
        least[np.ix_(free, flags)] = most[np.ix_(free, flags)] = 0
    return low + least @ up + most @ down, high + most @ up + least @ down
