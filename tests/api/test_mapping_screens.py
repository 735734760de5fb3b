import io
import zipfile

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, load_model
from graftwise.api import model_copies, predict
from graftwise.api.mapping.columns import match_columns, match_model, match_outcome
from graftwise.api.mapping.offer import donor_details, knows_donors, match_offer
from graftwise.api.match import match
from graftwise.api.model_copies import is_self_contained, model_file, receive_model
from graftwise.api.validate import Validation
from graftwise.matching.evidence.stored import load_run
from graftwise.matching.settings import MatchSettings
from graftwise.modelfile.mapping import read_mapping
from graftwise.tables import load_table

TYPED = """
title = "Invented"
[outcome]
column = "died"
[columns]
bilirubin = { unit = "mg/dL", cut_points = [2], points = [0, 1] }
sex = { points = { female = 0, male = 2 } }
donor_age = { unit = "years", cut_points = [60], points = [0, 4] }
[risks]
"0 to 1" = 0.05
"2 to 3" = 0.2
"4 or more" = 0.5
"""
THEIRS = pd.DataFrame(
    {
        "Bilirubin": [1.0, 3.0, None, 1.5],
        "gender": ["1", "2", "2", "M"],
        "age of donor": [30, 70, 50, 65],
        "DIED": [0, 1, 0, 1],
    }
)


@pytest.fixture
def typed(tmp_path):
    (tmp_path / "typed.toml").write_text(TYPED)
    return tmp_path / "typed.toml"


def matches(typed, columns):
    mapping = read_mapping({"columns": columns})
    found = match_columns(load_model(typed).columns, load_table(THEIRS), mapping)
    return {own.column.name: own for own in found}


def test_a_like_name_is_offered_and_never_taken(typed):
    table = load_table(THEIRS.rename(columns={"Bilirubin": "total_bilirubin"}))
    found = match_columns(load_model(typed).columns, table, read_mapping(None))[0]
    assert (found.source, found.near, found.is_open) == (None, "total_bilirubin", True)
    found = matches(typed, {})["bilirubin"]
    assert (found.source, found.glimpse) == ("Bilirubin", "1, 1.5, 3; 1 blank")
    assert found.units[0] == "mg/dL" and "µmol/L" in found.units
    assert match_outcome(load_model(typed), table, read_mapping(None)) == {"died": "DIED"}


def test_the_levels_shown_are_those_that_are_scored(typed):
    columns = {"sex": {"from": "gender"}, "donor_age": {"from": "age of donor"}}
    shown = [(own.value, own.rows, own.level) for own in matches(typed, columns)["sex"].values]
    assert shown == [("1", 1, None), ("2", 2, None), ("M", 1, "male")]
    columns["sex"]["levels"] = {"1": "female", "2": ""}
    assert [own.level for own in matches(typed, columns)["sex"].values] == ["female", "", "male"]
    risks = load_model(typed).predict(THEIRS, mapping={"columns": columns})
    assert risks.points.tolist() == [0, pd.NA, pd.NA, 6]


@pytest.mark.parametrize("long", [False, True])
@pytest.mark.parametrize("absent", ["bilirubin", "sex"])
def test_an_absent_column_is_scored_as_a_blank_one(typed, tmp_path, monkeypatch, absent, long):
    monkeypatch.setattr(predict, "is_long", lambda path: long)
    ours = pd.DataFrame({"bilirubin": [1, 3], "sex": ["male", "female"], "donor_age": [30, 70]})
    ours.to_csv(tmp_path / "ours.csv", index=False)  # a namesake is there, and is not used
    model, mapping = load_model(typed), {"columns": {absent: {"absent": True}}}
    predict.predict_file(model, tmp_path / "ours.csv", tmp_path / "out.csv", mapping=mapping)
    expected = model.predict(ours.assign(**{absent: np.nan}))
    found = pd.read_csv(tmp_path / "out.csv")
    assert found.risk.isna().all()
    for name in ("risk_low", "risk_high", "note"):
        assert found[name].tolist() == expected[name].tolist()


def test_a_model_of_summaries_asks_for_the_column_that_they_sum_up(quick, patients):
    first = patients(300).assign(id=range(300), day=0)
    rows = pd.concat([first, first.assign(day=1, creatinine=first.creatinine * 1.2)])
    data = {"patient": "id", "order": "day", "until": "2 days", "take": ["last", "max"]}
    settings = {"data": data, "columns": {"creatinine_max": {"required": True}}}
    model = quick(rows[["id", "day", "age", "creatinine", "died"]], settings=settings).model
    assert "creatinine_max" in [column.name for column in model.columns]
    found = match_model(model, load_table(rows), read_mapping(None))
    assert "creatinine" in [own.source for own in found] and not any(own.is_open for own in found)


def test_a_validation_refuses_an_absent_column(typed):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"sex": rng.choice(["male", "female"], 80), "died": rng.random(80) < 0.5})
    table["donor_age"] = rng.integers(20, 80, 80)
    with pytest.raises(InputError, match='"bilirubin" is blank in every row'):
        Validation(typed, table, mapping={"columns": {"bilirubin": {"absent": True}}}).check()


def test_an_offer_is_matched_as_it_is_ranked(typed, tmp_path):
    donors, waiting = tmp_path / "donors.csv", tmp_path / "list.csv"
    donors.write_text("id,ABO,Age,dcd\nD1,O,70,no\n")
    waiting.write_text("mrn,blood type,meld,bili,sex,accepts_dcd\nx,A,30,1,male,no\n")
    model, evidence = load_run(typed)
    assert knows_donors(model, evidence)
    mapping = {"columns": {"bilirubin": {"from": "bili"}}}
    asked = MatchSettings(), read_mapping(mapping)
    tables = load_table(donors), load_table(waiting)
    found = match_offer(model, evidence, (donors, waiting), tables, *asked)
    sources = {side: [own.source for own in listed] for side, listed in found.columns.items()}
    assert sources == {"donor": ["Age"], "recipient": ["bili", "sex"], "pair": []}
    assert found.roles["blood_group"] == ["blood type"] and found.roles["id"] == ["mrn"]
    assert found.limits == {"accepts_dcd": ("accepts", "dcd")}
    assert match(typed, donors, waiting, mapping=mapping).table.survival.tolist() == [0.5]
    names = [own.name for own in donor_details(model, evidence, waiting, *asked)]
    assert names[:4] == ["donor_id", "donor_blood_group", "donor_age", "donor_dcd"]


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return [("run.zip", io.BytesIO(content.getvalue()))]


def test_only_the_model_is_taken_from_a_zip(typed, tmp_path):
    saved = load_model(typed).to_json()
    members = {"run/model.json": saved, "run/calculator.html": "<b>", "../beside.txt": "x"}
    assert receive_model(zipped(**members), tmp_path / "sent" / "one").title == "Invented"
    assert [path.name for path in (tmp_path / "sent").rglob("*.*")] == ["model.json"]


def test_nothing_is_kept_of_what_is_no_model(typed, tmp_path, monkeypatch):
    saved = load_model(typed).to_json()
    monkeypatch.setattr(model_copies, "LARGEST", len(saved.encode()))
    for files, cause in [
        (zipped(**{"report.html": "x"}), "holds no model.json"),
        (zipped(**{"model.json": saved + " "}), "larger than the limit"),
        ([("run.zip", io.BytesIO(b"PK broken"))], "cannot be unpacked"),
        ([("model.json", io.BytesIO(b'{"format": 2}'))], "not a model file"),
        ([("card.pdf", io.BytesIO(b"%PDF"))], "not a model's file"),
        ([(name, io.BytesIO(saved.encode())) for name in ("a.json", "b.json")], "second model"),
    ]:
        with pytest.raises(InputError, match=cause):
            receive_model(files, tmp_path / "sent")
        assert not (tmp_path / "sent").exists()


def test_the_path_in_a_typed_model_is_never_followed(typed, tmp_path):
    saved = load_model(typed).to_json()
    (tmp_path / "model.json").write_text(saved)
    text = f'derived_from = "{tmp_path.as_posix()}"\n{TYPED}'.encode()
    with pytest.raises(InputError, match="Choose both together"):
        receive_model([("copy.toml", io.BytesIO(text))], tmp_path / "sent")
    both = [("copy.toml", io.BytesIO(text)), ("model.json", io.BytesIO(saved.encode()))]
    (tmp_path / "model.json").unlink()
    assert receive_model(both, tmp_path / "sent").title == "Invented"
    assert is_self_contained(tmp_path / "sent")
    model_file(tmp_path / "sent").write_bytes(text)
    assert not is_self_contained(tmp_path / "sent")
