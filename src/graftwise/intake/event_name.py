"""What pages call the event: words that can follow "Risk of"."""

import re

from graftwise.intake.event import WORDS
from graftwise.tables import level_key

_NOUNS = {word: noun for noun, words in WORDS["nouns"].items() for word in words}
_PRESENT = {level_key(yes) for _, yes in WORDS["pairs"]} - {"positive"}


def event_name(column: str, label: str | None, value: str) -> str:
    """``event_name("abm", "Bacterial Meningitis", "1")`` is ``"bacterial meningitis"``."""
    heading = (label or column).strip(" :")
    words = heading.casefold().replace("_", " ").rstrip("?")
    if level_key(value) in _PRESENT:
        if words in _NOUNS:
            return str(_NOUNS[words])
        if "?" in heading:
            return f"a yes to “{heading}”"
        return mid_sentence(heading) if label else heading
    if words in WORDS["bare"] and value.casefold() in _NOUNS:
        return str(_NOUNS[value.casefold()])
    return f"{mid_sentence(heading) if label else heading} = {value}"


def mid_sentence(label: str) -> str:
    """Without the capitals of a heading. Those of an abbreviation, as in "CMV Disease", stay."""
    shouted = label.isupper() and re.search(r"[A-Z]{6}", label)

    def lowered(word: re.Match[str]) -> str:
        plain = re.search("[AEIOU]", word[0]) if shouted else word[0].istitle() and word[0][1:]
        return word[0].lower() if plain else word[0]

    # In a label that is otherwise in lower case, a later capital starts a name.
    as_title = shouted or not re.search(r"\b[a-z]{4}", label)
    return re.sub(r"[\w'’]+", lowered, label, count=0 if as_title else 1)
