"""The parts of a cohort file's content, and those of them that some columns need."""

from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import Any, TypeAlias

from graftwise.modelfile.definition import ColumnSource, Definition
from graftwise.tables import level_key
from graftwise.tables.settings import FileSettings, as_list

Content: TypeAlias = dict[str, Any]

READING = tuple(FileSettings.model_fields)
ROW_LISTS = ("exclude", "only")  # each is a table of values by column
QUERY = ("in", "codes", "names", "concepts", "descendants")
_SINGLE = ("index", "cultures", "patients", "deaths", "observation", "wards", "labs")
_NAMED = ("measurements", "events", "lookups")
_AGE = ("birth", "birth_parts", "age", "age_year", "oldest")
# The keys of a table that name its columns.
COLUMN_KEYS = (
    *("patient", "key", "time", "date", "start", "start_date", "end", "end_date", "reported"),
    *("test", "value", "unit", "sign", "columns", "code", "concept", "names", "ward"),
    *("organism", "specimen", "type", "comment", "admission", "sex", *_AGE[:-1]),
    *("left", "left_date", "death", "last_seen"),
)


def tables(content: Content) -> dict[str, Content]:
    """Each table's own dictionary, by its heading."""
    found = {heading: content.get(heading) for heading in _SINGLE}
    for part in _NAMED:
        found |= {f"{part}.{name}": own for name, own in content.get(part, {}).items()}
    return {heading: own for heading, own in found.items() if isinstance(own, dict)}


def measured(content: Content) -> dict[str, Content]:
    """The tables of results, by their heading."""
    return {h: own for h, own in tables(content).items() if h.startswith(("labs", "measurements"))}


def short(heading: str) -> str:
    """A table's name, as `in` gives it."""
    return heading.split(".", 1)[-1]


def remove(content: Content, heading: str) -> None:
    part, _, name = heading.partition(".")
    (content.get(part, {}) if name else content).pop(name or part, None)


def outcome_events(content: Content) -> Iterator[tuple[str, Content]]:
    """Each event of the outcome, with the key of its list."""
    for key in ("events", "competing"):
        yield from ((key, own) for own in content.get("outcome", {}).get(key, ()))


def cut(definition: Definition, names: Collection[str]) -> Definition:
    """Only what gives the rows, their outcome, and the columns with these `names`."""
    content = deepcopy(definition.cohort)
    sources = {name: own for name, own in definition.columns.items() if name in names}
    _cut_windows(content, list(sources.values()))
    for part, key in (("codes", "code"), ("tests", "test")):
        used = {getattr(own, key) for own in sources.values()}
        used |= {own.get(key) for _, own in outcome_events(content)}
        content[part] = {k: own for k, own in content.get(part, {}).items() if k in used}
    if index := content.get("index"):
        index["keep"] = [name for name in index.get("keep", ()) if name in names]
    _cut_demographics(content, names)
    given_by = {own.table for own in sources.values()}
    if "wards" not in given_by:
        content.pop("wards", None)
    if "cultures" not in given_by:
        for site in ("respiratory", "urinary", "gastrointestinal"):
            content.get("cultures", {}).pop(site, None)
        if not of_infection(content):
            content.pop("cultures", None)
    if not of_infection(content):
        content.pop("rules", None)
    prune(content)
    kept = tables(content)
    return Definition(
        cohort=content,
        columns=sources,
        places={heading: own for heading, own in definition.places.items() if heading in kept},
        organisms=definition.organisms if "cultures" in kept else None,
        withheld={heading: own for heading, own in definition.withheld.items() if heading in kept},
    )


def prune(content: Content) -> None:
    """Remove the tables, and the columns of wide ones, that nothing asks for."""
    for heading, table in measured(content).items():
        tests = [
            t for t in content["tests"].values() if t.get("in", short(heading)) == short(heading)
        ]
        if "columns" in table:
            names = {level_key(str(name)) for test in tests for name in as_list(test.get("names"))}
            table["columns"] = [c for c in as_list(table["columns"]) if level_key(str(c)) in names]
            units = table.get("column_units", {})
            table["column_units"] = {c: units[c] for c in table["columns"] if c in units}
        if not table.get("columns", tests):
            remove(content, heading)
    asking = [content.get(key) for key in ("features", "windows", "codes", "outcome")]
    events = set(_values([*asking, content.get("index", {}).get("moment")], _EVENT_KEYS))
    events |= set(_values([content.get("events", {}).get(name) for name in events], ("in",)))
    content["events"] = {k: own for k, own in content.get("events", {}).items() if k in events}
    lookups = set(_values(list(tables(content).values()), ("lookup", "unit_lookup", "ancestors")))
    content["lookups"] = {k: own for k, own in content.get("lookups", {}).items() if k in lookups}


_EVENT_KEYS = ("in", "since", "around", "each")


def _values(part: Any, keys: Collection[str]) -> Iterator[str]:
    """The texts under these keys, at any depth."""
    if isinstance(part, dict):
        yield from (own for key, own in part.items() if key in keys and isinstance(own, str))
    if isinstance(part, dict | list):
        for own in part.values() if isinstance(part, dict) else part:
            yield from _values(own, keys)


def _cut_windows(content: Content, sources: list[ColumnSource]) -> None:
    windows = {"": content.get("features", {}), **content.get("windows", {})}
    kept = {}
    for name, window in windows.items():
        own = [s for s in sources if s.test and s.window == name and not s.day]
        take, tests = (list(dict.fromkeys(getattr(s, k) for s in own)) for k in ("summary", "test"))
        if own:
            kept[name] = window | {"take": take, "tests": tests}
    days = {key: own for key, own in windows[""].items() if key == "colonisation_days"}
    content["features"] = kept.pop("", days | {"take": []})
    content["features"]["daily"] = max((own.day or 0 for own in sources), default=0)
    content["windows"] = kept


def _cut_demographics(content: Content, names: Collection[str]) -> None:
    unused: list[str] = [] if "sex" in names else ["sex", "sexes"]
    limits: Content = content.get("index") or content.get("rules") or {}
    if "age" not in names and not limits.get("min_age"):
        unused += _AGE
    for heading in ("index", "cultures", "patients"):
        for key in unused:
            content.get(heading, {}).pop(key, None)
    if not content.get("patients", {}).keys() & {*COLUMN_KEYS} - {"patient"}:
        content.pop("patients", None)


def of_infection(content: Content) -> bool:
    """Whether blood cultures give the rows or the outcome."""
    own = content.get("outcome", {})
    by_default = not own.get("events") and not own.get("column")
    return by_default or any(event.get("infection") for _, event in outcome_events(content))
