"""The grades of an outcome, as a study lists them: from the mildest, with any merged in a list."""

import re
from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, PlainSerializer

from graftwise.errors import FileWords
from graftwise.tables.levels import level_key, match_level
from graftwise.tables.settings import Values

FEWEST_GRADES, MOST_GRADES = 3, 12
EXAMPLE = 'grades = ["0", "I", "II", ["III", "IV"]]'


def _listed(given: Any) -> Any:
    """As text, commas part the grades and + merges them: "0,I,II,III+IV"."""
    if isinstance(given, bool):
        raise ValueError(
            FileWords(
                f"their order must be stated. List them from the mildest: {EXAMPLE}.",
                "list them from the mildest.",
            )
        )
    if isinstance(given, set | frozenset | dict):
        raise ValueError(
            FileWords(
                f"these have no order. List them from the mildest: {EXAMPLE}.",
                "list them from the mildest.",
            )
        )
    if isinstance(given, str):
        return [re.split(r"(?<=[^\s+])\s*\+\s*(?=[^\s+])", own.strip()) for own in given.split(",")]
    return given


def _distinct(grades: tuple[tuple[str, ...], ...]) -> tuple[tuple[str, ...], ...]:
    if not all(grades) or not all(value.strip() for grade in grades for value in grade):
        raise ValueError(
            FileWords(f"one of them is empty. Write them as in {EXAMPLE}.", "one of them is empty.")
        )
    if len(grades) < FEWEST_GRADES:
        raise ValueError(
            f"list at least {FEWEST_GRADES}, from the mildest. Of two, name one as the event."
        )
    if len(grades) > MOST_GRADES:
        raise ValueError(
            FileWords(
                f"there can be at most {MOST_GRADES}. Merge some, as in {EXAMPLE}.",
                f"there can be at most {MOST_GRADES}. Merge some.",
            )
        )
    values = [value for grade in grades for value in grade]
    keys = list(map(level_key, values))
    if twice := [value for value, key in zip(values, keys, strict=True) if keys.count(key) > 1]:
        raise ValueError(f'"{twice[0]}" is listed twice. List each once.')
    return grades


def place_of(value: str, grades: Sequence[Sequence[str]]) -> int | None:
    """The place of the grade that has this value, from 0."""
    places = {own: place for place, grade in enumerate(grades) for own in grade}
    found = match_level(value, places)
    return None if found is None else places[found]


def _as_written(grades: tuple[tuple[str, ...], ...]) -> list[Any]:
    return [list(grade) if len(grade) > 1 else grade[0] for grade in grades]


Grades = Annotated[
    tuple[Values, ...],
    BeforeValidator(_listed),
    AfterValidator(_distinct),
    PlainSerializer(_as_written),
]
