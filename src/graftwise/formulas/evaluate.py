"""A formula's value in every row.

A blank input gives a blank, and so does a division by zero. A value outside its column's
`plausible` range counts as blank. A row is left out, and counted, if a filter or its outcome is
blank. To keep such rows, say what a blank means, as in `missing(age) or age >= 18` or
`coalesce(death_date, last_seen)`.

A bound counts as far as it decides the formula. If `crp` is `<20`, then `crp < 20` holds, `crp >
50` does not, and `crp < 10` is blank. A number that is derived from it, such as `crp / 10`, is a
bound in its turn, and `max(crp, 25)` is exactly 25. A column with no negative value is taken to
stop at 0.
"""

# `spans` holds the columns in which some cells are bounds, and `coded` those whose levels label
# codes.

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.formulas.functions import apply
from graftwise.formulas.parse import Formula, Node
from graftwise.formulas.spans import OPERATIONS, operate
from graftwise.formulas.values import Value
from graftwise.tables.bounds import Span
from graftwise.tables.levels import CodedLevels

T = TypeVar("T")
Spans = Mapping[str, Span] | None
Coded = Mapping[str, CodedLevels] | None


def with_span(
    formula: Formula,
    frame: pd.DataFrame,
    strict: bool = True,
    spans: Spans = None,
    coded: Coded = None,
) -> tuple[pd.Series, Span | None]:
    """A typed column and, if it rests on bounds, all that each of its rows could be.

    With `strict`, naming a level that no row has is taken for a slip.
    """
    found = _run(formula, frame, strict, spans, coded, lambda value: value)
    return pd.Series(found.column(), index=frame.index), found.span


def holds(
    formula: Formula,
    frame: pd.DataFrame,
    strict: bool = True,
    spans: Spans = None,
    coded: Coded = None,
) -> Floats:
    """1 where a condition holds, 0 where it does not, and NaN where that is not known."""
    return _run(formula, frame, strict, spans, coded, Value.truth)


def numbers(
    formula: Formula,
    frame: pd.DataFrame,
    strict: bool = True,
    spans: Spans = None,
    coded: Coded = None,
) -> Floats:
    return _run(formula, frame, strict, spans, coded, Value.numbers)


def ends(formula: Formula, frame: pd.DataFrame, spans: Spans) -> Span:
    """The least and the most that a formula's number could be."""
    return _run(formula, frame, True, spans, None, Value.ends)


def _run(
    formula: Formula,
    frame: pd.DataFrame,
    strict: bool,
    spans: Spans,
    coded: Coded,
    result: Callable[[Value], T],
) -> T:
    formula.check_columns(frame.columns)
    try:
        with np.errstate(all="ignore"):
            return result(_value(formula.tree, frame, strict, spans or {}, coded or {}))
    except InputError as error:
        raise formula.fault(error.cause, error.mend) from None


def _value(
    node: Node,
    frame: pd.DataFrame,
    strict: bool,
    spans: Mapping[str, Span],
    coded: Mapping[str, CodedLevels],
) -> Value:
    match node:
        case Node("Column", content=name):
            own = Value.of(frame[name], coded.get(name))
            if name in spans and own.kind == "number":
                return own.spanning(spans[name].where(~np.isnan(own.data)))
            return own
        case Node("Text", content=text):
            return Value("text", np.zeros(len(frame)), f'"{text}"', (text,))
        case Node("Number", content=number):
            return Value("number", np.full(len(frame), float(number)), f"{number:g}")
        case Node("List"):
            raise InputError("a list can only follow the word in.", "Write decimals with a point.")
    logical = node.operation in ("And", "Or")
    if logical and any(part.operation in ("Text", "Number") for part in node.parts):
        mend = "Write x in [1, 2] for either."
        raise InputError("each side of and/or must be a condition.", mend)
    values = [_value(part, frame, strict, spans, coded) for part in node.parts]
    found = apply(node.operation, values, node.content or (), strict)
    numeric = found.kind in ("number", "condition")
    if numeric and node.operation in OPERATIONS and any(value.span for value in values):
        found = found.spanning(operate(node.operation, *(value.ends() for value in values)))
    if logical and any(part.operation == "missing" for part in node.walk()):
        # The formula deals with blanks itself, so one side may decide though another is blank.
        deciding = float(node.operation == "Or")
        unsettled = np.all([value.truth() != deciding for value in values], axis=0)
        span = found.span and found.span.where(unsettled, deciding)
        return Value("condition", np.where(unsettled, found.data, deciding), span=span)
    return found
