import html
import os
import sys
from contextlib import contextmanager

import pytest

from graftwise.app import answers, made
from graftwise.app.jobs import Job, Order, Runner
from graftwise.app.jobs.records import StoredJob
from graftwise.app.screens.outcome.kinds import SET_ASIDE
from graftwise.app.uploads import plain_name
from graftwise.tables import limits

TABLE = b"age,died\n61,1\n45,0\n52,0\n"
DICTIONARY = b"variable,label\nage,Age at listing\n"
_opened = []
sys.addaudithook(lambda event, args: event == "open" and _opened and _opened.append(str(args[0])))


@contextmanager
def files_opened():
    _opened.append("")
    try:
        yield _opened
    finally:
        _opened.clear()


def upload(served, files):
    return served.post("/studies", files=[("files", file) for file in files.items()])


def new_study(served, files):
    assert upload(served, files).status_code == 200
    return served.workspace.studies()[0]


def names(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def test_a_dropped_table_is_an_ordinary_study(served):
    study = new_study(served, {"Jane Doe.csv": TABLE})
    assert study.content() == {"format": 2, "data": {"file": "data/Jane Doe.csv"}}
    assert study.located()[1].read_bytes() == TABLE
    assert "No outcome chosen yet" in served.get("/").text


@pytest.mark.parametrize(
    "given, kept",
    [
        ("../../up.csv", "up.csv"),
        ("C:\\Users\\me\\a.csv", "a.csv"),
        ("..", "table"),
        (".hidden", "hidden"),
        ("NUL.csv", "_NUL.csv"),
        ("<b>:\0.csv", "_b___.csv"),
        ("간" * 300 + ".csv", "간" * 56 + ".csv"),
    ],
)
def test_a_files_name_is_only_a_name(given, kept):
    assert plain_name(given) == kept


def test_a_study_file_keeps_all_but_its_paths(served):
    text = '# Mine\nnote = 1\n[data]\nfile = "{}" # here\ndictionary = "{}"\n'
    written = text.format("../../a/cohort.csv", "~/codes.csv").encode()
    study = new_study(served, {"codes.csv": DICTIONARY, "s.toml": written, "newer.csv": TABLE})
    assert study.file.read_text() == text.format("data/newer.csv", "data/codes.csv")
    assert "Age at listing" in served.get(f"{study.url}/table").text


def test_an_uploaded_study_file_cannot_reach_another_studys_table(served):
    other = new_study(served, {"a.csv": TABLE})
    written = f'[data]\nfile = "../{other.path.name}/data/a.csv"'.encode()
    assert "This study needs its table" in upload(served, {"study.toml": written}).text


@pytest.mark.parametrize(
    "files, words",
    [
        ({"a.csv": b""}, "is empty"),
        ({"a.pdf": b"%PDF-1.4\n\0\xff"}, "is a document"),
        ({"a.csv": TABLE, "b.csv": TABLE}, "not clear which"),
        ({"model.json": b"{}"}, "Use a model"),
        ({"s.toml": b"a = ", "a.csv": TABLE}, "s.toml"),
        ({"s.toml": b"data = 3", "a.csv": TABLE}, "group of settings"),
        ({"cohort.toml": b'[cultures]\nfile = "/x.csv"'}, "builds a table"),
        ({"typed.toml": b"[[items]]\npoints = 1"}, "not a study file"),
    ],
)
def test_what_cannot_start_a_study_leaves_nothing(served, files, words):
    answer = upload(served, files)
    assert answer.status_code == 422
    assert words in answer.text.partition('id="files-error"')[2].partition("</p>")[0]
    assert not list(served.workspace.path.iterdir())


def test_an_upload_obeys_the_limit(served, monkeypatch):
    monkeypatch.setattr(limits, "BYTES", 10)
    assert "larger than the limit" in upload(served, {"a.csv": TABLE}).text


def test_nothing_outside_the_folder_is_opened(served, tmp_path, monkeypatch):
    (outside := tmp_path / "outside").mkdir()
    (secret := outside / "secret.csv").write_text("secret,died\n1,0\n2,1\n")
    monkeypatch.setenv("HOME", str(outside))
    cases = [
        (f'file = "{secret}"', {}),
        ('file = "../../outside/secret.csv"', {}),
        ('file = "~/secret.csv"', {}),
        ('file = "a\\u0000.csv"', {}),
        ('file = "link.csv"', {"link.csv": secret}),
        ('file = "data/secret.csv"', {"data": outside}),
        (f'file = "a.csv"\ndictionary = "{secret}"', {}),
        ('file = "secret.csv"', {"private/study.toml": f'file = "{secret}"'}),
        ('file = "a.csv"', {"private/study.toml": secret}),
        ('file = "a.csv"', {"a-definition.json": secret}),
        ('file = "a.csv"', {"a-definition.json": f'{{"format": 2, "cohort_file": "{secret}"}}'}),
    ]
    for number, (data, files) in enumerate(cases):
        folder = served.workspace.new_folder(str(number))
        (folder / "private").mkdir()
        (folder / "a.csv").write_bytes(TABLE)
        (folder / "study.toml").write_text(f'[outcome]\ncolumn = "died"\n[data]\n{data}')
        for name, own in files.items():
            place = folder / name
            place.write_text(own) if isinstance(own, str) else place.symlink_to(own)
    with files_opened() as opened:
        for study in served.workspace.studies():
            text = html.unescape(served.get(f"{study.url}/table").text)
            assert "outside the app's folder" in text and 'type="file"' in text, study.path
            assert str(outside) not in text
            for step in ("outcome", "columns", "check", "run"):
                assert served.get(f"{study.url}/{step}").status_code != 500
            served.post(f"{study.url}/table/file", files={"file": ("new.csv", TABLE)})
        read = {os.path.realpath(name) for name in opened[1:] if "\0" not in name}
    assert str(folder / "study.toml") in read and str(secret) not in read
    assert names(outside) == {"secret.csv"}


def test_links_are_neither_studies_nor_runs(served, tmp_path):
    study = new_study(served, {"a.csv": TABLE})
    (tmp_path / "study.toml").write_text("")
    (served.workspace.path / "linked").symlink_to(tmp_path)
    (run := study.path / "run").mkdir()
    (run / "results.json").write_text("{}")
    assert (served.workspace.studies(), study.runs()) == ([study], [run])
    (run / "model.json").symlink_to(tmp_path / "study.toml")
    assert study.runs() == []


@pytest.mark.parametrize(
    "text", [b"a = ", b"\xff\xfe", b"format = 99", b"data = 3\ntitle = [1]", b"[data]\nfile = 3"]
)
def test_a_broken_study_file_breaks_nothing_else(served, text):
    broken = new_study(served, {"broken.csv": TABLE})
    broken.file.write_bytes(text)
    new_study(served, {"sound.csv": TABLE})
    home = served.get("/").text
    assert ">sound<" in home and "Needs " in home
    answer = served.get(f"{broken.url}/table")
    assert answer.status_code == 200 and 'role="alert"' in answer.text
    served.post(f"{broken.url}/delete")
    assert not broken.path.exists()


def test_renaming_keeps_the_folder_and_text_as_text(served):
    study = new_study(served, {"a.csv": TABLE})
    home = served.post(f"{study.url}/name", {"title": '<b>"Bold"'}).text
    assert study.content()["title"] == '<b>"Bold"' and "&lt;b&gt;" in home
    refused = served.post(f"{study.url}/name", {"title": "x" * 201})
    assert refused.status_code == 422 and "x" * 201 in refused.text


def test_deleting_spares_all_that_the_user_put_there(served, tmp_path):
    study = new_study(served, {"a.csv": TABLE})
    served.post(f"{study.url}/table/file", files={"file": ("b.csv", TABLE)})
    for run in ("run-1", "run-2"):  # the second is a statistician's
        (study.path / run).mkdir()
        for name in ("results.json", "manuscript.docx", "letter.txt"):
            (study.path / run / name).write_text("{}")
        (study.path / run / ".graftwise-files").write_text(
            "results.json\nmanuscript.docx\n../n.txt"
        )
    made.note(study.path, study.path / "run-1", "output")
    os.utime(study.path / "run-1/manuscript.docx", (4e9, 4e9))  # edited since
    (study.path / "data/b.csv").write_text("saved over by hand")
    (study.path / "n.txt").write_text("notes")
    (study.path / "link").symlink_to(tmp_path)
    before = {own.name for own in study.path.iterdir()}
    asked = served.get(f"{study.url}/delete").text
    assert "copy of a.csv" in asked and "data/b.csv" in asked.partition("What will stay")[2]
    assert {own.name for own in study.path.iterdir()} == before
    served.post(f"{study.url}/delete")
    assert {own.name for own in study.path.iterdir()} == {"data", "n.txt", "link", "run-1", "run-2"}
    assert names(study.path / "data") == {"b.csv"}
    assert names(study.path / "run-1") == {"manuscript.docx", "letter.txt"}
    assert len(names(study.path / "run-2")) == 4
    assert not served.workspace.studies()


def test_a_study_written_by_hand_is_not_deleted(served, patients):
    study = served.add_study(patients())
    assert "stays in your list" in served.get(f"{study.url}/delete").text
    served.post(f"{study.url}/delete")
    assert names(study.path) == {"study.toml", "data/table.csv"}


def test_a_running_study_is_not_deleted(served, monkeypatch):
    study = new_study(served, {"a.csv": TABLE})
    job = Job(study.path / ".jobs/1.json", StoredJob(task="fit", state="running", created=0))
    monkeypatch.setattr(served.runner, "of", lambda folder: [job])
    assert "Running" in served.get("/").text
    assert served.post(f"{study.url}/delete").status_code == 409
    assert study.located()[1].is_file()


def test_a_run_that_the_app_orders_is_its_own(served):
    study = new_study(served, {"a.csv": TABLE})
    Runner(served.workspace.path).submit(study.path, Order("fit", "run-#"))  # which is not started
    (study.path / "run-1/private/checkpoints").mkdir(parents=True)
    (study.path / "run-1/private/checkpoints/1").write_text("")
    for name in (answers.FILE, SET_ASIDE):
        (study.path / name).write_text("")
    made.delete_ours(study.path)
    assert not study.path.exists()


def test_in_a_browser(served, tab, settled, accessible, tmp_path):
    accessible(tab)
    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.BYTES + 1)
    tab.get_by_label("Drop your table here").set_input_files(huge)
    assert "limit of 4 GB" in tab.get_by_role("alert").inner_text()
    huge.unlink()
    tab.get_by_role("button", name="A first look").click()
    tab.get_by_text("245 rows").wait_for()
    assert tab.get_by_text("None of these is a real patient").is_visible()
    tab.goto("/")
    assert tab.locator(".studies").get_by_text("Simulated data").is_visible()
    accessible(tab)
    tab.get_by_role("link", name="Delete").click()
    tab.get_by_role("button", name="Delete the study").wait_for()
    accessible(tab)
    tab.get_by_role("button", name="Delete the study").click()
    tab.get_by_text("From your spreadsheet").wait_for()
    assert not list(served.workspace.path.iterdir())
