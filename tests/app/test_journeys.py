"""Real files, taken through the screens in Chromium from the upload to the result.

Each result must equal the command line's, on a study file that is written here by hand: the app's
own file would repeat a click that the app misunderstood. The counts are those that the README of
the public data states. `benchmarks/install.py journeys:python3` runs these against a wheel.
"""

import json
import re
import zipfile
from pathlib import Path
from urllib.parse import unquote_plus, urlsplit

import docx
import pandas as pd
import pytest

from graftwise import load_model

QUICK = """
[validation]
folds = 2
repeats = 1
[analyses]
stability = false
sizes = false
subgroups = false
table_one = false
"""
# The app's own words that a table also uses as a heading or a cell.
OWN_WORDS = {"outcome"}


@pytest.fixture
def command(cli):
    def run(*arguments):
        status, out, err = cli(*arguments)
        assert not status, out + err

    return run


@pytest.fixture
def fit(command):
    def run(file, study):
        Path("by-hand.toml").write_text(f"format = 2\ndata.file = '{file}'\n{study}", "utf-8")
        command("fit", "by-hand.toml", "--out", "by-hand", "--jobs", 1)
        return Path("by-hand")

    return run


def upload(user, file):
    user.drop("Drop your table here", file)
    user.press("Continue")


def time_to(user, column, value, time, horizon):
    user.tick("Time to an event")
    user.choose("The column that shows the event", column)
    user.tick(re.compile(rf"^\s*{value}\b"), "Which values are the event?")
    user.choose("The follow-up time", time)
    user.choose("It is in", "days")
    user.type("Horizon 1", horizon)


def death_or_transplant(user, column, value):
    user.type("Its name in words", "death")
    user.choose("The column that shows one, if any", column)
    user.tick(re.compile(rf"^\s*{value}\b"), "Which values?")
    user.type("Its name in words", "transplant")


def run_quickly(user, *comparators):
    """From the Check screen to the zip of the result."""
    assert "There are no questions" in user.read()
    user.follow("Continue")
    for summary in ("More models", "Analyses for the report", "Folds and seed"):
        user.unfold(summary)
    for group in ("Other models to compare", "Further models", "Done where they apply"):
        boxes = user.tab.get_by_role("group", name=group).last.get_by_role("checkbox", checked=True)
        while boxes.count():
            boxes.first.click()
            user.read()
    for label in comparators:
        user.tick(label, "Other models to compare")
    user.type("Folds", 2)
    user.type("Repeats", 1)
    user.press("Run the study")
    return take_zip(user)


def take_zip(user):
    archive = zipfile.ZipFile(user.download("Download the zip"))
    user.look()
    model = next(own for own in archive.namelist() if own.endswith("model.json"))
    return zipfile.Path(archive, model).parent


def same_results(user, ours, theirs):
    """Every figure, model and choice of columns. Gives the results."""
    parts = {
        "results.json": "rows patients events censored rate estimand signal design models existing "
        "gain totals targets overall analyses",
        "model.json": "columns parameters targets threshold groups selection performance",
    }
    for name, keys in parts.items():
        found, wanted = (json.loads((own / name).read_text("utf-8")) for own in (ours, theirs))
        for key in keys.split():
            assert found[key] == wanted[key], f"{key} of {name}"
    assert f"{wanted['performance']['auc']['estimate']:.2f}" in user.read()
    return json.loads((ours / "results.json").read_text("utf-8"))


def assert_private(user, *tables):
    """An address has only the app's words, opaque keys and page numbers."""
    paths = {unquote_plus("{0.path}?{0.query}".format(urlsplit(own))) for own in user.addresses}
    assert len(paths) > 15
    parts = {part.lower() for path in paths for part in re.split(r"[/?&=]", path)}
    texts = {str(own) for t in tables for own in (*t.columns, *t.stack().dropna().unique())}
    assert not parts & {own.strip().lower() for own in texts if own.strip()} - OWN_WORDS


def test_death_on_the_waiting_list_against_meld(user, fit, shared):
    upload(user, file := shared / "data/leipzig_liver/eldd.csv")
    time_to(user, "Deceased", 1, "DaysAtRisk", 90)
    death_or_transplant(user, "LTx", 1)
    assert "654 patients" in user.read() and "Had it 81" in user.read()
    for _ in ("Outcome", "Patients", "Columns"):
        user.press("Continue")
    user.follow("MELD")
    user.press("Add it")
    user.press("Continue")
    ours = run_quickly(user)

    theirs = fit(
        file,
        """
        models.run = ["score"]
        [outcome]
        time = "DaysAtRisk"
        event = "Deceased == 1"
        competing = "LTx == 1"
        horizon = 90
        label = "death"
        competing_label = "transplant"
        [columns]  # the units that were confirmed for MELD
        BILI_S.unit = "µmol/L"
        CRE_S.unit = "µmol/L"
        INR_C.unit = "ratio"
        Age.unit = "years"
        [beat]
        MELD = "meld(bilirubin_umol_l=BILI_S,inr=INR_C,creatinine_umol_l=CRE_S,dialysis=Dialysis)"
        """
        + QUICK,
    )
    results = same_results(user, ours, theirs)
    assert (results["rows"], results["events"], len(results["existing"])) == (654, 81, 1)

    for name in ("report", "calculator", "card"):
        page = user.download(f"Download the {name}").read_bytes()
        assert page == (ours / f"{name}.html").read_bytes() and b"death" in page
    with user.download("Download the manuscript").open("rb") as paper:
        text = " ".join(own.text for own in docx.Document(paper).paragraphs)
    assert "654" in text and "MELD" in text
    sent = load_model(user.download("Download the model file").rename("sent.json"))
    pd.testing.assert_frame_equal(sent.predict(file), load_model(theirs).predict(file))
    assert not (ours / "private").exists() and (theirs / "private").exists()
    assert_private(user, pd.read_csv(file))


def test_a_workbook_of_repeated_tests_two_days_after_admission(user, fit, shared):
    upload(user, file := shared / "data/as_saved/tongji_covid_375.xlsx")
    user.choose("The column that shows the event", "outcome")
    user.tick(re.compile(r"^\s*1\b"), "Which values are the event?")
    user.press("Continue")
    user.choose("The column that names the patient", "PATIENT_ID")
    user.unfold("Several rows for each patient")
    user.tick("At the start")
    assert "375 patients" in user.read() and "Had it 174" in user.read()
    user.tick("At a set time or visit")
    user.type("After the start", 48)
    user.choose("The time of each row", "RE_DATE")
    user.choose("The start, such as admission", "Admission time")
    user.tick("Discharge time", "had the event, died or left")
    user.type("At what moment?", "Two days after admission")
    user.press("Continue")
    assert "Two days after admission" in user.read()
    user.tab.get_by_role("button", name="Untick all").click()
    for name in ("age", "Lactate dehydrogenase", "(%)lymphocyte"):
        user.tick(re.compile(f"^Known then: {re.escape(name)}$"))
    for _ in ("Columns", "Scores"):
        user.press("Continue")
    ours = run_quickly(user, "Logistic regression")

    theirs = fit(
        file,
        """
        data.patient = "PATIENT_ID"
        data.order = "RE_DATE"
        data.start = "Admission time"
        data.left = "Discharge time"
        data.until = "48 hours"
        data.predictors = ["age", "Lactate dehydrogenase", "(%)lymphocyte"]
        outcome = { column = "outcome", event = 1 }
        use.moment = "Two days after admission"
        models.run = ["score", "logistic"]
        """
        + QUICK,
    )
    table = pd.read_excel(file, engine="calamine")
    stays = table.dropna(subset="PATIENT_ID")
    still_in = (stays["Discharge time"] - stays["Admission time"] > pd.Timedelta(days=2)).sum()
    assert 250 < same_results(user, ours, theirs)["rows"] <= still_in < 375
    assert_private(user, table)


def test_a_stata_file_with_leaks_and_questions(user, fit, shared):
    upload(user, file := shared / "data/as_saved/meningitis.dta")
    user.choose("The column that shows the event", "abm")
    user.tick(re.compile(r"^\s*1\b"), "Which values are the event?")
    for _ in ("Outcome", "Patients"):
        user.press("Continue")
    user.look()
    row = user.tab.get_by_role("row").filter(
        has=user.tab.get_by_role("link", name="dx", exact=True)
    )
    assert "likely leak" in row.inner_text()
    user.tick("Known then: subset", on=False)
    for _ in ("Columns", "Scores"):
        user.press("Continue")
    assert "2 questions to answer" in user.read()
    for _ in range(2):
        user.press("No, leave these out")
    ours = run_quickly(user)

    asked = "lpgap gram culture bloodclt morelabs cie "
    asked += "bloodgl2 gl2 pr2 reds2 whites2 polys2 lymphs2 monos2 others2"
    theirs = fit(
        file,
        f"""
        data.drop = {asked.split()}
        columns.subset.known_at_prediction = false
        outcome = {{ column = "abm", event = 1 }}
        models.run = ["score"]
        """
        + QUICK,
    )
    results = same_results(user, ours, theirs)
    used = {own["name"] for own in results["columns"] if not own["left_out"]}
    leaks = f"{asked} dx compns daysrx offrx lptodc subset".split()
    assert "gl" in used and used.isdisjoint(leaks)
    assert (results["rows"], results["events"]) == (581 - 80, 217)
    assert_private(user, pd.read_stata(file))


def test_a_card_is_edited_validated_and_used(user, fit, command, shared):
    lacking = ["ascites", "hepato", "spiders", "chol", "copper", "alk.phos", "ast", "trig"]
    upload(user, file := shared / "data/pbc/pbc.csv")
    time_to(user, "status", 2, "time", 1826)
    death_or_transplant(user, "status", 1)
    user.press("Continue")
    user.choose("Add a condition", "trt")
    user.choose("Comparison", "not blank")
    user.choose("The column that names the patient", "id")
    assert "312 patients" in user.read() and "Had it 85" in user.read()
    user.press("Continue")
    for name in ("trt", *lacking):
        user.tick(re.compile(f"^Known then: {name}$"), on=False)
    for _ in ("Columns", "Scores"):
        user.press("Continue")
    ours = run_quickly(user)
    theirs = fit(
        file,
        f"""
        data.patient = "id"
        data.drop = {["trt", *lacking]}
        filters.trial = "not missing(trt)"
        models.run = ["score"]
        [outcome]
        time = "time"
        time_unit = "days"
        event = "status == 2"
        competing = "status == 1"
        horizon = 1826
        label = "death"
        competing_label = "transplant"
        """
        + QUICK,
    )
    assert same_results(user, ours, theirs)["events"] == 85

    user.follow("Work on the card")
    user.unfold(re.compile("^bili", re.IGNORECASE))
    cuts = next(own.cuts for own in load_model(theirs).card.items if own.variable.name == "bili")
    user.type("Cut-point 1", moved := round(cuts[0] + 0.2, 1))
    user.press("Change it")
    user.press("Save as a new run")
    user.follow("See its result")
    command(
        "edit", theirs, "--cuts", "bili=" + ",".join(map(str, (moved, *cuts[1:]))), "--out", "b"
    )
    same_results(user, take_zip(user), Path("b"))

    user.follow("Use this model")
    model = user.tab.url
    user.press("Validate on another table")
    user.drop("Drop the table here", file)
    user.follow("Continue")
    user.choose("Add a condition", "trt")
    user.choose("Comparison", "blank")
    user.press("Validate the model")
    Path("outside.toml").write_text('filters.outside = "missing(trt)"')
    command("validate", "b", file, "--map", "outside.toml", "--out", "outside")
    results = same_results(user, take_zip(user), Path("outside"))
    assert (results["rows"], results["events"]) == (106, 30)

    table = pd.read_csv(file)
    table[table.trt.isna()].drop(columns=["time", "status"]).to_csv("new.csv", index=False)
    user.tab.goto(model)
    user.press("Score new patients")
    user.drop("Drop the table here", "new.csv")
    user.follow("Continue")
    user.press("Score the patients")
    risks = user.download("Download the risks")
    user.look()
    command("predict", "b", "new.csv", "--out", "risks.csv")
    assert risks.read_bytes() == Path("risks.csv").read_bytes()
    assert len(pd.read_csv(risks).risk_high.dropna()) == 106
    assert_private(user, table)


def test_a_kidney_is_offered(user, fit, command, shared):
    upload(user, file := shared / "data/kidney_uk/kidneytx.csv")
    time_to(user, "tcens", 1, "tsurv", 365)
    user.choose("Unit of horizon 2", "days")
    user.type("Horizon 2", 1000)
    user.type("Its name in words", "graft failure")
    user.unfold("Follow a published method")
    user.tick("Graft survival and donor matching")
    user.tick("Deliver the points card")
    for name in ("dage", "dtype"):
        user.tick(name, "The donor's columns")
    user.tick("cit", "Columns of the pair")
    user.choose("The centre's column", "centre")
    user.press("Continue")
    user.choose("The column that names the patient", "patient")
    for _ in ("Patients", "Columns", "Scores"):
        user.press("Continue")
    ours = run_quickly(user)
    theirs = fit(
        file,
        """
        recipe = "graft-survival"
        data.patient = "patient"
        data.centre = "centre"
        models = { run = ["score"], deliver = "score" }
        [outcome]
        time = "tsurv"
        time_unit = "days"
        event = "tcens == 1"
        horizon = [365, 1000]
        main = 365
        label = "graft failure"
        """
        + QUICK
        + 'allocation = { donor = ["dage", "dtype"], pair = ["cit"] }',
    )
    results = same_results(user, ours, theirs)
    assert (results["rows"], results["events"]) == (1439, 138)

    # Real recipients, with invented names, blood groups and scores: the table has none.
    table = pd.read_csv(file)
    waiting = table.loc[:3, ["rage", "diab", "cit"]].assign(
        id=["Ames", "Bose", "Cruz", "Diaz"],
        blood_group=["O", "A", "AB", "A"],
        meld=[35, 21, 30, 12],
    )
    waiting.to_csv("list.csv", index=False)
    Path("donor.csv").write_text("id,blood_group,dage,dtype\nD417,A,67,1\n")
    user.follow("Use this model")
    user.press("Rank for a donor")
    user.drop("Drop the waiting list here", "list.csv")
    user.drop("Or drop a donor file here", "donor.csv")
    user.follow("Continue")
    user.press("Rank the list")
    offer = user.download("Download")
    user.look()
    assert "Cruz is chosen" in user.read()
    command("match", theirs, "--donor", "donor.csv", "--waitlist", "list.csv", "--out", "offer")
    assert offer.read_bytes() == Path("offer/offer.csv").read_bytes()
    assert pd.read_csv(offer).set_index("candidate").decision["Ames"] == "excluded"
    assert_private(user, table, waiting, pd.read_csv("donor.csv"))
