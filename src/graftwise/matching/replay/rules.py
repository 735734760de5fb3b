"""Who may have which liver: blood groups as a history really shared them, and donor limits."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy.stats import poisson

from graftwise._types import Bools, Floats, Ints
from graftwise.matching.history.records import INACTIVE, URGENT, History
from graftwise.matching.offer.eligibility import ANSWER, limit_named
from graftwise.matching.replay.records import NOBODY

_GROUPS = np.arange(4)
COMPATIBLE = (_GROUPS[:, None] & ~_GROUPS) == 0  # the donor's group x the candidate's
_URGENT = 42  # as a level; a score's level is the score, and at most 41
_THRESHOLDS = (15, 20, 25, 30, 35, 40, _URGENT, _URGENT + 1)
RARE, SURE = 0.25, 1e-3


def blood_group_rules(history: History, abo: str, learn: bool) -> tuple[Ints, Bools]:
    """`Rules.tier` and `Rules.crosses`.

    Most systems keep O livers for O candidates unless another is very sick. Replayed as merely
    compatible, O candidates would die as they did not. So a pair of groups that got under a `RARE`
    share of what open sharing would give them comes second, or never if it never happened, below
    the score at which that is clearest.
    """
    tier = np.where(COMPATIBLE if abo == "compatible" else np.eye(4, dtype=bool), 0, NOBODY)
    crosses, clearest = np.zeros(len(history.updates), bool), 0.0
    if not (learn and abo == "compatible" and history.score):
        return tier, crosses
    updates = history.updates
    score = np.maximum(history.severity, updates.exception).clip(0, _URGENT - 1)
    level = np.where(updates.status == URGENT, _URGENT, score).astype(np.int64)
    counts = _sharing(history, level)
    for threshold in _THRESHOLDS:
        seen, expected = (own[..., :threshold].sum(axis=2) for own in counts)
        rare = (poisson.cdf(seen, RARE * expected) < SURE) | ((seen == 0) & (expected > 7))
        rare &= ~np.eye(4, dtype=bool)
        if (surprise := -poisson.logpmf(seen[rare], expected[rare]).sum()) > clearest:
            clearest, crosses = surprise, level >= threshold
            tier = np.where(rare, np.where(seen > 0, 1, NOBODY), np.where(COMPATIBLE, 0, NOBODY))
    return tier, crosses


def sharing_in_force(
    history: History, abo: Literal["compatible", "identical"], learn: bool
) -> Literal["compatible", "restricted", "identical"] | None:
    if not history.has_blood_groups:
        return None
    learned, asked = (blood_group_rules(history, abo, own)[0] for own in (learn, False))
    return abo if (learned == asked).all() else "restricted"


def _sharing(history: History, level: Ints) -> tuple[Floats, Floats]:
    """Transplants by donor's group, recipient's and level: real, and under open sharing.

    Open sharing gives each group a liver as often as it was the one waiting at that level.
    """
    updates, grafts, group = history.updates, history.transplants, history.listings.blood_group
    days = (history.update_ends - updates.time.clip(0)).clip(0) * (updates.status != INACTIVE)
    waiting, seen = np.zeros((4, _URGENT + 1)), np.zeros((4, 4, _URGENT + 1))
    np.add.at(waiting, (group[updates.listing], level), days)
    gave, last = history.donors.blood_group[grafts.donor], history.first_update[1:] - 1
    np.add.at(seen, (gave, group[grafts.listing], level[last[grafts.listing]]), 1)
    suited = COMPATIBLE[..., None] * waiting
    share = suited / np.maximum(suited.sum(axis=1, keepdims=True), 1e-9)
    return seen, share * seen.sum(axis=1, keepdims=True)


def donor_limits(history: History) -> tuple[Floats, Floats, Floats]:
    """`Livers.measures`, `Rules.least` and `Rules.most`, from columns such as max_donor_age.

    A limit on what the donors' table does not hold is left to the learned refusals.
    """
    listings, donors = history.listings, history.donors
    known = {str(name).lower().removeprefix("donor_"): own for name, own in donors.extra.items()}
    usual = {"age": donors.age, "age_years": donors.age, "dcd": donors.dcd}
    usual |= dict.fromkeys(("weight", "weight_kg"), donors.weight)
    usual |= dict.fromkeys(("height", "height_cm"), donors.height)
    known |= {name: pd.Series(values) for name, values in usual.items()}
    measures, least, most = [], [], []
    blank = np.full(len(listings), np.nan)
    for column, cells in listings.extra.items():
        kind, target = limit_named(str(column)) or ("", "")
        if (target := target.removeprefix("donor_")) not in known:
            continue
        read = _answers if kind == "accepts" else _numbers
        measures.append(read(known[target]))
        least.append(read(cells) if kind == "min" else blank)
        most.append(blank if kind == "min" else read(cells))
    sizes = zip((measures, least, most), (donors, listings, listings), strict=True)
    first, second, third = (np.reshape(own, (len(own), len(rows))).T.copy() for own, rows in sizes)
    return first, second, third


def _numbers(cells: pd.Series) -> Floats:
    return pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)


def _answers(cells: pd.Series) -> Floats:
    return np.asarray(ANSWER.read("answer", cells)[0], float)
