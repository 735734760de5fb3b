"""Who is urgent, inactive or gone. A status that is not understood never passes as active.

A candidate who is recorded as dead, removed or transplanted is excluded, even if another column
says active. A removal or a transplant that is dated on or before the listing is an earlier one, and
excludes nobody. An unknown word, or a placeholder such as a date in 9999, stops the offer.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from graftwise._types import Bools, Texts
from graftwise._words import name_key, toml_value
from graftwise.errors import FileWords, Message, Setting
from graftwise.matching.reading.people_file import PeopleFile, joined, role_setting
from graftwise.matching.reading.remarks import hints, refuse_headings, written_elsewhere
from graftwise.matching.reading.words import (
    GONE,
    as_answer,
    has_stem,
    is_date,
    mentions,
    says_nothing,
    usual_meaning,
    words,
)
from graftwise.matching.settings import SETTINGS, StatusCodes
from graftwise.tables import level_key

MOST_ALARMS = 20
NAMED = 200  # the most candidates who have left the list in one sentence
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
    gone: Bools
    barred: Texts  # why they can have no organ: they are gone, or inactive
    unknown: Texts  # why it is not known whether they are active
    flags: Texts
    alarms: list[str]
    warnings: list[str]


def read_statuses(file: PeopleFile, listed: StatusCodes) -> Statuses:
    refuse_headings(file)
    codes = {level_key(code): meaning for meaning, own in listed for code in own}
    by_role = {role: file.roles(role) for role in _ANSWERS}
    columns = {name: _ANSWERS[role] for role, names in by_role.items() for name in names}
    doubtful = set(filter(None, map(file.find, words("names")["doubtful_status"])))
    for name in doubtful & set(columns):
        if not any(level_key(c) in codes or usual_meaning(c) for c in set(file.cells(name))):
            del columns[name]
    skipped = {*columns, *file.ignored, *file.roles("id")}
    rest = [name for name in file.names if name not in skipped]
    evident = [name for name in rest if _holds_status(file, name, name in doubtful)]
    others = [name for name in rest if name not in evident and not mentions(name, "others")]
    coded = _coded(file, columns, codes) + evident
    columns |= {name: {} for name in evident}
    meanings = {n: _meanings(file, n, a, codes if n in coded else {}) for n, a in columns.items()}
    elsewhere, flags = written_elsewhere(file, others)
    meanings |= elsewhere
    file.used.update(meanings)

    state, quoted, unknown = file.no_notes(), file.no_notes(), file.no_notes()
    for kind in ("active", "inactive", *reversed(GONE)):  # the gravest stands, if there are several
        for name, column in meanings.items():
            rows = column == kind
            state[rows], quoted[rows] = kind, f'{name} is "' + file.cells(name)[rows] + '"'
    urgent = np.any([np.zeros(len(file), bool), *(m == "urgent" for m in meanings.values())], 0)
    barred = np.where(state == "inactive", "inactive on the list (" + quoted + ")", "")
    for kind, wording in GONE.items():
        barred[state == kind] = f"recorded as {wording} (" + quoted[state == kind] + ")"

    warnings: list[str] = []
    named = [*by_role["active"], *by_role["alive"], *by_role["status"]]
    for name in (name for name in named + evident if name in columns):
        blank, uses_codes = file.cells(name) == "", codes and name in coded
        # Where the list writes "active" for some, a blank is not a way of saying so.
        if (meanings[name] == "active").any() or (uses_codes and has_stem(name, "status")):
            why = f"{name} is blank, and is never taken as active"
            unknown = joined(unknown, np.where(blank, why, ""))
        elif blank.any():
            warnings.append(
                f'"{name}" is blank for {blank.sum():,} of the candidates. That is read as active '
                "and not urgent."
            )
    if not (by_role["urgent"] or urgent.any()):
        warnings.append(_unmarked("urgent"))
    marked = any(np.isin(column, ("active", "inactive")).any() for column in meanings.values())
    if not (by_role["inactive"] or by_role["active"] or marked):
        warnings.append(_unmarked("inactive"))

    doubts = {kind: file.no_notes() for kind in _DOUBTS}
    for kind, said in hints(file, others):
        rows = (said != "") & (barred == "")
        if kind in doubts:
            doubts[kind][rows] = said[rows]
        else:
            open_ = rows & (state != "active") & (kind == "inactive")
            unknown = joined(unknown, np.where(open_, said + ", and no column says active", ""))
            flags = joined(flags, np.where(rows & ~open_, said, ""))
    doubts["urgent"][urgent] = ""
    alarms = [*_departure_alarms(file, state, quoted), *_doubt_alarms(file, doubts)]
    return Statuses(urgent, np.isin(state, list(GONE)), barred, unknown, flags, alarms, warnings)


def _unmarked(role: str) -> Message:
    mend = "If one should, name it with "
    return Message(f"No column marks anyone as {role}. ", mend, role_setting(role), ".")


def _departure_alarms(file: PeopleFile, state: Texts, quoted: Texts) -> Iterator[str]:
    for kind, wording in GONE.items():
        if len(rows := np.flatnonzero(state == kind)):
            named = "; ".join(f"{file.people[row]} ({quoted[row]})" for row in rows[:NAMED])
            more = f"; and {len(rows) - NAMED:,} more" if len(rows) > NAMED else ""
            yield Message(
                f"Recorded as {wording}, and so excluded: {named}{more}. Check this, and correct "
                "the waiting list.",
                _how_to_keep(file) if kind == "transplanted" else "",
            )


def _how_to_keep(file: PeopleFile) -> str:
    mend = " To keep someone who is waiting for another transplant, clear that cell."
    if names := file.roles("transplanted"):
        return Message(
            mend,
            " If it holds a date, you may instead give the date of their present listing in a "
            f'column "{file.role("listed") or "listing_date"}".',
            FileWords(
                " If the whole column is of earlier transplants, put "
                f"ignore = {toml_value(names)} at the top of the settings file."
            ),
        )
    return mend


def _doubt_alarms(file: PeopleFile, doubts: dict[str, Texts]) -> Iterator[str]:
    """Of each kind, one for each of the first candidates, and one that names all the rest."""
    for kind, said in doubts.items():
        rows, (state, mend) = np.flatnonzero(said != ""), _DOUBTS[kind]
        for row in rows[:MOST_ALARMS]:
            yield f"{file.people[row]} is {state}, but {said[row]}. {mend}"
        if rest := "; ".join(f"{file.people[row]} ({said[row]})" for row in rows[MOST_ALARMS:]):
            yield f"These too are {state}: {rest}. {mend}"


def _holds_status(file: PeopleFile, name: str, may_be: bool) -> bool:
    """Whether its cells show a column to be a status. Fewer need to if its name `may_be` one."""
    if not may_be and (mentions(name, "others") or mentions(name, "remarks")):
        return False
    cells = set(file.cells(name)) - {""}
    if not may_be and {*map(name_key, cells)}.isdisjoint(words("phrases")["telling"]):
        return False
    meanings = set(map(usual_meaning, cells))
    usual = meanings & {"active", "routine"}
    return bool(meanings - usual - {None}) and (may_be or bool(usual))


def _coded(
    file: PeopleFile, columns: dict[str, dict[str, str]], codes: dict[str, str]
) -> list[str]:
    """The columns that [words] speaks of. With urgent = ["1"], inactive = 1 is still a yes."""
    coded, clashes, numbered = [], [], False
    for name, answers in columns.items():
        listed = {c: as_answer(c, answers) for c in set(file.cells(name)) if level_key(c) in codes}
        if None in listed.values():
            coded.append(name)
            numbered |= any(level_key(cell).isdigit() for cell in listed)
            continue
        for cell, answer in listed.items():
            if ("routine" if answer == "active" else answer) != codes[level_key(cell)]:
                clashes.append((name, cell))
    if clashes and not numbered and len(columns) > 1:
        name, cell = min(clashes)
        raise file.error(
            FileWords(
                f'In the waiting list, "{cell}" under {name} could be a yes or no, or the code in '
                "[words].",
                f'In the waiting list, "{cell}" under {name} could be a yes or no, or a status.',
            ),
            Message(
                "Name the column of codes with ", role_setting("status"), ", or remove that code."
            ),
            column=name,
        )
    return coded or list(columns)


def _meanings(file: PeopleFile, name: str, answers: dict[str, str], codes: dict[str, str]) -> Texts:
    """What each candidate's cell in one column means: by a code, as a yes or no, or as a word."""
    cells, meanings, dates = file.cells(name).tolist(), {"": "routine"}, set()
    event = answers["yes"] if answers.get("yes") in GONE else None  # as of "Date of death"
    for cell in dict.fromkeys(filter(None, cells)):
        meaning = codes.get(level_key(cell)) or as_answer(cell, answers) or usual_meaning(cell)
        if event and not meaning:
            if "?" not in cell and says_nothing(cell):
                meaning = "routine"
            elif is_date(cell):
                meaning = event
                dates.add(cell)
            elif mentions(name, "reasons"):
                meaning = event
        if not meaning:
            position = cells.index(cell)
            raise file.error(
                f'In the waiting list, {name}, row {file.table.rows[position]}: "{cell[:40]}" '
                "could mean urgent, inactive, dead or none of these, and is never taken as active.",
                Message(
                    FileWords(
                        "Correct it, or list it in the ", "Correct it, or say what it means."
                    ),
                    SETTINGS,
                    FileWords(
                        " file, under [words], as urgent, routine, inactive, dead, removed or "
                        "transplanted = [...]. If the column is not a status at all, list it there "
                        "as ignore = [...]."
                    ),
                ),
                column=name,
                position=position,
                setting=Setting(("words",)),
            )
        meanings[cell] = meaning
    found = np.array([meanings[cell] for cell in cells], object)
    # Someone who was listed after such a date has come back, as for a second transplant.
    if dates and event != "dead" and (listed := file.role("listed")):
        relisted = (file.dates(name) <= file.dates(listed)).to_numpy(bool)
        found[relisted & [cell in dates for cell in cells]] = "routine"
    return found
