"""Coded events. Unless a test draws its own, patient A's moment is 2024-03-10 at 12:00."""

import numpy as np
import pandas as pd
import pytest

from graftwise.cohort.codes import CodeColumn
from graftwise.errors import InputError

START, DAY = pd.Timestamp("2024-03-01 08:00"), pd.Timedelta(days=1)


@pytest.mark.parametrize(
    ("cells", "pattern", "expected"),
    [
        (["E11.9", "e119", "E1.1", "E10", "XE11"], "E11.9", ["E11.9", "e119"]),
        (["E11.9", "e1165", "E10", "XE11"], "e11*", ["E11.9", "e1165"]),
        (["I10; E11.9", "I10, E11.2", "I10"], "E11*", ["I10; E11.9", "I10, E11.2"]),
        (["Vancomycin 1 g", "Cefepime"], "*VANCO*", ["Vancomycin 1 g"]),
        (["0389", "389", "3891"], "038*", ["0389"]),
        (["0389", "3891"], "389", []),
        (["00123", "45678"], "123", ["00123"]),
        (["50912.0", "509120"], "50912", ["50912.0"]),
        (["50912.0", "4.0"], "509120", []),
        (["428.0", "486"], "4280", ["428.0"]),
        # As a spreadsheet leaves 038.9, 389.1, 250.00, 250.10 and 003.8.
        (["38.9", "389.1", "250", "250.1", "3.8"], "038*", ["38.9"]),
        (["38.9", "389.1", "250", "250.1", "3.8"], "389*", ["389.1"]),
        (["38.9", "389.1", "250", "250.1", "3.8"], "250.00", ["250"]),
        (["38.9", "389.1", "250", "250.1", "3.8"], "250.10", ["250.1"]),
        (["250.00", "250", "250.1"], "250.10", []),
        (["2751001", "55390000401"], "00002751001", ["2751001"]),
    ],
)
def test_codes_are_matched_as_people_write_them(cells, pattern, expected):
    assert np.array(cells)[CodeColumn(cells).matching(pattern)].tolist() == expected


@pytest.mark.parametrize(
    ("cells", "pattern"), [(["389", "3891", "4019"], "038*"), (["1.12100E+12"], "1121000119107")]
)
def test_codes_that_a_spreadsheet_spoiled_are_refused(cells, pattern):
    with pytest.raises(InputError, match="Export the column again as text"):
        CodeColumn(cells).matching(pattern)


@pytest.fixture
def build(build, tmp_path):
    def run(settings, section, rows, files=(), **tables):
        for name, text in {"dx": rows, **dict(files)}.items():
            (tmp_path / f"{name}.csv").write_text(text)
        events = f'[events.dx]\nfile = "dx.csv"\npatient = "patient"\n{section}'
        return build(f"{settings}\n{events}", **tables)

    return run


@pytest.mark.parametrize("seed", [0, 1])
def test_codes_agree_with_pandas_whatever_comes_later(build, seed):
    rng = np.random.default_rng(seed)
    draws = pd.DataFrame({"patient": [f"P{n}" for n in range(40)], "specimen": range(40)})
    draws = draws.assign(time=START + DAY * rng.integers(0, 20, 40), organism="")
    drugs = pd.DataFrame({"patient": rng.choice(draws.patient[:35], 300)})
    drugs["start"] = START + DAY * rng.integers(0, 20, 300)
    drugs["end"] = (drugs.start + DAY * rng.integers(0, 4, 300)).where(rng.random(300) < 0.9)
    drugs["told"] = drugs.start + DAY * rng.integers(0, 2, 300)
    drugs["atc"] = rng.choice(["J01XA01", "J01DH02", "J02AC01"], 300)
    settings = """rows = "draws"
        codes.ever = { in = "dx", codes = "J02AC01" }
        codes.drug = { in = "dx", codes = "J01*", days = 3, take = ["any", "count", "running"] }"""
    section = 'start = "start"\nend = "end"\nreported = "told"\ncode = "atc"'

    def table(rows):
        cultures = draws.to_csv(index=False)
        return build(settings, section, rows.to_csv(index=False), cultures=cultures).table

    found = table(drugs)
    for row in found.itertuples():
        own = drugs[(drugs.patient == row.patient) & (drugs.told <= row.origin)]
        met = own[own.atc.str.startswith("J01") & ~(own.end < row.origin - 3 * DAY)]
        flags = [(own.atc == "J02AC01").any(), len(met) > 0, (~(met.end < row.origin)).any()]
        assert [word == "yes" for word in (row.ever, row.drug, row.drug_running)] == flags
        assert row.drug_count == met.start.nunique()
    assert found.drug_count.max() > 1 and (found.drug != found.drug_running).any()
    moment = drugs.patient.map(draws.set_index("patient").time)
    past = drugs.assign(end=drugs.end.mask(drugs.end > moment))[drugs.told <= moment]
    pd.testing.assert_frame_equal(table(past), found)


STAYS = """patient,stay,in,out
A,1,2023-05-01 10:00,2023-05-09 10:00
A,2,2024-03-08 10:00,2024-03-20 10:00
A,3,2024-03-01 10:00,
A,4,2024-03-09,2024-03-10
Z,5,2020-01-01,2020-01-02
"""
LINKED = """events.stays = { file = "stays.csv", patient = "patient", start = "in", end = "out" }
codes.x = { in = "dx", codes = "N17*" }"""


@pytest.mark.parametrize(
    ("stay", "expected"), [("001", "yes"), (2, "no"), (3, "no"), (4, "no"), (5, "no")]
)
def test_a_discharge_code_is_known_once_its_stay_has_ended(build, stay, expected):
    section = 'code = ["main", "other"]\nstay = { in = "stays", by = "visit", to = "stay" }'
    rows = f"patient,visit,main,other\nA,1,I10,\nA,{stay},K70,N17.9"
    assert build(LINKED, section, rows, {"stays": STAYS}).table.x[0] == expected


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ('code = "icd"', "no time of their own"),
        ('code = "icd"\nstay = { in = "stay", by = "stay" }', 'Did you mean "stays"'),
        ('code = "icd"\nstay = { in = "stays", by = "stay" }', "no value of .stay. is a stay"),
        ('start = "stay"', "looks for codes"),
    ],
)
def test_refusals(build, section, message):
    with pytest.raises(InputError, match=message):
        build(LINKED, section, "patient,stay,icd\nA,9,N17", {"stays": STAYS})


@pytest.mark.parametrize(
    ("more", "row", "expected"),
    [
        ("", "2024-03-10,", "no"),  # that day's may have come later
        ("", "2020-01-01,", "yes"),
        ('blank_end = "start"', "2020-01-01,", "no"),
        ('absent = "blank"', "2024-04-01,", None),
        ('absent = "blank"', "2020-01-01,2020-01-02", "no"),
    ],
)
def test_dates_open_ends_and_absent_patients(build, more, row, expected):
    section = f'start = "from"\nend = "to"\n{more}'
    found = build('codes.x = { in = "dx", days = 30 }', section, f"patient,from,to\nA,{row}")
    assert found.table.x.fillna("")[0] == (expected or "")


def test_names_by_lookup_and_a_name_that_matches_nothing(build):
    settings = """lookups.concept = { file = "concept.csv", key = "id", names = "name" }
        codes.diabetes = { in = "dx", names = "*diabetes mellitus*" }
        codes.liver = { in = "dx", names = "Cirhosis" }"""
    found = build(
        settings,
        'start = "at"\ncode = "id"\nlookup = "concept"',
        "patient,at,id\nA,2020-01-01,201826\nA,2020-01-01,4064161",
        {"concept": "id,name\n201826,Type 2 diabetes mellitus\n4064161,Cirrhosis"},
    )
    assert found.table.loc[0, ["diabetes", "liver"]].tolist() == ["yes", "no"]
    assert 'For liver, nothing in [events.dx] is "Cirhosis".' in found.log.warnings
    assert any('"Cirrhosis"' in note for note in found.log.private_notes)
