"""The donor file and the waiting list: their columns, found by name, and their people.

Each file has a row for each person, and holds the model's columns for its side. A name is matched
whatever its case and punctuation, and with or without `donor` or `recipient` before it, so the
donor file's `Age` is the model's `donor_age`. The model's columns are also found by their labels,
and are checked as they are for a prediction. A mapping file can rename the model's columns, but not
those of roles or of published scores. It does not apply to a model of benefit.

A variable of the pair is computed for each pair from the model's own formula, and a file's copy of
it is ignored. Expected cold time may come from either file. Any other that has no formula, such as
an HLA match, needs one under `[pair]`. For a single donor it may be a column of the waiting list.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Floats, Texts
from graftwise._words import name_key
from graftwise.errors import InputError, Message, Setting, listing, suggestion
from graftwise.matching.reading.words import has_stem, is_date, words
from graftwise.matching.settings import MatchSettings
from graftwise.scores import abo
from graftwise.tables import ColumnOptions, Table, load_table
from graftwise.tables.bounds import Span
from graftwise.tables.levels import tidy, unmarked
from graftwise.tables.limits import RowLimit


class Bounded(NamedTuple):
    """A column, and all that each row could be if some rest on bounds such as <20."""

    values: pd.Series
    span: Span | None = None


class PeopleFile:
    """One file. Its columns are text until `read` says which to type, and how."""

    def __init__(
        self, data: Path | pd.DataFrame, of_donors: bool, settings: MatchSettings, limit: RowLimit
    ) -> None:
        self.of_donors, self._data, self._roles = of_donors, data, settings.roles
        self._path = data if isinstance(data, Path) else None
        self.title = "the donor file" if of_donors else "the waiting list"
        self._prefix = re.compile("^donor" if of_donors else "^(?:recipient|candidate)")
        own = settings.donor_data if of_donors else None
        self._section = "donor_data" if own else "data"  # of the settings that say how to read it
        self._options = (own or settings.data).read_options(row_limit=limit)
        self._typed: Mapping[str, ColumnOptions] = {}
        self.table = self._load({})
        self.names = list(self.table.records)
        self._keys = {name: name_key(name) for name in self.names}
        self._cells: dict[str, Texts] = {}
        ignored = () if of_donors else settings.ignore
        self.ignored = {self.require(name, "ignoring") for name in ignored}
        self.used: set[str] = set()  # each step of an offer adds the columns that it relies on

    def __len__(self) -> int:
        return len(self.table.frame)

    def error(
        self,
        cause: str,
        mend: str = "",
        *,
        column: str | None = None,
        position: int | None = None,
        setting: Setting | None = None,
    ) -> InputError:
        """A fault in this file. `position` counts its people from 0."""
        row = None if position is None else self.table.rows[position]
        return InputError(cause, mend, column=column, row=row, setting=setting, file=self._path)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """There are two files, so an error must say which."""
        try:
            yield
        except InputError as error:
            cause = Message(f"In {self.title}: ", error.cause)
            raise error.replace(cause=cause, file=self._path).under(self._section) from None

    def _load(self, columns: Mapping[str, ColumnOptions]) -> Table:
        options = self._options.model_copy(update={"columns": columns, "only": tuple(columns)})
        with self.blamed():
            return load_table(self._data, options)

    def read(self, columns: Mapping[str, ColumnOptions]) -> None:
        self.table, self._typed, self._cells = self._load(columns), columns, {}

    def read_apart(self, columns: Mapping[str, ColumnOptions]) -> Table:
        """These columns, typed in a way that need not be the one in which `read` typed them."""
        return self.table if columns.items() <= self._typed.items() else self._load(columns)

    def showing(self, table: Table) -> "PeopleFile":
        """The same people, with other columns."""
        other = copy(self)
        other.table = table
        return other

    def find(self, name: str) -> str | None:
        """The column of this name, whatever its case, its punctuation and its person's prefix."""
        if name in self._keys:
            return name
        wanted = name_key(name)
        bare = self._prefix.sub("", wanted)
        found = [n for n, k in self._keys.items() if k == wanted] or [
            n for n, k in self._keys.items() if self._prefix.sub("", k) == bare
        ]
        if len(found) > 1:
            cause = f'In {self.title}, {listing(found)} could each be "{name}".'
            raise self.error(cause, "Keep one.", column=found[0])
        return found[0] if found else None

    def require(self, name: str, purpose: str) -> str:
        if (found := self.find(name)) is None:
            cause = f'There is no column "{name}" in {self.title}, for {purpose}.'
            raise self.error(cause, suggestion(name, self.names), column=name)
        return found

    def roles(self, role: str) -> list[str]:
        """The column that the settings name for a role; or else all that have a usual name."""
        if named := getattr(self._roles, role, None):
            return [self.require(named, f'the role "{role}"')]
        taken = {
            self.find(n) for r, n in self._roles if n and r.startswith("donor") == self.of_donors
        }
        usual = map(self.find, words("roles").get(role, ()))
        found = dict.fromkeys([*(name for name in self.names if has_stem(name, role)), *usual])
        names = [name for name in found if name and name not in taken | self.ignored]
        return [name for name in names if self._suits(name, role)]

    def _suits(self, name: str, role: str) -> bool:
        if role == "id" and self._keys[name] in words("names")["doubtful_ids"]:
            return len(set(self.cells(name))) == len(self)
        if self._keys[name] in words("names")["doubtful_dates"]:
            return any(map(is_date, set(self.cells(name))))
        return True

    def role(self, role: str) -> str | None:
        return next(iter(self.roles(role)), None)

    def dates(self, name: str) -> pd.Series:
        columns = {name: ColumnOptions(type="date")}
        return self._load(columns).frame[name]

    def cells(self, name: str) -> Texts:
        """A column as it is written, but tidied."""
        if name not in self._cells:
            codes, distinct = pd.factorize(self.table.text(name))
            self._cells[name] = np.array([tidy(cell) for cell in distinct.tolist()], object)[codes]
        return self._cells[name]

    def interpret(self, name: str, read: Callable[[str], object]) -> Texts:
        """What `read` makes of each of a column's cells. It sees each distinct cell once."""
        codes, distinct = pd.factorize(self.cells(name))
        return np.array([read(cell) for cell in distinct], object)[codes]

    def no_notes(self) -> Texts:
        return np.full(len(self), "", object)

    def bounded(self, name: str) -> Bounded:
        return Bounded(self.table.frame[name], self.table.spans.get(name))

    def ranges(self, name: str, low: float, high: float = np.inf) -> tuple[Floats, Texts]:
        """A column of numbers, and what is wrong with those that are neither sound nor blank.

        The numbers are 3 x rows: each value, then the least and the most that it could be. They
        differ for a bound such as <20, whose value only stands in for it.
        """
        if self.table.frame[name].dtype.kind != "f":
            raise self.error(f'In {self.title}, "{name}" must hold numbers.', column=name)
        self.used.add(name)
        values = self.table.frame[name].to_numpy(float, copy=True)
        faults = self.no_notes()
        for row in np.flatnonzero((values < low) | (values > high)):
            faults[row], values[row] = f"{name} {values[row]:g} is not plausible", np.nan
        for cell in self.table.records[name].unreadable:
            faults[cell.position] = f'{name} "{cell.text[:40]}" cannot be read'
        span = self.table.records[name].span or Span(values, values)
        ends = span.within(low, high).where(span.wide & ~np.isnan(values), values)
        return np.array([values, *ends]), faults

    @cached_property
    def people(self) -> list[str]:
        """Each row's identifier, or its row number where it has none."""
        if name := self.role("donor_id" if self.of_donors else "id"):
            self.used.add(name)
        written = self.table.text(name).tolist() if name else [""] * len(self)
        cells = [unmarked(cell.strip()) for cell in written]
        names = [cell or f"row {row}" for cell, row in zip(cells, self.table.rows, strict=True)]
        seen: dict[str, int] = {}
        for position, person in enumerate(names):
            if (first := seen.setdefault(tidy(person).casefold(), position)) != position:
                rows, one = self.table.rows, "organ" if self.of_donors else "candidate"
                raise self.error(
                    f"In {self.title}, rows {rows[first]} and {rows[position]} both have {name} "
                    f'"{person}".',
                    f"Give each {one} one row and one identifier.",
                    column=name,
                    position=position,
                )
        return names

    @cached_property
    def blood_groups(self) -> Texts:
        role = "donor_blood_group" if self.of_donors else "blood_group"
        if (name := self.role(role)) is None:
            mend = 'Call its column "blood_group", or name it with '
            raise self.error(
                f"There is no blood group in {self.title}.",
                Message(mend, role_setting(role), f". Its columns are {listing(self.names)}."),
            )
        groups = self.cells(name)
        self.used.update(self.roles(role))
        for other in self.roles(role)[1:]:
            match, _ = abo.explain(donor=groups, recipient=self.cells(other))
            if (differ := np.asarray(pd.notna(match) & (match != "identical"))).any():
                position = int(differ.argmax())
                raise self.error(
                    f'In {self.title}, row {self.table.rows[position]}: "{name}" and "{other}" '
                    "give different blood groups.",
                    Message("Correct one, or name the right column with ", role_setting(role), "."),
                    column=other,
                    position=position,
                )
        return groups


def role_setting(role: str) -> Setting:
    """The setting that names a role's column."""
    return Setting(("roles", role), words=f'{role} = "..." under [roles] in the settings file')


def joined(first: Texts, second: Texts) -> Texts:
    """Two notes for each row as one."""
    return np.where((first != "") & (second != ""), first + "; " + second, first + second)
