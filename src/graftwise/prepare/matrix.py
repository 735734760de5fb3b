"""Encoded variables as a complete numeric matrix of features, for models that take nothing else."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.prepare.imputation import Chain, Neighbours, matched_draws, normal_draws
from graftwise.prepare.preparation import TrainingRows
from graftwise.prepare.roundest import roundest
from graftwise.prepare.variables import RARE, Variable, count_patients, enough
from graftwise.privacy import FEWEST, Disclosure
from graftwise.stats import shapiro_wilk

TAIL = 0.01  # numbers are pulled in to about this share from either end
NORMAL = 0.05  # Shapiro-Wilk's p-value from which a column counts as normal
Scale = Literal["standard", "range"] | None


@dataclass(frozen=True)
class Feature:
    """A "number" (or an ordered category's position), a "level" flag or a "blank" flag."""

    name: str  # such as "age", "cause = HCV" or "albumin is blank"
    variable: int  # its position among the variables
    kind: Literal["number", "level", "blank"]
    level: int | None = None

    def read(self, column: Floats) -> Floats:
        """From its variable's encoded values. Blank cells stay NaN, but in a blank flag."""
        if self.kind == "blank":
            return np.isnan(column).astype(float)
        if self.kind == "number":
            return column
        return np.where(np.isnan(column), np.nan, column == self.level)


def list_features(data: TrainingRows) -> list[Feature]:
    features, asked = [], data.preparation
    rare = {(s.column, s.level) for s in data.screened}
    for v, variable in enumerate(data.variables):
        name, labels = variable.name, variable.labels
        if not variable.levels or (variable.ordered and variable.size > 2):
            features.append(Feature(name, v, "number"))
        else:
            levels = range(variable.size) if variable.size != 2 else [1]
            kept = [k for k in levels if (name, k) not in rare]
            features += [Feature(f"{name} = {labels[k]}", v, "level", k) for k in kept]
        if asked.impute == "shapiro" and name in asked.stable:
            lacking = count_patients(np.isnan(data.values[:, v]), data.patients)
            flagged = asked.scores_blank(name) and lacking >= RARE
        else:
            flagged = asked.impute == "median" and variable.blanks
        if flagged:
            features.append(Feature(f"{name} is blank", v, "blank"))
    return features


def fill_and_limits(feature: Feature, data: TrainingRows) -> tuple[float, float, float]:
    """What fills a feature's blanks, and its two limits. None is one patient's value."""
    variable, column = data.variables[feature.variable], data.values[:, feature.variable]
    shapiro = data.preparation.impute == "shapiro"
    if feature.kind == "blank":
        return 0.0, 0.0, 1.0
    known = np.sort(column[~np.isnan(column)])
    if variable.levels:
        if shapiro:
            fill = feature.read(np.array([np.bincount(known.astype(int)).argmax()], float))[0]
        else:
            fill = np.median(known) if feature.kind == "number" else feature.read(known).mean()
        return float(fill), 0.0, variable.size - 1.0 if feature.kind == "number" else 1.0
    # The limits are stored in a model file, so the few most extreme patients must not set them.
    n, disclosure = len(known), Disclosure(data.patients, np.full(len(column), np.nan))
    tail, reach = int(TAIL * n), min(RARE - 1, max(n // 8, 1))
    if (ends := disclosure.ends(column)) is None:
        middle = _round(known, (n - 1) // 4, 3 * n // 4, n // 2)
        return middle, middle, middle
    inner = known.clip(*ends)
    inside = min(max(tail, FEWEST - 1) + reach, (n - 1) // 2)
    low = _round(inner, tail, inside, tail)
    high = _round(inner, n - 1 - inside, n - 1 - tail, n - 1 - tail)
    if shapiro and (variable.name in data.preparation.stable or shapiro_wilk(known).p >= NORMAL):
        return float((known if disclosure.mean_and_sd(column) else inner).mean()), low, high
    return _round(known, (n - 1 - reach) // 2, (n + reach) // 2, n // 2), low, high


def _round(known: Floats, first: int, last: int, near: int) -> float:
    """The roundest number among a few neighbouring patients' values."""
    low, high = known.item(first), known.item(last)
    if low == high or low == 0:
        return float(low)
    return roundest(float(np.nextafter(low, -np.inf)), high, known.item(near))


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
        """The training matrix of a model that could pick out any one fill: see `imputation`."""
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
