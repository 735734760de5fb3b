"""Working on a card, and comparing runs. The command line and the library are the references."""

import html
import json
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomlkit
from scipy.special import expit
from starlette.datastructures import FormData
from typer.testing import CliRunner

from graftwise import Edit, Study, load_model, load_results
from graftwise.analyses.catalogue import ANALYSES
from graftwise.app.forms import Form
from graftwise.app.jobs import Runner
from graftwise.app.jobs.run_files import table_of
from graftwise.app.screens.card import entered
from graftwise.app.screens.card.entered import key_of_column
from graftwise.app.screens.card.pending import Pending
from graftwise.app.workspace import StudyFolder, key_of
from graftwise.cli.commands import app
from graftwise.errors import InputError
from graftwise.report import phrases
from graftwise.report.report import Report
from graftwise.settings.catalogue import MODELS

WARD = "<b>ward</b>"
AGE, UREA, WARDS = map(key_of_column, ("age", "urea", WARD))


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """A study that was run outside the workspace, and whose table is still there."""
    folder, rng = tmp_path_factory.mktemp("elsewhere"), np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(4, 1, (400, 2)).round(1), columns=["urea", "lactate"])
    frame["age"], frame[WARD] = rng.integers(20, 90, 400), rng.choice(["ICU", "day", "med"], 400)
    odds = 0.06 * (frame.age - 70) + frame.urea + frame.lactate - 8 + (frame[WARD] == "ICU")
    (folder / "data").mkdir()
    frame.assign(died=(rng.random(400) < expit(odds)) * 1).to_csv(
        folder / "data/t.csv", index=False
    )
    content = {
        "data": {"file": "data/t.csv"},
        "outcome": {"column": "died"},
        "validation": {"folds": 3, "repeats": 1},
        "models": {"run": ["score"], "score": {"max_variables": 3}},
        "analyses": dict.fromkeys(ANALYSES, False) | {"risk_groups": True, "sizes": True},
        "columns": {
            "age": {"required": True, "cut_points": [60], "label": "Age in years"},
            "urea": {"required": True, "cut_points": [4]},
            WARD: {"required": True},
        },
    }
    (folder / "study.toml").write_text("# Mine\n" + tomlkit.dumps(content), "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Report, "write", lambda *args: None)
        Study(folder / "study.toml").run(1).save(folder / "run-1")
        Edit(folder / "run-1").drop("urea").run(1).save(folder / "run-2")
    return folder


@pytest.fixture
def study(served, elsewhere):
    return StudyFolder(
        shutil.copytree(elsewhere, served.workspace.path / "moved"), served.workspace
    )


def address(study, run="run-1"):
    return f"{study.run_url(study.path / run)}/card"


def words(response):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def fields(text, part):
    """What a browser would send for the boxes of one form."""
    boxes = re.findall(rf'type="text" name="({part}-[^"]+)" id="[^"]+" value="([^"]*)"', text)
    return dict(boxes) | {"part": part, "version": re.search(r'"version" value="(\w+)', text)[1]}


def finished(served, study):
    for job in served.runner.of(study.path):
        assert served.runner.wait(job, 120).is_over


def send(served, study, part, do="change", typed=None):
    sent = fields(served.get(address(study)).text, part) | {"do": do} | (typed or {})
    answer = served.post(address(study), sent)
    finished(served, study)
    return served.get(address(study)) if answer.history else answer


def test_changes_made_one_by_one_give_the_run_of_the_command_line(served, study, elsewhere):
    before = (study.path / "run-1/results.json").read_bytes()
    stale = fields(served.get(address(study)).text, WARDS) | {"do": "drop"}
    page = send(served, study, UREA, "drop")
    cost = Edit(elsewhere / "run-1").drop("urea").cost().against_parent.auc
    assert phrases.limits(cost, phrases.fine) in words(page)
    assert WARD in words(page)
    assert WARD not in page.text
    assert "has changed since that page" in words(served.post(address(study), stale))

    page = send(served, study, AGE, typed={f"{AGE}-cut-1": "600"})
    assert re.search(rf'id="{AGE}-cut-1" value="600"[^>]*aria-invalid', page.text)
    assert 'Fewer than 5 patients have "Age in years" ≥ 600' in words(page)
    assert "The item for urea was removed" in words(page)
    send(served, study, AGE, typed={f"{AGE}-cut-1": "65", f"{AGE}-points-1": "7"})
    assert "was removed" in words(send(served, study, WARDS, "drop")).split("Save as")[0]
    send(served, study, "cost", "undo")
    send(served, study, "add", typed={"add-column": "lactate"})
    groups = {"groups-name-0": "ward", "groups-name-1": "ICU", "groups-start-1": "7"}
    page = send(served, study, "groups", typed=groups | {"groups-start-2": ""})

    # A server that is started afresh has only the folder to go by.
    assert len(Pending.of(Runner(served.workspace.path), study.path / "run-1").previews()) == 4
    shown = re.search(r'id="auc">([\d.]+)', page.text)[1]
    page = send(served, study, "cost", "save")
    assert "saved as Run 3" in words(page)
    assert "not yet saved" not in words(page)

    flags = "--drop urea --cuts age=65 --points age=0,7 --add lactate --groups 7"
    flags += f" --group-names ward,ICU --jobs 1 --out {(out := elsewhere.with_name('by-hand'))}"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Report, "write", lambda *args: None)
        done = CliRunner().invoke(app, ["edit", str(elsewhere / "run-1"), *flags.split()])
    assert done.exit_code == 0
    saved = study.path / "run-3"
    for name in ("results.json", "model.json", "study.toml"):
        assert (saved / name).read_text("utf-8") == (out / name).read_text("utf-8")
    assert shown == phrases.fine(load_results(saved).performance.auc.estimate)
    assert str(study.path) in (saved / "private/study.toml").read_text("utf-8")
    assert (saved / "report.html").is_file()
    assert (study.path / "run-1/results.json").read_bytes() == before

    sizes = load_results(study.path / "run-1").analyses["sizes"].sizes
    assert "from 1 to 99" in words(served.post(f"{address(study)}/size", {"size": "two"}))
    served.post(f"{address(study, 'run-3')}/size", {"size": "4"}, follow_redirects=False)
    finished(served, study)
    longer = load_results(study.path / "run-4")
    assert longer.performance.auc.estimate == pytest.approx(sizes[-1].auc.estimate)
    assert [own.name for own in load_model(study.path / "run-4").columns] == sizes[-1].variables
    assert study.file.read_text("utf-8").startswith("# Mine")
    assert Study(study.file).run(1).findings.performance == longer.performance

    keys = [key_of(study.path / name) for name in ("run-4", "run-1")]
    page = served.post(f"{study.url}/compare", {"run": keys})
    finished(served, study)
    said = words(served.get(page.url))
    assert phrases.limits(sizes[-1].difference, phrases.fine) in said
    assert re.search(r"most items[a-z ]* 3 4", said)


@pytest.mark.parametrize(
    ("part", "typed", "expected"),
    [
        (AGE, {"cut-1": "62,5"}, {"change": "age", "cuts": (62.5,)}),
        (AGE, {"cut-2": "40"}, {"change": "age", "cuts": (40, 60)}),
        (
            AGE,
            {"points-1": "9", "cut-2": "40", "points-2": "8"},
            {"change": "age", "cuts": (40, 60), "points": (0, 8, 9)},
        ),
        (WARDS, {"points-1": "9"}, {"change": WARD, "points": {"day": 9}}),
        ("groups", {"name-0": "a"}, {"groups": [], "names": ["a", "intermediate", "high"]}),
        (
            "add",
            {"column": "x", "instead": "age", "cuts": "2, 5.5", "points": "0,1,3"},
            {"add": "x", "instead_of": "age", "cuts": [2, 5.5], "points": [0, 1, 3]},
        ),
        (
            "add",
            {"column": "x", "points": "a, b: 2; c:0"},
            {"add": "x", "points": {"a, b": 2, "c": 0}},
        ),
        (AGE, {"cut-1": "1,500"}, f"{AGE}-cut-1"),
        (AGE, {"cut-1": "nan"}, f"{AGE}-cut-1"),
        (AGE, {"points-1": "1.5"}, f"{AGE}-points-1"),
        (AGE, {"points-2": "3"}, f"{AGE}-cut-2"),
        (AGE, {"points-1": "9", "cut-2": "40"}, f"{AGE}-points-2"),
        (AGE, {}, AGE),
        ("groups", {"start-3": "99"}, "groups-name-3"),
        ("add", {"column": "x", "cuts": "2,5"}, "add-cuts"),
        ("add", {}, "add-column"),
    ],
)
def test_a_form_is_read_as_an_edit_or_names_the_box_at_fault(elsewhere, part, typed, expected):
    model = load_model(elsewhere / "run-1")
    sent = {"part": part}
    for item in model.card.items:
        key = key_of_column(item.variable.name)
        sent |= {f"{key}-points-{n}": str(own) for n, own in enumerate(item.points)}
        sent |= {f"{key}-cut-{n}": str(own) for n, own in enumerate(item.cuts, 1)}
    sent |= {f"groups-name-{n}": own for n, own in enumerate(model.groups.names)}
    sent |= {f"groups-start-{n}": f"{own:g}" for n, own in enumerate(model.groups.limits, 1)}
    form = Form(FormData(sent | {f"{part}-{name}": text for name, text in typed.items()}))
    assert (entered.read(form, model) or ",".join(form.errors)) == expected


def test_nothing_outside_the_workspace_is_read(served, study, elsewhere):
    (table := study.path / "data/t.csv").unlink()
    private = study.path / "run-1/private/study.toml"
    assert Path(tomllib.loads(private.read_text("utf-8"))["file"]).is_file()
    assert "is not in the study's folder" in words(served.get(address(study)))
    table.symlink_to(elsewhere / "data/t.csv")
    assert "is not in the study's folder" in words(served.get(f"{address(study)}/size"))
    served.post(address(study), {"part": UREA, "do": "drop"})
    assert not served.runner.of(study.path)

    settings = study.path / "run-2/study.toml"
    named = f"[data]\ndictionary = {json.dumps(str(elsewhere / 'data/t.csv'))}"
    settings.write_text(settings.read_text("utf-8").replace("[data]", named), "utf-8")
    assert "outside the Graftwise folder" in words(served.get(address(study, "run-2")))


def test_a_size_is_not_fitted_to_a_table_that_has_changed(served, study):
    table = study.path / "data/t.csv"
    pd.read_csv(table).head(300).to_csv(table, index=False)
    assert "table has changed" in words(served.post(f"{address(study)}/size", {"size": "4"}))
    assert not served.runner.of(study.path)


def test_runs_that_cannot_be_changed_or_paired_say_why(served, study):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", study.path / "old")
    assert "searched for cards in another way" in words(served.get(address(study, "old")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Report, "write", lambda *args: None)
        other = Study(study.file, deliver="logistic", settings={"analyses": {"sizes": False}})
        other.run(1).save(study.path / "run-3")
    assert "Only a points card has items" in words(served.get(address(study, "run-3")))

    keys = [key_of(study.path / name) for name in ("run-1", "run-3", "old")]
    assert "Tick two runs" in words(served.post(f"{study.url}/compare", {"run": keys[:1]}))
    said = words(served.post(f"{study.url}/compare", {"run": keys[:2]}))
    assert "Only two points cards can be paired" in said
    assert f"The model to deliver {MODELS['score']} {MODELS['logistic']}" in said
    assert "cannot all be compared" in words(served.post(f"{study.url}/compare", {"run": keys}))
    assert not served.runner.of(study.path)


def test_the_screens_in_a_browser(tab, study, accessible):
    def looked_at():
        for width, height in ((390, 800), (1280, 720)):
            tab.set_viewport_size({"width": width, "height": height})
            accessible(tab)

    tab.goto(address(study))
    tab.locator(f"#{AGE} > summary").click()
    tab.fill(f"#{AGE}-cut-1", "sixty")
    tab.keyboard.press("Enter")
    tab.locator(f"#{AGE}-cut-1[aria-invalid]:focus").wait_for()
    tab.fill(f"#{AGE}-cut-1", "65")
    tab.keyboard.press("Enter")
    tab.locator("#cost", has_text="moved from 60 to 65").wait_for()
    tab.reload()
    tab.locator("#groups > summary").click()
    looked_at()
    tab.get_by_role("button", name="Undo the last change").click()
    tab.locator("#cost", has_text="Every change can be undone").wait_for()
    tab.get_by_role("link", name="Size").click()
    tab.locator(".size-picture").wait_for()
    looked_at()
    tab.goto(f"{study.url}/compare")
    for name in ("Run 1", "Run 2"):
        tab.get_by_label(name).check()
    tab.get_by_role("button", name="Compare").click()
    tab.locator("#paired b").wait_for()
    looked_at()


def test_a_copied_study_rests_on_its_own_table(elsewhere, tmp_path):
    copy = shutil.copytree(elsewhere, tmp_path / "copy")
    everywhere = Path(tmp_path.anchor)  # so that the original's table could be opened too
    assert table_of(copy / "run-1", everywhere).is_relative_to(copy)
    alone = shutil.copytree(elsewhere / "run-1", tmp_path / "other/run-1")
    assert table_of(alone, everywhere).is_relative_to(elsewhere)
    with pytest.raises(InputError, match="not in the study's folder"):
        table_of(alone, tmp_path)
