"""The rows of the table when they come from the cultures: episodes, or every draw."""

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.cohort.blood import Blood, drop_young, episode_frame
from graftwise.cohort.coding import NEVER
from graftwise.cohort.ledger import Ledger
from graftwise.cohort.people import People
from graftwise.cohort.verdicts import (
    CONTAMINANT,
    UNRESOLVED,
    Episode,
    Isolate,
    find_episodes,
    names,
)


def episode_rows(
    blood: Blood, people: People, stated: bool, ledger: Ledger
) -> tuple[pd.DataFrame, list[Episode], Floats | None]:
    """The rows, their episodes and the ages. `stated` says that the cultures give ages."""
    found = [one for _, own in blood.by_patient() for one in find_episodes(own, blood.rules)]
    table = episode_frame(found)
    table.insert(
        2, "candidemia", np.where(table["kind"].isin(["candidemia", "mixed"]), "yes", "no")
    )
    own = blood.cultures["age"].to_numpy()[[one.first.culture for one in found]] if stated else None
    ages = people.ages(table["patient"].to_numpy(), table["origin"].to_numpy(), own)
    keep = np.ones(len(found), bool) if ages is None else drop_young(blood, found, ages)
    ledger.count("rows", "Episodes", len(found), always=True)
    ledger.count("rows", f"Under {blood.rules.min_age:g} years old", (~keep).sum())
    found = [one for one, kept in zip(found, keep, strict=True) if kept]
    return table[keep].reset_index(drop=True), found, None if ages is None else ages[keep]


def draw_rows(
    blood: Blood, people: People, stated: bool, ledger: Ledger
) -> tuple[pd.DataFrame, list[Episode], Floats | None]:
    """A row for each blood culture, whatever grew."""
    _, episodes, _ = episode_rows(blood, people, stated, Ledger())
    grown: dict[int, list[Isolate]] = {}
    for isolate in blood.isolates:
        grown.setdefault(isolate.culture, []).append(isolate)
    cultures = blood.cultures
    result = np.where(cultures["done"], "no growth", "no result").astype(object)
    organisms = np.full(len(cultures), None, object)
    for culture, own in grown.items():
        result[culture], organisms[culture] = (
            _result(own),
            "; ".join(names(i.organism for i in own)),
        )
    table = pd.DataFrame(
        {
            "patient": cultures["patient"],
            "origin": cultures["time"],
            "specimen": cultures["specimen"].astype(str),
            "positive": cultures["positive"]
            .map({True: "yes", False: "no"})
            .where(cultures["done"]),
            "result": result,
            "organisms": organisms,
        }
    )
    placed = (table["patient"] >= 0) & (table["origin"] != NEVER)
    table = table[placed].sort_values(["patient", "origin"], kind="stable")
    given = cultures["age"].to_numpy()[table.index] if stated else None
    ages = people.ages(table["patient"].to_numpy(), table["origin"].to_numpy(), given)
    keep = np.ones(len(table), bool) if ages is None else ~(ages < blood.rules.min_age)
    ledger.count("rows", "Draws", len(cultures), always=True)
    ledger.count("rows", "Without a patient or a time", (~placed).sum())
    ledger.count("rows", f"Under {blood.rules.min_age:g} years old", (~keep).sum())
    return table[keep].reset_index(drop=True), episodes, None if ages is None else ages[keep]


def _result(isolates: list[Isolate]) -> str:
    if any(one.counts or one.episode for one in isolates):
        return "infection"
    verdicts = {one.verdict for one in isolates}
    if verdicts == {CONTAMINANT}:
        return CONTAMINANT
    return UNRESOLVED if UNRESOLVED in verdicts else "other organism"
