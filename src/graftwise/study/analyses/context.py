"""What an analysis works from."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from graftwise._records import Record
from graftwise.study.intake.cohort import Cohort
from graftwise.study.settings import Settings
from graftwise.validation.engine import Fitted, Resampled, fit_rows
from graftwise.validation.performance import Performance
from graftwise.validation.thresholds import Policy
from graftwise.validation.workers import Workers


class Skipped(Exception):
    """An analysis cannot run on this study. The report lists it, with this sentence."""


@dataclass(frozen=True)
class Context:
    cohort: Cohort
    settings: Settings
    models: dict[str, Any]  # unfitted, by key
    policy: Policy
    workers: Workers
    resampled: Resampled  # the validation's splits and held-out risks
    performance: dict[str, Performance]
    fits: dict[str, Fitted]  # see `fitted`
    private: dict[str, pd.DataFrame] = field(default_factory=dict)  # tables for `private/`
    files: dict[str, Record] = field(default_factory=dict)  # JSON files that can be sent on

    def fitted(self, *keys: str) -> dict[str, Fitted]:
        """These models, fitted to every patient. Each is fitted once, however often it is asked."""
        new = [key for key in keys if key not in self.fits]
        shared = (self.cohort.sample, self.policy, self.settings.seed)
        fits = self.workers.map("Fitting to everyone", _fit, shared, [self.models[k] for k in new])
        self.fits.update(zip(new, fits, strict=True))
        return {key: self.fits[key] for key in keys}


def _fit(shared: tuple[Any, Policy, int], model: Any) -> Fitted:
    sample, policy, seed = shared
    return fit_rows(model, sample, np.arange(len(sample.y)), policy, seed)
