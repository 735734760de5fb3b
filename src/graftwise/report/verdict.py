"""What the results mean, in sentences for a surgeon."""

from typing import Any

from graftwise.report import equation, phrases
from graftwise.study.portable.model_file import Model
from graftwise.study.portable.scores import CARDS
from graftwise.study.results import Findings
from graftwise.validation.performance import Interval, Performance

NO_SIGNAL = "No signal was found"
_GRADES = ((0.9, "very well"), (0.8, "well"), (0.7, "moderately well"), (0.0, "only weakly"))


def headline(findings: Findings) -> str:
    noun = "score" if findings.delivered in CARDS else "model"
    if not findings.signal:
        return f"{NO_SIGNAL}: do not use this {noun}."
    area = round(findings.models[findings.delivered].auc.estimate or 0.0, 2)
    grade = next(words for least, words in _GRADES if area >= least)
    return f"The {noun} tells higher from lower risk {grade}."


def explanation(findings: Findings) -> list[str]:
    own = findings.models[findings.delivered]
    area = f"AUC {phrases.number(own.auc.estimate)}, 95% interval {phrases.limits(own.auc)}"
    if not findings.signal:
        return [
            f"On patients held out from fitting, it did no better than chance could ({area}).",
            "Either these variables say little about the outcome, or the cohort is too small to "
            "show it.",
            *_comparison(findings),
            *_size(findings),
        ]
    return [
        "Of two held-out patients, one with the event and one without, it put the right one "
        f"higher {phrases.percent(own.auc.estimate)} of the time ({area}).",
        _calibration(own),
        *_comparison(findings),
        *_size(findings),
        _reach(findings),
    ]


def _size(findings: Findings) -> list[str]:
    size: Any = findings.analyses.get("sample_size")
    return [size.sentence] if size else []


def _reach(findings: Findings) -> str:
    centres: Any = findings.analyses.get("centres")
    if centres and (area := centres.summaries.get("auc")):
        return f"In centres left out in turn, its mean AUC was {phrases.interval(area.mean)}."
    return "It has not been tested in another hospital."


def side(value: Interval, ideal: float) -> int:
    """-1 or 1 if the whole interval lies below or above `ideal`; otherwise 0."""
    if value.low is None or value.high is None:
        return 0
    return (value.low > ideal) - (value.high < ideal)


def miscalibration(own: Performance) -> str:
    faults = [
        ("", "too low on average", "too high on average")[side(own.in_the_large, 0)],
        ("", "too close to the average", "too extreme")[side(own.slope, 1)],
    ]
    return " and ".join(filter(None, faults))


def _calibration(own: Performance) -> str:
    if faults := miscalibration(own):
        return f"Its risks were {faults}."
    return "Its risks did not differ clearly from those observed."


def _comparison(findings: Findings) -> list[str]:
    gaps = {key: m.difference.auc for key, m in findings.models.items() if m.difference}
    words = ("was not clearly different from", "beat", "did worse than")
    lines = [
        f"It {words[side(gap, 0)]} {key}: difference in AUC {phrases.interval(gap)}."
        for key in findings.existing[:3]
        if (gap := gaps[key])
    ]
    others = {key: gap for key, gap in gaps.items() if key not in findings.existing}
    ahead = {key: -(gap.estimate or 0.0) for key, gap in others.items() if side(gap, 0) < 0}
    if ahead:
        best = max(ahead, key=lambda key: ahead[key])
        label, lead = findings.models[best].label, phrases.fine(ahead[best])
        return [*lines, f"The best other model, {label}, had an AUC {lead} higher."]
    return [*lines, "No other model tried was clearly better."] if others else lines


def cohort_size(findings: Findings) -> str:
    patients = phrases.count(
        findings.patients, "simulated patient" if findings.simulated else "patient"
    )
    rows = f"{findings.rows:,} rows from " if findings.rows != findings.patients else ""
    censored = f", {findings.censored:,} censored before the horizon" if findings.censored else ""
    stated = findings.prevalence and f"{100 * findings.prevalence:g}%"
    sampled = f" (a case-control sample; risks follow a prevalence of {stated})" if stated else ""
    return f"{rows}{patients}, {findings.events:,} with the event{censored}{sampled}"


def model_lines(model: Model) -> list[str]:
    if model.kind in ("linear", "equation"):
        terms = [f"  {row[1]:>12}  {row[0]}" for row in equation.table(model).rows]
        return ["Log-odds (the report gives each value's limits)", *terms, ""]
    if model.kind != "score":
        labels = ", ".join(column.label for column in model.columns)
        return [equation.description(model), f"  {labels}", ""]
    card = [
        f"  {phrases.with_unit(column.label, column.unit)}: "
        + "; ".join(f"{band.label} = {band.points}" for band in item.bands())
        + (f"; blank = {item.blank}" if item.blank is not None else "")
        for column, item in zip(model.columns, model.card.items, strict=True)
    ]
    return ["Points", *card, ""] if card else []


def summary_text(findings: Findings, model: Model) -> str:
    """The verdict, the model and the AUCs, for a terminal."""
    width = max(len(m.label) for m in findings.models.values())
    areas = [
        f"  {m.label:<{width}}  {phrases.interval(m.auc, phrases.fine)}"
        for m in findings.models.values()
    ]
    body = [*model_lines(model), "Validated AUC (95% interval)", *areas]
    return framed(headline(findings), findings, model, body)


def framed(verdict: str, findings: Findings, model: Model, body: list[str]) -> str:
    """A summary for a terminal. Its warnings come before any figure."""
    warnings = [f"Warning: {warning}" for warning in findings.warnings]
    cohort = f"{findings.title}: {cohort_size(findings)}."
    return "\n".join([verdict, *warnings, cohort, "", *body, "", model.use.notice])
