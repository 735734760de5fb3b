"""Simulated patients with secrets planted in them, and two ways of looking for those."""

import csv
import html
import re
import zipfile
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from graftwise.validation import curves

HUGE = 1e6  # only a planted value, or a figure made from one, is this large
_NUMBER = re.compile(r"(?<![\w.#%-])\d[\d,]*(?:\.\d+)?(?:e\+?\d+)?(?![\w%])")
_MARKUP = re.compile(r"<(style|script(?![^>]*json))\b.*?</(?:style|script)>|<[^>]*>", re.DOTALL)


@pytest.fixture(autouse=True)
def few_bootstraps(monkeypatch):
    monkeypatch.setattr(curves, "BOOTSTRAPS", 5)


@pytest.fixture(scope="session")
def planted(patients):
    """`planted(seed)`: a table, and the words and digits in it that belong to a few patients."""

    def plant(seed, rows=300):
        rng, frame = np.random.default_rng([seed, 1]), patients(rows, seed)
        died, words = np.flatnonzero(frame.died == "yes"), []

        def few(among=rows):
            return rng.choice(among, rng.integers(1, 5), replace=False)

        def word():
            words.append("".join(rng.choice(list("bcdfghjklmnpqrstvwxz"), 9)).title())
            return words[-1]

        def rare(usual, among=rows):
            column = rng.choice(usual, rows).astype(object)
            column[few(among)] = word()
            return column

        frame["patient"] = [f"{word()}{k}" for k in range(rows)]
        frame["centre"], frame["diagnosis"] = rare(["North", "South", "East"]), rare(["HCV", "PBC"])
        frame["organisms"] = rare(["E. coli", "Klebsiella pneumoniae"], died)
        frame.loc[few(died), "organisms"] = "Candida auris"
        frame["hiv"] = np.where(np.isin(frame.index, few()), "yes", "no")
        frame["tips"] = np.where(np.isin(frame.index, rng.choice(died, 8, False)), "yes", "no")
        frame.loc[few(), "sex"] = None
        frame.loc[few(), "age"] = np.nan
        frame.loc[few(), "creatinine"] = rng.uniform(3e8, 9e8)
        frame["donor_ast"] = np.exp(rng.normal(4, 0.4, rows)).round()
        frame.loc[few(), "donor_ast"] = rng.uniform(3e8, 9e8)
        frame["troponin"] = np.where(frame.died == "no", rng.integers(5, 60, rows), np.nan)
        frame.loc[rng.choice(died, 5, False), "troponin"] = rng.uniform(3e8, 9e8, 5).round()
        frame["glucan"] = np.exp(rng.normal(4, 1, rows)).round()
        frame.loc[few(), "glucan"] = np.nan
        frame["noise"] = frame.noise.astype(object)
        frame.loc[few(), "noise"] = f"ask {word()}"
        frame["crp"] = frame.crp.astype(object)
        frame.loc[few(), "crp"] = "<0.5"
        frame["year"] = rng.integers(2012, 2022, rows)
        frame["days"] = np.where(frame.died == "yes", rng.integers(1, 700, rows), 900)
        frame["consent"] = np.where(np.isin(frame.index, few()), "no", "yes")
        file, sheet = word(), word()
        return SimpleNamespace(frame=frame, words=[*words, "auris"], file=file, sheet=sheet)

    return plant


def _texts(folder):
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder).as_posix()
        if path.is_dir() or name.startswith("private/") or path.suffix == ".png":
            continue
        if path.suffix in (".docx", ".xlsx"):
            with zipfile.ZipFile(path) as archive:
                parts = [part for part in archive.namelist() if part.endswith(".xml")]
                yield name, " ".join(archive.read(part).decode() for part in parts)
        elif path.suffix == ".csv":  # cell by cell, or a row of counts would read as one number
            rows = csv.reader(path.read_text("utf-8-sig").splitlines())
            yield name, " ".join(cell for row in rows for cell in row)
        else:
            yield name, path.read_text("utf-8-sig")


@pytest.fixture(scope="session")
def search():
    """What a folder without `private/` holds of the planted words and values, with the file."""

    def found(folder, words):
        planted, hits = re.compile("|".join(words), re.IGNORECASE), set()
        for name, text in _texts(folder):
            hits |= {(name, "word") for _ in planted.finditer(text)}
            hits |= {(name, "row number") for _ in re.finditer(r"\brow \d", text)}
            if not name.endswith((".json", ".toml", ".csv")):
                text = html.unescape(_MARKUP.sub(" ", text))
                text = re.sub(r"\bfile [0-9a-f]{8}\b", "", text)  # a checksum can be all digits
            listed = re.sub(r",(?!\d{3}\b)", " ", text) if name.endswith("json") else text
            numbers = (float(n.replace(",", "")) for n in _NUMBER.findall(listed) if _is_one(n))
            hits |= {(name, "value") for number in numbers if HUGE <= number < 1e12}
        return hits

    return found


def _is_one(text):
    """Whether this is one number, and not several with commas between them."""
    return re.fullmatch(r"(\d+|\d{1,3}(,\d{3})+)(\.\d+)?(e\+?\d+)?,?", text)


def _cells(found):
    """Each count that the results give, or that subtraction gives, and what it is of."""
    rows, events, parts = found["rows"], found["events"], found["analyses"]
    others = rows - events - found["censored"]

    def table(name, lines, total=(rows, events)):
        """`lines` are the sizes and events of groups that share no row."""
        sized = [size for size, _ in lines if size is not None]
        for size in (*sized, total[0] - sum(sized)):
            yield name, size
        split = [(size, had) for size, had in lines if None not in (size, had)]
        rest = np.subtract(total, np.sum(split, axis=0)) if split else (0, 0)
        for size, had in (*split, rest):
            if size:  # no events, or nothing else, tells everybody's outcome
                yield from ((f"{name}, by outcome", cell or 1) for cell in (had, size - had))

    start, *steps = found["flow"]
    if start["rows"]:
        left_out = [(step["removed"], None) for step in steps]
        yield from table("flow", left_out, (start["rows"] - rows, 0))
    yield from (("flow", step["removed"]) for step in steps)
    for column in found["columns"]:
        yield from (("blanks", column[key]) for key in ("missing", "unreadable"))
        for note in column["notes"]:
            yield from (
                ("notes", int(n)) for n in re.findall(r"(\d+) (?:value|cell|row|imp)", note)
            )
    yield from (("scored rows", rows - (own["rows"] or rows)) for own in found["models"].values())
    if not found["censored"]:
        main = found["models"][found["delivered"]]
        for name, bands in (("totals", found["totals"]), ("groups", main["calibration"]["groups"])):
            counts = [(b["rows"], round(b["rows"] * b["observed"]["estimate"])) for b in bands]
            yield from table(name, counts)
        lines = parts["risk_groups"]["groups"]["figures"] if "risk_groups" in parts else ()
        counts = [(own["rows"], round(own["rows"] * own["observed"]["estimate"])) for own in lines]
        yield from table("risk groups", counts)
        for side, size in (("events", events), ("non_events", others)):
            yield from (("risks", round(n * size) or 1) for n in main["risk_by_outcome"][side])
        if found["external"]:  # two thresholds give the events between them
            curve = main["decision"]
            above = [
                _positives(benefit * rows, t, events, others)
                for t, benefit in zip(curve["thresholds"], curve["net_benefit"], strict=True)
            ]
            sure = [own[0] for own in above if len(own) == 1]
            yield from (("net benefit", a - b) for a, b in pairwise(sure))
    for row in parts.get("table_one", {}).get("variables", ()):
        lines = [(level["counts"][0], level["counts"][1]) for level in row["levels"]]
        yield from table("table 1", lines)
        yield from table("table 1", [tuple(row["known"][:2])])
    groups = pd.DataFrame(parts.get("subgroups", {}).get("groups", []), dtype=object)
    for _, own in (
        groups.groupby(groups.label.str.extract("(.*): ")[0].fillna("")) if len(groups) else ()
    ):
        yield from table("subgroups", [_part(part) for part in own.to_dict("records")])
    yield from table("centres", [_part(p) for p in parts.get("centres", {}).get("centres", ())])
    for key in ("regression", "markers"):
        yield from table(key, [(parts[key]["rows"], parts[key]["events"])] if key in parts else [])
    for own in parts.get("correlations", {}).get("correlations", ()):
        yield from table("correlations", [(own["rows"], None)])
    if organisms := parts.get("pathogens"):
        counts = [*organisms["named"].values(), organisms["rarer"], organisms["unknown"]]
        yield from table("organisms", [(count, None) for count in counts], (events, 0))
    if course := parts.get("survival", {}).get("follow_up"):
        for compared in ([course["everyone"]], *(c["curves"] for c in course["comparisons"])):
            yield from _steps(compared, course["everyone"])


def _part(part):
    observed = part["figures"] and part["figures"]["observed"]["estimate"]
    return part["rows"], round(observed * part["rows"]) if observed else part["events"]


def _positives(benefit, threshold, events, others):
    """The numbers of true positives that could give this net benefit."""
    false = (np.arange(events + 1) - benefit) * (1 - threshold) / threshold
    near = np.abs(false - false.round()) * threshold / (1 - threshold) < 2e-3
    return np.flatnonzero(near & (false > -0.5) & (false < others + 0.5))


def _steps(group, everyone):
    """Nobody is censored before the end, so a curve gives the events up to each time."""

    def events(curve):
        estimate = np.array(curve["estimate"], float)
        return np.round((1 - estimate) * (curve["rows"] or np.nan))

    each, whole = [events(curve) for curve in group], events(everyone)
    rests = [whole[: len(own)] - own for own in each]
    for counts in (*each, *rests):
        yield from (("survival", step) for step in np.diff(counts[~np.isnan(counts)]))
    for curve in group:
        at_risk = [n for n in curve["at_risk"] if n is not None]
        yield from (("at risk", a - b) for a, b in pairwise(at_risk))


@pytest.fixture(scope="session")
def subtract():
    """The parts of a `results.json` from which a count of 1 to 4 can be had."""
    return lambda found: {name for name, count in _cells(found) if count and 0 < count < 5}
