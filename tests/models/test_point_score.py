import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise import PointScore
from graftwise.errors import CellWarning, InputError


def items(model):
    return {item.variable.name: item for item in model.card_.items}


def risk(model, frame):
    return model.predict_proba(frame)[:, 1]


def outcomes(probability, seed=0):
    return np.random.default_rng([seed, 1]).random(len(probability)) < np.asarray(probability)


@pytest.fixture(scope="module")
def fitted(cohort):
    frame, y, _ = cohort(400)
    return PointScore().fit(frame, y), frame


@pytest.mark.parametrize("seed", range(3))
def test_planted_rules_are_recovered_and_nothing_else(cohort, seed):
    frame = cohort(3000, seed)[0]
    truth = expit(-2.5 + 2.4 * (frame.meld >= 25) + 1.2 * (frame.age < 40) + 1.2 * frame.dialysis)
    model = PointScore(max_points=2).fit(frame, outcomes(truth, seed))
    assert {name: item.bands() for name, item in items(model).items()} == {
        "meld": [("< 25", 0), ("≥ 25", 2)],
        "age": [("< 40", 1), ("≥ 40", 0)],
        "dialysis": [("no", 0), ("yes", 1)],
    }
    assert np.abs(risk(model, frame) - truth).max() < 0.05


def test_a_u_shape_and_a_set_of_levels_are_found(cohort):
    frame = cohort(2000)[0]
    ends, viral = (frame.age < 30) | (frame.age >= 65), frame.cause.isin(["HBV", "HCV"])
    model = PointScore(max_points=1).fit(frame, outcomes(expit(-2.5 + 2 * ends + 2 * viral)))
    assert items(model)["age"].bands() == [("< 30", 1), ("30 to < 65", 0), ("≥ 65", 1)]
    assert items(model)["cause"].bands() == [("NASH, alcohol", 0), ("HBV, HCV", 1)]


def test_a_strong_variable_survives_the_screening_of_a_wide_table():
    x = np.random.default_rng(0).normal(size=(120, 170))
    model = PointScore(max_terms=2, required=["x3"]).fit(x, outcomes(expit(3 * x[:, 99])))
    assert set(items(model)) == {"x3", "x99"}


@pytest.mark.parametrize(("max_terms", "max_points"), [(1, 5), (3, 1), (6, 2), (10, 5)])
def test_limits_on_rules_and_points(cohort, max_terms, max_points):
    frame, y, _ = cohort(300)
    frame = frame.dropna()
    card = PointScore(max_terms, max_points).fit(frame.drop(columns="cause"), y[frame.index]).card_
    steps = np.abs(np.concatenate([np.diff(item.points) for item in card.items]))
    assert max_terms / 2 < len(steps) == card.terms <= max_terms
    assert set(steps) <= set(range(1, max_points + 1))
    assert all(min(item.points) == 0 for item in card.items)


def test_max_variables_and_required(cohort):
    frame, y, _ = cohort(400)
    few = PointScore(max_variables=2).fit(frame, y)
    assert len(items(few)) == 2 < few.card_.terms
    assert "noise" not in items(few)
    forced = PointScore(max_variables=2, required=["noise"]).fit(frame, y)
    assert set(items(forced)) == {"meld", "noise"}


def test_a_dip_in_a_rising_trend_is_not_followed(cohort):
    frame = cohort(400)[0][["meld", "albumin"]]
    y = outcomes(
        np.select([frame.meld < 15, frame.meld < 23, frame.meld < 31], [0.1, 0.6, 0.2], 0.8)
    )
    assert np.diff(items(PointScore().fit(frame, y))["meld"].points).min() > 0


def test_points_never_fall_in_any_resample_though_the_top_band_dips(cohort):
    frame = cohort(400)[0][["meld", "albumin"]]
    y = outcomes(np.select([frame.meld < 15, frame.meld < 33], [0.1, 0.8], 0.4))
    assert np.diff(items(PointScore().fit(frame, y))["meld"].points).min() < 0
    rng, grid = np.random.default_rng(0), pd.DataFrame({"meld": range(45), "albumin": 3.0})
    for _ in range(12):
        rows = rng.choice(400, 250, replace=False)
        model = PointScore(directions={"meld": "up", "albumin": "down"})
        found = items(model.fit(frame.iloc[rows], y[rows]))
        assert np.diff(found["meld"].points).min() > 0
        assert "albumin" not in found or (np.diff(found["albumin"].points) < 0).all()
        assert np.diff(risk(model, grid)).min() >= 0


def test_a_direction_holds_against_the_data(cohort):
    frame, y, _ = cohort(400)
    against = {"meld": "down", "dialysis": "down"}
    found = items(PointScore(directions=against, required=["meld"]).fit(frame, y))
    assert np.diff(found["meld"].points).max() < 0
    assert "dialysis" not in found


def test_only_the_users_cut_points_are_used(cohort):
    frame, y, _ = cohort(600)
    model = PointScore(cut_points={"meld": [28.5, 17, 900]}).fit(frame, y)
    assert items(model)["meld"].cuts == (17, 28.5)


def test_the_printed_card_gives_the_risk_on_under_and_over_every_cut(fitted):
    model, frame = fitted

    def holds(label, value):
        if not isinstance(value, float):
            return {True: "yes", False: "no"}.get(value, value) in label.split(", ")
        low, _, high = label.replace("≥", "").replace("to", "").partition("<")
        return float(low.strip() or "-inf") <= value < float(high or "inf")

    base = frame.dropna().astype({"meld": float, "age": float}).to_dict("records")[0]
    patients = []
    for name, item in items(model).items():
        assert all(cut == float(f"{cut:.2g}") for cut in item.cuts)
        edges = [np.nextafter(cut, cut + side) for cut in item.cuts for side in (-1, 0, 1)]
        patients += [base | {name: float(v)} for v in edges + [-1e9, 1e9] * bool(edges)]
    assert len(patients) > 15
    for patient, given in zip(patients, risk(model, pd.DataFrame(patients)), strict=True):
        lines = [
            [band.points for band in item.bands() if holds(band.label, patient[name])]
            for name, item in items(model).items()
        ]
        assert all(len(line) == 1 for line in lines)
        assert given == pytest.approx(
            expit(model.card_.risk_map.intercept + model.card_.risk_map.scale * np.sum(lines))
        )


def test_a_scored_blank_gets_the_points_that_it_means(cohort):
    frame = cohort(600)[0]
    model = PointScore(preparation={"scored_blanks": ["albumin"]}).fit(
        frame, outcomes(np.where(frame.albumin.isna(), 0.8, 0.15))
    )
    albumin = items(model)["albumin"]
    assert albumin.blank > max(albumin.points)
    assert risk(model, frame)[frame.albumin.isna()] == pytest.approx(0.8, abs=0.1)


def test_an_unlearned_blank_counts_as_typical_and_not_as_low_risk(fitted):
    model, frame = fitted
    meld = items(model)["meld"]
    assert meld.blank is None
    assert meld.typical == pytest.approx(meld.score(frame.meld.to_numpy(float)).mean())
    low, blank, high = (risk(model, frame.assign(meld=value)) for value in (6, np.nan, 40))
    assert ((low < blank) & (blank < high)).all()


def test_an_unseen_level_is_named_and_scored_as_blank(fitted):
    model, frame = fitted
    with pytest.warns(CellWarning, match=r'cause: 3 cells .*"Wilson" \(3\)'):
        unseen = risk(model, frame[:3].assign(cause="Wilson"))
    assert (unseen == risk(model, frame[:3].assign(cause=None))).all()


def test_only_the_cards_columns_are_needed(cohort):
    frame, y, _ = cohort(300)
    model = PointScore(max_terms=1).fit(frame, y)
    assert (risk(model, frame[list(items(model))]) == risk(model, frame)).all()


def test_separation_gives_no_certainty(cohort):
    frame = cohort(200)[0]
    risks = risk(PointScore().fit(frame, frame.dialysis), frame)
    assert 1e-4 < risks[~frame.dialysis].max() < 0.05
    assert 0.95 < risks[frame.dialysis].min() < 1 - 1e-4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_terms": 0}, "max_terms is 0. Give a whole number from 1 to 50"),
        ({"max_points": 2.5}, "max_points is 2.5"),
        ({"max_variables": -1}, "max_variables is -1"),
        ({"required": ["MELD"]}, 'required: there is no column "MELD". Did you mean "meld"'),
        ({"required": ["meld", "age"], "max_terms": 1}, "2 variables are required.*room for 1"),
        ({"required": ["site"]}, '"site" must be in the score, but no rule'),
        ({"required": ["age"], "cut_points": {"age": [200]}}, '"age" must be in the score'),
        ({"directions": {"agee": "up"}}, 'directions: .* Did you mean "age"'),
        ({"directions": "up"}, "directions must be a table"),
        ({"cut_points": [15, 25]}, "cut_points must be a table"),
        ({"directions": {"age": "higher"}}, 'Use "up" or "down"'),
        ({"directions": {"age": ["up"]}}, 'Use "up" or "down"'),
        ({"directions": {"cause": "up"}}, "its levels have no order"),
        ({"directions": {"smoker": "up"}}, "its levels have no order"),
        ({"cut_points": {"cause": [1]}}, '"cause" is a category'),
        ({"cut_points": {"age": ["old"]}}, "must be numbers"),
        ({"cut_points": {"age": [np.nan]}}, "must be numbers"),
        ({"cut_points": {"age": range(51)}}, "from 1 to 50 cut-points"),
    ],
)
def test_a_bad_option_is_named(cohort, options, message):
    frame, y, _ = cohort(100)
    smoker = ["no", "yes"] * 38 + [f"quit {k}" for k in "pqrstu"] * 4
    with pytest.raises(InputError, match=message):
        PointScore(**options).fit(frame.assign(site="A", smoker=smoker), y)
