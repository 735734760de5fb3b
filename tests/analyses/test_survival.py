import json
import re

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError
from graftwise.report.sections.survival import section
from graftwise.stats.regression_terms import EVENTS_PER_TERM

TIMED = {"time": "time", "event": "event == 1", "horizon": 365}
LATER = {"time": "time", "event": "lost", "label": "graft loss"}


def shown(found):
    return str(section(found.findings, found.findings.analyses["survival"]))


def run(quick, frame, options=True, column=None, **settings):
    analyses = {"survival": options, "risk_groups": True}
    found = quick(frame, column, settings={"analyses": analyses, **settings})
    return found, found.findings.analyses.get("survival")


@pytest.fixture(scope="module")
def r(shared):
    return json.loads((shared / "reference/r/expected.json").read_text())


@pytest.fixture(scope="module")
def lung(quick, shared):
    frame = pd.read_csv(shared / "reference/r/data/lung.csv")
    options = {"by": ["female", "age"], "terms": ["age", "female", "ecog"], "per": {"age": 10}}
    return frame, *run(quick, frame, options, outcome=TIMED)


@pytest.fixture
def grafts(patients):
    """Simulated: the hazard of loss doubles in ICU."""
    frame, rng = patients(400), np.random.default_rng(3)
    loss, end = rng.exponential(np.where(frame.ward == "ICU", 300, 600)), rng.uniform(0, 900, 400)
    return frame.assign(time=np.minimum(loss, end), lost=loss < end)


def test_curves_and_log_rank_agree_with_r(lung, r):
    course = lung[2].outcome
    by_sex, at = course.comparisons[-2], course.times.index(365)
    curves = {"log_log": course.everyone, "log_log_female": by_sex.curves[1]}
    for key, curve in curves.items():
        expected = [r["kaplan_meier"][key][k][2] for k in ("survival", "lower", "upper", "at_risk")]
        found = [curve.estimate[at], curve.low[at], curve.high[at], curve.at_risk[at]]
        assert found == pytest.approx(expected, abs=1e-5)
    assert by_sex.p == pytest.approx(r["log_rank"]["female"]["p"])


def test_cox_agrees_with_r(lung, r):
    cox, expected = lung[2].outcome.cox, r["cox"]["efron"]
    # One patient has a blank, and the counts would give that patient's outcome.
    assert (cox.rows, cox.events, cox.supported, cox.chosen) == (
        None,
        None,
        164 // EVENTS_PER_TERM,
        False,
    )
    assert [term.contrast for term in cox.terms] == ["per 10", "1 against 0", "per 1"]
    for term, power in zip(cox.terms, (10, 1, 1), strict=True):
        own = expected["terms"][term.name]
        limits = [own[key] ** power for key in ("ratio", "ratio_lower", "ratio_upper")]
        assert list(dict(term.ratio).values()) == pytest.approx(limits, rel=1e-5)
        assert term.proportional == pytest.approx(expected["zph"]["km"][term.name]["p"], rel=1e-4)
    assert cox.proportional == pytest.approx(expected["zph"]["km"]["GLOBAL"]["p"], rel=1e-4)


def test_times_are_round_and_curves_stop_while_ten_are_at_risk(lung, open_page):
    frame, found, result = lung
    course = result.outcome
    assert course.ticks == [0, 183, 365, 548, 730] and set(np.diff(course.times)) == {18, 19}
    assert course.times[-1] <= frame.time.nlargest(10).min() < course.times[-1] + 20
    curves = [curve for each in course.comparisons for curve in each.curves]
    assert min(n for curve in curves for n in curve.at_risk if n is not None) >= 10
    bands = course.comparisons[-1].curves
    assert bands[0].rows == (frame.age < float(bands[0].label[2:])).sum() and len(bands) == 3
    text = open_page(found.to_html()).inner_text("#survival")
    assert "By 1 year, an estimated 41% (34% to 48%)" in text and "0.58 (0.41 to 0.80)" in text
    assert not re.search(r"\b(nan|inf|None|descriptive)\b", text)


def test_a_competing_event_gives_cumulative_incidence(quick, shared, r):
    frame = pd.read_csv(shared / "reference/r/data/transplant.csv")
    frame["x"] = np.random.default_rng(0).normal(size=len(frame))
    outcome = {"time": "time", "event": "status == 2", "competing": "status in [1, 3]"}
    found, result = run(quick, frame, {"terms": "abo"}, outcome=outcome | {"horizon": 365})
    course, at = result.outcome, result.outcome.times.index(365)
    death, *others = (r["competing_risks"][k] for k in ("death", "transplant", "withdrawal"))
    assert course.everyone.estimate[at] == pytest.approx(death["incidence"][3], abs=1e-5)
    rest = sum(other["incidence"][3] for other in others)
    assert course.competing.estimate[at] == pytest.approx(rest, abs=1e-5)
    assert course.cox.events == (frame.status == 2).sum()
    assert "Cause-specific hazard ratio" in shown(found)


def test_follow_up_is_compared_by_outcome_and_default_terms_fit_the_events(quick, grafts):
    grafts.loc[:4, "time"] = np.nan
    found, result = run(quick, grafts, {"until": 40}, "died", follow_up=LATER)
    course, known = result.follow_up, grafts[5:]
    lost = known.lost & (known.time <= 40)
    assert result.outcome is None and course.unknown == 5 and course.times[-1] == 40
    by_outcome, by_risk = course.comparisons
    assert [c.events for c in by_outcome.curves] == lost.groupby(known.died).sum().tolist()
    assert sum(curve.rows for curve in by_risk.curves) == 395
    assert 0 < len(course.cox.terms) <= lost.sum() / 10 and course.cox.spare
    assert {term.name for term in course.cox.terms} <= {c.name for c in found.model.columns}
    assert "immortal time" in shown(found) and "This is descriptive" in shown(found)


def test_a_landmark_removes_immortal_time(quick, grafts):
    onset = np.where(grafts.noise > 0, 200, np.inf)  # unrelated to the hazard
    frame = grafts.assign(died=onset < grafts.time)
    biased, fair = (
        run(quick, frame, options, "died", follow_up=LATER)[1].follow_up.comparisons[0]
        for options in (True, {"landmark": 200})
    )
    assert biased.p < 0.01 and fair.p > 0.05
    assert sum(curve.rows for curve in fair.curves) == (frame.time >= 200).sum()


def test_bands_with_few_events_share_a_curve_and_numbers_at_risk_are_rounded(quick, grafts):
    young = grafts.age < grafts.age.quantile(0.4)
    frame = grafts.assign(lost=grafts.lost & ~young)
    frame.loc[:1, "time"] = np.nan
    course = run(quick, frame, {"by": "age"}, "died", follow_up=LATER)[1].follow_up
    low, high = course.comparisons[-1].curves
    assert low.label[2:] == high.label[2:] and (low.label[0], high.label[0]) == ("<", "≥")
    assert course.unknown is course.everyone.rows is course.everyone.at_risk[0] is None
    assert course.everyone.roughly_at_risk[0] == 400


def test_copies_of_a_patient_do_not_narrow_a_ratio(quick, grafts):
    frame = grafts.assign(patient=np.arange(400))
    settings = {"follow_up": LATER, "data": {"patient": "patient"}}
    once, thrice = (
        run(quick, pd.concat([frame] * n), {"terms": "ward"}, "died", **settings)[1].follow_up.cox
        for n in (1, 3)
    )
    widths = [np.log(cox.terms[0].ratio.high / cox.terms[0].ratio.low) for cox in (once, thrice)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


@pytest.mark.parametrize(
    ("options", "problem", "said"),
    [
        ({"terms": ["age", "spared"]}, "hidden", "A hidden ratio would tell"),
        ({"terms": ["age", "ward"], "until": 10}, "too few events", "too few events for so many"),
    ],
)
def test_an_unbounded_ratio_is_not_printed(quick, grafts, options, problem, said):
    frame = grafts.assign(spared=~grafts.lost & (grafts.age < 40))
    found, result = run(quick, frame, options, "died", follow_up=LATER)
    last = result.follow_up.cox.terms[-1]
    assert (last.problem, last.ratio.estimate, last.p) == (problem, None, None)
    assert said in shown(found)


def test_a_default_terms_small_level_joins_its_neighbour(quick, grafts):
    stage = np.where(
        ~grafts.lost & (grafts.index < 60), "I", np.where(grafts.ward == "ICU", "III", "II")
    )
    columns = {"stage": {"levels": ["I", "II", "III"], "required": True}}
    settings = {"follow_up": LATER, "columns": columns, "data": {"predictors": ["age", "stage"]}}
    cox = run(quick, grafts.assign(stage=stage), True, "died", **settings)[1].follow_up.cox
    (term,) = (own for own in cox.terms if own.name == "stage")
    assert term.contrast == "III against I or II" and term.ratio.low > 1


def test_thin_follow_up_never_fails_the_study(quick, grafts):
    found, result = run(quick, grafts.assign(lost=0), True, "died", follow_up=LATER)
    assert set(result.follow_up.everyone.estimate) == {1, None} and "No Cox model" in shown(found)
    assert "100% (no event yet)" in shown(found)
    few = grafts.assign(time=grafts.time.where(grafts.index < 9))
    skipped = run(quick, few, True, "died", follow_up=LATER)[0].findings.skipped
    assert "Fewer than 10 patients" in skipped["survival"]
    assert "no follow-up" in run(quick, grafts, True, "died")[0].findings.skipped["survival"]


@pytest.mark.parametrize(
    ("options", "later", "message"),
    [
        ({"by": "wards"}, {}, 'Did you mean "ward"'),
        ({"per": {"ward": 2}}, {}, "is a category"),
        (True, {"time": "time - 50"}, "below 0"),
    ],
)
def test_refusals(quick, grafts, options, later, message):
    with pytest.raises(InputError, match=message):
        run(quick, grafts, options, "died", follow_up=LATER | later)
