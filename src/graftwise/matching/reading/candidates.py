"""The waiting list as a queue: each candidate's score, urgency and waiting time.

A candidate is unresolved, and is not ranked, if their blood group is blank or unreadable, if they
have no plausible score, or if their status is blank where others are marked active. An urgent
candidate needs no score. A score that is a bound, such as `>40`, places a candidate only if nobody
else's score lies within it. A list with no allocation score and no MELD is placed by its MELD 3.0
or MELD-Na. A mismatch in size, or a limit that cannot be checked, is flagged and excludes nobody.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise._types import Floats, Texts
from graftwise._words import name_key
from graftwise.errors import Message
from graftwise.matching.policies.allocation import Queue
from graftwise.matching.reading.people_file import Bounded, PeopleFile, joined, role_setting
from graftwise.matching.reading.published_scores import SCORE_LABELS, column_for, published_score
from graftwise.matching.reading.status import Statuses, read_statuses
from graftwise.matching.settings import MatchSettings
from graftwise.scores import SCORES
from graftwise.scores.score import either
from graftwise.tables import ColumnOptions, level_key
from graftwise.tables.bounds import Span

YOUNGEST = 12  # for MELD
HIGHEST = 80  # an uncapped MELD stays under it, and 99 often stands for a blank
_TYPES = {
    "number": ("score", "other_meld", "exception", "meld", "age", "waiting"),
    "date": ("born", "listed"),
}


@dataclass(frozen=True)
class Candidates:
    """The waiting list, once it is read. All but `warnings` have an entry for each candidate."""

    names: Texts
    queue: Queue
    basis: Texts  # what each score is, such as "MELD"; or why there is none
    status: Statuses
    age: Floats  # in years, as `PeopleFile.ranges`
    meld: Floats  # the laboratory's, likewise; NaN under age 12
    flags: Texts
    warnings: list[str]


def role_columns(file: PeopleFile) -> Iterator[tuple[str, ColumnOptions]]:
    """How to type each column that has a role."""
    for kind, roles in _TYPES.items():
        for role in roles:
            yield from ((name, ColumnOptions(type=kind)) for name in file.roles(role))


def read_candidates(file: PeopleFile, settings: MatchSettings) -> Candidates:
    status = read_statuses(file, settings.words)
    urgent, warnings = status.urgent, list(status.warnings)
    age, bad_age = _age(file)
    meld, why_not = _meld(file, age, bad_age)
    if settings.policy in ("meld_na", "meld_3"):
        ranges, basis = _score(file, *_instead_of_meld(file, settings.policy, age), None, False)
    else:
        named = np.where(np.isnan(meld[0]), why_not, "MELD").astype(object)
        ranges, basis = _score(file, meld, named, _score_column(file), bool(settings.roles.score))
    score, basis, bounds = _settled(ranges, basis)
    ceiling = np.where(np.isnan(ranges[2]), np.inf, ranges[2])
    waiting, flags = _waiting(file)
    if settings.policy == "waiting_time":
        if not file.role("waiting") and not file.role("listed"):
            mend = Message(
                "Add waiting_days or listing_date, or name one with ", role_setting("waiting"), "."
            )
            raise file.error("The waiting list has no waiting time to rank by.", mend)
        score, ceiling, bounds = waiting, np.full(len(file), np.inf), file.no_notes()
        why_none = np.where(flags != "", flags, "the waiting time is blank")
        basis = np.where(np.isnan(waiting), why_none, "waiting time").astype(object)
    flags = joined(joined(status.flags, bounds), flags)
    ageless = np.isnan(age[0]) & (basis == "MELD")
    flags = joined(flags, np.where(ageless, "age is unknown, and MELD is not for under 12", ""))
    flags = joined(flags, np.where(urgent & np.isnan(score), basis, ""))
    if file.role("score") and (instead := int((basis == "MELD").sum())):
        warnings.append(
            f'"{file.role("score")}" is blank for {instead:,} of the candidates, who are placed '
            "by MELD on the same scale."
        )
    if not file.role("waiting") and not file.role("listed"):
        missing = "No waiting time was found, so ties go by identifier."
        warnings.append(Message(missing, " Name it with ", role_setting("waiting"), "."))
    alphabetical = np.unique(file.people, return_inverse=True)[1]
    queue = Queue(urgent, score, waiting, alphabetical, ceiling)
    names = np.array(file.people, object)
    return Candidates(names, queue, basis, status, age, meld, flags, warnings)


def _absent(file: PeopleFile) -> tuple[Floats, Texts]:
    """The `PeopleFile.ranges` of a column that the list lacks."""
    return np.full((3, len(file)), np.nan), file.no_notes()


def _days_since(file: PeopleFile, name: str) -> tuple[Floats, Texts]:
    file.used.add(name)
    days = (pd.Timestamp.today().normalize() - file.table.frame[name]).dt.days.to_numpy(float)
    wrong = (days < 0) | (np.isnan(days) & (file.cells(name) != ""))
    faults = np.where(wrong, f"{name} is not a date in the past", "").astype(object)
    return np.where(wrong, np.nan, days), faults


def _age(file: PeopleFile) -> tuple[Floats, Texts]:
    """The stated age in years, or else that from the date of birth."""
    age, faults = _absent(file)
    if name := file.role("age"):
        stated = name_key(file.table.records[name].unit or name)
        yearly = 12 if "month" in stated else 365.25 if "day" in stated else 1
        values, faults = file.ranges(name, 0, 120 * yearly)
        age = values / yearly
        open_ = (age[1] < YOUNGEST) & (age[2] >= YOUNGEST)
        age[:, open_], faults[open_] = np.nan, f"{name} is a bound that may be under {YOUNGEST}"
    if name := file.role("born"):
        days, wrong = _days_since(file, name)
        age = np.where(np.isnan(age), days / 365.25, age)
        faults = np.where(np.isnan(age[0]), joined(faults, wrong), "")
    return age, faults


def _waiting(file: PeopleFile) -> tuple[Floats, Texts]:
    if name := file.role("waiting"):
        ranges, faults = file.ranges(name, 0)
        return ranges[0], faults
    if name := file.role("listed"):
        return _days_since(file, name)
    return np.full(len(file), np.nan), file.no_notes()


def _meld_inputs(file: PeopleFile, name: str = "meld") -> tuple[dict[str, str], list[str]]:
    """The list's columns for computing MELD, by keyword; and the inputs that it lacks."""
    found = {item: column_for(item, file) for item in SCORES[name].inputs if item.name != "age"}
    lacking = [either(item) for item, own in found.items() if not own and not item.optional]
    return dict(filter(None, found.values())), lacking


def _score_column(file: PeopleFile) -> str | None:
    """The allocation score; or else MELD 3.0 or MELD-Na, where the list has no plain MELD."""
    has_meld = file.role("meld") or not _meld_inputs(file)[1]
    return file.role("score") or (None if has_meld else file.role("other_meld"))


def _meld(file: PeopleFile, age: Floats, bad_age: Texts) -> tuple[Floats, Texts]:
    """The list's own MELD, or else that of its laboratory values; and why there is none."""
    name = file.role("meld")
    meld, faults = file.ranges(name, 1, HIGHEST) if name else _absent(file)
    columns, lacking = _meld_inputs(file)
    if lacking:
        if not (name or _score_column(file) or file.role("exception")):
            roles = Message(role_setting("meld"), " or ", role_setting("score"))
            raise file.error(
                "The waiting list has no MELD and no allocation score.",
                Message("Name one with ", roles, f". To compute MELD, add {'; '.join(lacking)}."),
            )
        blank = f"{name or _score_column(file) or 'MELD'} is blank"
        why_not = np.where(faults != "", faults, blank)
    else:
        computed, causes = _computed(file, "meld", columns, age)
        causes = np.where(bad_age != "", bad_age, causes)
        meld, why_not = _filled("MELD", meld, faults, computed, causes)
    return _unless_a_child(meld, why_not, age)


def other_meld(file: PeopleFile, name: str, age: Floats) -> tuple[Floats, Texts] | None:
    """MELD-Na or MELD 3.0, as `_meld` gives MELD; or None if the list has no way to give it."""
    headings = (own for own in file.roles("other_meld") if ("3" in own) == (name == "meld_3"))
    heading = next(headings, None)
    score, faults = file.ranges(heading, 1, HIGHEST) if heading else _absent(file)
    why_not = np.where(faults != "", faults, f"{heading} is blank")
    columns, lacking = _meld_inputs(file, name)
    if lacking and not heading:
        return None
    if not lacking:
        computed = _computed(file, name, columns, age)
        score, why_not = _filled(SCORE_LABELS[name], score, faults, *computed)
    return _unless_a_child(score, why_not, age)


def _instead_of_meld(file: PeopleFile, name: str, age: Floats) -> tuple[Floats, Texts]:
    label = SCORE_LABELS[name]
    if (found := other_meld(file, name, age)) is None:
        raise file.error(
            f"The waiting list has no {label} to rank by.",
            f"Add a column {name} or, to compute it, {'; '.join(_meld_inputs(file, name)[1])}.",
        )
    return found[0], np.where(np.isnan(found[0][0]), found[1], label).astype(object)


def _computed(
    file: PeopleFile, name: str, columns: dict[str, str], age: Floats
) -> tuple[Floats, Texts]:
    file.used.update(columns.values())
    inputs = {keyword: file.bounded(own) for keyword, own in columns.items()}
    inputs["age"] = Bounded(pd.Series(age[0]))
    with file.blamed():
        (values, span), causes = published_score(name, inputs)
    return np.array([values, *(span or (values, values))], float), causes


def _filled(
    label: str, given: Floats, faults: Texts, computed: Floats, causes: Texts
) -> tuple[Floats, Texts]:
    """The computed score where the list's own is blank, and why there is none."""
    blank = np.isnan(given[0]) & (faults == "")
    why_not = np.where(blank, f"{label} cannot be computed, as " + causes, faults)
    return np.where(blank & (causes == ""), computed, given), why_not


def _unless_a_child(meld: Floats, why_not: Texts, age: Floats) -> tuple[Floats, Texts]:
    child = age[0] < YOUNGEST
    why_not = np.where(child, f"MELD is not used under age {YOUNGEST}, so give PELD", why_not)
    return np.where(child, np.nan, meld), why_not


def _score(
    file: PeopleFile, score: Floats, basis: Texts, name: str | None, any_scale: bool
) -> tuple[Floats, Texts]:
    """The column `name`, or else the laboratory's score. Exception points or PELD only raise it."""
    faults, most = file.no_notes(), np.inf if any_scale else HIGHEST
    placed, claims = np.zeros(len(file), bool), file.no_notes()
    if name:
        given, faults = file.ranges(name, -most, most)
        placed = ~np.isnan(given[0]) & (name == file.role("score"))
        basis = np.where(np.isnan(given[0]), basis, name)
        score = np.where(np.isnan(given), score, given)
    for name in file.roles("exception"):
        given, wrong = file.ranges(name, -most, most)
        # A column of yes and no says only who has an exception. Another must give its points.
        answers = file.interpret(name, level_key)
        wrong[(answers == "yes") | (answers == "no")] = ""
        claims[answers == "yes"] = f"{name} is yes, but its points are not given"
        # A list may write 0 for no exception, which must not place someone who has no MELD.
        given[:, (given[0] == 0) & ("peld" not in name_key(name))] = np.nan
        higher = (given[0] > score[0]) | (np.isnan(score[0]) & ~np.isnan(given[0]))
        score, basis = np.fmax(score, given), np.where(higher, name, basis)
        faults, placed = joined(faults, wrong), placed | ~np.isnan(given[0])
    faults = joined(faults, np.where(placed, "", claims))
    return np.where(faults != "", np.nan, score), np.where(faults != "", faults, basis)


def _settled(ranges: Floats, basis: Texts) -> tuple[Floats, Texts, Texts]:
    """A bound such as >40 places a candidate only if nobody's score lies within it.

    Gives the scores, what each is or why there is none, and a flag for the bounds that are placed.
    """
    score, span = ranges[0], Span(ranges[1], ranges[2])
    exact = np.sort(score[span.low == span.high])
    crossed = np.searchsorted(exact, span.high, "right") > np.searchsorted(exact, span.low)
    bound, open_ = basis + " is known only as a bound", span.wide & crossed
    return (
        np.where(open_, np.nan, score),
        np.where(open_, bound + ", which does not settle the place", basis),
        np.where(span.wide & ~open_, bound + ", and the figure shown stands in for it", ""),
    )
