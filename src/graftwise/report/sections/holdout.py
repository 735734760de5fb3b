"""The papers' single split, beside the validated figures."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from graftwise.analyses.holdout import Result, TestSetFigures
from graftwise.report import phrases, plotting
from graftwise.report.document import Blocks, Figure, Table, Text, titled
from graftwise.report.phrases import interval, number
from graftwise.report.sections.performance import draw_roc, plotted
from graftwise.study.results import Findings


@titled("holdout", "What would a single split have shown?", folded=True)
def section(findings: Findings, result: Result) -> Blocks:
    own, validated = result.models[findings.delivered], findings.performance
    drawn = plotted(findings, result.models)
    yield Text(
        f"Many papers judge a model on one split. Here {result.test_rows:,} rows, with "
        f"{result.test_events:,} events, were set aside and every model was built again on the "
        f"other {result.train_rows:,}. On that test set the delivered model had an AUC "
        f"of {interval(own.auc)}. Another split would give another figure, so quote the "
        f"validated AUC of {interval(validated.auc)}, which tests every patient."
    )
    yield _table(findings, result)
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


def _table(findings: Findings, result: Result) -> Table:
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
    return Table("holdout", "Performance on the single test set", header, rows, note)


def _training(result: Result) -> Table:
    rows = [
        [m.label, f"{number(m.fold_auc)} ({number(m.fold_sd)})", phrases.risk(m.threshold)]
        for m in result.models.values()
    ]
    header = ["Model", f"AUC over {result.folds} folds, mean (SD)", "Threshold"]
    return Table("holdout-training", "Cross-validation within the training set", header, rows)


def _draw_decisions(axes: Axes, result: Result, models: Sequence[TestSetFigures]) -> None:
    for place, model in enumerate(models):
        axes.plot(result.thresholds, model.net_benefit, **plotting.line_style(place))
    plotting.default_strategies(axes, result.thresholds, result.treat_all, width=1.5)
    top = 1.1 * max(result.treat_all[0], 0.01, *(max(model.net_benefit) for model in models))
    axes.set_ylim(-0.3 * top, top)
    axes.legend(loc="upper right", title="Models as in the ROC curves", title_fontsize=8.5)
