"""Write a table, so that a spreadsheet runs none of it, or so that it reads back the same.

CSV files are written in UTF-8 with a byte-order mark, so that Excel shows `≥` and `µ`. Standard
output has none. pandas reads such a file as it is. With Python's `csv` module, open it with
`encoding="utf-8-sig"`, and in R use `fileEncoding = "UTF-8-BOM"`.

Text that a spreadsheet would run as a formula, because it starts with `=`, `+`, `-` or `@`, gets a
leading apostrophe. Numbers are unchanged.
"""

import os
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.io.common import get_handle, infer_compression

from graftwise._paths import user_path
from graftwise.saving import staged
from graftwise.saving.staging import naming_faults
from graftwise.tables.cells import Cells
from graftwise.tables.levels import as_text
from graftwise.tables.load import load_table
from graftwise.tables.settings import ReadOptions
from graftwise.tables.typed_files import frame_columns

_LONG, _ROWS_AT_ONCE = 10_000, 100_000
_ROWS_WRITTEN = 2000  # few enough to stay in the processor's cache
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")
_NUMBER = re.compile(r" *[-+]?(?:[0-9]+(?:[.,][0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)? *")


def write_csv(frame: pd.DataFrame, file_or_path: str | os.PathLike[str] | IO[str]) -> None:
    """Write a frame as UTF-8 CSV, without its index, so that a spreadsheet runs none of it.

    Args:
        frame: The table.
        file_or_path: A path, or an open text stream. A file starts with a byte-order mark, without
            which Excel garbles ≥ and µ, and is compressed if its name ends in `.gz` or `.zip`.
    """
    header = [_defused(str(name)) for name in frame.columns]
    if len(frame) >= _LONG and len(header) > 1 and all(_is_plain(c) for _, c in frame.items()):
        with opened(file_or_path) as file:  # Arrow joins cells several times faster than pandas
            frame.head(0).to_csv(file, index=False, header=header, lineterminator="\n")
            parts = [frame.iloc[i : i + _ROWS_AT_ONCE] for i in range(0, len(frame), _ROWS_AT_ONCE)]
            with ThreadPoolExecutor(2) as threads:
                for first in range(0, len(parts), 2):  # so that little text waits in memory
                    file.writelines(threads.map(_as_rows, parts[first : first + 2]))
        return
    safe = frame.set_axis(range(frame.shape[1]), axis=1)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind not in "biufMm":
            cells = [_defused(cell) for cell in safe[position].tolist()]
            safe[position] = pd.Series(cells, index=safe.index, dtype=object)
    with opened(file_or_path) as file:
        safe.to_csv(file, index=False, header=header, lineterminator="\n")


@contextmanager
def opened(file_or_path: str | os.PathLike[str] | IO[str]) -> Iterator[IO[str]]:
    """A stream as it is; or a file that takes the path's place only once it is complete."""
    if not isinstance(file_or_path, str | os.PathLike):
        yield file_or_path
        return
    path = user_path(file_or_path)
    with naming_faults(path):
        if path.is_fifo() or path.is_char_device():  # is written to, never replaced
            with path.open("w", encoding="utf-8", newline="") as stream:
                yield stream
            return
        if path.exists():
            path.open("ab").close()  # a folder, or a read-only or locked file, is refused early
    # As in pandas, a name that ends in .gz or .zip is compressed.
    packing = infer_compression(path, "infer")
    with (
        staged(path.resolve()) as draft,
        get_handle(draft, "w", encoding="utf-8", compression=packing) as handles,
    ):
        handles.handle.write("\ufeff")
        yield handles.handle


def csv_rows(columns: Sequence[Cells | pd.Series]) -> Iterator[str]:
    """The rows that `write_csv` gives for two or more columns, formatting each text only once."""
    every = [c if isinstance(c, Cells) else _printed(c) for c in columns]
    ends = [*"," * (len(every) - 1), "\n"]
    fields = [_fields(cells.texts, end) for cells, end in zip(every, ends, strict=True)]
    starts = np.cumsum([0, *map(len, fields[:-1])], dtype=np.int32)
    texts = pa.concat_arrays(fields)
    for first in range(0, len(every[0].codes), _ROWS_WRITTEN):
        codes = np.array([cells.codes[first : first + _ROWS_WRITTEN] for cells in every], np.int32)
        # Taken row by row, the fields lie end to end in memory just as they are to be written.
        _, offsets, data = texts.take((codes.T + starts).ravel()).buffers()
        yield str(data[: np.frombuffer(offsets, np.int64, codes.size + 1)[-1]], "utf-8")


def _printed(values: pd.Series) -> Cells:
    codes, distinct = pd.factorize(values)
    texts = pa.array([*map(str, distinct.tolist()), ""], pa.large_string())
    return Cells(np.where(codes < 0, len(distinct), codes), texts)


def _fields(texts: Any, end: str) -> Any:
    """Each text as a field, with the mark that ends it."""
    odd = pc.match_substring_regex(texts, r'^(?:[^0-9A-Za-z])|[,"\r\n]')
    safe = (str(_defused(text)) for text in texts.filter(odd).to_pylist())
    quoted = ['"' + t.replace('"', '""') + '"' if re.search('[,"\n]', t) else t for t in safe]
    texts = pc.replace_with_mask(texts, odd, pa.array(quoted, pa.large_string()))
    nothing, mark = (pa.scalar(text, pa.large_string()) for text in ("", end))
    return pc.binary_join_element_wise(texts, nothing, mark)


def write_parquet(frame: pd.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write a frame with the types that CSV would lose, such as the order of its levels.

    Args:
        frame: The table.
        path: The file to write.
    """
    table = load_table(frame, ReadOptions(only=()))
    kept = {}
    for name, column in zip(table.records, frame_columns(frame), strict=True):
        values = pd.Series(column.source).reset_index(drop=True)
        if isinstance(values.dtype, pd.CategoricalDtype):  # Parquet keeps only levels of text
            values = values.cat.rename_categories(as_text)
        elif values.dtype == object and pd.api.types.infer_dtype(values) != "floating":
            values = table.text(name)
        kept[name] = values
    with staged(user_path(path).resolve()) as draft:
        pd.DataFrame(kept).to_parquet(draft)


def _is_plain(column: pd.Series) -> bool:
    """Whether `csv_rows` can write it just as pandas would."""
    is_text = pd.api.types.infer_dtype(column, skipna=True) == "string"
    return is_text or column.dtype in (np.float64, np.int64) or column.dtype.kind == "M"


def _as_rows(frame: pd.DataFrame) -> str:
    return "".join(csv_rows([_as_cells(column) for _, column in frame.items()]))


def _as_cells(column: pd.Series) -> Cells | pd.Series:
    if column.dtype.kind in "if":
        return column
    texts = column.astype(str).where(column.notna()) if column.dtype.kind == "M" else column
    found = pa.table([pa.array(texts, from_pandas=True)], ["text"])["text"].cast(pa.large_string())
    return Cells.once_each(found.combine_chunks().fill_null(""))


def _defused(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    text = f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
    # Before Python 3.13 a bare carriage return is written unquoted, and starts a new row.
    return text.replace("\r\n", "\n").replace("\r", "\n")
