import contextlib
import csv
import gzip
import io

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graftwise.errors import InputError

CLEAN = "id,centre,inr\n1,Pusan,1.5\n2,Leeds,2.25\n3,Leeds,3\n"
REUSE = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.replace(",", mark) for mark in (";", "\t", "|", ", ", " ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\r\r\n")),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("Pusan", "Pusan\0\0"),
        CLEAN.replace(",Pusan", ', "Pusan"'),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16")),
        gzip.compress(CLEAN.encode(), mtime=0),
    ],
)
def test_dialects_give_the_clean_result(load, content):
    expected = {"id": [1, 2, 3], "centre": ["Pusan", "Leeds", "Leeds"], "inr": [1.5, 2.25, 3]}
    assert load(content).frame.to_dict("list") == expected


def test_decimal_commas_are_not_taken_for_separators(load):
    assert load("a;b\n1,5;2,5\n3,5;4,5\n").frame.to_numpy().tolist() == [[1.5, 2.5], [3.5, 4.5]]
    assert list(load("inr\n1,5\n2\n3,25\n").frame["inr"]) == [1.5, 2, 3.25]
    assert load("bili, total;inr\n1,5;2\n3,5;4\n").frame.shape == (2, 2)


@pytest.mark.parametrize(
    ("word", "encoding"),
    [("Daë Fâré-Luçnübö", "utf-8"), ("≥5 µg", "utf-8"), ("Zürich", "cp1252"), ("간경변", "cp949")],
)
def test_encodings(load, word, encoding):
    table = load(("id,word\n" + f"1,{word}\n" * 10).encode(encoding))
    assert table.text("word")[0] == word
    assert encoding in table.console_notes[0] and word.split()[0] in table.console_notes[0]
    assert table.notes == ()


def test_a_named_encoding(load):
    content = "id,şehir\n1,Muş\n".encode("cp1254")
    assert load(content, encoding="cp1254").text("şehir")[0] == "Muş"
    with pytest.raises(InputError, match="Line 1 is not in the encoding utf-8"):
        load(content, encoding="utf-8")
    with pytest.raises(InputError, match='encoding = "turkish" is not known'):
        load(content, encoding="turkish")


@pytest.mark.parametrize(
    "text",
    [CLEAN.replace("Pusan", '"Pusan'), CLEAN.replace("Pusan", '"').replace("3,Leeds", '3,"')],
)
def test_a_stray_quote_cannot_swallow_patients(load, text):
    with pytest.raises(InputError, match="Line 2 opens a quotation mark"):
        load(text)


@pytest.mark.parametrize("content", [b"<html><table>", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01"])
def test_other_files_are_refused(load, content):
    with pytest.raises(InputError, match=r"not a (plain )?table"):
        load(content, name="export.xls")


@REUSE
@given(
    st.lists(st.text('ab;,|\t" \n', max_size=6), min_size=1, max_size=6), st.sampled_from(",;\t|")
)
def test_any_quoted_text_comes_back(load, notes, separator):
    file = io.StringIO()
    rows = [(f"P{i}", f"x{note}x", 50 + i, 2.5) for i, note in enumerate(notes)]
    csv.writer(file, delimiter=separator).writerows([("id", "note", "age", "inr"), *rows])
    assert list(load(file.getvalue()).text("note")) == [row[1] for row in rows]


@settings(REUSE, max_examples=200)
@given(st.lists(st.sampled_from([*'12,,;\n\n\r" .#', "a", "Total", "mg"]), max_size=30))
def test_any_text_is_read_or_refused(load, pieces):
    with contextlib.suppress(InputError):
        table = load("".join(pieces))
        assert isinstance(table.frame.index, pd.RangeIndex)
        assert len(table.rows) == len(table.frame) > 0 and list(table.records) == list(table.frame)
