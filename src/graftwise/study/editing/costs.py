"""The validated figures of edited cards, and the paired differences between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from graftwise.modelfile.card import Card, Points
from graftwise.modelfile.lines import RiskLines
from graftwise.models.cards import CardModel
from graftwise.outcomes.kinds import Ladder
from graftwise.prepare.preparation import Screened
from graftwise.settings.threshold import ThresholdPolicy
from graftwise.splits import Split
from graftwise.stats.performance import Difference, StoredEstimate
from graftwise.study.editing.replay import Change, Plan, Replay
from graftwise.study.editing.risks import Spread, card_at
from graftwise.study.editing.rows import Rows
from graftwise.study.folds import FoundCards
from graftwise.validation import summary
from graftwise.validation.engine import HeldOut, Resampled, held_out_of
from graftwise.validation.fitting import Fitted
from graftwise.validation.intervals import HeldOutRisks
from graftwise.validation.sample import Sample


class GivenCard(CardModel):
    """A finished card, in the place of the fitted estimator that found the original."""

    @classmethod
    def of(cls, card: Card, columns: Sequence[str], screened: Sequence[Screened]) -> Self:
        own, names = cls(), {variable.name for variable in card.variables}
        own.card_, own.variables_, own.offset_ = card, card.variables, 0.0
        own.screened_ = [s for s in screened if s.column not in names]
        own.feature_names_in_ = np.array(columns, object)
        return own


class Figures(NamedTuple):
    """A card's held-out risks at one target, ready to be measured."""

    counted: HeldOutRisks
    whole: HeldOutRisks  # those with any gain that was withheld

    @property
    def auc(self) -> StoredEstimate:
        return summary.auc(self.counted)

    @property
    def gain_withheld(self) -> bool:
        return self.whole is not self.counted

    def minus(self, other: "Figures") -> Difference:
        """A gain that is withheld moves the difference to 0, but leaves it as uncertain."""
        counted = summary.difference(self.counted, other.counted)
        if not (self.gain_withheld or other.gain_withheld):
            return counted
        whole = dict(summary.difference(self.whole, other.whole))
        return Difference(**{name: _widened(own, whole[name]) for name, own in counted})


@dataclass(frozen=True)
class Judged:
    """A card with its risks, its threshold and its validation. Lists have the main target first."""

    card: Card
    finals: list[Fitted]
    held_out: HeldOut
    targets: list[Figures]
    credited: list[str]
    proven: bool  # whether any gain passed its test

    @property
    def auc(self) -> StoredEstimate:
        return self.targets[0].auc

    def minus(self, other: "Judged") -> Difference:
        return self.targets[0].minus(other.targets[0])


class Judge:
    """Judges any edit of the card that one search found, at each target of the `sample`."""

    def __init__(
        self,
        sample: Sample,
        found: FoundCards,
        splits: Sequence[Split],
        policy: ThresholdPolicy,
        seed: int,
    ) -> None:
        self.sample, self.found, self.splits = sample, found, splits
        self.rungs = sample.outcome.rungs if isinstance(sample.outcome, Ladder) else (1.0,)
        # A card of one target is a ladder of one rung.
        self.lines = found.lines or RiskLines(knots=self.rungs, intercepts=(0,), slopes=(1,))
        self.replays: list[Replay] = []
        for own in sample.by_target():
            original, *cards = found.at(own.focus)
            main = next(iter(self.replays), None)
            self.replays.append(Replay(Rows(own), original, cards, splits, policy, seed, main))
        self.main = self.replays[0]

    def plans(self, edited: Points) -> list[Plan]:
        first = self.main.plan(edited)
        return [first, *(own.plan(edited, first) for own in self.replays[1:])]

    def __call__(self, edited: Points, screened: Sequence[Screened] = ()) -> Judged:
        plans = self.plans(edited)
        spread = self.main.spread(plans[0].counted)
        finals = self._finals(edited, spread, screened)
        held_out = self._held_out([plan.counted for plan in plans], spread)
        whole = counted = self._scored(held_out, finals)
        if any(withheld := [plan.whole is not plan.counted for plan in plans]):
            wider = self.main.spread(plans[0].whole)
            whole = self._scored(self._held_out([plan.whole for plan in plans], wider), finals)
        if withheld[0]:
            # The folds' cards then lack some edits, so their own risk groups are not this card's.
            held_out = held_out._replace(limits=None)
        targets = [
            Figures(own, other if is_withheld else own)
            for own, other, is_withheld in zip(counted, whole, withheld, strict=True)
        ]
        credited, card = plans[0].credited, finals[0].model.card_
        return Judged(card, finals, held_out, targets, credited, any([*credited, *plans[0].proven]))

    def _finals(self, edited: Points, spread: Spread, screened: Sequence[Screened]) -> list[Fitted]:
        """The card as a model of each target, with the threshold that the policy gives it."""
        main, knots, lines = self.main, self.lines.knots, self.lines
        if set(edited.items) == set(main.original.items):
            cards = [edited.with_risks(own.original.risk_map) for own in self.replays]
        else:
            total, risks = (
                main.rows.total(edited.items),
                lines.from_risk(main.risk, np.array(knots)),
            )
            lines = spread.lines(edited, total, knots, risks, self.sample.weights())
            cards = [card_at(edited, lines, rung) for rung in self.rungs]
        finals = []
        for card, replay, rung in zip(cards, self.replays, self.rungs, strict=True):
            model = GivenCard.of(card, list(self.sample.frame), screened)
            if self.found.lines:
                model.other_targets_ = lines.relative_to(rung)
            finals.append(replay.final(model, card))
        return finals

    def _held_out(self, changes: Sequence[Change], spread: Spread) -> HeldOut:
        fits = [own.fits(change, spread) for own, change in zip(self.replays, changes, strict=True)]
        return held_out_of(list(zip(*fits, strict=True)), self.sample, self.splits)

    def _scored(self, risks: HeldOut, finals: Sequence[Fitted]) -> list[HeldOutRisks]:
        resampled = Resampled(self.sample, self.splits, {"": risks}, {"": finals})
        return [summary.held_out_risks(resampled.at(n), "") for n in range(len(finals))]


def _widened(own: StoredEstimate, other: StoredEstimate) -> StoredEstimate:
    """`own`, with an interval at least as wide as the other's."""
    if own.estimate is None or own.high is None or other.estimate is None or other.high is None:
        return own
    half = max(own.high - own.estimate, other.high - other.estimate)
    return StoredEstimate(estimate=own.estimate, low=own.estimate - half, high=own.estimate + half)
