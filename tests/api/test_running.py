"""Resuming, Ctrl-C and clusters."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time

import pytest
from distributed import LocalCluster

from graftwise import Cancelled, InputError, Study
from graftwise.analyses.catalogue import ANALYSES
from graftwise.validation import checkpoints, cluster

SETTINGS = {"validation": {"repeats": 2}, "analyses": dict.fromkeys(ANALYSES, False)}


def study(frame, **options):
    return Study(frame, "died", models="score", settings=SETTINGS, **options)


def watch(seen, stop_at=None):
    def progress(step, done, total):
        if step == "Validating":
            seen.append(done)
            if done == stop_at:
                raise KeyboardInterrupt

    return progress


def test_an_interrupted_study_resumes_to_the_same_results(patients, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "PATIENCE", 0)
    frame, out = patients(), tmp_path / "run"
    with pytest.raises(KeyboardInterrupt):
        study(frame).run(1, progress=watch([], 6), resume=out)
    min((out / "private/checkpoints").iterdir()).write_bytes(b"\x80\x04damaged")

    for other in (study(frame, seed=1), study(frame.assign(age=frame.age + 1))):
        with pytest.raises(KeyboardInterrupt):
            other.run(1, progress=watch([], 0), resume=out)
    resumed = study(frame).run(1, progress=watch(seen := []), resume=out)
    assert seen == [5, 6, 7, 8, 9, 10] and resumed.findings == study(frame).run(1).findings
    assert not (resumed.save(out) / "private/checkpoints").exists()


def test_a_short_study_leaves_nothing_behind(patients, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "PATIENCE", 3600)
    with pytest.raises(KeyboardInterrupt):
        study(patients()).run(1, progress=watch([], 2), resume=tmp_path / "run")
    assert not any(tmp_path.iterdir())


def test_reading_a_checkpoint_runs_no_code(tmp_path):
    class Planted:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "name").write_bytes(pickle.dumps(Planted()))
    assert checkpoints.Checkpoints(tmp_path).find(lambda: "name") == []
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="looks for the workers in /proc")
def test_ctrl_c_stops_busy_workers(tmp_path):
    script = tmp_path / "busy.py"
    script.write_text(
        "import functools, os, pathlib, sys, time\n"
        "from graftwise.validation.workers import Workers\n"
        "def work(folder, task):\n"
        "    (folder / f'{os.getpid()}.pid').touch()\n"
        "    time.sleep(3600)\n"
        "try:\n"
        "    Workers(2).map('', functools.partial(work, pathlib.Path(sys.argv[1])), range(8))\n"
        "except KeyboardInterrupt:\n"
        "    sys.exit(130)\n"
    )
    with subprocess.Popen(
        [sys.executable, script, tmp_path],
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as run:
        while len(workers := list(tmp_path.glob("*.pid"))) < 2 and run.poll() is None:
            time.sleep(0.1)
        os.killpg(run.pid, signal.SIGINT)
        _, errors = run.communicate(timeout=300)
    assert run.returncode == 130 and b"Traceback" not in errors
    assert not [file for file in workers if os.path.exists(f"/proc/{file.stem}")]  # noqa: PTH110


def test_a_cluster_gives_the_local_results_also_when_a_worker_is_killed(patients, monkeypatch):
    frame, sent, submit = patients(), [], cluster.Cluster.close
    monkeypatch.setattr(
        cluster.Cluster, "close", lambda self: (sent.extend(self.sent), submit(self))
    )
    settings = SETTINGS | {"analyses": SETTINGS["analyses"] | {"stability": {"refits": 20}}}
    planned = Study(frame, "died", models="score", settings=settings)
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50
    ) as own:
        victim = own.workers[0].pid

        def kill_midway(step, done, total):
            if (step, done) == ("Validating", 3):
                os.kill(victim, signal.SIGKILL)

        remote = planned.run(1, progress=kill_midway, scheduler=own.scheduler_address)
        assert own.workers[0].pid != victim
    local = planned.run(1)
    assert remote.findings == local.findings and remote.model == local.model
    assert len(sent) == 2  # the predictors, once for both steps; and an empty frame


def test_a_cluster_without_workers_is_refused(patients, monkeypatch):
    monkeypatch.setattr(cluster, "WAIT", 2)
    with (
        LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as own,
        pytest.raises(InputError, match="has no worker"),
    ):
        study(patients()).run(1, scheduler=own.scheduler_address)


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_cancelled_study_stops_and_can_be_resumed(patients, tmp_path, monkeypatch, jobs):
    monkeypatch.setattr(checkpoints, "PATIENCE", 0)
    frame, cancel, seen = patients(), threading.Event(), []

    def cancel_at_three(step, done, total):
        seen.append((step, done))
        if (step, done) == ("Validating", 3):
            threading.Thread(target=cancel.set).start()
            cancel.wait()

    with pytest.raises(Cancelled):
        study(frame).run(jobs, progress=cancel_at_three, resume=tmp_path, cancel=cancel)
    assert seen[-1] == ("Validating", 3)
    resumed = study(frame).run(1, progress=watch(seen := []), resume=tmp_path)
    assert seen[0] == 3 and resumed.findings == study(frame).run(1).findings
