import json

import pytest

from graftwise.app import readings

OUTCOME = {"column": "died", "event": "yes"}


@pytest.fixture
def study(served, patients):
    return served.add_study(patients(), outcome=OUTCOME)


def send(served, study, **fields):
    """Each field is given as what it showed and what it now holds."""
    form = {}
    for name, (before, now) in fields.items():
        name = name.replace("share_", "share-")
        form |= {name: now, f"was:{name}": json.dumps(before)}
    return served.post(f"{study.url}/run", form)


def test_each_option_reaches_the_study(served, study):
    usual = ["logistic", "forest", "boosting"]
    answer = send(
        served,
        study,
        size=([""], "4"),
        policy=(["youden"], "fixed"),
        share_fixed=(["20"], "12,5 %"),
        models=(usual, ["logistic"]),
        more_models=([], ["lasso"]),
        usual_analyses=(["stability", "sizes"], ["sizes"]),
        further_analyses=([], ["thresholds"]),
        folds=(["5"], "10"),
        seed=(["0"], "7"),
    )
    settings = study.study().settings
    assert settings.models.options("score") == {"max_variables": 4}
    assert (settings.threshold.policy, settings.threshold.at) == ("fixed", 0.125)
    assert settings.models.run == ("score", "logistic", "lasso")
    assert settings.analyses == {"stability": False, "thresholds": True}
    assert (settings.validation.folds, settings.seed) == (10, 7)
    assert "at most 4 items" in answer.text and 'value="12.5"' in answer.text
    send(served, study, models=(["logistic"], usual), more_models=(["lasso"], []))
    assert "run" not in study.content()["models"]
    assert not served.runner.of(study.path)


def test_another_policy_does_not_inherit_a_percentage(served, study):
    send(served, study, policy=(["youden"], "sensitivity"))
    assert study.content()["threshold"] == {"policy": "sensitivity", "at": 0.9}
    send(served, study, policy=(["sensitivity"], "youden"), share_sensitivity=(["90"], "90"))
    assert study.content()["threshold"] == {"policy": "youden"}


def test_a_stale_tab_and_hand_written_options_lose_nothing(served, patients):
    analyses = {"holdout": {"test": 0.3}}
    models = {"run": ["score", "svm", "forest"], "score": {"max_points": 3}}
    study = served.add_study(patients(), outcome=OUTCOME, analyses=analyses, models=models, seed=4)
    stale = {"seed": (["0"], "0"), "further_analyses": (["holdout"], [])}
    page = send(served, study, models=(["logistic", "forest"], ["logistic"]), **stale).text
    assert study.content()["models"] == models | {"run": ["score", "svm"]}
    assert (study.content()["analyses"], study.content()["seed"]) == (analyses, 4)
    assert "Set in the study file, and kept: Single split" in page


def test_what_a_recipe_asks_for_can_be_turned_off(served, patients):
    study = served.add_study(patients(), outcome=OUTCOME, recipe="candidemia")
    send(served, study, further_analyses=(["thresholds"], []), policy=(["true-skill"], "youden"))
    settings = study.study().settings
    assert (settings.analyses["thresholds"], settings.threshold.policy) == (False, "youden")


@pytest.mark.parametrize(
    ("name", "text"), [("folds", "1"), ("seed", "<b>"), ("share-fixed", "nan"), ("repeats", "²")]
)
def test_a_bad_option_is_kept_beside_its_field_and_nothing_runs(served, study, name, text):
    before = study.file.read_text()
    answer = served.post(f"{study.url}/run", {name: text, "policy": "fixed", "start": "yes"})
    assert answer.status_code == 422 and f'id="{name}-error"' in answer.text
    assert f'value="{text.replace("<b>", "&lt;b&gt;")}"' in answer.text
    assert study.file.read_text() == before and not served.runner.of(study.path)


def test_a_study_that_is_not_ready_links_to_its_mend_and_does_not_run(served, patients, tab):
    table = patients().replace({"died": {"yes": "B", "no": "A"}})
    asked = served.add_study(table, outcome={"column": "died"})
    unsuited = served.add_study(patients(), outcome=OUTCOME, models={"run": ["cox"]})
    for study, words in [
        (served.add_study(table), "Choose the outcome"),
        (asked, "Answer it"),
        (unsuited, "untick it"),
    ]:
        tab.goto(f"{study.url}/run")
        tab.get_by_text(words).wait_for()
        assert not tab.locator("button[name=start]:enabled").count()
        served.post(f"{study.url}/run", {"start": "yes"})
        assert not served.runner.of(study.path)


def test_it_says_so_if_every_column_still_counts_as_known(served, study):
    readings.check_of(study)
    assert "unticked no column" in served.get(f"{study.url}/run").text
    with study.editing() as document:
        document["columns"] = {"age": {"known_at_prediction": False}}
    readings.check_of(study)
    text = served.get(f"{study.url}/run").text
    assert "candidate predictors" in text and "unticked no column" not in text
