"""Formulas written from their parts, and simple ones read back into parts.

A front end offers a column, a comparison and values, and keeps an ordinary formula. Whatever a name
or a value holds, it stays one name or one value.
"""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from graftwise.errors import InputError
from graftwise.formulas.parse import Node, parse

# "yes" is a yes/no column that stands alone.
Relation = Literal["is", "is not", "<", "<=", ">", ">=", "blank", "not blank", "contains", "yes"]
ORDERINGS: dict[str, Relation] = {"Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">="}
_MATCHES: dict[str, Relation] = {"Eq": "is", "In": "is", "NotEq": "is not", "NotIn": "is not"}


def quote_name(column: str) -> str:
    """A column's name as a formula has it: bare if it can be, and otherwise in backticks."""
    if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", column) and read_name(column) == column:
        return column
    return f"`{column.replace('`', '``')}`"


def quote_value(value: str | float) -> str:
    """Text in quotes, or a number with every digit that it needs."""
    if isinstance(value, str):
        return '"' + value.replace('"', '""') + '"'
    if not math.isfinite(value):
        raise InputError(f"{value} is not a number that a formula can hold.")
    return repr(float(value)).removesuffix(".0")


@dataclass(frozen=True)
class Condition:
    """One test of one column. Its `formula` is what a study file keeps.

    >>> Condition("blood loss", ">=", (80,), per="weight").formula
    '`blood loss` / weight >= 80'
    """

    column: str
    relation: Relation
    values: tuple[str | float, ...] = ()  # any one of them, for "is"
    per: str | None = None  # the column that it is divided by first

    @property
    def formula(self) -> str:
        left = quote_name(self.column) + (f" / {quote_name(self.per)}" if self.per else "")
        right = ", ".join(map(quote_value, self.values))
        match self.relation, len(self.values):
            case "yes", 0:
                return left
            case "blank", 0:
                return f"missing({left})"
            case "not blank", 0:
                return f"not missing({left})"
            case "contains", 1:
                return f"contains({left}, {right})"
            case "is" | "is not", 1:
                return f"{left} {'==' if self.relation == 'is' else '!='} {right}"
            case "is" | "is not", count if count:
                return f"{left} {'in' if self.relation == 'is' else 'not in'} [{right}]"
            case relation, 1 if relation in ORDERINGS.values():
                return f"{left} {relation} {right}"
        problem = "has too many values" if self.values else "has no value to compare with"
        raise InputError(f'The condition on "{self.column}" {problem}.', column=self.column)


def difference(later: str, earlier: str) -> str:
    """One column less another. For two dates, that is the days between them."""
    return f"{quote_name(later)} - {quote_name(earlier)}"


def days_until(ends: Sequence[str], start: str) -> str:
    """The days from one date to the first of some others that is filled in.

    >>> days_until(["died on", "seen"], "listed")
    'coalesce(`died on`, seen) - listed'
    """
    if len(ends) == 1:
        return difference(ends[0], start)
    return f"coalesce({', '.join(map(quote_name, ends))}) - {quote_name(start)}"


def read_days_until(text: str, known: Collection[str] = ()) -> tuple[list[str], str] | None:
    """The ends and the start, if `days_until` could have written the formula."""
    match _tree(text, known):
        case Node("Sub", (later, Node("Column", content=start))):
            parts = later.parts if later.operation == "coalesce" and not later.content else (later,)
            if parts and len(ends := [*filter(None, map(_column, parts))]) == len(parts):
                return ends, start
    return None


def read_name(text: str, known: Collection[str] = ()) -> str | None:
    """The column, if the formula is nothing more. A `known` one may stand unquoted."""
    return _column(_tree(text, known))


def read_condition(text: str, known: Collection[str] = ()) -> Condition | None:
    """The parts of a formula, or None if no one `Condition` says the same."""
    return _condition(_tree(text, known))


def read_conditions(text: str, known: Collection[str] = ()) -> tuple[list[Condition], str] | None:
    """The conditions, and the "and" or "or" that joins them all, if the formula is no more."""
    if single := _condition(tree := _tree(text, known)):
        return [single], "and"
    if tree and tree.operation in ("And", "Or"):
        parts = [own for part in tree.parts if (own := _condition(part))]
        if len(parts) == len(tree.parts):
            return parts, tree.operation.lower()
    return None


def _condition(tree: Node | None) -> Condition | None:
    match tree:
        case Node("Column", content=column):
            return Condition(column, "yes")
        case Node("missing", (Node("Column", content=column),), []):
            return Condition(column, "blank")
        case Node("Not", (Node("missing", (Node("Column", content=column),), []),)):
            return Condition(column, "not blank")
        case Node("contains", (Node("Column", content=column), Node("Text", content=words)), []):
            return Condition(column, "contains", (words,))
        case Node("And", (Node(test, (left, *right)),)) if test in ORDERINGS | _MATCHES:
            values = tuple(value for own in right if (value := _constant(own)) is not None)
            columns = [*map(_column, left.parts if left.operation == "Div" else (left,))]
            if values and len(values) == len(right) and columns[0] and all(columns):
                return Condition(columns[0], (ORDERINGS | _MATCHES)[test], values, *columns[1:])
    return None


def _tree(text: str, known: Collection[str]) -> Node | None:
    try:
        return parse(text, "", known).tree
    except InputError:
        return None


def _column(node: Node | None) -> str | None:
    return node.content if node and node.operation == "Column" else None


def _constant(node: Node) -> str | float | None:
    match node:
        case Node("Text", content=text):
            return str(text)
        case Node("Number", content=number):
            return float(number)
        case Node("USub", (Node("Number", content=number),)):
            return -float(number)
    return None
