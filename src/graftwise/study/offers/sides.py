"""Whose a column is: the donor's, the recipient's, or of the pair."""

import re
from typing import Literal

from graftwise._records import Record
from graftwise._words import name_key
from graftwise.study.portable.columns import Column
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


class Sides(Record):
    """The columns that a study names, beside those whose own names tell."""

    donor: Values = ()
    pair: Values = ()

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
