"""Where held-out risks may be cut, beside a table of the same patients that anyone can follow.

Held-out patients are usually placed by fits that nobody else has. But the folds of a stable card
order them just as the card does, and an updated intercept keeps the given model's order. A count
above some held-out risk is then a count above some total. Inside a pooled band of the table, it
would give back what the pooling hid.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from graftwise._types import Bools, Floats, Ints


@dataclass(frozen=True)
class Tabled:
    """Each row's total or risk on the model that is handed over, and its band in the table."""

    score: Floats
    band: Ints  # -1 for a row that the table leaves out
    in_order: bool = False  # whether every fold is known to keep the order of `score`

    @cached_property
    def _rank(self) -> Ints:
        return np.unique(self.score[self.band >= 0], return_inverse=True)[1]

    @cached_property
    def _pooled(self) -> Bools:
        """For each band, whether it holds several scores."""
        return np.bincount(np.unique([self.band[self.band >= 0], self._rank], axis=1)[0]) > 1

    def tells(self, above: Bools) -> bool:
        """Whether a count of these rows, repeats x rows, is one of part of a pooled band."""
        band, share = self.band[self.band >= 0], above.mean(axis=0)[self.band >= 0]
        inside, sizes = np.bincount(band, share), np.bincount(band)
        least = 1e-9 if self.in_order else 0.5
        if not (self._pooled & (np.minimum(inside, sizes - inside) >= least)).any():
            return False
        # For each score, the rows that are out of place if the cut is said to lie at it.
        up, down = (np.bincount(self._rank, own) for own in (share, 1 - share))
        astray = np.cumsum(up) - up + down.sum() - np.cumsum(down)
        return self.in_order or bool(astray.min() < 1)

    def joined(self, bands: Ints) -> Ints:
        """Bands of held-out risk, repeats x rows, without the edges that would tell."""
        if self.in_order:
            return np.where(bands < 0, -1, self.band)
        kept = [not self.tells(bands >= start) for start in range(1, bands.max() + 1)]
        return np.where(bands < 0, -1, np.cumsum([0, *kept])[bands])
