"""What a front end can offer for an outcome or a filter, and what it may fill in unasked."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from graftwise._types import Floats
from graftwise._words import plain
from graftwise.errors import InputError
from graftwise.formulas import parse
from graftwise.formulas.writing import Condition, quote_value
from graftwise.intake.decisions import Decision
from graftwise.intake.grades import WORDS, in_order
from graftwise.intake.outcome import read_outcome
from graftwise.intake.rows import StudyRows
from graftwise.intake.time_units import judge_time_unit, unit_in_heading
from graftwise.privacy import FEWEST
from graftwise.settings.study import Settings
from graftwise.tables import Table, level_key, match_level
from graftwise.tables.durations import DAYS_PER, days_in
from graftwise.tables.levels import CodedLevels, as_text
from graftwise.tables.numerals import unit_key

MOST_NAMED = 12  # values; a column with more could be an identifier
RELATION_WORDS = {
    "is": "is",
    "is not": "is not",
    ">=": "is at least",
    ">": "is over",
    "<=": "is at most",
    "<": "is under",
    "not blank": "is recorded",
    "blank": "is blank",
    "contains": "contains",
}


@dataclass(frozen=True)
class Level:
    """One of a column's values. `value` is its code if it has one, since labels may be edited."""

    value: str
    label: str
    rows: int
    is_number: bool = False

    @property
    def literal(self) -> str | float:
        """As a condition holds it. Digits that a float would change, as in 007, stay text."""
        with suppress(ValueError):
            if self.is_number or quote_value(float(self.value)) == self.value:
                return float(self.value)
        return self.value


def levels_of(table: Table, name: str, most: int) -> list[Level]:
    """A column's values in their own order, or none if it has over `most`."""
    column, coded = table.frame[name], table.records[name].coded
    counts = column.value_counts(sort=False).sort_index()
    counts = counts[counts > 0]
    if len(counts) > most or column.dtype.kind == "M":
        return []
    codes = dict(zip(coded, coded.codes, strict=True)) if coded else {}
    labelled = zip(map(as_text, counts.index), counts.tolist(), strict=True)
    is_number = column.dtype.kind == "f"
    return [Level(codes.get(label, label), label, rows, is_number) for label, rows in labelled]


def level_named(value: object, levels: Sequence[Level]) -> Level | None:
    """The level that a study file means by a value, be that a code, a label or another spelling."""
    labels, codes = [own.label for own in levels], [own.value for own in levels]
    found = match_level(value, labels if labels == codes else CodedLevels(labels, codes))
    return None if found is None else levels[labels.index(found)]


def try_formula(table: Table, settings: Settings, how: Callable[..., Floats], text: str) -> None:
    """Refuse a formula that cannot be worked out. A summary such as crp_max is taken on trust."""
    formula = parse(text, "The formula", table.records)
    absent = [name for name in formula.columns if name not in table.records]
    if not absent or not all(settings.data.source_of(name) in table.records for name in absent):
        how(formula, table.frame, spans=table.spans, coded=table.coded)


def _bare(table: Table, outcome: dict[str, object]) -> StudyRows:
    return StudyRows.of(table, Settings.checked({"outcome": outcome}, "The outcome"))


def plain_event(table: Table, name: str, time: str | None = None) -> str | None:
    """The value of a column that is its event, unless the check would have to ask."""
    with suppress(InputError):
        rows = _bare(table, {"column": name} | ({"time": time, "horizon": 1} if time else {}))
        found = read_outcome(rows, rows.settings.outcome)[1]
        return None if found.question else found.event
    return None


def plain_time_unit(table: Table, time: str, horizon: float | None = None) -> str | None:
    """The unit of a follow-up time, unless the check would have to ask."""
    with suppress(InputError):
        rows = _bare(table, {"expression": time})
        found = judge_time_unit(rows, "outcome", time, horizon)
        if isinstance(found, Decision):
            return found.evidence.value
        return None if found else unit_in_heading(rows, time) or "days"
    return None


def grade_order(table: Table, name: str, levels: Sequence[Level]) -> tuple[list[Level], bool]:
    """The levels from the lowest, and whether that is plainly the mildest, as "none" is."""
    by_label = {own.label: own for own in levels}
    order = list(by_label)
    if not getattr(table.frame[name].dtype, "ordered", False):
        order = in_order(order) or order
    is_plain = bool(order and in_order(order) == order and level_key(order[0]) in WORDS["none"])
    return [by_label[label] for label in order], is_plain


def in_unit(length: float, unit: str, wanted: str) -> float:
    """A horizon in the follow-up time's unit. Months and years become whole days.

    >>> in_unit(5, "years", "days"), in_unit(36, "hours", "days"), in_unit(18, "months", "years")
    (1826.0, 1.5, 1.5)
    """
    if unit == wanted:
        return length
    exact = length * days_in(unit) / days_in(wanted)
    is_rounded = wanted == "days" and unit in ("months", "years") and exact >= 1
    return float(round(exact)) if is_rounded else float(f"{exact:.6g}")


def as_spoken(horizon: float, unit: str) -> tuple[float, str]:
    """A horizon as it was most likely given: `in_unit` makes exactly the same of it again.

    >>> as_spoken(1826, "days"), as_spoken(1825, "days"), as_spoken(2.95688, "months")
    ((5, 'years'), (1825, 'days'), (90, 'days'))
    """
    if unit_key(unit) not in DAYS_PER:
        return horizon, unit
    others = ("years", "months", "days", "hours") if horizon % 1 else ("years",)
    for other in others:
        length = round(horizon * days_in(unit) / days_in(other))
        if length and in_unit(length, other, unit) == horizon:
            return length, other
    return horizon, unit


def event_words(table: Table, condition: Condition, heading: str | None = None) -> str:
    """A name for a competing event, which must read well after "before any"."""
    heading = heading or table.records[condition.column].label or condition.column
    words = condition_words(table, condition, heading)
    value = words.removeprefix(f"{heading} {RELATION_WORDS['is']} ").casefold()
    is_two_valued = len(levels_of(table, condition.column, MOST_NAMED)) == 2
    if words == heading or (is_two_valued and value in ("1", "yes")):
        return heading
    return f"competing event ({words})"


def condition_words(table: Table, condition: Condition, heading: str | None = None) -> str:
    """A name for a condition, such as "age is at least 18".

    It is printed in reports, so it names no value that could pick out a patient.
    """
    own, heading = condition, heading or table.records[condition.column].label or condition.column
    heading += f" per {table.records[own.per].label or own.per}" if own.per else ""
    if own.relation == "yes":
        return heading
    values = [value if isinstance(value, str) else plain(value) for value in own.values]
    if own.relation in ("is", "is not"):
        levels = levels_of(table, own.column, MOST_NAMED)
        named = [level_named(value, levels) for value in own.values]
        if all(level and level.rows >= FEWEST for level in named):
            values = [level.label for level in named if level]
        elif own.relation == "is not" or len(values) > 1:  # one value is every remaining row's
            values = ["among those listed"]
    return f"{heading} {RELATION_WORDS[own.relation]} {' or '.join(values)}".strip()
