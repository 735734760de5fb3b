"""Elimination on many splits, and the features that survive most of them."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Bools, Floats, Ints
from graftwise.models.base import Training
from graftwise.models.stable.elimination import WeightedRows, eliminate, mixed, ridge, thin
from graftwise.splits import Split, stratified_folds

MOST_ROWS = 3000  # at default effort, a split of a larger table is drawn from about this many
MOST_FEATURES = 100  # and a wider table is halved down to this many before the single steps
BLUR = 0.25  # the share by which `min_weight` varies among the patients who are held out


class SelectionPlan(Record):
    """The keywords of `StableLogistic`, checked."""

    splits: int = Field(ge=1, le=10_000)
    test_share: float = Field(ge=0.05, le=0.5)
    folds: int = Field(ge=2, le=20)
    C: float = Field(ge=1e-6, le=1e6)
    min_occurrence: float = Field(gt=0, le=1)
    min_weight: float = Field(ge=0)
    min_prevalence: float = Field(ge=0, lt=0.5)
    shrink: bool
    effort: Literal["default", "paper"]


class SplitTrial(NamedTuple):
    """One split. Its AUCs are for each step, and its `weights` are those of the best step."""

    features: Ints  # in the order of dropping; step s has `features[s:]`
    validation: Floats
    test: Floats
    best: int
    weights: Floats  # for every feature, per standard deviation; 0 if it was dropped
    unseen: Bools  # the patients who had no part in the choice
    rows: int

    @property
    def kept(self) -> Ints:
        return self.features[self.best :]


@dataclass(frozen=True)
class Selection:
    """What the splits found, for each of the candidate features in `names`."""

    names: list[str]
    plan: SelectionPlan
    held: Bools  # required, and so never dropped
    trials: list[SplitTrial]

    def tally(self, among: Bools | None = None) -> tuple[Floats, Floats]:
        """The share of splits that kept each feature, and its mean weight in those that did.

        `among` marks the splits to count, and may have a row for each of several counts.
        """
        counted = np.ones(len(self.trials)) if among is None else among.astype(float)
        kept = np.zeros((len(self.trials), len(self.names)))
        weights = kept.copy()
        for t, trial in enumerate(self.trials):
            kept[t, trial.kept], weights[t] = 1, trial.weights
        times, splits = counted @ kept, counted.sum(axis=-1, keepdims=True)
        return times / np.maximum(splits, 1), counted @ weights / np.maximum(times, 1)

    def chosen(self, among: Bools | None = None, stretch: Floats | float = 1.0) -> Bools:
        """The stability rule, with `min_weight` multiplied by `stretch`."""
        occurrence, weight = self.tally(among)
        strong = np.abs(weight) >= self.plan.min_weight * stretch
        return (occurrence >= self.plan.min_occurrence) & strong | self.held


def run_trials(
    rows: WeightedRows, patients: Ints, held: Bools, plan: SelectionPlan, rng: np.random.Generator
) -> list[SplitTrial]:
    """A split that is too small to score its steps is left out."""
    trials = []
    for _ in range(plan.splits if len(held) else 0):
        split, weight = draw_split(rows, patients, plan, rng)
        train, test = (rows._replace(weight=weight).take(part) for part in split[:2])
        if not mixed(train.y):
            continue
        moments = train.moments()
        train, test = train.scaled(*moments), test.scaled(*moments)
        most = MOST_FEATURES if plan.effort == "default" else len(held)
        left = thin(train, held, plan.C, most)
        owners = np.unique(patients[split.train], return_inverse=True)[1]
        folds = stratified_folds(train.y, owners, plan.folds, rng)
        path = eliminate(train.only(left), test.only(left), folds, held[left], plan.C)
        if np.isnan(path.validation[0]):
            continue
        weights, unseen = np.zeros(len(held)), np.ones(patients[-1] + 1, bool)
        weights[left], unseen[patients[split.train]] = path.coefficients[path.best], False
        features = np.concatenate([left[path.dropped], np.delete(left, path.dropped)])
        size = len(train.y) + len(test.y)
        trials.append(
            SplitTrial(features, path.validation, path.test, path.best, weights, unseen, size)
        )
    return trials


def draw_split(
    rows: WeightedRows, patients: Ints, plan: SelectionPlan, rng: np.random.Generator
) -> tuple[Split, Floats]:
    """Patients split within those who had the event and those who did not, and the rows' weights.

    A sample of a large table favours the rarer outcome, and the weights undo that.
    """
    had = (np.bincount(patients, rows.y) > 0).astype(int)
    share, sizes = np.ones(2), np.bincount(had[patients], minlength=2)
    if plan.effort == "default" and len(patients) > MOST_ROWS:
        room = np.maximum(MOST_ROWS / 2, MOST_ROWS - sizes[::-1])
        share = room / np.maximum(sizes, room)
    side = np.zeros(len(had), np.int8)  # 0 not drawn, 1 training, 2 test
    for stratum in (0, 1):
        members = np.flatnonzero(had == stratum)
        drawn = rng.choice(members, int(np.ceil(share[stratum] * len(members))), replace=False)
        side[drawn] = 1
        side[drawn[: round(plan.test_share * len(drawn))]] = 2
    weight = rows.weight * (share @ sizes / len(patients) / share)[had[patients]]
    return Split(np.flatnonzero(side[patients] == 1), np.flatnonzero(side[patients] == 2)), weight


def refit(rows: WeightedRows, chosen: Bools, signs: Floats, C: float) -> tuple[Bools, Floats]:
    """The features that keep to their `signs`, and their intercept and coefficients."""
    chosen = chosen.copy()
    while True:
        beta = ridge(rows.only(chosen), C)
        if (agreement := beta[1:] * signs[chosen]).min(initial=0) >= 0:
            return chosen, beta
        chosen[np.flatnonzero(chosen)[agreement.argmin()]] = False


def held_out_log_odds(
    selection: Selection,
    rows: WeightedRows,
    signs: Floats,
    data: Training,
    rng: np.random.Generator,
) -> Floats:
    """Each row's log-odds from a model that was neither chosen nor fitted with that row.

    The stability rule is applied to only those splits that left the patient out, and the features
    that it keeps are fitted on the other folds. NaN for a patient whom no split left out.

    A feature whose weight sits on the bar would pass for just the patients who contradict it, as
    leaving them out lifts it, and would seem to mislead. So each patient's bar is blurred.
    """
    log_odds, patients = np.full(len(rows.y), np.nan), data.patients
    folds = data.inner_folds(5, rng)
    unseen = np.array([trial.unseen for trial in selection.trials], bool)
    unseen = unseen.reshape(-1, patients[-1] + 1).T
    stretch = rng.uniform(1 - BLUR, 1 + BLUR, (len(unseen), 1))
    for train, test, _ in folds:
        test = test[unseen[patients[test]].any(axis=1)]
        alike: dict[bytes, list[int]] = {}
        own = selection.chosen(unseen[patients[test]], stretch[patients[test]])
        for row, chosen in zip(test, own, strict=True):
            alike.setdefault(chosen.tobytes(), []).append(row)
        others = rows.take(train)
        for key, members in alike.items():
            chosen, beta = refit(others, np.frombuffer(key, bool), signs, selection.plan.C)
            log_odds[members] = beta[0] + rows.X[members][:, chosen] @ beta[1:]
    return log_odds
