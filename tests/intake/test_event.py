"""Which value is the event, and what unit the time is in: plain from the table, or asked."""

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Study

ROWS = 400


def table(seed=0):
    rng = np.random.default_rng(seed)
    death, lost = rng.exponential(900, ROWS), rng.uniform(900, 2500, ROWS)
    frame = pd.DataFrame({"x": rng.normal(size=ROWS).round(2), "z": rng.normal(size=ROWS).round(2)})
    dead = (death < lost) & (rng.random(ROWS) < 0.55)
    return frame, dead, np.ceil(np.where(dead, death, lost))


def topics(study):
    return [question.topic for question in study.check().questions]


@pytest.mark.parametrize(
    ("name", "spared", "event"),
    [
        ("y", 0, 1),
        ("Died", "no", "yes"),
        ("status", "censored", "dead"),
        ("estado", "vivo", "fallecido"),
        ("group", "survivor", "non-survivor"),
        ("result", "no rejection", "rejection"),
        ("Décès", "non", "oui"),
        ("결과", "생존", "사망"),
    ],
)
def test_a_plain_event_is_taken(name, spared, event):
    frame, dead, _ = table()
    check = Study(frame.assign(**{name: np.where(dead, event, spared)}), name).check()
    assert not check.questions and check.cohort.sample.y.sum() == dead.sum()


@pytest.mark.parametrize(
    "name", ["graftSurvival", "event_free", "no_rejection", "CNSR", "Überleben", "1년생존"]
)
def test_a_name_for_the_good_end_is_asked_about_and_each_answer_settles_it(name):
    frame, dead, _ = table()
    frame[name] = 1 * ~dead
    with pytest.raises(InputError) as raised:
        Study(frame, name).run()
    (question,) = raised.value.questions
    assert (question.topic, question.column) == ("event", name)
    for answer, events in zip(question.answers, (dead, ~dead), strict=True):
        study = Study(frame, name)
        study.answer(answer)
        assert not topics(study) and study.check().cohort.sample.y.sum() == events.sum()


def test_values_can_show_a_reversed_event_under_a_neutral_name():
    frame, dead, days = table()
    assert topics(Study(frame.assign(v=1 * (frame.x < 1)).drop(columns="x"), "v")) == ["event"]
    timed = {"outcome": {"time": "t", "horizon": 365}}
    assert topics(Study(frame.assign(t=days, v=1 * ~dead), "v", settings=timed)) == ["event"]
    assert topics(Study(frame.assign(t=days, v=1 * dead), "v", settings=timed)) == []


def test_a_grade_can_be_cut_from_either_end():
    frame = table()[0].assign(**{"triage level": np.arange(ROWS) % 5 + 1})
    study = Study(frame, "triage level")
    (question,) = study.check().questions
    study.answer(next(own for own in question.answers if own.label.startswith("2 or less")))
    assert study.check().cohort.sample.y.sum() == 160


@pytest.mark.parametrize(
    ("name", "convert", "horizon", "unit"),
    [
        ("t", lambda days: days, 365, "days"),
        ("t", lambda days: days / 365.25, 3, "years"),
        ("t", lambda days: days / 30.4375, 24, "months"),
        ("suivi_mois", lambda days: np.ceil(days / 30.4), 12, "months"),
        ("FollowUpYears", lambda days: (days / 365.25).round(1), 3, "years"),
        ("t", lambda days: (days / 365.25).round(1), 3, None),
        ("t", lambda days: np.ceil(days / 30.4), 36, None),
    ],
)
def test_the_unit_of_time_is_found_or_asked(name, convert, horizon, unit):
    frame, dead, days = table()
    frame = frame.assign(died=1 * dead, **{name: convert(days)})
    study = Study(frame, "died", settings={"outcome": {"time": name, "horizon": horizon}})
    assert topics(study) == ([] if unit else ["time unit"])
    assert not unit or study.check().cohort.rows.settings.outcome.time_unit == unit


def test_every_question_is_asked_at_once():
    frame, dead, days = table()
    frame = frame.assign(v=dead + 1, t=(days / 365.25).round(1))
    settings = {"outcome": {"time": "t", "horizon": 3}}
    assert topics(Study(frame, "v", settings=settings)) == ["event", "time unit"]


def test_a_question_about_the_event_says_which_value_the_others_assume():
    frame, dead, _ = table()
    [question] = Study(frame.assign(survival=1 * dead), "survival").check().questions
    assert 'any other question takes "0" as the event' in str(question.evidence)
