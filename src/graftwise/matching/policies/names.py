"""The built-in policies, and the ways in which their names are written."""

from functools import cache
from typing import NamedTuple

from graftwise._paths import data_file
from graftwise._words import name_key

SHORTLIST, BENEFIT_SHORTLIST = 5, 50


class BuiltIn(NamedTuple):
    key: str
    names: list[str]
    title: str
    description: str
    score: str  # a formula for the usual order


@cache
def built_ins() -> dict[str, BuiltIn]:
    content = data_file("matching/policies/names.toml")
    return {key: BuiltIn(key, **entry) for key, entry in content.items()}


def built_in(text: str) -> BuiltIn | None:
    """The policy that is so named. With a sign or a spaced minus, the text is a formula.

    >>> [own and own.key for own in map(built_in, ["MELD 3.0", "meld-na", "meld * 3", "meld - 3"])]
    ['meld_3', 'meld_na', None, None]
    """
    text = text.strip()
    if text.startswith("-") or " -" in text or "- " in text or set(text) & set("+*/^()=!&|\\"):
        return None
    key = name_key(text)
    return next((b for b in built_ins().values() if key in map(name_key, [b.key, *b.names])), None)
