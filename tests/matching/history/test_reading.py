from dataclasses import fields
from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from graftwise import Simulation
from graftwise.errors import InputError
from graftwise.matching.history import records as r
from graftwise.matching.history.read import read_history
from graftwise.matching.history.settings import TABLES, SimulationSettings
from graftwise.study.simulated.registry import invented_registry

INF = np.inf


@pytest.fixture(scope="module")
def registry():
    return invented_registry(400, seed=3)


def from_frames(tables, **more):
    settings = SimulationSettings(**{name: name for name in tables}, **more)
    return read_history(settings, frames=tables)


def assert_same(one, other, extra=True):
    for table in TABLES:
        a, b = getattr(one, table), getattr(other, table)
        for field in fields(a)[1:]:
            assert_array_equal(getattr(a, field.name), getattr(b, field.name), field.name)
        if extra:
            pd.testing.assert_frame_equal(a.extra, b.extra)


def test_a_small_history_is_what_its_files_say(read):
    history = read()
    listings, updates, transplants = history.listings, history.updates, history.transplants
    assert (history.first_day, history.end, history.closed) == (date(2020, 1, 15), 165, 165)
    assert listings.id.tolist() == ["L1", "L4", "L2", "L3", "L5"]
    assert listings.listed.tolist() == [-56, 89, 5, 30, 61]
    assert listings.exit.tolist() == [0, 99, 70, 124, 165]
    assert listings.reason.tolist() == [r.TRANSPLANTED] * 2 + [r.DIED, r.TOO_SICK, r.WAITING]
    assert listings.death.tolist() == [INF, INF, 70, 154, INF]
    assert listings.retransplant.tolist() == [False, True, False, False, False]
    assert [r.BLOOD_GROUPS[g] for g in listings.blood_group] == ["A", "A", "O", "B", "AB"]
    assert history.previous.tolist() == [-1, 0, -1, -1, -1]
    assert updates.status.tolist() == [0, 0, r.URGENT, 0, r.INACTIVE, 0, 0]
    # 6.43 + 3.78 ln 3.5 + 9.57 ln 1.2 + 11.2 ln 1.5 is 17.45, and with bilirubin 8.5 it is 20.8.
    assert updates.meld[:2].tolist() == [17, 21]
    assert updates.extra["ascites"].tolist()[:2] == ["slight", "slight"]
    assert history.update_ends.tolist() == [-18, 0, 99, 35, 70, 124, 165]
    # The patient's death after a second graft is also the end of the first one's follow-up.
    assert transplants.death.tolist() == transplants.last_seen.tolist() == [464, 464]
    assert transplants.graft_loss.tolist() == [89, INF]
    assert history.has("meld_3") and history.has("donor_age") and not history.has("cancer")
    assert history.notes == ()


def test_the_scores_are_those_that_the_registry_worked_out_for_itself(registry):
    history, world = registry.history(), registry.world
    number = np.array([int(name[5:10]) - 1 for name in history.listings.id])
    again = np.array([name.endswith("R") for name in history.listings.id])
    own = np.where(again, registry.done.follows[number], number)[history.updates.listing]
    visits = world.courses.visit_at(own, history.updates.time - registry.done.listed[own])
    for name in ("meld", "meld_na", "meld_3", "exception", "sodium"):
        assert_array_equal(getattr(history.updates, name), world.courses.visits[name][visits])


def test_the_order_of_rows_changes_nothing(registry):
    tables = dict(registry.tables)
    twice = tables["updates"].iloc[::7].assign(inr=2.5, status="active")
    tables["updates"] = pd.concat([tables["updates"], twice], ignore_index=True)
    tables["updates"]["ascites"] = np.resize(["none", "some", "much", None], len(tables["updates"]))
    shuffled = {name: table.sample(frac=1, random_state=1) for name, table in tables.items()}
    assert_same(from_frames(tables), from_frames(shuffled))


def test_files_of_other_formats_names_words_and_units_give_the_same(registry, tmp_path):
    path = registry.write(tmp_path)
    clean = Simulation(path).check()
    assert clean.simulated
    listings, updates, donors, transplants = (t.copy() for t in registry.tables.values())
    listings["exit_reason"] = listings["exit_reason"].replace({"too sick": 13, "died": "Dead"})
    listings["height_cm"] /= 100
    listings = listings.rename(columns={"listed": "Seit", "height_cm": "Recipient height (m)"})
    listings.to_excel(tmp_path / "l.xlsx", index=False)
    updates["Creatinine"] = updates.pop("creatinine_mg_dl") * 88.4
    updates["Total bilirubin (µmol/L)"] = updates.pop("bilirubin_mg_dl") * 17.1
    updates["status"] = updates["status"].replace({"active": "T", "inactive": "NT", "urgent": "HU"})
    updates.to_csv(tmp_path / "u.csv", sep=";", decimal=",", date_format="%d.%m.%Y", index=False)
    donors.rename(columns={"age": "Donor age", "blood_group": "ABO"}).to_parquet(
        tmp_path / "d.parquet"
    )
    changed = {"listings": "l.xlsx", "updates": "u.csv", "donors": "d.parquet"}
    changed |= {"columns": {"listings": {"listed": "Seit"}}, "words": {"too_sick": [13]}}
    other = read_history(SimulationSettings(**registry.settings(**changed)), tmp_path)
    assert_same(clean, other, extra=False)
    assert len(transplants) == len(other.transplants)
    assert any("Creatinine has no stated unit, and was read as µmol/L" in n for n in other.notes)


def test_a_unit_in_doubt_is_asked_about_and_a_wrong_one_is_caught(registry):
    def with_updates(units=None, **columns):
        updates = registry.tables["updates"].drop(columns="bilirubin_mg_dl").assign(**columns)
        return from_frames(registry.tables | {"updates": updates}, units=units or {})

    real = registry.tables["updates"]["bilirubin_mg_dl"]
    doubtful = np.resize(np.arange(5.0, 25), len(real))
    with pytest.raises(
        InputError, match=r"unit of bilirubin \(median 14\) is not clear.*\[units\]"
    ):
        with_updates(bilirubin=doubtful)
    answered = with_updates({"bilirubin": "umol/l"}, bilirubin=doubtful)
    assert_allclose(answered.updates.bilirubin.max(), 24 / 17.1)
    with pytest.raises(InputError, match="looks like µmol/L, not mg/dL"):
        with_updates(bilirubin_mg_dl=real * 17.1)
    with pytest.raises(InputError, match="both µmol/L and mg/dL"):
        with_updates({"bilirubin": "umol/l"}, bilirubin_mg_dl=real)
    with pytest.raises(InputError, match='"bilirubn", which is not a column'):
        with_updates({"bilirubn": "umol/l"}, bilirubin=real)
    creatinine = registry.tables["updates"]["creatinine_mg_dl"]
    with pytest.raises(InputError, match="values look like µmol/L"):
        with_updates(creatinine_mg_dl=creatinine * np.resize([1, 1, 1, 88.4], len(real)))


def test_a_given_meld_serves_and_sodium_gives_meld_na(read):
    rows = ["L1,2019-11-20,20.4,128", "L2,2020-01-20,47,140", "L3,2020-02-14,10,125"]
    rows += ["L4,2020-04-13,30,137", "L5,2020-03-16,15,137", "L5,2020-03-26,,130"]
    history = read(updates="\n".join(["listing_id,date,meld,sodium", *rows]))
    assert history.updates.meld.tolist() == [20, 30, 40, 10, 15, 15]
    assert history.updates.meld_na.tolist() == [26, 30, 40, 10, 15, 21]
    assert not history.has("meld_3") and "bilirubin" in history.absent["meld_3"]


def test_no_value_is_known_before_its_date(read):
    history = read(updates=("L3,2020-02-14", "L3,2020-02-24"))
    first = history.first_update[3]
    assert history.updates.time[first : first + 2].tolist() == [30, 40]
    assert history.updates.meld[first] == 6 < history.updates.meld[first + 1]
    assert history.updates.measured[first : first + 2].tolist() == [False, True]
    at = history.update_at(np.full(4, 3), np.array([0, 39.5, 40, 999]))
    assert (at - first).tolist() == [0, 0, 1, 1]


def test_the_last_update_of_a_day_stands(read):
    later = "L2,2020-02-19 08:00,urgent,,,,,,,\nL2,2020-02-19 17:30,inactive"
    assert_same(read(updates=("L2,2020-02-19,inactive", later)), read())


def test_a_few_blanks_are_filled_and_counted_and_many_make_a_column_absent(registry):
    listings, updates = registry.tables["listings"].copy(), registry.tables["updates"].copy()
    listings.loc[:4, "age"], listings.loc[:2, "blood_group"] = np.nan, None
    updates.loc[updates["listing_id"].isin(listings["listing_id"][::2]), "sodium_mmol_l"] = np.nan
    updates.loc[9, "inr"] = 999
    history = from_frames(registry.tables | {"listings": listings, "updates": updates})
    notes = " ".join(history.notes)
    assert "for 5 rows, age is blank" in notes and "for 3 rows, the blood group is blank" in notes
    assert "inr is unreadable or impossible, and was left blank (see row 10)" in notes
    assert not np.isnan(history.listings.age).any() and history.updates.inr.max() < 10
    assert history.has("meld") and not history.has("meld_na") and not history.has("meld_3")
    assert np.isnan(history.updates.sodium).all()
    assert "sodium is missing" in history.absent["meld_na"]


@pytest.mark.parametrize(
    "updates", [None, "listing_id,date,status,meld\n", "listing_id,date\nL1,2019-12-20\n"]
)
def test_updates_may_be_absent_or_hold_no_values(read, updates):
    history = read(updates=updates)
    assert not history.has("meld") and not history.updates.measured.any()
    assert_array_equal(history.updates.time[history.first_update[:-1]], history.listings.listed)
    assert (history.updates.status == r.ACTIVE).all()


def test_without_updates_the_listings_may_give_meld(read):
    history = read(updates=None, listings=(",age,", ",meld,"))
    assert history.updates.meld.tolist() == [40] * 5 and not history.has("age")


def test_a_diagnosis_gives_cancer_unless_it_denies_it(registry):
    said = ["HCC", "Alcohol, no HCC", "non-HCC cirrhosis", "HCV with hepatocellular carcinoma"]
    listings = registry.tables["listings"].drop(columns="cancer")
    listings["diagnosis"] = np.resize(said, len(listings))
    own = from_frames(registry.tables | {"listings": listings}).listings
    assert set(own.extra["diagnosis"][own.cancer == 1]) == {said[0], said[3]}
    assert set(own.extra["diagnosis"][own.cancer == 0]) == {said[1], said[2]}


def test_a_split_liver_has_two_grafts(read):
    history = read(
        listings=(",,still waiting", ",2020-04-24,transplanted"),
        transplants="listing_id,donor_id,last_seen,death_date,split\nL1,D1,2020-04-23,,\n"
        "L4,D2,2021-04-23,,yes\nL5,D2,2021-04-23,,yes\n",
    )
    assert history.donors.grafts.tolist() == [1, 2, 1]
    assert_array_equal(history.transplants.time, history.donors.time[history.transplants.donor])


def test_an_inactive_recipient_is_active_on_the_day(read):
    history = read(updates=("L1,2019-12-28,,", "L1,2019-12-28,inactive,"))
    assert history.updates.time[:3].tolist() == [-56, -18, 0]
    assert history.updates.status[:3].tolist() == [r.ACTIVE, r.INACTIVE, r.ACTIVE]


def test_taking_patients_keeps_each_one_whole(read):
    history = read()
    taken = history.take(np.array([2, 0, 0]))
    assert taken.listings.id.tolist() == ["L3", "L1", "L4", "L1", "L4"]
    assert taken.listings.patient.tolist() == [0, 1, 1, 2, 2]
    assert taken.listings.origin.tolist() == [3, 0, 1, 0, 1]
    assert taken.updates.listing.tolist() == [0, 1, 1, 2, 3, 3, 4]
    assert taken.updates.bilirubin.tolist() == [6.5, 3.5, 8.5, 20.5, 3.5, 8.5, 20.5]
    assert taken.transplants.listing.tolist() == [1, 2, 3, 4]
    assert taken.transplants.donor.tolist() == [0, 1, 0, 1]
    assert_same(history.take(np.arange(4)), history)


def test_stanfords_list_is_read_with_its_ties(jasa):
    history = from_frames(jasa)
    listings, transplants = history.listings, history.transplants
    assert (len(listings), len(transplants), len(history.offered)) == (103, 69, 69)
    assert (listings.reason == r.DIED).sum() == 30 and np.isfinite(transplants.death).sum() == 45
    assert (listings.exit == listings.listed).sum() == 3
    assert (transplants.death == transplants.time).sum() == 1
    assert not any(map(history.has, ("blood_group", "female", "meld", "donor_age")))


def test_one_mistyped_year_does_not_keep_everyone_waiting(registry):
    listings, donors = registry.tables["listings"].copy(), registry.tables["donors"].copy()
    late = (listings["exit_reason"] == "recovered") & listings["death_date"].isna()
    listings.loc[late.idxmax(), "exit_date"] = pd.Timestamp("2025-03-01")
    unused = ~donors["donor_id"].isin(registry.tables["transplants"]["donor_id"])
    donors.loc[unused.idxmax(), "date"] = pd.Timestamp("2024-03-01")
    history = from_frames(registry.tables | {"listings": listings, "donors": donors})
    assert history.end <= history.closed <= registry.end
    assert history.listings.exit[history.listings.reason == r.WAITING].max() == history.closed
    assert any("nothing more is recorded until 2024-03-01" in note for note in history.notes)


def test_a_word_for_a_blank_is_a_blank_unless_it_has_a_meaning(read):
    more = "L3,2020-02-20,n/a,,,,n/a,,,\nL3,2020-02-21,ND,,,,none,,,\nL4,"
    history = read(updates=("L4,", more), words={"inactive": ["ND"]})
    own = history.updates.listing == 3
    assert history.updates.dialysis[own].tolist() == [1, 1, 0]
    assert history.updates.status[own].tolist() == [r.ACTIVE, r.ACTIVE, r.INACTIVE]


def test_what_lies_outside_the_replay_is_counted(read):
    history = read(start="2020-01-18", end="2020-04-30")
    said = " ".join(history.notes)
    assert "for 1 row, the wait ended before the replay starts, and is left out" in said
    assert "for 1 row, the wait ended after the replay does, so its exit is not counted" in said
    assert "for 3 rows, the wait began after the replay ends" in " ".join(
        read(end="2020-02-01").notes
    )
