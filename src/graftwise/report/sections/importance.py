"""Which variables the model leans on, and what markers that few patients have add to them."""

from functools import partial

from matplotlib.axes import Axes

from graftwise.analyses import importance, markers
from graftwise.analyses.markers import FoldValues, Pair
from graftwise.report import hidden, phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.phrases import fine, interval, p_value
from graftwise.study.results import Findings

SHOWN = 25
SETS = ("Markers alone", "Markers + all", "Markers + best N", "Best N alone")
_MEASURES = {"true_skill": "True skill", "ppv": "PPV", "npv": "NPV", "auc": "AUC"}


@titled("importance", "Which variables matter most?", folded=True)
def importance_section(findings: Findings, result: importance.Result) -> Blocks:
    counted = (
        f"Ranks count in the {result.met} of {result.folds} folds where a threshold gave "
        f"{findings.design.threshold}."
        if result.met
        else f"In none of the {result.folds} folds did a threshold give "
        f"{findings.design.threshold}, so all count, at Youden's."
    )
    found = result.variables
    columns = {
        "Variable": [findings.label(v.name) for v in found],
        f"Folds in the top {result.top}": [str(v.in_top) for v in found],
        "Mean loss": [fine(v.lost) for v in found],
        "SD": [fine(v.spread) for v in found],
    }
    yield Text(
        "Each variable was shuffled among held-out patients, to see how much true skill the "
        f"model ({result.label}) lost. Variables that carry the same information share it, so "
        "each can look unimportant."
    )
    yield Text(counted, "aside")
    yield Figure(
        "permutation-importance",
        "Permutation importance",
        f"In order of how often each was among the top {result.top}. Bars are the mean loss, "
        "and lines one standard deviation over folds.",
        lambda axes: _draw_importance(axes, findings, result),
        (7.0, plotting.rows_height(len(found[:SHOWN]))),
    )
    yield TextTable.of("permutation-importance", "Every variable", columns)


def _draw_importance(axes: Axes, findings: Findings, result: importance.Result) -> None:
    shown = result.variables[:SHOWN]
    axes.barh(
        range(len(shown)),
        [v.lost for v in shown],
        xerr=[v.spread for v in shown],
        color=plotting.BLUE,
        error_kw={"linewidth": 0.8, "ecolor": plotting.INK},
    )
    plotting.label_rows(axes, [findings.label(v.name) for v in shown], "True skill lost")


@titled("markers", "What do the markers add?")
def markers_section(findings: Findings, result: markers.Result) -> Blocks:
    names = phrases.series(findings.label(name) for name in result.markers)
    pairs = {(p.first, p.second): p for p in result.measures["true_skill"].pairs}
    who = f"{hidden.count(result.rows, 'Some')} rows"
    who += "" if result.events is None else f", {result.events:,} with the event,"
    yield Text(
        f"{who} have {names}. Among them, "
        f"adding the markers to the best routine variables {_verdict(pairs[2, 3], 1)}. "
        f"Adding those variables to the markers {_verdict(pairs[0, 2], -1)}."
    )
    yield Text(
        "Patients are tested for a reason, so this says nothing about testing everyone. "
        f"In each of {result.folds} folds the variables were ranked on all training patients, "
        f"and N (median {result.chosen:g}) was chosen on those with the markers; the held-out "
        f"rows played no part in either. The model is: {result.label}.",
        "aside",
    )
    for key, measure in result.measures.items():
        name = _MEASURES[key]
        caption = f"A value for each fold. Friedman's test: {phrases.p_is(measure.friedman)}."
        draw = partial(_draw_boxes, measure, name)
        yield Figure(f"markers-{key}".replace("_", "-"), name, caption, draw, (4.6, 2.6))
    yield Figure(
        "markers-path",
        "Adding variables to the markers, one at a time",
        "Mean over folds, on held-out rows. N was not chosen from this curve.",
        partial(_draw_path, result),
        (4.6, 3.0),
    )
    rows = [
        [
            _MEASURES[key],
            f"{SETS[p.first]} minus {phrases.uncapitalised(SETS[p.second])}",
            interval(p.difference, fine),
            p_value(p.wilcoxon),
            p_value(p.corrected),
        ]
        for key, measure in result.measures.items()
        for p in measure.pairs
    ]
    header = ["Measure", "Comparison", "Difference (95% interval)", "Wilcoxon p", "Corrected p"]
    note = (
        "Both p-values have Bonferroni's correction for six pairs. Wilcoxon's test, the paper's, "
        "takes overlapping folds for independent, so its p is too small. The intervals and the "
        "verdict use Nadeau and Bengio's corrected resampled t-test."
    )
    yield TextTable("markers", "Pairwise comparisons", header, rows, note, words=2)


def _verdict(pair: Pair, sign: int) -> str:
    change = sign * (pair.difference.estimate or 0.0)
    size = f"true skill {phrases.signed(change)}, corrected {phrases.p_is(pair.corrected)}"
    if pair.corrected is None or pair.corrected >= 0.05:
        return f"was not shown to help, though it may ({size})"
    return f"{'helped' if change > 0 else 'did harm'} ({size})"


def _draw_boxes(measure: FoldValues, name: str, axes: Axes) -> None:
    axes.boxplot(
        measure.values,
        positions=range(len(SETS)),
        orientation="horizontal",
        widths=0.55,
        patch_artist=True,
        boxprops={"facecolor": "#cfe4f2", "edgecolor": plotting.BLUE},
        medianprops={"color": plotting.INK, "linewidth": 1.6},
        flierprops={"markersize": 3},
    )
    plotting.label_rows(axes, SETS, name)
    axes.locator_params(axis="x", nbins=5)


def _draw_path(result: markers.Result, axes: Axes) -> None:
    axes.plot(range(len(result.path)), result.path, marker="o", markersize=3.5)
    axes.locator_params(axis="x", integer=True)
    axes.set(xlabel="Variables added", ylabel="True skill")
