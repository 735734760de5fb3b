"""The compiled arithmetic of a rule's program, on all of an offer's candidates at once.

It gives what `graftwise.formulas` gives: a blank spreads, and what is infinite is blank.
"""

import numpy as np

from graftwise._kernels import kernel
from graftwise._types import Floats, Ints
from graftwise.matching.policies.rule import (
    OF_CANDIDATE,
    OF_DONOR,
    OF_GROUP_AND_ROW,
    OF_ROW,
    OPERATIONS,
    WAITED,
)

(
    (NEGATE, NOT, MISSING, ABS, EXP, FLOOR, ROUND, SQRT, LN, LOG10, LOG2),
    (ADD, SUBTRACT, MULTIPLY, DIVIDE, POWER, MIN, MAX, COALESCE),
    (BELOW, AT_MOST, ABOVE, AT_LEAST, EQUAL, UNEQUAL, IF),
) = (part.tolist() for part in np.split(np.array([*OPERATIONS.values()]), [11, 19]))


@kernel(inline="always")
def tidy(value: float) -> float:
    """About twelve digits, by Veltkamp's split, so that rounding error breaks no tie."""
    stretched = value * 8193.0
    return stretched - (stretched - value)


@kernel
def read(
    step: Ints,
    tables: Floats,
    donor: int,
    candidates: Ints,
    rows: Ints,
    waited: Floats,
    out: Floats,
) -> None:
    operation, start, groups, width = step[0], step[1], step[2], step[3]
    if operation == OF_ROW:
        for k in range(len(rows)):
            out[k] = tables[start + rows[k]]
    elif operation == OF_CANDIDATE:
        for k in range(len(rows)):
            out[k] = tables[start + candidates[k]]
    elif operation == OF_GROUP_AND_ROW:
        for k in range(len(rows)):
            out[k] = tables[start + int(tables[groups + candidates[k]]) * width + rows[k]]
    else:
        for k in range(len(rows)):
            out[k] = tables[start + donor] if operation == OF_DONOR else waited[k]


@kernel(inline="always")
def _of_one(operation: int, x: float) -> float:
    if operation <= ABS:
        if operation == MISSING:
            return 1.0 if np.isnan(x) else 0.0
        return -x if operation == NEGATE else 1 - x if operation == NOT else abs(x)
    if operation == EXP:
        return np.exp(x)
    if operation <= ROUND:
        return np.floor(tidy(x) + 0.5 * (operation == ROUND))
    if operation <= LN:
        return np.sqrt(x) if operation == SQRT else np.log(x)
    return np.log10(x) if operation == LOG10 else np.log2(x)


@kernel(inline="always")
def _of_two(operation: int, x: float, y: float) -> float:
    if operation == COALESCE:
        return y if np.isnan(x) else x
    if np.isnan(x) or np.isnan(y):
        return np.nan
    if operation <= SUBTRACT:
        return x + y if operation == ADD else x - y
    if operation <= POWER:
        return x * y if operation == MULTIPLY else x / y if operation == DIVIDE else x**y
    if operation <= MAX:
        return min(x, y) if operation == MIN else max(x, y)
    x, y = tidy(x), tidy(y)
    if operation <= AT_MOST:
        return 1.0 * (x < y if operation == BELOW else x <= y)
    if operation <= AT_LEAST:
        return 1.0 * (x > y if operation == ABOVE else x >= y)
    return 1.0 * ((x == y) == (operation == EQUAL))


@kernel
def run(
    program: Ints,
    tables: Floats,
    donor: int,
    candidates: Ints,
    rows: Ints,
    waited: Floats,
    out: Floats,
) -> None:
    """A blank score is minus infinity, which ranks last."""
    n, top = len(rows), -1
    stack = np.empty((len(program), n))
    for step in program:
        operation = step[0]
        if operation <= WAITED:
            top += 1
            read(step, tables, donor, candidates, rows, waited, stack[top])
        elif operation < ADD:
            for k in range(n):
                value = _of_one(operation, stack[top, k])
                stack[top, k] = value + 0 * value
        elif operation < IF:
            top -= 1
            for k in range(n):
                value = _of_two(operation, stack[top, k], stack[top + 1, k])
                stack[top, k] = value + 0 * value
        else:
            top -= 2
            for k in range(n):
                test = stack[top, k]
                stack[top, k] = (stack[top + 1, k] if test == 1 else stack[top + 2, k]) + 0 * test
    for k in range(n):
        value = tidy(stack[0, k])
        out[k] = -np.inf if np.isnan(value) else value
