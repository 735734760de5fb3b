"""A dictionary that names the numbers in other tables: OMOP's CONCEPT, or MIMIC's d_labitems.

It may have millions of rows, of which a hospital uses a few thousand. So it is copied to a working
file as it streams past, and only the keys that turn up in the data are ever looked up.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from graftwise.cohort.parsers import TextParser
from graftwise.cohort.sections.tables import LookupSection
from graftwise.cohort.sources import SourceFile


class Lookup:
    def __init__(self, source: SourceFile[LookupSection], working_file: Path) -> None:
        self.source, self._file = source, str(working_file)
        columns = [source.section.key, *source.section.names]
        schema = pa.schema((str(place), pa.large_string()) for place in range(len(columns)))
        with pa.OSFile(self._file, "wb") as sink, pa.ipc.new_file(sink, schema) as file:
            for _, cells in source.batches(map(TextParser, columns)):
                key, *names = (cells[name].texts.take(cells[name].codes) for name in columns)
                file.write_batch(pa.record_batch([_keys(key), *names], schema=schema))

    def names(self, texts: Sequence[str]) -> list[list[str]]:
        """The names of each of these keys: none, if it is not listed."""
        if not texts:
            return []
        keys = _keys(pa.array(texts, pa.large_string()))
        found: dict[str, list[str]] = {}
        with pa.memory_map(self._file) as mapped:
            file = pa.ipc.open_file(mapped)
            for batch in map(file.get_batch, range(file.num_record_batches)):
                own = batch.filter(pc.is_in(batch.column(0), keys)).to_pydict()
                for key, *names in zip(*own.values(), strict=True):
                    found.setdefault(key, []).extend(filter(None, map(str.strip, names)))
        return [found.get(key, []) if key else [] for key in keys.to_pylist()]


def _keys(texts: Any) -> Any:
    """A key is the same in any case, and as 50912 or 50912.0. Leading zeros tell codes apart."""
    keys = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    return pc.replace_substring_regex(keys, r"^(\d+)\.0$", r"\1")
