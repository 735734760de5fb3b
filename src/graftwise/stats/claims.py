"""What validated figures allow one to say. Every verdict and caution is worded from these.

A claim rests on a whole 95% interval, never on an estimate. An interval that includes the ideal
does not show that all is well: it must also be narrow enough to exclude a fault that would matter.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from statistics import NormalDist
from typing import Self

from graftwise._records import Record
from graftwise.stats.performance import NOTHING, Difference, Performance, StoredEstimate

CHANCE = 0.5
AUC_MARGIN = 0.02  # two AUCs this close rank equally well
CLEAR_LEAD = 0.05  # in AUC, from which another model must be named beside the delivered one
LEVEL_MARGINS = (-0.25, 0.25)  # in log-odds: a risk of 20% that is really 16% or 24%
SLOPE_MARGINS = (0.8, 1.25)
CURVE_MARGIN = 0.05  # the mean distance from a risk to the calibration curve
IN_DOUBT = "wrong way round?"  # marks a score to beat wherever its figures are shown
GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "moderately well"), (0.0, "only weakly"))


class Status(StrEnum):
    """How the delivered model stands against a rival, or against an ideal."""

    BETTER = "better"
    WORSE = "worse"
    MIXED = "mixed"  # the measures disagree
    EQUIVALENT = "equivalent"  # within a stated margin
    UNSURE = "too few to tell"
    UNDEFINED = "not measured"
    REVERSED = "not compared"  # the rival may point the wrong way


def side(value: StoredEstimate, ideal: float) -> int:
    """-1 or 1 if the whole interval lies below or above `ideal`; otherwise 0."""
    if value.low is None or value.high is None:
        return 0
    return (value.low > ideal) - (value.high < ideal)


def within(value: StoredEstimate, least: float, most: float) -> bool:
    """Whether the whole interval lies between two margins."""
    if value.low is None or value.high is None:
        return False
    return least <= value.low and value.high <= most


def widened(value: StoredEstimate, looks: int) -> StoredEstimate:
    """Bonferroni's interval: `looks` such intervals mislead no more often than one of 95% does."""
    if value.estimate is None or value.low is None or value.high is None or looks < 2:
        return value
    factor = NormalDist().inv_cdf(0.025 / looks) / NormalDist().inv_cdf(0.025)
    low, high = (
        value.estimate + factor * (end - value.estimate) for end in (value.low, value.high)
    )
    return StoredEstimate(estimate=value.estimate, low=low, high=high)


def grade(auc: float | None) -> str:
    return next(words for least, words in GRADES if (auc or 0.0) >= least)


def may_be_reversed(auc: StoredEstimate) -> bool:
    """Whether a score to beat would rank better with its low values taken as the bad ones."""
    return auc.estimate is not None and auc.estimate < CHANCE


def accuracy(difference: Difference, sign: int) -> list[str]:
    """The measures by which the first model's risks are clearly better (1) or worse (-1)."""
    losses = {"Brier score": difference.brier, "log-loss": difference.log_loss}
    return [name for name, gap in losses.items() if side(gap, 0) == -sign]


class Rival(Record):
    """An existing score or another model, as the delivered model stands against it."""

    label: str
    existing: bool
    in_part: bool  # whether there are rows that it could not score
    rows: int | None  # those that it could; None if that would tell of a few patients
    auc: StoredEstimate
    difference: Difference  # the delivered model minus this one, on the rows that both score

    @classmethod
    def of(cls, own: Performance, other: Performance, score: str | None = None) -> Self:
        """`score` is the name of an existing score."""
        unknown = Difference(auc=NOTHING, brier=NOTHING, log_loss=NOTHING)
        difference = None if score and may_be_reversed(other.auc) else other.difference
        return cls(
            label=score or other.label,
            existing=bool(score),
            in_part=other.rows != own.rows,
            rows=other.rows,
            auc=other.auc,
            difference=difference or unknown,
        )

    def among(self, targets: int) -> Self:
        """As it is judged at each of so many further horizons or grades, by three measures."""
        gaps = {name: widened(gap, 3 * targets) for name, gap in self.difference}
        return self.model_copy(update={"difference": Difference(**gaps)})

    @property
    def reversed(self) -> bool:
        return self.existing and may_be_reversed(self.auc)

    @property
    def best_auc(self) -> float:
        """Its AUC, whichever way a score in doubt is meant to point."""
        area = self.auc.estimate or 0.0
        return 1 - area if self.reversed else area

    @property
    def ranking(self) -> Status:
        """By the AUC alone."""
        gap = self.difference.auc
        if self.reversed:
            return Status.REVERSED
        if gap.low is None or gap.high is None:
            return Status.UNDEFINED
        if lean := side(gap, 0):
            return Status.BETTER if lean > 0 else Status.WORSE
        return Status.EQUIVALENT if within(gap, -AUC_MARGIN, AUC_MARGIN) else Status.UNSURE

    @property
    def ahead(self) -> bool:
        """Whether any measure clearly favours the rival."""
        return self.ranking is Status.WORSE or bool(accuracy(self.difference, -1))

    @property
    def status(self) -> Status:
        """By the AUC, the Brier score and log-loss together."""
        behind = self.ranking is Status.BETTER or bool(accuracy(self.difference, 1))
        if self.ahead and (behind or self.ranking is not Status.WORSE):
            return Status.MIXED
        return self.ranking

    def gap(self, own: float) -> float:
        """The delivered AUC less its own: paired if possible, as its rows may be easier ones."""
        paired = self.difference.auc.estimate
        return own - self.best_auc if paired is None else paired


def foremost(rivals: Sequence[Rival], own: float) -> Rival | None:
    """The rival that must be named wherever a model with this AUC is praised, if there is one."""
    rivals = sorted(rivals, key=lambda rival: (not rival.existing, rival.gap(own)))
    ranking = [
        rival
        for rival in rivals
        if (rival.ranking is Status.WORSE and (rival.existing or rival.gap(own) <= -CLEAR_LEAD))
        or (rival.reversed and rival.gap(own) < 0)
    ]
    return next(iter([*ranking, *(r for r in rivals if r.existing and r.ahead)]), None)


@dataclass(frozen=True)
class CalibrationClaim:
    """Whether a model's risks can be believed: their level, their spread, and the whole curve."""

    in_the_large: StoredEstimate
    slope: StoredEstimate
    ici: StoredEstimate = NOTHING
    among: int = 0  # the further horizons or grades that are judged, if this is one of them

    @property
    def faults(self) -> list[str]:
        """What is clearly wrong with the risks, and may be wrong by enough to matter."""
        level, slope = (widened(own, 2 * self.among) for own in (self.in_the_large, self.slope))
        found = []
        if (lean := side(level, 0)) and not self.level_is_close:
            found.append("too low on average" if lean > 0 else "too high on average")
        if side(slope, 0) < 0:
            found.append("the wrong way round")
        elif (lean := side(slope, 1)) and not within(self.slope, *SLOPE_MARGINS):
            found.append("too close to the average" if lean > 0 else "too extreme")
        # A line can fit a bent curve. With fewer patients, noise alone bends it this much.
        if self._straight and (self.ici.estimate or 0.0) > CURVE_MARGIN:
            found.append("off in parts of their range")
        return found

    @property
    def level_is_close(self) -> bool:
        return within(self.in_the_large, *LEVEL_MARGINS)

    @property
    def _straight(self) -> bool:
        return self.level_is_close and within(self.slope, *SLOPE_MARGINS)

    @property
    def status(self) -> Status:
        if self.faults:
            return Status.WORSE
        if self._straight:
            return Status.EQUIVALENT
        limits = (self.in_the_large.low, self.in_the_large.high, self.slope.low, self.slope.high)
        return Status.UNDEFINED if None in limits else Status.UNSURE
