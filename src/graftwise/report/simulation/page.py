"""The report as one page, with its figures and tables as files."""

from pathlib import Path

from graftwise.modelfile.model import NOTICE
from graftwise.report import pages
from graftwise.report.exhibits import Exhibits
from graftwise.report.simulation import benefit, history, methods, policies, verdict, words
from graftwise.study.simulation.results import SimulationFindings


class SimulationReport(Exhibits):
    def __init__(self, found: SimulationFindings) -> None:
        compared = found.verdict.given
        parts = (
            history.check,
            *((policies.against_baseline, policies.groups) if compared else ()),
            history.support,
            benefit.by_meld,
            benefit.validation,
            methods.methods,
            methods.limits,
            *((policies.each_group,) if compared else ()),
            policies.totals,
        )
        super().__init__([own for part in parts if (own := part(found)).blocks], found.simulated)
        self.findings, self.said = found, verdict.judge(found)
        self.tables[:0] = filter(None, [self.said.table])

    def page(self) -> str:
        return pages.fill(
            "simulation.html",
            ("report.js",),
            findings=self.findings,
            simulated=self.simulated,
            said=self.said,
            size=words.size(self.findings),
            sections=self.sections,
            drawn=self.inline(),
            notice=NOTICE,
        )

    def write(self, folder: Path) -> None:
        self.write_exhibits(folder, NOTICE)
        (folder / "report.html").write_text(self.page(), "utf-8")
