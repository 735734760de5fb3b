import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graftwise import load_model
from graftwise.api.match import match
from graftwise.errors import InputError
from graftwise.matching.evidence import refits
from graftwise.matching.evidence.stored import load_run
from graftwise.report.report import Report
from graftwise.study.results import load_results
from graftwise.study.simulated.pairs import simulated_donors, simulated_waiting_list


def test_a_strong_interaction_is_acted_on_for_the_old_donor_only(network, donors, waiting):
    run, results = network
    assert results.findings.analyses["allocation"].earned
    assert match(run, donors[1:], waiting).chosen == {"young": "a"}
    found = match(run, donors, waiting)
    assert found.chosen == {"old": "b", "young": "a"}
    passed = found.table.iloc[4]
    assert (passed.candidate, passed.decision) == ("a", "passed over")
    assert "10 of 10 refits" in passed.reason
    index = results._run.files["allocation.json"].loss
    assert index and passed.loss_index > 0.5 > found.table.loss_index[0]
    assert "additive" not in str(found)


@pytest.mark.parametrize("model", ["score", "forest", "boosting"])
def test_any_model_that_can_interact_drives_the_rule(
    model, fit, pairs, crossed, donors, waiting, monkeypatch
):
    monkeypatch.setattr(refits, "NODES", 8000)
    run, _ = fit(pairs("interaction"), model, crossed if model == "score" else {})
    found = match(run, donors[:1], waiting)
    assert found.chosen == {"old": "b"}
    assert "loss_index" not in found.table
    assert (run / "allocation.json").stat().st_size < 8000 * 25


def test_a_typed_in_model_never_reorders(donors, waiting, tmp_path):
    typed = tmp_path / "published.toml"
    typed.write_text(
        'title = "T"\nintercept = -4\n[outcome]\nlabel = "loss"\n'
        '[terms]\nmeld = 0.06\n"donor_age * meld" = 0.0005\n'
    )
    waiting["meld"] = [38, 23, 22, 18, 17, 16, 15]
    found = match(typed, donors[:1], waiting)
    assert "".join(found.table.candidate) == "abcdefg"
    assert found.table.paper_rank[0] == 5 and "was typed in" in str(found)


@pytest.mark.parametrize("model", ["score", "logistic"])
def test_an_additive_model_never_reorders_however_well_it_predicts(
    model, fit, pairs, donors, waiting
):
    run, results = fit(pairs("straight"), model)
    assert results.models[model].auc.low > 0.65
    waiting = waiting.assign(meld=[38, 23, 22, 18, 17, 16, 15], cold_ischaemia_h=[12] + [4] * 6)
    found = match(run, donors[:1].drop(columns="cold_ischaemia_h"), waiting)
    assert "".join(found.table.candidate) == "abcdefg"
    assert found.table.paper_rank[0] == 5 and "The model is additive" in str(found)


def offers(run, pairs, seed):
    """The shortlists of 20 donors, each of whom has five candidates of their own."""
    new = pairs("donor", 100, 100 + seed).assign(blood_group="O")
    given = new.filter(regex="^donor|blood")[:20].assign(batch=range(20))
    listed = new.filter(regex="^(?!donor)").assign(id=new.index.astype(str))
    listed["min_donor_batch"] = listed["max_donor_batch"] = new.index // 5
    table = match(run, given, listed).table.dropna(subset="rank")
    table["hcv"] = table.candidate.map(listed.set_index("id").hcv)
    table["old"] = table.donor.map(lambda name: new.donor_age[int(name.split()[1]) - 1] > 55)
    return [rows.sort_values("usual_place") for _, rows in table.groupby("donor")]


def test_on_additive_truths_nobody_is_passed_over_for_being_sick(fit, pairs):
    cases = [("donor", "pareto"), ("straight", "pareto"), ("bent", "pareto")]
    cases += [("straight", "forest"), ("bent", "boosting"), ("bent", "logistic")]
    found, product = [], {"derived": {"product": "donor_age * meld"}}
    for seed, (truth, model) in enumerate(cases):
        run, _ = fit(pairs(truth, 500, seed), model, product)
        found += offers(run, pairs, seed)
    ours, theirs = (
        np.mean([not rows[rank].is_monotonic_increasing for rows in found])
        for rank in ("rank", "paper_rank")
    )
    assert len(found) == 120 and ours <= 0.05 and theirs > 0.5


def test_with_an_interaction_only_those_whom_the_liver_harms_are_passed_over(network, pairs):
    passes = [
        (sicker.old, sicker.hcv, other.hcv)
        for rows in offers(network[0], pairs, 0)
        for sicker, other in combinations(rows.itertuples(), 2)
        if other.rank < sicker.rank
    ]
    assert len(passes) >= 5 and set(passes) == {(True, "yes", "no")}


def test_evidence_of_format_1_earns_nothing_and_the_offer_says_what_to_do():
    run = Path(__file__).parents[1] / "fixtures/format-1/every-analysis"
    assert load_run(run)[1].earned
    found = match(run, simulated_donors(), simulated_waiting_list().assign(indication="elective"))
    ranked = found.table.dropna(subset="rank")
    assert (ranked["rank"] == ranked.usual_place).all()
    assert (ranked.paper_rank != ranked.usual_place).any()
    page = Report(load_results(run), load_model(run))
    section = next(own for own in page.sections if own.key == "allocation")
    for text in (str(found), found.to_html(), section.blocks[0].text):
        assert "earns nothing" in text and "run the study again" in text


def test_with_no_donor_variable_the_order_stays_and_says_why(fit, pairs, donors, waiting):
    frame = pairs("interaction", 300).rename(columns=lambda name: name.replace("donor_", "d"))
    run, results = fit(frame, "logistic")
    assert "donor = [...]" in results.findings.skipped["allocation"]
    found = match(run, donors[:1], waiting)
    assert found.chosen == {"old": "a"}
    assert "The order stays MELD's" in str(found) and "No predictor is known" in str(found)
    named = {"analyses": {"allocation": {"donor": ["dage", "dcreatinine"]}}}
    run, _ = fit(frame, "logistic", named | {"derived": {"both": 'dage > 55 and hcv == "yes"'}})
    assert match(run, donors[:1].assign(dage=75, dcreatinine=1), waiting).chosen == {"old": "b"}
    with pytest.raises(InputError, match='no column "dag"'):
        fit(frame, "logistic", {"analyses": {"allocation": {"donor": "dag"}}})


def test_a_run_without_the_analysis_has_earned_nothing(network, donors, waiting, tmp_path):
    (tmp_path / "model.json").write_bytes((network[0] / "model.json").read_bytes())
    found = match(tmp_path, donors[:1], waiting)
    assert found.chosen == {"old": "a"}
    assert "was not tested" in str(found) and "would choose b" in str(found)
    assert match(tmp_path, donors[:1], waiting, guard=False).chosen == {"old": "b"}


def test_evidence_for_another_model_or_damaged_is_refused(network, equation, tmp_path):
    (tmp_path / "model.json").write_text(load_model(equation[0]).to_json(), "utf-8")
    content = json.loads((network[0] / "allocation.json").read_bytes())
    (tmp_path / "allocation.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match="another model"):
        load_run(tmp_path)
    content["columns"] = content["columns"][:1]
    (tmp_path / "allocation.json").write_text(json.dumps(content))
    with pytest.raises(InputError, match="damaged"):
        load_run(tmp_path)


def test_sides_and_the_section(equation):
    results = equation[1]
    assert results.findings.analyses["allocation"].sides == {
        "donor": ["donor_age", "donor_creatinine"],
        "pair": ["cold_ischaemia_h", "old_hcv", "product"],
        "recipient": ["age", "hcv", "meld"],
    }
    assert "Yes, within limits" in results.to_html()


@pytest.mark.parametrize(("column", "cell"), [("age", None), ("age", 500), ("hcv", "maybe")])
def test_nobody_is_passed_over_on_a_value_that_is_not_known(
    equation, donors, waiting, column, cell
):
    assert match(equation[0], donors[:1], waiting).chosen == {"old": "b"}
    waiting.loc[0, column] = cell
    first = match(equation[0], donors[:1], waiting).table.iloc[0]
    assert (first.candidate, first.paper_rank) == ("a", 1)
    assert np.isnan(first.survival) and first.survival_low < first.survival_high
    assert column in first.prediction_note


def test_not_even_where_the_model_learned_to_impute_it(fit, pairs, crossed, donors, waiting):
    frame = pairs("interaction", 400)
    frame["age"] = frame.age.mask(frame.index % 5 == 0)
    run, results = fit(frame, "logistic", crossed | {"columns": {"age": {"blank": "scored"}}})
    assert "age" in results.model.parameters.scored_blanks
    assert match(run, donors[:1], waiting).chosen == {"old": "b"}
    waiting.loc[0, "age"] = None
    assert match(run, donors[:1], waiting).chosen == {"old": "a"}


def test_nor_a_child_by_a_model_of_adults(network, donors, waiting):
    waiting.loc[0, ["age", "peld"]] = 6, 35
    first = match(network[0], donors[:1], waiting).table.iloc[0]
    assert first.candidate == "a" and "outside the training range" in first.prediction_note


def test_pair_variables_are_recomputed_for_each_pair(equation, donors, waiting):
    donors = donors.drop(columns="cold_ischaemia_h").assign(hours=[4, 6])
    waiting = waiting.assign(product=1.0, d_meld=1.0, travel=np.arange(7) / 2)
    formula = {"cold_ischaemia_h": "donor_hours + travel"}
    table = match(equation[0], donors, waiting, pair=formula).table
    both = pd.merge(donors, waiting.drop(columns="product"), how="cross").assign(
        donor_age=lambda f: f.Age,
        donor_creatinine=1.0,
        cold_ischaemia_h=lambda f: f.hours + f.travel,
    )
    table = table.sort_values(["donor", "candidate"])
    risk = equation[1].model.predict(both).risk
    np.testing.assert_allclose(table.survival, 1 - risk, atol=1e-4)
    np.testing.assert_array_equal(table.d_meld, both.donor_age * both.meld)
