"""What the calculator's scripts are given: the model, and the library's own words and patterns."""

import math
import re
from typing import Any

import pandas as pd

from graftwise._words import plain
from graftwise.clinical import units
from graftwise.modelfile.columns import Column
from graftwise.modelfile.inputs import takes_true_and_false
from graftwise.modelfile.model import Model
from graftwise.modelfile.parameters.equation import EquationParameters
from graftwise.modelfile.possible import grade_suffix, possible
from graftwise.modelfile.targets import TargetName
from graftwise.modelfile.units import model_unit
from graftwise.report import group_table, phrases, prose
from graftwise.tables import ColumnOptions, level_key, levels, numerals, read_column, words
from graftwise.tables.bounds import HAIR
from graftwise.tables.durations import DURATION
from graftwise.tables.text_column import missing_codes

SCRIPTS = ("cells.js", "units.js", "entries.js", "risk.js", "features.js", "terms.js", "targets.js")
MOST_TICKS = 6


def calculator_content(model: Model) -> dict[str, Any]:
    content = model.model_dump(
        mode="json", include={"columns", "parameters", "targets", "threshold"}
    )
    if isinstance(model.parameters, EquationParameters):
        content["parameters"]["terms"] = model.parameters.trees(model.columns)
    for column, shown in zip(model.columns, content["columns"], strict=True):
        scored = model.parameters.scores_blank(column.name)
        shown |= {"label": column.bare_label(), "obtained": _obtained(column)}
        shown |= _reading(column) | {"scored_as": scored and model.parameters.scored_as(column)}
    if groups := model.groups:
        tints = [group_table.tint(groups, place) for place in range(len(groups.names))]
        content["groups"] = {"names": groups.names, "limits": groups.limits, "tints": tints}
    if model.targets and model.targets.unit:
        content["axis"] = _time_axis(model.targets.names[-1], model.targets.unit)
    return content | {"grammar": _grammar()}


def _obtained(column: Column) -> str | None:
    """The hint on how to come by a derived value. A published score is given by name."""
    if not column.formula or column.formula.isidentifier():
        return None
    if score := prose.published(column.formula):
        return "Enter {}. Source: {}.".format(*score)
    return f"Worked out as {column.formula}."


def _time_axis(last: TargetName, unit: str) -> dict[str, Any]:
    """Round ticks for a patient's curve, in the unit in which the last horizon is spoken of."""
    number, _, spoken = last.label.partition(" ")
    length, title = float(number), unit if last.key == number else spoken.removesuffix("s") + "s"
    if length < 2 and title == "years":
        length, title = 12 * length, "months"
    usual = (1, 3, 6, 12) if title == "months" else (1, 7, 14, 30) if title == "days" else ()
    round_ = [step * 10.0**power for power in range(-6, 13) for step in (1, 2, 5)]
    least = length / MOST_TICKS if length < 2 else max(length / MOST_TICKS, 1)
    step = next((own for own in (*usual, *round_) if own >= least), length)
    marks = [round(k * step, 9) for k in range(int(length / step + 1e-9) + 1)]
    ticks = [(last.at * mark / length, plain(mark)) for mark in marks]
    return {"ticks": ticks, "title": phrases.capitalised(title)}


def _reading(column: Column) -> dict[str, Any]:
    """How the library reads this column's cells, beyond what the model file says."""
    scale, known = possible(column), column.known_analyte()
    ours = model_unit(column)
    own = known and ours and known.unit_named(ours)
    codes = missing_codes(ColumnOptions(missing=column.missing))
    return {
        "plausible": scale[:2] if math.isfinite(scale.high) else None,
        "whole": scale.whole,
        "grade_suffix": grade_suffix(column),
        "missing": [level_key(word) for word in column.missing],
        "missing_codes": [code for code in codes if math.isfinite(code)],
        "clock": [_in_own_unit(column, text) for text in ("1:00", "1:00:00")],
        "true_and_false": takes_true_and_false(column),
        "known_units": [(u, known.factor(own, u)) for u in known.units] if known and own else [],
        "likely_unit": ours,
    }


def _in_own_unit(column: Column, duration: str) -> float | None:
    options = ColumnOptions(type="number", expected_unit=column.unit)
    (value,), _ = read_column(pd.Series([duration], name=column.name), options)
    return None if not column.unit or math.isnan(value) else value


def _grammar() -> dict[str, Any]:
    return {
        "words": {key: words.WORDS[key] for key in ("missing", "none", "negative", "roman")},
        "meanings": {
            key: words.meanings(key) for key in ("bounds", "levels", "units", "same_units")
        },
        "signs": {chr(code): sign for code, sign in levels.SIGNS.items()},
        "serology": levels.SEROLOGY,
        "most_pluses": numerals.MOST_PLUSES,
        "longest": numerals.LONGEST,
        "hair": HAIR,
        "plain": _pattern(re.compile(numerals.PLAIN)),
        "doubtful": _pattern(re.compile(numerals.DOUBTFUL)),
        "marks": _pattern(words.MARKS),
        "marked": _pattern(levels.MARKED),
        "duration": _pattern(DURATION),
        "cell": _pattern(numerals.CELL),
        "flagged": [_pattern(pattern) for pattern in numerals.FLAGGED],
        "classed": [_pattern(pattern) for pattern in numerals.CLASSED],
        "grouped": [(_pattern(pattern), mark) for pattern, mark, _ in numerals.GROUPED],
        "unit": _pattern(numerals.UNIT),
        "unit_part": _pattern(numerals.UNIT_PART),
        "amount": _pattern(units.AMOUNT),
        "count": _pattern(units.COUNT),
        "spellings": {word: unit.kind for word, unit in units.SPELLINGS.items()},
        "powers": {"prefix": units.PREFIX, "volume": units.VOLUME, "multiple": units.MULTIPLE},
        "same_kind": units.SAME_KIND,
    }


def _pattern(pattern: re.Pattern[str]) -> tuple[str, str]:
    """The source and flags of a JavaScript pattern that matches the same whole texts."""
    source = pattern.pattern.replace("(?P<", "(?<").replace(r"[^\W\d]", r"[\p{L}_]")
    return f"^(?:{source})$", "iu" if pattern.flags & re.IGNORECASE else "u"
