"""The one check of a new table against a model, made by `predict`, `validate` and `match`.

A wrong cell is flagged, and costs only its own row a risk. A column that is wrong as a whole would
give wrong risks that look right, so it stops the command with a question. Each answer is a setting
of a mapping.

| In a column | It stops the command |
| --- | --- |
| Another unit, stated in its cells or heading | Always, even for one patient |
| Values that fit another unit, or a power of ten | Unless they could be sicker patients' |
| A known test that seems to mix two units | From 3 values in the second unit |
| Values that are mostly impossible, unreadable or unknown levels | From 5 rows |
| Codes 1 and 2 for 0 and 1, or the reverse | As soon as both occur |
| Grades from 1, for grades from 0 | From 15 rows, unless the cohort is simply sicker |
| Grades from 0, for grades from 1 | If a twentieth of the rows have the new 0 |
| A new pile of 999, -1, 0 or the like | From 3 values, if they stand apart from the rest |

A model that states no unit is taken to have the only one that fits its own patients. If that does
not settle it, any stated unit stops the command, unless 15 or more values have about the model's
median. A heading or cell that states the model's own unit is believed. Where the model pools rare
levels, unknown ones stop the command only if it knows none of the column's.

A typed-in model has no training values. So it is judged by its stated units, its levels, and what
is possible for a known analyte, score or percentage.
"""

from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise._words import plain
from graftwise.errors import FileWords, InputError, Message, Setting, listing
from graftwise.modelfile import asking, shifts
from graftwise.modelfile.columns import Column, by_name, with_sources
from graftwise.modelfile.inputs import Conversion, enter, lacking
from graftwise.modelfile.mapping import MAP, MappedColumn, Mapping, column_setting
from graftwise.modelfile.mixed_units import REAL, find_mixture
from graftwise.modelfile.names import split_unit
from graftwise.modelfile.possible import as_grade, possible
from graftwise.modelfile.translation import check_headed, named, origins, read_options
from graftwise.modelfile.units import (
    SAME,
    factor,
    may_be_hundredths,
    model_unit,
    possible_units,
)
from graftwise.questions import Answer, Question, unanswered
from graftwise.tables import ReadOptions, Table
from graftwise.tables.levels import YES_NO, as_text

_Opened = TypeVar("_Opened")
_ADD_IT = Message(
    FileWords(
        'Add it, with blanks if need be, or say where it is, as from = "..." under [columns.NAME] '
        "in a mapping file, which is given with ",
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
            question := asking.unknown_values(column, table, _strange(column, table), len(written))
        ):
            return [question]
        cells = _unconverted(name, own, table)
        codes = _new_piles(column, cells, times)
        pile = asking.missing_code(column, cells, codes, own.missing) if codes else None
        if mixture := two_units(column, own, table):
            return [pile, mixture]
        values = written[~np.isin(cells, codes)] / times
        told = bool(own.unit) or own.multiply != 1
        if not len(values):
            return [pile]
        if stated == "%" and not told and may_be_hundredths(column):
            return [pile, asking.hundredths(column, values)]
        if stated and not told and factor(column, stated) != 1 and not _agree(column, values):
            return [pile, asking.stated_unit(column, stated, values)]
        ends = column.seen or possible(column)[:2]
        if not (told or own.recoding) and (step := shifts.renumbering(column, values, ends)):
            grades = {as_text(grade): as_text(grade - step) for grade in np.unique(values)}
            return [
                pile,
                asking.renumbered(column, f"{plain(ends[0])} to {plain(ends[1])}", [grades]),
            ]
        if len(values) < shifts.FEWEST:
            return [pile]
        others, wrong = shifts.rescalings(column, values), shifts.impossible(column, values)
        if wrong > len(values) / 2:
            return [pile, asking.rescaled(column, values, [] if told else others)]
        if others and not told:
            # Very sick patients can look like another unit, so the file's own word counts.
            unit = stated or split_unit(self.mapping.heading(name))[1]
            believed = unit and factor(column, unit) == 1 and wrong <= max(1, len(values) / 20)
            if not believed and shifts.is_rescaled(column, values, others[0]):
                return [pile, asking.rescaled(column, values, others)]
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
            return asking.renumbered(column, listing(column.codes or column.levels), ways)
        # Where one of two levels never occurs, an unknown one is likely to stand for it.
        replaced = column.variable().size == 2 and known.nunique() < 2 and len(odd) > len(known) / 5
        if column.other and len(known):
            return None
        return asking.unknown_values(column, table, odd, 0 if replaced else len(known))


def open_for(
    columns: Sequence[Column],
    mapping: Mapping,
    options: ReadOptions | None,
    read: Callable[[ReadOptions], _Opened],
    headings: Callable[[_Opened], Collection[str]],
) -> tuple[_Opened, Check]:
    """Read a table for a model. It is read once if it has the model's names, and else twice."""
    options = mapping.read_options(options, keep_blank_rows=True)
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


def _unconverted(name: str, own: MappedColumn, table: Table) -> Floats:
    """A column's numbers before its two units were put into one, so that 999 is still 999."""
    values, written = table.frame[name].to_numpy(float), table.records[name].unconverted
    return (written if own.mixed_units and written is not None else values)[~np.isnan(values)]


def two_units(column: Column, own: MappedColumn, table: Table) -> Question | None:
    """For a known test that a `translated` table seems to write in two units."""
    name, analyte = column.name, column.known_analyte()
    if not analyte or own.mixed_units is False or own.as_is or own.unit == SAME:
        return None
    times = ((own.unit and factor(column, own.unit)) or 1.0) / own.multiply
    cells = _unconverted(name, own, table)
    codes = [*_new_piles(column, cells, times), *(column.piles or ())]
    values = table.frame[name].dropna().to_numpy(float)[~np.isin(cells, codes)]
    found = find_mixture(analyte, values)
    if not found or shifts.had_both_peaks(column, found.values / times, found.count):
        return None
    if own.mixed_units:  # the conversion that was given must stay
        return found.question(name, [], [Answer(REAL, (column_setting(name, "as_is", True),))])
    wanted = (unit for unit in found.units if np.isclose(factor(column, unit) or 0, times, 0.01))
    real = Answer(REAL, (column_setting(name, "mixed_units", False),))
    return found.question(name, found.conversions(next(wanted, None)), [real])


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
