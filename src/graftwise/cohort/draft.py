"""A first cohort file, guessed from the names in a folder of exports, for its owner to check."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd

from graftwise._words import toml_value
from graftwise.clinical import match_analyte
from graftwise.cohort.sources import SUFFIXES, locate
from graftwise.errors import InputError
from graftwise.saving import is_litter
from graftwise.tables import ReadOptions
from graftwise.tables.long.batches import Batches, open_batches

_WHEN = "(?:date ?time|time ?stamp|time|date|dt|dttm|at|on)"
_TAKEN = "(?:collect(?:ed|ion)?|drawn?|taken|sampl(?:ed?|ing)|specimen|chart)"
# For each role, the column names that mean it, the surest first.
_COLUMNS = {
    "patient": [r"(?:patient|subject|pat|pt|person) ?(?:id|no|nr|number|code)?|mrn|pid", "id"],
    "organism": [r"(?:micro ?)?(?:organism|org|pathogen|isolate|germ)s?(?: name| code)?|species"],
    "specimen": [
        r"(?:micro )?(?:specimen|sample|spec|accession|culture|lab) ?(?:id|no|nr|num|number)",
        "accession",
    ],
    "type": [
        r"(?:specimen|sample|spec|culture) ?(?:type|source|site)(?: desc)?|material",
        "source|site|type",
    ],
    "time": [
        rf"{_TAKEN} ?(?:date ?time|time|dttm|at)?|date ?time|time(?: ?stamp)?",
        rf"{_TAKEN} ?{_WHEN}|date",
    ],
    "date": [rf"{_TAKEN} ?date|date"],
    "reported": [rf"(?:report(?:ed)?|resulted|verified|validated|store) ?{_WHEN}?|result ?{_WHEN}"],
    "test": [
        r"(?:lab )?(?:test|analyte|assay|parameter|component|item)(?: name)?",
        r"(?:test|item) ?(?:code|id)",
    ],
    "value": [r"(?:result|value)(?: value| text)?", "value ?num"],
    "unit": [r"(?:result |value ?)?(?:units?|uom)"],
    "sex": ["sex|gender"],
    "birth": [r"dob|born|birth(?: ?date|day)?|date of birth"],
    "age": [r"age(?: years)?"],
    "death": [r"dod|died|death(?: date)?|date of death"],
    "last_seen": [r"last (?:seen|contact|visit|follow ?up)(?: date)?"],
    "ward": [r"(?:ward|department|care ?unit|location)(?: name)?"],
    "start": [rf"(?:start|from|in|entered|admit(?:ted)?|admission) ?{_WHEN}?"],
    "end": [rf"(?:end|to|until|out|left|disch(?:arged?)?) ?{_WHEN}?"],
    "transplant": [rf"(?:transplant(?:ed|ation)?|tx|surgery|operation|index) ?{_WHEN}?"],
}
# For each table: the roles that tell it, the others that it needs, and those that it may have.
_TABLES = {
    "cultures": ("organism", "time", "date specimen type reported age"),
    "labs": ("test value", "time", "date unit reported"),
    "index": ("transplant", "", "death last_seen"),
    "wards": ("ward start", "", "end"),
    "patients": ("sex", "", "birth age death last_seen"),
}
_SITES = {
    "blood": r"^(?:peripheral |central |venous |arterial )?blood"
    r"(?: cultures?\b|$|, (?:peri|cent|ven|art))|^bc$",
    "respiratory": r"sputum|bronch|\bbal\b|trache",
    "urinary": r"urine",
    "gastrointestinal": r"stool|fa?eces|fa?ecal|rectal|gastric",
}
_NEVER = r"post.?mortem|autopsy|serolog|antigen|pcr"
_LISTED = 60


def draft(folder: Path, written_as: str) -> str:
    """The text of a cohort file. `written_as` is the way from that file to `folder`."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give --draft the one that holds the exports.")
    lines = [
        "# A draft, from the names in your files. Check every line.",
        f"folder = {toml_value(written_as)}",
        'rules = "auto-cand"  # or "pusan" or "nhsn"',
        'rows = "episodes"  # or "draws", or "index" for a row for each transplant',
    ]
    if mapping := _shipped(folder):
        return "\n".join([*lines, f'mapping = "{mapping}"', ""])
    found: dict[str, list[str]] = {}
    tables = (p for p in folder.iterdir() if p.name.lower().endswith(SUFFIXES))
    for path in sorted(p for p in tables if not is_litter(p.name)):
        try:
            table = open_batches(path, ReadOptions())
            roles = _roles(table.names)
            heading = next((h for h, t in _TABLES.items() if set(t[0].split()) <= set(roles)), None)
            if heading and heading not in found:
                found[heading] = list(_table(heading, path, table, roles))
                continue
            why = f"it is a second table of {heading}" if heading else "its columns are not known"
        except InputError as error:
            why = " ".join(str(error).split())
        lines.append(f"# {toml_value(path.name)} is not used: {toml_value(why)[1:-1]}")
    if "cultures" not in found:
        blanks = (f'{role} = ""' for role in ("file", "patient", "specimen", "time", "organism"))
        found["cultures"] = [
            "",
            "[cultures]  # No file has a column of organisms. Fill these in.",
            *blanks,
        ]
    return "\n".join([*lines, *(line for key in _TABLES for line in found.get(key, ())), ""])


def _shipped(folder: Path) -> str | None:
    try:
        locate(folder, "microbiologyevents")
        names = {n.lower() for n in open_batches(locate(folder, "patients"), ReadOptions()).names}
    except InputError:
        return None
    return "mimic-iv" if "anchor_age" in names else "mimic-iii" if "dob" in names else None


def _roles(names: list[str]) -> dict[str, str]:
    spaced = {
        name: re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().strip() for name in names
    }
    roles: dict[str, str] = {}
    for role, patterns in _COLUMNS.items():
        fits = (n for p in patterns for n, words in spaced.items() if re.fullmatch(p, words))
        if name := next((n for n in fits if n not in roles.values()), None):
            roles[role] = name
    return roles


def _table(heading: str, path: Path, table: Batches, roles: dict[str, str]) -> Iterator[str]:
    telling, needed, optional = (part.split() for part in _TABLES[heading])
    bare = [name for name in table.names if name.strip().lower() == "specimen"]
    if heading == "cultures" and bare:
        # Alone, that word heads either the specimen's number or its type.
        roles = _roles([name for name in table.names if name not in bare])
        seen = _tally(table, bare)
        is_type = any(re.search(_SITES["blood"], text.strip().lower()) for (text,) in seen)
        roles.setdefault("type" if is_type else "specimen", bare[0])
    yield from ("", f"[{heading}]", f"file = {toml_value(path.name)}")
    for role in ("patient", *telling, *needed, *optional):
        key = "time" if role == "transplant" else role
        if role in roles:
            yield f"{key} = {toml_value(roles[role])}"
        elif role not in optional:
            yield f'{key} = ""  # Choose from {", ".join(map(toml_value, table.names[:30]))}'
    if heading == "cultures" and "type" in roles:
        yield from _specimen_types(_tally(table, [roles["type"]]))
    elif heading == "cultures":
        yield '# All rows count as blood, unless you add type = "COLUMN" and blood = [...].'
    if heading == "labs":
        yield from _tests(
            _tally(table, [roles[role] for role in ("test", "unit") if role in roles])
        )


def _tally(table: Batches, names: list[str]) -> Counter[tuple[str, ...]]:
    seen: Counter[tuple[str, ...]] = Counter()
    for _, columns in table.read(names):
        codes = pd.DataFrame({place: cells.codes for place, cells in enumerate(columns)})
        for key, count in codes.value_counts().items():
            seen[tuple(cells.text(i).strip() for cells, i in zip(columns, key, strict=True))] += (
                count
            )
    return seen


def _specimen_types(seen: Counter[tuple[str, ...]]) -> Iterator[str]:
    left = {text: count for (text,), count in seen.most_common()}
    for site, pattern in _SITES.items():
        own = [
            t for t in left if re.search(pattern, t.lower()) and not re.search(_NEVER, t.lower())
        ]
        left = {text: count for text, count in left.items() if text not in own}
        yield f"{site} = [{', '.join(map(toml_value, own))}]"
    yield from _unused(left)


def _tests(seen: Counter[tuple[str, ...]]) -> Iterator[str]:
    found: dict[str, list[str]] = {}
    left: Counter[str] = Counter()
    placed: set[str] = set()
    for (name, *unit), count in seen.most_common():
        if name in placed:
            continue
        # The commonest unit decides: neutrophils in % are not the count of that name.
        known = match_analyte(f"{name} ({unit[0]})" if any(unit) else name)
        if known and name not in left:
            found.setdefault(known.key, []).append(name)
            placed.add(name)
        else:
            left[name] += count
    yield from ("", "[tests]  # column = [its names in the file]")
    yield from (f"{key} = [{', '.join(map(toml_value, found[key]))}]" for key in sorted(found))
    yield from _unused(dict(left.most_common()))


def _unused(counts: Mapping[str, int]) -> Iterator[str]:
    for text, count in list(counts.items())[:_LISTED]:
        yield f"# Not used: {toml_value(text[:80])}, in {count:,} rows"
    if len(counts) > _LISTED:
        yield f"# and {len(counts) - _LISTED:,} more"
