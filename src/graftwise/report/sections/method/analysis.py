"""The methods' sentences on how a model was judged, and with what software."""

from collections.abc import Iterator

from graftwise.analyses import centres, regression, risk_groups, survival
from graftwise.analyses import sample_size as sizes
from graftwise.analyses.common.ratios import Imputation
from graftwise.privacy import FEWEST
from graftwise.report import naming, phrases, prose
from graftwise.report.verdict.claims import PRECISE
from graftwise.study.results import ExternalFindings, Findings

_AUC = "Discrimination was measured by the area under the ROC curve (AUC)"
_INCIDENCE = "Aalen-Johansen estimate of cumulative incidence (Aalen and Johansen, 1978)"
_TESTS = {"log-rank": "the log-rank test", "gray": "Gray's test (Gray, 1988)"}
_RISKS = (
    "Calibration was assessed by the calibration slope, calibration in the large{} and a smoothed "
    "curve (Van Calster et al., 2019), overall accuracy by the Brier score and log-loss, and "
    "clinical utility by net benefit (Vickers and Elkin, 2006)."
)


def sample_size(findings: Findings) -> Iterator[str]:
    if findings.external:
        yield (
            f"We regarded {PRECISE} patients with the event and {PRECISE} without as the minimum "
            "for a precise validation (Vergouwe et al., 2005)."
        )
    elif isinstance(own := findings.analyses.get("sample_size"), sizes.Result):
        whose = " before the edits" * bool(findings.editing and "validated" in own.strength)
        yield (
            f"For {prose.count(own.parameters, 'candidate parameter')}, a risk of "
            f"{phrases.percent(own.rate or findings.rate)} and {own.strength}{whose}, the "
            f"criteria of Riley et al. (2019) require {own.needed:,} patients."
        )


def internal(findings: Findings) -> Iterator[str]:
    together, which = "", "unedited" if findings.editing else "final"
    if findings.rows != findings.patients:
        together = ", with each patient's records held out together"
    yield f"Internal validation was by stratified {findings.design.words()}{together}."
    yield (
        "Every data-driven step, including screening, imputation, cut-points, selection and "
        f"tuning, was repeated within each training set; the {which} {findings.noun} is the result "
        "of the same procedure in all patients."
    )
    yield f"The threshold for a positive result was {_policy(findings)}."


def measures(findings: Findings) -> Iterator[str]:
    yield f"{_AUC}, averaged over the folds."
    yield _RISKS.format("")
    yield from _across(findings)
    yield (
        "The 95% confidence intervals (CI) were derived from each patient's influence on a measure "
        "(LeDell et al., 2015)."
    )
    yield from pooling(findings)


def _across(findings: Findings) -> Iterator[str]:
    """Skill, concordance, and how several horizons or grades were judged."""
    if findings.performance.brier_skill.estimate is not None:
        yield (
            "Brier skill is one minus the ratio of the Brier score to that of giving everyone the "
            "same risk."
        )
    if findings.targets:
        yield f"These measures were estimated {naming.everywhere(findings)}."
    if (whole := findings.overall.get(findings.delivered)) and whole.uno:
        competing = findings.provenance.constraints.outcome.competing
        adapted = ", as adapted for competing events (Wolbers et al., 2014)" * bool(competing)
        yield (
            "Discrimination over the whole follow-up was measured by Harrell's C (Harrell et al., "
            f"1996) and, up to the {'last ' * bool(findings.targets)}horizon, by Uno's C (Uno et "
            f"al., 2011){adapted}."
        )
    elif whole:
        yield (
            "Overall discrimination was measured by the ordinal C: among pairs of patients with "
            "different grades, the proportion in which the worse grade had the higher risk."
        )
    if findings.fading:
        yield (
            "We tested whether the odds ratio per point differed between the first and the last "
            f"{naming.kind(findings)}."
        )
    if findings.targets:
        yield (
            f"Except{naming.at_main(findings)}, miscalibration or a comparator's advantage was "
            "claimed only after Bonferroni correction for the number of other "
            f"{naming.kind(findings)}s and of measures. The intervals shown are uncorrected."
        )


def _policy(findings: Findings) -> str:
    policy = findings.design.threshold
    if "Youden" in policy:
        return f"that with {policy} (Youden, 1950)"
    return (
        f"that with {policy}" if policy.startswith("the best") else policy.replace(" threshold", "")
    )


def pooling(findings: Findings) -> Iterator[str]:
    """How the folds' figures were made those of the final model."""
    factor = phrases.number(findings.design.widening)
    if findings.format == 1:
        yield (
            f"Variances were multiplied by {factor} because folds share training patients (after "
            "Nadeau and Bengio, 2003)."
        )
        return
    by = f"multiplied the variance of the AUC by {factor}"
    by = "was negligible for the AUC" if factor == "1.00" else by
    yield f"The intervals allowed for the variation between the folds' models, which {by}."
    yield (
        "For sensitivity, specificity and predictive values, each fold classified the same "
        "proportion of patients as positive as the final model does. For calibration, each fold's "
        "log-odds were rescaled to the final model's mean and standard deviation."
    )


def external(findings: Findings, own: ExternalFindings) -> Iterator[str]:
    yield f"{_AUC}."
    if own.gives_risk:
        yield _RISKS.format(", the ratio of observed to expected risk")
    else:
        yield "Since the score gives no risks, we estimated the observed risk at each total."
    yield from _across(findings)
    if findings.censored and not (findings.censoring and findings.censoring.depends_on):
        yield "The overall observed risk is the Kaplan-Meier or Aalen-Johansen estimate."
    together = "" if findings.rows == findings.patients else ", with their records counted as one"
    yield (
        "The 95% confidence intervals (CI) are those of a fixed model, derived from each patient's "
        f"influence on a measure{together} (for the AUC, after DeLong et al., 1988)."
    )


def further(findings: Findings) -> Iterator[str]:
    for key, sentence in prose.WORDS["analyses"].items():
        if result := findings.analyses.get(key):
            yield from filter(None, [sentence.format(result=result)])
            yield from _details(findings, result)


def _details(findings: Findings, result: object) -> Iterator[str]:
    """What an analysis's methods need, beyond the sentence that all its runs share."""
    if isinstance(result, centres.Result) and findings.format > 1:
        yield "Centres were summarised by Bayesian random effects on their likelihoods."
    elif isinstance(result, regression.Result):
        yield from _imputed(result.imputation, "the outcome")
    elif isinstance(result, survival.Result):
        yield from _time_to_event([own for own in (result.outcome, result.follow_up) if own])


def _time_to_event(courses: list[survival.EventCourse]) -> Iterator[str]:
    if any(own.length and own.length.median is not None for own in courses):
        yield (
            "Median follow-up was estimated by the reverse Kaplan-Meier method (Schemper and "
            "Smith, 1996)."
        )
    methods = dict.fromkeys(_INCIDENCE if c.competing else "Kaplan-Meier method" for c in courses)
    yield f"Time to the event was described by the {' and the '.join(methods)}."
    if any(own.weighted for own in courses):
        yield (
            "Since censoring depended on the predictors, the outcome's curves used the censoring "
            "weights; tests and hazard ratios did not."
        )
    if tests := dict.fromkeys(_TESTS[each.test] for own in courses for each in own.comparisons):
        yield f"Groups were compared by {phrases.series(tests)}."
    if not (fits := [own.cox for own in courses if own.cox and own.cox.terms]):
        return
    start = "Univariable and adjusted hazard" if fits[0].univariable else "Hazard"
    yield f"{start} ratios were estimated by Cox regression (Cox, 1972)."
    if any(fit.fine_gray for fit in fits):
        yield (
            "With a competing event these are cause-specific, and subdistribution hazard ratios "
            "are given beside them (Fine and Gray, 1999)."
        )
    yield "Proportional hazards were checked by score tests for a change in each ratio over time."
    imputation = next((fit.imputation for fit in fits if fit.imputation), None)
    yield from _imputed(imputation, "the event and its Nelson-Aalen cumulative hazard")


def _imputed(own: Imputation | None, outcome: str) -> Iterator[str]:
    if not own:
        yield "That regression used complete cases."
        return
    names = phrases.series(map(prose.in_text, own.variables))
    yield (
        f"For that regression, missing values of {names} "
        f"were assumed to be missing at random, and were imputed {own.imputations} times by "
        f"chained equations from the other terms and {outcome}. Estimates were pooled by Rubin's "
        "rules (Rubin, 1987)."
    )


def groups(findings: Findings) -> Iterator[str]:
    if not isinstance(found := findings.analyses.get("risk_groups"), risk_groups.Result):
        return
    own = found.groups
    start = f"Patients were divided into {prose.count(len(own.names), 'risk group')}"
    if findings.external:
        yield f"{start}, at limits that had been set beforehand."
    elif own.stated and own.stated.limits:
        totals = [phrases.exact(limit) for limit in own.stated.totals]
        limits = totals or [f"{100 * limit:g}%" for limit in own.stated.risks]
        at = "total" if totals else "predicted risk"
        at = f"{at}s" if limits[1:] else f"a {at}"
        yield (
            f"{start}, with limits that we set at {at} of "
            f"{phrases.series(limits)}. In cross-validation, each fold's model was divided so as "
            "to give groups of the same sizes."
        )
    else:
        yield (
            f"{start}, as equal in size as possible while each held at least {FEWEST} patients "
            f"with {naming.event(findings)} and {FEWEST} without and, where possible, the lowest "
            "lay below the threshold and the highest above it. This rule was repeated within each "
            "training set, and the observed risks are those of held-out patients."
        )
    if own.by_target:
        yield f"The risk in the same groups was estimated {naming.everywhere(findings)}."


def software(findings: Findings) -> Iterator[str]:
    own = findings.provenance
    libraries = ", ".join(f"{name} {number}" for name, number in own.versions.items())
    recipe = f", its recipe “{own.recipe}”" if own.recipe else ""
    software = f"Graftwise {findings.graftwise} ({libraries}){recipe}"
    yield f"We used {software} and the seed {findings.seed}."
    yield f"The SHA-256 checksum of the data is {own.checksum}."
    if findings.external:
        yield f"That of the validated model's file is {findings.external.checksum}."
