"""What becomes of each invented candidate if no liver ever comes.

Hidden severity and suspension make a Markov chain in continuous time, so the expected years follow
exactly from its rates. Each change of state is a visit, at which laboratory values are recorded.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import expm
from scipy.stats import norm

from graftwise._types import Floats, Ints
from graftwise.study.simulated.registry_people import ACUTE, CANCER, FACTS, KINDS, YEAR, Columns

COURSE = FACTS["course"]
LEVELS = np.arange(6, FACTS["severity"]["highest"] + 1)
VISIT, SWITCH, DIED, TOO_SICK, RECOVERED = range(5)
STEP = 1 / 52  # years between the points of a survival curve
_FRAILTIES = np.linspace(-2.5, 2.5, 26)
_APART = 1e5  # more days than any course has, so that one number orders all the visits


@dataclass(frozen=True, eq=False)
class Courses:
    """Days are whole, and count from listing."""

    visits: Columns  # in order of listing and day
    leaves: Floats  # the day of leaving the list
    reason: Columns  # "exit" in words, and "counts" where it is counted as a death
    ends: Floats  # the day of death, or of removal as too sick
    dies: Floats

    def visit_at(self, listings: Ints, days: Floats) -> Ints:
        return np.searchsorted(self.visits["key"], listings * _APART + days, "right") - 1


def _rates(kind: Ints, severity: Ints, inactive: Ints, frailty: Floats) -> Floats:
    """The yearly rate of each thing that can happen next, along the first axis."""
    fatal = COURSE["death"][0] * np.exp(COURSE["death"][1] * (severity - 10) + frailty)
    fatal = fatal * np.where(inactive, COURSE["inactive_risk"], 1)
    mending = (kind == ACUTE) | (severity < COURSE["recovers_below"])
    return np.array(
        [
            COURSE["visits"][0] * np.exp(COURSE["visits"][1] * (severity - 6)),
            np.where(inactive, COURSE["return"], COURSE["suspension"]),
            fatal * (1 - COURSE["too_sick"]),
            fatal * COURSE["too_sick"] + COURSE["tumour"] * (kind == CANCER),
            mending * np.array([COURSE["recovery"][name] for name in KINDS])[kind],
        ]
    )


@cache
def _moves() -> Floats:
    """From each level, the chance that a visit finds at most each level."""
    change, (least, rise, most) = LEVELS[None] + 0.5 - LEVELS[:, None], COURSE["crisis"]
    crisis = np.minimum(least + rise * (LEVELS[:, None] - 6), most)
    below = (1 - crisis) * norm.cdf(change, *COURSE["drift"])
    below += crisis * norm.cdf(change, *COURSE["crisis_jump"])
    below[:, -1] = 1
    return np.asarray(below)


def draw_courses(people: Columns, recorded: float, random: np.random.Generator) -> Courses:
    """Everyone's whole course. Visits are kept for `recorded` days from its beginning."""
    n = len(people["kind"])
    who, day = np.arange(n), people["begun"]
    severity, inactive = people["severity"], people["inactive"]
    last, how, seen = np.zeros(n), np.zeros(n, int), []
    while len(who):
        kept = day <= people["begun"][who] + recorded + 1
        seen.append(np.array([who, np.round(day), severity, inactive])[:, kept])
        rates = _rates(people["kind"][who], severity, inactive, people["frailty"][who]).cumsum(0)
        day = day + YEAR * random.exponential(size=len(who)) / rates[-1]
        chance, move = random.random((2, len(who)))
        event = (chance * rates[-1] > rates).sum(0)
        found = LEVELS[(move[:, None] > _moves()[severity - 6]).sum(1)]
        severity, inactive = np.where(event == VISIT, found, severity), inactive ^ (event == SWITCH)
        last[who], how[who], on = np.round(day), event, event < DIED
        who, day, severity, inactive = who[on], day[on], severity[on], inactive[on]

    def days_to(rate: float | Floats) -> Floats:
        return np.round(YEAR * random.exponential(size=n) / rate)

    spared = days_to(COURSE["death_once_recovered"] * np.exp(people["frailty"]))
    ends = last + spared * (how == RECOVERED)
    dies = ends + days_to(YEAR / COURSE["days_after_removal"]) * (how == TOO_SICK)
    removed = people["begun"] + days_to(COURSE["other_removal"])
    words = np.array(["", "", "died", "too sick", "recovered"])[how]
    reason = {
        "exit": np.where(removed < last, "other", words),
        "counts": (removed >= last) & (how != RECOVERED),
    }
    visits = _visits(people, np.concatenate(seen, axis=1), random)
    return Courses(visits, np.minimum(removed, last), reason, ends, dies)


def _visits(people: Columns, seen: Floats, random: np.random.Generator) -> Columns:
    key = seen[0] * _APART + seen[1]
    order = np.argsort(key, kind="stable")
    order = order[np.diff(key[order], append=np.inf) > 0]  # a day's last visit stands
    who, day, severity, inactive = seen[:, order].astype(np.int64)
    facts, exception, noise = FACTS["laboratory"], FACTS["exception"], random.normal
    female = people["female"][who]
    excess = np.maximum(severity - 6.43 + noise(0, facts["noise"], len(who)), -1)
    logs = excess[:, None] * people["shares"][who] / (9.57, 3.78, 11.2)
    creatinine, bilirubin, inr = np.exp(logs + noise(0, 0.05, logs.shape)).T
    creatinine = creatinine * np.where(female, facts["female_creatinine"], 1)

    def falling(name: str) -> Floats:
        usual, slope, trait, spread = facts[name]
        own = usual + slope * (severity - 6) + trait * people[f"low_{name}"][who]
        return np.asarray(own + noise(0, spread, len(who)))

    points = exception["first"] + exception["each_quarter"] * (day // 90)
    acute = (people["kind"][who] == ACUTE) & (severity >= COURSE["urgent_from"])
    visits = {
        "key": key[order],
        "listing": who,
        "day": day,
        "severity": severity,
        "inactive": inactive == 1,
        "urgent": acute & (inactive == 0),
        "bilirubin": bilirubin.clip(0.3, 60).round(1),
        "creatinine": creatinine.clip(0.4, 9).round(2),
        "inr": inr.clip(0.9, 9).round(2),
        "dialysis": creatinine >= facts["dialysis_from"],
        "sodium": falling("sodium").clip(115, 150).round(),
        "albumin": falling("albumin").clip(1.2, 5.2).round(1),
        "exception": np.minimum(points, exception["highest"]) * people["excepted"][who],
    }
    return visits | _scores(visits, female)


def _scores(visits: Columns, female: Floats) -> Columns:
    """The MELD family, written out again so that the registry is a check on the library's."""

    def whole(score: Floats) -> Floats:
        return np.floor(score + 0.5 + 1e-9).clip(6, 40)

    bilirubin, inr = np.log(visits["bilirubin"].clip(1)), np.log(visits["inr"].clip(1))
    kidney = np.log(np.where(visits["dialysis"], 4, visits["creatinine"].clip(1, 4)))
    salt, protein = 137 - visits["sodium"].clip(125, 137), 3.5 - visits["albumin"].clip(1.5, 3.5)
    meld = whole(6.43 + 9.57 * kidney + 3.78 * bilirubin + 11.2 * inr)
    third = 6 + 1.33 * female + 4.56 * bilirubin + 9.09 * inr + salt * (0.82 - 0.24 * bilirubin)
    third += 1.85 * protein + np.minimum(kidney, np.log(3)) * (11.14 - 1.83 * protein)
    with_salt = whole(meld + (meld > 11) * salt * (1.32 - 0.033 * meld))
    return {"meld": meld, "meld_na": with_salt, "meld_3": whole(third)}


@cache
def _areas(kind: int, steps: int) -> Floats:
    """Expected years within each number of steps: frailties x states x (steps + 1)."""
    n = len(LEVELS)
    severity, inactive = np.tile(LEVELS, 2), np.repeat([0, 1], n)
    moves, states = np.kron(np.eye(2), np.diff(_moves(), prepend=0)), np.arange(2 * n)
    areas = np.zeros((len(_FRAILTIES), 2 * n + 2, steps + 1))
    areas[:, -1] = 1
    for own, frailty in zip(areas, _FRAILTIES, strict=True):
        rates = _rates(np.full(2 * n, kind), severity, inactive, frailty)
        # Two more states: having recovered, and a clock that runs while the candidate lives.
        flow = np.zeros((2 * n + 2, 2 * n + 2))
        flow[:-2, :-2] = rates[VISIT][:, None] * moves - np.diag(rates.sum(0))
        flow[states, (states + n) % (2 * n)] = rates[SWITCH]
        flow[:-2, -2] = rates[RECOVERED]
        flow[-2, -2] = -COURSE["death_once_recovered"] * np.exp(frailty)
        flow[:-1, -1] = 1
        step = expm(flow * STEP)
        for k in range(steps):
            own[:, k + 1] = step @ own[:, k]
    return areas[:, :-2]


def untreated_years(kind: Ints, state: Ints, frailty: Floats, steps: int) -> Floats:
    """Each one's expected years within 0, 1, ... `steps` steps. See `state_of`."""
    place = np.interp(frailty, _FRAILTIES, np.arange(len(_FRAILTIES)))
    low = np.minimum(place.astype(int), len(_FRAILTIES) - 2)
    years = np.zeros((len(kind), steps + 1))
    for own in np.unique(kind):
        rows, areas = kind == own, _areas(int(own), steps)
        below, above = areas[low[rows], state[rows]], areas[low[rows] + 1, state[rows]]
        years[rows] = below + (above - below) * (place - low)[rows, None]
    return years


def state_of(severity: Ints, inactive: Ints) -> Ints:
    return severity - 6 + len(LEVELS) * inactive
