"""A cohort file as it is typed: laid over a shipped mapping, and with no choice left open.

`mapping = "omop"` reads versions 5.3 and 5.4 of the OMOP Common Data Model. Names of files and
columns may be in either case, and the vocabulary may be as Athena gives it. It reads no cultures,
no `observation` table and no `value_as_concept_id`.

| Table | In the cohort file | If it is absent or empty |
| --- | --- | --- |
| `person` | `[patients]` | Refused. |
| `visit_occurrence` | `[index]`, and the events `visits` | Refused. |
| `observation_period` | `[observation]` | Refused, unless something else ends follow-up. |
| `death` | `[deaths]` | Refused if the outcome names death, or else a warning. |
| `measurement` | `[labs]` | Refused if the file has `[tests]`. |
| `condition_occurrence` | The events `conditions` | Refused if something asks for it. |
| `drug_exposure` | The events `drugs` | The same. |
| `procedure_occurrence` | The events `procedures` | The same. |
| `device_exposure` | The events `devices` | The same. |
| `concept` | Names and units | Numbers and source values still work. |
| `concept_ancestor` | Descendants | A concept stands for itself, with a warning. |

A test's names may be concepts' numbers, their whole names or their LOINC codes. With no `[tests]`,
common blood tests and vital signs are taken. Among events, `concepts` searches the standard
concept, `names` its name and its code in its vocabulary, and `codes` the source value.

The mapping makes these choices, which your file can change:

- The index events are inpatient visits (concepts 9201 and 262, without descendants). For others,
  write `only = { visit_concept_id = [9201, 9203] }` under `[index]`. An `[index]` with its own
  `file` and `time` replaces the visits. Of two that begin together, the longer stands.
- A time of 00:00 is a date alone, since the model writes that for an unknown time. Such a row is
  known only once its day has ended, but such a visit starts at 00:00.
- An unknown month or day of birth is the first. A result's unit is that of `unit_concept_id`, or
  else `unit_source_value`, and an operator such as `<` makes it a bound.
- `measurement_time` is not read. If it holds your times of day, write `time = "measurement_time"`
  under `[labs]`.
- For results that have no concept, write `test = "measurement_source_value"` and `lookup = false`
  under `[labs]`.
- A condition is known only once its visit has ended, because a discharge diagnosis often bears the
  date of admission. If yours are dated when they are made, write `stay = false` under
  `[events.conditions]`. One that is in no listed visit is known from its own date.
- Whoever has left by the moment has no row. To predict a return to hospital, write `left = false`
  and `left_date = false` under `[index]`, and `events = [{ next = true }]` under `[outcome]`.
"""

from typing import Any

from graftwise._paths import data_file
from graftwise.errors import InputError, Setting, suggestion

MAPPINGS = ("mimic-iii", "mimic-iv", "omop")
_OF_ANY_INDEX = ("patient", "midnight", "twice")
CHOOSE = "CHOOSE"  # what a draft has in place of a moment


def shipped(name: str) -> dict[str, Any]:
    return data_file(f"cohort/mappings/{name}.toml")


def with_mapping(content: dict[str, Any], source: str) -> dict[str, Any]:
    """`content` over the mapping that it names, if any."""
    if (name := content.get("mapping")) is None:
        return content
    if name not in MAPPINGS:
        cause = f'{source}: there is no mapping "{name}".'
        setting = Setting(("mapping",), choices=MAPPINGS)
        raise InputError(cause, suggestion(str(name), MAPPINGS), setting=setting)
    base = dict(shipped(name))
    if usual := base.pop("usual_tests", None):
        if "tests" in content:
            base["labs"] = base["labs"] | {"optional": False}
        elif content.get("labs") is not False:
            base["tests"] = usual
    index = content.get("index")
    if isinstance(index, dict) and "file" in index and "time" in index and "index" in base:
        # Another table of index events shares no columns with the mapping's, but its patient.
        base["index"] = {k: v for k, v in base["index"].items() if k in _OF_ANY_INDEX}
    return _over(base, content)


def _over(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`changes` over `base`, where false removes a table or a key of the mapping."""
    result = dict(base)
    for key, value in changes.items():
        if value is False and key in base:
            del result[key]
        elif isinstance(value, dict) and isinstance(base.get(key), dict):
            result[key] = _over(base[key], value)
        else:
            result[key] = value
    return result


def refuse_open_choices(content: dict[str, Any], source: str) -> None:
    """Name at once all that a draft leaves to its owner."""
    errors, index = [], content.get("index")
    if isinstance(index, dict) and index.get("moment") == CHOOSE:
        cause = f"{source} does not yet say when the score will be used."
        mend = (
            'Under [index], write moment = "0 hours" for the index itself, or such as "24 hours".'
        )
        errors.append(InputError(cause, mend, setting=Setting(("index", "moment"))))
    if content.get("outcome") == {}:
        cause = f"{source} does not yet say what is to be predicted."
        mend = 'Under [outcome], write events = [...] or column = "COLUMN".'
        errors.append(InputError(cause, mend, setting=Setting(("outcome",))))
    if errors:
        raise errors[0].replace(others=errors[1:])
