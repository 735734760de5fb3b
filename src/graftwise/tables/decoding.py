"""Bytes to text."""

import codecs
import re
from itertools import islice

from graftwise.errors import InputError
from graftwise.tables.grid import Notes

ENCODINGS = ["utf_8", "utf_16", "cp1252", "cp949", "cp932"]
MEND = 'Name it with encoding = "..." under [data], or save the file as CSV UTF-8.'
_UNUSUAL = f"The file is not a table, or its text encoding is unusual. {MEND}"


def encoding_of(raw: bytes, given: str | None) -> str:
    """The encoding that the user gave, if it is one; or else the likeliest."""
    if given is not None:
        try:
            b"text".decode(given, "ignore")
        except (LookupError, UnicodeError):
            raise InputError(
                f'encoding = "{given}" is not known. Usual ones are "utf-8", "cp1252", "cp949".'
            ) from None
        return given
    # The detector takes UTF-8 with a few accents or signs (Köln, ≥5) for Japanese or Korean.
    if b"\0" not in raw[:4] and (raw.isascii() or _is_mostly_utf8(raw)):
        return "utf-8"
    from charset_normalizer import from_bytes

    # At the default threshold, a table in which many cells have an accent is refused.
    best = from_bytes(raw, cp_isolation=ENCODINGS, threshold=1.0).best()
    if best is None:
        raise InputError(_UNUSUAL)
    return best.encoding


def _is_mostly_utf8(raw: bytes) -> bool:
    """A stray byte must be refused, not have every other accent read in another encoding."""
    valid = raw.decode(errors="ignore").encode()
    accents = len(valid) - len(valid.decode("ascii", "ignore"))
    return 10 * (len(raw) - len(valid)) <= accents


def decode(raw: bytes, given: str | None, notes: Notes) -> bytes:
    """A whole file as UTF-8."""
    encoding = encoding_of(raw, given)
    try:
        text = raw.decode(encoding)
    except UnicodeError as error:
        line = raw.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"Line {line} is not in the encoding {encoding}. {MEND}") from None
    show_sample(text, encoding, notes)
    return as_utf8(text)


def as_utf8(text: str) -> bytes:
    # Fixed-width exports pad cells with NUL. Anywhere else, it shows that this is no text.
    text = text.lstrip("\ufeff").rstrip("\x1a")
    if "\0" in text and "\0" in (text := re.sub(r'\0+(?![^,;|"\t\r\n])|(?<=\0)\0+', "", text)):
        raise InputError(_UNUSUAL)
    return text.encode("utf-8", "replace")


def show_sample(text: str, encoding: str, notes: Notes) -> bool:
    """A guess can be wrong, so show some of the words that it affects. False if there are none."""
    if (text := text.lstrip("\ufeff")).isascii():
        return False
    found = islice(re.finditer(r"[^\x00-\x7f]+", text), 200)
    words = dict.fromkeys(_word_at(text, m.start()) for m in found)
    notes.console.append(
        f"Read as {codecs.lookup(encoding).name}, with text such as "
        f"{', '.join(map(repr, islice(words, 4)))}. If that looks wrong, use --encoding, or "
        'encoding = "..." under [data].'
    )
    return True


def _word_at(text: str, position: int) -> str:
    breaks = r'[\s,;|"]'
    before = re.split(breaks, text[max(position - 12, 0) : position])[-1]
    return before + text[position] + re.split(breaks, text[position + 1 : position + 12])[0]
