"""A first cohort file, guessed from the names in a folder of exports, for its owner to check."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from graftwise._paths import data_file
from graftwise._words import toml_value
from graftwise.clinical import match_analyte
from graftwise.cohort.folders import SUFFIXES
from graftwise.cohort.sources import locate
from graftwise.errors import InputError
from graftwise.saving import is_litter
from graftwise.tables import ReadOptions, TableFile, open_table

_WORDS = data_file("cohort/draft_words.toml")
_TABLES = _WORDS["tables"]
_LISTED = 60
_FOR_A_DRAFT = ReadOptions(ask_later=True, garbled="mend")  # the build will ask


@dataclass
class GuessedTable:
    file: str
    header: list[str]
    columns: dict[str, str | None]  # by key; None where the owner must choose from `header`
    names: dict[str, list[str]] = field(default_factory=dict)  # of each site, or of each test
    unused: dict[str, int] = field(default_factory=dict)  # the other names, with their rows


@dataclass
class CohortDraft:
    """The shipped mapping that fits the folder, or else its tables by their heading."""

    mapping: str | None
    tables: dict[str, GuessedTable] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # file: why it is not used

    def to_toml(self, folder: str) -> str:
        """`folder` is the way from the cohort file to the exports."""
        lines = [
            "# A draft, from the names in your files. Check every line.",
            f"folder = {toml_value(folder)}",
            'rules = "auto-cand"  # or "pusan" or "nhsn"',
            'rows = "episodes"  # or "draws", or "index" for a row for each transplant',
        ]
        for file, why in self.skipped.items():
            lines.append(f"# {toml_value(file)} is not used: {toml_value(why)[1:-1]}")
        if self.mapping:
            lines.append(f'mapping = "{self.mapping}"')
        elif "cultures" not in self.tables:
            lines += ["", "[cultures]  # No file has a column of organisms. Fill these in."]
            lines += [f'{key} = ""' for key in ("file", "patient", "specimen", "time", "organism")]
        for heading in _TABLES:
            if heading in self.tables:
                lines += _table_lines(heading, self.tables[heading])
        return "\n".join(lines) + "\n"


def draft(folder: Path) -> CohortDraft:
    """Guess what each file in `folder` is from its column names."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.", "Name the one that holds the exports.")
    found = CohortDraft(_shipped(folder))
    if found.mapping:
        return found
    paths = (path for path in folder.iterdir() if path.name.lower().endswith(SUFFIXES))
    for path in sorted(path for path in paths if not is_litter(path.name)):
        try:
            table = open_table(path, _FOR_A_DRAFT)
            roles = set(_roles(table.names))
            fitting = [name for name, own in _TABLES.items() if set(own["telling"]) <= roles]
            if not fitting:
                found.skipped[path.name] = "its columns are not known"
            elif fitting[0] in found.tables:
                found.skipped[path.name] = f"it is a second table of {fitting[0]}"
            else:
                found.tables[fitting[0]] = _guess(fitting[0], path, table)
        except InputError as error:
            found.skipped[path.name] = " ".join(str(error).split())
    return found


def _shipped(folder: Path) -> str | None:
    try:
        locate(folder, "microbiologyevents")
        names = {n.lower() for n in open_table(locate(folder, "patients"), _FOR_A_DRAFT).names}
    except InputError:
        return None
    return "mimic-iv" if "anchor_age" in names else "mimic-iii" if "dob" in names else None


def _roles(names: list[str]) -> dict[str, str]:
    spaced = {
        name: re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().strip() for name in names
    }
    roles: dict[str, str] = {}
    for role, patterns in _WORDS["columns"].items():
        whole = [pattern.format(**_WORDS["parts"]) for pattern in patterns]
        fits = (n for p in whole for n, words in spaced.items() if re.fullmatch(p, words))
        if name := next((n for n in fits if n not in roles.values()), None):
            roles[role] = name
    return roles


def _guess(heading: str, path: Path, table: TableFile) -> GuessedTable:
    roles = _roles(table.names)
    bare = [name for name in table.names if name.strip().lower() == "specimen"]
    if heading == "cultures" and bare:
        # Alone, that word heads either the specimen's number or its type.
        roles = _roles([name for name in table.names if name not in bare])
        texts = (text.lower() for text, *_ in _tally(table, bare))
        is_type = any(re.search(_WORDS["sites"]["blood"], text) for text in texts)
        roles.setdefault("type" if is_type else "specimen", bare[0])
    own = _TABLES[heading]
    used = ["patient", *own["telling"], *own["needed"], *(r for r in own["optional"] if r in roles)]
    columns = {"time" if role == "transplant" else role: roles.get(role) for role in used}
    guess = GuessedTable(path.name, table.names, columns)
    if heading == "cultures" and "type" in roles:
        _sort_specimen_types(guess, _tally(table, [roles["type"]]))
    if heading == "labs":
        _sort_tests(guess, _tally(table, [roles[r] for r in ("test", "unit") if r in roles]))
    return guess


def _tally(table: TableFile, names: list[str]) -> Counter[tuple[str, ...]]:
    seen: Counter[tuple[str, ...]] = Counter()
    for _, columns in table.read(names):
        codes = pd.DataFrame({place: cells.codes for place, cells in enumerate(columns)})
        for key, count in codes.value_counts().items():
            texts = tuple(cells.text(i).strip() for cells, i in zip(columns, key, strict=True))
            seen[texts] += count
    return seen


def _sort_specimen_types(guess: GuessedTable, seen: Counter[tuple[str, ...]]) -> None:
    guess.names = {site: [] for site in _WORDS["sites"]}
    for (text,), count in seen.most_common():
        sites = [site for site, words in _WORDS["sites"].items() if re.search(words, text.lower())]
        if sites and not re.search(_WORDS["never"], text.lower()):
            guess.names[sites[0]].append(text)
        else:
            guess.unused[text] = count


def _sort_tests(guess: GuessedTable, seen: Counter[tuple[str, ...]]) -> None:
    placed: set[str] = set()
    unused: Counter[str] = Counter()
    for (name, *unit), count in seen.most_common():
        if name in placed:
            continue
        # The commonest unit decides: neutrophils in % are not the count of that name.
        known = match_analyte(f"{name} ({unit[0]})" if any(unit) else name)
        if known and name not in unused:
            guess.names.setdefault(known.key, []).append(name)
            placed.add(name)
        else:
            unused[name] += count
    guess.names, guess.unused = dict(sorted(guess.names.items())), dict(unused.most_common())


def _table_lines(heading: str, table: GuessedTable) -> Iterator[str]:
    yield from ("", f"[{heading}]", f"file = {toml_value(table.file)}")
    for key, column in table.columns.items():
        if column:
            yield f"{key} = {toml_value(column)}"
        else:
            yield f'{key} = ""  # Choose from {", ".join(map(toml_value, table.header[:30]))}'
    if heading == "cultures" and "type" not in table.columns:
        yield '# All rows count as blood, unless you add type = "COLUMN" and blood = [...].'
    if heading == "labs":
        yield from ("", "[tests]  # column = [its names in the file]")
    for key, names in table.names.items():
        yield f"{key} = {toml_value(names)}"
    for text, count in list(table.unused.items())[:_LISTED]:
        yield f"# Not used: {toml_value(text[:80])}, in {count:,} rows"
    if len(table.unused) > _LISTED:
        yield f"# and {len(table.unused) - _LISTED:,} more"
