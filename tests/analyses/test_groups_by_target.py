"""One set of risk groups at several horizons or grades, against brute force."""

from dataclasses import replace
from itertools import combinations, pairwise
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from graftwise import stats
from graftwise.modelfile.groups import RiskGroups
from graftwise.modelfile.targets import TargetName
from graftwise.outcomes.kinds import Graded, TimeToEvent
from graftwise.report import group_table
from graftwise.report.pages import macros
from graftwise.validation.grouping import Grouping
from graftwise.validation.sample import Sample

GROUPS = RiskGroups(by="risk", names=("low", "middle", "high"), limits=(0.3, 0.6))
HORIZONS, GRADES = (3.0, 1.0, 2.0, 8.0), ("0", "1", "2", "3", "4")


def grouped(rows, seed, graded=False):
    """Simulated patients in the groups of a given model, and the names of its targets."""
    rng = np.random.default_rng(seed)
    risk = rng.random(rows)
    death, rival, loss = rng.exponential([3 / (0.1 + risk), [20] * rows, [12] * rows])
    time = np.minimum.reduce([death, rival, loss])
    outcome = TimeToEvent(time, (time == death) + 2 * (time == rival), HORIZONS)
    names = [TargetName.horizon(at, "years") for at in HORIZONS]
    if graded:
        outcome = Graded(np.digitize(-death, [-8, -3, -2, -1]).astype(float), GRADES, 2)
        names = [TargetName.grade(int(place), GRADES) for place in outcome.rungs]
    sample = Sample(pd.DataFrame(index=range(rows)), outcome, np.arange(rows))
    return Grouping.of_given(GROUPS, sample, risk[:, None] ** np.arange(1, 5), None), names


def test_each_group_has_its_own_incidence_and_mean_risk_at_every_horizon():
    grouping, names = grouped(1500, 0)
    found, outcome = grouping.with_figures(names), grouping.sample.outcome
    assert [at.name.label for at in found.by_target] == ["1 year", "2 years", "3 years", "8 years"]
    assert found.by_target[2].figures == found.figures
    for at in found.by_target:
        assert len(at.figures) == 3
        for line, predicted in zip(at.figures, at.predicted, strict=True):
            rows = grouping.own == line.first
            curve = stats.cumulative_incidence(outcome.time[rows], outcome.status[rows])
            assert line.observed.estimate == pytest.approx(
                curve.estimate[curve.time <= at.name.at][-1]
            )
            risk = grouping.risk[rows, HORIZONS.index(at.name.at)]
            assert predicted == line.predicted == pytest.approx(risk.mean(), abs=1e-5)


@pytest.mark.parametrize("graded", [False, True])
def test_no_line_nor_any_difference_of_two_targets_is_a_small_cell(graded):
    shapes = set()
    for seed in range(25):
        grouping, names = grouped(70 + 8 * seed, seed, graded)
        shown = []
        for at in grouping.with_figures(names).by_target:
            shapes.add(len(at.figures))
            sample = grouping.sample.at(names.index(at.name))
            for line in at.figures:
                rows = (line.first <= grouping.own) & (grouping.own <= line.last)
                assert min(sample.sides(rows)) >= 5
            shown.append((sample.y, {line.first for line in at.figures}))
        for (y, starts), (other, theirs) in combinations(shown, 2):
            for first, end in pairwise([*sorted(starts & theirs), 3]):
                between = (y != other) & (first <= grouping.own) & (grouping.own < end)
                assert not 0 < between.sum() < 5
    assert shapes == {0, 1, 2, 3}


def test_repeats_that_agree_show_no_more_than_one_does():
    for seed in range(8):
        once, names = grouped(150, seed)
        thrice = replace(once, held_out=np.tile(once.held_out, (3, 1)))
        tables = (group_table.by_target(own.with_figures(names)).rows for own in (once, thrice))
        assert next(tables) == next(tables)


def test_a_file_whose_targets_divide_the_groups_otherwise_is_refused():
    grouping, names = grouped(1500, 0)
    content = grouping.with_figures(names).model_dump()
    content["by_target"][0]["figures"] = content["by_target"][0]["figures"][1:]
    with pytest.raises(ValueError, match="figures of the risk groups"):
        RiskGroups(**content)


def test_groups_that_share_their_figures_keep_their_colours_and_limits_on_the_card():
    every = (grouped(70 + 8 * seed, seed) for seed in range(25))
    found = (grouping.with_figures(names) for grouping, names in every)
    groups = next(own for own in found if len(own.figures) == 2)
    model = SimpleNamespace(groups=groups, targets=None, performance=None)
    table = macros("parts.html").groups_by_target(model)
    for line in group_table.lines(groups):
        assert f'tint-{line.tint}">{line.name}<' in table
    assert "30% to &lt; 60%" in table
