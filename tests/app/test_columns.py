import html
import re

import numpy as np
import pandas as pd
import pytest

from graftwise.api.study import Study
from graftwise.app import readings
from graftwise.app.forms import MOST_FIELDS
from graftwise.app.keys import key_for
from graftwise.app.screens.columns.view import PAGE

RNG = np.random.default_rng(3)
DIED = (RNG.random(300) < 0.3).astype(int)
ODD = '<img src=x onerror=alert(1)> "é".1'
FRAME = pd.DataFrame(
    {
        "bili": np.exp(RNG.normal(3.6, 0.7, 300)).round(),
        "weight": RNG.normal(75, 12, 300).round(1),
        "sodium": np.where(np.arange(300) % 30, RNG.normal(138, 4, 300).round(), 999),
        "grade": RNG.choice([0, 0.5, 1], 300),
        "cause": np.where(DIED, RNG.choice(["sepsis", "bleed"], 300), "alive"),
        ODD: RNG.choice(["<b>", "b&c", None], 300),
        "drain": RNG.normal(400, 90, 300).round(),
        "died": DIED,
    }
)
OUTCOME = {"column": "died"}


@pytest.fixture
def study(served):
    derived = {"per_kg": "drain / weight"}
    return served.add_study(FRAME, outcome=OUTCOME, derived=derived, use={"moment": "At listing"})


def fields_of(text):
    """What a browser would send of a page's form, untouched."""
    fields = {}
    for tag in re.findall(r"<input [^>]*>", text):
        own = {
            k: html.unescape(v[1:-1]) for k, v in re.findall(r"""(\w+)=("[^"]*"|'[^']*')""", tag)
        }
        is_off = own.get("type") in ("checkbox", "radio") and " checked" not in tag
        if "name" in own and not is_off:
            fields.setdefault(own["name"], []).append(own["value"])
    for name, options in re.findall(r'<select id="(\w+)"(.*?)</select>', text, re.S):
        fields[name] = re.findall(r'value="([^"]*)" selected', options)[:1] or [""]
    return fields


def listing(served, study):
    readings.check_of(study)
    return served.get(f"{study.url}/columns").text


def send(served, study, text, **changes):
    """`known_bili=None` unticks that box of the page."""
    fields = fields_of(text)
    for name, value in changes.items():
        part, _, column = name.partition("_")
        fields[f"{part}-{key_for(column)}" if column else part] = value or []
    return served.post(f"{study.url}/columns", fields)


def edit(served, study, column, changes):
    address = f"{study.url}/columns/{key_for(column)}"
    return served.post(address, fields_of(served.get(address).text) | changes)


def overrule(served, study, column, decision):
    fields = {"column": key_for(column), "decision": decision}
    return served.post(f"{study.url}/columns/overrule", fields)


def ticked(text, names):
    return [name for name in names if f"known-{key_for(name)}" in fields_of(text)]


def predictors(study):
    """As the command line would find them."""
    return set(Study(study.file).check().cohort.sample.frame)


def test_a_page_sent_before_the_check_has_found_a_leak_vouches_for_nothing(served, study):
    before, unchecked = study.file.read_text(), served.get(f"{study.url}/columns").text
    assert "At listing" in unchecked
    assert ticked(unchecked, ["cause", "died"]) == ["cause"]
    assert send(served, study, unchecked, **{"continue": "yes"}).history
    assert study.file.read_text() == before
    off = send(served, study, unchecked, known_cause=None).text
    send(served, study, off, known_cause="yes")
    assert "columns" not in study.content()
    checked = listing(served, study)
    assert "likely leak" in checked
    assert not ticked(checked, ["cause"])


def test_what_is_not_known_takes_what_is_derived_from_it_along(served, study):
    assert {"drain", "per_kg"} <= predictors(study)
    answer = send(served, study, listing(served, study), known_drain=None).text
    assert not {"drain", "per_kg"} & predictors(study)
    assert ticked(answer, ["drain", "per_kg", "weight"]) == ["weight"]
    send(served, study, answer, known_drain="yes")
    assert {"drain", "per_kg"} <= predictors(study)


def test_only_its_own_button_undoes_a_decision_and_that_can_be_taken_back(served, study):
    overrule(served, study, "weight", "LEAK")
    assert "columns" not in study.content()
    overrule(served, study, "cause", "LEAK")
    overrule(served, study, "sodium", "MISSING_CODES")
    assert study.content()["columns"] == {
        "cause": {"known_at_prediction": True},
        "sodium": {"real_values": [999]},
    }
    assert "cause" in predictors(study)
    overrule(served, study, "cause", "VOUCHED")
    assert "cause" not in predictors(study)


def test_hand_written_lists_a_dictionary_and_comments_show_and_survive(served, study):
    (study.path / "book.csv").write_text("name,label,unit\nweight,Dry weight,kg\n")
    written = (
        '[data]\nfile = "data/table.csv"\ndictionary = "book.csv"\n'
        'predictors = ["bili", "weight", "grade"]  # agreed in May\ndrop = ["grade"]\n'
        '[outcome]\ncolumn = "died"\n[columns]\nbili = { per = "doubling" }  # as Kim did\n'
    )
    study.file.write_text(written)
    text = listing(served, study)
    assert ticked(text, FRAME) == ["bili", "weight"]
    assert 'placeholder="Dry weight"' in text
    send(served, study, text)
    edit(served, study, "bili", {})
    assert study.file.read_text() == written
    send(served, study, text, known_drain="yes", known_grade="yes", label_bili="Bilirubin")
    assert predictors(study) == {"bili", "weight", "grade", "drain"}
    assert study.content()["columns"] == {"bili": {"per": "doubling", "label": "Bilirubin"}}
    assert all(remark in study.file.read_text() for remark in ("agreed in May", "as Kim did"))


def test_a_mark_is_kept_where_the_file_has_its_columns_in_two_places(served, study):
    written = '[columns.bili]\nlabel = "B"\n[validation]\nfolds = 3\n[columns.grade]\nlabel = "G"\n'
    study.file.write_text(f"{study.file.read_text()}\n{written}")
    send(served, study, listing(served, study), known_drain=None, label_drain="D")
    assert study.content()["columns"]["drain"] == {"label": "D", "known_at_prediction": False}


def test_a_layout_that_cannot_be_changed_safely_is_left_as_it_is(served, study):
    written = f'columns.bili.label = "B"\ncolumns.grade.label = "G"\n{study.file.read_text()}'
    study.file.write_text(written)
    assert "safely" in send(served, study, listing(served, study), known_drain=None).text
    assert study.file.read_text() == written


def test_a_second_tab_does_not_undo_the_first(served, study):
    text = listing(served, study)
    send(served, study, text, known_drain=None, label_bili="Bilirubin")
    send(served, study, text, label_weight="Weight")
    assert study.content()["columns"].keys() == {"drain", "bili", "weight"}


def test_a_unit_that_cannot_be_is_refused_beside_its_field_and_the_rest_is_saved(served, study):
    answer = send(served, study, listing(served, study), unit_weight="g", unit_bili="µmol/L")
    assert answer.status_code == 422
    assert fields_of(answer.text)[f"unit-{key_for('weight')}"] == ["g"]
    assert f'id="refused-{key_for("weight")}"' in answer.text
    assert study.content()["columns"] == {"bili": {"unit": "µmol/L"}}


def test_earlier_findings_are_marked_while_the_check_is_done_again(served, study, monkeypatch):
    text = listing(served, study)
    assert "data-load" not in text
    monkeypatch.setattr(readings, "PAUSE", 60)
    answer = send(served, study, text, label_bili="Bilirubin").text
    assert "likely leak" in answer
    assert "not yet up to date" in answer
    readings.forget(study)


def test_thousands_of_columns_come_in_pages_and_a_search_stays_out_of_the_address(served):
    names = [f"gene {n}" for n in range(2100)]
    study = served.add_study(pd.DataFrame(RNG.normal(size=(6, 2100)).round(2), columns=names))
    last = served.get(f"{study.url}/columns?page=99").text
    assert ticked(last, names[::100]) == ["gene 2000"]
    first = served.get(f"{study.url}/columns").text
    assert 4 * PAGE < len(fields_of(first)) < MOST_FIELDS
    answer = send(served, study, first, search="GENE 1999")
    assert ticked(answer.text, ["gene 1", "gene 1999"]) == ["gene 1999"]
    assert "1999" not in re.sub("[0-9a-f]{12}", "", answer.url.query.decode())
    assert "columns" not in study.content()


def test_codes_are_labelled_and_put_in_order(served, study):
    labels = {f"level-{key_for(c)}": v for c, v in {"0": "bad", "0.5": "mild", "1": "none"}.items()}
    assert 'id="ordered-error"' in edit(served, study, "grade", labels).text
    moved = {f"place-{key_for('1')}": "1", f"place-{key_for('0')}": "3", "ordered": "yes"}
    assert edit(served, study, "grade", labels | moved | {"direction": "up"}).status_code == 200
    grade = Study(study.file).check().table.frame.grade
    assert (list(grade.cat.categories), grade.cat.ordered) == (["none", "mild", "bad"], True)
    assert (grade == "bad").equals(FRAME.grade == 0)
    assert 'id="direction-error"' in edit(served, study, "grade", {"ordered": "no"}).text
    edit(served, study, "grade", {"unlabel": "yes"})
    assert study.content()["columns"] == {"grade": {"direction": "up"}}


@pytest.mark.parametrize(
    "written",
    [
        '[columns]\ngrade = { levels = { 0 = "a", "0.5" = "b", 1 = "c" }, label = "G" }',
        '[columns]\ngrade.levels = { 0 = "a", "0.5" = "b", 1 = "c" }\ngrade.label = "G"',
        '[columns.grade]\nlabel = "G"\n[columns.grade.levels]\n0 = "a"\n"0.5" = "b"\n1 = "c"',
    ],
)
def test_levels_can_be_moved_however_the_file_wrote_them(served, study, written):
    study.file.write_text(f"{study.file.read_text()}\n{written}\n")
    edit(served, study, "grade", {f"place-{key_for('1')}": "1", "ordered": "no"})
    own = Study(study.file).settings.column("grade")
    assert (own.levels, own.levels.codes) == (("c", "a", "b"), ("1", "0", "0.5"))
    assert (own.ordered, own.label) == (False, "G")


def test_each_setting_of_a_column_is_written_as_the_study_file_has_it(served, study):
    entered = {"missing": "999, not done", "lowest": "30", "highest": "200,5", "blank": "scored"}
    entered |= {"cut_points": "80; 60.5", "required": "yes", "direction": "down", "type": "number"}
    assert edit(served, study, "weight", entered).status_code == 200
    assert study.content()["columns"]["weight"] == {
        "type": "number",
        "missing": ["999", "not done"],
        "plausible": [30, 200.5],
        "cut_points": [60.5, 80],
        "direction": "down",
        "required": True,
        "blank": "scored",
    }
    edit(served, study, "weight", dict.fromkeys(entered, ""))
    assert "columns" not in study.content()


def test_dropping_a_column_keeps_what_is_derived_from_it(served, study):
    for use, expected in {
        "dropped": {"per_kg"},
        "later": set(),
        "marker": {"per_kg"},
        "known": {"drain", "per_kg"},
    }.items():
        assert fields_of(edit(served, study, "drain", {"use": use}).text)["use"] == [use]
        assert predictors(study) & {"drain", "per_kg"} == expected


@pytest.mark.parametrize(
    ("column", "entered", "field"),
    [
        ("weight", {"lowest": "90", "highest": "30"}, "highest"),
        ("weight", {"highest": "30"}, "lowest"),
        ("weight", {"lowest": "1", "highest": "2"}, "highest"),
        ("drain", {"lowest": "1", "highest": "2,000"}, "highest"),
        ("weight", {"cut_points": "60,80"}, "cut_points"),
        ("weight", {"cut_points": "nan"}, "cut_points"),
        ("cause", {"type": "number"}, "type"),
        ("cause", {f"level-{key_for('bleed')}": "Sepsis"}, "levels"),
    ],
)
def test_an_error_stands_beside_its_field_with_what_was_typed(
    served, study, column, entered, field
):
    before, answer = study.file.read_text(), edit(served, study, column, entered)
    said = re.search(rf'id="{field}-error">(.*?)</p>', answer.text, re.S)[1]
    assert not re.search(r"\[|columns\.|The study", said)
    assert all(fields_of(answer.text)[name] == [value] for name, value in entered.items())
    assert study.file.read_text() == before


def test_a_column_that_cannot_be_read_is_mended_on_its_own_page(served):
    table = FRAME.assign(dose=["1,250", "2,500"] * 150, ml=["1,5", "2,25"] * 150)
    study = served.add_study(table, outcome=OUTCOME)
    assert "Cannot be read" in served.get(f"{study.url}/columns").text
    edit(served, study, "dose", {"decimal": ","})
    assert set(Study(study.file).check().table.frame.dose) == {1.25, 2.5}


def test_in_a_browser(tab, study, settled, accessible):
    def box(name):
        return tab.get_by_label(f"Known then: {name}", exact=True)

    def later():
        settled(tab)
        columns = study.content().get("columns", {})
        return {name for name, own in columns.items() if own.get("known_at_prediction") is False}

    tab.goto(f"{study.url}/columns")
    settled(tab)
    accessible(tab)
    assert not study.content().get("columns")
    tab.locator("#accept-sure").click()
    settled(tab)
    assert study.content()["columns"]["sodium"]["unit"] == "mmol/L"
    box("bili").click()
    box("sodium").click(modifiers=["Shift"])
    assert later() == {"bili", "weight", "sodium"}
    tab.keyboard.press("ArrowDown")
    tab.keyboard.press("Space")
    assert later() == {"bili", "weight", "sodium", "grade"}
    tab.keyboard.press("/")
    tab.keyboard.type("ei")
    box("bili").wait_for(state="detached")
    tab.get_by_role("button", name="Tick all", exact=True).click()
    assert later() == {"bili", "sodium", "grade"}
    tab.get_by_role("searchbox").fill("")
    tab.get_by_label("Label of drain").fill("Drain output")
    tab.keyboard.press("Enter")
    settled(tab)
    assert study.content()["columns"]["drain"] == {"label": "Drain output"}
    tab.get_by_role("button", name="It is known then: use it").click()
    settled(tab)
    assert box("cause").is_checked()
    tab.get_by_role("link", name=ODD).click()
    tab.get_by_label("Label of <b>").fill("bold")
    tab.get_by_role("button", name="Back to the columns").click()
    tab.get_by_text("bold, b&c").wait_for()
    tab.get_by_role("link", name="grade").click()
    settled(tab)
    accessible(tab)


def test_values_and_blanks_are_those_of_the_patients_in_the_study(served):
    frame = FRAME.assign(lactate=FRAME.drain.where(FRAME.grade < 1))
    study = served.add_study(frame, outcome=OUTCOME, filters={"Severe": "grade == 1"})
    kept, text = frame[frame.grade == 1], listing(served, study)
    assert f"the {len(kept)} rows that meet" in text
    assert f"{kept.weight.min():g} to {kept.weight.max():g}" in text
    assert ">100%<" in text
    with study.editing() as document:
        del document["filters"]
    text = listing(served, study)
    assert ">100%<" not in text and "rows that meet" not in text
