"""Whether a likelihood rises for ever in some direction, decided by linear programming.

Each row of `margins` is a comparison that the model should get right. A direction that gets none
wrong and some strictly right leaves no finite maximum (Albert and Anderson, 1984).
"""

import numpy as np

from graftwise._types import Bools, Floats

_ZERO = 1e-9
_BATCH = 300


def separation(margins: Floats, free: int = 0) -> tuple[list[int], Bools]:
    """Few columns that explain all the separation, if there is any, and the rows they leave level.

    The first `free` columns, such as an intercept, may take part without being named.
    """
    named, level = list(range(free)), np.ones(len(margins), dtype=bool)
    while level.any():
        rows = margins[level]
        found = _direction(rows, named)
        if found is None:
            if (found := _direction(rows, list(range(rows.shape[1])))) is None:
                break
            for column in np.argsort(np.abs(found)):
                if found[column] and column not in named:
                    rest = sorted({*named, *np.flatnonzero(found).tolist()} - {column})
                    if (simpler := _direction(rows, rest)) is not None:
                        found = simpler
            named = sorted({*named, *np.flatnonzero(found).tolist()})
        level[level] = rows @ found <= 100 * _ZERO
    return named[free:], level


def _direction(margins: Floats, columns: list[int]) -> Floats | None:
    """Rows join the programme only once they are violated, which keeps a large cohort quick."""
    from scipy.optimize import linprog

    if not columns:
        return None
    rows = margins[:, columns]
    total = rows.sum(axis=0)
    if np.abs(total).max() < _ZERO:
        return None
    if len(columns) == 1 and (rows * np.sign(total)).min() < -_ZERO:
        return None  # the only direction that could gain gets a row wrong
    gain = total / np.abs(total).max()
    active = np.arange(len(rows)) % (len(rows) // _BATCH + 1) == 0
    while True:
        # The direction is its positive part less its negative part, and their sum is at most 1.
        limits = np.vstack([np.hstack([-rows[active], rows[active]]), np.ones(2 * len(columns))])
        solved = linprog(
            np.append(-gain, gain),
            limits,
            np.append(np.zeros(active.sum()), 1),
            options={"primal_feasibility_tolerance": _ZERO / 10, "presolve": False},
        )
        if not solved.success:
            raise ArithmeticError(f"The check for separation failed: {solved.message}")
        direction = np.subtract(*solved.x.reshape(2, -1))
        direction[np.abs(direction) < _ZERO / 1000] = 0
        margin = rows @ direction
        if not len(wrong := np.flatnonzero((margin < -_ZERO) & ~active)):
            break
        active[wrong[np.argsort(margin[wrong])[:_BATCH]]] = True
    if margin.max() <= 1000 * _ZERO:
        return None
    whole = np.zeros(margins.shape[1])
    whole[columns] = direction
    return whole
