"""Words and labels that stand for a blank, and their look-alikes that are real levels."""

import pandas as pd
import pyreadstat
import pytest

from graftwise.tables import ReadOptions, load_table, read_column


@pytest.mark.parametrize(
    ("cells", "kept"),
    [
        ("M F NASK NI UNK ASKU", "M F"),
        ("yes no NI", "yes no"),
        ("A B AB NI MSK NASK", "A B AB"),
        ("1.2 3.4 NI INV", "1.2 3.4"),
        ("ENG SCO WAL NI UNK", "ENG SCO WAL NI"),
        ("no NI INV", "no NI INV"),
        ("accepted refused", "accepted refused"),
    ],
)
def test_redcap_codes_are_blank_only_in_company_that_shows_it(cells, kept):
    cells = pd.Series(cells.split() * 3)
    column, record = read_column(cells)
    assert list(column.notna()) == list(cells.isin(kept.split())) and not record.unreadable


def test_ni_is_blank_if_another_column_has_redcap_codes_unless_it_is_a_declared_level():
    frame = pd.DataFrame({"group": ["A", "B", "NI"] * 3, "sex": ["M", "F", "NASK"] * 3})
    assert load_table(frame).records["group"].missing == 3
    declared = ReadOptions(columns={"group": {"levels": ["A", "B", "NI"]}})
    assert load_table(frame, declared).frame["group"].notna().all()


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
@pytest.mark.parametrize(
    ("labels", "blank"),
    [
        ({3: "Don’t know"}, True),
        ({3: "3 = Refused / not sure"}, True),
        ({3: "Weiß nicht"}, True),
        ({3: "응답 거부"}, True),
        ({1: "Yes", 2: "No", 3: "Refused"}, True),
        ({1: "Accepted", 2: "Withdrawn", 3: "Refused"}, False),
        ({3: "Three or more"}, False),
    ],
)
def test_a_number_labelled_as_no_answer_is_blank(tmp_path, write, labels, blank):
    path = tmp_path / f"t.{write.__name__[-3:]}"
    write(pd.DataFrame({"x": [1, 2, 3]}), str(path), variable_value_labels={"x": labels})
    table = load_table(path)
    assert list(table.frame["x"].isna()) == [False, False, blank]
    assert table.records["x"].missing_codes == (("3",) if blank else ())


def test_real_exports(shared):
    table = load_table(shared / "faults/labelled_missing.sav")
    assert table.frame["meld"].max() <= 40 and table.frame["cit"].max() < 9999
    sex = load_table(shared / "faults/redcap_codes.csv").frame["sex"]
    assert list(sex.cat.categories) == ["female", "male"] and sex.isna().sum() == 3
