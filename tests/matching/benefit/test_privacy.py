"""The stored model keeps to a simulation's `suppress_below`."""

import numpy as np
import pandas as pd
import pytest

from graftwise.matching.benefit.design import BenefitDesign
from graftwise.matching.history.records import DIED, TRANSPLANTED, YEAR
from graftwise.matching.history.settings import SimulationSettings
from graftwise.study.simulation.summary import benefit
from graftwise.study.simulation.summary.groups import candidates_of
from graftwise.validation.workers import Workers

EACH, ODD = 100, 12  # on each side of transplant: the patients, and those who stand out


@pytest.fixture(scope="module")
def history(invent):
    """The odd ones are old, frail and very ill, have cancer and a rare cause, and live longest."""
    random, place = np.random.default_rng(0), np.tile(np.arange(EACH), 2)
    odd, grafted = place < ODD, np.arange(2 * EACH) >= EACH

    def column(low, high, of_the_odd):
        return np.where(odd, of_the_odd, random.uniform(low, high, len(odd)))

    days, cause = column(35, 85, 4 * YEAR), np.where(place % 2, "viral", "alcohol")
    extra = {"cause": np.where(odd, "Wilson", cause), "frailty": column(0, 1, 9)}
    return invent.build(
        np.where(grafted, 10.0, days),
        np.where(grafted, TRANSPLANTED, DIED),
        {"meld": column(6, 14, 38).round()},
        {"age": column(30, 60, 88), "cancer": 1.0 * odd, "extra": pd.DataFrame(extra)},
        {"age": column(20, 45, 85)},
        lived=days,
    )


@pytest.fixture
def fitted(history, monkeypatch):
    monkeypatch.setattr(benefit, "REFITS", 2)

    def fit(fewest):
        settings = SimulationSettings.model_construct(
            benefit_columns=("cause", "frailty"), suppress_below=fewest
        )
        return benefit.fit_benefit(history, settings, candidates_of(history, fewest), Workers())

    return fit


@pytest.mark.parametrize("fewest", [5, ODD, ODD + 1, 2 * ODD, 2 * ODD + 1])
def test_nothing_stored_tells_of_a_smaller_group(fitted, fewest):
    model, summary = fitted(fewest)
    support = model.support
    told = {
        "level": "Wilson" in model.to_json(),
        "waited": support.left_waiting[3],
        "grafted": any(support.transplanted[3]),
        "oldest waiting": support.waiting_ranges["age"][1] > 80,
        "oldest recipient": support.recipient_ranges["age"][1] > 80,
        "oldest donor": support.donor_ranges["age"][1] > 80,
        "follow-up in the report": summary.followed > 1,
    }
    for name, form in (("waiting", model.waiting), ("graft", model.graft)):
        ends = {term.column: term.end for term in form.terms}
        told[f"{name} term"], told[f"{name} limit"] = "cancer" in ends, ends["frailty"] > 2
        told[f"{name} follow-up"] = form.followed > 1
    told["last period"] = model.graft.cuts[-1] >= 90
    of_both = ("level", "oldest waiting", "waiting term", "waiting limit")  # recipients waited too
    assert told == {name: fewest <= (2 * ODD if name in of_both else ODD) for name in told}
    assert "viral" in model.to_json()


def test_too_few_deaths_for_the_setting_give_no_model(fitted):
    assert fitted(EACH // 2 + 1) == (None, None)


def test_a_replay_has_its_model_and_the_same_unseen_pairs_whatever_the_setting(history):
    usual, strict = (BenefitDesign(history, fewest_deaths=0, fewest=n) for n in (5, 10**12))
    assert strict.graft.terms == () and strict.graft.followed == 0
    assert np.isfinite(strict.fit().graft.baseline).all()
    np.testing.assert_equal(tuple(strict.unseen), tuple(usual.unseen))
