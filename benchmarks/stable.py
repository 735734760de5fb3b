"""Backward elimination against a scikit-learn loop and in noise, and what shrinkage gains.

python benchmarks/stable.py [--noise TABLES] [--cohorts N] [--shrinkage N] [--sizes]
"""

import argparse
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from graftwise.errors import CellWarning
from graftwise.models.calibration import cross_entropy
from graftwise.models.newton import fit_line
from graftwise.models.stable import StableLogistic
from graftwise.models.stable.elimination import WeightedRows, eliminate
from graftwise.splits import stratified_folds
from graftwise.study.simulated.bleeding import MASSIVE, bleeding_cohort

NOT_PREDICTORS = ["patient_id", "blood_loss", "graft_years", "graft_lost"]


def cohort(rows, seed):
    frame, risk, _ = bleeding_cohort(rows, seed)
    y = (frame.blood_loss / frame.weight >= MASSIVE).to_numpy(float)
    return frame.drop(columns=NOT_PREDICTORS), y, risk


def correlated(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 6)) @ rng.normal(0, 0.4, (6, columns))
    X += rng.normal(size=X.shape)
    X /= X.std(axis=0)
    return X, (0.7 * X[:, :5].sum(axis=1) + rng.logistic(size=rows) > 0).astype(float)


def seconds(work, times=1):
    start = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - start) / times


def plain_loop(train, folds):
    """With scikit-learn's defaults, which converge less tightly than the kernel."""
    left, y = list(range(train.X.shape[1])), train.y
    while left:
        X = train.X[:, left]
        for fit, held, _ in folds:
            model = LogisticRegression().fit(X[fit], y[fit])
            roc_auc_score(y[held], model.decision_function(X[held]))
        left.pop(np.abs(LogisticRegression().fit(X, y).coef_[0]).argmin())


def speed():
    """Our CPU seconds and scikit-learn's, for one split of a 290 x 73 table."""
    rows = WeightedRows(*correlated(290, 73), np.ones(290))
    train, test = rows.take(np.arange(203)), rows.take(np.arange(203, 290))
    folds = stratified_folds(train.y, np.arange(203), 3, np.random.default_rng(0))

    def ours():
        eliminate(train, test, folds, np.zeros(73, bool), 1.0)

    with threadpool_limits(1):
        ours()  # compiles
        return seconds(ours, 50), seconds(lambda: plain_loop(train, folds))


def noise(tables):
    found = []
    for seed in range(tables):
        X, y = np.random.default_rng(seed).normal(size=(290, 73)), np.arange(290) < 141
        model = StableLogistic().fit(X, y)
        best = [(t.validation[t.best], t.test[t.best]) for t in model.selection_.trials]
        apparent = roc_auc_score(y, model.predict_proba(X)[:, 1])
        found.append([*np.mean(best, axis=0), apparent, len(model.selected_)])
    validation, test, apparent, kept = np.array(found).T
    print(
        f"Noise: best-step validation {validation.mean():.3f}, test sets {test.mean():.3f}, "
        f"apparent {apparent.mean():.3f}; nothing stable in {(kept == 0).sum()} of {tables}"
    )


def cohorts(count):
    new, new_y, truth = cohort(20_000, seed=1000)
    found = []
    for seed in range(count):
        X, y, _ = cohort(290, seed)
        model = StableLogistic().fit(X, y)
        best = [(t.validation[t.best], t.test[t.best]) for t in model.selection_.trials]
        own = [roc_auc_score(y, r) for r in (model.predict_proba(X)[:, 1], model.training_risk_)]
        fresh = roc_auc_score(new_y, model.predict_proba(new)[:, 1])
        found.append([*np.mean(best, axis=0), *own, fresh, len(model.selected_)])
    print(
        "Simulated cohorts: best-step validation {:.3f}, test sets {:.3f}, apparent {:.3f}, "
        "training_risk_ {:.3f}, new patients {:.3f}, {:.1f} features".format(*np.mean(found, 0)),
        f"(true risk {roc_auc_score(new_y, truth):.3f})",
    )


def sparse(rows, seed, effect):
    """Four of 40 independent variables have this log odds ratio per standard deviation."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(rows, 40))).add_prefix("x")
    risk = expit(-0.7 + effect * X.to_numpy()[:, :4].sum(axis=1))
    return X, (rng.random(rows) < risk).astype(float), risk


def on_new_patients(risk, truth, rate):
    """The calibration slope and the skill that these risks have against the true ones."""
    odds, ones = logit(risk), np.ones(len(risk))
    slope = fit_line(odds, ones, truth.sum(), truth @ odds, 1e-6)[1] if np.ptp(odds) else np.nan
    null = cross_entropy(logit(rate) * ones, truth, ones)
    return slope, 1 - cross_entropy(odds, truth, ones) / null


def shrinkage(count):
    print("| Cohorts | Factor | Slope: unshrunk | shrunk | Skill: unshrunk | shrunk |")
    for name, rows, draw in (
        *(("Bleeding", rows, cohort) for rows in (120, 290, 800)),
        ("Weak signal", 200, partial(sparse, effect=0.4)),
        ("No signal", 120, partial(sparse, effect=0.0)),
    ):
        (new, _, truth), found = draw(4000, 1000), []
        for seed in range(100, 100 + count):
            X, y, _ = draw(rows, seed)
            model = StableLogistic().fit(X, y)
            design = model.design_.apply(model.encode(new))
            risks = model.unshrunk_.risk(design), model.predict_proba(new)[:, 1]
            slopes, skills = zip(*(on_new_patients(r, truth, y.mean()) for r in risks), strict=True)
            found.append([model.shrinkage_ if model.selected_ else np.nan, *slopes, *skills])
        quartiles = np.nanquantile(np.array(found)[:, :3], [0.5, 0.25, 0.75], axis=0).T
        cells = ["{:.2f} ({:.2f} to {:.2f})".format(*own) for own in quartiles]
        cells += [f"{skill:.3f}" for skill in np.mean(found, axis=0)[3:]]
        print(f"| {name}, {rows} patients |", " | ".join(cells), "|", flush=True)


def fit_seconds(rows, columns):
    X, y = correlated(rows, columns)
    return seconds(lambda: StableLogistic().fit(X, y))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--noise", type=int, default=0, metavar="TABLES")
    parser.add_argument("--cohorts", type=int, default=0, metavar="N")
    parser.add_argument("--shrinkage", type=int, default=0, metavar="N", help="cohorts of a kind")
    parser.add_argument("--sizes", action="store_true", help="also fit a wide and a large table")
    asked = parser.parse_args()
    warnings.simplefilter("ignore", CellWarning)  # rare levels are expected among new patients
    ours, peer = speed()
    print(f"One split: {ours:.4f} s; scikit-learn {peer:.2f} s; {peer / ours:.0f} times as fast")
    with threadpool_limits(1):
        for shape in [(290, 73), *([(290, 2000), (150_000, 73)] if asked.sizes else [])]:
            print("A whole fit, {:,} x {:,}: {:.2f} s".format(*shape, fit_seconds(*shape)))
        if asked.noise:
            noise(asked.noise)
        if asked.cohorts:
            cohorts(asked.cohorts)
        if asked.shrinkage:
            shrinkage(asked.shrinkage)
