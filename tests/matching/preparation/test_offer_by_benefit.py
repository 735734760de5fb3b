"""`match` with a simulation's model of benefit, and its other built-in policies."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from graftwise.api.match import match
from graftwise.errors import InputError
from graftwise.matching.benefit.design import BenefitDesign
from graftwise.matching.benefit.model import FILE, load_benefit
from graftwise.matching.policies.decisions import Criteria
from graftwise.matching.policies.ordering import benefit
from graftwise.matching.policies.shortlist import Forecast, Gains, Shortlist

DONOR = pd.DataFrame({"id": ["D"], "blood_group": "O", "age": 50, "dcd": "no"})


@pytest.fixture(scope="module")
def run(history, tmp_path_factory):
    """Constant hazards, so that every area has a closed form: see `hazards`."""
    model = BenefitDesign(history).model((5, 1), refits=2)

    def fit(form, slopes, rate):
        beta = [
            slopes.get(t.column, 0) * t.unit * (not (t.donor or t.filled_by)) for t in form.terms
        ]
        origin = sum(b * t.usual for b, t in zip(beta, form.terms, strict=True))
        return {"coefficients": beta, "baseline": [np.log(rate) + origin] * len(form.cuts)}

    def both(shift):
        return {
            "waiting": fit(model.waiting, {"meld": 0.15 + shift}, 0.03),
            "graft": fit(model.graft, {"age": 0.06}, 0.004),
        }

    fits = {"fit": both(0), "refits": [both(own) for own in np.linspace(-0.02, 0.02, 20)]}
    folder = tmp_path_factory.mktemp("simulation")
    (folder / FILE).write_text(model.checked(model.model_dump() | fits, "").to_json())
    return folder


def hazards(meld, age):
    return 0.03 * np.exp(0.15 * (meld - 6)), 0.004 * np.exp(0.06 * age)


def people(**columns):
    """The sicker is old, and so gains less than the other."""
    usual = {"id": ["old", "young"], "blood_group": "O", "meld": [24, 22], "age": [68, 35]}
    rest = {"sex": "male", "cancer": "no", "sodium": 135, "albumin": 3.0, "waiting_days": [5, 90]}
    return pd.DataFrame(usual | rest | columns)


def test_the_years_are_the_areas_and_the_greater_gain_goes_first(run, tmp_path):
    found = match(run, DONOR, people(), policy="benefit")
    table = found.table.set_index("candidate")
    assert table.decision.to_dict() == {"young": "chosen", "old": "passed over"}
    for name, own in {"old": (24, 68), "young": (22, 35)}.items():
        for years in (5, 1):
            without, grafted = (-np.expm1(-h * years) / h for h in hazards(*own))
            columns = [f"{n}_{years}y" for n in ("years_without", "years_with", "benefit")]
            wanted = [without, grafted, grafted - without]
            assert table.loc[name, columns].tolist() == pytest.approx(wanted, abs=1e-3)
    assert (table.benefit_5y_low < table.benefit_5y).all()
    gain = f"{table.benefit_5y.young:.1f}"
    assert f"young is expected to gain {gain} years" in table.reason.old
    assert "20 of 20 refits agree" in table.reason.old
    for text in (repr(found), found.to_html()):
        assert "Sickest first would choose old" in text and "simulated" in text
        assert f"{table.years_with_1y.young:.2f}" in text
    saved = pd.read_csv(found.save(tmp_path / "offer") / "offer.csv")
    assert saved.benefit_1y.tolist() == table.benefit_1y.tolist()
    assert found.to_dict()["donors"][0]["years"]["young"]["rows"][1][1][2][0] == gain
    assert match(run, DONOR, people()).chosen == found.chosen


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"status": ["urgent", "active"]}, "never passed over"),
        ({"exception_points": [28, None], "meld": [12, 22]}, "an exception secures"),
        ({"exception_points": [20, None]}, "an exception secures"),
        ({"allocation_score": [28, 22], "meld": [12, 22]}, "an exception secures"),
        ({"sodium": [None, 135]}, "sodium is blank"),
        ({"sodium": [1350, 135]}, "not plausible"),
        ({"sodium": ["<125", 135]}, "is a bound"),
        ({"sex": ["?", "male"]}, "sex"),
        ({"age": [90, 35]}, "outside the registry's range"),
        ({"sodium": [135, None]}, "first in the usual order"),
    ],
)
def test_who_keeps_their_place(run, columns, words):
    first = match(run, DONOR, people(**columns), policy="benefit").table.iloc[0]
    assert first.candidate == "old" and words in first.reason + first.prediction_note


def test_a_blank_gives_a_range_and_no_estimate(run):
    table = match(run, DONOR, people(age=[None, 35])).table
    whole = match(run, DONOR, people()).table.set_index("candidate").benefit_5y.old
    assert (
        np.isnan(table.benefit_5y[0]) and table.benefit_5y_low[0] < whole < table.benefit_5y_high[0]
    )
    found = match(run, DONOR.assign(age=None), people())
    assert found.chosen == {"D": "old"} and "the donor's age is blank" in " ".join(found.warnings)


def test_blood_groups_come_before_benefit(run):
    found = match(run, DONOR.assign(blood_group="A"), people(blood_group=["A", "O"]))
    assert found.table.decision.tolist() == ["chosen", "excluded"] and found.chosen == {"D": "old"}


def test_a_close_call_stays_with_the_sicker(run):
    def gain(meld, age):
        without, grafted = (-np.expm1(-5 * h) / h for h in hazards(meld, age))
        return grafted - without

    age = next(a for a in np.arange(50, 70, 0.1) if gain(20, 35) - gain(26, a) > 0.03)
    table = match(run, DONOR, people(meld=[26, 20], age=[age, 35])).table
    assert table.candidate[0] == "old" and table.benefit_5y[0] < table.benefit_5y[1]
    assert "short of the 90% needed" in table.reason[0]


def test_harm_is_an_alarm(run):
    assert "harm" not in repr(match(run, DONOR, people()))
    found = match(run, DONOR, people(meld=[10, 9], age=[68, 68]))
    assert "This liver is expected to harm old" in repr(found)
    assert "This liver is expected to harm old" in found.to_html()
    assert found.table.reason.str.endswith("expected to harm them.").all()


def test_other_names_and_units_give_the_same_years(run):
    model = load_benefit(run)
    assert {"albumin", "cancer"} <= {*model.candidate_columns}
    other = people().drop(columns=["albumin", "cancer"]).rename(columns={"sex": "Gender"})
    other = other.assign(**{"Albumin (g/L)": 30, "diagnosis": "cirrhosis"})
    donor = DONOR.drop(columns="dcd").assign(donor_type="DBD")
    pd.testing.assert_series_equal(
        match(run, donor, other).table.benefit_5y, match(run, DONOR, people()).table.benefit_5y
    )


def test_the_other_built_in_policies(run):
    waiting = people(meld_na=[24, 27], meld_3=[25, 23])
    wanted = {"MELD": "old", "MELD-Na": "young", "MELD 3.0": "old", "waiting-time": "young"}
    assert {p: match(run, DONOR, waiting, policy=p).chosen["D"] for p in wanted} == wanted
    excepted = waiting.assign(exception_points=[29, None])
    assert match(run, DONOR, excepted, policy="meld_na").chosen == {"D": "old"}
    assert "change nothing" in match(run, DONOR, waiting, policy="meld").to_html()


@pytest.mark.parametrize(
    ("options", "dropped", "message"),
    [
        ({"policy": "benfit"}, [], 'Did you mean "benefit"'),
        ({"policy": "lottery"}, [], "not a policy for an offer"),
        ({"policy": "paper"}, [], "needs a study of graft survival"),
        ({"guard": False}, [], "needs a study of graft survival"),
        ({"policy": "guarded", "guard": False}, [], "guard is false"),
        ({"policy": "meld_3"}, [], "no MELD 3.0"),
        ({"policy": "waiting_time"}, ["waiting_days"], "no waiting time"),
        ({}, ["sodium"], 'needs "sodium" in the waiting list'),
    ],
)
def test_what_is_refused(run, options, dropped, message):
    with pytest.raises(InputError, match=message):
        match(run, DONOR, people().drop(columns=dropped), **options)


def test_a_study_has_no_model_of_benefit(tmp_path):
    with pytest.raises(InputError, match="no model of transplant benefit"):
        match(tmp_path, DONOR, people(), policy="benefit")


def test_of_all_orders_that_the_refits_allow_it_takes_the_one_that_promotes_most():
    rng, moved = np.random.default_rng(0), 0
    for _ in range(200):
        years = rng.uniform(1, 3, (5, 1)) + rng.normal(0, 0.2, (5, 11))
        sound, excepted = rng.random(5) < 0.9, rng.random(5) < 0.1
        urgent = np.arange(5) < rng.integers(-3, 2)
        free = sound & ~excepted & ~urgent
        allowed = {
            (j, i)
            for j in range(5)
            for i in range(j)
            if free[i : j + 1].all()
            and years[j, 0] - years[i, 0] >= 0.01
            and (years[j, 1:] > years[i, 1:]).sum() >= 9
        }
        best = max(
            order
            for order in permutations(range(5))
            if {(j, i) for k, j in enumerate(order) for i in order[k:] if i < j} <= allowed
        )
        alike, gains = Forecast(np.ones((2, 5))), Gains(years, excepted)
        assert tuple(benefit(Shortlist(urgent, sound, alike, [], Criteria(), gains)).ranked) == best
        moved += best[0] > 0
    assert moved > 30


@pytest.mark.parametrize(
    "reason", ["too sick", "recovered", "transplanted", "living donor", "other"]
)
def test_a_historys_listings_never_offer_to_one_who_has_left(run, reason):
    columns = {"exit_reason": [reason, "still waiting"], "exit_date": "2024-05-01"}
    found = match(run, DONOR, people(meld=[30, 12], **columns))
    decisions = found.table.set_index("candidate").decision.to_dict()
    assert decisions == {"young": "chosen", "old": "excluded"}


def test_a_historys_names_serve_for_the_identifier_and_the_wait(run):
    alike = (
        people(meld=22, age=50).drop(columns="waiting_days").rename(columns={"id": "listing_id"})
    )
    dated = alike.assign(listed=["2024-03-01", "2024-01-01"])
    assert match(run, DONOR, dated).chosen == {"D": "young"}
    assert match(run, DONOR, alike.assign(listed="yes")).chosen == {"D": "old"}


@pytest.mark.parametrize(
    ("columns", "what"),
    [
        ({"status": ["urgent", "active"]}, "urgency"),
        ({"retransplant": ["yes", "no"]}, "an earlier graft"),
    ],
)
def test_what_the_model_never_saw_is_said_and_keeps_a_place(run, columns, what):
    table = match(run, DONOR, people(**columns)).table
    assert table.candidate.tolist() == ["old", "young"]
    assert [f"knows nothing of {what}" in own for own in table.prediction_note] == [True, False]
