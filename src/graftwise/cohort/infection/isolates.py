"""Rows of blood cultures to specimens, the organisms in them, and which of those count.

Graftwise knows current and former names, the spellings of exports, and WHONET codes. Case,
punctuation, remarks such as `presumptive` or `ESBL`, and a name that follows `NOT` do not count.
Any species of a listed genus is known, except among staphylococci and streptococci, whose species
decides the class. Nothing is matched by similarity.

| Written | Read as |
| --- | --- |
| `Pichia kudriavzevii`, `C. krusei`, `ckr` | *Candida krusei* |
| `E. coli + Candida albicans` | Two organisms |
| A blank, `No growth to date`, `NOT DETECTED`, `Kein Wachstum` | Negative |
| `CANCELLED`, `Specimen leaked` | No result |
| `YEAST`, `GRAM NEGATIVE ROD #1`, `Staphylococcus sp.` | Vague, unless it is on the skin list |
| `Klebsiela`, `Candida not isolated`, `C. auris` (also a *Corynebacterium*) | Unknown |

A culture with an unknown phrase is neither positive nor negative, unless another of its rows names
an organism. To settle a name or a phrase, write a file like this, and name it as `organisms`:

```toml
[organisms]
"Klebsiella" = { names = ["Klebsiela"] }
"no growth" = { names = ["ingen vækst", "Candida not isolated"] }
"no result" = { names = ["See comment"] }
"Gram-negative rods" = { kind = "bacterium" }   # count it, though it is vague
"Staphylococcus novus" = { within = "CoNS" }
```
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise.clinical.organisms import Organism, Organisms
from graftwise.cohort.infection.rules import RuleSet, SkinList
from graftwise.cohort.times import require_days
from graftwise.tables.levels import identifier_keys
from graftwise.tables.zones import DAY, HOUR, NO_TIME, LocalClock

CONTAMINANT, UNRESOLVED = "likely contaminant", "unresolved"
NOT_COUNTED, UNPLACED = "not counted", "cannot be placed"
NO_RESULT, NEGATIVE, NOT_UNDERSTOOD, POSITIVE = range(4)  # a culture takes the greatest of its rows
REUSED = 3 * DAY  # a specimen number that comes back after this belongs to another specimen


@dataclass(eq=False, slots=True)
class Isolate:
    """One organism in one culture. `culture` numbers the specimens."""

    patient: int
    time: int
    local: int  # that time, on the hospital's clock
    admission: str
    culture: int
    organism: Organism
    skin: bool
    written: str  # the organism's text in the file, and its row there
    row: int
    counts: bool = False  # it is evidence of infection, alone or by a second culture
    verdict: str = ""
    reason: str = ""
    episode_time: int = NO_TIME

    def since(self, earlier: "Isolate") -> int:
        """The time from another. Between two dates, a day of 23 or 25 hours is a day."""
        exact, shown = self.time - earlier.time, self.local - earlier.local
        dates = self.local % DAY == earlier.local % DAY == 0 and abs(shown - exact) <= HOUR
        return shown if dates else exact

    def day_from(self, earlier: "Isolate") -> int:
        """Its day by the calendar, if that of `earlier` is day 1."""
        return self.local // DAY - earlier.local // DAY + 1

    @property
    def when(self) -> str:
        return str(np.datetime64(self.local, "us").astype("datetime64[m]")).replace("T", " ")

    def decide(self, verdict: str, reason: str, episode_time: int = NO_TIME) -> None:
        """Give a verdict, and add to the reason that the skin rule gave."""
        self.verdict, self.reason = verdict, f"{self.reason} {reason}".strip()
        self.episode_time = episode_time


@dataclass(frozen=True)
class BloodCultures:
    """`specimens` has a row for each culture, with its `finding`.

    `isolates` are by patient and then by time. They include each phrase that is not understood.
    """

    specimens: pd.DataFrame
    isolates: list[Isolate]
    by_patient: dict[int, list[Isolate]]  # those that have a patient and a time
    rules: RuleSet
    clock: LocalClock


def number_specimens(rows: pd.DataFrame) -> Ints:
    """Rows of one patient and specimen number are one culture; without a number, of one time."""
    specimen = rows["specimen"].array
    keys = identifier_keys(specimen.categories)
    label = np.where(keys == "", -1, pd.factorize(keys, sort=True)[0])[specimen.codes]
    patient, time = rows["patient"].to_numpy(), rows["time"].to_numpy()
    # A row without a time goes last, to join its specimen if another row has one.
    order = np.lexsort((time, time == NO_TIME, label, patient))
    patient, label, time = patient[order], label[order], time[order]
    gap = np.where(time[1:] == NO_TIME, 0, np.diff(np.where(time == NO_TIME, 0, time)))
    unnamed = (label[1:] < 0) & ((gap != 0) | (time[1:] == NO_TIME) | (patient[1:] < 0))
    # "Set 1" or "blood", which many patients have, names no one specimen.
    shared = pd.Series(patient).groupby(label).transform("nunique").to_numpy() > 1
    shared |= keys.str.contains("blood").to_numpy(bool)[specimen.codes][order]
    apart = gap > np.where(shared[1:], HOUR, REUSED)
    new = (np.diff(patient) != 0) | (np.diff(label) != 0) | unnamed | apart
    cultures = np.zeros(len(order), np.int64)
    cultures[order[1:]] = np.cumsum(new)
    return cultures


def find_isolates(
    rows: pd.DataFrame, rules: RuleSet, organisms: Organisms, clock: LocalClock
) -> BloodCultures:
    """`rows` has row, patient, time, date_only, specimen, organism, admission and perhaps age."""
    if rules.name == "nhsn" or rules.skin_hours is None:
        require_days(clock, "These rules count calendar days.")
    rows = rows.assign(culture=number_specimens(rows), local=clock.local(rows["time"].to_numpy()))
    # A specimen is at its earliest time of day, or else at its date.
    order = np.lexsort((rows["time"], rows["date_only"], rows["time"] == NO_TIME, rows["culture"]))
    cultures = rows.iloc[order].drop_duplicates("culture").set_index("culture")
    column = rows["organism"].array
    named = [organisms.identify(text) for text in column.categories]
    findings = np.array([_finding(found[0]) for found in named], np.int64)[column.codes]
    cultures["finding"] = pd.Series(findings).groupby(rows["culture"].to_numpy()).max()

    skin_list = SkinList(rules, organisms)
    skin = {organism: organism in skin_list for found in named for organism in found}
    facts = [cultures[name].tolist() for name in ("patient", "time", "local", "admission")]
    found: dict[tuple[int, str], Isolate] = {}
    positives = rows[findings >= NOT_UNDERSTOOD].drop_duplicates(["culture", "organism"])
    codes, texts = positives["organism"].array.codes.tolist(), column.categories.tolist()
    for culture, code, row in zip(positives["culture"], codes, positives["row"], strict=True):
        patient, time, local, admission = (values[culture] for values in facts)
        for one in named[code]:
            isolate = Isolate(
                patient, time, local, admission, culture, one, skin[one], texts[code], row
            )
            found.setdefault((culture, one.name), isolate)
    isolates = sorted(
        found.values(), key=lambda i: (i.patient, i.time, _rank(i.organism), i.culture)
    )
    by_patient: dict[int, list[Isolate]] = {}
    for isolate in isolates:
        if isolate.patient < 0 or isolate.time == NO_TIME:
            lacking = "patient identifier" if isolate.patient < 0 else "readable time"
            isolate.decide(UNPLACED, f"The culture has no {lacking}.")
        else:
            by_patient.setdefault(isolate.patient, []).append(isolate)
    for own in by_patient.values():
        _qualify(own, rules)
    return BloodCultures(cultures, isolates, by_patient, rules, clock)


def _finding(organism: Organism) -> int:
    if not organism.understood:
        return NOT_UNDERSTOOD
    return {"no result": NO_RESULT, "no growth": NEGATIVE}.get(organism.kind, POSITIVE)


def _rank(organism: Organism) -> tuple[bool, int, str]:
    """At one time, pathogens come first, and a species before a broader name."""
    return organism.skin, len(organism.members) - 3 * len(organism.within), organism.name


def _qualify(isolates: Sequence[Isolate], rules: RuleSet) -> None:
    """Mark the isolates that count, and give the others their verdict. They are in time order."""
    for place, isolate in enumerate(isolates):
        organism = isolate.organism
        if not organism.resolved and not isolate.skin:
            why = "name is too vague to class" if organism.understood else "text is not known"
            isolate.decide(UNRESOLVED, f"The {why}. Settle it in a file of organisms.")
        elif organism.kind == "other" or (rules.name == "nhsn" and not organism.nhsn):
            isolate.decide(NOT_COUNTED, "These rules leave this organism out.")
        elif rules.name == "auto-cand" and organism.kind == "fungus":
            isolate.decide(NOT_COUNTED, "A fungus other than Candida is in neither class.")
        elif not isolate.skin:
            isolate.counts, isolate.reason = True, "One culture is enough for this organism."
        elif partner := _partner(isolates, place, rules):
            isolate.counts = True
            isolate.reason = f"A skin organism, confirmed by the culture of {partner.when}."
        else:
            review = " Review it: even one bottle of this may matter." if organism.review else ""
            lone = f"A skin organism, with no second culture {rules.skin_window}.{review}"
            isolate.decide(CONTAMINANT, lone)


def _partner(isolates: Sequence[Isolate], place: int, rules: RuleSet) -> Isolate | None:
    one = isolates[place]
    for places in (range(place - 1, -1, -1), range(place + 1, len(isolates))):
        for other in map(isolates.__getitem__, places):
            earlier, later = (one, other) if one.time <= other.time else (other, one)
            if not rules.are_paired(later.since(earlier), later.day_from(earlier)):
                break
            if other.culture != one.culture and one.organism.matches(other.organism):
                return other
    return None
