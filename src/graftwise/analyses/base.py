"""What an analysis is, what it works from, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd

from graftwise._records import Record
from graftwise.intake.cohort import Cohort
from graftwise.settings.study import Settings
from graftwise.splits import Split
from graftwise.stats.performance import Performance
from graftwise.validation.engine import Resampled, resample
from graftwise.validation.fitting import Fitted
from graftwise.validation.group_rule import card_of
from graftwise.validation.grouping import Grouping
from graftwise.validation.sample import Sample
from graftwise.validation.tabled import Tabled
from graftwise.validation.totals import CardTotals, TotalBand
from graftwise.validation.workers import Started, Workers


@dataclass(frozen=True)
class ScoredCohort:
    """A cohort and the risks that models gave it. Even an external validation has these."""

    cohort: Cohort
    resampled: Resampled  # the validation's splits and held-out risks
    performance: dict[str, Performance]
    gives_risk: bool = field(default=True, kw_only=True)  # a published table may only rank
    given: Grouping | None = field(default=None, kw_only=True)  # a given model's risk groups
    # The table's columns that a given model reads, each with its unit if that is known.
    inputs: Mapping[str, str | None] = field(default_factory=dict, kw_only=True)

    @property
    def settings(self) -> Settings:
        return self.cohort.rows.settings

    @property
    def delivered(self) -> str:
        """The key of the model that the run is about."""
        return self.settings.models.deliver

    @cached_property
    def grouping(self) -> Grouping | None:
        """The patients in that model's risk groups, if it has any."""
        if self.delivered not in self.resampled.final:
            return self.given
        if self.settings.analyses.get("risk_groups") is False:
            return None
        return Grouping.of_fit(self.resampled, self.delivered, self.settings.groups)


@dataclass(frozen=True)
class Context(ScoredCohort):
    """A study that built its own models, which an analysis can therefore inspect or refit."""

    models: dict[str, Any]  # unfitted, by key
    workers: Workers
    started: Mapping[str, Started[Any]] = field(default_factory=dict)  # analyses' fits, by key

    @property
    def fits(self) -> Mapping[str, Fitted]:
        """Each model, fitted to every patient."""
        return self.resampled.final

    def total_bands(self, totals: CardTotals) -> list[TotalBand]:
        """The delivered card's totals in bands, which keep to its threshold and risk groups."""
        sample, threshold = self.cohort.sample, self.fits[self.delivered].threshold
        if not (own := self.grouping):
            return totals.bands(sample, threshold)
        beside = own.line(own.own) if own.placed else None
        return totals.bands(sample, threshold, own.shown_limits, beside)

    def tabled(self) -> dict[str, Tabled]:
        """For a delivered card, each row's place in its table of risk by total."""
        if not (card := card_of(self.fits[self.delivered])):
            return {}
        totals, followed = CardTotals.of(card, self.cohort.sample), self.cohort.sample.weights() > 0
        starts = [band.first for band in self.total_bands(totals)[1:]]
        score = totals.rounded_up()
        band = np.where(followed, np.searchsorted(starts, score, "right"), -1)
        return {self.delivered: Tabled(score, band)}

    def resample(
        self,
        step: str,
        models: Mapping[str, Any],
        splits: Sequence[Split],
        sample: Sample | None = None,
    ) -> Resampled:
        """Refit on other splits, for the main target. `step` names the work for whoever waits."""
        policy, seed = self.settings.threshold, self.settings.seed
        sample = (sample or self.cohort.sample).main_only()
        return resample(
            models, sample, splits, policy=policy, seed=seed, workers=self.workers, step=step
        )


class Skipped(Exception):
    """An analysis cannot run on this study. The report lists it, with this sentence."""

    def __init__(self, reason: str, files: Mapping[str, Record] | None = None) -> None:
        super().__init__(reason)
        self.files = files or {}  # what it stores even so, as in `Output`


class NoOptions(Record):
    """The options of an analysis that has none."""


ContextT = TypeVar("ContextT", bound=ScoredCohort, contravariant=True)
OptionsT = TypeVar("OptionsT", bound=Record)
ResultT = TypeVar("ResultT", bound=Record)


@dataclass(frozen=True)
class Output(Generic[ResultT]):
    """A result that comes with files of its own."""

    result: ResultT  # its part of `results.json`, which holds no patient's data
    private: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # tables for `private/`
    files: Mapping[str, Record] = field(default_factory=dict)  # JSON files that can be sent on


@dataclass(frozen=True)
class Analysis(Generic[ContextT, OptionsT, ResultT]):
    """One part of a study's results.

    `analyse` raises `Skipped` if the study lacks what it needs. `options` is the record of its
    table in the study file, and `result` the one that it stores. `wanted` says whether it runs
    when the study file does not mention it; without one, it runs only on request. `check` refuses
    options that do not suit the table, before any fitting. `case_control` says that it follows a
    stated prevalence; the others would show such a sample's own risks, and so are skipped.
    """

    title: str
    analyse: Callable[[ContextT, OptionsT], ResultT | Output[ResultT]]
    options: type[OptionsT]
    result: type[ResultT]
    wanted: Callable[[ContextT], bool] = lambda context: False
    check: Callable[[Cohort, OptionsT], None] = lambda cohort, options: None
    case_control: bool = False
