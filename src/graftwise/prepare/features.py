"""The columns of a numeric matrix, and what each starts from when it is blank."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from graftwise._types import Floats
from graftwise.prepare.cuts import roundest
from graftwise.prepare.training import TrainingRows
from graftwise.prepare.variables import RARE, count_patients
from graftwise.privacy import FEWEST, Disclosure
from graftwise.stats import shapiro_wilk

TAIL = 0.01  # numbers are pulled in to about this share from either end
NORMAL = 0.05  # Shapiro-Wilk's p-value from which a column counts as normal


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
