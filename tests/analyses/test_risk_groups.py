"""Risk groups: their rule, their validated figures, and what a model does with them."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise import InputError, PointScore, Study, Validation, load_model, stats
from graftwise.api import predict
from graftwise.modelfile.groups import RiskGroups
from graftwise.report import group_table
from graftwise.report.pages import calculator_page, card_page
from graftwise.report.survival_plot import leaps, shows_course
from graftwise.settings.groups import GroupSettings
from graftwise.splits import repeated_folds
from graftwise.validation import curves
from graftwise.validation.engine import fit_everyone, resample
from graftwise.validation.fitting import Fitted
from graftwise.validation.group_rule import learn_limits
from graftwise.validation.grouping import Grouping
from graftwise.validation.sample import Sample

ON = {"analyses": {"risk_groups": True, "survival": True}}
TIMED = {"time": "days", "event": "status == 1", "competing": "status == 2", "horizon": 365}
TYPED = """title = "Typed"
outcome = { label = "death", column = "died" }
intercept = -3
scale = 0.6
columns.age = { cut_points = [40, 55, 70], points = [0, 1, 2, 3] }
columns.creatinine = { cut_points = [1, 1.6], points = [0, 2, 4] }
"""


@pytest.fixture(autouse=True)
def few_bootstraps(monkeypatch):
    monkeypatch.setattr(curves, "BOOTSTRAPS", 5)


@pytest.fixture(scope="module")
def followed(patients):
    """Simulated patients, of whom the older are lost sooner."""

    def draw(rows, seed):
        frame, rng = patients(rows, seed), np.random.default_rng([seed, 1])
        status = np.where(frame.pop("died") == "yes", 1, 2 * (rng.random(rows) < 0.1))
        days = np.where(status > 0, rng.integers(1, 420, rows), 700)
        lost = rng.exponential(6e4 / frame.age).astype(int) + 1
        return frame.assign(days=np.minimum(days, lost), status=np.where(lost < days, 0, status))

    return draw


@pytest.fixture(scope="module")
def run(quick, followed):
    required = {name: {"required": True} for name in ("age", "creatinine", "ward")}
    settings = ON | {"outcome": TIMED, "columns": required, "models": {"save": ["logistic"]}}
    return quick(followed(500, 0), None, settings=settings)


@pytest.fixture
def typed(tmp_path):
    def load(groups, text=TYPED):
        (tmp_path / "typed.toml").write_text(f"{text}\n[groups]\n{groups}", "utf-8")
        return load_model(tmp_path / "typed.toml")

    return load


def validate(model, frame, *outcome, update=None, **mapping):
    least = {"validation": {"folds": 3, "repeats": 1}, "analyses": {"subgroups": False}}
    return Validation(model, frame, *outcome, mapping=least | mapping, update=update).run()


@pytest.mark.parametrize("seed", range(25))
def test_the_rule_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    rows = rng.integers(30, 300)
    risk = rng.binomial(9, 0.4, rows) / 20 + 0.105
    y = (rng.random(rows) < expit(rng.uniform(-3, 0) + 10 * (risk - 0.3))).astype(float)
    sample, threshold = Sample(pd.DataFrame(), y, np.arange(rows)), 0.33

    def least(low, high):
        return min(((low <= risk) & (risk < high) & (y == side)).sum() for side in (0, 1))

    def merit(limits):
        parts = list(pairwise([0, *limits, 1]))
        sizes = [((low <= risk) & (risk < high)).sum() for low, high in parts]
        fewest, agrees = min(8, *(least(*p) for p in parts)), limits[0] <= threshold <= limits[-1]
        return fewest >= 5, agrees, fewest, -sum(size**2 for size in sizes)

    cuts = [k / 100 for k in range(13, 60, 5)]
    allowed = [cut for cut in cuts if cut == threshold or least(*sorted([cut, threshold])) >= 5]
    found = learn_limits(Fitted(None, threshold, True, risk), sample, np.arange(rows))
    found = found[np.isfinite(found)]
    for count in (2, 1):
        best = max(map(merit, combinations(allowed, count)), default=(False,))
        if best[0]:
            assert (len(found), merit(found)) == (count, best)
            return
    assert not len(found)


def test_a_patient_is_grouped_by_a_fit_that_never_saw_their_outcome(patients):
    frame = patients(300)
    y = (frame.pop("died") == "yes").to_numpy(float)
    sample, models = Sample(frame, y, np.arange(300)), {"card": PointScore()}
    splits = repeated_folds(y, sample.patients, 3, 1, 0)
    final, test = fit_everyone(models, sample), splits[0].test
    flipped = Sample(frame, np.where(np.isin(sample.patients, test), 1 - y, y), sample.patients)
    first, second = (
        Grouping.of_fit(resample(models, own, splits).with_final(final), "card", GroupSettings())
        for own in (sample, flipped)
    )
    assert set(first.held_out[0, test]) == {0, 1, 2}
    np.testing.assert_array_equal(first.held_out[0, test], second.held_out[0, test])
    assert (first.held_out[0] != first.own).any()


def test_groups_that_memorise_noise_do_not_separate(quick):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(240, 60)).round(2)).add_prefix("x")
    frame["died"] = rng.random(240) < 0.4
    models = {"run": [], "deliver": "multiple"}
    model = quick(frame, settings={"analyses": {"risk_groups": True}, "models": models}).model
    apparent = frame.died.groupby(model.predict(frame).group).mean()
    low, _, high = (own.observed for own in model.groups.figures)
    assert apparent["high"] - apparent["low"] > 0.4
    assert low.high > high.low and high.estimate - low.estimate < 0.15


def test_a_fit_stores_three_groups_with_curves_that_agree(run):
    groups, course = run.model.groups, run.findings.analyses["survival"].outcome
    assert (groups.by, groups.names) == ("total", ("low", "intermediate", "high"))
    assert sum(own.share for own in groups.figures) == pytest.approx(1)
    (by_risk,), at = course.comparisons, course.times.index(365)
    assert [curve.label for curve in by_risk.curves] == list(groups.names)
    for own, curve in zip(groups.figures, by_risk.curves, strict=True):
        assert own.observed.estimate == pytest.approx(curve.estimate[at], abs=1e-5)
    assert set(groups.limits) <= {band.first for band in run.findings.totals}
    assert run.other_models["logistic"].groups.by == "risk"
    assert "Risk groups, by total\n  Low (≤ " in "\n".join(run.summary())


def test_a_given_model_against_each_groups_own_cumulative_incidence(run, followed):
    frame = followed(900, 1).assign(crp=20.0)
    found = validate(run.model, frame, validation={"censoring": "kaplan-meier"})
    names = run.model.predict(frame).group
    assert found.model.groups.limits == run.model.groups.limits
    for own, name in zip(found.model.groups.figures, run.model.groups.names, strict=True):
        rows = frame[names == name]
        risk = stats.cumulative_incidence(rows.days, rows.status, 1).at([365]).estimate[0]
        assert (own.rows, own.observed.estimate) == (len(rows), pytest.approx(risk))
    assert len(found.findings.analyses["survival"].outcome.comparisons[0].curves) == 3


def test_the_groups_mean_sizes_add_up_to_the_cohort():
    """Means of 33.5, 33.5 and 33 patients, each rounded alone, would come to 101."""
    places = np.array([np.repeat([0, 1, 2], sizes) for sizes in ([33, 34, 33], [34, 33, 33])])
    sample = Sample(pd.DataFrame(), np.arange(100.0) % 2, np.arange(100))
    groups = RiskGroups(by="risk", names=("low", "middle", "high"), limits=[0.3, 0.6])
    grouping = Grouping(groups, sample, np.full(100, 0.5), places[0], places, np.zeros(100, int))
    assert [own.rows for own in grouping.with_figures().figures] == [34, 33, 33]


def test_predict_gives_a_group_only_if_the_whole_range_is_in_it(typed, tmp_path, monkeypatch):
    model = typed('names = ["=calm", "watch", "act"]\ntotals = [2, 4]')
    frame = pd.DataFrame(
        {
            "age": [30, 60, None, None, 45, None, 45],
            "creatinine": [0.8, 0.8, 2, 0.8, None, None, "<1.2"],
        }
    )
    expected = ["=calm", "watch", "act", "=calm to watch", "=calm to act", "", "=calm to watch"]
    assert model.predict(frame).group.fillna("").tolist() == expected
    frame.assign(group="mine").to_csv(tmp_path / "new.csv", index=False)
    predict.predict_file(model, tmp_path / "new.csv", tmp_path / "whole.csv")
    monkeypatch.setattr(predict, "is_long", lambda path: True)
    predict.predict_file(model, tmp_path / "new.csv", tmp_path / "streamed.csv")
    assert (tmp_path / "whole.csv").read_text() == (tmp_path / "streamed.csv").read_text()
    written = pd.read_csv(tmp_path / "whole.csv")
    assert (written.group[0], written.group_in[0]) == ("'=calm", "mine")


@pytest.mark.parametrize("kind", ["card", "equation"])
def test_the_calculator_names_the_same_group(typed, patients, open_page, kind):
    equation = 'title = "T"\noutcome.label = "death"\nintercept = -4\nterms.age = 0.05'
    model = typed(
        'names = ["<b>a", "b", "c"]\nrisks = [0.1, 0.3]', TYPED if kind == "card" else equation
    )
    frame = patients(40)[[column.name for column in model.columns]].astype(str)
    frame.loc[:7, frame.columns[0]], frame.loc[6:13, frame.columns[-1]] = "", ""
    script = """(rows) => rows.map((row) => {
        row.forEach((text, n) => { document.getElementById(`value-${n}`).value = text; });
        document.getElementById("patient").dispatchEvent(new Event("input"));
        return document.getElementById("group").textContent.replace("Group: ", "");
    })"""
    shown = open_page(calculator_page(model)).evaluate(script, frame.to_numpy().tolist())
    assert shown == model.predict(frame).group.fillna("").tolist()
    assert {"<b>a", "b", "c"} <= set(shown) and "<b>a" not in card_page(model)


def test_stated_limits_are_kept_and_a_group_out_of_reach_is_named(quick, patients):
    asked = {"names": ["ward", "HDU", "ICU", "never"], "risks": [0.2, 0.5, 0.99999]}
    model = quick(patients(400), settings=ON | {"groups": asked}).model
    assert model.groups.names == ("ward", "HDU", "ICU") and '"never"' in card_page(model).replace(
        "&#34;", '"'
    )
    found = model.predict(patients(400).fillna({"crp": 20}))
    expected = pd.cut(found.risk, [0, 0.2, 0.5, 1], labels=["ward", "HDU", "ICU"], right=False)
    assert found.group.tolist() == expected.tolist()


def test_fewer_than_three_groups_are_said_plainly(quick):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"shock": np.resize(["no", "yes"], 200)})
    frame["died"] = rng.random(200) < np.where(frame.shock == "yes", 0.6, 0.15)
    two = quick(frame, settings=ON)
    assert two.model.groups.names == ("low", "high") and "There are two groups, since" in "\n".join(
        two.summary()
    )
    none = quick(frame, settings=ON | {"groups": {"totals": [99]}})
    assert none.model.groups is None and "put every total, from 0 to" in "\n".join(none.summary())


@pytest.mark.parametrize(
    ("groups", "words"),
    [
        ({"totals": [3], "risks": [0.1]}, "but not both"),
        ({"risks": [10, 30]}, "0.1 for 10%"),
        ({"totals": [5, 5]}, "must rise"),
        ({"totals": [2.5]}, "cannot be '2.5'"),
        ({"totals": [0, 3, 6], "names": ["a", "b", "c"]}, "give 4 names"),
        ({"names": ["a", "b"]}, "learned groups take 3 names"),
        ({"names": ["a", "A", "b"]}, "a name of its own"),
    ],
)
def test_bad_groups_are_refused_before_the_table_is_read(groups, words):
    with pytest.raises(InputError, match=words):
        Study("absent.csv", "died", settings={"groups": groups})


def test_limits_that_cannot_suit_the_model_are_refused(quick, patients, typed):
    with pytest.raises(InputError, match="Only a points card has totals"):
        quick(patients(), deliver="logistic", settings=ON | {"groups": {"totals": [3]}})
    with pytest.raises(InputError, match="no total falls in: they run from 0 to 7"):
        typed("totals = [3, 8]")
    with pytest.raises(InputError, match="limits of the risk groups"):
        model = typed("totals = [3]")
        wrong = RiskGroups(by="risk", names=("a", "b"), limits=(0.2,))
        model.checked(dict(model) | {"groups": wrong}, "model.json")


@pytest.mark.parametrize("key", ["score", "logistic"])
def test_a_recalibration_keeps_each_patient_in_their_group(run, followed, key):
    model, frame = {"score": run.model, **run.other_models}[key], followed(500, 2)
    frame = frame.assign(crp=20.0, age=(frame.age - 15).clip(18))
    new = validate(model, frame, update="slope").model
    before, after = model.predict(frame), new.predict(frame)
    assert (after.risk - before.risk).mean() > 0.03 and after.group.equals(before.group)
    first = new.groups.figures[0]
    inside = after.group.isin(new.groups.names[: first.last + 1])
    assert first.predicted == pytest.approx(after.risk[inside].mean(), abs=1e-4)


def test_an_update_keeps_stated_risks_and_a_refit_keeps_shares(typed, patients):
    frame = patients(600, 3)
    new = validate(model := typed("risks = [0.25, 0.5]"), frame, update="intercept").model
    found = new.predict(frame)
    assert new.groups.limits != model.groups.limits
    assert (found.group == "low").tolist() == (found.risk < 0.25).tolist()
    new = validate(model := typed("totals = [3, 5]"), frame, update="refit").model
    shares = [own.predict(frame).group.value_counts(normalize=True) for own in (model, new)]
    assert new.groups.carried and (shares[0] - shares[1]).abs().max() < 0.1


@pytest.mark.parametrize("seed", range(6))
def test_no_table_of_a_given_card_can_be_subtracted_from_its_groups(typed, patients, seed):
    """Every table gives the patients above some totals, so all those totals must lie well apart."""
    frame, rng = patients(120 + 60 * seed, seed), np.random.default_rng(seed)
    limits = sorted(rng.choice(range(2, 7), 2, replace=False).tolist())
    model = typed(f"totals = {limits}", f"threshold = 0.3\n{TYPED}")
    found, totals = validate(model, frame), model.predict(frame).points.to_numpy(int)
    groups, own = found.model.groups, found.findings.performance
    below = {(totals < model.card.first_at(0.3)).sum(), 0}
    for table in (groups.figures, found.findings.totals, own.calibration.groups):
        below |= set(np.cumsum([line.rows for line in table]))
    died = (frame.died == "yes").to_numpy()[totals.argsort()]
    assert len(below) > 3
    assert all(min(died[a:b].sum(), (~died[a:b]).sum()) >= 5 for a, b in pairwise(sorted(below)))


def test_a_group_with_few_events_is_pooled_and_kept_in_private(typed, patients):
    model, frame = typed("totals = [2, 5]"), patients(120)
    found, low = validate(model, frame), model.predict(frame).group == "low"
    assert 0 < (frame.died[low] == "yes").sum() < 5
    assert [(own.first, own.last) for own in found.model.groups.figures] == [(0, 1), (2, 2)]
    exact = found._run.private["risk-groups"].iloc[0]
    assert exact.observed == pytest.approx((frame.died[low] == "yes").mean())
    assert "would reveal the outcomes of a few patients" in "\n".join(found.summary())


def test_a_row_between_two_totals_is_on_one_side_in_every_table(run, followed):
    frame, card = followed(400, 4).assign(crp=20.0), run.model.card
    frame.loc[:39, "age"] = np.nan
    totals = card.totals(run.model.assess(frame).values)
    between = totals[:40][np.abs(totals[:40] - np.median(totals)).argmin()]
    first = min(total for total in card.possible_totals() if total > between)
    threshold = {"policy": "fixed", "at": float(card.risk(np.array((between + first) / 2)))}
    found = validate(run.model, frame, threshold=threshold, groups={"totals": [first]}).findings
    own, band = found.performance.at_threshold, next(b for b in found.totals if b.first == first)
    assert band.typical and between % 1
    for name in ("sensitivity", "specificity"):
        assert getattr(band.from_first, name).estimate == pytest.approx(getattr(own, name).estimate)
    assert found.analyses["risk_groups"].groups.figures[1].rows == (totals > between + 1e-9).sum()


def test_a_small_groups_curve_reaches_the_risk_in_its_table(typed):
    ill = [*range(30, 270, 20), *[700] * 6]
    well = [*range(50, 350, 50), *[700] * 40]
    frame = pd.DataFrame({"days": ill + well, "age": [80] * len(ill) + [45] * len(well)})
    frame = frame.assign(status=1 * (frame.days < 700), creatinine=frame.age / 40)
    model = typed("totals = [6]", TYPED.replace(', column = "died"', ""))
    found = validate(model, frame, outcome=TIMED)
    course, high = found.findings.analyses["survival"].outcome, found.model.groups.figures[1]
    assert high.observed.estimate == pytest.approx(12 / 18)
    curve = course.comparisons[0].curves[1]
    assert 1 - curve.estimate[course.times.index(365)] == pytest.approx(
        high.observed.estimate, abs=1e-5
    )


def test_a_case_control_sample_gives_the_populations_groups(quick, patients):
    frame = pd.concat([patients(300).assign(id=range(300))] * 2, ignore_index=True)
    asked = {"analyses": {"risk_groups": True}, "outcome": {"prevalence": 0.05}}
    figures = quick(frame, settings=asked, id="id").model.groups.figures
    assert len(figures) == 3
    assert sum(own.share * own.observed.estimate for own in figures) == pytest.approx(0.05)


def test_one_line_for_all_the_groups_is_not_given_as_theirs(typed, patients):
    found = validate(typed("totals = [1]"), patients(150), "died")
    pooled = found.model.groups.model_copy(update={"figures": found.model.groups.figures[:1]})
    whole = pooled.figures[0].model_copy(update={"last": 1, "share": 1.0})
    model = found.model.model_copy(
        update={"groups": pooled.model_copy(update={"figures": (whole,)})}
    )
    assert "100% of patients" not in " ".join(group_table.as_text(model))
    assert "Share of patients" not in card_page(model)
    assert "figures are hidden" in card_page(model)


def test_a_curve_is_not_drawn_across_what_may_not_be_shown(run):
    course = run.findings.analyses["survival"].outcome
    end = course.times.index(course.horizon)

    def reaching(risk):
        values = [0.0, *[None] * (end - 1), risk]
        return course.everyone.model_copy(update=dict.fromkeys(("estimate", "low", "high"), values))

    assert leaps(course, reaching(0.6)).tolist() == [1]
    assert not leaps(course, reaching(0.05)).size and not leaps(course, course.everyone).size
    assert not shows_course(course, [reaching(0.05), reaching(0.6)])
    assert shows_course(course, [reaching(0.6), course.everyone])
