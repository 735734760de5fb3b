"""Where a run helps with each item of TRIPOD+AI (Collins et al., 2024). The wording is ours."""

import tomllib
from collections.abc import Sequence
from importlib.resources import files

from graftwise.report.document import Blocks, Link, Section, Text, TextTable, titled

WHOLE, PART, OPEN = "In this report", "In part", "For the authors"


@titled("tripod", "TRIPOD+AI list", folded=True)
def tripod(sections: Sequence[Section], external: bool = False) -> Blocks:
    titles = {section.key: section.title for section in sections} | {"model": "The first screen"}
    table = tomllib.loads((files(__package__) / "tripod.toml").read_text("utf-8"))
    items, rows = table["items"] | table["external"] if external else table["items"], []
    for number, (topic, item) in enumerate(items.items(), 1):
        keys, rest = item.get("sections", []), item.get("left", "")
        found = [key for key in keys if key in titles]
        if "table-one" in keys and "table-one" not in found:
            rest = "The patients' characteristics: Table 1 did not run."
        if keys == ["updating"] and not found:
            state, rest = WHOLE, "No model was updated."
        elif keys and not found:
            state, rest = OPEN, rest or "The analysis that answers it did not run."
        else:
            state = OPEN if not found else PART if rest else WHOLE
        where = Link(titles[found[0]], found[0]) if found else ""
        also = "".join(f"See also: {titles[key]} " for key in found[1:])
        rows.append([f"{number}. {topic}", state, where, (also + rest).strip()])
    yield Text(
        "This points to where each item's material is. It does not make a manuscript comply: "
        "check yours against the statement itself (Collins et al., BMJ 2024)."
    )
    yield TextTable("tripod", "TRIPOD+AI items", ["Item", "State", "Where", "Notes"], rows, words=4)
