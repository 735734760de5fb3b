"""REDCap's data dictionary, and the columns that an export has for each of its fields.

Use an export of the raw data, not of labels, with the project's data dictionary.

| In REDCap | In the study |
| --- | --- |
| Radio buttons, drop-down lists and yes/no fields | Labelled levels, without HTML and shortened. |
| A checkbox field | A yes/no column for each box. A missing code makes unticked boxes blank. |
| A field note such as `mmol/L` or `999 = unknown` | The unit, or a code for a blank. |
| The record id, and fields flagged as identifiers | Private, and not predictors. |
| The data access group | The centre. |
| Form status, timestamps and other `redcap_` columns | Not predictors. Filters may use them. |
| A field shown by, calculated from or ticked beside something known later | A leak, left out. |
| The inputs of a calculated outcome | Not predictors. |
| A choice field that its branching logic hid | The level "does not apply". |

A record's rows are held out together. `known_at_prediction = true` takes back any column that the
dictionary leaves out.

A field counts as hidden only where its own row shows that. Logic that rests on a blank, another
event or a function leaves it unknown. A hidden number stays blank, since nothing says what it would
be. If you know, derive it, as in `pack_years if smoker else 0`.

A model keeps its codes but not the branching logic, so in a new table a blank gives a range of
risks. Write `does not apply` in the cell, or say where it holds in a mapping file:

```toml
[columns]
type_dm = { from = "0 if dm == 0 else type_dm", levels = { 0 = "does not apply" } }
```
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import pandas as pd

from graftwise.intake.dictionary.sheet import (
    WORDS,
    Entry,
    as_label,
    listed_choices,
    written_choices,
)
from graftwise.tables.numerals import is_unit
from graftwise.tables.records import Described
from graftwise.tables.words import is_no_answer

DATA_ACCESS_GROUP = "redcap_data_access_group"
_YES_NO = {"0": "no", "1": "yes"}
_FIXED_CHOICES = {"yesno": _YES_NO, "truefalse": _YES_NO}
_PERSONAL = re.compile(r"email|phone|zipcode|postalcode|ssn|mrn|signature")  # kinds of validation
_FIELD = re.compile(r"\[(\w+)(?:\(([^()]+)\))?(?::\w+)*\]")
_BOOKKEEPING = Described(role="bookkeeping")


def is_redcap(sheet: pd.DataFrame) -> bool:
    return {"name", "form", "type", "choices"} <= _headings(sheet).keys()


def _headings(sheet: pd.DataFrame) -> dict[str, str]:
    return {
        part: heading
        for part, starts in WORDS["redcap"].items()
        for heading in map(str, sheet)
        if heading.startswith(tuple(starts))
    }


def record_id(sheet: pd.DataFrame) -> str:
    """A project's first field names its records."""
    return str(sheet[_headings(sheet)["name"]].iloc[0])


def box_column(field: str, code: str) -> str:
    """``box_column("organ", "-9")`` is ``"organ____9"``."""
    return f"{field}___{re.sub(r'[^a-z0-9]', '_', code.lower())}"


def columns_in(logic: str) -> tuple[str, ...]:
    """The export's columns that a calculation or a field's branching logic reads."""
    return tuple(box_column(name, code) if code else name for name, code in _FIELD.findall(logic))


def redcap_entries(sheet: pd.DataFrame, names: Collection[str]) -> dict[str, Entry]:
    """In the dictionary's order. Fields that were not exported stay, as others rest on them."""
    headings = _headings(sheet)
    parts = {part: sheet[headings[part]] if part in headings else "" for part in WORDS["redcap"]}
    fields = pd.DataFrame(parts).to_dict("records")
    entries: dict[str, Entry] = {}
    for field in fields:
        entry = _entry(field, identifies=field is fields[0])
        if field["type"] == "checkbox":
            entries |= dict(_boxes(field["name"], entry, names))
        else:
            entries[field["name"]] = entry
    own = {f"{field['form']}_{end}" for field in fields for end in ("complete", "timestamp")}
    for name in names:
        if name not in entries and (name in own or name.startswith("redcap_")):
            entries[name] = Entry(described=_BOOKKEEPING)
    return entries | {
        DATA_ACCESS_GROUP: Entry(label="Data access group", described=_BOOKKEEPING),
        "redcap_survey_identifier": Entry(described=Described(role="identifier")),
    }


def _entry(field: Mapping[str, str], identifies: bool) -> Entry:
    kind, validation, note = field["type"], field["validation"], as_label(field["note"])
    closed = kind in ("radio", "dropdown", "checkbox", *_FIXED_CHOICES)
    if closed:
        choices = _FIXED_CHOICES.get(kind) or listed_choices(field["choices"])
    else:  # a note such as "999 = unknown"
        choices = {c: text for c, text in written_choices(note).items() if is_no_answer(text)}
    scale = {"notes": "text", "file": "text", "sql": "nominal", "slider": "quantity"}.get(kind, "")
    if kind == "calc" or (kind == "text" and validation.startswith(("number", "integer"))):
        scale = "quantity"
    computed = field["choices"] if kind == "calc" else ""
    computed += "".join(re.findall(r"(?s)@CALC(?:TEXT|DATE).*", field["annotation"]))
    identifies |= field["identifier"].casefold() == "y" or bool(_PERSONAL.match(validation))
    unit = re.split(r"[,;(]|\. ", note.strip("()"))[0].strip().removeprefix("in ")
    return Entry(
        label=as_label(field["label"]),
        unit=unit if not closed and is_unit(unit) else "",
        choices=choices,
        closed=closed,
        scale=scale,
        shown_if=field["logic"],
        described=Described(
            role="identifier" if identifies else None,
            inputs=columns_in(computed),
            recorded_with=columns_in(field["logic"]),
        ),
    )


def _boxes(field: str, group: Entry, names: Collection[str]) -> Iterator[tuple[str, Entry]]:
    """A column of 0 and 1 for each choice. One that was not shown was not ticked, so is a no."""
    labels = {box_column(field, code): label for code, label in group.choices.items()}
    # The project's own missing codes, such as UNK and -999, are boxes that are no choice.
    reasons = [name for name in names if name.startswith(f"{field}___") and name not in labels]
    unknown = [name for name in labels if name in names and is_no_answer(labels[name])]
    for name in reasons:
        yield name, Entry(described=_BOOKKEEPING)
    together = replace(group.described, recorded_with=(*group.described.recorded_with, *labels))
    for name, label in labels.items():
        yield (
            name,
            Entry(
                label=f"{label} ({group.label})" if group.label else label,
                choices=_YES_NO,
                closed=True,
                unanswered_if=(*reasons, *unknown),
                described=_BOOKKEEPING if name in unknown else together,
            ),
        )
