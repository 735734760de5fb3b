"""Where a run helps with each item of TRIPOD+AI (Collins et al., 2024). The wording is ours."""

import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import NamedTuple

from graftwise.report.document import Blocks, Link, Section, Text, TextTable, titled

WHOLE, PART, OPEN = "In this report", "In part", "For the authors"
_CHECK = "check yours against the statement itself (Collins et al., 2024)."


class Item(NamedTuple):
    topic: str
    state: str
    sections: list[str]  # the keys of those that the report has for it
    paper: str  # its place in the manuscript
    rest: str


def _items(sections: Sequence[Section], external: bool) -> Iterator[Item]:
    present = {"model", *(section.key for section in sections)}
    table = tomllib.loads((files(__package__) / "tripod.toml").read_text("utf-8"))
    items = table["items"] | table["external"] if external else table["items"]
    for number, (topic, item) in enumerate(items.items(), 1):
        keys, rest, paper = item.get("sections", []), item.get("left", ""), item["paper"]
        found = [key for key in keys if key in present]
        if "table-one" in keys and "table-one" not in found:
            rest = "The patients' characteristics: Table 1 did not run."
        if keys == ["updating"] and not found:
            state, rest, paper = WHOLE, "No model was updated.", "Not applicable"
        elif keys and not found:
            state, rest = OPEN, rest or "The analysis that answers it did not run."
            paper = "" if keys == ["subgroups"] else paper
        else:
            state = OPEN if not found else PART if rest else WHOLE
        yield Item(f"{number}. {topic}", state, found, paper, rest)


@titled("tripod", "TRIPOD+AI list", folded=True)
def tripod(sections: Sequence[Section], external: bool = False) -> Blocks:
    titles = {section.key: section.title for section in sections} | {"model": "The first screen"}
    rows = []
    for item in _items(sections, external):
        where = Link(titles[item.sections[0]], item.sections[0]) if item.sections else ""
        also = "".join(f"See also: {titles[key]} " for key in item.sections[1:])
        rows.append([item.topic, item.state, where, (also + item.rest).strip()])
    yield Text(
        "This points to where each item's material is. It does not make a manuscript comply: "
        + _CHECK
    )
    yield TextTable("tripod", "TRIPOD+AI items", ["Item", "State", "Where", "Notes"], rows, words=4)


def for_manuscript(sections: Sequence[Section], external: bool) -> TextTable:
    """The same list, pointing to the manuscript's headings."""
    rows = [
        [item.topic, item.paper, "" if item.state == WHOLE else item.rest]
        for item in _items(sections, external)
    ]
    header = ["Item", "Where in the manuscript", "Left for the authors"]
    note = f"The items are paraphrased. This list does not make a manuscript comply: {_CHECK}"
    return TextTable("tripod", "TRIPOD+AI items", header, rows, note, words=3)
