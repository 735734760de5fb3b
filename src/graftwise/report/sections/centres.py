"""Each centre, judged by a model that was built without it."""

from graftwise.report import phrases
from graftwise.report.document import Block, Section, Table, Text
from graftwise.report.parts import parts_forest, parts_table
from graftwise.study.analyses.centres import Result
from graftwise.study.results import Findings

_NAMES = {"auc": "AUC", "in_the_large": "Calibration in the large", "slope": "Calibration slope"}


def section(findings: Findings, result: Result) -> Section:
    lead = "Each centre in turn was held out, and the whole model built on the others."
    if area := result.summaries.get("auc"):
        lead += f" The mean AUC over centres was {phrases.interval(area.mean)}."
        if area.prediction.low is not None:
            lead += f" In a new centre like these, expect {phrases.limits(area.prediction)}."
    blocks: list[Block] = [Text(lead)]
    for measure in ("auc", "in_the_large"):
        pooled = result.summaries.get(measure)
        more = (
            [("Mean of centres", pooled.mean), ("A new centre", pooled.prediction)]
            if pooled
            else []
        )
        name, title = f"centres-{measure.replace('_', '-')}", f"{_NAMES[measure]} by centre"
        blocks.append(
            parts_forest(name, title, "With 95% intervals.", result.centres, measure, more)
        )
    blocks.append(parts_table("centres", "Each centre, held out", "Centre", result.centres))
    rows = [
        [
            _NAMES[key],
            phrases.interval(s.mean),
            phrases.limits(s.prediction),
            phrases.percent(s.i2),
            str(s.centres),
        ]
        for key, s in result.summaries.items()
    ]
    if rows:
        header = ["Measure", "Mean (95% interval)", "95% prediction interval", "I²", "Centres"]
        note = "Random effects by REML, with the Hartung-Knapp interval; the AUC as a logit."
        blocks.append(Table("centres-summary", "Summary over centres", header, rows, note))
    return Section("centres", "Does it travel between centres?", blocks)
