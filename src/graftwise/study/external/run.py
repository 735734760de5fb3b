"""Validate a given model on another table, and on request update it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from graftwise._types import Ints
from graftwise.analyses import risk_groups, subgroups, survival
from graftwise.analyses.base import Analysis, ScoredCohort
from graftwise.analyses.catalogue import check_analyses, run_analyses
from graftwise.intake.cohort import Cohort
from graftwise.intake.estimand import among
from graftwise.modelfile.card import LogisticMap
from graftwise.modelfile.development import CaseMix, Parent, UpdateMethod
from graftwise.modelfile.mapping import Mapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.parameters.card import CardParameters
from graftwise.stats.performance import Performance
from graftwise.study.description import common_findings, design, use
from graftwise.study.export import case_mix, development, fingerprint, validated
from graftwise.study.external import description, groups, measures
from graftwise.study.external.cohort import ExternalTable
from graftwise.study.external.updating import Updated, update
from graftwise.study.provenance import Provenance, constraints, versions
from graftwise.study.results import UPDATED, ExternalFindings, Findings
from graftwise.study.run import Run, private_tables
from graftwise.validation import curves
from graftwise.validation.engine import Resampled, unsplit
from graftwise.validation.grouping import Grouping
from graftwise.validation.summary import exact_decision, held_out_risks
from graftwise.validation.totals import CardTotals, TotalBand
from graftwise.validation.workers import Workers

# Those that a mapping file can ask for.
ANALYSES: dict[str, Analysis[ScoredCohort, Any, Any]] = {
    "risk_groups": risk_groups.ANALYSIS,
    "subgroups": subgroups.ANALYSIS,
    "survival": survival.ANALYSIS,
}
_BUILT = "When it was built: "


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
    model, cohort, policy = request.model, table.cohort, request.mapping.threshold
    check_analyses(ANALYSES, cohort)
    if policy and policy.policy == "fixed" and model.gives_risk:
        model = model.model_copy(update={"threshold": policy.at})
    grouping = groups.of_given(model := groups.with_stated(model, request.mapping.groups), table)
    fixed = unsplit(cohort.sample).with_given(model.key, table.risk, model.threshold)
    fixed = replace(fixed, parts={model.key: groups.parts(model, table, grouping)})
    bands = curves.bands(held_out_risks(fixed, model.key), cohort.sample.disclosure)[0]
    performance = {model.key: measures.of_given(model, table, fixed)}
    risks = dict(fixed.risks) if model.gives_risk else {}
    updated, validated = None, design(cohort, fixed, model.key)
    if request.how:
        updated = update(ranking(model), request.how, table, workers)
        performance[UPDATED] = measures.of_update(model, table, updated)
        risks |= updated.resampled.risks
        validated = design(cohort, updated.resampled, UPDATED)
    scored = ScoredCohort(cohort, fixed, performance, gives_risk=model.gives_risk, given=grouping)
    outputs = run_analyses(ANALYSES, scored)

    mix, ranged = case_mix(cohort, model.columns, table.values), description.ranged(model, table)
    external = _external(request, table, performance[model.key], mix, ranged, updated)
    columns = description.column_summaries(model, request.mapping, table)
    blanks = {c.name: np.isnan(v) for c, v in zip(model.columns, table.values.T, strict=True)}
    findings = Findings(
        **common_findings(scored, outputs, columns, blanks),
        title=scored.settings.title or f"Validation of: {model.title}",
        use=model.use,
        design=validated,
        warnings=description.warnings(model, cohort, ranged, external.same_patients),
        notes=description.validation_notes(model, cohort, ranged),
        totals=_totals(model, table, fixed, grouping, bands),
        provenance=Provenance(
            checksum=request.data_checksum,
            versions=versions(()),
            constraints=constraints(cohort, {}),
        ),
        external=external,
    )
    exact = _totals(model, table, fixed, grouping, None)
    private = private_tables(cohort, replace(fixed, risks=risks), columns, exact) | outputs.private
    if model.gives_risk:
        private["net-benefit"] = exact_decision(fixed, model.key)
    delivered = _delivered(model, findings, cohort, mix, updated)
    if delivered is not model:
        kept = groups.to_deliver(model, table, grouping, updated, bands)
        delivered = Model(**dict(delivered) | {"groups": kept})
    return Run(scored.settings, findings, delivered, private)


def _totals(
    model: Model,
    table: ExternalTable,
    fixed: Resampled,
    grouping: Grouping | None,
    bands: Ints | None,
) -> list[TotalBand]:
    """Within the `bands` in which the risks are shown. Without them, each total, for `private/`."""
    if not isinstance(model.parameters, CardParameters) or not model.columns:
        return []
    totals = CardTotals(model.card, model.card.totals(table.values), table.exact)
    if bands is None:
        return totals.with_calls(totals.bands(fixed.sample.unguarded()), fixed, model.key)
    limits, within = grouping.shown_limits if grouping else [], bands if model.gives_risk else None
    found = totals.bands(fixed.sample, model.threshold, limits, bands, within)
    return totals.with_calls(found, fixed, model.key)


def _external(
    request: Request,
    table: ExternalTable,
    own: Performance,
    mix: CaseMix,
    ranged: description.RangedRows,
    updated: Updated | None,
) -> ExternalFindings:
    model, cohort, there = request.model, table.cohort, request.model.origin.case_mix
    same_file = fingerprint(cohort, model.columns) in model.origin.tables
    # Two sets of filters can part one file, as into a trial and the patients outside it.
    parted = model.origin.filters and cohort.rows.settings.filters and there != mix
    return ExternalFindings(
        title=model.title,
        checksum=request.model_checksum,
        source=model.source,
        gives_risk=model.gives_risk,
        same_file=same_file,
        same_patients=same_file and not parted,
        earlier=model.performance,
        rows_there=there and there.rows,
        rate_there=there and there.rate,
        observed=measures.observed(cohort.sample),
        predicted=measures.predicted(cohort.sample, table.risk) if model.gives_risk else None,
        case_mix=description.compared(model, mix),
        ranged=ranged.rows,
        auc_in_full=own.blanks.complete.auc if own.blanks and own.blanks.complete else None,
        update=updated and updated.summary,
    )


def _delivered(
    model: Model, findings: Findings, cohort: Cohort, mix: CaseMix, updated: Updated | None
) -> Model:
    """The model file of a validation: the given model with its new figures, or its update."""
    assert findings.external
    own, earlier = findings.external, (*model.earlier, *filter(None, [model.performance]))
    # A doubt about how it was built, such as a likely leak, outlasts any validation.
    built = [_BUILT + line for line in earlier[0].warnings] if earlier and not model.source else []
    figures = validated(findings, UPDATED if updated else model.key)
    changes: dict[str, Any] = {
        "format": findings.format,
        "graftwise": findings.graftwise,
        "simulated": model.simulated or findings.simulated,
        "earlier": earlier,
    }
    said: dict[str, object] = {"warnings": [*findings.warnings, *built]}
    if not updated:
        if own.same_patients and model.performance:
            return model  # it keeps its honest figures
        said |= {"method": "external validation of the unchanged model", "external": True}
        return model.model_copy(update=changes | {"performance": figures.model_copy(update=said)})
    method = figures.method.replace("the whole procedure", "the update")
    settings, own_use = cohort.rows.settings, use(cohort)
    population = settings.use.population or _population(model, findings.patients)
    stated = {
        "population": population + among(findings.prevalence),
        "moment": settings.use.moment or model.use.moment,
        "horizon": own_use.horizon
        if settings.use.horizon or settings.outcome.horizon
        else model.use.horizon,
    }
    changes |= {
        "title": f"{model.title.removesuffix(' (updated)')} (updated)",
        "parent": Parent(checksum=own.checksum, title=model.title, how=updated.summary.how),
        "use": own_use.model_copy(update=stated),
        "parameters": updated.parameters,
        "groups": None,  # its parent's may not suit it
        "threshold": updated.threshold,
        "performance": figures.model_copy(update=said | {"method": method}),
        "origin": development(cohort, model.columns, mix, model.origin.tables),
    }
    return Model(**dict(model) | changes)


def _population(model: Model, patients: int) -> str:
    """Whom the parent was for, if its study said, and these patients in place of its own."""
    whom = model.use.population.removesuffix(among(model.origin.outcome.prevalence))
    these = f"like the {patients:,} it was updated on"
    if whom.startswith(("Patients like the ", "Not stated")):
        return f"Patients {these}"
    return f"{whom.partition(', like the ')[0]}, {these}"
