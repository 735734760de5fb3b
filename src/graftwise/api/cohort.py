"""Run a cohort file, and write its outputs without harming any other file.

`--out` names the table, as CSV or Parquet, and the other files go beside it. Earlier outputs are
replaced only when all the new ones are whole, and an input is never overwritten. If you have edited
`study.toml`, it stays, and the new one is `cohort-study.toml`.

| File | Content |
| --- | --- |
| `cohort.csv` | The table. |
| `study.toml` | A study file that runs as it stands. |
| `cohort-names.csv` | How each name, unit, code and unreadable cell was read. |
| `cohort-counts.csv` | The exact count at each step. |
| `cohort-definition.json` | How the table was built, with its checksum. Keep it beside the table. |
| `cohort-summary.html` | The flow of counts. **Only this file is fit to send on.** |
| `cohort-audit.csv` | For infections, the verdict on each positive culture. |
| `cohort-pathogens.csv` | For infections, the episodes and patients of each organism. |
"""

import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from graftwise._paths import user_path, way_to
from graftwise._stored import read_toml
from graftwise.api.built import RECORD, build_record
from graftwise.api.cohort_starter import is_untouched, starter_text
from graftwise.api.destinations import bad_output, check_new, check_writable, write_new
from graftwise.clinical.organisms import Organisms
from graftwise.cohort import CohortFile, Extract, extract
from graftwise.cohort.draft import CohortDraft, draft
from graftwise.cohort.folders import find
from graftwise.cohort.log import TextReading
from graftwise.report.cohort_summary import summary_page
from graftwise.saving import clear_leftovers, staged
from graftwise.tables import write_csv

DEFAULT_TABLE = Path("cohort.csv")
_OF_INFECTION = ("audit", "pathogens")
_BESIDE = ("audit.csv", "names.csv", "pathogens.csv", "counts.csv", "summary.html", RECORD)


@dataclass(frozen=True)
class CohortRun:
    """What `run_cohort` built and wrote.

    Attributes:
        extract: The table, with its audit and its log.
        files: The path of each output, by such keys as `table`, `study` and `summary`.
        kept: The study files that were left as they are, since they had been edited.
    """

    extract: Extract
    files: dict[str, Path]
    kept: list[Path]  # study files that the user has edited


def run_cohort(
    file: str | os.PathLike[str], out: str | os.PathLike[str] | None = None
) -> CohortRun:
    """Do what `graftwise cohort` does: build a table from a cohort file, and write its outputs.

    Args:
        file: The cohort file.
        out: The table to write, as CSV or Parquet. By default it is `cohort.csv`.

    Returns:
        The table, as `extract.table`, and the paths of the `files`.
    """
    path = user_path(file)
    settings = CohortFile.load(read_toml(path, "cohort file"), path.name)
    folder = path.parent / user_path(settings.folder)
    inputs = [path, *filter(None, (find(folder, own.file) for own in settings.files.values()))]
    organisms, listed = None, None
    if settings.organisms:
        inputs.append(extra := path.parent / user_path(settings.organisms))
        organisms = Organisms(listed := read_toml(extra, "file of organisms"), extra.name)
    files = _destinations(out, inputs)

    found = extract(settings, path.parent, organisms)
    table, kept = files["table"], []
    names = pd.DataFrame(found.log.readings, columns=TextReading._fields)
    names = names.sort_values(
        ["doubtful", "table", "what", "rows", "text"], ascending=[False, True, True, False, True]
    )
    label = settings.labels
    contents: dict[str, pd.DataFrame | str] = {
        "table": found.written,
        "audit": found.audit,
        "names": names.assign(doubtful=names["doubtful"].map({True: "yes", False: "no"}), **label),
        "pathogens": found.pathogens.assign(**label),
        "counts": pd.DataFrame(found.log.counts).assign(**label),
        "summary": summary_page(found),
    }
    stale = []  # an earlier run's, which would pass for this one's
    for key in () if settings.of_infection else _OF_INFECTION:
        del contents[key]
        stale += [file] if (file := files.pop(key)).exists() and files["counts"].exists() else []
    for study in (table.with_name("study.toml"), table.with_name(f"{table.stem}-study.toml")):
        if not study.exists() or is_untouched(study):
            files["study"] = study
            contents["study"] = starter_text(found, table.name, way_to(path, table))
            break
        kept.append(study)
    with staged(table, parents=True) as new:
        for key, content in contents.items():
            _write(content, new.with_name(files[key].name))
        record = build_record(found, path, table, new, listed)
        _write(record.model_dump_json(indent=1) + "\n", new.with_name(files["definition"].name))
    for file in stale:
        file.unlink()
    return CohortRun(found, files, kept)


def is_cohort_file(path: Path) -> bool:
    """As against a study file, which names its table under [data]."""
    if path.suffix.lower() != ".toml":
        return False
    keys = read_toml(user_path(path), "study file").keys()
    return "data" not in keys and bool(keys & {"index", "cultures", "mapping"})


def write_draft(folder: Path, out: Path) -> CohortDraft:
    """Write a first cohort file for the tables in `folder`. An existing file is never replaced."""
    check_new(out, ".toml")
    found = draft(user_path(folder).resolve())
    write_new(out, found.to_toml(way_to(folder, out)))
    return found


def _destinations(out: str | os.PathLike[str] | None, inputs: list[Path]) -> dict[str, Path]:
    table = user_path(out or DEFAULT_TABLE)
    if table.suffix.lower() not in (".csv", ".parquet"):
        raise bad_output(
            f"{table} will not do for the table.", "a name that ends in .csv or .parquet"
        )
    clear_leftovers(table)
    files = {"table": table}
    files |= {end.partition(".")[0]: table.with_name(f"{table.stem}-{end}") for end in _BESIDE}
    for file in filter(Path.exists, files.values()):
        if file.is_dir() or any(map(file.samefile, inputs)):
            what = "a folder" if file.is_dir() else "an input"
            raise bad_output(f"This would overwrite {file}, which is {what}.", "another name")
    if out is None and table.exists() and not files["counts"].exists():
        raise bad_output(f"{table} exists, and is not from an earlier run.", "a name")
    check_writable(table)
    return files


def _write(content: pd.DataFrame | str, path: Path) -> None:
    if isinstance(content, str):
        path.write_text(content, "utf-8")
    elif path.suffix.lower() == ".parquet":
        content.to_parquet(path, index=False)
    else:
        write_csv(content, path)
