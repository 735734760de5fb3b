"""Each centre, judged by a model that was built without it."""

from graftwise.analyses.centres import Result
from graftwise.report import hidden, phrases
from graftwise.report.document import Blocks, Table, Text, titled
from graftwise.report.sections._groups import groups_forest, groups_table
from graftwise.report.verdict import reach
from graftwise.study.results import Findings

_NAMES = {"auc": "AUC", "in_the_large": "Calibration in the large", "slope": "Calibration slope"}
_METHOD = (
    "Bayesian random effects on each centre's likelihood, with a half-normal prior on the SD "
    "between centres (scale 0.5; 1 for calibration in the large). The AUC and the slope need a "
    "patient with the event and one without."
)
_FORMAT_1 = "Random effects by REML, with the Hartung-Knapp interval."


def _design(result: Result) -> str:
    text = "Each centre was judged by a whole model built without it."
    if result.held_out is not None:
        text += " The summary counts centres that are too small to be judged alone"
        unnamed = result.held_out - len(result.centres)
        text += f", and {phrases.count(unnamed, 'unlisted centre')}." if unnamed else "."
    if result.unplaced:
        text += " Rows that name no centre were used only for building."
    return text


@titled("centres", "Does it travel between centres?")
def section(findings: Findings, result: Result) -> Blocks:
    yield Text(reach.between_centres(result).text)
    yield Text(_design(result), "aside")
    # A summary of only the centres with most events flatters, and would be quoted from a figure.
    partial = result.held_out is None
    summaries = {
        key: own
        for key, own in result.summaries.items()
        if not partial or own.centres == len(result.centres)
    }
    if result.centres:
        for measure in ("auc", "in_the_large"):
            more = []
            if pooled := summaries.get(measure):
                both = (("A typical centre", pooled.mean), ("A new centre", pooled.prediction))
                more = [(label, value) for label, value in both if value.low is not None]
            name, title = f"centres-{measure.replace('_', '-')}", f"{_NAMES[measure]} by centre"
            yield groups_forest(name, title, "With 95% intervals.", result.centres, measure, more)
        yield groups_table("centres", "Each centre, held out", "Centre", result.centres)
    rows = [
        [
            _NAMES[key],
            phrases.interval(s.mean),
            "too few centres" if s.prediction.low is None else phrases.limits(s.prediction),
            phrases.percent(s.i2),
            hidden.count(s.centres),
        ]
        for key, s in summaries.items()
    ]
    if rows:
        header = ["Measure", "A typical centre", "A new centre", "I²", "Centres"]
        note = f"With 95% intervals, and the AUC as a logit. {_FORMAT_1 if partial else _METHOD}"
        note += hidden.why(rows)
        yield Table("centres-summary", "Summary over centres", header, rows, note)
