"""The three kinds of outcome, as a study file shows them.

A time with no horizon yet, or a grade with no order, has an empty list. No study runs with that, so
one that is half defined is never taken for a yes or a no.
"""

from collections.abc import Mapping
from typing import Any

import tomlkit

from graftwise._records import FORMAT
from graftwise._stored import read_toml
from graftwise.app.entries import Content, Entries
from graftwise.app.screens.outcome import event
from graftwise.app.settings_files import put
from graftwise.app.workspace import StudyFolder
from graftwise.formulas.writing import read_name
from graftwise.saving import staged
from graftwise.settings.study import section

KINDS = {
    "yes-no": ("Yes or no", "Known for everyone, such as infection during the stay"),
    "time": ("Time to an event", "Follow-up differs, as for death within 90 days"),
    "grade": ("A grade", "Ordered steps, such as the stage of kidney injury"),
}
SET_ASIDE = ".other-outcomes.toml"  # so that a look at another kind loses nothing
_EMPTY: dict[str, dict[str, Any]] = {"yes-no": {}, "time": {"horizon": []}, "grade": {"grades": []}}


def kind_of(outcome: Mapping[str, Any]) -> str:
    if "grades" in outcome:
        return "grade"
    return "time" if "time" in outcome or "horizon" in outcome else "yes-no"


def switch(study: StudyFolder, content: Content, kind: str) -> None:
    """Bring back that kind's own settings, or else start it from the present event."""
    file, saved = study.path / SET_ASIDE, study.content()
    aside = (
        read_toml(file, "file of other outcomes")
        if file.is_file() and not file.is_symlink()
        else {}
    )
    old, within = section(saved, "outcome"), section(saved, "use").get("horizon")
    aside[kind_of(old)] = {"outcome": old} | ({"within": within} if within else {})
    earlier = section(aside, kind)
    new = section(earlier, "outcome")
    if new.keys() <= _EMPTY[kind].keys():
        new = _carried(old, kind) | _EMPTY[kind]
    with staged(file) as draft:
        draft.write_text(tomlkit.dumps({"format": FORMAT} | aside), encoding="utf-8")
    for key, value in (new | dict.fromkeys(old.keys() - new.keys())).items():
        put(content, ("outcome", key), value)
    put(content, ("use", "horizon"), earlier.get("within"))


def _carried(old: dict[str, Any], kind: str) -> dict[str, Any]:
    if "grade" in (kind, kind_of(old)):
        return {key: old[key] for key in old.keys() & {"column"} if kind != "grade"}
    kept: dict[str, Any] = {
        key: old[key] for key in ("column", "event", "expression", "label") if key in old
    }
    if "event" in kept and "column" not in kept:
        kept["expression"] = kept.pop("event")
    return kept


def still_to_do(entries: Entries, outcome: Mapping[str, Any]) -> dict[str, str]:
    """What the outcome lacks, by the field that would give it."""
    kind, lacking = kind_of(outcome), {}
    if kind == "grade":
        if not outcome.get("column"):
            return {"graded": "Choose the column that holds the grade."}
        return {} if outcome["grades"] else {"mildest": "Say which grade is the mildest."}
    own = event.shown(entries, outcome)
    if not (own.column or own.formula):
        lacking["event"] = "Choose the column that shows the event."
    elif "event" in entries.drafts and own.formula:
        lacking["event"] = "Mend the formula."
    elif "event" in entries.drafts or not own.text():
        lacking["event"] = "Tick which value is the event." if own.ticks else "Give the limit."
    if kind == "time":
        if not (time := str(outcome.get("time", ""))):
            lacking["time"] = "Choose the column of the follow-up time."
        elif entries.type_of(read_name(time, entries.table.records) or "") == "date":
            lacking["time-start"] = "Choose the date from which follow-up is counted."
        if not outcome.get("horizon"):
            lacking["horizon"] = "Give the time within which the risk is wanted."
    return lacking
