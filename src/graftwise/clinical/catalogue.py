"""The analytes of analytes.toml, loaded once."""

from functools import cache

from graftwise._paths import data_file
from graftwise.clinical.measurement import Analyte
from graftwise.errors import InputError, suggestion

ANALYTES = "clinical/analytes.toml"


@cache
def _by_key() -> dict[str, Analyte]:
    return {
        key: Analyte(
            key=key,
            label=entry["label"],
            units=tuple(entry["units"]),
            stable=entry.get("stable", False),
            source=entry.get("source"),
            _scales=tuple(entry["units"].values()),
            _rare=tuple(entry.get("rare", ())),
            _reference=tuple(entry["reference"]) if "reference" in entry else None,
            _possible=tuple(entry["possible"]),
            _medians=tuple(entry["medians"]),
        )
        for key, entry in data_file(ANALYTES).items()
    }


def analytes() -> list[Analyte]:
    """Every known analyte."""
    return list(_by_key().values())


def analyte(key: str) -> Analyte:
    """The analyte with this key, such as "bilirubin"."""
    if key not in _by_key():
        raise InputError(f'There is no analyte "{key}".', suggestion(key, _by_key()))
    return _by_key()[key]
