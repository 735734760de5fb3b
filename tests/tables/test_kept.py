import pandas as pd
import pyreadstat
import pytest

from graftwise.errors import InputError
from graftwise.tables import ReadOptions, kept, load_table

TEXT = "ward,crp,grade\n" + "Médecine,999,1\nMÃ©decine,4.5,2\nICU,<1,0\n" * 4
CHOICES = [
    {},
    {"columns": {"crp": {"missing": [999]}}},
    {"columns": {"grade": {"levels": {0: "none", 1: "mild", 2: "bad"}}}},
    {"columns": {"grade": {"levels": {2: "none", 1: "mild", 0: "bad"}}}},
    {"columns": {"grade": {"type": "number"}}},
    {"skip": ["ward"]},
    {"only": []},
    {},
]


@pytest.fixture
def parses(monkeypatch):
    calls, parse = [], kept.parse_file
    monkeypatch.setattr(kept, "parse_file", lambda *given: calls.append(given) or parse(*given))
    return calls


def assert_as_afresh(file, **options):
    asked = ReadOptions.given(ask_later=True, **options)
    again, afresh = load_table(file, asked), load_table(file.path, asked)
    pd.testing.assert_frame_equal(again.frame, afresh.frame)
    for part in ("records", "notes", "console_notes", "questions"):
        assert getattr(again, part) == getattr(afresh, part)


def test_a_kept_file_is_parsed_once_and_reads_as_it_would_afresh(tmp_path, parses):
    (path := tmp_path / "t.csv").write_text(TEXT, encoding="utf-8")
    file = kept.KeptFile(path)
    for options in CHOICES:
        assert_as_afresh(file, **options)
    assert len(parses) == 1
    assert file.cells == 36


def test_value_labels_follow_each_change_of_a_columns_settings(tmp_path):
    frame = pd.DataFrame({"ward": ["a", "b", "c"], "crp": [999, 4.5, 1], "grade": [1, 2, 0]})
    labels = {"grade": {0: "low", 1: "middle", 2: "high"}}
    pyreadstat.write_sav(frame, path := tmp_path / "t.sav", variable_value_labels=labels)
    file = kept.KeptFile(path)
    for options in CHOICES:
        assert_as_afresh(file, **options)


def test_a_change_of_the_file_or_of_its_header_is_seen(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b\nc,d\n1,2\n3,4\n")
    file = kept.KeptFile(path)
    assert list(load_table(file, ReadOptions(header_row=1)).frame) == ["a", "b"]
    assert list(load_table(file, ReadOptions(header_row=2)).frame) == ["c", "d"]
    path.write_text("a,b\nc,e\n1,2\n3,4\n5,6\n")
    assert list(load_table(file, ReadOptions(header_row=2)).frame) == ["c", "e"]
    path.unlink()
    with pytest.raises(InputError, match="There is no file"):
        load_table(file)
