"""The number who had each grade, and Table 1 by grade."""

import numpy as np
import pandas as pd
import pytest

from graftwise import Validation
from graftwise.report.sections.grades import section

GRADES = ["none", "mild", "moderate", "severe", "fatal"]


@pytest.fixture(scope="module")
def graded(quick, patients):
    """Simulated: the grade rises with age. Two of the worst grade were on dialysis."""
    frame = patients(500).drop(columns="died")
    severity = (frame.age + np.random.default_rng(0).normal(0, 25, 500)).rank(pct=True)
    frame["grade"] = np.array(GRADES)[np.searchsorted([0.3, 0.55, 0.8, 0.92], severity)]
    frame["dialysis"] = np.where((frame.index % 3 == 0) & (frame.grade != "fatal"), "yes", "no")
    frame.loc[frame.index[frame.grade == "fatal"][:2], "dialysis"] = "yes"
    outcome = {"column": "grade", "grades": GRADES, "main": "moderate"}
    return frame, quick(
        frame, None, settings={"outcome": outcome, "analyses": {"grades": True, "table_one": True}}
    )


def test_each_grade_is_counted_and_described(graded):
    frame, found = graded
    result = found.findings.analyses["grades"]
    rows = {row.name: row for row in result.variables}
    assert (result.grades, result.sizes) == (GRADES, frame.grade.value_counts()[GRADES].tolist())
    medians = frame.groupby("grade").age.median()[GRADES].tolist()
    assert [own.centre for own in rows["age"].summaries] == pytest.approx(medians, abs=0.5)
    assert rows["sex"].levels[0].counts == pd.crosstab(frame.grade, frame.sex).male[GRADES].tolist()
    assert "each grade was: none, 150 (30%); mild, " in str(section(found.findings, result))


def test_a_small_cell_hides_its_grade_and_another_on_its_side(graded):
    frame, found = graded
    row = next(own for own in found.findings.analyses["grades"].variables if own.name == "dialysis")
    exact = pd.crosstab(frame.grade, frame.dialysis).yes[GRADES].tolist()
    assert row.levels[0].counts == [*exact[:3], None, None] and row.out_of[3:] == (None, None)


def test_a_validation_pools_a_grade_that_few_had(graded):
    frame, found = graded
    fewer = frame.drop(frame.index[frame.grade == "fatal"][3:]).assign(noise=0.0)
    result = Validation(found.model, fewer).run().findings.analyses["grades"]
    assert result.grades[-1] == "severe or fatal" and not result.variables
    assert result.sizes[-1] == (frame.grade == "severe").sum() + 3
