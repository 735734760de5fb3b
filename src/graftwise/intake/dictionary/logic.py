"""The rows in which REDCap's branching logic surely hid a field.

A comparison is true (1), false (0) or not known (a half), so that `and` is the least of its parts
and `or` the greatest. It is not known if its field is blank, or if it reads another event, a
function or anything else that one row of an export does not show.
"""

import operator
import re
from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats
from graftwise.errors import InputError
from graftwise.formulas import parse
from graftwise.formulas.parse import Node
from graftwise.intake.dictionary.redcap import columns_in
from graftwise.tables import level_key

HIDDEN = "\0"  # in place of the code, for a field that was itself not shown
_NOT_KNOWN = 0.5
_COMPARISON = re.compile(
    r"""((?:\[[^\]]+\])+)\s*(<>|!=|<=|>=|=|<|>)\s*('[^']*'|"[^"]*"|-?\d+(?:\.\d+)?)"""
)
_ORDERINGS: dict[str, Callable[[pd.Series, float], pd.Series]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def hidden_rows(logic: str, codes: Mapping[str, pd.Series], rows: int) -> Bools:
    """`codes` has each column's codes as text, with NaN where the value is not known."""
    terms: dict[str, Floats | float] = {}

    def term(found: re.Match[str]) -> str:
        name = f"term{len(terms)}"
        terms[name] = _compared(found[1], found[2], found[3].strip("'\""), codes)
        return f" {name} "

    text = re.sub(r"(?:\[[^\]]+\])+", " other ", _COMPARISON.sub(term, logic))
    try:
        tree = parse(" ".join(text.casefold().split()), "The logic").tree
    except InputError:
        return np.zeros(rows, bool)
    return np.broadcast_to(_truth(tree, terms) == 0, rows)


def _truth(node: Node, terms: Mapping[str, Floats | float]) -> Floats | float:
    if node.operation not in ("And", "Or"):
        return terms.get(node.content, _NOT_KNOWN) if node.operation == "Column" else _NOT_KNOWN
    parts = np.broadcast_arrays(*(_truth(part, terms) for part in node.parts))
    return np.asarray((np.min if node.operation == "And" else np.max)(parts, axis=0))


def _compared(field: str, sign: str, value: str, codes: Mapping[str, pd.Series]) -> Floats | float:
    names = columns_in(field)
    if field.count("[") > 1 or not names or names[0] not in codes or not value:
        return _NOT_KNOWN
    cells = codes[names[0]]
    known = cells.notna()
    if sign in _ORDERINGS:
        numbers, limit = (pd.to_numeric(own, errors="coerce") for own in (cells, value))
        holds = _ORDERINGS[sign](numbers, limit)
        known = (numbers.notna() | cells.eq(HIDDEN)) & pd.notna(limit)
    else:
        holds = cells.map(level_key, na_action="ignore").eq(level_key(value)) == (sign == "=")
    return np.where(known, holds, _NOT_KNOWN)
