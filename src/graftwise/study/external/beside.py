"""Read the columns that a model's file carries but does not need, such as a score to beat.

Each is named, converted and checked as a predictor is. But nobody asked for it, so where a
predictor would stop the run, it is passed over.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.errors import InputError
from graftwise.modelfile.check import Check, open_for
from graftwise.modelfile.columns import Column, with_sources
from graftwise.modelfile.inputs import enter
from graftwise.modelfile.mapping import MappedColumn, Mapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.translation import translated
from graftwise.tables import load_table


@dataclass(frozen=True)
class Beside:
    """By the columns' names. A fault may quote cells, and so is not to be stored."""

    values: dict[str, Floats] = field(default_factory=dict)  # encoded, in the sample's order
    faults: dict[str, InputError] = field(default_factory=dict)


def for_the_model(model: Model, mapping: Mapping, names: Collection[str]) -> Mapping:
    """Without the units and codes of those columns, which the model's own check would refuse."""
    others = with_sources(model.origin.beside()).keys() - with_sources(model.columns).keys()
    columns = {
        name: _unconverted(own) if name in others else own
        for name, own in mapping.columns.items()
        if name not in others or name in names or own.source
    }
    return mapping.model_copy(update={"columns": columns})


def _unconverted(own: MappedColumn) -> MappedColumn:
    return own.model_copy(
        update={"unit": None, "multiply": 1} | ({"levels": ()} if own.recoding else {})
    )


def read_beside(
    model: Model, data: Path | pd.DataFrame, mapping: Mapping, names: Collection[str], rows: Ints
) -> Beside:
    """`names` are the table's headings, and `rows` the file's numbers for the sample's rows."""
    found, asked = Beside(), with_sources([*model.origin.beside(), *model.columns])
    for column in model.origin.beside():
        family = with_sources([column])
        theirs = {name: c for name, c in mapping.columns.items() if name in family}
        rest = {name: _unconverted(c) for name, c in mapping.columns.items() if name not in asked}
        own = mapping.model_copy(update={"columns": rest | theirs})
        try:
            Check([column], own, names).needed()  # before the table is read again for nothing
            found.values[column.name] = _read(column, data, own, rows)
        except InputError as error:
            found.faults[column.name] = error
    return found


def _read(column: Column, data: Path | pd.DataFrame, mapping: Mapping, rows: Ints) -> Floats:
    table, check = open_for([column], mapping, None, partial(load_table, data), lambda t: t.records)
    needed, positions = check.needed(), pd.Index(table.rows).get_indexer(pd.Index(rows))
    ours = translated([column], check.mapping, table, needed, positions)
    check.judge(needed, ours)
    return enter([column], ours, check.settled())[0].values
