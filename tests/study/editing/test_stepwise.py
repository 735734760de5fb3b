"""One change at a time, and runs set against each other. `Edit` and a fit are the references."""

import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise import Edit, InputError, Study, load_results
from graftwise.analyses.catalogue import ANALYSES
from graftwise.api.compare import paired
from graftwise.api.stepwise import StepwiseEdit
from graftwise.report.report import Report
from graftwise.report.verdict import judge
from graftwise.settings.edits import CardEdit
from graftwise.settings.resizing import of_size
from graftwise.settings.study import merged
from graftwise.study.comparing import differing, obstacle

SETTINGS = {
    "validation": {"folds": 3, "repeats": 1},
    "models": {"run": ["score"], "score": {"max_variables": 3}},
    "analyses": dict.fromkeys(ANALYSES, False) | {"risk_groups": True, "sizes": True},
}


def simulated(rows, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(4, 1, (rows, 3)).round(1), columns=["urea", "lactate", "noise"])
    frame["age"] = rng.integers(20, 90, rows)
    risk = expit(-1 + 0.06 * (frame.age - 55) + frame.urea + frame.lactate - 8)
    return frame.assign(died=(rng.random(rows) < risk) * 1)


@pytest.fixture(scope="module")
def no_figures():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Report, "write", lambda *args: None)
        yield


@pytest.fixture(scope="module")
def fit(tmp_path_factory, no_figures):
    folder = tmp_path_factory.mktemp("stepwise")
    simulated(400, 0).to_csv(folder / "table.csv", index=False)

    def fitted(name, settings=SETTINGS, **changes):
        if not (folder / name).exists():
            study = Study(folder / "table.csv", "died", settings=merged(settings, changes))
            study.run(1).save(folder / name)
        return folder / name

    return fitted


def test_a_preview_has_the_figures_of_the_saved_run(fit):
    edit = StepwiseEdit(fit("run"))
    first, second = (own.name for own in edit.card().variables[:2])
    one = edit.preview([], CardEdit(drop=first))
    two = edit.preview(one.edits, CardEdit(drop=second))
    whole = Edit(fit("run")).drop(first).drop(second).run(1)
    assert two.model.to_json() == whole.model.to_json()
    assert two.editing == whole.findings.editing
    assert two.headline == judge(whole.findings).headline
    assert second in two.sentence
    steps = one.change.auc.estimate + two.change.auc.estimate
    assert steps == pytest.approx(two.editing.against_original.auc.estimate)
    assert two.change.auc.estimate < 0


def test_a_preview_compares_the_changed_card_with_the_other_models(fit):
    run = fit("rivals", models={"run": ["score", "logistic"]})
    look = StepwiseEdit(run).preview([], CardEdit(drop="urea"))
    whole = Edit(run).drop("urea").run(1)
    assert look.model.to_json() == whole.model.to_json()
    assert look.headline == judge(whole.findings).headline
    assert "logistic regression does so better" in look.headline


def test_stated_groups_do_not_outlive_the_totals_that_they_were_for(fit):
    edit = StepwiseEdit(fit("run"))
    card = edit.card()
    number = next(item for item in card.items if item.cuts)
    grouped = edit.preview([], CardEdit(groups=card.possible_totals()[2:3], names=("a", "b")))
    moved = CardEdit(change=number.variable.name, cuts=[cut + 0.01 for cut in number.cuts])
    kept = edit.preview(grouped.edits, moved)
    assert (kept.regrouped, kept.model.groups.names) == (False, ("a", "b"))
    lost = edit.preview(kept.edits, CardEdit(drop=number.variable.name))
    assert lost.regrouped
    assert not lost.model.groups.stated
    with pytest.raises(InputError, match="No total would fall"):
        edit.preview([], CardEdit(groups=(card.most + 1,)))


def test_another_size_has_the_figures_that_the_first_run_gave_for_it(fit):
    stated = merged(SETTINGS, {"groups": {"totals": [99]}, "edits": [{"drop": "noise"}]})
    short = fit("short", of_size(stated, 1))
    promised = load_results(fit("run")).analyses["sizes"].sizes[0]
    assert load_results(short).performance.auc.estimate == pytest.approx(promised.auc.estimate)
    (found,) = paired([(fit("run"), None), (short, None)])
    assert dict(found.difference.auc) == pytest.approx(dict(promised.difference))
    twice = paired([(fit("run"), None), (short, None), (short, None)])[0].difference.auc
    assert twice.low < found.difference.auc.low < found.difference.auc.high < twice.high


def test_an_edited_run_differs_from_its_parent_by_its_cost(fit):
    edit = Edit(run := fit("run"))
    edit = edit.drop(edit.card().variables[0].name)
    edited = edit.run(1).save(run.with_name("edited"))
    assert paired([(run, None), (edited, None)])[0].difference == edit.cost().against_parent


@pytest.mark.parametrize(
    ("why", "changes"),
    [
        ("splits", {"seed": 1}),
        ("columns", {"data": {"drop": ["noise"]}}),
        ("patients", {"filters": {"Older": "age > 25"}}),
        ("outcome", {"outcome": {"event": "0"}}),
        ("model", {"models": {"deliver": "logistic"}}),
    ],
)
def test_runs_that_cannot_be_paired_say_why(fit, why, changes):
    other = fit(why, **merged(changes, {"analyses": {"sizes": False}}))
    assert obstacle(load_results(fit("run")), load_results(other)) == why


def test_equal_counts_do_not_make_the_same_patients(fit, tmp_path):
    frame = simulated(400, 0)
    frame.assign(age=frame.age[::-1].to_numpy()).to_csv(tmp_path / "other.csv", index=False)
    other = Study(tmp_path / "other.csv", "died", settings=SETTINGS).run(1).save(tmp_path / "run")
    assert paired([(fit("run"), None), (other, None)])[0].obstacle == "patients"
    shutil.copytree(fit("run"), bare := tmp_path / "bare")
    (bare / "private/folds.json").unlink()
    assert paired([(fit("run"), None), (bare, None)])[0].obstacle == "folds"


def test_only_the_settings_that_differ_are_listed():
    changes = {"seed": 2, "columns": {"age": {"required": True}}, "data": {"file": "b.csv"}}
    one, other = (Study("a.csv", "died", settings=own).settings for own in ({}, changes))
    assert differing([one, other]) == [
        (("seed",), [0, 2]),
        (("columns", "age", "required"), [None, True]),
    ]
