"""The steps of odds and hazard ratios, and their multiple imputation."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise import InputError
from graftwise.analyses.common.imputation import imputed_tables, time_to_event
from graftwise.report.sections.associations import ratio_words, regression_section
from graftwise.report.sections.survival import section
from graftwise.stats.performance import StoredEstimate

TERMS = ["age", "platelets", "inr", "bilirubin", "oedema", "cause"]
COLUMNS = {
    "age": {"unit": "years"},
    "platelets": {"unit": "10⁹/L"},
    "bilirubin": {"per": "doubling"},
}


def simulated(n=600):
    """A whole table, and the same with platelets and cause blank, mostly in young survivors."""
    rng = np.random.default_rng(0)
    whole = pd.DataFrame(
        {
            "age": rng.normal(55, 11, n).round(),
            "platelets": rng.normal(220, 60, n).clip(20).round(),
            "inr": rng.lognormal(0.25, 0.2, n).round(2),
            "bilirubin": rng.lognormal(0.5, 0.9, n).round(2),
            "oedema": rng.choice([0, 0.5, 1], n, p=[0.8, 0.12, 0.08]),
            "cause": rng.choice(["alcohol", "viral", "other"], n, p=[0.45, 0.3, 0.25]),
        }
    )
    linear = (whole.age - 55) / 25 - (whole.platelets - 220) / 70 + (whole.cause == "viral")
    days = 500 * rng.exponential(np.exp(-linear))
    whole = whole.assign(died=days < 400, days=np.minimum(days, 400).round(1))
    lost = expit(-1.2 - ~whole.died * (whole.age - 60) / 6)
    gaps = {name: whole[name].mask(rng.random(n) < lost) for name in ("platelets", "cause")}
    return whole, whole.assign(**gaps)


def run(quick, frame, columns=COLUMNS, **options):
    options = {"terms": TERMS, **options}
    settings = {
        "analyses": {"regression": options, "survival": options},
        "follow_up": {"time": "days", "event": "died"},
        "columns": columns,
    }
    found = quick(frame, settings=settings).findings
    return found, found.analyses["regression"], found.analyses["survival"].follow_up.cox


@pytest.fixture(scope="module")
def whole(quick):
    return run(quick, simulated()[0])


@pytest.fixture(scope="module")
def imputed(quick):
    return run(quick, simulated()[1], imputations=10)


def test_ratios_are_for_natural_steps(whole):
    import statsmodels.formula.api as smf

    words = ["per 10 years", "per 50 × 10⁹/L", "per 0.1", "per doubling", "per 1"]
    for result in whole[1:]:
        assert [term.contrast for term in result.terms[:5]] == words and not result.imputation
        assert [term.step for term in result.terms[:5]] == [10, 50, 0.1, "doubling", 1]
    numbers = "I(age / 10) + I(platelets / 50) + I(inr * 10) + np.log2(bilirubin) + oedema"
    fit = smf.logit(f"I(1 * died) ~ cause + {numbers}", simulated()[0]).fit(disp=0)
    terms = whole[1].terms
    assert [own.ratio.estimate for own in terms[:5]] == pytest.approx(
        np.exp(fit.params[3:]).tolist()
    )
    assert terms[5].overall_p == pytest.approx(fit.wald_test(np.eye(8)[1:3], scalar=True).pvalue)


def test_a_lone_grades_ratio_does_not_give_back_its_small_cell(quick):
    frame = simulated()[0]
    frame.loc[~frame.died & (frame.oedema == 1), "oedema"] = 0
    assert [own.terms[0].problem for own in run(quick, frame, terms="oedema")[1:]] == ["hidden"] * 2


def test_a_ratio_near_1_keeps_enough_decimals():
    cases = {
        (1.0012, 1.0004, 1.0021): "1.0012 (1.0004 to 1.0021)",
        (1.004, 0.999, 1.012): "1.004 (0.999 to 1.012)",
        (1.46, 1.111, 1.92): "1.46 (1.11 to 1.92)",
    }
    for (estimate, low, high), words in cases.items():
        assert ratio_words(StoredEstimate(estimate=estimate, low=low, high=high)) == words


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"oedema": {"per": "doubling"}}, "values of 0 or less"), ({"cause": {"per": 2}}, "category")],
)
def test_a_step_that_cannot_be_is_refused(quick, columns, message):
    with pytest.raises(InputError, match=message):
        run(quick, simulated()[0], columns)


def test_imputation_mends_the_bias_of_complete_cases_and_widens_intervals(whole, imputed):
    def width(term):
        return np.log(term.ratio.high / term.ratio.low)

    for truth, result in zip(whole[1:], imputed[1:], strict=True):
        assert result.rows == 600 and result.imputation.variables == ["platelets", "cause"]
        assert result.imputation.rows == simulated()[1].isna().any(axis=1).sum()
        for true, own in zip(truth.terms, result.terms, strict=True):
            assert own.ratio.low < true.ratio.estimate < own.ratio.high
        assert result.terms[0].complete.high < truth.terms[0].ratio.estimate
        assert width(result.terms[1]) > 1.05 * width(truth.terms[1])
        assert truth.terms[5].overall_p < result.terms[5].overall_p < 0.05
    assert all(term.proportional is not None for term in imputed[2].terms)
    found = imputed[0]
    for page in (regression_section(found, imputed[1]), section(found, found.analyses["survival"])):
        assert "imputed 10 times" in str(page) and "Complete cases" in str(page)


def test_blanks_are_imputed_by_default_unless_they_are_few_or_telling(quick, imputed):
    frame = simulated()[1]
    scored = run(quick, frame, COLUMNS | {"platelets": {"blank": "scored"}})
    for omitted, result in zip(scored[1:], imputed[1:], strict=True):
        assert omitted.imputation is None and omitted.rows == len(frame.dropna())
        assert [own.ratio for own in omitted.terms] == [own.complete for own in result.terms]
    few = frame.assign(inr=frame.inr.mask(frame.index < 20))
    assert run(quick, few, terms=["age", "inr"])[1].imputation is None
    default = run(quick, frame, terms=["age", "platelets"])[2].imputation
    assert (default.rows, default.imputations) == (211, 40)  # 35% of the rows


def test_stable_selections_ratios_are_pooled_too(quick):
    whole, gaps = (
        quick(
            frame[["age", "platelets", "died"]],
            settings={
                "models": {"run": ["stable"], "stable": {"splits": 10}},
                "analyses": {"stable": True},
                "columns": {"platelets": {"per": 25}},
            },
        ).findings.analyses["stable"]
        for frame in simulated()
    )
    assert whole.imputation is None and gaps.imputation.variables == ["platelets"]
    logistic = run(quick, simulated()[1], terms=["age", "platelets"], per={"platelets": 25})[1]
    pooled = {term.column: term for term in gaps.terms}
    for term in logistic.terms:
        assert pooled[term.name].step == term.step
        assert dict(pooled[term.name].per_step) == pytest.approx(dict(term.ratio), rel=0.05)


def drawn(frame, seed=0):
    table = np.column_stack([frame.age, frame.platelets, frame.cause.astype("category").cat.codes])
    table[frame.cause.isna(), 2] = np.nan
    outcome = time_to_event(frame.days.to_numpy(), frame.died.to_numpy(int))
    tables = imputed_tables(table, [False, False, True], outcome, np.arange(len(frame)), 3, seed)
    return table, np.array(list(tables))


def test_draws_differ_and_follow_the_seed_but_not_the_order_of_rows():
    frame = simulated(200)[1]
    (table, tables), mixed = drawn(frame), frame.sample(frac=1, random_state=0)
    known = ~np.isnan(table)
    assert (tables[:, known] == table[known]).all() and not np.isnan(tables).any()
    assert (tables[0] != tables[1])[~known].mean() > 0.6
    # Rows that are alike in every way can swap their draws.
    alike = pd.DataFrame(table).assign(days=frame.days).duplicated(keep=False)[mixed.index]
    assert (drawn(mixed)[1] == tables[:, mixed.index])[:, ~alike].all() and alike.mean() < 0.5
    assert (drawn(frame, seed=1)[1] != tables).any()


@pytest.mark.parametrize("category", [False, True])
def test_draws_carry_the_uncertainty_of_their_equation(category):
    """With half blank at random, the means vary by var / n; by half that from a fixed equation."""
    values = np.where(np.arange(400) < 200, np.arange(400) % 2, np.nan)
    tables = imputed_tables(values[:, None], [category], [np.zeros(400)], np.arange(400), 400, 0)
    assert np.var([own.mean() for own in tables]) == pytest.approx(0.25 / 400, rel=0.25)


def test_the_cumulative_hazard_is_nelson_and_aalens():
    event, hazard, rival, _ = time_to_event(np.array([3.0, 1, 2, 2, 5]), np.array([1, 1, 0, 2, 0]))
    assert hazard == pytest.approx([0.7, 0.2, 0.2, 0.2, 0.7])
    assert event.tolist() == [1, 1, 0, 0, 0] and rival.tolist() == [0, 0, 0, 1, 0]
