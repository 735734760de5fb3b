"""The functions that a formula may call."""

from collections.abc import Callable
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from graftwise.errors import InputError, suggestion
from graftwise.formulas.spans import OPERATIONS, hull, operate, unbounded_where
from graftwise.formulas.values import OF_A_NUMBER, Value, choose, tidy
from graftwise.tables.bounds import Span


def _extreme(pick: np.ufunc, values: list[Value]) -> Value:
    if any(value.kind == "date" for value in values):
        return Value("date", reduce(pick, [value.days() for value in values]))
    return Value("number", reduce(pick, [value.numbers() for value in values]))


def _blank(value: Value) -> np.ndarray:
    """A bound is a result, even where it leaves a condition open."""
    return np.isnan(value.span.low if value.span else value.data)


def _coalesce(a: Value, b: Value) -> Value:
    found = choose(~_blank(a), a, b)
    if not (a.span or b.span):
        return found
    return found.spanning(Span(*np.where(_blank(a), b.ends(), a.ends())))


def _contains(words: Value, part: Value) -> Value:
    if words.kind != "category" or part.kind != "text":
        raise InputError('write it as contains(column, "words").')
    wanted = part.levels[0].casefold()
    return Value("condition", words.by_level([wanted in v.casefold() for v in words.levels]))


def _year(date: Value) -> Value:
    dates = pd.DatetimeIndex(Value("date", date.days()).column())
    return Value("number", dates.year.to_numpy(float, na_value=np.nan))


# name: how many values it takes (0 for two or more), and what it does with them
_OTHERS: dict[str, tuple[int, Callable[[list[Value]], Value]]] = {
    "min": (0, lambda values: _extreme(np.minimum, values)),
    "max": (0, lambda values: _extreme(np.maximum, values)),
    "coalesce": (0, lambda values: reduce(_coalesce, values)),
    "missing": (1, lambda values: Value("condition", _blank(values[0]).astype(float))),
    "contains": (2, lambda values: _contains(*values)),
    "year": (1, lambda values: _year(*values)),
}


def call(name: str, values: list[Value], named: dict[str, Value]) -> Value:
    if name not in OF_A_NUMBER and name not in _OTHERS:
        return _published(name, values, named)
    count = _OTHERS[name][0] if name in _OTHERS else 1
    if named or (len(values) != count if count else len(values) < 2):
        takes = ("two or more values", "one value", "two values")[count]
        raise InputError(f"{name}() takes {takes}, without names.", "Write == to compare.")
    if name in _OTHERS:
        found = _OTHERS[name][1](values)
    else:
        found = Value("number", tidy(OF_A_NUMBER[name](values[0].numbers())))
    if name in OPERATIONS and any(value.span for value in values):
        return found.spanning(operate(name, *(value.ends() for value in values)))
    return found


def _published(name: str, values: list[Value], named: dict[str, Value]) -> Value:
    from graftwise.scores import SCORES

    if name not in SCORES:
        known = [*OF_A_NUMBER, *_OTHERS, *SCORES]
        raise InputError(f"there is no function {name}().", suggestion(name, known))
    if values or not named:
        raise InputError(f"name each input of {name}(), as in bilirubin_mg_dl = bili.")
    given = {keyword: pd.Series(value.column()) for keyword, value in named.items()}
    found = Value.of(pd.Series(SCORES[name].explain(**given)[0], name=name))
    spans = {keyword: v.span for keyword, v in named.items() if v.span and v.kind == "number"}
    if not spans or found.kind != "number":
        return found
    return found.spanning(_score_span(SCORES[name], given, spans, found))


def _score_span(score: Any, given: dict[str, pd.Series], spans: dict[str, Span], at: Value) -> Span:
    """A published score at each mix of its bounds' ends, within what its inputs may be."""
    from graftwise.scores.reading import Number

    rows = np.flatnonzero(np.any([span.wide for span in spans.values()], axis=0))
    ends = []
    for keyword, span in spans.items():
        item = next(item for item in score.inputs if keyword in item.keywords)
        scale, least, most = 1.0, 1e-6, 1e6
        if isinstance(item, Number):
            scale = item.scales.get(keyword, 1)
            least, most = max(item.low, least), min(item.high, most)
        ends.append(span.within(least / scale, most / scale).where(span.wide, span.low))
    corners = [at.data]
    for corner in product(*ends):
        inputs = given | {k: pd.Series(end) for k, end in zip(spans, corner, strict=True)}
        corners.append(at.data.copy())
        try:
            scores, _ = score.explain(**{k: own.iloc[rows] for k, own in inputs.items()})
        except InputError:  # so many far ends can look like another unit
            scores = np.nan
        corners[-1][rows] = scores
    reach = hull(*corners)
    return unbounded_where(np.isnan(reach.low) & ~np.isnan(at.data), reach)
