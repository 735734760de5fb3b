"""What an analysis works from."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from graftwise._records import Record
from graftwise.intake.cohort import Cohort
from graftwise.settings.study import Settings
from graftwise.settings.threshold import ThresholdPolicy
from graftwise.stats.performance import Performance
from graftwise.validation.engine import Resampled
from graftwise.validation.fitting import Fitted
from graftwise.validation.workers import Workers


class Skipped(Exception):
    """An analysis cannot run on this study. The report lists it, with this sentence."""


@dataclass(frozen=True)
class Context:
    cohort: Cohort
    settings: Settings
    models: dict[str, Any]  # unfitted, by key
    policy: ThresholdPolicy
    workers: Workers
    resampled: Resampled  # the validation's splits and held-out risks, and the final models
    performance: dict[str, Performance]
    private: dict[str, pd.DataFrame] = field(default_factory=dict)  # tables for `private/`
    files: dict[str, Record] = field(default_factory=dict)  # JSON files that can be sent on

    @property
    def fits(self) -> dict[str, Fitted]:
        """Each model, fitted to every patient."""
        return self.resampled.final
