"""The report's first screen and the card, as pieces of another page, such as the app's.

They hold no inline style or script. `style_sheet` styles them, and nothing else on that page.
"""

from functools import cache

from markupsafe import Markup

from graftwise.modelfile.model import Model
from graftwise.report import pages, verdict
from graftwise.study.results import Findings

SCOPE = Markup('<div class="from-report">{}</div>')
_SHEETS = ("base.css", "card.css", "first_screen.css", "terms.css")


def first_screen(findings: Findings, model: Model) -> Markup:
    """The warnings, the verdict, the card with its risks, the main figures and what it is for."""
    screen, said = pages.macros("first_screen.html"), verdict.judge(findings)
    body = screen.body(findings, model, said, pages.risk_by_total(model))
    return SCOPE.format(screen.alarm(findings, said) + body)


def card(model: Model) -> Markup:
    """The card with its risks and risk groups, or the terms of a model that is no card."""
    parts = pages.macros("parts.html")
    if model.kind == "score":
        return SCOPE.format(parts.card(model, pages.risk_by_total(model)))
    return SCOPE.format(parts.terms(model))


def cautions(model: Model) -> Markup:
    """What must be said wherever a model is shown without its verdict."""
    return SCOPE.format(pages.macros("parts.html").cautions(model))


def measures(model: Model) -> Markup:
    """The validated figures that a model file holds."""
    return SCOPE.format(pages.macros("parts.html").measures(model))


def use(model: Model) -> Markup:
    """What a model predicts, for whom and when."""
    return SCOPE.format(pages.macros("parts.html").use(model))


@cache
def style_sheet() -> str:
    rules = "\n".join(str(pages.macros(name)) for name in _SHEETS)
    return f".from-report {{\n{rules.replace(':root {', '& {')}\n}}\n"
