"""Who is urgent, and who is inactive. A code that could mean either is never guessed."""

import numpy as np

from graftwise._types import Bools
from graftwise.errors import InputError
from graftwise.study.offers.settings import Words
from graftwise.study.offers.sheets import Sheet
from graftwise.study.offers.sides import key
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
    for role, names in found.items():
        for name in names:
            cells = sheet.cells(name)
            known = (key(cell) in _MEANINGS or level_key(cell) in own for cell in set(cells))
            if name == sheet.find("indication") and not any(known):
                continue  # it names the disease, and not the paper's degree of urgency
            meanings = _meanings(sheet, name, _ANSWERS[role], own)
            urgent |= np.array([meanings[cell] == "urgent" for cell in cells], bool)
            inactive |= np.array([meanings[cell] == "inactive" for cell in cells], bool)
            if role in ("active", "status") and (blank := int((cells == "").sum())):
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


def _meanings(
    sheet: Sheet, name: str, answers: dict[str, str], own: dict[str, str]
) -> dict[str, str]:
    cells, meanings = sheet.cells(name).tolist(), {"": "routine"}
    for cell in dict.fromkeys(filter(None, cells)):
        word = level_key(cell)
        answer = answers.get({"1": "yes", "0": "no"}.get(word, word))
        if not (meaning := own.get(word) or answer or _MEANINGS.get(key(cell))):
            raise InputError(
                f'In the waiting list, {name}, row {sheet.table.rows[cells.index(cell)]}: "'
                f'{cell[:40]}" could mean urgent, inactive or neither. Correct it, or list it in '
                "the --settings file, under [words], as urgent, inactive or routine = [...]."
            )
        meanings[cell] = meaning
    return meanings
