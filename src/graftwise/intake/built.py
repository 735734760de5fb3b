"""The record that lies beside a table that was built from a hospital's exports."""

from graftwise._records import FORMAT, Format, Record
from graftwise.modelfile.definition import Definition
from graftwise.privacy import hide_small


class Exclusion(Record):
    """A step between the exports and the table, with its exact counts."""

    label: str
    removed: int
    patients: int  # at the least, behind the rows removed
    rows: int  # those left


class BuildRecord(Record):
    """How a table was built. It holds only for the table whose checksum is `table`."""

    format: Format = FORMAT
    table: str = ""
    cohort_file: str = ""  # the way to it from the table
    cohort_checksum: str = ""
    definition: Definition
    meanings: dict[str, str]  # what each column's value is, in words
    moment: str
    flow: tuple[Exclusion, ...]  # the first step removes none
    entry: tuple[
        Exclusion, ...
    ] = ()  # of index events, where `flow` counts several moments of each
    notes: tuple[str, ...] = ()  # for the report

    def sentences(self, fewest: int) -> list[str]:
        """The notes, after what became of the index events before each was given its moments."""
        if len(self.entry) < 2:
            return list(self.notes)
        steps = self.entry[1:]
        shown, _ = hide_small([own.patients for own in steps], fewest)
        counts = (
            f"{own.removed:,}" if ok else "some" for own, ok in zip(steps, shown, strict=True)
        )
        why = "; ".join(f"{own.label} ({n})" for own, n in zip(steps, counts, strict=True))
        return [f"Some index events were left out before any moment: {why}.", *self.notes]
