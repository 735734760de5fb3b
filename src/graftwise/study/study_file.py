"""Read and write `study.toml`."""

import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from graftwise.errors import InputError
from graftwise.study.settings import Settings
from graftwise.study.stored import check_format, read_text

# A run's study file may be sent on, so it names only the data file. This says where that is.
DATA_LOCATION = "private/data-location.txt"


def read_study(path: Path) -> tuple[Settings, Path | None]:
    """A study file's settings, and the data file that it names."""
    try:
        content = tomllib.loads(read_text(path, "study file"))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path.name} is not valid TOML: {error}. Put text in straight quotes, and write a "
            "path with / between its folders."
        ) from None
    check_format(content, path)
    settings = Settings.checked(content, path.name)
    if settings.data.file is None:
        return settings, None
    data = path.parent / Path(settings.data.file).expanduser()
    if (pointer := path.parent / DATA_LOCATION).is_file():
        located = Path(read_text(pointer, "file").rstrip("\r\n"))
        if located.name == settings.data.file and located.is_file():
            return settings, located
    return settings, data


def study_text(settings: Settings) -> str:
    """The study file for these settings, with the defaults that bear on results written out."""
    content: dict[str, Any] = {"format": settings.format}
    content |= settings.model_dump(exclude_defaults=True) | {"seed": settings.seed}
    content["models"] = settings.models.model_dump(exclude_none=True)
    content["validation"] = settings.validation.model_dump(exclude_none=True)
    ordered = {key: content[key] for key in Settings.model_fields if key in content}
    return "# Repeat this run with: graftwise fit study.toml\n" + tomlkit.dumps(ordered)
