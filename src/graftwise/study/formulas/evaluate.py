"""A formula's value in every row. A blank input gives a blank, unless missing() deals with it."""

import ast
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.errors import InputError
from graftwise.study.formulas.functions import call
from graftwise.study.formulas.parse import Formula
from graftwise.study.formulas.values import Value, aligned, choose, tidy

T = TypeVar("T")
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


def evaluate(formula: Formula, frame: pd.DataFrame, strict: bool = True) -> pd.Series:
    """A typed column. With `strict`, naming a level that no row has is taken for a slip."""
    return pd.Series(_run(formula, frame, strict, Value.column), index=frame.index)


def holds(formula: Formula, frame: pd.DataFrame, strict: bool = True) -> Floats:
    """1 where a condition holds, 0 where it does not, and NaN where that is not known."""
    return _run(formula, frame, strict, Value.truth)


def numbers(formula: Formula, frame: pd.DataFrame, strict: bool = True) -> Floats:
    return _run(formula, frame, strict, Value.numbers)


def _run(formula: Formula, frame: pd.DataFrame, strict: bool, result: Callable[[Value], T]) -> T:
    formula.check_columns(frame.columns)
    try:
        with np.errstate(all="ignore"):
            return result(_Evaluator(formula, frame, strict).value(formula.tree))
    except InputError as error:
        raise formula.fault(str(error)) from None


@dataclass(frozen=True)
class _Evaluator:
    formula: Formula
    frame: pd.DataFrame
    strict: bool

    def value(self, node: ast.expr) -> Value:
        rows = len(self.frame)
        match node:
            case ast.Name(name):
                return Value.of(self.frame[self.formula.word(name)])
            case ast.Constant(str(text)):
                return Value("text", np.zeros(rows), f'"{text}"', (text,))
            case ast.Constant(int(number) | float(number)):
                return Value("number", np.full(rows, float(number)), f"{number:g}")
            case ast.UnaryOp(ast.Not(), operand):
                return Value("condition", 1 - self.value(operand).truth())
            case ast.UnaryOp(sign, operand):
                values = self.value(operand).numbers()
                return Value("number", -values if isinstance(sign, ast.USub) else values)
            case ast.BinOp(left, sign, right):
                return _arithmetic(self.value(left), sign, self.value(right))
            case ast.BoolOp(word, parts):
                return self._logic(isinstance(word, ast.Or), parts)
            case ast.Compare(left, signs, rest):
                links = zip([left, *rest], signs, rest, strict=False)
                return Value("condition", np.min([self._compare(*link) for link in links], axis=0))
            case ast.IfExp(test, then, otherwise):
                truth = self.value(test).truth()
                chosen = choose(truth == 1, self.value(then), self.value(otherwise))
                return Value(chosen.kind, chosen.data + 0 * truth, levels=chosen.levels)
            case ast.Call(ast.Name(name), given, keywords):
                named = {self.formula.word(str(k.arg)): self.value(k.value) for k in keywords}
                if len(named) < len(keywords):
                    raise InputError("an input is named twice. Remove one.")
                return call(self.formula.word(name).lower(), [*map(self.value, given)], named)
        raise InputError("a list can only follow the word in. Write decimals with a point.")

    def _logic(self, either: bool, parts: list[ast.expr]) -> Value:
        if any(isinstance(part, ast.Constant) for part in parts):
            raise InputError(
                "each side of and/or must be a condition. Write x in [1, 2] for either."
            )
        truths = np.array([self.value(part).truth() for part in parts])
        result = truths.max(axis=0) if either else truths.min(axis=0)
        calls = (n.func for part in parts for n in ast.walk(part) if isinstance(n, ast.Call))
        if "missing" in (self.formula.word(f.id).lower() for f in calls if isinstance(f, ast.Name)):
            result = np.where((truths == either).any(axis=0), float(either), result)
        return Value("condition", result)

    def _compare(self, left: ast.expr, sign: ast.cmpop, right: ast.expr) -> Floats:
        if isinstance(sign, ast.In | ast.NotIn):
            choices = right.elts if isinstance(right, ast.List | ast.Tuple) else [right]
            if not choices:
                raise InputError("the list is empty. Put its values between the brackets.")
            own = self.value(left)
            among = np.max([self._relate(own, ast.Eq(), self.value(c)) for c in choices], axis=0)
            return among if isinstance(sign, ast.In) else 1 - among
        return self._relate(self.value(left), sign, self.value(right))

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
