"""Which columns may be predictors, and why the others may not."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise._words import counted
from graftwise.intake import analytes
from graftwise.intake.analytes import AnalyteColumn
from graftwise.intake.decisions import Decision, Kind, TableEvidence, column_setting
from graftwise.intake.leaks import find_leaks
from graftwise.intake.rows import StudyRows
from graftwise.outcomes.target import Target
from graftwise.prepare.variables import RARE, learn_variable
from graftwise.questions import Question
from graftwise.tables.bounds import Span, pooled

POOLED = (
    "that lay inside a common bound were pooled with it, so that no cut-point falls where the "
    "bound cannot say."
)
STRAYS = (
    "given as a bound could belong among lower or higher values than those next to the limit, "
    "where they were counted."
)


@dataclass
class Predictors:
    """The columns that may be predictors, and what was decided about each one offered."""

    columns: dict[str, pd.Series] = field(default_factory=dict)
    analytes: dict[str, AnalyteColumn] = field(default_factory=dict)
    left_out: dict[str, Decision] = field(default_factory=dict)
    doubts: dict[str, Decision] = field(default_factory=dict)  # about a column's values
    questions: list[Question] = field(default_factory=list)


def choose_predictors(
    frame: pd.DataFrame,
    rows: StudyRows,
    target: Target,
    patients: Ints | None,
    others: Mapping[str, Target],
) -> Predictors:
    """Leave out what no model could use, and what is not known in time. See `find_leaks`."""
    found, settings = Predictors(), rows.settings
    for key, offered in frame.items():
        name, own = str(key), settings.column(str(key))
        record = rows.table.records[name]
        column, blanked = analytes.within(offered, own.plausible) if own.plausible else (offered, 0)
        if blanked:
            found.doubts[name] = Decision(
                Kind.IMPLAUSIBLE_VALUES,
                name,
                TableEvidence(count=blanked),
                column_setting(name, "plausible"),
            )
        if unusable := _unusable(column, record.type, patients, settings.scores_blank(name)):
            found.left_out[name] = unusable
            continue
        found.columns[name] = column
        if column.dtype.kind != "f":
            continue
        if measure := analytes.recognise(name, column.to_numpy(), record, own):
            found.analytes[name] = measure
            if doubt := analytes.doubt(name, measure):
                found.doubts[name] = doubt
    leaks = find_leaks(found.columns, found.analytes, rows, target, patients, others)
    # Until its question is answered, a doubted column goes as the first answer would have it.
    found.left_out |= leaks.certain | {name: Decision(Kind.DROPPED, name) for name in leaks.doubted}
    for name in (*leaks.certain, *leaks.doubted):
        for by_name in (found.columns, found.analytes, found.doubts):
            by_name.pop(name, None)
    found.questions = leaks.questions
    return found


def _unusable(column: pd.Series, type: str, patients: Ints | None, scored: bool) -> Decision | None:
    """Why no model could learn from the column, if none could."""
    name = str(column.name)
    if type == "text":
        return Decision(Kind.TEXT, name, setting=column_setting(name, "type", "category"))
    if type in ("date", "empty"):
        return Decision(Kind.DATES if type == "date" else Kind.EMPTY, name)
    if learn_variable(name, column, patients, scored) is not None:
        return None
    if learn_variable(name, column, patients, score_blank=True) is not None:
        scoring = column_setting(name, "blank", "scored")
        return Decision(Kind.ONLY_BLANKS_VARY, name, setting=scoring)
    if column.nunique() <= 1:
        return Decision(Kind.CONSTANT if column.notna().any() else Kind.EMPTY, name)
    return Decision(Kind.NO_COMMON_VALUES, name, TableEvidence(count=RARE))


def find_bounds(predictors: pd.DataFrame, rows: StudyRows) -> tuple[dict[str, Span], StudyRows]:
    """For predictors in which some results are bounds, such as <20: the spans for each fit to pool
    its training values by, and these rows with notes on them.
    """
    spans, records = {}, dict(rows.table.records)
    for name, span in rows.table.spans.items():
        if name not in predictors or predictors[name].dtype.kind != "f":
            continue
        before, own = predictors[name].to_numpy(), span.take(rows.positions)
        after, strays = pooled(before, own)
        if cuts := sorted(rows.settings.column(name).cut_points):  # the study's own must stand
            after = before
            strays = np.searchsorted(cuts, own.low, "right") < np.searchsorted(cuts, own.high)
        else:
            spans[name] = own
        changed = ~np.isnan(before) & (after != before)
        counts = {POOLED: int(changed.sum()), STRAYS: int((strays & own.wide).sum())}
        notes = [counted(count, sentence) for sentence, count in counts.items() if count]
        records[name] = replace(records[name], notes=(*records[name].notes, *notes))
    return spans, replace(rows, table=replace(rows.table, records=records))
