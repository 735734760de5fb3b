import numpy as np
import pandas as pd
import pyreadstat
import pytest

from graftwise.errors import InputError
from graftwise.tables import load_table, read_table


@pytest.fixture
def sav(tmp_path):
    frame = pd.DataFrame(
        {"grade": [2, 1, 9], "pain": [0, 4, 10], "inr": [1.5, 99, -1]}, dtype=float
    )
    labels = {
        "grade": {1: "None", 2: "Mild", 9: "Refused"},
        "pain": {0: "No pain", 10: "Worst"},
        "inr": {-1: "Not done"},
    }
    pyreadstat.write_sav(
        frame,
        tmp_path / "t.sav",
        column_labels={"grade": "Ascites"},
        variable_value_labels=labels,
        missing_ranges={"grade": [9], "inr": [99]},
    )
    return tmp_path / "t.sav"


def test_labels_and_declared_missing_values(sav):
    table = load_table(sav)
    assert list(table.frame["grade"].cat.categories) == ["None", "Mild"]
    assert list(table.frame["grade"].cat.codes) == [1, 0, -1]
    assert list(table.frame["pain"]) == [0, 4, 10]
    assert (table.records["inr"].type, table.records["inr"].missing) == ("number", 2)
    assert table.records["grade"].label == "Ascites"


@pytest.mark.parametrize(
    ("options", "first"),
    [({"type": "number"}, 2), ({"levels": [1, 2]}, "2"), ({"levels": ["none", "mild"]}, "mild")],
)
def test_a_labelled_column_can_be_asked_for_by_code_or_label(sav, options, first):
    assert read_table(sav, columns={"grade": options})["grade"][0] == first


@pytest.mark.parametrize("suffix", ["dta", "parquet", "xpt"])
def test_other_formats(tmp_path, suffix):
    frame = pd.DataFrame({"inr": [1.2, np.nan], "crp": ["<5", "12"], "sex": ["M", "F"]})
    path = tmp_path / f"t.{suffix}"
    if suffix == "xpt":
        pyreadstat.write_xport(frame, path)
    elif suffix == "dta":
        frame.astype({"inr": np.float32}).to_stata(path, write_index=False)
    else:
        frame.astype({"inr": np.float32}).to_parquet(path)
    found = read_table(path)
    assert found.iloc[0].tolist() == [1.2, 4.9, "male"] and np.isnan(found["inr"][1])


def test_parquet_keeps_a_long_identifier_beside_a_blank(tmp_path):
    pd.DataFrame({"id": pd.array([2**62 + 1, None])}).to_parquet(tmp_path / "t.parquet")
    assert list(load_table(tmp_path / "t.parquet").text("id")) == [str(2**62 + 1), ""]


@pytest.mark.parametrize("suffix", ["sav", "dta", "sas7bdat", "parquet"])
def test_a_damaged_file_is_refused(load, suffix):
    with pytest.raises(InputError, match="file cannot be read"):
        load(b"nonsense" * 50, name=f"t.{suffix}")
