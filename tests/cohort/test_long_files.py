"""A file that is streamed gives what it gives when read whole."""

import gzip
import io

import numpy as np
import pandas as pd
import pytest

from graftwise.cohort.parsers import TimeParser
from graftwise.errors import InputError
from graftwise.tables import decoding, files, limits, long_text, text_file
from graftwise.tables.cells import Cells
from graftwise.tables.settings import ColumnOptions

RNG = np.random.default_rng(0)
LABS = pd.DataFrame(
    {
        "patient": RNG.integers(1, 6, 600) + 10**11,
        "test": RNG.choice(["CRP", "Harnsäure", "other"], 600),
        "time": pd.Timestamp("2024-03-12") + pd.to_timedelta(RNG.integers(0, 6000, 600), "min"),
        "value": RNG.integers(1, 9000, 600) / 8,
        "remark": RNG.choice(["", 'said "no", twice', "two\nlines"], 600, p=[0.9, 0.05, 0.05]),
    }
)
CULTURES = "patient,specimen,time,organism\n" + "".join(
    f"{10**11 + n},{n},2024-03-15 0{n}:30,eco\n" for n in range(1, 6)
)
SETTINGS = 'tests = { crp = "CRP", uric_acid = "Harnsäure" }\nfeatures.take = ["nearest", "min"]'
SETTINGS += '\ntime_zone = "Asia/Seoul"'  # one form names it, and the cultures do not
PLAIN = LABS.drop(columns="remark").to_csv(index=False).splitlines()


def parquet(frame):
    frame.to_parquet(buffer := io.BytesIO())
    return buffer.getvalue()


def lines(*parts):
    return "\n".join(parts).encode()


FORMS = {
    "plain": LABS.to_csv(index=False).encode(),
    "gzip": gzip.compress(LABS.to_csv(index=False).encode()),
    "german": LABS.to_csv(index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M").encode(
        "cp1252"
    ),
    "late accent": LABS.sort_values("test", key=lambda test: test == "Harnsäure")
    .to_csv(index=False)
    .encode("cp1252"),
    "a name twice": lines(PLAIN[0] + ",value", *(f"{line},0" for line in PLAIN[1:])),
    "utf-16": LABS.to_csv(index=False, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "american": LABS.to_csv(index=False, date_format="%m/%d/%Y %I:%M %p").encode("utf-8-sig"),
    "title and footer": lines(
        "Laboratory export,,,", "", *PLAIN[:99], "", *PLAIN[99:], "", "(600 rows)", ""
    ),
    "header twice": lines(*PLAIN[:300], PLAIN[0], *PLAIN[300:]),
    "row names": lines(PLAIN[0], *(f"{n},{line}" for n, line in enumerate(PLAIN[1:], 1))),
    "parquet": parquet(LABS),
    "typed parquet": parquet(
        LABS.astype({"patient": float, "test": "category"}).assign(
            time=LABS.time.dt.tz_localize("Asia/Seoul")
        )
    ),
}


@pytest.fixture
def streamed(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_ROWS", 100)
    monkeypatch.setattr(long_text, "_ARROW_BLOCK", 4096)
    monkeypatch.setattr(long_text, "_PROBE", 50)
    monkeypatch.setattr(decoding, "_SAMPLE", 8192)
    monkeypatch.setattr(long_text, "_START", 80)
    monkeypatch.setattr(files, "WHOLE", 1000)
    monkeypatch.setattr(text_file, "_CHUNK", 4096)


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_a_long_file(build, streamed, form):
    found = build(SETTINGS, cultures=CULTURES, labs=FORMS[form])
    for row in found.table.itertuples():
        own = LABS[(LABS.patient == int(row.patient)) & (LABS.test == "Harnsäure")]
        own = own[own.time.between(row.origin - pd.Timedelta(days=2), row.origin)]
        assert (row.uric_acid, row.uric_acid_min) == (own.value[own.time.idxmax()], own.value.min())
    assert len(found.table) == 5
    assert found.log.number("labs", "Usable results") == (LABS.test != "other").sum()
    assert any("below the data" in note for note in found.log.notes) == ("footer" in form)


@pytest.mark.parametrize(
    ("labs", "message"),
    [
        (lines(*PLAIN[:400], PLAIN[400] + ",5", *PLAIN[401:]), "Line 401 has 5 fields"),
        (lines(*PLAIN[:400], "100000000001,CRP", *PLAIN[401:]), "Line 401 has 2 fields"),
        (
            lines(*PLAIN[:400], '1,"CRP,2024-03-12,1', *PLAIN[400:405], '1,K",2024-03-12,1'),
            "Line 401 opens",
        ),
        (lines(*PLAIN[:400], '1,"CRP,2024-03-12,1', *PLAIN[400:]), "quot"),
        (lines(*PLAIN) + b"\n1,\xe4,2024-03-12,1", r"encoding = .* under \[labs\]"),
        (FORMS["gzip"][:-200], "damaged or cut short"),
    ],
    ids=["long", "short", "swallowed", "unclosed", "encoding", "cut short"],
)
def test_no_row_is_lost_silently(build, streamed, labs, message):
    with pytest.raises(InputError, match=message):
        build(SETTINGS, cultures=CULTURES, labs=labs)


def test_a_workbook(build):
    LABS.to_excel(buffer := io.BytesIO(), index=False)
    whole = build(SETTINGS, cultures=CULTURES, labs=FORMS["plain"]).table
    assert build(SETTINGS, cultures=CULTURES, labs=buffer.getvalue()).table.equals(whole)


@pytest.mark.parametrize("odd", [None, "2020-03-05 24:61:00", "2020-03-05 1:02:03 ", ""])
def test_plain_times_are_read_alike_whatever_shares_their_batch(odd):
    seconds = np.random.default_rng(0).integers(0, 10**9, 300)
    times = pd.Timestamp("2000-01-01") + pd.to_timedelta([0, 86_399, *seconds], "s")
    texts, parser, codes = [*times.strftime("%Y-%m-%d %H:%M:%S")], TimeParser("time"), []
    for batch in (texts[:200], texts[200:] + ([] if odd is None else [odd])):
        cells = Cells.from_values(np.array(batch, object))
        codes.append(parser.encode(np.arange(len(batch)), {"time": cells}))
    parser.settle(ColumnOptions(type="date"), list)
    found = parser.decode(np.concatenate(codes))
    assert (found.time[:302] == times.to_numpy("datetime64[us]").view(np.int64)).all()
    assert not found.date_only[:302].any()
    assert len(parser.unreadable()) == (odd == "2020-03-05 24:61:00")
