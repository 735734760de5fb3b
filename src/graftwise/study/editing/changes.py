"""A study's edits, applied to a card one at a time, each with its sentence for the history."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from graftwise._words import in_series, plain
from graftwise.clinical.expectations import Expectation
from graftwise.errors import InputError, Message, Setting, listing, suggestion
from graftwise.intake.cohort import Cohort
from graftwise.intake.model_columns import describe
from graftwise.intake.model_options import model_options
from graftwise.intake.sentences import why_left_out
from graftwise.modelfile.card import Band, Item, Points
from graftwise.modelfile.edits import EditKind, EditRecord
from graftwise.modelfile.possible import whole_from
from graftwise.prepare.variables import RARE, Variable, learn_variable
from graftwise.settings.edits import CardEdit
from graftwise.study.editing import bands
from graftwise.study.editing.learning import learn_item
from graftwise.study.editing.rows import Rows

ADD = Setting(("edits", "add"))


class Round(NamedTuple):
    """Edits that were made together, and the card that they left."""

    number: int
    history: list[EditRecord]
    card: Points


def apply_edits(
    cohort: Cohort, rows: Rows, original: Points, edits: Sequence[CardEdit]
) -> list[Round]:
    editor, rounds = _Editor(cohort, rows, original), []
    for number, own in groupby(edits, key=lambda edit: edit.round):
        history = [editor.apply(edit) for edit in own]
        if not editor.items:
            mend = Message("Keep one, or put another in its place with ", ADD, ".")
            raise InputError("The card would have no item left.", mend)
        terms = original.terms + sum(map(_rules, editor.items)) - sum(map(_rules, original.items))
        card = Points(tuple(editor.items), max(terms, len(editor.items)))
        rounds.append(Round(number, history, card))
    return rounds


def _rules(item: Item) -> int:
    return 1 if item.per_unit else len(item.cuts) or len(set(item.points)) - 1


class _Editor:
    def __init__(self, cohort: Cohort, rows: Rows, original: Points) -> None:
        self.cohort, self.rows = cohort, rows
        self.items = [self._as_printed(item) for item in original.items]
        self.original = {item.variable.name: item for item in self.items}

    def _as_printed(self, item: Item) -> Item:
        return replace(item, whole_from=whole_from(describe(item.variable, self.cohort)))

    def apply(self, edit: CardEdit) -> EditRecord:
        kind: EditKind
        if edit.drop is not None:
            self.items.pop(self._place(edit.drop))
            kind, sentence = "drop", f"The item for {self.cohort.label(edit.drop)} was removed."
        elif edit.add is not None:
            kind, sentence = "add" if edit.instead_of is None else "swap", self._add(edit.add, edit)
        elif edit.change is not None:
            kind, sentence = (
                "points" if edit.cuts is None else "cuts",
                self._change(edit.change, edit),
            )
        else:
            starts = in_series([str(start) for start in edit.groups or ()])
            at = "totals" if " " in starts else "a total"
            how = f"divided at {at} of {starts}" if starts else "learned from the data again"
            named = f", and named {in_series(edit.names)}" if edit.names else ""
            kind, sentence = "groups", f"The risk groups were {how}{named}."
        column = edit.drop or edit.add or edit.change
        return EditRecord(round=edit.round, kind=kind, column=column, sentence=sentence)

    def _place(self, name: str) -> int:
        names = [item.variable.name for item in self.items]
        if name in names:
            return names.index(name)
        mend = f"It has {listing(names, 20)}." if names else "It has none."
        if name not in self.cohort.table.records and names:
            labelled = [own for own in names if self.cohort.label(own) == name]
            mend = f'Name its column, "{labelled[0]}".' if labelled else suggestion(name, names)
        raise InputError(f'The card has no item "{name}".', mend, column=name)

    def _add(self, name: str, edit: CardEdit) -> str:
        if any(item.variable.name == name for item in self.items):
            mend = Message("Change it with ", bands.CUTS, " or ", bands.POINTS, ".")
            raise InputError(f'"{name}" is on the card already.', mend, column=name)
        self._check_offered(name)
        place, label, what = len(self.items), self.cohort.label(name), "was added"
        if edit.instead_of is not None:
            self.items.pop(place := self._place(edit.instead_of))
            what = f"replaced that for {self.cohort.label(edit.instead_of)}"
        if name in self.original and edit.cuts is None and edit.points is None:
            item = self.original[name]
            self.items.insert(0 if item.per_unit else place, item)
            return f"The original item for {label} {what}{' again' * (edit.instead_of is None)}."
        item, learned = self._new_item(name, edit)
        self.items.insert(place, item)
        how = f", with {learned} learned from the data" if learned else ""
        return f"An item for {label} {what}{how}: {self._described(item)}."

    def _check_offered(self, name: str) -> None:
        cohort = self.cohort
        if name in cohort.left_out:
            raise InputError(
                f'"{name}" cannot go on the card. {why_left_out(cohort.left_out[name])}',
                "Only a column that the study offered to its search can. To offer this one, "
                "change the study and fit it again.",
                column=name,
                setting=ADD,
            )
        if name not in cohort.sample.frame:
            mend = suggestion(name, cohort.sample.frame)
            raise InputError(f'There is no predictor "{name}".', mend, column=name, setting=ADD)

    def _new_item(self, name: str, edit: CardEdit) -> tuple[Item, str]:
        """The item, and which parts of it were learned."""
        rows, sample, settings = self.rows, self.rows.sample, self.cohort.rows.settings
        followed = rows.weight > 0
        column, patients = sample.frame[name][followed], sample.patients[followed]
        if not (variable := learn_variable(name, column, patients, settings.scores_blank(name))):
            cause = f'"{name}" varies too little among these patients to earn points.'
            raise InputError(cause, "Add another column.", column=name, setting=ADD)
        cuts = None if edit.cuts is None else bands.checked_cuts(rows, variable, edit.cuts)
        if edit.points is not None:
            if cuts is None and not variable.levels:
                mend = Message("Give them with ", bands.CUTS, ", or let both be learned.")
                raise InputError(f'"{name}" has points, but no cut-points.', mend, column=name)
            size = variable.size or len(cuts or ()) + 1
            item, learned = Item(variable, cuts or (), (0,) * size, None, 0.0), ""
            item = bands.with_points(self._as_printed(item), edit.points)
        else:
            item = self._as_printed(self._learned(variable, cuts))
            learned = "points" if cuts or variable.levels else "cut-points and points"
        if variable.blanks and item.blank is None:
            item = replace(item, blank=round(rows.with_typical(item).typical))
        bands.check_divides(rows, item)
        return rows.with_typical(item), learned

    def _learned(self, variable: Variable, cuts: Sequence[float] | None) -> Item:
        """With what the study told its search of the column."""
        name, models = variable.name, self.cohort.rows.settings.models
        told = model_options(self.cohort)
        own = models.options(models.deliver)
        given = (told | own)["directions"].get(name)
        expected = told["expectations"][name] if own.get("expectations", True) else Expectation()
        if not variable.levels:
            cuts = cuts or (told | own)["cut_points"].get(name)
        direction = {"up": 1, "down": -1}.get(given, given or 0)
        if not (item := learn_item(self.rows, variable, self.items, cuts, direction, expected)):
            raise InputError(
                f'Beside the other items, these patients give "{name}" no points in the direction '
                f"of its own trend, by any rule with {RARE} patients on each side.",
                Message("To add it even so, give ", bands.CUTS, " and ", bands.POINTS, "."),
                column=name,
            )
        return item

    def _change(self, name: str, edit: CardEdit) -> str:
        old = item = self.items[place := self._place(name)]
        if old.per_unit:
            raise InputError(
                f'"{name}" is the existing score that the card starts from, and keeps its points.',
                "Edit the items that were added to it, or drop it.",
                column=name,
            )
        if edit.cuts is not None:
            cuts = bands.checked_cuts(self.rows, old.variable, edit.cuts, old.cuts)
            item = bands.recut(self.rows, old, cuts)
        if edit.points is not None:
            item = bands.with_points(item, edit.points)
        elif len(item.cuts) > len(old.cuts):
            others = [own for own in self.items if own is not old]
            item = bands.divided(self.rows, item, old, others)
        bands.check_divides(self.rows, item)
        # An item that is back as it was keeps its typical points to the last digit.
        first = self.original.get(name, old)
        is_back = replace(item, typical=first.typical) == first
        self.items[place] = first if is_back else self.rows.with_typical(item)
        label = self.cohort.label(name)
        if item.choices == old.choices and item.cuts != old.cuts:
            before, after = (in_series(list(map(plain, own.cuts))) for own in (old, item))
            which = f"cut-points of {label} were" if item.cuts[1:] else f"cut-point of {label} was"
            return f"The {which} moved from {before} to {after}{self._unit(item)}."
        before = f"Its points had been {in_series(list(map(str, old.choices)))}"
        if old.variable.levels:
            before = f"It had been {self._described(old)}"
        elif item.cuts != old.cuts:
            before += f", divided at {in_series(list(map(plain, old.cuts)))}"
        return f"The item for {label} was changed to {self._described(item)}. {before}."

    def _unit(self, item: Item) -> str:
        unit = None if item.variable.levels else self.cohort.unit(item.variable.name)
        return f" {unit}" if unit else ""

    def _described(self, item: Item) -> str:
        """Such as "< 2 mg/dL (0 points), 2 to < 5 (1) and ≥ 5 (3)"."""
        (label, points), *rest = item.bands()
        rest += [] if item.blank is None else [Band("blank", item.blank)]
        first = f"{label}{self._unit(item)} ({points} point{'s' * (points != 1)})"
        return in_series([first, *(f"{band.label} ({band.points})" for band in rest)])
