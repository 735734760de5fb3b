"""The figures of a given model, and of its update, on another hospital's patients."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.modelfile.model import Model
from graftwise.settings.catalogue import label_of
from graftwise.stats import influence, observed_expected_at_horizon
from graftwise.stats.performance import NOTHING, Performance, StoredEstimate
from graftwise.study.external.cohort import ExternalTable
from graftwise.study.external.updating import Updated
from graftwise.study.results import UPDATED
from graftwise.study.run import unless_reversed
from graftwise.study.targets import TargetFindings
from graftwise.validation.at_threshold import at_threshold
from graftwise.validation.engine import Resampled
from graftwise.validation.intervals import Pooled
from graftwise.validation.sample import Sample
from graftwise.validation.summary import held_out_risks, judge_blanks, summarise
from graftwise.validation.tabled import Tabled


def of_given(model: Model, table: ExternalTable, fixed: Resampled) -> Performance:
    """The model as it was given. Nothing was fitted, so no interval is widened."""
    own = _performance(model, table, fixed, model.key)
    if model.threshold is None:
        own = own.without_threshold()
    blanks = judge_blanks(fixed, model.key, table.exact, table.limits, model.threshold)
    own = own.model_copy(update={"blanks": blanks})
    return own if model.gives_risk else _without_risks(own)


def of_rivals(model: Model, table: ExternalTable, every: Resampled) -> dict[str, Performance]:
    """The scores to beat, each with its differences from the given model on the rows it has."""
    if not table.rivals.values:
        return {}
    labels = {key: key for key in every.risks}
    found = summarise(every, labels, model.key, table.cohort.rows.settings.seed)
    scores = {
        label: unless_reversed(found[label].without_threshold()) for label in table.rivals.values
    }
    return {k: own if model.gives_risk else _compared_by_rank(own) for k, own in scores.items()}


def _compared_by_rank(own: Performance) -> Performance:
    """For the differences from a table that gives no risks."""
    unknown = dict.fromkeys(("brier", "log_loss"), NOTHING)
    gap = own.difference and own.difference.model_copy(update=unknown)
    return own.model_copy(update={"difference": gap})


def beside_given(model: Model, table: ExternalTable, updated: Updated, bands: Ints) -> Resampled:
    """The cross-validated update, and the given model on the same folds.

    It orders the patients as the given model does, or nearly. So it keeps to that model's `bands`.
    """
    tabled = Tabled(table.risk, bands, in_order=updated.summary.how != "refit")
    both = updated.resampled.with_given(model.key, table.risks, model.threshold)
    return replace(both, tabled={UPDATED: tabled})


def of_update(model: Model, table: ExternalTable, updated: Updated, both: Resampled) -> Performance:
    """With its differences from the given model. `both` is from `beside_given`."""
    tabled = both.tabled[UPDATED]
    own = _performance(model, table, both, UPDATED)
    own = own if model.gives_risk else _compared_by_rank(own)
    limits = updated.model.parameters.risks(model.columns, table.values, table.unknown)[1:3]
    blanks = judge_blanks(both, UPDATED, table.exact, limits, updated.model.threshold)
    if blanks and table.prediction.spanning.any():  # these limits leave out bounds' ranges
        blanks = blanks.model_copy(update={"straddling": None})
    own = own.model_copy(update={"blanks": blanks})
    return _hidden_at_threshold(own) if tabled.tells(updated.calls[None]) else own


def _hidden_at_threshold(own: Performance) -> Performance:
    at, blanks = own.at_threshold, own.blanks
    hidden = {name: NOTHING for name, value in at if isinstance(value, StoredEstimate)}
    if blanks and blanks.complete:
        rates = dict.fromkeys(("sensitivity", "specificity"), NOTHING)
        blanks = blanks.model_copy(update={"complete": blanks.complete.model_copy(update=rates)})
    return own.model_copy(update={"at_threshold": at.model_copy(update=hidden), "blanks": blanks})


def exact_threshold(updated: Updated) -> pd.DataFrame:
    """The update's figures at its threshold, for `private/`."""
    at = at_threshold(updated.resampled, UPDATED, held_out_risks(updated.resampled, UPDATED))
    return pd.DataFrame(
        {"threshold": at.threshold, "measure": name, **dict(value)}
        for name, value in at
        if isinstance(value, StoredEstimate)
    )


def _performance(model: Model, table: ExternalTable, resampled: Resampled, key: str) -> Performance:
    published = f"Published {'table' if model.kind == 'score' else 'equation'}"
    fitted = label_of(model.key, bool(model.origin.outcome.competing))
    labels = {model.key: published if model.source else fitted, UPDATED: "Updated"}
    own = summarise(resampled, labels, model.key, table.cohort.rows.settings.seed)[key]
    return own.model_copy(update={"observed_expected": _observed_expected(resampled, key)})


def at_targets(
    found: Sequence[TargetFindings], table: ExternalTable, sources: Mapping[str, Resampled]
) -> list[TargetFindings]:
    """With what a validation adds at the other targets: O/E, for the models in `sources`.

    A score whose curves were fitted to these patients is compared there only by its ranking.
    """

    def completed(own: TargetFindings) -> TargetFindings:
        models, place = dict(own.models), table.cohort.targets.index(own.name)
        for key, resampled in sources.items() if own.events is not None else ():
            ratio = _observed_expected(resampled.at(place), key)
            models[key] = models[key].model_copy(update={"observed_expected": ratio})
        for label in table.rivals.values.keys() - table.rivals.curves.keys():
            models[label] = _compared_by_rank(models[label])
        return own.model_copy(update={"models": models})

    return [own if own.main else completed(own) for own in found]


def observed(sample: Sample) -> StoredEstimate:
    if sample.prevalence:
        return StoredEstimate(estimate=sample.prevalence, low=None, high=None)
    found = Pooled([influence.mean(sample.y, sample.weights())], sample.patients, 1.0)
    return StoredEstimate.of(found.proportion(len(sample.y)))


def predicted(sample: Sample, risk: Floats) -> float:
    """The mean risk of every row, censored or not."""
    return float(np.average(risk, weights=sample.target.sampling_weights()))


def _observed_expected(resampled: Resampled, key: str) -> StoredEstimate:
    sample, risks = resampled.sample, resampled.held_out[key].risk
    if not sample.follow_up:
        ratios = [influence.log(influence.ratio(sample.y, r, sample.weights())) for r in risks]
        return StoredEstimate.of(Pooled(ratios, sample.patients, 1.0).ratio())
    if sample.target.has_dependent_censoring:
        seen = influence.log(influence.mean(sample.y, sample.weights()))
        expected = influence.log(influence.mean(risks.mean(axis=0), np.ones(len(sample.y))))
        return StoredEstimate.of(Pooled([seen - expected], sample.patients, 1.0).ratio())
    time, status, horizon = sample.follow_up
    own = observed_expected_at_horizon(
        time, status, risks.mean(axis=0), horizon, groups=sample.patients
    )
    return StoredEstimate.of(own)


def _without_risks(own: Performance) -> Performance:
    """For a table that only ranks: all but the AUC and the ROC curve would be invented."""
    scalars = ("brier", "brier_skill", "log_loss", "in_the_large", "slope", "ici")
    return own.emptied(*scalars, "observed_expected", "calibration", "decision", "risk_by_outcome")
