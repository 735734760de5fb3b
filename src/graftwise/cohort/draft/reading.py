"""What a file's columns seem to be, from their names and their first cells."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graftwise._paths import data_file
from graftwise._words import toml_key, toml_value
from graftwise.clinical import match_analyte
from graftwise.cohort.folders import open_export
from graftwise.errors import InputError
from graftwise.tables import ReadOptions
from graftwise.tables.dates import parse_date
from graftwise.tables.levels import tidy
from graftwise.tables.words import is_missing

WORDS = data_file("cohort/draft/words.toml")
_FOR_A_DRAFT = ReadOptions(ask_later=True, garbled="mend")  # the build will ask
_SAMPLE, _DISTINCT, _MOST = 5000, 100, 0.8
LISTED = 60


def spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().strip()


def says(name: str, kind: str) -> bool:
    """Whether a name holds one of the words of that kind."""
    return bool(re.search(WORDS["within"][kind], spaced(name)))


def roles_of(names: Iterable[str], listed: str = "columns") -> dict[str, str]:
    """The column that has each role. None has two."""
    words = {name: spaced(name) for name in names}
    roles: dict[str, str] = {}
    for role, patterns in WORDS[listed].items():
        whole = [pattern.format(**WORDS["parts"]) for pattern in patterns]
        fits = (name for p in whole for name in words if re.fullmatch(p, words[name]))
        if name := next((n for n in fits if n not in roles.values()), None):
            roles[role] = name
    return roles


class Export:
    """One file of the folder."""

    def __init__(self, path: Path) -> None:
        self.name, self._table = path.name, open_export(path, _FOR_A_DRAFT)
        self.header = self._table.names
        self.stem = spaced(path.name.split(".")[0])

    def column(self, name: str) -> str | None:
        """The column of that name, in whatever case the file has it."""
        return next((own for own in self.header if own.casefold() == name.casefold()), None)

    @cached_property
    def sample(self) -> pd.DataFrame:
        """The first rows, as text, with None for a blank."""
        _, columns = next(iter(self._table.read(self.header)))
        texts = (cells.written(slice(_SAMPLE)) for cells in columns)
        frame = pd.DataFrame(dict(zip(self.header, texts, strict=True)), dtype=object)
        blanks = [text for text in pd.unique(frame.to_numpy().ravel()) if is_missing(text)]
        return frame.mask(frame.isin(blanks))

    @cached_property
    def kinds(self) -> dict[str, str]:
        """Whether each column holds a date, a clock time, a number or text, or is blank."""
        return {name: _kind(name, self.sample[name]) for name in self.header}

    def of_kind(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]

    def tally(self, names: list[str], filled: str | None = None) -> Counter[tuple[str, ...]]:
        """How many rows have each set of texts in these columns, of those with `filled`."""
        seen: Counter[tuple[str, ...]] = Counter()
        for _, columns in self._table.read([*names, filled] if filled else names):
            last = columns.pop() if filled else None
            codes = pd.DataFrame({place: cells.codes for place, cells in enumerate(columns)})
            codes = codes[last.filled] if last else codes
            for key, count in codes.value_counts().items():
                texts = tuple(cells.text(i).strip() for cells, i in zip(columns, key, strict=True))
                seen[texts] += count
        return seen

    def look_up(self, key: str, name: str, wanted: Iterable[str]) -> dict[str, str]:
        """The names that this file, as a dictionary, gives to some keys."""
        found: dict[str, str] = {}
        asked = pa.array(list(wanted), pa.large_string())
        for _, (keys, names) in self._table.read([key, name]):
            rows = np.flatnonzero(np.asarray(pc.is_in(keys.texts, asked))[keys.codes])
            found |= dict(zip(keys.written(rows), names.written(rows), strict=True))
        return found


def _kind(name: str, cells: pd.Series) -> str:
    texts = [tidy(text) for text in cells.dropna().unique()[:_DISTINCT]]
    if not texts:
        return "blank"
    digits = all(text.isdecimal() for text in texts)  # 20240131, or an identifier
    tests: dict[str, Callable[[str], object]] = {
        "clock": re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?", re.IGNORECASE).fullmatch,
        "date": lambda text: (not digits or says(name, "date")) and parse_date(text),
        "number": re.compile(r"[<>=≤≥ ]*-?[\d.,]*\d").fullmatch,
    }
    shares = {kind: np.mean([bool(test(text)) for text in texts]) for kind, test in tests.items()}
    return next((kind for kind, share in shares.items() if share >= _MOST), "text")


@dataclass
class GuessedTable:
    file: str
    header: list[str]
    columns: dict[str, object]  # by key; None where the owner must choose from `header`
    names: dict[str, list[str]] = field(default_factory=dict)  # of each site, or of each test
    unused: dict[str, int] = field(default_factory=dict)  # the other names, with their rows
    notes: list[str] = field(default_factory=list)

    def lines(self, heading: str) -> Iterator[str]:
        yield from ("", f"[{heading}]", f"file = {toml_value(self.file)}")
        for key, column in self.columns.items():
            if column:
                yield f"{key} = {toml_value(column)}"
            else:
                yield f'{key} = ""  # Choose from {quoted(self.header)}'
        yield from (f"# {note}" for note in self.notes)

    def name_lines(self, labels: dict[str, str] | None = None) -> Iterator[str]:
        """`labels` say what some of the names stand for."""
        for key, names in self.names.items():
            yield f"{toml_key(key)} = {toml_value(names)}"
        for text, count in list(self.unused.items())[:LISTED]:
            label = f" ({toml_value(labels[text])[1:-1]})" if labels and text in labels else ""
            yield f"# Not used: {toml_value(text[:80])}{label}, in {count:,} rows"
        if len(self.unused) > LISTED:
            yield f"# and {len(self.unused) - LISTED:,} more"

    def sort_tests(self, seen: Counter[tuple[str, ...]], labels: dict[str, str]) -> None:
        """Take the tests that are known, from a count of names and perhaps units."""
        placed: set[str] = set()
        unused: Counter[str] = Counter()
        for (name, *unit), count in seen.most_common():
            if name in placed:
                continue
            # The commonest unit decides: neutrophils in % are not the count of that name.
            label = labels.get(name, name)
            known = match_analyte(f"{label} ({unit[0]})" if any(unit) else label)
            # Two numbers with one label may be of different fluids, so the commoner stands alone.
            if known and name not in unused and not (labels and known.key in self.names):
                self.names.setdefault(known.key, []).append(name)
                placed.add(name)
            else:
                unused[name] += count
        self.names, self.unused = dict(sorted(self.names.items())), dict(unused.most_common())


def why_not(error: InputError) -> str:
    return " ".join(str(error).split())


def quoted(texts: Iterable[str], most: int = 30) -> str:
    listed = list(texts)
    more = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(map(toml_value, listed[:most])) + more
