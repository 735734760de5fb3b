"""A bound such as <20 is not a number, in the order, the limits or the predictions."""

import numpy as np
import pytest

from graftwise.api.match import match


@pytest.fixture
def offer(equation, donors):
    def rank(waiting, donor=donors[:1], **options):
        return match(equation[0], donor, waiting, **options).table.set_index("candidate")

    return rank


def test_a_bound_places_a_candidate_only_where_it_settles_the_order(offer, waiting):
    waiting["meld"] = [">40", 29, 28, ">28", "<27", 25, "<10"]
    table = offer(waiting)
    assert table.usual_place.dropna().to_dict() == {"a": 1, "b": 2, "c": 3, "f": 4, "g": 5}
    assert table.might_come_first[["d", "e"]].tolist() == ["yes", "no"]
    assert "bound" in table.check["a"] and table.loc["a", ["meld", "d_meld"]].isna().all()


def test_meld_is_computed_from_a_bound_only_as_far_as_that_is_known(offer, waiting):
    labs = {"bilirubin_mg_dl": [9, "<0.5", "<8", 1, 2, 3, 4], "inr": 2, "creatinine_mg_dl": 1.5}
    table = offer(waiting.drop(columns="meld").assign(**labs, dialysis="no"))
    assert table.meld["b"] == table.meld["d"] and table.decision["c"] == "unresolved"


def test_nobody_is_passed_over_on_a_bound_and_its_range_holds_every_value(offer, waiting):
    inside = [offer(waiting.assign(age=[age] + [50] * 6)).loc["a"] for age in (41, 55, 70)]
    assert {row.decision for row in inside} == {"passed over"}
    row = offer(waiting.assign(age=[">40"] + [50] * 6)).loc["a"]
    assert row.decision == "chosen" and np.isnan(row.survival) and "bound" in row.prediction_note
    assert all(row.survival_low <= own.survival <= row.survival_high for own in inside)


def test_a_limit_is_broken_or_kept_only_if_the_whole_bound_is(offer, donors, waiting):
    waiting = waiting.assign(max_donor_age=[60, 75] + [None] * 5, min_donor_age=18, travel=1)
    waiting["max_cold_ischaemia_h"] = [None, None, 6, 12, None, None, None]
    donor = donors[:1].drop(columns="cold_ischaemia_h").assign(Age=">70", hours=">6")
    table = offer(waiting, donor, pair={"cold_ischaemia_h": "donor_hours + travel"})
    assert set(table.index[table.decision == "excluded"]) == {"a", "c"}
    assert table.check[table.check != ""].to_dict() == {
        "b": "max_donor_age could not be checked",
        "d": "max_cold_ischaemia_h could not be checked",
    }
