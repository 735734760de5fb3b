import json
import re

import numpy as np
import pandas as pd
import pytest

from graftwise import InputError
from graftwise.report.sections.table_one import section


def shown(found):
    return str(section(found.findings, found.findings.analyses["table_one"]))


def table(quick, frame, column="died", options=True, **settings):
    found = quick(frame, column, settings={"analyses": {"table_one": options}, **settings})
    return found, {row.name: row for row in found.findings.analyses["table_one"].variables}


@pytest.mark.parametrize(
    ("numbers", "key"),
    [
        ("welch", "welch"),
        ("mann-whitney", "mann_whitney"),
        ("kruskal-wallis", "kruskal_by_y"),
    ],
)
def test_numbers_agree_with_r(quick, shared, numbers, key):
    expected = json.loads((shared / "reference/r/expected.json").read_text())["table1"]
    frame = pd.read_csv(shared / "reference/r/data/pbc5y.csv").drop(columns="id")
    rows = table(quick, frame, "y", {"numbers": numbers})[1]
    for name, r in expected["continuous"].items():
        row, events = rows[name], rows[name].summaries[1]
        assert row.known[1:] == r["n"] and row.p == pytest.approx(r[key]["p"], rel=1e-7)
        assert row.difference == pytest.approx(r["smd"], abs=5e-4)
        low, middle, high = r["quartiles_events"]
        exact = [r["mean"][0], r["sd"][0]] if numbers == "welch" else [middle, low, high]
        assert [events.centre, *events.spread] == pytest.approx(exact, abs=0.51 * 10**-row.decimals)
        assert events.centre == pytest.approx(exact[0], rel=0.05)


def test_the_pusan_p_values_come_back_from_a_cohort_with_its_tables(quick, shared, tmp_path):
    printed = pd.read_csv(shared / "reference/paper-tables.csv", dtype={"printed": str})
    printed = printed[printed.paper.str.startswith("000") & printed.quantity.str.startswith("p_")]
    rng, columns = np.random.default_rng(0), {}
    for place, line in printed.iterrows():
        cells = np.array([part.split() for part in line.inputs.split(";")], dtype=float)
        if line.quantity == "p_means":
            draws = [rng.normal(size=int(n)) for n in cells[:, 2]]
            parts = [
                mean + sd * (z - z.mean()) / z.std(ddof=1)
                for (mean, sd, _), z in zip(cells, draws, strict=True)
            ]
        else:
            names = [f"level {k}" for k in "abcd"[: len(cells)]]
            parts = [rng.permutation(np.repeat(names, n)) for n in cells.T.astype(int)]
        columns[f"v{place}"] = np.concatenate(parts)
    frame = pd.DataFrame(columns).assign(age=rng.normal(55, 10, 245), died=np.arange(245) < 82)
    options = {"numbers": "welch", "categories": "fisher-2x2", "columns": list(columns)}
    found, rows = table(quick, frame, options=options, data={"drop": list(columns)})
    exact = pd.read_csv(found.save(tmp_path / "run") / "private/table-one.csv")
    exact = exact.groupby("variable").p.first()
    assert len(printed) == 65
    for place, line in printed.iterrows():
        name = f"v{place}"
        assert exact[name] == pytest.approx(line.recomputed, rel=1e-6)
        small = (
            line.quantity != "p_means" and pd.crosstab(frame[name], frame.died).min(axis=None) < 5
        )
        assert (rows[name].p == pytest.approx(line.recomputed, rel=1e-6)) != small


def test_the_shape_picks_the_summary_and_counts_have_denominators(quick, patients, open_page):
    frame = patients(400)
    frame.loc[:29, "sex"] = None
    columns = {"creatinine": {"label": "Creatinine", "unit": "mg/dL"}}
    found, rows = table(quick, frame, data={"markers": ["crp"]}, columns=columns)
    assert list(rows) == ["age", "creatinine", "sex", "ward", "noise", "crp"]
    assert [row.test.split()[0] for row in rows.values()] == [
        *("Welch's", "Mann-Whitney", "Fisher's", "Chi-square", "Welch's", "Mann-Whitney")
    ]
    counts = pd.crosstab(frame.sex, frame.died)
    men, of = counts.yes.male, counts.yes.sum()
    share = counts.loc["male"] / counts.sum()
    signed = (share.yes - share.no) / np.sqrt((share * (1 - share)).mean())
    assert rows["sex"].difference == pytest.approx(signed, abs=5e-4)
    text = open_page(found.to_html()).inner_text("#table-one")
    assert re.search(rf"Sex: male\t\S+ \S+\t{men}/{of} .*\t30 \(7.5%\)", text, re.IGNORECASE)
    assert "Creatinine (mg/dL), median [IQR]" in text and "(marker)" in text
    assert "too small" not in text


def test_a_median_is_the_true_one(quick, patients):
    frame = patients(251).assign(platelets=np.round(118 * np.exp(np.linspace(-2, 2, 251))))
    found, rows = table(quick, frame)
    assert rows["platelets"].summaries[0].centre == frame.platelets.median() == 118
    assert "'118 [" in shown(found) and "rounded to the last digit shown" in shown(found)


def test_yates_is_used_when_asked(quick, patients):
    from scipy.stats import chi2_contingency

    frame = patients()
    row = table(quick, frame, options={"categories": "yates"})[1]["sex"]
    assert row.p == pytest.approx(chi2_contingency(pd.crosstab(frame.sex, frame.died)).pvalue)


def test_the_censored_stand_apart(quick, patients):
    from scipy.stats import ttest_ind

    frame = patients().assign(days=np.tile([10.0, 200.0, 300.0], 100))
    outcome = {"time": "days", "event": 'died == "yes"', "horizon": 250}
    found, rows = table(quick, frame, None, outcome=outcome)
    event, other = (frame.died == "yes") & (frame.days < 250), frame.days > 250
    sizes = [300, event.sum(), other.sum(), (~event & ~other).sum()]
    assert found.findings.analyses["table_one"].sizes == sizes
    welch = ttest_ind(frame.age[event], frame.age[other], equal_var=False)
    assert rows["age"].p == pytest.approx(welch.pvalue)
    assert f"Censored (n = {sizes[3]})" in shown(found)


def test_nothing_of_a_few_patients_is_shown(quick, patients):
    """One patient has six rows: rarity is counted in patients."""
    frame = patients().assign(patient=np.maximum(np.arange(300), 5), rare=np.nan, never=np.nan)
    frame.loc[:5, "ward"] = "Dr Secret's ward"
    frame.loc[:7, "rare"] = 987.65 + np.arange(8)
    found, rows = table(quick, frame, data={"patient": "patient", "markers": ["rare", "never"]})
    sizes = frame.ward.value_counts()
    pooled = {level.name: level.counts[0] for level in rows["ward"].levels}
    assert len(pooled) == 3 and pooled[f"{sizes.index[0]} or rarer levels"] == sizes.iloc[0] + 6
    assert rows["rare"].summaries == [None] * 3 and rows["rare"].p is None
    assert "Secret" not in shown(found) + json.dumps(found.to_dict())
    assert "p-values are too small" in shown(found)


@pytest.mark.parametrize(
    ("name", "message"), [("agee", 'Did you mean "age"'), ("patient", "is an identifier")]
)
def test_bad_columns_are_refused(quick, patients, name, message):
    frame = patients().assign(patient=np.arange(300))
    with pytest.raises(InputError, match=message):
        table(quick, frame, options={"columns": name}, data={"patient": "patient"})


def test_a_group_under_the_studys_own_limit_gets_no_summary(quick, patients):
    frame = patients(200)
    known = [*frame.index[frame.died == "yes"][:8], *frame.index[frame.died == "no"][:30]]
    found, rows = table(quick, frame.assign(lactate=frame.creatinine[known]), suppress_below=11)
    row = rows["lactate"]
    assert row.known == [38, None, None] and row.p is None
    assert [summary is None for summary in row.summaries] == [False, True, False]
    assert "too few patients" in shown(found)


@pytest.mark.parametrize(
    "cells",
    [
        {"absent": (40, 90), "tense": (14, 2), None: (12, 30)},
        {"absent": (30, 60), "mild": (20, 40), "tense": (1, 9), None: (8, 22)},
        {"absent": (1, 12), "tense": (1, 11), None: (50, 100)},
    ],
)
def test_blanks_that_are_counted_do_not_cover_for_a_hidden_level(quick, cells):
    """`cells` has each level's patients with the event and without."""
    lines = [
        (level, died)
        for level, counts in cells.items()
        for died, count in zip((True, False), counts, strict=True)
        for _ in range(count)
    ]
    frame = pd.DataFrame(lines, columns=["ascites", "died"])
    frame["age"] = np.random.default_rng(0).normal(55, 9, len(frame))
    asked = {"analyses": {"table_one": True, "subgroups": {"by": ["ascites"]}}}
    analyses = quick(frame, settings=asked).findings.analyses
    row = next(row for row in analyses["table_one"].variables if row.name == "ascites")
    shown = {level.name for level in row.levels if level.counts[1] is not None}
    parts = analyses["subgroups"].groups
    shown |= {part.label.split(": ")[1] for part in parts if part.events is not None}
    shown |= {"blank"} if row.out_of[1] is not None else set()
    rest = frame[~frame.ascites.fillna("blank").isin(shown)]
    assert min(rest.died.sum(), (~rest.died).sum()) >= 5
    assert len(cells) > 3 or (row.p, row.difference) == (None, None)


@pytest.fixture(scope="module")
def graded(quick, patients):
    """Simulated grades. Nearly all with an oedema of 1 died, and few have over three tumours."""
    frame, rng = patients(400), np.random.default_rng(5)
    died = (frame.died == "yes").to_numpy()
    frame["asa"] = np.minimum(rng.integers(1, 5, 400) + (died & (rng.random(400) < 0.2)), 4)
    frame["oedema"] = rng.choice([0, 0.5], 400, p=[0.85, 0.15])
    frame.loc[[*np.flatnonzero(died)[:12], *np.flatnonzero(~died)[:2]], "oedema"] = 1
    frame["tumours"] = rng.choice([1, 2, 3], 400, p=[0.6, 0.25, 0.15])
    frame.loc[:2, "tumours"] = [4, 7, 11]
    frame["drained"] = np.where(rng.random(400) < 0.82, 0, rng.uniform(50, 900, 400).round())
    frame["inr"] = rng.choice([1.0, 1.1, 1.2, 1.3, 1.4, 1.5], 400)
    bands = {"oedema": [1], "asa": [3], "tumours": [2, 5]}
    asked = {"analyses": {"table_one": True, "subgroups": {"bands": bands}}}
    found = quick(frame, settings=asked | {"columns": {"drained": {"unit": "mL"}}})
    return frame, found, {r.name: r for r in found.findings.analyses["table_one"].variables}


def test_a_grade_is_counted_and_compared_by_ranks(graded):
    from scipy.stats import mannwhitneyu

    frame, _, rows = graded
    counts = pd.crosstab(frame.asa, frame.died)
    assert {level.name: level.counts[1:] for level in rows["asa"].levels} == {
        str(grade): [own.yes, own.no] for grade, own in counts.iterrows()
    }
    died = frame.died == "yes"
    assert rows["asa"].p == pytest.approx(mannwhitneyu(frame.asa[died], frame.asa[~died]).pvalue)
    assert rows["inr"].kind == "median"


def test_rare_values_join_their_neighbour_and_a_spike_is_counted(graded):
    frame, found, rows = graded
    tumours = {level.name: level.counts[0] for level in rows["tumours"].levels}
    assert list(tumours) == ["1", "2", "≥ 3"] and tumours["≥ 3"] == (frame.tumours >= 3).sum()
    [drained] = rows["drained"].levels
    assert (drained.name, drained.counts[0]) == ("> 0 mL", (frame.drained > 0).sum())
    assert "0 [0, 0]" not in shown(found)


def test_grades_with_a_small_cell_are_divided_by_outcome_only_together(graded):
    from scipy.stats import fisher_exact

    frame, found, rows = graded
    row, counts = rows["oedema"], pd.crosstab(frame.oedema > 0, frame.died)
    assert [(level.name, level.counts[1] is None) for level in row.levels] == [
        *(("0", False), ("0.5", True), ("1", True))
    ]
    assert row.levels[2].counts[0] == 14 and "0.5 or 1, together" in shown(found)
    assert row.together.counts[1:] == [counts.yes[True], counts.no[True]]
    assert row.p == pytest.approx(fisher_exact(counts).pvalue)


def test_a_subgroups_cut_point_cannot_undo_the_pooling_of_grades(graded):
    groups = {part.label: part.events for part in graded[1].findings.analyses["subgroups"].groups}
    assert {"asa: < 3", "asa: ≥ 3", "tumours: < 2", "tumours: ≥ 2"} <= set(groups)
    # The events below 1, less those at 0 in Table 1, would be those at 0.5.
    assert "oedema: < 1" not in groups and groups["oedema: 0.5"] is None
