import io
import shutil
import zipfile

import pytest
import tomlkit

from graftwise import InputError, Study, load_model
from graftwise.analyses.catalogue import ANALYSES
from graftwise.api.changes import changes_since
from graftwise.api.sendable import changed_files, write_sendable
from graftwise.settings.study import merged

STUDY = {
    "data": {"file": "Quillfeather.csv", "patient": "mrn", "dictionary": "meanings.csv"},
    "outcome": {"column": "died"},
    "filters": {"Consented": 'mrn != "ZQX7310004"'},
    "validation": {"folds": 2},
    "models": {"run": ["score"]},
    "analyses": dict.fromkeys(ANALYSES, False),
}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory, patients):
    folder = tmp_path_factory.mktemp("study")
    table = patients(200).assign(mrn=[f"ZQX{7_310_000 + n}" for n in range(200)])
    table.to_csv(folder / "Quillfeather.csv", index=False)
    (folder / "meanings.csv").write_text("column,label\nage,Age at surgery\n")
    (folder / "study.toml").write_text(tomlkit.dumps(STUDY))
    results = Study(folder / "study.toml").run(1)
    results.save(folder / "run")
    return folder, results.findings


@pytest.fixture
def run(fitted, tmp_path):
    return shutil.copytree(fitted[0], tmp_path / "study") / "run"


def sent(run):
    write_sendable(run, archive := io.BytesIO())
    return zipfile.ZipFile(archive)


def every_byte(archive):
    for name in archive.namelist():
        yield name.encode() + (content := archive.read(name))
        if name.endswith((".docx", ".xlsx")):
            yield from every_byte(zipfile.ZipFile(io.BytesIO(content)))


def test_the_zip_has_the_run_but_no_identifier_and_not_the_tables_name(run, tmp_path):
    archive = sent(run)
    public = {own.relative_to(run).as_posix() for own in run.rglob("*") if own.is_file()}
    assert set(archive.namelist()) == {own for own in public if not own.startswith("private/")}
    private = (run / "private/study.toml").read_bytes()
    for secret in (b"ZQX731", b"Quillfeather"):
        assert secret in private
        assert not any(secret in content for content in every_byte(archive))
    archive.extractall(tmp_path / "received")
    assert load_model(tmp_path / "received") == load_model(run)
    assert sent(tmp_path / "received").namelist() == archive.namelist()


def test_what_was_added_changed_or_linked_is_left_out(run):
    before, table = set(sent(run).namelist()), run.parent / "Quillfeather.csv"
    shutil.copy(table, run / "tables/patients.csv")
    shutil.copy(table, run / "tables/card.csv")
    (run / "card.html").unlink()
    (run / "card.html").symlink_to(table)
    assert set(sent(run).namelist()) == before - {"tables/card.csv", "card.html"}
    assert changed_files(run) == ["tables/card.csv"]


def test_the_list_of_files_cannot_lead_anywhere_else(run):
    table = run.parent / "Quillfeather.csv"
    (run / "private/checksums.json").unlink()
    (run / "link").symlink_to(run / "private")
    (run / "study.toml").write_text(tomlkit.dumps(STUDY))  # as release 0.1.1 could write it
    names = ["../Quillfeather.csv", str(table), "./private/flow.csv", "link/flow.csv", "study.toml"]
    names += ["private/flow.csv", "figures/../private/flow.csv", "", "model.json"]
    (run / ".graftwise-files").write_text("\n".join(names))
    assert sent(run).namelist() == ["model.json", ".graftwise-files"]
    (run / ".graftwise-files").unlink()
    with pytest.raises(InputError, match="list of the files"):
        sent(run)


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({}, []),
        ({"seed": 0, "validation": {"repeats": 5}, "outcome": {"event": "yes"}}, []),
        ({"seed": 1}, ["seed"]),
        ({"outcome": {"event": "no"}}, ["outcome"]),
        ({"columns": {"age": {"label": "Years"}}}, ["columns"]),
        ({"filters": {"Consented": 'mrn != "ZQX7310005"'}}, ["filters"]),
    ],
)
def test_changes_to_a_study_since_its_run(fitted, run, change, found):
    (file := run.parent / "study.toml").write_text(tomlkit.dumps(merged(STUDY, change)))
    assert changes_since(run, fitted[1], Study(file)) == found


def test_changes_to_its_files(fitted, run):
    for name in ("Quillfeather.csv", "meanings.csv"):
        (run.parent / name).write_text((run.parent / name).read_text() + "\n")
    found = changes_since(run, fitted[1], Study(run.parent / "study.toml"))
    assert found == ["table", "dictionary"]
