"""The risk that was observed at a card's totals, at each of several targets."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from graftwise._records import Record
from graftwise._types import Bools, Floats
from graftwise.stats import influence
from graftwise.stats.performance import StoredEstimate
from graftwise.validation import across
from graftwise.validation.engine import Resampled
from graftwise.validation.intervals import Pooled
from graftwise.validation.sample import Sample
from graftwise.validation.tabled import Tabled
from graftwise.validation.totals import CardTotals, TotalBand


class TargetBand(Record):
    """As a `TotalBand`, but without a count: that of the censored would follow from two."""

    first: int
    last: int
    predicted: float | None
    observed: StoredEstimate
    typical: bool  # whether it has the rows that lack an item, scored as typical in it


class TargetTotals(NamedTuple):
    bands: list[TargetBand]
    tabled: Tabled  # which this target's other counts must keep to


def totals_at_targets(
    resampled: Resampled,
    key: str,
    card: CardTotals,
    bands: Sequence[TotalBand],
    limits: Sequence[float] = (),
) -> list[TargetTotals]:
    """For each target, the main one first: its `bands`, joined as far as privacy needs.

    They stay apart at the `limits` of the risk groups if they can.
    """
    if not bands:
        return []
    sample, totals, is_given = resampled.sample, card.rounded_up(), key not in resampled.fits
    firsts, everyone = [own.first for own in bands], np.ones(len(totals), bool)
    band = np.searchsorted(firsts[1:], totals, "right")
    # Rows that lack an item are left out only where their own outcomes could be shown. A given
    # model's calibration groups count them in the same bands, so there they are never left out.
    apart = np.all([across.counted(sample, own) for own in (card.complete, ~card.complete)], axis=0)
    whole = [
        bands[0].typical or bool(place and (is_given or not own)) for place, own in enumerate(apart)
    ]
    rows = [everyone if own else card.complete for own in whole]
    wanted = [place for place, first in enumerate(firsts) if first in limits]
    found = []
    for place, starts in enumerate(across.band_starts(sample, band, wanted, rows)):
        own, line = resampled.at(place), across.joined(band, starts)
        risk = own.held_out[key].risk[0] if is_given else own.final[key].risk
        weight, typical = own.sample.weights(), whole[place] and not card.complete.all()
        lines = [
            _band(own.sample, risk, weight, rows[place] & (line == number), bands[a:b], typical)
            for number, (a, b) in enumerate(pairwise([*starts, len(bands)]))
        ]
        found.append(TargetTotals(lines, Tabled(totals, np.where(rows[place], line, -1), is_given)))
    return found


def _band(
    sample: Sample,
    risk: Floats,
    weight: Floats,
    rows: Bools,
    run: Sequence[TotalBand],
    typical: bool,
) -> TargetBand:
    inside = weight * rows
    observed = Pooled([influence.mean(sample.y, inside)], sample.patients, 1.0)
    predicted = influence.mean(risk, inside).value
    return TargetBand(
        first=run[0].first,
        last=run[-1].last,
        predicted=None if np.isnan(predicted) or run[0].predicted is None else predicted,
        observed=observed.proportion(int(np.count_nonzero(inside))),
        typical=typical,
    )
