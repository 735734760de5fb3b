from functools import partial
from html import unescape

import numpy as np
import pandas as pd
import pytest

from graftwise import scores
from graftwise.api.match import match
from graftwise.errors import InputError


@pytest.fixture
def offer(network, donors):
    """The table for one donor, the young one unless another is given, by candidate."""

    def rank(waiting, donor=donors[1:], **options):
        table = match(network[0], donor, waiting, **options).table
        assert len(table) == len(waiting) and table.reason.str.endswith(".").all()
        return table.set_index("candidate")

    return rank


def having(table, *decisions):
    return "".join(table.index[table.decision.isin(decisions)])


def test_blood_groups(offer, donors, waiting):
    group_a = donors[1:].assign(**{"Blood group": "A+"})
    assert having(offer(waiting, group_a), "chosen", "reserve") == "bf"
    assert having(offer(waiting, group_a, abo="identical"), "chosen", "reserve") == "b"
    waiting.loc[[0, 1], "blood_group"] = None, "?"
    table = offer(waiting)
    assert (having(table, "unresolved"), having(table, "chosen")) == ("ab", "c")


def test_nobody_eligible_is_an_answer(network, donors, waiting):
    donors["Blood group"] = "AB", "X"
    found = match(network[0], donors, waiting.drop(index=5))
    assert found.chosen == {"old": None, "young": None}
    assert found.table.decision.tolist() == ["excluded"] * 6 + ["unresolved"] * 6
    for text in (str(found), unescape(found.to_html())):
        assert text.count("Nobody is eligible") == 1 and "might come first" not in text
        assert 'No ranking, because the donor\'s blood group "X" cannot be read.' in text
    donors["Blood group"], waiting["blood_group"] = (None, "O"), None
    text = str(match(network[0], donors, waiting))
    assert "Donor old: No ranking, because the donor's blood group is blank." in text
    assert "Donor young: Nobody can be chosen until the data of 7 candidates are mended." in text


def test_nobody_gets_two_organs(network, donors, waiting):
    many = pd.concat([donors[1:]] * 4).assign(id=list("wxyz"))
    found = match(network[0], many, waiting[1:4])
    assert found.chosen == {"w": "b", "x": "c", "y": "d", "z": None}
    with pytest.raises(InputError, match='rows 1 and 8 both have id "a"'):
        match(network[0], donors, pd.concat([waiting, waiting[:1]]))


def test_the_urgent_come_first_however_many_and_are_never_passed_over(offer, donors, waiting):
    waiting.loc[0, "meld"] = 8
    waiting["urgent"] = ["yes", "", "", "", "", "", "no"]
    assert having(offer(waiting, donors[:1]), "chosen") == "a"
    waiting.loc[0, "meld"] = None
    assert having(offer(waiting, donors[:1]), "chosen") == "a"
    table = offer(waiting.assign(urgent=1), shortlist=2)
    assert "".join(table.index) == "bcdefga" and table["rank"].notna().all()


@pytest.mark.parametrize(
    ("column", "no", "yes"),
    [("Status", "Active", "on hold"), ("inactive", 0, 1), ("active", "Y", "N")],
)
def test_inactive(offer, waiting, column, no, yes):
    table = offer(waiting.assign(**{column: [yes] + [no] * 6}))
    assert table.reason["a"] == f'Excluded: inactive on the list ({column} is "{yes}").'


def test_a_status_code_is_never_guessed(offer, waiting):
    waiting["code"] = [7, 2, 2, 2, 2, 2, 1]
    with pytest.raises(InputError, match='code, row 1: "7" could mean'):
        offer(waiting, roles={"status": "code"})
    table = offer(
        waiting, roles={"status": "code"}, words={"urgent": 1, "inactive": 7, "routine": 2}
    )
    assert (having(table, "chosen"), having(table, "excluded")) == ("g", "a")


def test_limits_on_donors(offer, donors, waiting):
    donor = donors[1:].assign(dcd="yes", weight_kg=None)
    waiting["Max donor age"] = [24, 25, None, None, None, None, "young"]
    waiting["accepts_dcd"] = ["yes", "yes", "no", None, "yes", "yes", "yes"]
    waiting["lightest"] = [None, 50] + [None] * 5
    waiting["max_cold_ischaemia_h"] = [None] * 4 + [6, 7, None]
    table = offer(waiting, donor, limits={"min": {"lightest": "weight_kg"}})
    assert having(table, "excluded") == "ace"
    assert table.check[table.check != ""].to_dict() == {
        "b": "lightest could not be checked",
        "g": "Max donor age could not be checked",
    }
    with pytest.raises(InputError, match=r'"accepts_dcd" .* which the donor file lacks'):
        offer(waiting)
    assert having(offer(waiting, limits={"ignore": "accepts_dcd"}), "excluded") == "ae"


def test_the_allocation_score(offer, waiting):
    waiting["exception_points"] = [3, None, None, 0, None, 35, "high"]
    waiting.loc[[1, 2], "age"] = 11, 3
    waiting.loc[2, "PELD"] = -4
    waiting.loc[3, "meld"] = 99
    table = offer(waiting)
    assert table.allocation_score.dropna().to_dict() == {"f": 35, "a": 30, "e": 26, "c": -4}
    assert sorted(having(table, "unresolved")) == list("bdg")
    assert "under age 12" in table.reason["b"] and table.meld[["b", "c"]].isna().all()


def test_ties_go_to_the_longest_wait_then_the_identifier(offer, waiting):
    waiting = waiting.assign(meld=20, hcv="no", waiting_days=[1, 5, 5, None, 9, 1, 1])[::-1]
    assert "".join(offer(waiting).sort_values("usual_place").index) == "ebcafgd"
    listed = [f"2020-01-{day}" for day in range(20, 13, -1)]
    dated = waiting.drop(columns="waiting_days").assign(listing_date=listed)
    assert offer(dated).usual_place.idxmin() == "a"


def test_meld_from_the_laboratory_and_never_under_twelve(offer, waiting):
    labs = {"bilirubin_umol_l": 54, "inr": 2.0, "creatinine_umol_l": 170, "dialysis": "no"}
    waiting = waiting.assign(**labs).assign(age=[50, 11.9, 12, "8 months", 50, 50, None])
    waiting["meld"] = [None] * 5 + [31, None]
    waiting.loc[4, "inr"] = None
    table = offer(waiting)
    assert table.meld.dropna().to_dict() == {"f": 31, "a": 25, "c": 25, "g": 25}
    assert "inr is missing" in table.reason["e"] and "age is unknown" in table.check["g"]


def test_a_computed_meld_reaches_the_model(equation, donors, waiting):
    labs = {"bilirubin_umol_l": 54, "inr": 2.0, "creatinine_umol_l": 170, "dialysis": "no"}
    computed = match(equation[0], donors, waiting.drop(columns="meld").assign(**labs)).table
    given = match(equation[0], donors, waiting.assign(meld=25)).table
    assert computed.survival.tolist() == given.survival.tolist()


def test_an_indication_may_be_a_disease_or_a_degree_of_urgency(offer, waiting):
    assert having(offer(waiting.assign(indication="cirrhosis")), "chosen") == "a"
    assert having(offer(waiting.assign(indication=["elective"] * 6 + ["Urgent"])), "chosen") == "g"


def test_size_is_flagged_and_each_side_keeps_its_own_columns(offer, donors, waiting):
    graft = {"cause_of_death": "cva", "dcd": "no", "split": "no", "share": "local", "race": "white"}
    donor = donors[1:].assign(height_cm=150, weight_kg=45, **graft)
    table = offer(waiting.assign(height_cm=185, weight_kg=[100] + [55] * 6), donor)
    assert (table.decision["a"], table.check["a"]) == (
        "chosen",
        "size mismatch: the graft is small",
    )
    assert table.bsa_ratio["b"] == pytest.approx(np.sqrt(150 * 45 / 185 / 55), abs=1e-4)
    dri = scores.dri(donor_age=25, height_cm=150, cold_ischaemia_h=7, **graft)
    assert table.dri.tolist() == pytest.approx([dri] * 7, abs=1e-4)


def test_files_that_cannot_be_ranked(equation, donors, waiting):
    rank = partial(match, equation[0])
    for given, listed, options, message in (
        (donors, waiting.drop(columns="blood_group"), {}, "no blood group in the waiting list"),
        (donors, waiting.drop(columns="meld"), {}, "no MELD and no allocation score"),
        (donors.assign(age=50), waiting, {}, "could each be"),
        (donors.rename(columns={"Age": "age"}), waiting.drop(columns="age"), {}, 'needs "age" in'),
        (donors, waiting.assign(cold_ischaemia_h=5), {}, "Both files have"),
        (donors.assign(creatinine="88 µmol/L"), waiting, {}, "donor file: .* is given in"),
        (donors, waiting, {"survival_margin": 0.03}, "survival_margin cannot be"),
        (donors, waiting, {"roles": {"urgent": "hu"}}, 'no column "hu"'),
        (pd.concat([donors] * 101), waiting, {}, "too many"),
    ):
        with pytest.raises(InputError, match=message):
            rank(given, listed, **options)
    converted = rank(donors.assign(creatinine=88.4), waiting, units={"donor_creatinine": "µmol/L"})
    pd.testing.assert_frame_equal(converted.table, rank(donors, waiting).table)


def test_other_names_codes_and_a_mapping(equation, donors, waiting):
    rank = partial(match, equation[0])
    expected = rank(donors, waiting).table
    given = donors.drop(columns="creatinine").assign(**{"Donor creatinine (µmol/L)": 88.4})
    listed = waiting.drop(columns=["age", "hcv"]).assign(HCV=1 + (waiting.hcv == "yes"), AGE=50)
    with pytest.raises(InputError) as stopped:
        rank(given, listed)
    assert [own.column for own in stopped.value.questions] == ["donor_creatinine", "hcv"]
    mapping = {"columns": {"cold_ischaemia_h": {"from": "minutes / 60"}}}
    for question in stopped.value.questions:
        question.answers[0].write_to(mapping)
    given = given.drop(columns="cold_ischaemia_h").assign(minutes=420)
    found = rank(given, listed, mapping=mapping)
    pd.testing.assert_frame_equal(found.table, expected)
    assert not any("minutes" in line or "HCV" in line for line in found.warnings)


def test_one_files_value_cannot_stand_for_every_pair(fit, pairs, donors, waiting):
    frame = pairs("interaction", 300)
    frame = frame.assign(d_meld=frame.donor_age * frame.meld, hla_match=frame.index % 5)
    run, _ = fit(frame, "logistic")
    waiting["hla_match"] = 3
    stale = match(run, donors[:1], waiting.assign(d_meld=300)).table
    pd.testing.assert_frame_equal(stale, match(run, donors[:1], waiting).table)
    assert stale.survival.notna().all()
    with pytest.raises(InputError, match="depends on both donor and recipient"):
        match(run, donors, waiting)


def test_a_lists_own_codes_leave_its_yes_no_columns_alone(offer, waiting):
    words = {"urgent": 1, "routine": 2}
    waiting = waiting.assign(inactive=[1, 0, 0, 0, 0, 0, 0], active=1)
    for column in ("status", "urgency"):
        table = offer(waiting.assign(**{column: [2] * 6 + [1]}), words=words)
        assert (having(table, "chosen"), having(table, "excluded")) == ("g", "a")
        assert "".join(table.index[table.urgent == "yes"]) == "g"
    with pytest.raises(InputError, match="could be a yes or no, or the code"):
        offer(waiting.assign(status="Active"), words=words)


def test_a_date_of_birth_stands_in_for_a_blank_age(offer, waiting):
    born = f"{pd.Timestamp.today().year - 3}-01-20"
    waiting = waiting.assign(age=[None] + [50] * 6, date_of_birth=[born] + [None] * 6)
    table = offer(waiting)
    assert "under age 12" in table.reason["a"] and having(table, "unresolved") == "a"


def test_two_columns_of_blood_groups_must_agree(offer, waiting):
    waiting["abo"] = ["O+", None, "0", "B", "O", "AB", "O"]
    assert having(offer(waiting), "chosen") == "a"
    waiting.loc[3, "abo"] = "O"
    with pytest.raises(InputError, match=r"row 4: .* different blood groups"):
        offer(waiting)


def test_donors_in_two_units_are_asked_about(equation, donors, waiting):
    rank, true = partial(match, equation[0]), np.linspace(0.6, 1.5, 10)
    clean = pd.concat([donors] * 5).assign(id=list("klmnopqrst"), creatinine=true)
    mixed, mapping = clean.assign(creatinine=true * np.resize([1, 1, 88.4], 10)), {}
    with pytest.raises(InputError, match="mix two units") as stopped:
        rank(mixed, waiting)
    stopped.value.questions[0].answers[0].write_to(mapping)
    found = rank(mixed, waiting, mapping=mapping).table
    pd.testing.assert_frame_equal(found, rank(clean, waiting).table)
