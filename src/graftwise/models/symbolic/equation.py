"""A fitted equation: its terms, and the same model as a card."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from graftwise._types import Ints
from graftwise._words import plain
from graftwise.modelfile.card import Card, LogisticMap, Points
from graftwise.models.base import Training
from graftwise.models.calibration import intercept_for
from graftwise.models.cards import item_of, training_totals
from graftwise.prepare.rules import Rule, Rules
from graftwise.prepare.variables import Variable


class RuleTerm(NamedTuple):
    variable: str
    condition: str  # such as "≥ 1.2", "= ICU" or "< 3 or blank"
    points: int


@dataclass(frozen=True)
class Equation:
    """The card's total is the points of the terms that hold, less `offset`."""

    terms: tuple[RuleTerm, ...]  # the strongest first
    offset: int  # points that every patient has, which the card leaves out
    points: Points
    line: LogisticMap
    shrinkage: float  # the factor that out-of-fold evidence put on the fitted scale

    @property
    def card(self) -> Card:
        return self.points.with_risks(self.line)

    def written(self, label: Callable[[str], str] = str) -> str:
        lines = [f"{t.points} × [{label(t.variable)} {t.condition}]" for t in self.terms]
        total = "\n      + ".join(lines) or "0"
        total += f"\n      − {self.offset}" if self.offset else ""
        log_odds = f"{self.line.intercept:.4f} + {self.line.scale:.5g} × total".replace("-", "−")
        return f"total = {total}\nR     = {log_odds}\nrisk  = 1 / (1 + exp(−R))"

    def __str__(self) -> str:
        return self.written()


def make_equation(
    offer: Rules, rules: Ints, points: Ints, scale: float, shrinkage: float, data: Training
) -> Equation:
    """Points accumulate over a variable's rules, and neighbouring ranges that tie merge."""
    # Stand-ins for blanks weakened each rule in the search, in proportion to their number.
    known = ~np.isnan(data.values) | np.array([v.blanks for v in data.variables], bool)
    shares = data.weight @ known / data.weight.sum()
    chosen = [
        (rule, round(size / shares[rule.column]))
        for rule, size in zip((offer.rules[r] for r in rules), points.tolist(), strict=True)
    ]
    items, offset = [], 0
    for v in dict.fromkeys(rule.column for rule, _ in chosen):  # the strongest first
        by_bin = np.sum([size * np.array(r.members) for r, size in chosen if r.column == v], axis=0)
        offset += int(by_bin.min())
        by_bin -= by_bin.min()
        if by_bin.any():
            items.append(item_of(offer.binned.bins[v], by_bin, data))
    scoring, scale = Points(tuple(items), len(rules)), float(scale * shrinkage)
    intercept = intercept_for(scale * training_totals(scoring, data), data.y, data.weight)
    terms = (
        RuleTerm((variable := data.variables[rule.column]).name, _condition(rule, variable), size)
        for rule, size in chosen
    )
    return Equation(tuple(terms), offset, scoring, LogisticMap(intercept, scale), shrinkage)


def _condition(rule: Rule, variable: Variable) -> str:
    if rule.relation in ("blank", "known"):
        return "is blank" if rule.relation == "blank" else "is not blank"
    at = variable.labels[int(rule.at)] if variable.levels else plain(rule.at)
    return f"{rule.relation} {at}{' or blank' if variable.blanks and rule.members[-1] else ''}"
