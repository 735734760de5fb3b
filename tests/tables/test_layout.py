import pandas as pd
import pytest

from graftwise.errors import InputError

HEADER = "id,age,sex,inr\n"
ROWS = "P1,54,M,1.2\nP2,61,F,\nP3,47,F,2.5\nP4,70,M,1.1\nP5,38,M,3.2\n"
CLEAN = HEADER + ROWS


@pytest.mark.parametrize(
    "text",
    [
        "Liver study\n\n" + CLEAN,
        "Liver study,,,\n,,,\n" + CLEAN,
        "Liver study, Pusan, 2024\n" + CLEAN,
        "Study:,Liver\nExported:,2024-01-31\nPatients:,5\n\n" + CLEAN,
        "# made by a script, on Monday, at noon, in May\n" + CLEAN,
        "1,2,3,4\n" + CLEAN,
        ",Recipient,,Laboratory\n" + CLEAN,
        "id,Recipient,,inr\n,age,sex,\n" + ROWS,
        HEADER + ",years,,\n" + ROWS,
        HEADER + "Patient,Age in years,Sex at birth,Clotting\n" + ROWS + "\0",
        HEADER + "\n,,,\n" + ROWS + "\n\n",
        CLEAN.replace("P3", HEADER + "P3"),
        CLEAN.replace("P3", "\ufeff" + HEADER + "P3"),
        CLEAN.replace("P3", "Subtotal,115,,1.2\nP3"),
        CLEAN + "Total,270,,8\n",
        CLEAN + "\nMean,54,,2\nSD,12.3,,1.0\nn,5,,4\n",
        CLEAN + ",270,,8\n",
        CLEAN + "\nSource: transplant registry, 2024\n* measured on admission\n",
        CLEAN + "All values were checked twice,,,\n",
        CLEAN + "(5 rows)\n",
        CLEAN + "Exported on,2024-01-31,,\n",
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        "".join(f"{i - 1 if i else ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
        HEADER + "".join(f"{i},{line}\n" for i, line in enumerate(ROWS.splitlines(), 1)),
    ],
)
def test_what_surrounds_a_table_is_skipped_with_a_note(load, text):
    table = load(text, header_row=1 if "\0" in text else None)
    pd.testing.assert_frame_equal(table.frame, load(CLEAN).frame)
    assert table.notes
    assert not any(word in " ".join(table.notes) for word in ("Liver", "Pusan", "270", ".csv"))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + "P6,,,\n",
        CLEAN + "\nP6,70,,\n",
        CLEAN + ",70,,\n",
        CLEAN + "\n,70,,3.2\n",
        CLEAN + "P6,unknown,M,haemolysed\n",
        CLEAN + "P6 (moved abroad),,,\n",
        "name,age,inr\nAnn,54,1.2\nBo,61,1.4\nCy,47,2.5\nDi,70,1.1\nEd,38,3.2\nMax,70,3.2\n",
        "name,age\nAnn Li,54\nBo Yu,61\nCy Wu,47\nDi Ma,70\nEd Ho,38\nMaria de la Cruz,\n",
        "operation,age\nDistal,54\nDistal,61\nWedge,47\nDistal,70\nWedge,38\nTotal,66\n",
        "dialysis,age\nY,54\nY,61\nY,47\nY,70\nY,38\nN,66\n",
        "a,b,c\n0,1,0\n1,0,0\n0,0,1\n0,0,0\n0,0,0\n\n1,1,1\n",
        "inr\n1.2\n1.4\n2.5\n1.1\n3.2\nsample was lost\n",
        "id,inr\nP1,haemolysed\nP2,1.4\nP3,2.5\nP4,1.1\nP5,3.2\nP6,1.0\n",
        "id,inr,alt\nP1,haemolysed,clotted\nP2,1.4,5\nP3,2.5,6\nP4,1.1,7\nP5,3.2,8\nP6,1.0,9\n",
        "id,inr\n#1,1.2\n#2,1.4\n#3,2.5\n#4,1.1\n#5,3.2\n#6,\n",
        "sex,group\nM,A\nF,B\nM,O\nF,A\nM,A\nF,\n",
    ],
)
def test_a_patient_is_never_skipped(load, text):
    assert len(load(text).frame) == 6


def test_rows_are_the_lines_of_the_file(load):
    table = load('Title\n\nid,note,inr\n1,"two\nlines",1.2\n\n2,,1.2.3\n')
    assert list(table.rows) == [4, 7]
    assert [(u.position, u.row) for u in table.records["inr"].unreadable] == [(1, 7)]
    assert table.console_notes == ("Skipped row 1: 'Title'",)


def test_names_are_trimmed_and_made_distinct(load):
    table = load('" a ",a,"b\tc",a_2,,empty\n1,2,3,4,5,\n')
    assert list(table.frame) == ["a", "a_3", "b c", "a_2", "column_5", "empty"]
    assert table.records["empty"].type == "empty"


def test_a_row_of_units_gives_the_units(load):
    assert load("age,bili\n(years),mg/dL\n54,1.2\n").records["bili"].unit == "mg/dL"


def test_header_row_allows_numbers_as_names(load):
    text = "patient,2019,2020\nP1,5,6\n"
    with pytest.raises(InputError, match=r"Row 1 should name the columns.*header_row = N"):
        load(text)
    assert list(load(text, header_row=1).frame) == ["patient", "2019", "2020"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "The table is empty"),
        (HEADER, "no rows of data below the header in row 1"),
        (ROWS, "Row 1 should name the columns"),
        ("1,54,1.2\n2,61,1.4\n", "Row 1 should name the columns"),
        (HEADER + "Patient,Age in years,Sex at birth,Clotting\n" + ROWS, "Rows 1 and 2 both"),
        (CLEAN.replace("2.5", "2,5"), "Line 4 has 5 fields and the header in line 1 has 4"),
        (CLEAN.replace("P2,61", "P2,61,5"), "Line 3 has 5 fields"),
        (CLEAN.replace("47,", ""), "Line 4 has 3 fields"),
        (CLEAN + "P6,5", "Line 7 has 2 fields"),
        ("id,inr\n1,1,2\n2,1,4\n3,2,5\n", "Line 2 has 3 fields"),
        ("age,inr\n54,1,2\n61,1,4\n47,2,5\n", "Line 2 has 3 fields"),
    ],
)
def test_refusals(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_blank_cells_may_be_left_off_every_line(load):
    frame = load("id,age,inr\n1,54\n2,61,1.2\n3,47\n").frame
    assert list(frame["inr"].isna()) == [True, False, True]


def test_blank_rows_are_kept_on_request(load):
    text = "a,b\n1,2\n,\n\n3,4\n,\n"
    assert list(load(text).rows) == [2, 5]
    assert list(load(text, keep_blank_rows=True).rows) == [2, 3, 5]
    assert list(load("a\n\n1\n\n3\n", keep_blank_rows=True).rows) == [2, 3, 4, 5]
