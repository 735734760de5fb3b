"""The verdict over generated results, and on studies where the truth is known."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from graftwise import InputError, Validation, load_model
from graftwise.report import phrases
from graftwise.report.pages import calculator_page, card_page
from graftwise.report.report import Report
from graftwise.report.sections import comparison, performance
from graftwise.report.verdict import judge
from graftwise.report.verdict.claims import cohort_size
from graftwise.report.verdict.terminal import summary_lines
from graftwise.stats.claims import Status
from graftwise.stats.performance import NOTHING, Difference, StoredEstimate
from graftwise.study.export import validated
from graftwise.study.results import load_results

OLD = Path(__file__).parents[1] / "fixtures/format-1"
BUILT, GIVEN, MODEL = load_results(OLD), load_results(OLD / "validation"), load_model(OLD)
TEMPLATE = BUILT.models[BUILT.delivered]
many = settings(max_examples=100)


def span(estimate, half):
    return StoredEstimate(estimate=estimate, low=estimate - half, high=estimate + half)


def intervals(least, most, halves):
    steps = st.integers(round(1000 * least), round(1000 * most)).map(lambda n: n / 1000)
    defined = st.builds(span, steps, st.sampled_from(halves))
    return st.one_of(defined, defined, defined, st.just(NOTHING))


def changed(record, **fields):
    return record.model_copy(update=fields)


def study(own, rivals=(), base=BUILT):
    """`own` are the delivered model's fields, and each rival is (name, existing, fields)."""
    mine = changed(TEMPLATE, **{"rows": base.rows} | own)
    models = {name: changed(mine, label=name, **fields) for name, _, fields in rivals}
    return changed(
        base,
        models={base.delivered: mine} | models,
        existing=[name for name, existing, _ in rivals if existing],
        signal=mine.signal,
        external=base.external and changed(base.external, update=None),
    )


@st.composite
def studies(draw):
    area = draw(st.integers(450, 900)) / 1000
    own = {
        "auc": span(area, draw(st.sampled_from([0.01, 0.04, 0.09]))),
        "slope": draw(intervals(0.6, 1.4, [0.03, 0.15, 0.75])),
        "in_the_large": draw(intervals(-0.4, 0.4, [0.03, 0.15, 0.6])),
        "ici": draw(intervals(0, 0.07, [0.01])),
    }
    if draw(st.integers(0, 3)) == 3:
        return study(own, base=GIVEN)
    rivals, losses = [], intervals(-0.02, 0.02, [0.005, 0.03])
    for letter in "ABCDEFGHIJ"[: draw(st.integers(0, 10))]:
        theirs = (
            draw(
                st.one_of(st.integers(50, 950), st.integers(-30, 30).map(lambda n: n + 1000 * area))
            )
            / 1000
        )
        fewer = draw(st.booleans())
        gap = area - theirs + fewer * draw(st.sampled_from([-0.1, 0, 0.1]))
        half = draw(st.sampled_from([0.005, 0.015, 0.08]))
        difference = Difference(auc=span(gap, half), brier=draw(losses), log_loss=draw(losses))
        fields = {"auc": span(theirs, 0.04), "difference": difference}
        rivals.append(
            (
                f"Rival{letter}",
                draw(st.booleans()),
                fields | {"rows": draw(st.sampled_from([150, None])) if fewer else BUILT.rows},
            )
        )
    return study(own, rivals)


def said(findings, topic):
    return dict(judge(findings).paragraphs()).get(topic, "")


def sentence_on(findings, name):
    return next(c.text for c in judge(findings).claims if f"{name} " in c.text and c.status)


def backwards(findings, key):
    return key in findings.existing and findings.models[key].auc.estimate < 0.5


@many
@given(studies())
def test_the_strongest_rival_of_each_kind_is_named_with_its_figure(findings):
    for existing in (True, False):
        areas = {
            key: 1 - own.auc.estimate if backwards(findings, key) else own.auc.estimate
            for key, own in findings.models.items()
            if key != findings.delivered and (key in findings.existing) == existing
        }
        if not areas:
            continue
        best = max(areas, key=areas.get)
        text, theirs = sentence_on(findings, best), findings.models[best]
        assert phrases.number(areas[best]) in text
        assert text in "\n".join(summary_lines(findings, MODEL))
        assert ("on the 150 patients" in text) == (theirs.rows == 150)
        assert ("on all but a few patients" in text) == (theirs.rows is None)
        if backwards(findings, best):
            continue
        gap = theirs.difference
        assert ("better than" in text) == (gap.auc.low > 0)
        assert ("worse than" in text) == (gap.auc.high < 0)
        assert "To within 0.02" not in text or max(-gap.auc.low, gap.auc.high) <= 0.02
        for name, loss in (("Brier score", gap.brier), ("log-loss", gap.log_loss)):
            against = re.search(rf"less accurate by [^,]*{name}", text)
            assert bool(against) == ((loss.low or 0) > 0)
            assert name in text or not ((loss.high or 0) < 0 and gap.auc.low <= 0)


@many
@given(studies())
def test_every_rival_is_counted_once_and_no_lead_is_invented(findings):
    text, keys = said(findings, "Rivals"), set(findings.models) - {findings.delivered}
    named = re.findall(r"Rival[A-J]", text)
    assert len(set(named)) == len(named)
    assert len(named) + sum(map(int, re.findall(r"and (\d+) more", text))) == len(keys)
    for clause in re.findall(r"ranked (?:patients )?better than (.*?)(?:\(AUC|\.$)", text):
        for key in re.findall(r"Rival[A-J]", clause):
            assert not backwards(findings, key) and findings.models[key].difference.auc.low > 0
    winners = [
        key
        for key in findings.existing
        if not backwards(findings, key) and findings.models[key].difference.auc.high < 0
    ]
    assert not (winners and findings.signal) or "Rival" in judge(findings).headline
    assert len(" ".join(claim.text for claim in judge(findings).claims).split()) < 330
    if (section := comparison.comparison(findings)).blocks:
        table = next(
            block for block in section.blocks if getattr(block, "name", "") == "differences"
        )
        for name, *cells in table.rows:
            assert (set(cells) == {"not compared"}) == backwards(findings, name.split()[0])


@many
@given(studies())
def test_nothing_reassures_beyond_its_interval(findings):
    own, verdict = findings.models[findings.delivered], judge(findings)
    everything = " ".join([verdict.headline, *(claim.text for claim in verdict.claims)])
    assert not re.search(r"\b(nan|None|no interval|not defined)\b", everything)
    assert verdict.headline.startswith("No signal") == (own.auc.low <= 0.5)
    for words, least in (("very well", 0.9), ("(risk|least) well", 0.8), ("moderately well", 0.7)):
        assert not re.search(words, verdict.headline) or own.auc.low >= least
    model = changed(MODEL, performance=validated(findings, findings.delivered))
    slope, level = own.slope, own.in_the_large
    for text in (everything, card_page(model)):
        if "close to those observed" in text:
            assert 0.8 <= slope.low < slope.high <= 1.25 and -0.25 <= level.low < level.high <= 0.25
            assert (own.ici.estimate or 0) <= 0.05
    faults = {
        "too extreme": slope.low is not None and slope.high < 1 and slope.low < 0.8,
        "too high on average": level.low is not None and level.high < 0 and level.low < -0.25,
        "too low on average": level.low is not None and level.low > 0 and level.high > 0.25,
    }
    for fault, present in faults.items() if findings.signal else ():
        assert (fault in verdict.headline) == (fault in " ".join(model.cautions())) == present


@given(st.integers(20, 400), st.integers(1, 9), st.floats(0.1, 0.9), st.booleans())
def test_a_count_of_patients_is_never_one_of_rows(people, each, share, stored):
    had = round(people * share)
    counts = {"patients": people, "rows": people * each, "events": had * each, "censored": 0}
    if stored:
        counts |= {"patients_with_event": had, "patients_without_event": people - had}
    findings = changed(GIVEN, **counts)
    for text in (cohort_size(findings), phrases.cohort(validated(findings, findings.delivered))):
        paired = re.search(r"([\d,]+) patients, ([\d,]+) with the event", text)
        assert paired.groups() == (str(people), str(had)) if stored or each == 1 else not paired
    size, fewest = said(findings, "Size"), min(had, people - had)
    assert size or fewest >= 100
    assert all(int(n) == fewest for n in re.findall(r"Only (\d+) patient", size))


def test_a_slope_that_merely_includes_one_is_too_few_to_tell():
    wide = study(
        {"slope": StoredEstimate(estimate=1.03, low=0.3, high=1.8), "in_the_large": span(0, 0.1)}
    )
    assert said(wide, "Risks").startswith("There are too few patients to tell")
    narrow = study({"slope": span(1.03, 0.1), "in_the_large": span(0, 0.1), "ici": span(0.01, 0)})
    assert said(narrow, "Risks").startswith("Its risks were close to those observed")


def test_risks_that_fall_as_the_outcome_rises_are_not_merely_too_extreme():
    own = {"auc": span(0.35, 0.07), "slope": span(-0.7, 0.3), "in_the_large": span(0, 0.1)}
    assert said(study(own, base=GIVEN), "Risks").startswith("Its risks were the wrong way round")


def test_the_headline_of_an_update_is_plainly_about_the_unchanged_model():
    given = study({"auc": span(0.75, 0.05)}, base=GIVEN)
    updated = changed(given, external=GIVEN.external, models=GIVEN.models | given.models)
    assert "unchanged" in judge(updated).headline and "unchanged" not in judge(given).headline


def test_a_rival_with_more_accurate_risks_is_said_to_have_them_on_the_card_too():
    gap = Difference(auc=span(-0.02, 0.04), brier=span(0.02, 0.01), log_loss=span(0.05, 0.02))
    findings = study(
        {"auc": span(0.86, 0.04)}, [("Old", True, {"auc": span(0.88, 0.04), "difference": gap})]
    )
    assert [c.status for c in judge(findings).claims if c.topic == "Rivals"] == [Status.MIXED]
    assert "too few patients to tell" in (text := said(findings, "Rivals"))
    assert "less accurate by Brier score and log-loss than that rival's" in text
    model = changed(MODEL, performance=validated(findings, findings.delivered))
    for page in (judge(findings).headline, card_page(model), calculator_page(model)):
        assert re.search("Old (gave|gives) more accurate risks", page)


def triage(n=500):
    """Simulated: a low `triage level` is bad, and tells more than the one predictor does."""
    rng = np.random.default_rng(3)
    ill = rng.normal(size=n)
    level = np.digitize(-ill, [-1, -0.3, 0.3, 1]) + 1
    return pd.DataFrame(
        {
            "pulse": (80 + 10 * (ill + 1.2 * rng.normal(size=n))).round(),
            "triage level": level,
            "colour": np.array(["red", "orange", "yellow", "green", "blue"])[level - 1],
            "died": rng.random(n) < expit(2.5 * ill - 1),
        }
    )


def test_a_reversed_score_is_beaten_nowhere_and_its_mend_works(quick):
    def run(**beat):
        weak = {f"Weak {n}": f"pulse > {100 + n}" for n in range(3)}
        colours = {"colour": {"levels": ["red", "orange", "yellow", "green", "blue"]}}
        asked = {"beat": weak | beat, "data": {"drop": ["triage level", "colour"]}}
        return quick(triage(), settings=asked | {"columns": colours, "analyses": {"holdout": True}})

    wrong = run(Nurse="triage level", Colour="colour")
    nurse = wrong.models["Nurse"]
    assert nurse.difference is None and "Nurse may do so better" in repr(wrong).splitlines()[0]
    names = [row[0] for table in Report(wrong.findings, wrong.model).tables for row in table.rows]
    assert {name for name in names if "Nurse" in name} == {"Nurse (wrong way round?)"}
    cautions = " ".join(wrong.model.cautions())
    assert "Nurse may have ranked patients better" in cautions and "[beat]" not in cautions

    mends = dict(re.findall(r'write (\w+) = "(.*?)" under \[beat\]', repr(wrong)))
    right = run(**mends)
    for key in ("Nurse", "Colour"):
        assert right.models[key].auc.estimate == pytest.approx(1 - nurse.auc.estimate)
    assert f"would be {right.models['Nurse'].auc.estimate:.2f}" in repr(wrong)
    assert "worse than the best existing score, Nurse" in repr(right)
    assert "Nurse ranked patients better" in calculator_page(right.model)


def test_a_score_that_is_only_probably_reversed_is_not_beaten_either():
    gap = Difference(auc=span(0.3, 0.1), brier=span(-0.05, 0.01), log_loss=span(-0.1, 0.02))
    findings = study(
        {"auc": span(0.75, 0.05)}, [("Frailty", True, {"auc": span(0.45, 0.1), "difference": gap})]
    )
    text = said(changed(findings, reversals={"Frailty": 'Frailty = "-grip"'}), "Rivals")
    assert text.startswith("Frailty may point the wrong way") and "better" not in text
    assert "would be 0.55" in text and 'write Frailty = "-grip"' in text
    assert performance.plotted(findings, findings.models) == [findings.models[findings.delivered]]


def test_a_class_without_an_order_asks_for_one(quick):
    with pytest.raises(InputError, match=r"lowest to highest risk.*\[columns.colour\]"):
        quick(triage(), settings={"beat": {"Colour": "colour"}})


def test_validation_counts_patients_where_each_has_many_rows(results, patients):
    people = patients(90, seed=4).assign(patient=[f"P{n}" for n in range(90)])
    rows = people.loc[people.index.repeat(8)].assign(noise=np.arange(720) / 720)
    found = Validation(results.model, rows, id="patient", mapping={"data": {"rows": "all"}}).run()
    had = (people.died == "yes").sum()
    assert min(8 * had, 720 - 8 * had) > 100 and f"Only {had} patients had the event" in repr(found)
    counts = f"90 patients, {had} with the event; they have 720 rows, {8 * had} with the event"
    for page in (repr(found), card_page(found.model), calculator_page(found.model)):
        assert counts in page


def test_risk_by_total_accounts_for_every_row(quick):
    rng = np.random.default_rng(0)
    x = rng.normal(size=500).round(1)
    death, lost = rng.exponential(300 * np.exp(-x)), rng.uniform(0, 900, 500)
    frame = pd.DataFrame({"x": x, "days": np.minimum(death, lost), "died": death < lost})
    censored = (lost < death) & (lost < 200)
    events, others = (np.flatnonzero(~censored & ((death <= 200) == side)) for side in (1, 0))
    frame.loc[[*events[:6], *others[:6]], "x"] = np.nan
    found = quick(frame, settings={"outcome": {"time": "days", "horizon": 200}}).findings
    table = performance.calibration(found).blocks[-1]
    shown = sum(int(row[1]) for row in table.rows)
    assert shown == 500 - censored.sum() - 12
    assert re.findall(r"\d+", table.note) == [str(shown), "500", str(censored.sum()), "12"]


def test_old_results_do_not_pass_off_a_few_centres_as_all():
    findings = load_results(OLD / "every-analysis")
    result = findings.analyses["centres"]
    result = changed(result, centres=result.centres * 3)
    text = said(changed(findings, analyses={"centres": result}), "Elsewhere")
    assert "3 of 9 centres" in text and "0." not in text
