"""The study file that goes with a table from `graftwise cohort`."""

import hashlib
import re
from pathlib import Path
from typing import Any

import tomlkit

from graftwise.cohort import Extract
from graftwise.cohort.features import Feature

MARKERS = ("beta_d_glucan", "procalcitonin")
_SEAL = "# Written by graftwise cohort, which replaces this file only while it is unedited: "
_LATER = ("kind", "organisms", "result", "infection", "present_before")
_DROPPED = (*_LATER, "origin", "specimen", "rules", "data")
_HINTS = {
    "episodes": "# A mixed episode counts as candidaemia.\n",
    "draws": "# Any growth counts. To count contaminants as negative, replace column and event by\n"
    """# expression = 'result == "infection"', and drop "positive" under [data].\n""",
    "index": "",
}


def _seal(body: str) -> str:
    return _SEAL + hashlib.sha256(body.encode()).hexdigest()[:12]


def is_untouched(path: Path) -> bool:
    """Whether the file is a starter as it was written."""
    try:
        first, _, body = path.read_text("utf-8").partition("\n")
    except (OSError, UnicodeError):
        return False
    return first == _seal(body)


def starter_study(found: Extract, table_name: str) -> str:
    settings, table = found.settings, found.table
    tested = {test.key for test in found.tests if test.measures in MARKERS}
    markers = [f.name for f in found.features if f.test in tested and table[f.name].notna().any()]
    title, purpose = _purpose(found)
    theirs = {f.name for f in found.features} | set(settings.index.keep if settings.index else ())
    theirs |= {purpose["outcome"].get("column")}
    data: dict[str, Any] = {"file": table_name, "patient": "patient"}
    data["drop"] = [name for name in _DROPPED if name in table and name not in theirs]
    data |= {"markers": markers} if markers and settings.unit == "episodes" else {}
    data |= {"simulated": True} if settings.simulated else {}
    columns = tomlkit.table()
    for name in ("status", "days") if settings.unit == "index" else ():
        columns[name] = _inline({"known_at_prediction": False})
    for feature in found.features:
        columns[feature.name] = _inline(_described(feature))
    content = {"title": settings.title or title, "data": data, **purpose, "columns": columns}
    body = f"# The cultures were judged by {settings.rules.title}.\n{tomlkit.dumps(content)}"
    body = re.sub(
        r"(?m)^\[outcome\]\n", lambda heading: heading[0] + _HINTS[settings.unit], body, count=1
    )
    return f"{_seal(body)}\n{body}"


def _purpose(found: Extract) -> tuple[str, dict[str, Any]]:
    settings = found.settings
    who = (
        f"Patients aged {settings.rules.min_age:g} or over"
        if settings.rules.min_age
        else "Patients"
    )
    who = who if "age" in found.table else "Patients"
    drawn = "When the blood culture is drawn"
    if settings.unit == "episodes":
        return "Candidaemia or bacteraemia", {
            "outcome": {"column": "candidemia", "event": "yes", "label": "Candidaemia"},
            "use": {"population": f"{who} with a bloodstream infection", "moment": drawn},
        }
    if settings.unit == "draws":
        return "A positive blood culture", {
            "outcome": {"column": "positive", "event": "yes", "label": "Positive blood culture"},
            "use": {"population": f"{who} who have blood cultured", "moment": drawn},
        }
    label, horizon = "Bloodstream infection", settings.index and settings.index.horizon
    over_time: dict[str, Any] = {"time": "days", "event": 'status == "infection"', "label": label}
    if met := [s for s in ("death", "next index event") if (found.table["status"] == s).any()]:
        over_time["competing"] = " or ".join(f'status == "{status}"' for status in met)
        over_time["competing_label"] = " or ".join(met).capitalize()
    use = {"moment": "At the index event"}
    if horizon:
        return f"{label} within {horizon:g} days", {
            "outcome": over_time | {"horizon": horizon},
            "use": use,
        }
    outcome = {"column": "infection", "event": "yes", "label": label}
    return label, {"outcome": outcome, "follow_up": over_time, "use": use}


def _described(feature: Feature) -> dict[str, Any]:
    described: dict[str, Any] = {"label": feature.label}
    if feature.values.dtype.kind == "f":
        described["type"] = "number"
    if feature.unit:
        described["unit"] = feature.unit
    if feature.test:
        described["analyte"] = feature.analyte or False
    return described


def _inline(content: dict[str, Any]) -> Any:
    table = tomlkit.inline_table()
    table.update(content)
    return table
