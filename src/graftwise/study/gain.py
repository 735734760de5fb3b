"""What a card gains over the existing score that it starts from.

The paired differences in AUC, Brier score and log-loss are those of any score to beat. This adds
the one in net benefit, at thresholds that owe nothing to how well either did.
"""

import numpy as np

from graftwise._records import Record
from graftwise.analyses.base import Context
from graftwise.models.cards import CardModel
from graftwise.stats.performance import StoredEstimate
from graftwise.validation.summary import net_benefit_gain


class AtRisk(Record):
    threshold: float
    gain: StoredEstimate  # the card's net benefit less the score's


class Gain(Record):
    label: str  # the existing score's key among the models
    added: int  # the variables that the delivered card adds to it
    net_benefit: list[AtRisk]  # the first is at the study's fixed threshold, or else the event rate


def gain(context: Context) -> Gain | None:
    """None unless the delivered card starts from an existing score."""
    start, model = context.cohort.start, context.fits[context.delivered].model
    if not (start and isinstance(model, CardModel) and model.card_.start):
        return None
    sample, policy = context.cohort.sample, context.settings.threshold
    main = policy.at if policy.policy == "fixed" else None
    rate = main or float(np.average(sample.y, weights=sample.weights()))
    odds = rate / (1 - rate) * np.array([1, 0.5, 2])
    rounded = [round(risk, 2) or float(f"{risk:.1g}") for risk in (odds / (1 + odds)).tolist()]
    thresholds = dict.fromkeys([main or rounded[0], *rounded[1:]])
    return Gain(
        label=start.label,
        added=len(model.card_.items) - 1,
        net_benefit=[
            AtRisk(
                threshold=at,
                gain=net_benefit_gain(context.resampled, context.delivered, start.label, at),
            )
            for at in thresholds
        ],
    )
