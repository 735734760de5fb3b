"""What a validation adds to a model's rule for repeated rows: its outcome, and its rivals."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from graftwise.errors import FileWords, InputError, Message, Setting
from graftwise.intake.cohort import Cohort
from graftwise.modelfile.development import RepeatedRows
from graftwise.modelfile.mapping import MappedColumn, Mapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.raw_rows import RawRows, missing_role, raw_rows
from graftwise.study.external.beside import Beside, for_the_model, read_beside


def raw_rows_for(
    model: Model, data: Path | pd.DataFrame, mapping: Mapping, names: list[str]
) -> RawRows | None:
    """The table as the model's rule for repeated rows has it, if it has one."""
    if not (stored := model.origin.repeated_rows):
        return None
    own = for_the_model(model, mapping, names)
    own = own.model_copy(update={"columns": own.columns | _of_sources(stored, mapping)})
    if not (raw := raw_rows(model.columns, stored, own, data)):
        return None
    rule, said = raw.mapping.data, "left" in mapping.data.model_fields_set
    if raw.values and rule.until and not said and len(rule.left) < len(stored.left):
        raise missing_role("left", next(n for n in stored.left if n not in rule.left), names)
    if not raw.values and stored.visits[1:] and model.origin.outcome.time:
        raise InputError(
            f'The model\'s follow-up runs from "{stored.until}", and the table does not date that.',
            Message(
                "Give every row of each patient; or, if the table's follow-up runs from then too, "
                "set ",
                Setting(("data", "rows"), "all"),
                FileWords(" in a mapping file.", "."),
            ),
        )
    # Those beside the model keep their units and codes, for `read_beside`.
    beside = {n: c for n, c in mapping.columns.items() if own.columns.get(n) != c}
    columns = raw.mapping.columns | beside
    return replace(raw, mapping=raw.mapping.model_copy(update={"columns": columns}))


def _of_sources(stored: RepeatedRows, mapping: Mapping) -> dict[str, MappedColumn]:
    taken = {column.name for column in stored.taken.values()}
    return {name: own for name, own in mapping.columns.items() if name in taken}


def beside_reduced(model: Model, cohort: Cohort, mapping: Mapping) -> Beside:
    """`read_beside`, from each patient's one row and not from the file."""
    table, derived = cohort.table, cohort.rows.settings.derived
    cells = pd.DataFrame({name: table.text(name) for name in table.records if name not in derived})
    data = mapping.data.model_copy(update={"decimal": None})  # a summary is written with a point
    own = mapping.model_copy(update={"data": data})
    return read_beside(model, cells, own, list(cells), cohort.positions + 1)
