"""The policies as a replay takes them, against `graftwise.formulas` and against `match`'s."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise.errors import InputError
from graftwise.formulas import numbers, parse
from graftwise.matching.benefit.design import BenefitDesign
from graftwise.matching.policies import kernels, rule
from graftwise.matching.policies.decisions import Criteria
from graftwise.matching.policies.ordering import benefit, guarded, unguarded
from graftwise.matching.policies.shortlist import Forecast, Gains, Shortlist
from graftwise.matching.preparation.definitions import define
from graftwise.matching.preparation.rules import BenefitRefits, prepare
from graftwise.scores import SCORES


def ready(text, history, *benefit, folds=2, folder=Path()):
    fold = history.listings.patient % folds
    weights = np.array([np.arange(history.patients) % 2 != f for f in range(folds)], float)
    return prepare(define({"P": text}, history, folder), history, fold, weights, 0, *benefit)[0]


def offer(history, rng, n, borrowed=True):
    """A donor, and candidates who may be on another's course."""
    candidates = rng.choice(len(history.listings), n, replace=False)
    rows = rng.integers(len(history.updates), size=n) if borrowed else 2 * candidates
    return int(rng.integers(len(history.donors))), candidates, rows, 1.0 * rng.integers(0, 400, n)


def scores(policy, *own):
    if policy.score:
        return policy.score(*own)
    kernels.score(policy.rule, *own, out := np.empty(len(own[1])))
    return out


def reordered(policy, *own):
    kernels.reorder(policy.rule, *own, out := np.empty(len(own[1]), np.int64))
    return out.tolist()


@pytest.mark.parametrize(
    ("key", "spellings"),
    {
        "waiting_time": ["waiting_time", "waiting-time", "Waiting time"],
        "meld": ["MELD", " meld "],
        "meld_na": ["MELD-Na", "meldna", "meld_na"],
        "meld_3": ["meld3", "meld_3", "MELD 3.0", "meld-3.0"],
        "unguarded": ["paper", "unguarded", "Briceño"],
        "guarded": ["guarded", "paper-guarded"],
        "benefit": ["Benefit"],
        "formula": ["meld - 3", "-meld", "meld * 3", "meld-age", "age"],
    }.items(),
)
def test_spellings(history, key, spellings):
    assert {own.kind for own in define(dict(enumerate(spellings)), history, Path())} == {key}


def test_the_meld_family_keeps_exceptions_and_a_candidates_own_sex(history):
    own = _, candidates, rows, waited = offer(history, np.random.default_rng(0), 300)
    u = history.updates
    third = SCORES["meld_3"].explain(
        bilirubin_mg_dl=u.bilirubin[rows],
        creatinine_mg_dl=u.creatinine[rows],
        inr=u.inr[rows],
        dialysis=u.dialysis[rows],
        sodium_mmol_l=u.sodium[rows],
        albumin_g_dl=u.albumin[rows],
        female=history.listings.female[candidates],
    )[0]
    assert (third != u.meld_3[rows]).any() and (u.exception > u.meld)[rows].any()
    for name, lab in {"meld": u.meld[rows], "meld_na": u.meld_na[rows], "meld_3": third}.items():
        assert (scores(ready(name, history), *own) == np.maximum(lab, u.exception[rows])).all()
    assert (scores(ready("waiting time", history), *own) == waited).all()


@pytest.mark.parametrize(
    ("text", "stepped"),
    [
        ("meld + waiting_days / 30", False),
        ("meld + 2 * (sex == 'female') + min(sqrt(waiting_days), 5, frailty)", False),
        ("-abs(age - donor_age) + round(meld * age / 100) + floor(log(waiting_days))", False),
        ("meld if donor_age < 60 or not age >= donor_age and meld != 20 else -meld / age", False),
        ("coalesce(frailty * meld, exp(meld / age)) + missing(frailty + meld) * 2 ^ cancer", False),
        ("log10(meld * age) - log2(age + meld) + (meld == age) + (age <= 2 * meld < 50)", False),
        ("meld / (frailty - 1) + 3 * (diagnosis in ['HCV', 'PBC'])", False),
        ("(missing(frailty) or meld > frailty * 5) * meld", False),
        ("d_meld(donor_age = donor_age, meld = meld)", True),
        ("meld + 5 * (donor_sex == sex)", True),
    ],
)
def test_a_formula_gives_what_it_gives_in_a_table(history, text, stepped):
    own = donor, candidates, rows, waited = offer(history, np.random.default_rng(1), 400)
    people = history.listings
    frame = people.extra.iloc[candidates].assign(
        meld=history.updates.meld[rows],
        waiting_days=waited,
        age=people.age[candidates],
        cancer=people.cancer[candidates],
        sex=pd.Categorical(np.where(people.female[candidates], "female", "male")),
        donor_age=history.donors.age[donor],
        donor_sex=pd.Categorical([history.donors.extra.sex[donor]] * len(rows)),
    )
    wanted = np.nan_to_num(numbers(parse(text, ""), frame), nan=-np.inf)
    policy = ready(text, history)
    assert bool(policy.score) == stepped
    np.testing.assert_allclose(scores(policy, *own), wanted, 1e-9, 1e-9)


def test_rounding_error_breaks_no_tie(history):
    own = offer(history, np.random.default_rng(2), 800)
    exact = 10 * history.updates.meld[own[2]] + history.listings.age[own[1]]
    found = scores(ready("meld * 0.1 + age * 0.01", history), *own)
    assert len(np.unique(found)) == len(np.unique(exact))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("benfit", 'Did you mean "benefit"'),
        ("most deserving", "built-in ones are"),
        ("meld + bilirubn", "bilirubin"),
        ("-days_to_death", "known only after the offer"),
        ("exit_date - listed", "known only after the offer"),
        ("meld - cold_ischaemia_h", "known only after the offer"),
        ("meld - blood_loss", "known only after the offer"),
        ("meld + urea", r"blank in \d\d% of the listings"),
        ("weight / donor_weight", "absent from"),
        ("meld + donor_frailty", "no column"),
        ("log(-meld)", "blank for 100%"),
        ("diagnosis", "holds words"),
        ("meld * (diagnosis == 'NASH')", "has no value"),
        ("no/such/model.json", "model.json"),
        ("meld: run", "takes no model"),
    ],
)
def test_what_is_refused(history, text, message):
    with pytest.raises(InputError, match=f'(?s)The policy "Ours" cannot be used.*{message}'):
        define({"MELD": "meld", "Ours": text}, history, Path())


def test_a_built_in_whose_inputs_are_absent_is_refused(history, invented):
    blank = np.full(len(history.updates), np.nan)
    bare = replace(history, updates=replace(history.updates, meld_na=blank))
    with pytest.raises(InputError, match=r"(?s)meld_na.*absent"):
        define({"Na": "MELD-Na"}, bare, Path())
    with pytest.raises(InputError, match="too few"):
        define({"Paper": "paper"}, invented(40), Path())


def test_each_lottery_has_its_own_stream(history):
    policies = define({"A": "lottery", "B": "random"}, history, Path())
    found = prepare(policies, history, history.listings.patient * 0, np.ones((1, 900)), 0)
    assert {own.rule.kind for own in found} == {rule.LOTTERY}
    assert found[0].rule.stream != found[1].rule.stream


def test_the_guard_earns_trust_only_from_a_real_interaction(invented):
    earned = [ready("guarded", invented(1500, seed)).trusted for seed in range(12)]
    assert sum(earned) <= 1
    idle = ready("guarded", invented(1500, earned.index(False)))
    (policy,) = define({"G": "guarded"}, invented(1500), Path())
    assert "earned no trust" in policy.described([False, False])
    assert "in 1 of 2 refits" in policy.described([True, False])
    assert (idle.rule.kind, idle.rule.shortlist) == (rule.BY_SCORE, 0)
    assert ready("guarded", invented(4000, interaction=3)).trusted


def test_a_candidate_is_ranked_by_a_model_that_never_saw_their_fold(history):
    grafts = history.transplants
    even = history.listings.patient[grafts.listing] % 2 == 0
    changed = replace(grafts, graft_loss=np.where(even, grafts.time + 1, np.inf))
    before, after = (
        ready("paper", own).rule.outlooks.graft.coefficients
        for own in (history, replace(history, transplants=changed))
    )
    assert np.allclose(before[0], after[0]) and not np.allclose(before[1], after[1])


def test_the_compiled_rule_and_guard_order_as_match_does(invented):
    history, rng = invented(4000, interaction=3), np.random.default_rng(3)
    for text, policy in (("paper", unguarded), ("guarded", guarded)):
        own, moved = ready(text, history, folds=1), 0
        models, outlooks = own.rule.outlooks.graft, own.rule.outlooks
        for _ in range(150):
            donor, candidates, rows, waited = offer(history, rng, 5)
            urgent = np.arange(5) < rng.integers(-3, 2)
            terms = np.hstack([models.listing[candidates], models.row[rows]])
            model, *refits = (
                Forecast(
                    np.array([expit(-terms @ beta @ models.donor[donor])] * 2),
                    usual=(np.array([terms @ beta @ models.usual[0]] * 2), None),
                )
                for beta in models.coefficients[0]
            )
            sound = outlooks.sound_row[0, rows] & outlooks.sound_listing[candidates]
            criteria = Criteria(trust=(models.trust[0], 0))
            wanted = policy(Shortlist(urgent, sound, model, refits, criteria)).ranked.tolist()
            assert reordered(own, donor, candidates, rows, waited, urgent) == wanted
            moved += wanted[0] > 0
        assert moved > 15


def test_compiled_benefit_orders_as_match_does(history):
    design, rng = BenefitDesign(history), np.random.default_rng(4)
    fits = [design.fit(), *(design.refit(0, number) for number in range(20))]
    tables, unseen, moved = [design.tables(fit, 5) for fit in fits], design.unseen, 0
    own = ready("benefit", history, tables[:1], BenefitRefits.of(design, 5, 0), folds=1)
    for _ in range(100):
        donor, candidates, rows, waited = offer(history, rng, 20)
        urgent = np.arange(20) < rng.integers(-3, 2)
        years = np.column_stack([table.benefit(rows, donor) for table in tables])
        sound = ~unseen.waiting[rows] & ~unseen.pair(rows, donor)
        gains = Gains(years, history.updates.exception[rows] > 0)
        found = Shortlist(urgent, sound, Forecast(np.ones((2, 20))), [], Criteria(), gains)
        wanted = benefit(found).ranked.tolist()
        assert reordered(own, donor, candidates, rows, waited, urgent) == wanted
        moved += wanted[0] > 0
    assert moved > 15


@pytest.mark.parametrize("hope", [0.0, 1.0])
def test_the_chance_between_two_folds_models_seldom_parts_equal_candidates(history, hope):
    design, rng = BenefitDesign(history), np.random.default_rng(5)
    first, second = (design.tables(design.refit(1, number), 5) for number in range(2))
    tables = [first, second._replace(without=second.without - hope)]
    own = ready("benefit", history, tables, BenefitRefits.of(design, 5, 0))
    moved = 0
    for _ in range(100):
        donor, _, rows, waited = offer(history, rng, 2)
        for twins in ([0, 1], [1, 0]):  # the same values, in different folds
            order = reordered(own, donor, np.array(twins), rows[[0, 0]], waited, np.zeros(2, bool))
            moved += order[0]
    assert moved < 25
