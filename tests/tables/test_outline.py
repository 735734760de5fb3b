import xlsxwriter

from graftwise.tables import ReadOptions
from graftwise.tables.outline import outline


def test_text_is_shown_from_its_first_line(tmp_path):
    file = tmp_path / "ward.csv"
    file.write_bytes("Étude de décès\nâge;poids\n61;70,5\n45;81,0\n".encode("cp1252"))
    found = outline(file, ReadOptions(), rows=3)
    assert (found.kind, found.encoding, found.separator) == ("text", "cp1252", ";")
    assert found.rows == ((1, ["Étude de décès"]), (2, ["âge", "poids"]), (3, ["61", "70,5"]))
    assert outline(file, ReadOptions(encoding="utf-8")).rows == ()


def test_sheets_are_listed_even_if_the_chosen_one_is_gone(tmp_path):
    file = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("Cover")
        sheet = book.add_worksheet("Data")
        sheet.write_column(2, 0, ["age", 61, 45])
    found = outline(file, ReadOptions())
    assert (found.sheet, found.rows[:2]) == ("Data", ((3, ["age"]), (4, ["61"])))
    gone = outline(file, ReadOptions(sheet="Old"))
    assert (gone.sheets, gone.sheet, gone.rows) == (("Cover", "Data"), None, ())
