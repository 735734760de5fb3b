"""The templates, and the pages that need no figures."""

import base64
import hashlib
import re
from importlib.resources import files
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from graftwise.modelfile.model import Model
from graftwise.report import equation, group_table, phrases, prose, risk_table
from graftwise.report.calculator import SCRIPTS, calculator_content

_FIGURES = re.compile(r"(?=.*[ /–-])[(\[]?(?:[\d .,%/<>≤≥=−–+-]|to|n){1,20}[)\]]?")


def _unbroken(cell: str) -> Markup:
    """A cell that may break before "(0.66 to 0.82)" or "[12, 40]", but not within them."""
    whole = Markup('<span class="whole">{}</span>')
    parts = re.split(r" (?=[(\[])", cell)
    return Markup(" ").join(whole.format(p) if _FIGURES.fullmatch(p) else p for p in parts)


_TEMPLATES = Environment(
    loader=PackageLoader("graftwise.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals.update(
    phrases=phrases, prose=prose, equation=equation, group_table=group_table, risk_table=risk_table
)
_TEMPLATES.filters["unbroken"] = _unbroken
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def fill(name: str, scripts: tuple[str, ...], **values: Any) -> str:
    """A page whose policy lets it run these scripts, and load nothing."""
    folder = files("graftwise.report") / "templates"
    script = "".join((folder / file).read_text("utf-8") for file in scripts)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return _TEMPLATES.get_template(name).render(script=Markup(script), digest=digest, **values)


def compile_templates() -> None:
    """Compile all that a study's pages need, which `fill` would otherwise do at its first use."""
    parts = ("base", "blocks", "first_screen", "parts", "report", "calculator", "card")
    for name in (*(f"{part}.html" for part in parts), *_TEMPLATES.list_templates(["css"])):
        _TEMPLATES.get_template(name)


def macros(name: str) -> Any:
    return _TEMPLATES.get_template(name).module


def risk_by_total(model: Model) -> list[tuple[int, float]]:
    """A card's risks, at its main target if it has several."""
    if model.kind != "score" or not model.gives_risk:
        return []
    totals = model.card.possible_totals()
    return list(zip(totals, model.card.risk(np.array(totals, float)).tolist(), strict=True))


def card_page(model: Model) -> str:
    """The card or equation alone, to print on one page."""
    return fill("card.html", ("card.js",), model=model, totals=risk_by_total(model))


def calculator_page(model: Model) -> str:
    """One file that gives the library's risks offline."""
    scripts, content = (*SCRIPTS, "calculator.js"), calculator_content(model)
    return fill("calculator.html", scripts, model=model, content=content)
