"""The methods' sentences on how a model was judged, and with what software."""

from collections.abc import Iterator

from graftwise.analyses import sample_size as sizes
from graftwise.report import phrases, prose
from graftwise.report.verdict.claims import PRECISE
from graftwise.study.results import ExternalFindings, Findings

_AUC = "Discrimination was measured by the area under the ROC curve (AUC)"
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
        yield (
            f"For {prose.count(own.parameters, 'candidate parameter')}, a risk of "
            f"{phrases.percent(own.rate or findings.rate)} and {own.strength}, the criteria of "
            f"Riley et al. (2019) require {own.needed:,} patients."
        )


def internal(findings: Findings) -> Iterator[str]:
    together = ""
    if findings.rows != findings.patients:
        together = ", with each patient's records held out together"
    yield f"Internal validation was by stratified {findings.design.words()}{together}."
    yield (
        "Every data-driven step, including screening, imputation, cut-points, selection and "
        f"tuning, was repeated within each training set; the final {findings.noun} is the result "
        "of the same procedure in all patients."
    )
    yield f"The threshold for a positive result was {_policy(findings)}."


def measures(findings: Findings) -> Iterator[str]:
    yield f"{_AUC}, averaged over the folds."
    yield _RISKS.format("")
    yield (
        "The 95% confidence intervals (CI) were derived from each patient's influence on a measure "
        "(LeDell et al., 2015)."
    )
    yield from pooling(findings)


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
    yield (
        "The intervals were widened for the variation between the folds' models, which multiplied "
        f"the variance of the AUC by {factor}."
    )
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
    if findings.censored:
        yield "The overall observed risk is the Kaplan-Meier or Aalen-Johansen estimate."
    together = "" if findings.rows == findings.patients else ", with their records counted as one"
    yield (
        "The 95% confidence intervals (CI) are those of a fixed model, derived from each patient's "
        f"influence on a measure{together} (for the AUC, after DeLong et al., 1988)."
    )


def further(findings: Findings) -> Iterator[str]:
    for key, sentence in prose.WORDS["analyses"].items():
        if result := findings.analyses.get(key):
            yield sentence.format(result=result)
            if key == "centres" and findings.format > 1:
                yield "Centres were summarised by Bayesian random effects on their likelihoods."


def software(findings: Findings) -> Iterator[str]:
    own = findings.provenance
    libraries = ", ".join(f"{name} {number}" for name, number in own.versions.items())
    recipe = f", its recipe “{own.recipe}”" if own.recipe else ""
    software = f"Graftwise {findings.graftwise} ({libraries}){recipe}"
    yield f"We used {software} and the seed {findings.seed}."
    yield f"The SHA-256 checksum of the data is {own.checksum}."
    if findings.external:
        yield f"That of the validated model's file is {findings.external.checksum}."
