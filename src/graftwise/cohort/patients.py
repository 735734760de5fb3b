"""Who each row is about, and what the table of patients says of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.cohort.log import CohortLog
from graftwise.cohort.sections.tables import PatientSection, TableSection, TimedSection
from graftwise.cohort.sources import LoadedTable, SourceFile
from graftwise.cohort.times import Timestamps, as_datetimes
from graftwise.tables.levels import identifier_keys, level_key
from graftwise.tables.zones import NO_TIME, LocalClock

NOT_IN_COHORT, NO_IDENTIFIER = -1, -2
OLDEST = 120
_BIRTH_PARTS = ("year", "month", "day")


class PatientRegister:
    """A number for each patient of the cohort, in the order of their identifiers.

    Every file's identifiers are looked up here, and only the numbers go further.
    """

    def __init__(self, texts: Iterable[str], log: CohortLog) -> None:
        found = pd.DataFrame({"text": list(dict.fromkeys(texts))}, dtype="string[pyarrow]")
        found = found.assign(key=identifier_keys(found.text))
        found = found.assign(size=found.key.str.len())[found.key != ""]
        once = found.sort_values(["size", "key", "text"]).drop_duplicates("key")
        self.identifiers, self._keys = once.text.to_numpy(object), pd.Index(once.key)
        log.warn(
            len(found) - len(once),
            "Patient identifiers that differ from another only in case or leading zeros",
            "Each was taken for that same patient.",
        )

    def __len__(self) -> int:
        return len(self._keys)

    def numbers(self, column: pd.Categorical) -> Ints:
        """Each row's patient, or NOT_IN_COHORT or NO_IDENTIFIER."""
        keys = identifier_keys(column.categories)
        return np.where(keys == "", NO_IDENTIFIER, self._keys.get_indexer(keys))[column.codes]

    def match(
        self, source: SourceFile[TableSection], column: pd.Categorical, rows: Ints | int = 1
    ) -> Ints:
        """`numbers`, with a count of those about nobody. Each stands for so many `rows`."""
        found = self.require(source, column)
        count = source.log.count
        count(source.heading, "No patient identifier", (rows * (found == NO_IDENTIFIER)).sum())
        count(source.heading, "Patient not in the cohort", (rows * (found == NOT_IN_COHORT)).sum())
        return found

    def require(self, source: SourceFile[TableSection], column: pd.Categorical) -> Ints:
        """`numbers`, unless the table shares no patient: then it has another sort of identifier."""
        found = self.numbers(column)
        if len(self) and not (found >= 0).any():
            raise source.error(
                f'no value of "{source.section.patient}" is a patient of the cohort, such as '
                f'"{self.identifiers[0]}".',
                f"Under [{source.heading}], set patient to the column with the same identifiers.",
                column=source.section.patient,
                setting=source.setting("patient"),
            )
        return found


@dataclass(frozen=True)
class Demographics:
    """`facts` has a row for each patient of the register, and no columns if there is no table."""

    facts: pd.DataFrame = field(default_factory=pd.DataFrame)
    oldest: float | None = None

    def times(self, key: str, patients: Ints) -> Timestamps | None:
        """Their birth, death or last_seen, if the table has it."""
        if key not in self.facts:
            return None
        ends = self.facts[[key, f"{key}_latest"]].fillna(NO_TIME).to_numpy(np.int64)
        time, latest = ends[patients].T
        return Timestamps(time, latest, latest > time, np.zeros(len(time), bool))

    def ages(
        self, patients: Ints, times: Ints, clock: LocalClock, stated: Floats | None, older: Floats
    ) -> Floats | None:
        """Whole years at these times, where `stated` has none. None if nothing gives ages.

        An age with no date is that at the index event, to which the years `older` are added.
        """
        moment = pd.DatetimeIndex(as_datetimes(clock.local(times)))
        ages = None if stated is None else stated + older
        if birth := self.times("birth", patients):
            born = pd.DatetimeIndex(as_datetimes(clock.local(birth.time)))
            before_birthday = 100 * moment.month + moment.day < 100 * born.month + born.day
            ages = _either(ages, (moment.year - born.year - before_birthday).to_numpy(float))
        if "age" in self.facts:
            given = self.facts["age"].to_numpy(float)[patients]
            if "age_year" in self.facts:
                given = given + moment.year - self.facts["age_year"].to_numpy(float)[patients]
            else:
                given = given + older
            ages = _either(ages, np.asarray(given, float))
        if ages is None:
            return None
        ages = np.minimum(ages, self.oldest or np.inf)
        return np.where((ages >= 0) & (ages <= OLDEST), np.floor(ages), np.nan)


def _either(first: Floats | None, second: Floats) -> Floats:
    return second if first is None else np.where(np.isnan(first), second, first)


def read_demographics(
    source: SourceFile[PatientSection], register: PatientRegister
) -> Demographics:
    """A patient may have several rows, if they agree. The latest `last_seen` stands."""
    section = source.section
    loaded = source.load(
        texts={"patient": section.patient, "sex": section.sex},
        times={"birth": section.birth, "death": section.death, "last_seen": section.last_seen},
        years={"age": section.age, "age_year": section.age_year}
        | dict(zip(_BIRTH_PARTS, section.birth_parts, strict=False)),
    )
    if section.birth_parts:
        loaded.times["birth"] = _births(loaded, source.clock)
        loaded.columns.setdefault("birth", section.birth_parts[0])
    patients = register.match(source, loaded.texts["patient"])
    table = pd.DataFrame({"patient": patients, **loaded.years})
    if section.sex and section.sexes:
        sexes = {level_key(code): sex for code, sex in section.sexes.items()}
        table["sex"] = [sexes.get(level_key(code)) for code in loaded.texts["sex"]]
    elif section.sex:
        table["sex"] = loaded.levels("sex")
    for key, times in loaded.times.items():
        if key != "birth":
            source.refuse_unreadable(loaded, key, patients >= 0)
        table[key] = pd.arrays.IntegerArray(times.time, times.time == NO_TIME)
        table[f"{key}_latest"] = pd.arrays.IntegerArray(times.latest, times.time == NO_TIME)
    table = table[patients >= 0]
    groups = table.groupby("patient")
    facts = groups.first()
    if section.last_seen:
        latest = table.sort_values("last_seen").groupby("patient").last()
        facts[["last_seen", "last_seen_latest"]] = latest[["last_seen", "last_seen_latest"]]
    for key in ("sex", "birth", "death", "age", "age_year"):
        if key in table and (differ := groups[key].nunique() > 1).any():
            raise source.error(
                f'patient "{register.identifiers[differ.idxmax()]}" has more than one '
                f'"{loaded.columns[key]}" ({differ.sum():,} patients do).',
                "Give each patient one.",
                column=loaded.columns[key],
            )
    facts = facts.reindex(range(len(register)))
    return Demographics(facts.assign(listed=facts.index.isin(patients)), section.oldest)


def _births(loaded: LoadedTable, clock: LocalClock) -> Timestamps:
    """The birth as written, or else from its parts. An unknown month or day is the first."""
    parts = pd.DataFrame({key: loaded.years.pop(key, np.nan) for key in _BIRTH_PARTS})
    parts[["month", "day"]] = parts[["month", "day"]].where(parts > 0, 1)
    days = pd.to_datetime(parts, errors="coerce").to_numpy("datetime64[us]").view(np.int64)
    time = np.where(days == NO_TIME, NO_TIME, clock.instants(days))
    if written := loaded.times.get("birth"):
        time = np.where(written.time == NO_TIME, time, written.time)
    never = np.zeros(len(time), bool)
    return Timestamps(time, time, never, never)


def with_deaths(
    demographics: Demographics, source: SourceFile[TimedSection], register: PatientRegister
) -> Demographics:
    """Add a table that lists the dead. Of several dates for one patient, the earliest stands."""
    section = source.section
    loaded = source.load({"patient": section.patient}, {"time": section.time}, date=section.date)
    texts, died = loaded.texts["patient"], loaded.times["time"]
    # A model's own table of deaths has the same identifiers, even if none of the cohort died.
    patient = register.numbers(texts) if section.optional else register.match(source, texts)
    source.refuse_unreadable(loaded, "time", patient >= 0)
    if (blank := (died.time == NO_TIME) & (patient >= 0)).any():
        row = loaded.rows[blank][0]
        cause = f"row {row}: a death has no date. Such rows: {blank.sum():,}."
        raise source.error(cause, "Give each its date.", column=section.time, row=row)
    keys = ["death", "death_latest"]
    rows = pd.DataFrame({"death": died.time, "death_latest": died.latest}, patient, dtype="Int64")
    rows = rows[patient >= 0]
    if "death" in demographics.facts:
        rows = pd.concat([rows, demographics.facts[keys].dropna()])
    rows = rows.sort_values(keys[::-1])
    first = rows[~rows.index.duplicated()].reindex(range(len(register)))
    last = rows.groupby(level=0)["death"].max().reindex(first.index)
    source.log.warn(
        (last > first["death_latest"]).sum(),
        "Patients with more than one time of death",
        "The earliest was taken.",
    )
    facts = demographics.facts.reindex(first.index).assign(**{key: first[key] for key in keys})
    return replace(demographics, facts=facts)
