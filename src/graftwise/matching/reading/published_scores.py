"""The published scores' inputs, found in the two files by their keywords."""

from collections.abc import Iterator, Mapping

import pandas as pd

from graftwise._types import Texts
from graftwise.formulas import parse, with_span
from graftwise.matching.reading.people_file import Bounded, PeopleFile
from graftwise.scores import SCORES, Input
from graftwise.scores.reading import Measure, Number
from graftwise.tables import ColumnOptions

SCORE_LABELS = {
    "meld_na": "MELD-Na",
    "meld_3": "MELD 3.0",
    "d_meld": "D-MELD",
    "dri": "DRI",
    "et_dri": "ET-DRI",
    "p_soft": "P-SOFT",
    "soft": "SOFT",
    "bar": "BAR",
    "bsa_ratio": "Size ratio",
    "size_match": "Size",
}
_OF_THE_GRAFT = ("split", "share", "rescue", "national_allocation", "cold_ischaemia")
_INPUTS = dict.fromkeys(item for score in ("meld", *SCORE_LABELS) for item in SCORES[score].inputs)


def published_score(name: str, inputs: Mapping[str, Bounded]) -> tuple[Bounded, Texts]:
    """A score from its keywords, and why it is missing where it is."""
    given = {keyword: own.values.reset_index(drop=True) for keyword, own in inputs.items()}
    (values, notes), span = SCORES[name].explain(**given), None
    if spans := {keyword: own.span for keyword, own in inputs.items() if own.span}:
        call = parse(f"{name}({', '.join(f'{k} = {k}' for k in given)})", name, given)
        span = with_span(call, pd.DataFrame(given), False, spans)[1]
    return Bounded(values, span), notes.to_numpy(object)


def in_either_file(item: Input) -> bool:
    """Whether it is a fact about the graft, which either file may give."""
    return item.name in _OF_THE_GRAFT


def column_for(item: Input, file: PeopleFile) -> tuple[str, str] | None:
    """A keyword of the input, and its column."""
    if in_either_file(item) or item.of_donor == file.of_donors:
        for keyword in item.keywords:
            if name := file.find(keyword) or file.find(f"expected_{keyword}"):
                stated = file.table.records[name].unit
                if isinstance(item, Measure) and item.contradicts(keyword, stated):
                    raise file.error(
                        f'In {file.title}, "{name}" is given in {stated}, but its name means '
                        f"{item.units[keyword]}.",
                        "Rename it or convert it.",
                        column=name,
                    )
                return keyword, name
    return None


def score_columns(file: PeopleFile) -> Iterator[tuple[str, ColumnOptions]]:
    """How to type each column that is an input of a score."""
    for item in _INPUTS:
        if found := column_for(item, file):
            yield found[1], ColumnOptions(type="number" if isinstance(item, Number) else "category")
