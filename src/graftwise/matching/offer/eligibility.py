"""Which pairs are ruled out: by status, blood group, or a candidate's own limits."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Texts
from graftwise.errors import FileWords, Message, Setting
from graftwise.matching.evidence.donor_or_recipient import is_cold_time
from graftwise.matching.offer.pairs import Pairs, PersonColumn
from graftwise.matching.reading.people_file import PeopleFile, joined
from graftwise.matching.reading.status import Statuses
from graftwise.matching.settings import SETTINGS, DonorLimits
from graftwise.scores import abo, abo_compatible
from graftwise.scores.reading import Choice
from graftwise.tables import ColumnOptions

_LIMIT = re.compile(
    r"(?:(?P<before>max|min|accept)(?:imum|s)? (?P<first>.+))"
    r"|(?:(?P<second>donor .+) (?P<after>max|min)(?:imum)?)"
)
ANSWER = Choice(
    "answer",
    (),
    {"no": "n false 0 absent negative neg", "yes": "y true 1 present positive pos"},
)


class Limit(NamedTuple):
    kind: str  # "max", "min" or "accepts"
    column: str  # of the waiting list
    target: PersonColumn | str  # a column, or the name of a formula of the pair


class Eligibility(NamedTuple):
    """The first three are donors x candidates. A text is "" where there is nothing to say."""

    abo: Texts
    barred: Texts  # why the pair is ruled out
    unknown: Texts  # why it cannot be ruled in
    flags: Texts  # for each pair, the limits that could not be checked
    unusable: Texts  # for each donor, why no candidate can be checked against them


def find_limits(pairs: Pairs, asked: DonorLimits) -> list[Limit]:
    """The limits that the settings name, and columns with names such as max_donor_age."""
    named = named_limits(pairs.waiting, asked)
    return [Limit(kind, name, _target(pairs, name, own)) for name, (kind, own) in named.items()]


def named_limits(waiting: PeopleFile, asked: DonorLimits) -> dict[str, tuple[str, str]]:
    """For each column that is a limit: its kind, and the name of what it limits."""
    named = {
        waiting.require(column, "a limit"): (kind, target)
        for kind in ("max", "min", "accepts")
        for column, target in getattr(asked, kind).items()
    }
    ignored = {waiting.require(column, "ignoring") for column in asked.ignore} | waiting.ignored
    for column in waiting.names:
        if column not in ignored and (found := limit_named(column)):
            named.setdefault(column, found)
    return named


def limit_named(column: str) -> tuple[str, str] | None:
    """The kind of limit and what it limits, if a column's name says so."""
    words = re.sub(r"[\W_]+", " ", re.sub("(?<=[a-z])(?=[A-Z])", " ", column)).lower().strip()
    if found := _LIMIT.fullmatch(words):
        kind, target = found["before"] or found["after"], found["first"] or found["second"]
        if kind == "accept" or "donor" in target or is_cold_time(target):
            target = target.replace(" ", "_").removesuffix("_donor")
            return kind.replace("accept", "accepts"), target
    return None


def _target(pairs: Pairs, column: str, name: str) -> PersonColumn | str:
    if name in pairs.formulas:
        return name
    if is_cold_time(name) and (source := pairs.either(name)):
        return source
    if own := pairs.donors.find(name):
        return PersonColumn(pairs.donors, own)
    raise pairs.waiting.error(
        f'"{column}" in the waiting list limits the donor\'s "{name}", which the donor file lacks.',
        Message(
            FileWords("Add it; or in the ", "Add it, or ignore the limit."),
            SETTINGS,
            FileWords(" file, under [limits], name its column or ignore the limit."),
        ),
        column=column,
        setting=Setting(("limits",)),
    )


def limit_columns(limits: list[Limit], file: PeopleFile) -> Iterator[tuple[str, ColumnOptions]]:
    """How to type each column of the file that is a limit, or is limited."""
    for kind, column, target in limits:
        if kind != "accepts":
            if not file.of_donors:
                yield column, ColumnOptions(type="number")
            if isinstance(target, PersonColumn) and target.file is file:
                yield target.name, ColumnOptions(type="number")


def eligibility(
    pairs: Pairs, status: Statuses, limits: list[Limit], identical: bool
) -> Eligibility:
    shape = len(pairs.donors), len(pairs.waiting)
    gives, takes = pairs.donors.blood_groups[:, None], pairs.waiting.blood_groups
    groups = [np.broadcast_to(own, shape).ravel() for own in (gives, takes)]
    match = np.reshape(abo.explain(donor=groups[0], recipient=groups[1])[0], shape)
    unread = pd.isna(match)
    refused = ~abo_compatible(*groups, identical_only=identical).reshape(shape) & ~unread
    rule = "identical to" if identical else "compatible with"
    clash = "blood group " + takes + f" is not {rule} the donor's " + gives
    barred = joined(status.barred, np.where(refused, clash, ""))
    readable = abo_compatible(pairs.donors.blood_groups, "AB")[:, None]
    unusable = np.where(readable, "", "the donor's " + _unreadable(gives))
    fault = np.where(readable, _unreadable(takes), unusable) + ", and is never taken as compatible"
    unknown = joined(np.where(unread, fault, ""), status.unknown)
    flags = np.full(pairs.size, "", object)
    for limit in limits:
        broken, unchecked = _apply(pairs, limit)
        barred = joined(barred, broken.reshape(shape))
        flags = joined(flags, np.where(unchecked, f"{limit.column} could not be checked", ""))
    return Eligibility(np.where(unread, "unknown", match), barred, unknown, flags, unusable[:, 0])


def _unreadable(groups: Texts) -> Texts:
    quoted = 'blood group "' + groups + '" cannot be read'
    return np.where(groups == "", "blood group is blank", quoted)


def _apply(pairs: Pairs, limit: Limit) -> tuple[Texts, Bools]:
    """Why the limit is broken where it is, and where it cannot be checked."""
    kind, column, target = limit
    (own, *_), wrong = _values(pairs, PersonColumn(pairs.waiting, column), kind)
    (theirs, least, most), _ = _values(pairs, target, kind)
    name, why = target if isinstance(target, str) else target.name, np.full(pairs.size, "", object)
    if kind == "accepts":
        why[(own == 0) & (theirs == 1)] = f"does not accept a donor with {name}"
        return why, ((own == 0) & np.isnan(theirs)) | (wrong & (theirs != 0))
    # A bound, such as an age of >80, settles it only if all that it allows lies on one side.
    broken, kept = (least > own, most <= own) if kind == "max" else (most < own, least >= own)
    side = "above" if kind == "max" else "below"
    for pair in np.flatnonzero(broken):
        exact = not (least[pair] < most[pair] or np.isnan(theirs[pair]))
        value = f" of {theirs[pair]:g}" if exact else ""
        why[pair] = f"the offer's {name}{value} is {side} this candidate's limit of {own[pair]:g}"
    return why, wrong | (~np.isnan(own) & ~broken & ~kept)


def _values(pairs: Pairs, source: PersonColumn | str, kind: str) -> tuple[Floats, Bools]:
    """For each pair: its ranges, with 1 for yes and 0 for no; and whether it is unreadable."""
    if isinstance(source, str):
        column, span = pairs.computed[source]
        if kind == "accepts":
            values, _ = ANSWER.read(source, column)
        else:
            values = pd.to_numeric(column, errors="coerce").to_numpy(float)
        return np.array([values, *(span or (values, values))]), np.zeros(pairs.size, bool)
    file, name = source
    file.used.add(name)
    if kind == "accepts":
        answers, faults = ANSWER.read(name, pd.Series(file.cells(name)))
        ranges = np.array([answers] * 3)
    else:
        ranges, faults = file.ranges(name, 0)
    return ranges[:, pairs.rows(file)], (faults != "")[pairs.rows(file)]
