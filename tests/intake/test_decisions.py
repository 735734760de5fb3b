"""A decision's setting does what its record says."""

import numpy as np
import pytest

from graftwise import Study
from graftwise.intake.cohort import assemble
from graftwise.intake.decisions import Kind
from graftwise.intake.reading import read_data

N = np.arange(300)


def decisions(frame, setting=None, value=None):
    content = {}
    if setting:
        content = setting.value if value is None else value
        for key in reversed(setting.path):
            content = {key: content}
    study = Study(frame, "died", settings=content)
    return assemble(read_data(study.data, study.settings), study.settings).decisions


@pytest.mark.parametrize(
    ("kind", "name", "values"),
    [
        (Kind.LEAK, "cause", lambda f: f.died),
        (Kind.FOLLOW_UP_LENGTH, "futime", N * 1.5),
        (Kind.IDENTIFIER, "code", N + 1),
        (Kind.TEXT, "remark", [f"seen by the team on day {i}, stable" for i in N]),
        (Kind.ONLY_BLANKS_VARY, "cultured", np.where(N % 3 == 0, "taken", None)),
        (Kind.IMPOSSIBLE_VALUES, "age", lambda f: f.age.mask(N == 7, 450)),
    ],
)
def test_a_decision_is_overruled_by_its_setting(patients, kind, name, values):
    frame = patients().assign(**{name: values})
    (made,) = (own for own in decisions(frame) if own.kind is kind)
    assert made.column == name
    assert kind not in {own.kind for own in decisions(frame, made.setting)}
