"""Cut-points and points for an item, where the user leaves them open.

They are learned beside the total of the card's other items, whose points stay as they are.
"""

from collections.abc import Sequence

import numpy as np

from graftwise._types import Bools, Floats, Ints
from graftwise.clinical.expectations import Expectation
from graftwise.modelfile.card import Item
from graftwise.models.point_score.trends import applicable, learn_trends
from graftwise.prepare.bins import learn_bins
from graftwise.prepare.variables import RARE, Variable, count_patients
from graftwise.study.editing.rows import Rows

NOTHING_EXPECTED = Expectation()
MOST_RULES = 3
FURTHER_RULE = 6.63  # the deviance that each rule after the first must save: p = 0.01
MOST_POINTS = 5  # for one item, unless the card has a larger one


def learn_item(
    rows: Rows,
    variable: Variable,
    others: Sequence[Item],
    cuts: Sequence[float] | None = None,
    direction: int = 0,
    expected: Expectation = NOTHING_EXPECTED,
) -> Item | None:
    """An item with these `cuts`, or the best few. None if it would earn no points.

    It keeps to the variable's trend as the search does: to a declared `direction` of 1 or -1, or
    else to what is `expected` and what the outcomes show.
    """
    values, total, name = rows.values(variable, to_learn=True), rows.total(others), variable.name
    given, limits = {name: cuts} if cuts else {}, {name: expected.limits}
    binned = learn_bins([variable], values[:, None], rows.y, rows.weight, given, limits)
    known = {name: direction}, [applicable(variable, expected)]
    (trend,), (bins,) = learn_trends(binned, rows.y, rows.weight, *known), binned.bins
    is_given, cuts, band = bool(cuts), bins.cuts.tolist(), variable.band(values, bins.cuts)
    rules = _rules(rows, variable, band, bins.known, total)
    direction = trend.slope if bins.ordered else 1
    if not is_given:
        rules = _best(rows, rules, band, total, direction)
    if not rules:
        return None
    steps = whole_steps(rows, [_met(rule, band) for rule in rules], others)
    steps[steps * direction < 0] = 0
    points = steps @ np.array(rules)
    points -= points.min()
    if not points.any():
        return None
    if not (variable.levels or is_given):
        changes = np.flatnonzero(np.diff(points))
        cuts, points = [cuts[place] for place in changes.tolist()], points[[0, *(changes + 1)]]
    return Item(variable, tuple(cuts), tuple(points.tolist()), None, 0.0)


def whole_steps(rows: Rows, terms: Sequence[Floats], others: Sequence[Item]) -> Ints:
    """The points that each yes/no term is worth beside these items. The strongest gets some."""
    fitted = rows.regress([rows.total(others), *terms]).slopes
    worth, effects = fitted[0], fitted[1:]
    most = max([MOST_POINTS, *(item.most - min(item.choices) for item in others)])
    worth = max(worth, np.abs(effects).sum() / most, 1e-9)
    steps = np.rint(effects / worth).astype(np.int64)
    if not steps.any():
        strongest = np.abs(effects).argmax()
        steps[strongest] = np.sign(effects[strongest])
    return steps if others else steps // max(np.gcd.reduce(steps), 1)


def _rules(rows: Rows, variable: Variable, band: Ints, size: int, total: Floats) -> list[Bools]:
    """For each way to part the bands in two, those on its upper or riskier side."""
    place = np.arange(size)
    if not variable.ordered and size > 2:
        excess = rows.weight * (rows.y - rows.regress([total]).risk)
        sums, mass = (np.bincount(band, own, size + 1)[:size] for own in (excess, rows.weight))
        place = np.argsort(np.argsort(sums / (mass + 1), kind="stable"))

    def is_common(side: Bools) -> bool:
        return count_patients(np.append(side, False)[band], rows.sample.patients) >= RARE

    rules = (place >= first for first in range(1, size))
    return [rule for rule in rules if is_common(rule) and is_common(~rule)]


def _met(rule: Bools, band: Ints) -> Floats:
    """1 for a row that meets the rule. A blank counts as the share who do."""
    met = np.append(rule, np.nan)[band]
    return np.nan_to_num(met, nan=float(np.nanmean(met)))


def _best(rows: Rows, rules: list[Bools], band: Ints, total: Floats, direction: int) -> list[Bools]:
    """The best rule, and any further ones that plainly add to it. All keep to the direction."""
    terms, deviance = [_met(rule, band) for rule in rules], np.inf
    chosen: list[int] = []
    while len(chosen) < MOST_RULES:
        held = [total, *(terms[r] for r in chosen)]
        fits = {r: rows.regress([*held, terms[r]]) for r in range(len(rules)) if r not in chosen}
        fits = {r: fit for r, fit in fits.items() if (fit.slopes[1:] * direction >= 0).all()}
        best = min(fits, key=lambda r: fits[r].deviance, default=None)
        if best is None or fits[best].deviance > deviance - FURTHER_RULE:
            break
        chosen.append(best)
        deviance = fits[best].deviance
    return [rules[r] for r in chosen]
