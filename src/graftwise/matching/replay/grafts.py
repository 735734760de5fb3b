"""Whether an offer is accepted, and what follows a transplant. Parts of the compiled loop."""

import numpy as np

from graftwise._types import Floats
from graftwise.matching.replay.chance import DEATH, FOLLOW, LOSS, RELIST, mix, uniform
from graftwise.matching.replay.inner import inner
from graftwise.matching.replay.records import NOBODY, Aftermath, Graft, Hazard, PairScore

NEAREST_RELISTINGS = 20
_DIED, _LOST, _RELISTED = int(Graft.DIED), int(Graft.LOST), int(Graft.RELISTED)


@inner
def pair_score(score: PairScore, listing: int, row: int, donor: int) -> float:
    fold, total = score.fold[listing], score.own[listing]
    for term in range(score.candidate.shape[2]):
        total += score.candidate[fold, row, term] * score.donor[fold, donor, term]
    if len(score.mismatch):
        total += score.mismatch[fold] * abs(score.size[listing] - score.donor_size[donor])
    return float(total)


@inner
def days_until(hazard: Hazard, listing: int, row: int, donor: int, drawn: float) -> float:
    baseline, days = hazard.baseline[hazard.score.fold[listing]], hazard.days
    needed = -np.log(drawn) / np.exp(pair_score(hazard.score, listing, row, donor))
    k = 1
    while k < len(days) - 1 and baseline[k] < needed:
        k += 1
    rise = baseline[k] - baseline[k - 1]
    if rise <= 0:
        return np.inf
    return float(days[k - 1] + (needed - baseline[k - 1]) / rise * (days[k] - days[k - 1]))


@inner
def graft_fate(
    aftermath: Aftermath, gaps: Floats, key: int, person: int, listing: int, row: int, donor: int
) -> tuple[int, float, int]:
    """What ends the graft, after how many days, and which of the real relistings is then followed.

    The luck is the patient's whichever liver they get, which keeps policies closely paired.
    """
    death = days_until(aftermath.death, listing, row, donor, uniform(mix(key, DEATH), person))
    loss = days_until(aftermath.loss, listing, row, donor, uniform(mix(key, LOSS), person))
    if death <= loss:
        return (_DIED if death < np.inf else 0), death, NOBODY
    if not len(gaps) or uniform(mix(key, RELIST), person) >= aftermath.relisted:
        return _LOST, loss, NOBODY
    # A graft that fails within days leaves a far sicker candidate than one that fails after years.
    sooner = 0
    while sooner < len(gaps) and gaps[sooner] < loss:
        sooner += 1
    width = min(NEAREST_RELISTINGS, len(gaps))
    first = min(max(sooner - width // 2, 0), len(gaps) - width)
    return _RELISTED, loss, first + int(uniform(mix(key, FOLLOW), person) * width)
