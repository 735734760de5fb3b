"""Summaries of long and wide tables, against pandas on seeded random tables."""

import numpy as np
import pandas as pd
import pytest

from graftwise.cohort import windows
from graftwise.errors import InputError
from graftwise.tables.summaries import Results

ALL = ["first", "last", "min", "max", "mean", "count", "change", "slope"]
START, HOUR = pd.Timestamp("2024-03-01 00:30"), pd.Timedelta(hours=1)
VITALS = '[measurements.vitals]\nfile = "vitals.csv"\npatient = "patient"\ntime = "time"\n'


@pytest.fixture
def build(build, tmp_path):
    def run(settings, labs=None, files=(), **tables):
        for name, text in dict(files).items():
            (tmp_path / f"{name}.csv").write_text(text)
        return build(settings, **tables, **({"labs": labs} if labs else {}))

    return run


def hospital(seed):
    """Times lie on a coarse grid, so that many repeat or meet the end of a window."""
    rng = np.random.default_rng(seed)

    def rows(count):
        times = START + 6 * HOUR * rng.integers(0, 30, count)
        return pd.DataFrame({"patient": rng.choice(list("ABCDEF"), count), "time": times})

    draws = rows(25).drop_duplicates().assign(organism="")
    labs, vitals = rows(300), rows(120)
    labs["told"] = labs.time + 6 * HOUR * rng.integers(0, 3, 300)
    labs = labs.assign(test=rng.choice(["crp", "glucose"], 300), value=rng.integers(1, 99, 300))
    for name in ("pulse", "glucose"):
        vitals[name] = pd.Series(rng.integers(40, 160, 120)).where(rng.random(120) < 0.7)
    return draws.assign(specimen=range(len(draws))), labs, vitals


def built(build, draws, labs, vitals):
    settings = f"""rows = "draws"
        labs.reported = "told"
        tests = {{ crp = "CRP", glucose = "glucose" }}
        windows.w = {{ days = 1.5, take = {ALL} }}
        {VITALS}columns = ["pulse", "glucose"]"""
    texts = [table.to_csv(index=False) for table in (draws, labs, vitals)]
    return build(settings, texts[1], {"vitals": texts[2]}, cultures=texts[0]).table


def by_pandas(own):
    once = own.sort_values(["time", "told", "value"]).drop_duplicates("time", keep="last")
    values, days = once.value.tolist() or [np.nan], (once.time - START) / (24 * HOUR)
    moves = [np.nan] * 2
    if len(once) > 1:
        moves = [values[-1] - values[0], np.polyfit(days, values, 1)[0]]
    ends = [values[0], values[-1], own.value.min(), own.value.max()]
    return [*ends, once.value.mean(), len(once), *moves]


@pytest.mark.parametrize("seed", [0, 1])
def test_every_summary_agrees_with_pandas(build, seed, monkeypatch):
    monkeypatch.setattr(windows, "ROWS_AT_ONCE", 10)
    draws, labs, vitals = hospital(seed)
    table = built(build, draws, labs, vitals)
    wide = vitals.melt(["patient", "time"], var_name="test").dropna()
    results = pd.concat([labs, wide.assign(told=wide.time)])
    assert len(table) == len(draws) and table.crp_w_count.min() == 0
    for _, row in table.iterrows():
        own = results[(results.patient == row.patient) & (results.told <= row.origin)]
        own = own[own.time >= row.origin - 36 * HOUR]
        for test in ("crp", "glucose", "pulse"):
            found = row[[f"{test}_w_{take}" for take in ALL]].to_numpy(float)
            np.testing.assert_allclose(found, by_pandas(own[own.test == test]), atol=1e-8)


def test_the_future_changes_nothing(build):
    draws, labs, vitals = hospital(2)
    draws = draws.drop_duplicates("patient")
    moment = draws.set_index("patient").time
    later = labs.told > labs.patient.map(moment), vitals.time > vitals.patient.map(moment)
    table = built(build, draws, labs, vitals)
    assert later[0].sum() > 50 and table.crp_w_slope.notna().any()
    changed = labs.assign(value=labs.value.mask(later[0], 999)), vitals[~later[1]]
    pd.testing.assert_frame_equal(built(build, draws, *changed), table)
    pd.testing.assert_frame_equal(built(build, draws, labs[~later[0]], vitals[::-1]), table)


def test_no_batch_parts_a_cell():
    cells = np.array([1, 1, 1, 1, 2, 5, 5, 5, 7])
    batches = [Results(*[own] * 5) for own in np.split(cells, [2, 2, 3, 6, 7])]
    whole = [batch.cell.tolist() for batch in windows._whole_cells(batches)]
    assert whole == [[1, 1, 1, 1, 2], [5, 5, 5], [7]]


def daily(*values):
    rows = (f"A,CRP,2024-03-0{5 + day} 08:00,{value},mg/L\n" for day, value in enumerate(values))
    return "patient,test,time,value,unit\n" + "".join(rows)


WEEK = 'features.take = []\nlabs.unit = "unit"\n[windows.w]\ndays = 7\n'


@pytest.mark.parametrize(
    ("values", "mean", "slope"),
    [
        (["<20", "50"], "<35", ">30"),
        (["10", "<20", "30"], "<20", "10"),  # the middle has no weight in a slope
        (["<5", "<5"], "<5", "nan"),
        (["<10", "≥100"], "nan", ">90"),
        (["7"], "7", "nan"),
    ],
)
def test_a_mean_or_slope_of_bounds_is_a_bound_or_blank(build, values, mean, slope):
    row = build(WEEK + 'take = ["mean", "slope", "count"]', daily(*values)).written.iloc[0]
    assert [str(v).removesuffix(".0") for v in row[["crp_w_mean", "crp_w_slope"]]] == [mean, slope]


def test_a_count_or_slope_is_not_the_analyte(build):
    settings = WEEK + 'take = ["mean", "count", "slope"]\nslope_points = 3'
    found = build(settings, daily(1, 2))
    assert [(f.label.split(", ")[-1], f.unit, f.analyte) for f in found.features] == [
        ("mean", "mg/L", "crp"),
        ("number of results", None, None),
        ("slope", "mg/L per day", None),
    ]
    assert found.table.crp_w_slope.isna().all()


def test_a_wide_column_takes_the_unit_of_its_heading(build):
    settings = 'tests.creatinine = { names = "Crea (mg/dL)", unit = "µmol/L" }\n' + VITALS
    settings += 'columns = ["Crea (mg/dL)", "T"]\ncolumn_units = { T = "°C" }'
    vitals = "patient,time,Crea (mg/dL),T\nA,2024-03-10 08:00,2,\nA,2024-03-10 09:00,,38.5"
    found = build(settings, files={"vitals": vitals})
    assert found.table.creatinine[0] == pytest.approx(176.8, abs=0.1)
    assert [(f.name, f.unit) for f in found.features] == [("creatinine", "µmol/L"), ("T", "°C")]


ITEMS = "id,label,code\n11,Glucose,\n12,Glucose,\n13,C-reactive protein,\n8751,mg per litre,mg/L"
NUMBERED = """patient,test,time,value,unit,text,op
A,13.0,2024-03-10 08:00,5,8751,,4171756
A,13,2024-03-10 07:00,2,0,mg/dL,
A,13,2024-03-10 09:00,7,8751,,77
A,11,2024-03-10 08:00,90,,,
A,12,2024-03-10 09:00,0,,,
"""
LOOKUPS = """features.take = ["first", "last"]
lookups.items = { file = "items.csv", key = "id", names = "label" }
lookups.units = { file = "items.csv", key = "id", names = "code" }
[labs]
lookup = "items"
unit = ["unit", "text"]
unit_lookup = "units"
sign = "op"
signs = { 4171756 = "<" }
[tests]
crp = { names = "c-reactive protein", unit = "mg/L" }
"""


def test_tests_units_and_signs_by_lookup(build):
    row = build(LOOKUPS + "glucose = 11", NUMBERED, {"items": ITEMS}).written.iloc[0]
    assert row[["crp_first", "crp_last", "glucose_last"]].tolist() == [20, "<5", 90]


def test_a_name_that_several_tests_share_is_refused(build):
    with pytest.raises(InputError, match=r'"Glucose" is the name of "11", "12".*lookups.items'):
        build(LOOKUPS + 'glucose = "Glucose"', NUMBERED, {"items": ITEMS})


def test_a_test_that_matches_nothing_is_named_with_near_names(build):
    found = build(
        'tests = { crp = "CRP", k = "Potasium" }', daily(1, 2, 3, 4, 5) + "A,Potassium,,4,"
    )
    assert any('no results for "k"' in warning for warning in found.log.warnings)
    assert any('"Potassium"' in note for note in found.log.private_notes)
    assert "Potassium" not in " ".join(found.log.warnings)  # which are sent on


STAY = 'events.stay = { file = "stays.csv", patient = "patient", start = "in" }\n'


@pytest.mark.parametrize(
    ("settings", "time", "told", "message"),
    [
        ("", "2024-03-05 08:00", "", "3 days too early.*days = 6 would reach it"),
        ("", "2024-10-03 08:00", "", "207 days after it has closed.*date_order"),
        ("", "2024-03-10 19:00", "", "7 hours after it has closed.*time_zone"),
        ("", "2024-03-10 08:00", "2024-06-01 08:00", "none was known by the moment"),
        ("features.take = 'count'", "2024-03-05 08:00", "", "too early"),
        ("features.take = 'slope'", "2024-03-10 08:00", "", "2 different times"),
        ("windows.w.days = 0.1", "2024-03-10 08:00", "", r"^\[windows.w\] leaves"),
        (STAY + "features.since = 'stay'", "2024-03-10 08:00", "", r"No row of \[events.stay\]"),
    ],
)
def test_a_window_that_is_blank_for_every_row_stops(build, settings, time, told, message):
    labs = f"patient,test,time,told,value\nA,CRP,{time},{told},1"
    with pytest.raises(InputError, match=message) as caught:
        build(f"labs.reported = 'told'\n{settings}", labs, {"stays": "patient,in\nA,2025-01-01"})
    assert "every test blank for every row" in caught.value.cause


def test_the_default_window_may_be_blank_beside_a_named_one(build):
    found = build("windows.w.days = 7", daily(4))
    assert found.table.crp_w[0] == 4 and "take = []" in " ".join(found.log.warnings)


def test_only_a_result_that_is_surely_past_a_limit_crosses_it(build):
    values = ["2.1", "2", ">2", ">1", "<9", "5"]
    index = "patient,time\n" + "".join(f"P{n},2024-03-01 08:00\n" for n in range(6))
    rows = [f"P{n},CRP,2024-03-02 08:00,2024-03-02 09:00,{v}" for n, v in enumerate(values)]
    rows.append("P5,CRP,2024-03-02 08:00,2024-03-02 10:00,1")  # a correction
    settings = """labs.reported = "told"
        features.take = []
        index = { time = "time", study_end = "2024-12-31" }
        outcome = { events = [{ test = "crp", above = 2 }], horizon = 30 }"""
    found = build(settings, "patient,test,time,told,value\n" + "\n".join(rows), index=index,
                  cultures="patient,specimen,time,organism\nP0,1,2024-03-01,")  # fmt: skip
    assert found.table.outcome.tolist() == ["yes", "no", "yes", "no", "no", "no"]
