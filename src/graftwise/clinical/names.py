"""Recognise an analyte, and its unit, in a column's name.

A name matches only if every word in it is the test, a unit, or a word that leaves the quantity as
it is, such as `serum`, `donor`, `preop`, `pod1` or `peak`. Nothing is matched by similarity.

| Name | Result |
| --- | --- |
| `BILI_S`, `bilirubin_adm`, `Total Bilirubin (mg/dL)` | Total bilirubin. |
| `preop_cr`, `TB_adm`, `NA_S` | Matched, though a bare `cr`, `TB` or `NA` is not. |
| `PT (%)`, `PT (sec)`, `PCT (ng/mL)` | Matched, but only with the unit. |
| `age_group`, `AST/ALT`, `neutrophils(%)`, `urine_na`, `intraop_rbc` | Not matched. |

A label can supply a match. It cancels one if it names another test, another fluid, a ratio or a
transfusion.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import cache, lru_cache

from graftwise._paths import data_file
from graftwise.clinical.catalogue import Analyte, analytes
from graftwise.clinical.units import readings

LONGEST = 200  # characters; anything longer is a sentence, not a name
_HARMLESS = frozenset(data_file("clinical/words.toml")["harmless"])
_TIME = re.compile(r"(?:pod|day|d|t|week|wk|month|visit)\d{1,3}|\d{1,3}(?:h|hr|hrs|hours|d)")
# These say that a column is something else, even if its other name (or label) matches.
_OTHER = re.compile(
    r"\b(?:urin\w*|csf|cerebrospinal|ascit\w*|pleural|fluid|drain|ratio|score|points|group|grade"
    r"|category|flag|transfus\w*|units|dose|given|infus\w*|percent\w*|clearance|change|delta"
    r"|graft|ioni[sz]ed|indirect|log|ln|gestational)\b"
)
_SYMBOLS = str.maketrans({"α": " alpha ", "β": " beta ", "γ": " gamma ", "%": " percent "})


@lru_cache(8192)  # each check of a table asks again
def match_analyte(name: str, label: str | None = None) -> Analyte | None:
    """The analyte that a column plainly stands for, or None if there is any doubt.

    Args:
        name: The column's name.
        label: Its label, which can supply a match or cancel one.

    >>> match_analyte("preop_cr").key, match_analyte("urine_cr")
    ('creatinine', None)
    """
    found: set[Analyte] = set()
    texts = [str(text)[: LONGEST + 1] for text in (name, label) if text]
    for text in texts:
        own = set(_matches(text)) if len(text) <= LONGEST else set()
        if not own and _OTHER.search(" ".join(name_words(text))):
            return None
        found |= own
    return found.pop() if len(found) == 1 else None


def unit_in_name(name: str, analyte: Analyte) -> str | None:
    """The unit that a column's name states, or None.

    Args:
        name: Such as `bilirubin_umol_l` or `Albumin (g/L)`.
        analyte: What the column measures.
    """
    stated = next((unit for _, unit in unit_splits(str(name)[-LONGEST:])), None)
    return analyte.unit_named(stated) if stated else None


def without_unit(name: str, analyte: Analyte) -> str:
    """`Albumin (g/L)` as `Albumin`, for wherever the unit is shown apart or can be changed."""
    rest, unit = next(unit_splits(name), (name, "")) if len(name) <= LONGEST else (name, "")
    if not unit or not analyte.unit_named(unit):
        return name
    return " ".join(re.sub(r"[(\[]\s*[)\]]|_ | _", " ", rest).split()).strip(" .,:-") or name


def unit_splits(text: str) -> Iterator[tuple[str, str]]:
    """Each way to take a unit out of a name, as (the rest, the unit), the surest first."""
    spans = [found.span(1) for found in re.finditer(r"[(\[]([^()\[\]]+)[)\]]", text)]
    starts = [found.end() for found in re.finditer(r"[\s_.,:-]+|(?=%)", text)]
    spans += [(start, len(text)) for start in starts]
    # A unit may be followed by a moment: bilirubin_mg_dl_preop.
    ends = [found.start() for found in re.finditer(r"[\s_.]", text)][::-1]
    spans += [(start, end) for end in ends[:3] for start in starts if start < end - 2]
    for start, end in spans:
        written = text[start:end]
        if re.search(r"\d[\s_]*$", text[:start]) and written.startswith(("/", "per")):
            continue  # the tail of a multiple that is not known, such as 10^2 per µL
        spellings = (written, re.sub(r"[\s.-]+", "/", written.strip()))
        if start and (unit := next(filter(readings, spellings), None)):
            yield f"{text[:start]} {text[end:]}", unit


def names_among(
    words: list[str], names: Collection[str], harmless: Collection[str] = ()
) -> set[str]:
    """Which of these names, written without spaces, the words spell; none if a word is left over.

    A word such as preop or day3, or one in `harmless`, leaves the quantity as it is.
    """
    reached: dict[int, set[str]] = {0: set()}  # the names in each count of words accounted for
    for end in range(1, len(words) + 1):
        for start in list(reached):
            run = "".join(words[start:end])
            if run in names:
                reached.setdefault(end, set()).update(reached[start], [run])
            elif run in _HARMLESS or run in harmless or _TIME.fullmatch(run):
                reached.setdefault(end, set()).update(reached[start])
    return reached.get(len(words), set())


def name_words(text: str) -> list[str]:
    """A name's words and numbers, in lower case."""
    text = unicodedata.normalize("NFKC", text).translate(_SYMBOLS)
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold()
    text = re.sub(r"\b(pre|post|intra)[\W_]*(?:operative|op)\b", r"\1op", text.replace("_", " "))
    # Signs are kept as words that nothing accounts for: age>65, AST/ALT.
    return re.findall(r"[^\W\d]+|\d+|[<>=≤≥/*^?]", text)


@cache
def _names(known: Analyte, *lists: str) -> set[str]:
    """The names in these lists of the analyte's, without their spaces."""
    return {name.replace(" ", "") for kind in lists for name in known.entry.get(kind, ())}


def _matches(text: str) -> Iterator[Analyte]:
    for rest, unit in [(text, ""), *unit_splits(text)]:
        words = name_words(rest)
        runs = {"".join(words[i:j]) for j in range(len(words) + 1) for i in range(j)}
        # "Na" is the symbol; a bare "NA" or "na" is as often a header left blank.
        lists = ("names", "short") if len(words) > 1 or text.strip() == "Na" else ("names",)
        for known in analytes():
            names = _names(known, "names", "short", "with_unit")
            if runs.isdisjoint(names) or set(words) & set(known.entry.get("not_with", ())):
                continue
            own_unit = unit and known.unit_named(unit)
            if unit and not own_unit and not _unit_of_its_sort(unit, known):
                continue
            if names_among(words, names) & (names if own_unit else _names(known, *lists)):
                yield known


def _unit_of_its_sort(unit: str, known: Analyte) -> bool:
    """Whether the unit is one of the analyte's but for a power of ten, as in a mistyped header."""
    kinds = {reading.kind for own in known.units for reading in readings(own)}
    return any(reading.kind in kinds for reading in readings(unit))
