"""The validated figures of edited cards, and the paired differences between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from graftwise.modelfile.card import Card, Points
from graftwise.models.cards import CardModel
from graftwise.prepare.preparation import Screened
from graftwise.stats.performance import Difference, StoredEstimate
from graftwise.study.editing.replay import Replay
from graftwise.validation import summary
from graftwise.validation.engine import HeldOut, Resampled
from graftwise.validation.fitting import Fitted
from graftwise.validation.intervals import HeldOutRisks


class GivenCard(CardModel):
    """A finished card, in the place of the fitted estimator that found the original."""

    @classmethod
    def of(cls, card: Card, columns: Sequence[str], screened: Sequence[Screened]) -> Self:
        own, names = cls(), {variable.name for variable in card.variables}
        own.card_, own.variables_, own.offset_ = card, card.variables, 0.0
        own.screened_ = [s for s in screened if s.column not in names]
        own.feature_names_in_ = list(columns)
        return own


@dataclass(frozen=True)
class Judged:
    """A card with its risks, its threshold and its validation."""

    card: Card
    final: Fitted
    held_out: HeldOut
    counted: HeldOutRisks  # the same risks, ready to be measured
    whole: HeldOutRisks  # those with any gain that was withheld
    credited: list[str]

    @property
    def auc(self) -> StoredEstimate:
        return summary.auc(self.counted)

    def minus(self, other: "Judged") -> Difference:
        """A gain that is withheld moves the difference to 0, but leaves it as uncertain."""
        counted = summary.difference(self.counted, other.counted)
        if self.whole is self.counted and other.whole is other.counted:
            return counted
        whole = dict(summary.difference(self.whole, other.whole))
        return Difference(**{name: _widened(own, whole[name]) for name, own in counted})


def judge(replay: Replay, edited: Points, screened: Sequence[Screened] = ()) -> Judged:
    sample, plan = replay.rows.sample, replay.plan(edited)
    card, held_out = replay.fitted(edited, plan.counted)
    final = replay.final(GivenCard.of(card, list(sample.frame), screened), card)

    def scored(risks: HeldOut) -> HeldOutRisks:
        resampled = Resampled(sample, replay.splits, {"": risks}, {"": [final]})
        return summary.held_out_risks(resampled, "")

    whole = counted = scored(held_out)
    if plan.whole is not plan.counted:
        whole = scored(replay.fitted(edited, plan.whole)[1])
        # The folds' cards then lack some edits, so their own risk groups are not this card's.
        held_out = held_out._replace(limits=None)
    return Judged(card, final, held_out, counted, whole, plan.credited)


def _widened(own: StoredEstimate, other: StoredEstimate) -> StoredEstimate:
    """`own`, with an interval at least as wide as the other's."""
    if own.estimate is None or own.high is None or other.estimate is None or other.high is None:
        return own
    half = max(own.high - own.estimate, other.high - other.estimate)
    return StoredEstimate(estimate=own.estimate, low=own.estimate - half, high=own.estimate + half)
