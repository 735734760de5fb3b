"""Files such as .DS_Store, which the user never made and usually cannot see."""

from fnmatch import fnmatchcase
from pathlib import PurePath

from graftwise._paths import data_file


def is_litter(name: str | PurePath) -> bool:
    """Whether a name, or any step of a relative path, is one that the system leaves about."""
    steps, patterns = PurePath(name).parts, data_file("saving/litter.toml")["names"]
    return any(fnmatchcase(step.lower(), pattern) for step in steps for pattern in patterns)
