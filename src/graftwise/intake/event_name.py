"""What pages call the event: words that can follow "Risk of"."""

import re
from collections.abc import Mapping

from graftwise._words import plain
from graftwise.formulas.writing import Condition, read_conditions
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


def condition_name(formula: str, labels: Mapping[str, str | None]) -> str:
    """`labels` has every column. A formula that is more than simple conditions is left as it is.

    >>> condition_name("ebl / kg >= 80 or cause in [1, 3]", {"ebl": "Blood loss"})
    'blood loss per kg of at least 80 or cause 1 or 3'
    """
    if not (found := read_conditions(formula, labels)):
        return formula
    return f" {found[1]} ".join(_phrase(own, labels) for own in found[0])


def _phrase(own: Condition, labels: Mapping[str, str | None]) -> str:
    names = (name for name in (own.column, own.per) if name)
    words = (
        mid_sentence(label) if (label := labels.get(n)) else n.replace("_", " ") for n in names
    )
    heading = " per ".join(words)
    values = [value if isinstance(value, str) else plain(value) for value in own.values]
    if not own.per and (own.relation == "yes" or (own.relation, len(values)) == ("is", 1)):
        name = event_name(own.column, labels.get(own.column), next(iter(values), "yes"))
        if " = " not in name:
            return heading if name == own.column else name
    return str(WORDS["conditions"][own.relation]).format(heading, " or ".join(values))


def mid_sentence(label: str) -> str:
    """Without the capitals of a heading. Those of an abbreviation, as in "CMV Disease", stay."""
    shouted = label.isupper() and re.search(r"[A-Z]{6}", label)

    def lowered(word: re.Match[str]) -> str:
        is_word = re.search("[AEIOU]", word[0]) if shouted else word[0].istitle() and word[0][1:]
        return word[0].lower() if is_word else word[0]

    # In a label that is otherwise in lower case, a later capital starts a name.
    as_title = shouted or not re.search(r"\b[a-z]{4}", label)
    return re.sub(r"[\w'’]+", lowered, label, count=0 if as_title else 1)
