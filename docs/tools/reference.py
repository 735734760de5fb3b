"""Write the pages of docs/reference/ from the code.

    python -m docs.tools.reference [PAGE ...]      such as study-file; by default, every page

It also lists whatever a page shows that has no description. Each page has a template in `pages/`,
which is Markdown with Jinja's `{{ }}` and `{% %}`. A template can call these:

    doc("graftwise.formulas.parse")         The docstring of a module, class or function. `shift=1`
                                            lowers its headings; `start=1` drops a paragraph.
    settings("pkg.module:Class", "data")    A settings table, here [data], and the tables within it.
                                            It takes `level`, `title`, and `skip` for inner tables.
    elsewhere("pkg.module:Class", "[X](x.md)")
                                            From here on, link there for the keys of that class.
    stored("pkg.module:Class", "`x.json`")  A stored record: its described fields, and the records
                                            within those. It takes `level`, `depth` and `skip`.
    models(), analyses(), commands()        Each with its options.
    api("graftwise.Study", "check run")     A Python name, with these members; by default, its own.
                                            `made=False` is for a class that users never call.
    api_of("graftwise.stats")               The rest of a module's `__all__`.
    data("clinical/analytes.toml")          The content of one of the package's data files.
    load("graftwise.scores:SCORES")         Any object of the package.
    table(["Heading", ...], rows)           A Markdown table. A `{% for %}` can also write one.
    names | codes                           A list, as code with commas.
"""

import re
import sys
import tomllib
from functools import partial
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from .commands import commands
from .docstrings import docstring
from .estimators import models
from .page import Page, codes, table
from .python_api import api, api_of
from .records import analyses, elsewhere, settings, stored

TEMPLATES = Path(__file__).parent / "pages"
REFERENCE = Path(__file__).parents[1] / "reference"
NAMES = sorted(file.name.removesuffix(".md.jinja") for file in TEMPLATES.glob("*.md.jinja"))
_HEADING = re.compile(r"^```.*?^```|^(#+ )", re.M | re.S)


def doc(page: Page, name: str, shift: int = 0, start: int = 0) -> str:
    text = page.described(name, docstring(resolve_name(name))).split("\n\n", start)[-1]
    return _HEADING.sub(lambda found: "#" * shift * bool(found[1]) + found[0], text)


def data(name: str) -> dict[str, Any]:
    return tomllib.loads(files("graftwise").joinpath(name).read_text("utf-8"))


def render(name: str) -> tuple[str, Page]:
    """A page's text, and what was noted while writing it."""
    page = Page()
    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES), undefined=StrictUndefined, lstrip_blocks=True
    )
    jinja.trim_blocks = True
    jinja.filters["codes"] = codes
    parts = (doc, settings, elsewhere, stored, models, analyses, commands, api, api_of)
    calls: dict[str, Any] = {own.__name__: partial(own, page) for own in parts}
    text = jinja.get_template(f"{name}.md.jinja").render(
        calls, data=data, load=resolve_name, table=table
    )
    note = f"<!-- Generated from the code by docs/tools/pages/{name}.md.jinja. Do not edit. -->"
    return re.sub(r"\n{3,}", "\n\n", f"{text.strip()}\n\n{note}\n"), page


def main(names: list[str]) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"There is no page {', '.join(unknown)}. Choose from {', '.join(NAMES)}.")
    for name in names or NAMES:
        text, page = render(name)
        (REFERENCE / f"{name}.md").write_text(text, "utf-8", newline="\n")
        print(f"{name}.md: {len(page.undescribed)} without a description")
        print("".join(f"    {own}\n" for own in page.undescribed), end="")


if __name__ == "__main__":
    main(sys.argv[1:])
