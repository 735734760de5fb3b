"""The rows that are resampled: their predictors, their outcome and whose they are."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.outcomes.censoring import Baseline
from graftwise.outcomes.kinds import Outcome, YesNo
from graftwise.outcomes.target import WITH_EVENT, WITHOUT_EVENT, FollowUp, Target
from graftwise.prepare.typed_columns import TypedColumns, is_settled
from graftwise.prepare.variables import count_patients
from graftwise.privacy import FEWEST, Disclosure
from graftwise.splits import Split, stratified_folds
from graftwise.tables.bounds import Span, pooled


@dataclass(eq=False)
class _Reading:
    """A frame's columns, read once in each process for all the samples that share the frame."""

    frame: pd.DataFrame

    @cached_property
    def typed(self) -> TypedColumns | None:
        named = self.frame.columns.is_unique and all(isinstance(own, str) for own in self.frame)
        return TypedColumns.of(self.frame) if named and is_settled(self.frame) else None

    def __getstate__(self) -> dict[str, pd.DataFrame]:
        return {"frame": self.frame}


@dataclass(frozen=True)
class Sample:
    """Rows in canonical order. An `outcome` given as an array of 0 and 1 is a yes/no one.

    One of the outcome's targets is in focus: the main one, until `at` picks another. `y`, `strata`
    and `weights` are that target's, so whatever uses them serves every kind of outcome.
    """

    frame: pd.DataFrame
    outcome: Outcome
    patients: Ints
    suppress_below: int = FEWEST
    spans: dict[str, Span] = field(default_factory=dict)  # of the columns that hold bounds, as <20
    focus: int = 0
    baseline: Baseline = None  # type: ignore[assignment]  # for censoring; by default the frame
    _reading: _Reading = field(default=None, repr=False, compare=False)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if self._reading is None or self._reading.frame is not self.frame:
            object.__setattr__(self, "_reading", _Reading(self.frame))
        if not isinstance(self.outcome, Outcome):
            object.__setattr__(self, "outcome", YesNo(self.outcome))
        if self.baseline is None:
            object.__setattr__(self, "baseline", Baseline(self.frame, self.patients))

    def at(self, target: int) -> "Sample":
        """The same rows, with the target at this place in focus."""
        return self if target == self.focus else replace(self, focus=target)

    def by_target(self) -> list["Sample"]:
        return [self.at(target) for target in range(len(self.outcome.targets()))]

    @cached_property
    def target(self) -> Target:
        own = self.outcome.targets()[self.focus]
        return replace(own, baseline=self.baseline) if own.follow_up else own

    @property
    def y(self) -> Floats:
        return self.target.y

    @property
    def follow_up(self) -> FollowUp | None:
        return self.target.follow_up

    @property
    def prevalence(self) -> float | None:
        return self.target.prevalence

    @property
    def strata(self) -> Floats:
        return self.target.strata

    @cached_property
    def fold_strata(self) -> Floats:
        """Strata whose folds have like shares of each side of every target.

        Patients are dealt in the order of their strata. Here that runs from the earliest events, or
        the worst grade, to the earliest censoring, so each side of each target is one run of them.
        """
        if len(targets := self.outcome.targets()) == 1:
            return self.strata
        return 2 + np.sum([1 - own.y + ~own.observed for own in targets], axis=0)  # 1 is special

    def main_only(self) -> "Sample":
        """The same rows, for work that looks at no target but the main one."""
        return replace(self, outcome=self.outcome.main_only(), focus=0)

    def weights(self, train: Ints | None = None) -> Floats:
        return self.target.weights(train)

    @cached_property
    def disclosure(self) -> Disclosure:
        """What may be shown of these rows outside `private/`."""
        return Disclosure(self.patients, self.strata, self.suppress_below)

    def unguarded(self) -> "Sample":
        """The same rows with nothing withheld. What is made of them must stay in `private/`."""
        return replace(self, suppress_below=0)

    def sides(self, rows: Ints | Bools | slice = slice(None)) -> tuple[int, int]:
        """Among these rows, the patients with the event and those known to be without it."""
        strata, patients = self.strata[rows], self.patients[rows]
        return (
            count_patients(strata == WITH_EVENT, patients),
            count_patients(strata == WITHOUT_EVENT, patients),
        )

    def folds_within(self, rows: Ints, count: int, rng: np.random.Generator) -> list[Split]:
        """Stratified folds of these rows alone, given as positions in the whole sample."""
        patients = np.unique(self.patients[rows], return_inverse=True)[1]
        folds = stratified_folds(self.fold_strata[rows], patients, count, rng)
        return [Split(rows[fold.train], rows[fold.test]) for fold in folds]

    def training_frame(self, rows: Ints) -> pd.DataFrame:
        """These rows, with the values inside a bound that is common among them pooled with it."""
        frame = self.frame.iloc[rows]
        for name, span in self.spans.items():
            if name in frame:
                frame = frame.copy()
                frame[name] = pooled(frame[name].to_numpy(), span.take(rows))[0]
        return frame

    def columns(self, rows: Ints) -> TypedColumns | pd.DataFrame:
        """These rows for a `RiskModel`: already read, where reading depends on no row."""
        typed = self._reading.typed
        return self.frame.iloc[rows] if typed is None else typed.take(rows)

    def training_columns(self, rows: Ints) -> TypedColumns | pd.DataFrame:
        """As `training_frame`, in the form that `columns` gives."""
        if (everyone := self._reading.typed) is None:
            return self.training_frame(rows)
        typed = everyone.take(rows)
        for name, column in zip(typed.names, typed.values.T, strict=True):
            if name in self.spans:
                column[:] = pooled(column, self.spans[name].take(rows))[0]
        return typed

    def with_frame(self, frame: pd.DataFrame) -> "Sample":
        """The same rows with other columns, and the same weights."""
        own = replace(self, frame=frame, spans={})
        return own if self.follow_up else replace(own, baseline=Baseline(frame, self.patients))

    def censored_by(self, *frames: pd.DataFrame) -> "Sample":
        """The same rows, whose censoring may depend on these frames' columns and on no others."""
        filled = [frame for frame in frames if frame.shape[1]] or [self.frame.iloc[:, :0]]
        frame = filled[0] if len(filled) == 1 else pd.concat(filled, axis=1)
        return replace(self, baseline=Baseline(frame, self.patients))

    def subset(self, rows: Ints) -> "Sample":
        """These rows, which may repeat, with their patients numbered from 0 again."""
        frame, known = self.frame.iloc[rows].reset_index(drop=True), self.baseline.frame
        patients = np.unique(self.patients[rows], return_inverse=True)[1]
        return replace(
            self,
            frame=frame,
            outcome=self.outcome.subset(rows),
            patients=patients,
            baseline=Baseline(frame if known is self.frame else known.iloc[rows], patients),
            spans={name: span.take(rows) for name, span in self.spans.items()},
        )
