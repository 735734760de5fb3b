"""Encoded variables as a complete numeric matrix, for models that take nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.prepare.chained import Chain, Neighbours, normal_draws
from graftwise.prepare.draws import matched_draws
from graftwise.prepare.features import Feature, fill_and_limits, list_features
from graftwise.prepare.training import TrainingRows
from graftwise.prepare.variables import Variable, count_patients, enough

Scale = Literal["standard", "range"] | None


@dataclass(frozen=True)
class Design:
    """Turns encoded values into a matrix with no blank, as the study's `[prepare]` table asks.

        self.design_ = Design.learn(data)        # in `_fit`, from the `Training`
        X = self.design_.centred(data)           # or `drawn`: a column for each feature
        self.design_.pooled(values, risk_of_X)   # in `_risk`

    A column of the matrix is ``(feature - centre) / spread``, once blanks are filled and numbers
    are pulled in to `low` and `high`, near their 1st and 99th percentiles: one laboratory value
    a hundred times the usual would otherwise set a coefficient alone. Where no variable is
    usable, the matrix has no column.
    """

    variables: Sequence[Variable]
    features: Sequence[Feature]
    fill: Floats  # for a blank; with a chain, only its starting value
    low: Floats
    high: Floats
    centre: Floats
    spread: Floats
    chain: Chain | None = None
    imputed: frozenset[str] = frozenset()  # variables whose blanks give one risk, and not a range

    @classmethod
    def learn(cls, data: TrainingRows, scale: Scale = "standard", clip: bool = True) -> Self:
        """`scale` is "standard" for z-scores, "range" for -1 to 1, or None for the own units.

        Under "standard", every flag has a spread of 0.5, so that a penalty shrinks a rare one
        more and does not blow it up. `clip=False` leaves extreme numbers as they are.
        """
        features = list_features(data)
        fill, low, high = np.array([fill_and_limits(f, data) for f in features]).reshape(-1, 3).T
        design = cls(data.variables, features, fill, low, high, fill * 0, fill * 0 + 1)
        design = replace(design, imputed=_imputed(data))
        design = design._chained(data, (low, high), np.ones(len(features), bool))
        if not clip:
            # Equal limits stay: whatever varies there is the values of a few patients.
            beyond = np.where(high > low, np.inf, 0.0)
            design = replace(design, low=low - beyond, high=high + beyond)
        if scale == "range":
            half = np.where(high > low, (high - low) / 2, 1.0)
            return replace(design, centre=(low + high) / 2, spread=half)
        if scale == "standard":
            matrix = design.filled(data.values)
            spread = np.where(np.ptp(matrix, axis=0) > 0, matrix.std(axis=0), 1.0)
            spread[[f.kind != "number" for f in features]] = 0.5
            return replace(design, centre=matrix.mean(axis=0), spread=spread)
        return design

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def owners(self) -> np.ndarray:
        """For each feature, the position of its variable."""
        return np.array([feature.variable for feature in self.features], np.int64)

    def expand(self, values: Floats) -> Floats:
        """The features in their own units, NaN where blank."""
        matrix = np.empty((len(values), len(self.features)), order="F")
        for j, feature in enumerate(self.features):
            matrix[:, j] = feature.read(values[:, feature.variable])
        return matrix

    def filled(self, values: Floats, draw: int | None = None) -> Floats:
        """The features in their own units, filled and pulled in. `draw` numbers an imputation."""
        matrix = self.expand(values)
        blank = np.isnan(matrix)
        matrix = np.where(blank, self.fill, matrix)
        if self.chain:
            matrix = self.chain.complete(matrix, blank, draw)
        return np.ascontiguousarray(matrix.clip(self.low, self.high))

    def apply(self, values: Floats, draw: int | None = None) -> Floats:
        """The matrix: rows x features."""
        return (self.filled(values, draw) - self.centre) / self.spread

    def in_own_units(self, weights: Floats, bias: Floats | float) -> tuple[Floats, Floats]:
        """Weights (sums x features) and biases on the matrix, as those on unscaled features."""
        weights = weights / self.spread
        return weights, bias - weights @ self.centre

    def gaps(self, data: TrainingRows) -> Bools:
        """Rows x features: the blanks that a model must not learn from."""
        flagged = {f.variable for f in self.features if f.kind == "blank"}
        barred = [not v.blanks and k not in flagged for k, v in enumerate(self.variables)]
        return (np.isnan(data.values) & np.array(barred, bool))[:, self.owners]

    def centred(self, data: TrainingRows) -> Floats:
        """The training matrix of a linear model: each gap is at the mean of the known values.

        There it pulls a coefficient neither way, whatever became of the patients who have gaps.
        Chained equations give the like: the mean for patients with the same other values.
        """
        matrix = self.apply(data.values)
        return matrix if self.chain else at_means(matrix, self.gaps(data), data.weight)

    def drawn(self, data: TrainingRows, rng: np.random.Generator) -> Floats:
        """The training matrix of a model that could pick out any one fill: see `prepare.draws`."""
        matrix, gaps = self.apply(data.values), self.gaps(data)
        if not gaps.any():
            return matrix
        return matched_draws(at_means(matrix, gaps, data.weight), gaps, self.owners, rng)

    def draws(self) -> Sequence[int | None]:
        """The imputations whose risks are pooled."""
        return range(len(self.chain.shifts)) if self.chain and len(self.chain.shifts) else [None]

    def pooled(self, values: Floats, risk: Callable[[Floats], Floats]) -> Floats:
        """The mean over the imputations of `risk(matrix)`."""
        return np.mean([risk(self.apply(values, draw)) for draw in self.draws()], axis=0)

    def relying_on(self, used: Bools, data: TrainingRows) -> Self:
        """The same matrix, but that blanks are filled from the `used` features alone.

        A model that has dropped a variable then has no need to ask for it.
        """
        if not self.chain or used.all():
            return self
        return self._chained(data, (self.chain.low, self.chain.high), used)

    def _chained(self, data: TrainingRows, limits: tuple[Floats, Floats], used: Bools) -> Self:
        asked = data.preparation
        if asked.impute not in ("chained", "neighbours") or not self.features:
            return self
        matrix = self.expand(data.values)
        blank = np.isnan(matrix)
        start = np.where(blank, self.fill, matrix)
        sources = used & (self.owners[:, None] != self.owners)
        draws = normal_draws(asked.imputations, len(used))
        if asked.impute == "neighbours":
            matched = Neighbours.learn(start, blank, limits, sources, draws)
            return replace(self, chain=matched.among(start, blank))
        draws[:, [f.kind != "number" for f in self.features]] = 0  # a flag stays a probability
        return replace(self, chain=Chain.learn(start, blank, limits, sources, draws))


def at_means(matrix: Floats, gaps: Bools, weight: Floats) -> Floats:
    """`matrix` with each gap at its column's mean over the other rows, if there are any."""
    known = np.where(gaps, 0.0, weight[:, None])
    some = known.any(axis=0)
    means = (known * matrix).sum(axis=0) / np.where(some, known.sum(axis=0), 1.0)
    return np.where(gaps & some, means, matrix)


def _imputed(data: TrainingRows) -> frozenset[str]:
    """Those whose blanks are scored; and, where a method was chosen, all that enough lacked."""
    chosen, cohort = data.preparation.impute != "median", len(np.unique(data.patients))
    return frozenset(
        variable.name
        for variable, column in zip(data.variables, data.values.T, strict=True)
        if variable.blanks
        or (chosen and enough(count_patients(np.isnan(column), data.patients), cohort))
    )
