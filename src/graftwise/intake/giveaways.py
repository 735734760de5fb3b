"""Values and filled cells that give the outcome away, judged with no regard to a column's name."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from graftwise._types import Floats
from graftwise.intake.decisions import Kind
from graftwise.intake.tally import FEW, Tally, departure

SUSPECT = 0.95  # the AUC of a column alone; a few honest tests reach it
CERTAIN = 0.99  # and none is this good
BEYOND_CHANCE = 5.25  # standard errors: about once in a million tries
DOZENS = 20  # patients: enough to ask about a value, and with a few more to leave it out
FEWEST_HOLDERS = 8
NEIGHBOURS = 15  # patients with the next values, who show whether risk climbs towards a value
TREND = 3.5  # standard errors
LARGE_SHARE = 0.15  # of those without the event; a smaller group may simply be at low risk
WHO = ("patients without the event", "patients with the event")


@dataclass(frozen=True)
class Sign:
    """What makes a column look like a leak. One that is not `certain` is asked about.

    `why` may be stored in a report, so it names no value and gives no count. `detail` is only
    for a question.
    """

    why: str
    certain: bool = False
    kind: Kind = Kind.LEAK
    detail: str = ""
    patients: int = 0  # who have the telling value
    auc: float = 0.5


def gives_away(tally: Tally) -> Iterator[Sign]:
    """A column that alone separates the two sides better than anything known beforehand could."""
    few = len(tally.counts) <= FEW
    limit = SUSPECT if few and tally.numbers is None else CERTAIN
    if tally.strength >= limit or tally.strength_of_one >= SUSPECT:
        auc = max(tally.strength, tally.strength_of_one)
        yield Sign("alone it all but gives away the outcome", True, auc=auc)


def stands_out(tally: Tally, strengths: Floats) -> Iterator[Sign]:
    """A very strong column, unless several others come close, as where a diagnosis is easy."""
    auc = tally.strength
    error = np.sqrt(max(auc * (1 - auc), 0) / (2 * tally.total.min()))
    close = np.count_nonzero(strengths > auc - 0.08) - 1
    if auc >= SUSPECT and auc - error > 0.93 and close < 3:
        yield Sign(f"alone it tells the outcome better than nearly any test does (AUC {auc:.2f})")


def one_sided_cells(tally: Tally, empty: Floats) -> Iterator[Sign]:
    """A field that is filled in, or left blank, for one side alone.

    `empty` counts its blanks in rows that are blank nearly throughout, which are not its doing.
    """
    for side in (1, 0):
        if sign := _one_sided("it is filled in", tally.filled, tally.total, side, cells=True):
            yield sign
        blank, total = tally.blank - empty, tally.total - empty
        if sign := _one_sided("it is blank", blank, total, side, certain=False):
            yield sign


def one_sided_values(tally: Tally) -> Iterator[Sign]:
    """A value that one side alone has, unless the values next to it lead up to that."""
    counts, total = tally.counts, tally.filled
    if not total.all():
        return
    for side in (1, 0):
        least = min(DOZENS, total[side] / 2)
        if side == 0 and len(counts) > 2:
            least = max(least, LARGE_SHARE * total[0])
        for place in np.flatnonzero(counts[:, side] >= least).tolist():
            if counts[place, 1 - side] > 0.05 * counts[place, side]:
                continue
            near = 0.0 if tally.numbers is None else _share_nearby(counts, place, side)
            if tally.numbers is not None and _climbs_towards(counts, place, side):
                continue
            abrupt = near <= total[side] / total.sum() + 0.15
            what = "one of its values is found"
            if near < 0.5 and (sign := _one_sided(what, counts[place], total, side, abrupt)):
                yield sign
        # As a count of days on treatment is 0, or a cause of death is "none", for all the others.
        rest = total - counts[counts[:, 1 - side].argmax()]
        what = "all of its values but one are found"
        large = len(counts) > 2 and rest[side] >= least
        if large and (sign := _one_sided(what, rest, total, side)):
            yield sign


def _climbs_towards(counts: Floats, place: int, side: int) -> bool:
    """Whether it is the end of a grade, along whose other values the side's share clearly rises."""
    if len(counts) > FEW or place not in (0, len(counts) - 1):
        return False
    mixed = np.flatnonzero(counts[:, 1 - side] > 0)
    mixed = mixed[mixed != place]
    if len(mixed) < 4:
        return False
    closeness, sizes = -np.abs(mixed - place), counts[mixed].sum(axis=1)
    closeness = closeness - np.average(closeness, weights=sizes)
    rate = counts[mixed, side].sum() / sizes.sum()
    error = np.sqrt(rate * (1 - rate) * (sizes @ closeness**2))  # of Cochran and Armitage's trend
    return bool(counts[mixed, side] @ closeness > TREND * error)


def _share_nearby(counts: Floats, place: int, side: int) -> float:
    """The side's share of the patients just below a value, or just above it if that is more."""
    shares = [0.0]
    for beyond in (counts[:place][::-1], counts[place + 1 :]):
        if len(counts) <= FEW:  # several codes in a row may all mean the event
            beyond = beyond[beyond[:, 1 - side] > 0]
        near = beyond[: np.searchsorted(np.cumsum(beyond.sum(axis=1)), NEIGHBOURS) + 1].sum(axis=0)
        if near.any():
            shares.append(near[side] / near.sum())
    return max(shares)


def _one_sided(
    what: str, group: Floats, total: Floats, side: int, certain: bool = True, cells: bool = False
) -> Sign | None:
    """The sign, if a group of patients lies on one side alone, or nearly so."""
    own, strays = group[side], max(round(group[1 - side], 4), 0)
    if own < FEWEST_HOLDERS or not total.all():
        return None
    expected = own / total[side] * total[1 - side]  # on the other side, were it as common there
    if expected < 8 * strays or departure(group, total) < BEYOND_CHANCE:
        return None
    detail = (
        f"{own:,.0f} of {total[side]:,.0f}, against {strays:,.0f} of the other "
        f"{total[1 - side]:,.0f}"
    )
    if not strays:
        certain = certain and expected >= DOZENS and own >= (10 if cells else 24)
        return Sign(f"{what} only among {WHO[side]}", bool(certain), Kind.LEAK, detail, int(own))
    # A good test's result can be 20 times as common on one side. Being tested at all seldom is.
    lopsided = cells or (expected >= 50 * strays and strays <= 0.05 * own)
    if lopsided and times_as_common(group, total, side) >= 8:
        return Sign(f"{what} almost only among {WHO[side]}", detail=detail)
    return None


def times_as_common(group: Floats, total: Floats, side: int) -> float:
    """How many times as common the group is on this side as on the other, at the least (95%)."""
    most = gammaincinv(max(group[1 - side], 0) + 1, 0.95)
    return float(group[side] / total[side] * total[1 - side] / most)
