"""Cross-validate both survival models, with the engine's folds, workers, measures and intervals.

The folds are of patients. Each learns its own terms, periods, coefficients and weights.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise.matching.benefit.curves import term_matrix
from graftwise.matching.benefit.design import BenefitDesign, Recipients, at_rows
from graftwise.matching.benefit.follow_up import Sections
from graftwise.matching.benefit.model import ModelCheck
from graftwise.matching.benefit.weights import stabilised
from graftwise.matching.history.records import YEAR
from graftwise.outcomes.kinds import TimeToEvent
from graftwise.splits import Split, stratified_folds
from graftwise.stats import influence
from graftwise.stats.influence import Linearised
from graftwise.stats.performance import StoredEstimate
from graftwise.validation import summary
from graftwise.validation.engine import watched_rows
from graftwise.validation.intervals import HeldOutRisks
from graftwise.validation.sample import Sample
from graftwise.validation.subsets import TO_JUDGE
from graftwise.validation.workers import Workers

EARLY = 90.0  # days; the horizon at which MELD is usually judged
FOLDS = 5


class _Fold(NamedTuple):
    """From one fold's training patients, for every row. Each array is horizons x rows."""

    waiting: Floats  # the risk of death
    graft: Floats
    waited: Floats  # the hazard of transplant that weights allow for, until the horizon or the exit
    completed: Floats  # the share of each transplant that they do not; this has no horizons
    inferred: Floats  # the risk that would have remained at the transplant


def validate_benefit(
    design: BenefitDesign,
    horizons: tuple[float, ...],
    seed: int = 0,
    workers: Workers | None = None,
) -> tuple[ModelCheck, ...]:
    """At 90 days, one year and each of the `horizons`, which are in years.

    A time is left out if it is past a model's follow-up, or if too few died or lived by then.
    """
    days = tuple(sorted({EARLY, YEAR, *(YEAR * horizon for horizon in horizons)}))
    sections, recipients = design.sections, design.recipients
    strata = np.zeros(design.history.patients)
    strata[recipients.patient[recipients.died]] = 2
    strata[sections.patient[sections.died]] = 1
    folds = stratified_folds(strata, np.arange(len(strata)), FOLDS, np.random.default_rng(seed))
    work, trained = partial(_fit_fold, design, days), [fold.train for fold in folds]
    found = (workers or Workers()).map("Validating the models of benefit", work, trained)

    checks = []
    for people, form in ((sections, design.waiting), (recipients, design.graft)):
        sample = _sample(design, people, days, design.fewest)
        splits = [_split(np.isin(people.patient, fold.test)) for fold in folds]
        for place, day in enumerate(days):
            own = sample.at(place)
            lived = own.disclosure.size(people.days >= day)
            fewest = min(own.disclosure.size(own.y == 1), lived)
            if day <= form.followed * YEAR and fewest >= max(TO_JUDGE, design.fewest):
                checks.append(_check(people, day, _held_out(own, people, splits, found)))
    return tuple(checks)


def _fit_fold(design: BenefitDesign, days: tuple[float, ...], train: Ints) -> _Fold:
    history, sections, recipients = design.history, design.sections, design.recipients
    learned = BenefitDesign(
        history.take(train), design.further, fewest_deaths=1, fewest=design.fewest
    )
    fit, years = learned.fit(), np.array(days) / YEAR
    risks = []
    for form, own, rows, donors in (
        (learned.waiting, fit.waiting, sections.row, {}),
        (learned.graft, fit.graft, recipients.row, at_rows(design.donors, recipients.donor)),
    ):
        matrix = term_matrix(form.terms, len(rows), at_rows(design.candidates, rows), donors)
        risks.append(1 - form.survival(form.hazards(own, matrix), years))

    weight = np.bincount(train, minlength=history.patients).astype(float)
    courses = design.courses.fit(weight, design.transplant.fit(weight))
    hazard, listing = courses.hazard, history.updates.listing[sections.row]
    waited, inferred = np.zeros((2, len(days), len(listing)))
    for place, day in enumerate(days):
        until = np.minimum(sections.time + day, sections.ends[sections.last])
        waited[place] = hazard.cumulative(history.update_at(listing, until), until)
        early = sections.grafted & (sections.days < day)
        inferred[place, early] = courses.risk(sections.last[early], day - sections.days[early])
    waited -= hazard.cumulative(sections.row, sections.time)
    return _Fold(risks[0], risks[1], waited, courses.completed[sections.last], inferred)


def _sample(
    design: BenefitDesign, people: Sections | Recipients, days: tuple[float, ...], fewest: int
) -> Sample:
    """A transplant is given as a competing event, so that the sample weights for other losses."""
    status, frame = people.died.astype(np.int64), pd.DataFrame(index=range(len(people.row)))
    if isinstance(people, Sections):
        status += 2 * people.grafted
    else:
        frame = pd.DataFrame(at_rows(design.candidates, people.row))
    patients = np.unique(people.patient, return_inverse=True)[1]
    return Sample(frame, TimeToEvent(people.days, status, days), patients, fewest)


def _held_out(
    sample: Sample, people: Sections | Recipients, splits: list[Split], folds: list[_Fold]
) -> HeldOutRisks:
    risk, refit, weight, waited, completed, inferred = np.zeros((6, len(sample.y)))
    for (train, test, _), watched, fold in zip(splits, watched_rows(splits), folds, strict=True):
        own = (fold.waiting if isinstance(people, Sections) else fold.graft)[sample.focus]
        risk[test], refit[watched] = own[test], own[watched]
        weight[test] = sample.weights(train)[test]
        if isinstance(people, Sections):
            waited[test], completed[test] = fold.waited[sample.focus, test], fold.completed[test]
            inferred[test] = fold.inferred[sample.focus, test]
    if isinstance(people, Sections) and sample.follow_up:
        weight *= np.where(people.grafted & (people.days < sample.follow_up.horizon), completed, 1)
        for severity in np.unique(people.severity[weight > 0]):
            rows = (alike := people.severity == severity) & (weight > 0)
            weight[rows] *= stabilised(waited[rows])
            weight[rows] *= alike.sum() / weight[rows].sum()
    # The measures need outcomes of 0 or 1, so an inferred death is a row of its own, at the end.
    again = np.flatnonzero(inferred * weight)
    rows, y = np.r_[np.arange(len(risk)), again], np.r_[sample.y, np.ones(len(again))]
    weight = np.r_[weight * (1 - inferred), (weight * inferred)[again]]
    splits = [_split(np.isin(rows, split.test)) for split in splits]
    patients = sample.patients[rows]
    return HeldOutRisks(y, risk[None, rows], weight[None], patients, splits, refit[None, rows])


def _split(held: Bools) -> Split:
    return Split(np.flatnonzero(~held), np.flatnonzero(held))


def _check(people: Sections | Recipients, days: float, scored: HeldOutRisks) -> ModelCheck:
    """Rounded, since in full these figures would give back counts of deaths."""
    deaths = scored.weight[0] * scored.y
    return ModelCheck(
        model="waiting" if isinstance(people, Sections) else "graft",
        days=days,
        auc=summary.auc(scored).rounded(),
        slope=summary.slope(scored).rounded(),
        observed_to_expected=StoredEstimate.of(scored.measure(_log_ratio).ratio()).rounded(),
        inferred=round(float(deaths[len(people.row) :].sum() / deaths.sum()), 2),
    )


def _log_ratio(y: Floats, risk: Floats, weight: Floats) -> Linearised:
    ratio = influence.ratio(y, risk, weight)
    if not ratio.value > 0:
        return Linearised(np.nan, np.zeros(len(y)))
    return Linearised(float(np.log(ratio.value)), ratio.influence / ratio.value)
