"""Coverage of Fine-Gray intervals, the level of the tests, and speed on a large cohort.

    python benchmarks/competing_risks.py [--cohorts 500] [--rows 100000]

Simulated cohorts follow Fine and Gray's own design, in which the subdistribution hazard of the
event is proportional. About a third have the event, and a quarter are censored.
"""

import argparse
from time import process_time

import numpy as np
from threadpoolctl import threadpool_limits

from graftwise import stats

TRUTH = np.array([0.5, -0.5])


def cohort(rows: int, rng, spare: int = 1):
    """Times, statuses, and predictors of which the last `spare` have no effect."""
    x = np.c_[rng.normal(size=rows), rng.integers(0, 2, rows), rng.normal(size=(rows, spare))]
    ratio, draw = np.exp(x[:, :2] @ TRUTH), rng.random(rows)
    had = draw < 1 - 0.5**ratio
    own = -np.log1p(-np.where(had, 2 * (1 - (1 - draw) ** (1 / ratio)), 0))
    time = np.where(had, own, rng.exponential(np.exp(-0.5 * x[:, 1])))
    lost = rng.uniform(0, 3, rows)
    return np.minimum(time, lost), np.where(time < lost, 2 - had, 0), x


def covered(fit: stats.Cox) -> list[bool]:
    pairs = zip(fit.terms, np.exp(TRUTH), strict=False)
    return [term.ratio.low < true < term.ratio.high for term, true in pairs]


def honesty(cohorts: int, rng) -> None:
    found = []
    for _ in range(cohorts):
        time, status, x = cohort(300, rng)
        fit, twice = stats.fine_gray(time, status, x), np.repeat(np.arange(300), 2)
        copied = stats.fine_gray(time[twice], status[twice], x[twice], groups=twice, checks=False)
        tests = fit.proportional_global, stats.gray_test(time, status, x[:, 2] > 0)
        found.append([*covered(fit), *covered(copied), *(test.p < 0.05 for test in tests)])
    names = [
        f"{how} covers the {x} ratio" for how in ("Plain", "Clustered") for x in ("1st", "2nd")
    ]
    names += ["Proportional hazards is rejected", "Gray's test rejects"]
    for name, share in zip(names, np.mean(found, axis=0), strict=True):
        print(f"{name}: {share:.1%}")


def speed(rows: int, rng) -> None:
    time, status, x = cohort(rows, rng, spare=8)
    fits = [stats.cox(time, status == cause, x, checks=False) for cause in (1, 2)]
    for name, work in {
        "fine_gray": lambda: stats.fine_gray(time, status, x),
        "fine_gray without checks": lambda: stats.fine_gray(time, status, x, checks=False),
        "gray_test": lambda: stats.gray_test(time, status, x[:, 1]),
        "cause_specific_risk": lambda: stats.cause_specific_risk(fits, x, [0.5, 1, 2]),
    }.items():
        start = process_time()
        work()
        print(f"{name}, {rows:,} rows and 10 terms: {process_time() - start:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=500)
    parser.add_argument("--rows", type=int, default=100_000)
    asked = parser.parse_args()
    with threadpool_limits(1):
        honesty(asked.cohorts, np.random.default_rng(0))
        speed(asked.rows, np.random.default_rng(1))
