"""The main text's tables of patients and of performance."""

import re
from collections.abc import Sequence
from dataclasses import replace

from graftwise.analyses import table_one
from graftwise.report import hidden, phrases, prose
from graftwise.report.document import TextTable
from graftwise.report.sections import performance as measured
from graftwise.report.sections import table_one as described
from graftwise.stats.performance import NOTHING, StoredEstimate
from graftwise.study.results import UPDATED, Findings

MOST_VARIABLES = 25  # in Table 1, beyond which it keeps to the model's own
_JOINED = "under Without"
HIDDEN = "To protect patients' privacy, small counts and any that would reveal them are hidden."


def _hidden(table: TextTable) -> str:
    return f" {HIDDEN}" if hidden.why(table.rows) else ""


def characteristics(findings: Findings, result: table_one.Result) -> TextTable:
    """Table 1. If it has to be abridged, it takes another name, and so leaves the whole behind."""
    variables, used = result.variables, {c.name for c in findings.columns if c.in_model}
    if abridged := len(variables) > MOST_VARIABLES:
        variables = ([row for row in variables if row.name in used] or variables)[:MOST_VARIABLES]
    blocks = described.section(findings, result.model_copy(update={"variables": variables})).blocks
    table = next(block for block in blocks if isinstance(block, TextTable))
    note = (
        "Values are n (%), or n/N (%) where the denominator differs, unless stated otherwise. IQR, "
        "interquartile range; SD, standard deviation; SMD, standardised difference between those "
        "with and without the event (unsigned for more than two levels)."
    )
    if tests := list(dict.fromkeys(row.test for row in variables if row.test)):
        note += f" Tests: {'; '.join(tests)}."
    if findings.rows != findings.patients:
        note += " The table counts records as independent, so its p-values are too small."
    if result.competing != 0:
        some = hidden.count(result.competing, "some")
        note += f" Those without the event include {some} with the competing event."
    if any(_JOINED in row for row in table.rows):
        note += " † Counted with those without the event; otherwise the censored enter no test."
    return replace(
        table,
        name="table-one-abridged" if abridged else table.name,
        title=f"Characteristics of the {prose.unit(findings)}s, by outcome",
        header=[name.replace("Without (", "Without the event (") for name in table.header[:-1]],
        rows=[_shorter(row[:-1], result.sizes) for row in table.rows],
        note=note + _hidden(table),
    )


def _shorter(row: Sequence[str], sizes: list[int]) -> list[str]:
    """Without the denominators that the header gives."""
    cells = list(row)
    for place, size in enumerate(sizes, 1):
        cells[place] = cells[place].replace(f"/{size:,} (", " (").replace(_JOINED, "†")
    return cells


def cohorts(table: TextTable) -> TextTable:
    """An external validation's Table 1."""
    names = {"The model's patients": "Development cohort", "These patients": "Validation cohort"}
    note = "IQR, interquartile range."
    if "SMD" in table.header:
        note += (
            " SMD, standardised difference, validation less development (unsigned for more than "
            "two levels)."
        )
    if others := re.search(r" Not in the model: .*?\.(?= [A-Z]|$)", table.note):
        note += others[0]
    if "weighted" in table.note:
        note += " The validation cohort is weighted to the stated prevalence."
    return replace(
        table,
        title="Characteristics and outcomes of the patients"
        + ", by cohort" * ("SMD" in table.header),
        rows=[[row[0].replace("blank or", "missing or"), *row[1:]] for row in table.rows],
        header=[names.get(name, name) for name in table.header],
        note=note + _hidden(table),
    )


def _cell(value: StoredEstimate | None, digits: int = 2) -> str:
    if not value or value.estimate is None:
        return "–"
    return phrases.interval(value, lambda own: phrases.number(own, digits))


def performance(findings: Findings) -> TextTable:
    """A row for each model; or, if there is only one, for each measure."""
    title = "Performance" if findings.external else "Cross-validated performance"
    note = "AUC, area under the ROC curve; CI, confidence interval."
    if not findings.rivals():
        own = measured.measures(findings.performance)
        rows = [
            [name, phrases.share(value) if name.endswith("ity") else _cell(value, 3)]
            for name, value in own.items()
            if value and value.estimate is not None
        ]
        unchanged = "unchanged " if UPDATED in findings.models else ""
        title += f" of the {unchanged}{findings.noun}"
        return TextTable("performance", title, ["Measure", "Estimate (95% CI)"], rows, note)
    keys = [key for key in findings.models if key != UPDATED]
    sound = [None if findings.in_doubt(key) else findings.models[key] for key in keys]
    scores = findings.external.scores if findings.external else {}
    # A curve that was fitted to these patients is calibrated by construction.
    fixed = [
        None if k in scores and scores[k].fitted_here else m
        for k, m in zip(keys, sound, strict=True)
    ]
    columns = {
        "Model": [findings.name(key) for key in keys],
        "AUC": [_cell(findings.models[key].auc) for key in keys],
        "Difference in AUC": [
            _cell(own.difference.auc if own and own.difference else NOTHING, 3) for own in sound
        ],
        "Brier score": [_cell(own.brier if own else None, 3) for own in sound],
        "Calibration slope": [_cell(own.slope if own else None) for own in fixed],
        "Calibration in the large": [_cell(own.in_the_large if own else None) for own in fixed],
    }
    note = (
        f"Values are estimates (95% CI). Each difference is paired, and is the {findings.noun}'s "
        f"AUC less that of the other model. {note}"
    )
    title += f" of the {prose.model(findings)} and its comparators"
    return TextTable.of("performance", title, columns, note)
