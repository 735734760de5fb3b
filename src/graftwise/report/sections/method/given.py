"""The methods' sentences on a model that was validated here, but built elsewhere."""

from collections.abc import Iterator

from graftwise.modelfile.model import Model
from graftwise.report import phrases, prose
from graftwise.report.sections.method import analysis, building
from graftwise.study.results import ExternalFindings, Findings

_ACROSS = (
    "An intercept was estimated for each time or grade that these patients informed. Any other "
    "risk moved in step with its neighbours, and all were kept in their order."
)
_SLOPES = " One factor multiplied all the slopes; for a card it could drift, under a normal prior."


def provenance(findings: Findings, own: ExternalFindings, model: Model) -> Iterator[str]:
    """`model` is the run's model file, which remembers how its forebears did."""
    published = f", which derives from a published model ({own.source})" if own.source else ""
    yield f"We evaluated the {prose.model(findings)} “{own.title}”{published}."
    history = [*model.earlier]
    history += [own.earlier] if own.earlier and own.earlier not in history else []
    for earlier in history:
        counts = phrases.cohort(earlier).replace(" rows", " records")
        if earlier.external:
            start = f"In an earlier external validation ({counts}), its"
        elif earlier.overlap != "none":  # its figures would mislead
            if "the update" in earlier.method:
                yield f"It was updated in {counts}."
            continue
        else:
            verb = "updated" if "the update" in earlier.method else "developed"
            start = f"It was {verb} in {counts}. By {prose.formal(earlier.method)}, its"
        if own.inherited and earlier == own.earlier:
            start = start.replace("It was", "The model that it came from was")
        which = f" ({own.main.label})" if own.main else ""
        if earlier.auc.estimate is not None:  # it may never have been judged at this horizon
            yield f"{start} AUC{which} was {prose.estimate(earlier.auc)}."
        elif not earlier.external:
            yield f"{start.partition('. By ')[0]}."
    if model.edits:
        made = prose.formal(" ".join(edit.sentence for edit in model.edits))
        yield f"It had been edited by hand after its development data were seen. {made}"
    yield f"The {findings.noun} was applied unchanged."
    if own.grounds:
        yield own.grounds
    elif own.same_patients:  # format 1 gave no grounds
        yield "It had learned from these patients, so its performance here is apparent."
    if own.same_file and own.overlap == "none":
        yield "Its own patients came from the same source of data as these."


def blanks(findings: Findings, own: ExternalFindings) -> Iterator[str]:
    whom = f"{prose.unit(findings).capitalize()}s with a missing or unusable value"
    if own.ranged == 0:
        yield f"Every {prose.unit(findings)} could be scored in full."
    elif own.source:
        yield f"{whom} were excluded."
    else:
        yield f"{whom} were retained, and scored in that respect as a typical development patient."


def update(findings: Findings, own: ExternalFindings) -> Iterator[str]:
    if not own.update:
        return
    how = prose.WORDS["updates"][own.update.how]
    yield f"We then updated the {findings.noun} by {how} (Steyerberg et al., 2004)."
    if own.update.link != "logit":
        yield "The intercept and any slope were those of the log cumulative hazard."
    if own.main:
        yield _ACROSS + _SLOPES * (own.update.how != "intercept" and own.update.knots > 1)
    if findings.prevalence:
        yield building.PRIOR
    yield (
        f"The update and its threshold ({findings.design.threshold}) were estimated again in each "
        f"training set of a stratified {findings.design.words()}."
    )
    yield from analysis.pooling(findings)
