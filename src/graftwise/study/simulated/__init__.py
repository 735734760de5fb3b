"""Seeded cohorts with a known true risk. None of their patients is real."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import pandas as pd

from graftwise._types import Floats
from graftwise.errors import InputError, suggestion

_MODULES = {
    "transplant-infection": "transplant",
    "massive-bleeding": "bleeding",
    "candidemia": "candidemia",
    "graft-survival": "pairs",
}


def simulator(recipe: str | None) -> Callable[..., tuple[pd.DataFrame, Floats, dict[str, Any]]]:
    """The function that draws a recipe's cohort, given `n` and `seed`."""
    if recipe is None:
        return import_module(f"{__name__}.transplant").brief_cohort
    if (module := _MODULES.get(recipe)) is None:
        raise InputError(f'There is no recipe "{recipe}". {suggestion(recipe, _MODULES)}')
    return getattr(import_module(f"{__name__}.{module}"), f"{module}_cohort")
