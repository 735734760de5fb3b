"""How well the delivered model ranks patients, and whether its risks can be believed."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from matplotlib.axes import Axes

from graftwise._words import counted
from graftwise.analyses.holdout import TestSetFigures
from graftwise.report import naming, phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.figure_layout import tidy
from graftwise.report.plotting import BLUE, GREY, ORANGE
from graftwise.report.verdict import claims
from graftwise.stats.performance import CalibrationCurve, Performance, RiskByOutcome, StoredEstimate
from graftwise.study.results import Findings
from graftwise.validation.totals import TotalBand

FiguresT = TypeVar("FiguresT")
_MEANINGS = {  # each with its ideal value
    "Observed over expected": ("Above 1, risks are too low.", "1"),
    "Calibration in the large": (
        "Intercept with the slope fixed at 1. Above 0, risks are too low.",
        "0",
    ),
    "Calibration slope": ("Below 1, risks are too extreme; above 1, too timid.", "1"),
    "Integrated calibration index": ("Mean distance from a risk to the lowess curve.", "0"),
    "Brier score": ("Mean squared error of the risks.", "0"),
    "Brier skill": ("The share of that error saved, beside giving everyone the same risk.", "1"),
    "Log-loss": ("Like the Brier score, but harder on confident mistakes.", "0"),
}


@titled("ranking", "Does it rank patients correctly?")
def discrimination(findings: Findings) -> Blocks:
    own = findings.performance
    whose = "The figures in this section come from patients held out while the model was built."
    averaged = " Each is the mean of the folds' curves."
    if findings.external:
        whose, averaged = "The model was applied to these patients as it was given.", ""
    yield Text(f"{whose} An AUC of 0.5 is a coin toss, and 1 is a perfect ranking.")
    yield Figure(
        "roc",
        "ROC curves",
        f"The nearer the top left corner, the better.{averaged}",
        lambda axes: draw_roc(axes, plotted(findings, findings.models)),
    )
    if len(own.risk_by_outcome.events) > 1:
        yield Figure(
            "risk-by-outcome",
            "Predicted risk by outcome",
            "The less the two overlap, the better the model separates them. Bins with few "
            "patients are widened; a bar's area is its share of the group.",
            lambda axes: _draw_risks(axes, own.risk_by_outcome),
        )
    if findings.external and (area := findings.external.auc_in_full):
        text = f"Without the {findings.external.ranged:,} rows that had only a range of risks"
        yield Text(f"{text}, the AUC is {phrases.interval(area, phrases.fine)}.", "aside")
    if not findings.targets and (values := concordance(findings)):
        yield Text(f"Over the whole follow-up, {values}. {concordance_means(findings)}", "aside")


def concordances(findings: Findings) -> dict[str, str]:
    """The overall measures that the run has: each one's name, and its field of `Overall`."""
    if not (own := findings.overall.get(findings.delivered)):
        return {}
    return {"Harrell's C": "harrell", "Uno's C": "uno"} if own.uno else {"Ordinal C": "harrell"}


def concordance(findings: Findings) -> str:
    """``Harrell's C was 0.83 (0.79 to 0.87) and Uno's C was 0.80 (0.75 to 0.84)``"""
    return " and ".join(
        f"{name.replace('Ordinal', 'the ordinal')} was "
        + phrases.interval(getattr(findings.overall[findings.delivered], field).c)
        for name, field in concordances(findings).items()
    )


def concordance_means(findings: Findings) -> str:
    if naming.is_graded(findings):
        return (
            "Of two patients with different grades, the ordinal C is how often the one with the "
            "worse grade had the higher risk."
        )
    last = findings.targets[-1].name.label if findings.targets else "the horizon"
    return (
        "Of two patients, C is how often the one who had the event sooner had the higher risk: "
        "Harrell's counts the pairs as they were followed, and Uno's weights them to allow for "
        f"censoring, up to {last}."
    )


def plotted(findings: Findings, models: Mapping[str, FiguresT]) -> list[FiguresT]:
    """The delivered model, then the best few others: more lines could not be told apart."""
    others = [key for key in models if key != findings.delivered and not findings.in_doubt(key)]
    best = sorted(others, key=lambda key: -(findings.models[key].auc.estimate or 0.0))[:6]
    return [models[findings.delivered], *(models[key] for key in others if key in best)]


def draw_roc(axes: Axes, models: Sequence[Performance | TestSetFigures]) -> None:
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.7)
    for place, model in enumerate(models):
        axes.plot(
            model.roc.false_positive_rate,
            model.roc.true_positive_rate,
            label=f"{tidy(model.label)} {phrases.number(model.auc.estimate)}",
            **plotting.line_style(place),
        )
    axes.set(xlim=(0, 1), ylim=(0, 1.005), xlabel="1 − specificity", ylabel="Sensitivity")
    plotting.in_percent(axes)
    axes.legend(loc="lower right", title="AUC", alignment="right", frameon=True, edgecolor="white")


def _draw_risks(axes: Axes, bins: RiskByOutcome) -> None:
    widths = [high - low for low, high in zip(bins.edges, bins.edges[1:], strict=False)]
    for shares, label, colour, line in (
        (bins.non_events, "Without the event", BLUE, "--"),
        (bins.events, "With the event", ORANGE, "-"),
    ):
        heights = [share * min(widths) / width for share, width in zip(shares, widths, strict=True)]
        axes.stairs(
            heights,
            bins.edges,
            fill=True,
            label=label,
            facecolor=(colour, 0.3),
            edgecolor=colour,
            linewidth=1.2,
            linestyle=line,
        )
    axes.set(xlabel="Predicted risk", ylabel="Share of the group")
    axes.set_ylim(0, axes.get_ylim()[1] * 1.15)
    plotting.in_percent(axes)
    axes.legend(loc="upper right")


@titled("calibration", "Can its risks be believed?")
def calibration(findings: Findings) -> Blocks:
    own = findings.performance
    if gives_risk := bool(own.calibration.risk):
        verdict = phrases.calibration(claims.calibration(findings))
        yield Text(
            f"Among patients given a risk of 30%, about 30 in 100 should have the event. {verdict}"
        )
    else:
        yield Text("The table gives no risks. These are the ones observed at each total.")
    if findings.external and findings.external.update:
        yield Text("This section is about the model before its update.", "aside")
    if gives_risk:
        yield Figure(
            "calibration",
            "Calibration",
            f"{'Patients' if findings.external else 'Held-out patients'} in groups of like risk, "
            "and a lowess curve, with 95% intervals. "
            "On the diagonal, predicted and observed risk agree.",
            lambda axes: draw_calibration(axes, own.calibration),
        )
    if len(findings.totals) > 1:
        apparent = "These patients built the card, so the agreement is apparent, not validated. "
        yield Figure(
            "risk-by-total",
            "Predicted and observed risk by total",
            f"{'' if findings.external else apparent}Totals with few patients are pooled.",
            lambda axes: _draw_totals(axes, findings.totals),
        )
    if gives_risk:
        yield _explained(own)
    if bands := findings.totals:
        columns = {
            "Total": [_span(band) for band in bands],
            "Rows": [f"{band.rows:,}" for band in bands],
            "Predicted risk": [phrases.or_dash(band.predicted, phrases.risk) for band in bands],
            "Observed risk (95% interval)": [phrases.share(band.observed) for band in bands],
        }
        yield TextTable.of("risk-by-total", "Risk by total", columns, _accounted(findings))


def _accounted(findings: Findings) -> str:
    """Where every row of the study went, so that the table adds up."""
    shown = sum(band.rows for band in findings.totals)
    lacking = findings.rows - findings.censored - shown
    text = "" if findings.external else "These risks are apparent, not validated. "
    if any(band.typical for band in findings.totals):
        text += "Rows that lacked an item of the card are scored as typical in it. "
    if shown == findings.rows:
        return f"{text}The table has all {shown:,} rows."
    censored = "were censored before the horizon (the others are weighted to stand in for them)"
    reasons = [
        counted(count, why, "row")
        for count, why in ((findings.censored, censored), (lacking, "lacked an item of the card"))
        if count
    ]
    start = f"The table has {shown:,} of the {findings.rows:,} rows"
    return f"{text}{start}: {phrases.series(reasons)}."


def measures(own: Performance) -> dict[str, StoredEstimate | None]:
    """A model's main figures, by the names that tables give them."""
    return {
        "AUC": own.auc,
        "Observed over expected": own.observed_expected,
        "Calibration in the large": own.in_the_large,
        "Calibration slope": own.slope,
        "Integrated calibration index": own.ici,
        "Brier score": own.brier,
        "Brier skill": own.brier_skill if own.brier_skill.estimate is not None else None,
        "Log-loss": own.log_loss,
        "Sensitivity": own.at_threshold.sensitivity,
        "Specificity": own.at_threshold.specificity,
    }


def _explained(own: Performance) -> TextTable:
    rows = [
        [name, *_MEANINGS[name], phrases.interval(value, phrases.fine)]
        for name, value in measures(own).items()
        if value and name in _MEANINGS
    ]
    header = ["Measure", "Meaning", "Ideal", "Estimate (95% interval)"]
    return TextTable("calibration", "Calibration and accuracy", header, rows, words=2)


def draw_calibration(axes: Axes, curve: CalibrationCurve) -> None:
    reached = [*curve.risk, *curve.high, *(g.observed.high or 0.0 for g in curve.groups)]
    top = min(1.0, 1.05 * max(reached))
    axes.plot([0, top], [0, top], color=GREY, linewidth=0.7)
    axes.fill_between(curve.risk, curve.low, curve.high, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(curve.risk, curve.observed, label="Smoothed", **plotting.line_style(0))
    predicted, observed = [g.predicted for g in curve.groups], [g.observed for g in curve.groups]
    plotting.error_bars(axes, predicted, observed, label="Groups of patients")
    axes.set(xlim=(0, top), ylim=(0, top), xlabel="Predicted risk", ylabel="Observed risk")
    plotting.in_percent(axes)
    axes.legend(loc="upper left")


def _span(band: TotalBand) -> str:
    return str(band.first) if band.first == band.last else f"{band.first} to {band.last}"


def _draw_totals(axes: Axes, bands: list[TotalBand]) -> None:
    places = range(len(bands))
    if predicted := [b.predicted for b in bands if b.predicted is not None]:
        axes.bar(places, predicted, color=BLUE, alpha=0.35, label="Predicted")
    plotting.error_bars(axes, places, [b.observed for b in bands], label="Observed")
    labels = [_span(band).replace(" to ", "–") for band in bands]
    axes.set_xticks(places, labels, rotation=90 if len(bands) > 8 else 0)
    axes.set(xlabel="Total points", ylabel="Risk", ylim=(0, None))
    plotting.in_percent(axes, "y")
    axes.legend(loc="upper left")
