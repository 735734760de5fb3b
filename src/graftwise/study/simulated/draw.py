"""Correlated clinical values from a few hidden traits."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from graftwise._types import Bools, Floats

# The table, each row's true risk, and the settings of a study on it.
Simulated = tuple[pd.DataFrame, Floats, dict[str, Any]]


class Sampler:
    """Draws for `n` patients. A value leans on hidden traits, named by keyword, by a loading."""

    def __init__(self, n: int, seed: int) -> None:
        self.n, self.rng = n, np.random.default_rng(seed)
        self._traits: dict[str, Floats] = {}

    def score(self, **loadings: float) -> Floats:
        """A standard normal with these correlations with the traits."""
        total = np.sqrt(1 - sum(w * w for w in loadings.values())) * self.rng.normal(size=self.n)
        for trait, loading in loadings.items():
            if trait not in self._traits:
                self._traits[trait] = self.rng.normal(size=self.n)
            total += loading * self._traits[trait]
        return total

    def normal(self, mean: float, sd: float, digits: int, **loadings: float) -> Floats:
        return (mean + sd * self.score(**loadings).clip(-3.2, 3.2)).round(digits)

    def skewed(self, median: float, log_sd: float, digits: int, **loadings: float) -> Floats:
        values = median * np.exp(log_sd * self.score(**loadings).clip(-3.0, 2.4))
        return np.maximum(values.round(digits), 10.0**-digits)

    def flag(self, share: float, **loadings: float) -> Bools:
        return self.score(**loadings) > ndtri(1 - share)

    def graded(self, shares: dict[str, float], **loadings: float) -> np.ndarray:
        """Levels in rising order of the traits."""
        edges = ndtri(np.cumsum(list(shares.values()))[:-1])
        return np.array(list(shares), object)[np.searchsorted(edges, self.score(**loadings))]

    def with_gaps(self, values: np.ndarray, share: float) -> np.ndarray:
        return np.where(self.rng.random(self.n) < share, np.nan, values)


class DrawnTable:
    """A table, with the study file's settings for its columns."""

    def __init__(self) -> None:
        self.cells: dict[str, np.ndarray] = {}
        self.columns: dict[str, dict[str, Any]] = {}

    def add(self, name: str, label: str, values: np.ndarray, **settings: Any) -> None:
        self.cells[name] = np.where(values, "yes", "no") if values.dtype == bool else values
        self.columns[name] = {"label": label, **settings}
