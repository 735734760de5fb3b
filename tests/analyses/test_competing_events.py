"""Several competing events and several horizons, from the study file to the paper."""

import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pytest import approx

from graftwise import InputError, Study, Validation, stats
from graftwise._words import time_words
from graftwise.analyses.survival import curves
from graftwise.analyses.survival.follow_up import FollowUpTimes
from graftwise.analyses.survival.times import countable, for_everyone, grid, narrowed, safe_horizons
from graftwise.report import durations
from graftwise.report.manuscript import course as in_paper
from graftwise.report.manuscript.exhibits import Exhibits
from graftwise.report.sections.survival import section
from graftwise.validation.sample import Sample

RIVALS = {"transplant": "status == 1", "withdrawal": "status == 3"}
LISTED = {"time": "time", "event": "status == 2", "label": "death", "competing": RIVALS}


def run(quick, frame, outcome, survival=True):
    return quick(frame, None, settings={"outcome": outcome, "analyses": {"survival": survival}})


@pytest.fixture(scope="module")
def waiting(quick, shared):
    frame = pd.read_csv(shared / "reference/r/data/transplant.csv")
    frame["x"] = np.random.default_rng(0).normal(size=len(frame)) + (frame.status == 2)
    outcome = LISTED | {"horizon": [90, 180, 365], "main": 365}
    return frame, run(quick, frame, outcome, {"by": "abo", "terms": ["x", "abo"]})


def test_each_events_incidence_at_each_horizon_agrees_with_r(waiting, shared):
    want = json.loads((shared / "reference/r/expected.json").read_text())["competing_risks"]
    course = waiting[1].findings.analyses["survival"].outcome
    assert course.horizons == [90, 180, 365]
    for curve in (course.everyone, *course.rivals):
        found = [curve.estimate[course.times.index(time)] for time in (90, 365)]
        assert found == approx(want[curve.label]["incidence"][2:4], abs=1e-5)
    assert [curve.events for curve in course.rivals] == [636, 37]


def test_the_models_see_the_competing_events_as_one(quick, waiting):
    frame, several = waiting
    outcome = LISTED | {"horizon": [90, 180, 365], "main": 365, "competing": "status in [1, 3]"}
    one = run(quick, frame, outcome, False)
    assert one.model.parameters == several.model.parameters
    assert one.findings.models == several.findings.models
    assert "before any transplant or withdrawal" in several.model.use.outcome


def test_groups_are_compared_by_grays_test(waiting):
    frame, found = waiting
    by_group = found.findings.analyses["survival"].outcome.comparisons[-1]
    assert [curve.label for curve in by_group.curves] == ["A", "AB or B", "O"]
    test = stats.gray_test(frame.time, frame.status, frame.abo.replace("AB", "B"), cause=2)
    assert (by_group.test, by_group.p) == ("gray", approx(test.p))


def test_the_report_and_paper_give_follow_up_in_years_and_both_kinds_of_ratio(waiting):
    findings = waiting[1].findings
    shown = section(findings, findings.analyses["survival"])
    table = next(b for b in shown.blocks if getattr(b, "words", 0) == 2)
    assert {"Cause-specific, univariable", "Fine-Gray, adjusted"} <= set(table.header)
    assert "Gray's test: p = 0.444" in str(shown)
    (text,) = (part.text for part in in_paper.follow_up(findings, Exhibits([shown])))
    assert text.startswith("Median follow-up was 2.1 years (IQR 1.6 to 3.4;")
    assert "That of withdrawal was 1.1% (95% CI 0.6% to 2.0%) at 90 days" in text


def test_the_axis_is_in_months_and_marks_every_horizon(waiting):
    findings, axes = waiting[1].findings, Figure(figsize=(5, 4)).subplots()
    section(findings, findings.analyses["survival"]).blocks[1].draw(axes)
    assert axes.get_xlabel() == "Time (months)"
    assert [label.get_text() for label in axes.get_xticklabels()] == ["0", "6", "12", "24", "36"]
    assert [own.get_xdata()[0] for own in axes.lines if own.get_ls() == ":"] == [90, 180, 365]


def test_a_validation_describes_its_cohort_on_the_models_variables(waiting):
    frame, found = waiting
    mapping = {"analyses": {"subgroups": False, "risk_groups": False}}
    course = Validation(found.model, frame, mapping=mapping).run().findings.analyses["survival"]
    assert [own.label for own in course.outcome.rivals] == list(RIVALS)
    assert {term.name for term in course.outcome.cox.fine_gray.terms} == {
        column.name for column in found.model.columns
    }


def test_the_ratios_and_median_follow_up_agree_with_r(quick, shared):
    want = json.loads((shared / "reference/r/time-to-event.json").read_text())
    frame = pd.read_csv(shared / "data/pbc/pbc.csv").dropna(subset="trt")
    frame = frame.assign(log_bili=np.log(frame.bili))[["time", "status", *want["terms"]]]
    outcome = LISTED | {"competing": "status == 1", "horizon": 1826}
    options = {"terms": want["terms"], "per": dict.fromkeys(want["terms"], 1)}
    course = run(quick, frame, outcome, options).findings.analyses["survival"].outcome
    assert course.length.median == want["median_follow_up"]

    def logs(terms):
        return np.log([term.ratio.estimate for term in terms])

    assert logs(course.cox.terms) == approx(want["cox"]["coef"], abs=1e-6)
    # R has Breslow's rule for its three pairs of ties, and the study Efron's.
    assert logs(course.cox.fine_gray.terms) == approx(want["fine_gray"]["coef"], abs=5e-3)
    alone = stats.fine_gray(frame.time, frame.status, frame[["albumin"]], cause=2, ties="efron")
    assert logs(course.cox.fine_gray.univariable[2:3]) == approx([alone.terms[0].coefficient])
    # One of the 20 with the worst oedema lived, which its ratio alone would give away.
    assert course.cox.univariable[3].problem == "hidden"


@pytest.mark.parametrize(
    ("competing", "message"),
    [
        ({"a": "ward == 'ICU'", "b": "age > 50"}, 'two competing events, "b" and "a"'),
        (["ward == 'ICU'", "age > 50"], "a label and a condition for each"),
        ({"a": ""}, "a label and a condition for each"),
        ({"a": "wards == 'ICU'"}, 'Did you mean "ward"'),
    ],
)
def test_refusals(patients, competing, message):
    frame = patients().assign(days=np.arange(300) * 3)
    outcome = {"time": "days", "event": "died == 'yes'", "horizon": 365, "competing": competing}
    with pytest.raises(InputError, match=message):
        Study(frame, settings={"outcome": outcome}).run(jobs=1)


def followed(time, status, rivals=("a", "b", "c")):
    sample = Sample(pd.DataFrame(), 1.0 * (status == 1), np.arange(len(time)))
    return FollowUpTimes.of(time, status, sample, list(rivals))


def test_a_competing_event_that_few_had_joins_the_next_rarest():
    own = followed(np.arange(60.0), np.repeat([0, 1, 2, 3, 4], [10, 10, 8, 30, 2]))
    assert own.rivals == ("a or c", "b") and np.bincount(own.status).tolist() == [10, 10, 10, 30]


@pytest.mark.parametrize("seed", range(25))
def test_no_two_figures_differ_by_a_few_events(seed):
    """Nobody is censored before the end, so each curve gives its counts exactly."""
    random, horizons, n = np.random.default_rng(seed), [365, 90, 180, 730], 150
    status = random.choice(4, n, p=[0.4, 0.3, 0.2, 0.1])
    time = np.where(status, np.ceil(random.exponential(300, n)).clip(0, 990), 1000)
    own, by = followed(time, status), random.integers(0, 2, n)
    times, ticks = grid(1000, horizons, "days")
    every = for_everyone(own, times, ticks, horizons)
    reading = narrowed(every, own, [own.known], taken=safe_horizons(own, [status == 1], horizons))
    event = curves.curve(own, own.known, "", reading)
    event = event if countable(own, status == 1, horizons) else curves.rounded(event, own)
    column = curves.CodedColumn("", "", None, 1.0 * by, ("no", "yes"))
    groups = curves.compare(own, column, "column", reading).curves
    found = [
        (event, status == 1),
        *zip(groups, ((status == 1) & (by == k) for k in (0, 1)), strict=True),
    ]
    found += zip(curves.of_rivals(own, every), (own.status == k for k in own.causes), strict=True)
    assert any(value is not None for value in event.estimate[1:])
    for curve, rows in found:
        counts = {round(value * curve.rows) for value in curve.estimate if value is not None}
        # Another table may give the count by the main horizon, unless that is itself small.
        counts |= {0, curve.events or 0, int((rows & (time <= 365)).sum())} - {1, 2, 3, 4}
        assert all(b - a >= 5 for a, b in combinations(sorted(counts), 2))


@pytest.mark.parametrize(
    ("end", "horizons", "unit", "printed"),
    [
        (4000, [1825], "days", ["2 years", "4 years", "6 years", "8 years", "10 years"]),
        (1000, [], "days", ["6 months", "1 year", "18 months", "2 years", "30 months"]),
        (380, [90], "days", ["90 days", "6 months", "9 months", "1 year"]),
        (100, [], "days", ["30 days", "60 days", "90 days"]),
        (80, [], "months", ["2 years", "4 years", "6 years"]),
        (1.7, [], "years", ["6 months", "1 year", "18 months"]),
    ],
)
def test_printed_times_are_round_in_months_or_years(end, horizons, unit, printed):
    times, ticks = grid(end, horizons, unit)
    assert [time_words(tick, unit) for tick in ticks[1:]] == printed
    assert {*horizons, *ticks} <= set(times) and times[-1] <= end


def test_a_measured_length_is_given_in_a_fitting_unit():
    given = [
        (2609, "days"),
        (400, "days"),
        (45, "days"),
        (30, "months"),
        (0.5, "years"),
        (7, "hours"),
    ]
    assert [durations.words(*own) for own in given] == [
        *("7.1 years", "13.1 months", "45 days", "2.5 years", "6 months", "7 hours")
    ]
