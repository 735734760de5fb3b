"""A first study file for a table. Whatever is only a guess is left as a comment."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from graftwise._records import FORMAT
from graftwise._words import plain, toml_key, toml_value
from graftwise.errors import InputError
from graftwise.intake import leaks, measures
from graftwise.intake.identifiers import Kind, identifier_kind
from graftwise.intake.outcome import event_value
from graftwise.intake.reading import require
from graftwise.settings.catalogue import DEFAULT_MODELS
from graftwise.settings.study import ColumnSettings, Settings
from graftwise.tables import Table
from graftwise.tables.levels import as_text

_EXAMPLES = """\
# [filters]                        # rows stay if each holds; the report counts the others
# "Adults" = "age >= 18"

# [derived]                        # more columns; put a name with spaces in `backticks`
# bmi = "weight / (height / 100) ^ 2"

# [beat]                           # existing scores to compare with: a column or a formula
# MELD = "meld"

# [threshold]                      # "youden" by default; or "fixed", "true-skill"
# policy = "sensitivity"
# at = 0.9

# [validation]
# folds = 5
# repeats = 5
"""


def starter(table: Table, settings: Settings, file: str) -> str:
    """The text of the file. `settings` holds the outcome, the recipe and how to read the table."""
    name = settings.outcome.column or ""
    require(table, name, "the outcome")
    outcome, y = _outcome(table, name, settings.outcome.event)
    others = table.frame.drop(columns=name)
    lines = [
        "# Check the guesses, then run: graftwise fit study.toml",
        f"format = {FORMAT}",
        f"title = {toml_value(f'Risk of {name}')}",
        *([f"recipe = {toml_value(settings.recipe)}"] if settings.recipe else []),
        "\n[data]",
        f"file = {toml_value(file)}",
        *(
            f"{key} = {toml_value(value)}"
            for key, value in settings.data.model_dump(exclude_defaults=True).items()
        ),
        *_left_out(table, others, y),
        '# centre = "hospital"',
        "\n[outcome]",
        *outcome,
        "\n[use]                              # printed on the card and the calculator",
        '# population = "Adults having a first liver transplant"',
        '# moment = "On the day of surgery"',
        '# horizon = "30 days"',
        "",
        *([] if settings.recipe else ["[models]", f"run = {toml_value(DEFAULT_MODELS)}", ""]),
        _EXAMPLES,
        "[columns]",
        "# Also: type, levels, plausible, direction, cut_points, required, known_at_prediction.",
        *_proposals(table, others),
    ]
    return "\n".join(lines) + "\n"


def _outcome(table: Table, name: str, event: str | None) -> tuple[list[str], np.ndarray]:
    column = table.frame[name]
    values = column.astype(object).map(as_text, na_action="ignore")
    levels, unknown = sorted(values.dropna().unique()), np.full(len(column), np.nan)
    if len(levels) > 10 and column.dtype.kind == "f":
        example = f"`{name}` >= {plain(float(f'{column.quantile(0.75):.2g}'))}"
        return [
            f"# expression = {toml_value(example)}   # it is a number: say where the event starts"
        ], unknown
    if not 2 <= len(levels) <= 10:
        raise InputError(
            f'"{name}" has {len(levels)} values. Choose another column as the outcome.'
        )
    times = (c for c in table.frame if c != name and leaks.is_follow_up(c, table.frame[c]))
    time = toml_value(next(times, "days_followed"))
    later = [
        f"# time = {time}   # if follow-up varies, with a horizon",
        "# horizon = 90",
        '# competing = "transplanted == 1"',
    ]
    try:
        taken, told = event_value(name, levels, event), True
    except InputError:
        if event is not None:
            raise
        taken, told = levels[-1], False
    y, guess = np.where(values.isna(), np.nan, values == taken), "" if told else "# "
    if len(levels) > 2:
        example = f"`{name}` in [{taken if column.dtype.kind == 'f' else toml_value(taken)}]"
        events = f"# list the events among {toml_value(levels)}"
        line = f"{guess}expression = {toml_value(example)}   {events}"
        return [line, *later], y if told else unknown
    choice = "" if told else f"   # or {toml_value(levels[0])}: choose one"
    return [
        f"column = {toml_value(name)}",
        f"{guess}event = {toml_value(taken)}{choice}",
        *later,
    ], y


def _left_out(table: Table, frame: pd.DataFrame, y: np.ndarray) -> Iterator[str]:
    known = ~np.isnan(y)
    if both := len(np.unique(y[known])) == 2:
        frame, y = frame[known], y[known]
    kinds = {name: identifier_kind(name, frame[name], np.nan_to_num(y)) for name in frame}
    patients = [name for name, kind in kinds.items() if kind == Kind.PATIENT]
    repeating = [n for n, kind in kinds.items() if kind and frame[n].dropna().duplicated().any()]
    # Naming one that never repeats would stop fit from grouping by one that does, as a donor's.
    sure = len(patients) == 1 and (patients[0] in repeating or not repeating)
    who = None
    if sure and frame[patients[0]].notna().all():
        who = pd.factorize(frame[patients[0]])[0]
        yield f"patient = {toml_value(patients[0])}   # rows that share it are held out together"
    else:
        patients = []
        yield '# patient = "patient_id"   # rows that share it are held out together'
    yield "drop = [   # add every column that is not known when the score would be used"
    for name, kind in kinds.items():
        if kind is not None and name not in patients:
            yield f"  {toml_value(name)},   # an identifier"
        elif kind is None and table.records[name].type in ("number", "category"):
            if leaks.is_follow_up(name, frame[name]):
                yield f"  {toml_value(name)},   # a likely leak: the length of follow-up"
            elif both and _gives_away(frame[name], y, who):
                yield f"  {toml_value(name)},   # a likely leak: it all but gives away the outcome"
    yield "]"


def _gives_away(column: pd.Series, y: np.ndarray, patients: np.ndarray | None) -> bool:
    return column.nunique() > 1 and leaks.giveaway(column, y, patients)[0] >= leaks.SUSPECT


def _proposals(table: Table, frame: pd.DataFrame) -> Iterator[str]:
    found = {
        name: measure
        for name in frame
        if (record := table.records[name]).type == "number"
        and (measure := measures.recognise(name, frame[name].to_numpy(), record, ColumnSettings()))
    }
    if found:
        yield "# These units are guesses from names and values. Check each, then remove its #."
    for name, measure in found.items():
        unit = measure.unit or measure.likely[0]
        # Two columns of one analyte, as a donor's age and a recipient's, must stay apart.
        alone = sum(other.analyte is measure.analyte for other in found.values()) == 1
        parts = [
            f"label = {toml_value(measure.analyte.label if alone else name)}",
            *([f"unit = {toml_value(unit)}"] * bool(unit)),
        ]
        low, high = measure.analyte.reference(unit) or (None, None)
        if high is not None:
            parts.append(f"reference = [{plain(low or 0.0)}, {plain(high)}]")
        rivals = [other for other in measure.likely if other != unit and not measure.unit]
        remark = [f"or {' or '.join(rivals)}?"] * bool(rivals)
        if doubt := measures.doubt(frame[name].to_numpy(), measure, table.rows):
            remark.append(doubt.split(". ")[0])
        line = f"# {toml_key(name)} = {{ {', '.join(parts)} }}"
        yield f"{line}   # {'; '.join(remark)}" if remark else line
