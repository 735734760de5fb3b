"""Codes with labels: pages show the label, and formulas, events and new tables take either."""

import tomllib

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from graftwise import InputError, Study, load_model, read_table
from graftwise.api.validate import Validation
from graftwise.intake.event_name import event_name

OEDEMA = {0: "none", 0.5: "slight", 1: "marked"}
SMOKER = {1: "no", 2: "yes"}
CAUSE = {1: "viral", 2: "alcohol", 3: "biliary"}
STATUS = {1: "alive", 2: "dead"}
LABELS = {"oedema": OEDEMA, "smoker": SMOKER, "cause": CAUSE, "status": STATUS}
COLUMNS = {name: {"levels": levels} for name, levels in LABELS.items()}
COLUMNS["cause"]["ordered"] = False


@pytest.fixture(scope="module")
def coded():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.choice(list(own), 400) for name, own in LABELS.items()})
    frame["age"] = rng.normal(55, 10, 400).round(1)
    odds = -3 + 2.5 * frame.oedema + 1.2 * (frame.smoker == 2) + 2 * (frame.cause == 2)
    return frame.assign(status=1 + (rng.logistic(size=400) < odds))


def worded(frame):
    return frame.assign(**{name: frame[name].map(own) for name, own in LABELS.items()})


@pytest.fixture(scope="module")
def sav(coded, tmp_path_factory):
    path = tmp_path_factory.mktemp("spss") / "cohort.sav"
    pyreadstat.write_sav(coded.astype(float), path, variable_value_labels=LABELS)
    return path


@pytest.fixture(scope="module")
def fitted(quick, coded):
    required = {name: COLUMNS[name] | {"required": True} for name in ("oedema", "cause")}
    settings = {"columns": COLUMNS | required | {"smokes": {"required": True}}}
    return quick(
        coded, "status", drop="smoker", settings=settings | {"derived": {"smokes": "smoker - 1"}}
    )


@pytest.mark.parametrize(
    "formula",
    [
        "oedema == 1",
        "oedema >= 0.5",
        "smoker == 1",
        "cause in [1, 3]",
        "cause > 1",
        "cause == smoker",
        "2 * oedema + smoker",
        "coalesce(smoker, smoker) == 1",
        "same == 1",
        "meld(bilirubin_mg_dl = 2, inr = 1.2, creatinine_mg_dl = cause, dialysis = smoker - 1)",
    ],
)
def test_a_formula_written_with_codes_means_what_it_did_without_labels(coded, sav, formula):
    def computed(data, columns):
        settings = {"derived": {"same": "smoker", "x": formula}, "columns": columns}
        return Study(data, "status", event=2, settings=settings).check().table.frame["x"].tolist()

    unlabelled = computed(coded, {})
    assert len(set(unlabelled)) > 1
    assert computed(coded, COLUMNS) == computed(worded(coded), COLUMNS) == unlabelled
    assert computed(sav, {}) == unlabelled


def test_a_formula_takes_labels_too(coded):
    filters = {"Kept": 'oedema >= "slight" and cause != "viral" and smoker'}
    check = Study(coded, "status", settings={"columns": COLUMNS, "filters": filters}).check()
    assert len(check.cohort.positions) == len(
        coded.query("oedema > 0 and cause > 1 and smoker == 2")
    )


@pytest.mark.parametrize("event", [None, 2, "2", "Dead"])
def test_the_event_is_a_code_or_a_label_or_is_seen_in_the_labels(coded, sav, event):
    for data, columns in ((coded, COLUMNS), (sav, {})):
        check = Study(data, "status", event=event, settings={"columns": columns}).check()
        assert not check.questions and check.cohort.outcome.label == "death"
        assert check.cohort.sample.y.sum() == (coded.status == 2).sum()


def test_the_card_shows_labels_and_takes_codes_labels_or_a_labelled_file(fitted, coded, sav):
    lines = {item.variable.name: item for item in fitted.model.card.items}
    assert lines["oedema"].variable.levels == ("none", "slight", "marked")
    assert lines["oedema"].variable.ordered and not lines["cause"].variable.ordered
    assert max(lines["cause"].bands(), key=lambda band: band.points).label == "alcohol"
    risks = fitted.model.predict(coded).risk
    assert risks.notna().all()
    for other in (worded(coded), sav):
        assert fitted.model.predict(other).risk.tolist() == risks.tolist()


def test_a_value_that_is_no_code_is_not_scored(fitted, coded):
    found = fitted.model.predict(coded.assign(smoker=coded.smoker.mask(coded.index == 0, 0)))
    assert np.isnan(found.risk[0]) and "1 = no, 2 = yes" in found.note[0]


def test_a_validation_takes_codes_or_labels(fitted, coded):
    by_code, by_label = (Validation(fitted.model, own).run() for own in (coded, worded(coded)))
    assert by_code.events == by_label.events == (coded.status == 2).sum()
    assert by_code.models["score"].auc.estimate == by_label.models["score"].auc.estimate > 0.75


def test_labels_survive_the_run_folder(fitted, coded, tmp_path):
    run = fitted.save(tmp_path / "run")
    saved = tomllib.loads((run / "study.toml").read_text("utf-8"))["columns"]
    assert saved["oedema"]["levels"] == {"0": "none", "0.5": "slight", "1": "marked"}
    again = Study(run / "study.toml").check().cohort.sample.frame
    assert list(again.cause.cat.categories) == list(CAUSE.values()) and not again.cause.cat.ordered
    assert load_model(run).predict(coded).equals(fitted.model.predict(coded))
    assert ">slight</option>" in (run / "calculator.html").read_text("utf-8")


@pytest.mark.parametrize("levels", [{1: "a", 2: "A"}, {1: "0", 2: "1"}, {1: "", 2: "b"}])
def test_labels_that_could_be_mistaken_are_refused(coded, levels):
    with pytest.raises(InputError, match=r"columns\.smoker\.levels"):
        Study(coded, "status", settings={"columns": {"smoker": {"levels": levels}}})


def test_a_code_with_a_point_is_read_or_explained(tmp_path):
    (table := tmp_path / "t.csv").write_text("id,x\n1,0.5\n2,1\n")
    columns = tomllib.loads('x.levels = {0.5 = "half", 1 = "whole"}')
    assert read_table(table, columns=columns).x.tolist() == ["half", "whole"]
    (study := tmp_path / "s.toml").write_text('columns.x.levels = {0 = "none", 0.5 = "half"}')
    with pytest.raises(InputError, match="code with a point in quotes"):
        Study(study)


@pytest.mark.parametrize(
    ("column", "label", "value", "name"),
    [
        ("abm", "Acute Bacterial Meningitis", "1", "acute bacterial meningitis"),
        ("y", "CMV Disease", "yes", "CMV disease"),
        ("y", "Infection with Candida", "yes", "infection with Candida"),
        ("y", "post-ERCP pancreatitis", "yes", "post-ERCP pancreatitis"),
        ("y", "INCIDENCE OF CHD", "1", "incidence of CHD"),
        ("y", "Did the graft fail?", "yes", "a yes to “Did the graft fail?”"),
        ("Died", None, "1", "death"),
        ("died", None, "0", "died = 0"),
        ("graft", None, "dead", "graft = dead"),
    ],
)
def test_the_event_is_named_for_a_title(column, label, value, name):
    assert event_name(column, label, value) == name
