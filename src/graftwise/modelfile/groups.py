"""Risk groups, such as low, intermediate and high: runs of a card's totals, or ranges of risk."""

from bisect import bisect_left
from itertools import pairwise
from typing import Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from graftwise._records import Record
from graftwise._types import Floats, Ints
from graftwise.errors import InputError
from graftwise.modelfile.card import Card
from graftwise.modelfile.columns import require
from graftwise.modelfile.risks import ONE_RISK, Risks
from graftwise.modelfile.targets import MOST_TARGETS, TargetName
from graftwise.settings.groups import MOST_GROUPS, GroupName, GroupSettings
from graftwise.stats.performance import StoredEstimate


class GroupFigures(Record):
    """What validation found in the groups from place `first` to `last`, counted from 0.

    That is one group, unless neighbours were pooled so as not to tell of a few patients.
    """

    first: int
    last: int
    rows: int
    share: float = Field(ge=0, le=1)
    predicted: float | None  # the model's mean risk
    observed: StoredEstimate


class GroupsAtTarget(Record):
    """The same groups at one horizon or grade. More of them may be pooled than at the main one."""

    name: TargetName
    predicted: tuple[float | None, ...]  # for each line of the main target's figures
    figures: tuple[GroupFigures, ...]  # none, if even the whole cohort's events are hidden


class RiskGroups(Record):
    """A model's groups. A card's are always in totals, so they outlast a change to its risks."""

    by: Literal["total", "risk"]
    """Whether the limits are totals or risks."""
    names: tuple[GroupName, ...] = Field(min_length=2, max_length=MOST_GROUPS)
    """The names of the groups, from the lowest risk."""
    limits: tuple[float, ...]
    """Where each group after the first starts."""
    stated: GroupSettings | None = None  # what the user asked for; None if they were learned
    carried: bool = False  # from a parent with other points, so as to hold the same shares
    note: str | None = None  # why there are fewer groups than were wanted
    figures: tuple[GroupFigures, ...] = ()
    """What the latest validation found in them."""
    by_target: tuple[GroupsAtTarget, ...] = Field((), max_length=MOST_TARGETS)
    """With several targets, the same for each one, in their order."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        rising = all(low < high for low, high in pairwise(self.limits))
        require(rising and len(self.names) == len(self.limits) + 1, "the risk groups")
        starts = {own.first for own in self.figures}
        sound = all(len(at.predicted) == len(starts) for at in self.by_target)
        for figures in (self.figures, *(at.figures for at in self.by_target)):
            edges = [0, *(own.last + 1 for own in figures)]
            runs = zip(figures, edges, strict=False)
            sound &= all(own.first == edge <= own.last and edge in starts for own, edge in runs)
            sound &= edges[-1] in (0, len(self.names))
        require(sound, "the figures of the risk groups")
        return self

    def without_figures(self) -> Self:
        return self.model_copy(update={"figures": (), "by_target": ()})

    def check(self, card: Card | None) -> None:
        """Raise `ValueError` unless they suit this card, or a model that is none."""
        if card:
            sound = self.by == "total" and set(self.limits) <= set(card.possible_totals()[1:])
        else:
            sound = self.by == "risk" and all(0 < limit < 1 for limit in self.limits)
        require(sound, "the limits of the risk groups")

    @classmethod
    def as_stated(cls, asked: GroupSettings, card: Card | None) -> Self | None:
        """The user's groups, less any that no total falls in. None if only one is left."""
        if not card:
            return cls(by="risk", names=asked.labels, limits=asked.risks, stated=asked)
        possible = card.possible_totals()
        scale = possible if asked.totals else (card.risk(np.array(possible)) + ONE_RISK).tolist()
        edges = [0, *(bisect_left(scale, limit) for limit in asked.limits), len(possible)]
        runs = zip(asked.labels, pairwise(edges), strict=True)
        firsts = {name: possible[start] for name, (start, end) in runs if start < end}
        if len(firsts) < 2:
            return None
        empty = " or ".join(f'"{name}"' for name in asked.labels if name not in firsts)
        note = f"No total on this card falls in the group {empty}." if empty else None
        names, limits = tuple(firsts), tuple(firsts.values())[1:]
        return cls(by="total", names=names, limits=limits, stated=asked, note=note)

    def place(self, values: Floats) -> Ints:
        """The group of each total, or of each risk, counted from 0."""
        return np.searchsorted(self.limits, values + ONE_RISK, "right")

    def name(self, first: int, last: int) -> str:
        """One group's name, or a run's, such as "low to intermediate"."""
        return self.names[first] if first == last else f"{self.names[first]} to {self.names[last]}"

    def of(self, found: Risks) -> pd.Series:
        """Each row's group; or, if its range crosses a limit, the run of groups that it touches."""
        low, high = found.totals or (found.low, found.high)
        places = range(len(self.names))
        names = pd.array([self.name(a, b) for a in places for b in places], dtype="string")
        runs = self.place(low) * len(places) + self.place(high)
        return pd.Series(names.take(np.where(np.isnan(low + high), -1, runs), allow_fill=True))


def given_groups(asked: GroupSettings, card: Card | None) -> RiskGroups:
    """The groups that are stated for a finished model. Every one of them must be possible."""
    if not asked.limits:
        raise InputError("[groups] needs its limits.", "Add totals = [...] or risks = [...].")
    if asked.totals and not card:
        raise InputError("[groups] has totals, which only a points card has.", "Give risks.")
    totals = card.possible_totals() if card else []
    if asked.risks and card and not (np.diff(card.risk(np.array(totals))) >= 0).all():
        cause = "[groups] has risks, but this card gives none that rise with its totals."
        raise InputError(cause, "Give totals.")
    groups = RiskGroups.as_stated(asked, card)
    if not groups or groups.note:
        raise InputError(
            f"[groups] has a group that no total falls in: they run from {totals[0]} to "
            f"{totals[-1]}.",
            "Give the total or the risk at which each group after the first starts.",
        )
    return groups
