"""The compiled boosted trees, against brute force and XGBoost. All patients are simulated."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from sklearn.metrics import log_loss

from graftwise.errors import InputError
from graftwise.models.binned_tree import GAP, BinnedRows, Growth, grow
from graftwise.models.boosted_trees import RIDGE, set_steps
from graftwise.models.boosting import Boosting


@pytest.mark.parametrize("seed", range(5))
def test_a_split_is_the_best_among_the_rows_that_have_its_feature(seed):
    rng, sizes, least = np.random.default_rng(seed), np.array([2, 6, 24]), 3.0
    bins, gaps = rng.integers(0, sizes, (200, 3)), rng.random((200, 3)) < [0, 0.2, 0.4]
    slope, curvature = rng.normal(size=200) + 5 * gaps[:, 2], rng.uniform(0.05, 0.25, 200)
    splits = {}
    for feature, cut in ((f, cut) for f in range(3) for cut in range(1, sizes[f])):
        known = ~gaps[:, feature]
        rest = slope - curvature * slope[known].sum() / curvature[known].sum()
        sides = [known & (bins[:, feature] < cut), known & (bins[:, feature] >= cut)]
        if min(curvature[side].sum() for side in sides) >= least:
            steps = [rest[side].sum() / (curvature[side].sum() + RIDGE) for side in sides]
            gain = sum(step * rest[side].sum() for step, side in zip(steps, sides, strict=True))
            splits.setdefault(gain, (feature, cut, *steps))
    codes, amounts = (bins + GAP * gaps).astype(np.uint8), np.column_stack([curvature, slope])
    growth = Growth(3, least_mass=least, depth=1, ridge=RIDGE)
    tree, sums = grow(BinnedRows.of(codes), amounts, np.arange(200), np.arange(3), growth, 1)
    set_steps(tree, sums, 1.0)
    found = tree.feature[0], tree.first_right[0], *(tree.value[1:] - tree.value[0])
    assert found == pytest.approx(splits[max(splits)])


def test_its_risks_are_as_good_as_xgboosts_and_close_to_them(cohort):
    (frame, y, _), (new, new_y, _) = cohort(2000), cohort(4000, seed=1)
    ours, theirs = (
        Boosting(library=library).fit(frame, y).predict_proba(new)[:, 1]
        for library in ("graftwise", "xgboost")
    )
    assert log_loss(new_y, ours) < log_loss(new_y, theirs) + 0.005
    assert np.abs(ours - theirs).mean() < 0.03


@pytest.mark.parametrize("library", ["graftwise", "xgboost"])
def test_the_trees_that_are_kept_give_the_risks_that_were_boosted(library, cohort, monkeypatch):
    from graftwise.models import boosting

    made, kind = [], boosting.LIBRARIES[library]
    monkeypatch.setitem(boosting.LIBRARIES, library, lambda *a: made.append(kind(*a)) or made[-1])
    frame, y, _ = cohort(400)
    frame = frame.drop(columns="albumin")
    risk = Boosting(library=library).fit(frame, y).predict_proba(frame)[:, 1]
    assert np.sort(np.log(risk / (1 - risk))) == pytest.approx(np.sort(made[-1].log_odds), abs=1e-5)


def test_an_unknown_library_is_named(cohort):
    with pytest.raises(InputError, match=r"library is 'lightgbm'. Choose from"):
        Boosting(library="lightgbm").fit(*cohort(60)[:2])


@pytest.fixture
def without_openmp(tmp_path, patients):
    """Run `graftwise fit` where importing XGBoost fails, as it does on a Mac without libomp."""
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/xgboost.py").write_text(
        "class XGBoostError(ValueError): pass\n"
        "raise XGBoostError('XGBoost Library (libxgboost.dylib) could not be loaded.')\n"
    )
    patients(150).to_csv(tmp_path / "patients.csv", index=False)
    paths = filter(None, [str(tmp_path / "broken"), os.environ.get("PYTHONPATH")])

    def fit(settings):
        study = '[data]\nfile = "patients.csv"\n[outcome]\ncolumn = "died"\n'
        (tmp_path / "study.toml").write_text(settings + study)
        return subprocess.run(
            [sys.executable, "-m", "graftwise", "fit", "study.toml", "--out", "run", "--jobs", "1"],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
            capture_output=True,
            text=True,
        )

    return fit


def test_the_default_models_run_and_are_saved_where_xgboost_cannot_load(without_openmp, tmp_path):
    done = without_openmp(
        '[models]\nsave = ["boosting"]\n[validation]\nfolds = 2\nrepeats = 1\n'
        '[analyses]\nstability = false\nattribution = { models = ["boosting"] }\n'
    )
    assert done.returncode == 0, done.stderr
    results = json.loads((tmp_path / "run/results.json").read_text(encoding="utf-8"))
    assert list(results["models"]) == ["score", "logistic", "forest", "boosting"]
    assert results["models"]["boosting"]["label"] == "Boosted trees"
    assert "xgboost" not in results["provenance"]["versions"]
    saved = json.loads((tmp_path / "run/models/boosting.json").read_text(encoding="utf-8"))
    assert saved["parameters"]["kind"] == "trees"


def test_a_recipe_that_needs_xgboost_stops_before_any_fitting(without_openmp):
    done = without_openmp('recipe = "transplant-infection"\n')
    assert done.returncode == 2
    assert "brew install libomp" in done.stderr and 'library = "graftwise"' in done.stderr
    assert "Traceback" not in done.stderr and "Fitting" not in done.stdout + done.stderr
