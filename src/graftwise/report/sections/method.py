"""A methods paragraph for the manuscript, written from what ran."""

from collections.abc import Iterator

from graftwise.analyses.catalogue import ANALYSES
from graftwise.prepare.variables import ENOUGH
from graftwise.report import hidden, phrases
from graftwise.report.document import Blocks, Text, titled
from graftwise.study.results import ExternalFindings, Findings

_MODELS = {
    "score": "a points score, whose rules were searched for to reproduce a shrunken additive "
    "model and a random forest (or the outcomes themselves, if a few rules explained them "
    "decisively better), and then given whole points",
    "symbolic": "an additive equation of threshold rules, found by genetic programming",
    "stable": "logistic regression on the features that backward elimination kept stably over "
    "repeated splits",
    "pareto": "a sigmoid network evolved for cross-entropy and minimum sensitivity",
}
_IMPUTATION = {
    "median": "the training median",
    "shapiro": "the training mean or median, as the Shapiro-Wilk test chose, or the mode",
    "chained": "chained equations that did not use the outcome",
    "neighbours": "chained equations with predictive mean matching, without the outcome",
}
_CARRIED = (
    "For sensitivity, specificity and predictive values, each fold called the same share of "
    "patients positive as the final model does at its threshold. For calibration, each fold's "
    "log-odds were rescaled to the final model's mean and standard deviation."
)
_PRIOR = (
    "Each fit was to the sample as drawn, and its log-odds were then shifted by the difference "
    "between the log-odds of the stated prevalence and of its training patients' share of events."
)
_WEIGHTED = (
    "The sample was a case-control one, and was weighted to that prevalence in every measure."
)
_UNBALANCED = (
    "No records were resampled or synthesised to balance the outcome, and risks refer to its real "
    "frequency."
)
_UPDATES = {
    "intercept": "re-estimating its intercept by maximum likelihood",
    "slope": "logistic regression on its log-odds or total, for a new intercept and slope",
    "refit": "re-estimating its own terms, with a ridge penalty towards their recalibrated values "
    "that was chosen by marginal likelihood",
}


@titled("method", "Methods, for the manuscript", folded=True)
def method(findings: Findings) -> Blocks:
    if own := findings.external:
        middle = [_given(findings, own), _update(findings, own)]
    else:
        middle = [_models(findings), _validation(findings)]
    for sentences in (_data(findings), *middle, _software(findings)):
        if paragraph := " ".join(sentences):
            yield Text(paragraph)


def _data(findings: Findings) -> Iterator[str]:
    patients = phrases.count(
        findings.patients, "simulated patient" if findings.simulated else "patient"
    )
    size = f"{patients}, of whom {findings.events:,} had the event"
    if findings.rows != findings.patients:
        had = findings.patients_with_event
        size = f"{findings.rows:,} records ({findings.events:,} with the event) of {patients}"
        size += "" if had is None else f" ({had:,} with the event)"
    start, excluded = findings.flow[0].rows, ", after excluding a few records."
    if start is not None:
        left_out = start - findings.rows
        excluded = f", after excluding {left_out:,} of {start:,} records." if left_out else "."
    yield f"We analysed {size}{excluded}"
    yield findings.estimand
    if findings.censored:
        learned = "" if findings.external else ", estimated in each training set"
        yield (
            f"The {findings.censored:,} records censored before the horizon were allowed for by "
            f"inverse probability of censoring weights{learned}."
        )
    if findings.prevalence:
        yield _WEIGHTED
    if not findings.external:
        offered = sum(column.left_out is None for column in findings.columns)
        yield f"There were {phrases.count(offered, 'candidate predictor')}."


def _models(findings: Findings) -> Iterator[str]:
    plan, key = findings.provenance.preparation, findings.delivered
    yield f"The model was {_MODELS.get(key, f'of this kind: {findings.models[key].label}')}."
    if tuned := findings.provenance.tuning.get(key):
        yield tuned
    if others := [rival.label for rival in findings.rivals() if not rival.reversed]:
        yield f"It was compared with: {'; '.join(others)}."
    screens = []
    if plan.max_missing is not None:
        screens.append(f"over {plan.max_missing:.0%} missing")
    if plan.min_prevalence:
        screens.append(f"under {100 * plan.min_prevalence:g}% off their commonest value")
    if screens:
        yield f"Predictors that were {' or '.join(screens)} were screened out."
    if plan.max_missing is not None and (exempt := findings.models.get("top-forest")):
        yield f"The limit on missing values did not apply to: {exempt.label}."
    yield from _blanks(findings)
    yield _PRIOR if findings.prevalence else _UNBALANCED
    if findings.provenance.recipe and findings.design.effort == "default":
        yield "Searches were smaller than in the papers that describe them."


def _blanks(findings: Findings) -> Iterator[str]:
    plan, cards = findings.provenance.preparation, {"score", "symbolic"} & findings.models.keys()
    common = f"at least {ENOUGH} training patients lacked the value"
    if findings.format == 1:  # then every common blank was scored
        ending = ", with an indicator where blanks were common" if plan.impute == "median" else ""
        if cards:
            yield (
                f"A points card gave blanks points of their own where {common}, and otherwise, in "
                "validation, the typical patient's points."
            )
    else:
        ending = " to give a risk"
        scored = "; ".join(
            c.label for c in findings.columns if not c.left_out and plan.scores_blank(c.name)
        )
        if scored:
            learn = "A model could learn from a value's being blank"
            yield f"{learn}, where {common}, only for: {scored}."
        else:
            yield "No model learned from a value's being blank."
        if cards:
            yield (
                f"In validation, a points card gave {'any other' if scored else 'a'} blank the "
                "mean points of the training patients who had the value."
            )
        if "score" in cards:
            yield "The search for the points score favoured variables that most patients had."
    if findings.models.keys() - {*cards, *findings.existing}:
        blanks = "For the other models, blanks" if cards else "Blanks"
        many = plan.imputations > 1
        pooled = f", pooling the risks of {plan.imputations} imputations" if many else ""
        yield f"{blanks} were filled by {_IMPUTATION[plan.impute]}{pooled}{ending}."


def _validation(findings: Findings) -> Iterator[str]:
    yield f"Validation was by stratified {findings.design.words()}."
    if findings.rows != findings.patients:
        yield "Each patient's records were held out together."
    yield (
        "Screening, imputation, cut-points, selection, tuning and the threshold "
        f"({findings.design.threshold}) were learned again in each training set; the delivered "
        "model is the same procedure applied to every patient. We measured the area under the ROC "
        "curve (the mean over folds), calibration, the Brier score, log-loss and net benefit. The "
        "95% intervals come from each patient's influence on a measure."
    )
    yield _pooling(findings)
    if "centres" in findings.analyses and findings.format > 1:
        yield "Centres were summarised by Bayesian random effects on each centre's likelihood."
    if further := [ANALYSES[key].title for key in findings.analyses]:
        yield f"Further analyses were: {'; '.join(further)}."


def _pooling(findings: Findings) -> str:
    """How the folds' figures were made those of the final model."""
    factor = phrases.number(findings.design.widening)
    if findings.format == 1:
        return (
            f"Variances were multiplied by {factor} because folds share training patients (after "
            "Nadeau and Bengio, 2003)."
        )
    return (
        "The variance of the change in that influence from one fold's fit to another's was added, "
        f"which multiplied the variance of the AUC by {factor}. {_CARRIED}"
    )


def _given(findings: Findings, own: ExternalFindings) -> Iterator[str]:
    typed = f"derives from a published model ({own.source}) and " if own.source else ""
    fate = "were excluded" if own.source else "took the typical training patient's value instead"
    measured = (
        "calibration (in the large, slope, a lowess curve and the ratio of observed to expected "
        "risk), the Brier score, log-loss and net benefit"
        if own.gives_risk
        else "the observed risk at each total"
    )
    yield f'The model "{own.title}" (SHA-256 {own.checksum}) {typed}was applied unchanged.'
    if own.same_patients:
        yield "It had learned from this same table, so the figures are apparent, not external."
    if own.ranged != 0:
        ranged = hidden.count(own.ranged, "few")
        yield f"The {ranged} records with a value that it could not score {fate}."
    yield f"We measured the area under the ROC curve and {measured}."
    if findings.censored:
        yield "The overall observed risk is the Kaplan-Meier or Aalen-Johansen estimate."
    influence = "each patient's influence on a measure"
    yield f"The 95% intervals are those of a fixed model, from {influence}."
    if findings.rows != findings.patients:
        yield "A patient's records counted as one."


def _update(findings: Findings, own: ExternalFindings) -> Iterator[str]:
    if not own.update:
        return
    yield f"We then updated it by {_UPDATES[own.update.how]}."
    if findings.prevalence:
        yield _PRIOR
    yield (
        f"The update and its threshold ({findings.design.threshold}) were learned again in each "
        f"training set of a stratified {findings.design.words()}. {_pooling(findings)}"
    )


def _software(findings: Findings) -> Iterator[str]:
    own = findings.provenance
    libraries = ", ".join(f"{name} {number}" for name, number in own.versions.items())
    recipe = f', the recipe "{own.recipe}"' if own.recipe else ""
    software = f"Graftwise {findings.graftwise} ({libraries}){recipe}"
    yield f"We used {software} and the seed {findings.seed}."
    yield f"The data's SHA-256 checksum is {own.checksum}."
