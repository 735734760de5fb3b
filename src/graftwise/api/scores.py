"""Published scores for a file of patients."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from graftwise.errors import InputError
from graftwise.scores import SCORES, score_frame
from graftwise.scores.reading import Measure
from graftwise.scores.registry import INPUTS
from graftwise.study.portable.model_file import NOTICE
from graftwise.tables import ColumnRecord, ReadOptions, load_table
from graftwise.tables.load import unreadable_summary


def score_file(
    data: Path,
    reading: Mapping[str, Any],
    keys: Sequence[str] | None,
    columns: Mapping[str, str],
    constants: Mapping[str, str],
) -> tuple[pd.DataFrame, list[str]]:
    """Every row as written with its scores, and what to tell the user."""
    table = load_table(data, replace(ReadOptions(**reading), keep_blank_rows=True, dates_used=()))
    found = score_frame(table.frame, keys, columns, constants)
    lines, used = [*table.notes, *table.console_notes], {}
    for key, sources in found.attrs["used"].items():
        named = ", ".join(k if k == name else f"{k} = {name}" for k, name in sources.items())
        lines.append(
            f"{SCORES[key].label}: {found[key].count():,} of {len(found):,} rows, from {named}."
        )
        for keyword, name in sources.items():
            if name in table.records:
                used[name] = table.records[name]
                _check_unit(keyword, name, used[name])
    if any(record.unreadable for record in used.values()):
        lines.append(unreadable_summary(used))
    if skipped := found.attrs["skipped"]:
        lines.append(f"Skipped for want of columns: {', '.join(skipped)}. --score KEY says which.")
    return table.beside(found), [*lines, NOTICE]


def _check_unit(keyword: str, name: str, record: ColumnRecord) -> None:
    """The unit that the cells show must be the one that the keyword names."""
    if isinstance(item := INPUTS[keyword], Measure) and item.contradicts(keyword, record.unit):
        raise InputError(
            f'"{name}" is given in {record.unit}, but {keyword} means {item.units[keyword]}. Name '
            "the input in the column's own unit, with --column INPUT=COL."
        )
