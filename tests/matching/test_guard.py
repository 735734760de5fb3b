import json

import numpy as np
import pandas as pd
import pytest

from graftwise import load_model
from graftwise.api.match import match
from graftwise.errors import InputError
from graftwise.study.offers import refits
from graftwise.study.offers.evidence import load_run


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


@pytest.mark.parametrize("model", ["score", "logistic", "forest", "boosting"])
def test_any_deliverable_model_drives_the_rule(model, fit, pairs, donors, waiting, monkeypatch):
    monkeypatch.setattr(refits, "NODES", 8000)
    settings = {"columns": {"hcv": {"required": True}, "meld": {"direction": "up"}}}
    run, _ = fit(pairs("interaction"), model, settings)
    found = match(run, donors[:1], waiting)
    assert found.chosen == {"old": "b"}
    assert "loss_index" not in found.table
    assert ("orders candidates alike" in found.to_html()) == (model in ("score", "logistic"))
    assert (run / "allocation.json").stat().st_size < 8000 * 25


def test_where_only_the_donor_matters_the_sickest_is_seldom_passed_over(fit, pairs):
    ours, papers = [], []
    for seed in range(8):
        run, _ = fit(pairs("donor", 400, seed), "pareto" if seed % 2 else "multiple")
        new = pairs("donor", 60, 100 + seed).assign(blood_group="O")
        given = new.filter(regex="^donor|blood")[:20]
        table = match(run, given, new.filter(regex="^(?!donor)")).table
        ours += table[table["rank"] == 1].usual_place.gt(1).tolist()
        papers += table[table.paper_rank == 1].usual_place.gt(1).tolist()
    assert len(ours) == 160
    assert np.mean(ours) <= 0.05 < 0.15 < np.mean(papers)


def test_with_no_donor_variable_the_order_stays_and_says_why(fit, pairs, donors, waiting):
    frame = pairs("interaction", 300).rename(columns=lambda name: name.replace("donor_", "d"))
    run, results = fit(frame, "logistic")
    assert "donor = [...]" in results.findings.skipped["allocation"]
    found = match(run, donors[:1], waiting)
    assert found.chosen == {"old": "a"}
    assert "The order stays MELD's" in str(found) and "No predictor is known" in str(found)
    named = {"analyses": {"allocation": {"donor": ["dage", "dcreatinine"]}}}
    run, _ = fit(frame, "logistic", named)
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
        "pair": ["cold_ischaemia_h", "product"],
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


def test_not_even_where_the_model_learned_to_impute_it(fit, pairs, donors, waiting):
    frame = pairs("interaction", 400)
    run, results = fit(frame.assign(age=frame.age.mask(frame.index % 5 == 0)), "logistic")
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
