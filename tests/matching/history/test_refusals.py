import pytest

from graftwise.errors import InputError
from graftwise.matching.history import file

# The file, what is changed in it, the file and row that are blamed, and some of the message.
IMPOSSIBLE = [
    (
        "transplants",
        "2021-04-23,2021-04-23",
        "2021-04-23,2020-04-20",
        "transplants",
        3,
        "after the patient's death",
    ),
    (
        "listings",
        "2020-01-15,transplanted,",
        "2020-01-15,transplanted,2020-01-02",
        "transplants",
        2,
        "after the patient's death",
    ),
    (
        "listings",
        "2020-01-15,transplanted",
        "2020-01-13,died",
        "transplants",
        2,
        "after the patient's death",
    ),
    (
        "transplants",
        "L1,D1,2020-04-23,,",
        "L1,D1,2020-02-23,2020-02-23,",
        "listings",
        5,
        "transplanted after death",
    ),
    (
        "listings",
        "2020-03-25,died,",
        "2020-03-25,recovered,2020-03-01",
        "listings",
        3,
        "after death",
    ),
    ("listings", "still waiting,", "still waiting,2020-05-01", "listings", 6, "still waiting"),
    (
        "listings",
        "2020-04-23,transplanted,",
        "2020-04-23,transplanted,2020-12-01",
        "listings",
        5,
        "and again on",
    ),
    ("updates", "L2,2020-01-20", "L2,2020-01-19", "updates", 4, "before its listing"),
    ("updates", "L1,2019-12-28", "L1,2020-01-16", "updates", 3, "after its exit"),
    ("updates", "L2,2020-02-19", "L2,2020-03-26", "updates", 5, "after the patient's death"),
    ("transplants", "L4,D2", "L4,D1", "transplants", 3, "used twice, first in row 2"),
    ("transplants", "L4,D2", "L1,D2", "transplants", 3, "transplant in an earlier row"),
    ("transplants", "L4,D2", "L4,D9", "transplants", 3, '"D9" is not in donors.csv'),
    ("transplants", "L4,D2", "L4,D3", "transplants", 3, "days from its donor's date"),
    ("transplants", "L4,D2", "L9,D2", "transplants", 3, '"L9" is not in listings.csv'),
    ("updates", "L5,", "L6,", "updates", 8, '"L6" is not in listings.csv'),
    ("updates", "L5,", ",", "updates", 8, "listing_id is blank"),
    ("listings", "L5,", "l2,", "listings", 6, "also in row 3"),
    ("donors", "D3,", "D1,", "donors", 4, "also in row 2"),
    (
        "listings",
        "2020-01-15,transplanted",
        "2020-01-15,recovered",
        "transplants",
        2,
        "contradicts",
    ),
    ("listings", "2020-03-25,died", "2020-03-25,transplanted", "listings", 3, "has no row in"),
    ("listings", "2020-03-25,died", "2020-01-19,died", "listings", 3, "before its listing"),
    ("listings", "2020-03-25,died", ",recovered", "listings", 3, "has no date"),
    ("listings", "2020-03-25,died", "2020-03-25,", "listings", 3, "reason is blank"),
    ("listings", "L4,P1,2020-04-13", "L4,P1,2020-04-25", "transplants", 3, "before its listing"),
    ("listings", "L5,P4", "L5,P1", "listings", 5, "overlaps their listing in row 6"),
    ("listings", "2019-11-20", "1900-01-01", "listings", 2, "decades after"),
    ("listings", ",,still", ",2199-12-31,still", "listings", 6, "yet to come"),
    (
        "transplants",
        "L1,D1,2020-04-23,,",
        "L1,D1,2020-01-14,,",
        "transplants",
        2,
        "before the transplant",
    ),
    (
        "transplants",
        "2021-04-23,\n",
        "2021-04-23,2021-05-23\n",
        "transplants",
        3,
        "lost after death",
    ),
    ("listings", "too sick", "left", "listings", 4, '"living donor", "died", "too sick"'),
    ("updates", "inactive", "paused", "updates", 5, '"active", "inactive", "urgent"'),
    ("updates", "inactive", "dead", "updates", 5, "exit belongs in the listings"),
    ("listings", ",B,", ",C,", "listings", 4, "O, A, B or AB"),
    ("listings", "61,male", "61,x", "listings", 3, '"female" or "male"'),
    ("listings", "61,male", "610,male", "listings", 3, "from 0 to 120"),
    ("listings", "2020-03-25", "2020-02-31", "listings", 3, "not a date"),
    ("donors", "2020-06-28", "", "donors", 4, "date is blank"),
]


@pytest.mark.parametrize(("kind", "old", "new", "blamed", "row", "said"), IMPOSSIBLE)
def test_what_cannot_be_is_refused_with_its_file_and_row(read, kind, old, new, blamed, row, said):
    with pytest.raises(InputError) as caught:
        read(**{kind: (old, new)})
    error = caught.value
    assert said in str(error) and f"In {blamed}.csv, row {row}:" in str(error)
    assert error.row == row and error.file.endswith(f"{blamed}.csv") and error.mend


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"listings": (",listed,", ",since,")}, r'no column "listed".*\[columns.listings\]'),
        ({"donors": ("blood_group", "colour")}, 'no column "blood_group" in donors.csv'),
        ({"updates": ("listing_id", "patient_id")}, 'no column "listing_id" in updates.csv'),
        ({"updates": ("sodium", "Bili")}, 'could each be "bilirubin"'),
        ({"columns": {"updates": {"dat": "x"}}}, 'Did you mean "date"'),
        ({"columns": {"updates": {"date": "day"}}}, 'no column "day" in updates.csv'),
        ({"donors": "donor_id,date\n"}, "donors.csv"),
        ({"updates": ("dialysis", "x")}, 'MELD also needs a column "dialysis"'),
        ({"start": "2021-01-01"}, "no donor from 2021-01-01"),
        ({"end": "2023-01-01"}, "records stop on 2020-06-28"),
        ({"start": "2020-03-01", "end": "2020-02-01"}, "not after the start"),
        ({"words": {"died": ["7"], "other": ["7"]}}, '"7" cannot mean both'),
    ],
)
def test_a_fault_of_a_whole_file_or_setting_is_named(read, changes, said):
    with pytest.raises(InputError, match=said):
        read(**changes)


def test_ambiguous_dates_ask_for_the_setting_that_settles_them(read):
    dates = ("2021-04-23,2021-04-23", "05/04/2021,05/04/2021", "2020-04-23", "05/04/2020")
    with pytest.raises(InputError, match=r"transplants\.csv.*date_order.*under \[data\]"):
        read(transplants=dates)
    history = read(transplants=dates, transplants_data={"date_order": "dmy"})
    assert history.transplants.death.tolist() == [446, 446]


def test_too_many_rows_are_refused(read, monkeypatch):
    monkeypatch.setitem(file.MOST_ROWS, "updates", 6)
    with pytest.raises(InputError, match=r"updates\.csv.*limit is 6"):
        read()


@pytest.mark.parametrize("line", [{"acceptance": 1}, {"abo": "identical"}, {"end": "2020-10-10"}])
def test_a_setting_below_the_policies_is_not_taken_for_one(read, line):
    with pytest.raises(InputError, match="is a setting, and not a policy"):
        read(policies={"MELD": "meld"} | line)
