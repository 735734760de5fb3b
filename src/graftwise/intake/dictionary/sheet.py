"""A dictionary's file as rows of text, and the parts that every kind of dictionary has."""

import html
import re
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from graftwise._paths import data_file
from graftwise.errors import InputError, Setting
from graftwise.intake.vocabulary import words_of
from graftwise.tables import ReadOptions, load_table
from graftwise.tables.records import Described

WORDS = data_file("intake/dictionary/words.toml")
DICTIONARY = Setting(("data", "dictionary"))
LONGEST = 80  # letters of a label, which must fit on a card
_CODE = r"-?\d+(?:\.\d+)?"
# A pair starts the text or follows a separator, so that a label may hold commas and numbers.
_PAIR = re.compile(
    rf"(?:^|[,;|/\n])\s*(?:({_CODE})\s*[=:]|([^\W\d]\w{{0,3}})\s*=|({_CODE})\s+[-–]\s)"
    rf"|\s({_CODE})\s*="
)


@dataclass(frozen=True)
class Entry:
    """What a dictionary says of one column."""

    label: str = ""
    unit: str = ""
    choices: Mapping[str, str] = field(default_factory=dict)  # a label for each code
    closed: bool = False  # whether nothing but its choices could be entered
    missing: tuple[str, ...] = ()
    scale: str = ""  # "ordinal", "nominal", "quantity" or "text", if it says
    shown_if: str = ""  # REDCap's branching logic
    unanswered_if: tuple[str, ...] = ()  # the boxes that give a reason for a blank group of boxes
    described: Described = field(default_factory=Described)


def read_sheet(path: Path) -> pd.DataFrame:
    """Its cells as written, under headings that are in lower case and without punctuation."""
    try:
        table = load_table(path, ReadOptions(only=(), hidden_rows="read", garbled="mend"))
    except InputError as error:
        mend = "Give a UTF-8 CSV file or a workbook of one sheet, with headings in its first row."
        raise InputError(
            f"The dictionary cannot be read. {error.cause}",
            mend if path.is_file() else error.mend,
            setting=DICTIONARY,
            file=path,
        ) from None
    cells = {"".join(words_of(name)): table.text(name).str.strip() for name in table.records}
    return pd.DataFrame(cells)


def as_label(text: str) -> str:
    """Plain text that is short enough, from what may be a paragraph of HTML."""
    text = re.sub(r"(?is)<(script|style)\b.*?</\1>|</?(?:p|br|div|h\d|li|td)\b[^<>]*>", " ", text)
    text = re.sub(r"(?i)</?[a-z]+\d?(?:\s[^<>]*=[^<>]*|\s*/?)>", "", text)
    text = " ".join(html.unescape(text).split()).rstrip(" :")
    if len(text) > LONGEST:
        text = re.split(r"(?<=.{8})(?: \(|; |(?<=\?) )", text)[0]
    short = textwrap.shorten(text, LONGEST, placeholder="…")
    return text[:LONGEST] + "…" if short == "…" else short


def listed_choices(text: str) -> dict[str, str]:
    """REDCap's ``0, No | 1, Yes``."""
    pairs = (part.partition(",") for part in re.split(r"\||\n|\\n", text))
    return {code.strip(): as_label(label) for code, comma, label in pairs if comma and code.strip()}


def written_choices(text: str) -> dict[str, str]:
    """Such as ``1=male, 2=female``, ``0: none; 1: slight`` or a pair on each line."""
    if re.match(r"-?[\w.]+ ?,[^|\n]+[|\n]\s*-?[\w.]+ ?,", text):
        return listed_choices(text)
    starts = list(_PAIR.finditer(text))
    ends = [*(start.start() for start in starts[1:]), len(text)]
    return {
        next(filter(None, start.groups())): as_label(text[start.end() : end].strip(" ,;|\"'"))
        for start, end in zip(starts, ends, strict=False)
    }
