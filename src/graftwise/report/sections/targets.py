"""A model at each of several horizons or grades: one table, and a small panel for each.

The other sections describe the main target alone, and `of_main` makes them say so.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from graftwise.report import hidden, naming, phrases, plotting
from graftwise.report.document import Blocks, Figure, Section, Text, TextTable
from graftwise.report.figure_layout import tidy
from graftwise.report.sections import decisions, performance
from graftwise.report.verdict import targets as verdict
from graftwise.stats.claims import CHANCE
from graftwise.stats.performance import StoredEstimate
from graftwise.study.results import UPDATED, Findings

KEY, HOW_FAR = "targets", "How far ahead can it see?"
# These say for themselves which targets they are about, or are about none.
_OF_ALL = {KEY, "risk-groups", "patients", "checked", "columns", "skipped", "method", "tripod"}
_OF_ALL |= {"survival", "grades", "end-points", "correlations", "edits", "updating", "case-mix"}
ACROSS = 4  # targets whose figures fit side by side on a page
_MEASURES = {
    "AUC": "auc",
    "Brier skill": "brier_skill",
    "Calibration slope": "slope",
    "Calibration in the large": "in_the_large",
}


def is_of_main(findings: Findings, section: Section) -> bool:
    return bool(naming.main(findings)) and section.key not in _OF_ALL


def of_main(findings: Findings, section: Section) -> Section:
    if not (own := naming.main(findings)) or not is_of_main(findings, section):
        return section
    text = f"This section is about the main horizon, {own.label}."
    if naming.is_graded(findings):
        text = f"In this section, the event is {own.label}."
    return replace(section, blocks=[Text(text, "aside"), *section.blocks])


def section(findings: Findings) -> Section:
    title = "Does it work for every grade?" if naming.is_graded(findings) else HOW_FAR
    return Section(KEY, title, list(_blocks(findings)) if findings.targets else [])


def _blocks(findings: Findings) -> Blocks:
    kind, where = naming.kind(findings), naming.everywhere(findings)
    whose = (
        "is judged here, as it was given,"
        if findings.external
        else "is judged on held-out patients"
    )
    yield Text(
        f"The {findings.noun} {whose} {where}. Its threshold and the limits of its risk groups "
        f"are those{naming.at_main(findings)}, the main {kind}. "
        f"{verdict.fading(findings) if findings.signal else ''}".strip()
    )
    yield by_target(findings)
    areas = {
        findings.name(key): [own.models[key].auc for own in findings.targets]
        for key in [findings.delivered, *compared(findings)]
    }
    yield auc_figure(KEY, f"AUC {where}", [own.name.label for own in findings.targets], areas)
    yield from _panels(findings)
    if findings.overall:
        yield Text(performance.concordance_means(findings))
        yield overall(findings)


def compared(findings: Findings) -> list[str]:
    """Each score to beat, the best other model, and any that the verdict names."""
    keys = [
        key
        for key in findings.models
        if key not in (findings.delivered, UPDATED)
        and not findings.in_doubt(key)
        and all(key in own.models for own in findings.targets)
    ]
    models = (key for key in keys if key not in findings.existing)
    best = max(models, key=lambda key: findings.models[key].auc.estimate or 0.0, default=None)
    named = {label for label, _ in verdict.ahead(findings)}
    shown = [
        k for k in keys if k in (best, *findings.existing) or findings.models[k].label in named
    ]
    return sorted(shown, key=lambda key: key not in findings.existing)


def _rows(
    findings: Findings, key: str, fields: Mapping[str, str], start: str
) -> Iterator[list[str]]:
    """A row for each of a model's figures that any target has. `fields` says where each is."""
    for name, field in fields.items():
        cells = []
        for own in findings.targets:
            value: Any = own.models.get(key)
            for step in field.split("."):
                value = getattr(value, step, None)
            if not value or value.estimate is None:
                cells.append(hidden.WORD if own.events is None else "–")
            else:  # where the events are hidden, what is left was rounded
                is_fine = "." in field and own.events is not None
                cells.append(phrases.interval(value, phrases.fine if is_fine else phrases.number))
        if set(cells) - {hidden.WORD, "–"}:
            yield [start + name, *cells]


def by_target(findings: Findings) -> TextTable:
    every, under = findings.targets, "\N{EM SPACE}"
    rows, empty = [["Events", *(hidden.count(own.events) for own in every)]], [""] * len(every)
    if any(own.censored != 0 for own in every) and not naming.is_graded(findings):
        rows.append(["Censored before then", *(hidden.count(own.censored) for own in every)])
    rates = (hidden.WORD if own.rate is None else phrases.percent(own.rate) for own in every)
    rows += [["Observed risk", *rates], *_rows(findings, findings.delivered, _MEASURES, "")]
    for key in compared(findings):
        fields = {"Its AUC": "auc", "Difference in AUC": "difference.auc"}
        if not (findings.external and findings.external.scores[key].fitted_here):
            fields["Difference in Brier score"] = "difference.brier"
        rows += [[f"Against {findings.name(key)}", *empty], *_rows(findings, key, fields, under)]
    if updated := list(_rows(findings, UPDATED, _MEASURES, under)):
        rows += [["After the update, cross-validated", *empty], *updated]
    note = (
        "With 95% intervals, each for its own figure alone: among so many, one may miss its ideal "
        "by chance. Brier skill is 0 for giving everyone the same risk, and 1 for perfect risks. "
        "The ideal slope is 1. Calibration in the large is above 0 where risks are too low."
    )
    if compared(findings):
        note += (
            f" A difference is paired, and favours the {findings.noun} if it is positive for the "
            "AUC or negative for the Brier score."
        )
    header = ["Measure", *(phrases.capitalised(own.name.label) for own in every)]
    title = f"Performance {naming.everywhere(findings)}"
    return TextTable("targets", title, header, rows, note + hidden.why(rows)).stacked(ACROSS)


def overall(findings: Findings) -> TextTable:
    keys = [key for key in findings.overall if key != UPDATED]
    columns = {"Model": [findings.name(key) for key in keys]}
    for name, field in performance.concordances(findings).items():
        found = [getattr(findings.overall[key], field) for key in keys]
        columns[name] = [phrases.interval(own.c, phrases.fine) for own in found]
        if len(keys) > 1:
            columns[f"Difference in {name}"] = [
                phrases.interval(own.difference, phrases.fine) if own.difference else "–"
                for own in found
            ]
    title = f"Ranking over {'all grades' if naming.is_graded(findings) else 'the whole follow-up'}"
    note = "With 95% intervals."
    note += f" A difference is the {findings.noun}'s C less the other's." * (len(keys) > 1)
    return TextTable.of("concordance", title, columns, note)


def auc_figure(
    name: str, title: str, labels: Sequence[str], areas: Mapping[str, Sequence[StoredEstimate]]
) -> Figure:
    """`areas` has each model's AUC at each of the `labels`."""
    draw = partial(_draw_areas, labels, areas)
    return Figure(f"{name}-auc", title, "With 95% intervals.", draw, (7.0, 3.0))


def _draw_areas(
    labels: Sequence[str], areas: Mapping[str, Sequence[StoredEstimate]], axes: Axes
) -> None:
    axes.axhline(CHANCE, color=plotting.GREY, linewidth=0.7, linestyle=":")
    for place, (label, values) in enumerate(areas.items()):
        shift, style = 0.07 * (place - (len(areas) - 1) / 2), plotting.line_style(place)
        x = np.arange(len(values)) + shift
        y, low, high = np.array([(own.estimate, own.low, own.high) for own in values], float).T
        axes.plot(x, y, label=tidy(label), marker="osD^v<>"[place % 7], markersize=4.5, **style)
        axes.vlines(x, low, high, color=style["color"], linewidth=1)
    axes.set_xticks(range(len(labels)), [own.replace(" or worse", "\nor worse") for own in labels])
    axes.set(ylabel="AUC", xlim=(-0.4, len(labels) - 0.6), ylim=(None, 1.0))
    axes.legend(loc="lower left")


def _panels(findings: Findings) -> Blocks:
    where, first = naming.everywhere(findings), findings.delivered
    curves = {own.name.label: own.models[first].calibration for own in findings.targets}
    draws = {
        label: partial(performance.draw_calibration, curve=curve)
        for label, curve in curves.items()
        if curve.risk
    }
    if len(draws) > 1:
        caption = (
            "On the diagonal, predicted and observed risk agree. Each panel has its own scale."
        )
        yield plotting.panels("targets-calibration", f"Calibration {where}", caption, draws)
    keys = [first, *compared(findings)][: len(plotting.COLOURS)]
    draws = {
        own.name.label: partial(
            decisions.draw_decisions,
            curves={tidy(own.models[key].label): own.models[key].decision for key in keys},
            brief=True,
        )
        for own in findings.targets
        if own.models[first].decision.thresholds
    }
    if len(draws) > 1:
        caption = (
            "A model is of use at the thresholds of risk where it lies above both treating "
            f"everyone and treating no one. The band is the {findings.noun}'s 95% interval."
        )
        caption += f" {decisions.POINTS}" * bool(findings.external)
        yield plotting.panels("targets-decisions", f"Decision curves {where}", caption, draws)
