"""What a study with several horizons or grades found at each, and over them all.

`over_targets` serves a fit, an edit and an external validation alike. Every figure comes from the
same held-out risks, by the functions that measure the main target.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, TypedDict

import numpy as np
from scipy.special import ndtr

from graftwise._records import Record
from graftwise._types import Ints
from graftwise.analyses.base import ScoredCohort
from graftwise.modelfile.card import Card, LogisticMap
from graftwise.modelfile.targets import TargetName
from graftwise.stats import influence
from graftwise.stats.influence import Linearised
from graftwise.stats.intervals import Z
from graftwise.stats.performance import Performance, StoredEstimate
from graftwise.validation import across, curves
from graftwise.validation.engine import Resampled
from graftwise.validation.grouping import Grouping
from graftwise.validation.overall import Overall, overall
from graftwise.validation.sample import Sample
from graftwise.validation.summary import as_delivered, held_out_risks, summarise
from graftwise.validation.tabled import Tabled
from graftwise.validation.target_totals import TargetBand, TargetTotals, totals_at_targets
from graftwise.validation.totals import CardTotals, TotalBand
from graftwise.validation.workers import Workers


class TargetFindings(Record):
    """One horizon, or one grade or worse. Only the main target has figures at a threshold.

    Where its events are too near another target's to be given, `events` and `rate` are None, and
    its models keep only their AUC, slope and skill, rounded.
    """

    name: TargetName
    main: bool
    events: int | None  # rows
    censored: int | None  # rows whose follow-up ended before it
    rate: float | None
    models: dict[str, Performance]
    totals: list[TargetBand]  # a card's, in runs of the main target's bands


class Fading(Record):
    """What one more point multiplied the odds by in held-out patients, at the two end targets."""

    first: TargetName
    last: TargetName
    at_first: StoredEstimate
    at_last: StoredEstimate
    p: float  # for the two being equal
    course: Literal["fades", "grows", "steady"]  # steady unless p is below 0.05


class OverTargets(TypedDict):
    """These fields of `Findings`."""

    targets: list[TargetFindings]
    overall: dict[str, Overall]
    fading: Fading | None


def over_targets(
    scored: ScoredCohort,
    card: CardTotals | None = None,
    bands: Sequence[TotalBand] = (),
    workers: Workers | None = None,
    updates: Resampled | None = None,
) -> OverTargets:
    """For each model of `scored.resampled`, which must have a risk at every target.

    `card` has the delivered model's totals, if it is a card, and `bands` are those in which they
    are shown at the main target. `updates` has a given model beside its updates, on their folds.
    Those are `tabled`, and keep to its bands at every target.
    """
    resampled, delivered, names = scored.resampled, scored.delivered, scored.cohort.targets
    whole = overall(resampled, delivered)
    if updates:
        whole |= {k: own for k, own in overall(updates, delivered).items() if k != delivered}
    for key, own in whole.items():
        if scored.performance[key].difference is None:  # as for a score that may be reversed
            plain = {name: c and c.model_copy(update={"difference": None}) for name, c in own}
            whole[key] = Overall(**plain)
    if len(names) < 2:
        return OverTargets(targets=[], overall=whole, fading=None)
    limits = scored.grouping.shown_limits if scored.grouping else []
    totals = totals_at_targets(resampled, delivered, card, bands, limits) if card else []
    grouped = {delivered: scored.grouping}
    tables = {key: _tables(resampled, key, grouped.get(key)) for key in resampled.risks}
    if totals:
        tables[delivered] = [own.tabled for own in totals]
    found, counted = [], across.counted(resampled.sample)
    for place, sample in enumerate(resampled.sample.by_target()):
        beside = {key: own[place] for key, own in tables.items() if own}
        models = _measured(scored, place, beside, workers) if place else scored.performance
        if place and updates:
            bound = {
                key: replace(beside[delivered], in_order=own.in_order)
                for key, own in updates.tabled.items()
            }
            again = _measured(replace(scored, resampled=updates), place, bound, workers)
            models |= {key: again[key] for key in bound}
        if not counted[place]:
            models = {key: own.without_outcomes() for key, own in models.items()}
        found.append(
            TargetFindings(
                name=names[place],
                main=not place,
                events=int(sample.y.sum()) if counted[place] else None,
                censored=_censored(sample),
                rate=np.average(sample.y, weights=sample.weights()) if counted[place] else None,
                models=models,
                totals=_bands(totals, place),
            )
        )
    return OverTargets(
        targets=sorted(found, key=lambda own: own.name.at),
        overall=whole,
        fading=_fading(resampled, delivered, card.card, names) if card else None,
    )


def _bands(totals: Sequence[TargetTotals], place: int) -> list[TargetBand]:
    return totals[place].bands if totals else []


def _measured(
    scored: ScoredCohort, place: int, beside: dict[str, Tabled], workers: Workers | None
) -> dict[str, Performance]:
    """The models at a target that is not the main one."""
    resampled = replace(scored.resampled.at(place), parts={}, tabled=beside)
    sample, main = resampled.sample, scored.performance
    labels = {key: own.label for key, own in main.items()}
    found = summarise(resampled, labels, scored.delivered, scored.settings.seed, workers)
    for key, own in found.items():
        groups = own.calibration.groups
        if not sample.target.observed.all():  # exact sizes would show a few being censored
            roughly = sample.disclosure.roughly
            groups = [group.model_copy(update={"rows": roughly(group.rows)}) for group in groups]
        changes = {
            "calibration": own.calibration.model_copy(update={"groups": groups}),
            "difference": main[key].difference and own.difference,
        }
        found[key] = own.without_threshold().emptied("risk_by_outcome").model_copy(update=changes)
    return found


def _tables(resampled: Resampled, key: str, grouping: Grouping | None) -> list[Tabled]:
    """Anyone can place a patient by a given model, so each target keeps to the main one's bands."""
    scored, sample = held_out_risks(resampled, key), resampled.sample
    if not curves.is_given(scored):
        return []
    risk, shown = scored.risk[0], curves.bands(scored, sample.disclosure)[0]
    lowest = [risk[shown == band].min() for band in range(1, shown.max() + 1)]
    band: Ints = np.where(shown < 0, np.searchsorted(np.sort(lowest), risk, "right"), shown)
    known = [~np.isnan(resampled.held_out[key].risk[0])] * len(sample.by_target())
    line = grouping.line(grouping.own) if grouping else 0 * band
    first = [int(band[line >= own].min()) for own in range(1, line.max() + 1)]
    starts = across.band_starts(sample, band, first, known)
    return [Tabled(risk, across.joined(band, own), in_order=True) for own in starts]


def _censored(sample: Sample) -> int | None:
    """Unless few were censored by this horizon, or between it and another."""
    lost = ~sample.target.observed
    gaps = [lost, *(lost ^ ~own.target.observed for own in sample.by_target())]
    return None if sample.focus and any(map(sample.disclosure.few, gaps)) else int(lost.sum())


def _fading(
    resampled: Resampled, key: str, card: Card, names: Sequence[TargetName]
) -> Fading | None:
    """Each fold has its own points, so its risks at the main target stand for its totals."""
    if not isinstance(card.risk_map, LogisticMap):
        return None
    scored, scale = as_delivered(resampled, key), card.risk_map.scale
    ends = [pick(range(len(names)), key=lambda place: names[place].at) for pick in (min, max)]
    first, last = (
        [
            influence.slope(own.sample.y, risk, weight)
            for risk, weight in zip(scored.risk, own.weight, strict=True)
        ]
        for own in map(resampled.at, ends)
    )
    change = scored.pool([b - a for a, b in zip(first, last, strict=True)]).estimate()
    if not change.high > change.low:  # as for a card that gives everyone the same total
        return None

    def per_point(slopes: list[Linearised]) -> StoredEstimate:
        scaled = [Linearised(scale * own.value, scale * own.influence) for own in slopes]
        return StoredEstimate.of(scored.pool(scaled).ratio())

    return Fading(
        first=names[ends[0]],
        last=names[ends[1]],
        at_first=per_point(first),
        at_last=per_point(last),
        p=2 * ndtr(-Z * abs(change.estimate) / (change.high - change.estimate)),
        course="fades" if change.high < 0 else "grows" if change.low > 0 else "steady",
    )
