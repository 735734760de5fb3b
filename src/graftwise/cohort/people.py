"""Who each row is about, and what the table of patients says of them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.cohort.coding import NEVER, Stamps
from graftwise.cohort.settings import Patients
from graftwise.cohort.sources import Source
from graftwise.errors import InputError
from graftwise.tables import ColumnOptions, read_column
from graftwise.tables.identifiers import identifier_keys

STRANGER, BLANK = -1, -2
OLDEST = 120


class Register:
    """A number for each patient of the cohort, in the order of their identifiers."""

    def __init__(self, texts: Iterable[str]) -> None:
        found = pd.DataFrame({"text": list(dict.fromkeys(texts))}, dtype="string[pyarrow]")
        found = found.assign(key=identifier_keys(found.text))
        found = found.assign(size=found.key.str.len())[found.key != ""]
        once = found.sort_values(["size", "key", "text"]).drop_duplicates("key")
        self.respelt = len(found) - len(once)
        self.written, self._keys = once.text.to_numpy(object), pd.Index(once.key)

    def __len__(self) -> int:
        return len(self._keys)

    def find(self, texts: Iterable[str]) -> Ints:
        keys = identifier_keys(texts)
        return np.where(keys == "", BLANK, self._keys.get_indexer(keys))

    def of(self, column: pd.Categorical) -> Ints:
        return self.find(column.categories)[column.codes]

    def require(self, source: Source, matched: np.ndarray) -> None:
        """Refuse a table that shares no patient: it has another sort of identifier."""
        if len(self) and not matched.any():
            raise InputError(
                f'{source.path.name}: no value of "{source.own.patient}" is a patient of the '
                f'cohort, such as "{self.written[0]}". Under [{source.heading}], set patient to '
                "the column with the same identifiers."
            )

    def match(self, source: Source, found: Ints, rows: Ints) -> None:
        """Count a table's rows that are about nobody in the cohort."""
        self.require(source, found >= 0)
        count = source.ledger.count
        count(source.heading, "No patient identifier", rows[found == BLANK].sum())
        count(source.heading, "Patient not in the cohort", rows[found == STRANGER].sum())


def levels(column: pd.Categorical) -> np.ndarray:
    """Each row's level in one spelling, or None."""
    read, _ = read_column(pd.Series(column).astype(str), ColumnOptions(type="category"))
    return read.astype(object).where(read.notna(), None).to_numpy()


@dataclass(frozen=True)
class People:
    """`facts` has a row for each patient of the register."""

    facts: pd.DataFrame
    oldest: float | None = None

    def stamps(self, role: str, patients: Ints) -> Stamps | None:
        if role not in self.facts:
            return None
        time = self.facts[role].fillna(NEVER).to_numpy(np.int64)[patients]
        dated = self.facts[f"{role}_dated"].fillna(0).to_numpy(bool)[patients]
        return Stamps(time, dated, np.zeros(len(time), bool))

    def ages(self, patients: Ints, times: Ints, stated: Floats | None = None) -> Floats | None:
        """Whole years at these times, where `stated` has none. None if nothing gives ages."""
        moment, ages = pd.DatetimeIndex(times.view("datetime64[us]")), stated
        if birth := self.stamps("birth", patients):
            born = pd.DatetimeIndex(birth.time.view("datetime64[us]"))
            early = 100 * moment.month + moment.day < 100 * born.month + born.day
            ages = _either(ages, (moment.year - born.year - early).to_numpy(float))
        if "age" in self.facts:
            given = self.facts["age"].to_numpy(float)[patients]
            if "age_year" in self.facts:
                given = given + moment.year - self.facts["age_year"].to_numpy(float)[patients]
            ages = _either(ages, np.asarray(given, float))
        if ages is None:
            return None
        ages = np.minimum(ages, self.oldest or np.inf)
        return np.where((ages >= 0) & (ages <= OLDEST), np.floor(ages), np.nan)


def _either(first: Floats | None, second: Floats) -> Floats:
    return second if first is None else np.where(np.isnan(first), second, first)


def read_people(source: Source, own: Patients, register: Register) -> People:
    rows = source.load(
        {"patient": own.patient, "sex": own.sex},
        {"birth": own.birth, "death": own.death, "last_seen": own.last_seen},
        {"age": own.age, "age_year": own.age_year},
    )
    patients = register.of(rows.texts["patient"])
    register.match(source, patients, np.ones(len(patients), np.int64))
    table = pd.DataFrame(rows.values, index=pd.RangeIndex(len(patients)))
    if own.sex:
        table["sex"] = levels(rows.texts["sex"])
    for role, stamps in rows.times.items():
        if role != "birth":
            refuse_unreadable(source, role, stamps, rows.numbers, patients >= 0)
        table[role] = pd.arrays.IntegerArray(stamps.time, stamps.time == NEVER)
        table[f"{role}_dated"] = pd.arrays.IntegerArray(stamps.dated * 1, stamps.time == NEVER)
    table, patients = table[patients >= 0], patients[patients >= 0]
    groups = table.groupby(patients)
    facts = groups.first()
    if own.last_seen:
        latest = table.assign(who=patients).sort_values("last_seen").groupby("who").last()
        facts[["last_seen", "last_seen_dated"]] = latest[["last_seen", "last_seen_dated"]]
    for role in ("sex", "birth", "death", "age", "age_year"):
        if role in table and (differ := groups[role].nunique() > 1).any():
            raise InputError(
                f'{source.path.name}: patient "{register.written[differ.idxmax()]}" has more than '
                f'one "{getattr(own, role)}" ({differ.sum():,} patients do). Give each patient one.'
            )
    facts = facts.reindex(range(len(register)))
    return People(facts.assign(listed=facts.index.isin(patients)), own.oldest)


def refuse_unreadable(
    source: Source, role: str, stamps: Stamps, numbers: Ints, used: np.ndarray
) -> None:
    """For a date whose blank has a meaning: a death that cannot be read is not a survival."""
    if (bad := stamps.unreadable & used).any():
        raise InputError(
            f"{source.path.name}: {getattr(source.own, role)}, row {numbers[bad][0]}: cannot read "
            f"the date. Correct it, or list it as missing = [...] under [{source.heading}]."
        )
