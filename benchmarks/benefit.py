"""The models of benefit against the simulated registry's truth, and their speed.

python benchmarks/benefit.py [--candidates 600] [--registries 60] [--refits 39]

Each registry's model predicts for the active candidates of another, large one, with ten livers. An
interval is for the mean of a group of those pairs, since no model can know one's hidden state.
"""

import argparse
import time

import numpy as np
import pandas as pd

from graftwise.matching.benefit.curves import term_matrix
from graftwise.matching.benefit.design import BenefitDesign, TooFewEvents, at_rows
from graftwise.matching.benefit.forecast import limits
from graftwise.study.simulated.registry import invented_registry
from graftwise.validation.workers import repeatable

HORIZONS = (1, 5)
GROUPS = ("MELD 6-14", "MELD 15-24", "MELD 25-40", "Cancer")


def probes():
    """Pairs, the share of each in each group, and the true years: horizons x pairs, twice."""
    registry = invented_registry(9000, seed=10**6)
    history = registry.history()
    design, listing = BenefitDesign(history), pd.Index(history.listings.id)
    rows, donors, truth = [], [], []
    for number, day in enumerate(range(100, 1450, 135)):
        years = [registry.expected_years(horizon, number, day) for horizon in HORIZONS]
        own = listing.get_indexer(years[0]["id"])
        rows.append(history.update_at(own, np.full(len(own), day)))
        donor = registry.donor(number).iloc[0]
        donors.append(np.tile([[donor["age"]], [donor["dcd"] == "yes"]], len(own)))
        truth.append([[own[name] for own in years] for name in ("without", "graft_lasts")])
    rows, donors, truth = (np.concatenate(own, axis=-1) for own in (rows, donors, truth))
    people = at_rows(design.candidates, rows)
    group = np.where(people["cancer"], 3, np.digitize(people["meld"], (15, 25)))
    group[history.updates.status[rows] != 0] = -1
    random = np.random.default_rng(0)
    kept = np.concatenate([random.permutation(np.flatnonzero(group == k))[:500] for k in range(4)])
    shares = group[kept, None] == np.arange(4)
    livers = dict(zip(("age", "dcd"), donors[:, kept], strict=True))
    return at_rows(people, kept), livers, shares / shares.sum(axis=0), truth[..., kept]


def predicted(model, people, livers, shares):
    """Without and with the graft x fits x horizons x groups."""
    found = []
    for name in ("waiting", "graft"):
        form, fits = getattr(model, name), (model.fit, *model.refits)
        matrix = term_matrix(form.terms, len(shares), people, livers)
        hazards = (form.hazards(getattr(fit, name), matrix) for fit in fits)
        found.append([form.years(own, HORIZONS) @ shares for own in hazards])
    return np.array(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, usual in (("candidates", 600), ("registries", 60), ("refits", 39)):
        parser.add_argument(f"--{name}", type=int, default=usual)
    given = parser.parse_args()
    people, livers, shares, truth = probes()
    without, grafted = truth @ shares
    found, seconds = [], []
    for seed in range(2000, 2000 + given.registries):
        try:
            design = BenefitDesign(invented_registry(given.candidates, seed).history())
        except TooFewEvents:
            continue
        model = design.model(HORIZONS, given.refits, seed)
        start = time.process_time()
        design.tables(design.fit(), 5)
        seconds.append(time.process_time() - start)
        years = predicted(model, people, livers, shares)
        gain = years[1] - years[0]
        found.append([*years[:, 0], *limits(np.array([gain] * 3), HORIZONS, gain=True)])
    waiting, graft, gain, low, high = np.moveaxis(found, 1, 0)
    true = grafted - without
    columns = {
        "true benefit": true,
        "estimate": gain.mean(axis=0),
        "SD": gain.std(axis=0),
        "width": (high - low).mean(axis=0),
        "coverage": ((low <= true) & (true <= high)).mean(axis=0),
        "bias without": waiting.mean(axis=0) - without,
        "bias with": graft.mean(axis=0) - grafted,
    }
    index = pd.MultiIndex.from_product([HORIZONS, GROUPS], names=["years", "group"])
    print(pd.DataFrame({k: own.ravel() for k, own in columns.items()}, index).round(3).to_string())
    print(f"{len(found)} registries. A fit with its tables: {1000 * np.median(seconds):.0f} ms.")


if __name__ == "__main__":
    with repeatable():
        main()
