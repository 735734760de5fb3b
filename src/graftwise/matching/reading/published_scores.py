"""The published scores' inputs, found in the two files by their keywords."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from graftwise.errors import InputError
from graftwise.formulas import parse, with_span
from graftwise.matching.policies.allocation import Texts
from graftwise.matching.reading.people_file import Sheet
from graftwise.scores import SCORES, Input
from graftwise.scores.reading import Measure, Number
from graftwise.tables import ColumnOptions
from graftwise.tables.bounds import Span

SHOWN = {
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
_INPUTS = [item for score in ("meld", *SHOWN) for item in SCORES[score].inputs]


class Ranged(NamedTuple):
    """A column, and all that each row could be if some rest on bounds such as <20."""

    values: pd.Series
    span: Span | None = None


def published_score(name: str, inputs: Mapping[str, Ranged]) -> tuple[Ranged, Texts]:
    """A score from its keywords, and why it is missing where it is."""
    given = {keyword: own.values.reset_index(drop=True) for keyword, own in inputs.items()}
    (values, notes), span = SCORES[name].explain(**given), None
    if spans := {keyword: own.span for keyword, own in inputs.items() if own.span}:
        call = parse(f"{name}({', '.join(f'{k} = {k}' for k in given)})", name, given)
        span = with_span(call, pd.DataFrame(given), False, spans)[1]
    return Ranged(values, span), notes.to_numpy(object)


def in_either_file(item: Input) -> bool:
    return item.name in _OF_THE_GRAFT


def column_for(item: Input, sheet: Sheet) -> tuple[str, str] | None:
    """A keyword of the input, and its column."""
    if in_either_file(item) or item.of_donor == sheet.of_donors:
        for keyword in item.keywords:
            if name := sheet.find(keyword) or sheet.find(f"expected_{keyword}"):
                _check_unit(item, keyword, name, sheet)
                return keyword, name
    return None


def score_columns(sheet: Sheet) -> Iterator[tuple[str, ColumnOptions]]:
    for item in {id(item): item for item in _INPUTS}.values():
        if found := column_for(item, sheet):
            yield found[1], ColumnOptions(type="number" if isinstance(item, Number) else "category")


def _check_unit(item: Input, keyword: str, name: str, sheet: Sheet) -> None:
    stated = sheet.table.records[name].unit
    if isinstance(item, Measure) and item.contradicts(keyword, stated):
        raise InputError(
            f'In {sheet.title}, "{name}" is given in {stated}, but its name means '
            f"{item.units[keyword]}. Rename it or convert it."
        )
