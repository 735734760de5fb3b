"""What users read, in the library's words and the command line's, against the files in snapshots/.

After a deliberate change, run these with UPDATE_SNAPSHOTS=1 and read the difference.
"""

import os
import re
import shlex
from pathlib import Path
from textwrap import indent

import numpy as np
import pandas as pd
import pytest
import tomlkit

from graftwise import InputError, Study, Validation, load_model
from graftwise.api.cohort import run_cohort
from graftwise.api.match import match
from graftwise.intake.cohort import assemble
from graftwise.intake.reading import read_data
from graftwise.report.intake_summary import intake_summary

SNAPSHOTS = Path(__file__).parent / "snapshots"
COMMAND_LINE = re.compile(r"(?<![\w-])--[a-z]|graftwise [a-z]")
N = np.arange(300)
DIED = {"column": "died"}

# What is wrong: the columns to change, and the options of both `fit` and `Study`.
BAD_TABLES = {
    "No outcome is named": ({}, {"outcome": None}),
    "A misspelt outcome": ({}, {"outcome": "deid"}),
    "A name with braces": ({}, {"outcome": "{0} {died}"}),
    "A misspelt column to drop": ({}, {"drop": "agee"}),
    "A misspelt column to keep": ({}, {"keep": "agee"}),
    "A misspelt model": ({}, {"models": "score,forrest"}),
    "A negative seed": ({}, {"seed": -1}),
    "An unknown encoding": ({}, {"encoding": "klingon"}),
    "The outcome as the identifier": ({}, {"id": "died"}),
    "An outcome of one value": ({"died": "no"}, {}),
    "An outcome of three values": ({}, {"outcome": "ward"}),
    "An event that cannot be told": ({"died": np.resize(["group A", "B"], 300)}, {}),
    "An event that is not there": ({}, {"event": "dead"}),
    "Too few events": ({"died": N < 6}, {}),
    "An unreadable outcome": ({"died": np.where(N == 4, "see notes", N % 2)}, {}),
    "A blank identifier": ({"who": np.where(N == 2, None, N // 3)}, {"id": "who"}),
    "Two identifiers that repeat": ({"mrn": N // 2, "patient_id": N // 3}, {}),
    "Nothing to predict from": (
        dict.fromkeys(("age", "creatinine", "crp", "sex", "ward", "noise"), 1),
        {},
    ),
}
BAD_STUDY_FILES = {
    "Two misspelt settings": {"sead": 1, "columns": {"age": {"units": "years"}}},
    "A filter that nobody passes": {"filters": {"Old": "age > 200"}},
    "A filter on a missing column": {"filters": {"Old": "agee > 20"}},
    "A derived column's name is taken": {"derived": {"age": "crp * 2"}},
    "A score to beat that uses the outcome": {"beat": {"Mine": 'died == "yes"'}},
    "A score to beat with a model's name": {"beat": {"forest": "age"}},
    "A unit that the values belie": {"columns": {"creatinine": {"unit": "µmol/L"}}},
    "A range in another unit": {"columns": {"creatinine": {"plausible": [40, 900]}}},
    "A range for a category": {"columns": {"ward": {"plausible": [0, 1]}}},
    "A required outcome": {"columns": {"died": {"required": True}}},
    "A negative follow-up time": {"outcome": DIED | {"time": "noise", "horizon": 1}},
    "A horizon past the follow-up": {"outcome": DIED | {"time": "age", "horizon": 500}},
    "A header row past the end": {"data": {"file": "t.csv", "header_row": 900}},
}
# A command, and the same request in Python.
BAD_COMMANDS = {
    "fit absent.csv --outcome died": lambda: Study("absent.csv", "died").run(),
    "fit t.csv --outcome died --jobs 0": lambda: Study("t.csv", "died").run(0),
    "fit t.csv --outcome died --out t.csv": lambda: Study("t.csv", "died").run(1, resume="t.csv"),
    "fit t.csv --outcome died --out full": lambda: Study("t.csv", "died").run(1, resume="full"),
    "predict t.csv t.csv": lambda: load_model("t.csv"),
    "predict model.json si.csv": lambda: load_model("model.json").predict("si.csv"),
    "validate model.json si.csv": lambda: Validation("model.json", "si.csv").run(),
    "validate model.json no-crp.csv": lambda: Validation("model.json", "no-crp.csv").run(),
    "validate model.json no-died.csv": lambda: Validation("model.json", "no-died.csv").run(),
    "validate model.json t.csv --update all": lambda: Validation(
        "model.json", "t.csv", update="all"
    ),
    "validate model.json t.csv --map youden.toml": lambda: Validation(
        "model.json", "t.csv", mapping="youden.toml"
    ),
    "cohort absent.toml": lambda: run_cohort("absent.toml"),
    "match full --donor t.csv --waitlist t.csv --abo any": lambda: match(
        "full", "t.csv", "t.csv", abo="any"
    ),
}


def assert_snapshot(name, text):
    text = text.replace(str(Path.cwd()), ".")
    if os.environ.get("UPDATE_SNAPSHOTS"):
        (SNAPSHOTS / name).write_text(text, "utf-8")
    assert text == (SNAPSHOTS / name).read_text("utf-8")


def both_wordings(title, cli, arguments, call):
    """One entry of the snapshot: an error's fields, its text, and what the command prints."""
    with pytest.raises(InputError) as raised:
        call()
    error = raised.value
    assert not COMMAND_LINE.search(str(error))
    status, _, printed = cli(*arguments)
    assert status == 2
    usage = cli(arguments[0], "--help")[1]
    assert all(f"{flag} " in usage for flag in re.findall(r"--[a-z-]+", printed))
    setting = error.setting and error.setting.key
    fields = {"column": error.column, "row": error.row, "setting": setting, "file": error.file}
    place = ", ".join(f"{name} {value}" for name, value in fields.items() if value is not None)
    lines = [f"Place:   {place or 'none'}", f"Python:  {error}", f"Command: {printed.strip()}"]
    return f"{title}\n" + indent("\n".join(lines), "    ") + "\n"


def test_errors_in_a_table_or_its_options(cli, patients):
    entries = []
    for title, (columns, given) in BAD_TABLES.items():
        patients().assign(**columns).to_csv("t.csv", index=False)
        options = {"outcome": "died"} | given
        flags = [f"--{name}={value}" for name, value in options.items() if value]
        run = lambda: Study("t.csv", **options).run(1)  # noqa: B023, E731
        entries.append(both_wordings(title, cli, ["fit", "t.csv", "--jobs=1", *flags], run))
    assert_snapshot("bad-tables.txt", "\n".join(entries))


def test_errors_in_a_study_file(cli, patients):
    patients().to_csv("t.csv", index=False)
    entries, command = [], ["fit", "study.toml", "--jobs=1"]
    for title, content in BAD_STUDY_FILES.items():
        content = {"data": {"file": "t.csv"}, "outcome": DIED} | content
        Path("study.toml").write_text(tomlkit.dumps(content), "utf-8")
        entries.append(both_wordings(title, cli, command, lambda: Study("study.toml").run(1)))
    assert_snapshot("bad-study-files.txt", "\n".join(entries))


def test_errors_of_the_commands(cli, patients, results):
    frame = patients()
    frame.to_csv("t.csv", index=False)
    frame.assign(creatinine=frame.creatinine * 88.4).to_csv("si.csv", index=False)
    for name in ("crp", "died"):
        frame.drop(columns=name).to_csv(f"no-{name}.csv", index=False)
    Path("model.json").write_text(results.model.to_json(), "utf-8")
    Path("youden.toml").write_text('[threshold]\npolicy = "youden"\n')
    Path("full").mkdir()
    Path("full/notes.txt").touch()
    entries = [
        both_wordings(line, cli, shlex.split(line), call) for line, call in BAD_COMMANDS.items()
    ]
    assert_snapshot("bad-commands.txt", "\n".join(entries))


@pytest.fixture
def untidy(cli, patients):
    """A table that calls for most kinds of decision, as t.csv."""
    frame = patients()
    died = frame.died == "yes"
    frame.loc[:59, "creatinine"] *= 88.4
    frame.loc[7, "age"] = 450
    frame.assign(
        died=frame.died.mask(N >= 295),
        mrn=[f"P{i // 2:04}" for i in N],
        surname=[f"Name{chr(97 + i % 26)}" for i in N],
        comment=[f"seen by the team on day {i}, stable" for i in N],
        admitted=pd.date_range("2020-01-01", periods=300),
        site="A",
        country="B",
        cultured=np.where(N % 3 == 0, "taken", None),
        followup_days=N * 1.5,
        cause=np.where(died, "sepsis", "none"),
        **{"last {lactate}": (died * 6 + np.random.default_rng(1).normal(5, size=300)).round(2)},
    ).to_csv("t.csv", index=False)


def test_decisions_before_a_fit(cli, untidy):
    settings = {"filters": {"Adults": "age >= 25"}, "data": {"drop": ["noise"]}}
    rule = {"above": 10, "unit": "µmol/L", "to": "mg/dL"}
    settings["columns"] = {"creatinine": {"mixed_units": rule}}
    study = Study("t.csv", "died", settings=settings)
    cohort = assemble(read_data(study.data, study.settings), study.settings)
    records = [
        f"{own.kind.name:18} {own.column or '':16} {own.setting or ''}".rstrip()
        for own in cohort.decisions
    ]
    library = "\n".join(intake_summary(cohort))
    assert not COMMAND_LINE.search(library)
    content = study.settings.updated({"data": {"file": "t.csv"}}).model_dump(exclude_unset=True)
    # An unknown keyword of a model stops the run as soon as the table has been described.
    Path("study.toml").write_text(tomlkit.dumps(content | {"models": {"score": {"no": 1}}}))
    parts = {
        "Records: kind, column, and the setting that overrules it": "\n".join(records),
        "Python": library,
        "Command": cli("fit", "study.toml", "--jobs=1")[1].strip(),
    }
    text = "\n".join(f"{title}\n{indent(part, '    ')}\n" for title, part in parts.items())
    assert_snapshot("decisions.txt", text)


def test_decisions_in_a_first_study_file(cli, untidy):
    assert cli("init", "t.csv", "--outcome", "died")[0] == 0
    assert_snapshot("first-study-file.toml", Path("study.toml").read_text("utf-8"))
