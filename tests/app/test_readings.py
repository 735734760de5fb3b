import gc
import shutil
import threading
import weakref

import numpy as np
import pandas as pd
import pytest

from graftwise.api.study import Study
from graftwise.app import readings
from graftwise.app.latest import Latest
from graftwise.app.readings import check_of, reading_of, table_of
from graftwise.app.settings_files import put
from graftwise.errors import Cancelled, InputError
from graftwise.tables import kept

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(RNG.normal(50, 9, (120, 3)).round(1), columns=["a", "b", "c"])
FRAME["died"] = np.arange(120) % 3 // 2
OUTCOME = {"column": "died"}


def change(study, *path, to):
    with study.editing() as document:
        put(document, path, to)


@pytest.fixture
def study(served):
    return served.add_study(FRAME, outcome=OUTCOME)


@pytest.fixture
def held(monkeypatch):
    """Checks stop at their start until `go` is set. `seen` has the seed of each that began."""

    class Held:
        go, begun, seen = threading.Event(), threading.Event(), []

    def check(file, settings, between, real=readings.check_table):
        Held.seen.append(settings.seed)
        Held.begun.set()
        assert Held.go.wait(60)
        return real(file, settings, between)

    monkeypatch.setattr(readings, "check_table", check)
    yield Held
    Held.go.set()


def test_no_setting_of_a_column_has_the_file_parsed_again(study, monkeypatch):
    parses, parse = [], kept.parse_file
    monkeypatch.setattr(kept, "parse_file", lambda *given: parses.append(1) or parse(*given))
    table = table_of(study)[0]
    change(study, "columns", "a", "label", to="Age")
    change(study, "columns", "b", "known_at_prediction", to=False)
    again, settings = table_of(study)
    assert again is table
    assert (settings.column("a").label, settings.column("b").known_at_prediction) == ("Age", False)
    change(study, "columns", "c", "missing", to=[FRAME.c[0]])
    assert table_of(study)[0].frame.c.isna().sum() == (FRAME.c == FRAME.c[0]).sum()
    assert list(check_of(study).cohort.sample.frame) == ["a", "c"]
    assert len(parses) == 1


def test_a_new_table_or_dictionary_is_seen(study):
    (book := study.path / "book.csv").write_text("name,label\na,Age\n")
    change(study, "data", "dictionary", to="book.csv")
    assert table_of(study)[0].records["a"].label == check_of(study).cohort.label("a") == "Age"
    book.write_text("name,label\na,Albumin level\n")
    FRAME[:90].to_csv(study.path / "data/table.csv", index=False)
    for table in (table_of(study)[0], check_of(study).table):
        assert (table.records["a"].label, len(table.frame)) == ("Albumin level", 90)


def test_the_check_is_the_librarys_and_is_worked_out_once(study):
    check = check_of(study)
    assert str(check) == str(Study(study.file).check())
    assert check_of(study, 0) is check


def test_a_stale_check_is_never_given_and_superseded_ones_are_not_done(study, held):
    assert check_of(study, 0.001) is None
    assert held.begun.wait(60)
    answers = []
    waiter = threading.Thread(target=lambda: answers.append(check_of(study)))
    waiter.start()
    for seed in range(1, 6):
        change(study, "seed", to=seed)
        assert check_of(study, 0) is None
    held.go.set()
    waiter.join()
    assert answers[0].cohort.stated.seed == 5
    assert held.seen == [0, 5]


def test_a_change_that_nobody_has_asked_about_is_seen_by_whoever_waits(study, held):
    answers = []
    waiter = threading.Thread(target=lambda: answers.append(check_of(study)))
    waiter.start()
    assert held.begun.wait(60)
    change(study, "seed", to=7)
    held.go.set()
    waiter.join()
    assert answers[0].cohort.stated.seed == 7


def test_a_fault_is_raised_until_it_is_mended(study):
    change(study, "data", "drop", to=["nothing"])
    for _ in range(2):
        with pytest.raises(InputError, match='no column "nothing"'):
            check_of(study)
    change(study, "data", "drop", to=None)
    assert check_of(study).cohort


def test_a_column_that_cannot_be_read_stops_nothing_once_it_is_dropped(served):
    study = served.add_study(FRAME.assign(dose=["1,250", "2,500"] * 60, c=["1,5", "2,25"] * 60))
    with pytest.raises(InputError, match="dose"):
        table_of(study)
    assert list(reading_of(study).faults) == ["dose"]
    change(study, "data", "drop", to=["dose", "a"])
    records = table_of(study)[0].records
    assert (records["dose"].type, records["a"].type) == ("text", "number")


def test_memory_is_bounded_and_a_deleted_study_is_let_go(served, monkeypatch):
    studies = [served.add_study(FRAME) for _ in range(readings.MOST_STUDIES + 2)]
    tables = [weakref.ref(table_of(study)[0]) for study in studies]

    def alive():
        gc.collect()
        return [place for place, table in enumerate(tables) if table()]

    assert alive() == list(range(2, len(studies)))
    shutil.rmtree(studies[3].path)
    table_of(studies[2])
    assert 3 not in alive()
    monkeypatch.setattr(readings, "LARGE", FRAME.size - 1)
    table_of(studies[2])
    assert alive() == [2]


def test_work_that_is_replaced_is_told_to_stop():
    latest, begun, go, reached = Latest(), threading.Event(), threading.Event(), []

    def slow(between):
        begun.set()
        go.wait(60)
        between()
        reached.append("the end")

    first = latest.ask("study", 1, slow)
    assert begun.wait(60)
    second = latest.ask("study", 2, lambda between: "new")
    go.set()
    assert second.result(60) == "new"
    assert isinstance(first.exception(), Cancelled)
    assert not reached
