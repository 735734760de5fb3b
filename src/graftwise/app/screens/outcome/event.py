"""What counts as the event, for a yes or a no and for a time."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from graftwise.app.conditions import Controls, checked, entered, is_changed
from graftwise.app.entries import Content, Entries
from graftwise.app.settings_files import put
from graftwise.app.typed import share
from graftwise.errors import InputError
from graftwise.formulas.writing import quote_name, read_condition
from graftwise.intake.choices import level_named, plain_event
from graftwise.intake.event import MOST_VALUES
from graftwise.settings.study import section


def shown(entries: Entries, outcome: Mapping[str, Any]) -> Controls:
    if draft := entries.drafts.get("event"):
        assert isinstance(draft, Controls)
        return draft
    if not (column := outcome.get("column")):
        formula = str(outcome.get("expression") or outcome.get("event") or "")
        # An amount whose limit is still to come is saved alone.
        amount = read_condition(f"{formula} >= 0", entries.table.records)
        if amount and (own := Controls.on(entries, amount.column)).can_divide:
            return replace(own, per=amount.per or "")
        return Controls.of(entries, formula)
    own, value = Controls.on(entries, str(column)), outcome.get("event")
    if value is None and own.levels:
        time = outcome.get("time")
        value = plain_event(entries.table, own.column, time and str(time))
    level = level_named(value, own.levels)
    return replace(own, ticked=(level.value,) if level else ())


def save(entries: Entries, content: Content) -> None:
    form, own = entries.form, entered(entries, "event")
    if is_changed(entries, "event"):
        formula = checked(entries, "event", own)
        if "event" not in form.errors:
            new = _keys(own, formula)
            for key, value in (
                new | dict.fromkeys({"column", "event", "expression"} - {*new})
            ).items():
                put(content, ("outcome", key), value)
            if entries.is_replaced("event-column"):
                put(content, ("outcome", "label"), None)  # it was another column's
            if form.changed("event-column") and own == Controls.on(entries, own.column):
                entries.drafts.pop("event", None)
    elif form.has("event-column") or form.has("event-formula"):
        stored = shown(entries, section(dict(content), "outcome"))
        if not checked(entries, "event", own) and own == stored:
            entries.drafts.pop("event", None)
    if form.changed("prevalence"):
        with entries.group("prevalence"):
            put(content, ("outcome", "prevalence"), _prevalence(form.text("prevalence")))


def _keys(own: Controls, formula: str | None) -> dict[str, Any]:
    """A column and its value where that is all, since pages then have words for the event."""
    is_one_value = own.ticks and own.relation == "is" and len(own.ticked) == 1
    if formula and is_one_value and len(own.levels) <= MOST_VALUES:
        return {"column": own.column, "event": own.ticked[0]}
    if formula:
        return {"expression": formula}
    if own.can_divide and own.per:
        return {"expression": f"{quote_name(own.column)} / {quote_name(own.per)}"}
    return {"column": own.column} if own.column else {}


def _prevalence(percent: str) -> float | None:
    if not percent.strip():
        return None
    if (value := share(percent)) == 1:
        raise InputError("Give a percentage below 100.")
    return value
