import html
import re

import numpy as np
import pandas as pd
import pytest

from graftwise.app.questions import STALE


@pytest.fixture(scope="module")
def frame():
    """Simulated, with four columns that are filled in mostly for those who died, and one leak."""
    rng, n = np.random.default_rng(1), 400
    died = (rng.random(n) < 0.4).astype(int)
    made = pd.DataFrame({"died": died, "age": rng.normal(55 + 5 * died, 10).round()})
    made["marker"] = rng.normal(died, 1).round(2)
    for name in ("gram", "<b>stain</b>", "swab", "smear"):
        made[name] = np.where(
            rng.random(n) < 0.04 + 0.8 * died, rng.normal(size=n).round(2), np.nan
        )
    made["giveaway"] = (died * 10 + rng.random(n)).round(2)
    return made


@pytest.fixture
def study(served, frame):
    made = served.add_study(frame, outcome={"column": "died"})
    made.file.write_text("# my note\n" + made.file.read_text())
    return made


def shown(served, study):
    while "data-load" in (text := served.get(f"{study.url}/check").text):
        pass
    return text


def button(text, label, after=""):
    """The field that the first such button sends."""
    rest = text[text.index(html.escape(after, quote=False).replace('"', "&#34;")) :]
    found = re.search(rf'<button[^>]* name="(\w+)" value="(\w+)"[^>]*>{re.escape(label)}', rest)
    return {found[1]: found[2]}


def test_an_answer_is_saved_shown_and_taken_back(served, study):
    before = study.content()
    served.post(f"{study.url}/check/answer", button(shown(served, study), "No, leave these out"))
    assert set(study.content()["data"]["drop"]) == {"gram", "<b>stain</b>", "swab", "smear"}
    assert not study.study().check().questions
    text = shown(served, study)
    assert "no questions left" in text
    assert "&lt;b&gt;stain" in text
    assert "<b>stain" not in text
    served.post(f"{study.url}/check/take-back", taken := button(text, "Take back"))
    assert study.content() == before
    assert study.file.read_text().startswith("# my note")
    assert (
        "taken back or changed already" in served.post(f"{study.url}/check/take-back", taken).text
    )


def test_an_answer_from_a_stale_page_is_given_to_no_other_question(served, study, frame):
    stale = button(shown(served, study), "Yes, use them all")
    # The same words and the same place on the page, but about another column.
    frame.rename(columns={"gram": "plate"}).to_csv(study.located()[1], index=False)
    assert "Are these 4 columns" in shown(served, study)
    before = study.file.read_text()
    response = served.post(f"{study.url}/check/answer", stale)
    assert (response.status_code, study.file.read_text()) == (422, before)
    assert STALE in response.text


def test_taking_back_one_answer_keeps_what_else_is_left_out(served, study):
    served.post(f"{study.url}/check/answer", button(shown(served, study), "No, leave these out"))
    with study.editing() as document:
        document["data"]["drop"].append("marker")
    served.post(f"{study.url}/check/take-back", button(shown(served, study), "Take back"))
    assert study.content()["data"]["drop"] == ["marker"]


def test_an_answer_that_was_changed_elsewhere_is_no_longer_listed(served, study):
    served.post(f"{study.url}/check/answer", button(shown(served, study), "Yes, use them all"))
    with study.editing() as document:
        document["columns"]["gram"]["known_at_prediction"] = False
    assert "Take back" not in shown(served, study)


def test_an_undo_can_be_undone(served, study):
    before = study.content()
    served.post(f"{study.url}/check/undo", button(shown(served, study), "Undo", '"giveaway" is'))
    assert "giveaway" in study.study().check().cohort.sample.frame
    served.post(f"{study.url}/check/take-back", button(shown(served, study), "Take back"))
    assert study.content() == before
    assert served.post(f"{study.url}/check/undo", {"decision": "0"}).status_code == 422


def test_a_condition_that_replaced_the_column_gives_it_back(served, frame):
    graded = frame[["age", "marker"]].assign(grade=np.arange(400) % 4)
    study = served.add_study(graded, outcome={"column": "grade"})
    served.post(f"{study.url}/check/answer", button(shown(served, study), "2 or more"))
    assert study.content()["outcome"] == {"expression": "grade >= 2"}
    served.post(f"{study.url}/check/take-back", button(shown(served, study), "Take back"))
    assert study.content()["outcome"] == {"column": "grade"}


def test_a_typed_answer_is_tried_on_the_table(served, frame):
    graded = frame[["age", "marker"]].assign(went=["flat", "clinic", "hospice", "flat"] * 100)
    study = served.add_study(graded, outcome={"column": "went"})
    key = re.search(r'name="typed-(\w+)"', shown(served, study))[1]

    def send(text):
        return served.post(f"{study.url}/check/answer", {"answer": key, f"typed-{key}": text})

    refused = send("flat, clinik, hospice").text
    assert f'id="typed-{key}-error"' in refused
    assert 'value="flat, clinik, hospice"' in refused
    assert "grades" not in study.content()["outcome"]
    send("flat, clinic, hospice")
    assert study.content()["outcome"]["grades"] == ["flat", "clinic", "hospice"]


@pytest.mark.parametrize(
    ("content", "screen"),
    [
        ({}, "outcome"),
        ({"outcome": {"column": "dead"}}, "outcome"),
        ({"outcome": {"column": "died"}, "beat": {"Mine": "nothing + 1"}}, "scores"),
        ({"outcome": {"column": "died"}, "filters": {"Old": "agee > 1"}}, "patients"),
    ],
)
def test_an_error_links_to_the_screen_that_mends_it(served, frame, content, screen):
    study = served.add_study(frame[["died", "age", "marker"]], **content)
    assert f'class="button primary" href="{study.url}/{screen}"' in shown(served, study)


def test_narrower_questions_in_chromium(tab, study, settled, accessible):
    tab.goto(f"{study.url}/check")
    tab.get_by_text("Some are").first.click()
    tab.get_by_role("group", name='"gram"').get_by_label("Yes").check()
    tab.get_by_role("group", name='"swab"').get_by_label("No").check()
    accessible(tab)
    tab.get_by_role("button", name="Save these answers").first.click()
    tab.get_by_role("heading", name="Your answers").wait_for()
    content = study.content()
    assert content["columns"] == {"gram": {"known_at_prediction": True}}
    assert content["data"]["drop"] == ["swab"]
    assert tab.get_by_role("heading", name='"smear"').count() == 1
    tab.set_viewport_size({"width": 390, "height": 800})
    accessible(tab)


def test_leaving_out_leaks_does_not_silence_the_question_about_the_rest(served, frame):
    repeated = frame.assign(marker2=np.random.default_rng(2).normal(size=len(frame)).round(2))
    study = served.add_study(repeated, outcome={"column": "died"})
    first = button(shown(served, study), "No, leave these out")
    text = served.post(f"{study.url}/check/answer", first).text
    assert "Is the rest of the table known" in text
    assert study.study().check().questions  # so it cannot be run meanwhile
    held = dict(re.findall(r'name="(answer-held-\d+)" value="(\w+)"', text))
    served.post(f"{study.url}/check/answer", held | button(text, "No, leave it out"))
    dropped = {"gram", "<b>stain</b>", "swab", "smear", "marker2"}
    assert set(study.content()["data"]["drop"]) == dropped
    assert "no questions left" in shown(served, study)
    assert "unticked no column" in served.get(f"{study.url}/run").text


@pytest.mark.parametrize("columns", ["", '[columns]\ncreatinine = { label = "Creatinine" }\n'])
def test_two_units_are_converted_with_a_click(served, patients, columns):
    frame = patients()
    frame.loc[:59, "creatinine"] *= 88.4
    study = served.add_study(frame, outcome={"column": "died"})
    study.file.write_text(f"{study.file.read_text()}\n{columns}")
    before = study.content()
    served.post(
        f"{study.url}/check/answer", button(shown(served, study), "Yes, convert those above")
    )
    converted = study.study().check().cohort.table.frame.creatinine
    assert converted.to_numpy() == pytest.approx(patients().creatinine)
    text = shown(served, study)
    assert "60 values were converted" in text and "no questions left" in text
    served.post(f"{study.url}/check/take-back", button(text, "Take back"))
    assert study.content() == before
