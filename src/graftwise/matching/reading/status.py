"""Who is urgent, inactive or gone. A status that is not understood never passes as active."""

import re
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools
from graftwise._words import name_key
from graftwise.errors import InputError
from graftwise.matching.policies.allocation import Texts
from graftwise.matching.reading.people_file import Sheet, joined
from graftwise.matching.reading.remarks import beside_names, hints, refuse_headings
from graftwise.matching.reading.shorthand import shorthand
from graftwise.matching.reading.status_words import (
    GONE,
    in_other_columns,
    is_date,
    opening_status,
    relisted,
)
from graftwise.matching.reading.words import has_stem, mentions, words
from graftwise.matching.settings import Words
from graftwise.tables import level_key

MOST_ALARMS = 20
_DOUBTS = {
    "transplanted": (
        "taken to be still waiting",
        'If they have had their transplant, write "transplanted" in a column of status, and rank '
        "again.",
    ),
    "urgent": (
        "not ranked as urgent",
        "If they are urgent, say so in a column of status, and rank again.",
    ),
}
# What yes and no mean in each role's column.
_ANSWERS = {
    "urgent": {"yes": "urgent", "no": "routine"},
    "inactive": {"yes": "inactive", "no": "routine"},
    "active": {"yes": "active", "no": "inactive"},
    "alive": {"yes": "active", "no": "dead"},
    **{kind: {"yes": kind, "no": "routine"} for kind in GONE},
    "status": {},
}


class Statuses(NamedTuple):
    """For each candidate, but for the last two. A text is "" where there is nothing to say."""

    urgent: Bools
    inactive: Bools
    gone: Texts  # a key of `GONE`
    record: Texts  # the cell that says that they are gone, or inactive
    unknown: Texts  # why it is not known whether they are active
    flags: Texts
    alarms: list[str]
    warnings: list[str]


def statuses(sheet: Sheet, listed: Words) -> Statuses:
    refuse_headings(sheet)
    own = {level_key(word): meaning for meaning, codes in listed for word in codes}
    found = {role: sheet.roles(role) for role in _ANSWERS}
    columns = {name: _ANSWERS[role] for role, names in found.items() for name in names}
    doubtful = set(filter(None, map(sheet.find, words("names")["doubtful_status"])))
    for name in doubtful & set(columns):
        if not any(_meaning(cell, {}, own) for cell in set(sheet.cells(name))):
            del columns[name]
    coded = _coded(sheet, columns, own)
    skipped = {*columns, *sheet.ignored, *sheet.roles("id")}
    shown = [n for n in sheet.names if n not in skipped and _holds_status(sheet, n, n in doubtful)]
    found["status"] += shown
    columns |= {name: {} for name in shown}
    coded += shown
    meanings = {n: _meanings(sheet, n, a, own if n in coded else {}) for n, a in columns.items()}
    elsewhere, flags = in_other_columns(sheet, {*skipped, *shown})
    meanings |= elsewhere | beside_names(sheet)
    sheet.used.update(meanings)

    def anywhere(meaning: str) -> Bools:
        return np.any([np.zeros(len(sheet), bool), *(m == meaning for m in meanings.values())], 0)

    gone, record, unknown = np.full((3, len(sheet)), "", object)
    for kind in ("inactive", *reversed(GONE)):  # a death is what is said, if there are several
        for name, column in meanings.items():
            rows = column == kind
            gone[rows] = kind if kind in GONE else ""
            record[rows] = f'{name} is "' + sheet.cells(name)[rows] + '"'
    warnings = []
    for name in (n for role in ("active", "alive", "status") for n in found[role] if n in columns):
        blank, column = sheet.cells(name) == "", meanings[name]
        # Where the list writes "active" for some, a blank is not a way of saying so.
        if (column == "active").any() or (name in coded and own and has_stem(name, "status")):
            why = f"{name} is blank, and is never taken as active"
            unknown = joined(unknown, np.where(blank, why, ""))
        elif blank.any():
            warnings.append(
                f'"{name}" is blank for {blank.sum():,} of the candidates. That is read as active '
                "and not urgent."
            )
    urgent, inactive = anywhere("urgent"), anywhere("inactive")
    doubts = {kind: np.full(len(sheet), "", object) for kind in _DOUBTS}
    known = {*skipped, *shown}
    for kind, rows, quoted in (
        *hints(sheet, known),
        *shorthand(sheet, {*known, *sheet.roles("listed")}),
    ):
        rows = rows & (gone == "") & ~inactive
        if kind in doubts:
            rows &= ~urgent | (kind != "urgent")
            doubts[kind] = np.where(rows, quoted, doubts[kind])
            continue
        open_ = rows & ~anywhere("active") & (kind == "inactive")
        unknown = joined(unknown, np.where(open_, quoted + ", and no column says active", ""))
        flags = joined(flags, np.where(rows & ~open_, quoted, ""))
    alarms = [alarm for kind, said in doubts.items() for alarm in _alarms(sheet, kind, said)]
    if not found["urgent"] and not urgent.any():
        warnings.append(
            "No column marks anyone as urgent. If one should, name it with --role urgent=COL."
        )
    if not (found["inactive"] or found["active"] or inactive.any() or anywhere("active").any()):
        warnings.append(
            "No column marks anyone as inactive. If one should, name it with --role inactive=COL."
        )
    return Statuses(urgent, inactive, gone, record, unknown, flags, alarms, warnings)


def _alarms(sheet: Sheet, kind: str, said: Texts) -> list[str]:
    """One for each of the first candidates, and one that names all the rest."""
    if not len(rows := np.flatnonzero(said != "")):
        return []
    people, (state, mend) = sheet.people(), _DOUBTS[kind]
    alarms = [f"{people[row]} is {state}, but {said[row]}. {mend}" for row in rows[:MOST_ALARMS]]
    if rest := "; ".join(f"{people[row]} ({said[row]})" for row in rows[MOST_ALARMS:]):
        alarms.append(f"These too are {state}: {rest}. {mend}")
    return alarms


def _holds_status(sheet: Sheet, name: str, may_be: bool) -> bool:
    """Whether its cells show a column to be a status. Fewer need to if its name `may_be` one."""
    if not may_be and (mentions(name, "others") or mentions(name, "remarks")):
        return False
    cells = set(sheet.cells(name)) - {""}
    if not may_be and {*map(name_key, cells)}.isdisjoint(words("phrases")["telling"]):
        return False
    meanings = {_meaning(cell, {}, {}) for cell in cells}
    usual = meanings & {"active", "routine"}
    return bool(meanings - usual - {None}) and (may_be or bool(usual))


def _meaning(cell: str, answers: dict[str, str], own: dict[str, str]) -> str | None:
    """By the list's own codes, as a yes or no, or as a usual word or phrase."""
    key = "" if "?" in cell else name_key(cell)
    place = rf"(?:{'|'.join(words('phrases')['places'])})"
    if not any(key in known for known in words("cells").values()):  # RIP does not end in a place
        key = re.sub(rf"^{place}(?=active$)|(?:{place}|ward\d+){{1,2}}$", "", key)
    usual = next((meaning for meaning, known in words("cells").items() if key in known), None)
    if re.fullmatch(r"[mp]eld\d+", key):  # as UNOS writes the status of those who are not urgent
        usual = "routine"
    return own.get(level_key(cell)) or _answer(cell, answers) or usual or opening_status(cell)


def _answer(cell: str, answers: dict[str, str]) -> str | None:
    word = level_key(cell)
    return answers.get({"1": "yes", "0": "no"}.get(word, word))


def _agree(answer: str | None, own: dict[str, str], cell: str) -> bool:
    return {"active": "routine"}.get(answer or "", answer) == own[level_key(cell)]


def _coded(sheet: Sheet, columns: dict[str, dict[str, str]], own: dict[str, str]) -> list[str]:
    """The columns that [words] speaks of. With urgent = ["1"], inactive = 1 is still a yes."""
    coded, clashes, numbered = [], [], False
    for name, answers in columns.items():
        listed = {c: _answer(c, answers) for c in set(sheet.cells(name)) if level_key(c) in own}
        if None in listed.values():
            coded.append(name)
            numbered |= any(level_key(cell).isdigit() for cell in listed)
        else:
            clashes += [(name, c) for c, answer in listed.items() if not _agree(answer, own, c)]
    if clashes and not numbered and len(columns) > 1:
        name, cell = min(clashes)
        raise InputError(
            f'In the waiting list, "{cell}" under {name} could be a yes or no, or the code in '
            "[words]. Name the column of codes with --role status=COL, or remove that code."
        )
    return coded or list(columns)


def _meanings(sheet: Sheet, name: str, answers: dict[str, str], own: dict[str, str]) -> Texts:
    """What each candidate's cell in one column means."""
    cells, meanings, dates = sheet.cells(name).tolist(), {"": "routine"}, set()
    event = answers["yes"] if answers.get("yes") in GONE else None  # as of "Date of death"
    for cell in dict.fromkeys(filter(None, cells)):
        meaning = _meaning(cell, answers, own)
        if event and not meaning:
            if "?" not in cell and name_key(cell) in ("", *words("phrases")["nothing"]):
                meaning = "routine"
            elif is_date(cell):
                meaning = event
                dates.add(cell)
            elif mentions(name, "reasons"):
                meaning = event
        if not meaning:
            raise InputError(
                f'In the waiting list, {name}, row {sheet.table.rows[cells.index(cell)]}: "'
                f'{cell[:40]}" could mean urgent, inactive, dead or none of these, and is never '
                "taken as active. Correct it, or list it in the --settings file, under [words], "
                "as urgent, routine, inactive, dead, removed or transplanted = [...]. If the "
                "column is not a status at all, list it there as ignore = [...]."
            )
        meanings[cell] = meaning
    found = np.array([meanings[cell] for cell in cells], object)
    if event != "dead":
        found[relisted(sheet, name, np.array([cell in dates for cell in cells], bool))] = "routine"
    return found
