"""The functions that a formula may call."""

from collections.abc import Callable
from functools import reduce

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.errors import InputError, suggestion
from graftwise.study.formulas.values import Value, choose, tidy

_OF_A_NUMBER: dict[str, Callable[[Floats], Floats]] = {
    "abs": np.abs,
    "exp": np.exp,
    "floor": np.floor,
    "ln": np.log,
    "log": np.log,
    "log10": np.log10,
    "log2": np.log2,
    "round": lambda values: np.floor(values + 0.5),
    "sqrt": np.sqrt,
}


def _extreme(pick: np.ufunc, values: list[Value]) -> Value:
    if any(value.kind == "date" for value in values):
        return Value("date", reduce(pick, [value.days() for value in values]))
    return Value("number", reduce(pick, [value.numbers() for value in values]))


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
    "coalesce": (0, lambda values: reduce(lambda a, b: choose(~np.isnan(a.data), a, b), values)),
    "missing": (1, lambda values: Value("condition", np.isnan(values[0].data).astype(float))),
    "contains": (2, lambda values: _contains(*values)),
    "year": (1, lambda values: _year(*values)),
}


def call(name: str, values: list[Value], named: dict[str, Value]) -> Value:
    if name not in _OF_A_NUMBER and name not in _OTHERS:
        return _published(name, values, named)
    count = _OTHERS[name][0] if name in _OTHERS else 1
    if named or (len(values) != count if count else len(values) < 2):
        takes = ("two or more values", "one value", "two values")[count]
        raise InputError(f"{name}() takes {takes}, without names. Write == to compare.")
    if name in _OTHERS:
        return _OTHERS[name][1](values)
    return Value("number", tidy(_OF_A_NUMBER[name](values[0].numbers())))


def _published(name: str, values: list[Value], named: dict[str, Value]) -> Value:
    from graftwise.scores import SCORES

    if name not in SCORES:
        known = [*_OF_A_NUMBER, *_OTHERS, *SCORES]
        raise InputError(f"there is no function {name}(). {suggestion(name, known)}")
    if values or not named:
        raise InputError(f"name each input of {name}(), as in bilirubin_mg_dl = bili.")
    scores, _ = SCORES[name].explain(**{k: pd.Series(v.column()) for k, v in named.items()})
    return Value.of(pd.Series(scores, name=name))
