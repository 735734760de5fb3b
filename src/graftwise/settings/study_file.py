"""Read and write `study.toml`."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import tomlkit

from graftwise._paths import user_path, way_to
from graftwise._records import FORMAT
from graftwise._stored import read_text, read_toml
from graftwise.errors import InputError, Message, Setting
from graftwise.questions import Answer
from graftwise.saving import staged
from graftwise.settings.study import Settings, section

# A run's study file may be sent on. What may name a patient is kept here instead: the table's name
# and place, its sheet, and filters on identifiers.
PRIVATE_PART = "private/study.toml"
WITHHELD = f"(in {PRIVATE_PART})"


def read_study(
    path: Path, needs_table: bool = True, may_open: Callable[[Path], bool] = lambda _: True
) -> tuple[dict[str, Any], Path | None]:
    """A study file's content, not yet checked, and the data file that it names.

    Unless it `needs_table`, a file whose name was withheld and is lost is not an error, but None.
    Where a run found its table is given without a look, unless `may_open` allows one.
    """
    content, private = read_toml(path, "study file"), path.parent / PRIVATE_PART
    kept = read_toml(private, "study file") if private.is_file() else {}
    filters, data = section(content, "filters"), section(content, "data")
    for label in [label for label, condition in filters.items() if condition == WITHHELD]:
        if label not in kept.get("filters", {}):
            raise InputError(
                f'The filter "{label}" names patients, so it was kept in {PRIVATE_PART}, which is '
                "not here.",
                "Write its condition again, or remove it.",
                setting=Setting(("filters", label)),
            )
        filters[label] = kept["filters"][label]
    if isinstance(dictionary := data.get("dictionary"), str) and dictionary:
        data["dictionary"] = str(path.parent / user_path(dictionary))
    located = user_path(kept.get("file", ""))
    for key in [key for key in ("file", "sheet") if data.get(key) == WITHHELD]:
        if not kept.get(key) and key == "file" and not needs_table:
            del data[key]
            continue
        if not kept.get(key):
            raise InputError(
                f"The table's {key} is named in {PRIVATE_PART}, which is not here.",
                Message("Put the run's private folder back, or set ", Setting(("data", key)), "."),
            )
        data[key] = located.name if key == "file" and located.is_absolute() else kept[key]
    if not isinstance(file := data.get("file"), str):
        return content, None
    if located.is_absolute() and located.name == file:
        # The second is for a run that was moved together with its table.
        for place in (located, path.parent / str(kept.get("from_run", file))):
            if place.name == file and may_open(place) and place.is_file():
                return content, place
        if not may_open(located):
            return content, located
    return content, path.parent / user_path(file)


def keep_answer(path: Path, answer: Answer) -> None:
    """Add an answer's settings to a study file. Its comments and layout stay as they are."""
    document = tomlkit.parse(read_text(path, "study file"))
    answer.write_to(document)
    with staged(path.resolve()) as draft:
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")


def study_texts(
    settings: Settings, private_filters: Collection[str], data: Path | None, run: Path
) -> dict[str, str]:
    """The study file and its private part, with the defaults that bear on results written out."""
    content: dict[str, Any] = {"format": FORMAT}
    # A setting that equals its default stays, since it may have overruled the recipe's.
    content |= settings.model_dump(exclude={"format"}, exclude_unset=True, exclude_none=True)
    content["seed"] = settings.seed
    for part in ("models", "validation", "threshold"):
        content[part] = getattr(settings, part).model_dump(exclude_none=True)
    if private_filters:
        content["filters"] |= dict.fromkeys(private_filters, WITHHELD)
    ordered = {key: content[key] for key in Settings.model_fields if key in content}
    named = content.get("data", {})
    private = {key: named[key] for key in ("file", "sheet") if isinstance(named.get(key), str)}
    named.update(dict.fromkeys(private, WITHHELD))
    private |= {"file": str(data), "from_run": way_to(data, run / "study.toml")} if data else {}
    private["filters"] = {label: settings.filters[label] for label in private_filters}
    return {
        "study.toml": "# Repeat this run with: graftwise fit study.toml\n" + tomlkit.dumps(ordered),
        PRIVATE_PART: tomlkit.dumps({"format": FORMAT} | private),
    }
