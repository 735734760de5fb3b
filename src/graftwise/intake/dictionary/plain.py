"""A sheet with a row for each column: its name, and any of its label, unit and codes.

| name | label | unit | codes |
| --- | --- | --- | --- |
| bili | Bilirubin | µmol/L | 999 = not measured |
| sex | Sex | | 1 = male, 2 = female |

The sheet needs the heading `name` and one of the others. Usual synonyms, such as `variable` and
`description`, will do. A column `missing` may list codes for a blank, and a column `scale` may say
nominal, ordinal or continuous.
"""

import re
from collections.abc import Collection

import pandas as pd

from graftwise._words import name_key
from graftwise.errors import InputError, listing
from graftwise.intake.dictionary.sheet import DICTIONARY, WORDS, Entry, as_label, written_choices
from graftwise.intake.vocabulary import mentions
from graftwise.tables.levels import tidy
from graftwise.tables.words import is_missing, is_none


def plain_entries(sheet: pd.DataFrame, names: Collection[str]) -> dict[str, Entry]:
    """For those of the table's `names` that the sheet has, in whatever case."""
    found = {
        part: [word for word in words if word in sheet] for part, words in WORDS["plain"].items()
    }
    if not found["name"] or not (found["label"] or found["unit"] or found["codes"]):
        raise InputError(
            f"The dictionary's headings ({listing(sheet)}) are not understood.",
            "Give REDCap's data dictionary, or a sheet that has the heading name, and any of "
            "label, unit and codes.",
            setting=DICTIONARY,
        )
    keys = set(map(name_key, names))
    found["name"].sort(key=lambda heading: -sheet[heading].map(name_key).isin(keys).sum())
    parts = pd.DataFrame({part: sheet[own[0]] if own else "" for part, own in found.items()})
    # A column's codes may go on over further rows.
    codes_only = parts["name"].eq("") & parts["label"].eq("")
    written = parts["name"].mask(codes_only).ffill()
    entries = {str(name): _entry(rows) for name, rows in parts.groupby(written) if name}
    by_key = {name_key(name): entry for name, entry in entries.items() if name not in names}
    known = {name: entries.get(name) or by_key.get(name_key(name)) for name in names}
    return {name: entry for name, entry in known.items() if entry}


def _entry(rows: pd.DataFrame) -> Entry:
    first = rows.iloc[0]
    paired = rows["codes"] + ("=" + rows["code_label"]).where(rows["code_label"].ne(""), "")
    in_unit = written_choices(first["unit"])
    scale = next((s for s, words in WORDS["scales"].items() if mentions(first["scale"], words)), "")
    unit = as_label(first["unit"])
    # Some sheets list a category's values, or a range, where others have its unit.
    listed = in_unit or scale in ("ordinal", "nominal") or re.search(r", |^[\d\W]{3,}$", unit)
    return Entry(
        label=as_label(first["label"]),
        unit="" if listed or is_missing(tidy(unit)) or is_none(unit) else unit,
        choices=written_choices("\n".join(paired)) or in_unit,
        missing=tuple(
            written_choices(first["missing"])
            or filter(None, re.split(r"\s*[;,|]\s*", first["missing"]))
        ),
        scale=scale,
    )
