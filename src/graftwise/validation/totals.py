"""A card's totals: the risk that was observed at each, and what acting from each would do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from graftwise._records import Record
from graftwise._types import Bools, Floats, Ints
from graftwise.modelfile.card import Card
from graftwise.prepare.variables import encode
from graftwise.privacy import spaced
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


@dataclass(frozen=True)
class CardTotals:
    """Each row's total on a card, and whether the card could score the row in full."""

    card: Card
    totals: Floats
    complete: Bools

    @classmethod
    def of(cls, card: Card, sample: Sample) -> Self:
        values = encode(card.variables, sample.frame, training=True)
        complete = np.ones(len(values), bool)
        for item, column in zip(card.items, values.T, strict=True):
            complete &= ~np.isnan(item.score(column))
        return cls(card, card.totals(values), complete)

    def _places(self) -> tuple[np.ndarray, Ints]:
        """The possible totals, and each row's place among them: between two, the higher."""
        possible = np.array(self.card.possible_totals())
        return possible, np.searchsorted(possible, self.totals).clip(max=len(possible) - 1)

    def rounded_up(self) -> Floats:
        """Each row's total as one that the card can give."""
        possible, place = self._places()
        return possible[place].astype(float)

    def kept_within(self, bands: Ints) -> Self:
        """With each row that lacks an item at the lowest total of its band of risk.

        Such a row lies between two totals. Were it counted with the one in this table and with the
        other in that, their difference would give its outcome.
        """
        lowest = np.full(bands.max() + 2, np.inf)
        np.minimum.at(lowest, bands, self.rounded_up())
        return replace(self, totals=np.where(self.complete, self.totals, lowest[bands]))

    def bands(
        self,
        sample: Sample,
        threshold: float | None = None,
        limits: Sequence[float] = (),
        beside: Ints | None = None,
        within: Ints | None = None,
    ) -> list[TotalBand]:
        """Predicted and observed risk by total, among the complete rows.

        The other rows join them if they are too few to be left out unseen, either in all or in
        any cell of a table that is shown `beside` this one. A band starts at the `threshold` if it
        can, and then at the `limits` of the risk groups. It divides none of the bands of risk that
        `within` gives.
        """
        card, weight, disclosure = self.card, sample.weights(), sample.disclosure
        cells = [True] if beside is None else [beside == cell for cell in np.unique(beside)]
        sides = (cell & rows for cell in cells for rows in (self.complete, ~self.complete))
        typical = not all(disclosure.divisible(rows & (weight > 0)) for rows in sides)
        scored = (self.complete | typical) & (weight > 0)
        if disclosure.size(scored) < BAND or not disclosure.divisible(scored):
            return []
        possible, place = self._places()
        cuts = spaced(
            np.searchsorted(possible, limits).tolist(),
            lambda start, end: disclosure.divisible(scored & (start <= place) & (place < end)),
            [] if threshold is None else [int(np.sum(card.risk(possible) < threshold))],
        )
        ranks, parts = place, np.searchsorted(cuts, place, "right")
        if within is not None and (np.diff(card.risk(possible)) >= 0).all():  # typed risks may dip
            ranks, parts = within, 0 * parts
        least = BAND if disclosure.fewest else 1
        band = disclosure.bands(np.where(scored, ranks, np.nan), least, parts)
        starts = [place[band == b].min() for b in range(1, band.max() + 1)]
        for cut in cuts:  # totals that nobody has lie on their own side of it
            for b, start in enumerate(starts):
                if place[band == b].max() < cut < start:
                    starts[b] = cut
        edges = [0, *starts, len(possible)]
        bands = []
        for b in range(band.max() + 1):
            inside = weight * (band == b)
            rows = int(np.count_nonzero(inside))
            observed = Pooled([influence.mean(sample.y, inside)], sample.patients, 1.0)
            predicted = np.average(card.risk(self.totals), weights=inside)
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

    def with_calls(self, bands: list[TotalBand], resampled: Resampled, key: str) -> list[TotalBand]:
        """The bands, each with the figures, in the same rows, for acting from its first total."""
        if len(bands) < 2:
            return bands
        scored, final = held_out_risks(resampled, key), resampled.final.get(key)
        scored = replace(scored, weight=scored.weight * (self.complete | bands[0].typical))
        own = self.card.first_at(final.threshold) if final else None
        own = self.card.most + 1 if own is None else own
        possible, place = self._places()
        firsts = [band.first for band in bands[1:]]
        found = at_totals(resampled, key, scored, possible[place], firsts, own)
        pairs = zip(bands, [None, *found], strict=True)
        return [band.model_copy(update={"from_first": table}) for band, table in pairs]
