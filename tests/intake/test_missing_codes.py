"""Codes for "missing" and impossible values are blank; true values that resemble them stay."""

import numpy as np
import pandas as pd
import pytest

from graftwise import Study
from graftwise.intake.decisions import Kind
from graftwise.intake.model_columns import describe
from graftwise.prepare.variables import Variable
from graftwise.questions import Answer
from graftwise.study.description import decisions

ROWS = 400
DRAWS = {
    "score": lambda rng: rng.normal(18, 7, ROWS).round().clip(6, 40),
    "years": lambda rng: rng.integers(18, 90, ROWS).astype(float),
    "level": lambda rng: rng.normal(3.2, 0.6, ROWS).round(1),
    "ratio": lambda rng: (0.8 + rng.lognormal(-0.7, 0.6, ROWS)).round(1),
    "cells": lambda rng: rng.lognormal(4.7, 0.5, ROWS).round(),
    "tail": lambda rng: rng.lognormal(4, 1.1, ROWS).round(),
    "flag": lambda rng: rng.integers(0, 2, ROWS).astype(float),
    "grade": lambda rng: rng.integers(0, 5, ROWS).astype(float),
    "count": lambda rng: rng.poisson(1.5, ROWS).astype(float),
    "signed": lambda rng: rng.normal(-2, 4, ROWS).round(),
}


def planted(name, shape, *cells):
    rng = np.random.default_rng(0)
    values = DRAWS[shape](rng)
    values[: len(cells)] = cells
    other, died = rng.normal(size=ROWS).round(3), 1 * (rng.random(ROWS) < 0.3)
    return pd.DataFrame({name: values, "z": other, "died": died})


def blank_rows(check, name):
    return np.flatnonzero(check.cohort.table.frame[name].isna()).tolist()


@pytest.mark.parametrize(
    ("name", "shape", "cells"),
    [
        ("x", "score", [999] * 30),
        ("x", "score", [999] * 280),
        ("x", "score", [88] * 6 + [99] * 20 + [97]),
        ("x", "score", [999]),
        ("x", "level", [99.9] * 4),
        ("x", "level", [-1] * 10),
        ("x", "tail", [-99] * 10 + [99999] * 10),
        ("x", "signed", [-99] * 10),
        ("x", "flag", [9]),
        ("x", "flag", [9] * 40 + [8] * 2),
        ("albumin", "level", [0] * 100),
        ("albumin", "level", [36.6]),
        ("MELD", "score", [0] * 40),
        ("MELD", "score", [140]),
        ("age", "years", [999, 240]),
    ],
)
def test_codes_are_blank_and_counted_until_overruled(name, shape, cells):
    frame = planted(name, shape, *cells)
    study = Study(frame, "died")
    check = study.check()
    assert not check.questions and blank_rows(check, name) == list(range(len(cells)))
    found = [d for d in check.decisions if d.kind in (Kind.MISSING_CODES, Kind.IMPOSSIBLE_VALUES)]
    assert sum(decision.evidence.count for decision in found) == len(cells)
    study.answer(Answer("", tuple(decision.setting for decision in found)))
    kept = study.check()
    assert not kept.questions and kept.cohort.table.frame[name].equals(frame[name])


@pytest.mark.parametrize(
    ("name", "shape", "cells"),
    [
        ("INR", "ratio", [9.9]),
        ("x", "ratio", [9.9, 9.9]),
        ("platelets", "cells", [99] * 3 + [999, 0]),
        ("x", "cells", [99] * 3 + [88] * 3),
        ("x", "tail", [999, 9999]),
        ("x", "tail", [0] * 100),
        ("x", "tail", [5] * 60),
        ("x", "score", [40] * 50),
        ("x", "years", [90] * 50 + [99]),
        ("x", "years", [*range(90, 99)] * 2 + [99] * 15),
        ("x", "count", [9, 9]),
        ("x", "signed", [-1] * 20 + [-9]),
        ("x", "grade", [-1] * 40 + [-2] * 20 + [-4] * 9 + [-5] * 5),
        ("bilirubin", "grade", []),
        ("nyha", "grade", []),
    ],
)
def test_true_values_stay_with_no_question(name, shape, cells):
    check = Study(planted(name, shape, *cells), "died").check()
    assert not check.questions and not blank_rows(check, name)


@pytest.mark.parametrize(
    ("name", "shape", "cells"),
    [
        ("x", "years", [99] * 40),
        ("INR", "ratio", [9.9] * 12),
        ("x", "level", [0] * 40),
        ("x", "grade", [9] * 20),
        ("x", "flag", [-1] * 20),
        ("x", "score", [1e6] * 20),
        ("albumin", "level", [0] * 300),
        ("MELD", "score", list(range(101, 113))),
    ],
)
def test_a_pile_that_could_be_real_is_asked_about_and_each_answer_settles_it(name, shape, cells):
    frame = planted(name, shape, *cells)
    (question,) = Study(frame, "died").check().questions
    for answer, blanks in zip(question.answers[:2], (len(cells), 0), strict=True):
        study = Study(frame, "died")
        study.answer(answer)
        check = study.check()
        assert not check.questions and check.cohort.sample.frame[name].isna().sum() == blanks


def test_codes_that_are_few_but_of_one_family_are_asked_about():
    check = Study(planted("x", "score", 60, 77, 88, 88, 99, 99), "died").check()
    assert len(check.questions) == 3 and blank_rows(check, "x") == [1, 2, 3, 4, 5]


def test_many_columns_with_one_doubtful_code_make_one_question():
    frame = planted("x", "grade", *[9] * 20)
    study = Study(frame.assign(**{f"x{i}": np.roll(frame.x, 30 * i) for i in range(1, 8)}), "died")
    (question,) = study.check().questions
    study.answer(question.answers[0])
    assert study.check().cohort.sample.frame.isna().sum().sum() == 8 * 20


def test_blanking_comes_before_filters_formulas_and_the_time():
    frame = planted("x", "score", *[999] * 30)
    frame["days"] = np.where(frame.index >= 390, -99, 700 + frame.index * 7 % 300)
    frame["w"] = np.roll(frame.x, 100)
    settings = {
        "outcome": {"time": "days", "horizon": 900},
        "filters": {"ill": "w > 5"},
        "derived": {"twice": "2 * x"},
        "beat": {"old": "x + 1"},
    }
    cohort = Study(frame, "died", event=1, settings=settings).check().cohort
    assert len(cohort.sample.y) == ROWS - 30 - 10
    assert cohort.sample.frame.twice.max() <= 80 and cohort.existing.old.isna().sum() == 30


def test_what_the_study_says_of_a_code_stands():
    frame = planted("state", "flag", *[9] * 40).drop(columns="died")
    assert len(Study(frame, "state", event=1).check().cohort.sample.y) == ROWS - 40
    assert Study(frame, "state", event=9).check().cohort.sample.y.sum() == 40
    derived = {"derived": {"untested": "x == 999"}}
    check = Study(planted("x", "score", *[999] * 30), "died", settings=derived).check()
    assert [question.topic for question in check.questions] == ["missing code"]


def test_a_code_among_levels_is_blank():
    frame = planted("x", "grade", *[99] * 20)
    frame["sex"] = np.where(frame.index < 20, "9", np.where(frame.z > 0, "M", "F"))
    check = Study(frame, "died", settings={"columns": {"x": {"type": "category"}}}).check()
    assert blank_rows(check, "x") == blank_rows(check, "sex") == list(range(20))


def test_only_conventional_codes_are_stored_and_few_patients_are_not_counted():
    cohort = Study(planted("age", "years", 999, 243, 243), "died").check().cohort
    assert describe(Variable("age"), cohort).missing == ("999",)
    stored = [own for own in decisions(cohort) if '"age"' in own.text]
    assert len(stored) == 2 and all("some values" in own.text for own in stored)
    assert "243" not in str(stored)


def test_the_model_blanks_the_codes_of_its_study(quick):
    frame = planted("x", "cells", *[9999] * 40)
    frame["died"] = 1 * (frame.x.where(frame.x < 9999, 100) + 60 * frame.z > 130)
    model = quick(frame).model
    coded, blank = (model.predict(frame[:1].assign(x=value)) for value in (9999, np.nan))
    assert coded.risk.isna().all()
    pd.testing.assert_frame_equal(
        coded.drop(columns="x", errors="ignore"), blank.drop(columns="x", errors="ignore")
    )


@pytest.mark.parametrize(
    ("file", "codes"),
    [
        (
            "sentinel",
            {"age": 999, "creatinine": 999, "bilirubin": 99, "meld": 999, "cold_time": -99},
        ),
        ("zero", {"creatinine": 0, "albumin": 0, "lactate": 0}),
    ],
)
def test_exports_with_codes(shared, file, codes):
    path = shared / f"faults/{file}.csv"
    check, written = Study(path, "died").check(), pd.read_csv(path, encoding_errors="replace")
    assert not check.questions
    for name in written.select_dtypes("number"):
        assert blank_rows(check, name) == np.flatnonzero(written[name] == codes.get(name)).tolist()


def test_nothing_is_asked_about_a_later_column_unless_the_study_reads_it():
    table = planted("Red blood cell count", "level", *range(100, 140))
    later = {"columns": {"Red blood cell count": {"known_at_prediction": False}}}
    read = later | {"filters": {"anaemic": "`Red blood cell count` < 4"}}
    asked = [len(Study(table, "died", settings=own).check().questions) for own in ({}, later, read)]
    assert asked == [1, 0, 1]
