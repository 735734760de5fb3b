import numpy as np
import pytest

from graftwise import PointScore
from graftwise.validation.fitting import correct


def test_a_corrected_cards_training_risks_tie_exactly_with_its_predictions(patients):
    """A patient's standing among a fit's risks counts ties, so the last bit matters."""
    frame = patients(400)
    X = frame[["age", "creatinine", "noise"]]
    model = PointScore().fit(X, frame.died)
    model, training = correct(model, model.training_risk_, (frame.died == "yes").mean(), 0.1)
    np.testing.assert_array_equal(training, model.predict_proba(X)[:, 1])
    card = model.shifted_card_
    assert card.risk(card.totals(model.encode(X))) == pytest.approx(training)
    assert training.mean() == pytest.approx(0.1, abs=0.05)
