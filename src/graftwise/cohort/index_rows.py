"""The rows of a cohort of index events: who, at which moments, and with what outcome.

| Column | Meaning |
| --- | --- |
| `patient`, `origin` | The patient, and the time of the moment of use. |
| `index_time` | The time of the index event, if a `moment` is given. |
| `moment` | The days since the index event, if there are several moments. |
| `outcome` | Yes or no. It is blank for a patient who was censored before the `horizon`. |
| `status` | What came first: the outcome, or whatever else ended follow-up. |
| `days` | How long after the moment that was. |

`status` is `outcome`, `competing event`, `death`, `next index event`, `left` or `censored`.
"""

import pandas as pd

from graftwise.cohort.follow_up import with_ends, without_early_deaths
from graftwise.cohort.histories import Histories
from graftwise.cohort.index_file import IndexFile
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.labs import TimedRows
from graftwise.cohort.moments import at_moments, still_at_risk
from graftwise.cohort.observation import Observation
from graftwise.cohort.outcome import OutcomeEvents
from graftwise.cohort.patients import Demographics, PatientRegister
from graftwise.cohort.settings import CohortFile
from graftwise.errors import InputError, Setting
from graftwise.tables.zones import NEVER, NO_TIME


def index_rows(
    settings: CohortFile,
    file: IndexFile,
    register: PatientRegister,
    demographics: Demographics,
    histories: Histories,
    infections: TimedRows | None,
    follow: bool,
    observation: Observation | None,
) -> tuple[IndexTimes, pd.DataFrame]:
    """The rows and, if they are to be followed, the columns of their outcome."""
    section, outcome = file.source.section, settings.predicted
    index = file.events(register, demographics, strict=follow)
    index = index.without(index.time > file.study_end(), "After the study's end")
    index = index.aged_at_least(settings.min_age)
    if section.take == "first":
        later = index.events.duplicated("patient").to_numpy()
        index = index.without(later, "Not the patient's first")
    if settings.deaths and (died := demographics.times("death", index.patient)):
        before = (died.time != NO_TIME) & (died.latest < index.time)
        index = index.without(before, "Listed as dead before the index event")
    if observation:
        index = observation.holding(index)
    shared = section.take == "each" or settings.ends_at_next
    index = index.assign(following=index.events["next"] if shared else NEVER)
    index = with_ends(index, file, demographics, settings.ends_at_next, settings.ends_at_leaving)
    if follow:
        index = without_early_deaths(index, settings.early_death_hours)

    index = still_at_risk(at_moments(index, section.moment, histories), follow)
    if section.moment:
        index = index.with_ages(demographics)
    events = OutcomeEvents(outcome, file, histories, infections)
    index = events.not_yet_had(index, follow)
    columns = pd.DataFrame(index=index.events.index)
    if not follow:
        return index, columns
    if not len(index) and (settings.outcome or section.moment or section.filters):
        steps = "; ".join(f"{c.what}: {c.number:,}" for c in index.log.counts if c.table == "rows")
        mend = "Check the filters, the moment and the outcome's events."
        raise InputError(f"No row is left. {steps}.", mend, setting=Setting(("index",)))
    if outcome.column:
        columns[settings.outcome_name] = file.answers(index, outcome.column, outcome.event)
    else:
        index, columns = events.follow(index, settings.outcome_name, settings.horizon)
    if settings.outcome and not (columns[settings.outcome_name] == "yes").any():
        index.log.warnings.append("No row has the outcome. Check what [outcome] names.")
    return index, columns
