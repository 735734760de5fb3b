"""A study's model, for a fit to only some of its predictors."""

from collections.abc import Collection
from typing import Any

_BY_COLUMN = ("directions", "cut_points", "required", "reference_ranges")


def narrowed(model: Any, names: Collection[str]) -> Any:
    """An unfitted copy whose options speak of no column but these."""
    from sklearn.base import clone

    own = clone(model)
    for option, given in model.get_params().items():
        if option in _BY_COLUMN and given:
            kept = [name for name in names if name in given]
            value = {name: given[name] for name in kept} if isinstance(given, dict) else kept
            own.set_params(**{option: value})
    return own
