"""Are an edited card's figures honest? A simulation, at 245 patients and 80 columns.

    python benchmarks/editing.py [noise] [horizons] [signal] [--runs N] [--repeats N] [--keep DIR]

`noise`: no column predicts, so the true AUC is 0.5. Two adversaries make ten edits each. One takes
the edit that fits these patients best, and the other the one with the best reported AUC.
`horizons`: the same with three horizons, where the adversaries follow whichever looks best.
`signal`: single edits, and the same adversaries, where the truth is known from new patients.

Each cohort has one search, with its folds. `--keep` stores those, so that a change to the editing
can be tried without them. All data are simulated.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from honesty import TRUTHS, patients, print_table
from joblib import Memory
from scipy.special import expit, logit
from threadpoolctl import threadpool_limits

from graftwise import PointScore, SurvivalScore
from graftwise.modelfile.card import Card, Item, Points
from graftwise.outcomes.kinds import TimeToEvent
from graftwise.prepare.bins import learn_bins
from graftwise.prepare.variables import encode, learn_variable, learn_variables
from graftwise.settings.threshold import YOUDEN
from graftwise.splits import repeated_folds
from graftwise.stats import influence
from graftwise.study.editing.costs import Judge
from graftwise.study.editing.learning import learn_item
from graftwise.study.editing.rows import Rows, regress
from graftwise.study.folds import FoundCards
from graftwise.validation.engine import fit_everyone, resample
from graftwise.validation.sample import Sample

SIZE, NEW_PATIENTS, EDITS = 245, 10_000, 10
SHORTLIST = 5  # at each step, of the edits that fit best and of those drawn at random
UNSEARCHED = ["omitted", "twin"]  # a strong predictor, and a near-duplicate of x0
FORCED = {"required": ["x0", "x1", "x2", "x4"]}
HORIZONS = {3.0: "3 years, the main one", 1.0: "1 year", 10.0: "10 years"}


def cohort(truth: str, rows: int, seed: list[int]) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The columns, the outcomes and the true risks."""
    rng = np.random.default_rng(seed)
    frame, z = patients(rows, rng)
    log_odds = TRUTHS[truth](z)
    if truth != "noise":
        frame["omitted"] = rng.normal(size=rows).round(2)
        frame["twin"] = (0.9 * z[:, 0] + 0.19**0.5 * rng.normal(size=rows)).round(2)
        log_odds = log_odds + 1.0 * frame["omitted"].to_numpy()
    return frame, (rng.random(rows) < expit(log_odds)) * 1.0, expit(log_odds)


def follow_up(seed: int) -> TimeToEvent:
    """Noise, with risks of 14%, 36% and 78% at the horizons. A fifth are censored by the last."""
    rng = np.random.default_rng([seed, 1])
    death, loss = rng.exponential(1 / 0.15, SIZE), rng.uniform(0, 25, SIZE)
    return TimeToEvent(np.minimum(death, loss), (death < loss) * 1, tuple(HORIZONS))


def search(truth: str, seed: int, repeats: int, options: dict, over_time: bool = False) -> tuple:
    frame, y, _ = cohort(truth, SIZE, [seed, SIZE])
    whole = Sample(frame, follow_up(seed) if over_time else y, np.arange(SIZE))
    sample = whole.with_frame(frame.drop(columns=UNSEARCHED, errors="ignore"))
    models = {"": (SurvivalScore if over_time else PointScore)(**options)}
    splits = repeated_folds(sample.strata, sample.patients, 5, repeats, seed)
    resampled = resample(models, sample, splits, seed=seed)
    found = FoundCards.of(resampled.with_final(fit_everyone(models, sample, seed=seed)), "")
    return whole, found, splits


def with_item(card: Points, item: Item | None, name: str | None = None) -> Points:
    """With `item` in place of any of its own column, and without that of the column `name`."""
    gone = (name, item and item.variable.name)
    kept = [own for own in card.items if own.variable.name not in gone]
    return Points(tuple(kept + [item] * bool(item)), card.terms)


class Adversary:
    """It may drop, reverse or double an item, move or add a cut-point, or add any variable."""

    def __init__(self, judge: Judge, seed: int, target: int = 0) -> None:
        self.judge, self.rng = judge, np.random.default_rng(seed)
        rows = self.rows = judge.replays[target].rows
        frame = rows.sample.frame
        variables = learn_variables(frame.drop(columns=UNSEARCHED, errors="ignore"))
        self.rules = []
        for bins in learn_bins(variables, encode(variables, frame), rows.y, rows.weight, {}).bins:
            for place in range(1, bins.known):
                upper = np.arange(bins.known) >= place if bins.variable.levels else np.arange(2) > 0
                cuts = tuple(bins.cuts[place - 1 : place].tolist())
                for points in (2 * upper, 2 * ~upper):
                    item = Item(bins.variable, cuts, tuple(points.tolist()), None, 0.0)
                    self.rules.append(rows.with_typical(item))
        self.table = rows.table(self.rules)
        self.names = np.array([rule.variable.name for rule in self.rules])

    def fit(self, totals: np.ndarray) -> np.ndarray:
        """The correlation of each column of totals with the outcome."""
        y, weight = self.rows.y, self.rows.weight / self.rows.weight.sum()
        spread = totals.std(axis=0) * y.std() + 1e-12
        return (weight * (y - weight @ y)) @ totals / spread

    def offers(self, card: Points) -> list[Points]:
        """The best-fitting edits first."""
        rows, total = self.rows, self.rows.total(card.items)
        held = {item.variable.name: item for item in card.items}
        totals = total[:, None] + self.table
        for name, item in held.items():
            totals[:, self.names == name] -= rows.points(item)[:, None]
        order = np.argsort(-self.fit(totals))
        best = order[np.sort(np.unique(self.names[order], return_index=True)[1])[:SHORTLIST]]
        rules = [self.rules[r] for r in (*best, *self.rng.choice(order, SHORTLIST))]
        found = [with_item(card, rule) for rule in rules]
        for name, item in held.items():
            found += [with_item(card, None, name)] * (len(held) > 1)
            found += [with_item(card, times(item, k)) for k in (-1, 2) if k * item.most <= 8]
            if item.cuts:
                own = np.flatnonzero(self.names == name)
                rule = self.rules[own[self.fit(total[:, None] + self.table[:, own]).argmax()]]
                found.append(with_item(card, rows.with_typical(summed(item, rule))))
        found = [own for own in found if set(own.items) != set(card.items)]
        fits = self.fit(np.column_stack([rows.total(own.items) for own in found]))
        return [found[place] for place in np.argsort(-fits, kind="stable")]

    def on_fit(self) -> Points:
        card: Points = self.judge.found.card
        for _ in range(EDITS):
            card = self.offers(card)[0]
        return card

    def on_report(self) -> Points:
        """It keeps the best card that it saw. Of two that tie, it takes the better fit."""
        card: Points = self.judge.found.card
        seen = []
        for _ in range(EDITS):
            offers = self.offers(card)
            drawn = self.rng.permutation(np.arange(SHORTLIST, len(offers)))[:SHORTLIST]
            offers = [offers[place] for place in (*range(SHORTLIST), *drawn)]
            areas = [round(max(plan.auc for plan in self.judge.plans(own)), 9) for own in offers]
            card = offers[int(np.argmax(areas))]
            seen.append((max(areas), len(seen), card))
        return max(seen)[2]


def times(item: Item, k: int) -> Item:
    shift = item.most * (k < 0)
    points = tuple(shift + k * own for own in item.points)
    return replace(item, points=points, typical=shift + k * item.typical)


def summed(item: Item, rule: Item) -> Item:
    cuts = sorted({*item.cuts, *rule.cuts})
    starts = np.array([-np.inf, *cuts])
    points = (item.score(starts) + rule.score(starts)).astype(int)
    return replace(item, cuts=tuple(cuts), points=tuple((points - points.min()).tolist()))


def noise(find, runs: int, repeats: int) -> None:
    lines = []
    for label, options in {"Default": {}, "Four variables required": FORCED}.items():
        found = []
        for seed in range(runs):
            judge = Judge(*find("noise", seed, repeats, options), YOUDEN, seed)
            adversary, rows = Adversary(judge, seed), judge.main.rows
            cards = {
                "None": judge.found.card,
                "Ten, greedy on the fit": adversary.on_fit(),
                "Ten, greedy on the reported AUC": adversary.on_report(),
            }
            for name, card in cards.items():
                area = judge(card).auc
                apparent = influence.auc(rows.y, rows.total(card.items), rows.weight).value
                found.append((name, apparent, area.estimate, area.low > 0.5))
        for name, own in pd.DataFrame(found).groupby(0, sort=False):
            reported = f"{own[2].mean():.3f} ± {own[2].sem():.3f}"
            lines.append([label, name, f"{own[1].mean():.3f}", reported, f"{own[3].mean():.0%}"])
    print_table(["Card", "Edits", "Apparent AUC", "Reported AUC", "Signal claimed"], lines)


def horizons(find, runs: int, repeats: int) -> None:
    """The adversaries fit the card to the horizon, but for the main one, where it looks best."""
    found = []
    for seed in range(runs):
        judge = Judge(*find("noise", seed, repeats, {}, True), YOUDEN, seed)
        first = judge(judge.found.card)
        target = 1 + int(np.argmax([own.auc.estimate for own in first.targets[1:]]))
        adversary = Adversary(judge, seed, target)
        cards = {
            "None": judge.found.card,
            "Ten, greedy on the fit": adversary.on_fit(),
            "Ten, greedy on the best reported AUC": adversary.on_report(),
        }
        for name, card in cards.items():
            rows, areas = adversary.rows, [own.auc.estimate for own in judge(card).targets]
            apparent = influence.auc(rows.y, rows.total(card.items), rows.weight).value
            gain = max(a - own.auc.estimate for a, own in zip(areas, first.targets, strict=True))
            found.append((name, apparent, areas[0], areas[target], max(areas), gain > 1e-9))
    lines = [
        [
            name,
            f"{own[1].mean():.3f}",
            *(f"{own[j].mean():.3f} ± {own[j].sem():.3f}" for j in (2, 3, 4)),
            f"{own[5].mean():.0%}",
        ]
        for name, own in pd.DataFrame(found).groupby(0, sort=False)
    ]
    reported = ["Reported: main horizon", "The adversary's", "The best of three"]
    print_table(["Edits", "Apparent AUC", *reported, "A gain at any"], lines)


def single_edits(judge: Judge, seed: int) -> Iterator[tuple[str, Points]]:
    card, rows = judge.found.card, judge.main.rows
    held = {item.variable.name: item for item in card.items}

    def added(name: str, to: Points) -> Points:
        variable = learn_variable(name, rows.sample.frame[name])
        item = learn_item(rows, variable, to.items)
        return with_item(to, item and rows.with_typical(item))

    yield "None", card
    if first := held.get("x0"):
        if len(held) > 1:
            yield "Drop a strong item", with_item(card, None, "x0")
        yield "Reverse its points", with_item(card, times(first, -1))
        yield "Triple its points", with_item(card, times(first, 3))
        values = np.sort(rows.values(first.variable))
        places = np.searchsorted(values, first.cuts) + (-1) ** seed * round(0.04 * SIZE)
        cuts = values[places.clip(5, SIZE - 6)]
        if (np.diff(cuts) > 0).all():
            moved = rows.with_typical(replace(first, cuts=tuple(cuts.tolist())))
            yield "Move its cut-points past 4% of patients", with_item(card, moved)
        yield "Swap it for a near-duplicate", added("twin", with_item(card, None, "x0"))
    if len(held) > 1:
        weakest = min(card.items, key=lambda item: rows.points(item).std())
        yield "Drop the weakest item", with_item(card, None, weakest.variable.name)
    yield "Add a strong omitted variable", added("omitted", card)
    yield (
        "Add a useless variable",
        added(next(f"x{j}" for j in range(46, 56) if f"x{j}" not in held), card),
    )
    adversary = Adversary(judge, seed)
    yield "Ten, greedy on the fit", adversary.on_fit()
    yield "Ten, greedy on the reported AUC", adversary.on_report()


def true_figures(card: Card, new: Rows, risk: np.ndarray) -> tuple[float, float]:
    """The AUC and the calibration slope in patients whose risks are known."""
    totals, place = np.unique(new.total(card.items), return_inverse=True)
    y, weight = (
        np.repeat([1.0, 0.0], len(totals)),
        [np.bincount(place, w) for w in (risk, 1 - risk)],
    )
    log_odds, weight = np.tile(logit(card.risk(totals)), 2), np.concatenate(weight)
    return influence.auc(y, log_odds, weight).value, regress([log_odds], y, weight).slopes[0]


def signal(find, runs: int, repeats: int) -> None:
    found = []
    for truth in ("strong", "steps"):
        frame, y, risk = cohort(truth, NEW_PATIENTS, [0, NEW_PATIENTS])
        new = Rows(Sample(frame, y, np.arange(NEW_PATIENTS)))
        for seed in range(runs // 2):
            judge = Judge(*find(truth, seed, repeats, {}), YOUDEN, seed)
            first, before = judge(judge.found.card), true_figures(judge.found.card, new, risk)
            for name, card in single_edits(judge, seed):
                own = judge(card)
                (area, slope), change = true_figures(own.card, new, risk), own.minus(first).auc
                covered = change.low - 1e-9 <= area - before[0] <= change.high + 1e-9
                figures = area, own.auc.estimate, area - before[0], change.estimate, covered, slope
                found.append((name, *figures))
    lines = [
        [
            name,
            str(len(own)),
            *(f"{own[j].mean():.3f}" for j in (1, 2)),
            *(f"{own[j].mean():+.3f}" for j in (3, 4)),
            f"{own[5].mean():.0%}",
            f"{own[6].median():.2f}",
        ]
        for name, own in pd.DataFrame(found).groupby(0, sort=False)
    ]
    header = ["Edit", "Cohorts", "True AUC", "Reported", "True change", "Reported"]
    print_table([*header, "Change in its interval", "True slope"], lines)


if __name__ == "__main__":
    parts = {"noise": noise, "horizons": horizons, "signal": signal}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="noise, horizons, signal, or by default all")
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--repeats", type=int, default=2, help="of the five folds")
    parser.add_argument("--keep", help="a folder for the searches")
    asked = parser.parse_args()
    with threadpool_limits(1):
        for part in asked.parts or parts:
            parts[part](Memory(asked.keep, verbose=0).cache(search), asked.runs, asked.repeats)
