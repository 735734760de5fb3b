"""The organisms behind the events."""

from graftwise.analyses.pathogens import Result
from graftwise.report import hidden, phrases
from graftwise.report.document import Blocks, Table, titled
from graftwise.study.results import Findings


@titled("pathogens", "Which organisms were found?", folded=True)
def section(findings: Findings, result: Result) -> Blocks:
    counts = [*result.named.items(), ("Rarer organisms", result.rarer)]
    counts += [("Not recorded, or not a known name", result.unknown)]
    rows = [
        [name, hidden.count(n), "–" if n is None else phrases.percent(n / findings.events)]
        for name, n in counts
        if n != 0
    ]
    note = "An event with several organisms counts under each. Those of few patients are pooled."
    note += hidden.why(rows)
    yield Table("pathogens", "Organisms found", ["Organism", "Events", "Share"], rows, note)
