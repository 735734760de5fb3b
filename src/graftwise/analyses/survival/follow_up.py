"""Each row's time and what ended it, and how long the cohort was followed."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graftwise import stats
from graftwise._records import Record
from graftwise._rounding import shown_decimals
from graftwise._types import Bools, Floats, Ints
from graftwise.analyses.common.columns import CodedColumn
from graftwise.privacy import Disclosure
from graftwise.stats.censoring import Censoring
from graftwise.validation.sample import Sample

AT_RISK = 10  # patients at risk, below which a curve stops
FIRST_RIVAL = 2  # the status of the first competing event


class FollowUpLength(Record):
    """In the study's unit. A figure is None if it is not reached, or rests on too few patients."""

    median: float | None  # by reverse Kaplan-Meier, as are the quartiles
    quartiles: tuple[float | None, float | None]
    observed: float | None  # the plain median of the times to any event or to the last visit


@dataclass(frozen=True)
class FollowUpTimes:
    """The follow-up of the sample's rows. `time` is NaN for those that are left out.

    `status` is 0 for censored, 1 for the event, and from 2 upwards for each of the `rivals`.
    """

    time: Floats
    status: Ints
    patients: Ints
    rivals: tuple[str, ...]  # the labels of the competing events that anybody had
    fewest: int
    censoring: Censoring | None = None  # if it depends on the predictors, so curves are weighted

    @classmethod
    def of(cls, time: Floats, status: Ints, sample: Sample, rivals: list[str]) -> Self:
        """A competing event that few had joins the next rarest, or their sum would give it back."""
        status, disclosure = np.where(np.isnan(time), 0, status), sample.disclosure
        kinds = [([label], status == code) for code, label in enumerate(rivals, FIRST_RIVAL)]
        kinds = [(labels, rows) for labels, rows in kinds if rows.any()]
        while len(kinds) > 1 and any(disclosure.few(rows) for _, rows in kinds):
            sizes = [disclosure.size(rows) for _, rows in kinds]
            first, second = sorted(np.argsort(sizes, kind="stable")[:2].tolist())
            (labels, rows), (more, others) = kinds[first], kinds.pop(second)
            kinds[first] = labels + more, rows | others
        for code, (_, rows) in enumerate(kinds, FIRST_RIVAL):
            status[rows] = code
        names = tuple(" or ".join(labels) for labels, _ in kinds)
        return cls(time, status, sample.patients, names, sample.suppress_below)

    @property
    def causes(self) -> dict[int, str]:
        """The competing events, by their status."""
        return dict(enumerate(self.rivals, FIRST_RIVAL))

    @property
    def disclosure(self) -> Disclosure:
        """Its outcome is the event at any time."""
        return Disclosure(
            self.patients, np.where(self.known, self.status == 1, np.nan), self.fewest
        )

    @property
    def known(self) -> Bools:
        return ~np.isnan(self.time)

    def until(self, end: float | None) -> Self:
        if end is None:
            return self
        status = np.where(self.time > end, 0, self.status)
        return replace(self, time=np.minimum(self.time, end), status=status)

    def reach(self, rows: Bools) -> float:
        """The last time with `AT_RISK` of these patients at risk; negative if there is none.

        Where nothing is withheld, one patient is enough.
        """
        fewest = max(AT_RISK, self.fewest) if self.fewest else 1
        longest = np.full(self.patients.max() + fewest, -1.0)
        np.maximum.at(longest, self.patients[rows], self.time[rows])
        return float(np.partition(longest, -fewest)[-fewest])

    def length(self) -> FollowUpLength:
        time, disclosure = self.time, self.disclosure
        curve = stats.reverse_kaplan_meier(time[self.known], self.status[self.known])

        def shown(value: float) -> float | None:
            if not (disclosure.enough(time <= value) and disclosure.enough(time >= value)):
                return None
            return round(value, shown_decimals([value]))

        low, median, high = (shown(curve.quantile(part).estimate) for part in (0.25, 0.5, 0.75))
        observed = shown(float(np.nanmedian(time)))
        return FollowUpLength(median=median, quartiles=(low, high), observed=observed)


def level_runs(followed: FollowUpTimes, column: CodedColumn, start: float = 0.0) -> list[list[int]]:
    """The levels at risk at `start`. One with few events, or few without, joins a neighbour."""
    later, disclosure = followed.time >= start, followed.disclosure
    runs = [[k] for k in range(len(column.levels)) if (later & (column.codes == k)).any()]

    def unfit(run: list[int]) -> bool:
        rows = later & np.isin(column.codes, run)
        return not disclosure.divisible(rows) or followed.reach(rows) < 0

    while len(runs) > 1 and (found := next(filter(unfit, runs), None)):
        k = min(runs.index(found), len(runs) - 2)
        runs[k : k + 2] = [runs[k] + runs[k + 1]]
    return runs
