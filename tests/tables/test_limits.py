"""Input past a limit is refused by every reader, whole or streamed, before it is all read."""

import gzip
import io
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from graftwise.errors import InputError
from graftwise.tables import ReadOptions, files, limits, load_table, open_table, text_file
from graftwise.tables.streamed import StreamedTable

ROWS = b"id,age,ward\n" + b"".join(b"%d,%d,ICU\n" % (i, 20 + i % 60) for i in range(500))


def batches(path, options):
    table = open_table(path, options)
    return list(table.read(table.names))


@pytest.fixture(params=[load_table, StreamedTable, batches])
def reader(request, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "WHOLE", 0)

    def read(content, **options):
        (tmp_path / "table").write_bytes(content)
        return request.param(tmp_path / "table", ReadOptions(only=(), **options))

    return read


@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_a_huge_line_is_refused_before_its_end(reader, encoding):
    """The file is damaged further on, which a reader that went so far would report instead."""
    content = gzip.compress("né\n".encode() + ROWS + b"7" * 10_000_000, 1) + b"damage"
    with pytest.raises(InputError, match="Line 503 is longer than the limit of 4 MB"):
        reader(content, encoding=encoding)


def test_a_huge_line_of_plain_text(reader):
    with pytest.raises(InputError, match="Line 1 is longer than the limit"):
        reader(b"a," * 2_100_000)


def test_too_many_columns(reader):
    with pytest.raises(InputError, match="500,001 columns, and the limit is 20,000"):
        reader((b"a," * 500_000 + b"a\n") * 2)


def test_short_lines_that_unpack_to_too_much(reader, monkeypatch):
    monkeypatch.setattr(limits, "FREE_BYTES", 1_000_000)
    with pytest.raises(InputError, match="unpacks to more than"):
        reader(gzip.compress(b"a,b\n" + b"1,2\n" * 2_000_000) + b"damage")


def test_an_unclosed_quotation_mark(reader):
    with pytest.raises(InputError, match="quotation mark"):
        reader(ROWS + b'9,"50,ICU\n' + ROWS * 50)


def test_one_row_over_many_lines(load):
    with pytest.raises(InputError, match="Line 502 is longer than the limit"):
        load(ROWS + b'"a\nb",' * 800_000)


@pytest.mark.parametrize(
    ("tail", "fault"),
    [(b'9,"50,ICU\n' + ROWS * 50, "Line 502 has a cell past"), (ROWS * 300, "at least .* rows")],
    ids=["quote", "rows"],
)
def test_a_large_file_is_checked_before_it_is_held(tmp_path, monkeypatch, tail, fault):
    monkeypatch.setattr(text_file, "_SMALL", 1000)
    monkeypatch.setattr(limits, "ROWS", 100_000)
    (file := tmp_path / "t.csv").write_bytes(ROWS + b'9,50,"ICU\nbed \xe9"\n')
    assert load_table(file).text("ward").tolist() == ["ICU"] * 500 + ["ICU\nbed é"]
    file.write_bytes(ROWS + tail)
    monkeypatch.setattr(text_file, "as_grid", None)  # it is never held
    with pytest.raises(InputError, match=fault):
        load_table(file)


def test_endless_blank_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BLANK_ROWS", 1000)
    monkeypatch.setattr(limits, "PIECE_CELLS", 300)
    monkeypatch.setattr(files, "WHOLE", 0)
    (file := tmp_path / "t.csv").write_bytes(ROWS + b"\n" * 5000)
    with pytest.raises(InputError, match="more blank rows than the limit"):
        StreamedTable(file, ReadOptions(only=()))


def test_a_long_text_in_parquet_counts_for_each_cell(reader):
    notes = pa.DictionaryArray.from_arrays([0] * 5000, ["x" * 30_000])
    pq.write_table(pa.table({"note": notes}), file := io.BytesIO(), store_schema=False)
    with pytest.raises(InputError, match="unpacks to more than 100 MB"):
        reader(file.getvalue())


def workbook(rows):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["id", *range(rows)])
        sheet.write_column(0, 1, ["note", *["x" * 30_000] * rows])
    return file.getvalue()


def test_a_long_text_in_a_workbook_counts_for_each_cell(load):
    assert len(load(workbook(20)).frame) == 20
    with pytest.raises(InputError, match="unpacks to more than 100 MB"):
        load(workbook(4000))


def test_a_workbook_that_understates_its_size(load):
    with zipfile.ZipFile(file := io.BytesIO(workbook(5)), "a", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/more.xml", b" " * 1_000_000)
        book.getinfo("xl/more.xml").file_size = 10
    with pytest.raises(InputError, match="is damaged"):
        load(file.getvalue())


@pytest.mark.parametrize("large", [False, True])
def test_reading_stops_at_a_commands_own_limit(tmp_path, monkeypatch, large):
    """The last cell is too long, which a reader that went so far would report instead."""
    if large:
        monkeypatch.setattr(text_file, "_SMALL", 4000)
        monkeypatch.setattr("graftwise.tables.text_file.as_grid", None)  # it is never held
    (tmp_path / "list.csv").write_bytes(ROWS + b"7,40,ICU\n" * 3000 + b"8,41," + b"x" * 200_000)
    with pytest.raises(InputError, match=r"too many rows: the limit is 500\. Split it"):
        load_table(tmp_path / "list.csv", ReadOptions(row_limit=limits.RowLimit(500, "Split it.")))


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_a_commands_limit_counts_patients_and_not_lines(tmp_path, kind):
    path, ages = tmp_path / f"list.{kind}", [20 + i % 60 for i in range(500)]
    if kind == "csv":
        path.write_bytes(ROWS.replace(b"ICU", b'"a\nb\nc\nd"') + b",,\n" * 3000)
    elif kind == "parquet":
        pq.write_table(pa.table({"age": ages}), path)
    else:
        with xlsxwriter.Workbook(path) as book:
            book.add_worksheet().write_column(0, 0, ["age", *ages])
    assert load_table(path, ReadOptions(row_limit=limits.RowLimit(500))).frame.age.tolist() == ages
    with pytest.raises(InputError, match="too many rows: the limit is 499"):
        load_table(path, ReadOptions(row_limit=limits.RowLimit(499)))
