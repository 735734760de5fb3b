"""The lists of words.toml."""

import re
import tomllib
from functools import cache
from importlib.resources import files

from graftwise._words import name_key


@cache
def words(table: str) -> dict[str, list[str]]:
    """One table's lists, each word as a `name_key`."""
    content = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
    return {key: [name_key(word) for word in text.split()] for key, text in content[table].items()}


def has_stem(name: str, role: str, detailed: bool = False) -> bool:
    """Whether a column's name is one of the role's stems, with nothing but fillers around it.

    `detailed` allows a date or a reason, as a departure always does.
    """
    if role not in words("stems"):
        return False
    detailed |= role in ("dead", "removed", "transplanted")
    details = words("names")["details"] if detailed else []
    fillers, stems = "|".join(words("names")["fillers"] + details), "|".join(words("stems")[role])
    key = name_key(re.sub(r"\(.*?\)", "", name))
    if not re.fullmatch(f"(?:{fillers}){{0,5}}(?:{stems})(?:{fillers}){{0,5}}", key):
        return False
    # "Death status" is a yes or no, where "Vital status" holds words.
    return role != "status" or not any(has_stem(name, r) for r in words("stems") if r != role)


def mentions(name: str, listed: str) -> bool:
    return any(word in name_key(name) for word in words("names")[listed])
