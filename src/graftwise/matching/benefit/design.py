"""All that both survival models need from one history, built once and fitted many times."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import InputError
from graftwise.matching.benefit.columns import (
    HALF_DAY,
    candidate_columns,
    donor_columns,
    opening,
)
from graftwise.matching.benefit.courses import CourseDesign
from graftwise.matching.benefit.curves import Columns, Fit, Form, term_matrix
from graftwise.matching.benefit.follow_up import Sections, days_in_periods, period_of
from graftwise.matching.benefit.model import BenefitFit, BenefitModel
from graftwise.matching.benefit.poisson import Observed, fit_apart, fit_hazards
from graftwise.matching.benefit.support import (
    CLASSES,
    DONOR_CLASSES,
    LEFT_WAITING,
    Ranges,
    Support,
    liver_class,
    severity,
)
from graftwise.matching.benefit.tables import STEPS, BenefitTables, Unseen
from graftwise.matching.benefit.terms import GRAFT, WAITING, choose_terms
from graftwise.matching.benefit.weights import TransplantDesign, TransplantHazard
from graftwise.matching.history.records import YEAR, History
from graftwise.privacy import FEWEST, Disclosure

FEWEST_DEATHS = 20  # for each model
FEWEST_FOLLOWED = 10  # patients, for a time to count as within follow-up
CUTS = (7.0, 30.0, 90.0, 180.0, YEAR, 2 * YEAR, 3 * YEAR, 5 * YEAR, 10 * YEAR)
REFITS = 100


class TooFewEvents(InputError):
    """The history cannot support a model of benefit."""


class Recipients(NamedTuple):
    """Each array has a value for each transplant."""

    row: Ints  # the update that held at the offer
    donor: Ints
    patient: Ints
    days: Floats
    died: Bools  # or lost the graft: the years that a second liver gives are not this one's


def recipients_of(history: History) -> Recipients:
    grafts = history.transplants
    grafts = grafts.take(np.flatnonzero(grafts.time >= opening(history)))
    return Recipients(
        history.update_at(grafts.listing, grafts.time),
        grafts.donor,
        history.listings.patient[grafts.listing],
        np.maximum(grafts.followed, HALF_DAY),
        np.isfinite(grafts.ended),
    )


class BenefitDesign:
    """Raises `TooFewEvents`. Once it is built, a fit never fails, whatever the weights.

    `further` names columns of the listings, updates or donors for the models to use as well.
    A `weight` is how often each patient counts: 0 leaves them out, and 2 is as a bootstrap's copy.
    No stored level, limit, period or flag rests on under `fewest` patients.
    """

    def __init__(
        self,
        history: History,
        further: Sequence[str] = (),
        fewest_deaths: int | None = None,
        fewest: int = FEWEST,
    ) -> None:
        further = tuple(dict.fromkeys(further))
        self.history, self.further, self.fewest = history, further, fewest
        if fewest_deaths is None:  # a range needs `fewest` patients at each end
            fewest_deaths = max(FEWEST_DEATHS, 2 * fewest)
        self.sections = waiting = Sections.of(history)
        self.recipients = grafted = recipients_of(history)
        _require_deaths(waiting, fewest_deaths, "died waiting or were removed as too sick")
        _require_deaths(grafted, fewest_deaths, "died after a transplant or lost the graft")
        self.transplant = TransplantDesign(history, further)
        self.courses = CourseDesign(self.transplant, self.further)
        self.candidates = candidate_columns(history, further)
        self.donors = donor_columns(history, further)

        columns = at_rows(self.candidates, waiting.row)
        terms, self._waiting_prior = choose_terms(
            WAITING, further, columns, {}, waiting.patient, fewest
        )
        self.waiting = Form(
            terms=terms, cuts=_cuts(waiting, fewest), followed=_followed(waiting, fewest)
        )
        self._waiting_rows = term_matrix(terms, len(history.updates), self.candidates, {})

        pairs = at_rows(self.candidates, grafted.row), at_rows(self.donors, grafted.donor)
        terms, self._graft_prior = choose_terms(GRAFT, further, *pairs, grafted.patient, fewest)
        self.graft = Form(
            terms=terms, cuts=_cuts(grafted, fewest), followed=_followed(grafted, fewest)
        )
        self._graft_rows = term_matrix(terms, len(history.updates), self.candidates, {})
        self._graft_donors = term_matrix(terms, len(history.donors), {}, self.donors)

    def fit(
        self, weight: Floats | None = None, hazard: TransplantHazard | None = None
    ) -> BenefitFit:
        """Both models. Give the `hazard` if `transplant` has been fitted to the same weights."""
        weight = np.ones(self.history.patients) if weight is None else np.asarray(weight, float)
        waiting = self.fit_waiting(weight, hazard or self.transplant.fit(weight))
        return BenefitFit(waiting=waiting, graft=self.fit_graft(weight))

    def fit_waiting(self, weight: Floats, hazard: TransplantHazard) -> Fit:
        people = self.sections.take(np.flatnonzero(weight[self.sections.patient]))
        cuts = np.array(self.waiting.cuts)
        days, deaths = people.follow(self.courses.fit(weight, hazard), cuts, weight[people.patient])
        # One death ends many cross-sections, and must count only once against the prior.
        once = weight[np.unique(people.patient[people.died])].sum()
        scale = once / deaths.sum() if deaths.any() else 1.0
        seen = Observed(self._waiting_rows[:, people.row], days * (scale / YEAR), deaths * scale)
        # Acute failure often mends by itself. If the urgent shaped the other terms, the rule that
        # urgency never lengthens survival would make everyone else's high MELD look too mild.
        return fit_apart(self.waiting, self._waiting_prior, seen, "urgent")

    def fit_graft(self, weight: Floats) -> Fit:
        people, cuts = self.recipients, np.array(self.graft.cuts)
        count = weight[people.patient]
        seen = Observed(
            self._graft_rows[:, people.row] + self._graft_donors[:, people.donor],
            days_in_periods(cuts, people.days) * count / YEAR,
            count * people.died * (period_of(cuts, people.days) == np.arange(len(cuts))[:, None]),
        )
        return fit_hazards(self.graft, self._graft_prior, seen)

    def tables(self, fit: BenefitFit, horizon: float) -> BenefitTables:
        """For every update and donor of the history, at a horizon in years."""
        without = self.waiting.years(self.waiting.hazards(fit.waiting, self._waiting_rows), horizon)
        donor = np.array(fit.graft.coefficients) @ self._graft_donors
        # A candidate's number is the steady effect that gives their years with the usual liver.
        own = self.graft.years(self.graft.hazards(fit.graft, self._graft_rows), horizon)[0]
        log = np.linspace(-6, 6, 8 * STEPS)
        candidate = np.interp(-own, -self._graft_years(fit, log, horizon), log)
        step = max(np.ptp(candidate) + np.ptp(donor), 1e-6) / (STEPS - 2)
        log = candidate.min() + donor.min() + step * np.arange(STEPS)
        places = (candidate - candidate.min()) / step, (donor - donor.min()) / step
        return BenefitTables(without[0], *places, self._graft_years(fit, log, horizon))

    def _graft_years(self, fit: BenefitFit, log_ratios: Floats, horizon: float) -> Floats:
        return self.graft.years(np.exp(np.add.outer(fit.graft.baseline, log_ratios)), horizon)[0]

    @cached_property
    def support(self) -> Support:
        """For the replays. It is never stored, so `fewest` has no say in what counts as seen."""
        return self._support(FEWEST)

    def _support(self, fewest: int) -> Support:
        waiting, grafted = self.sections, self.recipients
        left = np.where(waiting.days >= LEFT_WAITING, waiting.severity, -1)
        recipients, donors = (
            at_rows(self.candidates, grafted.row),
            at_rows(self.donors, grafted.donor),
        )
        size = len(grafted.row)
        cells = severity(recipients, size) * DONOR_CLASSES + liver_class(donors, size)
        of_waiting, of_grafted = _disclosure(waiting, fewest), _disclosure(grafted, fewest)
        pairs = of_grafted.sizes(cells, CLASSES * DONOR_CLASSES) >= fewest
        return Support(
            left_waiting=(of_waiting.sizes(left, CLASSES) >= fewest).tolist(),
            transplanted=pairs.reshape(CLASSES, -1).tolist(),
            waiting_ranges=_ranges(at_rows(self.candidates, waiting.row), of_waiting),
            recipient_ranges=_ranges(recipients, of_grafted, skipped=("sodium", "albumin")),
            donor_ranges=_ranges(donors, of_grafted),
        )

    @cached_property
    def unseen(self) -> Unseen:
        support, updates = self.support, len(self.history.updates)
        return Unseen(
            support.unseen_waiting(self.candidates, updates),
            support.recipient_class(self.candidates, updates),
            support.donor_class(self.donors, len(self.history.donors)),
            support.unseen_pairs,
        )

    def refit(self, seed: int, number: int) -> BenefitFit:
        """One resample of the patients. The weights for transplant are learned again too."""
        patients = self.history.patients
        drawn = np.random.default_rng([seed, number]).integers(patients, size=patients)
        return self.fit(np.bincount(drawn, minlength=patients).astype(float))

    def model(
        self,
        horizons: Sequence[float] = (5.0, 1.0, 10.0),
        refits: int | Sequence[BenefitFit] = REFITS,
        seed: int = 0,
    ) -> BenefitModel:
        """The model to store. `refits` is a number, or else the results of `refit`."""
        if isinstance(refits, int):
            refits = [self.refit(seed, number) for number in range(refits)]
        return BenefitModel(
            simulated=self.history.simulated,
            horizons=tuple(horizons),
            waiting=self.waiting,
            graft=self.graft,
            fit=self.fit(),
            refits=tuple(refits),
            support=self._support(self.fewest),
        )


def at_rows(columns: Columns, rows: Ints) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def _disclosure(people: Sections | Recipients, fewest: int) -> Disclosure:
    return Disclosure(people.patient, people.died.astype(float), fewest)


def _require_deaths(people: Sections | Recipients, fewest: int, what: str) -> None:
    if len(np.unique(people.patient[people.died])) < fewest:
        raise TooFewEvents(
            f"Fewer than {fewest} patients {what}, which is too few to model transplant benefit.",
            "Add more years of the list, or more centres.",
        )


def _cuts(people: Sections | Recipients, fewest: int) -> tuple[float, ...]:
    """Round days, with enough patients' deaths in each period that it tells of none of them."""
    days, patient = people.days[people.died], people.patient[people.died]
    cuts = [0.0]
    for cut in CUTS:
        sides = ((days > cuts[-1]) & (days <= cut), days > cut)
        if all(len(np.unique(patient[side])) >= fewest for side in sides):
            cuts.append(cut)
    return tuple(cuts)


def _followed(people: Sections | Recipients, fewest: int) -> float:
    """The years for which enough patients were followed, rounded down to a quarter."""
    longest = np.zeros(people.patient.max(initial=0) + 2)  # a spare 0, for when they are too few
    np.maximum.at(longest, people.patient, people.days)
    return float(np.sort(longest)[-max(FEWEST_FOLLOWED, fewest) :][0] / YEAR * 4 // 1 / 4)


def _ranges(columns: Columns, disclosure: Disclosure, skipped: Sequence[str] = ()) -> Ranges:
    numbers = {n: own for n, own in columns.items() if own.dtype != object and n not in skipped}
    return {name: found for name, own in numbers.items() if (found := disclosure.range(own))}
