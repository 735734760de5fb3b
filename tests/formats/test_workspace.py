"""The app opens a folder that an earlier release worked in."""

import html
import json
import shutil

import pytest

from graftwise import InputError, load_results
from graftwise._records import FORMAT
from graftwise.app import made
from graftwise.app.screens.models.uses import uses_in
from graftwise.app.screens.simulations.folders import lists_in

from .stored import SINCE_2, content, short
from .workspace import opened


@pytest.fixture(params=SINCE_2, ids=short)
def app(request, tmp_path):
    with opened(shutil.copytree(request.param / "workspace", tmp_path / "workspace")) as app:
        yield app


def shown(app, address):
    page = app.get(address)
    assert page.is_success, address
    return html.unescape(page.text)


def test_a_study_keeps_its_answers_its_other_outcome_and_its_runs(app):
    (study,) = app.workspace.studies()
    assert study.title in shown(app, "/")
    assert "Take back" in shown(app, f"{study.url}/check")
    outcome = shown(app, f"{study.url}/outcome")
    assert content(study.path / ".horizons.json")["horizons"] == [[1, "years"]]
    assert "365 days" in outcome
    assert len(study.runs()) == 2
    for run in study.runs():
        auc = load_results(run).models["score"].auc.estimate
        assert f"{auc:.2f}" in shown(app, study.run_url(run))
        assert "version" in shown(app, f"{study.run_url(run)}/card")
    assert len(app.runner.of(study.path)) == len(list(study.path.glob(".jobs/*.json"))) > 2
    assert [own.name for own in made.copies(study.path, "file")] == ["simulated.csv"]
    aside = content(study.path / ".other-outcomes.toml")["yes-no"]["outcome"]
    app.post(f"{study.url}/outcome", {"kind": "yes-no"})
    assert study.content()["outcome"] == aside


def test_each_use_of_a_model_shows_its_result(app):
    uses = {about.kind: use for use, about in uses_in(app.workspace)}
    assert "An invented score" in shown(app, "/models")
    pages = {
        kind: shown(app, f"{use.url}/results/{app.runner.of(use.path)[-1].key}")
        for kind, use in uses.items()
    }
    auc = load_results(uses["validate"].path / "result-1").models["score"].auc.estimate
    assert f"{auc:.2f}" in pages["validate"]
    assert "SIM000" in pages["score"]
    assert " is chosen" in pages["rank"]


def test_a_waiting_list_shows_its_run(app):
    (own,) = lists_in(app.workspace)
    assert "Benefit" in shown(app, own.run_url(own.runs()[0]))


def later(file):
    file.write_text(json.dumps(content(file) | {"format": FORMAT + 1}), "utf-8")
    return file.read_bytes()


def test_a_later_format_is_refused_and_not_written_over(app):
    (study,) = app.workspace.studies()
    for name, screen in {".answers.json": "check", ".horizons.json": "outcome"}.items():
        before = later(study.path / name)
        assert f"has format {FORMAT + 1}" in app.get(f"{study.url}/{screen}").text
        assert (study.path / name).read_bytes() == before
    before = later(study.path / made.LIST)
    with pytest.raises(InputError, match="Upgrade it"):
        made.note(study.path, study.file, "study")
    assert (study.path / made.LIST).read_bytes() == before
