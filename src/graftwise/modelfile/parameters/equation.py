"""A published logistic or Cox equation, whose terms are formulas of the columns."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Bools, Floats
from graftwise.formulas import Formula, ends, numbers, parse
from graftwise.formulas.parse import Node
from graftwise.formulas.spans import OPERATIONS
from graftwise.formulas.values import Value
from graftwise.modelfile.columns import Column, require
from graftwise.modelfile.lines import Link, unlinked
from graftwise.modelfile.parameters.features import Vector
from graftwise.modelfile.risks import ONE_RISK, Recalibration, Risks
from graftwise.tables.bounds import Span

LARGEST = 1e6  # intercept or coefficient


class EquationParameters(Record):
    """The kind `equation` was typed in: `link(risk) = intercept + coefficients · terms`.

    Its terms are formulas of the columns. It has no typical patient to fill a blank.
    """

    kind: Literal["equation"] = "equation"
    link: Link = "logit"
    intercept: float = Field(ge=-LARGEST, le=LARGEST)
    terms: tuple[str, ...] = Field(min_length=1, max_length=500)
    coefficients: Vector
    recalibration: Recalibration | None = None  # the last step, where it cannot be folded in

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
        if self.recalibration or self.link != "logit":
            return self.model_copy(update={"recalibration": line.after(self.recalibration)})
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
        indices = self.intercept + np.array([sums, *ends_])
        risks = unlinked(indices, self.link)
        risk, low, high = self.recalibration(risks) if self.recalibration else risks
        lost, spread = np.isnan(low + high) | unknown.any(axis=1), high - low > ONE_RISK
        if self.link == "cloglog":  # both ends can round to 1, and yet differ at an earlier time
            spread |= indices[2] - indices[1] > 1e-9
        low, high = (np.where(spread, end, risk) for end in (low, high))
        lost |= np.isnan(low)
        filled, low, high = np.where(lost, [[np.nan], [0.0], [1.0]], [risk, low, high])
        own, least, most = np.where(lost, np.nan, np.where(spread, indices, indices[0]))
        exact = None if self.recalibration else (own, least, most)
        return Risks(filled, low, high, spread, undefined=lost, indices=exact)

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
    named = {
        c.name: Value("category" if c.levels else "number", own, "", c.levels, c.ordered).column()
        for c, own in zip(columns, values.T, strict=True)
    }
    return pd.DataFrame(named, index=range(len(values)))


def _tree(formula: Formula, node: Node, columns: Sequence[Column]) -> list[Any]:
    place = {column.name: n for n, column in enumerate(columns)}
    used = tuple({part.content for part in node.walk() if part.operation == "Column"})
    if len(used) == 1 and (only := columns[place[used[0]]]).levels:
        # What rests on one category is worked out here, so that levels match in one way only.
        frame = _decoded([only], np.arange(len(only.levels), dtype=float)[:, None])
        found = numbers(replace(formula, tree=node, columns=used), frame).tolist()
        return ["level", place[only.name], [None if np.isnan(v) else v for v in found]]
    if node.operation == "Column":
        return ["value", place[node.content]]
    if node.operation == "Number":
        return ["number", node.content]
    if node.operation in OPERATIONS and not node.content:
        return [node.operation, *(_tree(formula, part, columns) for part in node.parts)]
    functions = ", ".join(name for name in OPERATIONS if name.islower())
    raise formula.fault(
        f"a term can hold arithmetic, comparisons and {functions}. Give a category its "
        "levels under [columns]; make anything else a column of its own."
    )
