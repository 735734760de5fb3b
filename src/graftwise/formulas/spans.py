"""Arithmetic on bounds: the least and the most that an operation gives over its inputs' spans.

A condition's span is 0 to 1 where the bounds leave it open. An input that appears twice is free
to differ from itself, so a span may be wider than the truth, but is never narrower.
The calculator's `terms.js` has the same operations under the same names.
"""

from collections.abc import Callable
from functools import reduce

import numpy as np

from graftwise._types import Bools, Floats
from graftwise.formulas.values import OF_A_NUMBER, tidy
from graftwise.tables.bounds import Span


def hull(*ends: Floats) -> Span:
    """The span that holds all of these."""
    return Span(np.min(ends, axis=0), np.max(ends, axis=0))


def unbounded_where(open_: Bools, span: Span) -> Span:
    return Span(np.where(open_, -np.inf, span.low), np.where(open_, np.inf, span.high))


def _condition(surely: Bools, possibly: Bools) -> Span:
    return Span(surely.astype(float), possibly.astype(float))


def _not(a: Span) -> Span:
    return Span(1 - a.high, 1 - a.low)


def _times(a: Span, b: Span) -> Span:
    return hull(*(np.where((x == 0) | (y == 0), 0.0, x * y) for x in a for y in b))


def _inverse(a: Span) -> Span:
    low = np.where(a.high == 0, -np.inf, 1 / a.high)
    return unbounded_where(
        (a.low < 0) & (a.high > 0), Span(low, np.where(a.low == 0, np.inf, 1 / a.low))
    )


def _power(a: Span, b: Span) -> Span:
    whole = (b.low == b.high) & (b.low % 1 == 0)
    bases = (*a, np.clip(0.0, a.low, a.high))  # an even power is least at 0
    regular = (a.low >= 0) | (whole & ((b.low >= 0) | (a.high < 0)))
    return unbounded_where(~regular, hull(*(x**y for x in bases for y in b)))


def _equal(a: Span, b: Span) -> Span:
    meet = (a.low <= b.high) & (b.low <= a.high)
    return _condition(meet & ~a.wide & ~b.wide, meet)


def _choice(test: Span, then: Span, otherwise: Span) -> Span:
    one, other = (Span(*np.where(end == 1, then, otherwise)) for end in test)
    return hull(*one, *other)


def _each_end(pick: np.ufunc) -> Callable[..., Span]:
    return lambda *spans: Span(*(reduce(pick, ends) for ends in zip(*spans, strict=True)))


def _rising(name: str) -> Callable[[Span], Span]:
    least = -np.inf if name in ("exp", "floor", "round") else 0.0
    return lambda a: Span(OF_A_NUMBER[name](np.maximum(a.low, least)), OF_A_NUMBER[name](a.high))


# By the `operation` of a node.
OPERATIONS: dict[str, Callable[..., Span]] = {name: _rising(name) for name in OF_A_NUMBER} | {
    "Add": lambda a, b: Span(a.low + b.low, a.high + b.high),
    "Sub": lambda a, b: Span(a.low - b.high, a.high - b.low),
    "Mult": _times,
    "Div": lambda a, b: _times(a, _inverse(b)),
    "Pow": _power,
    "USub": lambda a: Span(-a.high, -a.low),
    "UAdd": lambda a: a,
    "Not": _not,
    "And": _each_end(np.minimum),
    "Or": _each_end(np.maximum),
    "Eq": _equal,
    "NotEq": lambda a, b: _not(_equal(a, b)),
    "Lt": lambda a, b: _condition(a.high < b.low, a.low < b.high),
    "LtE": lambda a, b: _condition(a.high <= b.low, a.low <= b.high),
    "Gt": lambda a, b: _condition(a.low > b.high, a.high > b.low),
    "GtE": lambda a, b: _condition(a.low >= b.high, a.high >= b.low),
    "In": lambda a, *listed: _each_end(np.maximum)(*(_equal(a, b) for b in listed)),
    "NotIn": lambda a, *listed: _not(OPERATIONS["In"](a, *listed)),
    "If": _choice,
    "abs": lambda a: hull(*np.abs([*a, np.clip(0.0, a.low, a.high)])),
    "min": _each_end(np.minimum),
    "max": _each_end(np.maximum),
}


def operate(name: str, *spans: Span) -> Span:
    """Blank where an input is, or where the result is nowhere defined."""
    found = OPERATIONS[name](*spans)
    low, high = (np.where(np.isinf(end), end, tidy(end)) for end in found)
    needed = spans[:1] if name == "If" else spans
    measured = ~np.any([own.wide for own in spans], axis=0)
    somewhere = (low <= high) & (low < np.inf) & (high > -np.inf)
    known = np.where(measured, np.isfinite(low + high), somewhere)
    return Span(low, high).where(known & ~np.isnan([own.low for own in needed]).any(axis=0))
