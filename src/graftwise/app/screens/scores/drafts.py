"""A score or a derived column while it is being filled in: from its form to its formula."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Self

from graftwise.api.calculations import matching, spelling
from graftwise.api.calculations.catalogue import Calculation, Pick, Slot, calculations
from graftwise.app.forms import Form
from graftwise.app.keys import key_for
from graftwise.app.screens.scores.entries import Entry, Part
from graftwise.settings.study import Settings
from graftwise.tables import Table

COLUMN, FORMULA = "column", "formula"  # the two ways that are no calculation
NOT_KNOWN = "-"  # in a form, where "" is a choice not yet made


@dataclass(frozen=True)
class Draft:
    part: Part
    way: str  # the key of a calculation, COLUMN or FORMULA
    table: Table
    settings: Settings
    name: str = ""
    picks: dict[str, Pick] = field(default_factory=dict)
    text: str = ""  # the formula, or the column
    worse: str = ""  # "high" or "low", for a column
    _columns: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # by a slot's kind

    @property
    def calculation(self) -> Calculation | None:
        return calculations().get(self.way)

    @classmethod
    def of(cls, entry: Entry, table: Table, settings: Settings) -> Self:
        draft = cls(entry.part, FORMULA, table, settings, entry.name, text=entry.formula)
        if entry.part == "beat" and (column := spelling.read_column_score(entry.formula, table)):
            return replace(draft, way=COLUMN, text=column[0], worse="low" if column[1] else "high")
        if found := spelling.picks_of(entry.formula, table, settings):
            return replace(draft, way=found[0].key, picks=dict(found[1]))
        return draft

    def suggested(self) -> Self:
        own = self.calculation
        return (
            replace(self, picks=matching.suggest(own, self.table, self.settings)) if own else self
        )

    def filled(self, form: Form) -> Self:
        slots = self.calculation.slots if self.calculation else ()
        return replace(
            self,
            name=" ".join(form.text("name").split()),
            picks={slot.name: self._pick(slot, form) for slot in slots},
            text=form.text("text") if self.way == COLUMN else form.text("text").strip(),
            worse=form.text("worse"),
        )

    def _pick(self, slot: Slot, form: Form) -> Pick:
        sent = form.text(name := f"slot-{slot.name}")
        if slot.kind == "limit":
            return Pick(constant=sent.strip() or None)
        kind, _, value = sent.partition(":")
        if kind != "column":
            return {"all": Pick(constant=value), "score": Pick(score=value)}.get(kind, Pick())
        if not matching.fits(slot, value, self.table):
            return Pick(value)
        if form.changed(name):  # the unit and the codes that were sent are another column's
            return matching.pick_of(slot, value, self.table, self.settings)
        cells = matching.cells_of(value, self.table) if slot.kind == "choice" else []
        said = {cell: form.text(self.level_field(slot, cell)) for cell in cells}
        levels = {cell: "" if own == NOT_KNOWN else own for cell, own in said.items() if own}
        return Pick(value, form.text(f"{name}-unit") or None, levels)

    def faults(self) -> dict[str, str]:
        """By field, what must be put right before there is a formula."""
        if own := self.calculation:
            found = matching.faults(own, self.picks, self.table, self.settings)
            return {f"slot-{name}": fault for name, fault in found.items()}
        if self.way == FORMULA:
            return {} if self.text else {"text": "Type a formula."}
        found = {} if self.text in self.table.records else {"text": "Choose a column."}
        return found | ({} if self.worse in ("high", "low") else {"worse": "Choose one."})

    def is_begun(self, name: str) -> bool:
        """Whether the user has put anything in this field, so that its fault is worth showing."""
        return self.picks.get(name.removeprefix("slot-"), Pick()).is_made

    def formula(self) -> str:
        if own := self.calculation:
            return spelling.formula_of(own, self.picks, self.table, self.settings)
        is_column = self.way == COLUMN
        return spelling.column_score(self.text, self.worse == "low") if is_column else self.text

    def cautions(self) -> list[str]:
        own = self.calculation
        return list(matching.cautions(own, self.picks, self.table)) if own else []

    def new_units(self) -> dict[str, str]:
        """Those confirmed here for columns that have none, so that the card shows them too."""
        records, own = self.table.records, self.settings.column
        picked = {pick.column: pick.unit for pick in self.picks.values() if pick.column}
        return {
            name: unit
            for name, unit in picked.items()
            if unit and not (own(name).unit or records[name].unit)
        }

    def usual_name(self) -> str:
        """What it is called if the user types nothing."""
        if own := self.calculation:
            return spelling.usual_name(own, self.picks)
        if self.way == COLUMN and self.text in self.table.records:
            label = self.settings.column(self.text).label or self.table.records[self.text].label
            return label or self.text
        return ""

    # What the form shows.

    def pick(self, slot: Slot) -> Pick:
        return self.picks.get(slot.name, Pick())

    def chosen(self, slot: Slot) -> str:
        pick = self.pick(slot)
        kinds = {"column": pick.column, "all": pick.constant, "score": pick.score}
        return next((f"{kind}:{own}" for kind, own in kinds.items() if own is not None), "")

    def options(self, slot: Slot) -> Iterator[tuple[str, str]]:
        for value, label in slot.constants.items():
            yield f"all:{value}", label if slot.kind == "option" else f'"{label}" for everyone'
        for label in matching.fitting_scores(slot, self.table, self.settings):
            yield f"score:{label}", f"{label}, as worked out on this screen"
        if slot.kind not in self._columns:
            names = matching.fitting_columns(slot, self.table)
            self._columns[slot.kind] = [(f"column:{name}", self._shown(name)) for name in names]
        yield from self._columns[slot.kind]

    def score_columns(self) -> list[tuple[str, str]]:
        kinds = ("number", "category")
        return [(n, self._shown(n)) for n, own in self.table.records.items() if own.type in kinds]

    def _shown(self, name: str) -> str:
        label = self.settings.column(name).label or self.table.records[name].label
        return f"{name} ({label})" if label and label != name else name

    def cells(self, slot: Slot) -> list[str]:
        """The values whose meaning is asked."""
        name = self.pick(slot).column
        is_asked = slot.kind == "choice" and name and matching.fits(slot, name, self.table)
        return matching.cells_of(name, self.table) if name and is_asked else []

    def summary(self, slot: Slot) -> str:
        name = self.pick(slot).column
        is_shown = slot.kind == "number" and name and matching.fits(slot, name, self.table)
        return matching.summary(name, self.table) if name and is_shown else ""

    def level(self, slot: Slot, cell: str) -> str:
        level = self.pick(slot).levels.get(cell)
        return "" if level is None else level or NOT_KNOWN

    @staticmethod
    def level_field(slot: Slot, cell: str) -> str:
        return f"slot-{slot.name}-{key_for(cell)}"
