"""The cohort command."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from graftwise.cli import output
from graftwise.cli.flags import flag
from graftwise.errors import InputError

if TYPE_CHECKING:
    from graftwise.api.cohort import CohortRun

_SHOWN = 12
_OUTPUTS = {
    "table": "the study table",
    "audit": "the verdict on each positive culture",
    "names": "how each name and unit was read",
    "pathogens": "the count of each organism",
    "counts": "the exact count at each step",
    "summary": "the flow of counts; of these files, send on only this",
    "definition": "how the table was built, for the model to carry",
    "study": "a study file to start from",
}


def cohort(
    file: Annotated[Path | None, typer.Argument(help="A cohort file, such as cohort.toml.")] = None,
    out: Path | None = flag(
        "FILE", "The table to write, by default cohort.csv; or, with --draft, the cohort file."
    ),
    draft: Path | None = flag(
        "FOLDER", "Write a first cohort.toml for the exports in this folder."
    ),
    simulate: Path | None = flag(
        "FOLDER", "Write a simulated hospital's exports in this folder, to practise on."
    ),
) -> None:
    """Turn a hospital's exports into a table for a study."""
    if sum(given is not None for given in (file, draft, simulate)) != 1:
        raise InputError("Give a cohort file, or --draft FOLDER to start one from your exports.")
    if simulate:
        from graftwise.study.simulated.hospital import write_hospital

        write_hospital(simulate)
        print(f"Wrote simulated exports. Next: graftwise cohort {simulate / 'cohort.toml'}")
        return
    from graftwise.api.cohort import run_cohort, write_draft

    if draft:
        found = write_draft(draft, out := out or Path("cohort.toml"))
        state = ", and state the moment and the outcome in it" if found.has_choices else ""
        print(f"Wrote {out}. Check its guesses{state}, then run: graftwise cohort {out}")
    elif file:
        output.say(*_told(run_cohort(file, out)))


def study_of(file: Path) -> Path:
    """The file itself; or, for a cohort file, the study of the table that it builds."""
    if file.suffix.lower() != ".toml":
        return file
    from graftwise.api.cohort import is_cohort_file, run_cohort

    if not is_cohort_file(file):
        return file
    written = run_cohort(file)
    output.say(*(line for line in _told(written) if not line.startswith("Next: ")))
    if written.kept:
        raise InputError(
            f"The table is built, but {written.kept[0]} has been edited, and may be your study.",
            "Give the study file that you mean in place of the cohort file.",
        )
    return written.files["study"]


def _told(written: "CohortRun") -> Iterator[str]:
    from graftwise.report.cohort_summary import headline

    found, log = written.extract, written.extract.log
    yield from (*log.notes, *log.private_notes, headline(found))
    yield from (f"Warning: {warning}" for warning in log.warnings)
    doubts = log.doubts()
    yield from (name.line for name in doubts[:_SHOWN])
    if len(doubts) > _SHOWN:
        yield f"  and {len(doubts) - _SHOWN:,} more, in {written.files['names']}"
    yield from (f"Left {file} as it is, since it has been edited." for file in written.kept)
    yield from (f"Wrote {file}: {_OUTPUTS[key]}." for key, file in written.files.items())
    if study := written.files.get("study"):
        recipe = " --recipe candidemia" if found.settings.row_kind == "episodes" else ""
        yield f"Next: graftwise fit {study}{recipe}"
