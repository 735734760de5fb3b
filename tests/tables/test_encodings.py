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


def test_a_stray_byte_within_the_sample_is_a_question(read):
    raw = ("id,test\n" + "1,Hämoglobin\n" * 30).encode() + b"2,h\xe9molyse\n"
    with pytest.raises(InputError, match='"HÃ¤moglobin" seems to be "Hämoglobin"'):
        read(raw)
    assert read(raw, garbled="mend")[0] == ["Hämoglobin"] * 30 + ["hémolyse"]
    assert read(raw, garbled="keep")[0][0] == "HÃ¤moglobin"
    with pytest.raises(InputError, match="Line 32 is not in the encoding utf-8"):
        read(raw, encoding="utf-8")


@pytest.mark.parametrize(
    ("word", "first", "second"),
    [
        ("Médecine", "utf-8", "cp1252"),
        ("RÉANIMATION", "cp1252", "utf-8"),
        ("Médecine", "cp1252", "mac_roman"),
        ("Хирургия печени", "cp1251", "utf-8"),
    ],
)
def test_two_encodings_never_make_two_wards(read, word, first, second):
    raw = b"id,test\n" + f"1,{word}\n".encode(first) * 30 + f"2,{word}\n".encode(second) * 3
    with pytest.raises(InputError) as caught:
        read(raw, encoding=second if first == "utf-8" else first)
    ((mend, correct),) = (question.answers for question in caught.value.questions)
    assert mend.settings[0].value == "mend" and not correct.settings
    assert set(read(raw, encoding=second if first == "utf-8" else first, garbled="mend")[0]) == {
        word
    }


@pytest.mark.parametrize("word", ["男", "≥65", "Å", "كبد", "외과병동", "Χειρουργική"])
def test_a_stray_byte_is_a_question_in_any_script(read, word):
    raw = ("id,test\n" + f"1,{word}\n" * 20).encode() + b"2,x\xb5y\n"
    with pytest.raises(InputError, match=f'seems to be "{word}"'):
        read(raw)


def test_a_stray_byte_in_plain_text_makes_no_level(read):
    raw = b"id,test\n" + b"1,Surgery\n2,ICU\n" * 10 + b"3,Surg\xffery\n"
    with pytest.raises(InputError, match='seems to be "Surgery"'):
        read(raw)


@pytest.mark.parametrize("copy", ["MÃ©decine", "M\ufffddecine", "M?decine", "Medecine"])
def test_a_word_that_was_garbled_before_the_file_was_saved(read, copy):
    raw = ("id,test\n" + f"1,Médecine\n2,{copy}\n3,ICU\n" * 5).encode()
    with pytest.raises(InputError, match='seems to be "Médecine"'):
        read(raw)
    assert set(read(raw, garbled="mend")[0]) == {"Médecine", "ICU"}


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        (["Müller", "Möller", "Muller", "SÃO JOÃO", "Conceição", "«Åsa»", "≥5 µg", "m²"], "utf-8"),
        (["SÃO JOÃO", "Größe", "CAFÉ ", "é?", "37°C"], "cp1252"),
        (["女", "男", "CT平扫", "肝移植"], "gbk"),
        (["치", "혈소판"], "cp949"),
    ],
)
def test_sound_words_are_no_question(read, words, encoding):
    raw = ("id,test\n" + "".join(f"1,{word}\n" for word in words)).encode(encoding)
    assert read(raw, encoding=encoding)[0] == words


@pytest.mark.parametrize(
    ("saved", "named"),
    [("cp850", "cp850"), ("utf-16-le", "utf-16"), ("utf-32", "utf-32"), ("utf-8-sig", "utf-8-sig")],
)
def test_any_encoding_of_pythons_can_be_named(read, saved, named):
    assert read("id,test\n1,Köln\n2,Bonn\n".encode(saved), encoding=named)[0] == ["Köln", "Bonn"]
