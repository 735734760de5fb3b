"""Repeated rows become one row a patient, from nothing later than the moment of use."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Study, Validation, load_model
from graftwise.intake.decisions import Kind

EVERY = ["first", "last", "min", "max", "mean", "count", "change", "slope"]
DAY_TWO = {"patient": "id", "order": "drawn", "start": "admitted", "until": "48 hours"}
HOUR = pd.Timedelta(hours=1)


def stays(people=150, seed=0):
    """Simulated samples through a stay. Those who die have a lactate that is high, and rises."""
    rng = np.random.default_rng(seed)
    ill = rng.normal(size=people)
    admitted = pd.Timestamp("2021-01-01 08:30") + pd.to_timedelta(
        rng.integers(0, 9000, people), "h"
    )
    hours = rng.integers(10, 700, people)
    each = pd.DataFrame({"id": np.arange(people) + 1001, "age": rng.integers(20, 90, people) * 1.0})
    each = each.assign(admitted=admitted, out=admitted + hours * HOUR, days=hours / 24)
    each["died"] = (ill + rng.normal(size=people) > 0.4).astype(int)
    who = np.repeat(np.arange(people), rng.integers(4, 10, people))
    at = pd.Series(rng.integers(1, 22, len(who))).groupby(who).cumsum().to_numpy()
    rows = each.iloc[who].reset_index(drop=True).assign(drawn=lambda f: f.admitted + at * HOUR)
    lactate = np.exp(0.8 + ill[who] * (0.2 + at / 150) + rng.normal(0, 0.2, len(who))).round(2)
    rows["lactate"] = np.where(rng.random(len(who)) < 0.2, np.nan, lactate.clip(0.3, 20))
    return rows.assign(support=rng.choice(["air", "mask", "tube"], len(who)))


def by_pandas(rows):
    """The same table, with none of the library's code."""
    rows = rows.assign(t=(rows.drawn - rows.admitted) / HOUR / 24).sort_values("t")
    rows = rows[(rows.t <= 2) & (rows.days > 2)]
    found = rows.groupby("id")[["age", "died", "days", "support"]].first()
    known = rows.dropna(subset="lactate").groupby("id")
    for how in EVERY[:6]:
        found[f"lactate_{how}"] = known.lactate.agg(how)
    several = known.size() > 1
    found["lactate_change"] = (found.lactate_last - found.lactate_first).where(several)
    slopes = {k: np.polyfit(g.t, g.lactate, 1)[0] for k, g in known if len(g) > 1}
    found = found.assign(lactate_slope=pd.Series(slopes)).fillna({"lactate_count": 0})
    return found.rename(columns={"lactate_first": "lactate"})


def check(rows, outcome=None, more=None, /, **data):
    settings = {"data": data, "outcome": outcome or {"column": "died"}} | (more or {})
    return Study(rows, settings=settings).check()


def table(found, patient="id"):
    """The predictors, by patient."""
    assert not found.questions
    ids = found.cohort.table.text(patient).iloc[found.cohort.positions].astype(int).to_numpy()
    return found.cohort.sample.frame.set_axis(ids).sort_index()


def same(found, expected):
    pd.testing.assert_frame_equal(
        found, expected[list(found)], check_dtype=False, check_categorical=False, check_names=False
    )


def removed(found):
    return {own.kind: own.evidence.count for own in found.cohort.rows.decisions}


def test_every_summary_is_as_pandas_has_it_whatever_the_order_of_rows():
    rows = stays()
    shuffled = rows.drop(columns="days").sample(frac=1, random_state=0)
    found = check(shuffled, **DAY_TWO, take=EVERY, left="out")
    assert sorted(table(found)) == sorted(by_pandas(rows).drop(columns=["died", "days"]))
    same(table(found), by_pandas(rows))
    assert removed(found)[Kind.LEFT_BY_MOMENT] == rows[rows.days <= 2].id.nunique() > 0
    labels = [found.cohort.label(name) for name in ("age", "lactate", "lactate_max")]
    assert labels == ["age", *(f"{w} lactate in the first 48 hours" for w in ("First", "Highest"))]


@pytest.mark.parametrize("seed", range(4))
def test_the_future_changes_nothing(seed):
    rows, rng = stays(80, seed).drop(columns="days"), np.random.default_rng(seed)
    later = rows.drawn > rows.admitted + 48 * HOUR
    future = rows[later].sample(2 * later.sum(), replace=True, random_state=seed)
    future = future.assign(
        drawn=future.drawn + rng.integers(0, 99, len(future)) * HOUR,
        lactate=rng.uniform(0.5, 15, len(future)).round(2),
        age=future.age + rng.integers(0, 3, len(future)),
        support=rng.choice(["air", "ecmo"], len(future)),
    )
    untimed = future[:20].assign(drawn=pd.NaT)
    was, now = (
        table(check(own, **DAY_TWO, take=EVERY, left="out"))
        for own in (rows, pd.concat([future, untimed, rows[~later]]))
    )
    pd.testing.assert_frame_equal(was, now)


TIMED = {"time": "days", "event": "died == 1", "horizon": 10, "time_unit": "days"}


def test_follow_up_runs_from_the_moment():
    rows = stays().drop(columns="out")
    found, expected = check(rows, TIMED, **DAY_TWO), by_pandas(rows)
    ids = found.cohort.table.text("id").iloc[found.cohort.positions].astype(int)
    np.testing.assert_allclose(found.cohort.sample.follow_up.time, expected.days[ids] - 2)
    assert removed(found)[Kind.NOT_FOLLOWED_AT_MOMENT] == 150 - len(expected)
    np.testing.assert_array_equal(table(found).lactate, expected.lactate_last)


@pytest.mark.parametrize(("unit", "per_day"), [("Day", 1), ("hours", 24), ("minutes", 1440)])
def test_the_moment_is_taken_from_a_time_in_any_unit(unit, per_day):
    rows = stays().drop(columns="out")
    outcome = TIMED | {"horizon": 10 * per_day, "time_unit": unit}
    found = check(rows.assign(days=rows.days * per_day), outcome, **DAY_TWO)
    ids = found.cohort.table.text("id").iloc[found.cohort.positions].astype(int)
    expected = (by_pandas(rows).days[ids] - 2) * per_day
    np.testing.assert_allclose(found.cohort.sample.follow_up.time, expected)


def test_no_moment_is_taken_from_a_time_in_an_unknown_unit():
    with pytest.raises(InputError, match='"cycles" is not a known unit of time'):
        check(stays().drop(columns="out"), TIMED | {"time_unit": "cycles"}, **DAY_TWO)


def test_no_first_value_is_from_after_the_event():
    rows = stays().drop(columns="out")
    after = rows.drawn >= rows.admitted + (24 * rows.days).round() * HOUR
    rows["lactate"] = rows.lactate.mask(~after & (rows.days < 3))
    data = {"patient": "id", "order": "drawn", "take": "first"}
    found = table(check(rows, TIMED, **data, start="admitted"))
    assert rows[after & (rows.days < 3)].lactate.count() > 10
    np.testing.assert_array_equal(found.lactate, rows[~after].groupby("id").lactate.first())
    with pytest.raises(InputError, match="when it starts"):
        check(rows, TIMED, **data)


def test_an_outcome_that_turns_shows_who_had_had_the_event():
    rows = stays(400).drop(columns=["out", "days"])
    turned = rows.groupby("id").cumcount() >= 1 + rows.id % 7
    rows["died"] *= turned
    when = (rows.drawn - rows.admitted)[rows.died == 1].groupby(rows.id).min()
    found = check(rows, **DAY_TWO)
    assert removed(found)[Kind.EVENT_BY_MOMENT] == (when <= 48 * HOUR).sum() > 0
    assert found.cohort.sample.y.sum() == (when > 48 * HOUR).sum()


def test_formulas_filters_and_lists_see_the_one_row():
    rows = stays()
    more = {"derived": {"rise": "lactate_max / lactate"}, "filters": {"Two": "lactate_count >= 2"}}
    data = DAY_TWO | {"take": ["first", "max", "count"], "left": "out"}
    found = table(check(rows, None, more, **data, predictors=["rise", "lactate_max"]))
    expected = by_pandas(rows).query("lactate_count >= 2").eval("rise = lactate_max / lactate")
    assert list(found) == ["lactate_max", "rise"]
    same(found, expected)


def test_bounds_and_codes_for_missing_are_read_row_by_row():
    rows = stays()
    cells = rows.lactate.astype(object).mask(rows.lactate < 1.2, "<1.2").fillna(999)
    found = check(
        rows.assign(lactate=cells), **DAY_TWO, take=["max", "min"], left="out", drop="days"
    )
    expected = by_pandas(rows)
    measured = expected.lactate_max >= 1.2
    np.testing.assert_array_equal(table(found).lactate[measured], expected.lactate_max[measured])
    assert found.cohort.sample.spans["lactate_min"].wide.sum() == (expected.lactate_min < 1.2).sum()


def test_the_questions_lead_to_a_moment_of_use():
    rows = stays().drop(columns="days")
    study = Study(rows, "died")
    (question,) = study.check().questions
    study.answer(question.answers[2])
    (question,) = study.check().questions
    study.answer(question.answers[0])
    data = study.settings.data
    assert (data.until, data.start, data.left) == ("24 hours", "admitted", ("out",))
    assert len(table(study.check())) == rows[rows.out > rows.admitted + 24 * HOUR].id.nunique()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"until": None, "take": "max"}, "very end of a stay"),
        ({"until": "soon"}, "neither a length of time nor a visit"),
        ({"rows": "first"}, "neither take nor until"),
        ({"start": "age"}, "cannot be set against"),
        ({"start": "admited"}, 'no column "admited"'),
        ({"order": "support"}, "each row needs a time"),
        ({"order": "lactate", "start": None, "left": []}, 'unit of "lactate"'),
        ({"until": "90 days"}, "No patient is still followed"),
    ],
)
def test_a_rule_that_cannot_hold_is_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        check(stays(60), **DAY_TWO | {"left": "out"} | changes)


def test_a_date_with_no_time_of_day_may_be_from_its_last_minute():
    rows = stays().drop(columns=["days", "out"]).assign(day=lambda f: f.drawn.dt.normalize())
    found = table(check(rows.drop(columns="drawn"), **DAY_TWO | {"order": "day"}, take="max"))
    surely = rows[rows.day + 24 * HOUR <= rows.admitted + 48 * HOUR]
    np.testing.assert_array_equal(found.lactate, surely.groupby("id").lactate.max())


def redcap_forms(rows):
    """An export with a form that does not repeat, and two that do, each with its own date."""
    base = rows.groupby("id", as_index=False)[["age", "admitted", "out", "died"]].first()
    forms = [
        rows[["id", "drawn", "lactate"]].assign(redcap_repeat_instrument="labs"),
        rows[["id", "support"]].assign(redcap_repeat_instrument="breathing", seen=rows.drawn),
    ]
    forms = [f.assign(redcap_repeat_instance=f.groupby("id").cumcount() + 1) for f in forms]
    return pd.concat([base, *forms]).sort_values("id", kind="stable", ignore_index=True)


def test_repeating_forms_become_one_row():
    rows = stays()
    export = redcap_forms(rows)
    (question,) = check(export).questions
    assert sorted(question.answers[2].settings[-1].value) == ["drawn", "seen"]
    found = check(export, start="admitted", until="2 days", take=["first", "slope"], left="out")
    assert list(table(found)) == ["age", "lactate", "lactate_slope", "support"]
    same(table(found), by_pandas(rows))


def test_a_discharge_that_comes_early_for_most_is_still_after_day_three():
    rows = stays(300)[["id", "age", "lactate", "died"]].groupby("id").head(4)
    events = np.array(["baseline_arm_1", "day_1_arm_1", "day_3_arm_1", "discharge_arm_1"])
    rows["redcap_event_name"] = events[place := rows.groupby("id").cumcount()]
    rows = rows[(rows.id % 3 == 0) | place.isin([0, 3])]
    found = check(rows, patient="id", until="day_3_arm_1", take="max")
    early = rows[(rows.id % 3 == 0) & (rows.redcap_event_name != "discharge_arm_1")]
    np.testing.assert_array_equal(table(found).lactate, early.groupby("id").lactate.max())
    assert removed(found)[Kind.MISSED_VISIT] == 200
    assert found.cohort.label("lactate") == "Highest lactate by day 3"


def test_a_redcap_export_with_events_and_its_dictionary(shared):
    file = shared / "data/as_saved/covican_redcap.csv"
    data = {"dictionary": file.with_name("covican_redcap_dictionary.csv")}
    data |= {"until": "follow_up_visit_da_arm_1", "take": ["last", "change"]}
    data |= {"predictors": ["age", "potassium", "dm"]}
    cohort = check(file, {"column": "copd", "event": 1}, **data).cohort
    raw = pd.read_csv(file)
    each = raw.groupby("record_id").potassium
    change = (each.last() - each.first()).where(each.count() > 1)
    ids = cohort.table.text("record_id").iloc[cohort.positions]
    assert list(cohort.sample.frame) == ["age", "dm", "potassium", "potassium_change"]
    np.testing.assert_allclose(cohort.sample.frame.potassium_change, change[ids])
    assert (each.size()[ids] == 2).all() and len(cohort.table.frame) == 190
    assert cohort.label("potassium_change") == "Change in potassium by follow up visit da"


@pytest.fixture(scope="module")
def model(quick, tmp_path_factory):
    used = ["age", "lactate", "lactate_max", "lactate_slope"]
    data = DAY_TWO | {"take": ["first", "max", "slope"], "predictors": used}
    settings = {"data": data, "outcome": TIMED, "columns": {"lactate": {"unit": "mmol/L"}}}
    settings["beat"] = {"Peak": "lactate_max"}
    found = quick(stays(300), None, settings=settings, models="logistic", deliver="logistic")
    file = tmp_path_factory.mktemp("model") / "model.json"
    file.write_text(found.model.to_json())
    assert {column.name for column in found.model.columns} == set(used)
    return file


def test_predict_reduces_raw_rows_as_the_study_did(model):
    loaded, rows = load_model(model), stays(60, seed=5).query("days > 2")
    expected = loaded.predict(by_pandas(rows)).drop(columns="note")
    assert expected.risk.count() > 40 and loaded.use.moment == "48 hours after admitted"
    merged = rows.assign(id=rows.id.mask(rows.id.duplicated()))  # as pandas reads merged cells
    theirs = rows.rename(columns={"id": "mrn", "drawn": "when", "lactate": "LAC"})
    mapping = {
        "data": {"patient": "mrn", "order": "when"},
        "columns": {"lactate": {"from": "LAC", "unit": "mg/dL"}},
    }
    for found in (
        loaded.predict(rows),
        loaded.predict(merged),
        loaded.predict(theirs.assign(LAC=theirs.LAC * 9.008), mapping=mapping),
    ):
        assert list(found.index) == list(expected.index)
        np.testing.assert_allclose(found[list(expected)[:3]], expected.iloc[:, :3], atol=2e-3)
    with pytest.raises(InputError, match="when each row was recorded"):
        loaded.predict(rows.rename(columns={"drawn": "when"}))


@pytest.mark.parametrize("rule", [{"rows": "first"}, {"until": "24 hours", "take": "max"}])
def test_hours_in_place_of_dates_still_count_from_the_first_row(quick, rule):
    rows = stays()[["id", "drawn", "lactate", "died"]]
    own = quick(rows, settings={"data": rule}, models="logistic", deliver="logistic").model
    hours = rows.assign(drawn=(rows.drawn - pd.Timestamp("2021-01-01")) / HOUR)[::-1]
    found = own.predict(hours, mapping={"data": {"order_unit": "hours"}}).sort_index()
    early = rows[rows.drawn <= rows.groupby("id").drawn.transform("min") + 24 * HOUR]
    one = early.drop_duplicates("id") if "rows" in rule else early.groupby("id")[["lactate"]].max()
    np.testing.assert_array_equal(found.risk, own.predict(one[["lactate"]]).risk)


def test_a_slip_is_not_hidden_in_a_slope(model):
    rows = stays(1).head(3).assign(lactate=[2.0, -40, 3.0])
    rows["drawn"] = rows.admitted + np.array([1, 5, 20]) * HOUR
    (found,) = load_model(model).predict(rows).itertuples()
    assert np.isnan(found.risk) and '"-40"' in found.note


def test_the_command_gives_one_line_a_patient(model, cli):
    stays(20, seed=5).to_csv("raw.csv", index=False)
    status, out, said = cli("predict", model, "raw.csv")
    assert status == 0 and len(out.splitlines()) == 21 and out.startswith("id,")
    assert "one for each of 20 patients" in said


def test_validate_judges_raw_rows_as_it_does_one_row_a_patient(model):
    rows = stays(250, seed=5)
    theirs = rows.rename(columns={"id": "mrn", "drawn": "when", "lactate": "LAC"})
    mapping = {"data": {"patient": "mrn", "order": "when"}, "columns": {"lactate": {"from": "LAC"}}}
    raw = Validation(model, theirs, mapping=mapping, update="intercept").run()
    one = by_pandas(rows)
    plain = Validation(model, one.reset_index()).run().findings
    assert raw.findings.patients == plain.patients == len(one)
    assert raw.findings.events == plain.events == ((one.died == 1) & (one.days <= 12)).sum()
    assert raw.findings.models["logistic"].auc.estimate == pytest.approx(
        plain.models["logistic"].auc.estimate
    )
    assert list(raw.findings.existing) == list(plain.existing) != []
    assert raw.model.origin.repeated_rows == load_model(model).origin.repeated_rows


def test_the_tongji_example(shared, quick):
    found = quick(Path(__file__).parents[2] / "examples/tongji-first-labs.toml", None)
    study = Study(Path(__file__).parents[2] / "examples/tongji-first-labs.toml")
    raw = pd.read_excel(study.data, engine="calamine")
    raw["PATIENT_ID"] = raw.PATIENT_ID.ffill().astype(int)
    expected = raw.sort_values("RE_DATE").groupby("PATIENT_ID").first()
    same(table(study.check(), "PATIENT_ID"), expected)
    assert found.findings.patients == 375 and found.findings.models["score"].auc.estimate >= 0.9
    assert any("late in the stay" in line for line in found.model.cautions())
    test = shared / "data/as_saved/tongji_covid_test_110.xlsx"
    outside = Validation(found.model, test).run().findings
    assert (outside.patients, outside.events, len(found.model.predict(test))) == (110, 13, 110)


@pytest.mark.parametrize("clock", [{"order": "day"}, {"order": "drawn", "start": "admitted"}])
def test_a_first_row_is_the_moment_from_which_follow_up_runs(clock):
    rows = stays()
    rows["drawn"] += (rows.id % 5) * 48 * HOUR
    rows["day"] = (rows.drawn - rows.admitted) / HOUR / 24
    first = rows.groupby("id").head(1).set_index("id")
    still = first[first.days > first.day]
    assert 10 < len(first) - len(still) < 60
    outcome = {"time": "days", "event": "died == 1", "horizon": 7}
    data = {"patient": "id", "rows": "first", "predictors": ["age", "lactate"]}
    found = check(rows, outcome, **data, **clock)
    assert table(found).index.tolist() == still.index.tolist()
    assert removed(found)[Kind.NOT_FOLLOWED_AT_MOMENT] == len(first) - len(still)
    soon = (still.died == 1) & ((still.days - still.day).round(9) <= 7)
    assert (
        found.cohort.sample.y.sum() == soon.sum() != ((still.died == 1) & (still.days <= 7)).sum()
    )

    left = check(rows, **data, order="drawn", left="out")
    assert table(left).index.tolist() == still.index.tolist()
    by_calendar = check(rows.assign(year=2021 + rows.day / 365), outcome, **data, order="year")
    assert len(table(by_calendar)) == len(first)


def test_no_summary_of_a_column_that_is_known_later_is_a_predictor():
    columns = {"lactate": {"known_at_prediction": False}, "lactate_slope": {"label": "Its rise"}}
    rows = stays().drop(columns="days")
    found = check(rows, None, {"columns": columns}, **DAY_TWO, left="out", take=EVERY)
    assert list(found.cohort.sample.frame) == ["age", "support"]
