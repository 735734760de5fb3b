import re

import numpy as np
import pandas as pd
import pytest

from graftwise.app.screens.scores.entries import entries_of
from graftwise.scores import meld


@pytest.fixture(scope="module")
def frame():
    """Simulated."""
    rng, n = np.random.default_rng(2), 200
    died = (rng.random(n) < 0.4).astype(int)
    return pd.DataFrame(
        {
            "died": died,
            "bili": rng.lognormal(3.8 + died, 0.6).round(),
            "inr": rng.uniform(1, 3, n).round(2),
            "crea": rng.lognormal(4.5, 0.3, n).round(),
            "rrt": rng.integers(1, 3, n),
            "coma <scale>": rng.integers(8, 16, n) - 4 * died,
        }
    )


@pytest.fixture
def study(served, frame):
    return served.add_study(frame, outcome={"column": "died"})


def key(study, name):
    return next(own.key for own in entries_of(study.content()) if own.name == name)


def pair(a, b, **more):
    return {"slot-a": f"column:{a}", "slot-b": f"column:{b}", **more}


def test_a_column_to_beat_and_its_direction(served, study):
    fields = {"text": "coma <scale>", "worse": "high", "name": "Coma"}
    served.post(f"{study.url}/scores/new/beat/column", fields)
    while "data-load" in (said := served.get(f"{study.url}/scores/findings").text):
        pass
    assert "wrong way" in said
    served.post(f"{study.url}/scores", {"start": "Coma"})
    fields |= {"worse": "low", "name": "GCS"}
    served.post(f"{study.url}/scores/edit/{key(study, 'Coma')}", fields)
    assert study.content()["beat"] == {"GCS": "-`coma <scale>`"}
    assert study.study().check().cohort.start.label == "GCS"
    refused = served.post(f"{study.url}/scores/remove", {"entry": key(study, "GCS")})
    assert "the card starts from it" in refused.text
    served.post(f"{study.url}/scores", {"start": ""})
    served.post(f"{study.url}/scores/remove", {"entry": key(study, "GCS")})
    assert not {"beat", "models"} & study.content().keys()


@pytest.mark.parametrize(
    ("address", "fields", "field", "words"),
    [
        ("beat/column", {"text": "died", "worse": "high"}, "text", "It is the outcome"),
        ("beat/column", {"text": "inr"}, "worse", "Choose one"),
        ("beat/formula", {"text": "inr +", "name": "Mine"}, "text", "cannot be read"),
        ("beat/formula", {"text": "inr", "name": "forest"}, "name", "already called"),
        ("derived/formula", {"text": "inrr * 2", "name": "x"}, "text", "Did you mean"),
        ("derived/formula", {"text": "inr * 2"}, "name", "Give it a name"),
        ("derived/ratio", pair("bili", "inr", name="crea"), "name", "already a column"),
        ("derived/ratio", pair("bili", "gone"), "slot-b", "cannot be used"),
        ("derived/limit", {"slot-limit": "1,5"}, "slot-limit", "Type a number"),
    ],
)
def test_a_fault_is_shown_beside_its_field(served, study, address, fields, field, words):
    before = study.file.read_text()
    response = served.post(f"{study.url}/scores/new/{address}", fields)
    assert words in re.search(rf'id="{field}-error">(.*?)</p>', response.text, re.S)[1]
    assert (response.status_code, study.file.read_text()) == (422, before)
    assert all(value in response.text for value in fields.values() if ":" not in value)


def test_a_derived_column_needs_no_outcome_and_a_preview_saves_nothing(served, frame):
    study = served.add_study(frame)
    shown = served.post(f"{study.url}/scores/new/derived/ratio", pair("bili", "inr", preview="y"))
    assert "Known in 200 of" in shown.text
    assert "derived" not in study.content()
    served.post(f"{study.url}/scores/new/derived/ratio", pair("bili", "inr"))
    assert study.content()["derived"] == {"bili per inr": "bili / inr"}


def test_a_column_in_use_is_neither_removed_nor_renamed(served, frame):
    derived = {"r": "bili / inr", "high": "r > 30"}
    content = {
        "derived": derived,
        "columns": {"high": {"label": "High"}},
        "data": {"drop": ["high"]},
    }
    study = served.add_study(frame, **content)
    edit = f"{study.url}/scores/edit/{key(study, 'r')}"
    for response in (
        served.post(f"{study.url}/scores/remove", {"entry": key(study, "r")}),
        served.post(edit, pair("bili", "inr", name="s")),
    ):
        assert "used by the derived column &#34;high&#34;" in response.text
    assert "column:high" not in served.get(edit).text  # which would make a circle
    served.post(edit, pair("crea", "inr", name="r"))
    assert served.post(edit, pair("inr", "bili", name="r")).status_code == 422  # a stale page
    limit = {"slot-a": "column:r", "slot-relation": "all:>=", "slot-limit": "40", "name": "higher"}
    served.post(f"{study.url}/scores/edit/{key(study, 'high')}", limit)
    content = study.content()
    assert list(content["derived"].items()) == [("r", "crea / inr"), ("higher", "r >= 40")]
    assert (content["columns"], content["data"]["drop"]) == (
        {"higher": {"label": "High"}},
        ["higher"],
    )


def test_broken_formulas_can_be_mended_and_removed(served, frame):
    study = served.add_study(frame, derived={"a": "gone * 2", "b": "lost * 2"})
    assert "there is no column" in served.get(f"{study.url}/scores").text
    served.post(f"{study.url}/scores/edit/{key(study, 'a')}", {"text": "inr * 2", "name": "a"})
    served.post(f"{study.url}/scores/remove", {"entry": key(study, "b")})
    assert study.content()["derived"] == {"a": "inr * 2"}


def test_every_offered_calculation_opens(served, study):
    links = re.findall(r'href="([^"]*/scores/new/[^"]*)"', served.get(f"{study.url}/scores").text)
    assert len(links) > 50
    assert {served.get(link).status_code for link in links} == {200}
    assert served.get(f"{study.url}/scores/new/beat/abo").status_code == 404


def test_meld_in_chromium(tab, study, frame, settled, accessible):
    tab.goto(f"{study.url}/scores")
    tab.get_by_role("link", name="MELD", exact=True).click()
    tab.get_by_label("Dialysis").select_option("column:rrt")
    tab.get_by_label("1 means").select_option("no")
    tab.get_by_label("2 means").select_option("yes")
    tab.get_by_text("Known in 200").wait_for()
    tab.get_by_label("Unit of Total bilirubin").select_option("mg/dL")
    tab.get_by_text("look like µmol/L, not mg/dL").wait_for()
    tab.get_by_role("button", name="Add it").click()
    settled(tab)
    accessible(tab)
    assert "beat" not in study.content()
    tab.get_by_label("Unit of Total bilirubin").select_option("µmol/L")
    tab.get_by_text("Known in 200").wait_for()
    tab.get_by_role("button", name="Add it").click()
    tab.get_by_role("link", name="Edit").wait_for()
    tab.set_viewport_size({"width": 390, "height": 800})
    accessible(tab)
    cohort = study.study().check().cohort
    expected = meld(
        bilirubin_umol_l=frame.bili,
        inr=frame.inr,
        creatinine_umol_l=frame.crea,
        dialysis=frame.rrt == 2,
    )
    np.testing.assert_array_equal(cohort.existing["MELD"], expected.to_numpy()[cohort.positions])


def test_eldd_against_meld_takes_two_clicks(tab, served, shared):
    table = shared / "data/leipzig_liver/eldd.csv"
    study = served.add_study(table, outcome={"column": "Deceased"})
    tab.goto(f"{study.url}/scores")
    tab.get_by_role("link", name="MELD", exact=True).click()
    tab.get_by_role("button", name="Add it").click()
    tab.get_by_role("link", name="Edit").wait_for()
    assert study.content()["beat"] == {
        "MELD": "meld(bilirubin_umol_l = BILI_S, inr = INR_C, creatinine_umol_l = CRE_S, "
        "dialysis = Dialysis, age = Age)"
    }
    assert study.content()["columns"]["BILI_S"] == {"unit": "µmol/L"}  # and so it is on the card
