"""Where risk groups start when nobody says: the rule that every fit follows.

The groups are as equal in size as they can be. But each must hold `FEWEST` patients with the event
and as many without, so that its risk can be shown. So must the stretch between a limit and the
threshold, unless they coincide, since subtraction gives its outcomes. If three groups cannot meet
this, two are made, or none.

Two things come before equal size where they can be had. The first is that the model calls nobody
in the low group positive, and everybody in the high one. The second is `ENOUGH` of each outcome.
"""

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.modelfile.card import Card
from graftwise.modelfile.risks import ONE_RISK
from graftwise.models.cards import CardModel
from graftwise.privacy import FEWEST
from graftwise.validation.fitting import Fitted
from graftwise.validation.sample import Sample

ENOUGH = 8  # leaves a margin over `FEWEST`, since held-out patients fall a little differently
STEPS = 100  # a limit is tried on each side of every such part of the patients
ROUND_RISKS = np.append(np.arange(1, 100) / 1000, np.arange(10, 100) / 100)


def card_of(fitted: Fitted) -> Card | None:
    return fitted.model.shifted_card_ if isinstance(fitted.model, CardModel) else None


def learn_limits(fitted: Fitted, sample: Sample, rows: Ints) -> Floats:
    """The two risks at which a fit to these rows starts a group. NaN stands for one that it lacks.

    A card's lie just above the last total of a group. Other models' are round, or the threshold.
    """
    if card := card_of(fitted):
        risks = card.risk(np.array(card.possible_totals()))
        edges, threshold = risks[:-1] + 2 * ONE_RISK, int(np.sum(risks < fitted.threshold))
    else:
        edges = np.union1d(ROUND_RISKS, fitted.threshold)
        threshold = int(np.searchsorted(edges, fitted.threshold, "right"))
    level = np.where(np.isnan(fitted.risk), -1, np.searchsorted(edges, fitted.risk, "right"))
    limits = edges[_starts(level, threshold, sample, rows) - 1]
    return np.append(limits, [np.nan] * (2 - len(limits)))


def _starts(level: Ints, threshold: int, sample: Sample, rows: Ints) -> Ints:
    """The level at which each group after the first starts.

    `level` ranks the `rows` from 0 upwards, as a card's totals do, and is -1 for a row without a
    risk. `threshold` is the first level that is called positive.
    """
    weight = sample.weights(rows)[rows] * (level >= 0)
    strata, patients, level = sample.strata[rows], sample.patients[rows], level.clip(0)
    size = int(level.max()) + 1

    def below(amounts: Floats) -> Floats:
        return np.append(0, np.cumsum(np.bincount(level, amounts, size)))

    share, threshold = below(weight / weight.sum()), min(threshold, size)
    # A patient counts once on each side, shared among their rows.
    sides = ((strata == side) & (weight > 0) for side in (0, 1))
    counts = np.array([below(s / np.bincount(patients, s).clip(1)[patients]) for s in sides])
    counts *= len(sample.y) / len(rows)  # a fold has only its part of the patients to find them in
    places = np.searchsorted(share, np.arange(1, STEPS) / STEPS)
    places = np.unique([*places, *(places - 1), threshold])
    gap = np.abs(counts[:, places] - counts[:, [threshold]]).min(axis=0)
    places = places[(gap.round(9) >= FEWEST) | (places == threshold)]
    pairs = places[np.column_stack(np.triu_indices(len(places), 1))]
    for starts in (pairs, places[:, None]):
        edges = np.pad(starts, ((0, 0), (1, 1)), constant_values=((0, 0), (0, size)))
        least = np.diff(counts[:, edges]).min(axis=(0, 2)).round(9).clip(max=ENOUGH)
        uneven = (np.diff(share[edges]) ** 2).sum(axis=1).round(9)
        at_odds = (starts[:, 0] > threshold) | (starts[:, -1] < threshold)
        if (least >= FEWEST).any():
            return starts[np.lexsort([uneven, -least, at_odds, least < FEWEST])[0]]
    return places[:0]
