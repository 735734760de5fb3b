"""The rows that a model learned from. They are patient data, and so no part of its file.

A run keeps them in `private/`, so that a validation can tell row by row whether its patients are
new. A model that is fitted, or loaded from a run folder, knows where they are. One that is sent on
or pickled does not.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from graftwise._records import FORMAT, Format, Record
from graftwise._stored import read_optional_json
from graftwise.errors import InputError
from graftwise.modelfile.development import Fingerprint

FILE = "private/own-rows.json"


class CohortRows(Record):
    """Enough of one cohort's values to know its patients again. It holds no identifier."""

    fingerprint: Fingerprint
    patients: list[int]
    columns: dict[str, list[float | None] | list[str | None]]


class StoredRows(Record):
    format: Format = FORMAT
    cohorts: list[CohortRows]


@dataclass(frozen=True)
class OwnRows:
    """Some cohorts in memory, and a file that may hold more. Models are equal without them."""

    cohorts: tuple[CohortRows, ...] = field(default=(), compare=False, repr=False)
    file: Path | None = field(default=None, compare=False, repr=False)

    @classmethod
    def beside(cls, model_file: Path) -> "OwnRows":
        folder = model_file.resolve().parent
        further = folder.name == "models" and (folder.parent / "model.json").is_file()
        return cls(file=(folder.parent if further else folder) / FILE)

    def read(self) -> tuple[CohortRows, ...]:
        """A file that is absent or damaged tells nothing, which a validation then says."""
        if not self.file or not self.file.is_file():
            return self.cohorts
        content = read_optional_json(self.file)
        try:
            stored = StoredRows.checked(content, FILE)
        except InputError:
            return self.cohorts
        return (*self.cohorts, *stored.cohorts)

    def plus(self, *more: CohortRows) -> "OwnRows":
        """All of them in memory, with each cohort once."""
        return OwnRows(tuple({own.fingerprint.key: own for own in (*self.read(), *more)}.values()))

    def __reduce__(self) -> tuple[Callable[[], "OwnRows"], tuple[()]]:
        return OwnRows, ()
