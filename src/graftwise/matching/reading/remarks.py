"""A status that is written outside a column of status: in a heading, a name or a remark.

Only a plain record of a departure is acted on. Anything else may be out of date, or about someone
else, so it is quoted for a person to check. Colours, struck-out text and other sheets say nothing
about a status.

| The list has | Result |
| --- | --- |
| "Died" as a whole cell, beside a name or opening a remark | Excluded. |
| Any other mention of a death | Flagged. |
| Any column with "suspended" or the like beside "active" | It is read as a status. |
| A date, reason or remark of suspension | Unresolved, or flagged if a column says active. |
| A remark such as "now 1A" or "OLT done" | An alarm. The order does not change. |
| A heading such as SUSPENDED above some rows | An error. |
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from graftwise._types import Bools, Texts
from graftwise._words import name_key
from graftwise.matching.reading.people_file import PeopleFile, joined
from graftwise.matching.reading.words import (
    GONE,
    has_stem,
    is_date,
    mentions,
    named_departure,
    opening_status,
    says_nothing,
    words,
)
from graftwise.tables import level_key

_DATE = re.compile(r"\d+[-/.]\d+|\b(?:19|20)\d\d\b")
MENTION = "mention"  # a word of status that does not plainly give one


def refuse_headings(file: PeopleFile) -> None:
    """Those listed under a heading such as SUSPENDED would otherwise be ranked as active."""
    groups = file.role("blood_group")
    if groups is None or not (blank := file.cells(groups) == "").any():
        return
    cells = np.array([file.cells(name) for name in file.names]).T
    known = [word for kind in ("urgent", "inactive", *GONE) for word in words("cells")[kind]]
    for row in np.flatnonzero(blank[:-1] & ~blank[1:]).tolist():
        if len(texts := set(cells[row]) - {""}) == 1 and _has_word(text := texts.pop(), known):
            raise file.error(
                f'In the waiting list, row {file.table.rows[row]}: "{text[:40]}" looks like a '
                "heading for the rows below.",
                'Delete the headings, and add a column "status" that says for each candidate '
                "active, urgent, suspended, removed or died.",
                position=row,
            )


def written_elsewhere(file: PeopleFile, names: Sequence[str]) -> tuple[dict[str, Texts], Texts]:
    """The statuses that these columns and the identifiers plainly record, by column; and flags."""
    found, flags = {}, file.no_notes()
    for name in names:
        if any(map(str.isalpha, "".join(file.cells(name)))):
            kinds = file.interpret(name, partial(_departure, remark=mentions(name, "remarks")))
            found[name] = np.where(kinds == MENTION, "", kinds)
            flags = joined(flags, _quoted(file, name, kinds == MENTION))
    found |= {name: file.interpret(name, _beside_name) for name in file.roles("id")}
    return {name: kinds for name, kinds in found.items() if kinds.any()}, flags


def hints(file: PeopleFile, names: Sequence[str]) -> Iterator[tuple[str, Texts]]:
    """What cells of these columns suggest, and a quotation for each candidate of whom it is said.

    The suggestion is "inactive", "urgent", "transplanted" or a `MENTION`.
    """
    for name in names:
        if has_stem(name, "inactive", detailed=True):  # a date or a reason of suspension
            if (entered := file.interpret(name, _is_entry).astype(bool)).any():
                file.used.add(name)
                yield "inactive", _quoted(file, name, entered)
        elif mentions(name, "remarks"):
            kinds = file.interpret(name, _remark)
            for kind in ("inactive", "urgent", MENTION):
                yield kind, _quoted(file, name, kinds == kind)
    listing_dates = file.roles("listed")
    for name in (name for name in names if name not in listing_dates):
        for kind in ("transplanted", "urgent"):
            named = _has_abbreviation(re.sub("(?<=[a-z])(?=[A-Z])", " ", name), kind)
            read = partial(_abbreviates, kind=kind, named=named, remark=mentions(name, "remarks"))
            if (rows := file.interpret(name, read).astype(bool)).any():
                yield kind, _quoted(file, name, rows)


def _quoted(file: PeopleFile, name: str, rows: Bools) -> Texts:
    quotations = file.no_notes()
    quotations[rows] = [f'{name} says "{cell[:80]}"' for cell in file.cells(name)[rows]]
    return quotations


def _has_word(cell: str, known: list[str]) -> bool:
    """Whether one word of the cell, or two together, is among these."""
    parts = re.findall(r"[^\W_]+", cell.casefold())
    return not {*parts, *map(str.__add__, parts, parts[1:])}.isdisjoint(known)


def _beside_name(cell: str) -> str:
    """The status that is added to a name, as in "J Smith (died)"."""
    added = re.search(r"(?:[(\[]| [-–] )(.+)", cell)
    return (added and opening_status(added[1])) or ""


def _departure(cell: str, remark: bool) -> str:
    """A bare word for a departure counts, perhaps with a date; outside remarks, only for a death.

    So does a remark that opens with a death.
    """
    kinds, ambiguous = list(GONE) if remark else ["dead"], words("phrases")["ambiguous"]
    bare = re.sub(r"\d", "", name_key(cell))
    for kind in kinds:
        if bare in words("cells")[kind] and (remark or bare not in ambiguous):
            return kind
    first = name_key(re.split(r"[\W\d]", cell)[0]) if remark else ""
    if (
        first in words("cells")["dead"]
        and first not in ambiguous
        and opening_status(cell) == "dead"
    ):
        return "dead"
    return MENTION if named_departure(cell) in kinds else ""


def _is_entry(cell: str) -> bool:
    return not says_nothing(cell) and level_key(cell) not in ("no", "0")


def _remark(cell: str) -> str:
    urgent = words("cells")["urgent"]
    plain = {*urgent} & {*words("phrases")["telling"]} - {*words("abbreviations")["urgent"]}
    if name_key(cell) in urgent or _has_word(cell, [*plain]):
        return "urgent"
    if opening_status(cell) == "inactive":
        return "inactive"
    return MENTION if _has_word(cell, words("stems")["inactive"]) else ""


def _abbreviates(cell: str, kind: str, named: bool, remark: bool) -> bool:
    """Whether the cell says so in short, as "OLT done" does, or affirms a column `named` so."""
    if named and (level_key(cell) in ("yes", "1", "x") or is_date(cell) or _is_done(cell)):
        return True
    if not _has_abbreviation(cell, kind, anyhow=True):
        return False
    if _is_done(cell) or _DATE.search(cell):
        return _has_abbreviation(cell, kind, anyhow=kind == "transplanted")
    # Outside remarks, a bare TX may be a place and a bare 1a a genotype.
    return (
        _has_abbreviation(cell, kind) if remark else name_key(cell) in words("phrases")["telling"]
    )


def _is_done(cell: str) -> bool:
    return not {*_short_words(cell)}.isdisjoint(words("abbreviations")["done"])


def _short_words(text: str) -> list[str]:
    """Its words, with OLT12 as two and 1A as one."""
    return re.findall(r"\b1[ab]\b|[^\W\d_]+", text.casefold().replace("_", " "))


def _has_abbreviation(text: str, kind: str, anyhow: bool = False) -> bool:
    """Unless `anyhow`, the word's neighbours may explain it away, as in "awaiting OLT"."""
    parts, known = _short_words(text), words("abbreviations")
    for n, part in enumerate(parts):
        if part in known[kind]:
            before = {"".join(parts[max(n - k, 0) : n]) for k in (1, 2)} & {*known["before"]}
            after = {"".join(parts[n + 1 : n + 1 + k]) for k in (1, 2)} & {*known["after"]}
            if anyhow or not (before or (after and kind == "transplanted")):
                return True
    return False
