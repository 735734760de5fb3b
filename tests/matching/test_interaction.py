import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise.analyses.allocation import _verdict
from graftwise.matching.evidence.additive import Additive
from graftwise.matching.evidence.interaction import LogOdds, score_terms, slope
from graftwise.matching.evidence.stored import load_run
from graftwise.matching.evidence.usual_livers import LIVERS, usual_livers, usual_values
from graftwise.privacy import Disclosure
from graftwise.stats.performance import StoredEstimate


def bent(values):
    return -2.5 + 1.5 * (values[:, 0] > 0.5) + 0.6 * values[:, 1].clip(-2, 2) ** 2


def draw(rng, n, strength=0.0):
    """A donor's number, a recipient's that goes with it, and one that does not matter."""
    values = rng.normal(size=(n, 3)) @ np.array([[1, 0.6, 0], [0, 0.8, 0], [0, 0, 1]])
    odds = bent(values) + strength * values[:, 0] * values[:, 1]
    return values, (rng.random(n) < expit(odds)).astype(float)


def test_the_additive_rival_follows_a_step_and_a_u_shape():
    rng = np.random.default_rng(0)
    (values, y), (new, _) = draw(rng, 4000), draw(rng, 2000)
    rival = Additive.fit(values, [True] * 3, y, np.ones(len(y)))
    assert np.abs(rival.log_odds(new) - bent(new)).mean() < 0.2 * bent(new).std()


def held_out_slope(rng, strength):
    """Of a model that claims the product of the two sides' numbers, at a strength of 0.8."""
    (values, y), (new, outcome) = draw(rng, 600, strength), draw(rng, 1200, strength)
    rival, rows = Additive.fit(values, [True] * 3, y, np.ones(600)), np.arange(1200)
    parts = LogOdds(new[:, 0] + new[:, 1] + 0.8 * new[:, 0] * new[:, 1], new[:, 0], new[:, 1])
    return slope([score_terms(rival, parts, rows, new, outcome, np.ones(1200))], rows)


def test_a_product_that_only_mimics_a_bend_is_not_credited_and_a_true_one_is():
    rng = np.random.default_rng(1)
    false, true = ([held_out_slope(rng, own) for _ in range(20)] for own in (0, 0.8))
    assert sum(own.low > 0 for own in false) <= 1 and sum(own.low > 0 for own in true) >= 18
    assert np.mean([own.estimate for own in true]) == pytest.approx(1, abs=0.25)


def test_usual_values_hold_no_extreme_and_no_rare_level():
    rng, disclosure = np.random.default_rng(2), Disclosure(np.arange(60), np.full(60, np.nan))
    sodium = np.append(rng.uniform(135, 155, 56), [187.3, 188.1, 189.9, 191.2])
    found = usual_values(pd.Series(sodium), disclosure)
    assert len(found) == LIVERS and max(found) <= 155 and not set(found) & set(sodium)
    assert np.median(found) == pytest.approx(np.median(sodium), abs=1)
    cause = pd.Series(["stroke"] * 42 + ["trauma"] * 14 + ["rabies"] * 4, dtype="category")
    assert usual_values(cause, disclosure) == ("stroke",) * 15 + ("trauma",) * 5
    assert usual_values(pd.Series(sodium).mask(np.arange(60) > 3), disclosure) == ()


def test_the_stored_livers_are_each_column_apart_and_so_nobodys_row(network):
    evidence = load_run(network[0])[1]
    assert set(evidence.usual) == {"donor_age", "donor_creatinine"}
    assert all(list(own) == sorted(own) for own in evidence.usual.values())
    columns = [column for column in evidence.columns if column.name in evidence.usual]
    dealt = pd.concat([usual_livers(column, evidence.usual) for column in columns], axis=1)
    assert abs(dealt.corr().iloc[0, -1]) < 0.6


@pytest.mark.parametrize(
    ("limits", "factor"),
    [((-0.1, 2.1), None), ((0.2, 0.8), 0.5), ((0.4, 3.6), 1), ((1.6, 4.4), 1.6), ((5, 9), 3)],
)
def test_an_offer_counts_on_no_more_interaction_than_validation_bore_out(limits, factor):
    slopes = {"survival": StoredEstimate(estimate=sum(limits) / 2, low=limits[0], high=limits[1])}
    assert (
        _verdict(StoredEstimate(estimate=0.7, low=0.6, high=0.8), slopes)[0].get("survival")
        == factor
    )
    assert not _verdict(StoredEstimate(estimate=0.6, low=0.5, high=0.7), slopes)[0]
