"""The draft for any other folder: an index table, patients, results and events."""

from collections import Counter
from collections.abc import Iterator

from graftwise._words import toml_value
from graftwise.cohort.draft import choices
from graftwise.cohort.draft.reading import Export, GuessedTable, quoted, says, spaced, why_not
from graftwise.cohort.draft.shapes import TableShape
from graftwise.errors import InputError

_COMMONEST = 5


class GeneralDraft:
    """`tables` are by their heading, and `skipped` says why each other file is not used."""

    def __init__(self, exports: list[Export]) -> None:
        self.tables: dict[str, GuessedTable] = {}
        self.skipped: dict[str, str] = {}
        self._tests = GuessedTable("", [], {})  # one [tests] serves all the tables
        self._labels: dict[str, str] = {}
        self._codes: list[str] = []
        self._outcomes: list[str] = []
        shared = Counter(name for own in exports for name in set(map(spaced, own.header)))
        shapes = []
        for export in exports:
            try:
                shapes.append(TableShape(export, shared))
            except InputError as error:
                self.skipped[export.name] = why_not(error)
        self._dictionaries = [own for own in shapes if not own.times and "label" in own.roles]
        candidates = [own for own in shapes if own.index_rank is not None]
        candidates.sort(key=lambda own: own.index_rank or 0)
        self._index = candidates[0] if candidates else None
        self._stays = [own for own in candidates if "end" in own.roles]
        if self._index:
            self._add_index(self._index, [own.export.name for own in candidates[1:]])
        for shape in sorted(shapes, key=lambda own: (own is self._index, not own.once_each)):
            try:
                self._add(shape)
            except InputError as error:
                self.skipped[shape.export.name] = why_not(error)
        used = {table.file for table in self.tables.values()}
        for name in (own.name for own in exports if own.name not in used):
            self.skipped.setdefault(name, "no column has the dates of its rows")

    def _add_index(self, shape: TableShape, rivals: list[str]) -> None:
        left = {"left": shape.roles["end"]} if "end" in shape.roles else {}
        index = shape.guessed("death", "last_seen", "age", **shape.when(), **left)
        self.tables["index"] = index
        taken = [*index.columns.values(), *map(shape.roles.get, ("sex", "birth"))]
        dates = [name for name in shape.times if name not in taken]
        rest = [name for name in shape.export.header if name not in (*taken, *shape.measured())]
        if dates:
            index.notes.append(f"The index could instead be the time in {quoted(dates)}.")
        if rivals:
            index.notes.append(f"The index events could instead be those in {quoted(rivals)}.")
        if rest:
            index.notes.append(f"Not used: {quoted(rest)}.")
            index.notes.append(
                "keep = [...] carries columns over. List only what is known by then."
            )
        self._outcomes += [f"events = [{{ column = {toml_value(name)} }}]" for name in dates]
        for name in rest:
            if (
                name not in dates
                and shape.export.sample[name].nunique() == 2
                and says(name, "later")
            ):
                self._outcomes.append(f"column = {toml_value(name)}")

    def _add(self, shape: TableShape) -> None:
        roles, is_index = shape.roles, shape is self._index
        free = "patients" not in self.tables
        if free and {"sex", "birth"} & set(roles) and (is_index or shape.once_each):
            # An index table's age, death and last visit belong to each of its rows.
            own = () if is_index else ("age", "death", "last_seen")
            self.tables["patients"] = shape.guessed("sex", "birth", *own)
            if shape.once_each:
                return
        if shape.is_long:
            self._add_long(shape)
        elif columns := shape.measured():
            self._add_wide(shape, columns)
        elif is_index:
            return
        elif shape.times:
            when = shape.when("start", "start_date")
            self._add_events(shape, shape.guessed("end", "reported", **when))
        elif "death" in roles and shape.export.sample[roles["death"]].notna().all():
            self.tables["deaths"] = shape.guessed(time=roles["death"])
        elif {"death", "last_seen"} & set(roles) and shape.once_each:
            self._add_follow_up(shape)
        elif "patient" in roles and "code" in roles:
            self._add_untimed(shape)

    def _add_follow_up(self, shape: TableShape) -> None:
        if "patients" not in self.tables:
            self.tables["patients"] = shape.guessed("death", "last_seen")
        else:
            self.skipped[shape.export.name] = (
                "it is a second table of patients; join it to the first"
            )

    def _heading(self, part: str, shape: TableShape) -> str:
        heading = f"{part}.{shape.name}"
        while heading in self.tables and self.tables[heading].file != shape.export.name:
            heading += "_2"
        return heading

    def _look_up(self, column: str, texts: list[str], table: GuessedTable) -> dict[str, str]:
        """The names of a column's codes, if a file with no dates lists them."""
        for shape in self._dictionaries:
            file, key, label = shape.export, shape.export.column(column), shape.roles["label"]
            if file.name == table.file or not key or key == label:
                continue
            if names := file.look_up(key, label, texts):
                heading = self._heading("lookups", shape)
                self.tables[heading] = GuessedTable(file.name, [], {"key": key, "names": label})
                table.columns["lookup"] = heading.split(".")[1]
                fluids = (
                    file.look_up(key, shape.roles["fluid"], texts) if "fluid" in shape.roles else {}
                )
                others = {code: own for code, own in fluids.items() if not says(own, "blood")}
                return names | {code: f"{names[code]} of {own}" for code, own in others.items()}
        return {}

    def _add_long(self, shape: TableShape) -> None:
        roles = shape.roles
        test = next(roles[role] for role in ("test", "label", "code") if role in roles)
        table = shape.guessed("value", "unit", "reported", **shape.when(), test=test)
        seen = shape.export.tally([test, *filter(None, [roles.get("unit")])])
        labels = self._look_up(test, [key[0] for key in seen], table)
        table.sort_tests(seen, labels)
        if not table.names:  # none is known here, so the commonest stand as they are
            for name in [name for name in table.unused if spaced(name)][: 2 * _COMMONEST]:
                key = "_".join(spaced(labels.get(name, name)).split())
                table.names.setdefault(key, []).append(name)
                del table.unused[name]
        if "fluid" in roles:
            fluid = toml_value(roles["fluid"])
            table.notes.append(
                f"Results of all fluids are pooled, unless you add only = {{ {fluid} = [...] }}."
            )
        self.tables[self._heading("measurements", shape)] = table
        for key, names in table.names.items():
            self._tests.names[key] = list(dict.fromkeys([*self._tests.names.get(key, []), *names]))
        self._tests.unused |= table.unused
        self._labels |= labels

    def _add_wide(self, shape: TableShape, columns: list[str]) -> None:
        table = shape.guessed("reported", **shape.when(), columns=columns)
        taken = [*table.columns.values(), *columns]
        if rest := [name for name in shape.export.header if name not in taken]:
            table.notes.append(f"Not used: {quoted(rest)}.")
        self.tables[self._heading("measurements", shape)] = table

    def _add_untimed(self, shape: TableShape) -> None:
        """Codes with no time of their own are known when their stay ends."""
        for stays in self._stays:
            if by := shape.link_to(stays):
                heading, when = self._heading("events", stays), stays.when("start", "start_date")
                self.tables.setdefault(heading, stays.guessed("end", **when))
                self._add_events(shape, shape.guessed(stay={"in": heading.split(".")[1], "by": by}))
                return
        self.skipped[shape.export.name] = "its codes have no date, and belong to no stay"

    def _add_events(self, shape: TableShape, table: GuessedTable) -> None:
        heading = self._heading("events", shape)
        self.tables[heading], name = table, heading.split(".")[1]
        if not (code := shape.code):
            self._outcomes.append(f'events = [{{ in = "{name}" }}]')
            self._codes.append(f'{name} = {{ in = "{name}", days = 365, take = "count" }}')
            return
        table.columns["code"] = code
        seen = shape.export.tally([code])
        common = {text: count for (text,), count in seen.most_common(_COMMONEST) if text}
        labels = self._look_up(code, list(common), table)
        self._outcomes.append(f'events = [{{ in = "{name}", codes = ["CODE", "PREFIX*"] }}]')
        for text, count in common.items():
            query = toml_value({"in": name, "codes": [text], "days": 365})
            self._codes.append(choices.offer(labels.get(text), text, query, count))

    def lines(self) -> Iterator[str]:
        tables = self.tables
        if "index" in tables:
            yield from tables["index"].lines("index")
        else:
            yield from (
                "",
                "[index]  # No file seems to list admissions or the like. Fill these in.",
            )
            yield from (f'{key} = ""' for key in ("file", "patient", "time"))
        yield from choices.MOMENT
        keys = {
            key for own in ("index", "patients") if own in tables for key in tables[own].columns
        }
        if "last_seen" not in keys:
            yield choices.STUDY_END
        measured = [table for heading, table in tables.items() if heading.startswith("measure")]
        outcomes = [choices.DEATH] if "death" in keys or "deaths" in tables else []
        outcomes += [*self._outcomes, *([choices.LIMIT] if measured else [])]
        yield from choices.outcome_lines(outcomes or [choices.COLUMN], "left" in keys)
        for heading in sorted(set(tables) - {"index"}, key=lambda own: ("." in own, own)):
            yield from tables[heading].lines(heading)
        if measured:
            yield from choices.FEATURES
        if self._tests.names:
            for table in measured:
                self._pool(table.columns.get("columns"))
            yield from ("", "[tests]  # column = [its names in the files]")
            yield from self._tests.name_lines(self._labels)
        if self._codes:
            yield from (*choices.CODES, *(f"# {line}" for line in self._codes))

    def _pool(self, columns: object) -> None:
        """A wide table's column is the test whose name it has."""
        for column in columns if isinstance(columns, list) else ():
            names = self._tests.names.get("_".join(spaced(column).split()))
            if names and column not in names:
                names.append(column)
