"""Those who have left the list, columns that go unused, identifiers, and who might come first."""

from functools import partial
from html import unescape
from pathlib import Path

import numpy as np
import pytest

from graftwise.api.match import match
from graftwise.errors import InputError


@pytest.fixture
def rank(network, donors):
    return lambda waiting, **options: match(network[0], donors[1:], waiting, **options)


@pytest.mark.parametrize(
    ("column", "first", "others", "words"),
    [
        ("Status", "Deceased", "Active", "dead"),
        ("Patient status", "Died on list", "waiting", "dead"),
        ("vital_status", "DEAD", "alive", "dead"),
        ("deceased", True, False, "dead"),
        ("Died (Y/N)", "Y", None, "dead"),
        ("death_status", 1, 0, "dead"),
        ("is_alive", 0, 1, "dead"),
        ("Date of death", "17/02/2025", None, "dead"),
        ("DEATH_DT", "2025-02-17 04:10", "N/A", "dead"),
        ("DOD", 45705, "-", "dead"),
        ("cause_of_death", "sepsis", None, "dead"),
        ("Situación", "Fallecido", "Activo", "dead"),
        ("Comments", "RIP 17/2/25", "seen in clinic", "dead"),
        ("removal_reason", "died", None, "dead"),
        ("removal_reason", "too sick", None, "removed from the list"),
        ("list_status", "Removed - improved", "active", "removed from the list"),
        ("date_delisted", "3 Mar 2025", None, "removed from the list"),
        ("transplanted", "yes", "no", "already transplanted"),
        ("Transplant date", "2025-03-03", None, "already transplanted"),
        ("outcome", "Transplanted", None, "already transplanted"),
    ],
)
def test_whoever_has_left_the_list_is_excluded_with_an_alarm(
    rank, waiting, column, first, others, words
):
    found = rank(waiting.assign(urgent=[1] + [0] * 6, **{column: [first] + [others] * 6}))
    assert found.chosen == {"young": "b"}
    assert found.table.candidate[found.table.decision == "excluded"].tolist() == ["a"]
    alarm = f"Recorded as {words}, and so excluded: a ({column} is "
    assert f"Alarm: {alarm}" in str(found) and found.warnings[0].startswith(alarm)
    assert f'role="alert">{alarm}' in unescape(found.to_html())


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("status", "under review"),
        ("status", "not dead"),
        ("status", "dead?"),
        ("Current state", "lost"),
        ("vital_status", "1"),
        ("deceased", "unknown"),
        ("deceased", "2"),
        ("alive", "?"),
        ("waitlist_mortality", "0.25"),
        ("date_of_death", "9999-12-31"),
    ],
)
def test_a_status_that_is_not_understood_stops_the_offer(rank, waiting, column, cell):
    waiting[column] = [None, cell] + [None] * 5
    with pytest.raises(InputError, match=f"{column}, row 2: .* never taken as active"):
        rank(waiting)
    assert rank(waiting, words={"dead": cell}).table.candidate.iloc[-1] == "b"


@pytest.mark.parametrize(
    ("column", "cell", "setting"),
    [("status", "lost", "words"), ("abo", "B", "roles.blood_group"), ("id", "a", None)],
)
def test_an_error_gives_its_file_column_row_and_setting(
    rank, waiting, tmp_path, column, cell, setting
):
    waiting.loc[2, column] = cell
    waiting.to_csv(file := tmp_path / "list.csv", index=False)
    with pytest.raises(InputError) as raised:
        rank(file)
    error = raised.value
    assert (error.file, error.column, error.row) == (str(file), column, 4)
    assert (error.setting and error.setting.key) == setting


def test_a_blank_among_the_active_is_not_active(rank, waiting):
    found = rank(waiting.assign(status=[None] + ["active"] * 6))
    assert found.chosen == {"young": "b"} and "a could not be ranked, and might" in str(found)
    assert rank(waiting.assign(status=[None] * 6 + ["on hold"])).chosen == {"young": "a"}


def test_another_persons_death_or_an_earlier_transplant_excludes_nobody(rank, waiting):
    waiting = waiting.assign(donor_type="deceased", previous_transplant="yes", father="dead")
    waiting = waiting.assign(transplanted_before="yes", living_tx="no", consent="expired")
    waiting = waiting.assign(State="TX", status_date="2025-01-20", tx_status="not transplanted")
    waiting = waiting.assign(listing_date="2024-06-20", transplant_date=["2019-01-15"] + [None] * 6)
    found = rank(waiting.assign(notes=["Wife died in May"] + [""] * 6))
    assert found.chosen == {"young": "a"} and "excluded" not in set(found.table.decision)
    assert 'For a, consent says "expired"; notes says "Wife died in May"' in str(found)
    waiting.loc[0, "transplant_date"] = "2024-09-15"
    assert rank(waiting).chosen == {"young": "b"}
    assert rank(waiting, ignore="transplant_date").chosen == {"young": "a"}


def test_the_columns_that_were_not_used_are_named(equation, donors, waiting):
    waiting = waiting.assign(**{"Unacceptable HLA": "B7", "inr": 1.2, "max_donor_age": 90})
    found = match(equation[0], donors.assign(hiv="positive"), waiting.assign(status="active"))
    for text in (str(found), unescape(found.to_html())):
        assert 'columns of the waiting list: "Unacceptable HLA", "inr".' in text
        assert 'columns of the donor file: "hiv".' in text


@pytest.mark.parametrize("column", ["Hospital no", "NHS Number", "Patient No.", "hospital_id"])
def test_a_true_identifier_is_preferred_to_a_name(rank, waiting, column):
    waiting = waiting.rename(columns={"id": column})
    waiting.insert(0, "Name", "J Smith")
    waiting.insert(0, "Patient", "John")
    assert rank(waiting).chosen == {"young": "a"}


def test_but_not_the_hospitals_own(rank, waiting):
    waiting = waiting.rename(columns={"id": "Name"}).assign(hospital_id="RFH")
    assert rank(waiting).chosen == {"young": "a"}


def test_might_come_first_is_said_of_those_who_can_and_nobody_else(equation, donors, waiting):
    """By brute force: fill in each blank in every way, and see who is chosen."""
    answers, fillings = [], {"blood_group": ["O"], "meld": [55, 26]}
    for donor, harmed, urgent, blanks in (
        (0, "abd", "", {0: "blood_group", 2: "blood_group", 6: "blood_group"}),
        (0, "a", "", {0: "blood_group", 3: "blood_group", 5: "meld"}),
        (1, "ab", "", {0: "blood_group", 2: "blood_group"}),
        (1, "", "ef", {0: "blood_group", 1: "meld", 4: "blood_group"}),
    ):
        listed = waiting.assign(
            hcv=np.where(waiting.id.isin(list(harmed)), "yes", "no"),
            urgent=waiting.id.isin(list(urgent)),
        )
        for row, column in blanks.items():
            listed.loc[row, column] = None
        offer = partial(match, equation[0], donors[donor:][:1])
        said = offer(listed).table.set_index("candidate").might_come_first
        for row, column in blanks.items():
            mended = (listed.fillna({column: {row: value}}) for value in fillings[column])
            can = any(listed.id[row] in offer(own).chosen.values() for own in mended)
            assert said[listed.id[row]] == ("yes" if can else "no")
            answers.append(can)
    assert sum(answers) == 4 and len(answers) == 11


def marked(waiting, column, cell, others, row=0):
    waiting[column] = [cell if n == row else others for n in range(len(waiting))]
    return waiting


@pytest.mark.parametrize(
    ("column", "cell", "others", "decision"),
    [
        ("Status on 1 March", "Suspended", "Active", "excluded"),
        ("Category", "Inactive", "Active", "excluded"),
        ("Category", "Removed", "Active", "excluded"),
        ("UNOS status", "Status 7", "MELD 22", "excluded"),
        ("Suspended Y/N", "Y", "N", "excluded"),
        ("Active on list", "N", "Y", "excluded"),
        ("Status", "Temporarily suspended due to sepsis", "On list", "excluded"),
        ("Notes", "Died 3/2 in ITU", None, "excluded"),
        ("Name", "A Khan (deceased)", "Rip Jones-Hold", "excluded"),
        ("Date suspended", "2025-03-01", "n/a", "unresolved"),
        ("Comments", "On hold - dental work", "Hold warfarin", "unresolved"),
        ("MELD exception", "Yes", "No", "unresolved"),
    ],
)
def test_a_status_is_found_however_the_list_keeps_it(rank, waiting, column, cell, others, decision):
    found = rank(marked(waiting, column, cell, others))
    assert found.chosen == {"young": "b"}
    unranked = found.table[found.table.usual_place.isna()]
    assert (unranked.candidate.tolist(), unranked.decision.tolist()) == (["a"], [decision])


@pytest.mark.parametrize(
    ("column", "cell", "others"),
    [
        ("Super urgent (Y/N)", "Y", "N"),
        ("Medical urgency", "1A", None),
        ("Listing type", "Urgent", "Elective"),
        ("Pathway", "Super-urgent", "Elective"),
        ("OPTN status", "Status 1A", "MELD 25"),
    ],
)
def test_and_so_is_urgency(rank, waiting, column, cell, others):
    assert rank(marked(waiting, column, cell, others, row=6)).chosen == {"young": "g"}


def test_the_same_words_about_something_else_move_nobody(rank, waiting):
    marked(waiting, "Hepatitis B", "inactive", "active")
    marked(waiting, "Indication", "Failed transplanted liver", "PSC")
    marked(waiting, "Status at listing", "Super-urgent", "Elective", row=6)
    marked(waiting, "Genotype", "1a", "3", row=6)
    marked(waiting, "Admission", "emergency", "elective", row=6)
    marked(waiting, "Notes", "NT-proBNP 300", "Urgent CT booked")
    marked(waiting, "Remarks", "for super-urgent listing?", None, row=5)
    marked(waiting, "Date suspended", "2023-05-20", None)
    waiting = waiting.assign(status="Active", meld_exception="Y", match_meld=waiting.meld)
    found = rank(waiting)
    assert found.table.candidate.tolist() == list("abcdefg")
    assert 'For a, Date suspended says "2023-05-20".' in str(found)
    assert str(found).count("Alarm:") == 1 and "Alarm: f is not ranked as urgent" in str(found)


@pytest.mark.parametrize("cell", ["Hold removed", "Removed from hold", "Suspended, reactivated"])
def test_the_end_of_a_suspension_is_not_a_removal(rank, waiting, cell):
    with pytest.raises(InputError, match="never taken as active"):
        rank(marked(waiting, "status", cell, "active"))


def test_a_heading_among_the_rows_stops_the_offer(rank, waiting):
    waiting.loc[2] = None
    waiting.loc[2, "id"] = "Suspended patients"
    with pytest.raises(InputError, match='row 3: "Suspended patients" looks like a heading'):
        rank(waiting)


@pytest.mark.parametrize("column", ["MELD-Na", "MELD 3.0"])
def test_a_list_with_only_a_later_meld_is_placed_by_it(donors, waiting, column):
    waiting = waiting.rename(columns={"meld": column}).assign(exception_points=[0] * 6 + [27.5])
    found = match(
        Path(__file__).parents[1] / "fixtures/format-1/every-analysis", donors[1:], waiting
    )
    assert found.table.candidate.tolist() == list("abcgdef")


def test_a_list_past_the_limit_on_pairs_is_not_read_to_its_end(network, donors, tmp_path):
    (tmp_path / "list.csv").write_text("id,meld\n" + "a,20\n" * 3000 + "b," + "x" * 200_000)
    with pytest.raises(InputError, match=r"waiting list: .* limit is 1,000\. .*200,000 pairs"):
        match(network[0], donors.iloc[[0] * 200], tmp_path / "list.csv")


@pytest.mark.parametrize(
    ("column", "cell", "others", "state"),
    [
        ("Notes", "Tx 12/3/25", "awaiting OLT", "taken to be still waiting"),
        ("Comments", "OLT done", "Transplant work-up", "taken to be still waiting"),
        ("Remarks", "s/p LDLT", None, "taken to be still waiting"),
        ("Update", "had LTx in Leeds", "TX", "taken to be still waiting"),
        ("OLT", "Y", "N", "taken to be still waiting"),
        ("LT_date", "2025-03-12", None, "taken to be still waiting"),
        ("Notes", "upgraded to 1A", "HCV genotype 1a", "not ranked as urgent"),
        ("Notes", "SU", None, "not ranked as urgent"),
        ("HU granted", "yes", "no", "not ranked as urgent"),
    ],
)
def test_an_abbreviation_raises_an_alarm(rank, waiting, column, cell, others, state):
    said = str(rank(marked(waiting, column, cell, others)))
    assert said.count("Alarm:") == 1
    assert f'Alarm: a is {state}, but {column} says "{cell}"' in " ".join(said.split())


def test_no_alarm_is_dropped_for_being_one_of_many(rank, waiting):
    many = waiting.iloc[[0] * 25].assign(id=[f"p{n}" for n in range(25)], Notes="OLT done")
    assert any('p24 (Notes says "OLT done")' in alarm for alarm in rank(many).warnings)


@pytest.mark.parametrize(
    ("column", "cell", "others"),
    [
        *[(name, "Y", "N") for name in ("SU", "HU", "1A", "SU (Y/N)")],
        ("Status", "SU", "Active - inpatient"),
        ("Status", "Urgent, in ICU", "Active (at home)"),
    ],
)
def test_urgency_in_short_or_with_a_place(rank, waiting, column, cell, others):
    found = rank(marked(waiting, column, cell, others, row=6))
    assert found.table.candidate.tolist() == list("gabcdef")
    assert found.table.usual_place.notna().all()


@pytest.mark.parametrize(
    "cell", ["Active - on hold", "Active - Tx 3/2", "Inpatient", "Active - SU"]
)
def test_only_a_place_may_follow_active(rank, waiting, cell):
    with pytest.raises(InputError, match="never taken as active"):
        rank(marked(waiting, "status", cell, "active"))


def test_each_way_that_the_alarm_gives_keeps_a_candidate_for_a_second_transplant(rank, waiting):
    waiting = marked(waiting, "Transplant date", "2016-04-20", None)
    found = rank(waiting)
    assert found.chosen == {"young": "b"}
    assert '"listing_date"' in found.warnings[0]
    assert 'ignore = ["Transplant date"]' in found.warnings[0]
    for kept in (
        rank(waiting.assign(listing_date="2024-01-15")),
        rank(waiting, ignore=["Transplant date"]),
    ):
        assert kept.chosen == {"young": "a"} and "Alarm" not in str(kept)


def test_a_meld_of_40_plus_is_a_bound(rank, waiting):
    plus, bound = (rank(waiting.assign(meld=[*waiting.meld[:6], cell])) for cell in ("40+", "≥40"))
    assert plus.chosen == bound.chosen == {"young": "g"}
    assert plus.table.usual_place.tolist() == bound.table.usual_place.tolist()
