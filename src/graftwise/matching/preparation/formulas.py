"""A formula as a rule's program.

Each part that belongs to one of the update, the listing and the donor is worked out beforehand by
`graftwise.formulas`, as a table. The program does only the arithmetic that joins the parts.

A formula is far slower if a published score or a comparison of words joins the candidate to the
donor or to `waiting_days`, or joins the updates to a column of the listings with very many values.
It is then worked out in Python for each donor, so ask for fewer replays.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.errors import InputError
from graftwise.formulas import Formula, numbers
from graftwise.formulas.parse import Node
from graftwise.matching.policies import rule
from graftwise.matching.policies.rule import OPERATIONS, Prepared
from graftwise.matching.preparation.values import MOST_BLANK, Known, Pairs, Values

MOST_CELLS = 4_000_000  # of a table by group and update
_SAME = {"And": "min", "Or": "max", "log": "ln"}


class _NoProgram(Exception):
    """This part of a formula is beyond the compiled arithmetic."""


def check(formula: Formula, values: Values) -> None:
    """Refuse a formula that cannot rank this history's candidates."""
    known = {name: values.require(name) for name in formula.columns}
    found = _evaluate(formula, known, values, values.sample(), strict=True)
    if (blank := np.isnan(found).mean()) > MOST_BLANK:
        raise InputError(
            f"its formula is blank for {blank:.0%} of the updates.",
            "Look for a division by 0 or the log of 0, and give a blank a value with coalesce().",
        )


def compiled(formula: Formula, values: Values) -> Prepared:
    builder = _Builder(formula, values)
    try:
        steps = builder.steps(formula.tree)
    except _NoProgram:
        known = {name: values.require(name) for name in formula.columns}
        return Prepared(
            rule.by_row(np.zeros(len(values.history.updates))),
            partial(_score, formula, known, values),
        )
    tables = np.concatenate([np.zeros(0), *builder.tables])
    if len(steps) == 1:
        tables[np.isnan(tables)] = -np.inf
    program = np.array(steps, np.int64)
    return Prepared(rule.by_row(np.zeros(0))._replace(program=program, tables=tables))


def _evaluate(
    formula: Formula, known: dict[str, Known], values: Values, pairs: Pairs, strict: bool = False
) -> Floats:
    columns = {name: values.at(known[name], pairs) for name in formula.columns}
    return numbers(formula, pd.DataFrame(columns, range(len(pairs.row))), strict)


def _score(
    formula: Formula,
    known: dict[str, Known],
    values: Values,
    donor: int,
    candidates: Ints,
    rows: Ints,
    waited: Floats,
) -> Floats:
    found = _evaluate(formula, known, values, Pairs.of_offer(donor, candidates, rows, waited))
    return np.where(np.isnan(found), -np.inf, found)


class _Builder:
    def __init__(self, formula: Formula, values: Values) -> None:
        self._formula, self._values, self._history = formula, values, values.history
        self._known = {name: values.require(name) for name in formula.columns}
        self._owners = {name: values.owners(name) for name in formula.columns}
        self.tables: list[Floats] = []

    def steps(self, node: Node) -> list[list[int]]:
        names = tuple(dict.fromkeys(n.content for n in node.walk() if n.operation == "Column"))
        part = replace(self._formula, tree=node, columns=names)
        owners = {owner for name in names for owner in self._owners[name]}
        if node.operation == "Column" and owners == {"waited"}:
            return [[rule.WAITED, 0, 0, 0]]
        if len(owners) <= 1 and "waited" not in owners:
            return self._table(part, next(iter(owners), "donor"))
        try:
            return self._joined(node)
        except _NoProgram:
            if owners != {"row", "listing"}:
                raise
            return self._by_group(part)

    def _joined(self, node: Node) -> list[list[int]]:
        name, parts = _SAME.get(node.operation, node.operation), node.parts
        logical = node.operation in ("And", "Or")
        if name == "UAdd" or (logical and len(parts) == 1):
            return self.steps(parts[0])
        # With missing(), one side of and/or may decide though the other is blank.
        forgiving = logical and any(own.operation == "missing" for own in node.walk())
        if name not in OPERATIONS or forgiving:
            raise _NoProgram
        if name in rule.COMPARISONS and not all(map(self._is_number, parts)):
            raise _NoProgram
        steps, step = [self.steps(part) for part in parts], [OPERATIONS[name], 0, 0, 0]
        if name in rule.UNARY or name == "If":
            return [*(own for part in steps for own in part), step]
        return [*steps[0], *(own for part in steps[1:] for own in (*part, step))]

    def _is_number(self, node: Node) -> bool:
        """Levels are compared by their names or their order, and not as numbers."""
        return node.operation != "Column" or self._known[node.content].values.dtype.kind == "f"

    def _table(self, part: Formula, owner: str) -> list[list[int]]:
        history = self._history
        operation, size = {
            "row": (rule.OF_ROW, len(history.updates)),
            "listing": (rule.OF_CANDIDATE, len(history.listings)),
            "donor": (rule.OF_DONOR, len(history.donors)),
        }[owner]
        each = np.arange(size)
        return [[operation, self._add(part, Pairs(each, each, each, np.zeros(size))), 0, 0]]

    def _by_group(self, part: Formula) -> list[list[int]]:
        """A table with every update for each kind of candidate, such as each sex."""
        columns = [own for name in part.columns for own in self._values.grouping(name)]
        codes = np.column_stack([pd.factorize(own)[0] for own in columns])
        _, first, group = np.unique(codes, axis=0, return_index=True, return_inverse=True)
        width = len(self._history.updates)
        if len(first) * width > MOST_CELLS:
            raise _NoProgram
        rows = np.tile(np.arange(width), len(first))
        start = self._add(part, Pairs(first.repeat(width), rows, 0 * rows, np.zeros(len(rows))))
        self.tables.append(group.ravel().astype(float))
        return [[rule.OF_GROUP_AND_ROW, start, start + len(rows), width]]

    def _add(self, part: Formula, pairs: Pairs) -> int:
        """Where the part's table starts."""
        start = sum(map(len, self.tables))
        try:
            self.tables.append(_evaluate(part, self._known, self._values, pairs))
        except InputError:  # the whole was checked, so this part is a date or a word
            raise _NoProgram from None
        return start
