"""The title page and the structured abstract."""

from collections.abc import Iterator

from graftwise.modelfile.model import Model
from graftwise.report import naming, phrases, prose
from graftwise.report.document import Text
from graftwise.report.manuscript import claims, further, results, targets
from graftwise.report.manuscript import model as in_full
from graftwise.report.manuscript.exhibits import Heading, Labelled, Parts, paragraph, prompt
from graftwise.report.verdict import moments
from graftwise.report.verdict.edits import cost
from graftwise.report.verdict.rivals import not_yet_told
from graftwise.stats.claims import foremost
from graftwise.study.results import Findings


def title(findings: Findings) -> str:
    """The study's own title, and the kind of study that it is."""
    own, name = findings.external, findings.title.removeprefix("Validation of: ")
    design = "development and internal validation"
    if own:
        design = "external validation" if claims.is_external(findings) else "evaluation"
        design += " and updating" if own.update else ""
    simulated = " (simulated data)" if findings.simulated else ""
    return f"{name.rstrip('.')}: {design} of a {prose.model(findings)}{simulated}"


def front(findings: Findings, model: Model) -> Parts:
    yield Heading(title(findings), 0)
    yield prompt(
        "names, affiliations and the corresponding author. Shaded notes like this one mark what "
        "only you can write; the rest was written from the analysis."
    )
    for warning in dict.fromkeys([*findings.warnings, *model.warnings()]):
        yield prompt(f"resolve or report this before you submit. {warning}")
    yield Heading("Abstract", 1)
    yield Labelled("Background", prompt("the clinical need, in a sentence or two."))
    yield Labelled("Objective", Text(objective(findings)))
    yield Labelled("Methods", paragraph(_methods(findings, model)))
    yield Labelled("Results", paragraph(_results(findings, model)))
    yield Labelled("Conclusions", paragraph(claims.conclusions(findings)))


def objective(findings: Findings) -> str:
    aim = "develop and internally validate a"
    if findings.external:
        aim = f"{'externally validate' if claims.is_external(findings) else 'evaluate'} an existing"
    start = f", built on {findings.gain.label}," if findings.gain else ""
    return f"We aimed to {aim} {prose.model(findings)}{start} to predict {prose.outcome(findings)}."


def _methods(findings: Findings, model: Model) -> Iterator[str]:
    patients, own = prose.patients(findings), findings.external
    if own:
        first = (*model.earlier, own.earlier)[0]
        known = first and first.patients and first.of_a_fit and not own.source
        built = f", developed in {first.patients:,} patients," if first and known else ""
        built = built.removesuffix(",") + " and then edited," if built and model.edits else built
        then = ", and was then updated" if own.update else ""
        yield f"The {findings.noun}{built} was applied unchanged to {patients}{then}."
    else:
        offered = prose.count(sum(not c.left_out for c in findings.columns), "candidate predictor")
        yield f"The {findings.noun} was derived from {offered} in {patients}."
        yield f"The whole procedure was validated by {findings.design.words()}."
        if findings.editing:
            yield f"The {findings.noun} was edited after the data were seen, and then validated."
    if findings.provenance.constraints.moment:
        yield "In a landmark analysis, patients were scored repeatedly while they remained at risk."
    if findings.prevalence:
        stated = f"{100 * findings.prevalence:g}%"
        yield f"This case-control sample was weighted to a prevalence of {stated}."
    names = [prose.rival(findings, r.label, "a") for r in findings.rivals()]
    if names:
        yield f"We compared it with {phrases.some(names, 4)}."


def _results(findings: Findings, model: Model) -> Iterator[str]:
    text = f"Of the {findings.rows:,} {prose.unit(findings)}s, {results.events(findings, False)}"
    if findings.targets and (time := prose.horizon(findings)) and not naming.is_graded(findings):
        text += f" within {time}"
    if findings.censored:
        text += f" (estimated risk {phrases.percent(findings.rate)})"
    yield f"{text}."
    if findings.signal and not findings.external:
        yield f"{in_full.summary(findings, model)}."
    yield claims.discrimination(findings, "an area under the ROC curve (AUC)")
    yield targets.concordance(findings) if findings.targets else ""
    if claims.judges_risks(findings):
        yield claims.calibration(findings, brief=True)
        yield from targets.miscalibrated(findings)
    yield from (prose.formal(own.text) for own in moments.claims(findings) if own.status)
    yield claims.added_value(findings)
    if findings.editing:
        change = prose.formal(cost(findings.editing.against_original.auc))
        yield naming.placed(findings, f"The edits {change}.")
    yield further.observed_by_group(findings, brief=True)
    # The rival that the verdict's headline names, or else the strongest existing score or model.
    rivals, own = not_yet_told(findings), findings.performance.auc.estimate or 0.0
    strongest = max(rivals, key=lambda rival: (rival.existing, rival.best_auc), default=None)
    if rival := foremost(rivals, own) or (strongest if findings.signal else None):
        yield claims.compared(findings, rival)
