"""The organisms behind the events."""

from graftwise.analyses.pathogens import Result
from graftwise.report import hidden, phrases
from graftwise.report.document import Section, Table
from graftwise.study.results import Findings


def section(findings: Findings, result: Result) -> Section:
    counts = [*result.named.items(), ("Rarer organisms", result.rarer)]
    counts += [("Not recorded, or not a known name", result.unknown)]
    rows = [
        [name, hidden.count(n), "–" if n is None else phrases.percent(n / findings.events)]
        for name, n in counts
        if n != 0
    ]
    note = "An event with several organisms counts under each. Those of few patients are pooled."
    note += f" {hidden.WHY}" * (result.rarer is None)
    table = Table("pathogens", "Organisms found", ["Organism", "Events", "Share"], rows, note)
    return Section("pathogens", "Which organisms were found?", [table], folded=True)
