"""A status that is written outside a column of status: in a heading, a remark or a name."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from graftwise._types import Bools
from graftwise._words import name_key
from graftwise.errors import InputError
from graftwise.matching.policies.allocation import Texts
from graftwise.matching.reading.people_file import Sheet
from graftwise.matching.reading.status_words import GONE, opening_status
from graftwise.matching.reading.words import has_stem, mentions, words
from graftwise.tables import level_key


def _has_word(cell: str, known: list[str]) -> bool:
    """Whether one word of the cell, or two together, is among these."""
    parts = re.findall(r"[^\W_]+", cell.casefold())
    return not {*parts, *map(str.__add__, parts, parts[1:])}.isdisjoint(known)


def refuse_headings(sheet: Sheet) -> None:
    """Those listed under a heading such as SUSPENDED would otherwise be ranked as active."""
    groups = sheet.role("blood_group")
    if groups is None or not (blank := sheet.cells(groups) == "").any():
        return
    cells = np.array([sheet.cells(name) for name in sheet.names]).T
    known = [word for kind in ("urgent", "inactive", *GONE) for word in words("cells")[kind]]
    for row in np.flatnonzero(blank[:-1] & ~blank[1:]):
        if len(texts := set(cells[row]) - {""}) == 1 and _has_word(text := texts.pop(), known):
            raise InputError(
                f'In the waiting list, row {sheet.table.rows[row]}: "{text[:40]}" looks like a '
                'heading for the rows below. Delete the headings, and add a column "status" that '
                "says for each candidate active, urgent, suspended, removed or died."
            )


def beside_names(sheet: Sheet) -> dict[str, Texts]:
    """For each column of names or identifiers, what is added to them, as in "J Smith (died)"."""
    found = {}
    for name in sheet.roles("id"):
        added = (re.search(r"(?:[(\[]| [-–] )(.+)", cell) for cell in sheet.cells(name))
        if any(said := [(text and opening_status(text[1])) or "" for text in added]):
            found[name] = np.array(said, object)
    return found


def hints(sheet: Sheet, known: set[str]) -> Iterator[tuple[str, Bools, Texts]]:
    """Cells that suggest a status but may be out of date, as a date of suspension may be.

    Gives "inactive", "urgent" or, for a mere mention, "flag"; then the rows, and their quotations.
    """
    for name in sheet.names:
        if name in known or mentions(name, "others"):
            continue
        dated = has_stem(name, "inactive", detailed=True)
        if dated or mentions(name, "remarks"):
            codes, cells = pd.factorize(sheet.cells(name))
            kinds = np.array([_entry(cell) if dated else _remark(cell) for cell in cells], object)
            quoted = np.array([f'{name} says "{cell[:80]}"' for cell in cells], object)
            for kind in set(kinds) - {""}:
                sheet.used.update([name] if dated else [])
                yield kind, kinds[codes] == kind, quoted[codes]


def _entry(cell: str) -> str:
    none = name_key(cell) in ("", *words("phrases")["nothing"]) or level_key(cell) in ("no", "0")
    return "" if none else "inactive"


def _remark(cell: str) -> str:
    urgent, said = words("cells")["urgent"], opening_status(cell)
    plain = {*urgent} & {*words("phrases")["telling"]} - {*words("shorthand")["urgent"]}
    if name_key(cell) in urgent or _has_word(cell, [*plain]):
        return "urgent"
    if said == "inactive":
        return said
    return "flag" if _has_word(cell, words("stems")["inactive"]) else ""
