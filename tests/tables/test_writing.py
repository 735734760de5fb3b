import codecs
import csv
import io

import pandas as pd
import pytest

from graftwise.errors import InputError
from graftwise.tables import load_table, read_table, write_csv, write_parquet


def test_formulas_are_defused_and_numbers_are_not():
    texts = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1"]
    frame = pd.DataFrame({"=a": [*texts, "-3.5", "x\r=1", None], "n": -1.5})
    frame["c"] = frame["=a"].astype("category")
    file = io.StringIO()
    write_csv(frame, file)
    header, *rows = csv.reader(io.StringIO(file.getvalue(), newline=""))
    safe = [f"'{text}" for text in texts] + ["-3.5", "x\n=1", ""]
    assert (header, rows) == (["'=a", "n", "c"], [[text, "-1.5", text] for text in safe])
    assert frame["=a"][0] == "=1+1"


def test_a_written_file_reads_back(tmp_path):
    frame = pd.DataFrame({"rh": ["+", "-"], "centre": ["Köln", "부산"], "excess": [-2.5, 1.0]})
    write_csv(frame, tmp_path / "t.csv")
    assert read_table(tmp_path / "t.csv").to_dict("list") == frame.to_dict("list")


def test_a_file_tells_excel_that_it_is_utf8_and_a_stream_does_not(tmp_path):
    frame, stream = pd.DataFrame({"band, µmol/L": ["≥ 20"], "n": [3]}), io.StringIO()
    for target in (tmp_path / "t.csv", tmp_path / "t.csv.gz", stream):
        write_csv(frame, target)
    assert stream.getvalue() == '"band, µmol/L",n\n≥ 20,3\n'
    assert (tmp_path / "t.csv").read_bytes() == codecs.BOM_UTF8 + stream.getvalue().encode()
    for name in ("t.csv", "t.csv.gz"):
        assert list(read_table(tmp_path / name)) == list(pd.read_csv(tmp_path / name)) == [*frame]


def test_an_unwritable_place_is_named(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        write_csv(pd.DataFrame({"a": [1]}), tmp_path / "absent" / "t.csv")


def test_a_frame_kept_as_parquet_reads_as_the_frame_does(tmp_path):
    frame = pd.DataFrame(
        {
            "grade": pd.Categorical(["mild", "severe", None], ["severe", "mild"], ordered=True),
            "centre": pd.Categorical([3, 1, 2]),
            "single": pd.array([0.7, 1.2, None], dtype="Float32"),
            "mixed": [1.5, "<5", None],
            "yes": [True, None, False],
            "wait": pd.to_timedelta([1, 2, None], unit="D"),
            "seen": pd.to_datetime(["2020-03-04", None, "2020-01-02"]),
            7: ["=1+1", "-", "+"],
        },
        index=pd.Index(["a1", "a1", "b2"], name="patient"),
    )
    write_parquet(frame, tmp_path / "t.parquet")
    found = load_table(frame).frame
    pd.testing.assert_frame_equal(load_table(tmp_path / "t.parquet").frame, found)
    assert found.single[0] == 0.7 and found.columns[0] == "patient" and found.grade.cat.ordered


@pytest.mark.parametrize("word", ["plain", 'a "quoted", word', "=1+1"])
def test_a_long_table_is_written_as_a_short_one_is(word):
    short = pd.DataFrame(
        {
            "number": [3.0, 0.1 + 0.2, None, 1e-7, 1e22],
            "whole": [1, -2, 3, 4, 5],
            "text": ["<5", None, "-1.5", "", word],
            "time": pd.to_datetime(["2024-01-31 14:30", None, *["2024-02-01 00:00"] * 3]),
            "day": pd.to_datetime(["2024-01-31"] * 5),
        }
    )
    few, many = io.StringIO(), io.StringIO()
    write_csv(short, few)
    write_csv(pd.concat([short] * 2000), many)
    header, *rows = few.getvalue().splitlines()
    assert many.getvalue().splitlines() == [header, *rows * 2000]
