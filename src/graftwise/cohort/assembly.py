"""Run a cohort file."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from graftwise._paths import user_path
from graftwise._types import Floats
from graftwise.clinical.organisms import Organisms, shipped_organisms
from graftwise.cohort.blood import moments, read_blood
from graftwise.cohort.cultures import BLOOD, colonisation, read_cultures, record_blood
from graftwise.cohort.features import Feature, colonisation_features, lab_features, stay_at
from graftwise.cohort.follow_up import follow, read_index
from graftwise.cohort.labs import LabFile, Measured
from graftwise.cohort.ledger import Ledger
from graftwise.cohort.origins import draw_rows, episode_rows
from graftwise.cohort.people import People, Register, read_people
from graftwise.cohort.settings import SITES, CohortFile
from graftwise.cohort.sources import Source, locate
from graftwise.cohort.verdicts import Episode, names
from graftwise.cohort.windows import Origins, Results, database
from graftwise.errors import InputError
from graftwise.saving import scratch


@dataclass(frozen=True)
class Extract:
    """The study table, and how it came about. `table` and `audit` name patients."""

    settings: CohortFile
    table: pd.DataFrame
    audit: pd.DataFrame
    pathogens: pd.DataFrame  # organism, episodes, patients
    features: list[Feature]
    tests: list[Measured]
    ledger: Ledger

    @property
    def written(self) -> pd.DataFrame:
        """The table as its file has it: with <20, where `table` has a number to stand in."""
        return self.table.assign(**{f.name: f.cells for f in self.features if f.cells is not None})


def extract(settings: CohortFile, folder: Path, organisms: Organisms | None = None) -> Extract:
    """Build the table from the files that `settings` names, which lie relative to `folder`."""
    ledger, organisms = Ledger(), organisms or shipped_organisms()
    folder = folder / user_path(settings.folder)

    def source(heading: str) -> Source:
        return Source(heading, settings, folder, ledger)

    for own in settings.files.values():  # a missing file is named before any long work
        locate(folder, own.file)
    cultures = read_cultures(source("cultures"), settings.cultures)
    spellings = cultures["patient"].array.categories.tolist()
    index = settings.index if settings.unit == "index" else None
    if index:
        events = read_index(listed := source("index"), index)
        theirs = events.texts["patient"]
        cultured = Register(spellings)
        cultured.require(listed, cultured.of(theirs) >= 0)
        spellings += theirs.categories.tolist()
    register = Register(spellings)
    ledger.warn(
        register.respelt,
        "Patient identifiers that differ from another only in case or leading zeros",
        "Each was taken for that same patient.",
    )
    cultures["patient"] = register.of(cultures["patient"].array)
    blood = read_blood(cultures[cultures["site"] == BLOOD], settings.rules, organisms)
    people = People(pd.DataFrame())
    if settings.patients:
        people = read_people(source("patients"), settings.patients, register)
    if index:
        table, episodes, ages = follow(listed, index, events, register, people, blood)
    else:
        rows = draw_rows if settings.unit == "draws" else episode_rows
        table, episodes, ages = rows(blood, people, bool(settings.cultures.age), ledger)
    record_blood(blood, settings.cultures, ledger)
    ledger.count("rows", "Rows in the table", len(table), always=True)

    origins = Origins(table["patient"].to_numpy(), table["origin"].to_numpy())
    features = list(_demographics(people, origins, ages, settings, ledger))
    joined, tests = _joined(settings, source, register, origins, cultures, organisms, ledger)
    features += joined
    table = table.assign(patient=register.written[origins.patient], origin=moments(origins.time))
    constants = {"rules": settings.rules.label}
    constants |= {"data": "simulated"} if settings.simulated else {}
    taken = Counter([*table, *(feature.name for feature in features), *constants])
    if twice := [name for name, count in taken.items() if count > 1]:
        raise InputError(f'Two columns would be named "{twice[0]}". Rename the test or the window.')
    added = pd.DataFrame(
        {feature.name: feature.values for feature in features} | constants, table.index
    )
    table, audit = (
        pd.concat([table, added], axis=1),
        blood.audit(register.written).assign(**constants),
    )
    return Extract(settings, table, audit, _pathogens(episodes), features, tests, ledger)


def _demographics(
    people: People, origins: Origins, ages: Floats | None, settings: CohortFile, ledger: Ledger
) -> Iterator[Feature]:
    least = settings.rules.min_age
    if "listed" in people.facts:
        absent = ~people.facts["listed"].to_numpy()[np.unique(origins.patient)]
        ledger.warn(absent.sum(), "Patients missing from the table of patients", "They stay in.")
    if ages is not None:
        kept = f"They stay in, though they may be under {least:g}." if least else "They stay in."
        ledger.warn(np.isnan(ages).sum(), "Rows whose age is unknown or impossible", kept)
        yield Feature("age", "Age", ages, "years", analyte="age")
    elif least:
        ledger.warnings.append(f"No ages were given, so patients under {least:g} are not left out.")
    if "sex" in people.facts:
        yield Feature("sex", "Sex", people.facts["sex"].to_numpy()[origins.patient])


def _joined(
    settings: CohortFile,
    source: Callable[[str], Source],
    register: Register,
    origins: Origins,
    cultures: pd.DataFrame,
    organisms: Organisms,
    ledger: Ledger,
) -> tuple[list[Feature], list[Measured]]:
    features: list[Feature] = []
    with scratch() as folder, database(folder) as connection:
        if settings.wards:
            wards = stay_at(source("wards"), settings.wards, register, connection, origins)
            features.append(Feature("ward", "Ward", wards))
        if any(getattr(settings.cultures, site) for site in SITES):
            days = settings.features.colonisation_days
            found = colonisation(cultures, organisms, connection, origins, days, ledger)
            features += colonisation_features(found, settings.cultures)
        if not settings.labs:
            return features, []
        used = {window.around for window in (settings.features, *settings.windows.values())}
        anchors = {
            name: stay_at(source(f"events.{name}"), own, register, connection, origins)
            for name, own in settings.events.items()
            if name in used
        }
        wanted = np.bincount(origins.patient, minlength=len(register)) > 0
        results = Results(connection, origins, len(settings.tests))
        labs = LabFile(source("labs"), settings.labs, settings.tests, folder)
        tests = labs.load(register, wanted, results)
        ledger.warn(
            (wanted & ~labs.tested).sum(),
            "Patients of the table with no usable laboratory result at any time",
            "If that is many, check that the files use the same identifiers and period.",
        )
        measured = lab_features(results, tests, origins, anchors, settings, labs.bounds)
        return [*features, *measured], tests


def _pathogens(episodes: Sequence[Episode]) -> pd.DataFrame:
    pairs = [(name, one.patient) for one in episodes for name in names(one.organisms)]
    groups = pd.DataFrame(pairs, columns=["organism", "patient"]).groupby("organism")["patient"]
    table = groups.agg(episodes="size", patients="nunique").reset_index()
    return table.sort_values("episodes", ascending=False, kind="stable", ignore_index=True)
