"""Numbers and titles as a user types them, read in one way on every screen."""

import re

from graftwise.errors import InputError

LONGEST_TITLE = 200


def number(text: str) -> float:
    """It may have a point or a comma. 1,000 could be either, and is refused.

    A whole number is given as an `int`, since 90 reads better than 90.0 in a study file.
    """
    text = text.strip().replace("−", "-")
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise InputError(f'"{text}" could be read in two ways.', "Write it without the comma.")
    if not re.fullmatch(r"[-+]?(\d{1,15}([.,]\d*)?|[.,]\d+)([eE](-\d\d?|\+?\d))?", text):
        raise InputError(f'"{text}" is not a number.', "Write only its digits, such as 90 or 2.5.")
    return tidy(float(text.replace(",", ".")))


def tidy(value: float) -> float:
    return int(value) if value == int(value) and abs(value) < 1e15 else value


def share(percentage: str) -> float:
    """A percentage, with its sign or without, as a proportion."""
    if not 0 < (value := number(percentage.strip().removesuffix("%"))) <= 100:
        raise InputError("Give a percentage above 0, and up to 100.")
    return float(f"{value / 100:.12g}")


def title(text: str) -> str:
    if len(text := " ".join(text.split())) > LONGEST_TITLE:
        raise InputError(f"A name can have up to {LONGEST_TITLE} letters.", "Shorten it.")
    return text
