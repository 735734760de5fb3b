"""Whether a donor suits a recipient in blood group and size."""

from typing import Any

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.clinical import analyte
from graftwise.scores.inputs import donors, measure
from graftwise.scores.reading import BloodGroup, Measure
from graftwise.scores.score import Exclusion, Values, published


def _group(whose: str) -> BloodGroup:
    return BloodGroup(whose, (f"{whose}_abo", f"{whose}_blood_group", whose))


def _body(prefix: str) -> tuple[Measure, Measure]:
    return (
        measure("height", "cm", "m", "in", name=f"{prefix}height"),
        measure("weight", "kg", "lb", name=f"{prefix}weight"),
    )


def _no_such_body(prefix: str) -> Exclusion:
    def applies(v: Values) -> Bools:
        bmi = getattr(v, f"{prefix}weight") / (getattr(v, f"{prefix}height") / 100) ** 2
        return analyte("bmi").impossible(bmi, "kg/m2")

    reason = f"{prefix}height and {prefix}weight cannot both be right; check for a swap or a unit"
    return Exclusion(applies, reason, fault=True)


def _area(height: Floats, weight: Floats) -> Floats:
    return np.sqrt(height * weight / 3600)


_PAIR = (*map(donors, _body("donor_")), *_body("recipient_"))
_BOTH = (_no_such_body("donor_"), _no_such_body("recipient_"))


@published(
    "ABO match",
    "The ABO table for organs; Rhesus is ignored",
    donors(_group("donor")),
    _group("recipient"),
    levels=("incompatible", "compatible", "identical"),
    positional=True,
)
def abo(v: Values) -> Ints:
    """Identical, compatible or incompatible. The digit 0 is read as O, and subgroups of A are
    ignored. The table rests on one secondary source, and none confirmed that Rhesus is ignored.
    """
    donor, recipient = v.donor.astype(int), v.recipient.astype(int)
    return np.select([donor == recipient, (donor & ~recipient) == 0], [2, 1], 0)


def abo_compatible(donor: Any, recipient: Any, *, identical_only: bool = False) -> Any:
    """Whether a donor's blood group suits a recipient's, for filtering candidates.

    Args:
        donor: A blood group, or a column of them.
        recipient: A blood group, or a column of them.
        identical_only: Whether the two groups must be the same.

    Returns:
        True or False for each pair, never missing. A blank or unreadable group gives False.

    Examples:
        >>> abo_compatible("0+", ["A", "O neg", "?", None]).tolist()
        [True, True, False, False]
    """
    match, _ = abo.explain(donor=donor, recipient=recipient)
    return (match == "identical") | ((match == "compatible") & (not identical_only))


@published(
    "Body surface area (Mosteller), m²",
    "Mosteller 1987",
    *_body(""),
    exclusions=(_no_such_body(""),),
)
def bsa_mosteller(v: Values) -> Floats:
    """The formula rests on one secondary source."""
    return _area(v.height, v.weight)


@published(
    "Body surface area (Mosteller), donor ÷ recipient", "Fukazawa 2013", *_PAIR, exclusions=_BOTH
)
def bsa_ratio(v: Values) -> Floats:
    """The donor's body surface area over the recipient's."""
    return _area(v.donor_height, v.donor_weight) / _area(v.recipient_height, v.recipient_weight)


@published(
    "Size match of a whole liver (2013)",
    "Fukazawa 2013",
    *_PAIR,
    exclusions=_BOTH,
    levels=("small", "matched", "large"),
)
def size_match(v: Values) -> Ints:
    """Small below a ratio of 0.78, large above 1.24, and otherwise matched. The limits rest on one
    secondary source.
    """
    ratio = np.round(bsa_ratio.formula(v), 9)
    return np.select([ratio < 0.78, ratio > 1.24], [0, 2], 1)
