"""Each table here describes patient A, whose episode begins on 2024-03-10 at 12:00."""

import pandas as pd
import pytest

from graftwise.errors import InputError

UNITS = '[labs]\nunit = "unit"\n'
SITES = """[cultures]
type = "type"
reported = "reported"
blood = "blood*"
respiratory = "sputum"
urinary = "urine"
gastrointestinal = "stool"
"""


def cells(found, *names):
    return [None if pd.isna(value) else value for value in found.table.loc[0, list(names)]]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["2024-03-08 12:00,,1"], 1),
        (["2024-03-08 11:59,,1"], None),
        (["2024-03-10 12:00,,1", "2024-03-10 12:01,,2"], 1),
        (["2024-03-10 08:00,2024-03-10 12:00,1", "2024-03-10 11:00,2024-03-10 12:01,2"], 1),
        (["2024-03-09,,1", "2024-03-10,,2"], 1),  # that day's result may have come later
        (["2024-03-09 00:00,,1", "2024-03-10 00:00,,2"], 1),  # dates, printed as midnight
        (["2024-03-10,2024-03-10 09:00,2"], 2),
        (["2024-03-10 08:00,2024-03-10,2"], None),
        (["2024-03-10 08:00,,<5", "2024-03-10 09:00,,haemolysed", "2024-03-10 10:00,,NA"], 4.9),
        (["2024-03-10 08:00,2024-03-10 09:00,9", "2024-03-10 08:00,2024-03-10 10:00,3"], 3),
        (["10 Mar 2024 8:05 AM,,LESS THAN 10", "10MAR2024:12:30:00,,2"], 9),
        (['2024-03-10T08:00:00.123456,,"0,5 H"'], 0.5),
        (["45361.25,,1.2345678", "45361.75,,2"], 1.2345678),
    ],
)
def test_the_nearest_result_known_at_the_origin(build, rows, expected):
    labs = "patient,test,time,reported,value\n" + "".join(f"a,crp,{row}\n" for row in rows)
    labs += "a,K,2024-03-09,,4\n"  # or the window could be empty, which is refused
    found = build('labs.reported = "reported"\ntests = { crp = "CRP", k = "K" }', labs=labs)
    assert cells(found, "crp") == [expected]


def test_named_windows_and_daily_values(build):
    found = build(
        """
        features.daily = true
        events.admission = { file = "admissions.csv", patient = "patient", start = "in" }
        windows.week = { days = 7, take = ["first", "last", "min", "max", "change"] }
        windows.admission = { around = "admission", days = 0.5, days_after = 30 }
        windows.stay = { around = "admission", days = 0, days_after = 30, take = "last" }
        """,
        admissions="patient,in\nA,2023-01-01 10:00\nA,2024-03-04 10:00\nA,2024-03-11 10:00",
        labs="""
        patient,test,time,value
        A,CRP,2024-03-04 09:00,10
        A,CRP,2024-03-04 12:00,5
        A,CRP,2024-03-09 12:00,90
        A,CRP,2024-03-09 12:01,40
        A,CRP,2024-03-11 12:00,999
        """,
    )
    week = [f"crp_week_{take}" for take in ("first", "last", "min", "max", "change")]
    assert cells(found, *week, "crp_admission", "crp_stay_last") == [10, 40, 5, 90, 30, 10, 40]
    assert cells(found, *(f"crp_day{day}" for day in range(1, 8))) == [40, 90, *[None] * 4, 5]


def test_a_bound_stays_a_bound_in_every_summary_and_unit(build):
    found = build(
        UNITS
        + """
        [tests.crp]
        names = "CRP"
        unit = "mg/L"
        [windows.week]
        days = 7
        take = ["first", "last", "min", "max", "change"]
        """,
        labs="""
        patient,test,time,value,unit
        A,CRP,2024-03-07 09:00,<0.5,mg/dL
        A,CRP,2024-03-08 09:00,5,mg/L
        A,CRP,2024-03-08 12:00,≥ 300,mg/L
        A,CRP,2024-03-09 12:00,100,mg/L
        """,
    )
    week = [f"crp_week_{take}" for take in ("first", "last", "min", "max", "change")]
    assert found.written.loc[0, week].tolist() == ["<5", 100, "<5", ">=300", ">95"]
    assert cells(found, *week) == [4.9, 100, 4.9, 300, 96]


@pytest.mark.parametrize(
    ("values", "lowest", "highest"),
    [
        (["<5", "3"], "<=3", "<5"),
        (["50", ">10"], ">10", ">=50"),
        (["<20", ">10"], "<20", ">10"),
        (["<5", "5", "8"], "<5", "8"),
        (["7", "≥7"], "7", ">=7"),
        (["<9", "2", "<4", "70", ">60"], "<=2", ">=70"),
    ],
)
def test_an_extreme_is_exact_only_if_no_bound_could_pass_it(build, values, lowest, highest):
    settings = '[tests.crp]\nnames = "CRP"\n[windows.week]\ndays = 7\ntake = ["min", "max"]\n'
    found = build(UNITS + settings, labs=with_units(*(f"CRP,{value},mg/L" for value in values)))
    written = found.written.loc[0, ["crp_week_min", "crp_week_max"]]
    assert [str(cell).removesuffix(".0") for cell in written] == [lowest, highest]


def test_a_change_to_a_large_bound_is_a_round_number(build):
    settings = UNITS + '[tests.crp]\nnames = "CRP"\n[windows.week]\ndays = 7\ntake = ["change"]\n'
    found = build(settings, labs=with_units("CRP,>480,mg/L", "CRP,90,mg/L"))
    assert found.written.crp_week_change[0] == ">390"


def with_units(*rows):
    times = (f"2024-03-10 {hour:02}:00" for hour in range(len(rows), 0, -1))
    return "patient,time,test,value,unit\n" + "".join(
        f"A,{t},{r}\n" for t, r in zip(times, rows, strict=True)
    )


@pytest.mark.parametrize(
    ("test", "rows", "expected"),
    [
        ('"CRP"', ["CRP,8.92,mg/dL", "CRP,1,mg/L", "CRP,1,MG/L"], (89.2, "mg/L")),
        ('{ names = "CRP", unit = "mg/dL" }', ["CRP,50,mg/L"], (5, "mg/dL")),
        ('"CRP"', ["CRP,2 mg/dL,mg/L", "CRP,1,mg/L", "CRP,1,mg/L"], (20, "mg/L")),
        ('"CRP"', ["CRP,2,", "CRP,1,mg/L"], (2, "mg/L")),
        ('{ names = "CRP", ignore_units = "nmol/L" }', ["CRP,2,nmol/L", "CRP,1,mg/L"], (1, "mg/L")),
        (
            '{ names = "CRP", unit = "mg/L", factors = { "nmol/L" = 0.1 } }',
            ["CRP,20,nmol/l"],
            (2, "mg/L"),
        ),
    ],
)
def test_units_are_converted(build, test, rows, expected):
    found = build(f"tests.crp = {test}\n{UNITS}", labs=with_units(*rows))
    assert (found.table.crp[0], found.tests[0].unit) == expected


@pytest.mark.parametrize(
    ("test", "rows"),
    [
        ('crp = "CRP"', ["CRP,2,nmol/L", "CRP,1,mg/L"]),
        ('crp = "CRP"', ["CRP,2,", "CRP,1,mg/L", "CRP,1,mg/dL"]),
        ('crp = ["CRP", "CRP2"]', ["CRP2,2,", "CRP,1,mg/L"]),
        ('novel = "X"', ["X,2,mg/dL", "X,1,mg/L"]),
    ],
)
def test_units_are_never_pooled(build, test, rows):
    with pytest.raises(InputError, match=r"comes in .*mg/L.*cannot be converted.*ignore_units"):
        build(f"tests.{test}\n{UNITS}", labs=with_units(*rows))


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([], "-----"),
        (["urine,,5"], "-n-nn"),
        (["urine,C. albicans,5"], "-y-y-"),
        (["urine,cal,5", "urine,,4", "stool,E. coli,30"], "-ynyn"),
        (["urine,cal,5", "sputum,Pichia kudriavzevii,9"], "yy-yy"),
        (["urine,cal,31", "sputum,cal,1", "stool,CANCELLED,5", "wound,cal,5"], "-----"),
        (["urine,YEAST,5", "stool,,5"], "--n-n"),
    ],
)
def test_colonisation(build, rows, expected):
    """A row ends in its days before the origin. Each is reported two days after it is taken."""
    origin = pd.Timestamp("2024-03-10 12:00")
    lines = ["patient,specimen,type,organism,time,reported", f"A,0,Blood culture,eco,{origin},"]
    for number, row in enumerate(rows, 1):
        start, _, days = row.rpartition(",")
        taken = origin - pd.Timedelta(days=int(days))
        lines.append(f"A,{number},{start},{taken},{taken + pd.Timedelta(days=2)}")
    table = build(SITES, cultures="\n".join(lines)).table.filter(like="colonisation")
    assert "".join(word[0] for word in table.iloc[0].fillna("-")) == expected


def test_age_sex_and_ward_at_the_origin(build):
    found = build(
        'patients = { birth = "born", sex = "sex" }\n'
        'wards = { ward = "ward", start = "in", end = "out" }',
        cultures="patient,specimen,time,organism\n"
        + "".join(f"{who},{who}1,2024-03-10 12:00,E. coli\n" for who in "ABCD"),
        patients="patient,born,sex\nA,2006-03-10,F\nB,2006-03-11,M\nC,1950-12-31,male\nC,,\nZ,,F",
        wards="""
        patient,ward,in,out
        A,Medicine,2024-03-01 10:00,2024-03-10 13:00
        A,ICU,2024-03-10 13:00,
        C,Surgery,2024-03-01,2024-03-10
        C,ICU,2024-03-10,
        D,ICU,2024-01-01,2024-01-05
        """,
    )
    assert found.table[["patient", "age", "sex", "ward"]].astype(object).fillna(
        0
    ).to_numpy().tolist() == [
        ["A", 18, "female", "Medicine"],
        ["C", 73, "male", "Surgery"],
        ["D", 0, 0, 0],
    ]
    assert found.audit.verdict[1] == "under age"
    assert "Patients missing from the table of patients: 1." in " ".join(found.log.warnings)


def test_a_row_for_each_draw(build):
    grown = ["eco", "eco", "", "CoNS", "CANCELLED", "yeast"]
    rows = (f"A,{max(i, 1)},2024-03-10 1{max(i, 1)}:00,{text}\n" for i, text in enumerate(grown))
    table = build(
        'rows = "draws"', cultures="patient,specimen,time,organism\n" + "".join(rows)
    ).table
    assert table.positive.fillna("").tolist() == ["yes", "no", "yes", "", "yes"]
    assert table.result.tolist() == [
        "infection",
        "no growth",
        "likely contaminant",
        "no result",
        "unresolved",
    ]


def test_a_date_and_a_time_in_two_columns(build):
    cultures = "patient,specimen,day,time,organism\nA,1,31/01/2024,9:05,eco\nB,2,01/02/2024,,eco"
    origins = build('cultures.date = "day"', cultures=cultures).table.origin
    assert origins.astype(str).tolist() == ["2024-01-31 09:05:00", "2024-02-01 00:00:00"]


def test_names_are_never_sql(build):
    name = "x'); DROP TABLE results_0; --"
    labs = f'patient,test,time,"a""b; --"\nA,{name},2024-03-10 08:00,3'
    found = build(f"""tests."{name}" = "{name}"\nlabs.value = 'a"b; --'""", labs=labs)
    assert cells(found, name) == [3]


LABS = "patient,test,time,value\nA,CRP,2024-03-10 08:00,3\n"


@pytest.mark.parametrize(
    ("settings", "labs", "message"),
    [
        (
            "",
            LABS.replace("2024-03-10", "10/03/2024"),
            r'labs.csv: time, row 2.*"dmy".*under \[labs\]\.',
        ),
        (
            "",
            LABS.replace(",3", ',"1,234"'),
            r'"1,234" could be.*decimal = "\." under \[labs\] for the second\.$',
        ),
        ("", LABS.replace("2024-03-10", "Tuesday"), 'row 2: cannot read "Tuesday"'),
        ("", LABS.replace("A,", "B,"), 'no value of "patient" is a patient of the cohort'),
        ('tests.crp = "PCR"', LABS, 'none of the names.*"CRP"'),
        ('labs.value = "valeu"', LABS, 'no column "valeu".*Did you mean "value"'),
        ('labs.units = "u"', LABS, r'no setting "units" under \[labs\]. Did you mean "unit"'),
        ('tests = { a = "CRP", b = "crp" }', LABS, "Keep one"),
        ('tests.kind = "CRP"', LABS, 'Two columns would be named "kind"'),
        ("windows.late.days_after = 1", LABS, "nothing after the origin"),
        ('windows.a.around = "surgery"', LABS, r"\[events.surgery\]"),
        ('labs.file = "none.csv"', LABS, "There is no file"),
    ],
)
def test_refusals(build, settings, labs, message):
    with pytest.raises(InputError, match=message):
        build(settings, labs=labs)


@pytest.mark.parametrize(
    ("settings", "labs", "column", "row", "setting"),
    [
        ("", LABS.replace("2024-03-10", "Tuesday"), "time", 2, "labs.missing"),
        ("", LABS.replace("2024-03-10", "10/03/2024"), "time", 2, "labs.date_order"),
        ("", LABS.replace("A,", "B,"), "patient", None, "labs.patient"),
        ('tests.crp = "PCR"', LABS, "test", None, "tests"),
    ],
)
def test_a_refusal_says_where_the_fault_lies(build, tmp_path, settings, labs, column, row, setting):
    with pytest.raises(InputError) as caught:
        build(settings, labs=labs)
    error = caught.value
    assert (error.column, error.row, error.setting.key) == (column, row, setting)
    assert error.file == str(tmp_path / "labs.csv") and error.mend


def test_every_laboratory_row_is_accounted_for(build):
    odd = [
        "A,CRP,soon,1",
        "A,CRP,,1",
        "B,CRP,2024-03-10,1",
        ",CRP,2024-03-10,1",
        "A,K,2024-03-10,1",
    ]
    odd += ["A,CRP,2024-03-10,clotted", "A,CRP,2024-03-10,"]
    found = build(labs=LABS + "\n".join(["A,CRP,2024-03-09 08:00,1"] * 20 + odd))
    counts = {count.what: count.number for count in found.log.counts if count.table == "labs"}
    assert counts.pop("Rows in the file") == sum(counts.values()) == 28
    assert counts["Usable results"] == 21 and counts["Time blank or unreadable"] == 2
    assert {name.text for name in found.log.readings if name.doubtful} == {"soon", "clotted"}


def test_no_episode_gives_an_empty_table(build):
    found = build(
        cultures="patient,specimen,time,organism\nA,1,2024-03-10,\nA,2,2024-03-11,", labs=LABS
    )
    assert found.table.empty and "crp" in found.table and found.audit.empty
