"""What is remembered while one page is written, and the Markdown that its parts share."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from .docstrings import fenced


@dataclass
class Page:
    undescribed: list[str] = field(default_factory=list)  # what is shown without a description
    names: set[str] = field(default_factory=set)  # the Python names that are shown
    # Where each class's key is described, so that a key which many tables share is said once.
    places: dict[tuple[type, str], str] = field(default_factory=dict)

    def described(self, what: str, text: str | None) -> str:
        if not text and what not in self.undescribed:
            self.undescribed.append(what)
        return fenced(text or "")


def heading(level: int, text: str) -> str:
    return f"{'#' * level} {text}"


def entry(name: str, facts: Iterable[str], text: str) -> str:
    """One item of a list of keys or options."""
    first, _, rest = text.partition("\n\n")
    about = "; ".join(filter(None, facts))
    line = f"- **`{name}`**" + (f" *({about})*" if about else "")
    line += f": {' '.join(first.split())}" if first else ""
    return line + ("\n\n" + textwrap.indent(rest, "    ") + "\n" if rest else "")


def paragraphs(*parts: str) -> str:
    return "\n\n".join(part.strip("\n") for part in parts if part)


def codes(items: Iterable[object], last: str = ", ") -> str:
    """Each as code, with commas between them."""
    *most, final = [f"`{item}`" for item in items] or [""]
    return ", ".join(most) + last + final if most else final


def shared_keys(by_place: dict[str, list[str]]) -> str:
    """A paragraph for the keys that are described somewhere else."""
    return " ".join(
        f"It {'also ' * bool(number)}takes {codes(keys, ' and ')}, as described under {place}."
        for number, (place, keys) in enumerate(by_place.items())
    )


def table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    def cell(value: Any) -> str:
        text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        return re.sub(r"(?<!\\)\|", r"\\|", " ".join(text.split()))

    lines = (headings, ["---"] * len(headings), *rows)
    return "\n".join(f"| {' | '.join(map(cell, line))} |" for line in lines)
