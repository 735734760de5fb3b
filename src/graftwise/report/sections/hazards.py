"""Univariable and adjusted hazard ratios, by Cox's model and Fine and Gray's, and their checks."""

from collections.abc import Sequence

from graftwise.analyses.common.ratios import Ratio
from graftwise.analyses.survival import EventCourse
from graftwise.analyses.survival.hazards import MOST_BY_DEFAULT, CoxRegression, HazardRatios
from graftwise.report import phrases
from graftwise.report.document import Blocks, Columns, Text, TextTable
from graftwise.report.sections import associations
from graftwise.stats.regression_terms import EVENTS_PER_TERM

CHANGING = 0.05  # the p of proportional hazards, below which a ratio is marked


def blocks(name: str, course: EventCourse, cox: CoxRegression, own_patients: bool) -> Blocks:
    """`own_patients` says that the model was built on these patients."""
    limit = f"{EVENTS_PER_TERM} events a term and {MOST_BY_DEFAULT} variables"
    left_out = associations.passed_over(cox.sparse, cox.spare, limit)
    if not cox.terms:
        why = "the rows without a blank are too few for the terms"
        events = (
            "" if cox.events is None else f", with {associations.counted(cox.events, cox.rows)}"
        )
        if cox.chosen:
            why = "none of the model's variables could be used"
        yield Text(
            f"No Cox model was fitted: {why}{events}. To choose its variables, set terms under "
            "[analyses.survival] in the study file."
        )
        yield from left_out
        return
    yield Text(_meaning(course, cox, own_patients))
    yield from _warnings(cox)
    yield _ratios(f"{name}-cox", course, cox)
    measure = "Cause-specific hazard ratio" if course.competing else "Hazard ratio"
    yield from associations.ratio_forest(
        f"{name}-cox", f"{measure}s for {course.label}", measure, cox.terms
    )
    yield _checks(f"{name}-cox-checks", course, cox)
    yield from left_out


def rivals(course: EventCourse) -> str:
    """``transplant or removal``"""
    return " or ".join(own.label for own in course.rivals)


def changing(cox: CoxRegression) -> list[str]:
    """The variables with a ratio that changed over time, in either model."""
    terms = (term for kind in _kinds(cox).values() for term in kind.terms)
    return list(dict.fromkeys(term.label for term in terms if _changes(term.proportional)))


def _changes(p: float | None) -> bool:
    return p is not None and p < CHANGING


def _kinds(cox: CoxRegression) -> dict[str, HazardRatios]:
    """By the start of their columns' headings."""
    return {"Cause-specific": cox, "Fine-Gray": cox.fine_gray} if cox.fine_gray else {"": cox}


def _meaning(course: EventCourse, cox: CoxRegression, own_patients: bool) -> str:
    text = f"A hazard ratio above 1 means that {course.label} came sooner."
    if cox.fine_gray:
        text = (
            f"A cause-specific hazard ratio above 1 means that {course.label} came at a higher "
            "rate among those still at risk; a Fine-Gray ratio above 1 means that more patients "
            f"had it by any given time, which also depends on how soon {rivals(course)} took them "
            "out of risk."
        )
    text += " An adjusted ratio holds the other variables equal."
    if cox.chosen and own_patients:
        text += (
            " This is descriptive: the terms are variables of the model, chosen on these same "
            "patients, so the ratios are exaggerated and the p-values too small."
        )
    elif cox.chosen:
        text += " The terms are the model's variables, with their ratios estimated afresh here."
    return text


def _warnings(cox: CoxRegression) -> Blocks:
    if names := dict.fromkeys(name for kind in _kinds(cox).values() for name in kind.separating):
        yield Text(
            f"The events are separated, or nearly so, by {phrases.series(names)}: the data put no "
            "bound on that ratio, so none is given. Drop the term or merge its levels.",
            "warning",
        )
    if cox.most_terms < len(cox.terms):
        yield Text(
            f"There are too few events for so many terms: at the {EVENTS_PER_TERM} a term that "
            f"are advised, they would support {cox.most_terms}, not {len(cox.terms)}. "
            "Choose fewer terms.",
            "warning",
        )


def _named(terms: Sequence[Ratio]) -> Columns:
    return {"Variable": [t.label for t in terms], "Contrast": [t.contrast for t in terms]}


def _heading(kind: str, what: str) -> str:
    return f"{kind}, {what}" if kind else phrases.capitalised(what)


def _ratios(name: str, course: EventCourse, cox: CoxRegression) -> TextTable:
    columns, every = _named(cox.terms), list[Ratio]()
    for kind, own in _kinds(cox).items():
        every += [*own.terms, *own.univariable]
        if own.univariable:
            columns[_heading(kind, "univariable")] = [
                *map(associations.ratio_cell, own.univariable)
            ]
        if own.univariable and not kind:
            columns["p, univariable"] = [*map(associations.p_cell, own.univariable)]
        columns[_heading(kind, "adjusted")] = [
            associations.ratio_cell(t).replace(
                " (", f"{phrases.DAGGER * _changes(t.proportional)} ("
            )
            for t in own.terms
        ]
        columns[f"p, {kind.replace('Cause', 'cause') or 'adjusted'}"] = [
            *map(associations.p_cell, own.terms)
        ]
    note = "Hazard ratios with 95% intervals. "
    note += "Each p is that of the adjusted ratio. " * bool(cox.fine_gray)
    note += f"{associations.rests_on(cox.events, cox.rows, cox.imputation)} Efron's rule for ties"
    note += "; variance robust to a patient's repeated rows." if course.repeated else "."
    if course.competing:
        note += f" For the cause-specific hazard, {rivals(course)} counts as censoring."
    if cox.fine_gray:
        note += " Fine-Gray ratios are of the subdistribution hazard, with a robust variance."
    if changing(cox):
        note += f" {phrases.DAGGER} It changed over time (p < {CHANGING}), so this is an average."
    title = f"{'Cox and Fine-Gray' if cox.fine_gray else 'Cox'} regression for {course.label}"
    return TextTable.of(name, title, columns, note + associations.why_hidden(every), words=2)


def _checks(name: str, course: EventCourse, cox: CoxRegression) -> TextTable:
    columns = {key: [*cells, ""] for key, cells in _named(cox.terms).items()}
    columns["Variable"][-1] = "All terms together"
    for kind, own in _kinds(cox).items():
        tests = [*(term.proportional for term in own.terms), own.proportional]
        more = {"Proportional hazards, p": [phrases.or_dash(p, phrases.p_value) for p in tests]}
        more |= {key: [*cells, ""] for key, cells in associations.beside(own.terms).items()}
        columns |= {
            f"{key} ({kind.replace('Cause', 'cause')})" if kind else key: cells
            for key, cells in more.items()
        }
    note = "A small p for proportional hazards says that the ratio changes over time (score test)."
    if any(term.overall_p is not None for term in cox.terms):
        note += " The p for all levels is of a category's ratios together."
    note += associations.COMPLETE_CASES * any(term.complete for term in cox.terms)
    title = f"Checks of the adjusted ratios for {course.label}"
    return TextTable.of(name, title, columns, note, words=2)
