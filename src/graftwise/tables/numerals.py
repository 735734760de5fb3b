"""Read one cell as a number, with the limit, flag, unit or serology class written around it."""

import math
import re
from enum import IntEnum
from typing import NamedTuple

from graftwise.tables.levels import SEROLOGY, level_key
from graftwise.tables.words import meanings


class Mark(IntEnum):
    """What a numeral shows about the decimal mark."""

    NONE = 0
    POINT = 1  # 1.5
    COMMA = 2  # 1,5
    POINT_OR_THOUSANDS = 3  # 1.234
    COMMA_OR_THOUSANDS = 4  # 1,234
    COMMA_THOUSANDS = 5  # 1,234.5 and 1,234,567
    POINT_THOUSANDS = 6  # 1.234,5 and 1.234.567


class Numeral(NamedTuple):
    """A number as written. Where `mark` leaves a doubt, `value` takes it as the decimal mark."""

    value: float
    mark: Mark = Mark.NONE
    limit: str = ""  # <, <=, > or >= if the number is a bound
    flag: str = ""
    unit: str = ""
    serology: str = ""
    plus: bool = False  # whether the bound is written as 40+


PLAIN = r"[-+]?(?:[0-9]+(?:\.[0-9]*|,[0-9]+)?|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,3})?"
DOUBTFUL = r"[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}"
LONGEST = 80  # No number is longer, and the bound keeps every pattern here fast.
MOST_PLUSES = 4  # 1+ to 4+ are the grades of a dipstick or a culture, and no bounds.
SHORT_TIMES = frozenset({"month", "week", "day", "hour", "min"})
_SIGN, _SPELT, _SAME_UNIT = map(meanings, ("bounds", "units", "same_units"))

# The calculator is given these patterns too, so they keep to what JavaScript also reads.
GROUPED = (
    (re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d\d)*(?:,\d{3})+(?:\.\d+)?"), ",", Mark.COMMA_THOUSANDS),
    (re.compile(r"[-+]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?"), ".", Mark.POINT_THOUSANDS),
    (re.compile(r"[-+]?[1-9]\d{0,2}(?: \d{3})+(?:[.,]\d+)?"), " ", None),
    (re.compile(r"[-+]?[1-9]\d{0,2}(?:'\d{3})+(?:[.,]\d+)?"), "'", None),
)
CELL = re.compile(
    rf"(?P<bound>{'|'.join(_SIGN)})? ?(?P<currency>[$€£¥₩])? ?"
    r"(?P<digits>[-+]?[.,]?[0-9]+(?:[.,][0-9]+|[ '][0-9]{3}(?![0-9]))*(?:e[-+]?[0-9]{1,3})?)"
    r"(?![0-9]) ?(?P<rest>.*)",
    re.IGNORECASE,
)
_FLAG = r"(?P<flag>HH?|LL?|[Hh][Ii][Gg][Hh]|[Ll][Oo][Ww]|[*!↑↓▲▼]{1,2})"
FLAGGED = (
    re.compile(rf"(?:(?P<unit>.+?)(?: |(?=[(\[*!↑↓▲▼])))?[(\[]?{_FLAG}[)\]]?"),
    re.compile(rf"[(\[]?{_FLAG}[)\]]? (?P<unit>.+)"),
)
_CLASS = r"(?:gr[ae]y[ -]?)?(?:posi|nega|pos|neg)(?:tive)?(?:[ -]?gr[ae]y)?"
CLASSED = (
    re.compile(rf"(?P<word>{_CLASS}) ?[(\[] ?(?P<number>.+?) ?[)\]]", re.IGNORECASE),
    re.compile(rf"(?P<word>{_CLASS})[:,]? (?P<number>.+)", re.IGNORECASE),
    re.compile(rf"(?P<number>.+?) ?[(\[ ](?P<word>{_CLASS})[)\]]?", re.IGNORECASE),
)
UNIT = re.compile(
    r"[kmunpfdc]?(?:g|l|mol|eq|kat|i?u|osm|m|pa)2?|year|month|week|day|hour|min|m?s|%|‰|°[cf]?|lb|in"
    r"|mmhg|cmh2o|bpm|fr|gy|kcal|copies|cells|cfu|beats|breaths|au|coi|index|[$€£¥₩]"
)
UNIT_PART = re.compile(r"|k|co|[hl]pf|1\.73m2|100ml|24h|10\^\d+(?:cells|copies)?")


def parse_number(text: str, declared_unit: str | None = None) -> Numeral | None:
    """``parse_number("<0.5 mg/dL")``: tidied text as a number, or None when it is not one."""
    if len(text) > LONGEST:
        return None
    if numeral := _measurement(text, declared_unit):
        return numeral
    for pattern in CLASSED:
        found = pattern.fullmatch(text)
        if found and (word := level_key(found["word"].replace("-", " "))) in SEROLOGY:
            numeral = _measurement(found["number"], declared_unit)
            return numeral._replace(serology=word) if numeral else None
    return None


def unit_key(unit: str) -> str:
    """The key under which two spellings are the same unit."""
    text = unit.casefold().replace(" ", "").replace("μ", "u").strip("()[].")
    text = re.sub(r"^[x×*]?10[\^*e](?=\d)", "10^", text)
    text = re.sub(r"m\^(?=[23])", "m", text)
    key = _SPELT.get(text) or "/".join(_SPELT.get(part, part) for part in text.split("/"))
    return _SAME_UNIT.get(key, key)


def is_unit(text: str) -> bool:
    """Whether the text is a unit of measurement, as opposed to any other word."""
    parts = unit_key(text).split("/")
    if len(parts) == 1:
        return bool(UNIT.fullmatch(parts[0]))
    return bool(parts[-1]) and all(UNIT.fullmatch(p) or UNIT_PART.fullmatch(p) for p in parts)


def _measurement(text: str, declared_unit: str | None) -> Numeral | None:
    found = CELL.fullmatch(text.removesuffix("."))
    if not found or not (number := _digits(found["digits"])) or not math.isfinite(number[0]):
        return None
    unit, flag = found["rest"], ""
    if plus := unit.startswith("+") and not found["bound"] and number[0] > MOST_PLUSES:
        unit = unit[1:].lstrip()
    if flagged := FLAGGED[0].fullmatch(unit) or FLAGGED[1].fullmatch(unit):
        unit, flag = flagged["unit"] or "", flagged["flag"]
    if unit and not (is_unit(unit) or unit_key(unit) == unit_key(declared_unit or "\0")):
        return None
    if (unit and found["currency"]) or re.fullmatch(r"\d[a-eA-E]", text):  # 3c is a stage
        return None
    limit = ">=" if plus else _SIGN.get((found["bound"] or "").casefold(), "")
    return Numeral(*number, limit, flag, unit.strip("()[]") or found["currency"] or "", plus=plus)


def _digits(digits: str) -> tuple[float, Mark] | None:
    if re.fullmatch(DOUBTFUL, digits):
        doubt = Mark.COMMA_OR_THOUSANDS if "," in digits else Mark.POINT_OR_THOUSANDS
        return float(digits.replace(",", ".")), doubt
    mark = None
    for pattern, separator, shown in GROUPED:
        if pattern.fullmatch(digits):
            digits, mark = digits.replace(separator, ""), shown
            break
    if not re.fullmatch(PLAIN, digits):
        return None
    mark = mark or (Mark.COMMA if "," in digits else Mark.POINT if "." in digits else Mark.NONE)
    return float(digits.replace(",", ".")), mark
