"""A methods paragraph for the manuscript, written from what ran."""

from graftwise.analyses.catalogue import ANALYSES
from graftwise.prepare.variables import ENOUGH
from graftwise.report import phrases
from graftwise.report.document import Section, Text
from graftwise.study.external_findings import External
from graftwise.study.results import Findings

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
_UPDATES = {
    "intercept": "re-estimating its intercept by maximum likelihood",
    "slope": "logistic regression on its log-odds or total, for a new intercept and slope",
    "refit": "re-estimating its own terms, with a ridge penalty towards their recalibrated values "
    "that was chosen by marginal likelihood",
}


def method(findings: Findings) -> Section:
    if own := findings.external:
        middle = [_given(findings, own), _update(findings, own)]
    else:
        middle = [_models(findings), _validation(findings)]
    paragraphs = filter(None, [_data(findings), *middle, _software(findings)])
    blocks = [Text(" ".join(filter(None, sentences))) for sentences in paragraphs]
    return Section("method", "Methods, for the manuscript", blocks, folded=True)


def _data(findings: Findings) -> list[str]:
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
    offered = sum(column.left_out is None for column in findings.columns)
    return [
        f"We analysed {size}{excluded}",
        findings.estimand,
        f"The {findings.censored:,} records censored before the horizon were allowed for by "
        "inverse probability of censoring weights"
        f"{'' if findings.external else ', estimated in each training set'}."
        * bool(findings.censored),
        "The sample was a case-control one, and was weighted to that prevalence in every measure."
        * bool(findings.prevalence),
        f"There were {phrases.count(offered, 'candidate predictor')}." * (not findings.external),
    ]


def _models(findings: Findings) -> list[str]:
    plan, own = findings.provenance.preparation, findings.models[findings.delivered]
    others = [rival.label for rival in findings.rivals() if not rival.reversed]
    tuned = findings.provenance.tuning.get(findings.delivered)
    screens = [
        plan.max_missing is not None and f"over {plan.max_missing:.0%} missing",
        plan.min_prevalence and f"under {100 * plan.min_prevalence:g}% off their commonest value",
    ]
    screened = " or ".join(text for text in screens if isinstance(text, str))
    exempt = findings.models.get("top-forest") if plan.max_missing is not None else None
    return [
        f"The model was {_MODELS[findings.delivered]}."
        if findings.delivered in _MODELS
        else f"The model was of this kind: {own.label}.",
        tuned or "",
        f"It was compared with: {'; '.join(others)}." * bool(others),
        f"Predictors that were {screened} were screened out." * bool(screened),
        f"The limit on missing values did not apply to: {exempt.label}." if exempt else "",
        *_blanks(findings),
        _PRIOR
        if findings.prevalence
        else "No records were resampled or synthesised to balance the outcome, and risks refer to "
        "its real frequency.",
        "Searches were smaller than in the papers that describe them."
        * bool(findings.provenance.recipe and findings.design.effort == "default"),
    ]


def _blanks(findings: Findings) -> list[str]:
    plan, cards = findings.provenance.preparation, {"score", "symbolic"} & findings.models.keys()
    pooled = f", pooling the risks of {plan.imputations} imputations" * (plan.imputations > 1)
    blanks = "For the other models, blanks" if cards else "Blanks"
    others = bool(findings.models.keys() - {*cards, *findings.existing})
    filled = f"{blanks} were filled by {_IMPUTATION[plan.impute]}{pooled}"
    common = f"at least {ENOUGH} training patients lacked the value"
    if findings.format == 1:  # then every common blank was scored
        flags = ", with an indicator where blanks were common" * (plan.impute == "median")
        return [
            f"A points card gave blanks points of their own where {common}, and otherwise, in "
            "validation, the typical patient's points." * bool(cards),
            f"{filled}{flags}." * others,
        ]
    scored = [c.label for c in findings.columns if not c.left_out and plan.scores_blank(c.name)]
    return [
        f"A model could learn from a value's being blank, where {common}, only for: "
        f"{'; '.join(scored)}."
        if scored
        else "No model learned from a value's being blank.",
        f"In validation, a points card gave {'any other' if scored else 'a'} blank the mean points "
        "of the training patients who had the value." * bool(cards),
        "The search for the points score favoured variables that most patients had."
        * ("score" in cards),
        f"{filled} to give a risk." * others,
    ]


def _validation(findings: Findings) -> list[str]:
    design = findings.design
    further = [ANALYSES[key].title for key in findings.analyses]
    return [
        f"Validation was by stratified {design.words()}.",
        "Each patient's records were held out together." * (findings.rows != findings.patients),
        "Screening, imputation, cut-points, selection, tuning and the threshold "
        f"({design.threshold}) were learned again in each training set; the delivered model is the "
        "same procedure applied to every patient.",
        "We measured the area under the ROC curve (the mean over folds), calibration, the Brier "
        "score, log-loss and net benefit.",
        f"The 95% intervals come from each patient's influence on a measure. {_widened(findings)}",
        _CARRIED * (findings.format > 1),
        "Centres were summarised by Bayesian random effects on each centre's likelihood."
        * ("centres" in findings.analyses and findings.format > 1),
        f"Further analyses were: {'; '.join(further)}." * bool(further),
    ]


def _widened(findings: Findings) -> str:
    factor = phrases.number(findings.design.widening)
    if findings.format == 1:
        return (
            f"Variances were multiplied by {factor} because folds share training patients (after "
            "Nadeau and Bengio, 2003)."
        )
    return (
        "The variance of the change in that influence from one fold's fit to another's was added, "
        f"which multiplied the variance of the AUC by {factor}."
    )


def _given(findings: Findings, own: External) -> list[str]:
    typed = f"derives from a published model ({own.source}) and " if own.source else ""
    fate = "were excluded" if own.source else "took the typical training patient's value instead"
    measured = (
        "calibration (in the large, slope, a lowess curve and the ratio of observed to expected "
        "risk), the Brier score, log-loss and net benefit"
        if own.gives_risk
        else "the observed risk at each total"
    )
    return [
        f'The model "{own.title}" (SHA-256 {own.checksum}) {typed}was applied unchanged.',
        "It had learned from this same table, so the figures are apparent, not external."
        * own.same_patients,
        f"The {f'{own.ranged:,}' if own.ranged else 'few'} records with a value that it could not "
        f"score {fate}." * (own.ranged != 0),
        f"We measured the area under the ROC curve and {measured}.",
        "The overall observed risk is the Kaplan-Meier or Aalen-Johansen estimate."
        * bool(findings.censored),
        "The 95% intervals are those of a fixed model, from each patient's influence on a measure.",
        "A patient's records counted as one." * (findings.rows != findings.patients),
    ]


def _update(findings: Findings, own: External) -> list[str]:
    design = findings.design
    if not own.update:
        return []
    return [
        f"We then updated it by {_UPDATES[own.update.how]}.",
        _PRIOR * bool(findings.prevalence),
        f"The update and its threshold ({design.threshold}) were learned again in each training "
        f"set of a stratified {design.words()}. {_widened(findings)}",
        _CARRIED * (findings.format > 1),
    ]


def _software(findings: Findings) -> list[str]:
    own = findings.provenance
    libraries = ", ".join(f"{name} {number}" for name, number in own.versions.items())
    recipe = f', the recipe "{own.recipe}"' if own.recipe else ""
    return [
        f"We used Graftwise {findings.graftwise} ({libraries}){recipe} and the seed "
        f"{findings.seed}.",
        f"The data's SHA-256 checksum is {own.checksum}.",
    ]
