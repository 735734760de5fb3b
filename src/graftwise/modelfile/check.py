"""The one check of a new table against a model, made by `predict`, `validate` and `match`.

A wrong cell is flagged, and costs its own row a risk. A column that is wrong as a whole would give
wrong risks that look right, so it stops the run with a question. Its answers are settings of a
mapping.
"""

from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise._words import plain
from graftwise.errors import FileWords, InputError, Message, Setting, listing
from graftwise.modelfile import shifts
from graftwise.modelfile.columns import Column, by_name, with_sources
from graftwise.modelfile.inputs import Conversion, enter, lacking
from graftwise.modelfile.mapping import MAP, Mapping, column_setting
from graftwise.modelfile.names import split_unit
from graftwise.modelfile.possible import as_grade, possible
from graftwise.modelfile.translation import check_headed, named, origins, read_options
from graftwise.modelfile.units import (
    SAME,
    factor,
    is_fraction,
    may_be_hundredths,
    model_unit,
    possible_units,
)
from graftwise.questions import Answer, Question, unanswered
from graftwise.tables import ReadOptions, Table, match_level
from graftwise.tables.levels import YES_NO, as_text

_Opened = TypeVar("_Opened")
_ADD_IT = Message(
    FileWords(
        'Add it, with blanks if need be, or say where it is, as from = "..." under [columns.NAME] '
        "in a "
        "mapping file, which is given with ",
        "Add it, with blanks if need be, or say which of the table's columns it is.",
    ),
    MAP,
    FileWords(" beside the table."),
)


class Check:
    """For a table with these headings: how to read it, what to ask, and what to convert.

    `mapping` is the user's, with the heading of each column that goes by another name.
    """

    def __init__(
        self, columns: Sequence[Column], mapping: Mapping, headings: Collection[str]
    ) -> None:
        self.columns, self.headings = columns, headings
        self.mapping, self.questions = named(columns, mapping, headings)
        self._conversions: dict[str, Conversion] = {}

    def origins(self, name: str) -> list[str]:
        """The table's columns from which one of the model's is made; none if it lacks that."""
        found = origins(self.columns, self.mapping, name, self.headings)
        return [heading for heading in found if heading in self.headings]

    def needed(self, mend: str = "") -> list[Column]:
        """The columns to take from the table. One that it has is not derived from its inputs."""
        given = [
            name
            for name, column in with_sources(self.columns).items()
            if self.origins(name) or (self.mapping.column(name).absent and not column.inputs)
        ]
        used = {heading for name in given for heading in self.origins(name)}
        spare = [heading for heading in self.headings if heading not in used]
        if absent := lacking(self.columns, given, spare):
            raise absent[0].replace(others=[*absent[1:], InputError(mend or _ADD_IT)])
        check_headed(self.columns, self.mapping, [*self.headings, *self.mapping.derived])
        leaves = (column.leaves(lambda own: own.name not in given) for column in self.columns)
        return list(by_name(leaf for own in leaves for leaf in own).values())

    def judge(self, columns: Sequence[Column], table: Table) -> None:
        """Look at some columns of a `translated` table, which holds all their rows or a sample."""
        for column in columns:
            if column.type == "number":
                self.questions += filter(None, self._numbers(column, table))
            elif column.levels and (question := self._levels(column, table)):
                self.questions.append(question)

    def settled(self) -> dict[str, Conversion]:
        """How to convert each number; or an error with every question at once."""
        if self.questions:
            raise stop(self.questions)
        return self._conversions

    def _numbers(self, column: Column, table: Table) -> list[Question | None]:
        name, own = column.name, self.mapping.column(column.name)
        stated = table.records[name].unit
        times = _given_factor(column, own.unit, stated) / own.multiply
        self._conversions[name] = Conversion(times)
        if own.as_is or own.unit == SAME:
            return []
        written = table.frame[name].dropna().to_numpy(float)
        if len(table.records[name].unreadable) > len(written) and (
            question := _unknown(column, table, _strange(column, table), len(written))
        ):
            return [question]
        codes = _new_piles(column, written, times)
        pile = _pile(column, written, codes, own.missing) if codes else None
        values = written[~np.isin(written, codes)] / times
        told = bool(own.unit) or own.multiply != 1
        if not len(values):
            return [pile]
        if stated == "%" and not told and may_be_hundredths(column):
            return [pile, _hundredths(column, values)]
        if stated and not told and factor(column, stated) != 1 and not _agree(column, values):
            return [pile, _stated(column, stated, values)]
        ends = column.seen or possible(column)[:2]
        if not (told or own.recoding) and (step := shifts.renumbering(column, values, ends)):
            grades = {as_text(grade): as_text(grade - step) for grade in np.unique(values)}
            return [pile, _renumbered(column, f"{plain(ends[0])} to {plain(ends[1])}", [grades])]
        if len(values) < shifts.FEWEST:
            return [pile]
        others, wrong = shifts.rescalings(column, values), shifts.impossible(column, values)
        if wrong > len(values) / 2:
            return [pile, _rescaled(column, values, [] if told else others)]
        if others and not told:
            # Very sick patients can look like another unit, so the file's own word counts.
            unit = stated or split_unit(self.mapping.heading(name))[1]
            believed = unit and factor(column, unit) == 1 and wrong <= max(1, len(values) / 20)
            if not believed and shifts.is_rescaled(column, values, others[0]):
                return [pile, _rescaled(column, values, others)]
            self._conversions[name] = Conversion(times, doubted=True)
        return [pile]

    def _levels(self, column: Column, table: Table) -> Question | None:
        own, typed = self.mapping.column(column.name), table.frame[column.name]
        strange = column.variable().encode(typed)[1].any() or table.records[column.name].unreadable
        if own.as_is or not strange or not len(odd := _strange(column, table)):
            return None
        cells = table.text(column.name).str.strip()
        known = typed.drop(typed.index[odd.index]).dropna()
        if not own.recoding and (ways := _recodings(column, cells[known.index], odd)):
            return _renumbered(column, listing(column.codes or column.levels), ways)
        # Where one of two levels never occurs, an unknown one is likely to stand for it.
        replaced = column.variable().size == 2 and known.nunique() < 2 and len(odd) > len(known) / 5
        if column.other and len(known):
            return None
        return _unknown(column, table, odd, 0 if replaced else len(known))


def open_for(
    columns: Sequence[Column],
    mapping: Mapping,
    options: ReadOptions | None,
    read: Callable[[ReadOptions], _Opened],
    headings: Callable[[_Opened], Collection[str]],
) -> tuple[_Opened, Check]:
    """Read a table for a model. It is read once if it has the model's names, and else twice."""
    keys = options.model_dump(exclude_defaults=True) if options else {}
    given = {key: getattr(options, key) for key in keys}
    options = mapping.data.read_options(keep_blank_rows=True).model_copy(update=given)
    renames = any(own.source for own in mapping.columns.values())
    first = read_options(() if renames else columns, mapping, with_sources(columns), options)
    table = read(first)
    check = Check(columns, mapping, headings(table))
    second = read_options(columns, check.mapping, check.headings, options)
    return (table if second.columns.items() <= first.columns.items() else read(second)), check


def stop(questions: Sequence[Question]) -> InputError:
    """The error for questions whose answers belong in a mapping."""
    listed = (Message("\n\n", question.message) for question in questions)
    mend = Message(
        FileWords(
            "Add the setting that goes with your answer. One under [columns] goes in a mapping "
            "file, which is given with "
        ),
        MAP,
        FileWords(" beside the table."),
        *listed,
    )
    return unanswered(questions).replace(mend=mend)


def _given_factor(column: Column, given: str | None, stated: str | None) -> float:
    if not given:
        return 1.0
    if (found := factor(column, given)) is None:
        known = column.known_analyte()
        choices = [*(known.units if known and model_unit(column) else possible_units(column)), SAME]
        cause = "" if model_unit(column) else ": the model does not state its own unit"
        raise InputError(
            f'Cannot convert "{column.name}" from {given}{cause}.',
            Message(
                f"Choose from {listing(u for u in choices if factor(column, u))}, or give ",
                Setting(("columns", column.name, "multiply"), placeholder="N"),
                " in a mapping.",
            ),
            column=column.name,
        )
    if stated and given != SAME and factor(column, stated) != found:
        raise InputError(
            f'"{column.name}" is given in {stated}, and not in {given}.',
            "Name the unit that the file shows, or correct the file.",
            column=column.name,
        )
    return found


def _agree(column: Column, values: Floats) -> bool:
    """Whether a cohort's values show that their unit is the one that the model leaves unsaid."""
    if model_unit(column) or not column.sizes:
        return False
    own = shifts.sizes(values)[values != 0]
    return len(own) >= shifts.COHORT and bool(2 / 3 < np.median(own) / column.sizes[1] < 3 / 2)


def _new_piles(column: Column, written: Floats, times: float) -> list[float]:
    """Format 1 does not say which piles its own table had, so only those past its range count."""
    scale = possible(column)
    least, most = (end * times for end in column.seen or scale[:2])
    found = shifts.piles(
        written, column.usual and (column.usual[0] * times, column.usual[1] * times)
    )
    if len(written) < shifts.COHORT:  # a handful may truly share a value that is possible
        found = [code for code in found if not scale.low <= code / times <= scale.high]
    # And any number may share a 0 or a 9, if the model's own patients reached it.
    known = column.piles is not None
    found = [code for code in found if (known and abs(code) > 9) or not least <= code <= most]
    return [code for code in found if code not in (column.piles or ())]


def _strange(column: Column, table: Table) -> pd.Series:
    """The cells that are neither a level nor a number, as written, by their position."""
    flags = enter([column], table, {})[0].flags
    cells = {
        row: text
        for flag in flags
        if column.levels or flag.problem.startswith("cannot be read")
        for row, text in zip(flag.rows.tolist(), flag.values, strict=True)
    }
    return pd.Series(cells, dtype=object)


def _recodings(column: Column, known: pd.Series, odd: pd.Series) -> list[dict[str, str]]:
    """The ways in which the table's numbers may be the model's levels under other codes."""
    levels = column.levels
    if not column.codes and levels == YES_NO:
        codes = [0.0, 1.0]
    elif not np.isfinite(codes := [as_grade(code) for code in column.codes or levels]).all():
        return []
    grades = {cell: as_grade(cell) for cell in {*known, *odd}}
    values = np.array([grades[cell] for cell in (*known, *odd)])
    # A stray word, or a 9 for "unknown", does not hide the rest.
    usable = values[values <= max(codes) + 1]
    if not len(known) or len(usable) <= 0.8 * len(values):
        return []
    if len(levels) == 2 and max(codes) - min(codes) == 1:
        found = set(usable.tolist())
        step = next((s for s in (1, -1) if found == {code + s for code in codes}), 0)
    else:
        step = shifts.renumbering(column, usable, (min(codes), max(codes)))
    orders = [levels, levels[::-1]] if len(levels) == 2 else [levels]
    theirs = [as_text(code + step) for code in codes]
    return [dict(zip(theirs, order, strict=True)) for order in orders if step]


def _as_they_are(column: Column) -> Answer:
    return Answer("They are right as they are", (column_setting(column.name, "as_is", True),))


def _in_the_models_unit(column: Column) -> Answer:
    return Answer("They are in the model's unit, as they are", (_unit_setting(column, SAME),))


def _unit_setting(column: Column, unit: str) -> Setting:
    words = f'units={{"{column.name}": "{unit}"}}'
    return Setting(("columns", column.name, "unit"), unit, words=words)


def _converting(column: Column, other: shifts.Rescaling) -> Answer:
    if other.unit and factor(column, other.unit):
        return Answer(f"They are in {other.unit}", (_unit_setting(column, other.unit),))
    setting = column_setting(column.name, "multiply", float(f"{1 / other.factor:.6g}"))
    times = f"{max(other.factor, 1 / other.factor):,.6g} times too"
    size = f"{times} {'large' if other.factor > 1 else 'small'}"
    return Answer(f"They are {f'in {other.unit}, and so ' if other.unit else ''}{size}", (setting,))


def _another_unit(column: Column) -> Answer:
    factor = Setting(("columns", column.name, "multiply"), placeholder="N")
    return Answer(Message("They are in another unit: convert them, or give the factor as ", factor))


def _compared(column: Column, values: Floats) -> str:
    low, high = (plain(float(f"{end:.3g}")) for end in np.quantile(values, [0.05, 0.95]))
    here = f"Here it is {low}" if low == high else f"Most values here are {low} to {high}"
    if column.usual:
        return f"{here}; in the model's own patients most were {column.span(column.usual)}."
    if column.plausible:
        return f"{here}; the model takes {column.span(column.plausible)}."
    return f"{here}."


def _stated(column: Column, stated: str, values: Floats) -> Question:
    if ours := model_unit(column):
        said = "" if column.unit else ", to judge by its own patients"
        text = f'"{column.name}" is given in {stated}, but the model takes {ours}{said}.'
    else:
        text = f'"{column.name}" is given in {stated}, and the model does not state its unit.'
    if times := factor(column, stated):
        others = [shifts.Rescaling(times, stated)]
    elif stated == "%" and is_fraction(column):
        others = [shifts.Rescaling(100)]
    else:
        others = [other._replace(unit=None) for other in shifts.rescalings(column, values)[:2]]
    answers = [_converting(column, other) for other in others]
    answers += [*([] if times else [_another_unit(column)]), _in_the_models_unit(column)]
    evidence = _compared(column, values)
    return Question("unit", f"{text} Is it to be converted?", evidence, (*answers,), column.name)


def _hundredths(column: Column, values: Floats) -> Question:
    text = (
        f'"{column.name}" is given in %, but the model seems to have been built on fractions, as '
        "release 0.1.1 read a workbook's 30% as 0.3. Is it to be converted?"
    )
    answers = (
        Answer("Yes, divide by 100", (column_setting(column.name, "multiply", 0.01),)),
        Answer("No, the model was built on percentages too", (_unit_setting(column, SAME),)),
    )
    return Question("unit", text, _compared(column, values), answers, column.name)


def _rescaled(column: Column, values: Floats, others: list[shifts.Rescaling]) -> Question:
    if others:
        looks = f"looks like {others[0].unit}" if others[0].unit else "looks like another scale"
    else:
        looks = "is mostly implausible"
    answers = [_converting(column, other) for other in others[:3]]
    answers += [_another_unit(column), _in_the_models_unit(column)]
    text = f'"{column.name}" {looks}. Which unit is it in?'
    return Question("scale", text, _compared(column, values), (*answers,), column.name)


def _pile(column: Column, values: Floats, codes: list[float], missing: Sequence[str]) -> Question:
    name, words = column.name, [as_text(code) for code in codes]
    evidence = f"{np.isin(values, codes).mean():.0%} of its values are that, and few are near it"
    evidence += f"; the model had {column.span(column.usual)} in most." if column.usual else "."
    blank = Answer("It is missing", (column_setting(name, "missing", [*missing, *words]),))
    text = f'Does {" or ".join(words)} in "{name}" stand for a missing value?'
    return Question("missing_code", text, evidence, (blank, _as_they_are(column)), name)


def _recoding(column: Column, way: dict[str, str]) -> Answer:
    label = ", ".join(f"{theirs} is the model's {level}" for theirs, level in way.items())
    return Answer(label, (column_setting(column.name, "levels", way),))


def _renumbered(column: Column, ours: str, ways: list[dict[str, str]]) -> Question:
    name, answers = column.name, [_recoding(column, way) for way in ways]
    evidence = f"The table has {listing(ways[0])}, where the model had {ours}."
    text = f'Is "{name}" coded in another way than the model\'s?'
    return Question("coding", text, evidence, (*answers, _as_they_are(column)), name)


def _unknown(column: Column, table: Table, odd: pd.Series, known: int) -> Question | None:
    """For a column of which the model can read less than half."""
    if len(odd) < shifts.FEWEST or len(odd) <= known:
        return None
    name, theirs = column.name, sorted(odd.value_counts().index[:8])
    absent = [
        level
        for level in column.levels
        if not any(match_level(cell, [level]) for cell in table.frame[name].dropna().unique())
    ]
    orders = [absent, absent[::-1]][: len(absent)] if len(absent) == len(theirs) <= 2 else []
    answers = [_recoding(column, dict(zip(theirs, order, strict=True))) for order in orders]
    recode = Answer(
        FileWords(
            f"They stand for the model's values: under [columns.{name}], give the model's for "
            f"each, as "
            f'in levels = {{ "{theirs[0]}" = "..." }}, or a formula as from = "..."',
            "They stand for the model's values, which I will match to them",
        )
    )
    ours = f"knows {listing(column.levels)}" if column.levels else "takes numbers"
    return Question(
        "coding",
        f'"{name}" is not as the model had it. What do its values mean?',
        f"It has {listing(theirs, 4)}, and the model {ours}.",
        (*answers, recode, _as_they_are(column)),
        name,
    )
