"""Another table's repeated rows, reduced as those of the model's own study were."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias

import pandas as pd

from graftwise._words import name_key
from graftwise.errors import FileWords, InputError, Message, Setting, suggestion
from graftwise.modelfile.check import open_for, stop, two_units
from graftwise.modelfile.columns import Column, with_sources
from graftwise.modelfile.development import RepeatedRows
from graftwise.modelfile.mapping import MAP, MappedColumn, Mapping
from graftwise.modelfile.translation import translated
from graftwise.modelfile.units import factor
from graftwise.repeats.one_row import Wanted
from graftwise.repeats.order import is_time, row_times
from graftwise.repeats.timeline import order_unit
from graftwise.settings.repeated_rows import LEVELS, RowRule, Summary
from graftwise.tables import ReadOptions, Table, load_table
from graftwise.tables.levels import identifier_keys

Data: TypeAlias = pd.DataFrame | str | os.PathLike[str]
MANY_BLANKS = 0.25  # more than an identifier lacks by oversight
_PURPOSES = {
    "patient": "whose each row is",
    "order": "when each row was recorded",
    "start": "when each patient's time starts",
    "left": "who had left by the moment of use",
}


@dataclass(frozen=True)
class RawRows:
    """A table that is to be reduced for a model. `mapping` holds the rule, in the table's names.

    `values` has every row of the columns that the model rests on, under the model's names. It is
    None if the table already has one row a patient, and only its follow-up must be moved.
    """

    mapping: Mapping  # for the reduced table
    values: Table | None = None
    wanted: dict[str, Wanted] = field(default_factory=dict)
    visits: tuple[str, ...] = ()
    table: Table | None = None  # as it was read for them

    def within(self, table: Table) -> Table:
        """Another reading of the same rows, with those columns in it."""
        if not (own := self.values):
            return table
        frame = table.frame.assign(**{name: own.frame[name].array for name in own.records})
        written = {**table.written, **own.written}
        return replace(table, frame=frame, records=table.records | own.records, written=written)


def may_reduce(stored: RepeatedRows | None, mapping: Mapping) -> bool:
    data = mapping.data
    return bool(stored or data.summarises or data.rows) and data.rows != "all" and not data.moment


def as_given(
    columns: Sequence[Column], stored: RepeatedRows | None, mapping: Mapping, names: Collection[str]
) -> list[Column]:
    """What a table with these headings must hold: the model's summaries, or what they sum up."""
    if not stored or not may_reduce(stored, mapping):
        return list(columns)
    further = _further(columns, stored)
    if further and all(mapping.heading(name) in names for name in further):
        return list(columns)
    return [_as_recorded(column, stored) for column in columns]


def _further(columns: Sequence[Column], stored: RepeatedRows) -> list[str]:
    """The summaries that have names of their own, such as crp_max."""
    return [n for n in with_sources(columns) if stored.source_of(n) and n in stored.taken]


def missing_role(key: str, name: str | None, headings: Collection[str] = ()) -> InputError:
    """For a column that the rule needs, and that the table has under no name like the study's."""
    setting = Setting(("data", key), placeholder='"COLUMN"')
    own = f', which "{name}" gave in the model\'s own table' if name else ""
    near = f"{suggestion(name, headings)} " if name and headings else ""
    other = "left = [] if nobody had" if key == "left" else 'rows = "all" to score rows as they are'
    plainly = "say that nobody had" if key == "left" else "score the rows as they are"
    where = FileWords(" in a mapping file, given with ")
    return InputError(
        f"The model takes one row a patient, so it must be known {_PURPOSES[key]}{own}.",
        Message(near, "Set ", setting, where, MAP, FileWords(f"; or {other}.", f"; or {plainly}.")),
        setting=setting,
    )


def raw_rows(
    columns: Sequence[Column],
    stored: RepeatedRows | None,
    mapping: Mapping,
    data: Data,
    options: ReadOptions | None = None,
) -> RawRows | None:
    """None if the table's rows are to be taken as they are."""
    if not may_reduce(stored, mapping):
        return None
    stored = stored or RepeatedRows()
    options = mapping.read_options(options)
    written = load_table(data, options.model_copy(update={"only": (), "ask_later": True}))
    names, rule = list(written.records), _rule(stored, mapping, written)
    ids = identifier_keys(written.text(rule.patient)) if rule.patient else pd.Series(dtype=str)
    repeats = ids[ids != ""].duplicated().any()
    further = _further(columns, stored)
    is_reduced = further and all(mapping.heading(name) in names for name in further)
    if not repeats and (is_reduced or not rule.order):
        until = None if rule.days is None else rule.until
        return RawRows(_with_rule(mapping, rule, order=(), take=("first",), rows=None, until=until))
    if not rule.patient:
        raise missing_role("patient", stored.patient, names)
    if stored.order and not rule.order:
        raise missing_role("order", stored.order[0], names)
    if stored.start and rule.until and not rule.start:
        raise missing_role("start", stored.start, names)

    sources = [_as_recorded(column, stored) for column in columns]
    read = partial(_read, data, rule)
    by_row = {name: own for name, own in mapping.columns.items() if name not in further}
    by_rows = mapping.model_copy(update={"columns": by_row})
    table, check = open_for(sources, by_rows, options, read, lambda t: t.records)
    needed = check.needed()
    if check.questions:
        raise stop(check.questions)
    times = row_times(table, rule.order)
    if stored.days and rule.days and not rule.start and times is not None:
        # Numbers count from 0 and dates from the first row, so the study's way must be kept.
        if stored.order_unit and times.dtype.kind == "M":
            raise missing_role("start", None)
        if not stored.order_unit and times.dtype.kind == "f":
            rule = rule.model_copy(update={"start": rule.order[0]})
    values = translated(sources, check.mapping, table, needed)
    # A mean of two units would hide them.
    mixed = (two_units(column, check.mapping.column(column.name), values) for column in needed)
    if questions := list(filter(None, mixed)):
        raise stop(questions)
    wanted, asked = {}, with_sources(columns)
    for column in needed:
        for name, how in {column.name: rule.main, **stored.further(column.name)}.items():
            if name in asked and (name == column.name or name in further):
                limits = _limits(column, check.mapping.column(column.name), values, how)
                wanted[name] = Wanted(column.name, how, name not in stored.taken, limits)
    changes: dict[str, Any] = {}
    if mapping.data.fill_down is None and _is_on_first_rows(ids, table, rule):
        changes["fill_down"] = rule.patient
    stated = {name: mapping.column(name) for name in further}
    after = _for_the_reduced(check.mapping, stated, needed, wanted)
    visits = () if mapping.data.until else stored.visits
    return RawRows(_with_rule(after, rule, **changes), values, wanted, visits, table)


def _read(data: Data, rule: RowRule, options: ReadOptions) -> Table:
    only = (*(options.only or ()), *rule.timing)
    return load_table(data, options.model_copy(update={"only": only, "keep_blank_rows": False}))


def _with_rule(mapping: Mapping, rule: RowRule, **changes: Any) -> Mapping:
    data = mapping.data.model_copy(update=dict(rule) | changes)
    return mapping.model_copy(update={"data": data})


def _rule(stored: RepeatedRows, mapping: Mapping, table: Table) -> RowRule:
    """The mapping's over the model's, with the columns that the table has."""
    names, given = list(table.records), mapping.data

    def found(name: str | None) -> str | None:
        if name is None or (heading := mapping.heading(name)) in names:
            return name and heading
        alike = [own for own in names if name_key(own) == name_key(name)]
        return alike[0] if len(alike) == 1 else None

    for key in _PURPOSES:
        named = getattr(given, key) or ()
        for name in [named] if isinstance(named, str) else named:
            if name not in names:
                cause = f'There is no column "{name}" to say {_PURPOSES[key]}.'
                raise InputError(cause, suggestion(name, names), setting=Setting(("data", key)))
    order = given.order or tuple(filter(None, map(found, stored.order)))
    same = order == stored.order
    unit = given.order_unit or (stored.order_unit if same else None)
    by_first_row = stored.start in stored.order and order
    summarises = given.summarises or (stored.summarises and not given.rows)
    return RowRule(
        patient=given.patient or found(stored.patient),
        rows=None if summarises else "first",
        order=order,
        order_unit=unit or (order_unit(table, order[0]) if order else None),
        start=given.start or (order[0] if by_first_row else found(stored.start)),
        until=(given.until or stored.until) if summarises else None,
        take=(given.take or stored.take) if summarises else (),
        left=given.left
        if "left" in given.model_fields_set
        else (*filter(None, map(found, stored.left)),),
    )


def _as_recorded(column: Column, stored: RepeatedRows) -> Column:
    """The column of raw rows that one of the model's is taken from."""
    if column.inputs:
        inputs = tuple(_as_recorded(source, stored) for source in column.inputs)
        return column.model_copy(update={"inputs": inputs})
    return stored.taken.get(column.name, column)


def _limits(
    column: Column, own: MappedColumn, values: Table, how: Summary
) -> tuple[float, float] | None:
    """A mean or a slope would hide an implausible value, which is otherwise flagged as it is."""
    if not column.plausible or (how in LEVELS and how != "mean"):
        return None
    unit = own.unit or values.records[column.name].unit
    times = ((unit and factor(column, unit)) or 1.0) / own.multiply
    return column.plausible[0] * times, column.plausible[1] * times


def _for_the_reduced(
    mapping: Mapping,
    stated: dict[str, MappedColumn],
    sources: Sequence[Column],
    wanted: dict[str, Wanted],
) -> Mapping:
    """Names, codes and mixtures were settled row by row. Each summary converts its own unit."""
    by_name = {column.name: column for column in sources}
    headings = {mapping.heading(name) for name in by_name}
    plain, settled = {"unit": None, "multiply": 1}, {"levels": (), "mixed_units": None}
    columns = {
        name: own.model_copy(update=plain | settled) if name in headings else own
        for name, own in mapping.columns.items()
        if name not in by_name
    }
    for name, (source, how, *_) in wanted.items():
        own = mapping.column(source)
        unit, multiply = (own.unit, own.multiply) if how != "count" else (None, 1)
        if unit and how not in LEVELS and (times := factor(by_name[source], unit)):
            unit, multiply = "same", multiply / times
        changes = {"source": None, "levels": (), "unit": unit, "multiply": multiply}
        if own.mixed_units:
            changes["mixed_units"] = None
        if name in stated:
            changes |= stated[name].model_dump(include={*plain, "as_is"}, exclude_defaults=True)
        columns[name] = own.model_copy(update=changes)
    derived = {name: text for name, text in mapping.derived.items() if name not in by_name}
    return mapping.model_copy(update={"columns": columns, "derived": derived})


def _is_on_first_rows(ids: pd.Series, table: Table, rule: RowRule) -> bool:
    """Whether blank identifiers plainly mean the patient above, as merged cells do in pandas."""
    blank, times = (ids == "").to_numpy(bool), row_times(table, rule.order)
    if blank[0] or blank.mean() < MANY_BLANKS or ids[~blank].duplicated().any():
        return False
    if times is None or not is_time(times):
        return False
    return not (blank & (times < times.shift()).to_numpy()).any()
