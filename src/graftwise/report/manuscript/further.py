"""The results that only some runs have. Each function gives a subsection, or a paragraph of one."""

from collections.abc import Iterator
from dataclasses import replace

from graftwise.analyses import centres, risk_groups, sizes, stability, subgroups, survival, temporal
from graftwise.analyses.catalogue import ANALYSES
from graftwise.modelfile.groups import RiskGroups
from graftwise.report import group_table, naming, phrases, prose
from graftwise.report.document import Section, Text
from graftwise.report.manuscript import claims
from graftwise.report.manuscript.exhibits import Exhibits, Parts, citing, paragraph, prompt, see
from graftwise.report.sections import edits, groups
from graftwise.report.survival_plot import shows_course
from graftwise.report.verdict import claims as verdict
from graftwise.report.verdict import moments
from graftwise.report.verdict.gain import per_hundred
from graftwise.study.results import Findings


def _analysis(findings: Findings, key: str) -> object:
    """Its result, unless that describes the card before it was edited."""
    return (
        None if findings.editing and key in findings.editing.carried else findings.analyses.get(key)
    )


def selection(findings: Findings, exhibits: Exhibits) -> Parts:
    """How far the choice of predictors depended on these patients."""
    own = _analysis(findings, "stability")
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
        f"patient's predicted risk{naming.at_main(findings)} changed by "
        f"{phrases.number(100 * own.mean_error, 1)} percentage points on average"
        f"{see(exhibits.cite('Figure', 'prediction-instability'))}."
    )


def length(findings: Findings, exhibits: Exhibits) -> Parts:
    """What a shorter or a longer card would have given."""
    own = _analysis(findings, "sizes")
    if not findings.signal or not isinstance(own, sizes.Result) or len(own.sizes) < 2:
        return
    first, last = (
        f"{phrases.number(size.auc.estimate)} with {words}"
        for size, words in (
            (own.sizes[0], prose.count(own.sizes[0].most, "predictor")),
            (own.sizes[-1], f"up to {prose.count(own.sizes[-1].most, 'predictor').split()[0]}"),
        )
    )
    shown = see(exhibits.cite("Figure", "sizes"), exhibits.cite("Table", "sizes"))
    yield Text(
        f"Among scores of other lengths, the cross-validated AUC{naming.at_main(findings)} was "
        f"{first} and {last}{shown}."
    )


def edited(findings: Findings, exhibits: Exhibits) -> Parts:
    if text := edits.results(findings):
        tables = phrases.series(exhibits.cite("Table", name) for name in ("edits", "edit-costs"))
        text = naming.placed(findings, text)
        yield Text(f"{prose.formal(text)} {tables} give the edits and their cost.")


def gained(findings: Findings, exhibits: Exhibits) -> Parts:
    if not findings.gain or not (text := claims.added_value(findings)):
        return
    if not findings.gain.added or not (table := exhibits.table("gain")):
        yield Text(text)
        return
    label, at = findings.gain.label, findings.gain.net_benefit[0]
    header = [name.replace("The card", "The score") for name in table.header]
    title, note = f"Added value over {label}", prose.formal(table.note)
    shown = exhibits.show(replace(table, title=title, header=header, note=note))
    yield Text(
        f"{citing(text, shown)} At a threshold of {100 * at.threshold:g}%, the difference in net "
        f"benefit was {prose.estimate(at.gain, per_hundred)} true positives per 100 patients."
    )


def _groups(findings: Findings) -> RiskGroups | None:
    """The risk groups, if there is a signal and two of them have figures to compare."""
    own = findings.analyses.get("risk_groups")
    if findings.signal and isinstance(own, risk_groups.Result) and len(own.groups.figures) > 1:
        return own.groups
    return None


def observed_by_group(findings: Findings, brief: bool = False) -> str:
    """The risk in each group. For an abstract, it is without the groups' limits."""
    if not (own := _groups(findings)):
        return ""
    said = []
    for line in (line for line in own.figures if line.observed.estimate is not None):
        span = f"{group_table.measure(own).lower()} {group_table.span(own, line.first, line.last)}"
        group = f"the {own.name(line.first, line.last)} group"
        said.append(
            f"{phrases.percent(line.observed.estimate)} in {group}{f' ({span})' * (not brief)}"
        )
    return naming.placed(findings, f"The observed risk was {phrases.series(said)}." if said else "")


def _drawn_in_full(findings: Findings) -> Iterator[str]:
    """The figures of the groups over time in which privacy left every group a curve."""
    if not isinstance(own := findings.analyses.get("survival"), survival.Result):
        return
    for name, course in (("time-to-event", own.outcome), ("follow-up", own.follow_up)):
        if not course:
            continue
        for each in course.comparisons:
            drawn = all(any(v is not None for v in curve.estimate[1:]) for curve in each.curves)
            if each.by == "risk" and drawn and shows_course(course, each.curves):
                yield f"{name}-by-risk"


def risk_group_results(findings: Findings, exhibits: Exhibits) -> Parts:
    if not findings.signal or "risk_groups" not in findings.analyses:
        return
    exact = "private/risk-groups.csv has each group's figures"
    if timed := "survival" in findings.analyses:
        exact += ", and the file that ends in by-risk.svg its whole curve"
    offer = prompt(f"{exact}. Use them here if your institution allows.")
    if not (own := _groups(findings)) or not (table := exhibits.table("risk-groups")):
        yield Text("The groups were too small for their risks to be reported separately.")
        yield offer
        return
    title = f"Observed and predicted risk in each risk group of {claims.subject(findings)}"
    title += f", {naming.everywhere(findings)}" * bool(own.by_target)
    header = [name.replace("95% interval", "95% CI") for name in table.header]
    note = table.note.replace("delivered", "final").replace("A blank", "A missing value")
    shown = exhibits.show(replace(table, title=title, header=header, note=note))
    figures = " and ".join(exhibits.figure(name) for name in _drawn_in_full(findings))
    yield paragraph(
        [
            citing(observed_by_group(findings), shown),
            figures and f"The groups' course over time is shown in {figures}.",
            group_table.why_pooled(own) and "Small groups are pooled to protect patients' privacy.",
        ]
    )
    if timed or group_table.why_pooled(own):
        yield offer


def analyses(findings: Findings, exhibits: Exhibits, sections: dict[str, Section]) -> Parts:
    """`sections` are the supplement's, by the key of their analysis."""
    said, found = list[str](), findings.analyses
    if at_moments := [prose.formal(claim.text) for claim in moments.claims(findings)]:
        at_moments[0] = citing(at_moments[0], exhibits.cite("Table", "moments"))
        text = " ".join(at_moments).replace(", its ", f", the {prose.formal(findings.noun)}'s ")
        said.append(text)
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
    if said and findings.targets:
        said.insert(0, f"These analyses are of the risk{naming.at_main(findings)}.")
    rest = [
        f"{prose.in_text(ANALYSES[key].title)} ({cited})"
        for key, section in sections.items()
        if not exhibits.mentions(section) and (cited := exhibits.first(section))
    ]
    if rest:
        said.append(f"Other analyses are in the supplement: {'; '.join(rest)}.")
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
