"""What a study tells its estimators of the columns, whether they see all of them or some."""

from collections.abc import Collection
from typing import Any

from graftwise.clinical import match_analyte
from graftwise.clinical.expectations import Expectation, expectation, expected_of
from graftwise.intake.cohort import Cohort
from graftwise.prepare.preparation import Preparation

_BY_COLUMN = ("directions", "cut_points", "required", "reference_ranges")


def model_options(cohort: Cohort) -> dict[str, Any]:
    """What the study tells any estimator that has a keyword of that name."""
    settings = cohort.rows.settings
    own = {name: c for name, c in settings.columns.items() if name in cohort.sample.frame}
    usual = {name: m.analyte.reference(m.unit) for name, m in cohort.analytes.items() if m.unit}
    stable = {
        *settings.prepare.stable,
        *(n for n, m in cohort.analytes.items() if m.analyte.stable),
    }
    scored = tuple(name for name in map(str, cohort.sample.frame) if settings.scores_blank(name))
    resolved = {"stable": tuple(sorted(stable)), "scored_blanks": scored}
    return {
        "preparation": settings.prepare.model_copy(update=resolved),
        "effort": settings.effort,
        "censoring": settings.validation.censoring,
        "moment": settings.data.moment,
        "directions": {name: c.direction for name, c in own.items() if c.direction},
        "cut_points": {name: c.cut_points for name, c in own.items() if c.cut_points},
        "required": [name for name, c in own.items() if c.required],
        "expectations": {name: _expected(cohort, name) for name in map(str, cohort.sample.frame)},
        "reference_ranges": {name: limits for name, limits in usual.items() if limits}
        | {name: c.reference for name, c in own.items() if c.reference},
    }


def _expected(cohort: Cohort, name: str) -> Expectation:
    """A column's values have a say here: one that cannot be the analyte it is named for is none."""
    own, record = cohort.rows.settings.column(name), cohort.table.records.get(name)
    limits: tuple[float | None, ...] | None = own.reference
    if measure := cohort.analytes.get(name):
        found = expected_of(measure.analyte.key)
        if unit := measure.unit or (len(measure.likely) == 1 and measure.likely[0]):
            limits = limits or measure.analyte.reference(unit)
    else:
        label = own.label or (record.label if record else None)
        is_other = own.analyte is False or match_analyte(name, label)
        found = Expectation() if is_other else expectation(name, label)
    return found._replace(limits=tuple(limit for limit in limits or () if limit is not None))


def narrowed(model: Any, names: Collection[str]) -> Any:
    """An unfitted copy whose options speak of no column but these."""
    from sklearn.base import clone

    own = clone(model)
    for option, given in model.get_params().items():
        if option in _BY_COLUMN and given:
            kept = [name for name in names if name in given]
            value = {name: given[name] for name in kept} if isinstance(given, dict) else kept
            own.set_params(**{option: value})
        elif option == "preparation" and given:
            asked = Preparation.checked(given, option)
            scored = tuple(filter(asked.scores_blank, names))
            own.set_params(preparation=asked.model_copy(update={"scored_blanks": scored}))
    return own
