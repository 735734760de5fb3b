"""Write a first study file."""

from pathlib import Path
from typing import Any

from graftwise._paths import way_to
from graftwise.api.new_file import check_new, write_new
from graftwise.api.study import Study
from graftwise.errors import InputError
from graftwise.intake.reading import read_data
from graftwise.study.starter import starter
from graftwise.tables import Table


def write_starter(data: Path, outcome: str, out: Path, **options: Any) -> Table:
    """`options` are those of `Study`. An existing file is never replaced."""
    if out.suffix.lower() != ".toml" or data.suffix.lower() == ".toml":
        raise InputError("Give a table of patients, and an --out that ends in .toml.")
    check_new(out)
    study = Study(data, outcome, **options)
    table = read_data(study.data, study.settings)
    write_new(out, starter(table, study.settings, way_to(data, out)))
    return table
