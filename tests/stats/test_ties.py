"""Times from a subtraction must give the answers of the exact times."""

import numpy as np
import pandas as pd
import pytest

from graftwise import Study, stats
from graftwise.stats.ties import tied

rng = np.random.default_rng(0)
ENTRY, TENTHS = rng.integers(200, 800, 300), rng.integers(1, 13, 300)
EXACT, NEAR = TENTHS / 10, (ENTRY + TENTHS) / 10 - ENTRY / 10
EVENT, GROUP, RISK = rng.integers(2, size=300), rng.integers(2, size=300), rng.random(300)
TIMES = [0.3, 0.6, 1.2]


@pytest.mark.parametrize(
    "figure",
    [
        lambda t: stats.log_rank(t, EVENT, GROUP).p,
        lambda t: stats.cox(t, EVENT, {"risk": RISK}).log_likelihood,
        lambda t: stats.cox(t, EVENT, {"risk": RISK}).concordance.estimate,
        lambda t: stats.kaplan_meier(t, EVENT).at(TIMES).estimate,
        lambda t: stats.kaplan_meier(t, EVENT).at_risk_at(TIMES),
        lambda t: stats.cumulative_incidence(t, EVENT * (1 + GROUP)).at(TIMES).se,
        lambda t: np.array([stats.censoring_weights(t, EVENT, end) for end in TIMES]),
        lambda t: [
            stats.net_benefit_at_horizon(t, EVENT, RISK, end, [0.2]).model[0] for end in TIMES
        ],
        lambda t: [stats.observed_expected_at_horizon(t, EVENT, RISK, end).low for end in TIMES],
    ],
)
@pytest.mark.parametrize(
    "near", [NEAR, EXACT + 1e-13, EXACT - 1e-13], ids=["either", "over", "under"]
)
def test_rounding_error_changes_no_figure(figure, near):
    assert (near != EXACT).mean() > 0.5
    assert figure(near) == pytest.approx(figure(EXACT), rel=1e-9)


def test_times_a_second_apart_stay_apart():
    days = np.array([365, 365 + 1 / 86_400, np.nan, -1e-15])
    np.testing.assert_array_equal(tied(days, 365), [*days[:3], 0])


def test_the_log_rank_p_is_that_of_r(shared):
    table = pd.read_csv(shared / "faults/near_ties.csv")
    found = stats.log_rank(table.age_out - table.age_in, table.event, table.group)
    assert found.p == pytest.approx(0.940, abs=5e-4)


@pytest.mark.parametrize("horizon", [0.6, 1 / 3])
def test_a_study_counts_events_at_the_horizon(horizon):
    steps = rng.integers(1, 5, 300)
    years = (ENTRY / 10 + steps * horizon / 2) - ENTRY / 10
    table = pd.DataFrame({"years": years, "died": EVENT, "marker": RISK})
    study = Study(table, "died", settings={"outcome": {"time": "years", "horizon": horizon}})
    sample = study.check().cohort.sample
    assert len(set(years)) > len(set(sample.follow_up.time)) == 4
    assert sample.y.sum() == EVENT[steps <= 2].sum()
    assert sample.follow_up.censored.sum() == (1 - EVENT)[steps < 2].sum()
