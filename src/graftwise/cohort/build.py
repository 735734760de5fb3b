"""Run a cohort file: read its exports, choose the rows, and add the columns."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from graftwise._paths import user_path
from graftwise._stored import read_toml
from graftwise.clinical.organisms import Organisms, shipped_organisms
from graftwise.cohort.features import FeatureColumn, age_and_sex, ward_at
from graftwise.cohort.histories import Histories
from graftwise.cohort.index_file import IndexFile
from graftwise.cohort.index_rows import index_rows
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.infection.audit import audit_table, log_verdicts, pathogen_table
from graftwise.cohort.infection.cultures import BLOOD, colonisation_columns, read_cultures
from graftwise.cohort.infection.isolates import find_isolates
from graftwise.cohort.infection.rows import (
    draw_rows,
    episode_rows,
    infection_after,
    infection_times,
)
from graftwise.cohort.log import CohortLog
from graftwise.cohort.moments import days_since_index
from graftwise.cohort.observation import Observation
from graftwise.cohort.patients import Demographics, PatientRegister, read_demographics, with_deaths
from graftwise.cohort.sections.outcome import OutcomeEvent
from graftwise.cohort.settings import CohortFile
from graftwise.cohort.sources import Exports, locate
from graftwise.cohort.times import as_datetimes
from graftwise.cohort.units import FoundTest
from graftwise.cohort.windows import open_database
from graftwise.errors import InputError
from graftwise.modelfile.definition import ColumnSource


@dataclass(frozen=True)
class Extract:
    """The study table, and how it came about. `table` and `audit` name patients.

    Attributes:
        settings: The cohort file that built it.
        table: A row for each moment of use, with its outcome and predictors. A number stands in
            for a bound such as `<20`; the property `written` has the bound itself.
        audit: The verdict on each positive culture. It is empty unless cultures were judged.
        pathogens: The episodes and patients of each organism. It is empty likewise.
        features: The name, label and unit of each predictor.
        tests: The tests that had results, with their units.
        log: The count at each step, how each text was read, and the warnings.
    """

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

    def words(self, event: OutcomeEvent) -> str:
        """Such as "creatinine above 2 mg/dL". Only the results show the unit of a limit."""
        unit = next((test.unit for test in self.tests if test.key == event.test), None)
        return f"{event.words} {unit}" if unit else event.words


def extract(
    settings: CohortFile, folder: Path, organisms: Organisms | None = None, follow: bool = True
) -> Extract:
    """Build the study table from a hospital's exports, and write nothing.

    Args:
        settings: The cohort file, from `CohortFile.load`.
        folder: Where the paths in it start from.
        organisms: The known organisms. By default they are the shipped ones, with any from the
            file that the settings name.
        follow: If false, the rows get no outcome and need no end of follow-up. Patients who are
            still in hospital then have rows, unless they are known to have had the outcome.

    Returns:
        The table, with its audit and its log.
    """
    if follow:
        settings.check_outcome()
    if not organisms and settings.organisms:
        file = folder / user_path(settings.organisms)
        organisms = Organisms(read_toml(file, "file of organisms"), file.name)
    log, organisms = CohortLog(), organisms or shipped_organisms()
    exports = Exports(folder / user_path(settings.folder), settings, log)
    for section in settings.files.values():  # a missing file is named before any long work
        if not section.optional:
            locate(exports.folder, section.file)
    for heading, own in {"deaths": settings.deaths, "observation": settings.observation}.items():
        if own and exports.lacks(own) and follow:
            settings.check_without(heading)
            log.warnings.append(f"The table of [{heading}] is absent or empty, and was not used.")

    cultures, blood, index_file, identifiers = pd.DataFrame(), None, None, []
    if settings.cultures:
        culture_file = exports.open("cultures", settings.cultures)
        cultures = read_cultures(culture_file, organisms)
        identifiers = cultures["patient"].array.categories.tolist()
    if settings.index and settings.row_kind == "index":
        source = exports.open("index", settings.index)
        index_file = IndexFile(source, settings.predicted, follow)
        PatientRegister(identifiers, CohortLog()).require(source, index_file.patients)
        identifiers += index_file.patients.categories.tolist()
    register = PatientRegister(identifiers, log)
    if settings.cultures:
        cultures["patient"] = register.numbers(cultures["patient"].array)
    if settings.of_infection:
        in_blood = cultures[cultures["site"] == BLOOD]
        blood = find_isolates(in_blood, settings.rules, organisms, culture_file.clock)
    demographics = Demographics()
    if settings.patients:
        demographics = read_demographics(exports.open("patients", settings.patients), register)
    if settings.deaths and not exports.lacks(settings.deaths):
        demographics = with_deaths(demographics, exports.open("deaths", settings.deaths), register)
    observation = None
    if settings.observation and follow and not exports.lacks(settings.observation):
        observation = Observation(exports.open("observation", settings.observation), register)

    with open_database() as database:
        histories, rows = Histories(settings, exports, register, database), None
        if index_file:
            infections = infection_times(blood) if blood else None
            index, outcome = index_rows(
                settings,
                index_file,
                register,
                demographics,
                histories,
                infections,
                follow,
                observation,
            )
            if blood and follow:
                rows = infection_after(blood, index, outcome, settings.horizon)
        elif blood:
            make_rows = draw_rows if settings.row_kind == "draws" else episode_rows
            rows = make_rows(blood, demographics, log)
        if rows:
            index, outcome = rows.index, rows.outcome
        table = _keys(index, register, settings).join(outcome)
        if index_file:
            table = index_file.with_kept_columns(index, table)
        audit, pathogens = pd.DataFrame(), pd.DataFrame()
        if blood and rows and settings.cultures:
            log_verdicts(blood, bool(settings.cultures.specimen), log)
            audit = audit_table(blood, register.identifiers).assign(**settings.labels)
            pathogens = pathogen_table(rows.episodes)
        log.count("rows", "Rows in the table", len(index), always=True)

        features = list(age_and_sex(index, demographics, settings.min_age))
        if settings.wards:
            wards = ward_at(exports.open("wards", settings.wards), register, index, database)
            features.append(
                FeatureColumn("ward", "Ward", wards, source=ColumnSource(table="wards"))
            )
        if settings.cultures and (sites := settings.cultures.sites):
            days = settings.features.colonisation_days
            features += colonisation_columns(cultures, organisms, sites, days, index, database)
        tests, from_labs = histories.columns(index, strict=follow)
        features += from_labs

    table = _with_features(table, features, settings)
    return Extract(settings, table, audit, pathogens, features, tests, log)


def _keys(index: IndexTimes, register: PatientRegister, settings: CohortFile) -> pd.DataFrame:
    """Whose each row is, and when. `origin` is the moment of use."""
    keys = {"patient": register.identifiers[index.patient]}
    keys["origin"] = as_datetimes(index.clock.local(index.start))
    if moments := settings.moments:
        keys["index_time"] = as_datetimes(index.clock.local(index.events["index_time"].to_numpy()))
        if moments.several:
            keys["moment"] = days_since_index(index)
    return pd.DataFrame(keys, index.events.index)


def _with_features(
    table: pd.DataFrame, features: list[FeatureColumn], settings: CohortFile
) -> pd.DataFrame:
    names = Counter([*table, *(feature.name for feature in features), *settings.labels])
    if twice := [name for name, count in names.items() if count > 1]:
        cause = f'Two columns would be named "{twice[0]}".'
        raise InputError(cause, "Rename the test or the window.", column=twice[0])
    added = {feature.name: feature.values for feature in features} | settings.labels
    return pd.concat([table, pd.DataFrame(added, table.index)], axis=1).reset_index(drop=True)
