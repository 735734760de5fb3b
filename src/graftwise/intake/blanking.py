"""Make blank the codes for "missing" and the impossible values, before anything reads the table.

| In a column | What happens |
| --- | --- |
| Three or more of a usual code, such as 999, 88 or -1, far beyond the other values | Made blank. |
| A single 999 or -99 that is farther still, or a 9 among 0 and 1 | Made blank. |
| A value that a known test or scale cannot have, such as an albumin of 0 | Made blank. |
| Five or more of a code that could be real, such as 99 among ages | A question. |
| Five or more of 9 among grades, 1000000, or 0 far from the rest | A question. |
| Impossible values of many sizes, in over 2% of the rows | A question, as units may differ. |
| One INR of 9.9, a platelet count of 99, a ceiling such as MELD 40, a long tail | Kept. |

Where a test's unit is not stated, a value is possible if any unit that fits the column allows it.
To answer, list a value under the column's `missing` or its `real_values`.

The codes go into the model file, so `predict` and the calculator read them as blank too. Only usual
codes and 0 are stored or named, since any other value could be one patient's.
"""

# Each column is judged by its own values in all the table's rows, so the outcome plays no part.

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints
from graftwise._words import plain
from graftwise.clinical.scales import is_open_ended, match_scale, stops_at_100
from graftwise.errors import listing
from graftwise.formulas import parse
from graftwise.intake.centre import is_centre_name
from graftwise.intake.codes import CONVENTIONAL, LARGE_PILE, PILE, find_codes
from graftwise.intake.decisions import Decision, Kind, TableEvidence, column_setting
from graftwise.intake.identifiers import is_label, is_patient
from graftwise.intake.impossible import possible_range
from graftwise.intake.mixed_units import settle_units, written_codes
from graftwise.intake.reading import derived_afresh, in_use
from graftwise.questions import Answer, Question
from graftwise.settings.columns import ColumnSettings
from graftwise.settings.study import Settings
from graftwise.tables import ColumnRecord, Table, level_key

MOST_SLIPS = 0.02  # of a column; more impossible values may be another unit, or another quantity
MOST_ALIKE = 3  # columns that are asked about one by one for the same code


@dataclass
class _Found:
    """In one column."""

    codes: list[float] = field(default_factory=list)
    doubtful: list[float] = field(default_factory=list)
    limits: tuple[float, float] | None = None  # outside which other values are blank
    question: Question | None = None  # about those limits


def blank_codes(
    table: Table, settings: Settings, questions: list[Question], names: Iterable[str] | None = None
) -> tuple[Table, list[Decision]]:
    """The table with such values blank, and its derived columns made afresh.

    It looks at `names`, or else at every column in use. A value that is asked about is blank
    too, until the answer comes. Two units in one column are settled first.
    """
    names, read = in_use(table, settings) if names is None else list(names), table.records
    table = settle_units(table, settings, questions, names)
    decided: list[Decision] = []
    frame, records = table.frame.copy(deep=False), dict(table.records)
    piles: dict[float, dict[str, str]] = defaultdict(dict)  # by code and column, the evidence
    stated, by_formula = _events(table, settings), _tested(settings.derived.values(), table)
    for name in names:
        own, record = settings.column(name), records[name]
        if not _is_judged(name, record, settings):
            continue
        real = [*own.real_values, *stated[name] & CONVENTIONAL]
        values, hidden = _numbers(frame[name], record, own, real), written_codes(record, real)
        if (written := record.unconverted) is not None:
            values = np.where(np.isin(written, [*hidden.sure, *hidden.doubtful]), written, values)
        known = values[~np.isnan(values)]
        judge = _in_numbers if record.type == "number" else _in_levels
        found = judge(name, known, table, own)
        found.doubtful += sorted({*hidden.sure, *hidden.doubtful} - {*found.codes, *found.doubtful})
        # A formula that tests for a code may need it.
        found.doubtful += [code for code in found.codes if code in by_formula[name]]
        found.codes = sorted(set(found.codes) - by_formula[name])
        coded, asked = np.isin(values, found.codes), np.isin(values, found.doubtful)
        odd = _outside(values, found.limits) & ~coded & ~asked
        if not (blank := coded | asked | odd).any():
            continue
        for code in found.doubtful:
            piles[code][name] = _pile(code, known, values[~np.isnan(values) & ~blank])
        questions += filter(None, [found.question])
        decided += _decisions(name, found, coded, odd, table.rows)
        frame[name], records[name] = _without(frame[name], record, own, blank, found.codes)
    questions += [q for code, seen in sorted(piles.items()) for q in _questions(code, seen)]
    if all(records[name] is record for name, record in read.items()):
        return table, decided
    return derived_afresh(replace(table, frame=frame, records=records), settings), decided


def _is_judged(name: str, record: ColumnRecord, settings: Settings) -> bool:
    own, data = settings.column(name), settings.data
    names_something = name in (data.patient, data.centre, *data.order) or is_patient(name)
    names_something = names_something or is_label(name) or bool(is_centre_name(name))
    stated = own.real_values == "all" or own.levels or name in settings.derived
    return record.type in ("number", "category") and not (names_something or stated)


def _events(table: Table, settings: Settings) -> dict[str, set[float]]:
    """By column, the numbers that the study gives a meaning as outcomes."""
    outcome, later = settings.outcome, settings.follow_up
    texts = [outcome.condition, *outcome.competing_events.values()]
    texts += [later.event, *later.competing_events.values()] if later else []
    found = _tested(texts, table)
    if outcome.column:
        named = [outcome.event, *(value for grade in outcome.grades or () for value in grade)]
        found[outcome.column].update(map(_number, filter(None, named)))
    return found


def _tested(texts: Iterable[str | None], table: Table) -> dict[str, set[float]]:
    """By column, the numbers that these formulas test it for. Their signs are not told apart."""
    found: dict[str, set[float]] = defaultdict(set)
    for text in filter(None, texts):
        for test in parse(text, "A formula", table.records).tree.walk():
            if test.operation in ("Eq", "NotEq", "In", "NotIn"):
                numbers = {node.content for node in test.walk() if node.operation == "Number"}
                for side in (side for side in test.parts if side.operation == "Column"):
                    found[side.content] |= {sign * n for n in numbers for sign in (1, -1)}
    return found


def _number(level: object) -> float:
    return float(pd.to_numeric(level_key(level), errors="coerce"))


def _numbers(
    column: pd.Series, record: ColumnRecord, own: ColumnSettings, real: Collection[float]
) -> Floats:
    """The values to judge. The rest are NaN: words, bounds, and what the study has settled."""
    if record.type == "category":
        values = np.array([*map(_number, column.cat.categories), np.nan])[column.cat.codes]
    else:
        values = column.to_numpy(float)
    settled = np.isin(values if record.unconverted is None else record.unconverted, list(real))
    if record.span:
        settled |= record.span.wide
    if own.plausible:
        settled |= (values < own.plausible[0]) | (values > own.plausible[1])
    if own.negative_as_zero:
        settled |= values == 0
    return np.where(settled, np.nan, values)


def _outside(values: Floats, limits: tuple[float, float] | None) -> Bools:
    """An analyser may give a saturation of 100.1%, which is a true measurement."""
    low, high = limits or (-np.inf, np.inf)
    return (values < low) | (values > high + 0.005 * abs(high))


def _in_levels(name: str, known: Floats, table: Table, own: ColumnSettings) -> _Found:
    """Among levels in words, a number that looks like a code is one."""
    column = table.frame[name]
    words = sum(np.isnan(_number(level)) for level in column.dropna().unique())
    if not words:
        codes = find_codes(known)
        return _Found(codes.sure, codes.doubtful)
    numbers = np.unique(known).tolist()
    shaped = [n for n in numbers if n in CONVENTIONAL and (abs(n) >= 77 or words == 2)]
    return _Found(shaped if shaped == numbers else [n for n in shaped if abs(n) >= 999])


def _in_numbers(name: str, known: Floats, table: Table, own: ColumnSettings) -> _Found:
    limits = own.plausible or possible_range(name, known, table.records[name], own)
    low, high = limits or (-np.inf, np.inf)
    outside = _outside(known, limits)
    codes = find_codes(known[~outside], limits)
    found = _Found(codes.sure, codes.doubtful, limits)
    label, unit = own.label or table.records[name].label, own.unit or table.records[name].unit
    scale = match_scale(name, label, None)
    if (scale and scale.high == 100) or stops_at_100(name, label, unit):
        # A percentage can pile up far from the rest, as the PRA of the highly sensitised does.
        possible = [code for code in found.codes if 77 <= code < 100]
        found.codes = [code for code in found.codes if code not in possible]
        found.doubtful += possible
    if 0 in found.doubtful and is_open_ended(name, label):
        found.doubtful.remove(0)  # a stay, or an amount lost or given
    odd, counts = np.unique(known[outside], return_counts=True)
    shaped = np.isin(odd, [0, *CONVENTIONAL])
    for code, count in zip(odd[shaped].tolist(), counts[shaped], strict=True):
        # Zeros that are most of a column may be doses, and those next to 1 may start its scale.
        most = 0.05 if low == 1 and known[~outside].min() == 1 else 0.5
        if code == 0 and count >= max(most * len(known), LARGE_PILE):
            found.doubtful.append(code)
        elif count >= PILE or (abs(code) >= 99 and code.is_integer()):
            found.codes.append(code)
    slips = int(counts[~shaped].sum())
    if (~shaped).sum() >= LARGE_PILE and slips > MOST_SLIPS * len(known):
        found.question = _many_impossible(name, slips, (low, high))
    return found


def _decisions(
    name: str, found: _Found, coded: Bools, odd: Bools, rows: Ints
) -> Iterator[Decision]:
    limits = found.limits or (0, 0)
    if coded.any():
        impossible = found.limits and all(not limits[0] <= c <= limits[1] for c in found.codes)
        seen = TableEvidence(
            others=tuple(map(plain, found.codes)),
            count=int(coded.sum()),
            limits=limits if impossible else (0, 0),
        )
        keep = column_setting(name, "real_values", list(map(_tidy, found.codes)))
        yield Decision(Kind.MISSING_CODES, name, seen, keep)
    if odd.any() and not found.question:
        seen = TableEvidence(count=int(odd.sum()), row=int(rows[odd].min()), limits=limits)
        keep = column_setting(name, "real_values", "all")
        yield Decision(Kind.IMPOSSIBLE_VALUES, name, seen, keep)


def _tidy(code: float) -> float:
    return int(code) if code.is_integer() else code


def _without(
    column: pd.Series, record: ColumnRecord, own: ColumnSettings, blank: Bools, codes: list[float]
) -> tuple[pd.Series, ColumnRecord]:
    """As the column would have been read with these cells listed as missing."""
    if record.type == "category":
        kept = column.cat.remove_categories(column[blank].unique())
    else:
        kept = column.mask(blank, 0.0 if own.negative_as_zero else np.nan)
    return kept, replace(
        record,
        missing=record.missing + int(kept[blank].isna().sum()),
        notes=(*record.notes, "Codes for a blank, or impossible values, were read as missing."),
        span=record.span and record.span.where(~blank, kept.to_numpy()),
        missing_codes=(*record.missing_codes, *map(plain, codes)),
    )


def _pile(code: float, known: Floats, others: Floats) -> str:
    rows = f"in {int((known == code).sum()):,} rows"
    if not len(others):
        return rows
    low, high = (plain(float(f"{end:.4g}")) for end in (others.min(), others.max()))
    among = ", far more than have any value near it" if others.min() < code < others.max() else ""
    return f"{rows}{among}; the other values run from {low} to {high}"


def _questions(code: float, piles: dict[str, str]) -> Iterator[Question]:
    """One for each column, unless many have the same code."""
    for names in [list(piles)] if len(piles) > MOST_ALIKE else ([name] for name in piles):
        answers = [
            Answer(label, tuple(column_setting(name, key, [_tidy(code)]) for name in names))
            for label, key in (("It means missing", "missing"), ("It is a value", "real_values"))
        ]
        text = f'Does {plain(code)} mean "missing" in {listing(names, len(names))}?'
        seen = f'"{names[0]}" has it {piles[names[0]]}.'
        if len(names) > 1:
            seen += " The others are like it. If they differ, give each its own setting."
        yield Question("missing code", text, seen, tuple(answers), names[0])


def _many_impossible(name: str, count: int, limits: tuple[float, float]) -> Question:
    low, high = map(plain, limits)
    answers = (
        Answer(
            "They are errors, to be left blank", (column_setting(name, "plausible", [*limits]),)
        ),
        Answer("They are true values", (column_setting(name, "real_values", "all"),)),
        Answer("They are in another unit: convert them in the table"),
    )
    seen = f"By its name it can only be {low} to {high}, but {count:,} values lie outside that."
    text = f'What are the impossible values of "{name}"?'
    return Question("impossible values", text, seen, answers, name)
