"""Updates, against simulated hospitals whose true risks are known."""

import hashlib

import numpy as np
import pytest
from scipy.special import expit, logit

from graftwise import InputError
from graftwise.modelfile.model import Model
from graftwise.modelfile.parameters.linear import NetworkParameters


def hospital(patients, model, n, change):
    """Patients whose true log-odds are `change(the model's, frame)`."""
    frame = patients(n, seed=3)
    truth = expit(change(logit(model.predict_proba(frame)[:, 1]), frame))
    died = np.random.default_rng(4).random(n) < truth
    return frame.assign(died=np.where(died, "yes", "no")), truth


def error(model, frame, truth):
    return np.abs(model.predict_proba(frame)[:, 1] - truth).mean()


def as_network(model):
    own = {name: value for name, value in model.parameters if name != "link"}
    weights, bias = own.pop("coefficients"), own.pop("intercept")
    layers = {"hidden_weights": [weights], "hidden_bias": [bias], "output_weights": [5.0]}
    network = NetworkParameters(**own | layers | {"kind": "network", "output_bias": -2.5})
    return model.model_copy(update={"parameters": network})


@pytest.mark.parametrize("kind", ["score", "logistic", "pooled", "forest", "network"])
def test_a_slope_recovers_the_truth_for_every_kind(kind, built, patients, validate, agrees):
    model = as_network(built("logistic")) if kind == "network" else built(kind)
    frame, truth = hospital(patients, model, 2000, lambda old, _: 0.8 + 0.6 * old)
    found = validate(model, frame, update="slope")
    new, line = Model.model_validate_json(found.model.to_json()), found.findings.external.update
    assert error(new, frame, truth) < 0.025 < 0.1 < error(model, frame, truth)
    old = logit(model.predict_proba(frame)[:, 1])
    np.testing.assert_allclose(
        new.predict_proba(frame)[:, 1], expit(line.intercept + line.slope * old), atol=1e-9
    )
    assert found.models["updated"].difference.log_loss.low > 0
    assert new.performance.auc == found.models["updated"].auc
    assert new.parent.checksum == hashlib.sha256(model.to_json().encode()).hexdigest()
    assert (new.parent.title, new.parent.how) == (model.title, "slope")
    agrees(new, frame[:40].assign(age=frame.age.mask(frame.index % 5 == 0)))


def test_a_second_update_builds_on_the_first(built, patients, validate):
    model = built("forest")
    first = validate(model, patients(300, 1), update="slope").model
    frame, _ = hospital(patients, first, 400, lambda old, _: old - 1)
    second = validate(first, frame, update="intercept").model
    risks = [m.predict_proba(frame)[:, 1] for m in (first, second)]
    assert np.ptp(logit(risks[1]) - logit(risks[0])) < 1e-9
    assert risks[1].mean() == pytest.approx(np.mean(frame.died == "yes"))
    assert len(second.earlier) == 2 and second.parent.title == first.title


@pytest.mark.parametrize("kind", ["score", "logistic"])
def test_a_refit_finds_a_term_that_differs(kind, built, patients, validate):
    model = built(kind)
    frame, truth = hospital(patients, model, 2500, lambda old, f: old - 2.5 * (f.ward == "ICU"))
    refit, slope = (validate(model, frame, update=how).model for how in ("refit", "slope"))
    assert error(refit, frame, truth) < 0.035 and error(slope, frame, truth) > 0.08
    assert refit.columns == model.columns
    if kind == "score":
        assert [i.cuts for i in refit.card.items] == [i.cuts for i in model.card.items]


def test_a_refit_on_few_agreeing_patients_changes_little(built, patients, validate):
    model = built("score")
    frame, truth = hospital(patients, model, 150, lambda old, _: old)
    refit, slope = (validate(model, frame, update=how).model for how in ("refit", "slope"))
    assert error(refit, frame, truth) < error(slope, frame, truth) + 0.01


def test_rising_points_still_rise_after_a_refit(typed, patients, validate):
    age = "[columns.age]\ncut_points = [40, 55, 70]\npoints = [0, 1, 2, 3]"
    model = typed("intercept = -1\nscale = 0.5\n" + age)
    frame, _ = hospital(patients, model, 1500, lambda old, f: old - 1.5 * f.age.between(55, 69))
    points = validate(model, frame, update="refit").model.card.items[0].points
    assert list(points) == sorted(points) and points[1] == points[2] < points[3]


def test_noise_shows_no_signal_after_a_refit(built, patients, validate):
    frame, _ = hospital(patients, built("logistic"), 200, lambda old, _: 0 * old)
    found = validate(built("logistic"), frame, update="refit")
    assert not found.signal and not found.model.performance.signal


def test_what_cannot_be_updated_is_refused(built, patients, validate):
    with pytest.raises(InputError, match="trees have none"):
        validate(built("forest"), patients(), update="refit")
    with pytest.raises(InputError, match="a network has none"):
        validate(as_network(built("logistic")), patients(), update="refit")
    with pytest.raises(InputError, match="go the wrong way"):
        validate(built("score"), patients(300, 2), event="no", update="slope")
