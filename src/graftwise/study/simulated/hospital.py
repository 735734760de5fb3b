"""A simulated hospital's exports, as untidy as real ones, with infection episodes planted in them.

The episodes are planted by script, and not found by the rules, so they can check the rules.
"""

import os
import tomllib
from datetime import datetime, timedelta
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from graftwise._paths import user_path
from graftwise.errors import InputError
from graftwise.saving import is_vacant, staged

_PACKAGE = files("graftwise.study.simulated")
_EXPORTS = tomllib.loads((_PACKAGE / "hospital_exports.toml").read_text("utf-8"))
_SPELLINGS = _EXPORTS["bacteria"] | _EXPORTS["candida"] | _EXPORTS["skin"]
_BACTERIA, _CANDIDA = list(_EXPORTS["bacteria"]), list(_EXPORTS["candida"])
_SKIN = "Staphylococcus epidermidis"
# Each script: its share, its cultures as (hour, organism), and its episodes as (hour, organisms).
# b and B are bacteria, c is a Candida, s is a skin organism, and y is an unnamed yeast.
_SCRIPTS: list[tuple[int, list[tuple[float, str]], list[tuple[float, str]]]] = [
    (26, [(0, "b")], [(0, "b")]),
    (10, [(0, "b"), (480, "b"), (960, "b")], [(0, "b")]),  # each repeat restarts the clock
    (4, [(0, "b"), (720, "b")], [(0, "b"), (720, "b")]),  # exactly 30 days
    (4, [(0, "b"), (30, "B")], [(0, "bB")]),
    (6, [(0, "s"), (47.5, "s")], [(0, "s")]),
    (4, [(0, "s"), (48, "s")], []),  # exactly 48 h is too late
    (8, [(0, "s")], []),
    (2, [(0, "y")], []),
    (12, [(0, "c"), (72, "c")], [(0, "c")]),
    (3, [(0, "s"), (5, "c")], [(5, "c")]),  # a contaminant does not make it mixed
    (3, [(0, "b"), (48, "c")], [(0, "bc")]),  # exactly 48 h is still mixed
    (2, [(0, "b"), (100, "c")], [(0, "b"), (100, "c")]),
    (16, [(0, "")], []),
]
_ANTIBIOTICS = ("Ampicillin", "Gentamicin", "Meropenem")  # a row for each, as exports have
_SITES = ("Sputum", "Urine", "Stool")


def write_hospital(
    folder: str | os.PathLike[str], patients: int = 700, seed: int = 0
) -> pd.DataFrame:
    """Write the exports and their `cohort.toml`. Gives the episodes that AUTO-CAND should find.

    Beside each episode's patient, origin, kind and organisms stands its true `creatinine`.
    """
    place, hospital = user_path(folder), _Hospital(seed)
    if not is_vacant(place):
        raise InputError(f"{folder} is not empty, so it is left as it is.", "Give a new folder.")
    for number in range(patients):
        hospital.admit(f"SIM{number:05}")
    with staged(place / "cohort.toml", parents=True) as draft:
        for name, rows in hospital.rows.items():
            table = pd.DataFrame(rows, columns=_EXPORTS["columns"][name]).sample(
                frac=1, random_state=seed
            )
            style = {"sep": ";", "date_format": "%d/%m/%Y %H:%M"} if name == "labs" else {}
            file = draft.with_name(f"simulated-{name}.csv")
            table.to_csv(file, index=False, encoding="utf-8-sig", **style)
        text = (_PACKAGE / "hospital.toml").read_text("utf-8")
        draft.write_text(text, "utf-8")
    columns = ["patient", "origin", "kind", "organisms", "creatinine"]
    return pd.DataFrame(hospital.planted, columns=columns)


def _hours(count: float) -> timedelta:
    return timedelta(minutes=round(60 * count))


class _Hospital:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.rows: dict[str, list[tuple[Any, ...]]] = {name: [] for name in _EXPORTS["columns"]}
        self.planted: list[tuple[Any, ...]] = []
        self.specimens = 0

    def pick(self, options: list[Any] | tuple[Any, ...]) -> Any:
        return options[self.rng.integers(len(options))]

    def admit(self, patient: str) -> None:
        rng = self.rng
        start = datetime(2019, 1, 1) + _hours(rng.uniform(0, 30_000))
        adult, stays = rng.random() > 0.04, self.pick((1, 1, 1, 2, 3))
        age = rng.uniform(19, 90) if adult else rng.uniform(2, 15)
        born = start - timedelta(days=365.25 * age)
        shares = np.array([share for share, _, _ in _SCRIPTS])
        for stay in range(stays):
            _, cultures, episodes = _SCRIPTS[rng.choice(len(shares), p=shares / shares.sum())]
            self.stay(patient, start + timedelta(days=150 * stay), cultures, episodes, adult)
        last, died = (start + timedelta(days=150 * stays - 100)).date(), rng.random() < 0.2
        sex = self.pick(("F", "M", "f", "Male"))
        self.rows["patients"].append((patient, sex, born.date(), last if died else None, last))
        if rng.random() < 0.5:
            transplanted = start - _hours(rng.uniform(24, 1200))
            self.rows["transplants"].append((patient, transplanted))
            self.panel(patient, transplanted, False)

    def stay(
        self,
        patient: str,
        start: datetime,
        cultures: list[tuple[float, str]],
        episodes: list[tuple[float, str]],
        adult: bool,
    ) -> None:
        first, second = self.rng.choice(_BACTERIA, 2, replace=False).tolist()
        cast = {"b": first, "B": second, "c": self.pick(_CANDIDA), "s": _SKIN, "y": "YEAST", "": ""}
        for hour, role in cultures:
            self.culture(patient, start + _hours(hour), "Blood culture", cast[role])
            self.culture(patient, start + _hours(hour + 0.25), "Blood culture", "")
        yeast = any(role == "c" for _, role in cultures)
        for site in _SITES:
            if self.rng.random() < 0.6:
                grew = self.rng.random() < (0.5 if yeast else 0.12)
                taken = start - _hours(self.rng.uniform(80, 500))
                self.culture(patient, taken, site, cast["c"] if grew else self.pick(("", second)))
        critical = self.rng.random() < (0.45 if yeast else 0.2)
        ward = "ICU" if critical else self.pick(("Medicine", "Surgery"))
        self.rows["wards"].append((patient, ward, start - _hours(600), start + _hours(1100)))
        for hour, roles in episodes or [(0, "")]:
            creatinine = self.panel(patient, start + _hours(hour), "c" in roles)
            if roles and adult:
                kind = "bacteremia" if "c" not in roles else "mixed" if roles[1:] else "candidemia"
                names = "; ".join(sorted(cast[role] for role in roles))
                self.planted.append((patient, start + _hours(hour), kind, names, creatinine))

    def culture(self, patient: str, time: datetime, site: str, organism: str) -> None:
        self.specimens += 1
        written = self.pick(_SPELLINGS.get(organism, [organism or self.pick(("", "No growth"))]))
        tested = _ANTIBIOTICS if organism in (*_BACTERIA, _SKIN) else ("",)
        row = (patient, f"S{self.specimens:06}", time, time + _hours(60), site, written)
        self.rows["cultures"] += [(*row, antibiotic) for antibiotic in tested]

    def panel(self, patient: str, origin: datetime, candida: bool) -> float:
        """Results around an origin. Gives the creatinine that should be taken for it."""
        truth, taken = np.nan, origin - _hours(self.rng.uniform(3, 30))
        for test, (unit, median, spread, shift, use) in _EXPORTS["tests"].items():
            if self.rng.random() > use:
                continue
            log = shift * candida + spread * min(self.rng.normal(), 2.4)
            value = float(f"{median * np.exp(log):.2g}")
            truth = value if test == "Creatinine" else truth
            # An earlier result, one reported too late, and one after the origin must all lose.
            for time, delay, number in (
                (taken, 2, value),
                (taken - _hours(12), 2, value * 1.2),
                (origin - _hours(1), 2, value * 1.4),
                (origin + _hours(1), 1, value * 1.6),
            ):
                other = test in _EXPORTS["other_units"] and self.rng.random() < 0.3
                written, factor = _EXPORTS["other_units"][test] if other else (unit, 1)
                text = f"{number * factor:.6g}".replace(".", ",")
                text = "<5" if test == "CRP" and number < 5 and not other else text
                self.rows["labs"].append((patient, test, time, time + _hours(delay), text, written))
        if self.rng.random() < 0.05:
            late = origin - _hours(2)
            self.rows["labs"].append((patient, "Creatinine", late, late, "haemolysed", "mg/dL"))
        self.rows["labs"].append((patient, "Vitamin D", taken, taken, "20", "ng/mL"))
        return truth
