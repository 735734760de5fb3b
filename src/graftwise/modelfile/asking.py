"""The questions that `check` asks about a new table's column, with the setting for each answer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise._words import plain
from graftwise.errors import FileWords, Message, Setting, listing
from graftwise.modelfile import shifts
from graftwise.modelfile.columns import Column
from graftwise.modelfile.mapping import column_setting
from graftwise.modelfile.units import (
    SAME,
    factor,
    is_fraction,
    model_unit,
)
from graftwise.questions import Answer, Question
from graftwise.tables import Table, match_level
from graftwise.tables.levels import as_text


def _as_they_are(column: Column) -> Answer:
    return Answer("They are right as they are", (column_setting(column.name, "as_is", True),))


def _in_the_models_unit(column: Column) -> Answer:
    return Answer("They are in the model's unit, as they are", (_unit_setting(column, SAME),))


def _unit_setting(column: Column, unit: str) -> Setting:
    words = f'units={{"{column.name}": "{unit}"}}'
    return Setting(("columns", column.name, "unit"), unit, words=words)


def _converting(column: Column, other: shifts.Rescaling) -> Answer:
    if other.unit and factor(column, other.unit):
        return Answer(f"They are in {other.unit}", (_unit_setting(column, other.unit),))
    setting = column_setting(column.name, "multiply", float(f"{1 / other.factor:.6g}"))
    times = f"{max(other.factor, 1 / other.factor):,.6g} times too"
    size = f"{times} {'large' if other.factor > 1 else 'small'}"
    return Answer(f"They are {f'in {other.unit}, and so ' if other.unit else ''}{size}", (setting,))


def _another_unit(column: Column) -> Answer:
    factor = Setting(("columns", column.name, "multiply"), placeholder="N")
    return Answer(Message("They are in another unit: convert them, or give the factor as ", factor))


def _compared(column: Column, values: Floats) -> str:
    low, high = (plain(float(f"{end:.3g}")) for end in np.quantile(values, [0.05, 0.95]))
    here = f"Here it is {low}" if low == high else f"Most values here are {low} to {high}"
    if column.usual:
        return f"{here}; in the model's own patients most were {column.span(column.usual)}."
    if column.plausible:
        return f"{here}; the model takes {column.span(column.plausible)}."
    return f"{here}."


def stated_unit(column: Column, stated: str, values: Floats) -> Question:
    if ours := model_unit(column):
        said = "" if column.unit else ", to judge by its own patients"
        text = f'"{column.name}" is given in {stated}, but the model takes {ours}{said}.'
    else:
        text = f'"{column.name}" is given in {stated}, and the model does not state its unit.'
    if times := factor(column, stated):
        others = [shifts.Rescaling(times, stated)]
    elif stated == "%" and is_fraction(column):
        others = [shifts.Rescaling(100)]
    else:
        others = [other._replace(unit=None) for other in shifts.rescalings(column, values)[:2]]
    answers = [_converting(column, other) for other in others]
    answers += [*([] if times else [_another_unit(column)]), _in_the_models_unit(column)]
    evidence = _compared(column, values)
    return Question("unit", f"{text} Is it to be converted?", evidence, (*answers,), column.name)


def hundredths(column: Column, values: Floats) -> Question:
    text = (
        f'"{column.name}" is given in %, but the model seems to have been built on fractions, as '
        "release 0.1.1 read a workbook's 30% as 0.3. Is it to be converted?"
    )
    answers = (
        Answer("Yes, divide by 100", (column_setting(column.name, "multiply", 0.01),)),
        Answer("No, the model was built on percentages too", (_unit_setting(column, SAME),)),
    )
    return Question("unit", text, _compared(column, values), answers, column.name)


def rescaled(column: Column, values: Floats, others: list[shifts.Rescaling]) -> Question:
    if others:
        looks = f"looks like {others[0].unit}" if others[0].unit else "looks like another scale"
    else:
        looks = "is mostly implausible"
    answers = [_converting(column, other) for other in others[:3]]
    answers += [_another_unit(column), _in_the_models_unit(column)]
    text = f'"{column.name}" {looks}. Which unit is it in?'
    return Question("scale", text, _compared(column, values), (*answers,), column.name)


def missing_code(
    column: Column, values: Floats, codes: list[float], missing: Sequence[str]
) -> Question:
    name, words = column.name, [as_text(code) for code in codes]
    evidence = f"{np.isin(values, codes).mean():.0%} of its values are that, and few are near it"
    evidence += f"; the model had {column.span(column.usual)} in most." if column.usual else "."
    blank = Answer("It is missing", (column_setting(name, "missing", [*missing, *words]),))
    text = f'Does {" or ".join(words)} in "{name}" stand for a missing value?'
    return Question("missing_code", text, evidence, (blank, _as_they_are(column)), name)


def _recoding(column: Column, way: dict[str, str]) -> Answer:
    label = ", ".join(f"{theirs} is the model's {level}" for theirs, level in way.items())
    return Answer(label, (column_setting(column.name, "levels", way),))


def renumbered(column: Column, ours: str, ways: list[dict[str, str]]) -> Question:
    name, answers = column.name, [_recoding(column, way) for way in ways]
    evidence = f"The table has {listing(ways[0])}, where the model had {ours}."
    text = f'Is "{name}" coded in another way than the model\'s?'
    return Question("coding", text, evidence, (*answers, _as_they_are(column)), name)


def unknown_values(column: Column, table: Table, odd: pd.Series, known: int) -> Question | None:
    """For a column of which the model can read less than half."""
    if len(odd) < shifts.FEWEST or len(odd) <= known:
        return None
    name, theirs = column.name, sorted(odd.value_counts().index[:8])
    absent = [
        level
        for level in column.levels
        if not any(match_level(cell, [level]) for cell in table.frame[name].dropna().unique())
    ]
    orders = [absent, absent[::-1]][: len(absent)] if len(absent) == len(theirs) <= 2 else []
    answers = [_recoding(column, dict(zip(theirs, order, strict=True))) for order in orders]
    recode = Answer(
        FileWords(
            f"They stand for the model's values: under [columns.{name}], give the model's for "
            f"each, as "
            f'in levels = {{ "{theirs[0]}" = "..." }}, or a formula as from = "..."',
            "They stand for the model's values, which I will match to them",
        )
    )
    ours = f"knows {listing(column.levels)}" if column.levels else "takes numbers"
    return Question(
        "coding",
        f'"{name}" is not as the model had it. What do its values mean?',
        f"It has {listing(theirs, 4)}, and the model {ours}.",
        (*answers, recode, _as_they_are(column)),
        name,
    )
