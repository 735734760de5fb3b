"""The words that people and programs write where a value is missing."""

import re

_WORDS = """
    na, n/a, n.a, n.a., n\\a, <na>, nan, -nan, nat, null, (null), \\n, #na, #n/a, #n/a n/a, #nv,
    #n/d, #n/b, nd, n/d, n.d, n.d., unk, unknown, not known, missing, (missing), blank, (blank),
    (empty), no data, not available, not applicable, not done, not recorded, not measured,
    not tested, not performed, not assessed, not reported, not documented, not stated, untested,
    k.a., k. a., unbekannt, inconnu, desconocido, 미상, 미시행, 不明
    """
_MISSING = frozenset(word.strip() for word in _WORDS.split(","))
# Runs of punctuation, SAS and Stata's .a to .z, and spreadsheet errors in any language.
_MARKS = re.compile(r"[-_.?#]*|\.[a-z]|#[^\W\d][^ ]*[!?]|#[¡¿][^ ]+|err:\d{3}")


def is_missing(text: str) -> bool:
    """Whether tidied text is a usual way to say that there is no value."""
    lower = text.casefold()
    return lower in _MISSING or bool(_MARKS.fullmatch(lower))


def is_none(text: str) -> bool:
    """Whether the text is a level in a category (ascites: None) but missing among numbers."""
    return text.casefold() in ("none", "nil")
