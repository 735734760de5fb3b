"""Correlated clinical values from a few hidden traits."""

import tomllib
from importlib.resources import files
from typing import Any, Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import ndtri

from graftwise._records import Record
from graftwise._types import Bools, Floats

# The table, each row's true risk, and the settings of a study on it.
Simulated = tuple[pd.DataFrame, Floats, dict[str, Any]]


class SimulatedTest(Record):
    """A laboratory test. Its `traits` are its loadings on the hidden ones."""

    label: str
    unit: str | None = None
    centre: float  # the median
    spread: float  # the standard deviation: of the logarithm, if it is skewed
    decimals: int
    skewed: bool = True
    blank: float = 0.0  # the share of patients without it
    traits: dict[str, float] = Field(default_factory=dict)


class SimulatedFlag(Record):
    """A yes/no column, with the share of patients who have it."""

    label: str
    share: float
    traits: dict[str, float] = Field(default_factory=dict)


class Facts(Record):
    """The TOML file beside a cohort's module. The order of its lines is that of the draws."""

    study: dict[str, Any]  # the settings of a study on the cohort
    tests: dict[str, SimulatedTest] = Field(default_factory=dict)
    flags: dict[str, dict[str, SimulatedFlag]] = Field(default_factory=dict)  # in named groups
    shares: dict[str, dict[str, float]] = Field(default_factory=dict)  # of a category's levels

    @classmethod
    def of(cls, cohort: str) -> Self:
        return cls(**tomllib.loads((files(__package__) / f"{cohort}.toml").read_text("utf-8")))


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

    def test(self, test: SimulatedTest, **loadings: float) -> Floats:
        draw = self.skewed if test.skewed else self.normal
        return draw(test.centre, test.spread, test.decimals, **test.traits, **loadings)

    def flag(self, share: float, **loadings: float) -> Bools:
        return self.score(**loadings) > ndtri(1 - share)

    def graded(self, shares: dict[str, float], **loadings: float) -> np.ndarray:
        """Levels in rising order of the traits."""
        edges = ndtri(np.cumsum(list(shares.values()))[:-1])
        return np.array(list(shares), object)[np.searchsorted(edges, self.score(**loadings))]

    def with_gaps(self, values: np.ndarray, share: float) -> np.ndarray:
        return np.where(self.rng.random(self.n) < share, np.nan, values)


class DrawnTable:
    """A cohort's table, with the study file's settings for its columns."""

    def __init__(self, cohort: str) -> None:
        self.facts = Facts.of(cohort)
        self.cells: dict[str, np.ndarray] = {}
        self.columns: dict[str, dict[str, Any]] = {}

    def add(self, name: str, label: str, values: np.ndarray, **settings: Any) -> None:
        self.cells[name] = np.where(values, "yes", "no") if values.dtype == bool else values
        self.columns[name] = {"label": label, **settings}

    def add_flags(self, group: str, draw: Sampler) -> None:
        for name, flag in self.facts.flags[group].items():
            self.add(name, flag.label, draw.flag(flag.share, **flag.traits))

    def finished(self, risk: Floats) -> Simulated:
        columns = self.columns | self.facts.study.get("columns", {})
        return pd.DataFrame(self.cells), risk, self.facts.study | {"columns": columns}
