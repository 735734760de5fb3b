"""Columns that are known only later are left out or asked about, and honest ones are left alone."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from sklearn.metrics import roc_auc_score

from graftwise import Study
from graftwise.intake.decisions import LEAKS, Kind
from graftwise.intake.tally import Sides, Tally, departure

ROWS = 400
DIED = np.arange(ROWS) % 10 < 3
SOME = DIED & (np.arange(ROWS) < 150)  # 45 of the 120 who died
TOPICS = ("leak", "later columns")


def rng(seed=0):
    return np.random.default_rng(seed)


def study(settings=None, **columns):
    honest = {
        "v1": rng(1).normal(50 + 5 * DIED, 10).round(1),
        "v2": rng(2).choice(["a", "b"], ROWS),
    }
    frame = pd.DataFrame({"died": DIED * 1, **honest, **columns})
    return Study(frame, "died", settings=settings or {})


def found(study):
    """The columns left out as leaks, and the questions about leaks."""
    check = study.check()
    leaks = {own.column: own for own in check.decisions if own.kind in LEAKS}
    return leaks, [own for own in check.questions if own.topic in TOPICS]


def followed(longest=1500):
    return np.ceil(
        np.where(DIED, rng().exponential(0.1, ROWS), rng().uniform(0.1, 1, ROWS)) * longest
    )


LEFT_OUT = {
    "a yes": np.where(SOME, "oui", "non"),
    "a level": np.where(SOME, "D", rng().choice(list("ABC"), ROWS)),
    "two codes": np.where(
        SOME | np.roll(SOME, 150), rng().integers(3, 5, ROWS), np.arange(ROWS) % 2
    ),
    "a filled cell": np.where(SOME, rng().gamma(3, 4, ROWS).round(1), np.nan),
    "an amount above 0": np.where(SOME, rng().integers(1, 30, ROWS), 0),
    "a level of the spared": np.where(~DIED & (np.arange(ROWS) < 200), "home", "other"),
    "a cell filled for the spared": np.where(~DIED & (np.arange(ROWS) < 200), followed(), np.nan),
    "a ceiling": np.where(DIED, rng().integers(1, 90, ROWS), 90),
}
ASKED = {
    "a level with one stray": np.where(
        DIED & (np.arange(ROWS) < 250) | (np.arange(ROWS) == 9), 1, 0
    ),
    "a blank": np.where(SOME, np.nan, rng().normal(50, 9, ROWS).round(1)),
    "days followed": followed(),
    "years followed": (followed() / 365.25).round(2),
    "a test too good": (DIED * 2.8 + rng().normal(9, 1, ROWS)).round(2),
}
HONEST = {
    "a strong test": (DIED * 1.8 + rng().normal(9, 1, ROWS)).round(2),
    "a test that is low in the dying": np.exp(rng().normal(5 - DIED, 0.6)).round(),
    "a cap that only the dying reach": rng()
    .normal(15 + 19 * DIED, 7 + 6 * DIED)
    .clip(6, 40)
    .round(),
    "a high tail": np.where(SOME, rng().uniform(9, 20, ROWS), rng().uniform(1, 4, ROWS)).round(1),
    "a good yes/no test": (rng().random(ROWS) < np.where(DIED, 0.8, 0.05)) * 1,
    "a small group at low risk": np.where(
        ~DIED & (np.arange(ROWS) < 50), "C", np.resize(["A", "B"], ROWS)
    ),
    "a test done more in the sick": np.where(
        rng().random(ROWS) < 0.3 + 0.5 * DIED, followed()[::-1] % 97, np.nan
    ),
}


@pytest.mark.parametrize("kind", LEFT_OUT)
def test_what_one_side_alone_has_is_left_out_until_readmitted(kind):
    leaks, questions = found(study(v3=LEFT_OUT[kind]))
    assert list(leaks) == ["v3"] and not questions
    assert leaks["v3"].setting.path == ("columns", "v3", "known_at_prediction")
    kept = study({"columns": {"v3": {"known_at_prediction": True}}}, v3=LEFT_OUT[kind])
    assert "v3" in kept.check().cohort.sample.frame


@pytest.mark.parametrize("kind", ASKED)
def test_what_an_honest_column_could_do_is_asked_and_either_answer_settles_it(kind):
    leaks, (question,) = found(study(v3=ASKED[kind]))
    assert not leaks and question.column == "v3"
    for answer, used in zip(question.answers, (False, True), strict=True):
        answered = study(v3=ASKED[kind])
        answered.answer(answer)
        check = answered.check()
        assert not check.questions and ("v3" in check.cohort.sample.frame) is used


@pytest.mark.parametrize("kind", HONEST)
def test_an_honest_predictor_stays(kind):
    assert found(study(v3=HONEST[kind])) == ({}, [])


def test_the_stored_evidence_names_no_value_and_no_exact_count():
    text = found(study(v3=LEFT_OUT["a yes"]))[0]["v3"].text
    assert "only among patients with the event (40 or more" in text
    assert "oui" not in text and "45" not in text


def test_many_leaks_share_one_warning():
    columns = {f"w{letter}": own for letter, own in zip("abcd", LEFT_OUT.values(), strict=False)}
    (warning,) = study(**columns).check().cohort.warnings
    assert all(f'"{name}"' in warning for name in columns) and "likely leaks" in warning


def test_a_listed_predictor_is_not_thereby_vouched_for():
    assert "v3" in found(study({"data": {"predictors": ["v1", "v3"]}}, v3=LEFT_OUT["a yes"]))[0]


def test_what_is_derived_from_a_column_that_is_said_to_come_later_is_left_out():
    own = study({"derived": {"v4": "v1 + v3 / 200"}}, v3=ASKED["days followed"])
    [question] = found(own)[1]
    assert question.column == "v3" and question.answers[0].label.startswith("No")
    own.answer(question.answers[0])
    assert list(own.check().cohort.sample.frame) == ["v1", "v2"]


def test_what_is_derived_from_a_leak_is_left_out():
    leaks, _ = found(study({"derived": {"v4": "v1 + v3 / 9"}}, v3=LEFT_OUT["an amount above 0"]))
    assert set(leaks) == {"v3", "v4"}


def test_names_count_where_the_values_cannot_tell():
    names = ["LOS", "graft_days", "días_UCI", "wait_days", "v3"]
    longer = {name: np.ceil(rng(i).gamma(2, 5 + 6 * DIED)) for i, name in enumerate(names)}
    _, questions = found(study(**longer))
    assert [own.column for own in questions] == names[:3]


def test_a_column_that_goes_with_the_stated_time_is_a_leak_but_the_year_of_entry_is_not():
    days = rng().integers(1, 1500, ROWS)
    columns = {
        "v3": (days / 30.44).round(1),
        "v4": np.minimum(days, rng(3).integers(1, 2000, ROWS)),
        "v5": np.where(DIED, rng(4).integers(2000, 2005, ROWS), 2004 - days // 366),
    }
    timed = study({"outcome": {"time": "days", "horizon": 1095}}, days=days, **columns)
    leaks, questions = found(timed)
    assert {name: own.kind for name, own in leaks.items()} == dict.fromkeys(
        ["v3", "v4"], Kind.FOLLOW_UP_LENGTH
    )
    assert not questions


def test_many_doubts_share_a_question_and_lesser_ones_are_raised_only_beside_them():
    second = {"v1_2": rng(5).normal(50, 10, ROWS).round(1)}
    assert found(study(**second)) == ({}, [])
    columns = {f"t{letter}": followed() + i for i, letter in enumerate("abcd")} | second
    _, questions = found(study(**columns))
    assert [own.topic for own in questions] == list(TOPICS)
    for place, used in enumerate([{"v1", "v2"}, {"v1", "v2", *columns}]):
        answered = study(**columns)
        for question in questions:
            answered.answer(question.answers[place])
        check = answered.check()
        assert not check.questions and set(check.cohort.sample.frame) == used


def test_a_few_patients_with_many_rows_make_no_leak():
    frame = study(v3=np.where(DIED & (np.arange(ROWS) < 20), "x", "y")).data
    frame = pd.concat([frame.assign(patient=np.arange(ROWS))] * 8)
    assert found(Study(frame, "died", settings={"data": {"patient": "patient"}})) == ({}, [])


def test_the_counts_give_the_auc_and_the_g_test():
    values = pd.Series(HONEST["a cap that only the dying reach"])
    tally = Tally.of(values, Sides.of(DIED, None))
    assert tally.auc == pytest.approx(roc_auc_score(DIED, values))
    table = np.array([[12.0, 30], [268, 90]])
    g = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic
    assert departure(table[0], table.sum(axis=0)) ** 2 == pytest.approx(g)


@pytest.mark.parametrize(
    ("file", "outcome", "left_out", "asked"),
    [
        ("faults/only_in_events.csv", "died", {"treatment_days", "severe_form"}, set()),
        ("faults/os_leak.csv", "died", set(), {"OS"}),
        ("data/as_saved/electric.sav", "CHD", {"FIRSTCHD", "VITAL10"}, {"DAYOFWK"}),
        ("data/riskslim/breastcancer_data.csv", "Benign", set(), set()),
    ],
)
def test_real_tables(shared, file, outcome, left_out, asked):
    leaks, questions = found(Study(shared / file, outcome, event=1))
    assert set(leaks) == left_out and {own.column for own in questions} == asked


def test_a_level_that_the_dead_hardly_have_is_asked_about(shared):
    chosen = {"data": {"predictors": ["age", "meanbp", "dzgroup", "sfdm2"]}}
    _, questions = found(Study(shared / "data/support2/support2.csv", "hospdead", settings=chosen))
    assert [own.column for own in questions] == ["sfdm2"]


def test_the_first_answers_leave_none_of_the_meningitis_tables_leaks(shared):
    meningitis = Study(shared / "data/as_saved/meningitis.dta", "abm")
    for question in meningitis.check().questions:
        meningitis.answer(question.answers[0])
    used = set(meningitis.check().cohort.sample.frame)
    later = [
        "dx",
        "culture",
        "bloodclt",
        "cie",
        "compns",
        "daysrx",
        "offrx",
        "lptodc",
        "lpgap",
        "morelabs",
        "gram",
    ]
    assert not used.intersection(later) and not any(name.endswith("2") for name in used)
    assert {"age", "gl", "pr", "whites", "polys"} <= used


def test_the_top_of_a_grade_that_risk_climbs_to_is_no_leak():
    events, others = [1, 0, 4, 4, 14, 4, 8, 14, 5, 30], [50, 16, 34, 22, 30, 9, 0, 0, 0, 0]
    grade = np.repeat(np.tile(np.arange(1, 11), 2), [*events, *others])
    frame = pd.DataFrame({"v": grade, "died": np.repeat([1, 0], [sum(events), sum(others)])})
    frame["w"] = np.random.default_rng(0).normal(size=len(frame))
    check = Study(frame, "died").check()
    assert "v" in check.cohort.sample.frame and not check.questions
