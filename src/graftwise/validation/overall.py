"""How well held-out risks rank patients over the whole follow-up, or over every grade."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from graftwise._records import Record
from graftwise._types import Floats, Ints
from graftwise.outcomes.kinds import Graded, TimeToEvent
from graftwise.stats.concordance import PairWeights, concordance, ordinal_concordance
from graftwise.stats.influence import Linearised
from graftwise.stats.performance import StoredEstimate
from graftwise.validation.engine import Resampled
from graftwise.validation.intervals import FoldMeasure, Learned
from graftwise.validation.summary import held_out_risks

Ranking = Callable[[int, Ints, Floats], Linearised]  # a split's number, some rows, and their risks


class Concordance(Record):
    """The share of comparable pairs in which the patient who fared worse had the higher risk."""

    c: StoredEstimate
    difference: StoredEstimate | None  # the delivered model's less this one's, on the same rows


class Overall(Record):
    """A model's risks at the main target, as a ranking for the whole outcome.

    With a competing event, both are Wolbers's versions. For grades, `harrell` is the ordinal C.
    """

    harrell: Concordance
    uno: Concordance | None = None  # weighted for censoring, up to the last horizon


def overall(resampled: Resampled, delivered: str) -> dict[str, Overall]:
    """For each model. There is none for a yes/no outcome, whose AUC says it all."""
    if not (rankings := _rankings(resampled)):
        return {}
    found = {}
    scored = {key: ~np.isnan(own.risk) for key, own in resampled.held_out.items()}

    def measured(key: str, rows: np.ndarray) -> dict[str, Learned]:
        own = replace(held_out_risks(resampled, key), weight=rows.astype(float))
        return {name: own.by_fold(_among_scored(ranking)) for name, ranking in rankings.items()}

    first, fewest = measured(delivered, scored[delivered]), min(resampled.sample.sides())
    for key in scored:
        own = first if key == delivered else measured(key, scored[key])
        both = scored[key] & scored[delivered]
        ours, theirs = (
            whole if (both == scored[model]).all() else measured(model, both)
            for model, whole in ((delivered, first), (key, own))
        )
        found[key] = Overall(
            **{
                name: Concordance(
                    c=own[name].proportion(fewest),
                    difference=None
                    if key == delivered
                    else (ours[name] - theirs[name]).estimate(-1, 1),
                )
                for name in rankings
            }
        )
    return found


def _rankings(resampled: Resampled) -> dict[str, Ranking]:
    outcome = resampled.sample.outcome
    if isinstance(outcome, Graded):
        return {"harrell": lambda _, rows, risk: ordinal_concordance(outcome.place[rows], risk)}
    if not isinstance(outcome, TimeToEvent):
        return {}
    time, status, last = outcome.time, outcome.status, max(outcome.horizons)
    learned = (
        resampled.sample.target.censoring(s.train if len(s.train) else None)
        for s in resampled.splits
    )
    weights = [PairWeights.of(censoring, last) for censoring in learned]
    return {
        "harrell": lambda _, rows, risk: concordance(time[rows], status[rows], risk),
        "uno": lambda split, rows, risk: concordance(
            time[rows], status[rows], risk, weights[split].take(rows)
        ),
    }


def _among_scored(ranking: Ranking) -> FoldMeasure:
    def measure(split: int, rows: Ints, risk: Floats, weight: Floats) -> Linearised:
        scored, shares = weight > 0, np.zeros(len(rows))
        if not scored.any():
            return Linearised(np.nan, shares)
        found = ranking(split, rows[scored], risk[scored])
        shares[scored] = found.influence
        return Linearised(found.value, shares)

    return measure
