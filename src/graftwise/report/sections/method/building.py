"""The methods' sentences on how the models were built, and what the study laid down for them."""

import re
from collections.abc import Iterator
from typing import Any

from graftwise._words import toml_value
from graftwise.analyses import stable, symbolic
from graftwise.prepare.variables import ENOUGH
from graftwise.report import phrases, prose
from graftwise.report.prose import WORDS
from graftwise.report.sections.comparison import how_scored
from graftwise.study.results import Findings

PRIOR = (
    "Each model was fitted to the sample as drawn, and its log-odds were then shifted by the "
    "difference between the log-odds of the stated prevalence and of its training patients' share "
    "of events."
)
_TUNED = re.compile(r"Of (\d+ settings?), (.*?) chose (.*?)\.(?= |$)")  # as results.json has it
_UNBALANCED = "No records were resampled or synthesised to balance the outcome."


def development(findings: Findings) -> Iterator[str]:
    own, key = findings.provenance, findings.delivered
    options = dict(own.constraints.options.get(key, {}))
    yield f"We developed {prose.cited(findings, key)}."
    if ladder := key == "score" and own.constraints.outcome.joint:
        yield WORDS["card"][ladder]
    if start := options.pop("start_from", None):
        yield WORDS["card"]["added"].format(score=findings.label(start))
    elif key == "score":
        yield from _search(findings, options)
    elif how := WORDS["building"].get(prose.kind(findings, key)):
        yield how
    if ladder:
        yield WORDS["card"][f"lines_{ladder}"]
    yield from _recipe(findings.analyses.get(key))
    if tuned := own.tuning.get(key):
        yield _TUNED.sub(r"It was tuned over \1 by \2 (\3).", tuned)
    yield from _constraints(findings, options)
    yield from _screening(findings)
    yield PRIOR if findings.prevalence else _UNBALANCED
    if own.recipe and findings.design.effort == "default":
        yield "Searches were smaller than in the papers that describe them."


def _search(findings: Findings, options: dict[str, Any]) -> Iterator[str]:
    """How a card is searched for. It takes from `options` those that it has spoken of."""
    words = WORDS["card"]
    if findings.format == 1:
        yield words["format_1"]
        return
    yield words["smoothing"]
    if isinstance(expects := options.get("expectations", True), bool):
        options.pop("expectations", None)
    yield words["expected" if expects else "trends"]
    yield words["subsets"]
    if not options.get("max_variables"):
        yield words["shortest"]
    yield words["points"]
    if not findings.provenance.constraints.outcome.joint:
        yield words["line"]


def _recipe(result: object) -> Iterator[str]:
    """What the analysis of the same name knows of how its model was built."""
    if isinstance(result, symbolic.Result):
        yield (
            f"Genetic programming evolved {result.search.population:,} equations for up to "
            f"{result.search.generations:,} generations."
        )
        if result.used == "short":
            most = f", up to a limit of {result.max_terms}" if result.max_terms else ""
            yield (
                "The best was shortened by dropping its weakest rule in turn and refitting whole "
                f"points; we kept the fewest rules within {result.slack:g} of the best AUC in "
                f"inner cross-validation{most}."
            )
        yield "Its scale was multiplied by an out-of-fold estimate of the calibration slope."
    if isinstance(result, stable.Result) and result.shrinkage is not None:
        yield (
            "To allow for selection as well as fitting, the coefficients were multiplied by a "
            f"uniform shrinkage factor ({phrases.number(result.shrinkage)}), estimated from the "
            "calibration slope in patients who had no part in either; the intercept was then "
            "re-estimated."
        )


def _constraints(findings: Findings, given: dict[str, Any]) -> Iterator[str]:
    """Every keyword is stated: in a sentence of its own if it has one, or else as it was set."""
    options = {key: value for key, value in given.items() if value is not None}
    units = {column.name: column.unit or "" for column in findings.columns}

    def named(name: str) -> str:
        return prose.variable(findings, name)

    def values(name: str, numbers: Any, between: str) -> str:
        listed = numbers if isinstance(numbers, list) else [numbers]
        words = between.join("no limit" if n is None else phrases.exact(n) for n in listed)
        return f"{named(name)} ({f'{words} {units.get(name, str())}'.strip()})"

    if required := options.pop("required", None):
        names = [required] if isinstance(required, str) else required
        yield f"We required the {findings.noun} to include {phrases.series(map(named, names))}."
    if directions := options.pop("directions", None):
        rising = [name for name, way in directions.items() if way in ("up", 1)]
        falling = [name for name in directions if name not in rising]
        ways = [
            f"not to {verb} with increasing {phrases.series(map(named, names))}"
            for verb, names in (("fall", rising), ("rise", falling))
            if names
        ]
        yield f"We constrained risk {', and '.join(ways)}."
    if cuts := options.pop("cut_points", None):
        fixed = phrases.series(values(name, at, ", ") for name, at in cuts.items())
        yield f"We specified the only cut-points to be considered for {fixed}."
    if ranges := options.pop("reference_ranges", None):
        fixed = phrases.series(values(name, at, " to ") for name, at in ranges.items())
        yield f"We specified reference ranges for {fixed}."
    for key in [key for key in options if key in WORDS["options"]]:
        yield WORDS["options"][key].format(options.pop(key))
    if options:
        yield f"Its other settings were {_as_written(options)}."


def _as_written(options: dict[str, Any]) -> str:
    return phrases.series(f"{key} = {toml_value(value)}" for key, value in options.items())


def _screening(findings: Findings) -> Iterator[str]:
    plan, screens = findings.provenance.preparation, []
    if plan.max_missing is not None:
        screens.append(f"over {100 * plan.max_missing:g}% of their values were missing")
    if plan.min_prevalence:
        screens.append(f"under {100 * plan.min_prevalence:g}% differed from the commonest value")
    if screens:
        yield f"Predictors were screened out if {' or '.join(screens)}."
    if plan.max_missing is not None and "top-forest" in findings.models:
        exempt = prose.model(findings, "top-forest")
        yield f"The limit on missing values did not apply to the {exempt}."


def comparators(findings: Findings) -> Iterator[str]:
    own = findings.provenance.constraints
    if not findings.rivals():
        return
    others = [k for k in findings.models if k != findings.delivered and k not in findings.existing]
    given = findings.external.scores if findings.external else {}
    formulas = own.beat | {label: score.formula for label, score in given.items()}
    if scores := [
        f"{label} ({prose.obtained(formulas[label])})" if label in formulas else label
        for label in findings.existing
    ]:
        noun = "score" if len(scores) == 1 else "scores"
        yield f"We compared it with the existing {noun} {phrases.series(scores)}."
        if findings.external:
            yield from how_scored(findings)
            return
        yield (
            "An existing score was converted to risks by logistic regression within each training "
            "set, and was compared in the patients who had it."
        )
    if others and not findings.external:
        kinds = phrases.series(prose.cited(findings, key) for key in others)
        yield f"{'We also' if scores else 'For comparison, we'} fitted {kinds} to the same splits."
        for key in others:
            if how := WORDS["comparing"].get(key):
                yield how
            shared = own.options.get(findings.delivered, {})
            if rest := {k: v for k, v in own.options.get(key, {}).items() if shared.get(k) != v}:
                yield f"The {prose.model(findings, key)} had the settings {_as_written(rest)}."
    yield "Differences in performance were paired."


def blanks(findings: Findings) -> Iterator[str]:
    plan, cards = findings.provenance.preparation, {"score", "symbolic"} & findings.models.keys()
    offered = [column for column in findings.columns if not column.left_out]
    if all(column.missing == 0 for column in offered):
        yield "No candidate predictor had missing values."
        return
    common = f"at least {ENOUGH} training patients lacked the value"
    ending = ""
    if findings.format == 1:  # then every common blank was scored
        ending = ", with an indicator where they were common" if plan.impute == "median" else ""
        if cards:
            yield (
                f"A score gave a missing value points of its own where {common}, and otherwise, in "
                "validation, the typical patient's points."
            )
    else:
        scored = [prose.variable(findings, c.name) for c in offered if plan.scores_blank(c.name)]
        if scored:
            yield (
                f"Missingness was allowed to act as a predictor only for {phrases.series(scored)}, "
                f"and only where {common}."
            )
        else:
            yield "Missingness was not used as a predictor."
        if cards:
            yield (
                f"In validation, a score gave {'any other' if scored else 'a'} missing value the "
                "mean points of the training patients who had the value."
            )
        if "score" in cards and not findings.gain:
            yield "The search for the points score favoured predictors that most patients had."
    if findings.models.keys() - {*cards, *findings.existing}:
        start = "For the other models, missing" if cards else "Missing"
        if plan.imputations > 1:
            ending = f", and the risks from {plan.imputations} imputations were averaged{ending}"
        yield f"{start} values were imputed by {WORDS['imputation'][plan.impute]}{ending}."
        for key in ("cox", "proportional-odds") if plan.imputations > 1 else ():
            if key in findings.models:
                yield f"The {prose.model(findings, key)} used the expected values instead."
