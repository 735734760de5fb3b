"""A card's totals: the risk that was observed at each, and what acting from each would do."""

from dataclasses import replace

import numpy as np

from graftwise._records import Record
from graftwise._types import Bools, Floats, Ints
from graftwise.modelfile.card import Card
from graftwise.prepare.variables import encode
from graftwise.stats import influence
from graftwise.stats.performance import AtThreshold, StoredEstimate
from graftwise.validation.at_threshold import at_totals
from graftwise.validation.engine import Resampled
from graftwise.validation.intervals import Pooled
from graftwise.validation.sample import Sample
from graftwise.validation.summary import held_out_risks

BAND = 10  # the fewest patients behind an observed risk


class TotalBand(Record):
    """The patients whose total on the delivered card lies from `first` to `last`.

    Where these patients built the card, the observed risks are apparent, not validated.
    """

    first: int
    last: int
    rows: int
    predicted: float | None  # None for a card that only ranks
    observed: StoredEstimate
    typical: bool = False  # whether it has the rows that lack an item, scored as typical in it
    from_first: AtThreshold | None = None  # validated, for calling positive from `first` upwards


def card_totals(card: Card, sample: Sample) -> tuple[Floats, Bools]:
    """Each row's total, and whether the card could score it in full."""
    values = encode(card.variables, sample.frame, training=True)
    scored = np.ones(len(values), bool)
    for item, column in zip(card.items, values.T, strict=True):
        scored &= ~np.isnan(item.score(column))
    return card.totals(values), scored


def bands_of_totals(
    card: Card,
    totals: Floats,
    scored: Bools,
    sample: Sample,
    threshold: float | None = None,
    within: Ints | None = None,
) -> list[TotalBand]:
    """Predicted and observed risk by total, among the rows that the card can score in full.

    The other rows join them if they are too few to be left out unseen. A band starts at the
    `threshold` if it can, and divides none of the bands of risk that `within` gives.
    """
    weight, disclosure = sample.weights(), sample.disclosure
    typical = not all(disclosure.divisible(rows & (weight > 0)) for rows in (scored, ~scored))
    scored = (scored | typical) & (weight > 0)
    if disclosure.size(scored) < BAND or not disclosure.divisible(scored):
        return []
    possible = np.array(card.possible_totals())
    place = np.searchsorted(possible, totals).clip(max=len(possible) - 1)
    cut = None if threshold is None else int(np.sum(card.risk(possible) < threshold))
    ranks = place
    if within is not None and (np.diff(card.risk(possible)) >= 0).all():  # a typed table may dip
        ranks, cut = within, None
    least = BAND if disclosure.fewest else 1
    band = disclosure.bands(np.where(scored, ranks, np.nan), least, cut)
    starts = [place[band == b].min() for b in range(1, band.max() + 1)]
    if cut is not None:  # totals that nobody has lie on their own side of the threshold
        starts = [
            cut if place[band == b].max() < cut < start else start for b, start in enumerate(starts)
        ]
    edges = [0, *starts, len(possible)]
    bands = []
    for b in range(band.max() + 1):
        inside = weight * (band == b)
        rows = int(np.count_nonzero(inside))
        observed = Pooled([influence.mean(sample.y, inside)], sample.patients, 1.0)
        predicted = np.average(card.risk(totals), weights=inside)
        bands.append(
            TotalBand(
                first=possible[edges[b]],
                last=possible[max(edges[b], edges[b + 1] - 1)],
                rows=rows,
                predicted=None if np.isnan(predicted) else predicted,
                observed=observed.proportion(rows),
                typical=typical,
            )
        )
    return bands


def with_calls(
    bands: list[TotalBand],
    card: Card,
    scores: tuple[Floats, Bools],
    resampled: Resampled,
    key: str,
) -> list[TotalBand]:
    """The bands, each with the figures for calling positive from its first total upwards.

    `scores` is what `card_totals` gives. The figures are of the same rows as the bands are.
    """
    if len(bands) < 2:
        return bands
    (totals, complete), scored = scores, held_out_risks(resampled, key)
    scored = replace(scored, weight=scored.weight * (complete | bands[0].typical))
    final = resampled.final.get(key)
    own = card.first_at(final.threshold) if final else None
    # A total between two possible ones, as a typical value gives, is in the band of the higher.
    possible = np.array(card.possible_totals())
    totals = possible[np.searchsorted(possible, totals).clip(max=len(possible) - 1)]
    firsts = [band.first for band in bands[1:]]
    found = at_totals(resampled, key, scored, totals, firsts, card.most + 1 if own is None else own)
    pairs = zip(bands, [None, *found], strict=True)
    return [band.model_copy(update={"from_first": table}) for band, table in pairs]
