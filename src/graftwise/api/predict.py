"""Risks for a file of any length, as CSV."""

import os
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import IO

from graftwise._paths import user_path
from graftwise.modelfile.columns import with_sources
from graftwise.modelfile.inputs import check_units, enter, input_options
from graftwise.modelfile.model import Model
from graftwise.modelfile.prediction import FlagCounts, Prediction, score_patients
from graftwise.modelfile.units import SAME, settled_unit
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
) -> list[str]:
    """Write each row with its risk, in order, and return what the user should be told.

    A long text or Parquet file is read twice, in bounded memory: once to check it, and once to
    score it. So nothing is written for a file that is refused.
    """
    path, options, units = user_path(data), options or ReadOptions(), units or {}
    if not is_long(path):
        found = model.assess(data, options, units)
        write_csv(found.beside_input(), out)
        return [*found.table.notes, *found.table.console_notes, *found.messages]
    check_units(model.columns, units)
    with opened(out) as file:
        table, tally = StreamedTable(path, input_options(model.columns, options)), FlagCounts()
        scored = _scored(model, table, units, tally)
        first = next(scored)
        write_csv(first[0].beside_input().head(0), file)
        for found, cells in chain([first], scored):
            file.write(csv_rows([*cells, *(risks for _, risks in found.risks.items())]))
    return [*table.notes.shared, *table.notes.console, *tally.messages()]


def _scored(
    model: Model, table: StreamedTable, units: Mapping[str, str], tally: FlagCounts
) -> Iterator[tuple[Prediction, list[Cells]]]:
    numbers = {name: c for name, c in with_sources(model.columns).items() if c.type == "number"}
    # A column that the file has is not derived, so its sources are not read.
    leaves = (column.leaves(lambda own: own.name not in table.names) for column in model.columns)
    settled, used = dict(units), {column.name for column in chain(*leaves)}
    for name, values, stated in table.numbers():
        # A unit is judged on its whole column, since a run of very ill patients proves nothing.
        if name in used:
            settled[name] = settled_unit(numbers[name], values, stated, units.get(name))
    for piece, cells in table:
        entries = enter(model.columns, piece, settled)
        yield score_patients(model.parameters, model.columns, piece, entries, tally), cells
        # What is derived from checked columns has now been checked too, on the first piece.
        settled = dict.fromkeys(numbers, SAME) | settled
