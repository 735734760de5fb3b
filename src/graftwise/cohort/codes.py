"""Which of a column's codes are those that the cohort file asks for.

Case, spaces and dots never count, so `E11.9` is `e119`. Zeros do count: in ICD-9, `0389` is sepsis
and `389` is loss of hearing. A spreadsheet that takes codes for numbers drops zeros, and that is
assumed if no number in the column starts with 0.

| In the file | Asked for | Result |
| --- | --- | --- |
| `38.9`, `250.1` | `038*`, `250.10` | Found, with a warning. |
| `2751001` | `00002751001` | Found, with a warning. |
| `50912.0` | `50912` | Found. |
| `389` | `038*` | Refused, since it cannot be told from `38*`. |
| `1.12100E+12` | `1121000119107` | Refused, since its digits are lost. |
"""

import re
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from fnmatch import translate

import numpy as np

from graftwise._types import Bools
from graftwise.errors import InputError
from graftwise.tables.levels import level_key, tidy

_NUMBER = re.compile(r"(\d+)(?:\.(\d*))?")
_ROUNDED = re.compile(r"\d[.,](\d+)e\+\d+")  # a long code, as a spreadsheet shows it
_HEAD, _TAIL = 3, 2  # the most digits before and after the dot of an ICD-9 code
_AS_TEXT = "Export the column again as text, without opening it in a spreadsheet."


def _key(text: str) -> str:
    return re.sub(r"[. ]", "", text)


def _parts(text: str) -> list[str]:
    """A cell may list several codes. A comma parts them only if each looks like one."""
    parts = [part.strip() for part in re.split(r"[;|]", text)]
    if re.fullmatch(r"(?:(?=[a-z\d.]{3})[a-z]?\d[a-z\d.]*(?:, ?| |$))+", text):
        parts = re.split(r", ?| ", text)
    return list(dict.fromkeys(filter(None, [text, *parts])))


def _starred(pattern: str) -> Callable[[str], object]:
    """A test of a whole text, in which only * has a special meaning."""
    return re.compile(translate(re.sub(r"[\[?]", r"[\g<0>]", pattern))).match


def matcher(pattern: str) -> Callable[[str], object]:
    """A test of a key: a text in small letters, without dots or spaces."""
    return _starred(_key(tidy(pattern).casefold()))


def among(texts: Iterable[str], patterns: Sequence[str]) -> Bools:
    """Which texts are listed, whatever their case and spacing. Unlike in codes, dots count."""
    keys = [level_key(pattern) for pattern in patterns]
    tests = [_starred(key.replace(" ", "")) for key in keys if "*" in key]
    found = map(level_key, texts)
    return np.array([k in keys or any(t(k.replace(" ", "")) for t in tests) for k in found], bool)


def named(names: Sequence[Sequence[str]], pattern: str) -> Bools:
    """Which of these lists has a name that fits."""
    fits = matcher(pattern)
    return np.array([any(fits(_key(tidy(n).casefold())) for n in own) for own in names], bool)


def near_names(asked: Sequence[str], known: Sequence[str]) -> list[str]:
    """A few of `known` that hold what was asked for, or are spelt much like it."""
    names = {_key(name.casefold()): name for name in reversed(known) if name}
    found = []
    for key in (_key(name.casefold()).strip("*") for name in asked):
        found += [name for name in reversed(names) if key in name][:2]
        found += get_close_matches(key, names, n=2)
    return [names[key] for key in dict.fromkeys(found)]


class CodeColumn:
    """The distinct cells of a column of codes. `guessed` lists patterns that met lost zeros."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.guessed: list[str] = []
        self._size = len(texts)
        listed = [
            (i, part) for i, text in enumerate(texts) for part in _parts(tidy(text).casefold())
        ]
        self._codes = [(place, _key(code)) for place, code in listed]
        self._rounded = [found for _, code in listed if (found := _ROUNDED.fullmatch(code))]
        numbers = [
            (i, found[1], found[2] or "")
            for i, code in listed
            if (found := _NUMBER.fullmatch(code))
        ]
        tails = {tail for _, _, tail in numbers if tail}
        if tails == {"0"}:  # whole numbers that a program wrote as 50912.0
            whole = [(place, head, "") for place, head, _ in numbers]
            if any(len(head) > _HEAD for _, head, _ in numbers):
                places = {place for place, _, _ in numbers}
                self._codes = [code for code in self._codes if code[0] not in places]
                numbers, tails = whole, set()
            self._codes += [(place, head) for place, head, _ in whole]
        self._numbers, self._dotted = numbers, bool(tails)
        self._zeros_kept = any(len(head) > 1 and head[0] == "0" for _, head, _ in numbers)
        self._ends_kept = any(tail.endswith("0") for tail in tails - {"0"})
        self._head = max((len(head) for _, head, tail in numbers if tail), default=0)

    def matching(self, pattern: str) -> Bools:
        fits, found = matcher(pattern), np.zeros(self._size, bool)
        written = tidy(pattern).casefold()
        self._refuse_rounded(_key(written))
        if not self._dotted or self._zeros_kept:
            found[[place for place, key in self._codes if fits(key)]] = True
        if self._zeros_kept:
            return found if found.any() else self._padded(_key(written))
        restored = self._with_zeros(written) if self._dotted else self._without_zeros(_key(written))
        if (restored & ~self._as_written(fits)).any():
            self.guessed.append(pattern)
        return found | restored

    def _as_written(self, fits: Callable[[str], object]) -> Bools:
        return self._these([place for place, key in self._codes if fits(key)])

    def _these(self, places: list[int]) -> Bools:
        found = np.zeros(self._size, bool)
        found[places] = True
        return found

    def _padded(self, key: str) -> Bools:
        """123 can only be 00123 where every number has five digits. Shorter ones may be ICD-9."""
        widths = {len(head) for _, head, _ in self._numbers}
        if self._dotted or len(widths) > 1 or max(widths) < 5 or not key.isdecimal():
            return self._these([])
        return self._these([i for i, head, _ in self._numbers if int(head) == int(key)])

    def _with_zeros(self, pattern: str) -> Bools:
        """The dot shows which zeros went: 38.9 among codes such as 250.1 was 038.9 or 038.90."""
        fits, asked = matcher(pattern), re.match(r"(\d+)\.", pattern)
        width = min(max(self._head, len(asked[1]) if asked else 0), _HEAD)
        numeric = {(place, head + tail) for place, head, tail in self._numbers}
        places = [i for i, key in self._codes if (i, key) not in numeric and fits(key)]
        for place, head, tail in self._numbers:
            ends = [tail]
            if not self._ends_kept and len(head) <= _HEAD:
                ends += [tail.ljust(size, "0") for size in range(1, _TAIL + 1)]
            if any(fits(head.zfill(width) + end) for end in ends) or (
                pattern == head and tail in "0"
            ):
                places.append(place)
        return self._these(places)

    def _without_zeros(self, key: str) -> Bools:
        """No number in the column starts with 0, and none has a dot to show where one stood."""
        if not re.fullmatch(r"0\d*\*?", key):
            return self._these([])
        rest = key.lstrip("0")
        fits = matcher(rest or "0")
        found = self._these([place for place, head, _ in self._numbers if fits(head)])
        if "*" in key and found.any():
            raise InputError(
                f'no code starts with 0, as if a spreadsheet had made them numbers. So "{key}" '
                f'cannot be told from "{rest}".',
                f"{_AS_TEXT} Or list the whole codes that you mean, without a *.",
            )
        return found

    def _refuse_rounded(self, key: str) -> None:
        for cell in self._rounded if key.isdecimal() else ():
            if float(f"{int(key):.{len(cell[1])}e}") == float(cell[0].replace(",", ".")):
                cause = f'a spreadsheet rounded long codes, so "{cell[0].upper()}" may be {key}.'
                raise InputError(cause, _AS_TEXT)
