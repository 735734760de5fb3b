"""Columns that name people. They are never predictors, and their values stay private."""

import re
from enum import IntEnum

import numpy as np
import pandas as pd

from graftwise._paths import data_file
from graftwise._types import Floats, Ints
from graftwise.intake.agreement import (
    CodedRows,
    at_most,
    company,
    paired,
    share_outcome,
    sizes,
    surely_steady,
)
from graftwise.intake.vocabulary import mentions, words_of
from graftwise.settings.study import Settings

WORDS = data_file("intake/identifier_words.toml")
FEWEST = 15  # with fewer distinct values, a code names a centre or a ward


def _pattern(template: str) -> re.Pattern[str]:
    return re.compile(template.format(**{k: f"(?:{'|'.join(own)})" for k, own in WORDS.items()}))


_PATIENT = _pattern("{person}{number}?|{number}{person}|{chart}{number}|{patient}")
_PATIENTS_NAME = _pattern("(?:{person}|pt|full)?s?name")
_OTHER = _pattern(r"{episode}{number}|{other}\d*")
_PERSONAL = _pattern("(?:{person}|{named})?s?name|(?:{person}|home)?{contact}{number}?")
_FOREIGN_NAME = _pattern("{person}?{name}+{person}?")
_CODE = re.compile(r"(?=(?:\D*\d){3})[\w/#-]+")  # such as P0017, but not K70.3


class IdentifierKind(IntEnum):
    """The greater, the surer that a repeated value is the same patient."""

    PERSONAL = 0  # a name, an address or a code that several patients may share
    OTHER = 1
    BY_VALUES = 2  # its rows agree as one patient's do
    PATIENT = 3


def _joined(name: str) -> str:
    return "".join(words_of(name))


def is_label(name: str) -> bool:
    """Whether the name says that its numbers are labels, as in centre_id."""
    words = words_of(name)
    return len(words) > 1 and words[-1] == "id"


def is_patient(name: str) -> bool:
    """Whether the name says that it identifies the patient, as mrn does."""
    return bool(_PATIENT.fullmatch(_joined(name)) or _PATIENTS_NAME.fullmatch(_joined(name)))


def vouched_for(name: str, settings: Settings) -> bool:
    """Whether the study says that a column is a predictor, and so no identifier."""
    own = settings.column(name)
    typed = own.levels or own.type in ("number", "category")
    return bool(own.known_at_prediction or own.required or typed)


def identifier_kind(column: pd.Series, table: CodedRows, y: Floats) -> IdentifierKind | None:
    """What sort of identifier a column is, if any. `table` has the columns that may bear it out."""
    name, known = str(column.name), column.dropna()
    values, joined = np.asarray(known.unique()), _joined(name)
    numeric, distinct = column.dtype.kind == "f", len(values)
    personal = distinct > 2 and bool(
        _PERSONAL.fullmatch(joined) or (not numeric and _FOREIGN_NAME.fullmatch(joined))
    )
    if column.dtype.kind == "M" or distinct < FEWEST or (numeric and (values % 1 != 0).any()):
        return IdentifierKind.PERSONAL if personal else None
    if _PATIENT.fullmatch(joined):
        return IdentifierKind.PATIENT
    named = bool(_OTHER.fullmatch(joined) or set(WORDS["id"]) & set(words_of(name)))
    if numeric:
        digits = len(str(int(values.min()))), len(str(int(values.max())))
        uneven, numbering = (values % 10 != 0).mean() > 0.5, np.ptp(values) < 1.5 * distinct
        coded = uneven and digits[0] == digits[1] >= 6
        label = numbering or (uneven and digits[0] >= 5)
        serial = numbering and distinct >= 0.95 * len(known)
    else:
        coded, label, serial = all(_CODE.fullmatch(str(v)) for v in values), True, False
    shared = mentions(name, WORDS["shared"])
    if named or personal or label:
        groups = pd.factorize(column, sort=True)[0]
        if are_patients(name, groups, table, y):
            return IdentifierKind.BY_VALUES
    if not personal and (named or coded or serial) and 3 * distinct >= len(known):
        return IdentifierKind.PERSONAL if shared else IdentifierKind.OTHER
    return IdentifierKind.PERSONAL if personal or (coded and 10 * distinct >= len(known)) else None


def apparent_kind(column: pd.Series) -> IdentifierKind | None:
    """By the column's name and the form of its values, with no help from other columns."""
    return identifier_kind(column, CodedRows.of(pd.DataFrame()), np.full(len(column), np.nan))


def are_patients(name: str, groups: Ints, table: CodedRows, y: Floats) -> bool:
    """Whether the groups of rows that a column makes, numbered in order, agree as patients do.

    They do if they share the outcome. They do if they share traits that the groups next in order
    do not, since an age would also settle an age band. The larger the groups, the more traits it
    takes, since a centre has traits of its own.
    """
    pairs, counts = paired(groups), sizes(groups)
    if not len(pairs[0]) or counts.max() > 0.1 * counts.sum():
        return False
    if share_outcome(y, pairs):
        return True
    if mentions(name, WORDS["shared"]) or not table.names:
        return False
    first, second = at_most(pairs)
    some = np.zeros(len(counts) + 1, np.int64)
    some[groups] = np.arange(len(groups))  # a row of each group
    alike, known = table.agreement((first, some[(groups[first] + 1) % len(counts)]))
    chance = np.clip(alike / np.maximum(known, 1), table.chance, 1 - 1e-9)
    traits = surely_steady(*table.agreement((first, second)), chance) & (chance < 0.8)
    traits &= np.array(table.names) != name
    for j in np.flatnonzero(traits & table.measured):  # nor does the same thing in another unit
        ranks = table.codes[first, j]
        traits[j] = abs(np.corrcoef(ranks[ranks >= 0], groups[first][ranks >= 0])[0, 1]) < 0.9
    measures = (traits & table.measured).sum()
    if company(groups) <= 8:
        return bool(measures or (traits.sum() >= 3 and len(counts) >= 50))
    return bool(measures and traits.sum() >= max(4, 0.4 * len(traits)) and len(counts) >= 50)
