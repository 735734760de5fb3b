"""What a policy may know at an offer: a history's columns by name, and whose each is.

The highest value of a formula goes first, and a candidate for whom it is blank comes last. A
formula gives nothing for an exception unless you write that in. It may use these names:

- From the latest update: `meld`, `meld_na`, `meld_3`, `exception`, `allocation_score` (the higher
  of MELD and the exception), `bilirubin` and `creatinine` (mg/dL), `inr`, `sodium`, `albumin`
  (g/dL), `dialysis`, `urgent` and `status`.
- From the listing: `age` (at listing), `sex`, `female`, `height` (cm), `weight` (kg), `cancer`,
  `retransplant` and `blood_group`.
- From the offer: `waiting_days`, `donor_age`, `donor_height`, `donor_weight`, `donor_dcd` and
  `donor_blood_group`.
- Any further column of those three files, the donor's with `donor_` before it.

A column that is over half blank is refused. So is one that is known only later: the exit, a death,
cold time, a column of the transplants, or one whose name suggests such a thing. If it is in fact
known beforehand, start its name with `expected` or `previous`. Only names are checked, so do not
use a later value that has an innocent name.
"""

from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from graftwise._paths import data_file
from graftwise._types import Floats, Ints
from graftwise._words import name_key
from graftwise.errors import InputError, listing, suggestion
from graftwise.intake.vocabulary import mentions
from graftwise.matching.evidence.donor_or_recipient import is_cold_time
from graftwise.matching.history.records import BLOOD_GROUPS, MELDS, STATUSES, URGENT, History
from graftwise.scores import SCORES
from graftwise.tables.levels import YES_NO

Owner = Literal["row", "listing", "donor", "waited"]
MOST_BLANK = 0.5
_FILES = {"row": "updates", "listing": "listings", "donor": "donors"}
_LABORATORY = ("bilirubin", "creatinine", "sodium", "albumin")


@cache
def _words() -> dict[str, Any]:
    return data_file("matching/preparation/values.toml")


class Pairs(NamedTuple):
    """Some candidates, each with their latest update, their days of waiting and a donor."""

    listing: Ints
    row: Ints
    donor: Ints
    waited: Floats

    @classmethod
    def of_offer(cls, donor: int, candidates: Ints, rows: Ints, waited: Floats) -> "Pairs":
        return cls(candidates, rows, np.full(len(rows), donor), waited)


class Known(NamedTuple):
    name: str
    owner: Owner
    values: pd.Series  # one for each of its owner's rows; for "waited", the wait at each update

    @property
    def unit(self) -> str | None:
        unit: str | None = _words()["units"].get(self.name)
        return unit


class Values:
    def __init__(self, history: History) -> None:
        self.history = history
        listings, updates, donors = history.listings, history.updates, history.donors
        scores = (*MELDS, "exception", "inr", *_LABORATORY)
        body, groups = ("age", "height", "weight"), history.has_blood_groups
        laboratory = getattr(updates, history.score or "meld")
        own: dict[Owner, dict[str, Any]] = {
            "waited": {"waiting_days": updates.time - listings.listed[updates.listing]},
            "row": {name: getattr(updates, name) for name in scores}
            | {
                "allocation_score": np.maximum(laboratory, updates.exception),
                "dialysis": _named(updates.dialysis, YES_NO),
                "urgent": _named(updates.status == URGENT, YES_NO),
                "status": _named(updates.status, STATUSES),
            },
            "listing": {name: getattr(listings, name) for name in body}
            | {
                n: _named(getattr(listings, n), YES_NO)
                for n in ("female", "cancer", "retransplant")
            }
            | {
                "sex": _named(listings.female, ("male", "female")),
                "blood_group": _named(np.where(groups, listings.blood_group, -1), BLOOD_GROUPS),
            },
            "donor": {f"donor_{name}": getattr(donors, name) for name in body}
            | {
                "donor_dcd": _named(donors.dcd, YES_NO),
                "donor_blood_group": _named(np.where(groups, donors.blood_group, -1), BLOOD_GROUPS),
            },
        }
        self._known: dict[str, Known] = {}
        for owner, columns in own.items():
            for name, values in columns.items():
                known = Known(name, owner, pd.Series(values, name=name))
                for other in (name, *_words()["names"].get(name, "").split()):
                    self._known[name_key(other)] = known
        self._own = set(self._known)
        extras: dict[Owner, pd.DataFrame] = {
            "row": updates.extra,
            "listing": listings.extra,
            "donor": donors.extra,
        }
        for owner, extra in extras.items():
            for heading in map(str, extra):
                name = donors_name(heading) if owner == "donor" else heading
                self._known.setdefault(name_key(name), Known(name, owner, extra[heading]))

    def find(self, name: str) -> Known | None:
        key = name_key(name)
        bare = key.removeprefix("recipient").removeprefix("candidate")
        return self._known.get(key) or self._known.get(bare)

    def require(self, name: str) -> Known:
        """The column, or an error that says why no policy can use it."""
        known = self.find(name)
        if self.is_later(name):
            raise InputError(
                f'"{name}" is known only after the offer, so no policy may use it.',
                'If it is known beforehand, start its name with "expected" or "previous".',
                column=name,
            )
        if known is None:
            names = dict.fromkeys(k.name for k in self._known.values() if k.values.notna().any())
            mend = suggestion(name, names)
            raise InputError(
                f'the history has no column "{name}".',
                mend if mend.startswith("Did") else f"It has {listing(names, 40)}.",
                column=name,
            )
        if (blank := known.values.isna().mean()) > MOST_BLANK:
            file = _FILES[known.owner]
            state = "is absent from" if blank == 1 else f"is blank in {blank:.0%} of"
            why = self.history.absent.get("female" if known.name == "sex" else known.name)
            raise InputError(
                f'it needs "{name}"' + (f". {why}" if why else f", which {state} the {file}."),
                "Complete the files, or leave it out.",
                column=name,
            )
        return known

    def is_later(self, name: str) -> bool:
        known, later = self.find(name), _words()["later"]
        if known and name_key(known.name) in self._own:
            return False
        if mentions(name, later["earlier"].split()):
            return False
        if is_cold_time(name) or mentions(name, ["cold"]):
            return True
        if not known and name_key(name) in map(name_key, self.history.transplants.extra):
            return True
        if known and known.owner == "listing" and mentions(name, later["listing"].split()):
            return True
        donors = known.owner == "donor" if known else name_key(name).startswith("donor")
        return mentions(name, later["donor" if donors else "candidate"].split())

    def owners(self, name: str) -> set[Owner]:
        known = self.require(name)
        return {known.owner, "listing"} if self._depends_on_sex(known) else {known.owner}

    def grouping(self, name: str) -> list[pd.Series]:
        """What a column takes from the listings."""
        known = self.require(name)
        if self._depends_on_sex(known):
            return [pd.Series(self.history.listings.female)]
        return [known.values] if known.owner == "listing" else []

    def at(self, known: Known, pairs: Pairs) -> pd.Series:
        if known.owner == "waited":
            return pd.Series(pairs.waited, name=known.name)
        if self._depends_on_sex(known):
            female = self.history.listings.female[pairs.listing].astype(np.int64)
            return pd.Series(self._meld_3[female, pairs.row], name=known.name)
        return pd.Series(known.values.array.take(getattr(pairs, known.owner)), name=known.name)

    def _depends_on_sex(self, known: Known) -> bool:
        inputs = (*_LABORATORY, "inr", "female")
        return known.name == "meld_3" and all(map(self.history.has, inputs))

    @cached_property
    def _meld_3(self) -> Floats:
        """For a man and for a woman: a borrowed update must not bring its lender's sex along."""
        updates, listings = self.history.updates, self.history.listings
        inputs = {_words()["names"][n].split()[0]: getattr(updates, n) for n in _LABORATORY}
        inputs |= {"inr": updates.inr, "dialysis": np.nan_to_num(updates.dialysis)}
        found = [SCORES["meld_3"].explain(**inputs, sex=sex)[0] for sex in ("male", "female")]
        both = np.array(found, float)
        own = both[listings.female[updates.listing].astype(np.int64), np.arange(len(updates))]
        return np.asarray(np.clip(updates.meld_3 + np.nan_to_num(both - own), 6, 40))

    def table(self, pairs: Pairs) -> pd.DataFrame:
        """Every column, for these pairs."""
        columns = {own.name: own for own in self._known.values() if own.values.notna().any()}
        return pd.DataFrame({name: self.at(own, pairs) for name, own in columns.items()})

    def sample(self, most: int = 5000) -> Pairs:
        """Real updates with donors in turn, on which to try a policy out."""
        updates, waited = self.history.updates, self._known[name_key("waiting_days")].values
        rows = np.unique(np.linspace(0, len(updates) - 1, most).astype(np.int64))
        donors = np.arange(len(rows)) % len(self.history.donors)
        return Pairs(updates.listing[rows], rows, donors, waited.to_numpy(float)[rows])


def donors_name(heading: str) -> str:
    """What a policy calls a column of the donors."""
    return heading if name_key(heading).startswith("donor") else f"donor_{heading}"


def _named(codes: np.ndarray, levels: tuple[str, ...]) -> pd.Categorical:
    places = np.nan_to_num(codes.astype(float), nan=-1).astype(np.int64)
    return pd.Categorical.from_codes(places, pd.Index(levels))
