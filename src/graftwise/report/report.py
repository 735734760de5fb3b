"""The report as one page, its figures and tables as files, and the manuscript."""

import warnings
from collections.abc import Mapping
from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from graftwise.modelfile.model import Model
from graftwise.report import equation, office, pages, plotting, risk_table, verdict
from graftwise.report.contents import sections
from graftwise.report.document import Figure, TextTable
from graftwise.report.manuscript.contents import write_paper
from graftwise.report.sections import attribution, decisions, survival
from graftwise.report.verdict.claims import cohort_size
from graftwise.study.results import Findings
from graftwise.tables import write_csv
from graftwise.validation.workers import Workers

BY_HAND = ("score", "linear", "equation")  # the kinds that have a printable card
NO_FONT = (
    "These figures have no PNG, because no font on this computer has all the letters of their "
    "labels: {}. The report and the SVG files use the fonts of whatever opens them. For the PNG "
    "files, install a font for that language, such as Noto Sans CJK, and run the study again."
)
FEW_FIGURES = 10  # are drawn sooner than workers can load matplotlib


class Report:
    def __init__(self, findings: Findings, model: Model, jobs: int = 1) -> None:
        self.findings, self.model, self.sections = findings, model, sections(findings, model)
        blocks = [block for section in self.sections for block in section.blocks]
        self.tables = [*_card_tables(model), *(b for b in blocks if isinstance(b, TextTable))]
        self.figures = [block for block in blocks if isinstance(block, Figure)]
        self.workers = Workers(jobs if len(self.figures) > FEW_FIGURES else 1)
        self.drawn: dict[str, dict[str, bytes]] = {}

    def _draw(self, png: bool) -> None:
        work = partial(_render, self.findings.simulated, png)
        drawn = self.workers.map("Drawing", work, self.figures)
        self.drawn = {f.name: files for f, files in zip(self.figures, drawn, strict=True)}

    def page(self, in_folder: bool = False) -> str:
        """`in_folder` says that the calculator and the card will lie beside it, to link to."""
        if not self.drawn:
            self._draw(png=False)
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
            drawn={
                name: [Markup(plotting.inline(own[kind])) for kind in ("svg", "narrow")]
                for name, own in self.drawn.items()
            },
        )

    def write(
        self, folder: Path, others: Mapping[str, Model], private: Mapping[str, pd.DataFrame]
    ) -> None:
        for part in ("figures", "tables"):
            (folder / part).mkdir()
        self._draw(png=True)
        texts = {
            "report.html": self.page(in_folder=True),
            "calculator.html": pages.calculator_page(self.model),
        }
        texts |= {f"models/{key}.html": pages.calculator_page(own) for key, own in others.items()}
        cards = {"card.html": self.model} | {f"models/{k}-card.html": m for k, m in others.items()}
        texts |= {name: pages.card_page(m) for name, m in cards.items() if m.kind in BY_HAND}
        for name, text in texts.items():
            (folder / name).write_text(text, "utf-8")
        self._write_figures(folder / "figures")
        parts = (attribution, decisions, survival)
        exact = (part.private_figures(self.findings, private) for part in parts)
        for figure in chain(*exact):
            svg = plotting.render(figure, self.findings.simulated)["svg"]
            (folder / "private" / f"{figure.name}.svg").write_bytes(svg)
        self._write_tables(folder / "tables")
        pictures = {name: files["png"] for name, files in self.drawn.items() if "png" in files}
        write_paper(folder, self.findings, self.model, self.sections, pictures)

    def _write_figures(self, folder: Path) -> None:
        for name, files in self.drawn.items():
            for kind in files.keys() & {"svg", "png"}:
                (folder / f"{name}.{kind}").write_bytes(files[kind])
        if lacking := [name for name, files in self.drawn.items() if "png" not in files]:
            message = NO_FONT.format(", ".join(lacking))
            (folder / "missing-png.txt").write_text(f"{message}\n", "utf-8")
            warnings.warn(message, stacklevel=2)

    def _write_tables(self, folder: Path) -> None:
        for table in self.tables:
            frame = pd.DataFrame(table.rows, columns=table.header)
            if self.findings.simulated:
                frame = frame.assign(Data="simulated")
            write_csv(frame, folder / f"{table.name}.csv")
        notice = ("Simulated data. " if self.findings.simulated else "") + self.model.use.notice
        office.write_excel(folder / "tables.xlsx", notice, self.tables)


def _render(simulated: bool, png: bool, figure: Figure) -> dict[str, bytes]:
    narrow = plotting.render(figure, simulated, narrow=True)["svg"]
    return plotting.render(figure, simulated, png) | {"narrow": narrow}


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
