"""The validated AUC of the card at each number of items, to help in choosing another size.
It runs unasked for a score of up to 20,000 rows.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.base import clone

from graftwise._records import Record
from graftwise._types import Floats, Ints
from graftwise.analyses.base import Analysis, Context, NoOptions, Skipped
from graftwise.modelfile.card import Points
from graftwise.models.point_score import PointScore
from graftwise.models.point_score.selection import USUAL_MOST
from graftwise.prepare.variables import encode
from graftwise.settings.threshold import YOUDEN
from graftwise.stats.performance import StoredEstimate
from graftwise.validation.engine import split_seeds, watched_rows
from graftwise.validation.fitting import fit_rows
from graftwise.validation.sample import Sample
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


def wanted(context: Context) -> bool:
    if context.delivered != KEY or not _is_searched(context.models[KEY]):
        return False
    return len(context.cohort.sample.y) <= LARGE and bool(context.fits[KEY].model.card_.items)


def analyse(context: Context, options: NoOptions) -> Result:
    if not _is_searched(model := context.models.get(KEY)):
        raise Skipped("It needs a points score that does not start from an existing one.")
    assert isinstance(model, PointScore)
    sample, seed, splits = context.cohort.sample, context.settings.seed, context.resampled.splits
    # A landmark card may need the moment, and never has that alone.
    least = max(len(model.required or ()) + 2 * bool(model.moment), 1)
    most = max(USUAL_MOST, model.max_variables or 0, least)
    every = clone(model).set_params(max_variables=most, keep_sizes=True)
    final = fit_rows(every, sample, np.arange(len(sample.y)), YOUDEN, seed).model
    # A size is listed only if it gives another card than the size below.
    cards = {size: _of_size(final, size) for size in range(least, most + 1)}
    sizes = [size for size, card in cards.items() if card != cards.get(size - 1)]
    tasks = [*zip((split.train for split in splits), split_seeds(seed, splits), strict=True)]
    found = context.workers.map("Trying each size", partial(_totals, every, sample, sizes), tasks)

    own = held_out_risks(context.resampled, KEY)
    risk, refit = np.full((2, len(sizes), *own.risk.shape), 0.5)
    for (_, test, repeat), watched, risks in zip(splits, watched_rows(splits), found, strict=True):
        risk[:, repeat, test], refit[:, repeat, watched] = risks[:, test], risks[:, watched]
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


def _of_size(fitted: PointScore, size: int) -> Points:
    return fitted.sizes_[min(size, len(fitted.sizes_) - 1)]


def _totals(model: PointScore, sample: Sample, sizes: list[int], task: tuple[Ints, int]) -> Floats:
    """Sizes x rows, from the cards of one training set. An AUC needs only their order."""
    fitted = fit_rows(model, sample, task[0], YOUDEN, task[1]).model
    cards = [_of_size(fitted, size) for size in sizes]
    return np.array([card.totals(encode(card.variables, sample.frame)) for card in cards])


ANALYSIS = Analysis("Size of the card", analyse, NoOptions, Result, wanted, case_control=True)
