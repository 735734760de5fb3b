"""A model's columns, made from another hospital's, and checked before anything is scored."""

import numpy as np
import pandas as pd

from graftwise.errors import FileWords, InputError, Message, Setting
from graftwise.intake.rows import StudyRows
from graftwise.modelfile.check import Check
from graftwise.modelfile.inputs import enter
from graftwise.modelfile.model import Model
from graftwise.modelfile.prediction import Prediction, score_patients
from graftwise.modelfile.translation import translated

NEEDED = Message(
    FileWords(
        "A validation needs every predictor, and imputes none that is absent. "
        "Say where it is in a ",
        "A validation needs every predictor. Say which column it is, or build a model on the "
        "columns that both tables have.",
    ),
    Setting(("map",), words="mapping"),
    FileWords(
        ' file (from = "..." under [columns.NAME]), or build a model on the columns that both '
        "tables have."
    ),
)


def assess(model: Model, check: Check, rows: StudyRows) -> Prediction:
    """The model's risks for these rows. Its `table` has the model's names for the columns."""
    needed = check.needed(NEEDED)
    table = translated(model.columns, check.mapping, rows.table, needed, rows.positions)
    check.judge(needed, table)
    entries = enter(model.columns, table, check.settled())
    faults = []
    for column, entry in zip(model.columns, entries, strict=True):
        if (entry.empty | np.isnan(entry.values)).all():
            state = (
                "has no value that the model can use" if entry.flags else "is blank in every row"
            )
            faults.append(InputError(f'"{column.name}" {state}.', NEEDED, column=column.name))
    if faults:
        raise faults[0].replace(others=faults[1:])
    return score_patients(model.parameters, model.columns, table, entries)


def as_the_model_had_it(model: Model, check: Check, rows: StudyRows) -> pd.DataFrame:
    """The whole table before any filter, with the model's columns in its own names and units."""
    table, conversions = rows.table, check.settled()
    ours = translated(model.columns, check.mapping, table, check.needed()).frame
    for name in ours.columns.intersection(list(conversions)):
        ours[name] = conversions[name].applied(ours[name].to_numpy(float))
    replaced = {*ours, *(check.mapping.heading(name) for name in ours)}
    usable = ("number", "category", "date")
    rest = [n for n, own in table.records.items() if own.type in usable and n not in replaced]
    return pd.concat([ours, table.frame[rest]], axis=1)
