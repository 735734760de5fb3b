"""An edited card's held-out risks, from the same changes to the card of every fold.

The edited card itself cannot be cross-validated, since its items were chosen on all the patients.
But each fold found a card without its held-out patients, and those cards carry the optimism of the
search. So the edited card is written as a multiple of each original item plus what is new (see
`novelty`). Each item of a fold's card is multiplied as its counterpart on the original card was,
and what is new is added.

The user may have tried many edits and kept the luckiest. So a step that raises the held-out AUC is
left out, unless its gain is beyond what that choice could produce. A step that lowers it counts.
Only the original card and the edited one matter, and not the order of the edits between them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from graftwise._types import Floats, Ints
from graftwise.modelfile.card import Card, LogisticMap, Points
from graftwise.models.calibration import intercept_for
from graftwise.settings.threshold import ThresholdPolicy
from graftwise.splits import Split
from graftwise.stats.intervals import Z
from graftwise.study.editing.novelty import Novelty
from graftwise.study.editing.rows import Rows, regress
from graftwise.validation.engine import HeldOut, Resampled, held_out_of
from graftwise.validation.fitting import Fitted, with_threshold
from graftwise.validation.intervals import HeldOutRisks, Learned
from graftwise.validation.standing import moments

LEAST_SPREAD = 0.01  # of the log-odds: a card that predicts nothing gives everyone much the same


@dataclass(frozen=True)
class Change:
    """What to make of a fold's card, in the edited card's points."""

    times: Floats  # the multiple of each original item
    new: Floats  # repeats x rows

    def __add__(self, other: "Change") -> "Change":
        return Change(self.times + other.times, self.new + other.new)


class Plan(NamedTuple):
    counted: Change  # what the figures are those of
    whole: Change  # with any gain that was withheld
    credited: list[str]  # the columns whose new items did better than choosing could explain
    auc: float  # held out, with what is counted


class _Fold(NamedTuple):
    points: Floats  # rows x the items of its card, in the original card's points
    counterpart: Ints  # the original item that each of those stands for
    risk: Floats  # that its card gives each row


class _KnownRisks(NamedTuple):
    """A classifier for the rows of one sample."""

    risk: Floats

    def predict_proba(self, rows: pd.DataFrame) -> Floats:
        risk = self.risk[rows.index]
        return np.column_stack([1 - risk, risk])


class Replay:
    """`cards` are those that the search found for each of the `splits`."""

    def __init__(
        self,
        rows: Rows,
        original: Card,
        cards: Sequence[Card],
        splits: Sequence[Split],
        policy: ThresholdPolicy,
        seed: int,
    ) -> None:
        self.rows, self.original, self.splits, self.policy = rows, original, splits, policy
        self.weight = Resampled(rows.sample, splits, {}).weight
        self.novelty = Novelty(rows, original, len(self.weight), seed)
        self.risk = original.risk(rows.total(original.items))
        self.folds = [self._fold(card, own.train) for card, own in zip(cards, splits, strict=True)]
        self.none = Change(np.zeros(len(original.items)), np.zeros(self.weight.shape))
        # For a fold in which an item has no counterpart: the search found nothing in it there.
        self.noise = [
            self.novelty.shuffled(points, variable.name)
            for points, variable in zip(self.novelty.old.T, original.variables, strict=True)
        ]
        self.slope = self._slope(replace(self.none, times=self.none.times + 1))

    def _fold(self, card: Card, train: Ints) -> _Fold:
        """An item's counterpart has its column, or else is the most like it of those left."""
        points, old = self.rows.table(card.items), self.novelty.old
        risk = card.risk(points.sum(axis=1))
        if not (np.ptp(risk[train]) and np.ptp(self.risk)):
            return _Fold(points[:, :0], np.arange(0), risk)
        ours, theirs = (_standardised(own[train]) for own in (points, old))
        likeness = np.abs(ours.T @ theirs) / len(train)
        likeness += [
            [2 * (a.name == b.name) for b in self.original.variables] for a in card.variables
        ]
        if card.start and self.original.start:  # a rule that was added to it is no part of it
            likeness[1:, 0] = -1
        counterpart = likeness.argmax(axis=1)
        paired, partners = linear_sum_assignment(likeness, maximize=True)
        counterpart[paired] = partners
        worth = old[train].sum(axis=1).std() / points[train].sum(axis=1).std()
        return _Fold(worth * points, counterpart, risk)

    def plan(self, edited: Points) -> Plan:
        """The steps are: to remove and add items, to change the rest, and whatever is credited."""
        names = [variable.name for variable in self.original.variables]
        kept = [item for item in edited.items if item.variable.name in names]
        stays = np.isin(names, [item.variable.name for item in kept])
        # To double every item's points changes nothing, so the steps start from the same size.
        before = self.novelty.old[:, stays].sum(axis=1).std()
        size = float(self.rows.total(kept).std() / before) if before else 1.0
        start = replace(self.none, times=np.full(len(names), size))
        selection = replace(self.none, times=np.where(stays, 0.0, -size))
        tuning = earned = self.none
        credited: list[str] = []
        for item in edited.items:
            parts, own = self.novelty.parts(item), np.isin(names, item.variable.name)
            step = Change(parts.restated - size * own, parts.new)
            if parts.credited:
                earned, credited = earned + step, [*credited, item.variable.name]
            elif own.any():
                tuning += step
            else:
                selection += step
        counted, area, withheld = start, self._auc(start), self.none
        for step in (selection, tuning):
            after = self._auc(counted + step)
            gain = (after - area).estimate()
            chance = np.sqrt(self.novelty.bar()) * (gain.high - gain.estimate) / Z
            if 1e-9 < gain.estimate <= chance:
                withheld += step
            else:
                counted, area = counted + step, after
        if credited:
            counted += earned
            area = self._auc(counted)
        whole = counted if withheld is self.none else counted + withheld
        return Plan(counted, whole, credited, area.estimate().estimate)

    def fitted(self, edited: Points, change: Change) -> tuple[Card, HeldOut]:
        """The card with its map from total to risk, and its held-out risks.

        A refit of the map to these patients would be too steep. Instead the original's spread of
        log-odds, which the search had shrunk, grows or shrinks as the held-out slope does.
        """
        sample, total = self.rows.sample, self.rows.total(edited.items)
        before = moments(self.risk, sample.weights())[1]
        after = _in_step(before, self.slope, self._slope(change))
        fits = []
        for fold, own, split in zip(self.folds, self._totals(change), self.splits, strict=True):
            train, weight = split.train, sample.weights(split.train)[split.train]
            spread = _in_step(moments(fold.risk[train], weight)[1], before, after)
            risk = _line(own[train], spread, fold.risk[train], weight).risk(own)
            fits.append(
                [with_threshold(_KnownRisks(risk), risk[train], sample, train, self.policy)]
            )
        line = _line(total, after, self.risk, sample.weights())
        is_same = set(edited.items) == set(self.original.items)
        card = edited.with_risks(self.original.risk_map if is_same else line)
        return card, held_out_of(fits, sample, self.splits)

    def final(self, model: object, card: Card) -> Fitted:
        """The card with the threshold that the study's policy gives it."""
        risk, everyone = card.risk(self.rows.total(card.items)), np.arange(len(self.risk))
        return with_threshold(model, risk, self.rows.sample, everyone, self.policy)

    def _totals(self, change: Change) -> list[Floats]:
        """For each split, every row's total on its card after the change."""
        totals = []
        for fold, split in zip(self.folds, self.splits, strict=True):
            total = fold.points @ change.times[fold.counterpart] + change.new[split.repeat]
            beyond = np.abs(change.times) - np.median(np.abs(change.times)) if self.noise else []
            for item, excess in enumerate(beyond):
                if excess > 1e-9 and item not in fold.counterpart:
                    total = total + excess * self.noise[item][split.repeat]
            totals.append(total.round(8))  # so that equal totals stay tied
        return totals

    def _held_out(self, change: Change) -> Floats:
        """Repeats x rows: held-out totals, in standard deviations of their fold's training rows."""
        found = np.zeros(self.weight.shape)
        for total, (train, test, repeat) in zip(self._totals(change), self.splits, strict=True):
            if np.ptp(total[train]):
                found[repeat, test] = (total[test] - total[train].mean()) / total[train].std()
        return found

    def _auc(self, change: Change) -> Learned:
        sample, totals = self.rows.sample, self._held_out(change)
        return HeldOutRisks(sample.y, totals, self.weight, sample.patients, self.splits).auc

    def _slope(self, change: Change) -> float:
        """The log-odds that a standard deviation of the total is worth in held-out patients."""
        y, weight = np.tile(self.rows.y, len(self.weight)), self.weight / len(self.weight)
        return float(regress([self._held_out(change).ravel()], y, weight.ravel()).slopes[0])


def _standardised(values: Floats) -> Floats:
    return (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-9)


def _in_step(value: float, before: float, after: float) -> float:
    """`value`, after it has risen by as much as another quantity, or fallen by the same share."""
    if after >= before - 1e-9:
        return value + max(after - before, 0.0)
    return value * after / before if after > 0 else 0.0


def _line(total: Floats, spread: float, risk: Floats, weight: Floats) -> LogisticMap:
    """The map whose log-odds have this standard deviation, and whose mean is that of `risk`."""
    own = float(np.sqrt(np.cov(total, aweights=weight, ddof=0))) if np.ptp(total) else np.inf
    scale = max(spread, LEAST_SPREAD) / max(own, 1e-9)
    return LogisticMap(intercept_for(scale * total, risk, weight), scale)
