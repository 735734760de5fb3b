import subprocess
import sys

import pandas as pd
import pytest

from graftwise.errors import InputError
from graftwise.tables import ReadOptions, limits, load_table, read_table


def test_read_table_warns_once_of_unreadable_cells(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("bili,inr\n1.5,1\n1.2.3,2\n2,clotted\n3,99\n")
    with pytest.warns(UserWarning) as caught:
        frame = read_table(path, columns={"inr": {"missing": [99]}})
    assert [str(warning.message) for warning in caught] == [
        "2 cells could not be read and were left blank.\n"
        '  bili, row 3: "1.2.3"\n'
        '  inr, row 4: "clotted"\n'
        "Correct them, or list them as missing = [...] under [columns.bili]."
    ]
    assert list(frame.count()) == [3, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seperator": ";"}, 'Did you mean "separator"'),
        ({"columns": {"inr": {"units": "s"}}}, 'Did you mean "unit"'),
        ({"columns": {"INR": {}}}, 'no column "INR". Did you mean "inr"'),
        ({"header_row": 0}, "The first row is 1"),
        ({"header_row": 9}, "past the end"),
        ({"separator": ";;"}, "one character"),
    ],
)
def test_bad_settings(tmp_path, options, message):
    (tmp_path / "t.csv").write_text("inr\n1\n")
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t.csv", **options)


def test_bad_paths(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        load_table(tmp_path / "absent.csv")
    with pytest.raises(InputError, match="is a folder"):
        load_table(tmp_path)


@pytest.mark.parametrize("options", [{"only": ("age",)}, {"skip": ("when",)}])
def test_an_unused_column_cannot_stop_a_run(load, options):
    table = load("age,when\n54,03/04/2020\n61,\n", **options)
    assert table.frame.iloc[0].tolist() == [54, "03/04/2020"]
    assert (table.records["when"].type, table.records["when"].missing) == ("text", 1)


def test_text_is_as_written(load):
    ids = ["007", "7", "1234567890123456789", "NA", "", "1.50"]
    assert list(load("id,x\n" + "".join(f"{i},1\n" for i in ids)).text("id")) == ids


def test_a_frame_keeps_every_row_and_is_not_changed():
    frame = pd.DataFrame({0: ["<5", None, "Total"], "id": [2**62 + 1, 2**62, 2**62 + 2]})
    frame.index = [5, 5, 1]
    before = frame.copy()
    table = load_table(frame, ReadOptions(missing=("total",)))
    assert frame.equals(before) and list(table.frame) == ["0", "id"]
    assert list(table.frame.index) == [0, 1, 2] and table.records["0"].missing == 2
    assert table.text("id")[0] == table.frame["id"][0] == str(2**62 + 1)


def test_limits(load, monkeypatch):
    with pytest.raises(InputError, match="20,001 columns, and the limit is 20,000"):
        load("a," * 20_000 + "a\n")
    monkeypatch.setattr(limits, "CELLS", 100)
    with pytest.raises(InputError, match="cells, and the limit is 100"):
        load("a,b,c\n" * 60)
    monkeypatch.setattr(limits, "BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        load("a,b,c\n" * 60)


def test_importing_loads_no_file_library():
    code = "import sys, graftwise.tables; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "graftwise.tables" in loaded.split()
    assert not {"python_calamine", "pyreadstat"} & set(loaded.split())


def test_an_error_says_which_file_row_and_setting(tmp_path):
    (path := tmp_path / "t.csv").write_text("id,inr\n1,1.5\n2,1,7\n3,2\n")
    with pytest.raises(InputError) as caught:
        load_table(path)
    error = caught.value
    assert (error.file, error.row, error.setting.key) == (str(path), 3, "data.header_row")
