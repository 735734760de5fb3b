"""The rows that are resampled, and how much each counts."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.outcomes.follow_up import FollowUp
from graftwise.prepare.variables import count_patients
from graftwise.privacy import FEWEST, Disclosure
from graftwise.stats.survival import censoring_weights
from graftwise.tables.bounds import Span, pooled


@dataclass(frozen=True)
class Sample:
    """Rows in canonical order. For one that is censored, `y` is 0 and the weight is 0."""

    frame: pd.DataFrame
    y: Floats
    patients: Ints
    follow_up: FollowUp | None = None
    prevalence: float | None = None  # of the population that a case-control sample stands for
    suppress_below: int = FEWEST
    spans: dict[str, Span] = field(default_factory=dict)  # of the columns that hold bounds, as <20

    @cached_property
    def disclosure(self) -> Disclosure:
        """What may be shown of these rows outside `private/`."""
        return Disclosure(self.patients, self.strata, self.suppress_below)

    def unguarded(self) -> "Sample":
        """The same rows with nothing withheld. What is made of them must stay in `private/`."""
        return replace(self, suppress_below=0)

    @property
    def strata(self) -> Floats:
        """0 without the event, 1 with it, and 2 if censored."""
        return self.y + 2 * self.follow_up.censored if self.follow_up else self.y

    def sides(self, rows: Ints | Bools | slice = slice(None)) -> tuple[int, int]:
        """Among these rows, the patients with the event and those known to be without it."""
        strata, patients = self.strata[rows], self.patients[rows]
        return count_patients(strata == 1, patients), count_patients(strata == 0, patients)

    def weights(self, train: Ints | None = None) -> Floats:
        """A weight for every row. All that they rest on is learned from `train`, or everyone."""
        weight = np.ones(len(self.y))
        if self.follow_up:
            weight = censoring_weights(*self.follow_up, learn_from=train)
        if self.prevalence:
            rows = slice(None) if train is None else train
            rate = np.average(self.y[rows], weights=weight[rows])
            weight *= np.where(self.y, self.prevalence / rate, (1 - self.prevalence) / (1 - rate))
        return weight

    def training_frame(self, rows: Ints) -> pd.DataFrame:
        """These rows, with the values inside a bound that is common among them pooled with it."""
        frame = self.frame.iloc[rows]
        for name, span in self.spans.items():
            if name in frame:
                frame = frame.copy()
                frame[name] = pooled(frame[name].to_numpy(), span.take(rows))[0]
        return frame

    def with_frame(self, frame: pd.DataFrame) -> "Sample":
        """The same rows with other columns."""
        return replace(self, frame=frame, spans={})

    def subset(self, rows: Ints) -> "Sample":
        """These rows, which may repeat, with their patients numbered from 0 again."""
        return replace(
            self,
            frame=self.frame.iloc[rows].reset_index(drop=True),
            y=self.y[rows],
            patients=np.unique(self.patients[rows], return_inverse=True)[1],
            follow_up=self.follow_up and self.follow_up.subset(rows),
            spans={name: span.take(rows) for name, span in self.spans.items()},
        )
