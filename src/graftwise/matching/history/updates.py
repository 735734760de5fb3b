"""Status updates as an unbroken record: a row for each listing and day, with values carried on."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise._words import name_key
from graftwise.errors import Message, Setting, listing
from graftwise.matching.history import records as r
from graftwise.matching.history.events import Events
from graftwise.matching.history.file import HistoryFile, day_words, words
from graftwise.matching.history.people import Absent, why_absent
from graftwise.matching.history.settings import HistoryWords
from graftwise.matching.history.values import HIGHEST_SCORE, few, measured, numbers
from graftwise.matching.reading.words import usual_meaning
from graftwise.scores import SCORES
from graftwise.scores.inputs import flag
from graftwise.scores.meld_family import with_sodium
from graftwise.scores.score import half_up
from graftwise.tables import level_key

# What stands in for a value until the first is known: one that adds nothing to any score.
NEUTRAL = {"bilirubin": 1, "creatinine": 1, "inr": 1, "sodium": 137, "albumin": 3.5, "dialysis": 0}
_KEYWORDS = {
    "bilirubin": "bilirubin_mg_dl",
    "creatinine": "creatinine_mg_dl",
    "sodium": "sodium_mmol_l",
    "albumin": "albumin_g_dl",
}
_MELD = ("bilirubin", "creatinine", "inr", "dialysis")
VALUES = (*r.MELDS, "exception", *NEUTRAL)
GRACE = 30  # days from entry within which a listing's first value counts as there
_RANKS = np.array([1, 0, 2])  # of the statuses, where several share a moment: the highest stands


def _values(file: HistoryFile) -> pd.DataFrame:
    values = {role: measured(file, role) for role in NEUTRAL if role != "dialysis"}
    for role in r.MELDS:
        values[role] = half_up(numbers(file, role, 1, HIGHEST_SCORE)).clip(6, 40)
    values["exception"] = numbers(file, "exception", -HIGHEST_SCORE, HIGHEST_SCORE).clip(0)
    dialysis = file.read("dialysis", flag("dialysis"))
    if (
        file.kind == "updates"
        and set(_MELD) - set(file.columns) == {"dialysis"}
        and "meld" not in file
    ):
        mend = Message(
            'Add it, with "no" if nobody had any, or name it with ', file.setting("dialysis"), "."
        )
        raise file.error(
            "dialysis", 'MELD also needs a column "dialysis", and none is assumed.', mend
        )
    if "dialysis" in file and not (dialysis == 0).any():  # a blank is this file's way to say no
        dialysis[np.isnan(dialysis) & ~np.isnan(values["creatinine"])] = 0
    return pd.DataFrame(values | {"dialysis": dialysis})[list(VALUES)]


def status_meanings(own: HistoryWords) -> Callable[[str], int | None]:
    """A cell's place among the statuses, if it is understood."""
    codes = {level_key(w): n for n, key in enumerate(r.STATUSES) for w in getattr(own, key)}
    usual = {name_key(w): key for key, known in words("statuses").items() for w in known}
    meanings = {key: n for n, key in enumerate(r.STATUSES)} | {"routine": r.ACTIVE}

    def meaning(cell: str) -> int | None:
        said = usual.get(name_key(cell)) or usual_meaning(cell) or ""
        return codes.get(level_key(cell), meanings.get(said))

    return meaning


def _statuses(file: HistoryFile) -> Floats:
    choices = Message(
        f"Write one of {listing(r.STATUSES)}, or say what it means with ",
        Setting(("words",), words='a line such as inactive = ["..."] under [words]'),
        ". An exit belongs in the listings.",
    )
    status = file.coded("status", status_meanings(file.settings.words), choices).astype(float)
    for role in ("urgent", "inactive"):
        marked = file.read(role, flag(role))
        answered = ~np.isnan(marked) if (marked == 0).any() else role in file
        status[(status < 0) & answered] = r.ACTIVE
        status[(marked == 1) & (status != r.INACTIVE)] = r.STATUSES.index(role)
    if (status < 0).all():
        file.say("there is no status, so everyone is taken as active and nobody as urgent")
    return np.where(status < 0, np.nan, status)


def recorded(file: HistoryFile, events: Events) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The file's rows, checked against their listings; and its further columns."""
    own, day = events.listing_of(file), events.days(file, "update_date", needed=True)
    listed, left = events.listed[own], np.fmax(events.exit, events.stated_exit)[own]
    for wrong, fault, when in (
        (day < listed, "before its listing", listed),
        (day > events.death[own], "after the patient's death", events.death[own]),
        (day > left, "after its exit", left),
    ):
        file.refuse(
            wrong,
            "update_date",
            lambda i, fault=fault, when=when: (  # type: ignore[misc]
                f'the update of "{events.ids[own[i]]}" on {day_words(float(day[i]))} is {fault} '
                f"on {day_words(when[i])}."
            ),
            "Correct the date or the identifier, or remove the row.",
        )
    rows = _values(file).assign(
        status=_statuses(file), listing=own, time=day, moment=file.moments("update_date")
    )
    kept = ~(day > events.exit[own])  # a transplant's day may have been settled as an earlier one
    further = file.further({role: role for role in VALUES})
    return rows[kept].reset_index(drop=True), further[kept].reset_index(drop=True)


def _daily(
    events: Events, rows: pd.DataFrame, further: pd.DataFrame, file: HistoryFile
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One row for each listing and day, beginning with the day of listing."""
    opening = _values(events.listings)
    for name in opening.columns[opening.notna().any()]:
        if rows[name].notna().any():  # it may well be the latest value, so it is not the first
            opening[name] = np.nan
        else:
            events.listings.say(f"{name} was taken to be the value at listing")
    opening = opening.assign(listing=np.arange(len(opening)), time=events.listed, moment=-np.inf)
    clashes = rows.drop_duplicates().duplicated(["listing", "moment"]).to_numpy()
    file.note(clashes, "another update has the same date, and the graver one stands")
    rows = pd.concat([rows, opening], ignore_index=True).astype(float)
    further = further.reindex(rows.index)
    ranks = np.append(_RANKS, -1)[rows["status"].fillna(-1).to_numpy(int)]
    last = pd.util.hash_pandas_object(further, index=False) if further.shape[1] else ranks
    keys = [last, *(rows[name].fillna(-1) for name in reversed(VALUES)), ranks]
    order = np.lexsort([*keys, rows["moment"], rows["listing"]])
    rows, further = rows.iloc[order], further.iloc[order]
    days = [rows["listing"].to_numpy(int), rows["time"].to_numpy()]
    rows = rows.groupby(days).last().reset_index(drop=True)
    further = further.groupby(days).last().reset_index(drop=True).reindex(rows.index)
    return rows, further.groupby(rows["listing"]).ffill() if further.shape[1] else further


def _score(name: str, labs: pd.DataFrame, roles: tuple[str, ...], **more: Floats) -> Floats:
    inputs = {_KEYWORDS.get(role, role): labs[role].to_numpy() for role in roles}
    inputs["dialysis"] = labs["dialysis"].to_numpy()
    whole = labs[list(roles)].notna().all(axis=1)
    return np.asarray(SCORES[name].explain(**inputs, **more)[0] if whole.any() else whole * np.nan)


def unbroken(
    events: Events,
    rows: pd.DataFrame,
    further: pd.DataFrame,
    file: HistoryFile,
    people: dict[str, Floats],
    start: float,
    absent: Absent,
) -> r.Updates:
    """The updates, with the listings still in the order of their file, and days since 1970."""
    given, further = _daily(events, rows, further, file)
    own, time = given["listing"].to_numpy(np.int64), given["time"].to_numpy()
    due = time <= np.maximum(events.listed, start)[own] + GRACE
    within = ~(events.exit < start)

    def carried(values: pd.Series | Floats) -> Floats:
        return pd.Series(values).groupby(own).ffill().to_numpy(float)

    def settled(name: str, values: Floats, stand_in: float | Floats, count: bool = True) -> Floats:
        lacking = (np.bincount(own, due & ~np.isnan(values)) == 0)[within]
        if not few(lacking):
            there = not np.isnan(values).all()
            absent[name] = why_absent(file, name, lacking.sum(), len(lacking), there)
            return np.full(len(own), np.nan)
        what = f"{name} is not known at first, and a value that adds no points stands in for it"
        file.note(lacking & count, what, "listing")
        return np.where(np.isnan(values), stand_in, values)

    def scored(name: str, computed: Floats, inputs: tuple[str, ...]) -> Floats:
        """The file's own score; or else the one computed, where any of its inputs is new."""
        fresh = given[list(inputs)].notna().any(axis=1) | given[name].isna().all()
        return carried(given[name].fillna(pd.Series(computed).where(fresh)))

    known = pd.DataFrame({name: carried(given[name]) for name in NEUTRAL})
    labs = pd.DataFrame({n: settled(n, known[n].to_numpy(), v) for n, v in NEUTRAL.items()})
    first = known.assign(dialysis=known["dialysis"].fillna(labs["dialysis"]))
    meld = scored("meld", _score("meld", first, _MELD), _MELD)
    values = {"meld": settled("meld", meld, 6)}
    sodium, third = labs["sodium"].to_numpy(), (*_MELD, "sodium", "albumin")
    salted = scored("meld_na", with_sodium(values["meld"], sodium), (*_MELD, "sodium", "meld"))
    values["meld_na"] = settled("meld_na", salted, 6, False)
    # The form for adolescents has a woman's points. Age is left out, as it would bar children.
    female = np.where(people["age"] < 18, 1, people["female"])[own]
    newest = scored("meld_3", _score("meld_3", labs, third, female=female), third)
    values["meld_3"] = settled("meld_3", newest, 6, False)
    for name, needs in zip(r.MELDS, (_MELD, ("meld", "sodium"), (*third, "female")), strict=True):
        if name in absent and (lacks := [need for need in needs if need in absent]):
            absent[name] += f" To compute it takes {listing(needs)}. {absent[lacks[0]]}"
    usable = (v for n, v in zip(r.MELDS, (meld, salted, newest), strict=True) if n not in absent)
    severity = next(usable, np.full(len(own), np.nan))
    exception = np.nan_to_num(carried(given["exception"]))
    unsaid = np.unique(own[(exception > 0) & given["exception"].isna().to_numpy()])
    file.note(len(unsaid), "an exception is carried over blanks, as only 0 ends it", "listing")
    updates = r.Updates(
        further,
        listing=own,
        time=time,
        status=np.nan_to_num(carried(given["status"]), nan=r.ACTIVE).astype(np.int64),
        measured=~np.isnan(severity),
        exception=exception,
        **values,
        **{name: labs[name].to_numpy() for name in NEUTRAL},
    )
    return _active_at_transplant(updates, events, file)


def _active_at_transplant(updates: r.Updates, events: Events, file: HistoryFile) -> r.Updates:
    """Whoever was given a liver could have one that day, whatever their last status."""
    last = np.searchsorted(updates.listing, events.listing, "right") - 1
    last = np.sort(last[updates.status[last] == r.INACTIVE])
    file.note(len(last), "the recipient was inactive, and is active on the day", "transplant")
    copies: Ints = np.ones(len(updates), np.int64)
    copies[last] += updates.time[last] < events.exit[updates.listing[last]]
    updates, last = (
        updates.take(np.repeat(np.arange(len(copies)), copies)),
        copies.cumsum()[last] - 1,
    )
    updates.status[last], updates.time[last] = r.ACTIVE, events.exit[updates.listing[last]]
    return updates
