"""Rows of blood cultures to specimens, isolates and their audit table."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.clinical.organisms import Organism, Organisms
from graftwise.cohort.coding import NEVER
from graftwise.cohort.rules import DAY, HOUR, Rules, SkinList
from graftwise.cohort.verdicts import Episode, Isolate, names, qualify
from graftwise.tables.identifiers import identifier_keys

UNPLACED = "cannot be placed"
REUSED = 3 * DAY  # a specimen number that comes back after this belongs to another specimen


def moments(times: Ints | list[int]) -> np.ndarray:
    return np.asarray(times, np.int64).view("datetime64[us]")


def number_specimens(rows: pd.DataFrame) -> Ints:
    """Rows of one patient and specimen number are one culture; without a number, of one time."""
    specimen = rows["specimen"].array
    keys = identifier_keys(specimen.categories)
    label = np.where(keys == "", -1, pd.factorize(keys, sort=True)[0])[specimen.codes]
    patient, time = rows["patient"].to_numpy(), rows["time"].to_numpy()
    # A row without a time goes last, to join its specimen if another row has one.
    order = np.lexsort((time, time == NEVER, label, patient))
    patient, label, time = patient[order], label[order], time[order]
    gap = np.where(time[1:] == NEVER, 0, np.diff(np.where(time == NEVER, 0, time)))
    unnamed = (label[1:] < 0) & ((gap != 0) | (time[1:] == NEVER) | (patient[1:] < 0))
    # "Set 1" or "blood", which many patients have, names no one specimen.
    shared = pd.Series(patient).groupby(label).transform("nunique").to_numpy() > 1
    shared |= keys.str.contains("blood").to_numpy(bool)[specimen.codes][order]
    apart = gap > np.where(shared[1:], HOUR, REUSED)
    new = (np.diff(patient) != 0) | (np.diff(label) != 0) | unnamed | apart
    cultures = np.zeros(len(order), np.int64)
    cultures[order[1:]] = np.cumsum(new)
    return cultures


@dataclass(frozen=True)
class Blood:
    """`cultures` has a row for each specimen. `isolates` are by patient and then by time."""

    cultures: pd.DataFrame
    isolates: list[Isolate]
    written: dict[tuple[int, str], tuple[str, int]]  # (culture, organism): its text and row
    rules: Rules

    def by_patient(self) -> Iterator[tuple[int, list[Isolate]]]:
        placed = (isolate for isolate in self.isolates if isolate.verdict != UNPLACED)
        return ((who, list(own)) for who, own in groupby(placed, key=lambda one: one.patient))

    def audit(self, patients: np.ndarray) -> pd.DataFrame:
        """A row for each organism of each positive culture."""
        found = self.isolates
        cells = [self.written[one.culture, one.organism.name] for one in found]
        return pd.DataFrame(
            {
                "patient": [patients[one.patient] if one.patient >= 0 else "" for one in found],
                "specimen": self.cultures["specimen"].to_numpy()[[one.culture for one in found]],
                "time": moments([one.time for one in found]),
                "row": [row for _, row in cells],
                "written": [text for text, _ in cells],
                "organism": [one.organism.name for one in found],
                "verdict": [one.verdict for one in found],
                "reason": [one.reason for one in found],
                "origin": moments([one.episode.origin if one.episode else NEVER for one in found]),
                "rules": self.rules.label,
            }
        )


def read_blood(rows: pd.DataFrame, rules: Rules, organisms: Organisms) -> Blood:
    """`rows` has row, patient (a number), time, dated, specimen, organism, admission and age."""
    rows = rows.assign(culture=number_specimens(rows))
    # A specimen is at its earliest time of day, or else at its date.
    order = np.lexsort((rows["time"], rows["dated"], rows["time"] == NEVER, rows["culture"]))
    cultures = rows.iloc[order].drop_duplicates("culture").set_index("culture")
    column = rows["organism"].array
    named = [organisms.identify(text) for text in column.categories]
    grew = np.array([found[0].grew for found in named], bool)[column.codes]
    done = np.array([found[0].kind != "no result" for found in named], bool)[column.codes]
    for name, marked in (("positive", grew), ("done", done)):
        cultures[name] = np.bincount(rows["culture"][marked], minlength=len(cultures)) > 0

    skin_list = SkinList(rules, organisms)
    skin = {organism: organism in skin_list for found in named for organism in found}
    facts = [cultures[name].tolist() for name in ("patient", "time", "admission")]
    isolates, written = [], {}
    positives = rows[grew].drop_duplicates(["culture", "organism"])
    codes, texts = positives["organism"].array.codes.tolist(), column.categories.tolist()
    for culture, code, row in zip(positives["culture"], codes, positives["row"], strict=True):
        for organism in named[code]:
            if (culture, organism.name) in written:
                continue
            written[culture, organism.name] = texts[code], row
            patient, time, admission = (values[culture] for values in facts)
            isolate = Isolate(patient, culture, time, organism, skin[organism], admission)
            if patient < 0 or time == NEVER:
                lacking = "patient identifier" if patient < 0 else "readable time"
                isolate.decide(UNPLACED, f"The culture has no {lacking}.")
            isolates.append(isolate)
    isolates.sort(key=lambda one: (one.patient, one.time, _rank(one.organism), one.culture))
    blood = Blood(cultures, isolates, written, rules)
    for _, own in blood.by_patient():
        qualify(own, rules)
    return blood


def _rank(organism: Organism) -> tuple[bool, int, str]:
    """At one time, pathogens come first, and a species before a broader name."""
    return organism.skin, len(organism.members) - 3 * len(organism.within), organism.name


def episode_frame(episodes: list[Episode]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "patient": np.array([one.patient for one in episodes], np.int64),
            "origin": np.array([one.origin for one in episodes], np.int64),
            "kind": pd.Series([one.kind for one in episodes], dtype=str),
            "organisms": pd.Series(["; ".join(names(e.organisms)) for e in episodes], dtype=str),
        }
    )


def drop_young(blood: Blood, episodes: list[Episode], ages: np.ndarray) -> np.ndarray:
    """Which episodes stay. The cultures of the others get that as their verdict."""
    young = ages < blood.rules.min_age
    dropped = {episode for episode, out in zip(episodes, young, strict=True) if out}
    for isolate in blood.isolates:
        if isolate.episode in dropped:
            why = f"But the patient was under {blood.rules.min_age:g} at the origin."
            isolate.decide("under age", why)
    return ~young
