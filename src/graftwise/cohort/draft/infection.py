"""The draft for a folder that has cultures, whose rows are episodes of infection."""

import re
from collections import Counter
from collections.abc import Iterator

from graftwise.cohort.draft.reading import WORDS, Export, GuessedTable, roles_of

_TABLES = WORDS["tables"]
OPENING = (
    'rules = "auto-cand"  # or "pusan" or "nhsn"',
    'rows = "episodes"  # or "draws", or "index" for a row for each transplant',
)


def heading_of(export: Export) -> str | None:
    roles = set(roles_of(export.header))
    return next((name for name, own in _TABLES.items() if set(own["telling"]) <= roles), None)


def guess(heading: str, export: Export) -> GuessedTable:
    roles = roles_of(export.header)
    bare = [name for name in export.header if name.strip().lower() == "specimen"]
    if heading == "cultures" and bare:
        # Alone, that word heads either the specimen's number or its type.
        roles = roles_of(name for name in export.header if name not in bare)
        texts = (text.lower() for text, *_ in export.tally(bare))
        is_type = any(re.search(WORDS["sites"]["blood"], text) for text in texts)
        roles.setdefault("type" if is_type else "specimen", bare[0])
    own = _TABLES[heading]
    used = ["patient", *own["telling"], *own["needed"], *(r for r in own["optional"] if r in roles)]
    keys = {"time" if role == "transplant" else role: role for role in used}
    table = GuessedTable(export.name, export.header, {k: roles.get(r) for k, r in keys.items()})
    if heading == "cultures" and "type" in roles:
        _sort_specimen_types(table, export.tally([roles["type"]]))
    elif heading == "cultures":
        table.notes.append(
            'All rows count as blood, unless you add type = "COLUMN" and blood = [...].'
        )
    if heading == "labs":
        table.sort_tests(export.tally([roles[r] for r in ("test", "unit") if r in roles]), {})
    return table


def _sort_specimen_types(table: GuessedTable, seen: Counter[tuple[str, ...]]) -> None:
    table.names = {site: [] for site in WORDS["sites"]}
    for (text,), count in seen.most_common():
        sites = [site for site, words in WORDS["sites"].items() if re.search(words, text.lower())]
        if sites and not re.search(WORDS["never"], text.lower()):
            table.names[sites[0]].append(text)
        else:
            table.unused[text] = count


def lines(tables: dict[str, GuessedTable]) -> Iterator[str]:
    for heading in (heading for heading in _TABLES if heading in tables):
        yield from tables[heading].lines(heading)
        if heading == "labs":
            yield from ("", "[tests]  # column = [its names in the file]")
        yield from tables[heading].name_lines()
