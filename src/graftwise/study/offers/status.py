"""Who is urgent, and who is inactive. A code that could mean either is never guessed."""

import numpy as np

from graftwise._types import Bools
from graftwise._words import name_key
from graftwise.errors import InputError
from graftwise.study.offers.settings import Words
from graftwise.study.offers.sheets import Sheet
from graftwise.tables import level_key

_WORDS = {
    "urgent": "urgent superurgent highurgency hu emergency 1a 1b status1 status1a status1b",
    "inactive": "inactive suspended onhold hold nt nottransplantable status7 temporarilyinactive "
    "removed delisted transplanted dead died deceased",
    "routine": "active routine elective preferential standard normal nonurgent noturgent "
    "transplantable listed waiting",
}
_MEANINGS = {word: meaning for meaning, words in _WORDS.items() for word in words.split()}
# What yes and no mean in each role's column.
_ANSWERS = {
    "urgent": {"yes": "urgent", "no": "routine"},
    "inactive": {"yes": "inactive", "no": "routine"},
    "active": {"yes": "routine", "no": "inactive"},
    "status": {},
}


def statuses(sheet: Sheet, words: Words) -> tuple[Bools, Bools, list[str]]:
    """Who is urgent, who is inactive, and what a reader must know about how that was read."""
    own = {level_key(word): meaning for meaning, listed in words for word in listed}
    urgent, inactive = np.zeros((2, len(sheet)), bool)
    warnings, found = [], {role: sheet.roles(role) for role in _ANSWERS}
    columns = {name: _ANSWERS[role] for role, names in found.items() for name in names}
    if (name := sheet.find("indication") or "") in columns and not any(
        name_key(cell) in _MEANINGS or level_key(cell) in own for cell in set(sheet.cells(name))
    ):
        del columns[name]  # it names the disease, and not the paper's degree of urgency
    coded = _coded(sheet, columns, own)
    for name, answers in columns.items():
        cells = sheet.cells(name)
        meanings = _meanings(sheet, name, answers, own if name in coded else {})
        urgent |= np.array([meanings[cell] == "urgent" for cell in cells], bool)
        inactive |= np.array([meanings[cell] == "inactive" for cell in cells], bool)
        if name in (*found["active"], *found["status"]) and (blank := int((cells == "").sum())):
            warnings.append(
                f'"{name}" is blank for {blank:,} of the candidates. That is read as active '
                "and not urgent."
            )
    if not found["urgent"] and not urgent.any():
        warnings.append(
            "No column marks anyone as urgent. If one should, name it with --role urgent=COL."
        )
    if not (found["inactive"] or found["active"] or sheet.find("status") or inactive.any()):
        warnings.append(
            "No column marks anyone as inactive. If one should, name it with --role inactive=COL."
        )
    return urgent, inactive, warnings


def _answer(cell: str, answers: dict[str, str]) -> str | None:
    word = level_key(cell)
    return answers.get({"1": "yes", "0": "no"}.get(word, word))


def _coded(sheet: Sheet, columns: dict[str, dict[str, str]], own: dict[str, str]) -> list[str]:
    """The columns that [words] speaks of. With urgent = ["1"], inactive = 1 is still a yes."""
    coded, clashes, numbered = [], [], False
    for name, answers in columns.items():
        listed = {c: _answer(c, answers) for c in set(sheet.cells(name)) if level_key(c) in own}
        if None in listed.values():
            coded.append(name)
            numbered |= any(level_key(cell).isdigit() for cell in listed)
        else:
            clashes += [(name, c) for c, answer in listed.items() if answer != own[level_key(c)]]
    if clashes and not numbered and len(columns) > 1:
        name, cell = min(clashes)
        raise InputError(
            f'In the waiting list, "{cell}" under {name} could be a yes or no, or the code in '
            "[words]. Name the column of codes with --role status=COL, or remove that code."
        )
    return coded or list(columns)


def _meanings(
    sheet: Sheet, name: str, answers: dict[str, str], own: dict[str, str]
) -> dict[str, str]:
    cells, meanings = sheet.cells(name).tolist(), {"": "routine"}
    for cell in dict.fromkeys(filter(None, cells)):
        meaning = (
            own.get(level_key(cell)) or _answer(cell, answers) or _MEANINGS.get(name_key(cell))
        )
        if not meaning:
            raise InputError(
                f'In the waiting list, {name}, row {sheet.table.rows[cells.index(cell)]}: "'
                f'{cell[:40]}" could mean urgent, inactive or neither. Correct it, or list it in '
                "the --settings file, under [words], as urgent, inactive or routine = [...]."
            )
        meanings[cell] = meaning
    return meanings
