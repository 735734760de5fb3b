"""The order of a patient's rows: by a date, by a number, or by the names of visits."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.errors import InputError, Message, Setting, listing
from graftwise.splits import row_keys
from graftwise.tables import Table, read_column

ORDER = ("data", "order")
# The columns that REDCap adds to an export.
EVENT, FORM, INSTANCE = "redcap_event_name", "redcap_repeat_instrument", "redcap_repeat_instance"
AGREED = 0.9  # of the patients who have two visits, the share who have them in the usual order


def typed(table: Table, name: str) -> pd.Series:
    """A column that is not used is left as text, though it may hold numbers or dates."""
    column = table.frame[name]
    if table.records[name].type != "text":
        return column
    try:
        return read_column(column)[0]
    except InputError:  # such as dates that could be read either way round
        return column


def is_time(column: pd.Series) -> bool:
    return column.dtype.kind in "fM"


def row_times(table: Table, order: Sequence[str]) -> pd.Series | None:
    """Each row's time, from the first of these columns that it fills."""
    columns = [typed(table, name) for name in order]
    filled = [column for column in columns if column.notna().any()] or columns[:1]
    if len(filled) > 1 and {column.dtype.kind for column in filled} not in ({"f"}, {"M"}):
        raise InputError(
            f"{listing(order)} cannot put rows in one order.",
            "List columns that all hold dates, or all hold numbers.",
            setting=Setting(ORDER),
        )
    return reduce(pd.Series.fillna, filled) if filled else None


def in_order(frame: pd.DataFrame, times: pd.Series | None, patients: Ints) -> Ints:
    """The rows by patient, and then by time. Those with no time come last."""
    if times is None:
        return np.argsort(patients, kind="stable")
    if not is_time(times):
        return np.lexsort((visit_places(times, patients), patients))
    # Of rows at one time the fullest comes first, whatever the order of the file.
    keys, blanks = row_keys(own for _, own in frame.items()), frame.isna().sum(axis=1)
    return np.lexsort((keys, blanks, times.rank(na_option="bottom"), patients))


def _precedence(visits: pd.Series, patients: Ints) -> pd.DataFrame:
    """For each two visits, the patients who have the row's before the column's in the file."""
    rows = pd.DataFrame({"who": patients, "visit": visits.to_numpy(object)}).dropna()
    rows = rows.drop_duplicates().reset_index()
    pairs = rows.merge(rows, on="who").query("index_x < index_y")
    names = pd.Index(rows["visit"].unique())
    counts = pairs.groupby(["visit_x", "visit_y"]).size().unstack(fill_value=0)
    return counts.reindex(index=names, columns=names, fill_value=0)


def _is_ordered(visits: pd.Series) -> bool:
    return isinstance(visits.dtype, pd.CategoricalDtype) and bool(visits.cat.ordered)


def visit_places(visits: pd.Series, patients: Ints) -> pd.Series:
    """Each row's visit as a number: by its levels, or by how many visits usually come before it.

    A mean place would not do: a discharge is the second row of anybody who leaves early.
    """
    if is_time(visits):
        return visits.rank(method="dense").fillna(np.inf)
    if _is_ordered(visits):
        return visits.cat.codes.where(visits.notna(), np.inf)
    before = _precedence(visits, patients)
    return visits.astype(object).map((before > before.T).sum()).astype(float).fillna(np.inf)


def visits_up_to(visit: object, visits: pd.Series, patients: Ints) -> list[object]:
    """This visit, after all those that come before it."""
    places = visit_places(visits, patients).groupby(visits.to_numpy(object)).first()
    if is_time(visits) or _is_ordered(visits):
        return list(places[places <= places[visit]].sort_values().index)
    counts = _precedence(visits, patients)
    before, after = counts.T.loc[visit], counts.loc[visit]
    if len(mixed := before[np.maximum(before, after) < AGREED * (before + after)]):
        raise InputError(
            f'The rows do not show whether "{mixed.index[0]}" comes before or after "{visit}".',
            Message(
                "List the visits in their order, as ",
                Setting(("columns", str(visits.name), "levels"), placeholder="[...]"),
                ".",
            ),
        )
    return [*places[before.index[before > after]].sort_values().index, visit]
