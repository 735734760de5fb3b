"""How far the model depends on these particular patients.

These are the cohort's size, and what refits to other samples show: their stability, the optimism of
the bootstrap, and the papers' single split.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from graftwise._words import plain
from graftwise.analyses import holdout, optimism, sample_size, stability
from graftwise.analyses.holdout import TestSetFigures
from graftwise.analyses.sample_size import LearningStep
from graftwise.analyses.stability import CutPoint
from graftwise.report import phrases, plotting
from graftwise.report.document import Block, Blocks, Figure, Section, Text, TextTable, titled
from graftwise.report.phrases import interval, number, percent
from graftwise.report.sections.performance import draw_roc, plotted
from graftwise.study.results import Findings

_NAMES = {"auc": "AUC", "slope": "Calibration slope", "brier": "Brier score"}


def sample_size_section(findings: Findings, result: sample_size.Result) -> Section:
    rows = [
        ["Coefficients need shrinking by under 10%", f"{result.for_shrinkage:,}"],
        ["Optimism in Nagelkerke's R² is under 0.05", f"{result.for_optimism:,}"],
        ["The overall risk is known to within 5 points", f"{result.for_overall_risk:,}"],
    ]
    advice = (
        "That is the least for building a model: to show that its risks are right can take more."
        if result.enough
        else "With fewer, validated figures remain honest, but the choice of variables and each "
        "patient's risk are unstable. Offering fewer variables, chosen beforehand, lowers the need."
    )
    note = (
        f"Riley et al. (2019), for {result.parameters} candidate parameters, a risk of "
        f"{phrases.risk(result.rate or findings.rate)} and {result.strength}."
    )
    blocks: list[Block] = [
        Text(f"{result.sentence} {advice}"),
        TextTable("sample-size", "Patients needed", ["So that", "Patients"], rows, note),
    ]
    if result.learning_curve:
        caption = "A curve that still climbs at the right would gain from more patients."
        draw = partial(_draw_learning_curve, result.learning_curve)
        blocks.append(Figure("learning-curve", "Learning curve", caption, draw))
    return Section("sample-size", "Were there enough patients?", blocks, not result.learning_curve)


def _draw_learning_curve(steps: list[LearningStep], axes: Axes) -> None:
    rows = [step.rows for step in steps]
    axes.plot(rows, np.array([step.auc.estimate for step in steps], float))
    plotting.error_bars(axes, rows, [step.auc for step in steps])
    axes.set(xlabel="Training rows", ylabel="Validated AUC", xlim=(0, None))


@titled("stability", "Would other patients give the same model?")
def stability_section(findings: Findings, result: stability.Result) -> Blocks:
    columns = {
        "Variable": [findings.label(v.name) for v in result.variables],
        "In the model": ["yes" if v.chosen else "no" for v in result.variables],
        "Its cut-points": [_cuts(v.cuts) for v in result.variables],
        "Commonest others": [_cuts(v.other_cuts) for v in result.variables],
        "Refits with it": [percent(v.share) for v in result.variables],
    }
    note = "Percentages are of all refits. A cut-point returns only if it is exactly the same."
    yield Text(
        f"The whole procedure ({result.label}) was repeated on {result.refits} bootstrap "
        f"samples. A patient's risk moved by {phrases.number(100 * result.mean_error, 1)} "
        "percentage points on average, and changed side of the threshold in "
        f"{percent(result.changed_side)} of refits. A variable that seldom returns stands in "
        "for others like it: do not read it as a cause."
    )
    yield Figure(
        "prediction-instability",
        "Prediction instability",
        "For patients grouped by their risk, the median and the middle 50% and 95% of the "
        "risks that refits gave them.",
        lambda axes: _draw_risks(axes, result),
    )
    yield Figure(
        "classification-instability",
        "Changing side of the threshold",
        "How often a refit put these patients on the other side of the dotted threshold.",
        lambda axes: _draw_sides(axes, result),
    )
    yield TextTable.of("stability", "How often each variable returns", columns, note, words=4)


def _cuts(cuts: list[CutPoint]) -> str:
    return ", ".join(f"{plain(cut.at)} ({percent(cut.share)})" for cut in cuts)


def _draw_risks(axes: Axes, result: stability.Result) -> None:
    risks = [band.risk for band in result.bands]
    lowest, low, median, high, highest = zip(*(b.quantiles for b in result.bands), strict=True)
    top = min(1.0, 1.05 * max(*highest, *risks))
    axes.plot([0, top], [0, top], color=plotting.GREY, linewidth=0.7)
    for below, above in ((lowest, highest), (low, high)):
        axes.fill_between(risks, below, above, color=plotting.BLUE, alpha=0.18, linewidth=0)
    axes.plot(risks, median, marker="o", markersize=3.5)
    axes.set(xlim=(0, top), ylim=(0, top), xlabel="Risk from the model", ylabel="Risk from refits")
    plotting.in_percent(axes)


def _draw_sides(axes: Axes, result: stability.Result) -> None:
    risks, changed = zip(*((band.risk, band.changed_side) for band in result.bands), strict=True)
    axes.axvline(result.threshold, color=plotting.GREY, linestyle=":")
    axes.plot(risks, changed, marker="o", markersize=3.5)
    axes.set(xlim=(0, None), ylim=(0, None), xlabel="Risk from the model", ylabel="Share of refits")
    plotting.in_percent(axes)


@titled("optimism", "What does the bootstrap say?", folded=True)
def optimism_section(findings: Findings, result: optimism.Result) -> Blocks:
    rows = [
        [
            findings.models[key].label,
            name,
            number(own.apparent[measure], 3),
            number(own.corrected[measure], 3),
            number(getattr(findings.models[key], measure).estimate, 3),
        ]
        for key, own in result.models.items()
        for measure, name in _NAMES.items()
    ]
    header = ["Model", "Measure", "Apparent", "Corrected", "Cross-validated"]
    yield Text(
        f"Harrell's bootstrap, with the whole procedure repeated on {result.resamples} "
        "samples. It is offered for regressions only: it flatters a flexible model badly, "
        "and even a regression when predictors are many. The cross-validated figures remain "
        "the headline."
    )
    yield TextTable("optimism", "Optimism-corrected figures", header, rows, words=2)


@titled("holdout", "What would a single split have shown?", folded=True)
def holdout_section(findings: Findings, result: holdout.Result) -> Blocks:
    own, validated = result.models[findings.delivered], findings.performance
    drawn = plotted(findings, result.models)
    yield Text(
        f"Many papers judge a model on one split. Here {result.test_rows:,} rows, with "
        f"{result.test_events:,} events, were set aside and every model was built again on the "
        f"other {result.train_rows:,}. On that test set the delivered model had an AUC "
        f"of {interval(own.auc)}. Another split would give another figure, so quote the "
        f"validated AUC of {interval(validated.auc)}, which tests every patient."
    )
    yield _holdout_table(findings, result)
    yield Figure(
        "holdout-roc",
        "ROC curves on the single test set",
        "From one split, not the validated curves.",
        lambda axes: draw_roc(axes, drawn),
    )
    yield Figure(
        "holdout-decision-curve",
        "Decision curves on the single test set",
        "A model is of use where it lies above both treating everyone and treating no one.",
        lambda axes: _draw_decisions(axes, result, drawn),
    )
    if result.folds:
        yield _training(result)


def _holdout_table(findings: Findings, result: holdout.Result) -> TextTable:
    rows = [
        [
            phrases.with_rows(m.label, m.rows, result.test_rows),
            *map(interval, (m.auc, m.accuracy, m.recall, m.f1, findings.models[key].auc)),
        ]
        for key, m in result.models.items()
    ]
    header = ["Model", "AUC, single split", "Accuracy", "Recall", "F1", "Validated AUC"]
    source = f"out-of-fold risks in {result.folds} folds" if result.folds else "the model's risks"
    note = (
        f"With 95% intervals: DeLong's for the AUC, and percentiles of {result.resamples:,} "
        "bootstrap samples of patients for accuracy, recall (sensitivity) and F1. Each threshold "
        f"is {findings.design.threshold}, from {source} within the training set. Always "
        f"guessing the commoner outcome has an accuracy of {number(result.majority)}."
    )
    if unqualified := [m.label for m in result.models.values() if not m.qualified]:
        note += f" None qualified for {phrases.series(unqualified)}, so Youden's stood in."
    return TextTable("holdout", "Performance on the single test set", header, rows, note)


def _training(result: holdout.Result) -> TextTable:
    rows = [
        [m.label, f"{number(m.fold_auc)} ({number(m.fold_sd)})", phrases.risk(m.threshold)]
        for m in result.models.values()
    ]
    header = ["Model", f"AUC over {result.folds} folds, mean (SD)", "Threshold"]
    return TextTable("holdout-training", "Cross-validation within the training set", header, rows)


def _draw_decisions(axes: Axes, result: holdout.Result, models: Sequence[TestSetFigures]) -> None:
    for place, model in enumerate(models):
        axes.plot(result.thresholds, model.net_benefit, **plotting.line_style(place))
    plotting.default_strategies(axes, result.thresholds, result.treat_all, width=1.5)
    top = 1.1 * max(result.treat_all[0], 0.01, *(max(model.net_benefit) for model in models))
    axes.set_ylim(-0.3 * top, top)
    axes.legend(loc="upper right", title="Models as in the ROC curves", title_fontsize=8.5)
