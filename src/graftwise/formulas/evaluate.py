"""A formula's value in every row. A blank input gives a blank, unless missing() deals with it.

`spans` holds the columns in which some cells are bounds. A comparison that a bound decides is
decided: <20 is below 20. One that it leaves open, as whether <20 is below 10, is blank.
"""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.formulas.functions import call
from graftwise.formulas.parse import Formula
from graftwise.formulas.spans import operate
from graftwise.formulas.values import Value, aligned, choose, tidy
from graftwise.tables.bounds import Span

T = TypeVar("T")
Spans = Mapping[str, Span] | None
_ARITHMETIC: dict[type, np.ufunc] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
}
_COMPARISONS: dict[type, np.ufunc] = {
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}


def with_span(
    formula: Formula, frame: pd.DataFrame, strict: bool = True, spans: Spans = None
) -> tuple[pd.Series, Span | None]:
    """A typed column and, if it rests on bounds, all that each of its rows could be.

    With `strict`, naming a level that no row has is taken for a slip.
    """
    found = _run(formula, frame, strict, spans, lambda value: value)
    return pd.Series(found.column(), index=frame.index), found.span


def holds(
    formula: Formula, frame: pd.DataFrame, strict: bool = True, spans: Spans = None
) -> Floats:
    """1 where a condition holds, 0 where it does not, and NaN where that is not known."""
    return _run(formula, frame, strict, spans, Value.truth)


def numbers(
    formula: Formula, frame: pd.DataFrame, strict: bool = True, spans: Spans = None
) -> Floats:
    return _run(formula, frame, strict, spans, Value.numbers)


def ends(formula: Formula, frame: pd.DataFrame, spans: Spans) -> Span:
    """The least and the most that a formula's number could be."""
    return _run(formula, frame, True, spans, Value.ends)


def _run(
    formula: Formula, frame: pd.DataFrame, strict: bool, spans: Spans, result: Callable[[Value], T]
) -> T:
    formula.check_columns(frame.columns)
    try:
        with np.errstate(all="ignore"):
            return result(_Evaluator(formula, frame, strict, spans or {}).value(formula.tree))
    except InputError as error:
        raise formula.fault(error.cause, error.mend) from None


def _spanned(found: Value, operation: ast.AST | str, *inputs: Value) -> Value:
    """The result of an operation, with its span if an input has one."""
    if found.kind not in ("number", "condition") or not any(value.span for value in inputs):
        return found
    name = operation if isinstance(operation, str) else type(operation).__name__
    return found.spanning(operate(name, *(value.ends() for value in inputs)))


@dataclass(frozen=True)
class _Evaluator:
    formula: Formula
    frame: pd.DataFrame
    strict: bool
    spans: Mapping[str, Span]

    def value(self, node: ast.expr) -> Value:
        rows = len(self.frame)
        match node:
            case ast.Name(name):
                own = Value.of(self.frame[self.formula.word(name)])
                span = self.spans.get(self.formula.word(name))
                if span and own.kind == "number":
                    return own.spanning(span.where(~np.isnan(own.data)))
                return own
            case ast.Constant(str(text)):
                return Value("text", np.zeros(rows), f'"{text}"', (text,))
            case ast.Constant(int(number) | float(number)):
                return Value("number", np.full(rows, float(number)), f"{number:g}")
            case ast.UnaryOp(ast.Not() as sign, operand):
                own = self.value(operand)
                return _spanned(Value("condition", 1 - own.truth()), sign, own)
            case ast.UnaryOp(sign, operand):
                own, factor = self.value(operand), -1 if isinstance(sign, ast.USub) else 1
                return _spanned(Value("number", factor * own.numbers()), sign, own)
            case ast.BinOp(left, sign, right):
                a, b = self.value(left), self.value(right)
                return _spanned(_arithmetic(a, sign, b), sign, a, b)
            case ast.BoolOp(word, parts):
                return self._logic(word, parts)
            case ast.Compare(left, signs, rest):
                links = zip([left, *rest], signs, rest, strict=False)
                tests = [self._compare(*link) for link in links]
                every = Value("condition", np.min([test.data for test in tests], axis=0))
                return _spanned(every, "And", *tests)
            case ast.IfExp(test, then, otherwise):
                own, a, b = self.value(test), self.value(then), self.value(otherwise)
                chosen = choose((truth := own.truth()) == 1, a, b)
                found = Value(chosen.kind, chosen.data + 0 * truth, levels=chosen.levels)
                return _spanned(found, "If", own, a, b)
            case ast.Call(ast.Name(name), given, keywords):
                named = {self.formula.word(str(k.arg)): self.value(k.value) for k in keywords}
                if len(named) < len(keywords):
                    raise InputError("an input is named twice.", "Remove one.")
                return call(self.formula.word(name).lower(), [*map(self.value, given)], named)
        raise InputError("a list can only follow the word in.", "Write decimals with a point.")

    def _logic(self, word: ast.boolop, parts: list[ast.expr]) -> Value:
        if any(isinstance(part, ast.Constant) for part in parts):
            raise InputError(
                "each side of and/or must be a condition.", "Write x in [1, 2] for either."
            )
        values, either = [self.value(part) for part in parts], isinstance(word, ast.Or)
        truths = np.array([value.truth() for value in values])
        found = Value("condition", truths.max(axis=0) if either else truths.min(axis=0))
        found = _spanned(found, word, *values)
        calls = (n.func for part in parts for n in ast.walk(part) if isinstance(n, ast.Call))
        if "missing" in (self.formula.word(f.id).lower() for f in calls if isinstance(f, ast.Name)):
            unsettled = ~(truths == either).any(axis=0)
            span = found.span and found.span.where(unsettled, float(either))
            return Value("condition", np.where(unsettled, found.data, float(either)), span=span)
        return found

    def _compare(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> Value:
        own = self.value(left)
        if not isinstance(sign, ast.In | ast.NotIn):
            other = self.value(right)
            return _spanned(Value("condition", self._relate(own, sign, other)), sign, own, other)
        choices = right.elts if isinstance(right, ast.List | ast.Tuple) else [right]
        if not choices:
            raise InputError("the list is empty.", "Put its values between the brackets.")
        listed = [self.value(choice) for choice in choices]
        among = np.max([self._relate(own, ast.Eq(), other) for other in listed], axis=0)
        found = Value("condition", among if isinstance(sign, ast.In) else 1 - among)
        return _spanned(found, sign, own, *listed)

    def _relate(self, left: Value, sign: ast.cmpop, right: Value) -> Floats:
        a, b = aligned(left, right, not isinstance(sign, ast.Eq | ast.NotEq), self.strict)
        return np.where(np.isnan(a) | np.isnan(b), np.nan, _COMPARISONS[type(sign)](a, b))


def _arithmetic(a: Value, sign: ast.operator, b: Value) -> Value:
    operate = _ARITHMETIC[type(sign)]
    if isinstance(sign, ast.Sub) and "date" in (a.kind, b.kind) and b.kind != "number":
        return Value("number", (a.days() - b.days()).round(8))
    if a.kind == "date" and isinstance(sign, ast.Add | ast.Sub):
        return Value("date", operate(a.data, b.numbers()))
    first, second = a.numbers(), b.numbers()
    # NaN to the power 0 would be 1.
    return Value("number", tidy(operate(first, second)) + 0 * first + 0 * second)
