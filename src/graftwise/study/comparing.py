"""How the settings of runs differ, and whether their figures can be subtracted."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from graftwise._records import Record
from graftwise.settings.study import Settings
from graftwise.stats.performance import Difference
from graftwise.study.results import Findings

# Why two runs have no paired difference. With the first two, their figures answer other questions.
Obstacle = Literal["outcome", "patients", "model", "splits", "columns", "weights", "folds"]
_NO_BEARING: dict[str, Any] = {"format": True, "edits": True, "data": {"file", "dictionary"}}
_NAMES_ONLY = {"label", "competing_label", "time_unit", "horizon", "main"}


class Paired(Record):
    """A run's validated figures less those of the first run; or why they cannot be subtracted."""

    difference: Difference | None = None
    obstacle: Obstacle | None = None


class Differing(NamedTuple):
    path: tuple[str, ...]  # of the setting
    values: list[Any]  # for each run; None where it has none


def differing(studies: Sequence[Settings]) -> list[Differing]:
    """The settings that are not the same in all. Edits are left to each card's history."""
    flat = [dict(_leaves(_stated(own))) for own in studies]
    paths = dict.fromkeys(path for own in flat for path in own)
    found = (Differing(path, [own.get(path) for own in flat]) for path in paths)
    return [own for own in found if any(value != own.values[0] for value in own.values)]


def _stated(settings: Settings) -> dict[str, Any]:
    content = settings.model_dump(mode="json", exclude=_NO_BEARING)
    content["columns"] = {
        name: own.model_dump(mode="json", exclude_defaults=True)
        for name, own in settings.columns.items()
    }
    return content | {"threshold": str(settings.threshold)}


def _leaves(
    table: Mapping[str, Any], path: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in table.items():
        if isinstance(value, dict) and key != "levels":
            yield from _leaves(value, (*path, key))
        elif value not in ([], {}):
            yield (*path, key), value


def obstacle(first: Findings, other: Findings) -> Obstacle | None:
    """As far as the results alone show. The runs' folds may show a further one."""
    if _question(first) != _question(other):
        return "outcome"
    if _counts(first) != _counts(other):
        return "patients"
    if any(own.external or own.delivered != "score" for own in (first, other)):
        return "model"
    if _design(first) != _design(other):
        return "splits"
    if _candidates(first) != _candidates(other):  # whose values decide each patient's fold
        return "columns"
    return "folds" if 1 in (first.format, other.format) else None


def _question(findings: Findings) -> object:
    outcome = findings.provenance.constraints.outcome
    return outcome.model_dump(exclude=_NAMES_ONLY), outcome.main_horizon, outcome.main_grade


def _counts(findings: Findings) -> object:
    return findings.rows, findings.patients, findings.events


def _design(findings: Findings) -> object:
    return findings.seed, findings.design.folds, findings.design.repeats


def _candidates(findings: Findings) -> set[str]:
    return {own.name for own in findings.columns if own.left_out is None}
