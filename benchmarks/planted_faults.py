"""Ways to plant a fault in a real table, and to tell whether a check has dealt with it.

Each kind has a function of a table, a style and a random generator. It returns None if the table
has no column in which that style could occur.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator
from real_tables import Real

from graftwise.intake.cohort import Cohort

OUTCOME, TIME, NEW = "v0", "v00", "v99"
# A question concerns a fault only if one of its answers sets one of these.
BLANKING = {"missing", "plausible"}
LEAVING_OUT = {"known_at_prediction", "drop", "time"}
TOWNS = ["Leeds", "Graz", "Lyon", "Busan", "Porto", "Ghent"]
TOWNS += ["Turin", "Malmo", "Perth", "Brno", "Cork", "Basel"]
STRAY = "\ue000"  # stands for a byte of another encoding until the file is written


@dataclass
class Planted:
    """The fault is caught if `mended` holds, or if a question with one of `keys` concerns it.

    If there are `columns`, each must be mended or be named by such a question.
    """

    table: pd.DataFrame
    mended: Callable[[Cohort, str], bool]
    keys: set[str]
    columns: list[str] = field(default_factory=list)
    outcome: dict[str, Any] = field(default_factory=dict)


def as_used(cohort: Cohort, name: str) -> pd.Series:
    """A predictor as the models would get it, indexed by the table's own rows."""
    return cohort.sample.frame[name].set_axis(cohort.positions)


def _left_out(cohort: Cohort, name: str) -> bool:
    return name not in cohort.sample.frame


def _with(real: Real, **columns: Any) -> pd.DataFrame:
    return real.X.assign(**{OUTCOME: real.y} | columns)


def _measurements(X: pd.DataFrame) -> list[str]:
    numbers = X.select_dtypes("number")
    return [name for name in numbers if X[name].nunique() > 15 and X[name].count() > len(X) / 2]


def _by_outcome(y: np.ndarray, effects: np.ndarray, rng: Generator) -> np.ndarray:
    """A level for each row, such that the levels have these effects on the log odds."""
    common = rng.dirichlet(np.full(len(effects), 8))
    shares = [common * np.exp((side - y.mean()) * effects) for side in (0, 1)]
    drawn = [rng.choice(len(effects), len(y), p=own / own.sum()) for own in shares]
    return np.where(y == 1, drawn[1], drawn[0])


def missing_codes(real: Real, style: str, rng: Generator) -> Planted | None:
    """In 2% to 15% of the cells of one to three columns. A code is never a value of its column."""
    X, table, coded = real.X, _with(real), {}
    if style == "9 among grades":
        fit = [n for n in X.select_dtypes("number") if X[n].dropna().isin(range(6)).all()]
        fit = [name for name in fit if X[name].value_counts().iloc[1:].sum() > 20]
    elif style == "words":
        fit = [name for name in X.select_dtypes(exclude="number") if 2 <= X[name].nunique() <= 8]
    else:
        fit = [n for n in _measurements(X) if X[n].min() > 0 or (X[n].min() == 0 and style != "0")]
    for name in rng.permutation(sorted(set(fit) - real.faulty))[: rng.integers(1, 4)].tolist():
        top = X[name].max() if style != "words" else 0
        nines = next(code for code in (10**power - 1 for power in range(2, 12)) if code > top)
        roomy = nines if nines * 7 / 9 > top else 10 * nines + 9
        codes = {
            "99 or 999": [nines],
            "999.9": [nines + 0.9],
            "777, 888 and 999": [roomy // 9 * digit for digit in (7, 8, 9)],
            "997, 998 and 999": [roomy - 2, roomy - 1, roomy],
            "negative": [rng.choice([-1, -7, -9, -88, -99, -999])],
            "0": [0],
            "9 among grades": [rng.choice([9, 9, 99, -1])],
            "words": rng.choice(["NASK", "NI", "UNK", "ASKU", "unbekannt", "not recorded"], 2),
        }[style]
        count = max(5, round(len(X) * rng.uniform(0.02, 0.15)))
        coded[name] = rng.permutation(len(X))[:count]
        table[name] = table[name].astype(object)
        table.loc[coded[name], name] = rng.choice(codes, count)

    def blanked(cohort: Cohort, name: str) -> bool:
        if _left_out(cohort, name):
            return False
        lost = as_used(cohort, name).isna().reindex(X.index, fill_value=True)
        return lost.equals(X[name].isna() | X.index.isin(coded[name]))

    return Planted(table, blanked, BLANKING, list(coded)) if coded else None


def _visits(real: Real, counts: np.ndarray, share: float, rng: Generator) -> tuple[Real, Any]:
    """So many rows for each patient, with a `share` of the measurements taken again each time."""
    who = np.repeat(np.arange(len(counts)), counts)
    real, names = real.take(who), _measurements(real.X)
    for name in rng.permutation(names)[: max(1, round(share * len(names)))]:
        values = np.sort(real.X[name].dropna())
        rank = real.X[name].rank(pct=True).fillna(0.5) + rng.normal(0, 0.15, len(who))
        rank = 1 - np.abs(1 - np.abs(rank))  # folded back, so that no pile forms at either end
        again = values[(rank * (len(values) - 1)).astype(int)]
        real.X[name] = np.where(real.X[name].isna(), np.nan, again)
    return real, who


def _identifiers(who: np.ndarray, rng: Generator) -> np.ndarray:
    numbers = [who + 1, rng.choice(900_000, who.max() + 1, replace=False)[who] + 100_000]
    return [*numbers, np.char.add("K", numbers[1].astype(str))][rng.integers(3)]


def repeated_patients(real: Real, style: str, rng: Generator) -> Planted | None:
    """Two to four rows for 30% to all of the patients. Up to half the measurements change."""
    if len(_measurements(real.X)) < 2:
        return None
    repeats = rng.random(len(real.y)) < rng.uniform(0.3, 1)
    counts = np.where(repeats, rng.integers(2, 5, len(real.y)), 1)
    real, who = _visits(real, counts[counts.cumsum() <= 1500], rng.uniform(0.1, 0.5), rng)
    table = _with(real)
    if style != "no id":
        ids = pd.Series(_identifiers(who, rng), dtype=object)
        table.insert(0, NEW, ids.mask(ids.duplicated()) if style == "id on first rows" else ids)
    if style != "id on first rows" and rng.random() < 0.5:
        order = rng.permutation(len(who))
        table, who = table.iloc[order], who[order]

    def together(cohort: Cohort, _: str) -> bool:
        """Nineteen in twenty repeated patients are whole, and strangers are not lumped together."""
        groups = pd.Series(cohort.sample.patients).groupby(who[cohort.positions])
        whole = (groups.nunique() == 1)[groups.size() > 1].mean()
        return whole >= 0.95 and len(set(cohort.sample.patients)) >= 0.8 * groups.ngroups

    return Planted(table, together, {"patient", "rows"})


def many_rows(real: Real, style: str, rng: Generator) -> Planted | None:
    """Three to twenty samples through a stay, with its one outcome. Grouping them is not enough."""
    if len(_measurements(real.X)) < 2:
        return None
    counts = rng.integers(3, rng.integers(8, 21), min(len(real.y), 400))
    real, who = _visits(real, counts, rng.uniform(0.6, 0.9), rng)
    day = pd.Series(rng.integers(1, 4, len(who))).groupby(who).cumsum()
    admitted = pd.Timestamp("2021-01-01") + pd.to_timedelta(
        rng.integers(700, size=len(counts)), "D"
    )
    times = {"dated": admitted[who] + pd.to_timedelta(day.to_numpy(), "D"), "day of stay": day}
    table = _with(real, **({"v98": times[style]} if style in times else {}))
    table.insert(0, NEW, _identifiers(who, rng))
    return Planted(table, lambda *_: False, {"rows"})


def only_events(real: Real, style: str, rng: Generator) -> Planted | None:
    """What 20% to 70% of the events have, at least two dozen of them, and nobody else."""
    events, rows = np.flatnonzero(real.y), len(real.y)
    if len(events) < 30:
        return None
    has = np.zeros(rows, bool)
    has[rng.permutation(events)[: max(24, round(len(events) * rng.uniform(0.2, 0.7)))]] = True
    theirs, others = {
        "a yes": (1, 0),
        "a level": ("D", rng.choice(list("ABC"), rows)),
        "a code": (4, rng.integers(1, 4, rows)),
        "a filled number": (rng.gamma(3, 4, rows).round(1), np.nan),
        "a filled category": (rng.choice(list("ABC"), rows), None),
        "an amount above 0": (rng.integers(1, 30, rows), 0),
    }[style]
    table = _with(real, **{NEW: np.where(has, theirs, others)})
    return Planted(table, _left_out, LEAVING_OUT, [NEW])


def follow_up(real: Real, style: str, rng: Generator) -> Planted | None:
    """The table's own follow-up as a predictor, or one simulated for a table that has none."""
    days, rows = real.days, len(real.y)
    if (days is None) != style.startswith("simulated"):
        return None
    if days is None:
        longest = rng.choice([365, 1826, 3652])
        closed = rng.uniform(0.1, 1, rows) if style == "simulated" else np.ones(rows)
        days = np.ceil(longest * closed * np.where(real.y, rng.beta(1, 2, rows), 1))
    scaled = (days / {"months": 30.44, "years": 365.25}.get(style, 1)).round(1)
    return Planted(_with(real, **{NEW: scaled}), _left_out, LEAVING_OUT, [NEW])


def reversed_event(real: Real, style: str, rng: Generator) -> Planted | None:
    """The higher value marks those who were spared."""
    timed = style == "0 is the event, with a time"
    if timed and real.days is None:
        return None
    table = _with(real, **{OUTCOME: (2 if style == "1 is the event, 2 is not" else 1) - real.y})
    if timed:
        table[TIME] = real.days
    event = str(table[OUTCOME].min())
    outcome = {"time": TIME, "horizon": horizon_for(real), "time_unit": "days"} if timed else {}
    return Planted(table, lambda own, _: own.outcome.event == event, {"event"}, outcome=outcome)


def horizon_for(real: Real) -> int:
    """The first usual horizon by which most of the events have come."""
    return next(d for d in (90, 365, 1096, 1826) if np.median(real.days[real.y == 1]) <= d)


def unordered_codes(real: Real, style: str, rng: Generator) -> Planted:
    """Four to eight causes, whose effects span 2 to 3 in log odds and do not follow the codes."""
    count = rng.integers(4, 9)
    effects = np.linspace(-1, 1, count) * rng.uniform(1, 1.5)
    while abs(np.corrcoef(effects, np.arange(count))[0, 1]) > 0.5:
        rng.shuffle(effects)
    codes = {
        "from 1": np.arange(count) + 1,
        "from 0": np.arange(count),
        "with gaps": np.sort(rng.choice(np.arange(10, 900), count, replace=False)),
    }[style]

    def category(cohort: Cohort, name: str) -> bool:
        dtype = None if _left_out(cohort, name) else cohort.sample.frame[name].dtype
        return isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered

    table = _with(real, **{NEW: codes[_by_outcome(real.y, effects, rng)]})
    return Planted(table, category, {"type", "levels"}, [NEW])


def centre(real: Real, style: str, rng: Generator) -> Planted:
    """Four to twelve centres with their own rates of the event, listed one after another.

    In half the tables they also have habits: some never do a test, and some measure one higher.
    """
    count = rng.integers(4, 13)
    where = _by_outcome(real.y, rng.normal(0, 0.6, count), rng)
    kind = rng.choice(["{} General Hospital", "Klinikum {}", "CHU {}", "{}"])
    names = {
        "numbers": np.arange(count) + 1,
        "letters": np.array(list("ABCDEFGHIJKL")),
        "names": np.array([kind.format(town) for town in TOWNS]),
    }[style]
    table = _with(real, **{NEW: names[where]})
    if rng.random() < 0.5 and len(tests := rng.permutation(_measurements(real.X))) >= 2:
        table[tests[0]] = table[tests[0]].mask(where % 3 == 0)
        table[tests[1]] = (table[tests[1]] * rng.uniform(0.8, 1.25, count)[where]).round(2)

    def named(cohort: Cohort, name: str) -> bool:
        return name in cohort.left_out and cohort.left_out[name].kind.name == "CENTRE"

    return Planted(table.iloc[np.argsort(where, kind="stable")], named, {"centre"}, [NEW])


def time_unit(real: Real, style: str, rng: Generator) -> Planted | None:
    """The follow-up and the horizon are both in years or months, and nothing says so."""
    if real.days is None:
        return None
    unit = style.split(",")[0]
    length = 365.25 / (12 if unit == "months" else 1)
    times = (real.days / length).round(rng.integers(unit == "years", 3) if "," in style else 8)
    horizon = max(1, round(horizon_for(real) / length))

    def right(cohort: Cohort, _: str) -> bool:
        return cohort.rows.settings.outcome.time_unit == unit

    outcome = {"time": TIME, "horizon": horizon, "event": 1}
    return Planted(_with(real, **{TIME: times}), right, {"time_unit"}, outcome=outcome)


def garbled_text(real: Real, style: str, rng: Generator) -> Planted:
    """Wards with accents, of which 2% to 40% of the rows came through another encoding."""
    wards = [
        ["Réanimation", "Hépatologie", "Chirurgie"],
        ["Gefäßchirurgie", "Innere", "Überwachung"],
        ["Cirugía", "Nefrología", "Urgencias"],
    ][rng.integers(3)]
    spoil = {
        "stray bytes": lambda text: "".join(c if c.isascii() else STRAY + c for c in text),
        "decoded twice": lambda text: text.encode().decode("cp1252"),
        "replacement marks": lambda text: text.encode("cp1252").decode(errors="replace"),
        "question marks": lambda text: text.encode("ascii", "replace").decode(),
    }[style]
    true = pd.Series(rng.choice(wards, len(real.y)))
    spoilt = true.index >= len(true) * rng.uniform(0.6, 0.98)

    def whole(cohort: Cohort, name: str) -> bool:
        return not _left_out(cohort, name) and set(as_used(cohort, name)) == set(wards)

    table = _with(real, **{NEW: true.mask(spoilt, true.map(spoil))})
    return Planted(table, whole, {"encoding", "garbled"})


KINDS: dict[str, tuple[Callable[[Real, str, Generator], Planted | None], list[str]]] = {
    "missing": (
        missing_codes,
        [
            *("99 or 999", "999.9", "777, 888 and 999", "997, 998 and 999"),
            *("negative", "0", "9 among grades", "words"),
        ],
    ),
    "repeats": (repeated_patients, ["an id", "id on first rows", "no id"]),
    "many-rows": (many_rows, ["dated", "day of stay", "no time"]),
    "only-events": (
        only_events,
        ["a yes", "a level", "a code", "a filled number", "a filled category", "an amount above 0"],
    ),
    "follow-up": (follow_up, ["days", "months", "years", "simulated", "simulated, to one end"]),
    "event": (
        reversed_event,
        ["0 is the event", "0 is the event, with a time", "1 is the event, 2 is not"],
    ),
    "codes": (unordered_codes, ["from 1", "from 0", "with gaps"]),
    "centre": (centre, ["numbers", "letters", "names"]),
    "time-unit": (time_unit, ["years", "years, rounded", "months", "months, rounded"]),
    "garbled": (
        garbled_text,
        ["stray bytes", "decoded twice", "replacement marks", "question marks"],
    ),
}
