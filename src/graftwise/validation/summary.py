"""From held-out risks to each model's performance."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats
from graftwise.outcomes.target import FollowUp
from graftwise.stats import influence
from graftwise.stats.performance import (
    NOTHING,
    Blanks,
    Complete,
    Difference,
    Performance,
    RiskByOutcome,
    StoredEstimate,
)
from graftwise.validation import curves
from graftwise.validation.at_threshold import at_threshold
from graftwise.validation.engine import Resampled
from graftwise.validation.intervals import HeldOutRisks, Pooled
from graftwise.validation.subsets import TO_JUDGE
from graftwise.validation.workers import Workers


def summarise(
    resampled: Resampled,
    labels: Mapping[str, str],
    delivered: str,
    seed: int,
    workers: Workers | None = None,
) -> dict[str, Performance]:
    """Every model's figures, and its paired differences from the delivered one.

    They are for the target in focus. Give ``resampled.at(target)`` for another.
    """
    # The workers need neither the table nor the models.
    fits = {key: [fit._replace(model=None) for fit in own] for key, own in resampled.fits.items()}
    risks = replace(resampled, sample=resampled.sample.with_frame(pd.DataFrame()), fits=fits)
    vars(risks)["weight"] = resampled.weight  # or each of them would learn the weights again
    work = partial(_performance, risks, labels, delivered, seed)
    found = (workers or Workers()).map("Measuring", work, list(resampled.risks))
    return dict(zip(resampled.risks, found, strict=True))


def _performance(
    resampled: Resampled, labels: Mapping[str, str], delivered: str, seed: int, key: str
) -> Performance:
    own, first = held_out_risks(resampled, key), held_out_risks(resampled, delivered)
    disclosure = resampled.sample.disclosure
    scorable = np.isfinite(resampled.held_out[key].risk).sum(axis=0) > 0
    spread = as_delivered(resampled, key)
    calibration, ici = curves.calibration(spread, seed, disclosure)
    thresholds, ranked = curves.decision_thresholds(as_delivered(resampled, delivered)), own
    if curves.is_given(own):
        thresholds = curves.between_bands(thresholds, own, disclosure)
        ranked = curves.in_runs(own, disclosure)
    elif own.tabled:
        thresholds = thresholds[[not own.tabled.tells(spread.risk >= at) for at in thresholds]]
    by_outcome, acted = (
        curves.risk_by_outcome(spread, disclosure),
        _acted_on(resampled, key, spread),
    )
    if not disclosure.divisible(~scorable):  # the counts would tell of those it could not score
        calibration = calibration.model_copy(update={"groups": []})
        by_outcome = RiskByOutcome(edges=[], events=[], non_events=[])
    return Performance(
        label=labels[key],
        rows=disclosure.count(scorable),
        auc=auc(own),
        brier=own.measure(influence.brier).estimate(0, 1),
        brier_skill=own.measure(influence.brier_skill).estimate(most=1),
        log_loss=own.measure(influence.log_loss).estimate(0),
        in_the_large=own.measure(influence.in_the_large).estimate(),
        slope=slope(spread),
        ici=ici,
        at_threshold=at_threshold(resampled, key, own),
        difference=None if key == delivered else difference(first, own),
        roc=curves.roc(ranked),
        calibration=calibration,
        decision=curves.decision(acted, thresholds, _followed(resampled, key, acted)),
        risk_by_outcome=by_outcome,
    )


def _acted_on(resampled: Resampled, key: str, spread: HeldOutRisks) -> HeldOutRisks:
    """The risks behind a net benefit. A few rows that a score lacks get its mean risk.

    Left out, their outcomes would follow from the difference between two decision curves.
    """
    lacking = np.isfinite(resampled.held_out[key].risk).sum(axis=0) == 0
    if resampled.sample.disclosure.divisible(lacking):
        return spread
    risk = np.where(lacking, np.average(spread.risk, weights=spread.weight), spread.risk)
    return replace(spread, risk=risk, weight=np.where(lacking, resampled.weight, spread.weight))


def net_benefit_gain(
    resampled: Resampled, key: str, rival: str, threshold: float
) -> StoredEstimate:
    """One model's net benefit less another's, on the rows that both score."""
    first, second = (
        _acted_on(resampled, own, as_delivered(resampled, own)) for own in (key, rival)
    )
    repeats = zip(first.risk, second.risk, np.minimum(first.weight, second.weight), strict=True)
    gains = [
        influence.net_benefit(first.y, ours, threshold, weight)
        - influence.net_benefit(first.y, theirs, threshold, weight)
        for ours, theirs, weight in repeats
    ]
    # The gain rests on the learned part alone, so it is widened as the paired AUC is.
    a, b = (replace(held_out_risks(resampled, own), weight=second.weight) for own in (key, rival))
    return StoredEstimate.of(Pooled(gains, first.patients, (a.auc - b.auc).factor).estimate(-1, 1))


def is_thinned(resampled: Resampled, key: str, own: Performance) -> bool:
    """Whether its decision curve leaves out any threshold."""
    every = curves.decision_thresholds(as_delivered(resampled, key))
    return len(own.decision.thresholds) < len(every)


def exact_decisions(resampled: Resampled, key: str) -> pd.DataFrame:
    """Its decision curve at every threshold, and each other model's beside it, for `private/`."""
    thresholds, found = curves.decision_thresholds(as_delivered(resampled, key)), {}
    for other in resampled.risks:
        own = _acted_on(resampled, other, as_delivered(resampled, other))
        found[other] = curves.decision(own, thresholds, _followed(resampled, other, own))
    table = dict(found.pop(key))
    return pd.DataFrame(table | {f"net_benefit: {k}": c.net_benefit for k, c in found.items()})


def held_out_risks(resampled: Resampled, key: str) -> HeldOutRisks:
    held, sample, final = resampled.held_out[key], resampled.sample, resampled.final.get(key)
    weight = np.where(np.isnan(held.risk), 0.0, resampled.weight)
    risk, refit = held.risk, held.refit
    if final and np.nanmin(final.risk) == np.nanmax(final.risk):
        # A final model that tells nobody apart gets no credit for folds that did.
        risk, refit = np.full(risk.shape, np.nanmin(final.risk)), None
    risk, refit = np.nan_to_num(risk, nan=0.5), None if refit is None else np.nan_to_num(refit)
    beside = resampled.parts.get(key), resampled.tabled.get(key)
    return HeldOutRisks(sample.y, risk, weight, sample.patients, resampled.splits, refit, *beside)


def as_delivered(resampled: Resampled, key: str) -> HeldOutRisks:
    """The held-out risks, spread as widely as the final model's, for judging its calibration.

    Whether risks are too extreme depends on their spread, which differs from fit to fit.
    """
    scored, standing = held_out_risks(resampled, key), resampled.held_out[key].standing
    if key not in resampled.final or standing is None:
        return scored
    risk = standing.rescaled(resampled.final[key].risk, scored.weight.sum(axis=0))
    return replace(scored, risk=np.nan_to_num(risk, nan=0.5))


def slope(scored: HeldOutRisks) -> StoredEstimate:
    repeats = zip(scored.risk, scored.weight, strict=True)
    slopes = [influence.slope(scored.y, *own) for own in repeats]
    return StoredEstimate.of(scored.pool(slopes).estimate())


def _followed(
    resampled: Resampled, key: str, scored: HeldOutRisks
) -> list[tuple[FollowUp, Floats]]:
    """Under censoring that no predictor explains, each repeat's held-out rows and their risks.

    Otherwise the positives' own curve would be biased, and the weights serve.
    """
    follow_up = resampled.sample.follow_up
    if not follow_up or resampled.sample.target.has_dependent_censoring:
        return []
    given = ~np.isnan(resampled.held_out[key].risk)
    if (~given & (scored.weight > 0)).any():  # a few blanks were filled in
        given[:] = True
    held = map(np.flatnonzero, given)
    repeats = zip(held, scored.risk, strict=True)
    return [(follow_up.subset(rows), risk[rows]) for rows, risk in repeats]


def auc(scored: HeldOutRisks) -> StoredEstimate:
    smaller_class = min(scored.count(scored.y), scored.count(1 - scored.y))
    return StoredEstimate.of(scored.auc.proportion(smaller_class))


def difference(first: HeldOutRisks, second: HeldOutRisks) -> Difference:
    """The first less the second, on the rows that both score."""
    both = np.minimum(first.weight, second.weight)
    a, b = replace(first, weight=both), replace(second, weight=both)
    brier, log_loss = (a.measure(m) - b.measure(m) for m in (influence.brier, influence.log_loss))
    return Difference(
        auc=(a.auc - b.auc).estimate(-1, 1),
        brier=brier.estimate(-1, 1),
        log_loss=log_loss.estimate(),
    )


def judge_blanks(
    resampled: Resampled,
    key: str,
    complete: Bools,
    limits: tuple[Floats, Floats],
    threshold: float | None,
) -> Blanks | None:
    """How a model does for the rows that are `complete`, and what it leaves open for the rest.

    `limits` are the least and the greatest risk of each of the others.
    """
    if complete.all():
        return None
    sample = resampled.sample
    straddling = None
    if threshold is not None:
        across = (limits[0] < threshold) & (threshold <= limits[1])
        straddling = sample.disclosure.count(across & ~complete)
    is_judged = min(sample.sides(complete)) >= TO_JUDGE and sample.disclosure.enough(~complete)
    return Blanks(
        rows=sample.disclosure.count(~complete),
        most=bool(complete.mean() < 0.5),
        straddling=straddling,
        complete=_complete(resampled, key, complete, threshold) if is_judged else None,
    )


def _complete(resampled: Resampled, key: str, rows: Bools, threshold: float | None) -> Complete:
    held, spread = (risks(resampled, key) for risks in (held_out_risks, as_delivered))
    held, spread = (replace(own, weight=own.weight * rows) for own in (held, spread))
    table = at_threshold(resampled, key, held)
    # Beside everyone's, they would tell the outcomes of the few who are not complete.
    is_shown = threshold is not None and resampled.sample.disclosure.events(rows) is not None
    return Complete(
        auc=auc(held),
        slope=slope(spread),
        sensitivity=table.sensitivity if is_shown else NOTHING,
        specificity=table.specificity if is_shown else NOTHING,
    )
