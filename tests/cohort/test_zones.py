"""Times with zones are instants, and days are local."""

import io

import pandas as pd
import pytest

from graftwise import Study
from graftwise.cohort.infection.dataframes import episodes
from graftwise.errors import InputError
from graftwise.tables import ReadOptions
from graftwise.tables.streamed import StreamedTable

T = pd.Timestamp
SEOUL, BERLIN = 'time_zone = "Asia/Seoul"\n', 'time_zone = "Europe/Berlin"\n'


def cultures(*times, organism="E. coli"):
    rows = (f"A,{n},{time},{organism}\n" for n, time in enumerate(times))
    return "patient,specimen,time,organism\n" + "".join(rows)


def labs(*times):
    rows = (f"A,CRP,{time},{n}\n" for n, time in enumerate(times, 1))
    return "patient,test,time,value\n" + "".join(rows)


@pytest.mark.parametrize(
    ("settings", "drawn", "first", "too_late"),
    [
        ("", "2024-03-10T12:00+09:00", "2024-03-10T03:00Z", "2024-03-10T09:00Z"),
        ("", "2024-03-10 12:00 UTC", "2024-03-10 17:30:00.5+0530", "10 Mar 2024 7:01 AM -05"),
        ("", "2024-10-27 02:30+02:00", "2024-10-27 02:20+02:00", "2024-10-27 02:10+01:00"),
        ("", "2024-03-10 20:00-08:00", "2024-03-09", "2024-03-10"),
        ("", "2024-03-10 01:00+09:00", "2024-03-09", "2024-03-10"),
        (SEOUL, "2024-03-10 12:00", "2024-03-10T03:00Z", "2024-03-10T03:01Z"),
        (SEOUL, "2024-03-09 16:00Z", "2024-03-09", "2024-03-10 01:01"),
        (
            SEOUL + 'labs.time_zone = "UTC"',
            "2024-03-10 12:00",
            "2024-03-10 03:00",
            "2024-03-10 04:00",
        ),
        (BERLIN, "2024-10-27 02:30+02:00", "2024-10-27 01:59", "2024-10-27 02:10"),
        (BERLIN, "2024-10-28", "2024-10-26", "2024-10-28"),  # two days, though 49 hours
    ],
)
def test_only_a_result_from_before_the_culture_is_used(build, settings, drawn, first, too_late):
    found = build(settings, cultures=cultures(drawn), labs=labs(first, too_late))
    assert found.table.crp.tolist() == [1]


def test_parquet_keeps_its_zone_and_outputs_are_local(build):
    frame, file = (
        pd.read_csv(io.StringIO(labs("2024-03-10T02:00Z", "2024-03-10T04:00Z"))),
        io.BytesIO(),
    )
    frame.assign(time=pd.to_datetime(frame.time).dt.tz_convert("America/Denver")).to_parquet(file)
    found = build(cultures=cultures("2024-03-10T12:00+09:00"), labs=file.getvalue())
    assert found.table.crp.tolist() == [1]
    assert {found.table.origin[0], found.audit.time[0], found.audit.origin[0]} == {
        T("2024-03-10 12:00")
    }


@pytest.mark.parametrize(
    ("settings", "drawn", "tested", "cause"),
    [
        ("", ["2024-03-10 12:00"], "2024-03-10T02:00Z", "labs.csv: time: Some times name"),
        ("", ["2024-03-10 12:00+09:00"], "2024-03-10 02:00", "labs.csv: time: Some times name"),
        (
            "",
            ["2024-03-10 12:00Z", "2024-05-10 12:00"],
            "2024-03-10T02:00Z",
            "cultures.csv: time: Some",
        ),
        ("", ["2024-03-10 12:00Z"], "2024-03-09", "A date without a time needs it"),
        ('rules = "nhsn"', ["2024-03-10 12:00Z"], "2024-03-10T02:00Z", "count calendar days"),
    ],
)
def test_what_is_ambiguous_stops_until_the_zone_is_given(build, settings, drawn, tested, cause):
    tables = {"cultures": cultures(*drawn), "labs": labs(tested)}
    with pytest.raises(InputError, match=cause) as error:
        build(settings, **tables)
    assert error.value.setting.path == ("time_zone",)
    assert build(SEOUL + settings, **tables).table.crp[0] == 1


def test_calendar_days_are_local():
    # In Seoul these fall on the 1st and the 3rd; in UTC, on the 1st and the 2nd.
    times = pd.to_datetime(["2024-03-01 23:00+09:00", "2024-03-03 01:00+09:00"])
    frame = pd.DataFrame({"patient": "A", "specimen": [1, 2], "time": times, "organism": "CoNS"})
    in_utc = frame.assign(time=times.tz_convert("UTC"))
    assert episodes(frame, "nhsn").empty and episodes(in_utc, "nhsn", time_zone="Asia/Seoul").empty
    assert episodes(in_utc, "nhsn", time_zone="UTC").origin.tolist() == [T("2024-03-01 14:00")]


def test_a_frame_is_ordered_by_instant():
    times = [T("2024-03-01 00:00Z"), T("2024-03-01 08:00+09:00")]
    frame = pd.DataFrame({"patient": "A", "specimen": [1, 2], "time": times})
    found = episodes(frame.assign(organism=["E. coli", "Candida albicans"]), "pusan")
    assert found.kind.tolist() == ["candidemia"]


def test_follow_up_between_dates_is_in_whole_days_across_a_change_of_clocks(build):
    settings = BERLIN + 'index = { time = "time", study_end = "2024-12-31", horizon = 30 }'
    found = build(settings, cultures=cultures("2024-10-31"), index="patient,time\nA,2024-10-01\n")
    assert found.table[["infection", "days"]].to_numpy().tolist() == [["yes", 30]]


def derived(start, end, formula="(end - start) * 24", **data):
    frame = pd.DataFrame(
        {
            "start": [start] * 40,
            "end": [end] * 40,
            "age": [50, 60, 70, 80, 90] * 8,
            "died": [0, 1] * 20,
        }
    )
    study = Study(frame, "died", settings={"derived": {"found": formula}, "data": data})
    return study.check().table.frame.found[0]


@pytest.mark.parametrize("form", [str, T])
def test_a_study_subtracts_instants(form):
    assert derived(form("2024-03-10 12:00+09:00"), form("2024-03-10 09:00Z")) == 6
    assert derived(form("2024-03-30 22:00+01:00"), form("2024-03-31 06:00+02:00")) == pytest.approx(
        7
    )
    assert derived(form("2024-03-10"), form("2024-03-10 03:00+09:00")) == 3
    mixed = form("2024-03-10 12:00"), form("2024-03-10 09:00Z")
    with pytest.raises(InputError, match=r"start: Some times name.*time_zone"):
        derived(*mixed)
    assert derived(*mixed, time_zone="Asia/Seoul") == 6
    assert derived(*mixed, formula="year(end)") == 2024  # an unused column is not questioned


def test_a_table_that_is_scored_in_pieces_is_on_one_clock_too(tmp_path):
    (file := tmp_path / "new.csv").write_text("a,b\n2024-03-10 12:00+09:00,2024-03-10 09:00Z\n")
    ((table, _),) = StreamedTable(file, ReadOptions(only=("a", "b")))
    assert table.frame.iloc[0].tolist() == [T("2024-03-10 12:00"), T("2024-03-10 18:00")]


def test_an_unknown_zone_is_refused(build):
    with pytest.raises(InputError, match='no time zone "Seoul"'):
        build('time_zone = "Seoul"')
