"""Which pairs are ruled out: by status, blood group, or a candidate's own limits."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats
from graftwise.errors import InputError
from graftwise.matching.evidence.donor_or_recipient import is_cold_time
from graftwise.matching.offer.pairs import Pairs, Source
from graftwise.matching.policies.allocation import Texts
from graftwise.matching.reading.people_file import Sheet, joined
from graftwise.matching.reading.status import Statuses
from graftwise.matching.reading.status_words import GONE
from graftwise.matching.settings import Limits
from graftwise.scores import abo, abo_compatible
from graftwise.scores.reading import Choice
from graftwise.tables import ColumnOptions

_LIMIT = re.compile(
    r"(?:(?P<before>max|min|accept)(?:imum|s)? (?P<first>.+))"
    r"|(?:(?P<second>donor .+) (?P<after>max|min)(?:imum)?)"
)
_ANSWER = Choice(
    "answer",
    (),
    {"no": "n false 0 absent negative neg", "yes": "y true 1 present positive pos"},
)


class Limit(NamedTuple):
    kind: str  # "max", "min" or "accepts"
    column: str  # of the waiting list
    target: Source | str  # a column, or the name of a formula of the pair


class Eligibility(NamedTuple):
    """For each pair, but for the last."""

    abo: Texts
    barred: Texts
    unknown: Texts
    flags: Texts  # limits that could not be checked
    unusable: Texts  # for each donor, why no candidate can be checked against them


def find_limits(pairs: Pairs, asked: Limits) -> list[Limit]:
    """Those in the settings, and columns named as max_donor_age or accepts_dcd are."""
    waiting = pairs.waiting
    named = {
        waiting.require(column, "a limit"): (kind, target)
        for kind in ("max", "min", "accepts")
        for column, target in getattr(asked, kind).items()
    }
    ignored = {waiting.require(column, "ignoring") for column in asked.ignore} | waiting.ignored
    for column in waiting.names:
        words = re.sub(r"[\W_]+", " ", re.sub("(?<=[a-z])(?=[A-Z])", " ", column)).lower().strip()
        if column not in ignored and (found := _LIMIT.fullmatch(words)):
            kind, target = found["before"] or found["after"], found["first"] or found["second"]
            if kind == "accept" or "donor" in target or is_cold_time(target):
                target = target.replace(" ", "_").removesuffix("_donor")
                named.setdefault(column, (kind.replace("accept", "accepts"), target))
    return [Limit(kind, name, _target(pairs, name, own)) for name, (kind, own) in named.items()]


def _target(pairs: Pairs, column: str, name: str) -> Source | str:
    if name in pairs.formulas:
        return name
    if is_cold_time(name) and (source := pairs.either(name)):
        return source
    if own := pairs.donors.find(name):
        return Source(pairs.donors, own)
    raise InputError(
        f'"{column}" in the waiting list limits the donor\'s "{name}", which the donor file lacks. '
        "Add it; or in the --settings file, under [limits], name its column or ignore the limit."
    )


def limit_columns(limits: list[Limit], sheet: Sheet) -> Iterator[tuple[str, ColumnOptions]]:
    for kind, column, target in limits:
        if kind != "accepts":
            if not sheet.of_donors:
                yield column, ColumnOptions(type="number")
            if isinstance(target, Source) and target.sheet is sheet:
                yield target.name, ColumnOptions(type="number")


def eligibility(
    pairs: Pairs, status: Statuses, limits: list[Limit], identical: bool
) -> Eligibility:
    gives, takes = (s.blood_groups()[pairs.rows(s)] for s in (pairs.donors, pairs.waiting))
    match, _ = abo.explain(donor=gives, recipient=takes)
    unread = pd.isna(match)
    groups = (
        "blood group " + takes + " is not " + ("identical to" if identical else "compatible with")
    )
    refused = ~abo_compatible(gives, takes, identical_only=identical) & ~unread
    off = np.where(status.inactive, "inactive on the list (" + status.record + ")", "").astype(
        object
    )
    for kind, words in GONE.items():
        off[status.gone == kind] = (
            f"recorded as {words} (" + status.record[status.gone == kind] + ")"
        )
    barred = off[pairs.rows(pairs.waiting)]
    barred = joined(barred, np.where(refused, groups + " the donor's " + gives, ""))
    donors_fault = ~abo_compatible(gives, "AB")
    cell, whose = np.where(donors_fault, gives, takes), np.where(donors_fault, "the donor's ", "")
    fault = np.where(
        cell == "", "blood group is blank", 'blood group "' + cell + '" cannot be read'
    )
    unknown = np.where(unread, whose + fault + ", and is never taken as compatible", "")
    unknown = joined(unknown.astype(object), status.unknown[pairs.rows(pairs.waiting)])
    flags = np.full(pairs.size, "", object)
    for limit in limits:
        broken, unchecked = _apply(pairs, limit)
        barred = joined(barred, broken)
        flags = joined(flags, np.where(unchecked, f"{limit.column} could not be checked", ""))
    unusable = np.where(donors_fault, whose + fault, "")[:: len(pairs.waiting)]
    return Eligibility(np.where(unread, "unknown", match), barred, unknown, flags, unusable)


def _apply(pairs: Pairs, limit: Limit) -> tuple[Texts, Bools]:
    """Why the limit is broken where it is, and where it cannot be checked."""
    kind, column, target = limit
    (own, *_), wrong = _values(pairs, Source(pairs.waiting, column), kind)
    (theirs, least, most), _ = _values(pairs, target, kind)
    name, why = target if isinstance(target, str) else target.name, np.full(pairs.size, "", object)
    if kind == "accepts":
        why[(own == 0) & (theirs == 1)] = f"does not accept a donor with {name}"
        return why, ((own == 0) & np.isnan(theirs)) | (wrong & (theirs != 0))
    # A bound, such as an age of >80, settles it only if all that it allows lies on one side.
    broken, kept = (least > own, most <= own) if kind == "max" else (most < own, least >= own)
    word, values = "above" if kind == "max" else "below", np.where(least < most, np.nan, theirs)
    why[broken] = [
        f"the offer's {name}{f' of {value:g}' * (not np.isnan(value))} is {word} this "
        f"candidate's limit of {bound:g}"
        for value, bound in zip(values[broken], own[broken], strict=True)
    ]
    return why, wrong | (~np.isnan(own) & ~broken & ~kept)


def _values(pairs: Pairs, source: Source | str, kind: str) -> tuple[Floats, Bools]:
    """For each pair: its `Sheet.ranges`, with 1 for yes and 0 for no; and if it is unreadable."""
    if isinstance(source, str):
        column, span = pairs.computed[source]
        if kind == "accepts":
            values = _ANSWER.read(source, column).values
        else:
            values = pd.to_numeric(column, errors="coerce").to_numpy(float)
        return np.array([values, *(span or (values, values))]), np.zeros(pairs.size, bool)
    sheet, name = source
    sheet.used.add(name)
    if kind == "accepts":
        answers, faults = _ANSWER.read(name, pd.Series(sheet.cells(name)))
        ranges = np.array([answers] * 3)
    else:
        ranges, faults = sheet.ranges(name, 0)
    return ranges[:, pairs.rows(sheet)], (faults != "")[pairs.rows(sheet)]
