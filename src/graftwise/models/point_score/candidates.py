"""The rules on offer, and the limits within which the search may combine them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from graftwise._types import Bools, Codes, Floats, Ints
from graftwise.errors import TooRare
from graftwise.models.point_score.patterns import Problem
from graftwise.prepare.bins import Binned, Bins
from graftwise.prepare.variables import RARE


@dataclass(frozen=True)
class CardLimits:
    max_variables: int
    directions: Mapping[str, int]
    required: Collection[str]


def members(masks: Ints, size: int) -> Ints:
    """For each rule, 1 for the bins that meet it and 0 for the others."""
    return (masks[:, None] >> np.arange(size)) & 1


def patients_in_bins(binned: Binned, patients: Ints) -> list[Floats]:
    """For each variable, the patients in each bin; one with several rows is shared among them."""
    return binned.totals(1 / np.bincount(patients)[patients])


def _masks(bins: Bins, rate: Floats, count: Floats, required: bool) -> Ints:
    """Thresholds of an ordered variable; of a category, each level and the riskiest few together.

    Where blanks are scored, each comes with and without them.
    """
    order = np.arange(bins.known) if bins.ordered else np.argsort(rate[: bins.known], kind="stable")
    masks = np.cumsum(1 << order[:0:-1])
    if not bins.ordered:
        masks = np.concatenate([masks, 1 << order[1:-1]])
    inside = members(masks, len(count)) @ count
    masks = masks[np.minimum(inside, count[: bins.known].sum() - inside) > RARE - 1e-6]
    if not bins.variable.blanks:
        return masks
    blank = np.array([1 << bins.known])
    return np.concatenate([masks, masks | blank, blank[: not (required and len(masks))]])


def pose(
    binned: Binned,
    counts: list[Floats],
    codes: Codes,
    weight: Floats,
    target: Floats,
    limits: CardLimits,
    ridge: float,
) -> Problem:
    """The search's problem for the rows of `codes`, which have no gaps.

    `binned` holds the real patients, and `counts` is from its `patients_in_bins`.
    """
    rows = Binned(binned.bins, codes)
    masks, signs, totals, required = [], [], [], []
    for bins, count, mass, hits in zip(
        binned.bins, counts, rows.totals(weight), rows.totals(weight * target), strict=True
    ):
        name = bins.variable.name
        required.append(name in limits.required)
        masks.append(_masks(bins, hits / (mass + 1e-12), count, required[-1]))
        if required[-1] and not len(masks[-1]):
            raise unusable(name)
        uses_values = masks[-1] != 1 << bins.known  # being blank has no direction
        signs.append(uses_values * float(limits.directions.get(name, 0)))
        totals.append(members(masks[-1], bins.size) @ hits)
    return Problem(
        codes=codes,
        columns=np.ascontiguousarray(codes.T),
        starts=binned.starts,
        weight=weight,
        rule_variable=np.repeat(np.arange(len(masks)), [len(m) for m in masks]),
        rule_mask=np.concatenate(masks),
        rule_sign=np.concatenate(signs),
        rule_target=np.concatenate(totals),
        target=float(weight @ target),
        required=np.array(required),
        max_variables=limits.max_variables,
        ridge=ridge,
        lacking=_bits(binned.gaps),
        lacking_cost=0.0,
    )


def _bits(flags: Bools) -> Ints:
    """Each column as a row of 64-bit words."""
    packed = np.packbits(flags.T, axis=1)
    return np.ascontiguousarray(np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8)))).view(np.int64)


def unusable(name: str) -> TooRare:
    return TooRare(
        f'"{name}" must be in the score, but no rule on it has {RARE} training patients on each '
        "side.",
        "Stop requiring it, or give it other cut-points.",
        column=name,
    )
