"""Read a unit however it is spelt.

Case, spacing and the usual notations do not matter in a unit. For cells, `10^9/L`, `x10³/µL`,
`K/uL`, `/nL` and `G/L` are one unit, while for a protein `G/L` is grams. mEq/L is converted by the
ion's charge. Fahrenheit, HbA1c in mmol/mol and D-dimer in DDU are not known. Urea and urea nitrogen
(BUN) are separate tests.
"""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from graftwise._paths import data_file


class Unit(NamedTuple):
    """What is measured and, for a concentration, the power of ten per litre."""

    kind: str
    power: int = 0


_PLAIN = data_file("clinical/words.toml")["units"]
SPELLINGS = {word: Unit(kind) for kind, words in _PLAIN.items() for word in words}
PREFIX = {"": 0, "k": 3, "d": -1, "m": -3, "μ": -6, "u": -6, "mc": -6, "micro": -6}
PREFIX |= {"n": -9, "p": -12}
VOLUME = {"l": 0, "dl": -1, "100ml": -1, "ml": -3, "nl": -9}
VOLUME |= dict.fromkeys(("μl", "ul", "mcl", "microl", "mm3", "mm^3", "cmm", "cumm"), -6)
MULTIPLE = {"": 0, "k": 3, "1000": 3, "thou": 3, "thousand": 3, "m": 6, "mil": 6, "mill": 6}
MULTIPLE |= {"million": 6, "mio": 6, "gpt": 9, "giga": 9, "t": 12, "tpt": 12}
AMOUNT = re.compile(
    rf"({'|'.join(PREFIX)})(mol|eq|kat|iu|units?|u|gm|g)/?({'|'.join(VOLUME)})(?:/?(feu|ddu))?"
)
COUNT = re.compile(
    rf"(?:cells)?[x×*#]?(?:(?:10(?:\^|\*\*?|e|/)?|exp|1?e)(3|4|6|9|12)|({'|'.join(MULTIPLE)}))"
    rf"(?:/?cells)?/({'|'.join(VOLUME)})"
)
SAME_KIND = {"iu": "u", "unit": "u", "units": "u", "gm": "g"}
_GIGA = Unit("cells", 9)


def _tidy(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).strip()
    text = {"mM": "mmol/L", "μM": "μmol/L", "uM": "μmol/L"}.get(text, text).casefold()
    text = text.replace("10*-3.eq", "meq")  # as OMOP's vocabulary writes it
    text = re.sub(r"(?:^|[\s_])per[\s_]|_", "/", text)
    return re.sub(r"[\s()\[\]]", "", text).rstrip(".")


@lru_cache(maxsize=4096)
def readings(text: str) -> frozenset[Unit]:
    """What a spelling can mean. Only G/L has two meanings: grams, or 10⁹ cells."""
    tidy = re.sub(r"^(m?gm?)%$", r"\1/dl", _tidy(text))
    if tidy in SPELLINGS:
        return frozenset({SPELLINGS[tidy]})
    if found := AMOUNT.fullmatch(tidy):
        prefix, kind, volume, assay = found.groups("")
        unit = Unit(SAME_KIND.get(kind, kind) + assay, PREFIX[prefix] - VOLUME[volume])
        return frozenset({unit, _GIGA} if tidy == "g/l" and "G" in text else {unit})
    if found := COUNT.fullmatch(tidy):
        power, multiple, volume = found.groups("")
        return frozenset({Unit("cells", int(power or MULTIPLE[multiple]) - VOLUME[volume])})
    return frozenset()


def same_unit(a: str, b: str) -> bool:
    """Whether two spellings give every measurement the same number, as ng/mL and ug/l do.

    Units that are not known are compared as text, ignoring case and spaces. Only an `Analyte` can
    compare mEq/L with mmol/L, since that depends on the ion's charge.

    Args:
        a: One unit.
        b: The other.
    """
    first, second = readings(a), readings(b)
    return bool(first & second) if first or second else _tidy(a) == _tidy(b)
