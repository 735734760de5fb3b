"""What the report says of centres, periods and subgroups, on simulated hospitals."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from graftwise.report.sections import groups
from graftwise.report.verdict import judge

RIDGE = {"run": ["logistic"], "deliver": "logistic"}


def network(sizes, strengths, seed=0):
    """`x` has each centre's own strength."""
    rng = np.random.default_rng(seed)
    site = np.repeat(np.arange(len(sizes)), sizes)
    x = rng.normal(size=len(site)).round(2)
    died = rng.random(len(x)) < expit(np.array(strengths)[site] * x - 1.5)
    return pd.DataFrame({"x": x, "site": [f"S{n}" for n in site], "died": died})


def said(found, topic):
    return dict(judge(found).paragraphs())[topic]


def test_small_centres_where_it_fails_reach_the_verdict(quick):
    frame = network([200] * 2 + [25] * 12 + [4] * 30, [2.5] * 2 + [0] * 42)
    asked = {"models": RIDGE, "data": {"centre": "site"}}
    found = quick(frame, settings=asked | {"analyses": {"centres": True, "homogeneity": True}})
    result = found.findings.analyses["centres"]
    area = result.summaries["auc"]
    assert area.centres == (frame.groupby("site").died.nunique() == 2).sum()
    assert result.summaries["in_the_large"].centres == result.held_out == 44
    assert area.mean.high < 0.75 < min(p.figures.auc.low for p in result.centres[:2] if p.figures)
    text = said(found.findings, "Elsewhere")
    assert "each of 44 centres" in text and f"{44 - area.centres} had no AUC" in text
    assert f"expect {area.prediction.low:.2f} to {area.prediction.high:.2f}, which may be" in text
    tested = groups.homogeneity_section(found.findings, found.findings.analyses["homogeneity"])
    assert "Only 14 of 44 centres" in tested.blocks[0].text


def test_two_centres_are_too_few_and_a_failing_one_is_named(quick):
    frame = network([700, 250], [2.5, 0])
    asked = {"models": RIDGE, "data": {"centre": "site"}}
    found = quick(frame, settings=asked | {"analyses": {"centres": True, "subgroups": True}})
    found = found.findings
    assert "too few centres to tell" in said(found, "Elsewhere")
    assert "clearly worse within “Centre: S1”" in said(found, "Ranking")
    lead = groups.subgroups_section(found, found.analyses["subgroups"]).blocks[0].text
    assert "not shown to do better than chance in “Centre: S1”." in lead


def test_a_split_by_date_keeps_the_scores_to_beat_and_accounts_for_every_row(quick):
    frame = network([300, 200], [2.5, -0.3]).assign(year=np.repeat([2015.0, 2020], [300, 200]))
    frame.loc[:39, "year"] = np.nan
    frame = frame.drop(columns="site").assign(new=frame.x.where(frame.year == 2020))
    asked = {"models": RIDGE, "beat": {"Old": "x", "New": "new"}, "data": {"drop": ["new"]}}
    asked["analyses"] = {"temporal": {"date": "year", "start": 2018}}
    found = quick(frame, settings=asked).findings
    result = found.analyses["temporal"]
    _, old, new = result.models
    expected = roc_auc_score(frame.died[300:], frame.x[300:])
    assert old.figures.auc.estimate == pytest.approx(expected) and new.figures is None
    assert "from 2018 on" in said(found, "Elsewhere")
    assert "no better than chance" in said(found, "Elsewhere")
    assert "The other 40 rows" in groups.temporal_section(found, result).blocks[1].text


@pytest.mark.parametrize(("large", "deaths"), [(4, 0), (3, 0), (3, 2)])
def test_the_summary_does_not_tell_that_nobody_died_in_a_small_centre(quick, large, deaths):
    frame = network([90] * large + [8], [2] * (large + 1))
    frame.loc[90 * large :, "died"] = np.arange(8) < deaths
    asked = {"models": RIDGE, "data": {"centre": "site"}, "analyses": {"centres": True}}
    found = quick(frame, settings=asked).findings
    result = found.analyses["centres"]
    assert result.centres[-1].events is None
    assert [own.centres for own in result.summaries.values()] == [None, large + 1, None]
    text = said(found, "Elsewhere")
    assert f"each of {large + 1} centres" in text and "had no AUC" not in text
    assert "In a new centre like these, expect" in text  # however the small centre fared
