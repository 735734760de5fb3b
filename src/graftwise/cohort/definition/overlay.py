"""Lay a hospital's own names over a model's definition.

A mapping for a folder of exports is written with the keys of a cohort file, and gives only what
differs from the study's exports. It may instead say `mapping = "omop"`, `"mimic-iii"` or
`"mimic-iv"`, or be your own cohort file. It can also hold the keys of a table's mapping file, such
as `[beat]`. A file that has the study's name is found in any case or format, up to two folders
down.

```toml
[index]
file = "stays.csv"                # relative to the folder of exports
patient = "Nr"
time = "Admitted"
left = "Discharged"

[index.filters]                   # the study's criterion, in your columns
Unplanned = "Kind != 'elective'"

[measurements.sheet]
file = "laboratory.xlsx"
patient = "Nr"
time = "Drawn"
reported = false                  # you have no such column
columns = ["Krea"]

[tests]
creatinine = { names = ["Krea"], unit = "µmol/L" }    # the unit of your values
lactate = false                   # not measured, so it is blank for everyone

[codes]
diabetes = ["250*"]

[columns.route]                   # a column that the study kept from its index table
from = "Source"
```

| Yours to give | Always the model's |
| --- | --- |
| Files, columns, and how to read them | The moments, `take` and the least age |
| The names of tests, and their units | The unit that each test is converted to |
| Codes, and the table that holds them | Windows and summaries |
| The wording of each filter, and further filters | The rules for cultures |
| The outcome's columns and codes, and `study_end` | Its horizon, and any limit on a test |

A setting in the right-hand column is not used, and the command says so. Your events under
`[outcome]` are taken if its `label` is the model's, or if it has no label and lists as many events,
not counting limits on tests.

Three things stop the run, since each would silently give a wrong value:

- A test that has the study's name is in none of your tables.
- None of the study's codes for a column or an outcome is in your table. Repeat them under `[codes]`
  if they are right, and no patient has them.
- Results in a table that you described have no unit, and the test is known in several.

For `predict`, a table of under 1,000 rows that has the study's layout may lack a test or a code,
with a warning. A score to beat whose tests are missing is left out of a validation.

`predict` gives each row's `patient`, the time of its moment as `moment_at`, the model's values and
the risks. It leaves out whoever had died, left or had the outcome by the moment, and says so if the
exports cannot show the outcome.
"""

from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from graftwise._words import toml_key
from graftwise.clinical import same_unit
from graftwise.cohort.definition import parts
from graftwise.cohort.definition.parts import COLUMN_KEYS, QUERY, READING, ROW_LISTS, Content
from graftwise.cohort.mapping import MAPPINGS, shipped
from graftwise.cohort.sections.index import IndexSection
from graftwise.cohort.sections.results import LabTest
from graftwise.cohort.units import known_analyte
from graftwise.errors import InputError, Setting, check_known, listing
from graftwise.settings.study import merged
from graftwise.tables import level_key
from graftwise.tables.settings import as_list

# What a table's keys say of one hospital's export, and so cannot be assumed of another's.
_CONVENTIONS = (
    *("lookup", "unit_lookup", "ancestors", "signs", "sexes"),
    *("midnight", "blank_end", "counted_in", "optional"),
)
_SOUGHT = frozenset(("codes", "names", "concepts"))
_LONG = ("test", "value", "unit", "sign", "signs", "lookup", "unit_lookup")
_OF_THE_INDEX = (
    *(*COLUMN_KEYS, *READING, *ROW_LISTS, *_CONVENTIONS),
    *("file", "filters", "study_end", "twice"),
)
_TABLES_OF_TABLES = ("measurements", "events", "lookups", "tests", "codes", "outcome")


@dataclass
class Overlay:
    """The content so far. `given` is the hospital's own, over any shipped mapping that it names."""

    content: Content
    given: Content
    ignored: list[str] = field(default_factory=list)  # settings of the hospital's that are not used
    notes: list[str] = field(default_factory=list)  # differences that a report must state
    hints: list[str] = field(default_factory=list)  # for the user alone: they may quote cells

    def own(self, heading: str) -> Content:
        """What the hospital said of a table."""
        return parts.tables(self.given).get(heading, {})


def lay_over(home: Content, local: Content, source: str) -> Overlay:
    """`false` in `local` says that the hospital has no such column, test, code or filter."""
    if (name := local.get("mapping")) is not None:
        check_known("mapping", name, MAPPINGS, "mapping")
        base = dict(shipped(name))
        if usual := base.pop("usual_tests", None):
            # A model that was built in this data model keeps its own visits and concepts.
            is_native = home.get("index", {}).get("patient") == base["index"]["patient"]
            is_native &= home.get("patients", {}).get("sex") == base["patients"]["sex"]
            base = {} if is_native else base | {"tests": usual}
        local = merged(base, local)
    for key in _TABLES_OF_TABLES:
        if not isinstance(local.get(key, {}), dict):
            raise InputError(
                f"{source}: {key} must be a table, as in [{key}].", setting=Setting((key,))
            )
    for heading, table in parts.tables(local).items():
        for key in ("filters", "column_units", *ROW_LISTS):
            if table.get(key) is not False and not isinstance(table.get(key, {}), dict):
                cause = f"{source}: {key} under [{heading}] must be a table of NAME = VALUE."
                raise InputError(cause, setting=Setting((*heading.split(".", 1), key)))
    overlay = Overlay(deepcopy(home), deepcopy(local))
    content = overlay.content
    for key in ("folder", "mapping", "organisms", "title"):
        content.pop(key, None)
    if any(own.keys() - {"file"} for own in parts.tables(local).values()):
        content.pop("time_zone", None)
    content |= {key: local[key] for key in (*READING, "simulated") if key in local}
    _lay_tables(overlay)
    _lay_outcome(overlay)
    for key in list(content["tests"]):
        _lay_test(overlay, key, source)
    for key in list(content["codes"]):
        _lay_code(overlay, key)
    overlay.ignored += [f"[{key}]" for key in ("features", "windows") if key in local]
    overlay.ignored += ["rows"] if local.get("rows", home.get("rows")) != home.get("rows") else []
    if "rules" in local and "cultures" in content:
        overlay.ignored.append("rules")
    return overlay


def _lay_tables(overlay: Overlay) -> None:
    content, home = overlay.content, parts.tables(overlay.content)
    for heading, table in home.items():
        own = overlay.own(heading)
        unsure = ["file", *(key for key in READING if key in overlay.given and key != "missing")]
        if own.keys() - {"file"}:
            unsure += [*(key for key in READING if key != "missing"), "column_units"]
        if own.get("file") and own.get("patient"):
            unsure += [*_CONVENTIONS, *(["stay"] if own.get("start") else [])]
        unsure += _LONG if own.get("columns") else ("columns",) if own.get("test") else ()
        for key in unsure:
            table.pop(key, None)
        if heading == "index":
            own = _of_the_index(overlay, table, own)
        _lay_keys(overlay, heading, table, {k: v for k, v in own.items() if k != "absent"})
        part, _, name = heading.partition(".")
        if (overlay.given.get(part, {}).get(name) if name else overlay.given.get(part)) is False:
            parts.remove(content, heading)
    for heading, own in parts.tables(overlay.given).items():
        part, _, name = heading.partition(".")
        table = {key: value for key, value in own.items() if value is not False}
        if heading not in home and name:
            content.setdefault(part, {})[name] = table
        elif heading not in home and part in ("labs", "patients", "deaths", "observation"):
            content[part] = table


def _of_the_index(overlay: Overlay, table: Content, own: Content) -> Content:
    """What the hospital may say of the index events. Of visits, it says where they are listed."""
    local, moment = {}, table.get("moment", {})
    for key, value in own.items():
        check_known("setting under [index]", key, IndexSection.model_fields, "index", key)
        are_visits = key == "moment" and "each" in moment and isinstance(value, dict)
        if key in _OF_THE_INDEX or (are_visits and "each" in value):
            local[key] = value
        elif key not in ("keep", "label"):
            is_same = (
                as_list(value) == moment.get("after")
                if key == "moment"
                else value == table.get(key)
            )
            overlay.ignored += [] if is_same else [f"{key} under [index]"]
    return local


def _lay_keys(overlay: Overlay, heading: str, table: Content, own: Content) -> None:
    for key, value in own.items():
        if key in ("filters", *ROW_LISTS) and isinstance(value, dict):
            both = table.get(key, {}) | value
            if dropped := [name for name in table.get(key, {}) if both[name] is False]:
                what = "criteria" if key == "filters" else f"rules for the rows of [{heading}], by"
                overlay.notes.append(f"Not applied here: the model's {what} {listing(dropped)}.")
            table[key] = {name: kept for name, kept in both.items() if kept is not False}
        elif value is not False:
            table[key] = value
        elif table.pop(key, None) and key in CONSEQUENCES:
            overlay.notes.append(f"[{heading}] {CONSEQUENCES[key]}")


CONSEQUENCES = {
    "reported": "has no times of report here, so a result counts as known once it is collected. "
    "The model was built only on what had been reported.",
    "left": "has no times of leaving here, so those who had left by the moment stay in.",
    "death": "has no times of death here.",
}


def _lay_test(overlay: Overlay, key: str, source: str) -> None:
    content, test = overlay.content, overlay.content["tests"][key]
    given = overlay.given.get("tests", {}).get(key)
    if given is False:
        if any(own.get("test") == key for _, own in parts.outcome_events(content)):
            raise InputError(f"{source}: the outcome needs {key}.", "Give its names under [tests].")
        del content["tests"][key]
        _forget(content, key)
        overlay.notes.append(f"{key} is not measured here, so it is blank for everyone.")
        return
    own = given if isinstance(given, dict) else {} if given is None else {"names": given}
    theirs = parts.measured(overlay.given).values()
    wide = (str(name) for table in theirs for name in as_list(table.get("columns") or ()))
    if "names" not in own and level_key(key) in map(level_key, wide):
        own = own | {"names": [key, *test["names"]]}
    if own or theirs:
        test.pop("in", None)
        test.get("factors", {}).pop("", None)
    checked = LabTest.checked({"unit": test.get("unit"), "names": key} | own, f"{source}, {key}")
    test |= {name: own[name] for name in ("names", "in", "ignore_units") if name in own}
    factors = checked.factors
    if "unit" in own and checked.unit and (unit := test.get("unit")):
        # Their `unit` is that of their values. Their factors lead to it, and so must go on.
        known, factor = known_analyte(key, LabTest.model_validate(test)), 1.0
        if known and known.unit_named(unit) and known.unit_named(checked.unit):
            factor = known.factor(checked.unit, unit)
        elif not same_unit(checked.unit, unit):
            raise InputError(
                f'{source}: the model has {key} in "{unit}", and "{checked.unit}" cannot be '
                "converted to that.",
                f'Under [tests.{toml_key(key)}], put factors = {{ "{checked.unit}" = NUMBER }} in '
                'place of unit, and "" = NUMBER too if the file gives no unit.',
                setting=Setting(("tests", key, "factors")),
            )
        factors = {"": 1.0, checked.unit: 1.0} | factors
        factors = {name: factor * to_theirs for name, to_theirs in factors.items()}
    if test.get("unit"):
        test["factors"] = test.get("factors", {}) | factors


def _forget(content: Content, test: str) -> None:
    for window in (content["features"], *content["windows"].values()):
        window["tests"] = [name for name in window.get("tests", ()) if name != test]
        window["take"] = window["take"] if window["tests"] else []


def _lay_code(overlay: Overlay, key: str) -> None:
    code, own = overlay.content["codes"][key], overlay.given.get("codes", {}).get(key)
    if own is False:
        del overlay.content["codes"][key]
        overlay.notes.append(f"{key} is not recorded here, so it is blank for everyone.")
    elif own is not None:
        own = own if isinstance(own, dict) else {"codes": own}
        if own.keys() & _SOUGHT:
            _require_codes(own, ("codes", key))
            for name in QUERY[1:]:
                code.pop(name, None)
        code |= {name: own[name] for name in QUERY if name in own}
        if any(code.get(name) != own[name] for name in own.keys() - {*QUERY, "label"}):
            overlay.ignored.append(f"the window and summary of {key}")


def _require_codes(query: Content, path: tuple[str, str]) -> None:
    """A list that was left empty would take every row of the table."""
    if query.keys() & _SOUGHT and not any(query.get(key) for key in _SOUGHT):
        cause = f"{path[1]} under [{path[0]}] lists no codes."
        raise InputError(cause, "Fill them in, as your files write them.", setting=Setting(path))


def _lay_outcome(overlay: Overlay) -> None:
    """The hospital says how its records show each event. Limits and the horizon are the model's.

    A cohort file of its own may have been written for quite another outcome. So its events are
    taken only if it has the model's label, or has none and lists as many.
    """
    own, outcome = overlay.given.get("outcome", {}), overlay.content.get("outcome")
    if not own or not outcome:
        overlay.ignored += ["[outcome]"] if own and own != outcome else []
        return
    label = level_key(str(own.get("label", "")))
    if label and label != level_key(outcome.get("label", "")):
        overlay.ignored.append("[outcome], which has another label")
        return
    for key, value in own.items():
        if key in ("events", "competing") and value != outcome.get(key):
            limits, ours = _limits_and_others(outcome.get(key, []))
            their_limits, theirs = _limits_and_others(value)
            for event in theirs:
                _require_codes(event, ("outcome", key))
            if any(limit not in limits for limit in their_limits):
                overlay.ignored.append("the limits under [outcome]")
            if len(theirs) != len(ours) and not label:
                overlay.ignored.append(f"{key} under [outcome], of which the model has {len(ours)}")
            elif theirs != ours:
                outcome[key] = [*theirs, *limits]
                what = "outcome was" if key == "events" else "competing events were"
                overlay.notes.append(f"The {what} found by this hospital's own columns and codes.")
        elif key in ("column", "event") and outcome.get("column"):
            outcome[key] = value
        elif key != "label" and value != outcome.get(key):
            overlay.ignored.append(f"{key} under [outcome]")


def _limits_and_others(events: Any) -> tuple[list[Content], list[Content]]:
    listed = [events] if isinstance(events, dict) else events
    if not isinstance(listed, list) or not all(isinstance(own, dict) for own in listed):
        raise InputError('[outcome] lists its events as in [{ column = "deathtime" }].')
    return [own for own in listed if "test" in own], [own for own in listed if "test" not in own]
