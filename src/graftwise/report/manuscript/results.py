"""The results section, written from the run. Each function gives one of its subsections."""

from collections.abc import Iterator
from dataclasses import replace

from graftwise.analyses import centres, sample_size, stability, subgroups, table_one, temporal
from graftwise.analyses.catalogue import ANALYSES
from graftwise.modelfile.model import Model
from graftwise.report import phrases, prose
from graftwise.report.document import Section, Text
from graftwise.report.manuscript import claims, tables
from graftwise.report.manuscript.exhibits import Exhibits, Parts, citing, paragraph, see
from graftwise.report.sections import groups
from graftwise.report.sections.external import LARGE
from graftwise.report.verdict import claims as verdict
from graftwise.report.verdict import rivals
from graftwise.study.results import Findings

_SAID_ABOVE = ("sample_size", "table_one", "stability", "subgroups", "centres", "temporal")


def events(findings: Findings, named: bool = True) -> str:
    """``85 had the event``, with its share where no patient was censored."""
    whom = " records" if named and findings.rows != findings.patients else ""
    share = f" ({phrases.percent(findings.events / findings.rows)})"
    if findings.censored or findings.prevalence:
        share = ""
    return f"{findings.events:,}{whom}{share} had the event"


def participants(findings: Findings, exhibits: Exhibits) -> Parts:
    yield paragraph(_flow(findings, exhibits))
    yield paragraph(_characteristics(findings, exhibits))


def _flow(findings: Findings, exhibits: Exhibits) -> Iterator[str]:
    start, analysed = findings.flow[0].rows, prose.patients(findings)
    why = f" {tables.HIDDEN}" if any(step.removed is None for step in findings.flow) else ""
    caption = f"Exclusions are shown in the order in which they were applied.{why}"
    if start == findings.rows:
        text, caption = f"All {analysed} were analysed", "No record was excluded."
    elif start is None:
        text = f"After a few exclusions, {analysed} were analysed"
    else:
        left_out = start - findings.rows
        text = f"Of {start:,} records, {left_out:,} {'was' if left_out == 1 else 'were'} excluded, "
        text += f"leaving {analysed}"
    yield f"{text}{see(exhibits.figure('flow', 'Flow of participants', caption))}."
    time = prose.horizon(findings)
    text = f"{f'Within {time}' if time else 'In all'}, {events(findings)}"
    if findings.rows != findings.patients and findings.patients_with_event is not None:
        text += f", in {phrases.count(findings.patients_with_event, 'patient')}"
    if findings.censored:
        own = findings.external
        risk = phrases.percent(findings.rate)
        risk = prose.estimate(own.observed, phrases.percent) if own else risk
        text += f" and {findings.censored:,} had been censored; the estimated risk was {risk}"
    yield f"{text}."
    if isinstance(size := findings.analyses.get("sample_size"), sample_size.Result):
        yield (
            f"The outcome was known for {size.had:,} patients, which "
            f"{'meets' if size.enough else 'falls short of'} the {size.needed:,} required."
        )
    elif findings.external and claims.too_small(findings):
        yield f"This is short of the {verdict.PRECISE} patients with each outcome that are advised."


def _characteristics(findings: Findings, exhibits: Exhibits) -> Iterator[str]:
    if (own := findings.external) and (mix := exhibits.table("case-mix")):
        yield f"{exhibits.show(tables.cohorts(mix))} describes the patients."
        apart = sorted(own.case_mix, key=lambda column: -abs(column.difference or 0))
        if names := [prose.in_text(c.label) for c in apart if abs(c.difference or 0) >= LARGE]:
            yield (
                f"They differed most from the development cohort in {phrases.series(names[:5])} "
                f"(standardised difference {LARGE} or more)."
            )
    elif isinstance(result := findings.analyses.get("table_one"), table_one.Result):
        shown = exhibits.show(table := tables.characteristics(findings, result))
        whole = "" if table.name == "table-one" else exhibits.cite("Table", "table-one")
        yield f"{shown} describes the patients{f', and {whole} has every variable' * bool(whole)}."
        differing = [row for row in result.variables if row.p is not None and row.p < 0.05]
        largest = sorted(differing, key=lambda row: -abs(row.difference or 0.0))[:3]
        if largest and findings.signal:
            names = [prose.variable(findings, row.name) for row in largest]
            yield f"Those with and without the event differed most in {phrases.series(names)}."
    if columns := exhibits.cite("Table", "columns"):
        yield f"Missing values and the handling of each variable are listed in {columns}."


def selection(findings: Findings, exhibits: Exhibits) -> Parts:
    """How far the choice of predictors depended on these patients."""
    own = findings.analyses.get("stability")
    if not isinstance(own, stability.Result) or own.label != findings.performance.label:
        return
    if not (chosen := sorted((v for v in own.variables if v.chosen), key=lambda v: v.share)):
        return
    ends = dict.fromkeys(
        f"{phrases.percent(v.share)} ({prose.variable(findings, v.name)})"
        for v in (chosen[0], chosen[-1])
    )
    yield Text(
        f"In {own.refits} bootstrap repetitions of the whole procedure, its "
        f"{'predictors were' if len(chosen) > 1 else 'predictor was'} selected in "
        f"{' to '.join(ends)} of the samples{see(exhibits.cite('Table', 'stability'))}. A "
        f"patient's predicted risk changed by {phrases.number(100 * own.mean_error, 1)} percentage "
        f"points on average{see(exhibits.cite('Figure', 'prediction-instability'))}."
    )


def performance(findings: Findings, model: Model, exhibits: Exhibits) -> Parts:
    held = "" if findings.external else "Cross-validated "
    averaged = "" if findings.external else "Each curve is the mean over the folds. "
    shown = (
        exhibits.show(tables.performance(findings)),
        exhibits.figure("roc", f"{held}ROC curves", f"{averaged}The legend gives each AUC."),
    )
    yield paragraph([citing(claims.discrimination(findings), *shown), *_blanks(findings)])
    if not claims.judges_risks(findings):
        return
    caption = (
        f"Points are groups of {'' if findings.external else 'held-out '}patients with similar "
        "predicted risk, and the line is a lowess curve, both with 95% confidence intervals. The "
        "diagonal marks perfect agreement."
    )
    figure = exhibits.figure("calibration", f"Calibration of {claims.subject(findings)}", caption)
    yield paragraph([citing(claims.calibration(findings), figure), _level(findings)])
    if findings.signal:
        yield paragraph(_decisions(findings, model, exhibits))


def _blanks(findings: Findings) -> Iterator[str]:
    if not (own := findings.performance.blanks):
        return
    whom = f"{prose.unit(findings)}s"
    some = f"nearly all {whom}" if own.most else f"a few {whom}"
    if own.rows is not None:
        some = f"{own.rows:,} {whom} ({phrases.percent(own.rows / findings.rows)})"
    yield f"These figures include {some} who lacked a predictor, which was taken as typical."
    if own.complete:
        yield f"Among those with every predictor, the AUC was {phrases.interval(own.complete.auc)}."


def _level(findings: Findings) -> str:
    own, ratio = findings.external, findings.performance.observed_expected
    if not own or own.predicted is None or not ratio:
        return ""
    return (
        f"The mean predicted risk was {phrases.risk(own.predicted)} and the "
        f"{'stated' if findings.prevalence else 'observed'} risk {phrases.risk(findings.rate)}, a "
        f"ratio of observed to expected of {prose.estimate(ratio)}."
    )


def _decisions(findings: Findings, model: Model, exhibits: Exhibits) -> Iterator[str]:
    yield claims.at_threshold(findings, model)
    if others := exhibits.cite("Table", "threshold-by-total"):
        yield f"{others} gives these measures at other totals."
    caption = (
        "Net benefit is the proportion of true positives, less that of false positives weighted by "
        f"the odds of the threshold. The band is the {findings.noun}'s 95% confidence interval."
    )
    if figure := exhibits.figure("decision-curve", "Decision curves", caption):
        yield f"{claims.net_benefit(findings)} ({figure})."


def comparison(findings: Findings, exhibits: Exhibits) -> Parts:
    """A sentence for each existing score, and for the other models that the verdict singles out."""
    if not (found := findings.rivals()):
        return
    others = [rival for rival in found if not rival.existing]
    if len(others) > 3:
        others = [r for r in others if r.ahead or r in rivals.strongest(others, findings)]
    said = [claims.compared(findings, r) for r in (*(r for r in found if r.existing), *others)]
    table = exhibits.cite("Table", "differences")
    yield paragraph([*said, table and f"{table} gives all the paired differences."])


def update(findings: Findings, exhibits: Exhibits) -> Parts:
    own, table = findings.external, exhibits.table("updating")
    if not own or not table or not (effect := verdict.of_update(findings, own)):
        return
    shown = exhibits.show(replace(table, title="Performance before and after the update"))
    text = effect.text.replace("It was", f"The {findings.noun} was", 1)
    yield Text(citing(text, shown, exhibits.cite("Figure", "calibration-updated")))


def further(findings: Findings, exhibits: Exhibits, sections: dict[str, Section]) -> Parts:
    """`sections` are the supplement's, by the key of their analysis."""
    said, found = list[str](), findings.analyses
    if findings.signal and isinstance(within := found.get("subgroups"), subgroups.Result):
        said += _subgroups(findings, within, exhibits)
    if findings.signal and isinstance(between := found.get("centres"), centres.Result):
        text = verdict.between_centres(between).text.replace(", its ", f", the {findings.noun}'s ")
        text = text.replace("expect ", "the AUC is expected to be ")
        said.append(citing(text, exhibits.cite("Table", "centres-summary")))
    if findings.signal and isinstance(later := found.get("temporal"), temporal.Result):
        text = verdict.over_time(findings, later).text.replace(
            ", its ", f", the {findings.noun}'s "
        )
        said.append(citing(text, exhibits.cite("Table", "temporal")))
    rest = [
        f"{prose.in_text(ANALYSES[key].title)} ({cited})"
        for key, section in sections.items()
        if key not in _SAID_ABOVE and (cited := exhibits.first(section))
    ]
    if rest:
        said.append(f"The supplement also reports on {phrases.series(rest)}.")
    yield paragraph(said)


def _subgroups(findings: Findings, result: subgroups.Result, exhibits: Exhibits) -> Iterator[str]:
    areas = [p.figures.auc.estimate or 0.0 for p in result.groups if p.figures]
    if len(areas) < 2:
        return
    low, high = (phrases.number(end(areas)) for end in (min, max))
    yield (
        f"In the {prose.count(len(areas), 'subgroup')} that were large enough to assess, the AUC "
        f"ranged from {low} to {high}{see(exhibits.cite('Table', 'subgroups'))}."
    )
    worse = (claim.text for claim in verdict.within_groups(findings))
    yield from (text.replace("It did clearly worse", "It was clearly lower") for text in worse)
    said = (
        "The risks were miscalibrated in {}.",
        "Discrimination was not shown to exceed chance in {}.",
        "There were too few patients to assess {}.",
    )
    for sentence, labels in zip(said, groups.doubts(result), strict=True):
        if labels:
            yield sentence.format(phrases.some([f"“{label}”" for label in labels], 5))
