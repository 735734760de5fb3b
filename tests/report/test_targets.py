"""What the verdict, the terminal and the report say of several horizons or grades."""

import numpy as np
import pandas as pd
import pytest

from graftwise import Validation
from graftwise.report.document import TextTable
from graftwise.report.pages import card_page
from graftwise.report.report import Report
from graftwise.report.verdict import judge
from graftwise.report.verdict.terminal import summary_lines
from graftwise.stats.claims import CalibrationClaim
from graftwise.stats.performance import Difference, StoredEstimate
from graftwise.study.export import validated


def span(estimate, half):
    return StoredEstimate(estimate=estimate, low=estimate - half, high=estimate + half)


def changed(record, **fields):
    return record.model_copy(update=fields)


SOUND = {"auc": span(0.85, 0.03), "slope": span(1, 0.1), "in_the_large": span(0, 0.1)}
SOUND |= {"ici": span(0.01, 0.01)}
LEVEL = Difference(auc=span(0, 0.05), brier=span(0, 0.02), log_loss=span(0, 0.02))


@pytest.fixture
def study(over_time):
    """Findings that are sound at 1, 3 and 5 years, but for the fields given by the years."""

    def build(by_year):
        targets = []
        for own in over_time.findings.targets:
            fields = dict(by_year.get(int(own.name.label[0]), {}))
            gap = changed(LEVEL, **fields.pop("gap", {}))
            score = changed(own.models["score"], **SOUND | fields)
            rival = changed(own.models["Seniority"], auc=span(0.85, 0.03), difference=gap)
            targets.append(changed(own, models={"score": score, "Seniority": rival}))
        models = targets[1].models
        signal = models["score"].signal
        return changed(over_time.findings, targets=targets, models=models, signal=signal)

    return build


@pytest.mark.parametrize(
    ("by_year", "rest"),
    [
        ({}, " well at every horizon."),
        ({1: {"auc": span(0.74, 0.03)}}, " at least moderately well at every horizon."),
        ({5: {"auc": span(0.62, 0.04)}}, " well at 1 and 3 years, but only weakly at 5 years."),
        (
            {5: {"auc": span(0.68, 0.2)}},
            " well at 1 and 3 years. At 5 years, there are too few patients to tell.",
        ),
        (
            {1: {"auc": span(0.5, 0.04)}},
            " well at 3 and 5 years. At 1 year, it was not shown to do better than chance.",
        ),
        (
            {year: {"in_the_large": span(-0.6, 0.2)} for year in (1, 5)},
            " well at every horizon. The score's risks are too high on average at 1 and 5 years.",
        ),
        (
            {5: {"gap": {"auc": span(-0.06, 0.03)}}},
            " well at every horizon. Seniority ranked patients better at 5 years.",
        ),
    ],
)
def test_the_headline_speaks_for_every_horizon(study, by_year, rest):
    assert judge(study(by_year)).headline == f"The score tells higher from lower risk{rest}"


def test_the_best_horizon_does_not_save_a_score_that_fails_at_the_main_one(study):
    chance = {"auc": span(0.52, 0.05)}
    assert judge(study({3: chance})).headline == (
        "No signal was found at 3 years, the main horizon: do not use this score."
    )
    assert "found at any horizon" in judge(study(dict.fromkeys((1, 3, 5), chance))).headline


def test_a_bare_miss_counts_at_the_main_horizon_and_not_at_another(study):
    bare = {"slope": span(0.75, 0.23), "gap": {"auc": span(-0.032, 0.03)}}
    main, other = (judge(study({year: bare})) for year in (3, 5))
    assert "too extreme at 3 years" in main.headline and "better at 3 years" in main.headline
    assert other.headline.endswith("well at every horizon.")
    assert "At 5 years, no clear fault was found" in dict(other.paragraphs())["Risks"]


def test_right_risks_are_seldom_faulted_at_the_other_targets():
    """Six independent intervals: uncorrected, one would miss in 26% of studies."""
    errors = np.random.default_rng(0).normal(0, 0.3 / 1.96, (2000, 3, 2))
    alarms = [
        any(CalibrationClaim(span(a, 0.3), span(1 + b, 0.3), among=3).faults for a, b in own)
        for own in errors
    ]
    assert np.mean(alarms) == pytest.approx(0.05, abs=0.015)


def test_a_fading_effect_is_said_plainly_and_a_steady_one_is_not(over_time, by_grade):
    assert "Its effect fades with time" in dict(judge(over_time.findings).paragraphs())["Ranking"]
    assert "multiplied the odds" not in dict(judge(by_grade.findings).paragraphs())["Ranking"]


def test_the_terminal_names_the_target_of_every_figure(over_time, by_grade):
    text = "\n".join(summary_lines(over_time.findings, over_time.model))
    for words in ("with the event within 3 years", "Validated AUC at 3 years", "5 years, observed"):
        assert words in text
    assert "for the risk within 3 years: sensitivity" in text
    text = "\n".join(summary_lines(by_grade.findings, by_grade.model))
    assert "with grade 2 or worse" in text and "the event" not in text and "horizon" not in text


def test_one_section_has_every_horizon_and_the_others_name_theirs(over_time, open_page):
    findings, report = over_time.findings, Report(over_time.findings, over_time.model)
    report.sections = [own for own in report.sections if own.key in ("targets", "decisions")]
    report.figures = [own for own in report.figures if own.name.startswith(("targets", "decision"))]
    page = open_page(report.page())
    rows = page.locator("#targets table").first.locator("tr").all_inner_texts()
    rows = {name.strip(): cells for name, *cells in (row.split("\t") for row in rows)}
    assert rows["Events"] == [str(own.events) for own in findings.targets]
    for name, pick in {
        "Brier skill": lambda models: models["score"].brier_skill,
        "Difference in AUC": lambda models: models["Seniority"].difference.auc,
    }.items():
        shown = [float(cell.split()[0].replace("−", "-")) for cell in rows[name]]
        expected = [pick(own.models).estimate for own in findings.targets]
        assert shown == pytest.approx(expected, abs=0.005)
    for figure in page.locator("#targets figure .full").all():
        assert all(own.name.label in figure.text_content() for own in findings.targets)
    assert "about the main horizon, 3 years" in page.inner_text("#decisions")


def test_the_card_has_each_groups_risk_at_every_horizon(over_time, open_page):
    page = open_page(card_page(over_time.model))
    for at in over_time.model.groups.by_target:
        shown = page.locator(".groups tr", has_text=at.name.label).locator("b").all_inner_texts()
        assert shown == [f"{own.observed.estimate:.0%}" for own in at.figures]


def test_the_card_names_a_score_that_did_better_at_another_horizon(study, over_time):
    findings = study({5: {"gap": {"auc": span(-0.06, 0.03)}}})
    model = changed(over_time.model, performance=validated(findings, "score"))
    assert model.shortcomings() == [
        "In the study that built it, Seniority did better, for the risk within 5 years."
    ]


@pytest.mark.parametrize(
    ("end", "tested", "untested"),
    [(1500, "at 1 and 3 years", "5 years"), (700, "At 1 year,", "3 and 5 years")],
)
def test_a_validation_says_which_horizons_it_could_not_test(
    over_time, fading_table, end, tested, untested
):
    frame = fading_table(300, 3)
    frame = frame.assign(died=frame.died * (frame.days <= end), days=frame.days.clip(upper=end))
    mapping = {"new_patients": True, "analyses": {"subgroups": False, "survival": False}}
    found = Validation(over_time.model, frame, mapping=mapping).run()
    headline = judge(found.findings).headline
    assert tested in headline and headline.endswith(f"It could not be tested at {untested}.")
    names = [at.name.label for at in found.model.groups.by_target]
    assert names == [own.name.label for own in found.findings.targets]


def test_no_groups_curve_is_read_at_a_horizon_where_the_table_pools_groups(over_time, fading_table):
    """The table's low group and the curve of the high one would give the middle one."""
    mapping = {"new_patients": True, "analyses": {"subgroups": False}}
    found = Validation(over_time.model, fading_table(220, 4), mapping=mapping).run()
    course, groups = found.findings.analyses["survival"].outcome, found.model.groups
    pooled = [at.name.at for at in groups.by_target if 1 < len(at.figures) < len(groups.figures)]
    curves = course.comparisons[0].curves
    read = {t for own in curves for t, v in zip(course.times, own.estimate, strict=False) if v}
    assert pooled and 1096 in read and not read & set(pooled)


def test_a_table_too_wide_for_a_page_goes_on_below():
    table = TextTable("t", "T", ["At", *"abcde"], [["AUC", *"12345"]]).stacked(4)
    assert list(table.headed) == [1]
    assert [list(table.header), *table.rows] == [
        ["At", "a", "b", "c"],
        ["AUC", "1", "2", "3"],
        ["At", "d", "e", ""],
        ["AUC", "4", "5", ""],
    ]


def test_the_terminal_names_a_single_horizon(quick, results):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(20, 90, 200), "days": rng.integers(1, 900, 200)})
    frame["died"] = 1 * (rng.random(200) < frame.age / 120)
    outcome = {"time": "days", "time_unit": "days", "horizon": 365}
    assert "Time frame: 1 year." in quick(frame, settings={"outcome": outcome}).summary()
    assert not any(line.startswith("Time frame") for line in results.summary())
