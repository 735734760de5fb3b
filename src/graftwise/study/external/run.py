"""Validate a given model on another table, and on request update it."""

from dataclasses import dataclass, replace

import numpy as np

from graftwise.analyses import subgroups
from graftwise.analyses.base import ScoredCohort
from graftwise.analyses.catalogue import Outputs, check_analyses, run_analyses
from graftwise.modelfile.card import LogisticMap
from graftwise.modelfile.development import CaseMix, UpdateMethod
from graftwise.modelfile.model import Model
from graftwise.modelfile.parameters.card import CardParameters
from graftwise.prepare.preparation import Preparation
from graftwise.settings.catalogue import MODELS
from graftwise.stats.performance import NOTHING, Performance
from graftwise.study import description as own_study
from graftwise.study.development import case_mix, fingerprint
from graftwise.study.external import description, measures
from graftwise.study.external.cohort import Assessed
from graftwise.study.external.export import delivered
from graftwise.study.external.mapping import Mapping
from graftwise.study.external.updating import Updated, update
from graftwise.study.external_findings import UPDATED, External
from graftwise.study.private import private_tables
from graftwise.study.provenance import Provenance, versions
from graftwise.study.results import ColumnFate, Findings
from graftwise.study.run import Run
from graftwise.validation import curves, totals
from graftwise.validation.blanks import judge_blanks
from graftwise.validation.engine import Resampled, unsplit
from graftwise.validation.sample import Sample
from graftwise.validation.summary import exact_decision, held_out_risks, summarise
from graftwise.validation.totals import TotalBand
from graftwise.validation.workers import Workers

ANALYSES = {"subgroups": subgroups.ANALYSIS}  # those that a mapping file can ask for


@dataclass(frozen=True)
class Request:
    model: Model
    mapping: Mapping
    how: UpdateMethod | None
    model_checksum: str
    data_checksum: str


def ranking(model: Model) -> Model:
    """The model; or, for a table without risks, a stand-in that puts patients in the same order."""
    if model.gives_risk:
        return model
    totals = model.card.possible_totals()
    scale = 4 / max(totals[-1] - totals[0], 1)
    card = model.card.with_risks(LogisticMap(-scale * (totals[0] + totals[-1]) / 2, scale))
    return model.model_copy(update={"parameters": CardParameters.of(card)})


def run_validation(request: Request, assessed: Assessed, workers: Workers) -> Run:
    """`assessed` holds the risks of `ranking(request.model)`."""
    model, cohort = request.model, assessed.cohort
    check_analyses(ANALYSES, cohort)
    policy = request.mapping.threshold
    if policy and policy.policy == "fixed" and model.gives_risk:
        model = model.model_copy(update={"threshold": policy.at})
    fixed = unsplit(cohort.sample).with_given(model.key, assessed.risk, model.threshold)
    label = f"Published {'table' if model.kind == 'score' else 'equation'}"
    labels = {model.key: label if model.source else MODELS[model.key], UPDATED: "Updated"}
    own = _performance(fixed, labels, model.key, cohort.rows.settings.seed)
    own = own if model.threshold is not None else measures.without_threshold(own)
    blanks = judge_blanks(fixed, model.key, assessed.exact, assessed.limits, model.threshold)
    own = own.model_copy(update={"blanks": blanks})
    models = {model.key: own if model.gives_risk else measures.without_risks(own)}
    updated = update(ranking(model), request.how, assessed, workers) if request.how else None
    risks = dict(fixed.risks) if model.gives_risk else {}
    if updated:
        both = updated.resampled.with_given(model.key, assessed.risk, model.threshold)
        new = _performance(both, labels, UPDATED, cohort.rows.settings.seed)
        if new.difference and not model.gives_risk:
            unknown = dict.fromkeys(("brier", "log_loss"), NOTHING)
            new = new.model_copy(update={"difference": new.difference.model_copy(update=unknown)})
        limits = updated.parameters.risks(model.columns, assessed.values, assessed.unknown)[1:3]
        blanks = judge_blanks(both, UPDATED, assessed.exact, limits, updated.threshold)
        if blanks and assessed.prediction.spanning.any():  # these limits leave out bounds' ranges
            blanks = blanks.model_copy(update={"straddling": None})
        new = new.model_copy(update={"blanks": blanks})
        models[UPDATED], risks = new, {**risks, **updated.resampled.risks}
    mix = case_mix(cohort, model.columns, assessed.values)
    scored = ScoredCohort(cohort, fixed, models, gives_risk=model.gives_risk)
    outputs = run_analyses(ANALYSES, scored)
    columns = description.column_fates(model, request.mapping, assessed)
    findings = _findings(
        replace(request, model=model), assessed, scored, outputs, columns, mix, updated
    )
    exact = _totals(model, assessed, fixed, cohort.sample.unguarded())
    private = private_tables(cohort, replace(fixed, risks=risks), columns, exact) | outputs.private
    if model.gives_risk:
        private["net-benefit"] = exact_decision(fixed, model.key)
    return Run(scored.settings, findings, delivered(model, findings, cohort, mix, updated), private)


def _performance(resampled: Resampled, labels: dict[str, str], key: str, seed: int) -> Performance:
    own = summarise(resampled, labels, next(iter(resampled.held_out)), seed)[key]
    return own.model_copy(update={"observed_expected": measures.observed_expected(resampled, key)})


def _totals(model: Model, assessed: Assessed, fixed: Resampled, sample: Sample) -> list[TotalBand]:
    if not isinstance(model.parameters, CardParameters) or not model.columns:
        return []
    scores, within = (model.card.totals(assessed.values), assessed.exact), None
    if model.gives_risk and sample.suppress_below:
        within = curves.bands(held_out_risks(fixed, model.key), sample.disclosure)[0]
    bands = totals.bands_of_totals(model.card, *scores, sample, within=within)
    return totals.with_calls(bands, model.card, scores, fixed, model.key)


def _findings(
    request: Request,
    assessed: Assessed,
    context: ScoredCohort,
    outputs: Outputs,
    columns: list[ColumnFate],
    mix: CaseMix,
    updated: Updated | None,
) -> Findings:
    model, cohort, settings = request.model, context.cohort, context.settings
    external = _external(request, assessed, context, mix, updated)
    judged = (updated.resampled, UPDATED) if updated else (context.resampled, model.key)
    warnings = description.warnings(model, assessed)
    notes = [*own_study.notes(cohort), *description.filters(model)]
    ranged, _, sentence = description.ranged(model, assessed)
    if ranged:
        many = ranged >= description.MANY * len(assessed.prediction.exact)
        (warnings if many else notes).append(sentence)
    blanks = {c.name: np.isnan(v) for c, v in zip(model.columns, assessed.values.T, strict=True)}
    if external.same_patients:
        warnings.insert(
            0,
            "This is not an external validation: the model has already learned from this very "
            "table, so these figures flatter it.",
        )
    return Findings(
        **own_study.common_findings(context, outputs, columns, blanks),
        title=settings.title or f"Validation of: {model.title}",
        use=model.use,
        design=own_study.design(cohort, *judged),
        warnings=warnings,
        notes=notes,
        totals=_totals(model, assessed, context.resampled, cohort.sample),
        provenance=Provenance(
            checksum=request.data_checksum,
            versions=versions(()),
            recipe=None,
            preparation=Preparation(),
            tuning={},
        ),
        external=external,
    )


def _external(
    request: Request,
    assessed: Assessed,
    context: ScoredCohort,
    mix: CaseMix,
    updated: Updated | None,
) -> External:
    model, sample, there = request.model, context.cohort.sample, request.model.origin.case_mix
    same_file = fingerprint(context.cohort, model.columns) in model.origin.tables
    # Two sets of filters can part one file, as into a trial and the patients outside it.
    parted = model.origin.filters and context.settings.filters and there != mix
    blanks = context.performance[model.key].blanks
    ranged, hidden, _ = description.ranged(model, assessed)
    return External(
        title=model.title,
        checksum=request.model_checksum,
        source=model.source,
        gives_risk=model.gives_risk,
        same_file=same_file,
        same_patients=same_file and not parted,
        earlier=model.performance,
        rows_there=there and there.rows,
        rate_there=there and there.rate,
        observed=measures.observed(sample),
        predicted=measures.predicted(sample, assessed.risk) if model.gives_risk else None,
        case_mix=description.compared(model, mix),
        ranged=None if hidden else ranged,
        auc_in_full=blanks.complete.auc if blanks and blanks.complete else None,
        update=updated and updated.summary,
    )
