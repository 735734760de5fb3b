import json
import os
import signal
import sys
import time

import pytest
import tomlkit

from graftwise import InputError, Study
from graftwise.analyses.catalogue import ANALYSES
from graftwise.api.rehearsal import OUTCOMES, rehearse
from graftwise.app.jobs import Order, Runner, Step, fit, process, store, warming
from graftwise.app.jobs.faults import Fault
from graftwise.app.jobs.records import advanced
from graftwise.app.jobs.runner import MOST_TRIES

QUICK = {
    "data": {"file": "table.csv"},
    "outcome": {"column": "died", "event": "yes"},
    "validation": {"folds": 2, "repeats": 1},
    "models": {"run": ["score"]},
    "analyses": dict.fromkeys(ANALYSES, False),
}
LONG = QUICK | {"validation": {"folds": 20, "repeats": 100}}


@pytest.fixture
def folder(tmp_path, patients):
    folder = tmp_path / "workspace" / "study"
    folder.mkdir(parents=True)
    patients(200).to_csv(folder / "table.csv", index=False)
    return folder


@pytest.fixture
def runner(folder):
    """It does nothing until it is started."""
    runner = Runner(folder.parent, jobs=1, warm=False)
    yield runner
    runner.stop()


def order(folder, settings=QUICK):
    (folder / "study.toml").write_text(tomlkit.dumps(settings))
    return fit.order(folder / "study.toml")


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def plant(folder, **content):
    (folder / ".jobs").mkdir(exist_ok=True)
    file = folder / ".jobs" / "1.json"
    file.write_text(json.dumps({"task": "fit", "out": "run-1", "created": 0} | content))
    return file


def performed(file):
    return process.perform(file, file.parents[2], 1, lambda kind, content: None)


def test_a_double_click_makes_one_job_and_other_settings_make_another(runner, folder):
    (folder / "run-4").mkdir()
    first, again = (runner.submit(folder, order(folder)) for _ in range(2))
    other = runner.submit(folder, order(folder, QUICK | {"seed": 3}))
    assert first.key == again.key != other.key
    assert [job.out.name for job in runner.of(folder)] == ["run-5", "run-6"]
    assert "seed" not in runner.find(first.key).stored.settings
    assert runner.ahead_of(other) == 1


def test_jobs_go_on_after_a_crash_and_a_cancel(runner, folder):
    runner.start()
    crashed, cancelled, dropped = (
        runner.submit(folder, order(folder, LONG | {"seed": seed})) for seed in range(3)
    )
    last = runner.submit(folder, order(folder))
    (folder / "study.toml").write_text("changed since the click")
    assert [job.state for job in runner.of(folder)] == ["running", *["waiting"] * 3]
    runner.cancel(dropped)
    os.kill(runner.pid, signal.SIGKILL)
    assert "stopped unexpectedly" in str(runner.wait(crashed, 60).error)
    until(lambda: runner.fresh(cancelled).stored.steps)
    pid = runner.pid
    runner.cancel(cancelled)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)
    last = runner.wait(last, 300)
    assert [job.state for job in runner.of(folder)] == ["failed", "cancelled", "cancelled", "done"]
    assert (last.out / "report.html").is_file()
    assert Step(name="Validating", done=2, total=2) in last.stored.steps


def test_a_clean_stop_costs_a_job_no_try(runner, folder):
    runner.start()
    job = runner.submit(folder, order(folder, LONG))
    runner.stop()
    assert (store.read(job.file).state, store.read(job.file).stored.tries) == ("waiting", 0)
    runner.start()
    assert runner.fresh(job).state == "running"


def test_a_job_that_keeps_being_cut_short_is_given_up(runner, folder):
    plant(folder, state="running", tries=MOST_TRIES)
    runner.start()
    (job,) = runner.of(folder)
    assert "not started again" in str(job.error)
    assert runner.pid is None
    assert runner.retry(job).stored.tries == 1


def test_a_job_copied_in_while_the_app_is_open_does_not_seem_to_run(runner, folder):
    runner.start()
    plant(folder, state="running")
    assert [job.state for job in runner.of(folder)] == ["cancelled"]


def test_an_error_keeps_its_settings_and_questions(runner, folder, patients):
    patients(200).replace({"died": {"yes": "B", "no": "A"}}).to_csv(
        folder / "table.csv", index=False
    )
    job = runner.submit(folder, order(folder, QUICK | {"outcome": {"column": "died"}}))
    with pytest.raises(InputError) as raised:
        Study(folder / "study.toml").run()
    kept = Fault.model_validate(json.loads(store.as_json(performed(job.file)["fault"]))).error()
    assert kept.questions and kept.questions == raised.value.questions
    assert kept.message.settings and kept.message.parts == raised.value.message.parts


def test_a_fault_of_our_own_is_placed_but_quotes_no_cell(folder, monkeypatch):
    monkeypatch.setitem(process.TASKS, "fit", lambda work: float(work.arguments["cell"]))
    ending = performed(plant(folder, arguments={"cell": "Jane Doe"}))
    assert ending["trace"].endswith("ValueError")
    assert "Jane" not in store.as_json(ending)


@pytest.mark.parametrize("out", ["../other", "/", ".", ".jobs", "link", "link/run", "a/../.."])
def test_a_job_that_would_write_elsewhere_is_no_job(runner, folder, tmp_path, out):
    (folder / "link").symlink_to(tmp_path)
    plant(folder, out=out)
    assert runner.of(folder) == []


@pytest.mark.parametrize("table", ["../../table.csv", "link.csv", "study.toml"])
def test_a_job_reads_nothing_outside_the_workspace(folder, tmp_path, table):
    outside = (folder / "table.csv").rename(tmp_path / "table.csv")
    (folder / "link.csv").symlink_to(outside)
    order(folder, QUICK | {"data": {"file": str(outside)}})
    ending = performed(plant(folder, files={"table": table}, settings=tomlkit.dumps(QUICK)))
    assert ending["state"] == "failed" and "trace" not in ending
    assert not (folder / "run-1").exists()


def test_a_job_keeps_no_checkpoints_through_a_link(folder, tmp_path):
    (folder / "run-1").mkdir()
    (folder / "run-1/private").symlink_to(tmp_path)
    file = plant(folder, files={"table": "table.csv"}, settings=tomlkit.dumps(QUICK))
    assert "outside" in store.as_json(performed(file))


def test_warming_gives_way_to_a_job_and_goes_on_afterwards(monkeypatch):
    script, asked = ["import time; time.sleep(600)"], iter([False, False, False, True])
    monkeypatch.setattr(warming, "python", lambda module: [sys.executable, "-c", *script])
    own = warming.Warming(1, lambda: next(asked, True))
    own.stages.popleft()  # it would freeze this process's garbage
    assert not own.go_on() and len(own.stages) == 3
    script[0], own.is_wanted = "pass", lambda: False
    rehearsed = []
    monkeypatch.setattr("graftwise.api.rehearsal.rehearse", rehearsed.append)
    assert own.go_on() and rehearsed


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_each_rehearsal_builds_a_card(outcome):
    """Warming hides its faults, so nothing else would show that one no longer runs."""
    assert rehearse(outcome).card.items


def test_an_order_for_a_file_outside_is_refused(runner, folder, tmp_path):
    with pytest.raises(InputError, match="outside"):
        runner.submit(folder, Order("fit", files={"table": tmp_path / "table.csv"}))


def test_a_job_names_no_code(folder):
    assert "does not know" in store.as_json(performed(plant(folder, task="os.system")))


def test_no_count_goes_backwards():
    steps = ()
    for name, done in [("a", 0), ("a", 2), ("a", 0), ("a", 1), ("b", 0)]:
        before, steps = steps, advanced(steps, Step(name=name, done=done, total=2))
        assert all(new.done >= old.done for old, new in zip(before, steps, strict=False))
    assert [(own.name, own.done) for own in steps] == [("a", 2), ("a", 1), ("b", 0)]


def test_the_panel_shows_a_waiting_job_and_cancels_it(served, patients):
    study = served.add_study(patients(200), **{k: v for k, v in LONG.items() if k != "data"})
    first = served.runner.submit(study.path, fit.order(study.file))
    second = served.runner.submit(study.path, Order("fit"))
    assert "Waiting for a run of a study" in served.get(f"/jobs/{second.key}").text
    for job in (second, first):
        answer = served.post(f"/jobs/{job.key}/cancel", {"back": "//x"}, follow_redirects=False)
        assert answer.headers["location"] == "/"
        assert "data-job-over" in served.get(f"/jobs/{job.key}").text


def test_an_offer_goes_first_and_says_what_it_waits_for(served, folder):
    runner = served.runner
    fits = [runner.submit(folder, order(folder, LONG | {"seed": seed})) for seed in range(2)]
    offers = [runner.submit(folder, Order("rank", arguments={"n": n})) for n in range(2)]
    assert [runner.ahead_of(job) for job in (*offers, fits[1])] == [1, 2, 3]
    page = served.get(f"/jobs/{offers[0].key}").text
    assert "Waiting for a run of a study to finish" in page and "“study”" in page
    assert f"/jobs/{fits[0].key}/cancel" in page
    assert f"/jobs/{fits[0].key}/cancel" not in served.get(f"/jobs/{fits[1].key}").text
