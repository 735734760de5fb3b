"""Cells are read as their user sees them, whatever the file stores."""

import io
import re
import zipfile
from datetime import date, datetime
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from graftwise import read_table
from graftwise.errors import InputError
from graftwise.tables import ReadOptions, appearance, load_table

FAT, COLD = [30, 7, 12.5, 60], [8.5, 26.5, 4.25, 11]
TYPED = "id,fat,cold\n1,30%,8:30\n2,7%,26:30\n3,12.5 %,04:15\n4,60%,11:00:00\n"
ANSWERED = {"hidden_rows": "read", "struck_rows": "read"}


def workbook(columns, finish=lambda book, sheet: None, **settings):
    """`columns` maps a name to its values and their format, or a format for each."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, settings) as book:
        book.add_worksheet("Cover").write(0, 0, "Registry")
        sheet = book.add_worksheet("Data")
        for place, (name, (values, shown)) in enumerate(columns.items(), 1):
            sheet.write(1, place, name)
            for row, value in enumerate(values):
                own = shown[row] if isinstance(shown, list) else shown
                sheet.write(row + 2, place, value, book.add_format({"num_format": own or 0}))
        finish(book, sheet)
    return file.getvalue()


def rewritten(content, change):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            text = old.read(name).decode()
            new.writestr(name, change(text) if "worksheets/" in name else text)
    return file.getvalue()


def marked_xlsx():
    def finish(book, sheet):
        sheet.set_row(4, options={"hidden": True})
        sheet.write(5, 1, 4, book.add_format({"font_strikeout": True}))
        sheet.write_formula(2, 2, "=3/10", book.add_format({"num_format": 9}), 0.3)

    fat, cold = [v / 100 for v in FAT], [v / 24 for v in COLD]
    columns = {"id": ([1, 2, 3, 4], None), "fat": (fat, "0%"), "cold": (cold, "h:mm")}
    return workbook(columns, finish)


def marked_ods():
    def cell(kind, attributes, text=""):
        return (
            f'<table:table-cell office:value-type="{kind}" {attributes}>{text}</table:table-cell>'
        )

    names = "".join(cell("string", "", f"<text:p>{n}</text:p>") for n in ("id", "fat", "cold"))
    rows = ["<table:table-row><table:table-cell/></table:table-row>"]
    rows.append(f"<table:table-row>{names}</table:table-row>")
    for number, (fat, cold) in enumerate(zip(FAT, COLD, strict=True), 1):
        rows += [
            "<table:table-row" + ' table:visibility="filter"' * (number == 3) + ">",
            cell("float", f'office:value="{number}"' + ' table:style-name="ce1"' * (number == 4)),
            cell("percentage", f'office:value="{fat / 100}"'),
            cell("time", f'office:time-value="PT{int(cold):02}H{int(cold % 1 * 60):02}M00S"'),
            "</table:table-row>",
        ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style")
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<m/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:automatic-styles><style:style style:name="'
            'ce1"><style:text-properties style:text-line-through-style="solid"/></style:style>'
            "</office:automatic-styles><office:body><office:spreadsheet><table:table table:name="
            f'"S">{"".join(rows)}</table:table></office:spreadsheet></office:body>'
            "</office:document-content>",
        )
    return file.getvalue()


WORKBOOKS = {
    "xlsx": marked_xlsx,
    "xlsx with prefixes": lambda: rewritten(
        marked_xlsx(),
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    ),
    "xlsx without places": lambda: rewritten(
        marked_xlsx(), lambda xml: re.sub(r'<c r="\w+"', "<c", xml)
    ),
    "xls": Path(__file__).with_name("formats.xls").read_bytes,  # the same sheet, written by xlwt
    "ods": marked_ods,
}


@pytest.fixture(params=WORKBOOKS)
def book(request, monkeypatch):
    monkeypatch.setattr(appearance, "_CHUNK", 150)
    return WORKBOOKS[request.param]()


def test_a_workbook_gives_what_its_csv_does(load, book):
    for table in (load(TYPED), load(book, **ANSWERED)):
        assert table.frame.to_dict("list") == {"id": [1, 2, 3, 4], "fat": FAT, "cold": COLD}
        assert [record.unit for record in table.records.values()] == [None, "%", "hours"]


def test_hidden_and_struck_rows_are_questions(load, book):
    with pytest.raises(InputError) as caught:
        load(book)
    struck, hidden = caught.value.questions
    assert hidden.evidence.endswith("row 5.") and struck.evidence.endswith("row 6.")
    kept = {}
    for first in struck.answers:
        for second in hidden.answers:
            content = {}
            first.write_to(content), second.write_to(content)
            table = load(book, **content["data"])
            assert table.rows.tolist() == (table.frame["id"] + 2).tolist()
            kept[tuple(content["data"].values())] = table.frame["id"].tolist()
    assert kept == {
        ("read", "read"): [1, 2, 3, 4],
        ("read", "skip"): [1, 2, 4],
        ("skip", "read"): [1, 2, 3],
        ("skip", "skip"): [1, 2],
    }


def test_hidden_rows_without_a_patient_are_no_question(load):
    def finish(book, sheet):
        sheet.write(0, 1, "Exported on Monday")
        for row in (0, 4, 30):
            sheet.set_row(row, options={"hidden": True})

    content = workbook({"id": ([1, 2, "", 4], None), "x": ([5, 6, "", 8], None)}, finish)
    assert len(load(content, keep_blank_rows=True).frame) == 4


@pytest.mark.parametrize(
    ("shown", "stored", "read"),
    [
        ("0.000%", 0.12345, 12.345),  # never twelve thousand, whatever the decimal mark
        ("[Red]0.0\\ %;-0%", -0.5, -50),
        ('0"%"', 30, 30),
        ("0\\%", 30, 30),
        ('0.0" hours"', 8.5, 8.5),
        ("[h]:mm", 2.5, 60),
        ("[mm]:ss", 0.25, 6),
        ("[$-F400]hh:mm:ss", 0.25, 6),
        ("h:mm", -0.25, -6),
        ("h:mm", 43800.5, datetime(2019, 12, 1, 12)),
        ("dd/mm/yyyy hh:mm", 200.5, datetime(1900, 7, 18, 12)),
        ("h:mm AM/PM", 0.75, "06:00:00 PM"),
    ],
)
def test_a_number_format(load, shown, stored, read):
    content = workbook({"id": ([1, 2], None), "x": ([stored] * 2, shown)})
    assert load(content, decimal=",").frame["x"].tolist() == [read] * 2


@pytest.mark.parametrize("shown", ["0%", "h:mm"])
def test_a_cell_that_has_lost_its_format_is_listed(load, shown):
    values = [0.3, 0.4, 0.5, 0.35, 0.45]
    record = load(workbook({"x": (values, [shown] * 4 + [None])})).records["x"]
    assert [cell.text for cell in record.unreadable] == ["0.45"]


def test_bare_numbers_on_the_same_scale_stay(read):
    assert read(["30%", "20%", "10%", "25", "1", "0"])[0] == [30, 20, 10, 25, 1, 0]
    assert read(["8:30", "6:00", "12:15", "7.5"])[0] == [8.5, 6, 12.25, 7.5]


@pytest.mark.parametrize(
    ("cells", "name", "options", "values", "unit"),
    [
        (["0:45", "10:06", "1 day, 2:30:00"], "x", {}, [0.75, 10.1, 26.5], "hours"),
        (["0 days 08:30:00", "8:30 h"], "x", {}, [8.5, 8.5], "hours"),
        (["12:30", "0:45"], "clamp (mm:ss)", {}, [12.5, 0.75], "min"),
        (["00:45:00", "02:00:30"], "warm_min", {}, [45, 120.5], "min"),
        (
            ["1:40"],
            "x",
            {"type": "number", "expected_unit": "hours"},
            [pytest.approx(5 / 3)],
            "hours",
        ),
        (["12:30", "3:45"], "clamp (min)", {}, ["12:30", "3:45"], None),  # of hours, or of minutes?
        (["1:20", "1:40", "1:20"], "x", {}, ["1:20", "1:40", "1:20"], None),
        (["02:01", "24:02", "03:01"], "x", {}, ["02:01", "24:02", "03:01"], None),  # HLA
        (["1:16", "1:32", "1:128"], "x", {}, ["1:16", "1:32", "1:128"], None),
    ],
)
def test_durations_as_text(read, cells, name, options, values, unit):
    found, record = read(cells, name, **options)
    assert (found, record.unit) == (values, unit)


def test_dates_of_which_only_some_have_a_format(load):
    days = [43800, 43900, 43936, 43910, 43950, 43997, 43801, 43802, 43803, 43804, 43805, 43806]
    shown = [None, None, "dd/mm/yy"] * 4
    counts = [900, 45000, 43936, 120_000, 7000, 52_000] * 2
    table = load(workbook({"a": (days, shown), "b": (counts, [None, None, 14] + [None] * 9)}))
    assert (table.frame["a"] - pd.Timestamp("2019-12-01")).dt.days.tolist() == [
        day - 43800 for day in days
    ]
    assert table.records["b"].type == "number"


def test_an_impossible_date_in_a_workbook(load):
    table = load(workbook({"x": ([43800, 43900, 43950, 43951, 43952, 99_999_999, -5], 14)}))
    assert table.records["x"].type == "date"
    assert [cell.row for cell in table.records["x"].unreadable] == [8, 9]
    with pytest.raises(InputError, match="far too large"):
        load(workbook({"x": ([0.5, 1e20], "[h]:mm")}))


def labelled(tmp_path, suffix, shown, values):
    write = getattr(pyreadstat, "write_" + {"xpt": "xport"}.get(suffix, suffix))
    write(
        pd.DataFrame({"x": values}), path := tmp_path / f"t.{suffix}", variable_format={"x": shown}
    )
    return load_table(path)


SINCE_1960 = (date(2020, 4, 1) - date(1960, 1, 1)).days
SINCE_1582 = (date(2020, 4, 1) - date(1582, 10, 14)).days


@pytest.mark.parametrize(
    ("suffix", "shown", "stored"),
    [
        ("dta", "%tdDD/NN/CCYY", SINCE_1960),
        ("dta", "%-td", SINCE_1960),
        ("dta", "%tcDDmonCCYY_HH:MM", SINCE_1960 * 86_400_000),
        ("dta", "%tcHH:MM", SINCE_1960 * 86_400_000),
        ("dta", "%tm", 60 * 12 + 3),
        ("dta", "%tq", 60 * 4 + 1),
        ("dta", "%tw", 60 * 52 + 13),
        ("xpt", "MONYY7.", SINCE_1960),
        ("xpt", "WORDDATE18.", SINCE_1960),
        ("xpt", "E8601DA10.", SINCE_1960),
        ("xpt", "DTDATE9.", SINCE_1960 * 86_400),
        ("sav", "MOYR8", SINCE_1582 * 86_400),
        ("sav", "DATETIME20", SINCE_1582 * 86_400),
    ],
)
def test_a_statistical_programs_dates(tmp_path, suffix, shown, stored):
    table = labelled(tmp_path, suffix, shown, [float(stored), 1e30, None])
    assert table.frame["x"].dropna().tolist() == [datetime(2020, 4, 1)]
    assert [cell.row for cell in table.records["x"].unreadable] == [2]


@pytest.mark.parametrize(
    ("suffix", "shown", "stored", "unit"),
    [
        ("sav", "TIME8", 95_400, "hours"),
        ("sav", "DTIME11", 95_400, "hours"),
        ("xpt", "HHMM5.", 95_400, "hours"),
        ("dta", "%tcHH:MM:SS", 95_400_000, "hours"),
        ("sav", "PCT5.1", 26.5, "%"),
        ("xpt", "PERCENT8.1", 0.265, "%"),
        ("xpt", "DAYSF8.", 26.5, None),
        ("dta", "%9.0g", 26.5, None),
    ],
)
def test_a_statistical_programs_durations_and_percentages(tmp_path, suffix, shown, stored, unit):
    table = labelled(tmp_path, suffix, shown, [float(stored), None])
    assert (table.frame["x"].dropna().tolist(), table.records["x"].unit) == ([26.5], unit)


@pytest.mark.parametrize("units", ["-,-,-,-", ",–,[-],", "[-],[-],Jahre,[-]", "-,-,years,mg/dL"])
def test_a_row_of_units_may_have_dashes(load, units):
    table = load(f"id,sex,age,bili\n{units}\nA1,M,50,1.2\nA2,F,61,3.4\nA3,F,47,0.8\n")
    assert table.frame["age"].tolist() == [50, 61, 47]
    assert table.notes == ("1 row of units was skipped.",)


def test_a_patient_with_only_dashes_for_results_stays(load):
    assert len(load("id,age,bili\nA1,-,-\nA2,61,3.4\nA3,47,0.8\n").frame) == 3


def test_a_western_header(load):
    text = "age,Creatinine (µmol/L)\n" + "40,70\n" * 30
    assert list(load(text.encode("cp1252")).frame) == ["age", "Creatinine (µmol/L)"]


def test_read_table_stops_for_a_question(tmp_path):
    (path := tmp_path / "t.xlsx").write_bytes(marked_xlsx())
    with pytest.raises(InputError, match='hidden_rows = "skip"'):
        read_table(path, struck_rows="read")
    assert len(load_table(path, ReadOptions(ask_later=True)).questions) == 2
