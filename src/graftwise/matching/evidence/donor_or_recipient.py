"""Whether a column is the donor's, the recipient's or the pair's, and how a new donor alters it."""

import re
from collections.abc import Callable, Iterable
from typing import Literal

import pandas as pd

from graftwise._records import Record
from graftwise._words import name_key
from graftwise.formulas import parse, with_span
from graftwise.modelfile.columns import Column
from graftwise.tables.settings import Values

Side = Literal["donor", "recipient", "pair"]
PAIR_SCORES = ("d_meld", "dri", "et_dri", "soft", "bar", "bsa_ratio", "size_match")
_COLD = re.compile(r"(?:donor|expected)?(?:coldisch.*|coldtime.*|cit(?:h|hours|min)?)")
_OF_BOTH = re.compile(r"donorrecipient.*|(?:size|weight|height)ratio|.*match(?:ed|es)?")


def is_cold_time(name: str) -> bool:
    return bool(_COLD.fullmatch(name_key(name)))


def pair_score(name: str) -> str | None:
    """The published score of the pair that a column is named after."""
    return next((score for score in PAIR_SCORES if name_key(score) == name_key(name)), None)


class ColumnSides(Record):
    """Whose each column is. Any that is not the donor's or the pair's is the recipient's."""

    donor: Values = ()
    """The donor's columns, beside those whose names start with `donor`."""
    pair: Values = ()
    """The columns that belong to the pair. Some need not be named: a derived column of both sides,
    cold ischaemia, `size_ratio`, a name that ends in `match`, and a published score of a pair, such
    as `d_meld`. Such a column never earns a place by its own effect.
    """

    def of(self, column: Column) -> Side:
        name, sources = column.name, {self.of(source) for source in column.inputs}
        if (len(sources) > 1 and name not in self.donor) or name in self.pair:
            return "pair"
        if name in self.donor:
            return "donor"
        if sources:
            return sources.pop()
        if is_cold_time(name) or pair_score(name) or _OF_BOTH.fullmatch(name_key(name)):
            return "pair"
        return "donor" if name_key(name).startswith("donor") else "recipient"

    def is_recomputed(self, column: Column) -> bool:
        """Whether its formula must be worked out again when the donor is changed for another.

        Cold time is not, and nor is anything made from dates: another donor's dates belong to
        another operation.
        """
        if is_cold_time(column.name) or any(c.type == "date" for c in column.family()):
            return False
        if self.of(column) == "donor" and any(self.of(c) != "donor" for c in column.inputs):
            return False
        return any(self.is_swapped(c) or self.is_recomputed(c) for c in column.inputs)

    def is_swapped(self, column: Column) -> bool:
        """Whether another donor brings their own value of it."""
        donors = self.of(column) == "donor" and column.type != "date"
        return donors and not self.is_recomputed(column)

    def mixes(self, column: Column) -> bool:
        """Whether it is a formula of both sides, through which an equation can interact."""
        return self.of(column) == "pair" and self.is_recomputed(column)

    def swapped(self, columns: Iterable[Column]) -> list[str]:
        """The donor's columns on which these depend."""
        roots = (root for column in columns for root in column.leaves(self.is_recomputed))
        return list(dict.fromkeys(root.name for root in roots if self.is_swapped(root)))

    def recomputed(self, column: Column, read: Callable[[Column], pd.Series]) -> pd.Series:
        """A column for made-up pairs. `read` gives for them each one that is not recomputed."""
        if not self.is_recomputed(column):
            return read(column)
        parts = {source.name: self.recomputed(source, read) for source in column.inputs}
        formula = parse(column.formula or "", f'The column "{column.name}"', parts)
        return with_span(formula, pd.DataFrame(parts), False, coded=column.coded_inputs)[0]
