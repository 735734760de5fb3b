"""The simulated cohorts as ordinary studies: a table, and a study file beside it."""

from dataclasses import dataclass
from pathlib import Path

import tomlkit

from graftwise._paths import data_file
from graftwise._records import FORMAT
from graftwise.errors import check_known
from graftwise.settings.study import merged
from graftwise.study.simulated import simulator
from graftwise.tables import write_csv

TABLE = "data/simulated.csv"


@dataclass(frozen=True)
class Example:
    name: str
    about: str
    recipe: str | None = None


def examples() -> dict[str, Example]:
    listed = data_file("study/simulated/examples.toml")
    return {key: Example(**facts) for key, facts in listed.items()}


def write_example(key: str, folder: Path) -> Path:
    """Write the study that `graftwise demo` runs into an empty folder, and give its study file."""
    check_known("example", key, examples())
    recipe = examples()[key].recipe
    frame, _, settings = simulator(recipe)()
    (folder / TABLE).parent.mkdir(parents=True, exist_ok=True)
    write_csv(frame, folder / TABLE)
    content = merged({"format": FORMAT}, {"recipe": recipe} | settings)
    file = folder / "study.toml"
    file.write_text(tomlkit.dumps(merged(content, {"data": {"file": TABLE}})), encoding="utf-8")
    return file
