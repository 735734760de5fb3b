"""Edits of one small run, through `Edit`. No test rests on which bands its search found."""

import json
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from graftwise import Edit, InputError, Study, Validation, load_model, load_results
from graftwise.analyses.catalogue import ANALYSES
from graftwise.api import earlier_run
from graftwise.report.report import Report

ITEMS = ("age", "creatinine", "ward")


def simulated(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": rng.integers(20, 90, rows),
            "creatinine": np.exp(rng.normal(0.1, 0.5, rows)).round(2),
            "ward": rng.choice(["ICU", "medical", "surgical"], rows),
            "lactate": rng.normal(4, 1, rows).round(1),  # strong, but the card has no room
            "noise": rng.normal(size=rows).round(2),
            "height": rng.normal(170, 9, rows).round(),
        }
    )
    risk = expit(
        -1
        + 0.06 * (frame.age - 55)
        + 1.2 * np.log(frame.creatinine)
        + 0.8 * (frame.ward == "ICU")
        + 1.0 * (frame.lactate - 4)
    )
    frame.loc[rng.random(rows) < 0.05, "lactate"] = np.nan
    return frame.assign(died=(rng.random(rows) < risk) * 1)


@pytest.fixture(scope="module", autouse=True)
def no_figures():
    """Drawing takes most of a save, and is tested elsewhere."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Report, "write", lambda *args: None)
        yield


@pytest.fixture(scope="module")
def run(tmp_path_factory, no_figures):
    folder = tmp_path_factory.mktemp("editing")
    simulated(500, 0).to_csv(folder / "table.csv", index=False)
    analyses = dict.fromkeys(ANALYSES, False) | {"risk_groups": True, "sample_size": True}
    settings = {
        "validation": {"folds": 3, "repeats": 2},
        "models": {"run": ["score", "logistic"], "save": ["logistic"]},
        "analyses": analyses | {"temporal": True, "attribution": {"models": ["score"]}},
        "columns": {name: {"required": True} for name in ITEMS},
        "beat": {"Age": "age"},
    }
    settings["models"]["score"] = {"max_variables": 3}
    Study(folder / "table.csv", "died", drop="height", settings=settings).run(1).save(
        folder / "run"
    )
    return folder / "run"


@pytest.fixture(scope="module")
def edit(run):
    return Edit(run)


@pytest.fixture(scope="module")
def chained(edit, run):
    """Two rounds: a drop, and then an addition with risk groups."""
    edit.drop("ward").run(1).save(run.parent / "first")
    second = Edit(run.parent / "first").add("lactate", [4, 5], [0, 2, 4])
    return second.groups([3, 6], ["green", "amber", "red"]).run(1).save(run.parent / "second")


def items(card):
    return {item.variable.name: item for item in card.items}


def true_auc(card):
    new = simulated(20_000, 1)
    values = np.column_stack([v.encode(new[v.name])[0] for v in card.variables])
    return roc_auc_score(new.died, card.totals(values))


def test_an_edit_that_is_undone_gives_back_the_runs_own_figures(edit, run):
    before, results = load_results(run), edit.drop("age").add("age").run(1)
    assert items(results.model.card) == items(load_model(run).card)
    assert results.model.card.risk_map == load_model(run).card.risk_map
    assert results.model.threshold == load_model(run).threshold
    for key, own in results.models.items():
        for name in ("auc", "brier", "slope"):
            expected = getattr(before.models[key], name).model_dump()
            assert getattr(own, name).model_dump() == pytest.approx(expected, abs=1e-6)


def test_to_double_every_point_changes_no_risk(edit):
    doubled = edit
    for name, item in items(edit.card()).items():
        points = [2 * own for own in item.points]
        if labels := item.variable.labels:
            points = dict(zip(labels, points, strict=True))
        doubled = doubled.change(name, points=points)
    assert doubled.cost().against_original.auc.estimate == pytest.approx(0, abs=1e-3)
    assert doubled.card().risk_map.scale == pytest.approx(edit.card().risk_map.scale / 2, rel=0.01)


@pytest.mark.parametrize(
    ("change", "least", "most"),
    [
        (lambda edit: edit.drop("age"), -0.25, -0.05),
        (lambda edit: edit.change("age", [55], [5, 0]), -0.6, -0.2),
        (lambda edit: edit.add("lactate"), 0.02, 0.12),
        (lambda edit: edit.add("noise", [0], [0, 8]), -0.25, -0.02),
        (lambda edit: edit.add("noise", [0], [8, 0]), -0.25, -0.02),
    ],
)
def test_the_cost_is_that_in_new_patients(edit, change, least, most):
    edited = change(edit)
    cost, truth = (
        edited.cost().against_original.auc,
        true_auc(edited.card()) - true_auc(edit.card()),
    )
    assert least < cost.estimate < most
    assert abs(cost.estimate - truth) < 1.5 * (cost.high - cost.estimate)  # three standard errors


def test_a_worse_card_gets_flatter_risks(edit):
    def spread(card):
        return card.risk_map.scale * card.most

    assert spread(edit.drop("age").card()) < 0.8 * spread(edit.card())
    assert spread(edit.change("age", [55], [20, 0]).card()) < 0.1  # and never reversed


def test_points_that_were_not_touched_stay(edit):
    before = items(edit.card())
    moved = [cut + 1 for cut in before["age"].cuts]
    after = items(edit.change("age", moved).change("ward", points={"icu": 7}).card())
    assert after["creatinine"] == before["creatinine"]
    assert (after["age"].cuts, after["age"].points) == (tuple(moved), before["age"].points)
    assert after["ward"].points == (7, *before["ward"].points[1:])


def test_cut_points_are_added_and_removed(edit):
    three = edit.change("age", [30, 60], [0, 1, 6])
    assert items(three.change("age", [60]).card())["age"].points == (1, 6)
    assert items(three.change("age", points={">=60": 5}).card())["age"].points == (0, 1, 5)
    low, middle, high = items(edit.change("age", [40], [0, 3]).change("age", [40, 65]).card())[
        "age"
    ].points
    assert (low, middle) == (0, 3) and high > 3


def test_a_swap_takes_the_place_of_the_old_item(edit):
    names = list(items(edit.card()))
    swapped = edit.add("lactate", instead_of=names[1])
    assert list(items(swapped.card())) == [names[0], "lactate", names[2]]
    assert (np.diff(items(swapped.card())["lactate"].points) > 0).all()
    assert swapped.cost().credited == ["lactate"]
    assert edit.add("noise", [0], [0, 1]).cost().discounted == ["noise"]


def test_a_chain_keeps_its_history_and_both_costs(chained, run):
    findings, model, before = load_results(chained), load_model(chained), load_results(run)
    editing = findings.editing
    assert [(own.round, own.kind) for own in model.edits] == [
        (1, "drop"),
        (2, "add"),
        (2, "groups"),
    ]
    assert list(model.edits) == editing.history
    assert model.edits[1].sentence == (
        "An item for lactate was added: < 4 (0 points), 4 to < 5 (2) and ≥ 5 (4)."
    )
    now, parent = findings.performance.auc.estimate, load_results(run.parent / "first").performance
    assert editing.against_parent.auc.estimate == pytest.approx(now - parent.auc.estimate)
    assert editing.against_original.auc.estimate == pytest.approx(
        now - before.performance.auc.estimate
    )
    rival = findings.models["logistic"]
    assert rival.difference.auc.estimate == pytest.approx(now - rival.auc.estimate)
    assert model.performance.auc.estimate == now
    assert (model.groups.names, model.groups.limits) == (("green", "amber", "red"), (3, 6))
    assert set(load_model(run).origin.tables) <= set(model.origin.tables)
    assert load_model(chained / "models/logistic.json") == load_model(run / "models/logistic.json")


def test_a_validation_knows_the_edited_cards_own_patients(chained):
    results = Validation(chained, chained.parent / "table.csv").run()
    assert results.findings.external.overlap == "some"
    assert results.model.edits == load_model(chained).edits


def test_a_withheld_gain_leaves_the_groups_at_the_edited_cards_own_shares(edit):
    tries = product(range(2, 8), (0, 1), (0, 1))
    edits = (
        edit.change("ward", points={"ICU": a, "medical": b, "surgical": c}) for a, b, c in tries
    )
    results = next(own for own in edits if own.cost().gain_withheld).run(1)
    shares = results.model.predict(simulated(500, 0)).group.value_counts(normalize=True)
    groups = results.model.groups
    for name, figures in zip(groups.names, groups.figures, strict=True):
        assert figures.share == pytest.approx(shares[name], abs=0.03)


def test_analyses_are_repeated_carried_or_left_out(chained, run):
    findings, before = load_results(chained), load_results(run)
    assert findings.editing.carried == ["sample_size"]
    assert findings.analyses["sample_size"] == before.analyses["sample_size"]
    assert findings.analyses["risk_groups"] != before.analyses["risk_groups"]
    assert "attribution" in before.analyses and "edits" in findings.skipped["attribution"]
    assert findings.skipped["temporal"] == before.skipped["temporal"]


def test_the_study_file_repeats_the_edited_run(chained):
    again = Study(chained / "study.toml").run(1)
    assert again.to_dict() == json.loads((chained / "results.json").read_text("utf-8"))
    assert again.model.card == load_model(chained).card


def test_the_search_is_repeated_only_if_its_folds_are_lost(edit, run, tmp_path, monkeypatch):
    expected = edit.drop("age").cost()
    copy = Path(shutil.copytree(run, tmp_path / "run"))
    with monkeypatch.context() as patch:
        patch.setattr(earlier_run, "search", None)
        assert Edit(copy).drop("age").cost() == expected
    shutil.rmtree(copy / "private")
    with pytest.raises(InputError, match=r"named in private/.*data="):
        Edit(copy)
    assert Edit(copy, run.parent / "table.csv").drop("age").cost() == expected


def test_a_card_that_its_study_no_longer_finds_is_refused(run, tmp_path):
    study = Path(shutil.copytree(run, tmp_path / "run")) / "study.toml"
    study.write_text(study.read_text().replace("max_variables = 3", "max_variables = 4"))
    with pytest.raises(InputError, match="search that found this card cannot be repeated"):
        Edit(study.parent).drop("age").cost()


def test_a_sorted_table_will_do_but_a_changed_one_will_not(edit, run):
    table = pd.read_csv(run.parent / "table.csv")
    assert Edit(run, table.sort_values("age")).drop("age").cost() == edit.drop("age").cost()
    for changed in (table[1:], table.assign(died=table.died[::-1].to_numpy()), table[["age"]]):
        with pytest.raises(InputError, match="table has changed"):
            Edit(run, changed)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda e: e.drop("agee"), 'no item "agee". Did you mean "age"'),
        (lambda e: e.drop("noise"), 'no item "noise". It has'),
        (lambda e: e.drop("age").drop("ward").drop("creatinine"), "no item left"),
        (lambda e: e.add("lactat"), 'Did you mean "lactate"'),
        (lambda e: e.add("height"), "cannot go on the card. The study drops it"),
        (lambda e: e.add("died"), "cannot go on the card"),
        (lambda e: e.add("age"), "on the card already"),
        (lambda e: e.add("lactate", points=[0, 1]), "no cut-points"),
        (lambda e: e.add("lactate", [40]), 'Fewer than 5 patients have "lactate" ≥ 40'),
        (lambda e: e.change("age", [50.2, 50.4]), "Fewer than 5"),
        (lambda e: e.change("age", [60, 40]), "do not rise"),
        (lambda e: e.change("age", [float("nan")]), "finite"),
        (lambda e: e.change("age", [50], [0, 1, 2]), "2 bands, and 3 points"),
        (lambda e: e.change("age", [50], {"≥ 60": 1}), 'no band "≥ 60"'),
        (lambda e: e.change("age", [50], {"blank": 1}), "never points"),
        (lambda e: e.change("age", [50], [-1, 0]), "from 0 to 100"),
        (lambda e: e.change("age", [50], [0, 1.5]), "The edit"),
        (lambda e: e.change("age", [50], [2, 2]), "everyone the same points"),
        (lambda e: e.change("age"), "needs cuts, points or both"),
        (lambda e: e.change("ward", [1]), "category"),
        (lambda e: e.change("ward", points=[0, 1, 2]), "no order"),
        (lambda e: e.groups([2, 500]), "No total would fall"),
    ],
)
def test_a_bad_edit_is_refused(edit, change, message):
    with pytest.raises(InputError, match=message):
        change(edit).cost()


def test_stated_groups_must_be_set_again_when_the_totals_change(chained):
    edit = Edit(chained).drop("creatinine")
    with pytest.raises(InputError, match="mean something else"):
        edit.cost()
    assert edit.groups([]).cost().history[-1].kind == "groups"


def test_a_run_that_is_no_card_is_refused(quick, tmp_path):
    quick(simulated(100, 0), deliver="logistic", models="logistic").save(tmp_path / "run")
    with pytest.raises(InputError, match="Only a points card"):
        Edit(tmp_path / "run")
    with pytest.raises(InputError, match="not a run folder"):
        Edit(tmp_path)


def test_the_run_of_a_frame_passes_its_copy_on(quick, tmp_path):
    required = {"columns": {name: {"required": True} for name in ITEMS}}
    quick(simulated(150, 0), settings=required).save(tmp_path / "run")
    Edit(tmp_path / "run").drop("ward").run(1).save(tmp_path / "first")
    shutil.rmtree(tmp_path / "run")
    assert len(Edit(tmp_path / "first").drop("age").cost().history) == 2


def test_the_command(cli, run):
    flags = ["--swap", "ward=lactate", "--cuts", "lactate=4.5", "--points", "lactate=>= 4.5:3"]
    flags += ["--cuts", "age=40,60", "--points", "age=0,2,4", "--groups", "3,6"]
    status, out, _ = cli("edit", run, *flags, "--out", "edited", "--jobs", 1)
    card = items(load_model("edited").card)
    assert status == 0 and "3 edits were made after seeing the data" in out
    assert [(card[name].cuts, card[name].points) for name in ("age", "lactate")] == [
        ((40, 60), (0, 2, 4)),
        ((4.5,), (0, 3)),
    ]
    for arguments, message in [
        (["--drop", "age", "--out", run], "never replaces it. Give --out another folder"),
        (["--out", "other"], "No edit was given"),
        (["--cuts", "age=old", "--out", "other"], "--cuts takes numbers"),
        (["--add", "age", "--out", "other"], "Change it with --cuts or --points"),
    ]:
        status, _, error = cli("edit", run, *arguments)
        assert status == 2 and message in error
    assert not Path("other").exists()


def test_the_report_tells_of_the_edits(edit):
    results = edit.drop("ward").add("noise", [0], [0, 1]).run(1)
    text = " ".join(
        str(getattr(block, "text", None) or getattr(block, "rows", ""))
        for section in Report(results.findings, results.model).sections
        for block in section.blocks
    )
    for said in ("The item for ward was removed.", "new item for noise", "before the edits"):
        assert said in text
    assert any("edited by hand" in line for line in results.model.cautions())


def test_the_rules_added_to_an_existing_score_can_be_edited(quick, tmp_path):
    before = quick(simulated(400, 0), settings={"beat": {"MELD": "age / 3"}}, start_from="MELD")
    edit = bare = Edit(before.save(tmp_path / "run"))
    start, *rules = before.model.card.items
    with pytest.raises(InputError, match="keeps its points"):
        edit.change("MELD", [20]).cost()
    added = edit.add("height", [170], [0, 1]).run(1)
    assert added.model.card.start == start and added.findings.gain.added == len(rules) + 1
    for rule in rules:
        bare = bare.drop(rule.variable.name)
    results = bare.run(1)
    assert rules and results.findings.gain is None
    assert results.models["MELD"].difference.auc.estimate == pytest.approx(0, abs=0.005)


def test_a_card_of_the_first_release_is_refused_with_the_reason():
    run = Path(__file__).parents[2] / "fixtures/format-1"
    with pytest.raises(InputError, match=r"searched in another way.*edit that run"):
        Edit(run).drop("age").cost()
