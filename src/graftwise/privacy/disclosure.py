"""The rules, applied to the rows of one study."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.privacy.pooling import FEWEST, pool_neighbours, round_outwards

SOME_BLANKS = 0.1  # the greatest share of rows that is pooled with a level for being blank
_COUNT = re.compile(r"\b(\d[\d,]*) ((?:impossible )?(?:value|cell|row))s?\b")
_ROW_NUMBER = re.compile(r" \([^()]*\brows? \d[^()]*\)")
_SINGULAR = re.compile(r"(?<!\bit) was ")  # after "some", it would say that there was one


class Shown(NamedTuple):
    """What may be said of a group: its size, and how many of it had the event."""

    size: bool
    outcomes: bool


@dataclass(frozen=True)
class Disclosure:
    """Decides what may be shown. A group of rows is a mask, and a value is NaN where blank.

    `patients` numbers each row's patient from 0. `outcome` is 1 with the event, 0 without it,
    and anything else where that is not known. With `fewest` at 0 nothing is withheld, which is
    how the exact tables of `private/` are made.
    """

    patients: Ints
    outcome: Floats
    fewest: int = FEWEST

    @cached_property
    def _repeated(self) -> bool:
        return bool(np.bincount(self.patients).max(initial=0) > 1)

    @property
    def summarised(self) -> int:
        """The fewest patients behind a summary of values: enough on each side of their middle."""
        return max(2 * self.fewest, 2)

    def size(self, rows: Bools) -> int:
        """The patients among these rows. This is for deciding, and not for showing."""
        return int(np.count_nonzero(np.bincount(self.patients[rows]) if self._repeated else rows))

    def sizes(self, groups: Ints, count: int) -> Ints:
        """The patients in each of `count` groups. A row of group -1 is in none."""
        known = groups >= 0
        if not self._repeated:
            return np.bincount(groups[known], minlength=count)
        pairs = np.unique(self.patients[known] * count + groups[known])
        return np.bincount(pairs % max(count, 1), minlength=count)

    def enough(self, rows: Bools) -> bool:
        """Whether these rows may be named as a group."""
        return self.size(rows) >= self.fewest

    def few(self, rows: Bools) -> bool:
        """Whether they are a small cell: somebody, but not enough."""
        return 0 < self.size(rows) < self.fewest

    def within(self, rows: Bools | Ints) -> Self:
        """For these rows alone."""
        return replace(self, patients=self.patients[rows], outcome=self.outcome[rows])

    def divisible(self, rows: Bools) -> bool:
        """Whether they may be divided by outcome: they are nobody, or have enough of each."""
        return not rows.any() or all(self.enough(rows & (self.outcome == side)) for side in (0, 1))

    def count(self, rows: Bools) -> int | None:
        """The number of these rows, unless they or all the others are few."""
        return None if self.few(rows) or self.few(~rows) else int(rows.sum())

    def events(self, rows: Bools) -> int | None:
        """The events among these rows, if both they and all the others are divisible."""
        shown = self.divisible(rows) and self.divisible(~rows)
        return int((self.outcome[rows] == 1).sum()) if shown else None

    def roughly(self, count: int) -> int:
        """A count that may not be given, rounded so that its differences show no small cell."""
        step = max(2 * self.fewest, 1)
        return round(count / step) * step

    def fewest_behind(self, rows: int) -> int:
        """The fewest patients who could have this many rows, whichever rows they are."""
        most = np.cumsum(np.sort(np.bincount(self.patients))[::-1])
        return int(np.searchsorted(most, rows)) + (rows > 0)

    def reworded(self, sentence: str) -> str:
        """A note on a column, without its row numbers or any count that may be of few patients."""

        def count(found: re.Match[str]) -> str:
            rows = int(found[1].replace(",", ""))
            sides = (self.fewest_behind(n) for n in (rows, len(self.patients) - rows))
            if not any(0 < patients < self.fewest for patients in sides):
                return found[0]
            return f"{'some' if found.start() else 'Some'} {found[2]}s"

        plain = _ROW_NUMBER.sub("", sentence)
        vague = _COUNT.sub(count, plain)
        return plain if vague == plain else _SINGULAR.sub(" were ", vague)

    def table(self, groups: Ints, count: int) -> list[Shown]:
        """What a table of `count` groups may show, given that the totals are known.

        The smallest other groups are hidden too, until the hidden are safe as a whole. The rows of
        group -1 are not listed. They are among the hidden only if they are unsafe themselves, since
        otherwise another table may count them, as Table 1 counts blanks.
        """
        members = [groups == group for group in range(count)]
        order = np.argsort(self.sizes(groups, count), kind="stable")
        columns = []
        for safe in (lambda rows: not self.few(rows), self.divisible):
            shown = np.array([safe(rows) for rows in members] + [safe(groups < 0)])
            for group in order:
                if members[group].any() and not safe(~shown[groups]):
                    shown[group] = False
            columns.append(shown[:-1].tolist())
        return [Shown(size, size and both) for size, both in zip(*columns, strict=True)]

    def recurring(self, groups: Sequence[Bools], shown: Sequence[bool]) -> list[bool]:
        """Which groups may still be counted, where a patient can be in several, as at each visit.

        The patients in just one of two groups are a cell, and so are those whom a group lacks of
        all the groups' patients. A group that has them all is known from the study's totals.
        """
        count = self.patients.max() + 1
        has = np.array([np.bincount(self.patients[rows], minlength=count) > 0 for rows in groups])
        apart = np.array([(has != own).sum(axis=1) for own in (*has, has.any(axis=0))])
        found = np.array(shown) & ~((apart > 0) & (apart < self.fewest)).any(axis=0)
        secret = apart[-1] > 0
        if (secret & ~found).sum() == 1 and (others := np.flatnonzero(secret & found)).size:
            found[others[has[others].sum(axis=1).argmin()]] = False
        elif (secret & ~found).sum() == 1:  # so the rest must not confirm that they have everyone
            found[:] = False
        return list(map(bool, found))

    def pool(self, groups: Ints, count: int) -> Ints:
        """For each group, and last for the blanks (group -1), the group that it is shown in.

        A group of few patients joins the largest. So do blanks that are few, or that are a small
        share and not divisible. Every table of one column must use this one pooling.
        """
        into, blank = np.append(np.arange(count), -1), groups < 0
        sizes = self.sizes(groups, count)
        if not sizes.any():
            return into
        largest = int(sizes.argmax()) if sizes.max() >= self.fewest else -1
        into[:-1][(sizes > 0) & (sizes < self.fewest)] = largest
        if self.few(blank) or (blank.mean() <= SOME_BLANKS and not self.divisible(blank)):
            into[-1] = largest
        return into

    def bands(self, values: Floats, least: float = 0, parts: Ints | None = None) -> Ints:
        """Each row's band of `values`, from 0 upwards, or -1 for a blank.

        Neighbouring values are pooled until every band is divisible and has `least` patients, so
        a count above any band's edge may be shown too. `parts` ranks the rows as another table
        divides them, and no band crosses the edge of a part that is divisible itself.
        `values` may have a line for each repeat of a validation, and so will the bands.
        """
        known = ~np.isnan(values)
        part = np.broadcast_to(0 if parts is None else parts, values.shape)[known]
        ranks = np.unique(values[known], return_inverse=True)[1]
        distinct, place = np.unique(part * len(ranks) + ranks, return_inverse=True)
        # A patient counts once on each side, shared among their rows and the repeats.
        sides = []
        for rows in (self.outcome == 1, self.outcome == 0):
            share = rows / np.maximum(np.bincount(self.patients, rows), 1)[self.patients]
            sides.append(share * len(rows) / values.size)
        whole = len(self.patients) / values.size / np.bincount(self.patients)[self.patients]
        sizes = np.column_stack(
            [
                np.bincount(place, np.broadcast_to(share, values.shape)[known], len(distinct))
                for share in (*sides, whole)
            ]
        )
        needed = np.array([self.fewest, self.fewest, least])
        edges = np.flatnonzero(np.diff(distinct // max(len(ranks), 1))) + 1
        pooled = pool_neighbours(
            [own.sum(axis=0)[:2] for own in np.split(sizes, edges)], needed[:2]
        )
        band = np.zeros(0, np.int64)
        for own in np.split(sizes, edges[np.diff(pooled) > 0]):
            band = np.append(band, pool_neighbours(own, needed) + band.max(initial=-1) + 1)
        bands = np.full(values.shape, -1)
        bands[known] = band[place]
        return bands

    def quantiles(
        self, values: Floats, shares: Sequence[float], weight: Floats | None = None
    ) -> list[float] | None:
        """The true quantiles, if each has enough patients at or beyond it on both sides."""
        known = ~np.isnan(values)
        if self.size(known) < self.summarised:
            return None
        if weight is None:
            found = np.quantile(values[known], shares)
        else:
            found = np.quantile(values[known], shares, weights=weight[known], method="inverted_cdf")
        inside = self.enough(values <= found.min()) and self.enough(values >= found.max())
        return [float(value) for value in found] if inside else None

    def ends(self, values: Floats) -> tuple[float, float] | None:
        """The least and greatest values that enough patients reach, to be rounded before use."""
        known = ~np.isnan(values)
        if self.size(known) < self.summarised:
            return None
        ends, place = [], -max(self.fewest, 1)
        for sign in (-1, 1):
            farthest = sign * values[known]
            if self._repeated:
                each, farthest = farthest, np.full(self.patients.max() + 1, -np.inf)
                np.maximum.at(farthest, self.patients[known], each)
            ends.append(sign * float(np.partition(farthest, place)[place]))
        return ends[0], ends[1]

    def range(self, values: Floats, tail: float = 0.0) -> tuple[float, float] | None:
        """Round limits for all but the most extreme patients, and `tail` of the rows each side."""
        if (ends := self.ends(values)) is None:
            return None
        low, high = np.clip(np.nanquantile(values, [tail, 1 - tail]), *ends).tolist()
        return round_outwards(low, high)

    def mean_and_sd(
        self, values: Floats, weight: Floats | None = None
    ) -> tuple[float, float] | None:
        """None if they are of too few patients, or would give away an extreme value.

        That is so when the SD halves without the few patients who lie farthest out.
        """
        known = ~np.isnan(values)
        if (size := self.size(known)) < self.summarised:
            return None
        own, patients = values[known], self.patients[known]
        distance = np.zeros(patients.max() + 1)
        np.maximum.at(distance, patients, np.abs(own - np.median(own)))
        few = min(max(size // 20, 1), max(self.fewest - 1, 0))
        far = np.flatnonzero(distance >= np.partition(distance, -max(few, 1))[-max(few, 1)])
        farthest = far[np.argsort(-distance[far], kind="stable")[:few]]
        if own[~np.isin(patients, farthest)].std() < own.std() / 2:
            return None
        share = np.ones(len(own)) if weight is None else weight[known]
        mean = float(np.average(own, weights=share))
        variance = np.average((own - mean) ** 2, weights=share) * len(own) / (len(own) - 1)
        return mean, float(np.sqrt(variance))
