"""Whether a study is still as it was when it was run."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from graftwise._paths import user_path
from graftwise.api.study import Study
from graftwise.settings.study import Settings
from graftwise.settings.study_file import read_study
from graftwise.study.provenance import checksum
from graftwise.study.recipes import with_recipe
from graftwise.study.results import Findings


def changes_since(run: Path, findings: Findings, study: Study) -> list[str]:
    """The parts of a study that differ from when it was run: "table", or keys of its settings.

    Edits of the card are the run's own, and are no change.
    """
    content = read_study(run / "study.toml", needs_table=False, may_open=lambda _: False)[0]
    then, now = Settings.checked(with_recipe(content), "The run's study file"), study.settings
    old, new = (_comparable(own, findings.rows) for own in (then, now))
    if now.outcome.event is None:  # the run records the event that the table showed
        old["outcome"]["event"] = None
    if now.data.dictionary:  # and what the dictionary added
        old["columns"] = {
            name: {key: old["columns"].get(name, {}).get(key) for key in own}
            for name, own in new["columns"].items()
        }
        old["data"] |= {key: None for key in ("patient", "centre") if new["data"][key] is None}
    changed = [key for key in new if old[key] != new[key]]
    kept = next((run / "private").glob("dictionary*"), None)
    given = now.data.dictionary
    if (kept and _checksum(kept)) != (_checksum(user_path(given)) if given else None):
        changed.append("dictionary")
    if isinstance(study.data, Path) and _checksum(study.data) != findings.provenance.checksum:
        changed.insert(0, "table")
    return changed


def _comparable(settings: Settings, rows: int) -> dict[str, Any]:
    content = settings.model_dump(
        exclude={"format": True, "edits": True, "data": {"file", "dictionary"}}
    )
    content["validation"]["repeats"] = settings.validation.repeats_for(rows)
    columns = {n: own.model_dump(exclude_defaults=True) for n, own in settings.columns.items()}
    return content | {"columns": {name: own for name, own in columns.items() if own}}


def _checksum(file: Path) -> str | None:
    """A large table is not read again until it changes."""
    if not file.is_file():
        return None
    return _remembered(file, file.stat().st_mtime_ns, file.stat().st_size)


@lru_cache(512)
def _remembered(file: Path, changed: int, size: int) -> str:
    return checksum(file)
