import numpy as np
import pandas as pd
import pytest

from graftwise import Study
from graftwise.formulas.writing import Condition
from graftwise.intake import choices
from graftwise.intake.counts import count_cases
from graftwise.intake.dictionary.applied import read_described
from graftwise.stats.planning import most_parameters, sample_size
from graftwise.tables import load_table

TIMED = {"time": "days", "event": "status == 2", "competing": "status == 1"}


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    made = pd.DataFrame({"age": rng.uniform(10, 80, 400).round(), "crp": rng.gamma(2, 20, 400)})
    made["days"] = rng.integers(1, 900, 400)
    made["status"] = rng.choice([0, 1, 2], 400, p=[0.4, 0.15, 0.45])
    made["died"] = np.where(made.status == 2, "yes", "no")
    made["stage"] = rng.choice(["none", "mild", "severe"], 400)
    made.loc[:6, "age"] = np.nan
    return made


def counted(frame, **settings):
    study = Study(frame, settings=settings)
    return count_cases(*read_described(study.data, study.settings))


def test_each_horizon_is_counted_as_by_hand(frame):
    outcome = TIMED | {"horizon": [365, 90], "main": 365}
    found = counted(frame, outcome=outcome, filters={"Adults": "age >= 18"})
    own = frame[frame.age >= 18]
    assert [step.rows for step in found.flow] == [(frame.age < 18).sum(), 7]
    assert {step.filter for step in found.flow} == {"Adults"}
    assert [target.is_main for target in found.targets] == [False, True]
    for target, at in zip(found.targets, (90, 365), strict=True):
        assert target.events == len(own.query(f"status == 2 and days <= {at}"))
        assert target.competing == len(own.query(f"status == 1 and days <= {at}"))
        assert target.censored == len(own.query(f"status == 0 and days < {at}"))
        assert target.without == len(own.query(f"days > {at} or (days == {at} and status == 0)"))


def test_the_counts_are_those_of_the_fit(frame):
    settings = {
        "outcome": TIMED | {"horizon": 365},
        "filters": {"Adults": "age >= 18"},
        "data": {"predictors": ["age", "crp"]},
        "models": {"run": ["logistic"], "deliver": "logistic"},
        "validation": {"folds": 2, "repeats": 1},
    }
    found, fit = counted(frame, **settings), Study(frame, settings=settings).run(1).findings
    assert (found.rows, found.patients) == (fit.rows, fit.patients)
    assert (found.targets[0].events, found.targets[0].censored) == (fit.events, fit.censored)
    assert found.room.known == fit.analyses["sample_size"].had
    assert found.room.for_overall_risk == fit.analyses["sample_size"].for_overall_risk


def test_grades_are_counted_from_the_mildest(frame):
    grades = ["none", "mild", "severe"]
    found = counted(frame, outcome={"column": "stage", "grades": grades})
    assert found.grades == frame.stage.value_counts()[grades].tolist()


def test_too_few_events_are_still_counted(frame):
    found = counted(frame, outcome=TIMED | {"horizon": 5, "time_unit": "days"})
    assert "Too few events" in str(found.fault)
    assert found.targets[0].events == len(frame.query("status == 2 and days <= 5"))
    assert found.room is None


def test_filters_are_counted_though_the_outcome_fails(frame):
    found = counted(frame, outcome={"column": "crp"}, filters={"Early": "days < 100"})
    assert found.fault.column == "crp"
    assert found.flow[0].rows == (frame.days >= 100).sum()


def test_the_most_parameters_are_the_last_that_the_patients_suffice_for():
    most = most_parameters(900, 0.2, 0.8)
    assert sample_size(most, 0.2, auc=0.8).n <= 900 < sample_size(most + 1, 0.2, auc=0.8).n
    assert most_parameters(20, 0.2) == 0


def test_nothing_is_filled_in_that_the_check_would_ask(frame):
    table = load_table(frame.assign(alive=frame.status // 2, wait=frame.days % 40 + 1))
    events = [choices.plain_event(table, name) for name in ("died", "status", "alive", "crp")]
    assert events == ["yes", None, None, None]
    assert [choices.plain_time_unit(table, name) for name in ("days", "wait")] == ["days", None]
    for name, order, is_plain in (
        ("stage", ["none", "mild", "severe"], True),
        ("status", ["0", "1", "2"], False),
    ):
        levels, plainly = choices.grade_order(table, name, choices.levels_of(table, name, 12))
        assert ([own.value for own in levels], plainly) == (order, is_plain)


def test_a_filter_s_name_gives_no_patient_away(frame):
    table = load_table(frame.assign(mrn=[f"H{n // 8}" for n in range(400)]))
    assert "H7" not in choices.condition_words(table, Condition("mrn", "is not", ("H7",)))
    words = choices.condition_words(table, Condition("stage", "is not", ("mild",)))
    assert words == "stage is not mild"
