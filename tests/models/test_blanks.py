"""No model learns from a value's being blank, unless it is asked to. All patients are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

from graftwise import PointScore
from graftwise.errors import InputError
from graftwise.models.catalogue import make_model
from graftwise.settings.catalogue import JOINT_MODELS, MODELS

BRIEF = {
    "symbolic": {"population": 150, "generations": 8, "tuning_rounds": 0},
    "pareto": {"population": 20, "generations": 15},
    "top-forest": {"top": 4},
}
JOINT = [key for keys in JOINT_MODELS.values() for key in keys]
KINDS = [(key, BRIEF.get(key, {})) for key in MODELS if key not in ("majority", *JOINT)]
KINDS.append(("boosting", {"library": "xgboost"}))
every_kind = pytest.mark.parametrize(("key", "options"), KINDS)
UNTESTED = ["lactate", "base_deficit", "culture", "ticked"]


def ward(rows, seed, effect=0.0, untested=3.0):
    """Tests that are left out for 40% of patients, who then have `untested` more log-odds.

    Lactate is skewed, and closely related to a value that is blank with it and one that never is.
    """
    rng = np.random.default_rng(seed)
    shock, blank = rng.normal(size=rows), rng.random(rows) < 0.4
    frame = pd.DataFrame(
        {
            "lactate": np.exp(shock).round(2),
            "base_deficit": (shock + 0.3 * rng.normal(size=rows)).round(2),
            "pulse": (90 + 15 * (shock + 0.3 * rng.normal(size=rows))).round(),
            "culture": rng.choice(["none", "rods", "cocci"], rows, p=[0.4, 0.3, 0.3]),
            "ticked": "yes",
            "age": rng.integers(20, 80, rows),
        }
    )
    odds = -1.5 + untested * blank + effect * (frame.culture == "cocci")
    frame.loc[blank, UNTESTED] = np.nan
    return frame, rng.random(rows) < expit(odds)


def risk(model, frame):
    return model.predict_proba(frame)[:, 1]


@every_kind
def test_where_only_being_blank_predicts_no_model_does(key, options):
    new, outcome = ward(3000, 9)
    models = [make_model(key, {}, options).fit(*ward(600, seed)) for seed in range(3)]
    risks = [risk(model, new) for model in models]
    assert roc_auc_score(outcome, new.lactate.isna()) > 0.8
    # A blank takes one fill, whose rank among risks that are all noise is a matter of luck.
    assert np.mean([roc_auc_score(outcome, own) for own in risks]) == pytest.approx(0.5, abs=0.12)
    blank = new.lactate.isna()
    gaps = [own[blank].mean() - own[~blank].mean() for own in risks]
    assert abs(np.mean(gaps)) < 0.05  # their true risks are 82% and 18%


@every_kind
def test_where_the_value_predicts_too_it_alone_is_learned(key, options):
    model = make_model(key, {}, options).fit(*ward(900, 0, effect=2.5))
    known = ward(300, 9)[0].dropna()
    none, cocci = (risk(model, known.assign(culture=level)).mean() for level in ("none", "cocci"))
    assert cocci > none + 0.15
    blank = risk(model, known.assign(**dict.fromkeys(UNTESTED, np.nan))).mean()
    assert none - 0.1 < blank < cocci


@pytest.mark.parametrize("key", ["score", "symbolic", "logistic", "forest", "boosting"])
@pytest.mark.parametrize("scored", [True, ["ticked"], ["lactate"]])
def test_a_blank_is_scored_where_that_is_asked(key, scored):
    known = {"preparation": {"scored_blanks": scored}}
    model = make_model(key, known, BRIEF.get(key, {})).fit(*ward(400, 0))
    new, outcome = ward(1000, 9)
    assert (
        roc_auc_score(outcome, risk(model, new)) > roc_auc_score(outcome, new.ticked.isna()) - 0.04
    )
    named = UNTESTED if scored is True else scored
    assert {v.name for v in model.variables_ if v.blanks} <= set(named)


def test_a_misspelt_column_of_scored_blanks_is_named():
    with pytest.raises(InputError, match=r'no column "Lactate". Did you mean "lactate"'):
        PointScore(preparation={"scored_blanks": ["Lactate"]}).fit(*ward(100, 0))


@pytest.mark.parametrize("impute", ["shapiro", "chained"])
@pytest.mark.parametrize("key", ["logistic", "forest"])
def test_a_chosen_imputation_fills_blanks_without_learning_from_them(key, impute):
    known = {"preparation": {"impute": impute, "stable": ["lactate"]}}
    model, new = make_model(key, known, {}).fit(*ward(1500, 0)), ward(1000, 9)[0]
    risks, blank = risk(model, new), new.lactate.isna()
    assert risks[blank].mean() == pytest.approx(risks[~blank].mean(), abs=0.06)
    assert model.design_.imputed == {"lactate", "base_deficit", "culture"}


@pytest.mark.parametrize("seed", range(3))
def test_no_band_of_a_card_stands_for_being_blank(seed):
    frame, y = ward(3000, seed)
    card = PointScore(required=["lactate", "culture"]).fit(frame, y).card_
    assert all(item.blank is None for item in card.items)
    assert card.risk_map.scale * max(item.most for item in card.items) < 0.4  # a blank is worth 3


@pytest.mark.parametrize("smooth", [0.0, 1.0], ids=["exact rules", "taught"])
def test_an_item_that_many_lack_keeps_its_full_points_for_those_who_have_it(smooth):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(0, 2, (6000, 2)), columns=["always", "often_blank"])
    frame["age"] = rng.normal(size=6000)
    y = rng.random(6000) < expit(-1 + 1.2 * (frame.always + frame.often_blank) + smooth * frame.age)
    frame["often_blank"] = frame.often_blank.mask(rng.random(6000) < 0.4)
    model = PointScore(max_points=10).fit(frame, y)
    cases = pd.DataFrame({"always": [0, 1, 0, 0], "often_blank": [0, 0, 1, np.nan], "age": 0.0})
    neither, *others = logit(risk(model, cases))
    assert others - neither == pytest.approx([1.2, 1.2, 0.6], abs=0.2)


def test_the_card_prefers_the_variable_that_most_patients_have():
    rng = np.random.default_rng(0)
    severity = rng.normal(size=1500)
    y = rng.random(1500) < expit(1.5 * severity)
    routine = severity + 0.3 * rng.normal(size=1500)
    frame = pd.DataFrame({"special": severity, "routine": routine})

    def chosen(table):
        return {item.variable.name for item in PointScore().fit(table, y).card_.items}

    assert "special" in chosen(frame)
    frame["special"] = frame.special.mask(rng.random(1500) < 0.6)
    assert chosen(frame) == {"routine"}
    assert "special" in chosen(frame.assign(routine=rng.normal(size=1500)))


@pytest.mark.parametrize("key", ["score", "symbolic", "logistic", "forest", "boosting"])
def test_a_telling_test_that_few_patients_had_is_still_used(key):
    rng, rows = np.random.default_rng(0), 2000
    frame = pd.DataFrame(rng.normal(size=(rows, 2)), columns=["ldh", "noise"])
    y = rng.random(rows) < expit(4 * frame.ldh)
    frame["ldh"] = frame.ldh.mask(rng.random(rows) < 0.85)
    model = make_model(key, {}, BRIEF.get(key, {})).fit(frame, y)
    low, high = risk(model, pd.DataFrame({"ldh": [-1.5, 1.5], "noise": 0.0}))
    assert low < 0.35 and high > 0.65


def test_a_few_blanks_do_not_keep_the_strongest_predictor_off_a_card_of_many_weak_ones():
    def is_kept(seed):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(200, 80))).add_prefix("x")
        y = rng.random(200) < expit(1.1 * frame.x0 - 0.8)
        frame["x0"] = frame.x0.mask(rng.random(200) < 0.15)
        return "x0" in {item.variable.name for item in PointScore().fit(frame, y).card_.items}

    assert sum(map(is_kept, range(20))) >= 19
