"""Files stored by a release must open, whole, in every later one. Never store a format again."""

import json
import tomllib
from pathlib import Path

import pandas as pd

FIXTURES = Path(__file__).parents[1] / "fixtures"  # simulated patients
FORMATS = sorted(FIXTURES.glob("format-*"))
SINCE_2 = [root for root in FORMATS if root.name != "format-1"]


def every(*patterns, roots=FORMATS):
    """The files of any format that match. A pattern that finds none is a slip."""
    found = [sorted(own for root in roots for own in root.glob(pattern)) for pattern in patterns]
    assert all(found), f"no fixture for one of {patterns}"
    return [own for some in found for own in some]


def short(path):
    return path.relative_to(FIXTURES).as_posix()


def root_of(path):
    return FIXTURES / path.relative_to(FIXTURES).parts[0]


def content(file):
    return (json.loads if file.suffix == ".json" else tomllib.loads)(file.read_text("utf-8"))


def expected(path, part):
    """What the release that stored this file gave for it."""
    root = root_of(path)
    return content(root / "expected.json")[part][path.relative_to(root).as_posix()]


def holds(loaded, stored):
    """Whether all that was stored is still there. A later release may add fields."""
    if isinstance(stored, dict):
        return all(key in loaded and holds(loaded[key], part) for key, part in stored.items())
    if isinstance(stored, list):
        return len(loaded) == len(stored) and all(map(holds, loaded, stored))
    return loaded == stored


def assert_gives(found, stored):
    """The first rows of a frame, in the columns that it had then."""
    wanted = pd.DataFrame(stored["data"], columns=stored["columns"])
    found = found.head(len(wanted))[stored["columns"]]
    found = pd.DataFrame(json.loads(found.to_json(orient="records", double_precision=13)))
    pd.testing.assert_frame_equal(found, wanted, rtol=1e-9)
