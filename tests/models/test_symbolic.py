import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss, roc_auc_score

from graftwise.errors import InputError
from graftwise.models.symbolic import SymbolicScore, estimator
from graftwise.models.symbolic.evolution import Size
from graftwise.prepare.preparation import Preparation

small = partial(SymbolicScore, population=300, generations=20, tuning_rounds=0)


def skill(y, risk, rate):
    return 1 - log_loss(y, risk) / log_loss(y, np.full(len(y), rate))


def noise(rows, seed, columns=20):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return frame, rng.random(rows) < 0.33


def test_scikit_learn_conventions(check_conventions):
    check_conventions(SymbolicScore(population=30, generations=4, tuning_rounds=1))


def test_it_recovers_a_planted_equation():
    rng, (frame, _) = np.random.default_rng(1), noise(4000, 0)
    grades = ["alert", "drowsy", "stupor"]
    frame = frame.assign(
        rbc=rng.integers(0, 24, 4000),
        sodium=rng.normal(137, 5, 4000).round(),
        awake=pd.Categorical(rng.choice(grades, 4000), grades, ordered=True),
        cause=rng.choice(["HBV", "HCV", "NASH"], 4000),
    )
    total = 3 * (frame.rbc >= 12) + 2 * (frame.sodium < 136) + 2 * (frame.cause == "HCV")
    truth = expit(-3 + 0.7 * (total + (frame.awake >= "drowsy")))
    model = SymbolicScore(
        population=1000, cut_points={"rbc": [4, 12, 20]}, reference_ranges={"sodium": (136, 145)}
    ).fit(frame, rng.random(4000) < truth)
    assert set(model.full_.terms) == {
        ("rbc", "≥ 12", 3),
        ("sodium", "< 136", 2),
        ("cause", "= HCV", 2),
        ("awake", "≥ drowsy", 1),
    }
    assert np.abs(model.predict_proba(frame)[:, 1] - truth).max() < 0.04
    assert len(model.search_.trials) == 20
    assert all(0 <= rate <= 0.1 for trial in model.search_.trials for rate in trial.rates)


@pytest.mark.parametrize("equation", ["full", "short"])
def test_the_printed_equation_gives_the_predicted_risk(equation, cohort):
    frame, y, _ = cohort(500)
    frame["dialysis"] = np.where(frame.dialysis, "yes", "no")
    model = small(equation=equation, parsimony=0.0, preparation={"scored_blanks": True}).fit(
        frame, y
    )
    text = str(getattr(model, f"{equation}_")).replace("−", "-")
    total = -sum(map(int, re.findall(r"^ +- (\d+)$", text, re.MULTILINE)))
    for points, name, test in re.findall(r"(\d+) × \[(\w+) (.*)\]", text):
        column, (sign, at, *rest) = frame[name], test.split()
        if sign == "is":
            met = column.isna() == (at == "blank")
        elif sign in "=≠":
            met = (column == at) == (sign == "=")
        else:
            met = column >= float(at) if sign == "≥" else column < float(at)
        total += int(points) * (met | (column.isna() & (rest == ["or", "blank"])))
    intercept, scale = map(float, re.search(r"R += (\S+) \+ (\S+) ×", text).groups())
    risk = model.predict_proba(frame)[:, 1]
    assert risk == pytest.approx(expit(intercept + scale * total), abs=2e-4)
    assert risk.mean() == pytest.approx(y.mean())
    assert 1 < len(model.short_.terms) < len(model.full_.terms)
    assert all(a[:2] == b[:2] for a, b in zip(model.short_.terms, model.full_.terms, strict=False))


def test_the_short_equation_keeps_to_its_limit_and_to_the_strongest_rules():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((3000, 12)) < 0.5).add_prefix("x")
    y = rng.random(3000) < expit(-4.5 + X @ np.array([1.5] * 3 + [0.6] * 9))
    model = small(equation="short", max_terms=3).fit(X, y)
    assert {variable.name for variable in model.variables_} == {"x0", "x1", "x2"}
    assert len(model.full_.terms) > 8
    own = roc_auc_score(y, model.predict_proba(X)[:, 1])
    assert roc_auc_score(y, model.training_risk_) == pytest.approx(own, abs=0.02)
    assert model.search_.reduction[-1].validation > own + 0.03


def test_the_short_equation_takes_one_of_two_near_duplicates():
    rng, (frame, _) = np.random.default_rng(1), noise(1500, 0, columns=3)
    frame = frame.rename(columns={"x0": "bilirubin", "x1": "direct_bilirubin"})
    y = rng.random(1500) < expit((frame > 0) @ np.array([2, 1.5, 0.7]) - 2)
    model = small(cut_points={name: [0] for name in frame}, max_terms=2).fit(frame, y)
    assert {term.variable for term in model.full_.terms} == set(frame)
    assert [term.variable for term in model.short_.terms] == ["bilirubin", "x2"]


def test_new_patients_get_close_to_their_true_risk(cohort):
    (frame, y, _), (new, new_y, truth) = cohort(600), cohort(4000, seed=1)
    risk = SymbolicScore().fit(frame, y).predict_proba(new)[:, 1]
    assert roc_auc_score(new_y, risk) > roc_auc_score(new_y, truth) - 0.05
    assert np.abs(risk - truth).mean() < np.abs(y.mean() - truth).mean() / 2


def test_on_noise_the_risk_is_the_rate_and_no_figure_flatters():
    figures = []
    for seed in range(8):
        frame, y = noise(2245, seed)
        model = small().fit(frame[:245], y[:245])
        last, risk = model.search_.reduction[-1], model.predict_proba(frame[245:])[:, 1]
        own = roc_auc_score(y[:245], model.training_risk_)
        figures.append((skill(y[245:], risk, y[:245].mean()), own, last.validation, last.apparent))
    gain, own, validation, apparent = np.mean(figures, axis=0)
    assert gain > -0.003
    assert max(own, validation) < 0.56
    assert apparent > 0.7


def test_folds_keep_a_patients_rows_together():
    rng, patient = np.random.default_rng(0), np.arange(300) // 5
    x, y = rng.normal(size=(60, 30))[patient], (np.arange(60) % 2)[patient]
    assert roc_auc_score(y, small().fit(x, y).training_risk_) > 0.85  # copies give it away
    assert roc_auc_score(y, small().fit(x, y, groups=patient).training_risk_) < 0.7


def test_it_does_not_collapse_on_the_bacteremia_table(shared):
    frame = pd.read_csv(shared / "data/bacteremia/bacteremia.csv").drop(columns="ID")
    y, held = (frame.pop("BloodCulture") == "yes").to_numpy(), np.arange(len(frame)) % 4 == 0
    risk = small().fit(frame[~held], y[~held]).predict_proba(frame[held])[:, 1]
    assert roc_auc_score(y[held], risk) > 0.72
    assert skill(y[held], risk, y[~held].mean()) > 0.07


def test_a_sampled_search_gives_risks_for_the_whole_cohort(cohort, monkeypatch):
    monkeypatch.setitem(estimator.EFFORTS, "default", (Size(300, 20), 800, Size(20, 2), 100))
    frame, _, truth = cohort(6000)
    truth = expit(np.log(truth / (1 - truth)) - 2)
    y = np.random.default_rng(5).random(6000) < truth
    risk = small(tuning_rounds=2).fit(frame, y).predict_proba(frame)[:, 1]
    assert np.polyfit(risk, truth, 1) == pytest.approx([1, 0], abs=0.12)


def test_only_the_seed_matters_and_not_the_order_of_rows_or_columns(cohort):
    frame, y, _ = cohort(200)
    rows = np.random.default_rng(0).permutation(200)
    first = small(tuning_rounds=6).fit(frame, y)
    second = small(tuning_rounds=6).fit(frame.iloc[rows, ::-1], y[rows])
    assert (first.card_, first.search_) == (second.card_, second.search_)
    np.testing.assert_array_equal(first.training_risk_[rows], second.training_risk_)
    assert small(tuning_rounds=6, random_state=1).fit(frame, y).search_ != first.search_


def test_weights_decide_whose_pattern_is_learned():
    x = np.arange(400) % 2
    y = np.where(np.arange(400) < 200, x, 1 - x)  # two halves that contradict each other
    model = small().fit(pd.DataFrame({"x": x}), y, np.repeat([4.0, 1.0], 200))
    risk = model.predict_proba(pd.DataFrame({"x": [0, 1]}))[:, 1]
    assert risk == pytest.approx([0.2, 0.8], abs=0.04)


def test_a_blank_is_not_low_risk():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"crp": rng.uniform(0, 10, 900), "age": rng.uniform(20, 80, 900)})
    frame.loc[:200, "crp"] = np.nan
    y = rng.random(900) < expit(-2 + 2 * ~(frame.crp < 5) + 2 * (frame.age >= 50))
    cuts = {"crp": [5], "age": [50]}
    model = small(cut_points=cuts, preparation={"scored_blanks": True}).fit(frame, y)
    new = pd.DataFrame({"crp": [1, 9, np.nan, 1, 1], "age": [30, 30, 30, np.nan, 70]})
    least, high_crp, no_crp, no_age, old = model.predict_proba(new)[:, 1]
    assert no_crp == pytest.approx(high_crp, abs=0.1)
    assert least + 0.1 < no_age < old - 0.1
    assert {i.variable.name: i.blank is None for i in model.card_.items} == {
        "crp": False,
        "age": True,
    }


def test_directions_and_screening_are_honoured(cohort):
    frame, y, _ = cohort(500)
    model = small(directions={"meld": "down", "age": "up"}, parsimony=0.0).fit(frame, y)
    points = {item.variable.name: np.diff(item.points) for item in model.card_.items}
    assert (points["age"] >= 0).all()
    assert (points.get("meld", np.empty(0)) <= 0).all()
    assert "albumin" in points
    screened = small(preparation=Preparation(max_missing=0.1)).fit(frame, y)
    assert "albumin" not in [variable.name for variable in screened.variables_]


@pytest.mark.parametrize("site", [["A"] * 100, np.arange(100) % 2])
def test_with_nothing_to_learn_the_risk_is_the_rate(site):
    frame = pd.DataFrame({"site": site, "empty": np.nan})
    model = small(tuning_rounds=6).fit(frame, np.arange(100) < 30)
    assert model.card_.items == ()
    assert model.predict_proba(frame)[:, 1] == pytest.approx(0.3)


def test_the_papers_effort_is_the_papers_size():
    frame, y = noise(40, 0, columns=1)
    search = SymbolicScore("paper", subtree_rate=0.1, hoist_rate=0, point_rate=0.02)
    search = search.fit(frame, y).search_
    assert (search.plan.size, search.rates, search.trials) == ((20_000, 100), (0.1, 0, 0.02), [])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"effort": "most"}, 'effort is \'most\'. Choose from "default", "paper"'),
        ({"equation": "long"}, 'Choose from "full", "short"'),
        ({"max_terms": 0}, "max_terms is 0"),
        ({"population": 0}, "population is 0"),
        ({"generations": 2.5}, "generations is 2.5"),
        ({"tuning_rounds": -1}, "tuning_rounds is -1"),
        ({"parsimony": float("nan")}, "parsimony is nan"),
        ({"hoist_rate": 0.2}, "hoist_rate is 0.2. Give a number from 0 to 0.1"),
        ({"cut_points": [1, 2]}, "cut_points must be a table"),
        ({"cut_points": {"cause": [1]}}, '"cause" is a category'),
        ({"directions": {"cause": "up"}}, "levels have no order"),
        ({"reference_ranges": {"albumen": (3, 5)}}, 'no column "albumen".*albumin'),
        ({"reference_ranges": {"albumin": (5, 3)}}, "low and high limits"),
        ({"reference_ranges": {"albumin": "35"}}, "low and high limits"),
    ],
)
def test_a_bad_option_is_named(options, message, cohort):
    frame, y, _ = cohort(100)
    with pytest.raises(InputError, match=message):
        small(**options).fit(frame, y)


def test_screening_keeps_a_required_column(patients):
    frame = patients(200)
    options = {"population": 20, "tuning_rounds": 0, "preparation": {"max_missing": 0.1}}
    for required, gone in ((None, ["crp"]), (["crp"], [])):
        model = SymbolicScore(required=required, **options)
        model.fit(frame.drop(columns="died"), frame.died)
        assert [screened.column for screened in model.screened_] == gone
