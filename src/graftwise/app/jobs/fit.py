"""The job that runs a study."""

from pathlib import Path

from graftwise.app.jobs.records import Order
from graftwise.app.jobs.work import Work
from graftwise.errors import InputError
from graftwise.settings.study import merged, section
from graftwise.settings.study_file import read_study

NO_TABLE = InputError("This study has no table.", "Give it one, and run it again.")


def order(study_file: Path) -> Order:
    """A run of the study as it now stands. Later changes to its file do not reach the run."""
    content, table = read_study(study_file)
    if table is None:
        raise NO_TABLE.replace()
    files = {"table": table}
    if dictionary := section(content, "data").pop("dictionary", None):
        files["dictionary"] = Path(str(dictionary))
    return Order("fit", "run-#", files, content)


def perform(work: Work) -> None:
    from graftwise.api.study import Study
    from graftwise.app.workspace import Workspace
    from graftwise.report.embedded import first_screen

    table = work.files.get("table")
    # A study file in a table's place could name a table anywhere.
    if table is None or table.suffix.lower() == ".toml":
        raise NO_TABLE.replace()
    section(work.settings, "data").pop("dictionary", None)
    settings = merged(work.settings, {"data": {"dictionary": work.files.get("dictionary")}})
    work.progress("Reading the table")
    results = Study(Workspace(work.root).table(table), settings=settings).run(
        work.jobs,
        progress=work.progress,
        resume=work.out,
        early=lambda findings, model: work.share(screen=first_screen(findings, model)),
    )
    work.progress("Drawing the figures, and writing the report and manuscript")
    results.save(work.out)
