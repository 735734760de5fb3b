"""A column that is wrong as a whole stops a model's use. Sicker patients and other names do not."""

import json
import tomllib

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, load_model
from graftwise.api.validate import Validation
from graftwise.modelfile.shifts import piles

LOGISTIC = {"models": {"run": [], "deliver": "logistic"}}


def cohort(n=400, seed=0):
    """Simulated. The model is told no unit, and knows nothing of q1, q2 and q3."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "bilirubin": rng.lognormal(0.3, 0.6, n).round(1),
            "crp": rng.lognormal(3.5, 0.9, n).round(),
            "smoker": rng.integers(0, 2, n),
            "q1": rng.uniform(0, 70, n).round(),  # a percentage
            "q2": rng.uniform(20, 80, n).round(),  # years
            "q3": rng.choice(5, n, p=[0.4, 0.3, 0.15, 0.1, 0.05]),  # a count
            "ward": rng.choice(["ICU", "medical", "surgical"], n),
            "oedema": rng.choice(3, n),
        }
    )
    return frame.assign(died=(rng.random(n) < 0.1 + 0.4 * frame.smoker).astype(int))


@pytest.fixture(scope="module")
def model(quick):
    columns = {
        "q2": {"label": "Years of exposure"},
        "q3": {"type": "number"},
        "oedema": {"levels": {"0": "none", "1": "slight", "2": "marked"}},
    }
    return quick(cohort(), settings=LOGISTIC | {"columns": columns}).model


@pytest.fixture(scope="module")
def first_format(model, tmp_path_factory):
    content = json.loads(model.to_json()) | {"format": 1}
    for column in content["columns"]:
        del column["sizes"], column["piles"]
    (file := tmp_path_factory.mktemp("first") / "model.json").write_text(json.dumps(content))
    return load_model(file)


NEW = cohort(100, seed=1)
CHANGES = {
    "bilirubin": NEW.bilirubin * 17.1,
    "crp": NEW.crp / 10,
    "smoker": NEW.smoker + 1,
    "q1": NEW.q1 / 100,
    "q2": NEW.q2 * 365.25,
    "q3": NEW.q3 + 1,
    "ward": NEW.ward.replace({"medical": "Innere", "surgical": "Chirurgie"}),
    "oedema": NEW.oedema + 1,
}


def questions(run):
    with pytest.raises(InputError) as stopped:
        run()
    assert stopped.value.questions, stopped.value
    return stopped.value.questions


def answered(answer):
    """The mapping that an answer gives, which must be what typing it in a file gives."""
    answer.write_to(mapping := {})
    for setting in answer.settings:
        line, _, table = str(setting).partition(" under ")
        assert setting.words or tomllib.loads(f"{table}\n{line}") == mapping
    return mapping


@pytest.mark.parametrize("which", ["model", "first_format"])
@pytest.mark.parametrize("name", CHANGES)
def test_a_changed_column_stops_and_an_answer_mends_it(name, which, request):
    model, changed = request.getfixturevalue(which), NEW.assign(**{name: CHANGES[name]})
    (question,) = questions(lambda: model.predict(changed))
    assert question.column == name
    risks = [
        model.predict(changed, mapping=answered(answer)).risk
        for answer in question.answers
        if answer.settings
    ]
    # Nothing shows which of two foreign words is which level.
    np.testing.assert_allclose(risks[name == "ward"], model.predict(NEW).risk, rtol=1e-4)
    assert not risks[-1].equals(risks[0])  # as they are


def test_predict_and_validate_ask_the_same_and_all_at_once(model):
    changed = NEW.assign(**CHANGES)
    asked = questions(lambda: model.predict(changed))
    assert {question.column for question in asked} == set(CHANGES)
    assert questions(Validation(model, changed).run) == asked


@pytest.mark.parametrize(
    ("name", "cell", "heading"),
    [
        ("bilirubin", "12 µmol/L", "bilirubin"),
        ("bilirubin", 12, "Bilirubin (µmol/L)"),
        ("bilirubin", 12, "bilirubin_umol_l"),
        ("q2", "40 months", "q2"),
    ],
)
def test_a_stated_unit_stops_even_one_patient(model, name, cell, heading):
    one = NEW[:1].assign(**{name: cell}).rename(columns={name: heading})
    (question,) = questions(lambda: model.predict(one))
    assert (question.topic, question.column) == ("unit", name)
    if name == "bilirubin":
        found = model.predict(one, mapping=answered(question.answers[0])).risk[0]
        assert found == pytest.approx(model.predict(NEW[:1].assign(bilirubin=12 / 17.1)).risk[0])


def test_a_few_patients_in_a_smaller_unit_stop(model):
    assert questions(lambda: model.predict(NEW[:6].assign(crp=NEW.crp[:6] / 10)))


def test_a_stated_unit_passes_where_the_values_bear_it_out(model):
    stated = NEW.assign(bilirubin=NEW.bilirubin.astype(str) + " mg/dL", q1=NEW.q1.astype(str) + "%")
    assert model.predict(stated).risk.equals(model.predict(NEW).risk)


@pytest.mark.parametrize("name", ["fat", "fat (%)"])
def test_a_model_of_fractions_stops_at_percentages(quick, name):
    frame = cohort()
    model = quick(pd.DataFrame({name: frame.q1 / 100, "died": frame.died}), settings=LOGISTIC).model
    percent = pd.DataFrame({name: ["1%"]})
    (question,) = questions(lambda: model.predict(percent))
    found = model.predict(percent, mapping=answered(question.answers[0])).risk
    assert found.equals(model.predict(pd.DataFrame({name: [0.01]})).risk)
    assert questions(lambda: model.predict(pd.DataFrame({name: NEW.q1})))


@pytest.mark.parametrize(("name", "code"), [("crp", 999), ("q1", 99), ("q2", -1), ("bilirubin", 0)])
def test_a_new_pile_is_asked_about(model, name, code):
    rows = NEW.index % 8 == 0
    piled, blank = (NEW.assign(**{name: NEW[name].mask(rows, value)}) for value in (code, np.nan))
    (question,) = questions(lambda: model.predict(piled))
    missing, real = (model.predict(piled, mapping=answered(a)) for a in question.answers)
    pd.testing.assert_frame_equal(missing, model.predict(blank))
    assert real.note[0] != missing.note[0]


@pytest.mark.parametrize(
    "sicker",
    [
        NEW[:1].assign(bilirubin=40, q3=13),
        NEW[:8].assign(bilirubin=np.linspace(18, 44, 8), smoker=1, oedema=2),
        NEW.assign(bilirubin=np.linspace(19, 41, 100), crp=NEW.crp.clip(upper=200) * 3),
        NEW.assign(q3=np.minimum(NEW.q3 + 3, 6), ward="ICU", q1=NEW.q1 / 3 + 60, q2=NEW.q2 + 15),
        cohort(1000, 2).nlargest(100, "crp"),
    ],
)
def test_sicker_patients_get_their_risks(model, sicker):
    assert model.predict(sicker).risk.notna().all()


def test_common_values_that_look_like_codes_are_no_pile():
    assert not piles(np.array([99.0] * 23 + [100] * 5), (94, 100))  # oxygen saturation
    assert not piles(np.array([0.0] * 48 + [1] * 12 + [*range(2, 42)]), (1, 20))  # nodes


def test_a_very_sick_cohort_is_validated(model, monkeypatch):
    monkeypatch.setattr("graftwise.validation.curves.BOOTSTRAPS", 5)
    sick = NEW.assign(bilirubin=np.linspace(19, 41, 100)).rename(columns=str.upper)
    found = Validation(model, sick, mapping={"analyses": {"subgroups": False}}).run()
    assert (found.rows, found.events) == (100, NEW.died.sum())


def test_names_match_in_any_form_unless_that_is_ambiguous(model):
    names = {"crp": "C.R.P.", "smoker": " SMOKER", "q2": "years_of_exposure", "q1": "Q 1"}
    theirs, expected = NEW.rename(columns=names), model.predict(NEW)
    pd.testing.assert_frame_equal(model.predict(theirs), expected)
    pd.testing.assert_frame_equal(model.predict(NEW.assign(CRP=1)), expected)
    two = theirs.assign(CRP=NEW.crp[::-1].to_numpy())
    (question,) = questions(lambda: model.predict(two))
    first, second = (model.predict(two, mapping=answered(a)).risk for a in question.answers)
    assert first.equals(expected.risk) and not second.equals(first)


def test_a_setting_that_would_do_nothing_is_refused(model):
    for columns, message in (
        ({"crpp": {"multiply": 10}}, 'Did you mean "crp"'),
        ({"ward": {"unit": "same"}}, 'no number "ward"'),
        ({"q1": {"unit": "mg/L"}}, "does not state its own unit"),
    ):
        with pytest.raises(InputError, match=message):
            model.predict(NEW, mapping={"columns": columns})


def test_a_note_on_a_converted_value_says_that_it_was_converted(model):
    theirs = NEW.assign(q2=NEW.q2.mask(NEW.index == 0, 90) / 2)
    found = model.predict(theirs, mapping={"columns": {"q2": {"multiply": 2}}})
    assert '"45" is, once converted, outside the training range' in " ".join(
        map(str, found.iloc[0])
    )


def test_what_is_stored_rests_on_enough_patients(quick):
    frame = cohort(45)[["crp", "died"]].assign(died=[0, 1, 1] * 15)
    frame["crp"] += np.arange(45) / 100
    (column,) = quick(frame[:40], settings=LOGISTIC).model.columns
    assert column.sizes is None  # four patients lie beyond a tenth


@pytest.mark.parametrize(
    ("train", "new", "name"),
    [
        ("base", "bili_umol", "bilirubin"),
        ("crp_train", "smoker_1_2", "smoker"),
        ("crp_train", "crp_mgdl", "crp"),
    ],
)
def test_files_that_once_gave_wrong_risks(shared, quick, train, new, name):
    settings = LOGISTIC | {"data": {"predictors": [name, "creatinine"]}}
    model = quick(shared / f"faults/{train}.csv", settings=settings).model
    (question,) = questions(lambda: model.predict(shared / f"faults/{new}.csv"))
    assert question.column == name
