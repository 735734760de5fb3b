"""An edited card's held-out risks, from the same changes to the card of every fold.

The edited card itself cannot be cross-validated, since its items were chosen on all the patients.
But each fold found a card without its held-out patients, and those cards carry the optimism of the
search. So the edited card is written as a multiple of each original item plus what is new (see
`novelty`). Each item of a fold's card is multiplied as its counterpart on the original card was,
and what is new is added.

The user may have tried many edits and kept the luckiest. So a step that raises the held-out AUC is
left out, unless its gain is beyond what that choice could produce. A step that lowers it counts.
Only the original card and the edited one matter, and not the order of the edits between them.

Each target has a replay of its own, since an edit can be lucky at one horizon and not at another.
A loss counts wherever it shows, but a gain only if the step passed its test at the main target.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from graftwise._types import Floats, Ints
from graftwise.modelfile.card import Card, Points
from graftwise.settings.threshold import ThresholdPolicy
from graftwise.splits import Split
from graftwise.stats.intervals import Z
from graftwise.study.editing.novelty import Novelty
from graftwise.study.editing.risks import Spread, in_step
from graftwise.study.editing.rows import Rows, regress
from graftwise.validation.engine import Resampled
from graftwise.validation.fitting import Fitted, KnownRisks, with_threshold
from graftwise.validation.intervals import HeldOutRisks, Learned
from graftwise.validation.standing import moments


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
    proven: tuple[bool, ...]  # for each step, whether its gain passed the test
    auc: float  # held out, with what is counted


class _Fold(NamedTuple):
    points: Floats  # rows x the items of its card, in the original card's points
    counterpart: Ints  # the original item that each of those stands for
    risk: Floats  # that its card gives each row


class Replay:
    """At the target in focus. `cards` are those that the search found for each of the `splits`.

    `main` is the main target's replay, unless this is it.
    """

    def __init__(
        self,
        rows: Rows,
        original: Card,
        cards: Sequence[Card],
        splits: Sequence[Split],
        policy: ThresholdPolicy,
        seed: int,
        main: "Replay | None" = None,
    ) -> None:
        self.rows, self.original, self.splits, self.policy = rows, original, splits, policy
        self.weight = Resampled(rows.sample, splits, {}).weight
        first = main.novelty if main else None
        self.novelty: Novelty = Novelty(rows, original, len(self.weight), seed, first)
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

    def plan(self, edited: Points, main: Plan | None = None) -> Plan:
        """The steps are: to remove and add items, to change the rest, and whatever is credited.

        `main` is the main target's plan, unless this is it.
        """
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
        proven: list[bool] = []
        for place, step in enumerate((selection, tuning)):
            after = self._auc(counted + step)
            gain = (after - area).estimate()
            chance = np.sqrt(self.novelty.bar()) * (gain.high - gain.estimate) / Z
            proven.append(main.proven[place] if main else gain.estimate > max(chance, 1e-9))
            if gain.estimate > 1e-9 and not proven[-1]:
                withheld += step
            else:
                counted, area = counted + step, after
        if credited:
            counted += earned
            area = self._auc(counted)
        whole = counted if withheld is self.none else counted + withheld
        return Plan(counted, whole, credited, tuple(proven), area.estimate().estimate)

    def spread(self, change: Change) -> Spread:
        """The original's spread of log-odds, and what it becomes as the held-out slope changes.

        A refit of the map to these patients would be too steep, since the search had shrunk it.
        """
        before = moments(self.risk, self.rows.sample.weights())[1]
        return Spread(before, in_step(before, self.slope, self._slope(change)))

    def fits(self, change: Change, spread: Spread) -> list[Fitted]:
        """Each fold's card after the change, as a model of this target."""
        sample, fits = self.rows.sample, []
        for fold, own, split in zip(self.folds, self._totals(change), self.splits, strict=True):
            train, weight = split.train, sample.weights(split.train)[split.train]
            risk = spread.line(own[train], fold.risk[train], weight).risk(own)
            fits.append(with_threshold(KnownRisks(risk), risk[train], sample, train, self.policy))
        return fits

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
