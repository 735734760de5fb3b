"""What a model takes over from the one that it came from: a typed copy, or one of its targets."""

from typing import Any

import numpy as np

from graftwise.modelfile.card import Card
from graftwise.modelfile.development import Development
from graftwise.modelfile.targets import TargetName

SAME_RISK = 0.0051  # a card prints its risks to the nearest percent


def inherited_origin(typed: Development, parent: Development) -> Development:
    """The parent's, with the typed threshold and whatever was typed of the outcome."""
    own, changes = typed.outcome, dict[str, Any](threshold=typed.threshold)
    if own.column or own.expression or own.time:
        changes |= {"outcome": own, "derived": {}, "columns": {}}
    else:
        typed_in = {key: getattr(own, key) for key in own.model_dump(exclude_defaults=True)}
        if own.horizon or own.grades:  # the parent's main one may not be among them
            typed_in["main"] = own.main
        if own.horizon and "time_unit" in own.model_fields_set:
            typed_in["time_unit"] = own.time_unit
        changes["outcome"] = parent.outcome.model_copy(update=typed_in)
    return parent.model_copy(update=changes)


def origin_at(origin: Development, name: TargetName, main: bool) -> Development:
    """For one target alone. The cohort's rate and the rivals' curves are those of the main one."""
    own = {"main": name.key} if origin.outcome.grades else {"horizon": name.at, "main": None}
    changes: dict[str, Any] = {"outcome": origin.outcome.model_copy(update=own)}
    if not main:
        scores = {k: score.model_copy(update={"curve": None}) for k, score in origin.scores.items()}
        changes |= {"case_mix": None, "scores": scores}
    return origin.model_copy(update=changes)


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
