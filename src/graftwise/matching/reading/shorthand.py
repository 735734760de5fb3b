"""Abbreviations, such as "OLT done" and SU, that may mean transplanted or urgent."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from graftwise._types import Bools
from graftwise._words import name_key
from graftwise.matching.policies.allocation import Texts
from graftwise.matching.reading.people_file import Sheet
from graftwise.matching.reading.status_words import is_date
from graftwise.matching.reading.words import mentions, words
from graftwise.tables import level_key

_DATE = re.compile(r"\d+[-/.]\d+|\b(?:19|20)\d\d\b")


def shorthand(sheet: Sheet, known: set[str]) -> Iterator[tuple[str, Bools, Texts]]:
    """Gives "transplanted" or "urgent"; then the rows that may be so, and their quotations."""
    for name in sheet.names:
        if name in known or mentions(name, "others"):
            continue
        codes, cells = pd.factorize(sheet.cells(name))
        remarks = mentions(name, "remarks")
        for kind in ("transplanted", "urgent"):
            named = _holds(re.sub("(?<=[a-z])(?=[A-Z])", " ", name), kind)
            said = [(named and _affirms(cell)) or _says(cell, kind, remarks) for cell in cells]
            if any(said):
                quoted = np.array([f'{name} says "{cell[:80]}"' for cell in cells], object)
                yield kind, np.array(said)[codes], quoted[codes]


def _parts(text: str) -> list[str]:
    """Its words, with OLT12 as two and 1A as one."""
    return re.findall(r"\b1[ab]\b|[^\W\d_]+", text.casefold().replace("_", " "))


def _holds(text: str, kind: str, anyhow: bool = False) -> bool:
    """Whether it has such a word. Unless `anyhow`, the word's neighbours may explain it away."""
    parts, known = _parts(text), words("shorthand")
    for n, part in enumerate(parts):
        if part in known[kind]:
            before = {"".join(parts[max(n - k, 0) : n]) for k in (1, 2)} & {*known["before"]}
            after = {"".join(parts[n + 1 : n + 1 + k]) for k in (1, 2)} & {*known["after"]}
            if anyhow or not (before or (after and kind == "transplanted")):
                return True
    return False


def _is_done(cell: str) -> bool:
    return not {*_parts(cell)}.isdisjoint(words("shorthand")["done"])


def _affirms(cell: str) -> bool:
    return level_key(cell) in ("yes", "1", "x") or is_date(cell) or _is_done(cell)


def _says(cell: str, kind: str, remark: bool) -> bool:
    """Outside remarks, a bare TX may be a place and a bare 1a a genotype."""
    if not _holds(cell, kind, anyhow=True):
        return False
    if _DATE.search(cell) or _is_done(cell):
        return _holds(cell, kind, anyhow=kind == "transplanted")
    return _holds(cell, kind) if remark else name_key(cell) in words("phrases")["telling"]
