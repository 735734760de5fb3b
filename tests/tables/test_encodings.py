"""The guess at an encoding, for a file read whole and for a long one."""

import pytest

from graftwise.errors import InputError
from graftwise.tables import ReadOptions, decoding, files, open_table, text_file

FILLER = "1,plain\n" * 400


@pytest.fixture(params=["whole", "pieces", "columns"])
def read(request, tmp_path, monkeypatch):
    """The second column's texts and the notes, by each reader, from chunks of the size given."""
    monkeypatch.setattr(decoding, "_SAMPLE", 2000)
    monkeypatch.setattr(files, "WHOLE", 10**9 if request.param == "whole" else 0)

    def read(raw, chunk=1000, **options):
        monkeypatch.setattr(text_file, "_CHUNK", chunk)
        (path := tmp_path / "labs.csv").write_bytes(raw)
        table = open_table(path, ReadOptions(**options))
        if request.param == "columns":
            parts = [cells for _, (cells,) in table.read(["test"])]
        else:
            parts = [piece.columns["test"] for piece in table.pieces(table.notes)]
        return [text for part in parts for text in part.written()], table.notes.console

    return read


@pytest.mark.parametrize(
    ("rows", "encoding"),
    [
        ("1,혈소판😀\n" * 400, "utf-16"),
        (FILLER + "2,Müller\n", "utf-16"),
        ("1,혈소판 정상입니다\n" * 400, "utf-8"),
        (FILLER + "2,≥5 µg", "utf-8"),
        ("1,치\n" + FILLER + "2,혈소판 정상입니다\n" * 5, "cp949"),  # 치 is valid UTF-8 too
        ("1,肝硬変の検査です\n" * 400, "cp932"),
        (FILLER + "2,hémolysé\n", "cp1252"),
        (FILLER + "2,цирроз печени\n", "cp1251"),
        (FILLER + "2,ตับแข็งโรงพยาบาล\n", "cp874"),
    ],
    ids=lambda value: value if len(value) < 8 else "",
)
@pytest.mark.parametrize(("chunk", "end"), [(1000, "\n"), (1001, "\r\n"), (1002, "\r")])
def test_the_text_comes_back_wherever_it_is_cut(read, rows, encoding, chunk, end):
    texts, notes = read(f"id,test\n{rows}".replace("\n", end).encode(encoding), chunk)
    assert texts == [line[2:] for line in rows.splitlines()]
    first = next(text for text in texts if not text.isascii())
    assert f"Read as {encoding}" in notes[0] and first.split()[0][:10] in notes[0]


def test_a_stray_byte_past_the_sample_is_refused(read):
    raw = ("id,test\n" + "1,Hämoglobin\n" * 3000).encode() + b"2,h\xe9molyse\n"
    with pytest.raises(
        InputError, match=r"(Line 3002 is not in the|in another) encoding"
    ) as caught:
        read(raw)
    assert caught.value.setting.key == "data.encoding"


def test_a_stray_byte_within_the_sample_shows_in_the_note(read):
    raw = ("id,test\n" + "1,Hämoglobin\n" * 30).encode() + b"2,h\xe9molyse\n"
    (note,) = read(raw)[1]
    assert "'HÃ¤moglobin'" in note and note.settings[0].key == "data.encoding"
    with pytest.raises(InputError, match="Line 32 is not in the encoding utf-8"):
        read(raw, encoding="utf-8")


@pytest.mark.parametrize(
    ("saved", "named"),
    [("cp850", "cp850"), ("utf-16-le", "utf-16"), ("utf-32", "utf-32"), ("utf-8-sig", "utf-8-sig")],
)
def test_any_encoding_of_pythons_can_be_named(read, saved, named):
    assert read("id,test\n1,Köln\n2,Bonn\n".encode(saved), encoding=named)[0] == ["Köln", "Bonn"]
