"""The invented registry's candidates and donors, as they are on arrival."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from graftwise._paths import data_file
from graftwise._types import Bools, Floats, Ints

FACTS = data_file("study/simulated/registry.toml")
YEAR = 365.25
GROUPS = np.array(list(FACTS["people"]["blood_groups"]))
KINDS = tuple(FACTS["people"]["kinds"])
CIRRHOSIS, CANCER, ACUTE = range(3)
Columns: TypeAlias = dict[str, NDArray[Any]]


def rows_of(columns: Columns, rows: Ints | Bools) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def draw_candidates(yearly: float, first: int, last: int, random: np.random.Generator) -> Columns:
    """Those who are listed for a first graft from one day to another."""
    facts, frailty = FACTS["people"], FACTS["frailty"]
    listed = _arrivals(yearly, first, last, random)
    n = len(listed)
    kind = random.choice(len(KINDS), n, p=list(facts["kinds"].values()))
    age = _normal(facts["age"], n, random) + np.array([-0.5, 5, -12])[kind]
    age = np.round(np.where(age > 70, 70 + (age - 70) / 4, age).clip(18), 1)
    traits = {name: random.normal(size=n).clip(-3, 3) for name in frailty if name != "age"}
    risk = frailty["age"] * (age - 55) + sum(frailty[name] * own for name, own in traits.items())
    return {
        **_bodies(n, facts["female"], random),
        **traits,
        "listed": listed,
        "born": listed - age * YEAR,
        "kind": kind,
        "cancer": kind == CANCER,
        "excepted": (kind == CANCER) & (random.random(n) < FACTS["exception"]["share"]),
        "retransplant": np.zeros(n, bool),
        "frailty": risk,
        "shares": random.dirichlet(FACTS["laboratory"]["shares"], n),
        # The course starts from this state, so many days after listing.
        "severity": np.choose(kind, [first_severity(name, n, random) for name in KINDS]),
        "inactive": np.zeros(n, bool),
        "begun": np.zeros(n),
    }


def with_relistings(entrants: Columns, random: np.random.Generator) -> Columns:
    """The entrants, then each as they would be relisted after an early loss, and after a late one.

    So row i + n or i + 2 n follows row i. Neither has a day of listing until a graft is lost.
    """
    n, parts = len(entrants["listed"]), [entrants]
    for name, kind in (("early_failure", ACUTE), ("late_failure", CIRRHOSIS)):
        changed = {"listed": np.inf, "kind": kind, "retransplant": True, "begun": 0.0}
        changed |= dict.fromkeys(("cancer", "excepted", "inactive"), False)
        again = entrants | {key: np.full(n, value) for key, value in changed.items()}
        parts.append(again | {"severity": first_severity(name, n, random)})
    return {name: np.concatenate([part[name] for part in parts]) for name in entrants}


def first_severity(name: str, n: int, random: np.random.Generator) -> Ints:
    median, spread = FACTS["severity"][name]
    drawn = np.round(6 + median * np.exp(spread * random.normal(size=n)))
    return np.minimum(drawn, FACTS["severity"]["highest"]).astype(np.int64)


def draw_donors(yearly: float, first: int, last: int, random: np.random.Generator) -> Columns:
    facts, day = FACTS["donors"], _arrivals(yearly, first, last, random)
    n = len(day)
    age, dcd = (
        _normal(facts["age"], n, random).clip(16, 88).round(),
        random.random(n) < facts["dcd"],
    )
    risk = facts["risk_age"] * (age - facts["age"][0]) + facts["risk_dcd"] * dcd
    median, spread = facts["cold_hours"]
    return {
        **_bodies(n, facts["female"], random),
        "day": day,
        "age": age,
        "dcd": dcd,
        "risk": risk,
        "usable": random.random(n) > expit(facts["unusable"][0] + facts["unusable"][1] * risk),
        "cold": np.round(median * np.exp(spread * random.normal(size=n)), 1),
    }


def _arrivals(yearly: float, first: int, last: int, random: np.random.Generator) -> Floats:
    n = random.poisson(yearly * (last + 1 - first) / YEAR)
    return np.sort(random.integers(first, last + 1, n)).astype(float)


def _bodies(n: int, women: float, random: np.random.Generator) -> Columns:
    facts, female = FACTS["people"], random.random(n) < women
    height = np.round(_normal(facts["height"], n, random) - facts["shorter"] * female)
    bmi = facts["bmi"][0] * np.exp(facts["bmi"][1] * random.normal(size=n).clip(-2.8, 2.8))
    return {
        "group": random.choice(len(GROUPS), n, p=list(facts["blood_groups"].values())),
        "female": female,
        "height": height,
        "weight": np.round(bmi * (height / 100) ** 2),
    }


def _normal(shape: list[float], n: int, random: np.random.Generator) -> Floats:
    mean, spread = shape
    return random.normal(mean, spread, n)
