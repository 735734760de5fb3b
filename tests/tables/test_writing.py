import csv
import io

import pandas as pd
import pytest

from graftwise.errors import InputError
from graftwise.tables import read_table, write_csv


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


def test_an_unwritable_place_is_named(tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        write_csv(pd.DataFrame({"a": [1]}), tmp_path / "absent" / "t.csv")
