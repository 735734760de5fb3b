"""What the judge and the model of acceptance know of a candidate and a liver.

The terms are not those of the policies' models. They bend where the data say so, are free to take
either sign, and include products of the two sides.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise._words import name_key
from graftwise.matching.history.records import URGENT, YEAR, History
from graftwise.matching.replay.records import PairScore

LINE, BEND, FURTHER = 1.0, 0.25, 0.25  # prior SDs, for ten years, ten points or a yes
MOST_FURTHER = 12  # terms from one file's further columns
USUAL_MISMATCH = 0.2
COMMON = 0.05  # the share that a level needs, to have a term


class Side(NamedTuple):
    """Centred columns, with a row for each listing, update or donor."""

    names: tuple[str, ...]
    values: Floats
    spread: Floats

    @classmethod
    def of(cls, rows: int, columns: dict[str, tuple[Floats, float]]) -> Self:
        """Those that are absent or never vary are left out."""
        kept = {name: own for name, own in columns.items() if rows and np.ptp(own[0]) > 0}
        values = np.zeros((rows, len(kept)))
        for place, (column, _) in enumerate(kept.values()):
            values[:, place] = column - column.mean()
        return cls(tuple(kept), values, np.array([spread for _, spread in kept.values()]))


def lasting(history: History) -> dict[str, tuple[Floats, float]]:
    """What does not change while a candidate waits."""
    listings = history.listings
    age = (listings.age - np.minimum(listings.listed, 0) / YEAR) / 10
    return {
        "age": (age, LINE / 2),
        "over 60": (np.maximum(age - 6, 0), BEND),
        "female": (listings.female, LINE / 2),
        "cancer": (listings.cancer, LINE),
    }


@dataclass(frozen=True, eq=False)
class Terms:
    """The coefficients are in this order: the listing's, the update's, the donor's, the products,
    and the mismatch in size.
    """

    listing: Side
    update: Side
    donor: Side
    sizes: tuple[Floats, Floats]  # the logs of each listing's weight, and of each donor's

    @classmethod
    def of(cls, history: History, further: Iterable[str] = ()) -> Self:
        """`further` names the columns of the listings and donors that a policy uses."""
        updates, donors, meld = history.updates, history.donors, history.severity / 10
        changing = {
            "meld": (meld, LINE),
            "meld over 20": (np.maximum(meld - 2, 0), BEND),
            "meld over 30": (np.maximum(meld - 3, 0), BEND),
            # By the update, since a simulated relisting keeps the listing that led to it.
            "retransplant": (1.0 * history.listings.retransplant[updates.listing], LINE),
            "urgent": (1.0 * (updates.status == URGENT), LINE),
            "exception": (1.0 * (updates.exception > 10 * meld), BEND),
        }
        of_donors = {
            "age": (donors.age / 10, LINE / 2),
            "over 60": (np.maximum(donors.age / 10 - 6, 0), BEND),
            "dcd": (donors.dcd, LINE),
        }
        sizes = np.zeros(len(history.listings)), np.zeros(len(donors))
        if history.has("weight") and history.has("donor_weight"):
            sizes = np.log(history.listings.weight), np.log(donors.weight)
        names = set(map(name_key, further))
        return cls(
            Side.of(
                len(history.listings), lasting(history) | _further(history.listings.extra, names)
            ),
            Side.of(len(updates), changing),
            Side.of(len(donors), of_donors | _further(donors.extra, names)),
            sizes,
        )

    @cached_property
    def crossed(self) -> tuple[list[int], list[int]]:
        """The columns of the update, and those of the donor, that are multiplied together."""
        return (
            [k for k, name in enumerate(self.update.names) if name == "meld"],
            [k for k, name in enumerate(self.donor.names) if name in ("age", "dcd")],
        )

    @property
    def spread(self) -> Floats:
        of_update, of_donor = self.crossed
        products = np.tile(BEND * self.donor.spread[of_donor], len(of_update))
        return np.concatenate(
            [self.listing.spread, self.update.spread, self.donor.spread, products, [2 * LINE]]
        )

    def matrix(self, listings: Ints, rows: Ints, donors: Ints) -> Floats:
        update, donor = self.update.values[rows], self.donor.values[donors]
        of_update, of_donor = self.crossed
        products = [update[:, [k]] * donor[:, of_donor] for k in of_update]
        mismatch = abs(self.sizes[0][listings] - self.sizes[1][donors])[:, None] - USUAL_MISMATCH
        return np.hstack([self.listing.values[listings], update, donor, *products, mismatch])

    def score(self, betas: Floats, fold: Ints) -> PairScore:
        """`matrix @ betas[fold]`, as the replay takes it."""
        sizes = np.cumsum([len(side.names) for side in (self.listing, self.update, self.donor)])
        own, update, donor, products = np.split(betas[:, :-1], sizes, axis=1)
        of_update, of_donor = self.crossed
        rows = np.ones((len(betas), len(self.update.values), 2 + len(of_update)))
        donors = np.ones((len(betas), len(self.donor.values), 2 + len(of_update)))
        rows[..., 0], donors[..., 1] = update @ self.update.values.T, donor @ self.donor.values.T
        for place, column in enumerate(of_update):
            beta = products[:, place * len(of_donor) : (place + 1) * len(of_donor)]
            rows[..., 2 + place] = self.update.values[:, column]
            donors[..., 2 + place] = beta @ self.donor.values[:, of_donor].T
        mismatch = betas[:, -1].copy()
        fixed = (self.listing.values * own[fold]).sum(axis=1) - USUAL_MISMATCH * mismatch[fold]
        return PairScore(fold, fixed, rows, donors, mismatch, *map(np.array, self.sizes))


def _further(extra: pd.DataFrame, names: set[str]) -> dict[str, tuple[Floats, float]]:
    """Numbers by their ranks, so that no outlier rules, and the common levels of text."""
    found: dict[str, tuple[Floats, float]] = {}
    for name in (name for name in extra if {name_key(name), name_key(f"donor {name}")} & names):
        column = extra[name]
        if pd.api.types.is_numeric_dtype(column):
            ranks = column.rank(pct=True).to_numpy(float, na_value=0.5)
            found[f"further {name}"] = ((ranks - 0.5) / (ranks.std() or 1), FURTHER)
        elif not pd.api.types.is_datetime64_any_dtype(column):
            shares = column.value_counts(normalize=True).sort_index()
            for level in shares.index[shares >= COMMON]:
                found[f"further {name} {level}"] = (
                    1.0 * column.isin([level]).to_numpy(),
                    2 * FURTHER,
                )
    return dict(list(found.items())[:MOST_FURTHER])
