"""No count of held-out patients by risk gives back the few patients that a table has pooled."""

import numpy as np
import pandas as pd
import pytest

from graftwise.api.validate import Validation

YOUDEN = {"threshold": {"policy": "youden"}}


def cohort(sizes, deaths):
    """Simulated: so many patients of each grade, of whom so many died."""
    died = np.concatenate([np.arange(n) < had for n, had in zip(sizes, deaths, strict=True)])
    grade = np.repeat(np.arange(len(sizes)), sizes)
    return pd.DataFrame({"grade": grade, "died": died})


def counts(own):
    """The deaths and survivors above every cut that a model's figures make."""
    found, at = set(), own.at_threshold
    groups = [(g.rows * g.observed.estimate, g.rows) for g in own.calibration.groups]
    for had, size in np.cumsum(groups[::-1], axis=0):
        found.add((round(had), round(size - had)))
    deaths, survivors = max(found)
    if at.sensitivity.estimate is not None:
        rates = at.sensitivity.estimate, 1 - at.specificity.estimate
        found.add((round(deaths * rates[0]), round(survivors * rates[1])))
    return found


def gives(own, rows, deaths, survivors):
    """Whether the net benefit is that of treating exactly these patients, and not by a chance."""
    at, benefit = np.array(own.decision.thresholds), np.array(own.decision.net_benefit)
    return np.isclose(benefit, (deaths - survivors * at / (1 - at)) / rows, atol=2e-5).sum() > 1


def test_a_card_that_every_fold_finds_again(quick):
    frame = cohort([300, 200, 12, 100], [15, 50, 9, 95])
    settings = {
        "analyses": {"risk_groups": True},
        "models": {"score": {"cut_points": {"grade": [1, 2, 3]}}},
        "suppress_below": 11,
    }
    found = quick(frame, settings=settings)
    assert len(set(found.model.card.items[0].points)) == 4
    assert found.findings.totals[-1].rows > 100  # the highest grade has too few survivors
    own = found.models["score"]
    assert not gives(own, len(frame), 95, 5)
    assert (95, 5) not in counts(own)
    assert gives(own, len(frame), 154, 158)


@pytest.fixture
def typed(tmp_path):
    (path := tmp_path / "card.toml").write_text(
        'title = "Invented"\nintercept = -3\nscale = 1.2\nthreshold = 0.3\n'
        'developed_on = "other patients"\n[outcome]\nlabel = "death"\n'
        "[columns.grade]\ncut_points = [1, 2, 3, 4]\npoints = [0, 1, 2, 3, 4]\n"
    )
    return path


@pytest.mark.parametrize("how", ["intercept", "slope", "refit"])
def test_an_update_keeps_to_the_bands_of_its_parent(typed, how):
    # The update's threshold takes in the three patients of grade 1, who all died.
    frame = cohort([120, 3, 60, 40, 30], [10, 3, 30, 30, 28])
    found = Validation(typed, frame, "died", mapping=YOUDEN, update=how).run()
    given, updated = found.models["score"], found.models["updated"]
    assert (88, 42) in counts(given)
    assert (91, 42) not in counts(given) | counts(updated)
    assert not gives(updated, len(frame), 91, 42)
    assert not gives(updated, len(frame), 28, 2)
    assert found.model.performance.sensitivity.estimate is None
    assert "private/updated-threshold.csv" in str(found.summary())
    assert found._run.private["updated-threshold"].estimate.notna().any()


def test_an_updated_threshold_with_enough_patients_beside_it_is_shown(typed):
    frame = cohort([120, 40, 60, 40, 30], [6, 22, 35, 30, 24])
    found = Validation(typed, frame, "died", mapping=YOUDEN, update="intercept").run()
    assert found.models["updated"].at_threshold.sensitivity.estimate == pytest.approx(111 / 117)
