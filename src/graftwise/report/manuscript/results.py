"""The results section, written from the run. Each function gives one of its subsections."""

from collections.abc import Iterator
from dataclasses import replace

from graftwise.analyses import sample_size, table_one
from graftwise.intake.decisions import Kind
from graftwise.modelfile.model import Model
from graftwise.report import naming, phrases, prose
from graftwise.report.document import Text
from graftwise.report.manuscript import claims, course, tables, targets
from graftwise.report.manuscript.exhibits import Exhibits, Parts, citing, paragraph, prompt, see
from graftwise.report.sections import decisions
from graftwise.report.sections.external import LARGE
from graftwise.report.verdict import claims as verdict
from graftwise.report.verdict import rivals
from graftwise.study.results import Findings


def events(findings: Findings, named: bool = True) -> str:
    """``85 had the event``, with its share where no patient was censored."""
    whom = " records" if named and findings.rows != findings.patients else ""
    share = f" ({phrases.percent(findings.events / findings.rows)})"
    if findings.censored or findings.prevalence:
        share = ""
    what = naming.event(findings) if naming.is_graded(findings) else "the event"
    return f"{findings.events:,}{whom}{share} had {what}"


def participants(findings: Findings, exhibits: Exhibits) -> Parts:
    yield paragraph(_flow(findings, exhibits))
    yield paragraph(_characteristics(findings, exhibits))
    yield from course.follow_up(findings, exhibits)


def _flow(findings: Findings, exhibits: Exhibits) -> Iterator[str]:
    start, analysed = findings.flow[0].rows, prose.patients(findings)
    why = f" {tables.HIDDEN}" if any(step.removed is None for step in findings.flow) else ""
    caption = f"Exclusions are shown in the order in which they were applied.{why}"
    if start == findings.rows:
        text, caption = f"All {analysed} were analysed", "No record was excluded."
    elif naming.flow_has(findings, Kind.GATHERED_ROWS):
        whom = findings.flow[1].rows
        text = f"The {'' if start is None else f'{start:,} '}records were merged into one for each "
        text += "patient" if whom is None else f"of {whom:,} patients"
        text += (
            f", and {analysed} were analysed"
            if findings.flow[2:]
            else ", all of whom were analysed"
        )
    elif start is None:
        text = f"After a few exclusions, {analysed} were analysed"
    else:
        left_out = start - findings.rows
        text = f"Of {start:,} records, {left_out:,} {'was' if left_out == 1 else 'were'} excluded, "
        text += f"leaving {analysed}"
    yield f"{text}{see(exhibits.figure('flow', 'Flow of participants', caption))}."
    time = prose.horizon(findings)
    text = f"{f'Within {time}' if time else 'Of these'}, {events(findings)}"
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
            f"The outcome{naming.at_main(findings)} was known for {size.had:,} patients, "
            f"{'which meets' if size.enough else 'fewer than'} the {size.needed:,} required"
            f"{see(exhibits.cite('Table', 'sample-size'))}."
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
            whom = f"Those with and without {naming.event(findings)}"
            yield f"{whom} differed most in {phrases.series(names)}."
    if columns := exhibits.cite("Table", "columns"):
        yield f"Missing values and the handling of each variable are listed in {columns}."


def performance(findings: Findings, model: Model, exhibits: Exhibits) -> Parts:
    if findings.targets:
        yield from _by_target(findings, model, exhibits)
        return
    held = "" if findings.external else "Cross-validated "
    averaged = "" if findings.external else "Each curve is the mean over the folds. "
    shown = (
        exhibits.show(tables.performance(findings)),
        exhibits.figure("roc", f"{held}ROC curves", f"{averaged}The legend gives each AUC."),
    )
    first = citing(claims.discrimination(findings), *shown)
    yield paragraph([first, targets.concordance(findings), *_blanks(findings)])
    if not claims.judges_risks(findings):
        return
    figure = _calibration_figure(findings, exhibits)
    yield paragraph([citing(claims.calibration(findings), figure), _level(findings)])
    yield from _utility(findings, model, exhibits)


def _by_target(findings: Findings, model: Model, exhibits: Exhibits) -> Parts:
    """A table and three figures cover every target, in place of those of the main one."""
    caption = "Bars are 95% confidence intervals, and the dotted line marks chance."
    shown = targets.table(findings, exhibits), exhibits.figure("targets-auc", caption=caption)
    whole = targets.concordance(findings)
    yield paragraph(
        [
            citing(claims.discrimination(findings), *shown),
            targets.unproven(findings),
            whole and citing(whole, exhibits.cite("Table", "concordance")),
            targets.fading(findings),
            *_blanks(findings),
        ]
    )
    if claims.judges_risks(findings):
        first = citing(claims.calibration(findings), _calibration_figure(findings, exhibits))
        yield paragraph([first, _level(findings), *targets.calibration(findings)])
        yield from _utility(findings, model, exhibits)


def _calibration_figure(findings: Findings, exhibits: Exhibits) -> str:
    title = f"Calibration of {claims.subject(findings)}"
    caption = (
        f"Points are groups of {'' if findings.external else 'held-out '}patients with similar "
        "predicted risk, and the line is a lowess curve, both with 95% confidence intervals. The "
        "diagonal marks perfect agreement."
    )
    panels = exhibits.figure(
        "targets-calibration", f"{title} {naming.everywhere(findings)}", caption
    )
    return panels or exhibits.figure("calibration", title, caption)


def _utility(findings: Findings, model: Model, exhibits: Exhibits) -> Parts:
    if findings.signal:
        yield paragraph(_decisions(findings, model, exhibits))
    if findings.signal and decisions.is_thinned(findings):
        yield prompt(
            "private/decision-curves.svg has the whole curves, if your institution allows them."
        )


def _blanks(findings: Findings) -> Iterator[str]:
    if not (own := findings.performance.blanks):
        return
    whom = f"{prose.unit(findings)}s"
    some = f"nearly all {whom}" if own.most else f"a few {whom}"
    if own.rows is not None:
        some = f"{own.rows:,} {whom} ({phrases.percent(own.rows / findings.rows)})"
    yield f"These figures include {some} who lacked a predictor, which was taken as typical."
    if own.complete:
        area = phrases.interval(own.complete.auc) + naming.at_main(findings)
        yield f"Among those with every predictor, the AUC was {area}."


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
    caption += f" {decisions.POINTS}" * decisions.is_thinned(findings)
    panels = exhibits.figure("targets-decisions", caption=caption)
    if figure := panels or exhibits.figure("decision-curve", "Decision curves", caption):
        yield f"{claims.net_benefit(findings)} ({figure})."


def comparison(findings: Findings, exhibits: Exhibits) -> Parts:
    """A sentence for each existing score, and for the other models that the verdict singles out."""
    if not (found := rivals.not_yet_told(findings)):
        yield paragraph(targets.ahead(findings))
        return
    others = [rival for rival in found if not rival.existing]
    if len(others) > 3:
        others = [r for r in others if r.ahead or r in rivals.strongest(others, findings)]
    said = [claims.compared(findings, r) for r in (*(r for r in found if r.existing), *others)]
    table = exhibits.cite("Table", "differences")
    every = table and f"{table} gives all the paired differences{naming.at_main(findings)}."
    yield paragraph([*said, every, *targets.ahead(findings)])


def update(findings: Findings, exhibits: Exhibits) -> Parts:
    own, table = findings.external, exhibits.table("updating")
    if not own or not table or not (effect := verdict.of_update(findings, own)):
        return
    shown = exhibits.show(replace(table, title="Performance before and after the update"))
    text = effect.text.replace("It was", f"The {findings.noun} was", 1)
    yield Text(citing(text, shown, exhibits.cite("Figure", "calibration-updated")))
