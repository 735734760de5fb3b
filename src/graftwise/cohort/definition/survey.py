"""Look through a hospital's files for all that a definition names, before anything is built."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from graftwise._words import toml_value
from graftwise.cohort.codes import CodeColumn, named, near_names
from graftwise.cohort.definition import parts
from graftwise.cohort.definition.files import ExportFolder, Preview, sheet_in
from graftwise.cohort.definition.overlay import CONSEQUENCES, Overlay
from graftwise.cohort.definition.parts import COLUMN_KEYS, ROW_LISTS, Content
from graftwise.cohort.folders import find, has_rows
from graftwise.errors import listing, suggestion
from graftwise.formulas import parse
from graftwise.modelfile.definition import Place
from graftwise.tables import level_key
from graftwise.tables.settings import as_list

# A table that the hospital describes itself may lack these, and is not asked for them.
_DISPENSABLE = (
    *("date", "start_date", "end_date", "left_date", "reported", "unit", "sign", "concept"),
    *("specimen", "comment", "admission", "birth", "birth_parts", "age", "age_year"),
)
FEW_ROWS = 1000  # in fewer, a test or a code may well be absent by chance


@dataclass(frozen=True)
class Gap:
    """What the hospital must name. `path` is its setting, and `home` the model's value."""

    path: tuple[str, ...]
    home: Any
    text: str


class Survey:
    """It settles each table's file in `overlay`, and lists the `gaps`.

    For `scoring`, no follow-up is needed, and a short table that is laid out as in the study need
    not hold every test and code.
    """

    def __init__(
        self, overlay: Overlay, places: dict[str, Place], folder: ExportFolder, scoring: bool
    ) -> None:
        self._overlay, self._content, self._folder = overlay, overlay.content, folder
        self._places, self._scoring = places, scoring
        self.exports: dict[str, Preview] = {}
        self.gaps: list[Gap] = []
        parts.prune(self._content)
        for heading, table in parts.tables(self._content).items():
            self.gaps += self._table(heading, table)
        self.gaps += [*self._index(), *self._tests(), *self._codes()]

    def _table(self, heading: str, table: Content) -> Iterator[Gap]:
        own, path = self._overlay.own(heading), tuple(heading.split(".", 1))
        if problem := self._settle_file(heading, table):
            if self._is_replaced(heading):
                parts.remove(self._content, heading)
            elif not table.get("optional") or heading.startswith("events."):
                yield Gap((*path, "file"), None, f"[{heading}]: {problem}")
                named_here = (key for key in COLUMN_KEYS if key in table and key not in own)
                yield from (Gap((*path, key), table[key], "") for key in named_here)
            else:
                table["file"] = str(self._folder.path)  # no file, which an optional table may be
            return
        export, is_whole = self.exports[heading], "file" in own and "patient" in own
        for key in [key for key in COLUMN_KEYS if key in table]:
            if not (absent := [n for n in as_list(table[key]) if not export.heading(n)]):
                continue
            if key == "columns" and key not in own:  # they are asked for as tests
                table[key] = [name for name in table[key] if name not in absent]
            elif key == "last_seen" and self._scoring and key not in own:
                del table[key]
            elif is_whole and key not in own and key in _DISPENSABLE:
                del table[key]
                if key in CONSEQUENCES:
                    self._overlay.notes.append(f"[{heading}] {CONSEQUENCES[key]}")
            else:
                yield Gap((*path, key), table[key], _no_column(export, absent[0], heading, key))
        if table.get("columns") == []:
            parts.remove(self._content, heading)
        for key in ROW_LISTS:
            for name in [name for name in table.get(key, {}) if not export.heading(name)]:
                if is_whole and name not in own.get(key, {}):
                    del table[key][name]
                    self._overlay.notes.append(
                        f'Where the model was built, rows of [{heading}] were chosen by "{name}", '
                        "which these exports lack."
                    )
                else:
                    text = _no_column(export, name, heading, key)
                    yield Gap((*path, key, name), table[key][name], text)

    def _settle_file(self, heading: str, table: Content) -> str | None:
        """Set the table's file, or say why it has none. Only the hospital can name a path."""
        name, place = self._overlay.own(heading).get("file"), self._places.get(heading)
        table.pop("file", None)
        if name is not None:
            if not (path := find(self._folder.path, str(name)) if name else None):
                return f"the folder has no file {toml_value(name)}."
        else:
            found = self._folder.matching(place) if place else []
            if len(found) != 1:
                several = f"its file could be any of {listing(own.name for own in found)}."
                return several if found else "no file has the name that it had in the study."
            path = found[0]
        if table.get("optional") and not has_rows(path):
            return f"{path.name} is empty."
        is_workbook = path.suffix.lower() in (".xlsx", ".xls", ".ods")
        if place and place.sheet and is_workbook and "sheet" not in table:
            if sheet := sheet_in(path, place):
                table["sheet"] = sheet
            elif name is None:
                return f"{path.name} lacks the study's sheet. Give the file, and its sheet."
        if not is_workbook and "sheet" not in self._overlay.own(heading):
            table.pop("sheet", None)
        table["file"] = str(path.absolute())
        self.exports[heading] = Preview(path, table, self._content)
        return None

    def _is_replaced(self, heading: str) -> bool:
        """Whether this is one of the model's tables of results, and the hospital lists its own."""
        is_measured = heading in parts.measured(self._content)
        return (
            is_measured
            and not self._overlay.own(heading)
            and bool(parts.measured(self._overlay.given))
        )

    def _index(self) -> Iterator[Gap]:
        """The columns of the index table that the filters, the outcome and the model name."""
        index, export = self._content.get("index", {}), self.exports.get("index")
        names = export.names if export else []

        def lacking(wanted: Sequence[str]) -> list[str]:
            return [name for name in wanted if not (export and export.heading(name))]

        def text(name: str, purpose: str) -> str:
            return f'{export.path.name} has no column "{name}", for {purpose}.' if export else ""

        for label, formula in index.get("filters", {}).items():
            if absent := lacking(parse(str(formula), f'The filter "{label}"', names).columns):
                yield Gap(
                    ("index", "filters", label), formula, text(absent[0], f'the filter "{label}"')
                )
        for name in lacking(index.get("keep", ())):
            yield Gap(("columns", name, "from"), name, text(name, "the model"))
        outcome = self._content.get("outcome", {})
        if not self._scoring and (absent := lacking(as_list(outcome.get("column")))):
            yield Gap(("outcome", "column"), absent[0], text(absent[0], "the outcome"))
        ends = (own.get("last_seen") for own in parts.tables(self._content).values())
        has_end = any(ends) or index.get("study_end") or "observation" in self._content
        if index and not (self._scoring or has_end or outcome.get("until") or "column" in outcome):
            what = 'Follow-up needs its last day, such as "2024-12-31", or else a column last_seen.'
            yield Gap(("index", "study_end"), None, what)
        for key, event in parts.outcome_events(self._content):
            if absent := lacking(as_list(event.get("column"))):
                yield Gap(("outcome", key), outcome[key], text(absent[0], "the outcome"))

    def _tests(self) -> Iterator[Gap]:
        """Those whose names are the model's, and are in no table."""
        given, tables = self._overlay.given.get("tests", {}), parts.measured(self._content)
        wanted = {
            key: {level_key(str(name)) for name in as_list(test["names"])}
            for key, test in self._content["tests"].items()
            if not _names_given(given.get(key)) or not any("test" in t for t in tables.values())
        }
        seen: list[str] = []

        def strike(texts: list[str]) -> bool:
            keys = set(map(level_key, texts))
            for key in [key for key, names in wanted.items() if names & keys]:
                del wanted[key]
            return not wanted

        is_read = True
        for table in tables.values():
            strike([str(name) for name in table.get("columns", ())] if "file" in table else [])
        for heading, table in tables.items():
            if not self._can_read(heading, table.get("test", ())):
                is_read = False
            elif wanted and "test" in table:
                texts, excused = self._scan(heading, [table["test"]], strike)
                seen += texts
                wanted = {k: n for k, n in wanted.items() if not self._excuses(k, heading, excused)}
            elif heading in self.exports:
                seen += self.exports[heading].names
        for key in wanted:
            names = list(map(str, as_list(self._content["tests"][key]["names"])))
            near = near_names([key, *names], seen)
            hint = f" The nearest are {listing(near)}." if near else ""
            text = f"No result is named {listing(names)}, for {key}.{hint}"
            yield Gap(("tests", key), names, text if is_read else "")

    def _excuses(self, test: str, heading: str, excused: bool) -> bool:
        table = self._content["tests"][test].get("in", parts.short(heading))
        is_limit = any(own.get("test") == test for _, own in parts.outcome_events(self._content))
        return excused and table == parts.short(heading) and not (is_limit and self._scoring)

    def _codes(self) -> Iterator[Gap]:
        """The model's own codes that match nothing, and so would be "no" for everyone."""
        given, content = self._overlay.given, self._content
        queries = [
            (("codes", key), query, {k: query[k] for k in parts.QUERY if k in query}, key)
            for key, query in content["codes"].items()
            if key not in given.get("codes", {})
        ]
        queries += [
            (("outcome", key), query, content["outcome"][key], "the outcome")
            for key, query in parts.outcome_events(content)
            if "in" in query and query not in given.get("outcome", {}).get(key, ())
        ]
        for path, query, home, purpose in queries:
            heading = f"events.{query['in']}"
            table = parts.tables(content).get(heading, {})
            asked = [*query.get("codes", ()), *query.get("names", ()), *query.get("concepts", ())]
            if not asked:
                continue
            columns = table.get("code") or table.get("concept") or ()
            if not self._can_read(heading, columns) or (
                query.get("concepts") and "concept" not in table
            ):
                yield Gap(
                    path, home, "" if self.gaps else f"[{heading}] has no codes for {purpose}."
                )
            elif not query.get("concepts"):
                matches = _matcher(query)
                texts, excused = self._scan(heading, as_list(columns), matches, "names" in query)
                if not excused and not matches(texts):
                    name, some = self.exports[heading].path.name, listing(filter(None, texts), 4)
                    text = f"No code in {name} is {listing(asked)}, for {purpose}. It has {some}."
                    yield Gap(path, home, text)

    def _can_read(self, heading: str, columns: Any) -> bool:
        export = self.exports.get(heading)
        return export is not None and all(map(export.heading, as_list(columns)))

    def _scan(
        self,
        heading: str,
        columns: Sequence[str],
        is_enough: Callable[[list[str]], bool],
        by_name: bool = True,
    ) -> tuple[list[str], bool]:
        """The distinct texts, until there are enough; and whether the table need not have them."""
        if by_name and parts.tables(self._content)[heading].get("lookup"):
            return [], True  # the build will warn of a name that the dictionary lacks
        seen: dict[str, None] = {}
        rows = 0
        for batch in self.exports[heading].read(columns):
            rows, before = rows + sum(len(own.codes) for own in batch[:1]), len(seen)
            seen |= dict.fromkeys(text for own in batch for text in own.texts.to_pylist())
            if len(seen) > before and is_enough(list(seen)):
                break
        return list(seen), self._scoring and rows < FEW_ROWS and not self._overlay.own(heading)


def _names_given(test: Any) -> bool:
    return test is not None and (not isinstance(test, dict) or "names" in test)


def _matcher(query: Content) -> Callable[[list[str]], bool]:
    def matches(texts: list[str]) -> bool:
        column, lists = CodeColumn(texts), [[text] for text in texts]
        by_code = any(column.matching(code).any() for code in query.get("codes", ()))
        return by_code or any(named(lists, name).any() for name in query.get("names", ()))

    return matches


def _no_column(export: Preview, name: object, heading: str, key: str) -> str:
    if name == "":
        return f"{key} under [{heading}] is not filled in. {suggestion(key, export.names)}"
    near = suggestion(str(name), export.names)
    return f'{export.path.name} has no column "{name}", for {key} under [{heading}]. {near}'
