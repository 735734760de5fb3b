"""A count or a grade is printed in whole numbers, the only values that it is scored at."""

import numpy as np
import pandas as pd
import pytest

from graftwise import Edit
from graftwise._words import band_labels, whole_band_labels
from graftwise.report.pages import card_page


def holds(label, value):
    sign, _, number = label.rpartition(" ")
    if sign in ("<", "≥"):
        return (value < int(number)) == (sign == "<")
    return int(sign.removesuffix(" to") or number) <= value <= int(number)


@pytest.mark.parametrize("cuts", [[1], [2, 3, 5], [0.5, 1.5, 4], [-2, 0, 1], [15, 25]])
@pytest.mark.parametrize("lowest", [-5, 0, 1])
def test_each_whole_number_reads_as_the_cut_points_score_it(cuts, lowest):
    labels = whole_band_labels(cuts, lowest)
    for value in range(lowest, 40):
        found = [k for k, label in enumerate(labels) if holds(label, value)]
        assert found == [np.searchsorted(cuts, value, "right")]


def test_a_band_without_a_whole_number_keeps_its_limits():
    assert whole_band_labels([1.2, 1.7], 0) == band_labels([1.2, 1.7])


def test_a_card_and_its_edits(quick, tmp_path):
    rng = np.random.default_rng(0)  # simulated patients
    frame = pd.DataFrame({"nodes": rng.geometric(0.2, 600) - 1, "age": rng.integers(20, 90, 600)})
    frame["died"] = rng.random(600) < 0.15 * np.minimum(frame.nodes, 3) + frame.age / 250
    cuts = {"nodes": {"cut_points": [1]}, "age": {"cut_points": [40, 60], "required": True}}
    edit = Edit(quick(frame, settings={"columns": cuts}).save(tmp_path / "run"))
    edit = edit.change("nodes", cuts=[1, 2, 5], points=[0, 1, 2, 3])
    model = edit.change("nodes", points={"2 to 4": 4, ">= 5": 5}).run().model
    nodes = next(item for item in model.card.items if item.variable.name == "nodes")
    assert nodes.bands() == [("0", 0), ("1", 1), ("2 to 4", 4), ("≥ 5", 5)]
    assert "2 to 4 (4)" in model.edits[-1].sentence
    assert "2 to 4 <b>4</b>" in card_page(model) and "40 to &lt; 60" in card_page(model)
    found = model.predict(pd.DataFrame({"nodes": [4, 4.5], "age": 59.5}))
    assert found.risk.notna().tolist() == [True, False]
