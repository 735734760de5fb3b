"""The three named rule sets, and what a user may change in them."""

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from graftwise._paths import data_file
from graftwise._records import Record
from graftwise.clinical.organisms import Organism, Organisms
from graftwise.errors import InputError, Setting, suggestion
from graftwise.tables.settings import Values
from graftwise.tables.zones import HOUR

_NAMED = data_file("cohort/infection/rule_sets.toml")
_SETS = _NAMED["settings"]


class RuleSet(Record):
    """The rules that turn blood cultures into episodes of infection. They are a named set, with any
    of its settings changed. A setting that is not given has the value of that set.

    >>> RuleSet(name="pusan", skin="nhsn").skin_hours
    24.0
    """

    name: str = "auto-cand"
    """`"auto-cand"`, `"pusan"` or `"nhsn"`."""
    skin: Literal["nhsn", "pusan", "none"] = "nhsn"
    """The list of skin organisms, which count only with a second culture."""
    skin_add: Values = ()
    """Organisms, genera or groups to add to that list."""
    skin_remove: Values = ()
    """Those to take off it."""
    skin_hours: float | None = Field(None, gt=0, le=1e5)
    """How near the second culture must be. Under `nhsn` it is on the same or a neighbouring
    calendar day, unless this is given."""
    repeat_days: float | None = Field(None, gt=0, le=1e5)
    """The days within which a culture repeats an episode. `pusan` has none, since it takes only the
    first infection."""
    merge_hours: float = Field(0, ge=0, le=1e5)
    """Other organisms that grow within so many hours of an episode's origin join it. It does not
    apply to `nhsn`."""
    min_age: float = Field(0, ge=0)
    """The youngest age that has a row. With 0, there is no limit."""
    early_death_hours: float = Field(0, ge=0, le=1e5)
    """Leaves out those who died within so many hours of the index event. With 0, nobody is."""

    @model_validator(mode="before")
    @classmethod
    def _over_its_set(cls, given: Any) -> Any:
        given = {"name": given} if isinstance(given, str) else given
        if not isinstance(given, dict):
            return given
        if (name := str(given.get("name", "auto-cand"))) not in _SETS:
            raise ValueError(f'there is no rule set "{name}". {suggestion(name, _SETS)}')
        return _SETS[name] | given

    @model_validator(mode="after")
    def _all_apply(self) -> Self:
        if (self.name == "pusan") != (self.repeat_days is None):
            raise ValueError(
                "repeat_days is for auto-cand and nhsn. pusan takes a first infection."
            )
        if self.name == "nhsn" and (self.merge_hours or (self.repeat_days or 0) % 1):
            raise ValueError("under nhsn, give whole repeat_days and no merge_hours.")
        return self

    @property
    def title(self) -> str:
        changed = self.model_dump() != RuleSet(name=self.name).model_dump()
        return _NAMED["titles"][self.name] + (", with changed settings" if changed else "")

    @property
    def label(self) -> str:
        return self.title.removeprefix("the ")

    @property
    def skin_window(self) -> str:
        """In words that follow "a second culture"."""
        if self.skin_hours is None:
            return "on the same or a neighbouring calendar day"
        hours = f"{self.skin_hours:g} h"
        return f"less than {hours} away" if self.name == "auto-cand" else f"within {hours}"

    def are_paired(self, gap: int, day: int) -> bool:
        """Whether two cultures are near enough to confirm a skin organism.

        The second comes `gap` after the first, and on `day` if the first is on day 1.
        """
        if self.skin_hours is None:
            return day <= 2
        limit = round(self.skin_hours * HOUR)
        return gap < limit if self.name == "auto-cand" else gap <= limit


class SkinList:
    """``organism in SkinList(rules, organisms)``: whether it needs a second culture."""

    def __init__(self, rules: RuleSet, organisms: Organisms) -> None:
        def named(names: tuple[str, ...]) -> list[Organism]:
            found = [one for name in names for one in organisms.identify(name)]
            if unknown := [one.name for one in found if one.kind == "unknown"]:
                raise InputError(
                    f'The skin list names "{unknown[0]}", which is not a known organism.',
                    "Correct it, or add it to your file of organisms.",
                    setting=Setting(("rules",)),
                )
            return found

        self._nhsn = rules.skin == "nhsn"
        self._added = named((*_NAMED["skin"].get(rules.skin, ()), *rules.skin_add))
        self._removed = named(rules.skin_remove)

    def __contains__(self, organism: Organism) -> bool:
        if any(entry.contains(organism) for entry in self._removed):
            return False
        if any(entry.contains(organism) for entry in self._added):
            return True
        if organism.members:
            return all(member in self for member in organism.members)
        return self._nhsn and organism.skin
