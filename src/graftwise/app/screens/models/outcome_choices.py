"""What only a validation asks: the outcome, which patients, and what to compare the model with."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, get_args

from graftwise.api.mapping.columns import ColumnMatch, match_columns, match_outcome
from graftwise.api.mapping.outcome import (
    MOST_LEVELS,
    LocalOutcome,
    outcome_content,
    outcome_kinds,
    outcome_words,
)
from graftwise.app.forms import Form
from graftwise.app.keys import field_name
from graftwise.app.screens.models.column_choices import choose_source
from graftwise.app.screens.models.uses import MAPPING, USE, Use
from graftwise.app.settings_files import put
from graftwise.errors import InputError
from graftwise.formulas.writing import quote_name, read_name
from graftwise.intake.choices import Level, levels_of
from graftwise.modelfile.columns import with_sources
from graftwise.modelfile.development import UpdateMethod
from graftwise.outcomes.kinds import DAYS_IN
from graftwise.settings.study import section
from graftwise.study.external.updating import check_update

AS_THE_MODEL, KEPT = "model", "kept"
_ONE = ("column", "time", "start", "time_unit", "competing_column", "target")
_OWNED = (
    "column",
    "expression",
    "event",
    "time",
    "time_unit",
    "competing",
    "horizon",
    "grades",
    "main",
)


def _defined(use: Use, own: LocalOutcome | None) -> dict[str, Any]:
    """Nothing while it is unfinished: the screen says what is still to be chosen."""
    with suppress(InputError):
        return outcome_content(use.source.model, use.table(), own) if own else {}
    return {}


def _written(use: Use) -> dict[str, Any]:
    own = section(use.content(MAPPING), "outcome")
    return {key: own[key] for key in _OWNED if key in own}


def _chosen(use: Use) -> LocalOutcome | None:
    """What was chosen on the screen, unless an answer or a text editor has since overruled it."""
    own = use.about.outcome
    return own if _written(use) in ({}, _defined(use, own)) else None


def outcome_to_do(use: Use) -> str | None:
    """What must still be chosen before the outcome is known."""
    model, table, own = use.source.model, use.table(), _chosen(use)
    if own:
        try:
            if outcome_content(model, table, own) != _written(use):  # as with another table
                return "Choose the outcome's column again."
        except InputError as error:
            return str(error)
    elif not _written(use):
        found = match_outcome(model, table, use.mapping)
        if not found or None in found.values():
            return "Say where this table records the outcome."
    return None


def score_inputs(use: Use) -> list[ColumnMatch]:
    """What the scores that the model carries need, beside the model's own columns."""
    model, beat = use.source.model, use.mapping.beat
    carried = [own.column for label, own in model.origin.scores.items() if label not in beat]
    found = match_columns(carried, use.table(), use.mapping)
    ours = with_sources(model.columns)
    return [own for own in found if own.column.name not in ours and not own.is_derived]


def validation_values(use: Use) -> dict[str, Any]:
    """What the screen needs beside the model's columns."""
    model, table, own, beat = use.source.model, use.table(), _chosen(use), use.mapping.beat

    def levels(column: str | None) -> list[Level]:
        return levels_of(table, column, MOST_LEVELS) if column and column in table.records else []

    return {
        "outcome": own,
        "outcome_kinds": outcome_kinds(model),
        "outcome_words": outcome_words(model),
        "outcome_columns": match_outcome(model, table, use.mapping),
        "outcome_to_do": outcome_to_do(use),
        "outcome_kept": {} if own else _written(use),
        "levels": levels,
        "time_units": list(DAYS_IN),
        "score_inputs": score_inputs(use),
        "own_scores": {label: read_name(text, table.records) for label, text in beat.items()},
        "updates": list(_updates(use)),
    }


def _updates(use: Use) -> Iterator[str]:
    for how in get_args(UpdateMethod):
        try:
            check_update(use.source.model, how)
        except InputError:
            continue
        yield how


def choose_validation(form: Form, use: Use) -> None:
    model, table = use.source.model, use.table()
    with form.field("outcome"):
        _choose_outcome(form, use)
    with form.field("update"), use.editing(USE) as content:
        if form.changed("update"):
            put(content, ("update",), form.text("update") or None)
    with form.field(), use.editing(MAPPING) as content:
        for name in match_outcome(model, table, use.mapping):
            choose_source(form, name, content)
        if form.changed("new"):
            put(content, ("new_patients",), {"yes": True, "no": False}.get(form.text("new")))
        for label in {*model.origin.scores, *use.mapping.beat}:
            if form.changed(field := field_name("beat", label)):
                is_off = label in model.origin.scores and not form.text(field)
                put(content, ("beat", label), "" if is_off else None)
        if (column := form.text("beat")) in table.records:
            put(content, ("beat", column), quote_name(column))


def _choose_outcome(form: Form, use: Use) -> None:
    before = _chosen(use)
    after = _entered(form, use, before)
    if form.text("outcome") == KEPT or not (after or form.changed("outcome")):
        return
    defined = _defined(use, after)
    with use.editing(MAPPING) as mapping, use.editing(USE) as content:
        put(content, ("outcome",), after and after.model_dump(exclude_defaults=True))
        for key in _OWNED:
            put(mapping, ("outcome", key), defined.get(key))


def _entered(form: Form, use: Use, before: LocalOutcome | None) -> LocalOutcome | None:
    parts = before.model_dump() if before else {}
    if form.changed("outcome"):
        if form.text("outcome") in (AS_THE_MODEL, KEPT):
            return None
        parts["kind"] = form.text("outcome")
    if not parts:
        return None
    parts |= {key: form.text(key) or None for key in _ONE if form.changed(key)}
    parts |= {key: form.texts(key) for key in ("events", "competing") if form.changed(key)}
    if before and before.column in use.table().records:
        for level in levels_of(use.table(), before.column, MOST_LEVELS):
            if form.changed(field := field_name("grade", level.value)):
                parts["grades"].pop(level.value, None)
                if form.text(field).isdecimal():
                    parts["grades"][level.value] = int(form.text(field))
    # Values and a unit belong to the column that they were chosen for.
    if form.changed("column"):
        parts |= {"events": (), "grades": {}}
    if form.changed("competing_column") or (
        form.changed("column") and not parts.get("competing_column")
    ):
        parts["competing"] = ()
    if form.changed("time") and not form.changed("time_unit"):
        parts["time_unit"] = None
    return LocalOutcome.checked(parts, "The outcome")
