"""One of a history's four files: its columns, found by name, and its words and dates."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from graftwise._paths import data_file
from graftwise._types import Bools, Floats, Ints, Texts
from graftwise._words import name_key
from graftwise.clinical import match_analyte
from graftwise.errors import InputError, Message, Setting, listing, suggestion
from graftwise.matching.history.settings import SimulationSettings
from graftwise.scores.reading import Input
from graftwise.tables import ColumnOptions, Table, load_table
from graftwise.tables.levels import tidy, unmarked
from graftwise.tables.limits import RowLimit

MOST_ROWS = {"listings": 200_000, "updates": 5_000_000, "donors": 200_000, "transplants": 200_000}
_DATED = ("update_date", "donor_date", "transplant_date")
_PREFIXES = {"donors": "^donor", "transplants": "^$"}


@cache
def words(table: str) -> dict[str, list[str]]:
    content = data_file("matching/history/words.toml")[table]
    return {key: text.split() for key, text in content.items()}


def roles_of(kind: str) -> dict[str, str]:
    """The roles of a file's columns, by their keys under [columns.FILE]."""
    return {"date" if role in _DATED else role: role for role in words("files")[kind]}


class HistoryFile:
    """Each column with a usual meaning has a role. What the reader decides goes in `notes`."""

    def __init__(
        self, kind: str, data: Path | pd.DataFrame, settings: SimulationSettings, notes: list[str]
    ) -> None:
        self.kind, self.settings, self._notes = kind, settings, notes
        self._path = data if isinstance(data, Path) else None
        self.title = self._path.name if self._path else f"the {kind}"
        own = getattr(settings, f"{kind}_data")
        self.section = f"{kind}_data" if own else "data"
        limit = RowLimit(MOST_ROWS[kind], "Export fewer years, or one region.")
        options = (own or settings.data).read_options(row_limit=limit)
        with self.blamed():
            names = list(load_table(data, options.model_copy(update={"only": ()})).records)
        self.columns = self._find(names)
        kinds = {role: kind for kind, roles in words("kinds").items() for role in roles}
        typed = {n: ColumnOptions(type=kinds[r]) for r, n in self.columns.items() if r in kinds}
        keys = [name for role, name in self.columns.items() if role.endswith("id")]
        chosen = {"columns": typed, "needed": (*typed,), "dates_used": (*typed,), "skip": (*keys,)}
        with self.blamed():
            self.table: Table = load_table(data, options.model_copy(update=chosen))
        notes.extend(f"In {self.title}: {note}" for note in self.table.notes)

    def __len__(self) -> int:
        return len(self.table.frame)

    def __contains__(self, role: str) -> bool:
        return role in self.columns

    def _find(self, names: list[str]) -> dict[str, str]:
        roles, found = roles_of(self.kind), {}
        for key, name in getattr(self.settings.columns, self.kind).items():
            setting = Setting(("columns", self.kind, key))
            if key not in roles:
                cause = f'The {self.kind} have no use for a column of "{key}".'
                raise InputError(cause, suggestion(key, roles), setting=setting)
            same = [n for n in names if n == name] or [
                n for n in names if name_key(n) == name_key(name)
            ]
            if len(same) != 1:
                cause = f'There is no column "{name}" in {self.title}.'
                raise InputError(cause, suggestion(name, names), setting=setting, file=self._path)
            found[roles[key]] = same[0]
        for role in roles.values():
            free = [name for name in names if name not in found.values()]
            if role not in found and (same := self._usual(role, free)):
                if len(same) > 1:
                    raise InputError(
                        f'In {self.title}, {listing(same)} could each be "{role}".',
                        Message("Name the right one with ", self.setting(role), "."),
                        file=self._path,
                    )
                found[role] = same[0]
        return found

    def _usual(self, role: str, names: list[str]) -> list[str]:
        prefix = _PREFIXES.get(self.kind, "^(?:recipient|candidate)")
        keys = {name: name_key(re.sub(r"\(.*?\)", "", name)) for name in names}
        for usual in map(name_key, words("names")[role]):
            bare = [n for n, key in keys.items() if re.sub(prefix, "", key) == usual]
            if same := [n for n, key in keys.items() if key == usual] or bare:
                return same
        bare = [re.sub(prefix + r"[\W_]*", "", name, flags=re.IGNORECASE) for name in names]
        analytes = zip(names, map(match_analyte, bare), strict=True)
        return [n for n, a in analytes if a and a.key == role and not _is_later(n)]

    def setting(self, role: str) -> Setting:
        key = "date" if role in _DATED else role
        return Setting(
            ("columns", self.kind, key), words=f'{key} = "..." under [columns.{self.kind}]'
        )

    def require(self, *roles: str) -> str:
        """The first of these roles that the file has."""
        if found := [role for role in roles if role in self]:
            return found[0]
        raise InputError(
            f'There is no column "{words("names")[roles[0]][0]}" in {self.title}.',
            Message(
                "Add it, or name it with ",
                self.setting(roles[0]),
                f". The file has {listing(self.table.records)}.",
            ),
            file=self._path,
        )

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """There are four files, so an error must say which. None has settings for one column."""
        try:
            yield
        except InputError as error:
            cause = Message("" if self.title in error.cause else f"In {self.title}: ", error.cause)
            mend = error.mend.reworded(lambda own: "" if own.path[0] == "columns" else own)
            raise error.replace(cause=cause, mend=mend, file=self._path).under(
                self.section
            ) from None

    def error(self, role: str, cause: str, mend: str, position: int | None = None) -> InputError:
        row = None if position is None else self.table.rows[position]
        where = self.title if row is None else f"{self.title}, row {row}"
        column = self.columns.get(role)
        return InputError(f"In {where}: {cause}", mend, column=column, row=row, file=self._path)

    def refuse(self, wrong: Bools, role: str, cause: str | Callable[[int], str], mend: str) -> None:
        """Raise for the first row that is wrong, and say which others are."""
        if not len(found := np.flatnonzero(wrong)):
            return
        said, rows = (
            cause if isinstance(cause, str) else cause(found[0]),
            self.table.rows[found[1:]],
        )
        if len(rows):
            more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
            shown = ", ".join(map(str, rows[:5]))
            said += f" The same goes for row{'s' * (len(rows) > 1)} {shown}{more}."
        raise self.error(role, said, mend, found[0])

    def note(self, rows: Bools | int, what: str, noun: str = "row") -> None:
        """Count the rows of which something had to be decided."""
        if count := int(np.sum(rows)):
            self.say(f"for {count:,} {noun}{'s' * (count > 1)}, {what}")

    def say(self, what: str) -> None:
        self._notes.append(f"In {self.title}, {what}.")

    def cells(self, role: str) -> Texts:
        """As written, but tidied. An absent column is all ""."""
        if role not in self:
            return np.full(len(self), "", object)
        codes, distinct = pd.factorize(self.table.text(self.columns[role]))
        return np.array([unmarked(tidy(cell)) for cell in distinct.tolist()], object)[codes]

    def filled(self, role: str) -> Bools:
        """The cells that are neither empty nor a word for a blank, such as "n/a"."""
        if role not in self:
            return np.zeros(len(self), bool)
        name = self.columns[role]
        filled = self.table.frame[name].notna().to_numpy(copy=True)
        filled[[cell.position for cell in self.table.records[name].unreadable]] = True
        return filled

    def coded(self, role: str, meaning: Callable[[str], int | None], choices: str) -> Ints:
        """What each word means, or -1 for a blank. A word that means nothing is refused."""
        cells = self.cells(role)
        codes, distinct = pd.factorize(cells)
        known = np.array([meaning(cell) if cell else None for cell in distinct], float)[codes]
        self.refuse(
            np.isnan(known) & self.filled(role),
            role,
            lambda i: f'"{cells[i][:40]}" under {self.columns[role]} is not understood.',
            choices,
        )
        return np.nan_to_num(known, nan=-1).astype(np.int64)

    def read(self, role: str, item: Input, keyword: str | None = None) -> Floats:
        """A column of words, as a published score would read it."""
        cells = pd.Series(self.cells(role))
        values, faults = item.read(keyword or self.columns.get(role, role), cells)
        wrong = (faults != "") & self.filled(role)
        self.refuse(wrong, role, lambda i: f"{faults[i]}.", "Correct it, or leave it blank.")
        return values

    def moments(self, role: str) -> Floats:
        """Days since 1970, with their fractions; NaN for a blank."""
        if role not in self:
            return np.full(len(self), np.nan)
        name = self.columns[role]
        wrong = {cell.position: cell.text for cell in self.table.records[name].unreadable}
        self.refuse(
            np.isin(np.arange(len(self)), list(wrong)),
            role,
            lambda i: f'"{wrong[i][:40]}" under {name} is not a date.',
            "Write it as in 2019-03-28.",
        )
        dates = self.table.frame[name].to_numpy("datetime64[s]")
        return np.asarray((dates - np.datetime64(0, "s")) / np.timedelta64(1, "D"))

    def days(self, role: str, needed: bool = False) -> Floats:
        days = np.floor(self.moments(self.require(role) if needed else role))
        if needed:
            self.refuse(np.isnan(days), role, f"{self.columns[role]} is blank.", "Give the date.")
        return days

    def further(self, renamed: Mapping[str, str]) -> pd.DataFrame:
        """The columns without a role, and those of `renamed` that the history calls otherwise."""
        taken = {name for role, name in self.columns.items() if renamed.get(role, name) == name}
        return self.table.frame[[name for name in self.table.frame if name not in taken]]


def _is_later(name: str) -> bool:
    """Whether a name such as "Creatinine at transplant" is of another time than its row's."""
    return any(word in name_key(name) for word in words("times")["later"])


def day_words(day: float) -> str:
    return str(np.datetime64(int(day), "D"))
