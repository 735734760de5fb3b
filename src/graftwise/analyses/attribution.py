"""SHAP attribution for each model, in bins of patients, and where the models agree."""

from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Floats, Ints
from graftwise.analyses.base import Analysis, Context, Output
from graftwise.analyses.common.columns import CodedColumn, code_column, in_groups
from graftwise.errors import InputError, Setting, suggestion
from graftwise.explain.shapley import Method, Scale, shap_values
from graftwise.intake.cohort import Cohort
from graftwise.tables.settings import Values

TOP = 10
LISTED = 25  # variables in the table of agreement
BACKGROUND = 20_000  # rows that stand for the typical patient

Kind = Literal["low", "middle", "high", "level", "blank"]


class Options(Record):
    """SHAP values: the ten variables that each model relies on most, their directions, and where
    the models agree. It runs only on request.
    """

    models: Values = ()
    """The models to explain. By default they are all that the study runs."""
    rows: int = Field(500, ge=30, le=5000)
    """The most rows to explain. They are drawn at random."""


class Bin(Record):
    label: str
    kind: Kind
    rows: int | None  # None if only some rows were explained
    mean: float  # of their SHAP values


class Effect(Record):
    name: str
    label: str
    importance: float  # the mean absolute SHAP value
    direction: str  # when the risk is greater: "higher", "lower", "mixed", "blank" or a level
    bins: list[Bin]


class Explained(Record):
    label: str
    method: Method
    scale: Scale
    rows: int
    importance: dict[str, float]  # of every variable that it uses, the greatest first
    effects: list[Effect]  # of the first `TOP`


class Agreement(Record):
    name: str
    label: str
    in_top: int  # the models that have it in their first `TOP`
    direction: str | None  # None if those differ
    ranks: dict[str, int | None]  # by model; None where it is not used
    shares: dict[str, float]  # of each model's importance


class Result(Record):
    models: dict[str, Explained]
    agreement: list[Agreement]


def check(cohort: Cohort, options: Options) -> None:
    run = cohort.rows.settings.models.keys
    for key in options.models:
        if key not in run:
            raise InputError(
                f'[analyses.attribution] names "{key}", which the study does not run.',
                f"{suggestion(key, run)} Or add it to run under [models].",
                setting=Setting(("analyses", "attribution", "models")),
            )


def analyse(context: Context, options: Options) -> Output[Result]:
    cohort, seed = context.cohort, context.settings.seed
    fits = {key: context.fits[key] for key in options.models or context.models}
    drawn = np.random.default_rng(seed).permutation(len(cohort.sample.y))[:BACKGROUND]
    typical = cohort.sample.frame.iloc[drawn]
    work = partial(shap_values, frame=typical.iloc[: options.rows], background=typical, seed=seed)
    found = context.workers.map("SHAP values", work, [f.model for f in fits.values()])
    models, private = {}, {}
    for key, own in zip(fits, found, strict=True):
        rows, sizes = drawn[: len(own.values)], own.importance
        used = [j for j in np.argsort(-sizes, kind="stable") if sizes[j] > 1e-12]
        columns = [(code_column(cohort, own.names[j]), own.values[:, j]) for j in used]
        scored = {v.name for v in fits[key].model.variables_ if v.blanks}
        models[key] = Explained(
            label=context.performance[key].label,
            method=own.method,
            scale=own.scale,
            rows=len(rows),
            importance={own.names[j]: _rounded(sizes[j]) for j in used},
            effects=[
                _effect(cohort, column, rows, shap, column.name in scored)
                for column, shap in columns[:TOP]
            ],
        )
        if columns:
            parts = [_private(cohort, column, rows, shap) for column, shap in columns]
            private[f"shap-{key}"] = pd.concat(parts, ignore_index=True)
    return Output(Result(models=models, agreement=_agreement(models)), private)


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")


def _private(cohort: Cohort, column: CodedColumn, rows: Ints, shap: Floats) -> pd.DataFrame:
    values = column.values[rows]
    level = pd.Series(values).map(dict(enumerate(column.levels)))
    table = {"row": cohort.rows.numbers[rows], "variable": column.name, "value": values}
    return pd.DataFrame(table | {"level": level, "shap": shap}).sort_values("row")


def _effect(
    cohort: Cohort, column: CodedColumn, rows: Ints, shap: Floats, blank_scored: bool
) -> Effect:
    banded = in_groups(column, cohort.sample.disclosure)
    band, last = banded.values[rows], len(banded.levels) - 1
    disclosure = cohort.sample.disclosure.within(rows)
    groups: list[tuple[str, Kind, np.ndarray]] = []
    for place, label in enumerate(banded.levels):
        third: Kind = "low" if place == 0 else "high" if place == last else "middle"
        groups.append((label, "level" if column.levels else third, band == place))
    # The size of a bin in a draw of the rows would tell of the few that were not drawn.
    whole = len(rows) == len(banded.values)
    bins = [
        Bin(
            label=label,
            kind=kind,
            rows=int(inside.sum()) if whole else None,
            mean=_rounded(shap[inside].mean()),
        )
        for label, kind, inside in (*groups, ("blank", "blank", np.isnan(band)))
        if inside.any() and disclosure.enough(inside)
    ]
    return Effect(
        name=column.name,
        label=column.label,
        importance=_rounded(np.abs(shap).mean()),
        direction=_direction(banded if column.levels else column, bins, blank_scored),
        bins=bins,
    )


def _direction(column: CodedColumn, bins: list[Bin], blank_scored: bool) -> str:
    known = [each for each in bins if each.kind != "blank"]
    means = np.array([each.mean for each in known])
    if not known:
        return "mixed"
    spread = np.ptp(means)
    # Where a blank is scored, whether it was measured can matter more than its value.
    if (
        blank_scored
        and abs(gap := bins[-1].mean - means.mean()) > 2 * spread
        and len(known) < len(bins)
    ):
        return "blank" if gap > 0 else "not blank"
    if spread <= 1e-12:
        return "mixed"
    if column.levels and not (column.ordered and len(known) > 2 and not column.pooled):
        return known[means.argmax()].label
    if abs(rise := means[-1] - means[0]) < 0.6 * spread:
        return "mixed"
    if column.levels:
        return f"towards {known[-1 if rise > 0 else 0].label}"
    return "higher" if rise > 0 else "lower"


def _agreement(models: dict[str, Explained]) -> list[Agreement]:
    leading: dict[str, list[Effect]] = {}
    for own in models.values():
        for effect in own.effects:
            leading.setdefault(effect.name, []).append(effect)
    found = [
        Agreement(
            name=name,
            label=effects[0].label,
            in_top=len(effects),
            direction=effects[0].direction if len({e.direction for e in effects}) == 1 else None,
            ranks={
                key: list(own.importance).index(name) + 1 if name in own.importance else None
                for key, own in models.items()
            },
            shares={
                key: round(own.importance.get(name, 0) / (sum(own.importance.values()) or 1), 4)
                for key, own in models.items()
            },
        )
        for name, effects in leading.items()
    ]
    return sorted(found, key=lambda each: (-each.in_top, -sum(each.shares.values())))[:LISTED]


ANALYSIS = Analysis("SHAP attribution", analyse, Options, Result, check=check)
