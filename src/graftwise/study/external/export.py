"""The model file of a validation: the given model with its new figures, or its update."""

from collections.abc import Sequence
from typing import Any, TypeVar

from graftwise.intake.estimand import among
from graftwise.modelfile.development import CaseMix, Development, Fingerprint, Parent
from graftwise.modelfile.model import Model
from graftwise.modelfile.validated import TargetFigures, Validated
from graftwise.stats.claims import Rival, Status
from graftwise.study.description import use
from graftwise.study.export import development, validated
from graftwise.study.external.cohort import ExternalTable
from graftwise.study.external.overlap import Standing
from graftwise.study.external.rivals import after_update
from graftwise.study.external.updating import Updated
from graftwise.study.fingerprints import VARIED, cohort_rows, of_table
from graftwise.study.results import UPDATED, Findings

_BUILT = "When it was built: "
FiguresT = TypeVar("FiguresT", Validated, TargetFigures)
_METHODS = {
    "none": "external validation of the unchanged model",
    "some": "applying the unchanged model to patients whom it had learned from",
    "unknown": "applying the unchanged model to patients whom it may or may not have seen",
}


def deliver(
    model: Model,
    findings: Findings,
    table: ExternalTable,
    mix: CaseMix,
    standing: Standing,
    updated: Updated | None,
    unsaid: Sequence[str],
) -> Model:
    """It is `model` itself if that has figures which these patients cannot improve on.

    `unsaid` are the warnings that are only for the report.
    """
    assert findings.external
    earlier = (*model.earlier, *filter(None, [model.performance]))
    if standing.overlap == "some" and earlier and not updated:
        return model
    origin = model.origin
    if origin.developed_on == "other patients":  # that was said of this table, and not of the next
        origin = origin.model_copy(update={"developed_on": None})
    changes: dict[str, Any] = {
        "format": findings.format,
        "graftwise": findings.graftwise,
        "simulated": model.simulated or findings.simulated,
        "performance": _figures(model, findings, table, standing, updated, unsaid),
        "earlier": earlier,
        "origin": origin,
    }
    if not updated:
        return model.model_copy(update=changes)
    cohort = table.cohort
    settings, own_use = cohort.rows.settings, use(cohort)
    population = settings.use.population or _population(model, findings.patients)
    stated = {
        "population": population + among(findings.prevalence),
        "moment": settings.use.moment or model.use.moment,
        "horizon": own_use.horizon
        if settings.use.horizon or settings.outcome.main_horizon
        else model.use.horizon,
    }
    if model.targets:  # it keeps them all, whichever of them these patients informed
        stated |= {"outcome": model.use.outcome, "horizon": model.use.horizon}
    changes |= {
        "title": f"{model.title.removesuffix(' (updated)')} (updated)",
        "parent": Parent(
            checksum=findings.external.checksum, title=model.title, how=updated.summary.how
        ),
        "use": own_use.model_copy(update=stated),
        "parameters": updated.model.parameters,
        "targets": updated.model.targets,
        "groups": None,  # its parent's may not suit it
        "threshold": updated.model.threshold,
        "origin": _updated_origin(model, origin, table, mix),
        "own_rows": model.own_rows.plus(cohort_rows(cohort, model.columns)),
    }
    return Model(**dict(model) | changes)


def _figures(
    model: Model,
    findings: Findings,
    table: ExternalTable,
    standing: Standing,
    updated: Updated | None,
    unsaid: Sequence[str],
) -> Validated:
    figures, overlap = validated(findings, UPDATED if updated else model.key), standing.overlap
    warnings = [line for line in figures.warnings if line not in unsaid]
    # A doubt about how it was built, such as a likely leak, outlasts any validation.
    first = (*model.earlier, model.performance)[0]
    built = first.warnings if first and first.of_a_fit else []
    method = figures.method.replace("the whole procedure", "the update")
    # On its own patients, even noise would show a signal.
    doubted = overlap != "none" and model.fair_figures and not model.fair_figures.signal
    said: dict[str, Any] = {
        "method": method if updated else _METHODS[overlap],
        "external": overlap == "none" and not updated,
        "overlap": overlap,
        "signal": figures.signal and not doubted,
        "warnings": [
            *([standing.grounds] if overlap == "some" else []),
            *warnings,
            *(_BUILT + line for line in built),
        ],
    }
    if updated and updated.summary.how != "refit":
        before = validated(findings, model.key)
        rivals = {own.name: own.outdone_by for own in before.targets}
        targets = tuple(_still_outranked(own, rivals[own.name]) for own in figures.targets)
        figures = _still_outranked(figures, before.outdone_by).model_copy(
            update={"targets": targets}
        )
    if table.scope.names:
        said["targets"] = _by_target(figures, table)
    return figures.model_copy(update=said)


def _still_outranked(figures: FiguresT, rival: Rival | None) -> FiguresT:
    """A new intercept or slope leaves the ranking as it was, and so a rival's lead in it."""
    ahead = rival and rival.ranking is Status.WORSE
    return figures.model_copy(update={"outdone_by": rival}) if ahead else figures


def _by_target(figures: Validated, table: ExternalTable) -> tuple[TargetFigures, ...]:
    """Under the model's names for them. The table may have had another unit, or other words."""
    names = table.scope.names
    if len(names) == 1:
        shared = TargetFigures.model_fields.keys() - {"name", "outdone_by"}
        return (TargetFigures(name=names[0], **{key: getattr(figures, key) for key in shared}),)
    ours = dict(zip(table.cohort.targets, names, strict=True))
    return tuple(own.model_copy(update={"name": ours[own.name]}) for own in figures.targets)


def _updated_origin(
    model: Model, origin: Development, table: ExternalTable, mix: CaseMix
) -> Development:
    new = development(table.cohort, model.columns, mix)
    whole = of_table(table.everyone, model.columns, VARIED)  # under the model's names
    own = [known.model_copy(update={"table": whole}) for known in new.fingerprints()]
    # A blank fingerprint stands for the unknown patients behind a typed model.
    tables = (*(origin.fingerprints() or [Fingerprint()]), *own)
    changes = {
        "case_mix": mix,
        "tables": tuple(dict.fromkeys(tables)),
        "described": [column for column in origin.described if column.name in mix.columns],
        "scores": after_update(model, table.cohort, table.rivals, table.scope.names),
        "developed_on": origin.developed_on,
        "definition": origin.definition,
        "meanings": origin.meanings,
        "repeated_rows": origin.repeated_rows,
    }
    if model.targets and not table.cohort.targets:  # which target its yes or no was
        (name,), scope = table.scope.names, table.scope
        stated = {"horizon": name.at / scope.per_unit} if model.targets.unit else {"main": name.key}
        changes["outcome"] = new.outcome.model_copy(update=stated)
    return Development(**dict(new) | changes)


def _population(model: Model, patients: int) -> str:
    """Whom the parent was for, if its study said, and these patients in place of its own."""
    whom = model.use.population.removesuffix(among(model.origin.outcome.prevalence))
    these = f"like the {patients:,} it was updated on"
    if whom.startswith(("Patients like the ", "Not stated")):
        return f"Patients {these}"
    return f"{whom.partition(', like the ')[0]}, {these}"
