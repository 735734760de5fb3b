"""What sort of table a file is, judged by the roles of its columns and by its first rows."""

from collections import Counter

from graftwise.cohort.draft.reading import Export, GuessedTable, roles_of, says, spaced

INDEX, STAY, VISIT, ONE_EACH = range(4)  # tables that may hold the index events, likeliest first
_NO_START = ("birth", "death", "last_seen", "end", "reported")
_COPIED = 0.1  # of the rows
_ENOUGH = 5  # patients, to tell that a column never changes


class TableShape:
    """`times` are the dates on which its rows may begin, the likeliest first.

    `shared` counts the files of the folder that have each column name.
    """

    def __init__(self, export: Export, shared: Counter[str]) -> None:
        self.export = export
        self.name = "_".join(export.stem.encode("ascii", "ignore").decode().split()) or "table"
        dates, others = export.of_kind("date"), export.of_kind("number", "text")
        roles = self.roles = roles_of(others, "general") | roles_of(dates, "dates")
        if "patient" not in roles:
            # Whatever its name, the patient's number is the column that the files share.
            keys = [n for n in others[:3] if n not in roles.values() and shared[spaced(n)] > 1]
            if keys:
                roles["patient"] = max(keys, key=lambda name: shared[spaced(name)])
        blank = roles_of(export.of_kind("blank"), "dates")  # nobody in the first rows has died
        roles |= {role: blank[role] for role in ("death", "end") if role in blank.keys() - roles}
        starts = [name for name in dates if name not in map(roles.get, _NO_START)]
        starts = [name for name in starts if not self._is_copied(name)]
        self.times = sorted(starts, key=lambda name: name != roles.get("start"))
        if not self.times and "reported" in roles:
            self.times = [roles.pop("reported")]

    def guessed(self, *roles: str, **keys: object) -> GuessedTable:
        """Its section, with these keys and with whichever of these roles it has."""
        found = {role: self.roles[role] for role in roles if role in self.roles}
        columns = {"patient": self.roles.get("patient"), **keys, **found}
        return GuessedTable(self.export.name, self.export.header, columns)

    def when(self, time: str = "time", date: str = "date") -> dict[str, object]:
        """The keys for when a row began. Its time of day may have a column of its own."""
        day, clocks = self.times[0], self.export.of_kind("clock")
        for name in (*clocks, *self.times[1:]):
            lone = name in clocks and len(self.times) == len(clocks) == 1
            if lone or ("time" in spaced(name) and _subject(name) == _subject(day)):
                return {time: name, date: day}
        return {time: day}

    @property
    def once_each(self) -> bool:
        """Whether it has one row for each patient."""
        patient = self.roles.get("patient")
        return bool(patient and self.export.sample[patient].dropna().is_unique)

    @property
    def code(self) -> str | None:
        """The column that says what each row is of."""
        return next((self.roles[r] for r in ("code", "test", "label") if r in self.roles), None)

    @property
    def is_long(self) -> bool:
        return bool("value" in self.roles and self.code and self.times)

    @property
    def index_rank(self) -> int | None:
        """None if it is surely no table of index events."""
        if not self.times or self.is_long or says(self.export.stem, "results"):
            return None
        for rank, kind in ((INDEX, "index"), (STAY, "stay"), (VISIT, "visit")):
            if says(self.export.stem, kind):
                return rank
        for rank, kind in ((INDEX, "index"), (STAY, "stay")):
            if says(self.times[0], kind):
                return rank
        return ONE_EACH if self.once_each and not self.code else None

    def _is_copied(self, date: str) -> bool:
        """Whether a date is repeated on rows that came later, as that of admission may be.

        Taken for their time, it would make them known too soon.
        """
        if "patient" not in self.roles:
            return False
        patient = self.roles["patient"]
        rows = self.export.sample[[patient, date]].dropna()
        if self.export.sample[patient].isna().mean() > 0.5:  # merged cells
            rows = self.export.sample[[patient, date]].ffill().dropna()
        if not rows.duplicated().mean() > _COPIED:
            return False
        if says(date, "index") or says(date, "stay"):
            return True
        # In a wide table, a date that is the same in all of a patient's rows is the patient's.
        timed = self.code or self.export.of_kind("clock")
        return not timed and rows.groupby(patient)[date].nunique().max() == 1

    def measured(self) -> list[str]:
        """The columns of a wide table. One that never changes for a patient may be a later fact."""
        if not self.times or self.code or self.index_rank not in (None, VISIT):
            return []
        numbers = [n for n in self.export.of_kind("number") if n not in self.roles.values()]
        numbers = [n for n in numbers if not says(n, "identifier") and not says(n, "later")]
        if not numbers or "patient" not in self.roles:
            return numbers
        groups = self.export.sample.groupby(self.roles["patient"])[numbers]
        repeats, changes = (groups.count() > 1).sum(), (groups.nunique() > 1).sum()
        return [name for name in numbers if changes[name] or repeats[name] < _ENOUGH]

    def link_to(self, stays: "TableShape") -> str | None:
        """The column that names the row of `stays` to which each of its own rows belongs."""
        for name in self.export.header:
            own = stays.export.column(name)
            if own and name != self.roles.get("patient") and stays.export.sample[own].is_unique:
                return name
        return None


def _subject(name: str) -> list[str]:
    """What "chartdate" and "charttime" have in common."""
    return spaced(name).replace("date", " ").replace("time", " ").split()
