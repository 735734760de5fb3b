"""The allocation rule of Briceño et al. (2014)."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from graftwise._types import Floats, Ints
from graftwise.errors import InputError
from graftwise.matching.policies.decisions import PAPER, Margins, first_near_best


def usual_order(score: Floats, waiting: Floats, identifiers: ArrayLike) -> Ints:
    """Highest score first, then longest wait, then identifier. A blank comes last."""
    return np.lexsort((np.asarray(identifiers), -waiting, -score))


def choose(
    survival: ArrayLike,
    loss: ArrayLike | None,
    meld: ArrayLike,
    *,
    waiting: ArrayLike | None = None,
    identifiers: Sequence[str] | None = None,
    margins: Margins = PAPER,
) -> int:
    """Choose a recipient by the rule of Briceño et al. (2014), with no guard.

    The rule keeps those within 3 points of the best survival, and of them those within 5 points of
    the lowest loss index. It then takes the highest MELD.

    Args:
        survival: Each candidate's predicted graft survival, from 0 to 1.
        loss: Each candidate's loss index, from 0 to 1, or None to go by survival alone.
        meld: Each candidate's MELD.
        waiting: Each candidate's time on the list. The longest wait breaks a tie in MELD.
        identifiers: Their order breaks any tie that is left. By default the first listed wins.
        margins: The least gaps that count. A gap of exactly the margin counts.

    Returns:
        The position of the chosen candidate, from 0.

    Examples:
        >>> choose([0.50, 0.92, 0.92], [0.80, 0.80, 0.08], [26, 25, 24])
        2
    """
    lives = _column("survival", survival, None, share=True)
    n = len(lives)
    if not n:
        raise InputError("There is no candidate to choose from.")
    if not all(0 < margin <= 1 for margin in margins):
        raise InputError("A margin is a probability above 0.", "Write 3 points as 0.03.")
    if identifiers is not None and len(identifiers) != n:
        raise InputError(f"identifiers needs one for each of the {n} candidates.")
    losses = np.zeros(n) if loss is None else _column("loss", loss, n, share=True)
    waited = np.zeros(n) if waiting is None else _column("waiting", waiting, n)
    names = [""] * n if identifiers is None else identifiers
    order = usual_order(_column("meld", meld, n), waited, np.array(names, str))
    return int(order[first_near_best((lives, losses, margins), order)])


def _column(name: str, given: ArrayLike, n: int | None, share: bool = False) -> Floats:
    try:
        values = np.asarray(given, float)
    except (TypeError, ValueError):
        values = np.array(np.nan)
    if values.ndim != 1 or n not in (None, len(values)) or not np.isfinite(values).all():
        raise InputError(f"{name} needs one number for each candidate, and no blank.")
    if share and ((values < 0) | (values > 1)).any():
        raise InputError(f"{name} must lie from 0 to 1.", "Divide percentages by 100.")
    return values
