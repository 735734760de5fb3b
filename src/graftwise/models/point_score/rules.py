"""The rules that turn the chosen variables' curves into a few bands."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import TooRare
from graftwise.models.point_score.additive import cross_totals
from graftwise.models.point_score.subsets import Subset, Terms
from graftwise.prepare.bins import Binned, Bins
from graftwise.prepare.cuts import figures
from graftwise.prepare.variables import RARE

RIDGE = 1.5  # spreads the points over neighbouring cuts
MOST_BANDS = 5  # of one variable, unless it carries a card that a large cohort built
LARGE_FROM, BANDS_PER_DOUBLING, EVER_MOST_BANDS = 1500, 1.6, 10
NARROWEST = 0.55  # of a band, in standard deviations of the variable's normal score
FIGURE_PRICE = 2.0  # prices of a rule, times the square of the needless figures in its cut-point


class Offered(NamedTuple):
    """The rules of one variable. Each marks the bins that earn its points."""

    members: Bools  # rules x bins, without the bin of blanks that are not scored
    awkward: Floats  # how many figures its cut-point has beyond the variable's roundest
    place: Floats  # its cut-point's normal score; NaN where it may lie close to another's


def offered(
    bins: Bins, signs: Floats | None, risk: Floats, count: Floats, conventional: Collection[float]
) -> Offered:
    """Each rule that keeps to the `signs` and has enough patients on both sides.

    Levels without an order are ranked by their `risk`. A scored blank may earn points of its own,
    or be the only one that does not.
    """
    steps = np.arange(1, bins.known)[:, None]
    if signs is None:
        members = risk[: bins.known].argsort(kind="stable").argsort() >= steps
    else:
        members = (np.arange(bins.known) >= steps) ^ (signs < 0)[:, None]
    awkward, place = np.zeros(len(members)), np.full(len(members), np.nan)
    if len(bins.cuts):
        awkward = np.array([figures(cut) for cut in bins.cuts.tolist()])
        is_usual = [cut in conventional for cut in bins.cuts.tolist()]
        awkward = np.where(is_usual, 0.0, awkward - awkward.min())
        if not all(is_usual):  # those are the user's own
            place = ndtri(count[: bins.known - 1].cumsum() / count[: bins.known].sum())
    inside = members @ count[: bins.known]
    enough = np.minimum(inside, count[: bins.known].sum() - inside) > RARE - 1e-6
    members, awkward, place = members[enough], awkward[enough], place[enough]
    if not bins.variable.blanks:
        return Offered(members, awkward, place)
    blank = np.arange(bins.size) == bins.known
    members = np.pad(members, ((0, 0), (0, 1)))
    return Offered(
        np.vstack([members, members | blank, blank, ~blank]),
        np.r_[awkward, awkward, 0, 0],
        np.r_[place, place, np.nan, np.nan],
    )


def unusable(name: str) -> TooRare:
    return TooRare(
        f'"{name}" must be in the score, but no rule on it has {RARE} training patients on each '
        "side.",
        "Stop requiring it, or give it other cut-points.",
        column=name,
    )


def most_bands(beta: Floats, patients: float) -> Ints:
    """For each variable, by its share of the card's spread.

    In a large cohort the steps of five bands would be far greater than the error of any risk.
    """
    extra = BANDS_PER_DOUBLING * np.log2(max(patients / LARGE_FROM, 1))
    share = beta**2 / max(float(beta @ beta), 1e-12)
    return np.minimum(MOST_BANDS + extra * share, EVER_MOST_BANDS).astype(np.int64)


class Chosen(NamedTuple):
    terms: Terms  # every rule on offer
    variable: Ints  # of each of those
    best: Subset


def choose_rules(
    rows: Binned,
    rules: Sequence[Offered],
    weight: Floats,
    pull: Floats,
    required: Bools,
    bands: Ints,
    max_terms: int,
    price: float,
    fineness: float = 1.0,
) -> Chosen:
    """The rules that each earn their `price` in the least-squares problem of `weight` and `pull`.

    A blank counts as the typical patient here, as it does on the card.
    """
    variable = np.repeat(np.arange(len(rules)), [len(own.members) for own in rules])
    size, first = rows.starts[-1], 0
    design = np.zeros((len(variable), size))
    for start, own, mass in zip(rows.starts, rules, rows.table(weight), strict=False):
        count, scored = own.members.shape
        shares = own.members @ mass[:scored] / max(mass[:scored].sum(), 1e-12)
        design[first : first + count, start : start + scored] = own.members - shares[:, None]
        first += count
    cross_totals(rows.codes, rows.starts, weight, pull, totals := np.zeros((size + 1, size)))
    pairs = totals[:size] + np.tril(totals[:size], -1).T
    gram, cross = (
        design @ pairs @ design.T + RIDGE * fineness * np.eye(len(design)),
        design @ totals[size],
    )
    prices = price * (1 + FIGURE_PRICE * np.concatenate([own.awkward for own in rules]) ** 2)
    place = np.concatenate([own.place for own in rules])
    narrowest = NARROWEST * (MOST_BANDS / bands[variable]) ** 2
    crowded = (variable[:, None] == variable) & (np.abs(place[:, None] - place) < narrowest)

    def charges(chosen: Ints) -> Floats:
        full = np.bincount(variable[chosen], minlength=len(rules)) >= bands - 1
        return np.where(full[variable], np.inf, prices)

    # A required variable starts with its best rule, or with the one that is least contradicted.
    alone, forced = 0.5 * cross * np.abs(cross) / gram.diagonal() - prices, []
    for v in np.flatnonzero(required).tolist():
        if not len(rules[v].members):
            raise unusable(rows.bins[v].variable.name)
        forced.append(np.where(variable == v, alone, -np.inf).argmax())
    terms = Terms(gram, cross, charges, crowded, np.array(forced, np.int64))
    return Chosen(terms, variable, terms.worth_its_charges(max_terms))
