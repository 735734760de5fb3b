"""Columns that name patients: never predictors, but they keep a patient's rows together."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.errors import InputError, Message, Setting, listing
from graftwise.intake.decisions import PATIENT, Decision, Kind, TableEvidence
from graftwise.settings.study import Settings
from graftwise.splits import row_keys
from graftwise.tables.levels import identifier_keys

_NUMBER = "(?:id|no|nr|num|number|code|key|identifier|ref)"
_PERSON = "(?:patient|pat|subject|subj|participant|person|recipient|child)"
_PATIENT = re.compile(
    rf"{_PERSON}{_NUMBER}?|{_NUMBER}{_PERSON}|(?:pt|study|record|chart|nhs|hospital){_NUMBER}"
    r"|u?subjid|p?id|mrn|uhid|ssn|medicalrecord\w*"
)
_OTHER = re.compile(
    rf"(?:case|episode|encounter|admission|hadm|stay|visit|sample|specimen|row|serial|accession"
    rf"|registration){_NUMBER}|case|record|donor|index|rownames|unnamed\d*"
)
_PERSONAL = re.compile(
    rf"(?:{_PERSON}|pt|first|last|full|given|family|middle|sur|fore|doctor|surgeon|physician)?s?name"
    rf"|(?:{_PERSON}|home)?(?:initials|address|e?mail(?:address)?|(?:tele)?phone{_NUMBER}?"
    r"|postcode|zip(?:code)?)"
)
_CODE = re.compile(r"(?=(?:\D*\d){3})[\w/#-]+")  # such as P0017, but not K70.3
FEWEST = 15  # with fewer distinct values, a code names a centre or a ward


class IdentifierKind(IntEnum):
    """The greater, the surer that a repeated value is the same patient."""

    PERSONAL = 0  # two patients can share a name
    OTHER = 1
    PATIENT = 2


@dataclass(frozen=True)
class Grouping:
    patients: Ints | None  # None when every row is a patient
    column: str | None = None
    decision: Decision | None = None  # if any rows are held out together


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_label(name: str) -> bool:
    """Whether the name says that its numbers are labels, as in centre_id."""
    words = _words(name)
    return len(words) > 1 and words[-1] == "id"


def is_patient(name: str) -> bool:
    """Whether the name says that it identifies the patient, as mrn does."""
    return bool(_PATIENT.fullmatch("".join(_words(name)))) or _names_patient(name)


def find_identifiers(
    frame: pd.DataFrame, y: Floats, settings: Settings
) -> dict[str, IdentifierKind]:
    """The identifiers among these columns. A column that the study vouches for is not one."""
    found = {}
    for name in map(str, frame):
        own = settings.column(name)
        typed = own.levels or own.type in ("number", "category")
        if own.known_at_prediction or own.required or typed:
            continue
        if (kind := _identifier_kind(name, frame[name], y)) is not None:
            found[name] = kind
    return found


def _identifier_kind(name: str, column: pd.Series, y: Floats) -> IdentifierKind | None:
    """What sort of identifier a column is, by its name and its values; None if it is not one."""
    known, joined = column.dropna(), "".join(_words(name))
    numeric, distinct = column.dtype.kind == "f", known.nunique()
    if _PERSONAL.fullmatch(joined) and distinct > 2:
        return IdentifierKind.PERSONAL
    if column.dtype.kind == "M" or distinct < FEWEST or (numeric and (known % 1 != 0).any()):
        return None
    if _PATIENT.fullmatch(joined):
        return IdentifierKind.PATIENT
    named = _OTHER.fullmatch(joined) or {"id", "uid", "uuid", "mrn"} & set(_words(name))
    if named and 3 * distinct >= len(known):
        return IdentifierKind.OTHER
    values = np.asarray(known.unique())
    if numeric:
        long = len(str(int(values.min()))) == len(str(int(values.max()))) >= 6
        coded = long and (values % 10 != 0).mean() > 0.5 and 10 * distinct >= len(known)
        numbering = np.ptp(values) < 1.5 * distinct
        if coded or (numbering and distinct >= 0.95 * len(known)):
            return IdentifierKind.OTHER
        if not numbering:
            return None
    elif 10 * distinct >= len(known) and all(_CODE.fullmatch(str(v)) for v in values):
        return IdentifierKind.OTHER
    return IdentifierKind.OTHER if _shares_outcome(column, y) else None


def _shares_outcome(column: pd.Series, y: Floats) -> bool:
    """Whether rows with one value always have one outcome, as a patient's repeated rows do."""
    known = column.notna().to_numpy()
    column, y = column[known], y[known]
    groups = pd.Series(y).groupby(column.to_numpy(), observed=True).agg(["size", "mean"])
    sizes, rate = groups["size"].to_numpy(float), y.mean()
    if not groups["mean"].isin((0, 1)).all() or sizes.max() > 0.1 * len(y) or not 0 < rate < 1:
        return False
    chance = np.logaddexp(sizes * math.log(rate), sizes * math.log1p(-rate)).sum()
    return bool(chance < math.log(1e-6))


def _codes(cells: pd.Series) -> Ints:
    """A number for each distinct identifier, however it is cased or padded; -1 for a blank."""
    keys = identifier_keys(cells)
    return pd.factorize(keys.where(keys != ""))[0]


def group_by(cells: pd.Series, rows: Ints) -> Grouping:
    """Patients by the column of identifiers as written. `rows` are their places in the file."""
    codes, name = _codes(cells), str(cells.name)
    if (codes < 0).any():
        blank = rows[codes < 0]
        raise InputError(
            f'"{name}" says which rows are one patient, but it is blank in {len(blank)} rows '
            f"(first: row {blank[0]}).",
            "Fill them in, so that no patient is both trained and tested on.",
            column=name,
            row=blank[0],
        )
    if codes.max() + 1 == len(codes):
        return Grouping(None, name)
    evidence = TableEvidence(count=int(codes.max()) + 1, total=len(codes))
    return Grouping(codes, name, Decision(Kind.GROUPED, name, evidence, Setting(PATIENT)))


def find_grouping(identifiers: Iterable[tuple[pd.Series, IdentifierKind]], rows: Ints) -> Grouping:
    """Group by the surest identifier that repeats, or ask which to take."""
    found = [(cells, kind, _codes(cells)) for cells, kind in identifiers]
    has_number = any(kind > IdentifierKind.PERSONAL for _, kind, _ in found)
    repeating = [
        (cells, kind, codes)
        for cells, kind, codes in found
        if codes.max() + 1 < (codes >= 0).sum()
        and (kind > IdentifierKind.PERSONAL or (not has_number and _names_patient(str(cells.name))))
    ]
    if not repeating:
        return Grouping(None)
    surest = max(kind for _, kind, _ in repeating)
    rivals = [(cells, codes) for cells, kind, codes in repeating if kind == surest]
    if any((codes != rivals[0][1]).any() for _, codes in rivals):
        names = tuple(str(cells.name) for cells, _ in rivals)
        raise InputError(
            f"Several identifiers repeat: {listing(names)}.",
            Message("Name the patient's with ", Setting(PATIENT, choices=names), "."),
        )
    return group_by(rivals[0][0], rows)


def _names_patient(name: str) -> bool:
    return bool(re.fullmatch(rf"(?:{_PERSON}|pt|full)?s?name", "".join(_words(name))))


def group_copies(frame: pd.DataFrame) -> Grouping:
    """Keep identical rows together, where there are too many values for that to be chance."""
    codes = pd.factorize(row_keys(column for _, column in frame.items()))[0]
    if codes.max() + 1 == len(codes):
        return Grouping(None)
    chance = np.ones(len(codes))  # that another row has these values; shared blanks show nothing
    for _, column in frame.items():
        values = pd.factorize(column)[0] + 1
        chance *= np.where(values > 0, np.bincount(values)[values] / len(values), 1)
    # The square root allows for correlated columns, which make chance twins likelier.
    by_chance = np.sqrt(chance) * len(codes) > 0.5
    codes = pd.factorize(np.where(by_chance, -1 - np.arange(len(codes)), codes))[0]
    if not (copies := len(codes) - codes.max() - 1):
        return Grouping(None)
    evidence = TableEvidence(count=int(copies))
    return Grouping(codes, None, Decision(Kind.COPIES, None, evidence, Setting(PATIENT)))
