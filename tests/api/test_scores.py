"""Published scores for a file as a laboratory writes it."""

import pytest

from graftwise import InputError, scores
from graftwise.api.scores import score_file

LABS = """bilirubin_mg_dl,inr,creatinine_mg_dl,albumin_g_dl,ascites,encephalopathy_grade,donor_age
>12,1.5,1,<2,none,0,50
<0.3,1.5,>4,3,none,II,50
2.5,1.5,1,<3,none,0,>70
2.5,1.5,1,3,none,0,50
"""


def scored(tmp_path, keys=None):
    (tmp_path / "labs.csv").write_text(LABS)
    return score_file(tmp_path / "labs.csv", {}, keys, {}, {"dialysis": "no"})[0]


def meld(bilirubin, creatinine=1):
    return scores.meld(bilirubin_mg_dl=bilirubin, inr=1.5, creatinine_mg_dl=creatinine, dialysis=0)


def test_a_bound_gives_a_score_only_if_it_settles_it(tmp_path):
    found = scored(tmp_path)
    assert found.meld.fillna(0).tolist() == [0, meld(1, 4), meld(2.5), meld(2.5)]
    assert found.meld_note[0].endswith(f"it could be {meld(12)} to {meld(100)}")
    assert found.child_pugh.fillna(0).tolist() == [9, 7, 0, 7]  # and II among zeros is grade 2
    assert found.child_pugh_class.tolist() == ["B"] * 4  # 7 or 8 points


def test_it_is_followed_through_a_score_that_feeds_another(tmp_path):
    found = scored(tmp_path, ["d_meld"])
    assert found.d_meld.isna().tolist() == [True, False, True, False]
    assert "bilirubin_mg_dl" in found.d_meld_note[0] and "donor_age" in found.d_meld_note[2]


def test_the_unit_is_checked_in_a_score_that_feeds_another(tmp_path):
    text = "bilirubin_mg_dl,inr,creatinine_mg_dl,donor_age\n20 umol/L,1.5,1,50\n"
    (tmp_path / "labs.csv").write_text(text)
    with pytest.raises(InputError, match="bilirubin_mg_dl means mg/dL"):
        score_file(tmp_path / "labs.csv", {}, ["d_meld"], {}, {"dialysis": "no"})
