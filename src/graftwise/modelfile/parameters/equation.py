"""A published logistic equation, whose terms are formulas of the columns."""

import ast
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import expit

from graftwise._records import Record
from graftwise._types import Bools, Floats
from graftwise.formulas import Formula, ends, numbers, parse
from graftwise.modelfile.columns import Column, require
from graftwise.modelfile.parameters.features import Vector
from graftwise.modelfile.risks import ONE_RISK, Recalibration, Risks
from graftwise.tables.bounds import Span

LARGEST = 1e6  # intercept or coefficient
# Those that the calculator can work out too.
FUNCTIONS = ("abs", "exp", "floor", "ln", "log", "log10", "log2", "round", "sqrt", "min", "max")


class EquationParameters(Record):
    """log-odds = intercept + coefficients · terms. It has no typical patient to fill a blank."""

    kind: Literal["equation"] = "equation"
    intercept: float = Field(ge=-LARGEST, le=LARGEST)
    terms: tuple[str, ...] = Field(min_length=1, max_length=500)
    coefficients: Vector

    def check(self, columns: Sequence[Column]) -> None:
        require(len(self.terms) == len(self.coefficients), "the coefficients")
        if max(map(abs, self.coefficients)) > LARGEST:
            raise ValueError(
                f"a coefficient is over {LARGEST:,.0f}. Check it, or rescale its term."
            )
        for term in self._formulas(columns):
            term.check_columns([column.name for column in columns])
        self.trees(columns)
        self.matrix(columns, np.zeros((1, len(columns))))

    def scores_blank(self, name: str) -> bool:
        return False

    def scored_as(self, column: Column) -> str:
        return "not scored"

    def recalibrated(self, line: Recalibration) -> Self:
        return self.model_copy(update=line.folded_into(self.intercept, self.coefficients))

    def _formulas(self, columns: Sequence[Column]) -> list[Formula]:
        return [parse(text, "The term", [c.name for c in columns]) for text in self.terms]

    def matrix(self, columns: Sequence[Column], values: Floats) -> Floats:
        frame = _decoded(columns, values)
        return np.column_stack([numbers(term, frame) for term in self._formulas(columns)])

    def risks(
        self, columns: Sequence[Column], values: Floats, unknown: Bools, span: Span | None = None
    ) -> Risks:
        with np.errstate(all="ignore"):
            sums = self.matrix(columns, values) @ np.array(self.coefficients)
            ends_ = self._sums(columns, values, span) if span else (sums, sums)
        risk, low, high = expit(self.intercept + np.array([sums, *ends_]))
        lost, spread = np.isnan(low + high) | unknown.any(axis=1), high - low > ONE_RISK
        low, high = (np.where(spread, end, risk) for end in (low, high))
        lost |= np.isnan(low)
        filled, low, high = np.where(lost, [[np.nan], [0.0], [1.0]], [risk, low, high])
        return Risks(filled, low, high, spread, undefined=lost)

    def _sums(self, columns: Sequence[Column], values: Floats, span: Span) -> tuple[Floats, Floats]:
        """Each term at its own extreme: an outer bound, where a column is in several terms."""
        frame, total = _decoded(columns, values), np.zeros((2, len(values)))
        spans = {column.name: span.take(np.s_[:, v]) for v, column in enumerate(columns)}
        for term, weight in zip(self._formulas(columns), self.coefficients, strict=True):
            own = np.array(ends(term, frame, spans)).clip(-1e100, 1e100)
            total += np.sort(weight * own, axis=0)
        return total[0], total[1]

    def trees(self, columns: Sequence[Column]) -> list[Any]:
        """The terms as nested lists, for the calculator's `terms.js`."""
        return [_tree(term, term.tree, columns) for term in self._formulas(columns)]


def _decoded(columns: Sequence[Column], values: Floats) -> pd.DataFrame:
    def typed(column: Column, own: Floats) -> Any:
        if not column.levels:
            return own
        codes = np.nan_to_num(own, nan=-1).astype(np.int64)
        return pd.Categorical.from_codes(codes, column.levels, column.ordered)

    named = {c.name: typed(c, own) for c, own in zip(columns, values.T, strict=True)}
    return pd.DataFrame(named, index=range(len(values)))


def _tree(formula: Formula, node: ast.expr, columns: Sequence[Column]) -> list[Any]:
    place = {column.name: n for n, column in enumerate(columns)}
    called = [part.func for part in ast.walk(node) if isinstance(part, ast.Call)]
    names = (n for n in ast.walk(node) if isinstance(n, ast.Name) and n not in called)
    used = tuple({formula.word(name.id) for name in names})
    if len(used) == 1 and (only := columns[place[used[0]]]).levels:
        # What rests on one category is worked out here, so that levels match in one way only.
        frame = _decoded([only], np.arange(len(only.levels), dtype=float)[:, None])
        found = numbers(replace(formula, tree=node, columns=used), frame).tolist()
        return ["level", place[only.name], [None if np.isnan(v) else v for v in found]]

    def branch(name: str, *parts: ast.expr) -> list[Any]:
        return [name, *(_tree(formula, part, columns) for part in parts)]

    match node:
        case ast.Name(name):
            return ["value", place[formula.word(name)]]
        case ast.Constant(int(number) | float(number)):
            return ["number", number]
        case ast.UnaryOp(sign, operand):
            return branch(type(sign).__name__, operand)
        case ast.BinOp(left, operator, right):
            return branch(type(operator).__name__, left, right)
        case ast.BoolOp(word, parts):
            return branch(type(word).__name__, *parts)
        case ast.IfExp(test, then, otherwise):
            return branch("If", test, then, otherwise)
        case ast.Compare(left, signs, rest):
            links = zip([left, *rest], signs, rest, strict=False)
            return ["And", *(branch(type(s).__name__, a, *_listed(b)) for a, s, b in links)]
        case ast.Call(ast.Name(name), given, []) if formula.word(name).lower() in FUNCTIONS:
            return branch(formula.word(name).lower(), *given)
    raise formula.fault(
        f"a term can hold arithmetic, comparisons and {', '.join(FUNCTIONS)}. Give a category its "
        "levels under [columns]; make anything else a column of its own."
    )


def _listed(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
