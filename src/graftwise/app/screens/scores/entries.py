"""A study's scores to beat and derived columns, as its study file has them."""

from dataclasses import dataclass
from typing import Any, Literal

from graftwise.app.keys import key_for
from graftwise.app.readings import reading_of, stated
from graftwise.app.words import name_of, place_of
from graftwise.app.workspace import StudyFolder
from graftwise.errors import InputError, Setting
from graftwise.settings.study import Settings, section
from graftwise.tables import Table

Part = Literal["beat", "derived"]  # the study file's table
PARTS: tuple[Part, ...] = ("beat", "derived")
CHANGED = "That has been changed or removed since the page was shown, so nothing was saved."


@dataclass(frozen=True)
class Entry:
    part: Part
    name: str
    formula: str

    @property
    def key(self) -> str:
        """It changes with the formula, so that a stale page cannot overwrite a newer one."""
        return key_for(self.part, self.name, self.formula)


def entries_of(content: dict[str, Any]) -> list[Entry]:
    return [
        Entry(part, name, str(formula))
        for part in PARTS
        for name, formula in section(content, part).items()
    ]


def entry_with(key: str, content: dict[str, Any]) -> Entry:
    for entry in entries_of(content):
        if entry.key == key:
            return entry
    raise InputError(CHANGED)


def seen_by(study: StudyFolder, entry: Entry | None = None) -> tuple[Table, Settings]:
    """The table that a formula sees. A derived column sees only those that come before it."""
    content = study.located()[0]
    derived = list(section(content, "derived").items())
    if entry and entry.part == "derived":
        place = [name for name, _ in derived].index(entry.name)
        later = {name for name, _ in derived[place:]}
        columns = {n: own for n, own in section(content, "columns").items() if n not in later}
        content = content | {"derived": dict(derived[:place]), "columns": columns}
    own = stated(content)
    table, settings, _ = reading_of(study, own)
    beat = {e.name: e.formula for e in entries_of(content) if e.part == "beat" and e != entry}
    return table, settings.model_copy(update={"beat": beat, "data": own.data})


def refuse_if_used(entry: Entry, uses: list[Setting], deed: str) -> None:
    if uses:
        users = " and ".join(name_of(use) + place_of(use) for use in uses)
        raise InputError(
            f'"{entry.name}" cannot be {deed}, because it is used by {users}.',
            f"Change {'that' if len(uses) == 1 else 'those'} first.",
        )
