"""What a column's name or a cell of status means, by the lists in words.toml."""

import re
from collections.abc import Mapping
from functools import cache

from graftwise._paths import data_file
from graftwise._words import name_key
from graftwise.tables import level_key

# The ways to have left the list, the gravest first, and how each is worded.
GONE = {"dead": "dead", "removed": "removed from the list", "transplanted": "already transplanted"}
WORD = re.compile(r"[^\W\d_]+")


@cache
def words(table: str) -> dict[str, list[str]]:
    """One table's lists, each word as a `name_key`."""
    content = data_file("matching/reading/words.toml")[table]
    return {key: [name_key(word) for word in text.split()] for key, text in content.items()}


def has_stem(name: str, role: str, detailed: bool = False) -> bool:
    """Whether a column's name is one of the role's stems, with nothing but fillers around it.

    `detailed` allows a date or a reason, as a departure always does.
    """
    if role not in words("stems"):
        return False
    detailed |= role in GONE
    details = words("names")["details"] if detailed else []
    fillers, stems = "|".join(words("names")["fillers"] + details), "|".join(words("stems")[role])
    key = name_key(re.sub(r"\(.*?\)", "", name))
    if not re.fullmatch(f"(?:{fillers}){{0,5}}(?:{stems})(?:{fillers}){{0,5}}", key):
        return False
    # "Death status" is a yes or no, where "Vital status" holds words.
    return role != "status" or not any(has_stem(name, r) for r in words("stems") if r != role)


def mentions(name: str, listed: str) -> bool:
    return any(word in name_key(name) for word in words("names")[listed])


def usual_meaning(cell: str) -> str | None:
    """The status that a usual word or phrase stands for, such as "Active - inpatient"."""
    key = "" if "?" in cell else name_key(cell)
    place = rf"(?:{'|'.join(words('phrases')['places'])})"
    if not _listed_as(key):  # RIP does not end in a place
        key = re.sub(rf"^{place}(?=active$)|(?:{place}|ward\d+){{1,2}}$", "", key)
    if re.fullmatch(r"[mp]eld\d+", key):  # as UNOS writes the status of those who are not urgent
        return "routine"
    return _listed_as(key) or opening_status(cell)


def _listed_as(key: str) -> str | None:
    return next((meaning for meaning, known in words("cells").items() if key in known), None)


def as_answer(cell: str, answers: Mapping[str, str]) -> str | None:
    """What a yes or a no means, given what `answers` says that each does in its column."""
    word = level_key(cell)
    return answers.get({"1": "yes", "0": "no"}.get(word, word))


def opening_status(cell: str) -> str | None:
    """What a phrase such as "Died on the list" or "Suspended: sepsis" says, if it is plain."""
    text = cell.casefold().replace("due to", "due")
    parts, phrases = list(WORD.finditer(text)), words("phrases")
    said = [part[0] for part in parts]
    if "?" in cell or set(said) & set(phrases["hedges"]):
        return None
    start = next((n for n, word in enumerate(said) if word not in phrases["openers"]), 0)
    for end in range(start + 1, min(start + 2, len(said)) + 1):
        kind, rest = _listed_as("".join(said[start:end])), text[parts[end - 1].end() :]
        if kind in GONE:
            from_hold = kind == "removed" and set(said) & set(words("stems")["inactive"])
            return None if from_hold else named_departure(cell) or kind
        if kind == "inactive" and not named_departure(cell):
            runs_on = re.match(r"[ -]([^\W\d_]+)", rest)
            return "inactive" if not runs_on or runs_on[1] in phrases["links"] else None
    return None


def named_departure(cell: str) -> str | None:
    """The gravest way to leave the list that any word of the cell names."""
    said = set(WORD.findall(cell.casefold()))
    return next((kind for kind in GONE if not said.isdisjoint(words("cells")[kind])), None)


def says_nothing(cell: str) -> bool:
    """Whether it is a dash, "n/a" or the like."""
    return name_key(cell) in ("", *words("phrases")["nothing"])


def is_date(cell: str) -> bool:
    """Whether it is some real day, however written. Which day does not matter."""
    if re.fullmatch(r"\d*[.,]\d+|.*%", cell):  # a risk of death, perhaps
        return False
    numbers = re.findall(r"\d+", cell)
    if not numbers or any(n[:4] in words("phrases")["placeholders"] for n in numbers[:3]):
        return False
    return len("".join(numbers)) > 2 and any(map(int, numbers))
