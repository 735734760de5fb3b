"""What a model of benefit needs of each candidate and donor, from an offer's two files.

The files need the columns that the model uses, under the names that a simulation's tables may have.
These are some of age, sex, MELD, sodium, albumin, cancer or a diagnosis, the donor's age and
circulatory death, and any `benefit_columns`. A missing column is an error, except that without
`retransplant` everyone is taken to be waiting for a first graft.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Texts
from graftwise._words import name_key
from graftwise.clinical import analyte, unit_in_name
from graftwise.errors import InputError, Message, Setting, listing
from graftwise.matching.benefit.model import BenefitModel
from graftwise.matching.history.file import words
from graftwise.matching.history.people import names_cancer, names_dcd, only_says_yes
from graftwise.matching.history.records import MELDS
from graftwise.matching.history.values import UNITS
from graftwise.matching.reading.candidates import Candidates, other_meld
from graftwise.matching.reading.people_file import PeopleFile, joined
from graftwise.matching.settings import MatchSettings
from graftwise.modelfile.names import split_unit
from graftwise.scores.inputs import flag
from graftwise.scores.reading import Sex
from graftwise.tables import ColumnOptions, match_level

_FLAGS = ("cancer", "retransplant", "dcd")
_GRAVE = {"urgent": "urgency", "cancer": "cancer", "retransplant": "an earlier graft"}
_OF_THE_QUEUE = (*MELDS, "urgent", "age")  # read along with the usual order


class Inputs(NamedTuple):
    """One file's values, with NaN or None wherever they are blank or doubtful."""

    columns: dict[str, Any]
    notes: Texts  # for each person, what is blank or doubtful
    lacking: list[InputError]  # for the columns that the file does not have
    warnings: list[str]


def _heading(file: PeopleFile, name: str) -> str | None:
    """The column with one of the names that a history may give it, with or without a unit."""
    usual = words("names").get(name, [name])
    for own in usual[::-1] if name == "age" else usual:
        if (found := file.find(own)) and found not in file.ignored:
            return found
    bare = {own: name_key(split_unit(own)[0]) for own in file.names if own not in file.ignored}
    prefix = "donor" if file.of_donors else "recipient"
    found_all = [own for own, key in bare.items() if key.removeprefix(prefix) == name_key(name)]
    if len(found_all) > 1:
        cause = f'In {file.title}, {listing(found_all)} could each be "{name}".'
        raise file.error(cause, "Keep one.", column=found_all[0])
    return next(iter(found_all), None)


def _written(name: str) -> str:
    return "sex" if name == "female" else name


def _wanted(model: BenefitModel, file: PeopleFile) -> list[str]:
    return model.donor_columns if file.of_donors else model.candidate_columns


def number_columns(model: BenefitModel, file: PeopleFile) -> Iterator[tuple[str, ColumnOptions]]:
    """How to type each column that the model reads as a number."""
    for name in _wanted(model, file):
        elsewhere = name in _OF_THE_QUEUE and not file.of_donors
        is_number = name not in (*_FLAGS, "female", *model.text_columns)
        if is_number and not elsewhere and (heading := _heading(file, name)):
            yield heading, ColumnOptions(type="number")


def read_inputs(
    model: BenefitModel, file: PeopleFile, people: Candidates, settings: MatchSettings
) -> Inputs:
    columns, notes, lacking, warnings = {}, file.no_notes(), [], []
    for name in _wanted(model, file):
        found = _of_the_queue(name, file, people) or _read(name, model, file, settings)
        if found is None and name == "retransplant":
            warnings.append(
                'The waiting list has no column "retransplant", so everyone is taken to be waiting '
                "for a first graft."
            )
            found = np.zeros(len(file)), file.no_notes()
        if found is None:
            cause = f'The model of benefit needs "{_written(name)}" in {file.title}.'
            lacking.append(file.error(cause, "Add it, blank if need be.", column=name))
            found = np.full(len(file), np.nan), file.no_notes()
        columns[name], faults = found
        blank = np.where(pd.isna(columns[name]), f"{_written(name)} is blank", "")
        notes = joined(notes, np.where(faults != "", faults, blank))
    return Inputs(columns, notes, lacking, warnings)


def left_out(
    model: BenefitModel, file: PeopleFile, people: Candidates, settings: MatchSettings
) -> Texts:
    """For each candidate, what is grave in their case and has no term in the model."""
    notes = file.no_notes()
    for name, what in _GRAVE.items():
        if name not in model.candidate_columns and (
            found := _of_the_queue(name, file, people) or _read(name, model, file, settings)
        ):
            said = f"the model knows nothing of {what}, so these years leave it out"
            notes = joined(notes, np.where(found[0] == 1, said, ""))
    return notes


def has_exception(file: PeopleFile, people: Candidates) -> Bools:
    """Exception points, or an allocation score that no laboratory MELD accounts for."""
    others = (other_meld(file, name, people.age) for name in ("meld_na", "meld_3"))
    highest = np.fmax.reduce([people.meld[2], *(own[0][2] for own in others if own)])
    excepted = (people.basis == file.role("score")) & (people.queue.score > highest + 0.5)
    for name in file.roles("exception"):
        said = flag(name).read(name, pd.Series(file.cells(name)))[0]
        excepted |= (file.ranges(name, -np.inf)[0][0] > 0) | (said == 1)
    return np.asarray(excepted)


def _exact(name: str, ranges: Floats, faults: Texts) -> tuple[Floats, Texts]:
    bound = ranges[1] < ranges[2]
    faults = np.where(bound, f"{name} is a bound, not a number", faults)
    return np.where(bound, np.nan, ranges[0]), faults


def _of_the_queue(name: str, file: PeopleFile, people: Candidates) -> tuple[Floats, Texts] | None:
    if file.of_donors or name not in _OF_THE_QUEUE:
        return None
    if name == "urgent":
        return people.queue.urgent.astype(float), file.no_notes()
    if name == "age":
        known = file.role("age") or file.role("born")
        return _exact(name, people.age, file.no_notes()) if known else None
    own = (people.meld,) if name == "meld" else other_meld(file, name, people.age)
    # A history's scores are capped, as they are for allocation.
    return None if own is None else _exact(name, own[0].clip(6, 40), file.no_notes())


def _read(
    name: str, model: BenefitModel, file: PeopleFile, settings: MatchSettings
) -> tuple[Any, Texts] | None:
    if name in _OF_THE_QUEUE and not file.of_donors:
        return None
    if not (heading := _heading(file, _written(name))):
        return _implied(name, file)
    file.used.add(heading)
    cells = pd.Series(file.cells(heading))
    if name == "female":
        keyword = "female" if "female" in name_key(heading) else "sex"
        return Sex("female", ()).read(keyword, cells)
    if name in _FLAGS:
        values, faults = flag(name).read(heading, cells)
        if only_says_yes(values):  # a blank is its way of saying no
            values[(cells == "").to_numpy()] = 0
        return values, faults
    if name in model.text_columns:
        terms = (*model.waiting.terms, *model.graft.terms)
        levels = [term.level for term in terms if term.column == name and term.level]
        found = file.interpret(heading, lambda cell: match_level(cell, levels) if cell else None)
        strange = pd.isna(found) & (cells != "").to_numpy()
        return found, np.where(strange, f"{heading} is not a value that the model knows", "")
    if name not in UNITS:
        return _exact(heading, *file.ranges(heading, -np.inf))
    scale = analyte(name).factor(_unit(name, heading, file, settings), UNITS[name])
    ranges, faults = file.ranges(heading, *np.divide(analyte(name).possible(UNITS[name]), scale))
    return _exact(heading, (ranges * scale).round(9), faults)


def _implied(name: str, file: PeopleFile) -> tuple[Floats, Texts] | None:
    """Cancer from a diagnosis, and circulatory death from the type of donor."""
    ways: dict[str, tuple[str, Callable[[Texts], Any]]] = {
        "cancer": ("diagnosis", names_cancer),
        "dcd": ("donor_type", names_dcd),
    }
    if name not in ways or not (heading := _heading(file, ways[name][0])):
        return None
    file.used.add(heading)
    cells = file.cells(heading)
    worded = file.interpret(heading, lambda cell: cell.replace(" ", "")[:3].isalpha()).astype(bool)
    return np.where(worded, np.array(ways[name][1](cells), float), np.nan), file.no_notes()


def _unit(name: str, heading: str, file: PeopleFile, settings: MatchSettings) -> str:
    """As stated; or else the only one in which the values make sense."""
    known, own = analyte(name), f"donor_{name}" if file.of_donors else name
    given = settings.units.get(own) or settings.units.get(heading)
    if given and not known.unit_named(given):
        cause, mend = f'"{given}" is not a unit of {name}.', f"Choose from {listing(known.units)}."
        raise InputError(cause, mend, setting=Setting(("units", own)))
    said = (given, file.table.records[heading].unit, unit_in_name(heading, known))
    if stated := [unit for text in said if text and (unit := known.unit_named(text))]:
        return stated[0]
    values = file.table.frame[heading].dropna().to_numpy(float)
    if name == "age" or not len(values) or known.impossible(values, UNITS[name]).mean() < 0.5:
        return UNITS[name]
    fitting = [unit for unit in known.units if known.impossible(values, unit).mean() < 0.5]
    if len({known.factor(unit, UNITS[name]) for unit in fitting}) > 1:
        mend = Message("Give it with ", Setting(("units", own)), ".")
        raise file.error(f'In {file.title}, the unit of "{heading}" is not clear.', mend)
    return fitting[0] if fitting else UNITS[name]
