import io
import json
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from graftwise.analyses.catalogue import ANALYSES
from graftwise.app.jobs import Runner, fit, records
from graftwise.app.workspace import Workspace

FIXTURES = Path(__file__).parents[1] / "fixtures" / "format-1"
QUICK = {
    "outcome": {"column": "died", "event": "yes"},
    "validation": {"folds": 2, "repeats": 1},
    "models": {"run": ["score"]},
    "analyses": dict.fromkeys(ANALYSES, False),
}
LONG = QUICK | {"validation": {"folds": 20, "repeats": 100}}
SERVER = """
import sys, uvicorn
from pathlib import Path
from graftwise.app.guards import Guard
from graftwise.app.jobs import Runner
from graftwise.app.server import create_app
from graftwise.app.workspace import Workspace
root = Path(sys.argv[1])
app = create_app(Workspace(root), Guard(0), Runner(root, jobs=2, warm=False))
uvicorn.run(app, host="127.0.0.1", port=0, log_level="warning")
"""


@pytest.fixture(scope="module")
def saved(results, tmp_path_factory):
    return results.save(tmp_path_factory.mktemp("saved") / "run")


@pytest.fixture
def study(served, patients, saved):
    study = served.add_study(patients(), **QUICK)
    shutil.copytree(saved, study.path / "run-1")
    return study


def until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def test_from_the_button_to_the_calculator(served, patients, tab, settled, accessible, cli):
    table = patients().rename(columns={"age": "<img src=x onerror=alert(1)>"})
    study = served.add_study(table, **QUICK | {"analyses": {"stability": {"refits": 20}}})
    tab.goto(f"{study.url}/run")
    tab.get_by_label("Size of the card").select_option("4")
    tab.get_by_text("Folds and seed").click()
    tab.get_by_label("Seed").fill("3")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    settled(tab)
    assert not served.runner.of(study.path)
    accessible(tab)
    tab.get_by_role("button", name="Run the study").dblclick()
    tab.get_by_role("button", name="Cancel").wait_for()
    early = tab.locator("#early #verdict").inner_text()
    tab.get_by_role("heading", name="Take away").wait_for()
    assert tab.locator("#verdict").inner_text() == early
    assert "<img src=x" in tab.locator("#model").inner_text()
    assert "has changed" not in tab.inner_text("main") and len(served.runner.of(study.path)) == 1
    for width in (390, 1280):
        tab.set_viewport_size({"width": width, "height": 720})
        accessible(tab)

    assert cli("fit", study.file, "--jobs", 1, "--out", "again")[0] == 0
    for name in ("results.json", "model.json"):
        assert (study.path / "run-1" / name).read_bytes() == Path("again", name).read_bytes()

    with tab.expect_popup() as opened:
        tab.get_by_role("link", name="Open the report", exact=True).click()
    report = opened.value
    report.get_by_role("link", name="Print the card").click()
    report.wait_for_url("**/card.html")
    assert report.evaluate("origin") == "null"
    report.pdf()
    assert report.evaluate("document.documentElement.style.getPropertyValue('--fit')")
    report.go_back()
    report.get_by_role("link", name="Open the calculator").click()
    report.wait_for_url("**/calculator.html")
    blank = report.inner_text("body")
    report.get_by_label("<img src=x").fill("88")
    assert report.inner_text("body") != blank

    tab.goto(f"{study.url}/runs")
    accessible(tab)


def test_a_killed_server_takes_its_workers_along_and_resumes(
    served, patients, tmp_path, monkeypatch
):
    root = tmp_path.resolve() / "other"
    folder = shutil.copytree(served.add_study(patients(), **LONG).path, root / "study")
    (study,) = Workspace(root).studies()
    runner = Runner(root, jobs=1, warm=False)
    job = runner.submit(folder, fit.order(study.file))

    def processes():
        listed = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,pgid=,stat="], text=True)
        return [own[:3] for own in map(str.split, listed.splitlines()) if own[3][0] != "Z"]

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([sys.executable, "-c", SERVER, root], **pipes) as server:
        try:
            until(lambda: len(list(job.out.glob("private/checkpoints/*"))) > 3)
            (group,) = [pid for pid, parent, _ in processes() if parent == str(server.pid)]
            assert sum(own[2] == group for own in processes()) >= 3
        finally:
            server.kill()
        assert server.stdout.read() == b""
    until(lambda: all(own[2] != group for own in processes()), 60)

    heard = []
    monkeypatch.setattr(
        "graftwise.app.jobs.runner.advanced",
        lambda steps, step: heard.append(step) or records.advanced(steps, step),
    )
    kept = len(list(job.out.glob("private/checkpoints/*")))
    runner.start()
    try:
        first = until(lambda: [step for step in heard if step.name == "Validating"])[0]
    finally:
        runner.stop()
    assert kept - 1 <= first.done <= kept  # the kill may have cut one short


def test_a_cancelled_run_is_listed_and_deleting_it_asks_first(served, patients, tab, accessible):
    study = served.add_study(patients(), **LONG)
    tab.goto(f"{study.url}/run")
    tab.get_by_role("button", name="Run the study").click()
    tab.get_by_role("button", name="Cancel").wait_for()
    accessible(tab)
    tab.get_by_role("button", name="Cancel").click()
    tab.get_by_role("heading", name="Run 1 was cancelled").wait_for()
    assert "Cancelled" in served.get(f"{study.url}/runs").text
    (kept := study.path / "run-1/private/checkpoints").mkdir(parents=True, exist_ok=True)
    (kept / "fit").write_text("")
    tab.get_by_role("link", name="Delete this run").click()
    accessible(tab)
    assert kept.exists()
    tab.get_by_role("button", name="Delete it").click()
    tab.get_by_text("has not been run yet").wait_for()
    assert not (study.path / "run-1").exists()


def test_deleting_a_run_never_deletes_the_table(served, study):
    (study.path / ".jobs").mkdir()
    planted = {"task": "fit", "out": "data", "state": "failed", "created": 0}
    (study.path / ".jobs/1.json").write_text(json.dumps(planted))
    assert served.post(f"{study.run_url(study.path / 'data')}/delete").status_code == 200
    (study.path / "data/results.json").write_text("{}")
    assert served.post(f"{study.run_url(study.path / 'data')}/delete").status_code == 422
    served.post(f"{study.run_url(study.path / 'run-1')}/delete")
    assert (study.path / "data/table.csv").is_file() and not (study.path / "run-1").exists()


def test_a_run_says_what_has_changed_since(served, study):
    assert "Changed since this run: the table" in served.get(f"{study.url}/runs").text
    assert "changed since this run" in served.get(study.run_url(study.path / "run-1")).text


def test_runs_of_the_first_release_open_and_a_damaged_one_hides_no_other(served, study):
    folders = {"old": FIXTURES} | {n: FIXTURES / n for n in ("every-analysis", "validation")}
    for name, source in folders.items():
        shutil.copytree(source, study.path / name)
        page = served.get(study.run_url(study.path / name)).text
        assert 'id="verdict"' in page and "model.json" in page and "run.zip" not in page
    (study.path / "run-1/results.json").write_text("{")
    page = served.get(f"{study.url}/runs").text
    assert (page.count("AUC 0."), page.count("Cannot be opened")) == (3, 1)
    assert "Run 1 cannot be opened" in served.get(study.run_url(study.path / "run-1")).text


def test_only_the_listed_files_are_served(served, study, tmp_path):
    url = study.run_url(run := study.path / "run-1")
    for name in ("manuscript.docx", "supplement.docx", "tables.xlsx", "model.json", "report.html"):
        assert served.get(f"{url}/downloads/{name}").content == next(run.rglob(name)).read_bytes()
    figures = zipfile.ZipFile(io.BytesIO(served.get(f"{url}/downloads/figures.zip").content))
    assert sorted(figures.namelist()) == sorted(f"figures/{n.name}" for n in run.glob("figures/*"))
    assert b"private/" not in served.get(f"{url}/downloads/run.zip").content
    policy = served.get(f"{url}/files/calculator.html").headers["content-security-policy"]
    assert policy.startswith("sandbox") and "allow-same-origin" not in policy
    (tmp_path / "outside").write_text("not ours")
    (run / "card.html").unlink()
    (run / "card.html").symlink_to(tmp_path / "outside")
    for name in ("card.html", "study.toml", "private%2Fflow.csv", "..%2Fstudy.toml"):
        for way in ("files", "downloads"):
            assert served.get(f"{url}/{way}/{name}").status_code == 404
