"""Point scores for survival after liver transplantation."""

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.scores.inputs import (
    AGE,
    ALBUMIN,
    COLD_ISCHAEMIA,
    DIALYSIS,
    DONOR_AGE,
    LIFE_SUPPORT,
    MELD,
    donors,
    flag,
    measure,
    points_of,
)
from graftwise.scores.reading import YES_NO, Choice, Number
from graftwise.scores.score import Values, half_up, published

_PLACES = {
    "home": "athome outpatient",
    "hospital": "inhospital ward inpatient",
    "icu": "intensivecare intensivecareunit",
}
_RECIPIENT = (
    AGE,
    measure("bmi", "", "kg_m2"),
    Number("previous_transplants", ("previous_transplants",), high=8, zero=True, whole=True),
    flag("abdominal_surgery"),
    ALBUMIN,
    DIALYSIS,
    Choice("location", ("location",), _PLACES),
    MELD,
    LIFE_SUPPORT,
    flag("encephalopathy"),
    flag("portal_vein_thrombosis"),
    # One column of grades can then serve Child-Pugh as well.
    Choice(
        "ascites", ("ascites",), YES_NO | {"yes": f"{YES_NO['yes']} slight mild moderate severe"}
    ),
)


def _points(values: Floats, tops: list[int], points: list[int]) -> Ints:
    """The points of each value's band, where a band includes its top."""
    return np.take(points, np.digitize(values, tops, right=True))


@published("P-SOFT (2008)", "Rana 2008", *_RECIPIENT, whole=True)
def p_soft(v: Values) -> Floats:
    """From 0 to 56. The points for abdominal surgery, and that hospital and intensive care are
    never both counted, rest on one secondary source.
    """
    return (
        4 * (v.age > 60)
        + 2 * (v.bmi > 35)
        + _points(v.previous_transplants, [0, 1], [0, 9, 14])
        + 2 * v.abdominal_surgery
        + 2 * (v.albumin < 2)
        + 3 * v.dialysis
        + np.take([0, 3, 6], v.location.astype(int))
        + 4 * (half_up(v.meld) > 30)
        + 9 * v.life_support
        + 2 * v.encephalopathy
        + 5 * v.portal_vein_thrombosis
        + 3 * v.ascites
    )


@published(
    "SOFT (2008)",
    "Rana 2008",
    *_RECIPIENT,
    flag("portal_bleed_48h"),
    DONOR_AGE,
    donors(flag("donor_cva")),
    donors(measure("creatinine", "mg_dl", "umol_l", name="donor_creatinine")),
    flag("national_allocation"),
    COLD_ISCHAEMIA,
    whole=True,
)
def soft(v: Values) -> Floats:
    """From −5 to 71. Exactly 6 hours of cold ischaemia earns the credit of 3 points, and a
    fractional MELD is rounded first. Every item that is added to P-SOFT rests on one secondary
    source.
    """
    return (
        p_soft.formula(v)
        + 6 * v.portal_bleed_48h
        - 2 * ((v.donor_age >= 10) & (v.donor_age <= 20))
        + 3 * (v.donor_age > 60)
        + 2 * v.donor_cva
        + 2 * (v.donor_creatinine > 1.5)
        + 2 * v.national_allocation
        - 3 * (v.cold_ischaemia <= 6)
    )


@published(
    "SOFT (2008) risk band",
    "Rana 2008",
    points_of("soft", -5, 71),
    levels=("low", "low-moderate", "high-moderate", "high", "futile"),
    positional=True,
)
def soft_band(v: Values) -> Ints:
    """Low, low-moderate, high-moderate, high or futile. These are P-SOFT's bands, from one
    secondary source, and no source confirmed that SOFT shares them.
    """
    return np.digitize(v.points, [5, 15, 35, 40], right=True)


@published(
    "Balance of risk, BAR (2011)",
    "Dutkowski 2011",
    AGE,
    MELD,
    flag("retransplant"),
    LIFE_SUPPORT,
    COLD_ISCHAEMIA,
    DONOR_AGE,
    whole=True,
)
def bar(v: Values) -> Floats:
    """From 0 to 27, with high risk above 18. A fractional MELD is rounded first. The points and the
    threshold rest on one secondary source, and none confirmed that 18 itself is not high.
    """
    return (
        _points(v.age, [40, 60], [0, 1, 3])
        + _points(half_up(v.meld), [15, 25, 35], [0, 5, 10, 14])
        + 4 * v.retransplant
        + 3 * v.life_support
        + _points(v.cold_ischaemia, [6, 12], [0, 1, 2])
        + (v.donor_age > 40)
    )
