"""What can be calculated without writing a formula, and what each calculation needs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from graftwise._paths import data_file
from graftwise.scores import SCORES, Input, Score
from graftwise.scores.inputs import measure
from graftwise.scores.reading import BloodGroup, Choice, Measure, Number, Sex

WORDS = data_file("api/calculations/catalogue.toml")


@dataclass(frozen=True)
class Slot:
    """One thing that a calculation needs. An "option" is chosen and a "limit" typed, for all."""

    name: str
    label: str
    kind: Literal["number", "date", "choice", "option", "limit"]
    optional: bool = False
    units: Mapping[str, str] = field(default_factory=dict)  # each one's keyword
    levels: Mapping[str, str] = field(default_factory=dict)  # their labels, in the score's order
    input: Input | None = None  # how a published score reads it

    @property
    def constants(self) -> Mapping[str, str]:
        """What may be said of everyone, where the table has no column for it."""
        if isinstance(self.input, Number) and not self.levels:
            return {"0": "0"} if self.input.whole and self.input.zero else {}
        return self.levels


@dataclass(frozen=True)
class Pick:
    """What fills a slot: a `column`, a `constant` for everyone, or one of the study's scores."""

    column: str | None = None
    unit: str | None = None
    levels: Mapping[str, str] = field(default_factory=dict)  # by cell; "" stands for not known
    constant: str | None = None
    score: str | None = None  # its label among the scores to beat

    @property
    def is_made(self) -> bool:
        return (self.column, self.constant, self.score) != (None, None, None)


Picks = Mapping[str, Pick]  # by slot


@dataclass(frozen=True)
class Calculation:
    key: str
    label: str
    about: str
    slots: tuple[Slot, ...]
    group: str = ""  # of a published score
    score: Score | None = None  # whose inputs the slots are; for a class, the score that it bands

    @property
    def rises_with_risk(self) -> bool:
        return bool(self.score) and self.group != WORDS["about"]["not_risks"]


@cache
def calculations() -> dict[str, Calculation]:
    """The usual derived columns, and then every published score."""
    found = {key: _usual(key, entry) for key, entry in WORDS["usual"].items()}
    for group, names in WORDS["groups"].items():
        found |= {key: _published(SCORES[key], name, group) for key, name in names.items()}
    return found


def _usual(key: str, entry: Mapping[str, Any]) -> Calculation:
    def slot(name: str, label: str) -> Slot:
        if name == "relation":
            return Slot(name, label, "option", levels=WORDS["relations"])
        if name == "limit":
            return Slot(name, label, "limit")
        is_optional = name in entry.get("optional", ())
        return Slot(name, label, "date" if key in ("days", "years") else "number", is_optional)

    slots = [slot(name, label) for name, label in entry.get("slots", {}).items()]
    if key == "bmi":
        slots = [_slot(measure("weight", "kg", "lb")), _slot(measure("height", "m", "cm", "in"))]
    return Calculation(key, entry["label"], entry["about"], tuple(slots))


def _published(score: Score, name: str, group: str) -> Calculation:
    first = score.inputs[0]
    read = SCORES[first.computed_by] if first.name == "points" and first.computed_by else score
    about = f"{score.label}. Source: {score.source}."
    return Calculation(score.key, name, about, tuple(map(_slot, read.inputs)), group, read)


def _slot(item: Input) -> Slot:
    label, units = item.name.replace("_", " ").capitalize(), {}
    if isinstance(item, Measure):
        label = item.analyte.label
        label = f"Donor's {label if label.isupper() else label.lower()}" if item.of_donor else label
        units = {item.units[keyword]: keyword for keyword in reversed(item.keywords)}
        units = {unit: units[unit] for unit in item.units.values()}
    elif isinstance(item, Number):
        units = {WORDS["units"][own]: own for own in item.keywords if own in WORDS["units"]}
    levels = _levels(item)
    label = WORDS["inputs"].get(item.name, label)
    return Slot(
        item.name, label, "choice" if levels else "number", item.optional, units, levels, item
    )


def _levels(item: Input) -> dict[str, str]:
    """In the order of the numbers that `Input.read` gives for them."""
    if isinstance(item, Sex):
        return {"male": "male", "female": "female"}
    if isinstance(item, BloodGroup):
        return {group: group for group in ("O", "A", "B", "AB")}
    if isinstance(item, Choice):
        return {level: {"icu": "ICU", "cva": "stroke"}.get(level, level) for level in item.levels}
    return dict(WORDS["levels"].get(item.name, {}))
