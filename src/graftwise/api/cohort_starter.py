"""The study file that is written beside a cohort's table, and runs as it stands."""

import hashlib
from pathlib import Path
from typing import Any

import tomlkit

from graftwise._records import FORMAT
from graftwise._words import toml_value
from graftwise.cohort import Extract
from graftwise.cohort.features import FeatureColumn
from graftwise.cohort.follow_up import DEATH, LEFT, NEXT_EVENT
from graftwise.cohort.outcome import COMPETING

MARKERS = ("beta_d_glucan", "procalcitonin")
_SEAL = "# Written by graftwise cohort, which replaces this file only while it is unedited: "
_LATER = ("kind", "organisms", "result", "infection", "present_before")
_DROPPED = (*_LATER, "origin", "index_time", "specimen", "rules", "data")
_HINTS = {
    "episodes": "# A mixed episode counts as candidaemia.\n",
    "draws": "# Any growth counts. To count contaminants as negative, replace column and event by\n"
    """# expression = 'result == "infection"', and drop "positive" under [data]. Then leave\n"""
    """# out cultures with no known result, under [filters]: known = 'not missing(positive)'.\n""",
    "index": "",
}


def starter_text(found: Extract, table_name: str, cohort_file: str) -> str:
    """The file. Its first line is a checksum of the rest, which shows if it has been edited."""
    content, columns = starter_study(found, table_name), tomlkit.table()
    for name, described in content["columns"].items():
        columns[name] = tomlkit.inline_table()
        columns[name].update(described)
    body = tomlkit.dumps({"format": FORMAT} | content | {"columns": columns})
    body = body.replace("\n[outcome]\n", f"\n[outcome]\n{_HINTS[found.settings.row_kind]}", 1)
    if found.settings.of_infection:
        body = f"# The cultures were judged by {found.settings.rules.title}.\n{body}"
    body = f"# Its table was built by the cohort file {toml_value(cohort_file)}.\n{body}"
    return f"{_seal(body)}\n{body}"


def _seal(body: str) -> str:
    return _SEAL + hashlib.sha256(body.encode()).hexdigest()[:12]


def is_untouched(path: Path) -> bool:
    """Whether the file is a starter as it was written."""
    try:
        first, _, body = path.read_text("utf-8").partition("\n")
    except (OSError, UnicodeError):
        return False
    return first == _seal(body)


def starter_study(found: Extract, table_name: str) -> dict[str, Any]:
    """The settings of a study on a cohort's table."""
    settings, table = found.settings, found.table
    tested = {test.key for test in found.tests if test.analyte in MARKERS}
    levels = [f for f in found.features if f.summary not in ("count", "slope")]
    markers = [f.name for f in levels if f.test in tested and table[f.name].notna().any()]
    title, purpose = _purpose(found)
    theirs = {f.name for f in found.features} | set(settings.index.keep if settings.index else ())
    theirs |= {purpose["outcome"].get("column")}
    data: dict[str, Any] = {"file": table_name, "patient": "patient"}
    dropped = (*_DROPPED, "outcome")
    data["drop"] = [name for name in dropped if name in table and name not in theirs]
    if settings.moments and settings.moments.several:
        data["moment"] = "moment"
    if markers and settings.row_kind == "episodes":
        data["markers"] = markers
    if settings.simulated:
        data["simulated"] = True
    columns: dict[str, Any] = {name: {"known_at_prediction": False} for name in _later(found)}
    if "moment" in data:
        since = (settings.index and settings.index.label) or "the index event"
        columns["moment"] = {"label": f"Time since {since}", "unit": "days"}
    columns |= {feature.name: _described(feature) for feature in found.features}
    return {"title": settings.title or title, "data": data, **purpose, "columns": columns}


def _later(found: Extract) -> list[str]:
    """The columns that the outcome is made from, or that end follow-up."""
    settings, outcome = found.settings, found.settings.predicted
    if not settings.index or settings.row_kind != "index":
        return []
    index = settings.index
    used = {index.death, index.left, index.left_date, index.last_seen, outcome.column}
    used |= {event.column for event in (*outcome.events, *outcome.competing)}
    kept = [name for name in index.keep if name.casefold() in {n.casefold() for n in used if n}]
    return kept if outcome.column else ["status", "days", *kept]


def _purpose(found: Extract) -> tuple[str, dict[str, Any]]:
    """The title, and the sections that say what is predicted, for whom and when."""
    settings = found.settings
    who = "Patients"
    if settings.min_age and "age" in found.table:
        who = f"Patients aged {settings.min_age:g} or over"
    drawn = settings.moment_words
    if settings.row_kind == "episodes":
        return "Candidaemia or bacteraemia", {
            "outcome": {"column": "candidemia", "event": "yes", "label": "Candidaemia"},
            "use": {"population": f"{who} with a bloodstream infection", "moment": drawn},
        }
    if settings.row_kind == "draws":
        return "A positive blood culture", {
            "outcome": {"column": "positive", "event": "yes", "label": "Positive blood culture"},
            "use": {"population": f"{who} who have blood cultured", "moment": drawn},
        }
    label, name, horizon = settings.outcome_label, settings.outcome_name, settings.horizon
    outcome = {"column": name, "event": "yes", "label": label}
    several = settings.moments and settings.moments.several  # a landmark card names its own
    use = {} if several else {"moment": settings.moment_words}
    if index := settings.index:
        there = "who have not left by then" if index.left and index.moment else ""
        limits = [*_not_yet(found), *index.filters]
        if there or limits or index.min_age:
            use["population"] = "; ".join([f"{who} {there}".strip(), *limits])
    if settings.predicted.column:
        return label, {"outcome": outcome, "use": use}
    over_time: dict[str, Any] = {"time": "days", "event": f'status == "{name}"', "label": label}
    rivals = {DEATH: DEATH, NEXT_EVENT: NEXT_EVENT, LEFT: "discharge"}
    rivals[COMPETING] = settings.predicted.competing_label or "another event"
    if met := [s for s in rivals if (found.table["status"] == s).any()]:
        over_time["competing"] = " or ".join(f'status == "{status}"' for status in met)
        words = " or ".join(rivals[status] for status in met)
        over_time["competing_label"] = words[0].upper() + words[1:]
    if several:
        over_time["time_from"] = "moment"
    if horizon:
        return f"{label} within {horizon:g} days", {
            "outcome": over_time | {"horizon": horizon},
            "use": use,
        }
    if several:  # a curve of follow-up would count a patient at each moment
        return label, {"outcome": outcome, "use": use}
    return label, {"outcome": outcome, "follow_up": over_time, "use": use}


def _not_yet(found: Extract) -> list[str]:
    """The model never saw a patient who had the outcome already, and would call their risk low."""
    index, outcome = found.settings.index, found.settings.predicted
    if not index or not (index.moment or outcome.first_ever):
        return []
    since = "so far" if outcome.first_ever else f"since {index.label or 'the index event'}"
    had = [found.words(event) for event in outcome.events if event.test]
    if any(event.table or event.column or event.infection for event in outcome.events):
        had.append(f'"{found.settings.outcome_label}"')
    return [f"no {words} {since}" for words in had]


def _described(feature: FeatureColumn) -> dict[str, Any]:
    described: dict[str, Any] = {"label": feature.label}
    if feature.values.dtype.kind == "f":
        described["type"] = "number"
    if feature.unit:
        described["unit"] = feature.unit
    if feature.test or feature.summary:
        described["analyte"] = feature.analyte or False
    return described
