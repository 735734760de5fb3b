"""Child-Pugh, ALBI and the Mayo score for primary biliary cholangitis."""

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.scores.inputs import AGE, ALBUMIN, BILIRUBIN, INR, measure, points_of
from graftwise.scores.reading import Choice, Number
from graftwise.scores.score import Values, published

# Words only: ascites is coded 0 to 2 in some tables and 1 to 3 in others.
_ASCITES = {"none": "no absent", "slight": "mild", "moderate": "severe tense refractory"}
_GRADES = {"none": 0, "no": 0, "absent": 0, "i": 1, "ii": 2, "iii": 3, "iv": 4}
_ALBI = (measure("bilirubin", "umol_l", "mg_dl"), measure("albumin", "g_l", "g_dl"))


@published(
    "Child-Pugh (with INR)",
    "Pugh 1973",
    BILIRUBIN,
    ALBUMIN,
    INR,
    Choice("ascites", ("ascites",), _ASCITES),
    Number(
        "encephalopathy_grade",
        ("encephalopathy_grade",),
        high=4,
        zero=True,
        whole=True,
        words=_GRADES,
    ),
    whole=True,
)
def child_pugh(v: Values) -> Floats:
    """From 5 to 15. Here ascites must be none, slight (or mild) or moderate (or severe), and not a
    plain yes. Encephalopathy may also be written as none, or I to IV. The middle band of INR ends
    at 2.3, and cholestatic diseases get no limits of their own for bilirubin.
    """
    steps = (
        (v.bilirubin >= 2, v.bilirubin > 3),
        (v.albumin <= 3.5, v.albumin < 2.8),
        (v.inr >= 1.7, v.inr > 2.3),
        (v.encephalopathy_grade >= 1, v.encephalopathy_grade >= 3),
    )
    return 5 + v.ascites + np.sum(steps, axis=(0, 1))


@published(
    "Child-Pugh class",
    "Pugh 1973",
    points_of("child_pugh", 5, 15),
    levels=("A", "B", "C"),
    positional=True,
)
def child_pugh_class(v: Values) -> Ints:
    """A, B or C, from the total of Child-Pugh."""
    return np.digitize(v.points, [7, 10])


@published("ALBI (2015)", "Johnson 2015", *_ALBI)
def albi(v: Values) -> Floats:
    """An index of liver function, in which lower is better."""
    return 0.66 * np.log10(v.bilirubin) - 0.085 * v.albumin


@published("ALBI (2015) grade", "Johnson 2015", *_ALBI, whole=True)
def albi_grade(v: Values) -> Ints:
    """From 1 to 3."""
    return 1 + np.digitize(np.round(albi.formula(v), 9), [-2.60, -1.39], right=True)


class _Oedema(Choice):
    def _doubted(self, texts: set[str]) -> set[str]:
        # Beside a 2, a 1 is the middle grade or the lowest, and not the highest.
        return {"1", "2"} if "2" in texts else set()


_OEDEMA = {
    "none": "0 no absent",
    "controlled": "0.5 controllable untreated",
    "resistant": "1 diureticresistant refractory",
}


@published(
    "Mayo risk score (PBC)",
    "Dickson 1989",
    AGE,
    BILIRUBIN,
    ALBUMIN,
    measure("prothrombin_time", "s"),
    _Oedema("oedema", ("oedema", "edema"), _OEDEMA),
)
def mayo_pbc(v: Values) -> Floats:
    """An index of the risk of death in primary biliary cholangitis, in which about 5 is average.
    Oedema may also be 0, 0.5 or 1. A plain "yes" does not say which, and is refused. A Cox model of
    the public `pbc` data gives the same coefficients.
    """
    return (
        0.039 * v.age
        + 0.871 * np.log(v.bilirubin)
        - 2.53 * np.log(v.albumin)
        + 2.38 * np.log(v.prothrombin_time)
        + 0.859 * v.oedema / 2  # its three grades count 0, 0.5 and 1
    )
