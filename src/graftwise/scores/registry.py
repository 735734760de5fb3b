"""Every score by its key."""

from graftwise.scores import candida, donor_risk, liver_function, meld_family, pairing, survival
from graftwise.scores.score import Score

# A score comes after any that can supply one of its inputs.
SCORES: dict[str, Score] = {
    score.key: score
    for module in (meld_family, donor_risk, survival, liver_function, candida, pairing)
    for score in vars(module).values()
    if isinstance(score, Score)
}


INPUTS = {k: item for score in SCORES.values() for item in score.inputs for k in item.keywords}
