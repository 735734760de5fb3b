"""A landmark model's held-out performance at each moment, and what scoring again gains.

Fixed moments are judged one by one, and visits in bands of time. The gain is the AUC of each
moment's own score less that of the patient's first score, among those still at risk.
"""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from graftwise._records import Record
from graftwise._types import Bools, Floats, Ints
from graftwise._words import in_series
from graftwise.analyses.base import Analysis, Output, ScoredCohort, Skipped
from graftwise.intake.cohort import Cohort
from graftwise.intake.moments import fixed_moments, moment_words, moments_of, series, unit_of
from graftwise.privacy import spaced
from graftwise.stats import influence
from graftwise.stats.claims import CHANCE, CalibrationClaim, side, widened
from graftwise.stats.influence import Linearised
from graftwise.stats.performance import StoredEstimate
from graftwise.validation.intervals import Pooled
from graftwise.validation.sample import Sample
from graftwise.validation.subsets import TO_JUDGE, Part, judge_groups, without_outcomes
from graftwise.validation.summary import as_delivered

IN_A_BAND = 2 * TO_JUDGE  # patients with each outcome, for a band of visits to stand alone
_YEARS = (1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30)
_DAYS = (0.25, 0.5, 1, 2, 3, 5, 7, 10, 14, 21, 30, 60, 91, 183)
_ROUND = {  # where a band of visits may start
    "hours": (1, 2, 3, 6, 12, 24, 48, 72, 96, 120, 168, 240, 336, 504, 672),
    "days": (*_DAYS, *(math.floor(365.25 * years) for years in _YEARS)),
    "weeks": (1, 2, 3, 4, 6, 8, 12, 26, 52, 104, 156, 260, 520),
    "months": (1, 2, 3, 6, 9, *(12 * years for years in _YEARS)),
    "years": (0.25, 0.5, *_YEARS),
}


class Options(Record):
    """The delivered model's held-out performance at each moment of a repeated score, and what
    scoring again gains over keeping the first score. It runs unasked if `[data]` names a `moment`.
    """

    bands: tuple[float, ...] = ()
    """The times at which each band after the first starts, in the moment's own unit. By default,
    fixed moments are judged one by one, and visits are put in up to four bands with about as many
    events each.
    """


class Gain(Record):
    """The AUC of the moment's own score, that of the first score, and their difference."""

    updated: StoredEstimate
    kept: StoredEstimate
    difference: StoredEstimate


class Moment(Record):
    part: Part  # its label follows a verb: "at 3 days"
    patients: int | None  # at risk; None if that is hidden
    roughly: int  # the same, rounded
    faults: tuple[str, ...]  # what is clearly wrong with its risks, allowing for several moments
    ranks_badly: bool  # clearly worse than overall, and perhaps no better than chance
    gain: Gain | None


class Result(Record):
    moments: list[Moment]
    visits: bool  # whether they are bands of time, in which a patient can have several rows
    auc: StoredEstimate | None  # among rows of one moment, averaged over the moments
    gain: Gain | None  # averaged over the later moments

    @property
    def failures(self) -> list[str]:
        """Such as "at 3 days, its risks are too low on average"."""
        said: dict[str, list[str]] = {}
        for own in self.moments:
            wrong = ["it ranks patients poorly"] * own.ranks_badly
            wrong += [f"its risks are {in_series(own.faults)}"] if own.faults else []
            if wrong:
                said.setdefault(" and ".join(wrong), []).append(own.part.label)
        return [f"{in_series(labels)}, {wrong}" for wrong, labels in said.items()]

    @property
    def warning(self) -> str | None:
        return (
            f"It fails at some moments: {'; '.join(found)}." if (found := self.failures) else None
        )


def wanted(context: ScoredCohort) -> bool:
    return context.settings.data.moment is not None


def analyse(context: ScoredCohort, options: Options) -> Output[Result]:
    cohort, sample = context.cohort, context.cohort.sample
    if not wanted(context):
        raise Skipped('The study names no moments. Set moment = "..." under [data].')
    if not context.gives_risk:
        raise Skipped("The table gives no risks. Update it, and validate the updated one.")
    moment = moments_of(cohort.rows)
    if len(groups := _groups(cohort, moment, options.bands)) < 2:
        raise Skipped("The table does not have two moments with enough patients.")
    scored = as_delivered(context.resampled, context.delivered)
    risks = context.resampled.held_out[context.delivered].risk

    def judged(own: Sample) -> list[Part]:
        return judge_groups(groups, own, risks, widening=scored.factor, rescaled=scored.risk)

    exact, masks = judged(sample.unguarded()), [_mask(rows, sample) for rows in groups.values()]
    parts = _guarded(judged(sample), masks, sample)
    weights = [
        sample.target.weights_within(rows) if part.figures else None
        for rows, part in zip(groups.values(), parts, strict=True)
    ]
    first = first_rows(series(cohort.rows, sample.patients), moment)
    areas = _Areas(sample, risks, scored.factor)
    later = [areas.of_later(weight, first) for weight in weights]
    overall, looks = context.performance[context.delivered].auc, sum(w is not None for w in weights)
    found, sizes = [], [sample.disclosure.size(rows) for rows in masks]
    for part, whole, size, weight in zip(parts, exact, sizes, later, strict=True):
        own = part.figures and whole.figures
        area = own and widened(own.auc, looks)
        found.append(
            Moment(
                part=part,
                patients=None if part.rows is None else size,
                roughly=sample.disclosure.roughly(size),
                faults=CalibrationClaim(own.in_the_large, own.slope, among=looks).faults
                if own
                else (),
                ranks_badly=bool(area and side(area, CHANCE) <= 0 > side(area, overall.low or 0)),
                gain=areas.gain([weight], first),
            )
        )
    within = areas.pooled(weights)
    result = Result(
        moments=found,
        visits=bool(options.bands) or not fixed_moments(moment, sample.disclosure),
        auc=within and StoredEstimate.of(within.proportion(min(sample.sides()))).rounded(),
        gain=areas.gain(later, first),
    )
    return Output(result, {"moments": pd.DataFrame(map(_line, exact, sizes))})


def _mask(rows: Ints, sample: Sample) -> Bools:
    return np.bincount(rows, minlength=len(sample.y)) > 0


def _groups(cohort: Cohort, moment: Floats, cuts: tuple[float, ...]) -> dict[str, Ints]:
    """The rows of each moment or band, in order. A moment of few patients joins a neighbour."""
    disclosure, unit = cohort.sample.disclosure, unit_of(cohort.rows)
    if cuts := tuple(cuts or fixed_moments(moment, disclosure)[1:]):
        starts = spaced(
            cuts, lambda low, high: disclosure.enough((moment >= low) & (moment < high))
        )
    else:
        starts = _bands(moment, cohort.sample, unit)
    found: dict[str, Ints] = {}
    for low, high in pairwise([-np.inf, *starts, np.inf]) if starts else ():
        rows = np.flatnonzero((moment >= low) & (moment < high))
        if not np.ptp(own := moment[rows]):
            label = f"at {moment_words(own[0], unit)}" if own[0] else "at the start"
        elif np.isinf(high):
            label = "after the start" if 0 < low < 1e-9 else f"from {moment_words(low, unit)}"
        elif low < 1e-9 and (own >= 0).all():
            label = f"{'after the start, ' if low > 0 else ''}before {moment_words(high, unit)}"
        elif np.isinf(low):
            label = f"before {moment_words(high, unit)}"
        else:
            since, until = moment_words(low, unit), moment_words(high, unit)
            is_alike = since.split()[-1].rstrip("s") == until.split()[-1].rstrip("s")
            label = f"from {since.split()[0] if is_alike else since} to < {until}"
        found[label] = rows
    return found


def _bands(moment: Floats, sample: Sample, unit: str) -> list[float]:
    """Round times that share the events about equally among up to four bands, after the start."""
    times = np.array(_ROUND.get(unit, _ROUND["hours"]), float)
    quartiles = np.quantile(moment[sample.y == 1], [0.5, 0.25, 0.75])
    wanted = [float(times[np.abs(times - at).argmin()]) for at in quartiles]
    if moment.min() == 0 and sample.disclosure.size(moment == 0) > sample.patients.max() / 2:
        wanted.insert(0, np.finfo(float).tiny)  # the visit at entry stands alone

    def fit(low: float, high: float) -> bool:
        fewest = min(sample.sides((moment >= low) & (moment < high)))
        return fewest >= max(IN_A_BAND, sample.suppress_below)

    return spaced(wanted, fit)


def _guarded(parts: list[Part], masks: list[Bools], sample: Sample) -> list[Part]:
    """The same patients recur, so two moments' counts may differ by a small cell."""
    disclosure = sample.disclosure
    sized = disclosure.recurring(masks, [part.rows is not None for part in parts])
    told = [size and part.events is not None for size, part in zip(sized, parts, strict=True)]
    for _ in range(2):  # what one side hides, the other must not leave alone
        for outcome in (1, 0):
            told = disclosure.recurring([own & (sample.strata == outcome) for own in masks], told)
    parts = [
        part if shown else without_outcomes(part) for part, shown in zip(parts, told, strict=True)
    ]
    return [
        part if shown else part.model_copy(update={"rows": None})
        for part, shown in zip(parts, sized, strict=True)
    ]


def first_rows(series: Ints, moment: Floats) -> Ints:
    """For each row, the first of its series: -1 if it is the first, or if two are."""
    start = pd.Series(moment).groupby(series).transform("min").to_numpy()
    heads = np.flatnonzero(moment == start)
    heads = heads[np.bincount(series[heads])[series[heads]] == 1]
    head = np.full(series.max() + 1, -1)
    head[series[heads]] = heads
    return np.where(moment > start, head[series], -1)


class _Areas:
    """AUCs within moments, each of which is given as a weight that is 0 outside it, or as None."""

    def __init__(self, sample: Sample, risks: Floats, widening: float) -> None:
        self.sample, self.risks, self.widening = sample, np.nan_to_num(risks), widening

    def of_later(self, weight: Floats | None, first: Ints) -> Floats | None:
        """The moment's rows that follow a first score, if they are enough to judge."""
        if weight is None:
            return None
        own = weight * (first >= 0)
        fewest = max(TO_JUDGE, self.sample.suppress_below)
        return own if min(self.sample.sides(own > 0)) >= fewest else None

    def pooled(self, weights: list[Floats | None], source: Ints | None = None) -> Pooled | None:
        """Their mean, by each one's events. Rows take their risks from the rows of `source`."""
        y, known = self.sample.y, [own for own in weights if own is not None]
        if not known:
            return None
        shares = np.array([own @ y for own in known]) / sum(own @ y for own in known)
        repeats = []
        for risk in self.risks if source is None else self.risks[:, source]:
            each = [influence.auc(y, risk, own) for own in known]
            parts = shares @ np.array([own.influence for own in each])
            repeats.append(Linearised(float(shares @ [own.value for own in each]), parts))
        return Pooled(repeats, self.sample.patients, self.widening)

    def gain(self, weights: list[Floats | None], first: Ints) -> Gain | None:
        """Rounded, since in full an AUC would give back the counts of a hidden moment."""
        updated, kept = self.pooled(weights), self.pooled(weights, first)
        if not (updated and kept):
            return None
        gaps = [a - b for a, b in zip(updated.repeats, kept.repeats, strict=True)]
        found = {
            "updated": updated.proportion(min(self.sample.sides())),
            "kept": kept.proportion(min(self.sample.sides())),
            "difference": replace(updated, repeats=gaps).estimate(-1, 1),
        }
        return Gain(**{name: StoredEstimate.of(own).rounded() for name, own in found.items()})


def _line(part: Part, patients: int) -> dict[str, object]:
    line = {"moment": part.label, "patients": patients, "rows": part.rows, "events": part.events}
    for name, value in part.figures or ():
        ends = dict(value) if isinstance(value, StoredEstimate) else {"estimate": value}
        line |= {f"{name}_{end}".removesuffix("_estimate"): own for end, own in ends.items()}
    return line


ANALYSIS = Analysis("Each moment", analyse, Options, Result, wanted, case_control=True)
