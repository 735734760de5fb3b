"""Seeded cohorts with a known true risk. None of their patients is real.

Each recipe has a module that draws a cohort shaped like its paper's, with the helpers in `draw` and
the facts in a TOML file of its own name. `hospital` writes the exports from which a cohort is
built.
"""

from collections.abc import Callable

from graftwise.errors import check_known
from graftwise.study.simulated.bleeding import bleeding_cohort
from graftwise.study.simulated.candidemia import candidemia_cohort
from graftwise.study.simulated.draw import Simulated
from graftwise.study.simulated.pairs import pairs_cohort
from graftwise.study.simulated.transplant import transplant_cohort

_COHORTS: dict[str, Callable[..., Simulated]] = {
    "transplant-infection": transplant_cohort,
    "massive-bleeding": bleeding_cohort,
    "candidemia": candidemia_cohort,
    "graft-survival": pairs_cohort,
}


def simulator(recipe: str | None) -> Callable[..., Simulated]:
    """The function that draws a recipe's cohort, given `n` and `seed`."""
    if recipe is None:
        return transplant_cohort
    check_known("recipe", recipe, _COHORTS, "recipe")
    return _COHORTS[recipe]
