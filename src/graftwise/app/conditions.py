"""A condition as controls: a column, a comparison and values. Any other stays a formula.

`templates/outcome/conditions.html` draws them, with fields whose names start with one `name`.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count, takewhile
from typing import cast

from graftwise._words import plain
from graftwise.app.entries import Entries, Options
from graftwise.app.forms import SHOWN
from graftwise.app.keys import key_for
from graftwise.app.typed import number
from graftwise.errors import InputError
from graftwise.formulas import holds
from graftwise.formulas.writing import ORDERINGS, Condition, Relation, read_condition
from graftwise.intake.choices import (
    RELATION_WORDS,
    Level,
    condition_words,
    level_named,
    levels_of,
    try_formula,
)
from graftwise.tables import Table

MOST_CODES, MOST_WORDS = 12, 400  # values that are listed to tick: of a number, and of a category
Naming = Callable[[Table, Condition, str | None], str]
_PARTS = ("column", "relation", "value", "per", "formula")


@dataclass(frozen=True)
class Controls:
    """What the controls of one condition show. With a `formula`, they show only that."""

    column: str = ""
    relation: str = "is"
    ticked: tuple[str, ...] = ()
    value: str = ""  # as typed
    per: str = ""
    formula: str = ""
    type: str = ""
    levels: list[Level] = field(default_factory=list)

    @classmethod
    def on(cls, entries: Entries, column: str) -> "Controls":
        """For a column that has just been chosen."""
        if not (kind := entries.type_of(column)):
            return cls()
        levels = levels_of(entries.table, column, MOST_CODES if kind == "number" else MOST_WORDS)
        is_amount = kind in ("number", "date") and not levels
        return cls(column, ">=" if is_amount else "is", type=kind, levels=levels)

    @classmethod
    def of(cls, entries: Entries, formula: str) -> "Controls":
        """For a formula that was saved."""
        found = read_condition(formula, entries.table.records)
        if found and found.relation == "yes":
            yes = level_named("yes", cls.on(entries, found.column).levels)
            found = Condition(found.column, "is", (yes.value,)) if yes else None
        if not found or not (own := cls.on(entries, found.column)).column:
            return cls(formula=formula)
        own = replace(own, relation=found.relation, per=found.per or "")
        if own.relation not in dict(own.relations) or (own.per and not own.can_divide):
            return cls(formula=formula)
        if own.ticks:
            named = [level_named(value, own.levels) for value in found.values]
            ticked = tuple(level.value for level in named if level)
            return replace(own, ticked=ticked) if all(named) else cls(formula=formula)
        if len(found.values) > 1:
            return cls(formula=formula)
        return replace(
            own, value="".join(v if isinstance(v, str) else plain(v) for v in found.values)
        )

    @property
    def relations(self) -> Options:
        is_amount = self.type in ("number", "date")
        unfit = ("contains",) if is_amount else ORDERINGS.values()
        return [own for own in RELATION_WORDS.items() if own[0] not in unfit]

    @property
    def ticks(self) -> bool:
        return bool(self.levels) and self.relation in ("is", "is not")

    @property
    def is_typed(self) -> bool:
        return bool(self.column) and not self.ticks and self.relation not in ("blank", "not blank")

    @property
    def can_divide(self) -> bool:
        return self.type == "number" and not self.levels and self.is_typed

    @property
    def ticks_field(self) -> str:
        """It differs by column, so that ticks never pass to another column's values."""
        return "values" + key_for(self.column)

    def condition(self) -> Condition | None:
        """None while a part is still to be chosen."""
        values: tuple[str | float, ...] = ()
        if self.ticks:
            values = tuple(own.literal for own in self.levels if own.value in self.ticked)
        elif self.is_typed and self.value:
            values = (number(self.value) if self.type == "number" else self.value,)
        if not self.column or (not values and (self.ticks or self.is_typed)):
            return None
        per = self.per if self.can_divide else ""
        return Condition(self.column, cast(Relation, self.relation), values, per or None)

    def text(self) -> str | None:
        return self.formula or ((own := self.condition()) and own.formula) or None


def entered(entries: Entries, name: str) -> Controls:
    """What the controls hold now. A new column starts afresh."""
    form = entries.form
    if form.changed(f"{name}-column") and form.has(f"{SHOWN}{name}-relation"):
        return Controls.on(entries, form.text(f"{name}-column"))
    return _controls(entries, name, form.texts)


def _controls(entries: Entries, name: str, texts: Callable[[str], list[str]]) -> Controls:
    column, relation, value, per, formula = ("".join(texts(f"{name}-{own}")) for own in _PARTS)
    if formula.strip():
        return Controls(formula=formula.strip())
    own = Controls.on(entries, column)
    return replace(
        own,
        relation=relation if relation in dict(own.relations) else own.relation,
        ticked=tuple(texts(f"{name}-{own.ticks_field}")),
        value=value.strip(),
        per=per,
    )


def is_changed(entries: Entries, name: str) -> bool:
    fields = (own.removeprefix(SHOWN) for own in entries.form.sent)
    parts = (own for own in fields if own.startswith(f"{name}-") and own != f"{name}-key")
    return entries.form.changed(*parts)


def checked(entries: Entries, name: str, own: Controls) -> str | None:
    """Its formula. If it has none yet, or a faulty one, the page keeps what was entered."""
    with entries.form.field(name):
        if text := own.text():
            try_formula(entries.table, entries.settings, holds, text)
            return text
    if own != Controls():
        entries.drafts[name] = own
    return None


def name_for(entries: Entries, formula: str, otherwise: str, words: Naming) -> str:
    """What a condition is called until the user calls it something."""
    found = read_condition(formula, entries.table.records)
    if not found or not all(map(entries.type_of, filter(None, (found.column, found.per)))):
        return otherwise
    return words(entries.table, found, entries.label(found.column))


@dataclass(frozen=True)
class Row:
    """One of a list of named conditions. The last has no `key`, and adds another."""

    name: str  # how its fields start
    key: str  # what it is saved under
    controls: Controls
    own_name: str = ""  # if the user gave it one
    is_draft: bool = False


@dataclass(frozen=True)
class Named:
    """A list of conditions, each under its name: filters, or competing events."""

    entries: Entries
    stem: str
    noun: str  # for one that has no better name
    words: Naming = condition_words

    def rows(self, saved: Mapping[str, str]) -> Iterator[Row]:
        drafts = self.entries.drafts
        for place, key in enumerate([*saved, ""]):
            formula = saved.get(key, "")
            draft = drafts.get(f"{self.stem}:{key}")
            controls = draft or (Controls.of(self.entries, formula) if key else Controls())
            own_name = "" if not key or self._is_made_up(key, formula) else key
            yield Row(f"{self.stem}{place}", key, controls, own_name, bool(draft))

    def edited(self, saved: Mapping[str, str]) -> dict[str, str]:
        """With the rows that the user changed. Any that another tab added stay."""
        entries, form, found = self.entries, self.entries.form, dict(saved)
        names = (f"{self.stem}{place}" for place in count())
        for name in takewhile(lambda name: form.has(f"{name}-key"), names):
            key, own = self._key(name, found), entered(entries, name)
            is_new = is_changed(entries, name)
            if not (formula := checked(entries, name, own)):
                if draft := entries.drafts.pop(name, None):
                    entries.drafts[f"{self.stem}:{key}"] = draft
                    if form.has("continue"):
                        form.errors.setdefault(name, "Finish this, or take its column away.")
                elif is_new:
                    found.pop(key, None)
            elif is_new or form.changed(f"{name}.name"):
                formula = formula if is_new else found.get(key, formula)
                label = form.text(f"{name}.name").strip()
                if form.changed(f"{name}-column") and not form.changed(f"{name}.name"):
                    label = ""  # the name was another column's
                label = _free(label or self._made_up(formula), found.keys() - {key})
                pairs = found.items() if key in found else [*found.items(), (key, "")]
                found = dict((label, formula) if old == key else (old, text) for old, text in pairs)
        return found

    def _key(self, name: str, saved: Mapping[str, str]) -> str:
        """A made-up name changes with its condition, so a page may not yet have the new one."""
        form = self.entries.form
        if (key := form.text(f"{name}-key")) in saved:
            return key
        with suppress(InputError, ValueError, TypeError):
            was = _controls(
                self.entries, name, lambda own: json.loads(form.text(SHOWN + own) or "[]")
            )
            return next((key for key, text in saved.items() if text == was.text()), "")
        return ""

    def _is_made_up(self, key: str, formula: str) -> bool:
        """Such a name must follow its condition, even if the column was given labels since."""
        key = re.sub(r" \(\d+\)$", "", key)
        found = read_condition(formula, self.entries.table.records)
        words = found and RELATION_WORDS.get(found.relation)
        is_worded = bool(words and re.search(rf". {words}( |$)", key))
        return is_worded or key in (formula, self.noun, self._made_up(formula))

    def _made_up(self, formula: str) -> str:
        return name_for(self.entries, formula, self.noun, self.words)


def _free(label: str, taken: set[str]) -> str:
    numbered = (label if n == 1 else f"{label} ({n})" for n in count(1))
    return next(own for own in numbered if own not in taken)
