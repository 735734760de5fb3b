"""Signs that a candidate has left the waiting list: dead, removed or already transplanted."""

import re

import numpy as np
import pandas as pd

from graftwise._types import Bools
from graftwise._words import name_key
from graftwise.matching.allocation import Texts
from graftwise.study.offers.sheets import Sheet, joined
from graftwise.study.offers.words import mentions, words

GONE = {"dead": "dead", "removed": "removed from the list", "transplanted": "already transplanted"}


def departure_in(cell: str) -> str | None:
    """What a phrase such as "Died on the list" or "Removed: too sick" says, if it is plain."""
    parts = re.findall(r"[^\W\d_]+", cell.casefold())
    if "?" in cell or set(parts) & set(words("phrases")["hedges"]):
        return None
    return _named(parts)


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

    A cell that is just such a word, perhaps with a date, counts; those are given by column. A
    longer text may speak of someone else, and is only flagged.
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
