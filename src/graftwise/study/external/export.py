"""The model file of a validation: the given model with its new figures, or its update."""

from typing import Any

from graftwise.intake.cohort import Cohort
from graftwise.modelfile.development import CaseMix, Parent
from graftwise.modelfile.model import Model
from graftwise.study import description
from graftwise.study.development import development
from graftwise.study.export import validated
from graftwise.study.external.updating import Updated
from graftwise.study.results import UPDATED, Findings

_BUILT = "When it was built: "


def delivered(
    model: Model, findings: Findings, cohort: Cohort, mix: CaseMix, updated: Updated | None
) -> Model:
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
    settings, use = cohort.rows.settings, description.use(cohort)
    population = settings.use.population or _population(model, findings.patients)
    stated = {
        "population": population + description.among(findings.prevalence),
        "moment": settings.use.moment or model.use.moment,
        "horizon": use.horizon
        if settings.use.horizon or settings.outcome.horizon
        else model.use.horizon,
    }
    changes |= {
        "title": f"{model.title.removesuffix(' (updated)')} (updated)",
        "parent": Parent(checksum=own.checksum, title=model.title, how=updated.summary.how),
        "use": use.model_copy(update=stated),
        "parameters": updated.parameters,
        "threshold": updated.threshold,
        "performance": figures.model_copy(update=said | {"method": method}),
        "origin": development(cohort, model.columns, mix, model.origin.tables),
    }
    return Model(**dict(model) | changes)


def _population(model: Model, patients: int) -> str:
    """Whom the parent was for, if its study said, and these patients in place of its own."""
    whom = model.use.population.removesuffix(description.among(model.origin.outcome.prevalence))
    these = f"like the {patients:,} it was updated on"
    if whom.startswith(("Patients like the ", "Not stated")):
        return f"Patients {these}"
    return f"{whom.partition(', like the ')[0]}, {these}"
