"""A report's figures and tables: drawn for its page, and saved as files."""

import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import IO

import pandas as pd
from markupsafe import Markup

from graftwise.report import office, plotting
from graftwise.report.document import Figure, Section, TextTable
from graftwise.tables import write_csv
from graftwise.validation.workers import Workers

NO_FONT = (
    "These figures have no PNG, because no font on this computer has all the letters of their "
    "labels: {}. The report and the SVG files use the fonts of whatever opens them. For the PNG "
    "files, install a font for that language, such as Noto Sans CJK, and run the study again."
)
FEW_FIGURES = 10  # are drawn sooner than workers can load matplotlib


class Exhibits:
    def __init__(self, sections: Sequence[Section], simulated: bool, jobs: int = 1) -> None:
        self.sections, self.simulated = sections, simulated
        blocks = [block for section in sections for block in section.blocks]
        self.tables = [block for block in blocks if isinstance(block, TextTable)]
        self.figures = [block for block in blocks if isinstance(block, Figure)]
        self.workers = Workers(jobs if len(self.figures) > FEW_FIGURES else 1)
        self.drawn: dict[str, dict[str, bytes]] = {}

    def _draw(self, png: bool) -> None:
        drawn = self.workers.map("Drawing", partial(_render, self.simulated, png), self.figures)
        self.drawn = {f.name: files for f, files in zip(self.figures, drawn, strict=True)}

    def inline(self) -> dict[str, list[Markup]]:
        """Each figure as elements of a page, at full width and for a phone."""
        if not self.drawn:
            self._draw(png=False)
        return {
            name: [Markup(plotting.inline(own[kind])) for kind in ("svg", "narrow")]
            for name, own in self.drawn.items()
        }

    def write_exhibits(self, folder: Path, notice: str) -> None:
        for part in ("figures", "tables"):
            (folder / part).mkdir()
        self._draw(png=True)
        self._write_figures(folder / "figures")
        self._write_tables(folder / "tables", notice)

    def _write_figures(self, folder: Path) -> None:
        for name, files in self.drawn.items():
            for kind in files.keys() & {"svg", "png"}:
                (folder / f"{name}.{kind}").write_bytes(files[kind])
        if lacking := [name for name, files in self.drawn.items() if "png" not in files]:
            message = NO_FONT.format(", ".join(lacking))
            (folder / "missing-png.txt").write_text(f"{message}\n", "utf-8")
            warnings.warn(message, stacklevel=2)

    def _write_tables(self, folder: Path, notice: str) -> None:
        for table in self.tables:
            frame = pd.DataFrame(table.rows, columns=table.header)
            if self.simulated:
                frame = frame.assign(Data="simulated")
            with new_csv(folder / f"{table.name}.csv") as file:
                write_csv(frame, file)
        notice = ("Simulated data. " if self.simulated else "") + notice
        office.write_excel(folder / "tables.xlsx", notice, self.tables)


def new_csv(path: Path) -> IO[str]:
    """A file for `write_csv`. Given a path, that would stage each file of a staged folder again."""
    return path.open("w", encoding="utf-8-sig", newline="")


def _render(simulated: bool, png: bool, figure: Figure) -> dict[str, bytes]:
    narrow = plotting.render(figure, simulated, narrow=True)["svg"]
    return plotting.render(figure, simulated, png) | {"narrow": narrow}
