"""Each pair's expected years with and without the liver. A blank gives a range, never a guess."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from graftwise._types import Bools, Floats, Ints, Texts
from graftwise._words import plain
from graftwise.matching.benefit.forecast import forecast
from graftwise.matching.benefit.model import BenefitModel
from graftwise.matching.offer.benefit_inputs import has_exception, left_out, read_inputs
from graftwise.matching.offer.pairs import Pairs
from graftwise.matching.policies.decisions import Criteria
from graftwise.matching.policies.shortlist import Forecast, Gains, Shortlist
from graftwise.matching.reading.candidates import Candidates
from graftwise.matching.reading.people_file import joined
from graftwise.matching.settings import MatchSettings

FIGURES = ("years_without", "years_with", "benefit")
AT_ONCE = 2000  # pairs, each with every refit at every horizon
DIGITS = 3
SELDOM_WAITED = "few such candidates were left waiting in the registry"
SELDOM_PAIRED = "few such candidates had such a liver in the registry"


def column_name(figure: str, horizon: float) -> str:
    """Such as benefit_5y, or benefit_0_5y for six months."""
    return f"{figure}_{plain(horizon).replace('.', '_')}y"


class Benefits:
    """`sound` and `notes` have an entry for each pair. Only the `wanted` pairs get figures."""

    def __init__(
        self,
        model: BenefitModel,
        pairs: Pairs,
        people: Candidates,
        settings: MatchSettings,
        wanted: Bools,
    ) -> None:
        own, donors = (
            read_inputs(model, f, people, settings) for f in (pairs.waiting, pairs.donors)
        )
        self._model, self._acts = model, settings.policy == "benefit"
        self.warnings = own.warnings
        if lacking := [*own.lacking, *donors.lacking]:
            if self._acts:
                raise lacking[0].replace(others=lacking[1:])
            causes = " ".join(error.cause for error in lacking)
            self.warnings.append(f"The expected years are only ranges. {causes}")
        c, d = pairs.rows(pairs.waiting), pairs.rows(pairs.donors)
        self._excepted = has_exception(pairs.waiting, people)[c]
        support = model.support
        theirs = joined(
            donors.notes, _outside(donors.columns, len(pairs.donors), support.donor_ranges)
        )
        ranges = support.waiting_ranges, support.recipient_ranges
        ours = joined(own.notes, _outside(own.columns, len(pairs.waiting), *ranges))
        ours = joined(ours, left_out(model, pairs.waiting, people, settings))
        theirs = np.array(
            ["; ".join(f"the donor's {n}" for n in t.split("; ") if n) for t in theirs], object
        )
        self.notes = joined(ours[c], theirs[d])
        self._exact = ((own.notes == "")[c] & (donors.notes == "")[d]).astype(bool)
        # Figures x (estimate, low, high) x horizons x pairs
        self._years = np.full((len(FIGURES), 3, len(model.horizons), pairs.size), np.nan)
        self._gains = np.zeros((pairs.size, 1 + len(model.refits)), np.float32)
        asked = np.flatnonzero(wanted)
        for start in range(0, len(asked), AT_ONCE):
            rows = asked[start : start + AT_ONCE]
            self._forecast(rows, _at(own.columns, c[rows]), _at(donors.columns, d[rows]))
        self.sound = self.notes == ""
        if self._acts and 2 * self.sound[asked].sum() < len(asked):
            common = Counter(n for own in self.notes[asked] for n in own.split("; ") if n)
            self.warnings.append(
                "Most candidates keep their usual places, whatever their benefit. The commonest "
                f"cause is that {common.most_common(1)[0][0]}."
            )

    def _forecast(self, rows: Ints, candidates: dict[str, Any], donors: dict[str, Any]) -> None:
        found = forecast(self._model, candidates, donors)
        self._years[..., rows] = found.without, found.with_graft, found.benefit
        self._gains[rows] = np.vstack([found.benefit.estimate[0], found.least[:, 0]]).T
        rare = np.select(
            [found.unseen_waiting, found.unseen_pair], [SELDOM_WAITED, SELDOM_PAIRED], ""
        )
        self.notes[rows] = np.where(self.notes[rows] == "", rare, self.notes[rows])

    def shortlist(self, rows: Ints, urgent: Bools, criteria: Criteria) -> Shortlist:
        gains = Gains(self._gains[rows].astype(float), self._excepted[rows]) if self._acts else None
        alike = Forecast(np.ones((2, len(rows))))
        return Shortlist(urgent, self.sound[rows], alike, [], criteria, gains)

    @property
    def harms(self) -> Bools:
        """The pairs in which the liver is expected to shorten life, within the main horizon."""
        estimate, _, high = self._years[FIGURES.index("benefit"), :, 0]
        return np.asarray((high < 0) | (self._exact & (estimate < 0)))

    def columns(self) -> dict[str, Floats]:
        """For the offer's table, with the main horizon first."""
        found: dict[str, Floats] = {}
        for place, horizon in enumerate(self._model.horizons):
            for figure, years in zip(FIGURES, self._years[:, :, place].round(DIGITS), strict=True):
                name, (estimate, low, high) = column_name(figure, horizon), years
                single = np.where(self._exact, estimate, np.nan)
                found |= {name: single, f"{name}_low": low, f"{name}_high": high}
        return found


def _at(columns: Mapping[str, Any], rows: Ints) -> dict[str, Any]:
    return {name: values[rows] for name, values in columns.items()}


def _outside(
    columns: Mapping[str, Any], people: int, *seen: Mapping[str, tuple[float, float]]
) -> Texts:
    """For each person, the values that lie outside what either model saw."""
    notes = np.full(people, "", object)
    for name, values in columns.items():
        if name != "urgent" and (ranges := [own[name] for own in seen if name in own]):
            low, high = max(own[0] for own in ranges), min(own[1] for own in ranges)
            said, span = np.full(people, "", object), f"{plain(low)} to {plain(high)}"
            rows = np.flatnonzero((values < low) | (values > high))
            said[rows] = [
                f"{name} {v:g} is outside the registry's range ({span})" for v in values[rows]
            ]
            notes = joined(notes, said)
    return notes
