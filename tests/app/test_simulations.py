"""Waiting lists, on a simulated registry's files. Results are held against the command's."""

import html
import io
import json
import re
import shlex
import zipfile

import pandas as pd
import pytest

from graftwise.app.jobs import Order, process, store
from graftwise.app.jobs.faults import Fault
from graftwise.app.keys import field_name
from graftwise.app.screens.simulations.folders import WORDS, lists_in
from graftwise.matching.history.file import roles_of
from graftwise.matching.history.read import read_history
from graftwise.matching.history.settings import TABLES
from graftwise.study.simulated.registry import invented_registry

CARD = """
title = "An invented card"
[outcome]
label = "death"
[columns]
bilirubin = { unit = "mg/dL", cut_points = [2], points = [0, 2] }
[risks]
"0 to 1" = 0.2
"2 or more" = 0.5
"""
ODD = '<b>"7"'


@pytest.fixture(scope="module")
def registry():
    return invented_registry(700)


@pytest.fixture(scope="module")
def theirs(registry):
    """The same history, with a name and a word that are not the usual ones, and no sodium."""
    tables = dict(registry.tables)
    listings = tables["listings"].rename(columns={"listed": "Aufnahme"})
    tables["listings"] = listings.replace({"exit_reason": {"died": ODD}})
    tables["updates"] = tables["updates"].filter(regex="^(?!sodium)")
    return tables


def text(response):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", response.text)).split())


def part(response, name):
    found = re.search(rf'id="{name}">(.*?)</div>', response.text, re.DOTALL)
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", found[1])).split())


def give(served, own, kind, table, **options):
    content = table if isinstance(table, str) else table.to_csv(index=False, **options)
    return served.post(f"{own.url}/files", files={kind: (f"{kind}.csv", content)})


def start(served, tables):
    served.post("/lists")
    own = lists_in(served.workspace)[0]
    for kind, table in tables.items():
        assert give(served, own, kind, table).is_success
    return own


def choose(served, own, screen, fields):
    assert (response := served.post(f"{own.url}/{screen}", fields)).is_success, text(response)
    return served.get(f"{own.url}/{screen}/tried")


def test_every_column_has_a_label():
    assert {key for kind in TABLES for key in roles_of(kind)} == WORDS["roles"].keys()


def test_columns_units_and_words_are_matched_on_screen(served, theirs, registry):
    own = start(served, theirs)
    page = served.get(f"{own.url}/columns/tried")
    assert 'name it as the column for "Date of listing"' in part(page, "listings-faults")
    page = choose(served, own, "columns", {"listings-listed": "Aufnahme"})
    row = theirs["listings"].exit_reason.eq(ODD).argmax() + 2
    assert f"row {row}:" in part(page, "listings-faults") and ODD not in page.text
    assert "[words]" not in page.text and "The history is read" not in page.text
    word = field_name("word", "listings", ODD)
    choose(served, own, "columns", {word: "recovered"})
    assert "The history is read" in choose(served, own, "columns", {word: "died"}).text
    assert own.content()["words"] == {"died": [ODD]}
    ours = read_history(own.settings, own.path)
    assert ours.listings.reason.tolist() == registry.history().listings.reason.tolist()

    page = choose(served, own, "columns", {"donors-height-unit": "m"})
    assert "height" in part(page, "donors-faults") and not part(page, "listings-faults")
    assert "The history is read" in choose(served, own, "columns", {"donors-height-unit": ""}).text


def test_a_fault_stands_beside_its_file_and_each_file_is_read_its_own_way(served, registry):
    updates = registry.tables["updates"].astype({"date": str})
    updates.loc[5, "date"] = "1990-01-01"
    own = start(served, registry.tables | {"updates": updates})
    page = served.get(f"{own.url}/columns/tried")
    assert re.search("row 7: .* before its listing", part(page, "updates-faults"))
    assert served.post(f"{own.url}/policies", {"start-run": "yes"}).url.path.endswith("/policies")
    assert not served.runner.everywhere()

    page = give(served, own, "updates", "")
    assert "could not be read" in text(page) and str(served.workspace.path) not in page.text
    assert served.get(f"{own.url}/columns").url.path == f"{own.url}/files"
    give(served, own, "updates", registry.tables["updates"], sep=";", decimal=",")
    served.post(f"{own.url}/reading/updates", {"decimal": ","})
    assert own.content()["updates_data"] == {"decimal": ","} and "data" not in own.content()
    assert "The history is read" in served.get(f"{own.url}/columns/tried").text


def test_a_question_is_answered_for_its_own_file(served, registry):
    with pd.ExcelWriter(content := io.BytesIO(), "xlsxwriter") as book:
        registry.tables["donors"].to_excel(book, index=False)
        book.sheets["Sheet1"].set_row(2, options={"hidden": True})
    own = start(served, registry.tables)
    served.post(f"{own.url}/files", files={"donors": ("donors.xlsx", content.getvalue())})
    page = served.get(f"{own.url}/columns/tried")
    assert "About the donors" in page.text
    served.post(f"{own.url}/answer", {"answer": re.search(r'"answer" value="(\w+)"', page.text)[1]})
    assert own.content()["donors_data"].keys() == {"hidden_rows"} and "data" not in own.content()
    assert "About the donors" not in served.get(f"{own.url}/columns/tried").text


def test_policies_are_offered_only_with_their_inputs(served, registry, theirs):
    own = start(served, registry.tables | {"updates": theirs["updates"]})
    page = served.get(f"{own.url}/policies/tried")
    assert re.search("MELD-Na .*sodium.* MELD 3.0 ", part(page, "not-offered"))
    assert 'value="meld_na"' not in page.text and 'value="guarded"' in page.text

    choose(served, own, "policies", {"baseline": "waiting_time"})
    choose(served, own, "policies", {"compared": "lottery", "was:compared": '["benefit"]'})
    assert list(own.settings.policies.values()) == ["waiting_time", "meld", "lottery"]
    for wrong in ("meld + sodium", "meld +"):
        page = served.post(f"{own.url}/policies/formula", {"name": "Ours", "formula": wrong})
        assert 'id="formula-error"' in page.text and f'value="{wrong}"' in page.text
    served.post(f"{own.url}/policies/formula", {"name": ODD, "formula": "meld + 2 * female"})
    model = served.post("/models", files={"model": ("card.toml", CARD)}).url.path
    served.post(f"{own.url}/policies/model", {"model": model[8:], "way": "highest risk"})
    served.post(f"{model}/delete")
    assert list(own.settings.policies.items())[3:] == [
        (ODD, "meld + 2 * female"),
        ("An invented card", "highest risk: models/model-1/model.toml"),
    ]
    page = choose(served, own, "policies", {"replays": "20", "acceptance": "12,5 %"})
    assert "cannot be replayed" not in page.text and ODD not in page.text
    assert (own.settings.replays, own.settings.acceptance) == (20, 0.125)
    assert ODD not in text(choose(served, own, "policies", {"remove": f"own:{ODD}"}))

    wrong = {"replays": "1", "acceptance": "120", "start": "soon", "horizons": "5; 99"}
    page = served.post(f"{own.url}/policies", wrong | {"start-run": "yes"})
    assert all(f'id="{key}-error"' in page.text for key in wrong) and 'value="soon"' in page.text
    assert own.settings.replays == 20 and not served.runner.everywhere()


@pytest.mark.parametrize("named", ["file", "link", "model", "parent"])
def test_nothing_outside_the_workspace_is_read(served, registry, tmp_path, named):
    own = start(served, registry.tables)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    registry.tables["donors"].to_csv(elsewhere / "donors.csv", index=False)
    (elsewhere / "model.toml").write_text(CARD)
    (own.path / "link.csv").symlink_to(elsewhere / "donors.csv")
    (own.path / "typed.toml").write_text(f'derived_from = "../../elsewhere"\n{CARD}')
    changes = {
        "file": {"donors": "../../elsewhere/donors.csv"},
        "link": {"donors": "link.csv"},
        "model": {"policies": {"a": "meld", "b": f"lowest risk: {elsewhere / 'model.toml'}"}},
        "parent": {"policies": {"a": "meld", "b": "typed.toml"}},
    }
    with own.editing() as content:
        content.update(changes[named])
    refusal = "outside the app's folder|which the app does not follow"
    assert re.search(refusal, text(served.get(f"{own.url}/policies/tried")))
    served.post(f"{own.url}/policies", {"start-run": "yes"})
    assert not served.runner.everywhere()
    job = store.drafted(own.path, Order("simulate", "run-#", settings=own.content()))
    store.write(job)
    ending = process.perform(job.file, served.workspace.path, 1, lambda *_: None)
    assert re.search(refusal, str(Fault.model_validate(ending["fault"]).error()))


def test_deleting_asks_first_and_spares_what_the_user_added(served):
    assert "Simulated data" in text(served.post("/lists/example"))
    (own,) = lists_in(served.workspace)
    assert "takes no other file" in text(give(served, own, "donors", "a\n1\n"))
    choose(served, own, "policies", {"baseline": "benefit", "title": "Ours"})
    assert own.settings.baseline == "Benefit" and own.settings.simulated
    (own.path / "notes.txt").write_text("mine")
    assert "notes.txt" in text(served.get(f"{own.url}/delete")) and own.file.exists()
    assert "Ours" not in text(served.post(f"{own.url}/delete"))
    assert [path.name for path in own.path.iterdir()] == ["notes.txt"]


def test_from_four_files_to_an_offer_in_the_browser(
    served, user, tab, theirs, registry, tmp_path, cli, monkeypatch
):
    user.follow("Waiting lists")
    user.press("Start a waiting list")
    for kind, table in theirs.items():
        table.to_csv(file := tmp_path / f"{kind}.csv", index=False)
        user.drop(f"Drop the {WORDS['files'][kind]['title'].lower()} here", file)
    user.follow("Continue")
    user.choose("Date of listing", "Aufnahme")
    user.choose(ODD, "Died")
    user.follow("Continue")
    user.tick("Lottery")
    user.type("Number of replays", 4)
    user.unfold("Add a formula")
    user.type("Its name", "Points for women")
    user.type("The formula", "max(meld + 2 * female, exception)")
    user.press("Add the formula")
    (own,) = lists_in(served.workspace)
    user.press("Run the simulation")
    archive = zipfile.ZipFile(user.download("Download the zip"))
    assert {"report.html", "benefit.json"} <= {*archive.namelist()}
    assert not [name for name in archive.namelist() if name.startswith("private")]
    ours = json.loads(archive.read("results.json"))
    assert list(ours["policies"]) == ["MELD", "Benefit", "Lottery", "Points for women"]
    monkeypatch.chdir(own.path)
    assert cli(*shlex.split(tab.locator("code").text_content())[1:], "--jobs", 1)[0] == 0
    assert ours == json.loads((own.path / "again/results.json").read_text("utf-8"))
    first = tab.url

    user.press("Rank for a donor")
    registry.waiting_list().to_csv(file := tmp_path / "today.csv", index=False)
    user.drop("Drop the waiting list here", file)
    user.follow("Type in the donor’s details")
    user.choose("Blood group", "O")
    user.choose("Donation after circulatory death", "no")
    for label, value in {"Age (years)": 45, "Height (cm)": 175, "Weight (kg)": 75}.items():
        user.type(label, value)
    user.press("Continue")
    user.look()
    user.press("Rank the list")
    offer = user.download("Download").read_bytes()
    assert "Without a transplant With this liver" in user.read()
    monkeypatch.chdir(served.workspace.path / "offer-1")
    assert cli(*shlex.split(tab.locator("code").text_content())[1:], "--out", "again")[0] == 0
    assert offer == (served.workspace.path / "offer-1/again/offer.csv").read_bytes()
    table = pd.read_csv(io.BytesIO(offer))
    assert table.benefit_5y[table.decision == "chosen"].item() > 0
    assert f"{table.candidate[table.decision == 'chosen'].item()} is chosen" in user.read()
    tab.set_viewport_size({"width": 390, "height": 800})
    user.look()

    tab.goto(f"{own.url}/policies")
    user.type("Number of replays", 5000)
    user.press("Run the simulation")
    tab.get_by_role("button", name="Cancel").click()
    tab.get_by_role("heading", name="Run 2 was cancelled").wait_for()
    user.look()
    tab.goto(f"{own.url}/runs")
    user.look()
    user.follow("Delete Run 2")
    user.press("Delete it")
    assert "Run 2" not in user.read()
    tab.goto(first)
    assert "have changed since this run" in user.read()
    user.look()
