"""What the card is asked to reproduce.

Rules chosen against a few hundred noisy outcomes overfit, however exact the search. So they
are chosen against the risks of two well-shrunk models, on the real patients and on made-up ones
who mix their values. The outcomes themselves count for more as the evidence grows.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, rel_entr

from graftwise._kernels import kernel
from graftwise._types import Codes, Floats, Ints
from graftwise.models.binned_tree import (
    BIN,
    GAP,
    MODULUS,
    ROWS_PER_TREE,
    BinnedRows,
    Growth,
    descend,
    grow_rate_tree,
)
from graftwise.models.calibration import intercept_for
from graftwise.models.newton import fit_line
from graftwise.models.point_score.additive import AdditiveFit
from graftwise.prepare.bins import Binned

LESSON_ROWS = 3000  # made-up patients bring a small cohort up to this many rows
MIXING = 0.1  # share of a made-up patient's values that come from other patients
FOREST_SHARES = (0.5, 0.15)  # of the teacher: in the smallest cohort, and from LESSON_ROWS upwards
HALF_TRUST = 3000.0  # explained log-likelihood at which outcomes and teacher count alike
FOREST_SLOPE, FOREST_SLOPE_SD = 1.1, 0.5  # prior for its calibration: forests are a little timid
LEAF = 7.0  # least weight in a leaf: no tree is kept, so it may be less than a saved forest's


class Lesson(NamedTuple):
    codes: Codes  # the real patients first
    weight: Floats
    target: Floats
    real_target: Floats  # for the real patients at their own weights, to set the card's risks
    log_odds: Floats  # the teacher's own, on the scale of `target`

    def linearised(self, log_odds: Floats) -> tuple[Floats, Floats]:
        """The least-squares problem that matches the lesson near these log-odds.

        It has a weight for each row, and the centred response times that weight.
        """
        risk = expit(log_odds)
        weight = self.weight * risk * (1 - risk)
        pull = weight * log_odds + self.weight * (self.target - risk)
        return weight, pull - weight * (pull.sum() / weight.sum())


def explained(risk: Floats, weight: Floats) -> float:
    """The log-likelihood that these risks, if true, gain over their average."""
    mean = np.average(risk, weights=weight)
    return float(weight @ (rel_entr(risk, mean) + rel_entr(1 - risk, 1 - mean)))


def teach(
    binned: Binned,
    additive: AdditiveFit,
    y: Floats,
    weight: Floats,
    patients: Ints,
    rng: np.random.Generator,
) -> Lesson:
    n = len(y)
    made_up = _mix(binned.codes, weight, max(LESSON_ROWS - n, 0), rng)
    codes = np.vstack([binned.codes, made_up])
    forest = _forest_log_odds(binned, y, weight, patients, made_up, rng)
    share = np.interp(n, (LESSON_ROWS / 10, LESSON_ROWS), FOREST_SHARES)
    log_odds = share * forest + (1 - share) * additive.log_odds(codes)
    log_odds += intercept_for(log_odds[:n], y, weight)
    risk = expit(log_odds)
    evidence = explained(risk[:n], weight)
    trust = evidence / (evidence + HALF_TRUST)
    real = max(trust, n / len(codes))
    spare = np.full(len(made_up), (1 - real) * weight.sum() / max(len(made_up), 1))
    target = np.concatenate([risk[:n] + trust / real * (y - risk[:n]), risk[n:]])
    real_target = risk[:n] + trust * (y - risk[:n])
    balanced = _balanced(np.concatenate([real * weight, spare]), target)
    return Lesson(codes, *balanced, real_target, log_odds - logit(np.average(y, weights=weight)))


def _balanced(weight: Floats, target: Floats) -> tuple[Floats, Floats]:
    """Weights and targets under which events and non-events count alike.

    A rare outcome would otherwise spend the rules on its few highest risks, and rank the rest
    badly. This steers only the choice of rules: the card's risks are set on the real rates.
    """
    rate = np.average(target, weights=weight)
    events, others = target * (1 - rate), (1 - target) * rate
    return 2 * weight * (events + others), events / (events + others)


def _mix(codes: Codes, weight: Floats, count: int, rng: np.random.Generator) -> Codes:
    """Copies of the patients with some values swapped, so that chance correlations fade."""
    evenly = (np.arange(count) + 0.5) / max(count, 1) * weight.sum()
    copies = codes[np.searchsorted(weight.cumsum(), evenly)]
    swapped = _chosen(copies.size, rng)
    donors = rng.integers(max(count, 1), size=len(swapped))
    cells, width = copies.reshape(-1), copies.shape[1]
    cells[swapped] = cells[donors * width + swapped - swapped // width * width]
    return copies


@kernel
def _chosen(cells: int, rng: np.random.Generator) -> Ints:
    found, count = np.empty(cells + 1, np.int64), 0
    for cell in range(cells):
        found[count] = cell
        count += rng.random() < MIXING
    return found[:count]


def _forest_log_odds(
    binned: Binned,
    y: Floats,
    weight: Floats,
    patients: Ints,
    extra: Codes,
    rng: np.random.Generator,
) -> Floats:
    """The forest's log-odds about the average, scaled by how well they held out of bag."""
    rate = float(np.average(y, weights=weight))
    floor = min(0.01, 2 / weight.sum(), rate / 5, (1 - rate) / 5)
    fitted, out_of_bag = (
        logit(risk.clip(floor, 1 - floor)) - logit(rate)
        for risk in forest_risk(binned, y, weight, patients, extra, rng)
    )
    _, slope, _ = fit_line(
        out_of_bag, weight, float(weight @ y), float((weight * y) @ out_of_bag), 1e-3, 0.0
    )
    spread = np.cov(out_of_bag, aweights=weight, ddof=0)
    seen, prior = 0.7 * weight.sum() * rate * (1 - rate) * spread, FOREST_SLOPE_SD**-2
    slope = (seen * slope + prior * FOREST_SLOPE) / (seen + prior)
    return logit(rate) + np.clip(slope, 0.0, 1.5) * fitted


def _features(binned: Binned, weight: Floats) -> tuple[Codes, Ints]:
    """Each feature's code for each bin, and its variable. A category has a flag for each level.

    A blank takes the typical bin. It is marked as a gap, or gets a flag if it is scored.
    """
    layout, mass = binned.layout, binned.table(weight) * binned.layout.holds_values
    below, places = mass.cumsum(axis=1), np.arange(mass.shape[1])
    typical = np.where(layout.ordered, (below < below[:, -1:] / 2).sum(axis=1), mass.argmax(axis=1))
    counts = np.where(layout.ordered, 1, layout.known) + layout.scored
    v = np.repeat(np.arange(len(counts)), counts)
    level = np.arange(len(v)) - (counts.cumsum() - counts)[v]
    blank, ordered = ~layout.holds_values[v], layout.ordered[v, None]
    gap = blank & layout.gaps[v, None]
    filled = np.where(gap | (blank & ordered), typical[v, None], places)
    codes = np.where(ordered, filled, filled == level[:, None]) + GAP * gap
    is_flag = layout.scored[v] & (level == counts[v] - 1)
    return np.where(is_flag[:, None], blank, codes).astype(np.uint8), v


def forest_risk(
    binned: Binned,
    y: Floats,
    weight: Floats,
    patients: Ints,
    extra: Codes,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The risk of the training rows followed by the `extra` ones; and the out-of-bag risk."""
    first, run = binned.distinct(y, patients)
    table, variables = _features(binned, weight)
    learned = binned.with_rows(binned.codes[first])
    rows = BinnedRows.of(learned.looked_up(table, variables).T)
    columns = binned.with_rows(np.vstack([learned.codes, extra])).looked_up(table & BIN, variables)
    growth = Growth(tries=max(1, round(len(columns) ** 0.5)), least_mass=LEAF)
    trees, rate = 200 if len(y) <= 2000 else 64, min(1.0, ROWS_PER_TREE / len(y))
    own = y[first], np.bincount(run, weight), patients[first]
    total, left_out, times_out = _votes(rows, columns, *own, growth, trees, rate, rng)
    risk = np.append(total[run], total[len(first) :]) / trees
    return risk, (left_out / np.maximum(times_out, 1))[run]


@kernel
def _votes(
    rows: BinnedRows,
    columns: Codes,
    y: Floats,
    weight: Floats,
    patients: Ints,
    growth: Growth,
    trees: int,
    rate: float,
    rng: np.random.Generator,
) -> tuple[Floats, Floats, Floats]:
    """The trees' summed risks for `columns`; and for `rows`, the sum and count of those out of bag.

    Each tree draws each patient a Poisson number of times, at this `rate`.
    """
    total, left_out, times_out = np.zeros(columns.shape[1]), np.zeros(len(y)), np.zeros(len(y))
    times, drawn = np.zeros(patients[-1] + 1), np.zeros(len(y))
    for _ in range(trees):
        nobody = True
        for patient in range(len(times)):
            times[patient] = rng.poisson(rate)
            nobody = nobody and not times[patient]
        for i in range(len(y)):
            drawn[i] = weight[i] * (times[patients[i]] + nobody)
        tree = grow_rate_tree(rows, y, drawn, growth, rng.integers(1, MODULUS))
        leaves = descend(tree, columns)
        for i in range(len(total)):
            total[i] += tree.value[leaves[i]]
        for i in range(len(y)):
            is_out = not times[patients[i]] + nobody
            left_out[i] += is_out * tree.value[leaves[i]]
            times_out[i] += is_out
    return total, left_out, times_out
