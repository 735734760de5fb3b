"""The validated AUC of the card at each number of items, to help in choosing another size.
It runs unasked for a score of up to 20,000 rows.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from graftwise._records import Record
from graftwise.analyses.base import Analysis, Context, NoOptions, Skipped
from graftwise.intake.cohort import Cohort
from graftwise.models.point_score import PointScore
from graftwise.models.point_score.selection import USUAL_MOST
from graftwise.stats.performance import StoredEstimate
from graftwise.validation.engine import watched_rows
from graftwise.validation.summary import auc, held_out_risks

KEY = "score"
LARGE = 20_000  # rows, above which it runs only on request


class Size(Record):
    """What `max_variables = most` would deliver."""

    most: int
    variables: list[str]  # of that card, fitted to everyone
    auc: StoredEstimate
    difference: StoredEstimate  # its AUC less that of the study's own card


class Result(Record):
    own: int  # the items on the study's own card
    automatic: bool  # whether each resample chose its own size
    sizes: list[Size]


def _is_searched(model: object) -> bool:
    return isinstance(model, PointScore) and not getattr(model, "start_from", None)


def keeping_sizes(cohort: Cohort, models: Mapping[str, Any]) -> dict[str, Any]:
    """The models to validate. If this analysis may run, the score's fits keep what it needs."""
    settings = cohort.rows.settings
    if (asked := settings.analyses.get("sizes")) is None:
        asked = settings.models.deliver == KEY and len(cohort.sample.y) <= LARGE
    if asked is False or not _is_searched(models.get(KEY)):
        return dict(models)
    return {**models, KEY: clone(models[KEY]).set_params(keep_sizes=True)}


def wanted(context: Context) -> bool:
    if context.delivered != KEY or not _is_searched(context.models[KEY]):
        return False
    return len(context.cohort.sample.y) <= LARGE and bool(context.fits[KEY].model.card_.items)


def analyse(context: Context, options: NoOptions) -> Result:
    if not _is_searched(model := context.models.get(KEY)):
        raise Skipped("It needs a points score that does not start from an existing one.")
    assert isinstance(model, PointScore)
    # A landmark card may need the moment, and never has that alone.
    least = max(len(model.required or ()) + 2 * bool(model.moment), 1)
    if model.moment and (model.max_variables or least) < least:
        raise Skipped("A card of so few items has no room for the moment, which longer ones have.")
    most, splits = max(USUAL_MOST, model.max_variables or 0, least), context.resampled.splits
    kept = context.fits[KEY].model.sizes_
    # A size is listed only if it gives another card than the size below.
    cards = {size: kept[min(size, len(kept) - 1)] for size in range(least, most + 1)}
    sizes = [size for size, card in cards.items() if card != cards.get(size - 1)]

    own = held_out_risks(context.resampled, KEY)
    risk, refit = np.full((2, len(sizes), *own.risk.shape), 0.5)
    found = zip(splits, watched_rows(splits), context.resampled.risks[KEY].sizes, strict=True)
    for (_, test, repeat), watched, totals in found:  # an AUC needs only their order
        chosen = totals[np.minimum(sizes, len(totals) - 1)]
        risk[:, repeat, test], refit[:, repeat, watched] = np.hsplit(chosen, [len(test)])
    scored = (replace(own, risk=a, refit=b) for a, b in zip(risk, refit, strict=True))
    return Result(
        own=len(context.fits[KEY].model.card_.items),
        automatic=model.max_variables is None,
        sizes=[
            Size(
                most=size,
                variables=[variable.name for variable in cards[size].variables],
                auc=auc(held),
                difference=StoredEstimate.of((held.auc - own.auc).estimate(-1, 1)),
            )
            for size, held in zip(sizes, scored, strict=True)
        ],
    )


ANALYSIS = Analysis("Size of the card", analyse, NoOptions, Result, wanted, case_control=True)
