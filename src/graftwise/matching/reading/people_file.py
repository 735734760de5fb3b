"""The donor file and the waiting list: their columns, found by name, and their people."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise._words import name_key
from graftwise.errors import InputError, listing, suggestion
from graftwise.matching.policies.allocation import Texts
from graftwise.matching.reading.words import has_stem, words
from graftwise.matching.settings import Roles
from graftwise.scores import abo
from graftwise.tables import ColumnOptions, Table, load_table, table_from_frame
from graftwise.tables.bounds import Span
from graftwise.tables.levels import tidy, unmarked
from graftwise.tables.limits import RowLimit
from graftwise.tables.settings import FileSettings


class Sheet:
    """One file. Its columns are text until `read` says which to type, and how."""

    def __init__(
        self,
        data: Path | pd.DataFrame,
        of_donors: bool,
        reading: FileSettings,
        roles: Roles,
        limit: RowLimit,
        ignore: Sequence[str] = (),
    ) -> None:
        self.of_donors, self._data, self._roles = of_donors, data, roles
        self.title = "the donor file" if of_donors else "the waiting list"
        self._prefix = re.compile("^donor" if of_donors else "^(?:recipient|candidate)")
        self._options = reading.read_options(row_limit=limit)
        self.table = self._load({})
        self.names = list(self.table.records)
        self._keys = {name: name_key(name) for name in self.names}
        self.ignored = {self.require(name, "ignoring") for name in ignore}
        self.used: set[str] = set()  # each step of an offer adds the columns that it relies on

    def __len__(self) -> int:
        return len(self.table.frame)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """There are two files, so an error must say which."""
        try:
            yield
        except InputError as error:
            raise InputError(f"In {self.title}: {error}") from None

    def _load(self, columns: Mapping[str, ColumnOptions]) -> Table:
        options = self._options.model_copy(update={"columns": columns, "only": tuple(columns)})
        with self.blamed():
            if isinstance(self._data, pd.DataFrame):
                return table_from_frame(self._data, options)
            return load_table(self._data, options)

    def read(self, columns: Mapping[str, ColumnOptions]) -> None:
        self.table = self._load(columns)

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
            raise InputError(f'In {self.title}, {listing(found)} could each be "{name}". Keep one.')
        return found[0] if found else None

    def require(self, name: str, purpose: str) -> str:
        if (found := self.find(name)) is None:
            raise InputError(
                f'There is no column "{name}" in {self.title}, for {purpose}. '
                f"{suggestion(name, self.names)}"
            )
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
        return [name for name in names if role != "id" or self._may_identify(name)]

    def _may_identify(self, name: str) -> bool:
        if self._keys[name] not in words("names")["doubtful_ids"]:
            return True
        return len(set(self.cells(name))) == len(self)

    def role(self, role: str) -> str | None:
        return next(iter(self.roles(role)), None)

    def take(self, role: str) -> str | None:
        """A role's column, for a step that relies on it."""
        if name := self.role(role):
            self.used.add(name)
        return name

    def dates(self, name: str) -> pd.Series:
        columns = {name: ColumnOptions(type="date")}
        return self._load(columns).frame[name]

    def cells(self, name: str) -> Texts:
        codes, distinct = pd.factorize(self.table.text(name))
        return np.array([tidy(cell) for cell in distinct.tolist()], object)[codes]

    def numbers(
        self, name: str, low: float = -np.inf, high: float = np.inf
    ) -> tuple[Floats, Texts]:
        """A column's values, and what is wrong with those that are neither sound nor blank."""
        if self.table.frame[name].dtype.kind != "f":
            raise InputError(f'In {self.title}, "{name}" must hold numbers.')
        self.used.add(name)
        values = self.table.frame[name].to_numpy(float, copy=True)
        faults = np.full(len(values), "", object)
        for row in np.flatnonzero((values < low) | (values > high)):
            faults[row], values[row] = f"{name} {values[row]:g} is not plausible", np.nan
        for cell in self.table.records[name].unreadable:
            faults[cell.position] = f'{name} "{cell.text[:40]}" cannot be read'
        return values, faults

    def ranges(self, name: str, low: float = -np.inf, high: float = np.inf) -> tuple[Floats, Texts]:
        """As `numbers`, but 3 x rows: each value, then the least and the most that it could be.

        They differ for a bound such as <20, whose value only stands in for it.
        """
        values, faults = self.numbers(name, low, high)
        span = self.table.records[name].span or Span(values, values)
        ends = span.within(low, high).where(span.wide & ~np.isnan(values), values)
        return np.array([values, *ends]), faults

    def people(self) -> list[str]:
        """Each row's identifier, or its row number where it has none."""
        name = self.take("donor_id" if self.of_donors else "id")
        written = self.table.text(name).tolist() if name else [""] * len(self)
        cells = [unmarked(cell.strip()) for cell in written]
        names = [cell or f"row {row}" for cell, row in zip(cells, self.table.rows, strict=True)]
        seen: dict[str, int] = {}
        for person, row in zip(names, self.table.rows, strict=True):
            if (first := seen.setdefault(tidy(person).casefold(), row)) != row:
                raise InputError(
                    f'In {self.title}, rows {first} and {row} both have {name} "{person}". Give '
                    f"each {'organ' if self.of_donors else 'candidate'} one row and one identifier."
                )
        return names

    def blood_groups(self) -> Texts:
        role = "donor_blood_group" if self.of_donors else "blood_group"
        if (name := self.role(role)) is None:
            raise InputError(
                f'There is no blood group in {self.title}. Call its column "blood_group", or name '
                f"it with --role {role}=COL. Its columns are {listing(self.names)}."
            )
        groups = self.cells(name)
        self.used.update(self.roles(role))
        for other in self.roles(role)[1:]:
            match, _ = abo.explain(donor=groups, recipient=self.cells(other))
            if (differ := np.asarray(pd.notna(match) & (match != "identical"))).any():
                raise InputError(
                    f'In {self.title}, row {self.table.rows[differ.argmax()]}: "{name}" and '
                    f'"{other}" give different blood groups. Correct one, or name the right '
                    f"column with --role {role}=COL."
                )
        return groups


def joined(first: Texts, second: Texts) -> Texts:
    """Two notes for each row as one."""
    return np.where((first != "") & (second != ""), first + "; " + second, first + second)
