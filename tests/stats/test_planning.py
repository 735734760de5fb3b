import pytest
from pytest import approx

from graftwise import stats
from graftwise.errors import InputError


@pytest.mark.parametrize("setting", ["paper_000", "paper_001", "strong_model"])
def test_sample_size_matches_r(r, setting):
    want = r["sample_size"][setting]
    for key, strength in {
        "given_r2": {"r2": want["given_r2"]["r2_cox_snell"]},
        "nagelkerke_15": {"nagelkerke": 0.15},
        "from_auc": {"auc": want["auc"]},
    }.items():
        got = stats.sample_size(want["parameters"], want["prevalence"], **strength)
        assert [got.for_shrinkage, got.for_optimism, got.for_overall_risk] == want[key]["criteria"]
        assert (got.n, got.r2) == approx((want[key]["n"], want[key]["r2_cox_snell"]), abs=1e-9)
        assert 0 <= got.events - got.n * want["prevalence"] < 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "one of auc"),
        ({"auc": 0.7, "r2": 0.1}, "one of auc"),
        ({"auc": 0.5}, "auc is 0.5"),
        ({"r2": 0.7}, "pass it as nagelkerke"),
        ({"auc": 0.7, "prevalence": 20}, "prevalence is 20"),
        ({"auc": 0.7, "parameters": 0}, "parameters is 0"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        stats.sample_size(**{"parameters": 10, "prevalence": 0.2, **arguments})
