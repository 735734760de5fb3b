"""The `[data]` table of a study file."""

import os
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
)

from graftwise.settings.repeated_rows import RowRule
from graftwise.tables.settings import FileSettings, Values


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


class DataSettings(RowRule, FileSettings):
    """Where the table is, how to read it, and what role its columns have.

    The keys from `rows` to `left` are for a table with several rows for each patient.
    """

    file: str | None = None
    """The table's path, relative to the study file."""
    dictionary: Annotated[str, BeforeValidator(_path_as_text)] | None = None
    """The path of a data dictionary, relative to the study file. It is either REDCap's, or a sheet
    of names, labels, units and codes. What you write under `[columns]` overrules it.
    """
    fill_down: str | Literal[False] | None = None
    """An identifier that is written only on each patient's first row, and is to be copied into the
    blanks below. By default the check looks for one, and `false` stops that.
    """
    group_similar: bool = True
    """Whether rows that agree far beyond chance are held out together, as one patient's. It matters
    only where no identifier says which rows belong together.
    """
    moment: str | None = None
    """For a score that is used again and again: the column of each row's time since the index
    event. It must be a number, so derive it from dates, as in `day = "visit_date -
    transplant_date"`. Each row must hold only what was known at its moment. It cannot go with
    `until`, `take` or `[follow_up]`.
    """
    centre: str | None = None
    """The column that names the hospital. It is not a predictor, and the report validates the model
    centre by centre. By default the check looks for one.
    """
    markers: Values = ()
    """Tests that only some patients had. They stay out of the main model, and the report says what
    they would add to it.
    """
    predictors: Values = ()
    """The only columns that may be predictors. By default, every column may be. A derived column
    must be listed too, though its inputs need not be. Formulas, filters and the outcome may still
    read other columns. Listing a column does not vouch for it, so one that looks like a leak is
    still left out or asked about.
    """
    drop: Values = ()
    """Columns that are not predictors, even if `predictors` lists them. Formulas may still read
    them, and what is derived from them is still used. For a column that is known too late, set its
    `known_at_prediction = false` instead.
    """
    simulated: bool = False
    """Whether the patients are simulated. If so, every output says that they are."""

    def offers(self, name: str) -> bool:
        """Whether the lists of predictors and of dropped columns let this column be a predictor."""
        is_listed = not self.predictors or name in (*self.predictors, self.moment)
        if (source := self.source_of(name)) and name not in self.predictors:
            is_listed = self.offers(source)
        return name not in self.drop and is_listed
