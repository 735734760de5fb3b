"""Using a model. Each result is held against the command line's, on the use's own folder."""

import html
import io
import json
import re
import shlex
import shutil
import tomllib
import zipfile

import numpy as np
import pandas as pd
import pytest

from graftwise import load_model
from graftwise.app.keys import field_name

CARD = """
title = "An invented card"
[outcome]
label = "death"
time = "days"
event = "status == 2"
horizon = 365
[columns]
bilirubin = { unit = "mg/dL", cut_points = [2], points = [0, 2] }
sex = { points = { female = 0, male = 1 } }
[risks]
"0 to 1" = 0.2
"2 or more" = 0.5
"""
GRADES = 'grades = ["none", "mild", "severe"]'
OF_DONORS = CARD.replace("[risks]", "donor_age = { cut_points = [60], points = [0, 2] }\n[risks]")
LIST = """Hospital no,Grupo,meld,bilirubin,sex,status,max_donor_age
<b>x</b>,A,30,1,female,7,
y,A,25,3,male,active,
z,B,35,1,male,active,
w,A,39,1,male,active,60
"""


def theirs(n=160):
    """Simulated patients, under other names, units and codes than the card's."""
    rng = np.random.default_rng(0)
    bilirubin = np.exp(rng.normal(0.7, 0.7, n))
    months = rng.exponential(np.where(bilirubin > 2, 15, 50)).round(1) + 0.1
    columns = {"mrn": [f"P{k}" for k in range(n)], "total_bilirubin": (bilirubin * 17.1).round()}
    columns |= {"Geschlecht": rng.choice([1, 2], n), "months": months.clip(max=30)}
    columns |= {"fate": np.where(months < 30, "dead", "alive"), "trial": rng.choice([1, None], n)}
    return pd.DataFrame(columns)


def text(response):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())


def add_model(served, content=CARD, name="card.toml"):
    return served.post("/models", files={"model": (name, content)})


def start(served, kind, table, model=None):
    model = model or add_model(served).url.path
    use = served.post(f"{model}/use", {"kind": kind}).url.path.removesuffix("/files")
    content = table if isinstance(table, str) else table.to_csv(index=False)
    assert served.post(f"{use}/files", files={"table": ("ours.csv", content)}).is_success
    return use


def choose(served, use, fields):
    assert (response := served.post(f"{use}/match", fields)).is_success, text(response)
    return served.get(f"{use}/tried")


def match_the_card(served, use):
    served.post(f"{use}/take", {"take": field_name("take", "bilirubin")})
    choose(served, use, {field_name("from", "sex"): "column:Geschlecht"})
    levels = {"1": "level:male", "2": "level:female"}
    return choose(served, use, {field_name("level", "sex", k): own for k, own in levels.items()})


def click(served, use, page, label):
    key = re.search(rf'name="answer" value="(\w+)">{label}<', page.text)[1]
    assert served.post(f"{use}/answer", {"answer": key}).is_success
    return served.get(f"{use}/tried")


def finish(served, use):
    assert served.post(f"{use}/start").url.path == f"{use}/result"
    job = served.runner.wait(served.runner.everywhere()[-1], 300)
    assert job.state == "done", job.error or job.stored.trace
    return job, served.get(f"{use}/result")


def repeated(cli, monkeypatch, job, page, *more):
    """Run the command that the page gives."""
    monkeypatch.chdir(job.folder)
    command = shlex.split(html.unescape(re.search("<code>(.*)</code>", page.text)[1]))
    assert cli(*command[1:], *more)[0] == 0


def test_a_validation_is_matched_on_screen_and_equals_the_commands(served, cli, monkeypatch):
    use = start(served, "validate", theirs())
    assert "Match bilirubin. Match sex. Say where" in text(served.get(f"{use}/match"))
    assert served.post(f"{use}/start").url.path == f"{use}/match"
    match_the_card(served, use)
    assert "Choose the column that holds" in text(choose(served, use, {"outcome": "time"}))
    choose(served, use, {"column": "fate", "time": "months"})
    page = choose(served, use, {"events": "dead", "time_unit": "months", "new": "yes"})
    click(served, use, page, "They are in µmol/L")
    condition = {"filter0-key": "", "filter0-column": "trial"}
    assert "Finish the condition" in served.post(f"{use}/match", condition).text
    page = choose(served, use, condition | {"filter0-relation": "blank"})
    outside = theirs()[theirs().trial.isna()]
    events = ((outside.fate == "dead") & (outside.months <= 12)).sum()
    assert f"Rows that count {len(outside)} With death (1 year) {events}" in text(page)

    job, page = finish(served, use)
    repeated(cli, monkeypatch, job, page, "--out", "again")
    ours, again = (
        json.loads((own / "results.json").read_text()) for own in (job.out, job.folder / "again")
    )
    assert ours["models"] == again["models"] and ours["external"]["overlap"] == "none"
    assert f"{ours['models']['score']['auc']['estimate']:.2f}" in text(page)
    report = served.get(f"{use}/results/{job.key}/files/report.html")
    assert "sandbox" in report.headers["content-security-policy"]
    sent = served.get(f"{use}/results/{job.key}/downloads/run.zip").content
    assert not [n for n in zipfile.ZipFile(io.BytesIO(sent)).namelist() if "private" in n]
    assert add_model(served, sent, "run.zip").is_success


def test_a_yes_or_no_can_stand_for_the_models_time(served):
    use = start(served, "validate", theirs().assign(days=100))
    match_the_card(served, use)
    choose(served, use, {"outcome": "yes-no", field_name("unit", "bilirubin"): "µmol/L"})
    choose(served, use, {"column": "fate"})
    page = choose(served, use, {"events": "dead"})
    assert f"With death {(theirs().fate == 'dead').sum()}" in text(page)
    assert "Tick the values" in text(choose(served, use, {"column": "Geschlecht"}))
    mapping = served.workspace.path / "validation-1/mapping.toml"
    mapping.write_text(mapping.read_text() + '\n[outcome]\ncolumn = "fate" # mine\ntime = ""\n')
    assert "As already set" in text(choose(served, use, {"outcome": "kept", "new": "yes"}))
    assert "# mine" in mapping.read_text()
    assert "Say where this table records" in text(choose(served, use, {"outcome": "model"}))


def test_risks_equal_the_commands_and_go_out_of_date(served, cli, monkeypatch):
    table = theirs(60)
    table.loc[0, ["mrn", "total_bilirubin"]] = "<i>=1", None
    use = start(served, "score", table)
    click(served, use, match_the_card(served, use), "They are in µmol/L")
    job, page = finish(served, use)
    assert "20% to 50% bilirubin is blank" in text(page) and "<i>" not in page.text
    assert "Page 1 of 2" in text(page) and "P55" in served.get(f"{use}/result?page=2").text
    last = text(served.get(f"{use}/result?page=2&order=risk"))
    assert "20%" in last and "50%" not in last
    repeated(cli, monkeypatch, job, page)
    address = f"{use}/results/{job.key}"
    expected = (job.folder / "risks.csv").read_bytes()
    assert served.get(f"{address}/downloads/risks.csv").content == expected

    choose(served, use, {field_name("multiply", "bilirubin"): "2"})
    assert "no current result" in text(served.get(f"{use}/result"))
    assert "This is an earlier result" in text(served.get(address))
    choose(
        served, use, {field_name("multiply", "bilirubin"): "", field_name("as-is", "sex"): "yes"}
    )
    served.post(f"{use}/files", files={"table": ("ours.csv", table.to_csv(index=False))})
    kept = tomllib.loads((job.folder / "mapping.toml").read_text())["columns"]
    assert kept["bilirubin"]["unit"] == "µmol/L" and "as_is" not in kept["sex"]
    assert "no current result" in text(served.get(f"{use}/result"))

    assert "cannot be undone" in text(served.get(f"{use}/delete")) and job.folder.exists()
    assert "Scored table 1" not in text(served.post(f"{use}/delete")) and not job.folder.exists()


def test_notes_have_labels_and_short_numbers(served):
    card = CARD.replace('{ unit = "mg/dL",', '{ label = "Total bilirubin", unit = "mg/dL",')
    table = "mrn,bilirubin,sex\na,1,male\nb,,male\nc,-1.23456789012345,male\n"
    use = start(served, "score", table, add_model(served, card).url.path)
    assert 'Total bilirubin: "-1.235" (1 row)' in text(served.get(f"{use}/tried"))
    job, page = finish(served, use)
    assert 'Total bilirubin "-1.235" is not plausible' in text(page)
    assert "Total bilirubin is blank" in text(page) and "1.2345" not in page.text
    assert "-1.23456789012345" in pd.read_csv(job.out / "risks.csv").note[2]


def test_a_wrong_entry_is_shown_beside_its_field_and_kept(served):
    use = start(served, "score", theirs(20))
    match_the_card(served, use)
    field = field_name("multiply", "bilirubin")
    page = served.post(f"{use}/match", {field: "much"})
    assert page.status_code == 422 and f'id="{field}-error"' in page.text
    assert 'value="much"' in page.text
    page = choose(served, use, {field_name("from", "bilirubin"): "absent"})
    assert "Scored in full 0 With a range only 20" in text(page)
    assert 'id="header_row-error"' in served.post(f"{use}/reading/table", {"header_row": "x"}).text
    served.post(f"{use}/reading/table", {"header_row": "2"})
    assert "has 19 rows" in text(served.get(f"{use}/files"))
    page = served.post(f"{use}/files", files={"table": ("empty.csv", "")})
    assert "could not be read" in text(page) and str(served.workspace.path) not in page.text
    assert served.get(f"{use}/match").url.path == f"{use}/files"


def test_an_offer_for_a_typed_donor_equals_the_commands(served, cli, monkeypatch):
    use = start(served, "rank", LIST, add_model(served, OF_DONORS).url.path)
    age, group = (field_name("donor", name) for name in ("donor_age", "donor_blood_group"))
    page = served.post(f"{use}/donor", {age: "old"})
    assert f'id="{age}-error"' in page.text and f'id="{group}-error"' in page.text
    served.post(f"{use}/donor", {age: "70", group: "A"})
    assert '"7"' in text(page := served.get(f"{use}/tried")) and "Rank the list" not in page.text
    page = choose(served, use, {field_name("status", "7"): "urgent"})
    assert "no blood group in the waiting list" in text(page)
    assert "Rank the list" in choose(served, use, {"role-blood_group": "Grupo"}).text
    assert 'id="shortlist-error"' in served.post(f"{use}/match", {"shortlist": "0"}).text

    job, page = finish(served, use)
    assert "<b>x</b> is chosen" in text(page) and "<b>x" not in page.text
    repeated(cli, monkeypatch, job, page, "--out", "again")
    table = served.get(f"{use}/results/{job.key}/downloads/offer.csv").content
    assert table == (job.folder / "again" / "offer.csv").read_bytes()
    decisions = pd.read_csv(io.BytesIO(table)).set_index("candidate").decision
    assert decisions[["y", "z", "w"]].tolist() == ["reserve", "excluded", "excluded"]
    served.post(f"{use}/donor", {age: "40", group: "A"})
    assert "no current result" in text(served.get(f"{use}/result"))


def test_a_runs_model_outlives_its_run_and_says_why_it_cannot_rank(served, results, patients):
    stated = {"creatinine": {"unit": "µmol/L", "missing": [-9]}}
    table = patients(30).assign(creatinine=lambda own: own.creatinine * 88.4)
    study = served.add_study(table, columns=stated, data={"simulated": True})
    run = results.save(study.path / "run-1")
    model = re.search(r'href="(/models/\w+)"', served.get("/models").text)[1]
    assert f'href="{model}"' in served.get(study.run_url(run)).text
    page = served.get(model)
    assert "every donor would look alike" in text(page) and f"{study.url}/outcome" in page.text
    assert served.post(f"{model}/use", {"kind": "rank"}).url.path == model
    assert served.post(f"{model}/delete").status_code == 404

    use = served.post(f"{model}/use", {"kind": "score"}).url.path.removesuffix("/files")
    shutil.rmtree(run)
    assert "Simulated data" in served.post(f"{use}/files", {"study": study.key}).text
    folder = served.workspace.path / "scored-table-1"
    found = load_model(folder / "model").predict(table, mapping=folder / "mapping.toml")
    assert found.points.equals(results.model.predict(patients(30)).points)


def test_only_a_model_is_taken_from_an_upload(served, tmp_path):
    (tmp_path / "card.toml").write_text(CARD)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("model.json", load_model(tmp_path / "card.toml").to_json())
        archive.writestr("calculator.html", "planted")
    model = add_model(served, content.getvalue(), "run.zip").url.path
    for name in ("calculator", "card"):
        page = served.get(f"{model}/{name}").text
        assert "An invented card" in page and "planted" not in page
    page = add_model(served, "{", "model.json")
    assert 'id="model-error"' in page.text and "unfinished" not in page.text
    assert served.post(f"{model}/delete").is_success and served.get(model).status_code == 404


def test_grades_are_matched_value_by_value(served):
    graded = CARD.replace('time = "days"\nevent = "status == 2"\nhorizon = 365', GRADES)
    graded = graded.replace("= 0.2", "= [0.4, 0.1]").replace("= 0.5", "= [0.7, 0.3]")
    table = theirs().assign(grade=np.resize(["nil", "slight", "bad", "fatal"], 160))
    use = start(served, "validate", table, add_model(served, graded).url.path)
    match_the_card(served, use)
    choose(served, use, {"outcome": "grades", field_name("unit", "bilirubin"): "µmol/L"})
    assert "Choose the grade that" in text(choose(served, use, {"column": "grade"}))
    places = {"nil": 0, "slight": 1, "bad": 2, "fatal": 2}
    page = choose(served, use, {field_name("grade", k): str(own) for k, own in places.items()})
    assert "Rows that count 160 With" in text(page)
    mapping = tomllib.loads((served.workspace.path / "validation-1/mapping.toml").read_text())
    assert mapping["outcome"]["grades"] == [["nil"], ["slight"], ["bad", "fatal"]]


@pytest.fixture
def look(tab, settled, accessible):
    def at():
        settled(tab)
        accessible(tab)

    return at


def drop(tab, field, name, content):
    tab.locator(field).wait_for(state="attached")
    tab.wait_for_load_state()
    with tab.expect_navigation():
        tab.set_input_files(field, {"name": name, "mimeType": "", "buffer": content.encode()})


def test_an_offer_in_the_browser(tab, look):
    tab.goto("/models")
    look()
    drop(tab, "#model", "card.toml", OF_DONORS)
    look()
    tab.get_by_role("button", name="Rank for a donor").click()
    drop(tab, "#table", "list.csv", LIST.replace(",7,", ",active,"))
    look()
    tab.get_by_role("link", name="Type in the donor").click()
    tab.get_by_label("Blood group").select_option("A")
    tab.get_by_label("donor_age").fill("40")
    look()
    tab.get_by_role("button", name="Continue").click()
    look()
    tab.get_by_label("Candidate's blood group").select_option("Grupo")
    tab.get_by_role("button", name="Rank the list").click()
    tab.get_by_text("w is chosen").wait_for()
    tab.set_viewport_size({"width": 390, "height": 800})
    look()


def test_matching_in_the_browser(served, tab, look, settled):
    tab.goto(start(served, "validate", theirs()) + "/match")
    with tab.expect_navigation():
        tab.get_by_role("button", name="Use “total_bilirubin”").click()
    tab.get_by_label("The column for sex").select_option("Geschlecht")
    tab.get_by_label(re.compile("“1”")).select_option("male")
    tab.get_by_label(re.compile("“2”")).select_option("female")
    tab.get_by_label("As a follow-up time").check()
    tab.get_by_label("says what happened").select_option("fate")
    tab.locator("#events-field").get_by_label("dead").check()
    tab.get_by_label("Follow-up time, or").select_option("months")
    settled(tab)
    tab.get_by_label("Add a condition").select_option("trial")
    tab.get_by_label("Comparison").select_option("blank")
    settled(tab)
    tab.get_by_label("Its unit").select_option("months")
    tab.get_by_role("button", name="They are in µmol/L").wait_for()
    look()
    tab.get_by_role("button", name="They are in µmol/L").click()
    tab.get_by_role("button", name="Validate the model").wait_for()
    assert tab.get_by_label("unit for bilirubin").input_value() == "µmol/L"
    assert str(theirs().trial.isna().sum()) in tab.inner_text(".tally")
