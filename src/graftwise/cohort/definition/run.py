"""Build a model's table from another hospital's exports."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from graftwise._paths import user_path
from graftwise._stored import read_toml
from graftwise._words import toml_key, toml_value
from graftwise.clinical import analyte
from graftwise.clinical.organisms import Organisms
from graftwise.cohort.build import Extract, extract
from graftwise.cohort.definition import parts
from graftwise.cohort.definition.files import ExportFolder
from graftwise.cohort.definition.overlay import Overlay, lay_over
from graftwise.cohort.definition.parts import Content
from graftwise.cohort.definition.questions import asking, guesses
from graftwise.cohort.definition.survey import Gap, Survey
from graftwise.cohort.settings import CohortFile
from graftwise.errors import InputError, Setting, listing
from graftwise.modelfile.columns import other_units
from graftwise.modelfile.definition import Definition
from graftwise.modelfile.model import DAMAGED

# With an outcome that is a column, nothing is read unless the rows are to be followed.
_NO_OUTCOME = {"column": "outcome"}


@dataclass(frozen=True)
class Hospital:
    """A folder of exports, and what its owner says of them."""

    folder: Path
    local: Content  # in the words of a cohort file
    source: str  # what to call that in a message
    beside: Path  # the folder of the file that holds it
    # For a column that the index table gives, the hospital's columns from which it comes.
    kept: Mapping[str, Sequence[str]]


class Rebuilt(NamedTuple):
    extract: Extract
    notes: list[str]  # how it differs from the study's build. They quote no cell and no count.
    ignored: list[str]  # the hospital's settings that would have changed the definition
    hints: list[str]  # what the exports lack for a score to beat
    blank: list[str]  # the columns of which the hospital has nothing


class _Plan(NamedTuple):
    definition: Definition
    overlay: Overlay
    gaps: list[Gap]


def rebuild(
    definition: Definition,
    hospital: Hospital,
    needed: Collection[str],
    wanted: Sequence[Collection[str]] = (),
    follow: bool = True,
) -> Rebuilt:
    """The `needed` columns, and each group of those `wanted` if the exports can give it.

    Without `follow` there is no outcome. Its events are still looked for where that can be done,
    since whoever has had one by the moment is no longer at risk.
    """
    planner = _Planner(_checked(definition), hospital, follow)
    plan = planner.best(set(needed), wanted)
    content, overlay = plan.overlay.content, plan.overlay
    settings = CohortFile.checked(content, hospital.source)
    if settings.files.keys() - parts.tables(content).keys():  # the survey did not settle its file
        raise InputError("The model's definition has a table of an unknown kind.", DAMAGED)
    organisms = None
    if extra := hospital.local.get("organisms"):
        path = hospital.beside / user_path(str(extra))
        organisms = Organisms(read_toml(path, "file of organisms"), path.name)
    elif plan.definition.organisms:
        organisms = Organisms(plan.definition.organisms, "The model's list of organisms")
    found = extract(settings, hospital.folder, organisms, follow)
    _check_units(found, overlay)
    if (follow or hospital.local) and (gaps := list(_not_found(found, overlay))):
        raise asking(gaps, {}, None, bool(hospital.local))
    restated = [f'the criterion "{label}"' for label in overlay.own("index").get("filters", ())]
    withheld = [own for table in plan.definition.withheld.values() for own in table]
    if withheld := [own for own in withheld if own not in restated]:
        overlay.notes.append(
            f"The study also chose rows by {' and '.join(withheld)}. That could name a patient or "
            "a date, so it is not in the model, and was not applied here."
        )
    sources = plan.definition.columns
    blank = [n for n in needed if n in sources and n not in found.table and (sources[n].summary)]
    return Rebuilt(found, list(dict.fromkeys(overlay.notes)), overlay.ignored, overlay.hints, blank)


def _checked(definition: Definition) -> Definition:
    """A model file may come from anyone, so its definition is held to a cohort file's rules."""
    content = deepcopy(definition.cohort)
    try:
        for table in parts.tables(content).values():
            table["file"] = ""
        settings = CohortFile.checked(content, "The model's definition")
    except (InputError, AttributeError) as error:
        cause = (
            error.cause if isinstance(error, InputError) else "The model's definition is unsound."
        )
        raise InputError(cause, DAMAGED) from None
    content = settings.model_dump(mode="json", exclude_unset=True, exclude_none=True, by_alias=True)
    return definition.model_copy(update={"cohort": content})


class _Planner:
    def __init__(self, definition: Definition, hospital: Hospital, follow: bool) -> None:
        self._definition, self._hospital, self._follow = definition, hospital, follow
        self._folder = ExportFolder(hospital.folder)
        content = definition.cohort
        self._events = list(parts.outcome_events(content))
        if "index" in content and parts.of_infection(content):
            self._events = list(
                {str(own): own for own in [*self._events, ("events", {"infection": True})]}.values()
            )

    def best(self, needed: set[str], wanted: Sequence[Collection[str]]) -> _Plan:
        """As much as the exports can give. It asks only if they cannot give what is needed."""
        everything = needed.union(*wanted)
        if plan := self._tried(everything, None):
            return plan
        least: list[tuple[str, Content]] | None = None if self._follow else []
        if (plan := self._plan(needed, least)).gaps:
            raise self._asking(everything, least)
        names = needed.union(*(own for own in wanted if self._tried({*needed, *own}, least)))
        if self._follow:
            plan = self._plan(names, None)
            with suppress(InputError):
                lacking = (gap.text for gap in self._plan(everything, None).gaps if gap.text)
                plan.overlay.hints += [
                    f"{text} The model itself does not need it." for text in lacking
                ]
            return plan
        events = [own for own in self._events if self._tried(names, [own])]
        plan = self._plan(names, events)
        if len(events) < len(self._events):
            plan.overlay.notes.append(
                "These exports do not show every event of the outcome, so a patient who had one "
                "before the moment may have been given a risk. It is not meant for them."
            )
        return plan

    def _tried(self, names: set[str], events: list[tuple[str, Content]] | None) -> _Plan | None:
        try:
            plan = self._plan(names, events)
        except InputError:  # it is raised again if it is in what is needed
            return None
        return None if plan.gaps else plan

    def _plan(self, names: set[str], events: list[tuple[str, Content]] | None) -> _Plan:
        """`events` are those of the outcome to look for, if not all."""
        hospital, local = self._hospital, self._hospital.local
        content = deepcopy(self._definition.cohort)
        if not self._follow:
            content.pop("observation", None)
            content.get("outcome", {}).pop("until", None)
        if events is not None and "index" in content and "column" not in content.get("outcome", {}):
            content["outcome"] = _only(content.get("outcome", {}), events)
            content["index"].pop("horizon", None)
            local = {key: own for key, own in local.items() if key != "outcome"}
        definition = parts.cut(self._definition.model_copy(update={"cohort": content}), names)
        overlay = lay_over(definition.cohort, local, hospital.source)
        if index := overlay.content.get("index"):
            theirs = (hospital.kept.get(name, [name]) for name in index["keep"])
            index["keep"] = list(dict.fromkeys(name for own in theirs for name in own))
        gaps = Survey(overlay, definition.places, self._folder, not self._follow).gaps
        return _Plan(definition, overlay, gaps)

    def _asking(self, names: set[str], events: list[tuple[str, Content]] | None) -> InputError:
        hospital, guessed = self._hospital, guesses(self._hospital.folder)
        planner, mapping = self, None if hospital.local else guessed.get("mapping")
        if mapping:
            mapped = replace(hospital, local={"mapping": mapping})
            planner = _Planner(self._definition, mapped, self._follow)
        return asking(planner._plan(names, events).gaps, guessed, mapping, bool(hospital.local))


def _only(outcome: Content, events: list[tuple[str, Content]]) -> Content:
    """With only these events. Alone, competing ones can stand in, since they too rule a row out."""
    own, rivals = ([e for key, e in events if key == part] for part in ("events", "competing"))
    if own:
        return outcome | {"events": own, "competing": rivals}
    return {"events": rivals} if rivals else dict(_NO_OUTCOME)


def _not_found(found: Extract, overlay: Overlay) -> Iterator[Gap]:
    """The study's own names that led nowhere. Only the build can tell for those in a dictionary."""
    if not any(table.get("lookup") for table in parts.tables(overlay.content).values()):
        return
    for key, test in found.settings.tests.items():
        if key not in (*overlay.given.get("tests", ()), *(own.key for own in found.tests)):
            text = f"No result is named {listing(test.names)}, for {key}."
            yield Gap(("tests", key), list(test.names), text)
    matched = {own.read_as for own in found.log.readings if own.what == "code"}
    for key, code in found.settings.codes.items():
        if (
            code.names
            and not code.concepts
            and key not in (*overlay.given.get("codes", ()), *matched)
        ):
            home = {"in": code.table, "names": list(code.names)}
            yield Gap(("codes", key), home, f"Nothing is named {listing(code.names)}, for {key}.")


def _check_units(found: Extract, overlay: Overlay) -> None:
    """Results with no unit would pass for the model's, unless the hospital has named theirs."""
    faults = list(_without_units(found, overlay))
    if faults:
        raise faults[0].replace(others=faults[1:])


def _without_units(found: Extract, overlay: Overlay) -> Iterator[InputError]:
    for test in found.tests:
        read = [own for own in found.log.readings if own.what == f"unit of {test.key}"]
        if not (test.analyte and test.unit and test.has_usual_unit) or any(r.text for r in read):
            continue
        stated = overlay.given.get("tests", {}).get(test.key)
        is_stated = isinstance(stated, dict) and stated.keys() & {"unit", "factors"}
        others = other_units(analyte(test.analyte), test.unit)
        if others and not is_stated and any(overlay.own(r.table).keys() - {"file"} for r in read):
            units = listing([test.unit, *(own.name for own in others)], 5)
            yield InputError(
                f"The results of {test.key} have no unit, and could be in any of {units}.",
                f"Under [tests], give theirs, as in {toml_key(test.key)} = {{ names = "
                f'{toml_value(found.settings.tests[test.key].names)}, unit = "{test.unit}" }}.',
                setting=Setting(("tests", test.key, "unit")),
            )
