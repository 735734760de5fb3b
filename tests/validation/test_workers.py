import gc
import multiprocessing
import os
import time
from concurrent.futures import BrokenExecutor
from contextlib import closing
from functools import partial

import pytest

from graftwise.validation.crew import crew_for
from graftwise.validation.workers import Workers


def until(is_so):
    for _ in range(2400):
        if is_so():
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize("jobs", [1, 2, 3])
def test_results_come_in_order_and_this_process_takes_a_share(jobs):
    found = Workers(jobs).map("", partial(lambda by, n: (by * n, os.getpid()), 3), range(40))
    assert [value for value, _ in found] == list(range(0, 120, 3))
    processes = {pid for _, pid in found}
    assert min(jobs, 2) <= len(processes | {os.getpid()}) <= jobs


def test_workers_freeze_their_libraries_and_the_callers_process_is_left_alone():
    def frozen(task):
        return gc.get_freeze_count()

    gc.unfreeze()
    assert max(Workers(2).map("", partial(frozen), range(12))) > 10_000
    assert gc.get_freeze_count() == 0


def test_a_spare_step_goes_on_unasked_and_gives_way_to_a_later_one(tmp_path):
    def note(kind, number):
        with (tmp_path / str(os.getpid())).open("a") as file:
            file.write(kind)
        time.sleep(0.01)
        return number

    def in_worker():
        return "".join(
            own.read_text() for own in tmp_path.iterdir() if own.name != str(os.getpid())
        )

    workers = Workers(2)
    with closing(workers.start("", partial(note, "a"), range(300), is_spare=True)) as first:
        assert until(in_worker)
        assert workers.map("", partial(note, "b"), range(60)) == list(range(60))
        assert first.results() == list(range(300))
    assert set(in_worker().strip("a")) == {"b"}


def test_a_fault_in_a_worker_is_raised_here_and_the_next_step_works():
    def fail(here, task):
        if os.getpid() != here:
            raise KeyError("in the worker")

    with pytest.raises(KeyError, match="in the worker"):
        Workers(2).map("", partial(fail, os.getpid()), range(9))
    assert Workers(2).map("", partial(abs), [-1, -2, -3]) == [1, 2, 3]


def test_a_worker_that_dies_is_reported_and_replaced():
    def die(here, task):
        if os.getpid() != here:
            os._exit(1)

    with pytest.raises(BrokenExecutor):
        Workers(2).map("", partial(die, os.getpid()), range(9))
    assert Workers(2).map("", partial(abs), [-1, -2, -3]) == [1, 2, 3]


def test_giving_up_a_step_stops_its_workers(tmp_path):
    def linger(task):
        (tmp_path / str(os.getpid())).touch()
        time.sleep(3600)

    with closing(Workers(2).start("", partial(linger), range(9))):
        assert until(lambda: any(tmp_path.iterdir()))
    with pytest.raises(ProcessLookupError):
        os.kill(int(next(tmp_path.iterdir()).name), 0)
    assert not crew_for(2).busy


def test_a_daemon_does_the_work_itself(monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    assert set(Workers(2).map("", partial(lambda _: os.getpid()), range(5))) == {os.getpid()}
