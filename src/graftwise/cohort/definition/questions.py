"""Ask for all that is missing at once, with a mapping file to fill in."""

import tomllib
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

from graftwise._words import toml_key, toml_value
from graftwise.cohort.definition.parts import Content, measured
from graftwise.cohort.definition.survey import Gap
from graftwise.cohort.draft import draft
from graftwise.errors import InputError, Message
from graftwise.modelfile.mapping import MAP

_WIDE = (
    '# A table with a column for each test has columns = ["...", "..."] in place of '
    "test, value and unit."
)


def guesses(folder: Path) -> Content:
    """What the names in the folder suggest, as a cohort file's content."""
    try:
        return tomllib.loads(draft(folder).to_toml("."))
    except InputError:
        return {}


def asking(gaps: Sequence[Gap], guessed: Content, mapping: str | None, has_map: bool) -> InputError:
    """`mapping` is a shipped one that the draft is to start from."""
    listed = "".join(f"\n  - {text}" for text in dict.fromkeys(g.text for g in gaps if g.text))
    start = (
        ("Add these lines to your mapping file",)
        if has_map
        else ("Save the lines below as ours.toml",)
    )
    how = (
        ", fill in the blanks, and check each guess. Write false for a table, column, test, "
        "code or filter that you lack. To keep codes that none of your patients has, repeat them."
    )
    given = () if has_map else (" Then give that file with ", MAP, ".")
    cause = f"These exports do not show all that the model needs:{listed}"
    if mapping:
        cause = f"These exports differ from the study's, but look like {mapping}.{listed}"
    mend = Message(
        "\n", *start, how if gaps else ".", *given, "\n\n", _lines(gaps, guessed, mapping)
    )
    return InputError(cause, mend, setting=MAP)


def _lines(gaps: Sequence[Gap], guessed: Content, mapping: str | None) -> str:
    sections: dict[tuple[str, ...], dict[str, Gap]] = {}
    for gap in gaps:
        sections.setdefault(gap.path[:-1], {})[gap.path[-1]] = gap
    lines = [f"mapping = {toml_value(mapping)}", ""] if mapping else []
    for path, own in sorted(sections.items(), key=lambda pair: pair[0] == ("tests",)):
        lines.append(f"[{'.'.join(map(toml_key, path))}]")
        found = reduce(_within, path, guessed) or _only_one(path, guessed)
        if "test" in own and _within(found, "columns"):
            own = {key: gap for key, gap in own.items() if key not in ("test", "value", "unit")}
            own["columns"] = Gap((*path, "columns"), None, "")
        lines += [_WIDE] if "test" in own else []
        for key, gap in own.items():
            # The folder shows names. It cannot show which codes or events the model means.
            guess = None if path[0] in ("codes", "outcome") else _within(found, key)
            home = "" if gap.home is None else f"  # in the study: {toml_value(gap.home)}"
            lines.append(f"{toml_key(key)} = {toml_value(guess or _blank(gap))}{home}")
        lines.append("")
    return "\n".join(lines).rstrip()


def _only_one(path: tuple[str, ...], guessed: Content) -> Content | None:
    """The folder's table of results or of events, under whatever name, if it has just one."""
    alike: list[Content] = []
    if path[0] in ("labs", "measurements"):
        alike = list(measured(guessed).values())
    elif path[0] == "events":
        alike = list(guessed.get("events", {}).values())
    return alike[0] if len(alike) == 1 and len(path) <= 2 else None


def _within(content: Any, key: str) -> Any:
    return content.get(key) if isinstance(content, dict) else None


def _blank(gap: Gap) -> Any:
    if gap.path[0] == "codes":
        return {"in": gap.home["in"], "codes": []}
    if gap.path[0] == "outcome" and gap.path[1] != "column":
        return [_blank_event(event) for event in gap.home if "test" not in event]
    return [] if gap.path[0] == "tests" else ""


def _blank_event(event: Content) -> Content:
    kept = {key: own for key, own in event.items() if key not in ("names", "concepts")}
    return kept | {key: blank for key, blank in (("column", ""), ("codes", [])) if key in event}
