"""What each operator and function of a formula does to its values.

| Function | What it gives |
| --- | --- |
| `log(x)` or `ln(x)`, `log10(x)`, `log2(x)` | The natural logarithm, and those to base 10 and 2 |
| `exp(x)`, `sqrt(x)`, `abs(x)` | The exponential, the square root and the absolute value |
| `round(x)`, `floor(x)` | The nearest whole number, with halves going up, and the one below |
| `min(a, b, ...)`, `max(a, b, ...)` | The least or the greatest of some numbers or dates |
| `year(date)` | The date's year |
| `contains(column, "words")` | Whether the cell holds the words, in capitals or not |
| `missing(x)` | Whether the value is blank |
| `coalesce(a, b, ...)` | The first value that is not blank |
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import product

import numpy as np
import pandas as pd

from graftwise.errors import InputError, suggestion
from graftwise.formulas.spans import hull, unbounded_where
from graftwise.formulas.values import OF_A_NUMBER, Value, aligned, choose, tidy
from graftwise.tables.bounds import Span
from graftwise.tables.levels import codes_of

_ARITHMETIC: dict[str, np.ufunc] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mult": np.multiply,
    "Div": np.divide,
    "Pow": np.power,
}
_ORDERINGS: dict[str, np.ufunc] = {
    "Lt": np.less,
    "LtE": np.less_equal,
    "Gt": np.greater,
    "GtE": np.greater_equal,
}


def apply(name: str, values: list[Value], keywords: Sequence[str], strict: bool) -> Value:
    """The result of a `Node`'s operation, for which a bound counts as its stand-in."""
    match name, values:
        case "Not", [own]:
            return Value("condition", 1 - own.truth())
        case "USub" | "UAdd", [own]:
            return Value("number", (-1 if name == "USub" else 1) * own.numbers())
        case "And" | "Or", _:
            truths = np.array([value.truth() for value in values])
            return Value("condition", truths.max(axis=0) if name == "Or" else truths.min(axis=0))
        case "If", [test, then, otherwise]:
            chosen = choose((truth := test.truth()) == 1, then, otherwise)
            return replace(chosen, data=chosen.data + 0 * truth)
        case "Eq" | "NotEq" | "In" | "NotIn", [own, *listed]:
            if not listed:
                raise InputError("the list is empty.", "Put its values between the brackets.")
            among = np.max([_compared(own, np.equal, other, strict) for other in listed], axis=0)
            return Value("condition", among if name in ("Eq", "In") else 1 - among)
        case _, [a, b] if name in _ORDERINGS:
            return Value("condition", _compared(a, _ORDERINGS[name], b, strict))
        case _, [a, b] if name in _ARITHMETIC:
            return _arithmetic(a, name, b)
    return _call(name, values, keywords)


def _compared(left: Value, relation: np.ufunc, right: Value, strict: bool) -> np.ndarray:
    a, b = aligned(left, right, relation is not np.equal, strict)
    return np.where(np.isnan(a) | np.isnan(b), np.nan, relation(a, b))


def _arithmetic(a: Value, name: str, b: Value) -> Value:
    if name == "Sub" and "date" in (a.kind, b.kind) and b.kind != "number":
        return Value("number", (a.days() - b.days()).round(8))
    if a.kind == "date" and name in ("Add", "Sub"):
        return Value("date", _ARITHMETIC[name](a.data, b.numbers()))
    first, second = a.numbers(), b.numbers()
    # NaN to the power 0 would be 1.
    return Value("number", tidy(_ARITHMETIC[name](first, second)) + 0 * first + 0 * second)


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


def _call(name: str, values: list[Value], keywords: Sequence[str]) -> Value:
    if len(set(keywords)) < len(keywords):
        raise InputError("an input is named twice.", "Remove one.")
    if name not in OF_A_NUMBER and name not in _OTHERS:
        return _published(name, values, keywords)
    count = _OTHERS[name][0] if name in _OTHERS else 1
    if keywords or (len(values) != count if count else len(values) < 2):
        takes = ("two or more values", "one value", "two values")[count]
        raise InputError(f"{name}() takes {takes}, without names.", "Write == to compare.")
    if name in _OTHERS:
        return _OTHERS[name][1](values)
    return Value("number", tidy(OF_A_NUMBER[name](values[0].numbers())))


def _published(name: str, values: list[Value], keywords: Sequence[str]) -> Value:
    from graftwise.scores import SCORES

    if name not in SCORES:
        known = [*OF_A_NUMBER, *_OTHERS, *SCORES]
        raise InputError(f"there is no function {name}().", suggestion(name, known))
    if not keywords or len(keywords) < len(values):
        raise InputError(f"name each input of {name}(), as in bilirubin_mg_dl = bili.")
    score, named = SCORES[name], dict(zip(keywords, values, strict=True))
    given = pd.DataFrame({keyword: value.column() for keyword, value in named.items()})
    for keyword, value in named.items():
        if codes := codes_of(value.levels):  # for labels that the score does not know
            labels = pd.Series(list(value.levels), dtype=object)
            if np.isnan(score.input_for(keyword).read(keyword, labels)[0]).any():
                given[keyword] = replace(value, levels=codes).column()
    scores, _ = score.explain(**given)
    found, spans = Value.of(scores), {}
    for keyword, value in named.items():
        if value.span and value.kind == "number":
            spans[keyword] = (value.span, score.input_for(keyword).limits(keyword))
    if not spans or found.kind != "number":
        return found
    tried = scores_at_ends(lambda frame: score.explain(**frame), given, scores, spans)
    reach = hull(*tried.to_numpy(float).T)
    ends = np.array([found.data, found.data])
    ends[:, tried.index] = unbounded_where(np.isnan(reach.low), reach)
    return found.spanning(Span(*ends))


def scores_at_ends(
    explain: Callable[[pd.DataFrame], tuple[pd.Series, pd.Series]],
    given: pd.DataFrame,
    scores: pd.Series,
    bounds: Mapping[str, tuple[Span, tuple[float, float]]],
) -> pd.DataFrame:
    """For the rows whose published score rests on a bound: it, and that at each mix of the ends.

    `bounds` has the span of each such column of `given`, and the limits that the score sets it.
    """
    rows = np.flatnonzero(scores.notna() & np.any([s.wide for s, _ in bounds.values()], axis=0))
    ends = [s.within(*limits).where(s.wide, s.low).take(rows) for s, limits in bounds.values()]
    own, tried = given.iloc[rows], [scores.iloc[rows]]
    for corner in product(*ends):
        try:
            tried.append(explain(own.assign(**dict(zip(bounds, corner, strict=True))))[0])
        except InputError:  # so many far ends can look like another unit
            tried.append(pd.Series(np.nan, own.index))
    return pd.concat(tried, axis=1)
