"""The report's first screen as a piece of another page. `report.embedded.style_sheet` styles it."""

from markupsafe import Markup

from graftwise.report import pages
from graftwise.report.embedded import SCOPE
from graftwise.report.simulation import verdict, words
from graftwise.study.simulation.results import SimulationFindings


def first_screen(findings: SimulationFindings) -> Markup:
    """Whether the replay reproduces history, the verdict, and the policies against the baseline."""
    screen = pages.macros("simulation_screen.html")
    return SCOPE.format(screen.body(findings, verdict.judge(findings), words.size(findings)))
