"""The guess at an encoding, for a file read whole and for a long one."""

import pytest

from graftwise import read_table
from graftwise.errors import InputError
from graftwise.tables.grid import Notes
from graftwise.tables.long import files

FILLER = "1,plain\n" * 2000


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("환자,검사\n" + "1,혈소판😀\n" * 2000, "utf-16"),
        ("id,test\r" + "1,혈소판 정상입니다\r" * 2000, "utf-8"),
        (
            "id,test\n1,치\n" + FILLER + "2,혈소판 정상입니다\n" * 5,
            "cp949",
        ),  # 치 is valid UTF-8 too
        ("id,test\n" + FILLER + "2,hémolysé\n", "cp1252"),
    ],
    ids=["utf-16", "utf-8", "cp949", "cp1252"],
)
@pytest.mark.parametrize("block", [1000, 1001, 1002])
def test_a_long_file_gives_back_its_text(tmp_path, monkeypatch, text, encoding, block):
    monkeypatch.setattr(files, "_BLOCK", block)
    (path := tmp_path / "long.csv").write_bytes(text.encode(encoding))
    found = files.find_encoding(path, None, notes := Notes())
    assert "".join(files.text_blocks(path, found)) == text
    assert f"Read as {encoding}" in notes.console[0]


def test_a_stray_byte_does_not_turn_utf8_into_another_encoding(tmp_path):
    raw = ("id,test\n" + "1,Hämoglobin\n" * 30).encode() + b"2,h\xe9molyse\n"
    (path := tmp_path / "labs.csv").write_bytes(raw)
    assert files.find_encoding(path, None, Notes()) == "utf-8"
    with pytest.raises(InputError, match="Line 32 is not in the encoding utf-8"):
        read_table(path)
