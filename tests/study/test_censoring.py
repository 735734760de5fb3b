import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from graftwise import InputError

OUTCOME = {"time": "days", "event": "status == 1", "competing": "status == 2", "horizon": 100}


def followed(n=3000, seed=0):
    """Simulated, with half lost early. `truth` is the outcome had nobody been lost."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=n)
    death, transplant, lost = (rng.exponential(s, n) for s in (250 * np.exp(-x), 400, 120))
    ends = np.column_stack([lost, death, transplant])
    frame = pd.DataFrame({"x": x.round(2), "days": ends.min(axis=1), "status": ends.argmin(axis=1)})
    return frame, (death <= 100) & (death < transplant)


def test_figures_match_the_uncensored_truth(quick):
    frame, truth = followed()
    found = quick(frame, None, settings={"outcome": OUTCOME})
    own, risk = found.models["score"], found.held_out.score
    assert found.rows == 3000 and found.findings.censored > 1000
    assert found.findings.rate == pytest.approx(truth.mean(), abs=0.02)
    assert risk.mean() == pytest.approx(truth.mean(), abs=0.02)
    # The two shortcuts are both well off, so this test can tell.
    assert (
        min(
            abs(f(found.held_out.event).mean() - truth.mean())
            for f in (pd.Series.dropna, lambda e: e.fillna(0))
        )
        > 0.05
    )
    assert own.auc.estimate == pytest.approx(roc_auc_score(truth, risk), abs=0.025)
    place = own.decision.thresholds.index(0.3)
    benefit = np.mean((risk >= 0.3) * (truth - (1 - truth) * 0.3 / 0.7))
    assert own.decision.net_benefit[place] == pytest.approx(benefit, abs=0.02)
    assert (
        found.model.use.horizon == "100 days" and "cumulative incidence" in found.findings.estimand
    )
    assert [column.name for column in found.model.columns] == ["x"]


def test_a_status_column_and_row_order_change_nothing(quick):
    frame = followed(500)[0]
    by_column = OUTCOME | {"column": "status", "event": 1}
    first = quick(frame, None, settings={"outcome": OUTCOME})
    assert quick(frame[::-1], None, settings={"outcome": by_column}).models == first.models


def test_a_blank_time_is_left_out_and_counted(quick):
    frame, said = followed(500)[0], []
    frame.loc[:2, "days"] = np.nan
    assert quick(frame, None, settings={"outcome": OUTCOME}, say=said.append).rows == 497
    assert any("3" in line and "follow-up time not recorded" in line for line in said)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"horizon": 900}, "Only 0 patients are still at risk.*Set a horizon of at most"),
        ({"time": "days - 5"}, "below 0"),
        ({"competing": "status > 0"}, "both the event and the competing event"),
        ({"event": "status"}, "not yes/no"),
    ],
)
def test_refusals(quick, change, message):
    with pytest.raises(InputError, match=message):
        quick(followed(500)[0], None, settings={"outcome": OUTCOME | change})
