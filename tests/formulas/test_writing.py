import random

import pandas as pd
import pytest

from graftwise.errors import InputError
from graftwise.formulas import holds, parse
from graftwise.formulas.writing import (
    Condition,
    days_until,
    difference,
    quote_name,
    read_condition,
    read_days_until,
    read_name,
)

PIECES = [*"ab1 `\"'\\\n()[],.=<é血", "and", "True", "not", "1e3", " or ", "missing"]


def test_any_name_and_value_stay_one_name_and_one_value():
    rng = random.Random(0)

    def text():
        return "".join(rng.choices(PIECES, k=rng.randint(1, 4)))

    for _ in range(300):
        a, b = text(), text()
        assert read_name(quote_name(a)) == a
        assert read_days_until(difference(a, b)) == ([a], b)
        assert read_days_until(days_until([a, b], a)) == ([a, b], a)
        for own in (
            Condition(a, "is", (text(),)),
            Condition(a, "is not", (text(), -2.5, text())),
            Condition(a, ">=", (rng.gauss(0, 1) * 10 ** rng.randint(-9, 20),), per=b),
            Condition(a, "contains", (text(),)),
            Condition(a, rng.choice(["blank", "not blank", "yes"])),
        ):
            assert read_condition(own.formula) == own


def test_a_written_condition_picks_the_rows_that_it_names():
    frame = pd.DataFrame({"a `b`": pd.Categorical(["5' 10\"", "other", "x"]), "or": [1.0, 2, 3]})
    for own, expected in (
        (Condition("a `b`", "is", ("5' 10\"", "x")), [1, 0, 1]),
        (Condition("or", ">", (1,)), [0, 1, 1]),
    ):
        assert holds(parse(own.formula, ""), frame).tolist() == expected


def test_hand_written_conditions_are_read():
    assert read_condition("(ebl/weight ≥ 80)") == Condition("ebl", ">=", (80,), "weight")
    assert read_condition("status in ('a', 2)") == Condition("status", "is", ("a", 2))
    assert read_name("time (days)", ["time (days)"]) == "time (days)"


@pytest.mark.parametrize(
    "text", ["a > 1 and b > 2", "1 < a < 3", "a > b", "a / 2 > 1", "a +", "a in []", "not a"]
)
def test_other_formulas_have_no_parts(text):
    assert read_condition(text) is None


def test_a_comparison_needs_its_value():
    with pytest.raises(InputError, match="no value"):
        _ = Condition("age", ">").formula
