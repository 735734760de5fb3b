"""Run a cohort file: read its exports, choose the rows, and add the columns."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from graftwise._paths import user_path
from graftwise.clinical.organisms import Organisms, shipped_organisms
from graftwise.cohort.features import (
    FeatureColumn,
    age_and_sex,
    ward_at,
)
from graftwise.cohort.follow_up import IndexFile, without_early_deaths
from graftwise.cohort.histories import Histories
from graftwise.cohort.infection.audit import audit_table, log_verdicts, pathogen_table
from graftwise.cohort.infection.cultures import BLOOD, colonisation_columns, read_cultures
from graftwise.cohort.infection.isolates import find_isolates
from graftwise.cohort.infection.rows import draw_rows, episode_rows, infection_after
from graftwise.cohort.log import CohortLog
from graftwise.cohort.patients import Demographics, PatientRegister, read_demographics
from graftwise.cohort.settings import CohortFile
from graftwise.cohort.sources import Exports, locate
from graftwise.cohort.times import as_datetimes
from graftwise.cohort.units import FoundTest
from graftwise.cohort.windows import open_database
from graftwise.errors import InputError


@dataclass(frozen=True)
class Extract:
    """The study table, and how it came about. `table` and `audit` name patients."""

    settings: CohortFile
    table: pd.DataFrame
    audit: pd.DataFrame
    pathogens: pd.DataFrame  # organism, episodes, patients
    features: list[FeatureColumn]
    tests: list[FoundTest]
    log: CohortLog

    @property
    def written(self) -> pd.DataFrame:
        """The table as its file has it: with <20, where `table` has a number to stand in."""
        return self.table.assign(**{f.name: f.cells for f in self.features if f.cells is not None})


def extract(settings: CohortFile, folder: Path, organisms: Organisms | None = None) -> Extract:
    """Build the table from the files that `settings` names, which lie relative to `folder`."""
    log, rules, organisms = CohortLog(), settings.rules, organisms or shipped_organisms()
    exports = Exports(folder / user_path(settings.folder), settings, log)
    for section in settings.files.values():  # a missing file is named before any long work
        locate(exports.folder, section.file)

    culture_file = exports.open("cultures", settings.cultures)
    cultures = read_cultures(culture_file, organisms)
    identifiers, index_file = cultures["patient"].array.categories.tolist(), None
    if settings.index and settings.row_kind == "index":
        index_file = IndexFile(exports.open("index", settings.index))
        PatientRegister(identifiers, CohortLog()).require(index_file.source, index_file.patients)
        identifiers += index_file.patients.categories.tolist()
    register = PatientRegister(identifiers, log)
    cultures["patient"] = register.numbers(cultures["patient"].array)
    blood = find_isolates(cultures[cultures["site"] == BLOOD], rules, organisms, culture_file.clock)
    demographics = Demographics()
    if settings.patients:
        demographics = read_demographics(exports.open("patients", settings.patients), register)

    if index_file:
        index = index_file.follow(register, demographics).aged_at_least(rules.min_age)
        index = without_early_deaths(index, rules.early_death_hours)
        rows = infection_after(blood, index, index_file.source.section.horizon)
        outcome = index_file.with_kept_columns(rows.outcome)
    else:
        make_rows = draw_rows if settings.row_kind == "draws" else episode_rows
        rows = make_rows(blood, demographics, log)
        index, outcome = rows.index, rows.outcome
    log_verdicts(blood, bool(settings.cultures.specimen), log)
    log.count("rows", "Rows in the table", len(index), always=True)

    features = list(age_and_sex(index, demographics, rules.min_age))
    with open_database() as database:
        if settings.wards:
            wards = ward_at(exports.open("wards", settings.wards), register, index, database)
            features.append(FeatureColumn("ward", "Ward", wards))
        if sites := settings.cultures.sites:
            days = settings.features.colonisation_days
            features += colonisation_columns(cultures, organisms, sites, days, index, database)
        tests, from_labs = Histories(settings, exports, register, database).columns(index)
        features += from_labs

    origins = as_datetimes(index.clock.local(index.time))
    keys = {"patient": register.identifiers[index.patient], "origin": origins}
    table = _with_features(pd.DataFrame(keys, outcome.index).join(outcome), features, settings)
    audit = audit_table(blood, register.identifiers).assign(**settings.labels)
    return Extract(settings, table, audit, pathogen_table(rows.episodes), features, tests, log)


def _with_features(
    table: pd.DataFrame, features: list[FeatureColumn], settings: CohortFile
) -> pd.DataFrame:
    names = Counter([*table, *(feature.name for feature in features), *settings.labels])
    if twice := [name for name, count in names.items() if count > 1]:
        cause = f'Two columns would be named "{twice[0]}".'
        raise InputError(cause, "Rename the test or the window.", column=twice[0])
    added = {feature.name: feature.values for feature in features} | settings.labels
    return pd.concat([table, pd.DataFrame(added, table.index)], axis=1).reset_index(drop=True)
