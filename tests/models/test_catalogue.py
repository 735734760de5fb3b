import numpy as np
import pytest
from scipy.special import expit, logit

from graftwise import InputError
from graftwise.modelfile.columns import Column
from graftwise.models.catalogue import make_model
from graftwise.prepare.variables import encode
from graftwise.settings.catalogue import MODELS

ONLY_COMPARED = {"svm", "tree", "model-tree", "bayes", "mlp", "majority"}
ONLY_COMPARED |= {"survival-forest", "ordinal-forest"}


@pytest.mark.parametrize("key", MODELS)
def test_a_model_says_before_fitting_whether_it_can_be_stored(key):
    try:
        make_model(key, {}, {}).check_storable(key)
    except InputError as error:
        assert key in ONLY_COMPARED and error.cause.startswith(f"{key} cannot be saved: ")
    else:
        assert key not in ONLY_COMPARED


@pytest.mark.parametrize("key", ["score", "lasso", "boosting"])
def test_shifted_log_odds_reach_both_the_risks_and_the_stored_parameters(key, patients):
    frame = patients(200)
    X = frame[["age", "creatinine", "noise"]]
    model = make_model(key, {}, {}).fit(X, frame.died)
    expected = expit(logit(model.predict_proba(X)[:, 1]) - 1.5)
    model.shift_log_odds(-1.5)
    columns = [Column(name=v.name, label=v.name, type="number") for v in model.inputs_]
    values = encode(model.inputs_, X)
    stored = model.stored_parameters().risks(columns, values, np.isnan(values))
    assert model.predict_proba(X)[:, 1] == pytest.approx(expected)
    assert stored.filled == pytest.approx(expected)
