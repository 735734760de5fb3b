"""Bytes to text. The encoding is guessed as a browser would, and the text is decoded strictly.

Unless `encoding` names it, the encoding of a text file is guessed by chardetng, as in Firefox. A
byte-order mark settles it. The guess rests on the first 256 kB, and on about as much again of later
lines that are not plain ASCII. The whole file is then decoded strictly, and a byte that does not
fit is refused.

A guess can be wrong, so the commands print it with a sample of the text. Polish, Czech and Turkish
are taken for Western European when few cells have accents. For those, set `encoding` to `"cp1250"`
or `"cp1254"`.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import islice

import chardetng_py
import webencodings

from graftwise.errors import FileWords, InputError, Message
from graftwise.tables.settings import ENCODING

MEND = Message("Set ", ENCODING, ", or save the file as CSV UTF-8.")
_SAMPLE = 1 << 19  # bytes; the detector takes up to 0.15 s for a megabyte


def sample_of(chunks: Iterable[bytes]) -> bytes:
    """The bytes on which to judge an encoding: a file's start, and later lines that are not ASCII.

    Accents may be few and come late, so every chunk is looked at. The sample is of whole lines, so
    that it never ends inside a character.
    """
    blocks = whole_lines(chunk.decode("latin-1") for chunk in chunks)  # a letter for each byte
    sample = next(blocks, "").encode("latin-1")
    for block in blocks:
        if len(sample) < _SAMPLE and not block.isascii():
            lines = block.encode("latin-1").splitlines(keepends=True)
            sample += b"".join(line for line in lines if not line.isascii())
    return sample


def encoding_of(sample: bytes, given: str | None) -> str:
    """Python's name for the encoding that the user gave, or else for the likeliest."""
    if given is None:
        label = chardetng_py.detect(sample, allow_utf8=True, tld=b"uk")
        label = label.replace("cp874", "windows-874")  # webencodings knows Thai by this name only
    elif (label := _python_name(given)) != "utf-16":  # which leaves the order of bytes open
        return label
    # A byte-order mark overrules the label. Faults are found when the file itself is decoded.
    _, encoding = webencodings.decode(sample, label, errors="replace")
    return encoding.codec_info.name


def _python_name(encoding: str) -> str:
    try:
        b"text".decode(encoding, "ignore")  # refuses a codec that is not for text, such as "zip"
    except (LookupError, UnicodeError):
        cause = FileWords(
            f'encoding = "{encoding}" is not known.', f'The encoding "{encoding}" is not known.'
        )
        usual = 'Usual ones are "utf-8", "cp1252", "cp949".'
        raise InputError(cause, usual, setting=ENCODING) from None
    return codecs.lookup(encoding).name


def decoded(chunks: Iterable[bytes], encoding: str) -> Iterator[str]:
    """The text, in blocks of whole lines. A byte that is not in the encoding is refused."""

    def texts() -> Iterator[str]:
        line = 1
        try:
            for text in codecs.iterdecode(chunks, encoding):
                line += text.count("\n")
                yield text
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object.count(b"\n", 0, error.start)
            cause = f"Line {line} is not in the encoding {encoding}."
            raise InputError(cause, MEND, row=line) from None

    return map(_without_padding, whole_lines(texts()))


def whole_lines(texts: Iterable[str]) -> Iterator[str]:
    """The same text, cut only at the ends of lines."""
    rest = ""
    for text in texts:
        text = rest + text
        end = 1 + max(text.rfind("\n"), text.rfind("\r", 0, -1))  # a last \r may be half of \r\n
        if end:
            yield text[:end]
        rest = text[end:]
    if rest:
        yield rest


def _without_padding(text: str) -> str:
    """Fixed-width exports pad cells with NUL. Anywhere else, it shows that this is no text."""
    text = text.lstrip("\ufeff").rstrip("\x1a")
    if "\0" in text:
        text = re.sub(r'\0+(?![^,;|"\t\r\n])|(?<=\0)\0+', "", text)
    if "\0" in text:
        raise InputError("The file is not a table, or its text encoding is unusual.", MEND)
    return text


def sample_note(text: str, encoding: str) -> Message:
    """A guess can be wrong, so this shows some of the words that it affects."""
    found = islice(re.finditer(r"[^\x00-\x7f]+", text), 200)
    words = dict.fromkeys(_word_at(text, match.start()) for match in found)
    shown = ", ".join(map(repr, islice(words, 4)))
    return Message(
        f"Read as {encoding}, with text such as {shown}. If that looks wrong, set ", ENCODING, "."
    )


def _word_at(text: str, position: int) -> str:
    breaks = r'[\s,;|"]'
    before = re.split(breaks, text[max(position - 12, 0) : position])[-1]
    return before + text[position] + re.split(breaks, text[position + 1 : position + 12])[0]
