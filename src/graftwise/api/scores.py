"""Published scores for a file of patients."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graftwise.errors import InputError, Message, Setting
from graftwise.modelfile.model import NOTICE
from graftwise.scores import SCORES, score_frame
from graftwise.scores.frame import INPUTS
from graftwise.scores.reading import Measure, Number
from graftwise.tables import ColumnOptions, ColumnRecord, ReadOptions, Table, load_table
from graftwise.tables.load import unreadable_summary


def score_file(
    data: Path,
    reading: Mapping[str, Any],
    keys: Sequence[str] | None,
    columns: Mapping[str, str],
    constants: Mapping[str, str],
) -> tuple[pd.DataFrame, list[str]]:
    """Every row as written with its scores, and what to tell the user."""
    options = ReadOptions.given(**reading, keep_blank_rows=True, dates_used=())
    table = load_table(data, options)
    found = score_frame(table.frame, keys, columns, constants)
    inputs = {key: _all_sources(key, table, columns, constants) for key in found.attrs["used"]}
    types = {name: kind for own in inputs.values() for name, kind in _types(table, own).items()}
    if any(table.records[name].type != own.type for name, own in types.items()):
        table = load_table(data, options.model_copy(update={"columns": types}))
        found = score_frame(table.frame, keys, columns, constants)
    for key, sources in inputs.items():
        compute = partial(score_frame, keys=[key], columns=columns, constants=constants)
        _withhold_unsettled(found, key, table, sources, compute)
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
        note = f"Skipped for want of columns: {', '.join(skipped)}. Name one with "
        lines.append(Message(note, Setting(("keys",), placeholder="[...]"), " to see which."))
    return table.beside(found), [*lines, NOTICE]


def _types(table: Table, sources: Mapping[str, str]) -> dict[str, ColumnOptions]:
    """A score knows a column's type better than a guess does, as for grades 0, I and II."""
    return {
        name: ColumnOptions(type="category" if item.words else "number")
        for keyword, name in sources.items()
        if isinstance(item := INPUTS[keyword], Number) and table.records[name].type != "empty"
    }


def _withhold_unsettled(
    found: pd.DataFrame,
    key: str,
    table: Table,
    sources: Mapping[str, str],
    compute: Callable[[pd.DataFrame], pd.DataFrame],
) -> None:
    """A bound such as >10 gives a score only if the score is the same at each of its ends."""
    ends = {}
    for keyword, name in sources.items():
        if (span := table.spans.get(name)) and isinstance(item := INPUTS[keyword], Number):
            least, most = np.array([max(item.low, 1e-6), item.high]) / item.scales.get(keyword, 1)
            ends[name] = span.within(least, most).where(span.wide, span.low)
    rows = np.flatnonzero(found[key].notna() & np.any([s.wide for s in ends.values()], axis=0))
    if not len(rows):
        return
    own, results = table.frame.iloc[rows], [found[key].iloc[rows]]
    for corner in product(*(span.take(rows) for span in ends.values())):
        frame = own.assign(**dict(zip(ends, corner, strict=True)))
        try:
            results.append(compute(frame)[key])
        except InputError:  # so many far ends can look like another unit
            results.append(pd.Series(None, own.index))
    tried = pd.concat(results, axis=1).astype(object)
    open_ = (tried.nunique(axis=1, dropna=False) > 1).to_numpy()
    notes = []
    for row, values in zip(rows[open_], tried[open_].to_numpy().tolist(), strict=True):
        bounds = " and ".join(name for name, span in ends.items() if span.wide[row])
        known = found[key].dtype.kind == "f" and pd.notna(values).all()
        reach = f"; it could be {min(values):.4g} to {max(values):.4g}" if known else ""
        notes.append(f"the bound given for {bounds} does not settle it{reach}")
    labels = found.index[rows[open_]]
    found.loc[labels, key], found.loc[labels, f"{key}_note"] = None, notes


def _all_sources(
    key: str, table: Table, columns: Mapping[str, str], constants: Mapping[str, str]
) -> dict[str, str]:
    """A score's columns by keyword, with those of any score that is computed for it."""
    used = score_frame(table.frame.head(1), [key], columns, constants).attrs["used"][key]
    found = {keyword: name for keyword, name in used.items() if name in table.records}
    for item in SCORES[key].inputs:
        if item.computed_by and not {*item.keywords} & {*found, *constants}:
            found |= _all_sources(item.computed_by, table, columns, constants)
    return found


def _check_unit(keyword: str, name: str, record: ColumnRecord) -> None:
    """The unit that the cells show must be the one that the keyword names."""
    if isinstance(item := INPUTS[keyword], Measure) and item.contradicts(keyword, record.unit):
        named = Setting(("columns", "INPUT"), name)
        raise InputError(
            f'"{name}" is given in {record.unit}, but {keyword} means {item.units[keyword]}.',
            Message("Name the input in the column's own unit, with ", named, "."),
            column=name,
        )
