"""Store a fixture of every kind of file in the present format: `python tests/formats/store.py`.

Run it once, just before the release that brings the format. From then on that folder is never
changed, and the tests beside this file open it in every later release. When a format gains a kind
of file or a key that users write, add an example to written/ first.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import pandas as pd
from tables import WAITING_LIST, write_tables
from workspace import work_in

from graftwise import Edit, Study, Validation, __version__, load_model, predict_exports
from graftwise._records import FORMAT
from graftwise.api.cohort import run_cohort
from graftwise.api.match import match

HERE = Path(__file__).parent
README = f"""# Files of format {FORMAT}

Graftwise {__version__} stored these files, by `tests/formats/store.py`. **Every patient in them is
simulated.** Never change them: they stand for what users have stored.

`expected.json` holds the risks and offers that this release gave. Reports, figures and other files
that nothing reads back are left out. Paths start with `/moved`, as in a folder that has been moved.
"""
QUICK = {"validation": {"folds": 2, "repeats": 1}, "models": {"run": ["score"]}}
QUICK["analyses"] = dict.fromkeys(("stability", "sizes", "subgroups", "table_one"), False)
MODEL_ALONE = ("cox", "horizons", "imputed", "matching")  # to save space
# The table on which each run's models are tried, where it is not the patients.
TRIED_ON = {
    "repeated-rows": "tables/samples.csv",
    "landmarks": "tables/visits.csv",
    "from-exports": "built/admissions/cohort.csv",
    "validated-on-exports": "built/admissions/cohort.csv",
}


def copy_written(root):
    for file in (HERE / "written").rglob("*.toml"):
        copy = root / file.relative_to(HERE / "written")
        copy.parent.mkdir(exist_ok=True)
        copy.write_text(f"format = {FORMAT}\n{file.read_text('utf-8')}", "utf-8")


def fit(root):
    runs = root / "runs"
    for study in sorted(root.glob("studies/*.toml")):
        Study(study).run(jobs=1).save(runs / study.stem)
    frame = pd.read_csv(root / "tables/patients.csv")[["age", "creatinine", "ward", "status"]]
    settings = QUICK | {"data": {"simulated": True}}
    Study(frame, "status", event=1, settings=settings).run(jobs=1).save(runs / "from-a-frame")
    edit = Edit(runs / "horizons").change("age", cuts=[40, 60]).groups([2, 4])
    edit.run(jobs=1).save(runs / "edited")
    theirs, mapping = root / "tables/other-hospital.csv", root / "mappings/table.toml"
    Validation(runs / "edited", theirs, mapping=mapping, update="slope").run().save(
        runs / "updated"
    )
    for name in MODEL_ALONE:
        for file in (runs / name).rglob("*"):
            if file.is_file() and file.name not in ("model.json", "allocation.json"):
                file.unlink()


def build_cohorts(root):
    episodes = root / "hospital/cohort.toml"
    organisms = 'organisms = "../cohorts/organisms.toml"\n'
    episodes.write_text(organisms + episodes.read_text("utf-8"), "utf-8")
    run_cohort(episodes, root / "built/episodes/cohort.csv")
    built = run_cohort(root / "cohorts/admissions.toml", root / "built/admissions/cohort.csv")
    run = Study(built.files["study"], settings=QUICK).run(jobs=1).save(root / "runs/from-exports")
    elsewhere = Validation(run, root / "other-exports", mapping=root / "mappings/exports.toml")
    elsewhere.run().save(root / "runs/validated-on-exports")


def as_plain(frame):
    """The numbers and decisions. The wording of a note may change."""
    kept = frame.select_dtypes("number").join(frame.filter(["group", "candidate", "decision"]))
    return json.loads(kept.head(12).to_json(orient="split", index=False, double_precision=13))


def expectations(root):
    found = {"risks": {}, "offers": {}}
    for pattern in ("runs/*/model.json", "runs/*/models/*.json", "typed/*.toml"):
        for file in sorted(root.glob(pattern)):
            name = file.relative_to(root)
            table = TRIED_ON.get(name.parts[1], "tables/patients.csv")
            risks = as_plain(load_model(file).predict(root / table))
            found["risks"][name.as_posix()] = {"table": table, "gives": risks}
    runs = {"by-the-rule": "runs/matching", "by-benefit": f"{WAITING_LIST}/run-1"}
    for name, run in runs.items():
        files = (root / f"tables/{own}.csv" for own in ("donors", "candidates"))
        table = match(root / run, *files, root / f"offers/{name}.toml").table
        found["offers"][f"offers/{name}.toml"] = {"run": run, "gives": as_plain(table)}
    folder, mapping = root / "other-exports", root / "mappings/exports.toml"
    found["exports"] = as_plain(
        predict_exports(root / "runs/from-exports", folder, mapping=mapping)
    )
    return found


def is_read_back(path):
    """Not a report, a figure or a table of results, nor the running app's own lock and address."""
    if ".app" in path.parts or path.suffix in (".html", ".docx", ".svg", ".png", ".xlsx"):
        return False
    is_result = {"tables", "private"} & {*path.parts[1:]}
    return not is_result or path.suffix not in (".csv", ".txt") or path.stem == "dictionary"


def keep(root, out):
    """Copy what is read back, without the name of the folder in which it was made."""
    for file in root.rglob("*"):
        if file.is_file() and is_read_back(name := file.relative_to(root)):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            content = file.read_bytes().replace(bytes(root), b"/moved")
            assert root.name.encode() not in content, name
            (out / name).write_bytes(content)


def store(out):
    if out.exists():
        sys.exit(f"{out} exists. Users have files like those, so it is left as it is.")
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary).resolve()
        write_tables(root)
        copy_written(root)
        fit(root)
        build_cohorts(root)
        work_in(root, FORMAT)
        (root / "expected.json").write_text(json.dumps(expectations(root)) + "\n", "utf-8")
        (root / "README.md").write_text(README, "utf-8")
        try:
            keep(root, out)
        except BaseException:
            shutil.rmtree(out, ignore_errors=True)
            raise
    size = sum(file.stat().st_size for file in out.rglob("*") if file.is_file())
    print(f"Stored {size / 1e6:.1f} MB in {out}.")


if __name__ == "__main__":
    store(HERE.parent / f"fixtures/format-{FORMAT}")
