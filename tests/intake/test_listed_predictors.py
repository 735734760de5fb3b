"""A study that lists its predictors is troubled by no other column, and still protects patients."""

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError, Study

ROWS = 300


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    columns = {name: rng.normal(50, 9, ROWS).round(1) for name in "abcd"}
    return pd.DataFrame(columns).assign(died=1 * (rng.random(ROWS) < 0.3))


def used(study):
    check = study.check()
    assert not check.questions
    return list(check.cohort.sample.frame)


def test_other_columns_cannot_stop_the_run(frame):
    frame["dose"], frame["count"] = "3,5", [f"1.{200 + row}" for row in range(ROWS)]  # thousands?
    frame["d"] = frame.d.astype(str).mask(frame.index == 3, "4..2x")
    frame["cause"] = frame.died * 3
    with pytest.raises(InputError, match="count"):
        Study(frame, "died").check()
    study = Study(frame, "died", predictors=["b", "a"])
    assert used(study) == ["a", "b"]
    check = study.check()
    assert [own.column for own in check.decisions] == ["died"]
    assert not any(record.unreadable for record in check.table.records.values())


def test_an_unlisted_identifier_groups_rows_and_stays_private(frame):
    frame["mrn"] = 7000 + frame.index // 2
    cohort = Study(frame, "died", predictors="a").check().cohort
    assert cohort.identifiers == {"mrn"} and cohort.sample.patients.max() + 1 == ROWS // 2


def test_a_derived_column_counts_only_if_listed_and_its_inputs_need_not_be(frame):
    settings = {"derived": {"ratio": "a / b", "total": "c + d"}}
    assert used(Study(frame, "died", predictors=["ratio", "c"], settings=settings)) == [
        "c",
        "ratio",
    ]


def test_options_are_laid_over_a_list(frame):
    settings = {"data": {"predictors": ["a", "b"]}}
    assert used(Study(frame, "died", drop="a", keep="c", settings=settings)) == ["b", "c"]
    assert used(Study(frame, "died", predictors="d", settings=settings)) == ["d"]
    with pytest.raises(InputError, match='no column "aa" for a predictor'):
        Study(frame, "died", predictors=["aa"]).check()
