import numpy as np
import pytest

from graftwise import InputError, Study
from graftwise.report.report import Report


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()
    }


def test_a_run_folder_has_every_part_and_its_study_repeats_it(results, tmp_path):
    first = contents(results.save(tmp_path / "run"))
    named = {"report.html", "calculator.html", "model.json", "results.json", "study.toml"}
    assert named | {"figures/roc.svg", "tables/card.csv"} <= set(first)
    again = contents(Study(tmp_path / "run/study.toml").run(jobs=1).save(tmp_path / "again"))
    for name in ("model.json", "calculator.html", "figures/roc.svg", "tables/models.csv"):
        assert again[name] == first[name]


@pytest.mark.parametrize("failure", [KeyboardInterrupt, RuntimeError])
def test_a_failed_save_leaves_the_earlier_run_whole(results, tmp_path, monkeypatch, failure):
    before = contents(results.save(tmp_path / "run"))

    def fail(*arguments):
        raise failure

    monkeypatch.setattr(Report, "write", fail)
    with pytest.raises(failure):
        results.save(tmp_path / "run")
    assert contents(tmp_path / "run") == before
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_a_folder_that_is_not_a_run_is_never_overwritten(results, tmp_path):
    (tmp_path / "results.json").write_text('{"mine": 1}')
    with pytest.raises(InputError, match="not a run folder"):
        results.save(tmp_path)
    assert contents(tmp_path) == {"results.json": b'{"mine": 1}'}


def test_the_users_own_files_survive_a_new_run(results, tmp_path):
    (results.save(tmp_path / "run") / "figures/mine.txt").write_text("notes")
    assert contents(results.save(tmp_path / "run"))["figures/mine.txt"] == b"notes"


def test_only_private_holds_anything_about_a_patient(patients, quick, tmp_path):
    frame = patients().astype({"creatinine": object})
    frame["mrn"] = [f"ZQX{7_310_000 + i // 2}" for i in range(300)]
    frame["name"] = [f"Wolfeschlegel {chr(65 + i % 26)}" for i in range(300)]
    frame["remark"] = [f"lives at {i} Quillfeather Road" for i in range(300)]
    frame.loc[:2, "ward"] = "Xanthippe unit"
    frame.loc[3, "creatinine"] = "ask Dr Yggdrasil"
    frame.loc[4, "creatinine"] = 9.87123
    frame.loc[5, "age"] = np.float64(103.4567)
    folder = tmp_path / "secret-folder"
    folder.mkdir()
    frame.to_csv(folder / "cohort.csv", index=False)
    required = {name: {"required": True} for name in ("age", "creatinine", "ward")}
    files = contents(
        quick(folder / "cohort.csv", settings={"columns": required}).save(tmp_path / "run")
    )
    planted = b"ZQX73 Wolfeschlegel Quillfeather Xanthippe Yggdrasil 9.87123 103.4567 secret-folder"
    found = {
        (name, word) for name, text in files.items() for word in planted.split() if word in text
    }
    assert {name.split("/")[0] for name, _ in found} == {"private"}
    assert {b"ZQX73", b"Yggdrasil"} <= {word for _, word in found}


def test_a_notebook_shows_the_report_in_a_frame(results):
    assert results._repr_html_().startswith("<iframe") and "Validated AUC" in repr(results)
