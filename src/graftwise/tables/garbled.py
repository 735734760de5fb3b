"""Words that were saved in one encoding and read in another, as `MÃ©decine` for `Médecine`.

A file is decoded once, in one encoding. If it mixes two, or is UTF-8 with a stray byte, some of
its words come out garbled, and one ward can become two. That is put to the user as a question.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graftwise._words import counted
from graftwise.errors import Setting
from graftwise.questions import Answer, Question, unanswered
from graftwise.tables.cells import Cells
from graftwise.tables.grid import FileColumn, Notes
from graftwise.tables.settings import ReadOptions
from graftwise.tables.text_file import TextFile

_LOST = "\ufffd"  # stands for a letter that some earlier program could not read
# Bytes of Chinese or Korean can be valid UTF-8 by chance, but they do not then spell words.
_WORDLIKE = re.compile(
    r"[a-zA-Z][À-ÿ]|[a-z][Ā-ſ]|[À-ſµ][a-z]|°[CF]|[α-ωа-я]{3}|[ก-๛ぁ-ヿ一-鿿가-힣]{2}"
)
# Worth ftfy's time: two odd characters together, of which the second is no common letter.
_SUSPECT = re.compile(r"[\x80-\u26ff](?![Α-ώА-яёіїє])[\x80-\u26ff]|[ÂÃ] |[\x80-\x9f]")
_OTHER_SYSTEMS = ("mac_roman", "cp850")
_MOST_LEVELS = 200
_SHOWN = 3


def ungarbled(
    columns: list[FileColumn], options: ReadOptions, notes: Notes, file: TextFile | None = None
) -> list[FileColumn]:
    """The columns as they seem to be meant. `notes` gets the question, if there is one."""
    garbling = Garbling(options, file)
    mended = list(map(garbling.column, columns))
    garbling.report(notes)
    return mended


class Garbling:
    """Finds a file's garbled texts, and mends them unless the settings say to keep them."""

    def __init__(self, options: ReadOptions, file: TextFile | None = None) -> None:
        self._options = options
        self._encoding, self._nearly_utf8 = "utf-8", False
        if file and not file.encoding.startswith("utf"):
            self._encoding, self._nearly_utf8 = file.encoding, _is_nearly_utf8(file.sample)
        self._found: dict[str, tuple[str, str | None]] = {}  # text: its mended form, and column
        self._splits = False  # whether a garbled word also stands in its right form

    def name(self, name: str) -> str:
        if name.isascii() or self._options.garbled == "keep":
            return name
        if (mended := self._mended(name)) != name or _LOST in name:
            self._found[name] = mended, None
        return mended

    def cells(self, name: str, cells: Cells) -> Cells:
        """The same object, if nothing in it is changed."""
        if self._options.garbled == "keep":
            return cells
        odd = cells.texts.filter(pc.invert(pc.string_is_ascii(cells.texts))).to_pylist()
        if not odd:
            return cells
        mends = {text: self._mended(text) for text in odd}
        levels = cells.texts.unique()
        if len(levels) <= _MOST_LEVELS:
            words = {mends.get(text, text) for text in levels.to_pylist()}
            twins = dict(_twins(words, is_category=3 * len(words) <= len(cells.codes)))
            twins |= _strays(cells, odd)
            mends = {text: twins.get(mended, mended) for text, mended in mends.items()} | twins
        mends = {text: mended for text, mended in mends.items() if mended != text or _LOST in text}
        if not mends:
            return cells
        if self._options.needs(name):
            self._found |= {text: (mended, name) for text, mended in mends.items()}
            right = set(odd) - set(mends)
            self._splits |= any(b in right and a != _unaccented(b) for a, b in mends.items())
        texts = [mends.get(text, text) for text in cells.texts.to_pylist()]
        return replace(cells, texts=pa.array(texts, pa.large_string()))

    def column(self, column: FileColumn) -> FileColumn:
        name = self.name(column.name)
        if column.holds_text and (mended := self.cells(name, cells := column.cells())) is not cells:
            return replace(column, name=name, source=_like(column.source, mended))
        return replace(column, name=name)

    def report(self, notes: Notes) -> None:
        """Add the question about what has been found or, if it is answered, a note."""
        if self._found and self._options.garbled:
            mended = sum(text != own for text, (own, _) in self._found.items())
            notes.shared += [counted(mended, "were mended.", "garbled spelling")] * bool(mended)
        elif self._found:
            notes.questions.append(self._question())

    def stop_if_open(self) -> None:
        if self._found and not self._options.garbled:
            raise unanswered([self._question()])

    def _question(self) -> Question:
        found = sorted(self._found.items(), key=lambda item: (item[0] == item[1][0], item[0]))
        seen = [
            f'{f"In {column}" if column else "Among the names"}, "{text[:60]}" '
            + ("has lost a letter." if text == mended else f'seems to be "{mended[:60]}".')
            for text, (mended, column) in found[:_SHOWN]
        ]
        if len(found) > _SHOWN:
            seen.append(f"There are {len(found):,} such spellings in all.")
        answers = []
        if any(text != mended for text, (mended, _) in found):
            answers.append(Answer("Read them as they seem to be meant", (_setting("mend"),)))
        if not self._splits:
            answers.append(Answer("Keep them as they are", (_setting("keep"),)))
        answers.append(Answer("Correct the file, or export it again as UTF-8"))
        text = "Some words look garbled. How should they be read?"
        return Question("garbled text", text, " ".join(seen), tuple(answers), found[0][1][1])

    def _mended(self, text: str) -> str:
        with suppress(UnicodeError):
            again = text.encode(self._encoding).decode("utf-8")
            if again != text and (self._nearly_utf8 or _WORDLIKE.search(again)):
                return again
        if not _SUSPECT.search(text):
            return text
        from ftfy import fix_encoding

        return fix_encoding(text)


def _is_nearly_utf8(sample: bytes) -> bool:
    """Whether four in five of the bytes that are not ASCII would be sound as UTF-8."""
    stray = len(sample) - len(sample.decode("utf-8", "ignore").encode())
    return 5 * stray <= len(sample) - len(sample.decode("ascii", "ignore"))


def _setting(value: str) -> Setting:
    return Setting(("data", "garbled"), value)


def _twins(words: set[str], is_category: bool) -> Iterator[tuple[str, str]]:
    """Each word that is a damaged copy of just one other, with that other."""
    sound = sorted(word for word in words if not word.isascii() and _LOST not in word)
    copies: dict[str, set[str]] = {}
    for word in sound:
        spellings = {re.sub(r"[^\x00-\x7f]", _LOST, word)}
        if len(re.findall("[A-Za-z]", word)) > 1:
            spellings |= {word.encode("ascii", "replace").decode()}
            spellings |= {
                word.encode(system, "replace").decode("cp1252", "replace")
                for system in _OTHER_SYSTEMS
            }
        if is_category and (bare := _unaccented(word)).isascii() and len(bare) > 1:
            spellings.add(bare)  # among people's names, Muller is not Müller
        for spelling in spellings & words - {word}:
            copies.setdefault(spelling, set()).add(word)
    return ((copy, own.pop()) for copy, own in copies.items() if len(own) == 1)


def _strays(cells: Cells, odd: list[str]) -> dict[str, str]:
    """A lone cell that is a common word but for one stray byte, with that word."""
    counts: Counter[str] = Counter()
    for text, count in zip(cells.texts.to_pylist(), cells.counts.tolist(), strict=True):
        counts[text] += count
    bare = {text: re.sub(r"[^\x00-\x7f\s≤≥±↑↓]", "", text, count=1) for text in odd}
    return {
        text: word
        for text, word in bare.items()
        if counts[text] == 1 and counts[word] >= 5 and re.search("[A-Za-z]{2}", word)
    }


def _unaccented(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _like(source: Any, mended: Cells) -> Any:
    """Mended cells in the form of their source. A category keeps the order of its levels."""
    if isinstance(source, Cells) or not isinstance(source.dtype, pd.CategoricalDtype):
        return mended
    written = mended.written()
    order = [written[row] for row in source.array.argsort() if written[row]]
    return pd.Series(pd.Categorical(written, list(dict.fromkeys(order)), source.cat.ordered))
