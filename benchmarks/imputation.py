"""Bias and coverage of odds and hazard ratios when values are missing at random.

    python benchmarks/imputation.py [--cohorts 400]

Simulated cohorts of 300 have an age, a skewed test that rises with it, and a sign. The test and the
sign are blank more often in the young and in those without the event, so that about half of the
rows lack one or the other.
"""

import argparse
from collections import defaultdict

import numpy as np
from scipy.special import expit
from threadpoolctl import threadpool_limits

from graftwise import stats
from graftwise.analyses.common.imputation import imputed_tables, time_to_event
from graftwise.stats.rubins_rules import pooled_term

ROWS, IMPUTATIONS = 300, 10  # fewer imputations than a study makes, which costs only precision
TRUTH = {"age": 0.4, "test": 0.7, "sign": 0.7}


def cohort(kind: str, rng):
    """The whole table, the same with blanks, the outcome for imputing, a fit and its df."""
    age = rng.normal(size=ROWS)
    test = np.exp(0.25 * age + 0.45 * rng.normal(size=ROWS)) * 1.6
    sign = 1.0 * (rng.random(ROWS) < expit(-0.5 + 0.6 * age))
    whole = np.column_stack([age, test, sign])
    linear = whole @ list(TRUTH.values()) - 2.0
    if kind == "odds":
        event = 1.0 * (rng.random(ROWS) < expit(linear))
        outcome, df = [event], ROWS - 4

        def fit(table, rows=slice(None)):
            return stats.logistic(event[rows], dict(zip(TRUTH, table[rows].T, strict=True))).terms
    else:
        until, lost = rng.exponential(np.exp(-linear)), rng.uniform(0, 2, ROWS)
        time, event = np.minimum(until, lost), 1.0 * (until < lost)
        outcome, df = time_to_event(time, event.astype(int)), event.sum() - 3

        def fit(table, rows=slice(None)):
            terms = dict(zip(TRUTH, table[rows].T, strict=True))
            return stats.cox(time[rows], event[rows], terms).terms

    seen = whole.copy()
    for j in (1, 2):
        seen[rng.random(ROWS) < expit(-0.7 - 0.9 * age * (1 - event) - 0.8 * event), j] = np.nan
    return whole, seen, outcome, fit, df


def methods(kind: str, seed: int):
    whole, seen, outcome, fit, df = cohort(kind, np.random.default_rng(seed))
    drawn = imputed_tables(seen, [False, False, True], outcome, np.arange(ROWS), IMPUTATIONS, seed)
    fits = [fit(table) for table in drawn]
    yield "No blanks", fit(whole)
    yield "Multiple imputation", [pooled_term(own, df) for own in zip(*fits, strict=True)]
    yield "One draw", fits[0]
    yield "Medians", fit(np.where(np.isnan(seen), np.nanmedian(seen, axis=0), seen))
    yield "Complete cases", fit(seen, ~np.isnan(seen).any(axis=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=400)
    cohorts, truth = parser.parse_args().cohorts, np.array(list(TRUTH.values()))
    print(f"| Ratio | Method | Coverage: {', '.join(TRUTH)} | Bias of the log ratio | Width |")
    print("| --- " * 5 + "|")
    for kind in ("odds", "hazard"):
        found = defaultdict(list)
        with threadpool_limits(1):
            for seed in range(cohorts):
                for name, terms in methods(kind, seed):
                    found[name].append(
                        [(t.ratio.estimate, t.ratio.low, t.ratio.high) for t in terms]
                    )
        for name, ratios in found.items():
            estimate, low, high = np.moveaxis(np.log(ratios), 2, 0)
            covered = ", ".join(f"{c:.0%}" for c in ((low < truth) & (truth < high)).mean(axis=0))
            bias = ", ".join(f"{b:+.2f}" for b in np.nanmean(estimate, axis=0) - truth)
            width = np.nanmean(high - low)
            print(f"| {kind.title()} | {name} | {covered} | {bias} | {width:.2f} |", flush=True)
