"""What an offer says of the years that each candidate is expected to live and to gain."""

from typing import Any, NamedTuple

import pandas as pd

from graftwise._words import time_words
from graftwise.matching.benefit.model import BenefitModel
from graftwise.matching.offer.benefits import FIGURES, column_name
from graftwise.matching.settings import MatchSettings
from graftwise.report import phrases


class YearsTable(NamedTuple):
    """A row for each horizon. A cell is an estimate, if there is one, and its limits."""

    header: tuple[str, ...]
    rows: list[tuple[str, list[tuple[str, str]]]]
    main: str  # the horizon that decides


def standing(model: BenefitModel, settings: MatchSettings) -> str:
    return (
        f"The order is by the years of life gained within {_main(model)}. A candidate goes ahead "
        f"of a sicker one only where {settings.agreement:.0%} of the model's refits agree. The "
        "urgent, and those with an exception, keep their places."
    )


def cautions(model: BenefitModel) -> list[str]:
    lines = ["This model was built on simulated patients."] if model.simulated else []
    followed = time_words(model.followed, "years")
    if beyond := [
        time_words(own, "years") for own in sorted(model.horizons) if own > model.followed
    ]:
        lines.append(
            f"The registry followed enough patients for only {followed}. The figures for "
            f"{phrases.series(beyond)} assume that the last yearly risk goes on."
        )
    return lines


def table(model: BenefitModel, row: Any) -> YearsTable:
    rows = [
        (time_words(horizon, "years"), [_cell(row, figure, horizon) for figure in FIGURES])
        for horizon in sorted(model.horizons)
    ]
    header = "Years lived in", "Without a transplant", "With this liver", "Gain"
    return YearsTable(header, rows, _main(model))


def lines(model: BenefitModel, row: Any) -> list[str]:
    """For the terminal."""
    found = []
    for horizon, cells in table(model, row).rows:
        without, grafted, gained = (" ".join(cell).strip() for cell in cells)
        found.append(
            f"Of {horizon}: {without} without a transplant, {grafted} with this liver; "
            f"gain {gained}."
        )
    return [*found, f"Note: {row.prediction_note}."] if row.prediction_note else found


def gain(model: BenefitModel, row: Any) -> str:
    return " ".join(_cell(row, "benefit", model.horizons[0])).strip()


def both_ways(model: BenefitModel, row: Any) -> str:
    """For a line of a table, whose last column has the gain."""
    without, grafted = (" ".join(_cell(row, own, model.horizons[0])).strip() for own in FIGURES[:2])
    return f" Years without a transplant: {without}; with this liver: {grafted}."


def gain_note(model: BenefitModel) -> str:
    return f"Years are of the next {_main(model)}, with 95% intervals. offer.csv has every horizon."


def harm(model: BenefitModel, row: Any) -> list[str]:
    """An alarm, unless the liver is shown to lengthen the chosen candidate's life."""
    estimate, low, high = _figures(row, "benefit", model.horizons[0])
    figure = f"within {_main(model)}, the gain is {gain(model, row)} years"
    if estimate < 0 or high < 0:
        return [
            f"This liver is expected to harm {row.candidate}, who has more years ahead without a "
            f"transplant than with this graft: {figure}."
        ]
    if low <= 0:
        return [
            f"This liver is not shown to benefit {row.candidate}, and might harm them: {figure}."
        ]
    return []


def method(model: BenefitModel, settings: MatchSettings) -> list[str]:
    found = [
        "The years with this liver, and the years with no transplant ever, are the areas under two "
        "predicted survival curves. The gain is their difference, before rounding. Removal as too "
        "sick counts as death, and the years with this liver end if the graft is lost. A short "
        "horizon hides the gain of the young and of those with cancer, so read all of them.",
        f"The brackets hold 95% intervals, from {len(model.refits)} refits to resampled patients, "
        "widened because no model has quite the right form. "
        "They are for the average of such candidates, and not for one person's life. Where a value "
        "is blank or doubtful there is only a range, which covers all that the value could be.",
    ]
    if settings.policy == "benefit":
        found.append(
            "A candidate goes ahead only if, against each sicker candidate whom they pass, they "
            f"gain more within {_main(model)} by the model and by {settings.agreement:.0%} of its "
            "refits. Nobody passes a candidate who is urgent, who has an exception, or whose "
            "values are blank, doubtful or unlike those in the registry."
        )
    return found


def _main(model: BenefitModel) -> str:
    return time_words(model.horizons[0], "years")


def _figures(row: Any, figure: str, horizon: float) -> list[float]:
    name = column_name(figure, horizon)
    return [getattr(row, own) for own in (name, f"{name}_low", f"{name}_high")]


def _cell(row: Any, figure: str, horizon: float) -> tuple[str, str]:
    estimate, *ends = _figures(row, figure, horizon)
    digits = 2 if horizon < 2 or min(map(abs, ends)) < 1 else 1
    limits = " to ".join(phrases.number(end, digits) for end in ends)
    return ("", limits) if pd.isna(estimate) else (phrases.number(estimate, digits), f"({limits})")
