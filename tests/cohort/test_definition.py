"""Who has a row, at what moment and with what outcome: tiny tables, and then brute force."""

import textwrap
import tomllib

import numpy as np
import pandas as pd
import pytest

from graftwise import Study
from graftwise.api.cohort import run_cohort
from graftwise.api.cohort_starter import starter_study
from graftwise.cohort import CohortFile, extract
from graftwise.errors import InputError
from graftwise.report.cohort_summary import summary_page
from graftwise.settings.study import merged

SECTIONS = {
    "index": {"time": "time"},
    "patients": {},
    "cultures": {"time": "time", "organism": "organism"},
    "labs": {"test": "test", "time": "time", "value": "value", "reported": "told"},
    "codes": {"start": "time", "code": "code"},
    "visits": {"start": "time"},
}
DAY = pd.Timedelta(days=1)


@pytest.fixture
def run(tmp_path):
    """Extract from frames or text, in which "5 14:00" is on 5 March 2024 and "5" is that date."""

    def extracted(settings, follow=True, **tables):
        content = {"tests": {"crea": "crea"}} if "labs" in tables else {}
        for name, table in tables.items():
            if isinstance(table, str):
                header, *rows = (line.split(",") for line in textwrap.dedent(table).split("\n"))
                table = pd.DataFrame(rows, columns=header)
                for column in {"time", "told", "left", "died", "seen"} & set(table):
                    dated = table[column].str.replace(r"^(\d)\b", r"0\1", regex=True)
                    table[column] = dated.mask(dated != "", "2024-03-" + dated)
            table.to_csv(tmp_path / f"{name}.csv", index=False)
            section = {"file": name, "patient": "id"} | SECTIONS[name]
            where = content.setdefault("events", {}) if "start" in section else content
            where[name] = section
        given = CohortFile.load(merged(content, tomllib.loads(settings)))
        return extract(given, tmp_path, follow=follow)

    return extracted


def cells(found, *columns):
    return found.table[list(columns)].astype(object).fillna("").to_numpy().tolist()


def flow(found):
    return {count.what: count.number for count in found.log.counts if count.table == "rows"}


STAYS = """\
    id,time,left,died,kind,flag
    A,1 12:00,5 12:00,,urgent,0
    A,10 12:00,13 12:00,13 12:00,urgent,1
    B,1 12:00,2 12:00,,urgent,0
    C,1 12:00,2 11:00,2 11:00,urgent,1
    D,1 12:00,9 12:00,,planned,0
    D,20 12:00,,,urgent,
    E,1 12:00,2,,urgent,0
    F,1 12:00,9 12:00,,,0"""
AT_24 = 'index.left = "left"\nindex.death = "died"\nindex.moment = "24 hours"\n'
DEATH = "outcome.events = { death = true }\n"


def test_those_gone_by_the_moment_are_counted_out(run):
    found = run(AT_24 + DEATH + "index.filters.Urgent = \"kind == 'urgent'\"", index=STAYS)
    assert cells(found, "patient", "outcome", "status", "days") == [
        ["A", "no", "left", 3],
        ["A", "yes", "outcome", 2],
        ["D", "", "", ""],
    ]
    assert flow(found) == {
        "Index events": 8,
        'Not "Urgent"': 1,
        'Blank for "Urgent"': 1,
        "Died by the moment": 1,
        "Left by the moment": 2,  # at the very moment, and on its day
        "Rows in the table": 3,
    }


def test_the_first_event_and_an_outcome_that_is_a_column(run):
    found = run(AT_24 + 'index.take = "first"\noutcome.column = "flag"', index=STAYS)
    assert cells(found, "patient", "outcome") == [["A", "no"], ["D", "no"], ["F", "no"]]
    found = run(AT_24 + 'outcome = { column = "kind", event = "planned" }', index=STAYS)
    assert found.table.outcome.fillna("").tolist() == ["no", "no", "yes", "no", ""]


@pytest.mark.parametrize("outcome", ["", 'outcome.column = "not_yet_in_the_export"'])
def test_rows_can_be_built_with_no_outcome(run, outcome):
    table = run(AT_24 + outcome, follow=False, index=STAYS).table
    assert list(table) == ["patient", "origin", "index_time"]
    assert table.patient.tolist() == ["A", "A", "D", "D", "F"]


@pytest.mark.parametrize(
    ("event", "rival", "expected"),
    [
        ("1 11:00", "", ["no", "censored", 8]),  # before the index
        ("1 12:00", "", None),
        ("1", "", None),
        ("2 12:00", "", None),  # at the moment
        ("2", "", None),
        ("2 18:00", "", ["yes", "outcome", 0.25]),
        ("3", "", ["yes", "outcome", 0.5]),
        ("7 12:00", "", ["yes", "outcome", 5]),  # at the horizon
        ("8 12:00", "", ["no", "outcome", 6]),
        ("10 12:00", "", ["no", "outcome", 8]),  # with the last contact
        ("11", "", ["no", "censored", 8]),
        ("4 12:00", "4 12:00", ["yes", "outcome", 2]),
        ("4 12:00", "4", ["yes", "outcome", 2]),
        ("4 12:00", "4 06:00", ["no", "competing event", 1.75]),
        ("", "10 12:00", ["no", "competing event", 8]),
        ("4 12:00", "2 12:00", None),
    ],
)
def test_the_order_of_events(run, event, rival, expected):
    found = run(
        """index = { moment = "1 day", last_seen = "seen" }
        outcome.events = { in = "codes", codes = "N17*" }
        outcome.competing = { in = "codes", codes = "0FY*" }
        outcome.horizon = 5""",
        index="id,time,seen\nA,1 12:00,10 12:00\nB,1 12:00,10 12:00",
        codes=f"id,time,code\nA,{event},N17.9\nA,{rival},0FY0\nB,9 09:00,N17\nB,9 10:00,0FY1",
    )
    rows = cells(found, "patient", "outcome", "status", "days")
    assert [row[1:] for row in rows if row[0] == "A"] == ([expected] if expected else [])


def test_a_result_that_was_drawn_before_the_moment_and_reported_after_it(run):
    settings = """index = { moment = "1 day", study_end = 2024-03-20 }
        outcome.events = { test = "crea", above = 2 }\n"""
    tables = {
        "index": "id,time\nA,5 12:00\nB,5 12:00\nC,5 12:00\nD,5 12:00",
        "labs": """\
            id,test,time,told,value
            A,crea,6 11:00,6 13:00,3
            B,crea,6 11:00,6 11:30,3
            C,crea,6 11:00,6 11:30,2
            C,crea,7 12:00,8 12:00,2.1
            D,crea,1 12:00,1 13:00,5""",
    }
    found = run(settings, **tables)
    assert cells(found, "patient", "outcome") == [["C", "yes"], ["D", "no"]]
    assert found.table.days[0] == 1
    assert flow(found)["Had the outcome by the moment, but it was not yet known"] == 1
    assert run(settings, follow=False, **tables).table.patient.tolist() == ["A", "C", "D"]
    assert run(settings + "outcome.first_ever = true", **tables).table.patient.tolist() == ["C"]


@pytest.mark.parametrize(
    ("outcome", "expected"),
    [
        ("events = { death = true }", [["outcome", 11.5], ["outcome", 3]]),
        ("events = { death = true }\ncompeting = { next = true }",
         [["next index event", 9], ["outcome", 3]]),
        ("events = { next = true }", [["outcome", 9], ["death", 3]]),
        ('events = { column = "died" }\nuntil = "left"', [["left", 4], ["outcome", 3]]),
    ],
)  # fmt: skip
def test_a_later_index_event_ends_follow_up_only_if_asked(run, outcome, expected):
    found = run(
        'index = { left = "left", death = "died", study_end = 2024-03-31 }\n'
        f'patients.death = "died"\n[outcome]\n{outcome}',
        index="\n".join(STAYS.split("\n")[:3]),
        patients="id,died\nA,13",
    )
    assert cells(found, "status", "days") == expected


@pytest.mark.parametrize("end", ["last_seen", "left"])
@pytest.mark.parametrize("table", ["index", "patients"])
def test_a_stay_is_not_followed_past_its_discharge(run, end, table):
    found = run(
        f'index.{end} = "left"\n{table}.death = "died"',
        index="id,time,left,died\nA,1 12:00,5 12:00,20\nA,10 12:00,13 12:00,20\n"
        "B,1 12:00,3 12:00,3",
        patients="id,died\nA,20\nB,3",
        cultures="id,time,organism\nA,7 12:00,E. coli",
    )
    alive = "left" if end == "left" else "censored"
    assert cells(found, "infection", "status") == [["no", alive], ["no", alive], ["no", "death"]]
    assert found.table.days[:2].tolist() == [4, 3]


def test_a_death_after_the_last_visit_in_its_own_row_counts(run):
    settings = 'index = { last_seen = "seen", death = "died" }\n' + DEATH
    found = run(settings, index="id,time,seen,died\nA,1,5,20\nB,1,5,\nC,1,1,1")
    assert cells(found, "status", "days") == [["outcome", 19], ["censored", 4], ["outcome", 0]]


@pytest.mark.parametrize("end", ["last_seen", "left"])
def test_a_discharge_shows_when_a_death_was_on_its_day(run, end):
    found = run(
        f'index = {{ {end} = "left", moment = "1 day" }}\npatients.death = "died"\n' + DEATH,
        index="id,time,left\nA,1 12:00,2 18:00\nB,1 12:00,2 06:00",
        patients="id,died\nA,2\nB,2",
    )
    assert cells(found, "patient", "outcome", "days") == [["A", "yes", 0.25]]


def test_each_visit_is_a_moment_that_knows_its_own_day(run):
    found = run(
        'index = { moment = { each = "visits" }, death = "died", study_end = 2024-03-31 }\n'
        + DEATH,
        index="id,time,died\nA,2,20",
        visits="id,time\nA,1\nA,2\nA,9\nA,9\nA,20",
        labs="id,test,time,told,value\nA,crea,2,,1\nA,crea,9,,2\nA,crea,10,,3",
    )
    assert cells(found, "moment", "crea", "days") == [[0, 1, 18], [7, 2, 11]]


def test_infection_at_several_moments_and_among_other_events(run):
    tables = {
        "index": "id,time,died\nA,1 12:00,\nB,1 12:00,6 12:00",
        "cultures": "id,time,organism\nA,1 11:00,S. aureus\nA,5 12:00,E. coli",
    }
    settings = """index.moment = ["1 day", "3 days", "4 days"]
        index.death = "died"\nindex.study_end = 2024-03-31\n"""
    found = run(settings, **tables)
    assert cells(found, "moment", "infection", "days")[:3] == [
        [1, "yes", 3], [3, "yes", 1], [1, "no", 4],
    ]  # fmt: skip
    assert found.pathogens.to_numpy().tolist() == [["Escherichia coli", 1, 1]]
    either = run(settings + "outcome.events = [{ infection = true }, { death = true }]", **tables)
    assert either.table.outcome.tolist() == ["yes"] * 5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (AT_24, "what is to be predicted"),
        (DEATH, "when follow-up ends"),
        (DEATH + 'index.left = "left"', "no table gives deaths"),
        (DEATH + "index.moment = 24", "with its unit"),
        (DEATH + 'index.moment = ["1 day", "24 h"]', "the same"),
        (DEATH + 'index.moment = { each = "visits" }', r"no \[events.visits\]"),
        (DEATH + AT_24.replace("24 hours", "1 year") + "index.take = 'first'", "No row is left"),
        (DEATH + AT_24 + "index.filters.x = \"kind == 'urgnet'\"", "urgent"),
        (DEATH + AT_24 + 'index.filters.x = "knid > 1"', 'no column "knid"'),
        (DEATH + AT_24 + 'rules = "pusan"', "not an infection"),
        (AT_24 + 'outcome.column = "kind"', "set event to"),
        (AT_24 + 'outcome = { column = "flag", horizon = 3 }', "has no time"),
        (AT_24 + 'outcome.events = { test = "crea" }', "goes with a limit"),
        (AT_24 + 'outcome.events = { column = "left", death = true }', "just one of"),
        (AT_24 + "outcome.events = { infection = true }", r"needs \[cultures\]"),
    ],
)
def test_refusals(run, settings, message):
    with pytest.raises(InputError, match=message):
        run(settings, index=STAYS)


SIMULATED = """
index = { left = "left", death = "died", last_seen = "seen", moment = MOMENT }
features = { since = "index", take = ["first", "last", "max", "mean", "count", "slope"] }
codes.sepsis = { in = "codes", codes = "A41", take = ["any", "count"] }
codes.seen = { in = "visits", take = "count" }
outcome.events = [{ in = "codes", codes = "N17" }, { test = "crea", above = 95 }]
outcome.competing = { in = "codes", codes = "0FY" }
outcome.horizon = 4
"""
SERIES = SIMULATED.replace("MOMENT", '["1 day", "2 days", "4 days"]')


def simulate(seed, patients=80):
    """Times lie on a grid of whole days, so that many are tied."""
    rng = np.random.default_rng(seed)

    def timed(count, days=14):
        who = rng.integers(0, patients, count)
        time = pd.Timestamp("2024-03-01 08:00") + DAY * pd.Series(rng.integers(0, days, count))
        return pd.DataFrame({"id": who, "time": time}).drop_duplicates()

    index = timed(patients, 4).drop_duplicates("id")
    index["seen"] = index.time + DAY * rng.integers(1, 12, len(index))
    index["died"] = index.seen.where(rng.random(len(index)) < 0.3)
    index["left"] = index.time + DAY * rng.integers(1, 20, len(index))
    labs, codes = timed(patients * 8), timed(patients * 2)
    labs["told"] = labs.time + DAY * rng.integers(0, 3, len(labs))
    labs = labs.assign(test="crea", value=rng.integers(1, 100, len(labs)))
    codes["code"] = rng.choice(["N17", "0FY", "A41", "A41"], len(codes))
    return {"index": index, "labs": labs, "codes": codes, "visits": timed(patients * 3)}


@pytest.mark.parametrize("seed", [0, 1])
def test_a_series_of_moments_against_brute_force(run, seed):
    tables, expected = simulate(seed, 150), []
    labs, codes = tables["labs"], tables["codes"]
    for stay in tables["index"].sort_values("id").itertuples():
        own = codes[codes.id == stay.id]
        high = labs[(labs.id == stay.id) & (labs.value > 95)]
        ends = [(time, 0, "outcome") for time in (*own.time[own.code == "N17"], *high.time)]
        ends += [(time, 1, "competing event") for time in own.time[own.code == "0FY"]]
        ends += [(stay.seen, 2, "censored" if pd.isna(stay.died) else "death")]
        time, _, status = min(end for end in ends if end[0] >= stay.time)
        for moment in (1, 2, 4):
            if min(time, stay.left) > stay.time + moment * DAY:
                days = (time - stay.time) / DAY - moment
                answer = "yes" if status == "outcome" and days <= 4 else "no"
                answer = "" if status == "censored" and days < 4 else answer
                expected.append([str(stay.id), moment, answer, status, days])
    found = run(SERIES, **tables)
    assert cells(found, "patient", "moment", "outcome", "status", "days") == expected
    assert len({row[3] for row in expected}) == 4
    start, *gone, kept = flow(found).values()
    assert start == 3 * len(tables["index"]) == sum(gone) + kept and len(gone) == 6


@pytest.mark.parametrize(
    ("seed", "moment"), [(2, '["1 day", "2 days", "4 days"]'), (3, '{ each = "visits" }')]
)
def test_changing_the_future_changes_no_row_or_predictor(run, seed, moment):
    settings, cut = SIMULATED.replace("MOMENT", moment), pd.Timestamp("2024-03-05 08:00")
    tables, other = simulate(seed, 300), simulate(seed + 100, 300)
    # Later reports correct earlier ones, but not an outcome: that would rightly bring its row back.
    high = tables["labs"].query("value > 95")[["id", "time"]]
    other["labs"] = other["labs"].merge(high, "left_anti")
    changed = {"index": tables["index"].copy()}
    for name, known in {"labs": "told", "codes": "time", "visits": "time"}.items():
        past, future = tables[name][known] <= cut, other[name][known] > cut
        changed[name] = pd.concat([tables[name][past], other[name][future]])
    for name in ("left", "died", "seen"):
        changed["index"].loc[changed["index"][name] > cut, name] += 3 * DAY
    before, after = (run(settings, follow=False, **own).table for own in (tables, changed))
    assert not before.equals(after)
    before, after = (own[own.origin <= cut].reset_index(drop=True) for own in (before, after))
    pd.testing.assert_frame_equal(before, after)
    assert before.crea_last.count() > 20 and before.iloc[:, -1].sum() > 0
    studied = run(settings, **changed).table.query("origin <= @cut")[list(before)]
    assert len(studied) > 20 and len(studied.merge(before)) == len(studied)


def test_the_many_moments_of_one_patient_are_hidden(run):
    moments = [f"{day} days" for day in range(1, 18)]
    found = run(
        f'index = {{ death = "died", study_end = 2024-03-31, moment = {moments} }}\n' + DEATH,
        index="id,time,died\n0,1,2\n" + "\n".join(f"{n},1," for n in range(1, 40)),
    )
    assert flow(found)["Died by the moment"] == 17
    page = summary_page(found)
    assert "<dt>Died by the moment</dt><dd>hidden</dd>" in page and ">680<" not in page


def test_the_outputs_make_sense_without_cultures(tmp_path):
    for name, table in simulate(4, 1500).items():
        table.to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "cohort.toml").write_text("""
        index = { file = "index", patient = "id", time = "time", label = "transplant", \
                  death = "died", last_seen = "seen", keep = "seen", moment = ["1 day", "3 days"] }
        labs = { file = "labs", patient = "id", time = "time", test = "test", value = "value" }
        tests = { marker = "crea" }
        outcome = { label = "graft injury", events = { test = "marker", above = 90 }, horizon = 4 }
    """)
    for stale in ("t-audit.csv", "t-counts.csv"):
        (tmp_path / stale).write_text("from an earlier run")
    written = run_cohort(tmp_path / "cohort.toml", tmp_path / "t.csv")
    assert set(written.files) == {"counts", "definition", "names", "study", "summary", "table"}
    assert not (tmp_path / "t-audit.csv").exists() and "rules" not in written.extract.table
    page, study = (written.files[key].read_text("utf-8") for key in ("summary", "study"))
    assert "1 day and 3 days after transplant" in page and "Graft injury" in page
    assert "culture" not in (page + study).lower()
    assert tomllib.loads(study)["columns"]["seen"] == {"known_at_prediction": False}
    assert not Study(written.files["study"]).check().questions


def test_the_card_is_not_for_those_who_are_past_the_limit_already(run):
    found = run(
        """index = { label = "admission", moment = "1 day", left = "left" }
        tests.crea = { names = "crea", unit = "mg/dL" }
        outcome.events = { test = "crea", above = 2 }""",
        index="id,time,left\nA,5 12:00,9 12:00",
        labs="id,test,time,told,value\nA,crea,6 11:00,6 11:30,1",
    )
    population = starter_study(found, "t.csv")["use"]["population"]
    assert population.endswith("by then; no crea above 2 mg/dL since admission")
    assert "crea above 2 mg/dL" in summary_page(found)


@pytest.mark.parametrize(
    ("event", "said"),
    [
        ("{ left = true }", 'until = "left"'),
        ('{ test = "crea", abov = 2 }', 'no setting "abov".*Did you mean "above"'),
    ],
)
def test_a_mistake_within_an_event_is_named(run, event, said):
    with pytest.raises(InputError, match=said):
        run(f"outcome.competing = [{event}]", index="id,time\nA,5 12:00")


@pytest.mark.parametrize("end", ["", ", study_end = 2024-03-31"])
def test_a_death_in_hospital_is_no_discharge(run, end):
    found = run(
        f'index = {{ moment = "1 day", left = "left", death = "died"{end} }}\n'
        'outcome.events = { column = "left" }',
        index="""\
            id,time,left,died
            A,1 12:00,5 12:00,
            B,1 12:00,5 12:00,5 12:00
            C,1 12:00,5 00:01,5 22:00
            D,1 12:00,5 12:00,20 12:00""",
    )
    assert found.table.status.tolist() == ["outcome", "death", "death", "outcome"]
