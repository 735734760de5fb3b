"""Every kind of file has a fixture and a format number, opens whole, and refuses a later format."""

import json
import re
import shutil
import sys
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages

import pytest
import tomlkit

import graftwise
from graftwise import (
    Edit,
    InputError,
    Simulation,
    Study,
    Validation,
    load_model,
    load_results,
    load_simulation,
)
from graftwise._records import FORMAT, Record
from graftwise.api.cohort import run_cohort
from graftwise.api.match import match
from graftwise.api.sendable import changed_files

from .stored import FIXTURES, SINCE_2, content, every, holds, short

LATEST = FIXTURES / f"format-{FORMAT}"
LIST, STUDY = "workspace/simulated-registry", "workspace/simulated-1"
# By the name of its record, the files that Graftwise stores and must read back exactly.
STORED = {
    "Model": ["**/model.json", "**/models/*.json"],
    "Findings": ["runs/*/results.json", "workspace/validation-1/*/results.json"],
    "SimulationFindings": [f"{LIST}/*/results.json"],
    "Folds": ["**/private/folds.json"],
    "StoredRows": ["**/private/own-rows.json"],
    "Evidence": ["**/allocation.json"],
    "BenefitModel": ["**/benefit.json"],
    "BuildRecord": ["built/*/cohort-definition.json"],
    "StoredJob": ["**/.jobs/*.json"],
    "_Answers": ["**/.answers.json"],
}
# Those that users may write, whose records refuse any key that they do not know.
WRITTEN = {
    "Settings": ["studies/*.toml", "built/*/study.toml", f"{STUDY}/study.toml"],
    "PublishedModel": ["typed/*.toml", "**/model.toml"],
    "Mapping": ["mappings/table.toml", "workspace/*/mapping.toml"],
    "MatchSettings": ["offers/*.toml", "**/match.toml"],
    "SimulationSettings": ["**/simulation.toml"],
    "CohortFile": ["cohorts/admissions.toml", "hospital/*.toml"],
    "_File": ["cohorts/organisms.toml"],
    "About": ["**/use.toml"],
}


@cache
def records():
    """Every record that has a format number, by its name."""
    for module in walk_packages(graftwise.__path__, "graftwise."):
        source = Path(module.module_finder.find_spec(module.name).origin)
        if "format: Format" in source.read_text("utf-8"):
            import_module(module.name)
    modules = [own for name, own in sys.modules.items() if name.startswith("graftwise.")]
    kinds = (own for module in modules for own in vars(module).values() if isinstance(own, type))
    ours = (own for own in kinds if issubclass(own, Record) and "format" in own.__annotations__)
    return {own.__name__: own for own in ours}


def test_every_record_with_a_format_has_fixtures():
    assert records().keys() == STORED.keys() | WRITTEN.keys()
    assert every(*(own for some in (STORED | WRITTEN).values() for own in some), roots=[LATEST])


@pytest.mark.parametrize("kind", STORED)
def test_nothing_that_was_stored_is_lost(kind):
    for file in every(*STORED[kind]):
        stored = content(file)
        loaded = records()[kind].checked(stored, file.name)
        assert holds(json.loads(loaded.model_dump_json()), stored), short(file)


@pytest.mark.parametrize("kind", WRITTEN)
def test_every_key_that_was_written_is_still_known(kind):
    for file in every(*WRITTEN[kind], roots=SINCE_2):
        written = content(file)
        assert records()[kind].checked(written, short(file)).model_fields_set >= written.keys()


@pytest.mark.parametrize("root", SINCE_2, ids=short)
def test_every_file_has_its_format_number(root):
    files = set(every("**/*.json", "**/*.toml", roots=[root])) - {root / "expected.json"}
    number = int(root.name.removeprefix("format-"))
    assert [short(file) for file in sorted(files) if content(file).get("format") != number] == []


def test_no_fixture_names_a_place_on_a_machine():
    for file in every("**/*.json", "**/*.toml"):
        paths = re.findall(r'"(/\w+/|[A-Z]:\\)', file.read_text("utf-8"))
        assert set(paths) <= {"/moved/"}, short(file)


def offer(root, run, settings):
    tables = root / "tables/donors.csv", root / "tables/candidates.csv"
    return match(root / run, *tables, root / f"offers/{settings}.toml")


def validation(root, model="runs/edited"):
    table = root / "tables/other-hospital.csv"
    return Validation(root / model, table, mapping=root / "mappings/table.toml")


OPENED_BY = {
    "runs/cox/model.json": lambda root: load_model(root / "runs/cox"),
    "typed/table.toml": lambda root: load_model(root / "typed/table.toml"),
    "runs/edited/results.json": lambda root: load_results(root / "runs/edited"),
    "runs/edited/study.toml": lambda root: Study(root / "runs/edited/study.toml"),
    "runs/edited/private/study.toml": lambda root: Study(root / "runs/edited/study.toml"),
    "runs/edited/private/folds.json": lambda root: Edit(root / "runs/edited"),
    "runs/edited/private/checksums.json": lambda root: changed_files(root / "runs/edited"),
    "runs/edited/private/own-rows.json": lambda root: validation(root).run(),
    "mappings/table.toml": validation,
    "mappings/exports.toml": lambda root: Validation(
        root / "runs/from-exports", root / "other-exports", mapping=root / "mappings/exports.toml"
    ),
    "runs/matching/allocation.json": lambda root: offer(root, "runs/matching", "by-the-rule"),
    "offers/by-benefit.toml": lambda root: offer(root, f"{LIST}/run-1", "by-benefit"),
    f"{LIST}/run-1/benefit.json": lambda root: offer(root, f"{LIST}/run-1", "by-benefit"),
    f"{LIST}/run-1/results.json": lambda root: load_simulation(root / LIST / "run-1"),
    f"{LIST}/simulation.toml": lambda root: Simulation(root / LIST / "simulation.toml"),
    "hospital/cohort.toml": lambda root: run_cohort(root / "hospital/cohort.toml", root / "t.csv"),
    "cohorts/organisms.toml": lambda root: run_cohort(
        root / "hospital/cohort.toml", root / "t.csv"
    ),
    "built/admissions/cohort-definition.json": lambda root: Study(
        root / "built/admissions/study.toml"
    ).run(jobs=1),
}


@pytest.mark.parametrize("name", OPENED_BY)
def test_a_later_format_is_refused(name, tmp_path):
    file = shutil.copytree(LATEST, tmp_path / "copy") / name
    dumps = json.dumps if file.suffix == ".json" else tomlkit.dumps
    file.write_text(dumps(content(file) | {"format": FORMAT + 1, "new": 1}), "utf-8")
    with pytest.raises(InputError, match=rf"{file.name} has format {FORMAT + 1}.*Upgrade it"):
        OPENED_BY[name](tmp_path / "copy")
