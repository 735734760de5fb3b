"""A cohort file as it is typed: laid over a shipped mapping, and with no choice left open."""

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
