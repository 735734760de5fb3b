"""What would follow from acting on the model."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from graftwise.report import hidden, phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.figure_layout import tidy
from graftwise.report.phrases import interval, share
from graftwise.report.sections.performance import plotted
from graftwise.stats.performance import AtThreshold, DecisionCurve, StoredEstimate
from graftwise.study.results import Findings

LONG_GAP = 0.15  # of the axis. A line across more would pass for figures that are not known
POINTS = "Points mark the thresholds that can be shown without telling of a few patients."
_WHOLE = "The whole curves are in the run's private folder, as decision-curves.svg."


@titled("decisions", "Would acting on it help?")
def decisions(findings: Findings) -> Blocks:
    own = findings.performance
    if own.calibration.risk:  # a published table may give none
        yield from _decision_curve(findings, own.decision)
        if (at := own.at_threshold).threshold is None:
            yield Text("The model has no threshold, so no sensitivity or specificity.", "aside")
        else:
            yield _at_threshold(at, _whose(findings, phrases.risk(at.threshold)))
    yield from _by_total(findings)


def _decision_curve(findings: Findings, curve: DecisionCurve) -> Blocks:
    if not curve.thresholds:
        text = "There is no decision curve: every threshold would tell of a few patients."
        yield Text(text + f" {_WHOLE}" * bool(findings.external))
        return
    yield Text(
        "Think of the risk at which you would act. The model is worth using there if its curve, "
        "and the whole band around it, lie above both treating everyone and treating no one."
    )
    shown = {tidy(own.label): own.decision for own in plotted(findings, findings.models)}
    points = f" {POINTS} {_WHOLE}" if is_thinned(findings) else ""
    yield Figure(
        "decision-curve",
        "Decision curves",
        "Net benefit is true positives per patient, less false positives weighted by the odds "
        f"of the threshold. The band is the first model's 95% interval.{points}",
        lambda axes: draw_decisions(axes, shown),
        size=(7.0, 3.7),
    )
    if findings.external:
        yield _net_benefit(findings, curve)


def _whose(findings: Findings, threshold: str) -> str:
    policy = findings.design.threshold
    if findings.external:
        before = " The figures are those before the update." if findings.external.update else ""
        return f"The threshold of {threshold} was set beforehand.{before}"
    if findings.format == 1:
        return (
            f"Each resample took its own threshold, by {policy}, and their median was {threshold}. "
            "So these figures are not those of the delivered model's threshold: fit it again for "
            "those."
        )
    return (
        f"What to expect of the delivered {findings.noun} in new patients, at its threshold of "
        f"{threshold}. That was set by {policy}."
    )


def _by_total(findings: Findings) -> Blocks:
    calls = {band.first: band.from_first for band in findings.totals if band.from_first}
    if not calls:
        return
    columns = {
        "Total called positive": [
            f"{total} or more" + ("" if at.threshold is None else " (the card's threshold)")
            for total, at in calls.items()
        ],
        "Sensitivity": [share(at.sensitivity) for at in calls.values()],
        "Specificity": [share(at.specificity) for at in calls.values()],
        "Positive predictive value": [share(at.ppv) for at in calls.values()],
        "Negative predictive value": [share(at.npv) for at in calls.values()],
    }
    complete = findings.performance.blanks and not findings.totals[0].typical
    note = (
        f"{'Observed' if findings.external else 'Expected in new patients'}"
        f"{', among those who have every item' if complete else ''}, with 95% intervals. A total "
        "is skipped where it would tell of a few patients; private/risk-by-total.csv has them all."
    )
    if findings.external and findings.external.update:
        note = f"These totals are those of the card before its update. {note}"
    yield TextTable.of("threshold-by-total", "If you act from another total", columns, note)


def private_figures(findings: Findings, private: Mapping[str, pd.DataFrame]) -> Iterator[Figure]:
    """A validation's decision curves at every threshold."""
    if (table := private.get("net-benefit")) is None:
        return
    own = DecisionCurve(**{name: table[name].tolist() for name in DecisionCurve.model_fields})
    shown = {tidy(findings.performance.label): own} | {
        tidy(key): own.model_copy(update={"net_benefit": table[f"net_benefit: {key}"].tolist()})
        for key in findings.existing
        if not findings.in_doubt(key)
    }
    yield Figure(
        "decision-curves", "Decision curves", "", lambda a: draw_decisions(a, shown), (7.0, 3.7)
    )


def is_thinned(findings: Findings) -> bool:
    return any(_skips(own.decision) for own in plotted(findings, findings.models))


def _skips(curve: DecisionCurve) -> bool:
    """Whether some thresholds are left out, as they may be for a given model."""
    steps = np.diff([0, *curve.thresholds])
    return bool(len(steps) and steps.max() > min(1.5 * steps.min(), 0.015))


def draw_decisions(axes: Axes, curves: dict[str, DecisionCurve], brief: bool = False) -> None:
    """A `brief` drawing has room for only a word under it."""
    own = next(iter(curves.values()))
    # Treating everyone depends on no model, so any curve of the same patients has it.
    everyone = {
        at: benefit
        for curve in curves.values()
        if curve is own or (_skips(own) and _same_patients(own, curve))
        for at, benefit in zip(curve.thresholds, curve.treat_all, strict=True)
    }
    reach = max(everyone)
    for place, (label, curve) in enumerate(curves.items()):
        gaps = np.flatnonzero(np.diff(curve.thresholds) > max(LONG_GAP * reach, 0.015)) + 1
        at, benefit, low, high = (
            np.insert(np.array(values, float), gaps, np.nan)
            for values in (curve.thresholds, curve.net_benefit, curve.low, curve.high)
        )
        if not place:
            axes.fill_between(at, low, high, color=plotting.BLUE, alpha=0.12, lw=0)
        marker = "osD^v<>"[place] if _skips(curve) else ""
        axes.plot(
            at,
            benefit,
            label=label,
            marker=marker,
            ms=2 if brief else 3,
            **plotting.line_style(place),
        )
    # It is straight in the odds of the threshold, so it can be drawn across those that are skipped.
    known, benefits = np.array(sorted(everyone.items())).T
    grid = np.linspace(known[0], reach, 100)
    treat_all = np.interp(grid / (1 - grid), known / (1 - known), benefits)
    plotting.default_strategies(axes, grid.tolist(), treat_all.tolist(), width=1.4)
    if brief:
        axes.set_xlabel("Threshold")
    top = 1.08 * max(*own.high, *everyone.values(), 0.01)
    axes.set_ylim(-0.15 * top, top)
    axes.legend(loc="best" if _skips(own) else "upper right")


def _same_patients(a: DecisionCurve, b: DecisionCurve) -> bool:
    if not b.thresholds:
        return False
    rates = [own.treat_all[0] * (1 - own.thresholds[0]) + own.thresholds[0] for own in (a, b)]
    return abs(rates[0] - rates[1]) < 1e-3


def _net_benefit(findings: Findings, curve: DecisionCurve) -> TextTable:
    count = len(curve.thresholds)
    step = next(step for step in (1, 2, 5, 10, 20) if count <= 9 * step)
    shown = range(step - 1, count, step)
    benefits = [
        StoredEstimate(estimate=curve.net_benefit[k], low=curve.low[k], high=curve.high[k])
        for k in shown
    ]
    columns = {
        "Threshold": [f"{100 * curve.thresholds[k]:g}%" for k in shown],
        "The unchanged model (95% interval)": [interval(b, phrases.fine) for b in benefits],
    }
    for key in (key for key in findings.existing if not findings.in_doubt(key)):
        theirs = findings.models[key].decision
        known = dict(zip(theirs.thresholds, map(phrases.fine, theirs.net_benefit), strict=True))
        columns[findings.name(key)] = [known.get(curve.thresholds[k], hidden.WORD) for k in shown]
    columns["Treat everyone"] = [phrases.fine(curve.treat_all[k]) for k in shown]
    note = (
        "Treating no one has none. Here and in the curve, a threshold is skipped where it would "
        "tell of a few patients; the run's private folder has them all."
    )
    return TextTable.of("net-benefit", "Net benefit", columns, note)


def _at_threshold(at: AtThreshold, note: str) -> TextTable:
    odds = "What a {} multiplies the odds by"
    rows = [
        ["Sensitivity", "Patients with the event who are called positive", share(at.sensitivity)],
        ["Specificity", "Patients without it who are called negative", share(at.specificity)],
        ["Positive predictive value", "Positives who have the event", share(at.ppv)],
        ["Negative predictive value", "Negatives who do not", share(at.npv)],
        ["Accuracy", "Patients who are called correctly", share(at.accuracy)],
        ["Positive likelihood ratio", odds.format("positive"), interval(at.lr_positive)],
        ["Negative likelihood ratio", odds.format("negative"), interval(at.lr_negative)],
        ["F1", "Harmonic mean of sensitivity and positive predictive value", interval(at.f1)],
    ]
    note += " A risk at or above it is positive."
    if at.qualified < 1:
        note += (
            f" In {phrases.percent(1 - at.qualified)} of the resamples no threshold qualified, "
            "and Youden's stood in."
        )
    header = ["Measure", "Meaning", "Estimate (95% interval)"]
    return TextTable("threshold", "At the chosen threshold", header, rows, note, words=2)
