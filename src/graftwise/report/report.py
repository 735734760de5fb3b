"""The report as one page, its figures and tables as files, and the manuscript."""

from collections.abc import Mapping
from itertools import chain
from pathlib import Path

import pandas as pd

from graftwise.modelfile.model import Model
from graftwise.report import equation, pages, plotting, risk_table, verdict
from graftwise.report.contents import sections
from graftwise.report.document import TextTable
from graftwise.report.exhibits import Exhibits, new_csv
from graftwise.report.manuscript.contents import write_paper
from graftwise.report.sections import attribution, decisions, survival
from graftwise.report.verdict.claims import cohort_size
from graftwise.study.results import Findings
from graftwise.tables import write_csv

BY_HAND = ("score", "linear", "equation")  # the kinds that have a printable card


class Report(Exhibits):
    def __init__(self, findings: Findings, model: Model, jobs: int = 1) -> None:
        super().__init__(sections(findings, model), findings.simulated, jobs)
        self.findings, self.model = findings, model
        self.tables[:0] = _card_tables(model)

    def page(self, in_folder: bool = False) -> str:
        """`in_folder` says that the calculator and the card will lie beside it, to link to."""
        return pages.fill(
            "report.html",
            ("report.js",),
            findings=self.findings,
            model=self.model,
            verdict=verdict.judge(self.findings),
            size=cohort_size(self.findings),
            totals=pages.risk_by_total(self.model),
            sections=self.sections,
            links=_links(self.model) if in_folder else {},
            drawn=self.inline(),
        )

    def write(
        self, folder: Path, others: Mapping[str, Model], private: Mapping[str, pd.DataFrame]
    ) -> None:
        self.write_exhibits(folder, self.model.use.notice)
        texts = {
            "report.html": self.page(in_folder=True),
            "calculator.html": pages.calculator_page(self.model),
        }
        texts |= {f"models/{key}.html": pages.calculator_page(own) for key, own in others.items()}
        cards = {"card.html": self.model} | {f"models/{k}-card.html": m for k, m in others.items()}
        texts |= {name: pages.card_page(m) for name, m in cards.items() if m.kind in BY_HAND}
        for name, text in texts.items():
            (folder / name).write_text(text, "utf-8")
        for name, table in private.items():
            with new_csv(folder / "private" / f"{name}.csv") as file:
                write_csv(table, file)
        parts = (attribution, decisions, survival)
        exact = (part.private_figures(self.findings, private) for part in parts)
        for figure in chain(*exact):
            svg = plotting.render(figure, self.findings.simulated)["svg"]
            (folder / "private" / f"{figure.name}.svg").write_bytes(svg)
        pictures = {name: files["png"] for name, files in self.drawn.items() if "png" in files}
        write_paper(folder, self.findings, self.model, self.sections, pictures)


def _links(model: Model) -> dict[str, str]:
    card = {"card.html": "Print the card"} if model.kind in BY_HAND else {}
    return {"calculator.html": "Open the calculator"} | card


def _card_tables(model: Model) -> list[TextTable]:
    if model.kind != "score":
        return [equation.table(model)]
    lines = []
    for column, item in zip(model.columns, model.card.items, strict=True):
        bands = (*item.lines(), ("blank", "not scored" if item.blank is None else item.blank))
        lines += [[column.label, column.unit or "", band, str(points)] for band, points in bands]
    header = ["Variable", "Unit", "Band", "Points"]
    tables = [TextTable("card", "The points card", header, lines, words=3)]
    return [*tables, *filter(None, [risk_table.table(model)])]
