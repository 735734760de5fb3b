"""The jobs that edit a run's card, and the one that compares runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graftwise.app.jobs.run_files import AGAIN, stamp, table_of
from graftwise.app.jobs.work import Work
from graftwise.errors import InputError
from graftwise.settings.edits import CardEdit

if TYPE_CHECKING:
    from graftwise.api.stepwise import StepwiseEdit

PREPARE, CHANGE, SAVE, COMPARE = "card-prepare", "card-change", "card-save", "compare"


def prepare(work: Work) -> None:
    """Read the run while the user is still typing the first change."""
    _edit(work)


def change(work: Work) -> dict[str, Any]:
    asked = CardEdit.checked(work.arguments.get("change"), "The change")
    return _edit(work).preview(_earlier(work), asked, work.progress).model_dump(mode="json")


def save(work: Work) -> None:
    results = _edit(work).after(_earlier(work)).run(work.jobs, progress=work.progress)
    work.progress("Drawing the figures, and writing the report and manuscript")
    results.save(work.out)


def compare(work: Work) -> dict[str, Any]:
    from graftwise.api.compare import paired

    runs = [(run, table_of(run, work.root)) for run in work.files.values()]
    with _of_the_run():
        return {"pairs": [own.model_dump(mode="json") for own in paired(runs, work.progress)]}


def _earlier(work: Work) -> list[CardEdit]:
    return [CardEdit.checked(own, "A change") for own in work.arguments.get("earlier", ())]


def _edit(work: Work) -> "StepwiseEdit":
    table = table_of(run := work.files["run"], work.root)
    if not (run / "results.json").is_file() or stamp(run) != work.arguments.get("run"):
        raise InputError("This run was deleted or replaced in the meantime.", AGAIN)
    files = (table, *sorted(run.rglob("*.toml")), *sorted(run.rglob("*.json")))
    with _of_the_run():
        edit = _kept(
            run, table, tuple((own.stat().st_mtime_ns, own.stat().st_size) for own in files)
        )
        edit.prepare(work.progress)
    return edit


@contextmanager
def _of_the_run() -> Iterator[None]:
    """The library would ask for a table's path or a study file, which no screen takes."""
    try:
        yield
    except InputError as error:
        raise InputError(error.cause, AGAIN) from None


@lru_cache(maxsize=1)
def _kept(run: Path, table: Path, _versions: object) -> "StepwiseEdit":
    """The table, the folds and each card's figures stay in memory until a file changes."""
    from graftwise.api.stepwise import StepwiseEdit

    return StepwiseEdit(run, table)
