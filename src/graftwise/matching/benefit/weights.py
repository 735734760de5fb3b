"""The hazard of transplant, from which come the weights for dependent censoring.

Transplant removes those who worsen, so those who go on waiting are fitter than the list would be
without it. One who has waited through a cumulative hazard of transplant H therefore stands for
exp(H) candidates (Robins and Finkelstein 2000). The hazard follows each update, and is zero while
the candidate is inactive.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.matching.benefit.columns import candidate_columns, holding_until, opening
from graftwise.matching.benefit.curves import Form, term_matrix
from graftwise.matching.benefit.poisson import Observed, fit_hazards
from graftwise.matching.benefit.terms import Effect, choose_terms
from graftwise.matching.history.records import (
    BLOOD_GROUPS,
    INACTIVE,
    LIVING_DONOR,
    MELDS,
    TRANSPLANTED,
    YEAR,
    History,
)

EFFECTS = (
    Effect("priority", (6, 12, 18, 24, 30, 40), 3, 2.0),
    *(Effect(score, (6, 40), 10) for score in MELDS),
    Effect("urgent", spread=5.0),
    Effect("sodium", (140, 120), 5, 0.5),
    Effect("age", (0, 90), 10, 0.3),
    Effect("female", spread=0.5),
    Effect("cancer", spread=0.5),
    Effect("retransplant", spread=0.5),
    *(Effect(f"blood group {group}") for group in BLOOD_GROUPS[1:]),
)


def heaviest(patients: float) -> float:
    """The cap on a stabilised weight. It grows with the list, so its bias fades (Ionides 2008)."""
    return max(10.0, float(np.sqrt(patients)))


@dataclass(frozen=True)
class TransplantHazard:
    """Each array has a value for each of a history's updates."""

    time: Floats  # the update's own
    rate: Floats  # daily, while the update holds
    before: Floats  # the cumulative hazard from listing to the update

    def cumulative(self, rows: Ints, times: Floats) -> Floats:
        """From listing to each time, where `rows` are the updates that hold then."""
        return self.before[rows] + self.rate[rows] * (times - self.time[rows])


def stabilised(waited: Floats) -> Floats:
    """Weights with a mean of 1 for those at risk together, from the hazard each waited out."""
    if not len(waited):
        return waited
    weight = np.exp(waited - waited.max())
    weight = np.minimum(weight / weight.mean(), heaviest(len(waited)))
    return weight / weight.mean()


class TransplantDesign:
    """Built once for a history, and fitted for any weighting of its patients."""

    def __init__(self, history: History, further: Sequence[str] = ()) -> None:
        updates, listings = history.updates, history.listings
        self.history = history
        self.ends, self.last = holding_until(history)
        self.patient = listings.patient[updates.listing]
        self.offered = updates.status != INACTIVE
        days = self.ends - np.maximum(updates.time, opening(history))
        self.years = np.maximum(days, 0) * self.offered / YEAR
        self.grafted = np.zeros(len(updates))
        self.grafted[self.last] = np.isin(listings.reason, (TRANSPLANTED, LIVING_DONOR))
        self.grafted *= self.offered & (self.ends >= opening(history))

        columns = candidate_columns(history, further)
        columns["priority"] = np.maximum(history.severity, updates.exception)
        for code, group in enumerate(BLOOD_GROUPS):
            columns[f"blood group {group}"] = 1.0 * (listings.blood_group[updates.listing] == code)
        terms, self.precision = choose_terms(EFFECTS, further, columns, {}, self.patient)
        self.form = Form(terms=terms, cuts=(0,), followed=0)
        self.matrix = term_matrix(terms, len(updates), columns, {})

    def fit(self, weight: Floats | None = None) -> TransplantHazard:
        """`weight` is how often each patient counts. Those who do not count get a hazard too."""
        size = len(self.patient)
        count = np.ones(size) if weight is None else np.asarray(weight, float)[self.patient]
        rows = np.flatnonzero(count * (self.years + self.grafted))
        years, events = (count * self.years)[None, rows], (count * self.grafted)[None, rows]
        if not events.any():
            return self.accumulated(np.zeros(size))
        fit = fit_hazards(self.form, self.precision, Observed(self.matrix[:, rows], years, events))
        return self.accumulated(self.form.hazards(fit, self.matrix)[0] * self.offered / YEAR)

    def accumulated(self, rate: Floats) -> TransplantHazard:
        times, first = self.history.updates.time, self.history.first_update
        own = rate * (self.ends - times)
        total = np.cumsum(own) - own
        return TransplantHazard(times, rate, total - np.repeat(total[first[:-1]], np.diff(first)))
