"""One card for a series of moments, against a known truth and independent code."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from graftwise import Edit, InputError, Study, Validation
from graftwise.analyses.moments import first_rows
from graftwise.intake.moments import series
from graftwise.privacy import Disclosure
from graftwise.report.verdict import judge
from graftwise.settings.study import merged

ROOT = Path(__file__).resolve().parents[2]
simulate = runpy.run_path(str(ROOT / "benchmarks/landmarks.py"))["simulate"]
STUDY = {
    "data": {"patient": "id", "moment": "day"},
    "outcome": {"time": "time", "event": "status == 1", "horizon": 30},
    "columns": {"day": {"label": "Days since transplant"}},
    "analyses": {"moments": True},
}


def stack(count, seed=0, fading=0.05):
    return simulate(count, np.random.default_rng(seed), fading).drop(columns="died")


def checked(frame, changes=None):
    return Study(frame, settings=merged(STUDY, changes or {})).check()


def moments(results):
    return results.findings.analyses["moments"]


@pytest.fixture(scope="module")
def fitted(quick):
    return quick(stack(2000, fading=0.025), None, settings=STUDY)


def test_one_card_is_calibrated_at_each_moment(fitted):
    new = simulate(20_000, np.random.default_rng(1), 0.025)
    truth = new.assign(risk=fitted.model.predict(new).risk).groupby("day")[["died", "risk"]].mean()
    assert truth.died[1] > 1.5 * truth.died[21]
    assert np.abs(np.log(truth.risk / truth.died)).max() < 0.15
    assert "day" in [column.name for column in fitted.model.columns]
    for own, risk in zip(moments(fitted).moments, truth.died, strict=True):
        assert own.part.figures.observed.low < risk < own.part.figures.observed.high
    assert not moments(fitted).failures
    assert {"Days since transplant", "age"} <= set(fitted.findings.censoring.depends_on)


def test_it_says_when_it_may_be_scored(fitted):
    assert "1, 7 and 21 days after transplant" in fitted.model.use.moment
    assert "runs from the time of scoring" in fitted.model.use.moment
    page = fitted.to_html()
    assert "How does it do at each moment?" in page and "landmark analysis" in page


def test_a_moment_at_which_it_fails_is_named_on_the_card(quick):
    found = quick(stack(1500), None, settings=merged(STUDY, {"data": {"drop": ["day"]}}))
    assert "It fails at 1 day and at 21 days." in judge(found.findings).headline
    assert "at 21 days, its risks are too high on average" in " ".join(found.model.warnings())
    assert "The same values give the same risk" in found.model.use.moment
    assert "Days since transplant" in found.findings.censoring.depends_on


def test_counts_and_the_gain_equal_independent_code(quick):
    frame = simulate(700, np.random.default_rng(2), 0.0)[["id", "day", "marker", "died"]]
    found = quick(frame, settings={key: STUDY[key] for key in ("data", "analyses")})
    frame["risk"] = found.held_out.score.to_numpy()
    frame["first"] = frame.sort_values("day").groupby("id").risk.transform("first")
    gaps = []
    for own, (day, rows) in zip(moments(found).moments, frame.groupby("day"), strict=True):
        assert (own.patients, own.part.events) == (len(rows), rows.died.sum())
        now, kept = (roc_auc_score(rows.died, rows[name]) for name in ("risk", "first"))
        assert own.part.figures.auc.estimate == pytest.approx(now)
        if day > 1:
            assert own.gain.kept.estimate == round(kept, 2)
            gaps.append((now - kept, rows.died.sum()))
    gap, events = np.transpose(gaps)
    assert moments(found).gain.difference.estimate == round(np.average(gap, weights=events), 2)


def test_moments_that_differ_by_few_patients_are_hidden(quick):
    frame = simulate(500, np.random.default_rng(3), 0.0)[["id", "day", "marker", "died"]]
    week = frame[frame.day == 7]
    next_day = week.drop(week.index[week.died][:2]).assign(
        day=8, marker=lambda own: own.marker + 0.1
    )
    settings = {key: STUDY[key] for key in ("data", "analyses")}
    found = quick(pd.concat([frame, next_day]), settings=settings)
    each = moments(found).moments
    assert [own.patients is None for own in each] == [False, True, True, False]
    for own in each[1:3]:
        assert (own.part.rows, own.part.events, own.part.figures.observed.estimate) == (None,) * 3


@pytest.mark.parametrize(
    ("sizes", "shown"),
    [
        ((100, 90, 80), [True, True, True]),
        ((100, 100, 80), [True, True, True]),
        ((100, 90, 88, 50), [True, False, False, True]),
        ((100, 98, 80, 50), [False, False, True, False]),  # the first is the study's own total
    ],
)
def test_no_hidden_moment_follows_from_the_totals(sizes, shown):
    patients = np.concatenate([np.arange(size) for size in sizes])
    groups = [np.repeat(range(len(sizes)), sizes) == place for place in range(len(sizes))]
    disclosure = Disclosure(patients, np.zeros(len(patients)))
    assert disclosure.recurring(groups, [True] * len(sizes)) == shown


def test_a_validation_and_an_edit_judge_each_moment(fitted, tmp_path):
    new = stack(1200, seed=4, fading=0.025)
    new["time"] -= new.day  # this hospital's runs from each moment
    mapping = {"columns": {"day": {"from": "visit"}}}
    theirs = new.rename(columns={"day": "visit"})
    with pytest.raises(InputError, match="said to run from the index"):
        Validation(fitted.model, theirs, mapping=mapping).run()
    mapping["outcome"] = {"time_from": "moment"}
    there = Validation(fitted.model, theirs, mapping=mapping).run()
    assert [own.patients for own in moments(there).moments] == list(new.groupby("day").size())
    assert there.events == ((new.status == 1) & (new.time <= 30)).sum()
    edited = Edit(fitted.save(tmp_path / "run")).drop("day").run(jobs=1)
    before, after = (
        [own.part.figures.predicted for own in moments(run).moments] for run in (fitted, edited)
    )
    assert after[0] < before[0] and after[-1] > before[-1]
    assert "The same values give the same risk" in edited.model.use.moment


def test_a_moment_made_from_dates_travels_with_the_model(quick):
    frame, start = stack(500), pd.Timestamp("2020-01-01")
    frame["time"] = np.ceil(frame.time)
    dated = frame[["id", "marker", "status", "time"]].assign(
        listed=start + pd.to_timedelta(frame.id, "D"),
        visit=start + pd.to_timedelta(frame.id + frame.day, "D"),
    )
    changes = {"derived": {"day": "visit - listed"}, "data": {"drop": ["day"]}}
    model = quick(dated, None, settings=merged(STUDY, changes)).model
    week = (frame.day == 7).to_numpy()
    there = Validation(model, dated[week]).run()
    assert there.events == ((frame.status == 1) & (frame.time <= 37))[week].sum()
    with pytest.raises(InputError, match='each row needs its "day"'):
        Validation(model, dated[week].drop(columns="visit")).run()


def test_it_goes_with_several_horizons(quick):
    changes = {"outcome": {"horizon": [14, 30], "main": 30}}
    frame = stack(800)
    found = quick(frame, None, settings=merged(STUDY, changes))
    events = (frame.status == 1) & (frame.time - frame.day <= 30)
    assert [own.part.events for own in moments(found).moments] == list(
        events.groupby(frame.day).sum()
    )
    assert "day" in [column.name for column in found.model.columns]


@pytest.mark.parametrize("time", ["time", "time - day", "left"])
def test_follow_up_runs_from_each_moment_however_it_is_written(time):
    frame = stack(300).assign(left=lambda own: (own.time - own.day).round(2))
    changes = {"data": {"predictors": ["marker"]}, "outcome": {"time": time}}
    found = checked(frame, changes)
    assert not found.questions and list(found.cohort.sample.frame) == ["day", "marker"]
    assert np.allclose(found.cohort.sample.follow_up.time, frame.left[found.cohort.positions])


def test_the_question_about_repeated_rows_offers_it():
    study = Study(stack(300), settings={"outcome": STUDY["outcome"]})
    (question,) = study.check().questions
    study.answer(next(own for own in question.answers if "Again and again" in str(own.label)))
    found = study.check()
    assert not found.questions and "day" in found.cohort.sample.frame
    assert any("so it runs from the start" in own.text for own in found.decisions)


def test_rows_after_the_end_of_follow_up_are_left_out_and_counted():
    frame = stack(300)
    late = frame[(frame.day == 1) & (frame.time < 21)].assign(day=21)
    cohort = checked(pd.concat([frame, late])).cohort
    assert (len(cohort.positions), cohort.rows.flow[-1].removed) == (len(frame), len(late))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"outcome": {"time_from": "moment"}}, "stays the same"),
        ({"outcome": {"time": "time - day", "time_from": "index"}}, "falls from one"),
        ({"outcome": {"time_unit": "weeks"}}, '"day" is in days, and the time "time" in weeks'),
        ({"data": {"moment": "dya"}}, 'Did you mean "day"'),
        ({"data": {"moment": "word"}}, "must be a number"),
        ({"data": {"rows": "first"}}, "makes every row count"),
    ],
)
def test_a_study_that_contradicts_its_table_is_refused(changes, message):
    frame = stack(200).assign(word=lambda own: np.where(own.day > 1, "late", "early"))
    with pytest.raises(InputError, match=message):
        checked(frame, changes)


def test_each_admission_has_its_own_first_score():
    frame = stack(300).assign(stay=lambda own: "S" + own.id.astype(str))
    cohort = checked(frame.assign(id=frame.id // 2), {"data": {"drop": ["stay"]}}).cohort
    rows = frame.iloc[cohort.positions].reset_index(drop=True)
    first = first_rows(series(cohort.rows, cohort.sample.patients), rows.day.to_numpy())
    assert ((first >= 0) == (rows.day > 1)).all()
    assert (rows.stay[first[first >= 0]].to_numpy() == rows.stay[first >= 0]).all()


def test_the_pbc_visits_equal_pandas(shared):
    found = Study(ROOT / "examples/pbc-landmarks.toml").check()
    visits = pd.read_csv(shared / "data/waiting_list/pbcseq.csv").iloc[found.cohort.positions]
    sample, left = found.cohort.sample, visits.futime - visits.day
    assert not found.questions and (len(visits), sample.patients.max() + 1) == (1945, 312)
    assert (sample.follow_up.time == left).all()
    assert (sample.y == ((visits.status == 2) & (left <= 730))).all()
    assert ((sample.follow_up.status == 2) == (visits.status == 1)).all()
    assert np.allclose(sample.frame.age_now, visits.age + visits.day / 365.25)
