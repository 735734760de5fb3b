"""Published scores, for one patient or for columns, in either unit system.

Each formula is a plain function of arrays, which `score.published` makes a `Score`. That reads its
inputs (`reading`, `inputs`), leaves out the rows that are blank or impossible, and gives the result
the shape of what it was given. `frame` matches a table's columns to every score.

A score is for research, and not for allocating organs. It is missing if an input is blank,
unreadable or impossible, and zero is impossible except as a count or a grade. No input is assumed,
not even that there is no dialysis. Yes and no must not be coded as 1 and 2, nor blood groups as
numbers. A column of ten or more distinct values that is plainly in another unit is refused.

The coefficients come from public implementations and summaries, and not from the full text of the
original papers. The sources were transplantr, MedCalc-Bench, the openEHR guideline models,
Eurotransplant's simulator, Medical Algorithms and notices that quote OPTN policy. Two sources agree
on each coefficient, except where a score's entry says otherwise.

>>> meld(bilirubin_umol_l=54, inr=2.0, creatinine_umol_l=170, dialysis=False)
25
"""

from graftwise.scores.candida import candida_score, candida_score_weighted, colonisation_index
from graftwise.scores.donor_risk import dri, et_dri
from graftwise.scores.frame import SCORES, score_frame
from graftwise.scores.liver_function import albi, albi_grade, child_pugh, child_pugh_class, mayo_pbc
from graftwise.scores.meld_family import (
    d_meld,
    d_meld_high,
    meld,
    meld_3,
    meld_3_raw,
    meld_na,
    meld_raw,
)
from graftwise.scores.pairing import abo, abo_compatible, bsa_mosteller, bsa_ratio, size_match
from graftwise.scores.reading import Input
from graftwise.scores.score import Score
from graftwise.scores.survival import bar, p_soft, soft, soft_band

__all__ = [
    "SCORES",
    "Input",
    "Score",
    "abo",
    "abo_compatible",
    "albi",
    "albi_grade",
    "bar",
    "bsa_mosteller",
    "bsa_ratio",
    "candida_score",
    "candida_score_weighted",
    "child_pugh",
    "child_pugh_class",
    "colonisation_index",
    "d_meld",
    "d_meld_high",
    "dri",
    "et_dri",
    "mayo_pbc",
    "meld",
    "meld_3",
    "meld_3_raw",
    "meld_na",
    "meld_raw",
    "p_soft",
    "score_frame",
    "size_match",
    "soft",
    "soft_band",
]
