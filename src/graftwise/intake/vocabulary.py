"""Whether a column's name, label or value holds one of a list of words, in any language."""

import re
import unicodedata
from collections.abc import Iterable


def words_of(text: str) -> list[str]:
    """``words_of("DécèsJ90_status")`` is ``["deces", "j", "90", "status"]``."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFC", bare))
    return re.findall(r"[^\W\d_]+|\d+", spaced.casefold())


def mentions(text: str, vocabulary: Iterable[str]) -> bool:
    """A word that ends in * is a stem. One in a script without spaces may stand anywhere."""
    words = words_of(text)
    for known in vocabulary:
        if known.endswith("*"):
            found = any(word.startswith(known[:-1]) for word in words)
        else:
            found = known in words if known.isascii() else any(known in word for word in words)
        if found:
            return True
    return False
