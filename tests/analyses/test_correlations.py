import numpy as np
import pytest
from scipy.stats import spearmanr

from graftwise import InputError


@pytest.fixture
def bled(patients):
    frame, rng = patients().drop(columns="died"), np.random.default_rng(1)
    frame["weight"] = rng.normal(70, 12, 300).round()
    frame["blood loss"] = (5000 * frame.creatinine * rng.lognormal(0, 0.6, 300)).round()
    return frame


def run(quick, frame, outcome, options=True, **settings):
    settings |= {"outcome": outcome, "columns": {"weight": {"known_at_prediction": True}}}
    found = quick(frame, None, settings={"analyses": {"correlations": options}, **settings})
    return found, found.findings.analyses.get("correlations")


@pytest.mark.parametrize(
    ("outcome", "derived"),
    [
        ({"expression": "`blood loss` / weight >= 80"}, {}),
        ({"expression": "80 <= `blood loss` / weight"}, {}),
        ({"expression": "((`blood loss` / weight ≥ (80 if 2 > 1 else 0)))"}, {}),
        ({"column": "massive"}, {"massive": "`blood loss` / weight >= 80"}),
    ],
)
def test_the_amount_is_what_the_outcome_compares(quick, bled, outcome, derived):
    _, result = run(quick, bled, outcome, derived=derived)
    assert result.amount == "blood loss / weight"
    names = [each.name for each in result.correlations]
    assert (names[0], names[-1], len(names)) == ("creatinine", "weight", 5)
    for each in result.correlations:
        rho, p = spearmanr(bled[each.name], bled["blood loss"] / bled.weight, nan_policy="omit")
        assert (each.rho.estimate, each.p) == pytest.approx((rho, p))
        assert each.adjusted_p == pytest.approx(min(5 * p, 1))
        assert (each.rows, each.part) == (bled[each.name].count(), each.name == "weight")


def test_another_amount_can_be_named(quick, bled, open_page):
    options = {"amount": "-`blood loss`", "label": "blood kept"}
    found, result = run(
        quick, bled, {"expression": 'ward == "ICU"'}, options, data={"drop": "blood loss"}
    )
    assert result.correlations[-1].name == "creatinine"
    text = open_page(found.to_html()).text_content("#correlations")
    assert "What goes with blood kept?" in text and "The closest: creatinine (−0." in text


def test_without_an_amount_it_is_skipped_and_a_wrong_one_refused(quick, bled):
    outcome = {"expression": 'ward == "ICU"'}
    assert "Set amount" in run(quick, bled, outcome)[0].findings.skipped["correlations"]
    with pytest.raises(InputError, match='Did you mean "weight"'):
        run(quick, bled, outcome, {"amount": "wieght"})
