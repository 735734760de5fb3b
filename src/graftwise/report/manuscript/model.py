"""The model in full, so that a reader can work out a patient's risk from the paper alone."""

import math
from collections.abc import Iterator
from dataclasses import replace

from graftwise.modelfile.card import LogisticMap, TableMap
from graftwise.modelfile.columns import Column, with_sources
from graftwise.modelfile.model import Model
from graftwise.report import equation, group_table, pages, phrases, prose
from graftwise.report.document import Text, TextTable
from graftwise.report.manuscript.exhibits import Exhibits, Parts, paragraph, prompt
from graftwise.study.results import Findings

ACROSS, DOWN = 4, 8  # the risks' table has up to so many blocks, and a new one for so many totals
_RANGE = (
    "A missing value earns no fixed points: the total is calculated once with that predictor's "
    "lowest points and once with its highest, and the risk lies between the two."
)
_OTHER_NOTE = "“A range” means that, without that value, only a range of risks can be given."
_EQUATION_NOTE = (
    "A condition counts as 1 if it is true and 0 if not. A value beyond its limits counts as the "
    f"limit. The last column gives what replaces a missing value. {_OTHER_NOTE}"
)
_BASELINE_NOTE = (
    "An intercept is the logarithm of the baseline cumulative {} by its horizon, for a patient in "
    "whom every term is 0."
)


def predictors(model: Model) -> list[str]:
    return [c.label if c.label == c.name else prose.in_text(c.bare_label()) for c in model.columns]


def noun(findings: Findings) -> str:
    """What the text calls the model of the run's model file, which may be an update."""
    updated = findings.external and findings.external.update
    return f"updated {findings.noun}" if updated else findings.noun


def summary(findings: Findings, model: Model) -> str:
    """``The score comprises two predictors: age and bilirubin``"""
    names = predictors(model)
    if not names:
        return f"No predictor was retained, so the {noun(findings)} gives everyone the same risk"
    listed = f": {phrases.series(names)}" if len(names) <= 12 else ""
    return f"The {noun(findings)} comprises {prose.count(len(names), 'predictor')}{listed}"


def in_full(findings: Findings, model: Model, exhibits: Exhibits) -> Parts:
    if not findings.signal and model.columns:
        yield Text(
            f"The {noun(findings)} is given for completeness only. It was not shown to predict "
            f"the outcome{' in these patients' if findings.external else ''}, and should not be "
            "used."
        )
    if not model.columns:
        risks = [f" ({phrases.risk(risk)})" for _, risk in pages.risk_by_total(model)]
        yield Text(f"{summary(findings, model)}{''.join(risks)}.")
    elif model.kind == "score":
        yield from _card(findings, model, exhibits)
    elif model.kind in ("linear", "equation"):
        yield from _equation(findings, model, exhibits)
    else:
        title = f"Predictors of the {noun(findings)}"
        note = paragraph([_OTHER_NOTE, *_readings(model)]).text
        table = replace(_if_missing(equation.table(model)), title=title, note=note)
        yield Text(
            f"{summary(findings, model)} ({exhibits.show(table)}). It is a "
            f"{equation.structure(model)}, and is too large to print. It is specified in full in "
            "the supplementary file model.json, and the supplementary file calculator.html gives "
            "its risk for any patient."
        )
        yield prompt("submit model.json and calculator.html from the run folder with the paper.")
    if findings.signal and model.columns:
        yield paragraph(_classes(model))


def _outcome(findings: Findings, model: Model) -> str:
    """The model's own, which a validation may have measured at another time."""
    name, time = prose.event(findings), prose.stated_horizon(model.use)
    if model.targets and model.targets.grades:
        return f"each grade of {name}, or a worse one,"
    return prose.within(name, time)


def _card(findings: Findings, model: Model, exhibits: Exhibits) -> Parts:
    card, totals = model.card, model.card.possible_totals()
    table = exhibits.show(_points(findings, model))
    start = (
        f"{summary(findings, model)}. The points in {table} add up to a total of "
        f"{phrases.exact(totals[0])} to {phrases.exact(totals[-1])}."
    )
    if not card.risk_map:
        yield Text(f"{start} The score ranks patients, and gives no risks.")
        return
    risks = exhibits.show(_risks(findings, model))
    start += f" The risk of {_outcome(findings, model)} at each total is given in {risks}"
    if not isinstance(card.risk_map, LogisticMap):
        yield Text(f"{start}.")
        return
    intercept, scale = map(equation.coefficient, card.risk_map)
    start += ", and by the following equation"
    if model.targets:
        intercept, scale, start = "intercept", "scale", f"{start}, with that table's last two rows"
    yield Text(f"{start}.", "lead")
    yield Text(f"Risk = 1 / (1 + exp(−({intercept} + {scale} × total)))", "formula")


def _points(findings: Findings, model: Model) -> TextTable:
    rows = []
    for column, item in zip(model.columns, model.card.items, strict=True):
        lines = [*item.lines(), *([] if item.blank is None else [("Missing", str(item.blank))])]
        name = phrases.with_unit(column.bare_label(), column.unit)
        name += phrases.mark(model, column.name)
        rows += [
            ["" if k else name, band, points.replace("-", "−")]
            for k, (band, points) in enumerate(lines)
        ]
    blanks = [item.blank is not None for item in model.card.items]
    note = "" if all(blanks) else _RANGE
    if any(blanks):
        note = note.replace("A missing", "Any other missing")
    seldom = f"{phrases.DAGGER} Selected in fewer than half of the bootstrap samples."
    note = paragraph([note, *_readings(model), seldom * bool(model.seldom_chosen)]).text
    title = f"Points of the {noun(findings)}"
    return TextTable("card", title, ["Predictor", "Value", "Points"], rows, note, words=2)


def _readings(model: Model) -> Iterator[str]:
    """What a reader needs in order to get each predictor's value."""

    def named(column: Column) -> str:
        return f"{column.name} in {column.unit}" if column.unit else ""

    for column in with_sources(model.columns).values():
        if column.formula:
            units = [own for own in map(named, column.inputs) if own]
            how = prose.obtained(column.formula)
            given = f", with {phrases.series(units)}" if units and column.formula in how else ""
            yield f"{phrases.capitalised(column.label)} is {how}{given}."
        if column.negative_as_zero:
            yield f"For {column.label}, a negative or untested result counts as 0."


def _risks(findings: Findings, model: Model) -> TextTable:
    """Read down, then across. A table of risks that is the model keeps all its digits."""
    exact = isinstance(model.card.risk_map, TableMap)
    pairs = [
        [phrases.exact(total), *(f"{100 * r:.4g}%" if exact else phrases.risk(r) for r in risks)]
        for total, *risks in model.risk_by_total().itertuples()
    ]
    title = f"Predicted risk of {_outcome(findings, model)} at each total"
    if targets := model.targets:
        header = ["Total", *(phrases.capitalised(name.label) for name in targets.names)]
        return TextTable("card-risks", title, header, pairs + _lines(model), words=0)
    across = min(ACROSS, math.ceil(len(pairs) / DOWN))
    down = math.ceil(len(pairs) / across)
    pairs += [["", ""]] * (across * down - len(pairs))
    rows = [[cell for pair in pairs[r::down] for cell in pair] for r in range(down)]
    return TextTable("card-risks", title, ["Total", "Risk"] * across, rows, words=0)


def _lines(model: Model) -> list[list[str]]:
    """A row of each target's intercept and one of its scale, unless the table is the model."""
    maps = [model.at(name).card.risk_map for name in model.targets.names] if model.targets else []
    lines = [map(equation.coefficient, own) for own in maps if isinstance(own, LogisticMap)]
    return [list(row) for row in zip(("Intercept", "Scale"), *lines, strict=True)] if lines else []


def _classes(model: Model) -> Iterator[str]:
    """How a total or a risk is read: as positive or negative, and as a risk group."""
    if model.threshold is not None:
        which = f", for the risk {model.targets.words()}," if model.targets else ""
        yield f"A positive result{which} is {positive(model)}."
    if own := model.groups:
        spans = (f"{name} ({group_table.span(own, k, k)})" for k, name in enumerate(own.names))
        measure = group_table.measure(own).lower()
        measure += f" {model.targets.words()}" if model.targets and own.by == "risk" else ""
        yield f"By {measure}, the risk groups are {phrases.series(spans)}."


def positive(model: Model) -> str:
    """``a total of 12 or more``, for a model that has a threshold."""
    assert model.threshold is not None
    if model.kind == "score" and (first := model.card.first_at(model.threshold)) is not None:
        return f"a total of {phrases.exact(first)} or more"
    return f"a predicted risk of {phrases.risk(model.threshold)} or more"


def _if_missing(table: TextTable) -> TextTable:
    return replace(table, header=[name.replace("If blank", "If missing") for name in table.header])


def _legend(model: Model) -> str:
    """What the names in a typed equation's terms stand for."""
    names = []
    for column in model.columns:
        coding = "yes = 1, no = 0" if column.levels == ("no", "yes") else ", ".join(column.levels)
        if (
            meaning := phrases.with_unit(column.bare_label(), column.unit or coding)
        ) != column.name:
            names.append(f"{column.name}, {meaning}")
    start = "A condition counts as 1 if it is true and 0 if not, and log is the natural logarithm."
    return f"{start} Variables: {'; '.join(names)}." if names else start


def _equation(findings: Findings, model: Model, exhibits: Exhibits) -> Parts:
    table = _if_missing(equation.table(model))
    note = _EQUATION_NOTE if model.kind == "linear" else _legend(model)
    scale, baseline, outcome = "log-odds", "", _outcome(findings, model)
    if equation.is_hazard(model):
        hazard = "subdistribution hazard" if model.origin.outcome.competing else "hazard"
        scale, baseline = f"log {hazard}", _BASELINE_NOTE.format(hazard)
    if targets := model.targets:
        outcome = f"{prose.event(findings)} by a horizon" if targets.unit else "a grade or worse"
    title = f"Coefficients of the {noun(findings)}, on the {scale} scale"
    table = replace(table, title=title, note=paragraph([baseline, note, *_readings(model)]).text)
    yield Text(
        f"{summary(findings, model)}. Its linear predictor (LP) is "
        f"{equation.intercept_words(model)} plus each term in {exhibits.show(table)} multiplied by "
        f"its coefficient. The risk of {outcome} is given by the following equation.",
        "lead",
    )
    yield Text(f"Risk = {_formula(model)}", "formula")


def _formula(model: Model) -> str:
    is_hazard = equation.is_hazard(model)
    if not (line := equation.recalibration(model)):
        return "1 − exp(−exp(LP))" if is_hazard else "1 / (1 + exp(−LP))"
    odds = "log(exp(exp(LP)) − 1)" if is_hazard else "LP"
    added, slope = equation.additions(model), equation.coefficient(line.slope)
    if model.targets:
        return f"1 / (1 + exp(−(a + {slope} × {odds}))), where a is {added}"
    return f"1 / (1 + exp(−({added} + {slope} × {odds})))"
