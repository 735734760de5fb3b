"""Donor risk indices: a graft's hazard of failure against that of a reference donor."""

import numpy as np

from graftwise._types import Floats
from graftwise.scores.inputs import COLD_ISCHAEMIA, DONOR_AGE, donors, flag, measure
from graftwise.scores.reading import Choice
from graftwise.scores.score import Values, published

_CAUSES = {
    "trauma": "headtrauma",
    "anoxia": "anoxic hypoxia",
    "cva": "stroke cerebrovascular cerebrovascularaccident cerebrovascular/stroke",
    "other": "",
}
_RACES = {"white": "caucasian", "black": "africanamerican blackorafricanamerican", "other": "asian"}
_SHARED = (
    DONOR_AGE,
    donors(Choice("cause_of_death", ("cause_of_death",), _CAUSES)),
    donors(flag("dcd")),
    flag("split"),
    Choice("share", ("share",), {"local": "", "regional": "", "national": ""}),
    COLD_ISCHAEMIA,
)


def _shared_terms(v: Values) -> Floats:
    return (
        np.take([0, 0.154, 0.274, 0.424, 0.501], np.digitize(v.donor_age, [40, 50, 60, 70]))
        + np.take([0, 0.079, 0.145, 0.184], v.cause_of_death.astype(int))
        + 0.411 * v.dcd
        + 0.422 * v.split
        + np.take([0, 0.105, 0.244], v.share.astype(int))
        + 0.010 * (v.cold_ischaemia - 8)
    )


@published(
    "Donor risk index (2006)",
    "Feng 2006",
    *_SHARED,
    donors(Choice("race", ("race",), _RACES)),
    donors(measure("height", "cm", "m", "in")),
)
def dri(v: Values) -> Floats:
    """It is 1 for the reference donor, for which cold ischaemia is counted from 8 hours."""
    race = np.take([0, 0.176, 0.126], v.race.astype(int))
    return np.exp(_shared_terms(v) + race + 0.066 * (170 - v.height) / 10)


@published(
    "Eurotransplant donor risk index (2012)",
    "Braat 2012",
    *_SHARED,
    donors(measure("ggt", "u_l", "ukat_l")),
    flag("rescue"),
)
def et_dri(v: Values) -> Floats:
    """It is 1 for the reference donor. A regional share is within the donor's country, and a
    national one is abroad. GGT is the donor's latest. The factor 0.960 covers circulatory death,
    split grafts and cold ischaemia too. The terms for cold ischaemia, GGT and rescue rest on one
    secondary source.
    """
    return np.exp(0.960 * _shared_terms(v) + 0.06 * (v.ggt - 50) / 100 + 0.180 * v.rescue)
