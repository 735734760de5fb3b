"""A published formula with its inputs: reading, refusing and shaping are done here, once."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_hashable, is_list_like

from graftwise._types import Bools, Floats, Texts
from graftwise.errors import InputError, listing, suggestion
from graftwise.scores.reading import Input, no_texts


class Values:
    """What a formula receives: for each input's name, a number for each usable row."""

    def __init__(self, columns: Mapping[str, Floats], rows: Bools) -> None:
        self._columns, self._rows = columns, rows

    def __getattr__(self, name: str) -> Floats:
        return self._columns[name][self._rows]


class Exclusion(NamedTuple):
    """Rows that get no score although each input is sound. A `fault` is the data's."""

    applies: Callable[[Values], Bools]
    reason: str
    fault: bool = False


@dataclass(frozen=True)
class Score:
    """A published score. Call it with a value or a column for each input, by keyword.

    Single values give a single score, lists and arrays give an array, and Series give a Series with
    their index, which they must share. A single value beside columns applies to every row.

    A blank gives a missing score: NaN, or None where the result is a word or yes/no. So does a cell
    that is unreadable or impossible, whereas such a single value raises `InputError`. Text such as
    `<0.3` or `1,5` is unreadable here, so read a file with `read_table` first.

    Attributes:
        key: Its name in `graftwise.scores`, in `SCORES` and in formulas.
        label: Its name in a report.
        source: Where it was published.
        inputs: What it needs.

    Examples:
        >>> from graftwise import scores
        >>> scores.d_meld(donor_age=[40, 64], meld=25).tolist()
        [1000.0, 1600.0]
    """

    key: str
    label: str
    source: str
    inputs: tuple[Input, ...] = field(repr=False)
    formula: Callable[[Values], Any] = field(repr=False)
    exclusions: tuple[Exclusion, ...] = field(default=(), repr=False)
    whole: bool = False
    levels: tuple[str, ...] | tuple[bool, ...] = ()  # if any, the formula gives a position here
    positional: bool = field(default=False, repr=False)

    def __call__(self, *ordered: Any, **inputs: Any) -> Any:
        if ordered:
            names = [item.name for item in self.inputs][: len(ordered)]
            if not self.positional or len(names) < len(ordered) or set(names) & set(inputs):
                raise InputError(f"{self.key}: give each input once, by its keyword.")
            inputs |= dict(zip(names, ordered, strict=True))
        return self._run(inputs, strict=True)[0]

    def explain(self, **inputs: Any) -> tuple[Any, Any]:
        """Compute the score, and say why it is missing wherever it is.

        Args:
            **inputs: As for calling the score. A bad single value gives a reason, not an error.

        Returns:
            The scores and the reasons. A reason is "" where there is a score.
        """
        return self._run(inputs, strict=False)

    def input_for(self, keyword: str) -> Input:
        """The input that a keyword supplies."""
        for item in self.inputs:
            if keyword in item.keywords:
                return item
        cause = f'{self.key} has no input "{keyword}".'
        raise InputError(cause, nearest_keyword(keyword, self.inputs))

    def _run(self, given: Mapping[str, Any], strict: bool) -> tuple[Any, Any]:
        keywords = self._keywords(given)
        columns = {key: _column(key, value) for key, value in given.items() if is_list_like(value)}
        size, index = _extent(columns, given)
        reasons, read = no_texts(size), {}
        for item in self.inputs:
            if (keyword := keywords.get(item.name)) is None:
                read[item.name] = np.full(size, np.nan)
                continue
            cells = columns[keyword] if keyword in columns else _cell(given[keyword])
            values, faults = item.read(keyword, cells)
            if strict and keyword not in columns and faults[0]:
                raise InputError(f"{faults[0]}.")
            if not item.optional:
                faults[np.isnan(values) & (faults == "")] = f"{keyword} is missing"
            read[item.name] = np.broadcast_to(values, size)
            _add(reasons, np.broadcast_to(faults, size))
        for applies, reason, fault in self.exclusions:
            usable = reasons == ""
            excluded = np.flatnonzero(usable)[applies(Values(read, usable))]
            if strict and fault and excluded.size and not columns:
                raise InputError(f"{self.key}: {reason}.")
            reasons[excluded] = reason
        result = self._compute(read, reasons == "")
        if not columns:
            value = result.item()
            return (int(value) if self.whole and not np.isnan(value) else value), reasons[0]
        if index is None:
            return result, reasons
        dtype = "boolean" if self.levels == (False, True) else result.dtype
        return (
            pd.Series(result, index, dtype, name=self.key),
            pd.Series(reasons, index, object, name=f"{self.key}_note"),
        )

    def _compute(self, read: Mapping[str, Floats], usable: Bools) -> Any:
        computed = self.formula(Values(read, usable))
        if self.levels:
            words = np.full(usable.size, None, dtype=object)
            words[usable] = np.array(self.levels, dtype=object)[computed.astype(int)]
            return words
        numbers = np.full(usable.size, np.nan)
        numbers[usable] = computed
        return numbers

    def _keywords(self, given: Mapping[str, Any]) -> dict[str, str]:
        """The keyword under which each input was given."""
        found = {}
        for keyword in given:
            item = self.input_for(keyword)
            if item.name in found:
                twice = [own for own in item.keywords if own in given]
                raise InputError(f"{self.key}: give only one of {listing(twice)}.")
            found[item.name] = keyword
        if lacking := [i for i in self.inputs if i.name not in found and not i.optional]:
            wants = "; ".join(map(either, lacking))
            raise InputError(
                f"{self.key} also needs {wants}.",
                "Nothing is assumed: give a column, or one value for everyone.",
            )
        return found


def published(
    label: str, source: str, *inputs: Input, **options: Any
) -> Callable[[Callable[[Values], Any]], Score]:
    """Make a `Score` of a formula, under the formula's name."""
    return lambda formula: Score(formula.__name__, label, source, inputs, formula, **options)


def either(item: Input) -> str:
    """An input's keywords, for a message."""
    return " or ".join(item.keywords)


def nearest_keyword(keyword: str, inputs: Collection[Input]) -> str:
    """The mend for a keyword that none of these inputs has."""
    if same := next((item for item in inputs if item.name == keyword), None):
        return f"Name its unit: {either(same)}."
    return suggestion(keyword, (known for item in inputs for known in item.keywords))


def half_up(values: Floats) -> Floats:
    """Round as allocation policy does; NumPy would send 12.5 to 12."""
    return np.floor(np.round(values, 9) + 0.5)


def _cell(value: Any) -> pd.Series:
    return pd.Series([value[()] if isinstance(value, np.ndarray) else value])


def _column(keyword: str, value: Any) -> pd.Series:
    if getattr(value, "ndim", 1) == 1 and not isinstance(value, Mapping | set | frozenset):
        cells = pd.Series(value)
        if cells.dtype != object or all(map(is_hashable, cells)):
            return cells
    raise InputError(f"{keyword}: give one value, or one column of values.")


def _extent(columns: Mapping[str, pd.Series], given: Mapping[str, Any]) -> tuple[int, Any]:
    """The number of rows, and the index if any input has one."""
    sizes = {keyword: len(cells) for keyword, cells in columns.items()}
    if len(set(sizes.values())) > 1:
        counts = ", ".join(f"{keyword} has {size}" for keyword, size in sizes.items())
        raise InputError(f"The columns must have the same number of rows, but {counts}.")
    indexes = {k: value.index for k, value in given.items() if isinstance(value, pd.Series)}
    first = next(iter(indexes), "")
    for keyword, index in indexes.items():
        if not index.equals(indexes[first]):
            raise InputError(
                f"{first} and {keyword} have different indexes, so their rows may be different "
                "patients.",
                "Join them into one table first.",
            )
    return next(iter(sizes.values()), 1), indexes.get(first)


def _add(reasons: Texts, more: Texts) -> None:
    rows = np.flatnonzero(more != "")
    reasons[rows] = [
        f"{a}; {b}" if a else b for a, b in zip(reasons[rows], more[rows], strict=True)
    ]
