"""The words that people and programs write in a cell, from words.toml."""

import re

from graftwise._paths import data_file

WORDS = data_file("tables/words.toml")
# Runs of punctuation, SAS and Stata's .a to .z, and spreadsheet errors in any language.
MARKS = re.compile(r"[-_.?#]*|\.[a-z]|#[^\W\d][^ ]*[!?]|#[¡¿][^ ]+|err:\d{3}")
_MISSING = frozenset(WORDS["missing"])


def meanings(heading: str) -> dict[str, str]:
    """For each spelling under a heading of the file, what it stands for."""
    return {word: meant for meant, words in WORDS[heading].items() for word in words}


def is_missing(text: str) -> bool:
    """Whether tidied text is a usual way to say that there is no value."""
    lower = text.casefold()
    return lower in _MISSING or bool(MARKS.fullmatch(lower))


def is_no_answer(label: str) -> bool:
    """Whether a tidied label is like "Refused" or "99 = Don't know / not sure"."""
    bare = re.sub(r"^-?\d+\W+", "", label.casefold())
    parts = [part.strip(" .()[]") for part in re.split(r"[/,;]| or ", bare)]
    return all(part in _MISSING or part in WORDS["refused"] for part in parts)


def is_none(text: str) -> bool:
    """Whether the text is a level in a category (ascites: None) but missing among numbers."""
    return text.casefold() in WORDS["none"]


def roman(text: str) -> int | None:
    """``roman("III")`` is 3: the grade that tidied text stands for, if it is a Roman numeral."""
    lower = text.casefold()
    return WORDS["roman"].index(lower) + 1 if lower in WORDS["roman"] else None
