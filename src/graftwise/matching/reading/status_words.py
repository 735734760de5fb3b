"""Signs that a candidate has left the waiting list: dead, removed or already transplanted."""

import re

import numpy as np
import pandas as pd

from graftwise._types import Bools
from graftwise._words import name_key
from graftwise.matching.policies.allocation import Texts
from graftwise.matching.reading.people_file import Sheet, joined
from graftwise.matching.reading.words import mentions, words

GONE = {"dead": "dead", "removed": "removed from the list", "transplanted": "already transplanted"}


def opening_status(cell: str) -> str | None:
    """What a phrase such as "Died on the list" or "Suspended: sepsis" says, if it is plain."""
    text = cell.casefold().replace("due to", "due")
    parts, phrases = list(re.finditer(r"[^\W\d_]+", text)), words("phrases")
    said = [part[0] for part in parts]
    if "?" in cell or set(said) & set(phrases["hedges"]):
        return None
    start = next((n for n, word in enumerate(said) if word not in phrases["openers"]), 0)
    for end in range(start + 1, min(start + 2, len(said)) + 1):
        key, rest = "".join(said[start:end]), text[parts[end - 1].end() :]
        if kind := next((kind for kind in GONE if key in words("cells")[kind]), None):
            from_hold = kind == "removed" and set(said) & set(words("stems")["inactive"])
            return None if from_hold else _named(said) or kind
        if key in words("cells")["inactive"] and not _named(said):
            runs_on = re.match(r"[ -]([^\W\d_]+)", rest)
            return "inactive" if not runs_on or runs_on[1] in phrases["links"] else None
    return None


def _named(parts: list[str]) -> str | None:
    return next((kind for kind in GONE if set(parts) & set(words("cells")[kind])), None)


def is_date(cell: str) -> bool:
    """Whether it is some real day, however written. Which day does not matter."""
    if re.fullmatch(r"\d*[.,]\d+|.*%", cell):  # a risk of death, perhaps
        return False
    numbers = re.findall(r"\d+", cell)
    if not numbers or any(n[:4] in words("phrases")["placeholders"] for n in numbers[:3]):
        return False
    return len("".join(numbers)) > 2 and any(map(int, numbers))


def relisted(sheet: Sheet, name: str, dated: Bools) -> Bools:
    """Who was listed after the date in this column, as for a second transplant."""
    if not dated.any() or (listed := sheet.role("listed")) is None:
        return np.zeros(len(sheet), bool)
    return dated & (sheet.dates(name) <= sheet.dates(listed)).to_numpy(bool)


def in_other_columns(sheet: Sheet, known: set[str]) -> tuple[dict[str, Texts], Texts]:
    """A death may be recorded in a column of any name, so the others are searched too.

    A cell that is just such a word, perhaps with a date, counts, as does a remark that opens with
    a death; those are given by column. Any other text may speak of someone else, and is flagged.
    """
    found, flags = {}, np.full(len(sheet), "", object)
    for name in sheet.names:
        if name in known or mentions(name, "others"):
            continue
        codes, cells = pd.factorize(sheet.cells(name))
        if not any(map(str.isalpha, "".join(cells))):
            continue
        remarks = mentions(name, "remarks")
        kinds, unsure = (list(GONE), []) if remarks else (["dead"], words("phrases")["ambiguous"])
        bare = {w: kind for kind in kinds for w in words("cells")[kind] if w not in unsure}
        plain = [bare.get(re.sub(r"\d", "", name_key(cell)), "") for cell in cells]
        if remarks:
            plain = [
                kind or "dead" * _opens_with_death(c) for kind, c in zip(plain, cells, strict=True)
            ]
        hinted = [
            f'{name} says "{cell[:80]}"'
            if not kind and _named(re.findall(r"[^\W\d_]+", cell.casefold())) in kinds
            else ""
            for cell, kind in zip(cells, plain, strict=True)
        ]
        if any(plain):
            found[name] = np.array(plain, object)[codes]
        if any(hinted):
            flags = joined(flags, np.array(hinted, object)[codes])
    return found, flags


def _opens_with_death(cell: str) -> bool:
    first = name_key(re.split(r"[\W\d]", cell)[0])
    named = first in words("cells")["dead"] and first not in words("phrases")["ambiguous"]
    return named and opening_status(cell) == "dead"
