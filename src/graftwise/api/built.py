"""Keep, beside a cohort's table, how it was built; and find that again when the table is fitted."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from graftwise._paths import user_path, way_to
from graftwise._stored import read_optional_json
from graftwise.errors import InputError
from graftwise.intake.built import BuildRecord, Exclusion
from graftwise.intake.cohort import Cohort
from graftwise.intake.identifiers import apparent_kind
from graftwise.modelfile.definition import Definition
from graftwise.study.provenance import checksum

if TYPE_CHECKING:
    from graftwise.cohort import Extract

RECORD = "definition.json"  # follows the table's stem and a hyphen


def build_record(
    found: "Extract", file: Path, table: Path, written: Path, organisms: dict[str, Any] | None
) -> BuildRecord:
    """For the `table` that the cohort `file` gave, which is so far `written` elsewhere."""
    from graftwise.cohort.definition.capture import definition_of

    folder = file.parent / user_path(found.settings.folder)
    definition = definition_of(found, folder, organisms, lambda own: apparent_kind(own) is not None)
    checks = {"cohort_file": way_to(file, table), "cohort_checksum": checksum(file)}
    return described(found, definition).model_copy(update=checks | {"table": checksum(written)})


def described(found: "Extract", definition: Definition) -> BuildRecord:
    from graftwise.cohort.definition.words import meaning
    from graftwise.cohort.moments import ENTRY

    settings = found.settings
    index = (settings.index and settings.index.label) or "the index event"
    index = index if settings.row_kind == "index" else "the blood culture"
    meanings = {name: meaning(own, settings, index) for name, own in definition.columns.items()}
    return BuildRecord(
        definition=definition,
        meanings={name: words for name, words in meanings.items() if words},
        moment=settings.moment_words,
        flow=_steps(found, "rows"),
        entry=_steps(found, ENTRY),
    )


def _steps(found: "Extract", heading: str) -> tuple[Exclusion, ...]:
    """The log has the number at the start, those that left at each step, and the number left."""
    steps: list[Exclusion] = []
    for _, label, number in [own for own in found.log.counts if own.table == heading][:-1]:
        removed, rows = (number, steps[-1].rows - number) if steps else (0, number)
        patients = found.log.patients_behind(label, removed)
        steps.append(Exclusion(label=label, removed=removed, patients=patients, rows=rows))
    return tuple(steps)


def with_build(cohort: Cohort, data: Path | pd.DataFrame) -> Cohort:
    """The cohort with the record of its table's build, if there is one and it still holds."""
    path = data.with_name(f"{data.stem}-{RECORD}") if isinstance(data, Path) else None
    if not path or not path.is_file():
        return cohort
    content = read_optional_json(path)
    try:
        record = BuildRecord.checked(content, path.name)
    except InputError:
        record = None
    if not record or record.table != checksum(data):
        changed = "has been changed since" if record else "has lost the record of how"
        warning = (
            f"The table {changed} it was built from the exports. So the model does not say how "
            "to build one, and cannot read another hospital's exports. Run the cohort file again."
        )
        return replace(cohort, cautions=[warning])
    file, cautions = path.parent / record.cohort_file, []
    if file.is_file() and checksum(file) != record.cohort_checksum:
        cautions.append(
            "The cohort file has been changed since it built this table. The model holds the "
            "definition as it was then. To use the new one, run the cohort file again."
        )
    return replace(cohort, built=record, meanings=record.meanings, cautions=cautions)
