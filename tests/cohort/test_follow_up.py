import pytest

from graftwise.errors import InputError

SETTINGS = """rules = "pusan"
[index]
time = "time"
death = "death"
last_seen = "seen"
age = "age"
keep = "meld"
"""
CULTURES = """
patient,specimen,time,organism
A,1,2024-01-01 09:00,E. coli
A,2,2024-01-12 12:00,Staphylococcus epidermidis
A,3,2024-01-20 12:00,E. coli
A,3,2024-01-20 12:00,Candida glabrata
A,4,2024-01-25 12:00,S. aureus
B,5,2024-01-15 18:00,Enterococcus faecium
C,6,2024-03-01 12:00,Enterococcus faecium
E,7,2024-02-25 12:00,Enterococcus faecium
Z,8,2024-01-20 12:00,E. coli
"""
INDEX = """
patient,time,death,seen,age,meld
A,2024-01-10 12:00,,2024-12-31,50,20
B,2024-01-10 12:00,2024-01-15,,50,21
C,2024-01-10 12:00,,2024-01-20 12:00,50,22
D,2024-01-10 12:00,2024-01-13 12:00,,50,23
E,2024-01-10 12:00,,2024-12-31,50,24
E,2024-01-15 12:00,,2024-12-31,50,25
F,2024-01-10 12:00,2024-01-11 11:00,,50,26
G,2024-01-10 12:00,,2024-12-31,17,27
H,2024-01-10 12:00,,,50,28
"""


def test_the_first_infection_or_the_end_of_follow_up(build):
    labs = "patient,test,time,value\nA,CRP,2024-01-10 08:00,3\nA,CRP,2024-01-20 08:00,200"
    found = build(SETTINGS, cultures=CULTURES, index=INDEX, labs=labs)
    table = found.table.astype(object).fillna("")
    assert table[["patient", "infection", "status", "days", "meld"]].to_numpy().tolist() == [
        ["A", "yes", "infection", 10, "20"],
        ["B", "yes", "infection", 5.25, "21"],  # on the day of death
        ["C", "no", "censored", 10, "22"],
        ["D", "no", "death", 3, "23"],
        ["E", "no", "next index event", 5, "24"],
        ["E", "yes", "infection", 41, "25"],
        ["H", "", "", "", "28"],
    ]
    assert table.loc[0, ["crp", "kind", "present_before"]].tolist() == [3, "mixed", "yes"]
    assert table.present_before[1] == "no"
    assert dict(found.pathogens[["organism", "episodes"]].to_numpy()) == {
        "Enterococcus faecium": 2, "Candida glabrata": 1, "Escherichia coli": 1,
    }  # fmt: skip
    assert found.audit.verdict.value_counts().to_dict() == {
        "outside follow-up": 3, "opens an episode": 3, "joins an episode": 1,
        "likely contaminant": 1, "after the first infection": 1,
    }  # fmt: skip
    assert found.log.number("rows", "Died within 24 h") == 1
    assert found.log.number("rows", "Under 18 years old") == 1


def test_a_horizon_leaves_the_censored_blank(build):
    found = build(SETTINGS + "horizon = 30", cultures=CULTURES, index=INDEX)
    assert found.table.infection.fillna("").tolist() == ["yes", "yes", "", "no", "no", "no", ""]
    assert found.pathogens.episodes.tolist() == [1, 1, 1]


def test_the_study_end_censors_everyone(build):
    table = build(SETTINGS + "study_end = 2024-01-14", cultures=CULTURES, index=INDEX).table
    assert table.status.tolist() == ["censored"] * 3 + ["death"] + ["censored"] * 2
    assert table.days.round(3).tolist() == [4.5, 4.5, 4.5, 3, 4.5, 4.5]


@pytest.mark.parametrize(
    ("settings", "index", "message"),
    [
        (SETTINGS, INDEX.replace("2024-01-13", "2024-01-03"), "row 5: death is before"),
        (SETTINGS, INDEX.replace("2024-01-15,", "dead,"), 'death, row 3: cannot read'),
        (SETTINGS, INDEX.replace("2024-01-15 12", "2024-01-10 12"), "twice"),
        (SETTINGS.replace('last_seen = "seen"', ""), INDEX, "when follow-up ends"),
        (SETTINGS, INDEX.replace("\n", "\nX").replace("Xpatient", "patient")[:-1], "no value of"),
    ],
)  # fmt: skip
def test_refusals(build, settings, index, message):
    with pytest.raises(InputError, match=message):
        build(settings, cultures=CULTURES, index=index)


@pytest.mark.parametrize(
    ("transplant", "culture", "infection"),
    [
        ("", " 06:00", "no"),
        (" 12:00", "", "no"),
        ("", "", "no"),
        (" 12:00", " 18:00", "yes"),
    ],
)
def test_a_culture_on_the_day_follows_the_transplant_only_if_times_show_it(
    build, transplant, culture, infection
):
    found = build(
        '[index]\ntime = "time"\nstudy_end = "2024-12-31"',
        cultures=f"patient,specimen,time,organism\nA,1,2024-01-10{culture},E. coli",
        index=f"patient,time\nA,2024-01-10{transplant}",
    )
    assert found.table.infection.tolist() == [infection]
    assert any("which was first" in w for w in found.log.warnings) == (infection == "no")


@pytest.mark.parametrize("time", ["", " 10:00"])
def test_a_culture_on_the_day_of_a_retransplant_belongs_to_the_first_graft(build, time):
    found = build(
        '[index]\ntime = "time"\nstudy_end = "2024-12-31"',
        cultures=f"patient,specimen,time,organism\nA,1,2024-01-20{time},E. coli",
        index="patient,time\nA,2024-01-10\nA,2024-01-20",
    )
    assert found.table.infection.tolist() == ["yes", "no"]
