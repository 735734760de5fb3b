"""What a typed model takes over from the model that it says it came from."""

from typing import Any

import numpy as np

from graftwise.modelfile.card import Card
from graftwise.modelfile.development import Development

SAME_RISK = 0.0051  # a card prints its risks to the nearest percent


def inherited_origin(typed: Development, parent: Development) -> Development:
    """The parent's, with the typed threshold and whatever was typed of the outcome."""
    own, changes = typed.outcome, dict[str, Any](threshold=typed.threshold)
    if own.column or own.expression or own.time:
        changes |= {"outcome": own, "derived": {}, "columns": {}}
    else:
        changes["outcome"] = parent.outcome.model_copy(update=own.model_dump(exclude_defaults=True))
    return parent.model_copy(update=changes)


def is_faithful(typed: Card, parent: Card) -> bool:
    """Whether it gives the same points, and the same risks as far as a card prints them."""
    if _lines(typed) != _lines(parent):
        return False
    totals = np.array(parent.possible_totals(), float)
    return bool(np.abs(typed.risk(totals) - parent.risk(totals)).max() <= SAME_RISK)


def _lines(card: Card) -> dict[str, object]:
    return {
        item.variable.name: (
            item.cuts,
            dict(zip(item.variable.labels, item.points, strict=False)) or item.points,
            item.blank,
        )
        for item in card.items
    }
