"""Risks for a file of any length, or for a folder of raw exports.

`graftwise predict` streams a text file of over 8 MB, and a gzip or Parquet file of over 1 MB, in
bounded memory and with no limit on its length. A first pass finds any fault before a row is
written, and counts each column's values, so that decimal marks and units are judged on the whole
column. The output is what reading the file whole would give, with three exceptions:

- A last row of totals is passed over only if it is labelled, as with `Total`.
- A column is checked on an even sample of 200,000 of its values. One that a mapping computes from
  several columns is checked on the first 2,000,000 cells of the file.
- A lone row with too few fields is refused, even if distant rows are short too.

A table whose repeated rows become one for each patient is read whole. The output file takes its
place only once it is complete.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

import pandas as pd

from graftwise._paths import user_path
from graftwise.errors import InputError, Setting
from graftwise.modelfile.check import Check, open_for
from graftwise.modelfile.inputs import enter
from graftwise.modelfile.loading import load_model
from graftwise.modelfile.mapping import MappingSource, read_mapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.prediction import FlagCounts, Prediction, score_patients
from graftwise.modelfile.raw_rows import may_reduce
from graftwise.modelfile.translation import translated
from graftwise.tables import ReadOptions, write_csv
from graftwise.tables.cells import Cells
from graftwise.tables.files import is_long
from graftwise.tables.prefetch import prefetched
from graftwise.tables.streamed import StreamedTable
from graftwise.tables.writing import csv_rows, opened


def predict_file(
    model: Model,
    data: str | os.PathLike[str],
    out: Path | IO[str],
    options: ReadOptions | None = None,
    units: Mapping[str, str] | None = None,
    mapping: MappingSource = None,
    now: str | None = None,
) -> list[str]:
    """Write each row with its risk, in order, and return what the user should be told.

    Nothing is written for a file that is refused.
    """
    path = user_path(data)
    if path.is_dir():
        reading = options.model_dump(exclude_defaults=True) if options else None
        risks, messages = _from_exports(model, path, mapping, units, now, reading)
        write_csv(risks, out)
        return messages
    if now:
        cause = "The time of the exports is for a folder of them, and this is one table."
        raise InputError(cause, "Leave it out.", setting=Setting(("now",)))
    asked = read_mapping(mapping, units)
    if not is_long(path) or may_reduce(model.origin.repeated_rows, asked):
        found = model.assess(data, options, units, mapping)
        write_csv(found.beside_input(), out)
        return [*found.table.notes, *found.table.console_notes, *found.messages]
    read, tally = partial(StreamedTable, path), FlagCounts()
    with opened(out) as file:
        table, check = open_for(model.columns, asked, options, read, lambda own: own.names)
        scored = prefetched(_scored(model, table, check, tally))
        first = next(scored)
        write_csv(first[0].beside_input().head(0), file)
        for found, cells in chain([first], scored):
            file.writelines(csv_rows([*cells, *(risks for _, risks in found.risks.items())]))
    return [*table.notes.shared, *table.notes.console, *tally.messages()]


def predict_exports(
    model: Model | str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    mapping: MappingSource = None,
    now: str | datetime | None = None,
    say: Callable[[str], None] | None = None,
) -> pd.DataFrame:
    """Score the patients in a folder of raw exports, by building their rows as the model's study
    did.

    The model must have been fitted to a table that a cohort file built.

    Args:
        model: A model, or the path of its `model.json` or run folder.
        folder: The folder of exports.
        mapping: A mapping file, or its content, for a hospital whose exports are laid out
            otherwise.
        now: When the exports were taken. Nobody is scored whose moment is later. By default it is
            the last time in the exports.
        say: A function that is given each message, such as who was left out and why.

    Returns:
        A row for each patient and moment. It has `patient`, the time of the moment as `moment_at`,
        the model's values, and the columns of `Model.predict`.
    """
    loaded = model if isinstance(model, Model) else load_model(model)
    if not (path := user_path(folder)).is_dir():
        raise InputError(f"{path} is not a folder.", "For one table, use the model's predict.")
    risks, messages = _from_exports(loaded, path, mapping, None, now, None)
    if say:
        for line in messages:
            say(line)
    return risks


def _from_exports(
    model: Model,
    folder: Path,
    mapping: MappingSource,
    units: Mapping[str, str] | None,
    now: object,
    reading: dict[str, object] | None,
) -> tuple[pd.DataFrame, list[str]]:
    from graftwise.api.exports import RawExports

    columns = {name: {"unit": unit} for name, unit in (units or {}).items()}
    exports = RawExports.of(model, folder, mapping, {"data": reading, "columns": columns})
    built = exports.for_scoring(now)
    found = model.assess(built.table, mapping=exports.mapping)
    table = built.table.rename(columns={"origin": "moment_at"})
    table = table.rename(columns={name: f"{name}_in" for name in found.risks})
    return pd.concat([table, found.risks], axis=1), [*built.messages, *found.messages]


def _scored(
    model: Model, table: StreamedTable, check: Check, tally: FlagCounts
) -> Iterator[tuple[Prediction, list[Cells]]]:
    needed, pieces = check.needed(), iter(table)
    first = next(pieces)
    for column in needed:
        # A column is judged whole, since a run of very ill patients proves nothing. But only a
        # piece has rows, which a formula of several columns needs.
        headings = check.origins(column.name)
        rows = table.sample(headings[0]) if len(headings) == 1 else first[0]
        check.judge([column], translated(model.columns, check.mapping, rows, [column]))
    conversions = check.settled()
    for piece, cells in chain([first], pieces):
        ours = translated(model.columns, check.mapping, piece, needed)
        entries = enter(model.columns, ours, conversions)
        found = score_patients(
            model.parameters, model.columns, piece, entries, tally, model.groups, model.targets
        )
        yield found, cells
