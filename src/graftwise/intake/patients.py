"""Which rows are one patient: by an identifier, or else by agreeing beyond chance."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise._words import counted
from graftwise.errors import InputError, Message, Setting, listing
from graftwise.intake.agreement import CodedRows, shuffled, sizes, within
from graftwise.intake.decisions import PATIENT, Decision, Kind, TableEvidence
from graftwise.intake.exclusions import inputs_of
from graftwise.intake.identifiers import (
    IdentifierKind,
    apparent_kind,
    identifier_kind,
    is_patient,
    vouched_for,
)
from graftwise.intake.reading import sources
from graftwise.intake.rows import StudyRows
from graftwise.intake.similar_rows import similar_rows
from graftwise.questions import Answer, Question
from graftwise.tables.levels import identifier_keys


@dataclass(frozen=True)
class Grouping:
    patients: Ints | None  # None when every row is a patient
    column: str | None = None
    decision: Decision | None = None  # if any rows are held out together


@dataclass(frozen=True)
class Patients:
    """Who is who in a table."""

    identifiers: list[str]  # every column that names people
    codes: Ints  # a patient for each row of the table; -1 where the identifier is blank
    column: str | None = None  # the identifier that gives them
    question: Question | None = None

    def grouping(self, rows: StudyRows) -> Grouping:
        """For the rows that are analysed."""
        codes, name = self.codes[rows.positions], self.column
        if len(blank := rows.numbers[codes < 0]):
            raise InputError(
                f'"{name}" says which rows are one patient, but '
                f"{counted(len(blank), 'were left blank', 'row')} (first: row {blank[0]}).",
                Message(
                    "Fill them in, so that no patient is both trained and tested on. If a blank "
                    "means the patient of the row above, add ",
                    Setting(("data", "fill_down"), name),
                    ".",
                ),
                column=name,
                row=blank[0],
            )
        codes = pd.factorize(codes)[0]
        counts = sizes(codes)
        if len(counts) == len(codes):
            return Grouping(None, name)
        if name:
            evidence = TableEvidence(count=len(counts), total=len(codes))
            return Grouping(codes, name, Decision(Kind.GROUPED, name, evidence, Setting(PATIENT)))
        evidence = TableEvidence(count=int(counts[counts > 1].sum()))
        apart = Setting(("data", "group_similar"), False)
        return Grouping(codes, None, Decision(Kind.SIMILAR, None, evidence, apart))


def find_patients(
    rows: StudyRows, y: Floats, left_out: dict[str, Decision], used: Collection[str] = ()
) -> Patients:
    """`y` is 1, 0 or NaN for each row. A `used` column is an identifier only by its name."""
    order = shuffled(rows.frame, y)
    rows, y = replace(rows, positions=rows.positions[order]), y[order]
    table, settings = rows.table, rows.settings
    # What defines the outcome shares it, as a patient's rows do, so there only the name can tell.
    outcome = sources(inputs_of(settings.outcome, table), table, settings)
    names = [name for name in table.records if name not in outcome or is_patient(name)]
    frame = pd.DataFrame({name: as_numbers(rows.frame[name]) for name in names})
    coded, kinds = CodedRows.of(frame), {}
    for name in names:
        measured = name in used and not is_patient(name)
        if measured or name == settings.data.centre or vouched_for(name, settings):
            continue
        why = left_out[name].kind if name in left_out else None
        later = why in (Kind.KNOWN_LATER, Kind.DERIVED_FROM_LATER, Kind.RECORDED_WITH_LATER)
        kind = identifier_kind(frame[name], coded, np.full(len(y), np.nan) if later else y)
        stated = settings.column(name).known_at_prediction is False
        if kind is not None and (not later or stated or is_patient(name)):
            kinds[name] = kind

    column, question = settings.data.patient, None
    if not column:
        column, question = _surest(rows, kinds)
    codes = _codes(rows, column) if column else np.arange(len(y))
    repeats = len(sizes(codes)) < (codes >= 0).sum()
    for name in [name for name in kinds if repeats and name != column]:
        # A rare diagnosis can pass for an identifier, until patients are seen to share it.
        own = pd.factorize(frame[name])[0]
        if len(sizes(within(own, codes))) > own.max() + 1 and apparent_kind(frame[name]) is None:
            del kinds[name]
    sure = repeats and (settings.data.patient or kinds[column or ""] > IdentifierKind.OTHER)
    if column and column != settings.data.patient and (codes < 0).any():
        # Gaps are refused only in what is plainly the patient's identifier, and is not dropped.
        plain = kinds[column] is IdentifierKind.PATIENT and settings.data.offers(column)
        if not plain:
            codes, sure = pd.factorize(np.where(codes < 0, -1 - np.arange(len(y)), codes))[0], False
    if settings.data.group_similar and not sure and (codes >= 0).all():
        values = coded.only(set(names) - {*kinds, column})
        typed = [n for n in values.names if table.records[n].type in ("number", "category")]
        predictors = [name for name in typed if name not in left_out]
        similar = similar_rows(values, y, predictors, codes)
        if similar.max() < codes.max():
            column, codes = None, similar
    everyone = np.full(len(table.frame), -1)
    everyone[rows.positions] = codes
    return Patients(list(kinds), everyone, column, question)


def as_numbers(text: pd.Series) -> pd.Series:
    """A column that the study does not use is left as text, though it may hold numbers."""
    if text.dtype.kind in "fM":
        return text
    codes, values = pd.factorize(text)
    try:
        numbers = np.append(np.asarray(values, dtype=object).astype(float), np.nan)
    except (TypeError, ValueError):
        return text
    exact = np.nanmax(np.abs(numbers), initial=0) < 1e15
    return pd.Series(numbers[codes], text.index, name=text.name) if exact else text


def _codes(rows: StudyRows, name: str) -> Ints:
    """A number for each distinct identifier, however it is cased or padded; -1 for a blank."""
    keys = identifier_keys(rows.table.text(name).iloc[rows.positions])
    return pd.factorize(keys.where(keys != ""))[0]


def _surest(
    rows: StudyRows, kinds: dict[str, IdentifierKind]
) -> tuple[str | None, Question | None]:
    """The surest identifier that repeats, and a question if it has a rival."""
    has_number = any(kind > IdentifierKind.PERSONAL for kind in kinds.values())
    repeating = {}
    for name, kind in kinds.items():
        if kind is IdentifierKind.PERSONAL and (has_number or not is_patient(name)):
            continue
        codes = _codes(rows, name)
        if len(sizes(codes)) < (codes >= 0).sum():
            repeating[name] = codes
    if not repeating:
        return None, None
    surest = max(kinds[name] for name in repeating)
    counts = {name: len(sizes(own)) for name, own in repeating.items() if kinds[name] == surest}
    widest = min(counts, key=lambda name: (counts[name], name))
    # Admissions lie within patients, so to group by the patient keeps them together too.
    whole = repeating[widest]
    if all(len(sizes(within(repeating[name], whole))) <= counts[name] for name in counts):
        return widest, None
    answers = tuple(
        Answer(f'"{name}" ({count:,} of them)', (Setting(PATIENT, name),))
        for name, count in sorted(counts.items(), key=lambda item: item[0] != widest)
    )
    evidence = f"{listing(list(counts))} each repeat, but they group the rows differently."
    return widest, Question("patient", "Which column names the patient?", evidence, answers)
