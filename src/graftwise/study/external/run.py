"""Validate a given model on another table, and on request update it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.analyses import grades, moments, risk_groups, subgroups, survival
from graftwise.analyses.base import Analysis, ScoredCohort
from graftwise.analyses.catalogue import check_analyses, run_analyses
from graftwise.modelfile.card import LogisticMap
from graftwise.modelfile.development import CaseMix, UpdateMethod
from graftwise.modelfile.mapping import Mapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.parameters.card import CardParameters
from graftwise.stats.performance import Performance
from graftwise.study.description import common_findings, design
from graftwise.study.external import description, groups, measures, rivals
from graftwise.study.external.cohort import ExternalTable
from graftwise.study.external.export import deliver
from graftwise.study.external.overlap import Standing, judge
from graftwise.study.external.refocus import refocused
from graftwise.study.external.scope import Scope
from graftwise.study.external.updating import update
from graftwise.study.private_tables import private_tables
from graftwise.study.provenance import Provenance, constraints, versions
from graftwise.study.results import UPDATED, ExternalFindings, Findings, LeftOut
from graftwise.study.run import Run, reversals
from graftwise.study.targets import over_targets
from graftwise.validation import curves
from graftwise.validation.engine import Resampled, unsplit
from graftwise.validation.grouping import Grouping
from graftwise.validation.summary import exact_decisions, held_out_risks
from graftwise.validation.totals import CardTotals, TotalBand
from graftwise.validation.workers import Workers

# Those that a mapping file can ask for.
ANALYSES: dict[str, Analysis[ScoredCohort, Any, Any]] = {
    "risk_groups": risk_groups.ANALYSIS,
    "moments": moments.ANALYSIS,
    "subgroups": subgroups.ANALYSIS,
    "grades": grades.ANALYSIS,
    "survival": survival.ANALYSIS,
}


@dataclass(frozen=True)
class Request:
    """What the user asked for. `how` is the update, if there is to be one."""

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


def run_validation(request: Request, table: ExternalTable, workers: Workers) -> Run:
    """`table` holds the risks of `ranking(request.model)`."""
    cohort, scope = table.cohort, table.scope
    check_analyses(ANALYSES, cohort)
    given = request.model.model_copy(update={"own_rows": request.model.own_rows.plus()})  # kept
    model = _as_judged(given, request.mapping, scope)
    grouping = groups.of_given(model, table)
    fixed = unsplit(cohort.sample).with_given(model.key, table.risks, model.threshold)
    updated = update(ranking(model), request.how, table, workers) if request.how else None
    fixed = replace(fixed, parts={model.key: groups.parts(model, table, grouping, updated)})
    bands = curves.bands(held_out_risks(fixed, model.key), cohort.sample.disclosure)[0]
    performance = {model.key: measures.of_given(model, table, fixed)}
    every = rivals.with_rivals(fixed, table.rivals, performance[model.key])
    performance |= measures.of_rivals(model, table, every)
    risks = {key: own for key, own in every.risks.items() if model.gives_risk or key != model.key}
    validated, both = design(cohort, fixed, model.key), None
    if updated:
        both = measures.beside_given(model, table, updated, bands)
        performance[UPDATED] = measures.of_update(model, table, updated, both)
        risks |= updated.resampled.risks
        validated = design(cohort, updated.resampled, UPDATED)
    scored = ScoredCohort(
        cohort, fixed, performance, gives_risk=model.gives_risk, given=grouping, inputs=table.inputs
    )
    outputs = run_analyses(ANALYSES, scored)

    mix, ranged = description.mix_here(model, table), description.ranged(model, table)
    standing = judge(model, table, mix, request.mapping.new_patients)
    external = _external(request, model, table, performance[model.key], mix, ranged, standing)
    compared = rivals.compared(model, every, table.rivals, scored.settings.beat)
    turned, wrong_way = reversals(scored)
    columns = description.column_summaries(model, request.mapping, table)
    blanks = {c.name: np.isnan(v) for c, v in zip(model.columns, table.values.T, strict=True)}
    card, totals = _card(model, table), _totals(model, table, fixed, grouping, bands)
    over = over_targets(replace(scored, resampled=every), card, totals, workers, both)
    sources = {model.key: fixed} | ({UPDATED: both} if both else {})
    over["targets"] = measures.at_targets(over["targets"], table, sources)
    unsaid = [*standing.warnings, *description.not_judged(given, scope)]
    findings = Findings(
        **common_findings(scored, outputs, columns, blanks),
        **over,
        title=scored.settings.title or f"Validation of: {model.title}",
        use=description.judged_use(model, scope),
        design=validated,
        warnings=[
            *unsaid,
            *(description.uninformed(model, updated.summary) if updated else ()),
            *description.warnings(model, cohort, ranged),
            *wrong_way,
        ],
        notes=[*description.validation_notes(model, cohort, ranged), *table.rivals.notes],
        reversals=turned,
        totals=totals,
        provenance=Provenance(
            checksum=request.data_checksum,
            versions=versions(()),
            constraints=constraints(cohort, {}),
        ),
        external=external.model_copy(
            update={"scores": compared, "update": updated and updated.summary}
        ),
    )
    exact = _totals(model, table, fixed, grouping, None)
    private = private_tables(cohort, replace(fixed, risks=risks), columns, exact, card)
    private |= outputs.private
    if model.gives_risk:
        private["net-benefit"] = exact_decisions(every, model.key)
    if updated:
        private["updated-threshold"] = measures.exact_threshold(updated)
        private["updated-net-benefit"] = exact_decisions(updated.resampled, UPDATED)
    if standing.own is not None:
        private["own-patients"] = pd.DataFrame({"row": np.sort(cohort.rows.numbers[standing.own])})
    delivered = deliver(model, findings, table, mix, standing, updated, unsaid)
    if delivered is not model:
        kept = groups.to_deliver(model, table, grouping, updated, bands)
        delivered = Model(**dict(delivered) | {"groups": kept})
    return Run(scored.settings, findings, delivered, private)


def _as_judged(model: Model, mapping: Mapping, scope: Scope) -> Model:
    """With the mapping's threshold and groups, and a main target that the table can speak to."""
    policy = mapping.threshold
    if policy or mapping.groups:  # they are stated for the target that was asked for
        model = refocused(model, scope.asked)
    if policy and policy.policy == "fixed" and model.gives_risk:
        model = model.model_copy(update={"threshold": policy.at})
    return refocused(groups.with_stated(model, mapping.groups), next(iter(scope.names), None))


def _card(model: Model, table: ExternalTable) -> CardTotals | None:
    return groups.card_totals(model, table) if model.columns else None


def _totals(
    model: Model,
    table: ExternalTable,
    fixed: Resampled,
    grouping: Grouping | None,
    bands: Ints | None,
) -> list[TotalBand]:
    """Within the `bands` in which the risks are shown. Without them, each total, for `private/`."""
    if not (totals := _card(model, table)):
        return []
    if bands is None:
        return totals.with_calls(totals.bands(fixed.sample.unguarded()), fixed, model.key)
    limits, within = grouping.shown_limits if grouping else [], bands if model.gives_risk else None
    found = totals.bands(fixed.sample, model.threshold, limits, bands, within)
    return totals.kept_within(bands).with_calls(found, fixed, model.key)


def _external(
    request: Request,
    model: Model,
    table: ExternalTable,
    own: Performance,
    mix: CaseMix,
    ranged: description.RangedRows,
    standing: Standing,
) -> ExternalFindings:
    cohort, scope = table.cohort, table.scope
    there, fair = model.origin.case_mix, model.fair_figures
    # Its own cohort's counts are those of one target.
    counts = there if there and (not model.targets or there.main == mix.main) else None
    return ExternalFindings(
        title=model.title,
        checksum=request.model_checksum,
        source=model.source,
        gives_risk=model.gives_risk,
        same_file=standing.same_file,
        same_patients=standing.overlap == "some",
        overlap=standing.overlap,
        grounds=standing.grounds,
        earlier=fair if fair and fair.auc.estimate is not None else None,
        inherited=model.figures_are_inherited,
        rows_there=there and there.rows,
        rate_there=counts.rate if counts else there and there.rates.get(mix.main or ""),
        patients_there=there and there.patients,
        events_there=counts and counts.events,
        follow_up_there=counts and counts.follow_up,
        risks=description.compared_risks(model, table, mix),
        main=next(iter(scope.names), None),
        left_out=[LeftOut(name=name, reason=why) for name, why in scope.left_out.items()],
        follow_up=mix.follow_up,
        observed=measures.observed(cohort.sample),
        predicted=measures.predicted(cohort.sample, table.risk) if model.gives_risk else None,
        case_mix=description.compared(model, mix),
        ranged=ranged.rows,
        auc_in_full=own.blanks.complete.auc if own.blanks and own.blanks.complete else None,
        update=None,
    )
