"""Benefit by MELD, and the validation of its two models."""

from functools import partial
from typing import TYPE_CHECKING

from graftwise._words import time_words
from graftwise.matching.benefit.model import ModelCheck
from graftwise.report import plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.phrases import interval, number, series
from graftwise.report.simulation import words
from graftwise.study.simulation.results import BenefitSummary, SimulationFindings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MODELS = {"waiting": "Death without a transplant", "graft": "Death or graft loss"}


@titled("benefit", "Transplant benefit by MELD")
def by_meld(found: SimulationFindings) -> Blocks:
    if not (own := found.benefit):
        yield Text("This history has too few deaths to fit a model of transplant benefit.")
        return
    yield Text(
        "Benefit is the years that a candidate can expect with a working graft, less those with "
        "none, ever. Transplant takes from the list those who worsen, so survival without one is "
        "weighted to put them back. Benefit depends on the horizon, and the order of two "
        "candidates can change with it."
    )
    if len(own.bands) > 1:
        caption = "Means of the candidates in each band, with 95% intervals."
        yield Figure(
            "benefit", "Years gained by a transplant", caption, partial(_draw, own), (7, 3)
        )
    main = words.years(own.horizons[0])
    columns = {
        "MELD at entry": [band.meld for band in own.bands],
        "Candidates": [f"{band.candidates:,}" for band in own.bands],
        f"Of {main}, without a liver": [number(band.without[0]) for band in own.bands],
        f"Of {main}, with one": [number(band.with_liver[0]) for band in own.bands],
    }
    for at, horizon in words.rising(own.horizons):
        gained = [interval(band.benefit[at]) for band in own.bands]
        columns[f"Gained within {words.years(horizon)}"] = gained
    note = "Each candidate is taken on entering the replay, with one of the list's own donors."
    if beyond := [words.years(h) for h in sorted(own.horizons) if h > own.followed]:
        note += (
            f" Follow-up reaches {words.years(own.followed)}, so the figures at {series(beyond)} "
            "assume that the last hazards seen go on unchanged."
        )
    yield TextTable.of("benefit", "Expected years", columns, note)


def _draw(own: BenefitSummary, axes: "Axes") -> None:
    places = range(len(own.bands))
    for at, horizon in words.rising(own.horizons)[::-1]:
        values, style = [band.benefit[at] for band in own.bands], plotting.line_style(at)
        heights = [value.estimate or 0.0 for value in values]
        axes.plot(places, heights, label=f"Within {words.years(horizon)}", **style)
        plotting.error_bars(axes, places, values)
    axes.axhline(0, color=plotting.GREY, linewidth=0.6)
    axes.set_xticks(places, [band.meld for band in own.bands])
    axes.set(xlabel="MELD at entry", ylabel="Years gained")
    axes.legend(loc="upper left")


@titled("validation", "How well benefit's two models predict")
def validation(found: SimulationFindings) -> Blocks:
    if not found.benefit:
        return
    checks = found.benefit.checks
    yield Text(
        "Each model was tested on patients that it was not fitted to. An AUC of 0.5 is chance and "
        "1 is perfect. Benefit subtracts one model's years from the other's, so their risks must "
        "be right as well as in order: the slope, and observed over expected events, should be "
        "near 1."
    )
    for model, name in _MODELS.items():
        own = [check for check in checks if check.model == model]
        if not own:
            yield Text(f"{name}: there were too few events to test this model.", "warning")
        elif all((check.auc.low or 0) <= 0.5 for check in own):
            text = "this model was not shown to predict better than chance."
            yield Text(f"{name}: {text}", "warning")
        elif off := [time_words(check.days, "days") for check in own if _is_off(check)]:
            yield Text(f"{name}: this model's risks are off at {series(off)}.", "warning")
    if checks:
        columns = {
            "Model": [_MODELS[own.model] for own in checks],
            "Within": [time_words(own.days, "days") for own in checks],
            "AUC": [interval(own.auc) for own in checks],
            "Calibration slope": [interval(own.slope) for own in checks],
            "Observed over expected": [interval(own.observed_to_expected) for own in checks],
        }
        note = "With 95% intervals."
        if inferred := max(own.inferred for own in checks):
            note += (
                f" Up to {inferred:.0%} of the deaths without a transplant were not observed. They "
                "are inferred for recipients whose like are never left waiting."
            )
        yield TextTable.of("validation", "Held-out performance", columns, note, 2)


def _is_off(check: ModelCheck) -> bool:
    """Clearly so, and by more than a fifth."""
    return any(
        not (own.low or 0) <= 1 <= (own.high or 1) and not 0.8 <= (own.estimate or 1) <= 1.25
        for own in (check.slope, check.observed_to_expected)
    )
