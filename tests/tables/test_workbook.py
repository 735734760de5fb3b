import gzip
import io
import zipfile
from datetime import datetime

import pytest
import xlsxwriter

from graftwise.errors import InputError
from graftwise.tables import limits

DATA = [["id", "inr"], *([i, 1 + i / 8] for i in range(1, 9))]


def xlsx(sheets, finish=lambda book, sheet: None):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"default_date_format": "dd/mm/yy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
        finish(book, sheet)
    return file.getvalue()


def archive(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as opened:
        for name, content in members.items():
            opened.writestr(name, content)
    return file.getvalue()


def ods(rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    content = (
        f"<office:document-content {spaces}><office:body><office:spreadsheet>"
        f'<table:table table:name="S">{rows}</table:table>'
        "</office:spreadsheet></office:body></office:document-content>"
    )
    mimetype = "application/vnd.oasis.opendocument.spreadsheet"
    return archive({"mimetype": mimetype, "META-INF/manifest.xml": "<m/>", "content.xml": content})


def ods_row(*cells, extra=""):
    return f"<table:table-row {extra}>{''.join(cells)}</table:table-row>"


def ods_cell(text, extra=""):
    opening = f'<table:table-cell office:value-type="string" {extra}>'
    return f"{opening}<text:p>{text}</text:p></table:table-cell>"


def test_cells_keep_their_kind_and_sheet_row(load):
    rows = [[], [None, "Title"], [None, "inr", "when", "died"]]
    rows += [[None, 1.234, datetime(2020, 4, 3), True], [None, "<0,5", "25/04/2020", False]]
    table = load(xlsx({"S": rows}), name="misnamed.csv", decimal=",")
    assert table.frame.to_dict("list") == {
        "inr": [1.234, 0.49],
        "when": [datetime(2020, 4, 3), datetime(2020, 4, 25)],
        "died": ["yes", "no"],
    }
    assert list(table.rows) == [4, 5]


def test_the_sheet_with_data_is_chosen_unless_one_is_named(load):
    content = xlsx({"Read me": [["About"], ["Liver study"]], "Mr Kim": DATA, "Old": DATA[:3]})
    table = load(content)
    assert (len(table.frame), table.notes) == (8, ("Sheet 2 of 3 was read.",))
    assert '"Mr Kim"' in table.console_notes[0]
    assert len(load(content, sheet="Old").frame) == len(load(content, sheet=3).frame) == 2
    with pytest.raises(InputError, match=r'no sheet "Olt"\. Did you mean "Old"'):
        load(content, sheet="Olt")


def test_merged_cells_are_filled_down_and_other_blanks_are_not(load):
    rows = [["id", "inr"], [None, 1.5], [None, 2.5], [None, 3.5]]
    content = xlsx({"S": rows}, lambda book, sheet: sheet.merge_range("A2:A3", "007"))
    assert list(load(content).text("id")) == ["007", "007", ""]


def test_ods_with_merged_cells(load):
    content = ods(
        ods_row(ods_cell("id"), ods_cell("inr"))
        + ods_row(ods_cell("7", 'table:number-rows-spanned="2"'), ods_cell("1.5"))
        + ods_row("<table:covered-table-cell/>", ods_cell("2.5"))
    )
    assert load(content).frame.to_dict("list") == {"id": [7, 7], "inr": [1.5, 2.5]}


def test_a_stray_cell_is_refused_before_the_sheet_is_loaded(load):
    content = xlsx({"S": DATA}, lambda book, sheet: sheet.write("XFD1048576", "x"))
    with pytest.raises(InputError, match="reaches row 1,048,576 and column 16,384"):
        load(content)
    cell = ods_cell("1", 'table:number-columns-repeated="16000"')
    with pytest.raises(InputError, match="past the limit"):
        load(ods(ods_row(cell, extra='table:number-rows-repeated="1000000"')))


def test_far_formatting_is_no_stray_cell(load):
    def colour(book, sheet):
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))

    assert len(load(xlsx({"S": DATA}, colour)).frame) == 8


def test_expansion_is_limited(load, monkeypatch):
    monkeypatch.setattr(limits, "FREE_BYTES", 10**6)
    padding = b"0" * 5 * 10**6
    for content in (gzip.compress(padding), archive({"xl/workbook.xml": padding})):
        with pytest.raises(InputError, match="unpacks to more than"):
            load(content)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (xlsx({"S": DATA})[:900], "cannot be read as a workbook"),
        (b"\xd0\xcf\x11\xe0" + b"\0" * 600, "cannot be read as a workbook"),
        (archive({"table.csv": "a\n1\n"}), "zip archive"),
        (gzip.compress(b"a,b\n1,2\n")[:-6], "cut short"),
        (xlsx({"S": []}), "The table is empty"),
    ],
    ids=["cut xlsx", "bad xls", "zip", "cut gzip", "empty"],
)
def test_damaged_files(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content)


def test_a_formula_without_a_result_is_noted(load):
    content = xlsx({"S": DATA}, lambda book, sheet: sheet.write_formula("B2", "=1+1", None, ""))
    table = load(content)
    assert table.records["inr"].missing == 1
    assert table.notes[0].startswith("1 formula had no saved result")
