"""Risks for a file of any length, as CSV."""

import os
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from graftwise._paths import user_path
from graftwise.modelfile.check import Check, open_for
from graftwise.modelfile.inputs import enter
from graftwise.modelfile.mapping import MappingSource, read_mapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.prediction import FlagCounts, Prediction, score_patients
from graftwise.modelfile.raw_rows import may_reduce
from graftwise.modelfile.translation import translated
from graftwise.tables import ReadOptions, write_csv
from graftwise.tables.cells import Cells
from graftwise.tables.files import is_long
from graftwise.tables.streamed import StreamedTable
from graftwise.tables.writing import csv_rows, opened


def predict_file(
    model: Model,
    data: str | os.PathLike[str],
    out: Path | IO[str],
    options: ReadOptions | None = None,
    units: Mapping[str, str] | None = None,
    mapping: MappingSource = None,
) -> list[str]:
    """Write each row with its risk, in order, and return what the user should be told.

    A long text or Parquet file is read twice, in bounded memory: once to check it, and once to
    score it. So nothing is written for a file that is refused. Repeated rows, which a model may
    make one for each patient, are read whole.
    """
    path = user_path(data)
    asked = read_mapping(mapping, units)
    if not is_long(path) or may_reduce(model.origin.repeated_rows, asked):
        found = model.assess(data, options, units, mapping)
        write_csv(found.beside_input(), out)
        return [*found.table.notes, *found.table.console_notes, *found.messages]
    read, tally = partial(StreamedTable, path), FlagCounts()
    with opened(out) as file:
        table, check = open_for(model.columns, asked, options, read, lambda own: own.names)
        scored = _scored(model, table, check, tally)
        first = next(scored)
        write_csv(first[0].beside_input().head(0), file)
        for found, cells in chain([first], scored):
            file.write(csv_rows([*cells, *(risks for _, risks in found.risks.items())]))
    return [*table.notes.shared, *table.notes.console, *tally.messages()]


def _scored(
    model: Model, table: StreamedTable, check: Check, tally: FlagCounts
) -> Iterator[tuple[Prediction, list[Cells]]]:
    needed, pieces = check.needed(), iter(table)
    first = next(pieces)
    for column in needed:
        # A column is judged whole, since a run of very ill patients proves nothing. But only a
        # piece has rows, which a formula of several columns needs.
        heading, *more = check.origins(column.name)
        rows = first[0] if more else table.sample(heading)
        check.judge([column], translated(model.columns, check.mapping, rows, [column]))
    conversions = check.settled()
    for piece, cells in chain([first], pieces):
        ours = translated(model.columns, check.mapping, piece, needed)
        entries = enter(model.columns, ours, conversions)
        found = score_patients(
            model.parameters, model.columns, piece, entries, tally, model.groups, model.targets
        )
        yield found, cells
