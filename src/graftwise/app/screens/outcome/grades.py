"""An outcome in grades: their order, which are merged, and the main one."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from graftwise.app.entries import Content, Entries, Options
from graftwise.app.forms import Form
from graftwise.app.settings_files import put
from graftwise.errors import InputError
from graftwise.intake.choices import Level, grade_order, level_named, levels_of
from graftwise.settings.grades import FEWEST_GRADES, MOST_GRADES, place_of
from graftwise.settings.outcome import OutcomeSettings
from graftwise.settings.study import section

Grades = list[list[str]]


@dataclass(frozen=True)
class Grading:
    columns: Options  # those with a fitting number of values
    column: str = ""
    levels: list[Level] = field(default_factory=list)  # from the lowest
    grades: list[list[Level]] = field(default_factory=list)  # from the mildest, once that is said
    main: str = ""


def shown(entries: Entries, outcome: Mapping[str, Any]) -> Grading:
    head = entries.table.frame.head(2000)  # enough to rule a measurement out
    options = entries.columns("number", "category")
    few = (own for own in options if head[own[0]].nunique() <= MOST_GRADES)
    columns = [own for own in few if len(_levels(entries, own[0])) >= FEWEST_GRADES]
    column, grades = str(outcome.get("column", "")), _saved(outcome)
    levels = (
        grade_order(entries.table, column, _levels(entries, column))[0]
        if entries.type_of(column)
        else []
    )

    def described(value: str) -> Level:
        found = level_named(value, levels)
        return Level(value, found.label if found else value, found.rows if found else 0)

    main = grades and grades[place_of(str(outcome.get("main")), grades) or len(grades) // 2][0]
    return Grading(columns, column, levels, [[*map(described, own)] for own in grades], main or "")


def save(entries: Entries, content: Content) -> None:
    form, outcome = entries.form, section(dict(content), "outcome")
    if form.changed("graded"):
        with entries.group("graded"):
            column = entries.column("graded")
            levels, is_plain = (
                grade_order(entries.table, column, _levels(entries, column))
                if column
                else ([], False)
            )
            put(content, ("outcome", "column"), column or None)
            if entries.is_replaced("graded"):
                put(content, ("outcome", "label"), None)  # it was another column's
            put(content, ("outcome", "main"), None)
            _put(content, [[own.value] for own in levels if is_plain])
        return
    if form.changed("mildest") and form.text("mildest"):
        values = [[own.value] for own in shown(entries, outcome).levels]
        _put(content, values if form.text("mildest") == "lowest" else values[::-1])
    if form.changed("main"):
        put(content, ("outcome", "main"), form.text("main") or None)
    if form.changed("merged", "main"):
        with entries.group("merged"):
            merged: Grades = []
            for grade in _saved(outcome):
                for place, value in enumerate(grade):
                    joins = value in form.texts("merged") if form.changed("merged") else place > 0
                    merged += [] if joins and merged else [[]]
                    merged[-1].append(value)
            if len(merged) < FEWEST_GRADES:
                raise InputError(
                    f"That would leave fewer than {FEWEST_GRADES} grades.",
                    'For two, choose "Yes or no", and tick the grades that are the event.',
                )
            _put(content, merged)


def reorder(form: Form, content: Content) -> None:
    """Move one grade up, turn them all round, or start again."""
    if "grades" not in (outcome := section(dict(content), "outcome")):
        return
    grades = _saved(outcome)
    if form.has("reverse"):
        grades = [grade[::-1] for grade in grades[::-1]]
    elif form.has("again"):
        grades = []
    elif place := place_of(form.text("up"), grades):
        grades.insert(place - 1, grades.pop(place))
    _put(content, grades)


def _put(content: Content, grades: Grades) -> None:
    """The main one stays only while a grade above the mildest starts with it."""
    put(content, ("outcome", "grades"), [own if len(own) > 1 else own[0] for own in grades])
    main = str(content["outcome"].get("main"))
    if not place_of(main, [own[:1] for own in grades]):
        put(content, ("outcome", "main"), None)


def _saved(outcome: Mapping[str, Any]) -> Grades:
    with suppress(InputError):
        own = OutcomeSettings.checked({"grades": outcome.get("grades")}, "")
        return [list(map(str, grade)) for grade in own.grades or ()]
    return []


def _levels(entries: Entries, column: str) -> list[Level]:
    return levels_of(entries.table, column, MOST_GRADES)
