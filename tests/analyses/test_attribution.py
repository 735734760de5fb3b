import json

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError


@pytest.fixture(scope="module")
def explained(quick, patients):
    frame = patients(700).assign(youth=lambda f: 100 - f.age).drop(columns="age")
    frame.loc[:2, "ward"] = "Dr Secret's ward"
    settings = {"analyses": {"attribution": {"rows": 300}}, "columns": {"crp": {"blank": "scored"}}}
    found = quick(frame, models="score,logistic,boosting", settings=settings)
    return frame, found, found.findings.analyses["attribution"]


def test_the_planted_effects_lead_in_their_true_directions(explained):
    result = explained[2]
    leading = {each.name: each.direction for each in result.agreement[:4]}
    assert leading == {"youth": "lower", "creatinine": "higher", "crp": "blank", "ward": "ICU"}
    assert all(max(each.ranks.values()) <= 4 for each in result.agreement[:4])
    assert [own.method for own in result.models.values()] == ["additive", "additive", "trees"]


def test_patients_values_stay_private_and_the_bins_are_their_means(explained, tmp_path, open_page):
    frame, found, result = explained
    folder = found.save(tmp_path / "run")
    table = pd.read_csv(folder / "private/shap-boosting.csv").query("variable == 'creatinine'")
    places = np.searchsorted(found.held_out.row, table.row)
    assert len(table) == 300 and table.value.tolist() == frame.creatinine[places].tolist()
    effect = next(e for e in result.models["boosting"].effects if e.name == "creatinine")
    low = table.shap[table.value < float(effect.bins[0].label.split()[1])]
    assert effect.bins[0].mean == pytest.approx(low.mean(), 1e-3)
    assert effect.importance == pytest.approx(table.shap.abs().mean(), 1e-3)
    # Only some rows were explained, so a bin's size would tell of those that were not.
    assert not any(b.rows for own in result.models.values() for e in own.effects for b in e.bins)
    assert (folder / "private/shap-boosting.svg").read_text("utf-8").count("<use") > 1000
    assert (folder / "figures/shap-boosting.svg").read_text("utf-8").count("<use") < 60
    html = (folder / "report.html").read_text("utf-8")
    assert "Secret" not in html + json.dumps(found.to_dict())
    assert "Every model has these in its top 10" in open_page(html).inner_text("#attribution")


def test_only_models_that_run_can_be_explained(quick, patients):
    with pytest.raises(InputError, match='"forest", which the study does not run'):
        quick(patients(), settings={"analyses": {"attribution": {"models": "forest"}}})
