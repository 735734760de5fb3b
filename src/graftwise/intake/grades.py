"""An outcome in grades: each row's place among those that the study lists, from the mildest."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from graftwise._paths import data_file
from graftwise._types import Floats, Ints
from graftwise.errors import InputError, Message, Setting, listing
from graftwise.intake.decisions import column_setting
from graftwise.intake.rows import StudyRows
from graftwise.modelfile.targets import grade_words
from graftwise.privacy import FEWEST, pool_neighbours
from graftwise.questions import Answer, Question
from graftwise.settings.grades import FEWEST_GRADES
from graftwise.tables import level_key, match_level
from graftwise.tables.levels import CodedLevels, as_text
from graftwise.tables.words import roman

GRADES = ("outcome", "grades")
WORDS = data_file("intake/outcome_words.toml")["grades"]
_NUMERAL = re.compile(rf"({'|'.join(WORDS['nouns'])})?(\d+(?:\.\d+)?|[ivx]+)([a-d]?)")
Grades = Sequence[Sequence[str]]  # for each grade, the values that it stands for


def numeral(value: str) -> tuple[float, str] | None:
    """The number and the letter of a grade, however it is written.

    >>> numeral("Grade IIIa"), numeral("3A"), numeral("severe")
    ((3.0, 'a'), (3.0, 'a'), None)
    """
    if not (parts := _NUMERAL.fullmatch(level_key(value))):
        return None
    number = float(parts[2]) if parts[2][0].isdigit() else roman(parts[2])
    return None if number is None else (float(number), parts[3])


def in_order(values: Iterable[str]) -> list[str] | None:
    """From the lowest, if all are numerals, or all are words of one usual scale."""
    values = list(values)
    numerals = {v: (0.0, "") if level_key(v) in WORDS["none"] else numeral(v) for v in values}
    if all(numerals.values()):
        return sorted(values, key=lambda value: numerals[value] or (0.0, ""))
    for scale in WORDS["scales"]:
        words = [*WORDS["none"], *map(level_key, scale)]
        if all(level_key(value) in words for value in values):
            return sorted(values, key=lambda value: words.index(level_key(value)))
    return None


def read_grades(rows: StudyRows, name: str, grades: Grades) -> tuple[Floats, tuple[str, ...]]:
    """Each row's place, or NaN; and for each grade, what pages call it or worse."""
    coded = rows.table.records[name].coded
    _check_order(rows, name, grades, coded)
    listed = {_label(own, coded): place for place, grade in enumerate(grades) for own in grade}
    read = rows.frame[name].astype(object).map(as_text, na_action="ignore")
    cells = rows.table.text(name).iloc[rows.positions].str.strip()
    place = _places(read, listed)
    if not coded:  # among numbers, a cell such as "IIIa", ">2" or "None" was not read as it stands
        place = np.where(np.isnan(place), _places(cells, listed), place)
    unreadable = [cell.position for cell in rows.table.records[name].unreadable]
    # "None" may be a blank in another column, but here it is as likely to be the mildest grade.
    spared = set(WORDS["none"]) - set(map(level_key, rows.settings.missing_words(name)))
    filled = read.notna() | cells.map(level_key).isin(spared) | np.isin(rows.positions, unreadable)
    if not filled.any() and np.isnan(place).all():
        cause = f'The outcome "{name}" is blank in every row.'
        setting = Setting(("outcome", "column"))
        raise InputError(cause, "Choose another column.", column=name, setting=setting)
    if (strays := np.isnan(place) & filled.to_numpy()).any():
        values, row = list(cells[strays].unique()), rows.numbers[strays][0]
        blank = column_setting(name, "missing", values)
        raise InputError(
            f'"{name}" has {listing(values, 5)} (first in row {row}), but its grades are '
            f"{listing(listed, 20)}.",
            Message(
                "Add it to ",
                Setting(GRADES, placeholder="[...]"),
                ", or if it stands for a blank, set ",
                blank,
                ".",
            ),
            column=name,
            row=row,
        )
    names = [grade_words(_label(grade[0], coded)) for grade in grades]
    worst = names[-1] + " or worse" * (len(grades[-1]) > 1)
    return place, (*(f"{own} or worse" for own in names[:-1]), worst)


def _label(value: str, coded: CodedLevels | None) -> str:
    return (coded and match_level(value, coded)) or value


def _places(cells: pd.Series, listed: dict[str, int]) -> Floats:
    places = {cell: _place(cell, listed) for cell in cells.dropna().unique()}
    return cells.map(places).to_numpy(float)


def _place(cell: str, listed: dict[str, int]) -> float:
    """IIIa is also 3a. It belongs to III, if the study lists that and not IIIa itself."""
    if cell and (found := match_level(cell, listed)) is not None:
        return listed[found]
    if not (own := numeral(cell)):
        return np.nan
    numerals = {numeral(value): place for value, place in listed.items()}
    return numerals.get(own, numerals.get((own[0], ""), np.nan))


def _check_order(rows: StudyRows, name: str, grades: Grades, coded: CodedLevels | None) -> None:
    if rows.settings.column(name).ordered is False:
        raise InputError(
            f'The levels of "{name}" are said to have no order, so they cannot be grades.',
            Message(
                "If each is worse than the one before, set ",
                column_setting(name, "ordered", True),
                ". If not, name one as the event.",
            ),
            column=name,
        )
    numerals = [numeral(_label(grade[0], coded)) for grade in grades]
    if all(numerals) and len({a < b for a, b in pairwise(filter(None, numerals))}) > 1:
        labelled = Setting(("columns", name, "levels"), placeholder='{ 1 = "home", ... }')
        raise InputError(
            f"The grades {listing((grade[0] for grade in grades), 20)} neither rise nor fall.",
            Message(
                "List them from the mildest. If the numbers are only codes, say what each "
                "means with ",
                labelled,
                ".",
            ),
            column=name,
            setting=Setting(GRADES),
        )


def fewest_beside(folds: int) -> int:
    """The patients that a grade, or each side of a further horizon, needs.

    That is one in each fold, and enough to learn from in each training set.
    """
    return max(folds, math.ceil(FEWEST * folds / (folds - 1)))


def offering_grades(question: Question, rows: StudyRows) -> Question:
    """The question of which value is the event, with the answer that each is a grade."""
    name, own = question.column or "", rows.settings.outcome
    column = rows.frame[name]
    counts = column.astype(object).map(as_text, na_action="ignore").value_counts()
    if len(counts) < FEWEST_GRADES or own.time or own.prevalence:
        return question
    if rows.settings.column(name).ordered is False:
        return question
    order = in_order(counts.index)
    if getattr(column.dtype, "ordered", False):
        order = [level for level in map(as_text, column.cat.categories) if level in counts]
    if order is None:
        words = "If they are grades, list them from the mildest, for a risk of each or worse: "
        unlisted = Answer(Message(words, Setting(GRADES, placeholder="[...]")))
        return replace(question, answers=(*question.answers, unlisted))
    answers, fewest = [], fewest_beside(rows.settings.validation.folds)
    # Either end may be the bad one, as in triage; but "none" is never the worst.
    for way in (order,) if level_key(order[0]) in WORDS["none"] else (order, order[::-1]):
        grades = merged([[level] for level in way], counts[way].to_numpy(), fewest)
        if len(grades) >= FEWEST_GRADES:
            pooled = ", the rare ones merged" if len(grades) < len(way) else ""
            words = f"All, as grades from {way[0]} (mildest) to {way[-1]}{pooled}"
            answers.append(Answer(words, (Setting(GRADES, grades),)))
    return replace(question, answers=(*question.answers, *answers))


def merged(grades: Grades, patients: Sequence[int] | Ints, fewest: int) -> list[str | list[str]]:
    """The grades as a study file lists them, with neighbours merged until each has enough."""
    group = pool_neighbours(patients, fewest)
    runs = [
        [value for place in np.flatnonzero(group == own).tolist() for value in grades[place]]
        for own in np.unique(group)
    ]
    return [run if len(run) > 1 else run[0] for run in runs]


def check_grades(name: str, grades: Grades, patients: Ints, fewest: int) -> None:
    """Refuse a grade that too few `patients` have to be learned in every training set."""
    counts = pd.Series(patients, [" or ".join(f'"{own}"' for own in grade) for grade in grades])
    if not len(rare := counts[counts < fewest]):
        return
    cause = ", and ".join(f"{count} have grade {grade}" for grade, count in rare.items())
    pooled = merged(grades, patients, fewest)
    mend = Message("Merge neighbouring grades, as with ", Setting(GRADES, pooled), ".")
    if len(pooled) < FEWEST_GRADES:
        expression = Setting(("outcome", "expression"))
        mend = Message("Add patients, or define a yes or a no with ", expression, " instead.")
    cause = f'Each grade of "{name}" needs {fewest} patients, but only {cause}.'
    raise InputError(cause, mend, column=name, setting=Setting(GRADES))
