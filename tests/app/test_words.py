import ast
import re
import typing
from pathlib import Path

import pytest

import graftwise
from graftwise._records import Record
from graftwise.app.jobs.faults import Fault
from graftwise.app.pages import STEPS
from graftwise.app.words import WORDS, hide_folder, worded
from graftwise.errors import InputError, Message, Setting
from graftwise.intake.decisions import keeping
from graftwise.matching.history.settings import SimulationSettings
from graftwise.matching.settings import MatchSettings
from graftwise.modelfile.mapping import Mapping
from graftwise.settings.study import Settings

SOURCE = Path(graftwise.__file__).parent
TECHNICAL = re.compile(
    r"\[[a-z_]+(\.[^\]]*)?\]|\b[a-z_]+ = (?!\{\})|(?<![\w-])--[a-z]|(mapping|settings) file"
)


def keys_of(record, path=()):
    for name, field in record.model_fields.items():
        own, kind = (*path, field.alias or name), field.annotation
        yield ".".join(own)
        if typing.get_origin(kind) is dict:
            own = (*own, "*")
        for inner in (kind, *typing.get_args(kind)):
            if isinstance(inner, type) and issubclass(inner, Record):
                yield from keys_of(inner, own)


def test_every_key_has_words():
    keys = {*keys_of(Settings), *MatchSettings.model_fields, *SimulationSettings.model_fields}
    keys |= {key for key in keys_of(Mapping) if not key.startswith("analyses.")}
    assert len(keys) > 120
    assert not keys - WORDS["settings"].keys()


def test_every_entry_names_a_screen_that_exists():
    assert WORDS["screens"].items() <= STEPS.items()
    assert {own.get("screen") for own in WORDS["settings"].values()} <= {*STEPS, "", None}


def sentences(path):
    """A module's texts, but for docstrings and those that have plain words beside them."""
    tree = ast.parse(path.read_text("utf-8"))
    passed = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            passed.add(node.value)
        elif isinstance(node, ast.JoinedStr):
            passed.update(node.values)
        elif isinstance(node, ast.keyword) and node.arg in ("words", "placeholder"):
            passed.add(node.value)
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "FileWords":
            passed.update(ast.walk(node.args[0]))
    for node in (node for node in ast.walk(tree) if node not in passed):
        if isinstance(node, ast.JoinedStr):
            yield "".join(
                getattr(own, "value", "") if isinstance(own, ast.Constant) else "x"
                for own in node.values
            )
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_no_sentence_of_the_library_shows_a_settings_file():
    packages = ("intake", "tables", "settings", "repeats", "prepare", "scores", "matching", "study")
    paths = [path for name in packages for path in (SOURCE / name).rglob("*.py")]
    paths += [SOURCE / "modelfile" / f"{name}.py" for name in ("check", "translation", "raw_rows")]
    texts = [text for path in paths for text in sentences(path) if text.count(" ") > 2]
    texts = [text for text in texts if re.search(r"[.:]\s*$", text)]
    assert len(texts) > 500
    left = [text for text in map(worded, texts) if TECHNICAL.search(text)]
    # These are about the user's table, or about a study file that they wrote by hand.
    assert [
        text for text in left if not re.search('event is x = "x"|format = 2|with main =', text)
    ] == []


EVENT = Setting(("outcome", "event"), choices=("yes", "no"))
POINT, COMMA = (Setting(("data", "decimal"), mark) for mark in ".,")
LEAK = Message("If it is known, run again with ", keeping('my "day" 3'), ".")
KEPT = (
    'If it is known, mark "my "day" 3" as known at the moment of use on the Columns screen, and '
    "run again."
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (Message("Use ", EVENT, "."), 'Set the event to "yes" or "no" on the Outcome screen.'),
        (f"Use {EVENT}.", 'Set the event to "yes" or "no" on the Outcome screen.'),
        (
            Message("Set ", POINT, " for the first, or ", COMMA, " for the second."),
            "Set the decimal mark to a point on the Table screen for the first, or set the decimal "
            "mark to a comma on the Table screen for the second.",
        ),
        (LEAK, KEPT),
        (str(LEAK), KEPT),
        (
            Message("Name it with ", Setting(("data", "patient")), "."),
            "Name it as the patient's identifier on the Patients screen.",
        ),
        (
            'Then: write "Nurse\'s" = "-KTAS" under [beat], and run again.',
            'Then: edit "Nurse\'s" to turn it round on the Scores screen, and run again.',
        ),
        (
            '"Dose under [mg] /dL" holds {0} and a = 1.',
            '"Dose under [mg] /dL" holds {0} and a = 1.',
        ),
    ],
)
def test_a_setting_is_worded_to_suit_its_sentence(text, expected):
    assert worded(text) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"validation": {"folds": 1}}, "The number of folds cannot be '1'. It should be greater"),
        (
            {"outcome": {"column": "a", "time": "t"}},
            "The outcome: an outcome over time needs both a",
        ),
        (
            {"columns": {"a.b": {"plausible": [2, 1]}}},
            'The plausible range of "a.b": give the lower',
        ),
        ({"data": {"moment": "t", "rows": "first"}}, "A score at each moment uses every row"),
    ],
)
def test_a_refused_value_is_called_by_its_field(content, expected):
    with pytest.raises(InputError) as caught:
        Settings.checked({"outcome": {"column": "a"}} | content, "study.toml")
    assert worded(caught.value.message).startswith(expected)
    assert str(caught.value).startswith("study.toml: ")
    from_a_job = Fault.model_validate_json(Fault.of(caught.value).model_dump_json()).error()
    assert worded(from_a_job.message) == worded(caught.value.message)


def test_a_file_is_called_by_its_name(tmp_path):
    hide_folder(folder := tmp_path / "My studies")
    text = f"{folder / 'liver 2' / 'data' / 'all rows.csv'} is empty: give mg/dL."
    assert worded(text) == "all rows.csv is empty: give mg/dL."
