"""MELD and its successors. Convert, clamp, compute, then round."""

from dataclasses import replace

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.scores.inputs import AGE, ALBUMIN, BILIRUBIN, DIALYSIS, DONOR_AGE, INR, MELD, measure
from graftwise.scores.reading import Sex
from graftwise.scores.score import Exclusion, Values, half_up, published

_AGES = (
    replace(AGE, optional=True, zero=True),
    replace(measure("age", "", name="age_at_listing"), optional=True, zero=True),
)
_LABS = (BILIRUBIN, INR, measure("creatinine", "mg_dl", "umol_l"), DIALYSIS)
_SODIUM = measure("sodium", "mmol_l", "meq_l")
_FEMALE = Sex("female", ("female", "sex", "gender"))
_THIRD = (*_LABS, _SODIUM, ALBUMIN, _FEMALE, *_AGES)
_CHILD = (
    Exclusion(
        lambda v: np.where(np.isnan(v.age), v.age_at_listing, v.age) < 12,
        "MELD is not used under age 12",
    ),
)
_UNOS, _KIM, _HALLDORSON = "OPTN Policy 9.1.D", "Kim 2021; OPTN Policy 9.1.D", "Halldorson 2009"


def _logs(v: Values, cap: float) -> tuple[Floats, Floats, Floats]:
    creatinine = np.where(v.dialysis == 1, cap, np.clip(v.creatinine, 1, cap))
    return np.log(np.maximum(v.bilirubin, 1)), np.log(np.maximum(v.inr, 1)), np.log(creatinine)


def _reported(raw: Floats) -> Floats:
    return np.clip(half_up(raw), 6, 40)


@published("MELD (UNOS), unrounded and uncapped", _UNOS, *_LABS, *_AGES, exclusions=_CHILD)
def meld_raw(v: Values) -> Floats:
    """MELD before it is rounded and kept within 6 to 40."""
    bilirubin, inr, creatinine = _logs(v, cap=4)
    return 9.57 * creatinine + 3.78 * bilirubin + 11.20 * inr + 6.43


@published("MELD (UNOS)", _UNOS, *_LABS, *_AGES, exclusions=_CHILD, whole=True)
def meld(v: Values) -> Floats:
    """From 6 to 40. Dialysis means two treatments, or 24 hours of continuous haemodialysis, in the
    last seven days. No MELD is computed under age 12, and a blank age counts as not given.
    """
    return _reported(meld_raw.formula(v))


@published("MELD-Na (OPTN 2016)", _UNOS, *_LABS, _SODIUM, *_AGES, exclusions=_CHILD, whole=True)
def meld_na(v: Values) -> Floats:
    """From 6 to 40. It is OPTN's formula around a sodium of 137, applied to the rounded MELD when
    that is above 11. It is not Kim's formula of 2008. Halves round up.
    """
    return with_sodium(meld.formula(v), v.sodium)


def with_sodium(first: Floats, sodium: Floats) -> Floats:
    """MELD-Na from a reported MELD."""
    deficit = 137 - np.clip(sodium, 125, 137)
    return _reported(first + (first > 11) * (1.32 * deficit - 0.033 * first * deficit))


@published("MELD 3.0, unrounded and uncapped", _KIM, *_THIRD, exclusions=_CHILD)
def meld_3_raw(v: Values) -> Floats:
    """MELD 3.0 before it is rounded and kept within 6 to 40."""
    bilirubin, inr, creatinine = _logs(v, cap=3)
    sodium, albumin = 137 - np.clip(v.sodium, 125, 137), 3.5 - np.clip(v.albumin, 1.5, 3.5)
    # Anyone under 18 now was listed under 18.
    adolescent = np.fmin(v.age_at_listing, v.age) < 18
    return (
        6
        + 1.33 * ((v.female == 1) | adolescent)
        + 4.56 * bilirubin
        + 0.82 * sodium
        - 0.24 * sodium * bilirubin
        + 9.09 * inr
        + 11.14 * creatinine
        + 1.85 * albumin
        - 1.83 * albumin * creatinine
    )


@published("MELD 3.0 (OPTN 2023)", _KIM, *_THIRD, exclusions=_CHILD, whole=True)
def meld_3(v: Values) -> Floats:
    """From 6 to 40. Anyone who was listed under age 18 gets the 1.33 points for women."""
    return _reported(meld_3_raw.formula(v))


@published("D-MELD (2009)", _HALLDORSON, DONOR_AGE, MELD)
def d_meld(v: Values) -> Floats:
    """The donor's age times the laboratory MELD."""
    return np.round(v.donor_age * v.meld, 6)


@published("D-MELD (2009) of 1600 or more", _HALLDORSON, DONOR_AGE, MELD, levels=(False, True))
def d_meld_high(v: Values) -> Bools:
    """Whether D-MELD is high. Exactly 1600 counts as high."""
    return d_meld.formula(v) >= 1600
