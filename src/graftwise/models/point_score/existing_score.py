"""A card that starts from an existing score, such as "MELD plus three rules".

The score enters as one straight line in the log-odds. `added_rules` finds what adds to it, and
here both are put into points of one size: the score's own, wherever that will do.
"""

import math
from dataclasses import replace

import numpy as np

from graftwise._types import Floats
from graftwise.clinical.scales import match_scale
from graftwise.errors import InputError, TooRare
from graftwise.modelfile.card import Card, Item, LogisticMap, Points
from graftwise.modelfile.rounded_score import RoundedScore
from graftwise.models.base import Training
from graftwise.models.cards import item_of, training_totals
from graftwise.models.existing import LEAST_SLOPE
from graftwise.models.newton import fit_line
from graftwise.models.options import check_column, has_order
from graftwise.models.point_score.added_rules import Added, add_rules
from graftwise.models.point_score.fitting import CardOptions
from graftwise.prepare.bins import Binned, learn_bins
from graftwise.prepare.variables import Variable
from graftwise.privacy import Disclosure

WEAKEST = 0.15  # log-odds for each SD: even a score that shows no signal stays on the card
BACKWARDS = -3.5  # the z below which a score plainly points the wrong way
SPREAD = 4.5  # the least SD of a measured score's points, at which rounding loses next to nothing
WIDEST = 100  # points between the ends of a score that keeps its own
LARGEST_RULE = 25  # in points; a score that is too weak for that is divided
_ROUND = np.array([float(f"{digit}e{power}") for power in range(-15, 16) for digit in (1, 2, 5)])


def fit_on_score(data: Training, name: str, options: CardOptions) -> Card:
    """The card that adds rules to the column `name`. Its direction is "up" unless one is given."""
    place = _place(name, data)
    variable, values = data.variables[place], data.values[:, place]
    known, way = ~np.isnan(values), options.directions.get(name, 1)
    y, weight, ends = data.y[known], data.weight[known], _ends(variable, values, data)
    if not 0 < y.sum() < len(y):
        cause = f'"{name}" is blank for all the patients with the event, or all without it.'
        raise TooRare(cause, "Fill it in, or start from another score.", column=name)
    centred = values.clip(*ends) - np.average(values[known].clip(*ends), weights=weight)
    sd = math.sqrt(np.average(centred[known] ** 2, weights=weight))
    score = way * centred / sd
    _check_way(name, way, score[known], y, weight)

    limits = {column: own.limits for column, own in options.expectations.items()}
    binned = learn_bins(
        data.variables, data.values, data.y, data.weight, options.cut_points, limits
    )
    added = add_rules(binned, place, score, data, options)
    in_units = added.effects * sd / max(added.slope, WEAKEST)
    size = _multiple(variable, values[known], ends, sd, in_units)
    least = [data.variables[v].name in data.required for v in added.variables]
    points = np.rint(size * in_units).clip(least, options.max_points)
    start = _start(variable, way * size, ends, values[known], weight)
    items = (start, *_items(binned, added, points, data))
    scoring = Points(items, 1 + int(np.count_nonzero(points)))
    # The line is fitted to the shrunk risks, since the outcomes would undo the shrinkage.
    total, hits = training_totals(scoring, data)[known], weight * added.risk[known]
    intercept, scale, _ = fit_line(
        total, weight, hits.sum(), float(hits @ total), 0.02 * total.var()
    )
    return scoring.with_risks(LogisticMap(intercept, max(scale, LEAST_SLOPE)))


def _items(binned: Binned, added: Added, points: Floats, data: Training) -> list[Item]:
    """Each variable's rules add up to its bands."""
    items = []
    for v in np.unique(added.variables[points > 0]):
        bins, own = binned.bins[v], np.flatnonzero(added.variables == v)
        by_bin = (points[own] @ np.array([added.earning[r] for r in own]))[: bins.size - bins.gaps]
        if np.ptp(by_bin):
            items.append(item_of(bins, (by_bin - by_bin.min()).astype(np.int64), data))
    return sorted(items, key=lambda item: (-item.most, item.variable.name))


def _place(name: str, data: Training) -> int:
    check_column("start_from", name, data)
    for place, variable in enumerate(data.variables):
        if variable.name == name and not has_order(variable):
            cause = f'A card cannot start from "{name}", whose levels have no order.'
            raise InputError(cause, "List them from lowest to highest risk.", column=name)
        if variable.name == name:
            return place
    raise _too_alike(name)


def _too_alike(name: str) -> TooRare:
    cause = f'A card cannot start from "{name}": it is no score that varies among these patients.'
    return TooRare(cause, "Give a number or an ordered class.", column=name)


def _ends(variable: Variable, values: Floats, data: Training) -> tuple[float, float]:
    """The lowest and the highest value that are not those of a few patients."""
    if variable.levels:
        ends = float(np.nanmin(values)), float(np.nanmax(values))
    else:
        ends = Disclosure(data.patients, data.y).ends(values) or (0.0, 0.0)
    if not ends[0] < ends[1]:
        raise _too_alike(variable.name)
    return ends


def _check_way(name: str, way: int, score: Floats, y: Floats, weight: Floats) -> None:
    rate = np.average(y, weights=weight)
    if (weight * y) @ score < BACKWARDS * math.sqrt(weight.sum() * rate * (1 - rate)):
        bad, other = ("Higher", "down") if way > 0 else ("Lower", "up")
        cause = f'{bad} values of "{name}" went with lower risk, so a card cannot start from it.'
        raise TooRare(
            cause, f'If that is as it should be, give it the direction "{other}".', column=name
        )


def _multiple(
    variable: Variable, values: Floats, ends: tuple[float, float], sd: float, rules: Floats
) -> float:
    """The points for each unit of the score. `rules` are their effects, in those units."""
    is_whole = not (values % 1).any() and ends[1] - ends[0] <= WIDEST
    step = int(np.searchsorted(_ROUND, 1.0 if is_whole else SPREAD / sd).clip(max=len(_ROUND) - 1))
    if len(rules := rules[rules > 0]):
        # A point of a short score, such as a class, may be worth more than a whole rule.
        while _ROUND[step] * rules.min() < 0.7 and _ROUND[step] * sd < SPREAD:
            step += 1
        while _ROUND[step] * rules.max() > LARGEST_RULE and _ROUND[step] > bool(variable.levels):
            step -= 1
    return float(_ROUND[step])


def _start(
    variable: Variable, per_unit: float, ends: tuple[float, float], values: Floats, weight: Floats
) -> Item:
    if variable.levels:
        steps = (int(abs(per_unit)) * np.arange(variable.size)).tolist()
        item = Item(variable, (), tuple(steps[:: 1 if per_unit > 0 else -1]), None, 0.0, per_unit)
    else:
        low, high = _limits(variable.name, abs(per_unit), ends, values)
        constant = high if per_unit < 0 else 0 if 0 <= low <= WIDEST else -low
        rounded = RoundedScore(per_unit, low, high, constant)
        item = Item(variable, rounded.cuts, rounded.points, None, 0.0, per_unit)
    return replace(item, typical=float(np.average(item.score(values), weights=weight)))


def _limits(name: str, size: float, ends: tuple[float, float], values: Floats) -> tuple[int, int]:
    """The least and the most that the multiplied score counts as: round, and no patient's own."""
    scale = match_scale(name, None, ends)
    if scale and scale.whole and size * (scale.high - scale.low) <= WIDEST / 2:
        return math.floor(size * scale.low), math.ceil(size * scale.high)
    low, high = (round(size * end, 9) for end in ends)
    unit = 10 if high - low >= 25 else 5 if high - low >= 8 else 1
    # Where many patients share the extreme, it is the score's own limit, as MELD's 6 and 40 are.
    below = 1 if ends[0] == values.min() else min(unit, 5)
    above = 1 if ends[1] == values.max() else unit
    return below * math.floor(low / below), above * math.ceil(high / above)
