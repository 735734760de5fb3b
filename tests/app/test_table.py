import html
import io
import re

import pytest
import xlsxwriter

from graftwise import Study, read_table

TABLE = b"age,died\n61,1\n45,0\n52,0\n"
AMBIGUOUS = b"age;platelets\n61;1.100\n45;2.300\n52;9.125\n"


def start(served, name, content):
    served.post("/studies", files={"files": (name, content)})
    study = served.workspace.studies()[0]
    return study, f"{study.url}/table"


def error_at(answer, field):
    found = re.search(rf'id="{field}-error">([^<]*)', answer.text)
    return html.unescape(found[1]) if found else ""


def cells(answer):
    body = answer.text.partition('id="first-rows"')[2].partition("</table>")[0]
    return [html.unescape(own) for own in re.findall(r"<td[^>]*>([^<]+)</td>", body)]


def workbook():
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name, ages in (("2023", [61, 45, 52]), ("2024", [70, 71, 72])):
            sheet = book.add_worksheet(name)
            sheet.write_column(0, 0, ["age", *ages])
            sheet.write_column(0, 1, ["died", 1, 0, 0])
        sheet.set_row(2, options={"hidden": True})
    return content.getvalue()


def test_an_ambiguous_number_is_asked_about_beside_its_field(served):
    study, address = start(served, "a.csv", AMBIGUOUS)
    assert "could be 1.1 or 1100" in error_at(served.get(address), "decimal")
    answer = served.post(address, {"decimal": ","})
    assert cells(answer) == ["61", "1100", "45", "2300", "52", "9125"]
    assert study.content()["data"] == {"file": "data/a.csv", "decimal": ","}


def test_a_wrong_encoding_is_kept_and_explained(served):
    study, address = start(served, "a.csv", "age,city\n61,Łódź\n45,Łódź\n".encode("cp1250"))
    answer = served.post(address, {"encoding": "utf-8"})
    assert (answer.status_code, study.content()["data"]["encoding"]) == (200, "utf-8")
    assert "not in the encoding" in error_at(answer, "encoding")
    assert "Łódź" in cells(served.post(address, {"encoding": "cp1250"}))


@pytest.mark.parametrize(
    "field, typed",
    [("header_row", "two"), ("header_row", "0"), ("time_zone", "Mars"), ("missing", "9,99")],
)
def test_a_bad_value_is_shown_again_and_not_saved(served, field, typed):
    study, address = start(served, "a.csv", TABLE)
    answer = served.post(address, {field: typed, "continue": "yes"})
    assert answer.status_code == 422 and error_at(answer, field)
    assert f'value="{typed}"' in answer.text
    assert study.content()["data"] == {"file": "data/a.csv"}


def test_words_for_a_blank(served):
    study, address = start(served, "a.csv", TABLE)
    answer = served.post(address, {"missing": '61, not done; "-9,9";'})
    assert study.content()["data"]["missing"] == ["61", "not done", "-9,9"]
    assert "61" not in cells(answer)
    assert 'value="61; not done; "-9,9""' in html.unescape(answer.text)


def test_an_old_tab_changes_only_what_was_changed_in_it(served):
    study, address = start(served, "a.csv", TABLE)
    served.post(address, {"decimal": "."})
    served.post(address, {"decimal": "", "was:decimal": '[""]', "header_row": "1"})
    assert study.content()["data"] == {"file": "data/a.csv", "decimal": ".", "header_row": 1}


def test_a_dictionary_is_added_and_removed(served):
    study, address = start(served, "a.csv", TABLE)
    wrong = {"dictionary": ("codes.csv", b"variable,label\nother,Other\n")}
    assert error_at(served.post(f"{address}/dictionary", files=wrong), "dictionary")
    right = {"dictionary": ("codes.csv", b"variable,label\nage,Age at listing\n")}
    assert "Age at listing" in served.post(f"{address}/dictionary", files=right).text
    assert "Age at listing" not in served.post(f"{address}/dictionary", {"remove": "yes"}).text
    assert "dictionary" not in study.content()["data"]


def test_a_newer_table_leaves_earlier_runs_whole(served, patients):
    frame = patients()
    study, address = start(served, "export.csv", frame.to_csv(index=False).encode())
    quick = {"models": {"run": ["logistic"], "deliver": "logistic"}}
    quick["validation"] = {"folds": 2, "repeats": 1}
    run = Study(study.file, "died", settings=quick).run(jobs=1).save(study.path / "run-1")
    newer = {"file": ("export.csv", frame.head(50).to_csv(index=False).encode())}
    answer = served.post(f"{address}/file", files=newer)
    assert "50 rows" in answer.text
    assert len(Study(run / "study.toml").check().table.frame) == len(frame)
    earlier = re.search(r'name="earlier" value="(\w+)"', answer.text)[1]
    assert f"{len(frame):,} rows" in served.post(f"{address}/file", {"earlier": earlier}).text


def test_real_patients_cannot_take_an_examples_label(served, patients):
    study = served.add_study(patients(), data={"simulated": True})
    answer = served.post(f"{study.url}/table/file", files={"file": ("a.csv", TABLE)})
    assert "Start a new study" in error_at(answer, "file")


@pytest.mark.parametrize("name", ["ktas_triage.csv", "electric.sav", "tongji_covid_test_110.xlsx"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_real_files_show_as_the_library_reads_them(served, shared, name):
    file = shared / "data/as_saved" / name
    _, address = start(served, name, file.read_bytes())
    rows, columns = read_table(file).shape
    assert f"{rows:,} rows</b> and <b>{columns} columns" in served.get(f"{address}/read").text


def test_in_a_browser(served, tab, settled, accessible):
    file = {"name": "<img src=x>.xlsx", "mimeType": "text/plain", "buffer": workbook()}
    tab.get_by_label("Drop your table here").set_input_files(file)
    tab.get_by_role("cell", name="61").wait_for()
    tab.get_by_label("Sheet").focus()
    tab.keyboard.press("End")
    tab.get_by_role("cell", name="71").wait_for()
    assert tab.evaluate("document.activeElement.id") == "sheet"
    accessible(tab)
    tab.get_by_role("button", name="Leave them out").click()
    tab.get_by_text("2 rows", exact=True).wait_for()
    (study,) = served.workspace.studies()
    assert study.content()["data"] | {"file": ""} == {
        "file": "",
        "sheet": "2024",
        "hidden_rows": "skip",
    }
    page = b"<script>alert(1)</script>,died\n<img src=x onerror=alert(1)>,1\nb,0\n"
    tab.get_by_label("Drop the new file here").set_input_files(file | {"buffer": page})
    tab.get_by_role("cell", name="<img src=x onerror=alert(1)>").wait_for()
    tab.set_viewport_size({"width": 390, "height": 800})
    accessible(tab)
    tab.get_by_role("button", name="Continue").click()
    tab.wait_for_url("**/outcome")
