"""Risks for a file of any length, or for a folder of raw exports."""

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

    A long text or Parquet file is gone through twice, in bounded memory: to check it, and then to
    score it. So nothing is written for a file that is refused. Repeated rows, which a model may
    make one for each patient, are read whole.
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
    """Risks from a folder of raw exports, for a model that was fitted to a cohort file's table.

        predict_exports("run/model.json", "exports", mapping="ours.toml")

    There is a row for each patient and moment: `patient`, the time of the moment as `moment_at`,
    the model's values, and the columns of `Model.predict`. Nobody is scored whose moment is after
    `now`, which is by default the last time in the exports. `say` hears who was left out and why.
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
