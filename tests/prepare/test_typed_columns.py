"""Reading a study's columns once must give each refit what reading its own rows would."""

import numpy as np
import pandas as pd
import pytest

from graftwise import PointScore
from graftwise.prepare.typed_columns import TypedColumns, is_settled
from graftwise.prepare.variables import encode, learn_variables
from graftwise.settings.threshold import YOUDEN
from graftwise.validation.fitting import fit_rows, risk_of_rows
from graftwise.validation.sample import Sample

ROWS = 160


def table(seed):
    rng = np.random.default_rng(seed)
    shares = np.array([30, 20, 4, 3, 2, 2, 1]) / 62
    frame = pd.DataFrame(
        {
            "lab": rng.lognormal(size=ROWS).round(1),
            "flag": 1.0 * (rng.random(ROWS) < 0.06),
            "count": rng.choice([0.0, 1, 2], ROWS, p=[0.6, 0.39, 0.01]),
            "cause": pd.Categorical(rng.choice(list("ABCDEFG"), ROWS, p=shares)),
            "grade": pd.Categorical.from_codes(
                rng.choice(3, ROWS, p=[0.97, 0.02, 0.01]), ["mild", "moderate", "severe"], True
            ),
        }
    )
    return frame.mask(rng.random(frame.shape) < 0.2), rng


@pytest.mark.parametrize("seed", range(20))
def test_some_rows_give_the_variables_and_values_that_they_give_alone(seed):
    frame, rng = table(seed)
    rows = np.sort(rng.integers(ROWS, size=120))
    everyone, asked = TypedColumns.of(frame), lambda name: seed % 2 == 0
    variables = learn_variables(everyone.take(rows), rows // 2, asked)
    assert variables == learn_variables(frame.iloc[rows], rows // 2, asked)
    np.testing.assert_array_equal(encode(variables, everyone), encode(variables, frame, True))


def test_a_level_needs_five_patients_however_many_rows_they_have():
    frame = pd.DataFrame({"flag": np.repeat([1.0, 0.0], [40, 60])})
    assert learn_variables(frame, np.arange(100) // 10) == []
    assert learn_variables(frame, np.arange(100) // 8)[0].levels == ("0", "1")


def test_text_is_read_afresh_for_each_fit_since_its_type_depends_on_the_rows():
    frame, _ = table(0)
    assert is_settled(frame)
    text = frame.assign(lab=frame.lab.astype(str))
    sample = Sample(text, np.arange(ROWS) % 2, np.arange(ROWS))
    assert isinstance(sample.training_columns(np.arange(99)), pd.DataFrame)


def test_a_refit_is_the_fit_of_its_rows_and_a_changed_frame_is_read_again():
    frame, rng = table(1)
    y, rows = 1.0 * (frame.lab.fillna(1) + rng.normal(size=ROWS) > 1.5).to_numpy(), np.arange(120)
    first = Sample(frame.assign(lab=0.0), y, np.arange(ROWS))
    first.columns(rows)
    sample = first.with_frame(frame)
    refitted = fit_rows(PointScore(), sample, rows, YOUDEN, 3).model
    alone = PointScore(random_state=3).fit(frame.iloc[rows], y[rows])
    assert refitted.card_ == alone.card_ and alone.card_.items
    rest = np.arange(120, ROWS)
    expected = alone.predict_proba(frame.iloc[rest])[:, 1]
    assert risk_of_rows(refitted, sample, rest).tolist() == expected.tolist()
