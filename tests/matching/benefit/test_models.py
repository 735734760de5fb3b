import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from graftwise import stats
from graftwise.errors import InputError
from graftwise.matching.benefit.curves import Fit, Form, Term, term_matrix
from graftwise.matching.benefit.design import BenefitDesign, TooFewEvents, at_rows
from graftwise.matching.benefit.forecast import forecast
from graftwise.matching.benefit.model import FILE, load_benefit
from graftwise.matching.benefit.poisson import Observed, fit_hazards
from graftwise.matching.benefit.terms import GRAFT
from graftwise.matching.benefit.validation import validate_benefit
from graftwise.matching.history.records import YEAR
from graftwise.matching.policies.kernels import years_with
from graftwise.study.simulated.registry import invented_registry

PERSON = {"meld": 20.0, "sodium": 135.0, "urgent": 0.0, "age": 50.0, "cancer": 0.0}
LIVER = {"age": 45.0, "dcd": 0.0}


def waiting(own):
    return 0.3 * np.exp(0.08 * (own["meld"] - 20) + 0.4 * own["cancer"])


def graft(own, donor):
    return 0.06 * np.exp(
        0.02 * (own["meld"] - 20) + 0.02 * (donor["age"] - 50) + 0.4 * donor["dcd"]
    )


def area(hazard, years):
    return -np.expm1(-hazard * years) / hazard


@pytest.fixture(scope="module")
def design(invent):
    return BenefitDesign(invent.steady(4000, 0, waiting, graft))


@pytest.fixture(scope="module")
def model(design):
    return design.model((5, 1, 10), refits=20)


@pytest.mark.parametrize(
    ("hazards", "gains"),
    [((0.4, 0.03), (2.4814057, 12.5404508)), ((0.6, 0.08), (2.5373112, 8.3096371))],
)
def test_constant_hazards_give_the_closed_forms(invent, hazards, gains):
    form = Form(terms=(), cuts=(0, 30, YEAR, 10 * YEAR), followed=20)
    fits = (Fit(coefficients=(), baseline=[np.log(own)] * 4) for own in hazards)
    without, grafted = (form.years(form.hazards(fit, np.zeros((0, 1))), [5, 20]) for fit in fits)
    assert (grafted - without)[:, 0] == pytest.approx(gains)

    history = invent.steady(6000, 1, lambda _: hazards[0], lambda *_: hazards[1], years=20)
    design = BenefitDesign(history)
    fit, rows = design.fit(), np.arange(2000)
    found = [design.tables(fit, years).benefit(rows, rows).mean() for years in (5, 20)]
    assert found == pytest.approx(gains, rel=0.04)


def test_benefit_is_near_the_truth_for_each_pair(model):
    people = PERSON | {"meld": np.array([8.0, 15, 25, 38]), "cancer": np.array([0.0, 1, 0, 1])}
    found = forecast(model, people, LIVER)
    years = np.array(found.horizons)[:, None]
    truth = area(graft(people, LIVER), years) - area(waiting(people), years)
    assert (abs(found.benefit.estimate - truth) < 0.05 * years).all()
    assert found.benefit.estimate == pytest.approx(
        found.with_graft.estimate - found.without.estimate
    )
    assert (found.benefit.low < found.benefit.estimate).all()
    assert ((found.benefit.low < truth) & (truth < found.benefit.high)).mean() > 0.7
    assert found.extrapolated == (False, False, True)


def test_the_graft_model_agrees_with_cox_regression(invent, monkeypatch):
    """They coincide where every effect is steady."""
    lasting = [own for own in GRAFT if own.timing == "lasting"]
    monkeypatch.setattr("graftwise.matching.benefit.design.GRAFT", lasting)
    design = BenefitDesign(invent.steady(4000, 0, waiting, graft))
    people, terms = design.recipients, design.graft.terms
    columns = at_rows(design.candidates, people.row), at_rows(design.donors, people.donor)
    ours = design.fit().graft.coefficients
    free = [(term, own) for term, own in zip(terms, ours, strict=True) if own]
    given = {str(n): t.of(*columns) for n, (t, _) in enumerate(free)}
    cox = stats.cox(people.days, people.died, given, checks=False)
    assert [own for _, own in free] == pytest.approx([t.coefficient for t in cox.terms], abs=0.02)


def test_the_fit_is_the_peak_that_a_general_optimiser_finds():
    from scipy.optimize import minimize

    from graftwise.matching.benefit import poisson
    from graftwise.matching.benefit.terms import chain_precision

    rng = np.random.default_rng(0)
    kinds = [(True, "acute"), (True, "lasting"), (False, "late")]
    terms = tuple(Term(column="x", harmful=harmful, timing=timing) for harmful, timing in kinds)
    form = Form(terms=terms, cuts=(0, 90, 400), followed=1)
    matrix, period = rng.normal(size=(3, 500)), rng.integers(3, size=500)
    events = rng.poisson(np.exp([1, -0.5, -0.5] @ matrix / (1 + period))) * 1.0
    years = 1.0 * (np.arange(3)[:, None] == period)

    def loss(x):
        fit = Fit(coefficients=x[:3], baseline=x[3:6], fading=x[6])
        hazard, level = form.hazards(fit, matrix), x[3:6] - np.log(poisson.USUAL_HAZARD)
        prior = x[:3] @ x[:3] + ((x[6] - poisson.USUAL_FADING) / poisson.FADING_SPREAD) ** 2
        prior += level @ chain_precision(3, poisson.HAZARD_SPREAD, poisson.HAZARD_STEP) @ level
        return (years * (hazard - events * np.log(hazard))).sum() + prior / 2

    bounds = [(0, None)] * 2 + [(None, None)] * 4 + [(0, 2)]
    best = minimize(loss, np.zeros(7), bounds=bounds, tol=1e-13).x
    fit = fit_hazards(form, np.eye(3), Observed(matrix, years, years * events))
    assert [*fit.coefficients, *fit.baseline, fit.fading] == pytest.approx(best, abs=1e-3)
    assert fit.coefficients[1] == 0


@pytest.mark.parametrize("seed", range(4))
def test_worse_disease_never_lengthens_survival_even_where_the_data_say_so(invent, seed):
    rng = np.random.default_rng(seed)
    by_meld = rng.uniform(0.5, 2, 41) * np.exp(rng.choice([-0.03, 0.03]) * (np.arange(41) - 20))

    def perverse(own, donor=None):
        ill = own["cancer"] + (own["status"] > 0) + (own["sodium"] < 130)
        return 0.4 * by_meld[own["meld"].astype(int)] * 0.5**ill

    model = BenefitDesign(invent.steady(500, seed, perverse, perverse)).model((0.1, 1, 5, 30), 5)
    people = {"meld": rng.uniform(0, 45, 200), "sodium": rng.uniform(110, 150, 200)}
    people |= {"age": rng.uniform(0, 90, 200), "cancer": np.zeros(200), "urgent": np.zeros(200)}
    before = forecast(model, people, LIVER)
    steps = {
        "meld": rng.uniform(0, 20, 200),
        "sodium": -rng.uniform(0, 9, 200),
        "cancer": 1,
        "urgent": 1,
    }
    for name, step in steps.items():
        after = forecast(model, people | {name: people[name] + step}, LIVER)
        for side in ("without", "with_graft"):
            assert (np.array(getattr(after, side)) <= np.array(getattr(before, side)) + 1e-12).all()


def test_a_patients_weight_is_so_many_copies_of_them(invent):
    history = invent.steady(800, 2, waiting, graft)
    drawn = np.sort(np.random.default_rng(0).integers(800, size=800))
    weighted, copied = BenefitDesign(history), BenefitDesign(history.take(drawn))
    ours = weighted.tables(weighted.fit(np.bincount(drawn, minlength=800)), 3)
    theirs = copied.tables(copied.fit(), 3)
    assert ours.benefit(drawn, 0) == pytest.approx(theirs.benefit(np.arange(800), 0), abs=0.03)


def test_patients_without_weight_change_nothing(invent):
    history = invent.steady(800, 2, waiting, graft)
    design, kept = BenefitDesign(history), 1.0 * (np.arange(800) % 2)
    before = design.fit(kept)
    for people in (design.sections, design.recipients):
        people.died[kept[people.patient] == 0] ^= True
    design.courses.died[kept[design.transplant.patient] == 0] = 0
    design.transplant.grafted[kept[design.transplant.patient] == 0] = 0
    assert design.fit(kept) == before != design.fit()


def test_a_refit_with_no_deaths_or_nobody_still_gives_finite_years(design):
    alive = np.ones(design.history.patients)
    for people in (design.sections, design.recipients):
        alive[people.patient[people.died]] = 0
    for weight in (alive, 0 * alive):
        assert all(np.isfinite(own).all() for own in design.tables(design.fit(weight), 5))


def _usual_place(design, model, tables):
    """Where a donor of the usual values stands among the donors' numbers."""
    matrix = term_matrix(model.graft.terms, len(tables.donor), {}, design.donors)
    return np.polyfit(np.array(model.fit.graft.coefficients) @ matrix, tables.donor, 1)[1]


def test_the_simulators_tables_give_the_stored_models_benefit(design, model):
    rows, donors = np.arange(0, 4000, 4), np.arange(1000)
    found = forecast(model, at_rows(design.candidates, rows), at_rows(design.donors, donors))
    tables = design.tables(model.fit, 5)
    assert tables.benefit(rows, donors) == pytest.approx(found.benefit.estimate[0], abs=0.015)
    assert (design.unseen.pair(rows, donors) == found.unseen_pair).all()
    usual = forecast(model, at_rows(design.candidates, rows), {}).benefit.estimate[0]
    exact = tables._replace(donor=tables.donor[:1] * 0 + _usual_place(design, model, tables))
    assert exact.benefit(rows, 0) == pytest.approx(usual, abs=1e-4)
    place = tables.candidate.max() + tables.donor.max()
    assert 0 <= tables.candidate.min() + tables.donor.min() < place < len(tables.years) - 1
    compiled = years_with(tables.years, tables.candidate[8] + tables.donor[2]) - tables.without[8]
    assert compiled == pytest.approx(tables.benefit(8, 2))


def test_a_registry_with_nothing_but_dates_gives_everyone_the_same(invent):
    history = invent.worsening(400, 0)
    updates = replace(history.updates, meld=history.updates.meld * np.nan)
    model = BenefitDesign(replace(history, updates=updates)).model(refits=3)
    assert model.candidate_columns == model.donor_columns == []
    found = forecast(model, {"meld": np.array([6.0, 40])}, LIVER)
    assert found.benefit.estimate[0, 0] == found.benefit.estimate[0, 1] > 0
    assert not found.unseen_pair.any() and not found.unseen_waiting.any()


@pytest.mark.parametrize(
    ("hazards", "words"),
    [((0.005, 0.3), "died waiting"), ((0.4, 0.001), "died after a transplant")],
)
def test_too_few_deaths_give_no_model(invent, hazards, words):
    with pytest.raises(TooFewEvents, match=f"Fewer than 20 patients {words}"):
        BenefitDesign(invent.steady(300, 0, lambda _: hazards[0], lambda *_: hazards[1]))


@pytest.mark.parametrize("size", [1, 3, 12])
@pytest.mark.parametrize("waiting", [1e-6, 1e4])
def test_a_replay_of_a_tiny_list_can_still_ask_what_is_unseen(invent, size, waiting):
    design = BenefitDesign(invent.steady(size, 0, lambda _: waiting), fewest_deaths=0)
    assert design.unseen.pairs.all() and design.fit()


def test_the_loss_of_a_graft_ends_its_years(invent):
    history = invent.steady(600, 0, waiting, graft)
    grafts = history.transplants
    saved = replace(
        grafts,
        graft_loss=grafts.death,
        death=grafts.death + np.inf,
        last_seen=grafts.last_seen + 900 * np.isfinite(grafts.death),
    )
    assert BenefitDesign(replace(history, transplants=saved)).fit() == BenefitDesign(history).fit()


def test_the_urgent_have_their_own_risk_and_do_not_bend_that_of_others(invent):
    for ratio, expected in ((3, 0.9), (0.1, 0.3)):
        history = invent.steady(8000, 1, lambda own, r=ratio: 0.3 * r ** (own["status"] / 2))
        model = BenefitDesign(history).model((2,), 2)
        found = forecast(model, PERSON | {"urgent": np.array([0.0, 1])}, LIVER).without.estimate[0]
        assert found == pytest.approx(area(np.array([0.3, expected]), 2), abs=0.07)


def test_the_simulated_registrys_true_benefit_is_recovered():
    registry = invented_registry(2500, seed=77)
    history, day = registry.history(), 1000
    design, truth = BenefitDesign(history), registry.expected_years(5, 0, day)
    listings = pd.Index(history.listings.id).get_indexer(truth["id"])
    people = at_rows(design.candidates, history.update_at(listings, np.full(len(truth), day)))
    donor = registry.donor(0).iloc[0]
    found = forecast(
        design.model((5,), 2), people, {"age": donor["age"], "dcd": donor["dcd"] == "yes"}
    )
    gains = found.benefit.estimate[0], truth["graft_lasts"] - truth["without"]
    assert gains[0].mean() == pytest.approx(gains[1].mean(), abs=0.3)
    assert np.corrcoef(*gains)[0, 1] > 0.85


def test_further_columns_are_used_and_rare_levels_are_not_stored(invent):
    rng = np.random.default_rng(0)
    extra = pd.DataFrame(
        {"cause": rng.choice(["alcohol", "viral"], 3000), "frailty": rng.random(3000)}
    )
    extra.loc[:2, "cause"] = "Wilson"
    hazard = 0.2 * np.exp((extra["cause"] == "viral") + extra["frailty"]).to_numpy()
    extra.loc[100:300, "cause"] = None
    history = invent.steady(3000, 3, lambda _: hazard, extra=extra)
    model = BenefitDesign(history, ["cause", "frailty"]).model((3,), 2)
    given = {"cause": ["alcohol", "viral", "viral", None], "frailty": [0.1, 0.1, 0.9, 0.5]}
    found = forecast(model, PERSON | given, LIVER)
    truth = area(0.2 * np.exp([0.1, 1.1, 1.9]), 3)
    assert found.without.estimate[0, :3] == pytest.approx(truth, abs=0.15)
    blank, misspelt = (forecast(model, PERSON | {"cause": own}, LIVER) for own in (None, "virall"))
    np.testing.assert_array_equal(misspelt.without, blank.without)
    assert (found.least < found.greatest)[0, 0].tolist() == [False, False, False, True]
    assert "Wilson" not in model.to_json()


def test_a_blank_widens_the_interval_to_hold_any_value(model):
    found = forecast(model, PERSON | {"meld": np.array([np.nan, 6, 23, 40])}, {"age": 45.0})
    for years in (found.without, found.with_graft, found.benefit):
        assert (years.low[:, :1] <= years.low + 1e-12).all()
        assert (years.high[:, :1] >= years.high - 1e-12).all()


def test_pairs_unlike_those_seen_are_flagged(invent):
    history = invent.steady(3000, 4, lambda own: np.where(own["meld"] >= 35, 200, 0.3), graft)
    history.donors.dcd[history.donors.age >= 70] = 0
    model = BenefitDesign(history).model(refits=2)
    people = PERSON | {"meld": np.array([20.0, 40, 20]), "age": np.array([50.0, 50, 5])}
    found = forecast(model, people, LIVER)
    assert found.unseen_waiting.tolist() == found.unseen_pair.tolist() == [False, True, True]
    assert forecast(model, people, {"age": 75, "dcd": 1}).unseen_pair.all()
    assert forecast(model, people, {"age": 95, "dcd": 0}).unseen_pair.all()
    assert not forecast(model, people, {"age": 75, "dcd": 0}).unseen_pair[0]


def test_the_stored_model_opens_without_compiled_code(model, tmp_path):
    (tmp_path / FILE).write_text(model.to_json())
    assert load_benefit(tmp_path) == model
    script = f"""
import sys, pathlib
from graftwise.matching.benefit.forecast import forecast
from graftwise.matching.benefit.model import load_benefit
print(forecast(load_benefit(pathlib.Path(sys.argv[1])), {PERSON}, {LIVER}).benefit.low[0, 0])
assert not {{"numba", "sklearn"}} & set(sys.modules)
"""
    said = subprocess.check_output([sys.executable, "-c", script, tmp_path])
    assert float(said) == pytest.approx(forecast(model, PERSON, LIVER).benefit.low[0, 0])


def test_the_stored_model_holds_only_round_times_and_limits(invent):
    history = invent.steady(150, 5, waiting, lambda *_: 0.3)
    history.listings.age[0] = 97.3
    model = (design := BenefitDesign(history)).model(refits=2)
    assert model.support.waiting_ranges["age"][1] <= 80
    for form, people in ((model.waiting, design.sections), (model.graft, design.recipients)):
        assert (
            all(cut % 1 == 0 or cut % YEAR == 0 for cut in form.cuts) and form.followed % 0.25 == 0
        )
        periods = pd.cut(people.days[people.died], [*form.cuts, np.inf])
        assert (
            pd.Series(people.patient[people.died]).groupby(periods, observed=False).nunique().min()
            >= 5
        )


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda own: own["fit"]["graft"]["baseline"].pop(), "damaged"),
        (lambda own: own["refits"][1]["waiting"]["coefficients"].__setitem__(0, -1), "damaged"),
        (lambda own: own["support"]["left_waiting"].pop(), "damaged"),
        (lambda own: own.pop("kind"), "not a model of transplant benefit"),
        (lambda own: own.update(format=99), "Upgrade"),
    ],
)
def test_a_damaged_file_is_refused(model, tmp_path, damage, words):
    with pytest.raises(InputError, match="has no model of transplant benefit"):
        load_benefit(tmp_path)
    damage(content := json.loads(model.to_json()))
    (tmp_path / FILE).write_text(json.dumps(content))
    with pytest.raises(InputError, match=words):
        load_benefit(tmp_path)


def test_validation_finds_the_true_discrimination_and_calibration(design):
    checks = {(own.model, own.days): own for own in validate_benefit(design, (5, 10))}
    assert list(checks) == [
        (name, day) for name in ("waiting", "graft") for day in (90, YEAR, 5 * YEAR)
    ]
    people = at_rows(design.candidates, design.sections.row)
    grafted = at_rows(design.candidates, design.recipients.row)
    donors = at_rows(design.donors, design.recipients.donor)
    for name, hazard, years in (
        ("waiting", waiting(people), 1),
        ("graft", graft(grafted, donors), 5),
    ):
        risk = np.sort(-np.expm1(-hazard * years))
        truth = risk @ (np.cumsum(1 - risk) - (1 - risk) / 2) / risk.sum() / (1 - risk).sum()
        check = checks[name, years * YEAR]
        assert check.auc.estimate == pytest.approx(truth, abs=0.025)
        assert check.slope.low < 1 < check.slope.high
        assert check.observed_to_expected.estimate == pytest.approx(1, abs=0.05)


def test_validation_weights_for_transplant(invent):
    """Unweighted, only two thirds of the expected deaths would be seen."""
    year = validate_benefit(BenefitDesign(invent.worsening(4000, 1)), (1,))[1]
    assert (year.model, year.days) == ("waiting", YEAR)
    assert year.observed_to_expected.estimate == pytest.approx(1, abs=0.08)
    assert year.slope.estimate == pytest.approx(1, abs=0.12)
    assert 0.1 < year.inferred < 0.6


def test_validation_gives_no_credit_for_noise(invent):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 25))).add_prefix("x")
    history = invent.steady(300, 6, graft=lambda *_: 0.3, extra=noise)
    checks = validate_benefit(BenefitDesign(history, list(noise)), (1,))
    assert len(checks) >= 3 and all(own.auc.low < 0.5 for own in checks)
