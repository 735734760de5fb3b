"""What is known of each candidate and donor. A few blanks are filled, and more make it absent."""

import re

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats, Ints, Texts
from graftwise._words import name_key
from graftwise.matching.history.events import Events
from graftwise.matching.history.file import HistoryFile, words
from graftwise.matching.history.records import YEAR
from graftwise.matching.history.values import FEW_BLANKS, few, measured
from graftwise.scores.inputs import flag
from graftwise.scores.reading import BloodGroup, Sex

Absent = dict[str, str]  # why each column cannot be used


def why_absent(file: HistoryFile, name: str, lacking: int, among: int, there: bool) -> str:
    if not there:
        return f'There is no column "{name}" in {file.title}.'
    why = (
        f"{name} is missing for {lacking:,} of {among:,} {file.kind.replace('updates', 'listings')}"
        f", which is more than {FEW_BLANKS:.0%}"
    )
    file.say(f"{why}, so it is not used")
    return f"In {file.title}, {why}."


def completed(file: HistoryFile, name: str, values: Floats, absent: Absent) -> Floats:
    """With the median in place of a few blanks."""
    blank = np.isnan(values)
    if not few(blank):
        key = f"donor_{name}" if file.kind == "donors" else name.replace("sex", "female")
        absent[key] = why_absent(file, name, blank.sum(), len(blank), name in file)
        return np.full(len(values), np.nan)
    file.note(blank, f"{name} is blank, and the file's middle value stands in for it")
    return np.where(blank, np.quantile(values[~blank], 0.5, method="lower"), values)


def _marked(file: HistoryFile, role: str) -> Floats:
    """Yes or no. Where a column only ever says yes, a blank is its way of saying no."""
    values = file.read(role, flag(role))
    return np.nan_to_num(values) if only_says_yes(values) else values


def only_says_yes(values: Floats) -> bool:
    return bool((values == 1).any() and not (values == 0).any())


def names_dcd(donor_types: Texts) -> Floats:
    """1 for circulatory death, 0 for brain death, and NaN for any other word."""
    types = {name_key(w): k == "dcd" for k, own in words("donor_types").items() for w in own}
    return np.array([types.get(name_key(cell), np.nan) for cell in donor_types], float)


def candidate_values(events: Events, absent: Absent) -> dict[str, Floats]:
    file = events.listings
    values = {role: measured(file, role) for role in ("age", "height", "weight")}
    aged = (events.listed - file.days("born")) / YEAR
    mend = "Correct the date, and write its year in full."
    file.refuse((aged < 0) | (aged > 120), "born", "the date of birth gives no possible age.", mend)
    values["age"] = np.where(np.isnan(values["age"]), aged, values["age"])
    as_flag = "female" in name_key(file.columns.get("sex", ""))
    values["sex"] = file.read("sex", Sex("female", ()), "female" if as_flag else "sex")
    values["cancer"] = _marked(file, "cancer") if "cancer" in file else _diagnosed(file)
    done = {name: completed(file, name, own, absent) for name, own in values.items()}
    file.note(done["age"] < 12, "the candidate is under 12, an age for which MELD is not meant")
    done["female"] = done.pop("sex")
    return done


def names_cancer(diagnoses: Texts) -> Bools:
    cancer, denials = ("|".join(words("diagnoses")[key]) for key in ("cancer", "denials"))
    cells = pd.Series(diagnoses, dtype=object).str.casefold().str.replace("_", " ")
    denied = re.compile(rf"\b(?:{denials})\b[^,;]*")
    found = cells.str.replace(denied, "", regex=True).str.contains(rf"\b(?:{cancer})")
    return found.to_numpy(bool)


def _diagnosed(file: HistoryFile) -> Floats:
    """Cancer, as the diagnosis has it. If none is a cancer, the diagnoses may be codes."""
    found = names_cancer(file.cells("diagnosis"))
    file.note(found, "the diagnosis was read as a cancer")
    return np.where(~file.filled("diagnosis") | (not found.any()), np.nan, found)


def retransplants(events: Events) -> Bools:
    again = events.listings.read("retransplant", flag("retransplant")) == 1
    had = pd.Series((events.grafted | again)[events.order]).groupby(events.patient[events.order])
    again[events.order] |= (
        had.cummax().groupby(events.patient[events.order]).shift(fill_value=False)
    )
    return again


def donor_values(file: HistoryFile, absent: Absent) -> dict[str, Floats]:
    values = {role: measured(file, role) for role in ("age", "height", "weight")}
    values["dcd"] = _marked(file, "dcd") if "dcd" in file else names_dcd(file.cells("donor_type"))
    return {name: completed(file, name, own, absent) for name, own in values.items()}


def blood_groups(events: Events) -> tuple[Ints, Ints] | None:
    """Those of the listings and the donors, or None if neither file has any."""
    files = (events.listings, events.donors)
    own, given = (file.read("blood_group", BloodGroup("blood_group", ())) for file in files)
    if np.isnan(own).all() and np.isnan(given).all():
        files[0].say("there are no blood groups, so any liver suits any candidate")
        return None
    for file, groups in zip(files, (own, given), strict=True):
        file.require("blood_group")
        if not few(blank := np.isnan(groups)):
            mend = "Give the blood groups, or leave them out of both the listings and the donors."
            file.refuse(blank, "blood_group", "the blood group is blank.", mend)
        file.note(blank, "the blood group is blank: it is taken as the real partner's, or else O")
    listing, donor = events.listing, events.donor
    own[listing] = np.where(np.isnan(own[listing]), given[donor], own[listing])
    partners = np.full(len(given), np.nan)
    np.fmin.at(partners, donor, own[listing])
    own, given = np.nan_to_num(own), np.nan_to_num(np.where(np.isnan(given), partners, given))
    candidates, donors = own.astype(np.int64), given.astype(np.int64)
    crossed = donors[donor] & ~candidates[listing] != 0
    events.grafts.note(crossed, "the blood groups are incompatible, as they never are in a replay")
    return candidates, donors
