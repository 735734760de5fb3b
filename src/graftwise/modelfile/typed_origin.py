"""What a model takes over from the one that it came from: a typed copy, or one of its targets."""

from typing import TYPE_CHECKING, Any

import numpy as np

from graftwise.modelfile.card import Card
from graftwise.modelfile.development import Development
from graftwise.modelfile.published import NO_SOURCE
from graftwise.modelfile.targets import TargetName

if TYPE_CHECKING:
    from graftwise.modelfile.model import Model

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


def _names(model: "Model") -> tuple[object, ...]:
    return (own.main, own.unit, [name.key for name in own.names]) if (own := model.targets) else ()


def _cards(model: "Model") -> list[Card]:
    return [model.at(name).card for name in model.targets.names] if model.targets else [model.card]


def derived(typed: "Model", parent: "Model") -> "Model":
    """Only a faithful copy has its parent's figures as its own. Any other has them as history."""
    if (several := parent.targets) and not typed.targets:  # one column of its table was typed
        own = typed.origin.outcome
        named = [name for name in several.names if several.unit and name.at == own.main_horizon]
        named += [name for name in several.names if name.label == typed.use.horizon]
        parent = parent.at(named[0] if named else several.main)
    figures = [*parent.earlier, *filter(None, [parent.performance])]
    alike = typed.kind == parent.kind == "score" and _names(typed) == _names(parent)
    cards = zip(_cards(typed), _cards(parent), strict=True) if alike else ()
    faithful = parent.performance and alike and all(is_faithful(*pair) for pair in cards)
    unsaid = [key for key in ("population", "moment", "horizon") if not typed.use.stated(key)]
    fields = {
        "performance": figures.pop() if faithful else None,
        "earlier": tuple(figures),
        "source": f"typed in from “{parent.title}”" if typed.source == NO_SOURCE else typed.source,
        "edits": parent.edits if faithful else (),
        "simulated": parent.simulated,
        "use": typed.use.model_copy(update={key: getattr(parent.use, key) for key in unsaid}),
        "origin": inherited_origin(typed.origin, parent.origin),
        "own_rows": parent.own_rows,
    }
    return typed.model_copy(update=fields)
