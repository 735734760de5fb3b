"""Which risk group each patient is in, and what was observed in each group.

A patient's group comes from the fit that held them out. Learned groups are learned again by that
fit. Limits that the user stated are in the delivered model's points or risks, which mean nothing on
another fit. So they are carried over as a threshold is (see `standing`): each fit is divided where
it leaves the same shares of patients. So is a fit that could not make as many groups.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.modelfile.card import Card
from graftwise.modelfile.groups import GroupFigures, GroupsAtTarget, RiskGroups
from graftwise.modelfile.risks import ONE_RISK
from graftwise.modelfile.targets import TargetName
from graftwise.privacy import FEWEST, spaced
from graftwise.settings.groups import GroupSettings
from graftwise.stats import influence
from graftwise.validation.across import band_starts
from graftwise.validation.engine import Resampled
from graftwise.validation.fitting import Fitted, event_risk
from graftwise.validation.group_rule import card_of, learn_limits
from graftwise.validation.intervals import Pooled
from graftwise.validation.sample import Sample
from graftwise.validation.summary import held_out_risks
from graftwise.validation.totals import CardTotals

TOO_FEW = f"would each hold {FEWEST} patients with the event and {FEWEST} without"


@dataclass(frozen=True)
class Grouping:
    """A model's groups, and each row's place among them, counted from 0."""

    groups: RiskGroups
    sample: Sample
    risk: Floats  # from the model itself; NaN if it only ranks. Rows, or rows x targets
    own: Ints  # on the model itself
    held_out: Ints  # repeats x rows: on the fit that held the row out, or -1
    beside: Ints  # each row's cell in what else is shown of these risks: its side of the threshold
    widening: float = 1.0  # what learning multiplies a variance by

    @classmethod
    def of_given(
        cls,
        groups: RiskGroups,
        sample: Sample,
        risk: Floats,
        threshold: float | None,
        totals: CardTotals | None = None,
    ) -> Self:
        """For a model that was fitted elsewhere, or whose fit is to be left out of account."""
        main = risk if risk.ndim == 1 else risk[:, sample.focus]
        positive = main >= (np.inf if threshold is None else threshold)
        scores = totals.rounded_up() if totals else main
        reached = scores + ONE_RISK >= np.array(groups.limits)[:, None]
        if totals and threshold is not None:
            # A blank that is taken as typical can leave a row between two totals.
            reached[np.array(groups.limits) == totals.card.first_at(threshold)] = positive
        own = reached.sum(axis=0)
        return cls(groups, sample, risk, own, own[None], positive.astype(np.int64))

    @classmethod
    def of_fit(cls, resampled: Resampled, key: str, asked: GroupSettings) -> Self | None:
        """For a model that was built and validated here. None if it cannot have two groups."""
        sample, final = resampled.sample, resampled.final[key]
        card = card_of(final)
        if asked.risks or (asked.totals and card):
            groups = RiskGroups.as_stated(asked, card)
        else:
            groups = _learned(final, sample, card, asked.labels if not asked.limits else ())
        if not groups:
            return None
        risk = np.column_stack([_of_everyone(own, sample) for own in resampled.fits[key]])
        totals = CardTotals.of(card, sample) if card else None
        found = cls.of_given(groups, sample, risk, final.threshold, totals)
        return found.across(resampled, key, learned=not groups.stated)

    def across(self, resampled: Resampled, key: str, learned: bool = False) -> Self:
        """With each row's group from the fit that held it out."""
        held, count = resampled.held_out[key], len(self.groups.limits)
        assert held.standing is not None
        sizes = np.bincount(self.own, self.sample.weights(), count + 1)
        middle = 1 - held.standing.above - held.standing.tied / 2
        place = np.searchsorted(np.cumsum(sizes)[:-1] / sizes.sum(), middle)
        if learned and held.limits is not None:
            for (_, test, repeat), limits in zip(resampled.splits, held.limits, strict=True):
                if np.isfinite(limits).sum() == count:
                    risk = held.risk[repeat, test]
                    place[repeat, test] = np.searchsorted(limits[:count], risk, "right")
        # As for sensitivity, half of the AUC's widening: the shares are known, and not learned.
        widening = (1 + held_out_risks(resampled, key).factor) / 2
        return replace(self, held_out=np.where(np.isnan(held.risk), -1, place), widening=widening)

    @cached_property
    def placed(self) -> bool:
        """Whether the figures are, to within a few patients, counts of the model's own groups.

        Anyone with the model can then say who is in each, and subtract other tables from this one.
        """
        disclosure = self.sample.disclosure
        moved = [disclosure.size(own != self.own) for own in self.held_out]
        return bool(np.mean(moved) < disclosure.summarised)

    @cached_property
    def starts(self) -> list[int]:
        """The groups at which a line of figures may start. Any other joins the one before it."""
        disclosure = self.sample.disclosure
        sides = [self.sample.strata == side for side in (0, 1)]
        cells = [self.beside == cell for cell in np.unique(self.beside)] if self.placed else []

        def divisible(repeats: Bools) -> bool:
            sizes = [[disclosure.size(rows & side) for side in sides] for rows in repeats]
            return not repeats.any() or bool(np.mean(sizes, axis=0).min() >= disclosure.fewest)

        def safe(start: float, end: float) -> bool:
            held, own = ((max(start, 0) <= g) & (g < end) for g in (self.held_out, self.own))
            divided = (own & cell for cell in cells if (cell & ~own).any())
            return divisible(held) and all(map(disclosure.divisible, divided))

        return [0, *map(int, spaced(range(1, len(self.groups.names)), safe))]

    @property
    def shown_limits(self) -> list[float]:
        """The limits that lie between two lines of figures."""
        return [self.groups.limits[start - 1] for start in self.starts[1:]]

    @property
    def runs(self) -> list[tuple[int, int]]:
        """The first and the last group of each line of figures."""
        return self._runs(self.starts)

    def _runs(self, starts: Sequence[int]) -> list[tuple[int, int]]:
        return [(a, b - 1) for a, b in pairwise([*starts, len(self.groups.names)])]

    def line(self, places: Ints) -> Ints:
        """For each place of a group, the line of figures that it is shown in; -1 stays -1."""
        return np.searchsorted(self.starts, places, "right") - 1

    @property
    def parts(self) -> Ints:
        """Each row's cell in these figures and those beside them. No band may cross its edge."""
        return self.line(self.own) * (self.beside.max() + 1) + self.beside

    def unguarded(self) -> Self:
        """With no groups pooled. What is made of it must stay in `private/`."""
        return replace(self, sample=self.sample.unguarded())

    def with_figures(self, targets: Sequence[TargetName] = ()) -> RiskGroups:
        """The groups as they are stored. `targets` names the sample's, the main one first."""
        figures, found = tuple(self._figures(*run) for run in self.runs), []
        for place, starts in enumerate(self._starts_by_target() if len(targets) > 1 else ()):
            own = replace(self, sample=self.sample.at(place))
            found.append(
                GroupsAtTarget(
                    name=targets[place],
                    predicted=[own._predicted(*run) for run in self.runs],
                    figures=[own._figures(*run) for run in self._runs(starts)],
                )
            )
        by_target = tuple(sorted(found, key=lambda own: own.name.at))
        return self.groups.model_copy(update={"figures": figures, "by_target": by_target})

    def pooled_further(self) -> list[bool]:
        """For each target, whether it has fewer lines of figures than the main one."""
        return [own != self.starts for own in self._starts_by_target()]

    def _starts_by_target(self) -> list[list[int]]:
        """As `starts`, for each target. The events between two targets are a cell too.

        The figures are means of the repeats, so the repeats are counted together, as so many
        times the patients against so many times the limit.
        """
        sample, (repeats, rows) = self.sample, self.held_out.shape
        tiled = sample.with_frame(sample.frame[[]]).subset(np.tile(np.arange(rows), repeats))
        together = replace(
            tiled,
            patients=tiled.patients + rows * np.arange(repeats).repeat(rows),
            suppress_below=repeats * sample.suppress_below,
        )
        lines = band_starts(together, self.line(self.held_out).ravel())
        return [self.starts, *([self.starts[line] for line in own] for own in lines[1:])]

    def typical_repeat(self) -> Ints:
        """The groups in the one repeat whose observed risks are nearest to the mean of them all."""
        risks = np.array([[own.value for own in self._observed(*run)] for run in self.runs])
        risks = np.nan_to_num(risks, nan=-1)
        return self.held_out[np.abs(risks - risks.mean(axis=1)[:, None]).sum(axis=0).argmin()]

    def _observed(self, first: int, last: int) -> list[influence.Linearised]:
        """In each repeat. A group's own censoring is allowed for, as its curve would allow."""
        target, repeats = self.sample.target, (first <= self.held_out) & (self.held_out <= last)
        weights = (target.weights_within(np.flatnonzero(own)) for own in repeats)
        return [influence.mean(target.y, weight) for weight in weights]

    def _figures(self, first: int, last: int) -> GroupFigures:
        weight = self.sample.target.sampling_weights()
        inside = (first <= self.held_out) & (self.held_out <= last)
        # Rounding the running totals, and not each mean, keeps the groups' sum that of the cohort.
        before, through = (
            round(((self.held_out >= 0) & (self.held_out < end)).sum() / len(inside))
            for end in (first, last + 1)
        )
        rows = through - before
        observed = Pooled(self._observed(first, last), self.sample.patients, self.widening)
        return GroupFigures(
            first=first,
            last=last,
            rows=rows,
            share=min((inside * weight).sum() / ((self.held_out >= 0) * weight).sum(), 1),
            predicted=self._predicted(first, last),
            observed=observed.proportion(rows),
        )

    def _predicted(self, first: int, last: int) -> float | None:
        risk = self.risk.reshape(len(self.risk), -1)[:, self.sample.focus]
        inside = (first <= self.own) & (self.own <= last)
        mean = influence.mean(risk, inside * self.sample.target.sampling_weights()).value
        return None if np.isnan(mean) else round(mean, 5)


def _of_everyone(final: Fitted, sample: Sample) -> Floats:
    """A row that was censored may have no risk from training."""
    lacking = np.isnan(final.risk)
    return (
        np.where(lacking, event_risk(final.model, sample.frame), final.risk)
        if lacking.any()
        else final.risk
    )


def _learned(
    final: Fitted, sample: Sample, card: Card | None, names: Sequence[str]
) -> RiskGroups | None:
    limits = learn_limits(final, sample, np.arange(len(sample.y)))
    if not len(limits := limits[np.isfinite(limits)]):
        return None
    if card:
        possible = np.array(card.possible_totals())
        limits = possible[np.searchsorted(card.risk(possible), limits)]
    low, middle, high = names or GroupSettings().labels
    note = f"There are two groups, since no three {TOO_FEW}."
    return RiskGroups(
        by="total" if card else "risk",
        names=(low, middle, high) if len(limits) == 2 else (low, high),
        limits=limits.tolist(),
        note=None if len(limits) == 2 else note,
    )
