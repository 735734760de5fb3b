"""Published scores for a file of patients."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from graftwise.errors import InputError, Message, Setting
from graftwise.formulas.functions import scores_at_ends
from graftwise.modelfile.model import NOTICE
from graftwise.scores.frame import Plan, plan_scores
from graftwise.scores.reading import Measure, Number
from graftwise.tables import ColumnOptions, ReadOptions, Table, load_table
from graftwise.tables.load import unreadable_summary


def score_file(
    data: Path,
    reading: Mapping[str, Any],
    keys: Sequence[str] | None,
    columns: Mapping[str, str],
    constants: Mapping[str, str],
) -> tuple[pd.DataFrame, list[str]]:
    """Every row as written with its scores, and what to tell the user."""
    options = ReadOptions.given(**reading, keep_blank_rows=True, dates_used=())
    table = load_table(data, options)
    plans, skipped = plan_scores(table.frame.columns, keys, columns, constants)
    used = [source for plan in plans for source in plan.all_columns()]
    # A score knows a column's type better than a guess does, as for grades 0, I and II.
    types = {
        name: ColumnOptions(type="category" if item.words else "number")
        for name, _, item in used
        if isinstance(item, Number) and table.records[name].type != "empty"
    }
    if any(table.records[name].type != own.type for name, own in types.items()):
        table = load_table(data, options.model_copy(update={"columns": types}))
    found, lines = [], [*table.notes, *table.console_notes]
    for plan in plans:
        scores, notes = _settled_scores(plan, table)
        found += [scores, notes]
        named = ", ".join(k if k == name else f"{k} = {name}" for k, name in plan.sources().items())
        count = f"{scores.count():,} of {len(scores):,} rows"
        lines.append(f"{plan.score.label}: {count}, from {named}.")
    records = {name: table.records[name] for name, _, _ in used}
    for name, keyword, item in used:
        if isinstance(item, Measure) and item.contradicts(keyword, records[name].unit):
            setting = Setting(("columns", "INPUT"), name)
            raise InputError(
                f'"{name}" is given in {records[name].unit}, but {keyword} means '
                f"{item.units[keyword]}.",
                Message("Name the input in the column's own unit, with ", setting, "."),
                column=name,
            )
    if any(record.unreadable for record in records.values()):
        lines.append(unreadable_summary(records))
    if skipped:
        note = f"Skipped for want of columns: {', '.join(skipped)}. Name one with "
        lines.append(Message(note, Setting(("keys",), placeholder="[...]"), " to see which."))
    return table.beside(pd.concat(found, axis=1)), [*lines, NOTICE]


def _settled_scores(plan: Plan, table: Table) -> tuple[pd.Series, pd.Series]:
    """A bound such as >10 gives a score only if the score is the same at each of its ends."""
    scores, notes = plan.compute(table.frame)
    spans = table.spans
    bounds = {
        name: (spans[name], item.limits(keyword))
        for name, keyword, item in plan.all_columns()
        if name in spans
    }
    tried = scores_at_ends(plan.compute, table.frame, scores, bounds).astype(object)
    unsettled = tried[tried.nunique(axis=1, dropna=False) > 1]
    reasons = []
    for row, *values in unsettled.itertuples(name=None):
        names = " and ".join(name for name in bounds if spans[name].wide[row])
        known = scores.dtype.kind == "f" and pd.notna(values).all()
        reach = f"; it could be {min(values):.4g} to {max(values):.4g}" if known else ""
        reasons.append(f"the bound given for {names} does not settle it{reach}")
    scores.loc[unsettled.index], notes.loc[unsettled.index] = None, reasons
    return scores, notes
