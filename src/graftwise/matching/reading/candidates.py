"""The waiting list as a queue: each candidate's score, urgency and waiting time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise._words import name_key
from graftwise.errors import InputError
from graftwise.matching import Queue
from graftwise.matching.policies.allocation import Texts
from graftwise.matching.reading.people_file import Sheet, joined
from graftwise.matching.reading.published_scores import Ranged, column_for, published_score
from graftwise.matching.reading.status import Statuses, statuses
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
    queue: Queue
    status: Statuses
    age: Floats  # in years, as `Sheet.ranges`
    meld: Floats  # the laboratory's, likewise; NaN under age 12
    flags: Texts
    warnings: list[str]


def role_columns(sheet: Sheet) -> Iterator[tuple[str, ColumnOptions]]:
    for kind, roles in _TYPES.items():
        for role in roles:
            yield from ((name, ColumnOptions(type=kind)) for name in sheet.roles(role))


def read_candidates(sheet: Sheet, settings: MatchSettings) -> Candidates:
    status = statuses(sheet, settings.words)
    urgent, warnings = status.urgent, list(status.warnings)
    age, bad_age = _age(sheet)
    meld, why_not = _meld(sheet, age, bad_age)
    ranges, basis = _score(sheet, meld, why_not, bool(settings.roles.score))
    score, basis, bounds = _settled(ranges, basis)
    ceiling = np.where(np.isnan(ranges[2]), np.inf, ranges[2])
    waiting, flags = _waiting(sheet)
    flags = joined(joined(status.flags, bounds), flags)
    ageless = np.isnan(age[0]) & (basis == "MELD")
    flags = joined(flags, np.where(ageless, "age is unknown, and MELD is not for under 12", ""))
    flags = joined(flags, np.where(urgent & np.isnan(score), basis, ""))
    if sheet.role("score") and (instead := int((basis == "MELD").sum())):
        warnings.append(
            f'"{sheet.role("score")}" is blank for {instead:,} of the candidates, who are placed '
            "by MELD on the same scale."
        )
    if not sheet.role("waiting") and not sheet.role("listed"):
        warnings.append(
            "No waiting time was found, so ties go by identifier. Name it with --role waiting=COL."
        )
    queue = Queue(sheet.people(), urgent, score, basis, waiting, ceiling)
    return Candidates(queue, status, age, meld, flags, warnings)


def _none(sheet: Sheet) -> tuple[Floats, Texts]:
    return np.full((3, len(sheet)), np.nan), np.full(len(sheet), "", object)


def _days_since(sheet: Sheet, name: str) -> tuple[Floats, Texts]:
    sheet.used.add(name)
    days = (pd.Timestamp.today().normalize() - sheet.table.frame[name]).dt.days.to_numpy(float)
    wrong = (days < 0) | (np.isnan(days) & (sheet.cells(name) != ""))
    faults = np.where(wrong, f"{name} is not a date in the past", "").astype(object)
    return np.where(wrong, np.nan, days), faults


def _age(sheet: Sheet) -> tuple[Floats, Texts]:
    """The stated age in years, or else that from the date of birth."""
    age, faults = _none(sheet)
    if name := sheet.role("age"):
        stated = name_key(sheet.table.records[name].unit or name)
        yearly = 12 if "month" in stated else 365.25 if "day" in stated else 1
        values, faults = sheet.ranges(name, 0, 120 * yearly)
        age = values / yearly
        open_ = (age[1] < YOUNGEST) & (age[2] >= YOUNGEST)
        age[:, open_], faults[open_] = np.nan, f"{name} is a bound that may be under {YOUNGEST}"
    if name := sheet.role("born"):
        days, wrong = _days_since(sheet, name)
        age = np.where(np.isnan(age), days / 365.25, age)
        faults = np.where(np.isnan(age[0]), joined(faults, wrong), "")
    return age, faults


def _waiting(sheet: Sheet) -> tuple[Floats, Texts]:
    if name := sheet.role("waiting"):
        return sheet.numbers(name, 0)
    if name := sheet.role("listed"):
        return _days_since(sheet, name)
    return np.full(len(sheet), np.nan), np.full(len(sheet), "", object)


def _meld_inputs(sheet: Sheet) -> tuple[dict[str, str], list[str]]:
    """The list's columns for computing MELD, by keyword; and the inputs that it lacks."""
    found = {item: column_for(item, sheet) for item in SCORES["meld"].inputs if item.name != "age"}
    lacking = [either(item) for item, own in found.items() if not own and not item.optional]
    return dict(filter(None, found.values())), lacking


def _score_column(sheet: Sheet) -> str | None:
    """The allocation score; or else MELD 3.0 or MELD-Na, where the list has no plain MELD."""
    has_meld = sheet.role("meld") or not _meld_inputs(sheet)[1]
    return sheet.role("score") or (None if has_meld else sheet.role("other_meld"))


def _meld(sheet: Sheet, age: Floats, bad_age: Texts) -> tuple[Floats, Texts]:
    """The list's own MELD, or else that of its laboratory values; and why there is none."""
    name = sheet.role("meld")
    meld, faults = sheet.ranges(name, 1, HIGHEST) if name else _none(sheet)
    columns, lacking = _meld_inputs(sheet)
    if lacking:
        if not (name or _score_column(sheet) or sheet.role("exception")):
            raise InputError(
                "The waiting list has no MELD and no allocation score. Name one with --role "
                f"meld=COL or --role score=COL. To compute MELD, add {'; '.join(lacking)}."
            )
        why_not = np.where(
            faults != "", faults, f"{name or _score_column(sheet) or 'MELD'} is blank"
        )
    else:
        sheet.used.update(columns.values())
        inputs = {
            k: Ranged(sheet.table.frame[n], sheet.table.spans.get(n)) for k, n in columns.items()
        }
        with sheet.blamed():
            (values, span), causes = published_score(
                "meld", inputs | {"age": Ranged(pd.Series(age[0]))}
            )
        computed = np.array([values, *(span or (values, values))], float)
        causes = np.where(bad_age != "", bad_age, causes)
        wanted = np.isnan(meld[0]) & (faults == "")
        meld = np.where(wanted & (causes == ""), computed, meld)
        why_not = np.where(wanted, "MELD cannot be computed, as " + causes, faults)
    child = age[0] < YOUNGEST
    why_not = np.where(child, f"MELD is not used under age {YOUNGEST}, so give PELD", why_not)
    return np.where(child, np.nan, meld), why_not


def _score(sheet: Sheet, meld: Floats, why_not: Texts, any_scale: bool) -> tuple[Floats, Texts]:
    """The allocation score or else MELD, which exception points or PELD can only raise."""
    score, basis = meld, np.where(np.isnan(meld[0]), why_not, "MELD").astype(object)
    faults, most = _none(sheet)[1], np.inf if any_scale else HIGHEST
    placed, claims = np.zeros(len(sheet), bool), _none(sheet)[1]
    if name := _score_column(sheet):
        given, faults = sheet.ranges(name, -most, most)
        placed = ~np.isnan(given[0]) & (name == sheet.role("score"))
        basis = np.where(np.isnan(given[0]), basis, name)
        score = np.where(np.isnan(given), score, given)
    for name in sheet.roles("exception"):
        given, wrong = sheet.ranges(name, -most, most)
        # A column of yes and no says only who has an exception. Another must give its points.
        answers = np.array([level_key(cell) for cell in sheet.cells(name)], object)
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
