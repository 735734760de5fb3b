"""A published points table or logistic equation, typed into a small TOML file."""

import math
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, ValidationError

from graftwise import clinical
from graftwise._paths import user_path
from graftwise._records import FORMAT, Format, Record
from graftwise._stored import read_toml
from graftwise._version import __version__
from graftwise._words import time_words
from graftwise.clinical.scales import Scale, match_scale, stops_at_100
from graftwise.errors import InputError, listing, suggestion
from graftwise.formulas import parse
from graftwise.modelfile.card import Item, LogisticMap, Points, RiskMap, TableMap
from graftwise.modelfile.columns import Column, other_units
from graftwise.modelfile.development import DevelopedOn, Development
from graftwise.modelfile.groups import given_groups
from graftwise.modelfile.parameters.card import CardParameters, check_totals
from graftwise.settings.groups import GroupSettings
from graftwise.settings.study import ColumnMeaning, OutcomeSettings, UseSettings
from graftwise.settings.threshold import YOUDEN, ThresholdPolicy
from graftwise.tables import level_key
from graftwise.tables.settings import Values

MOST_POINTS, MOST_COLUMNS = 200, 100
NO_SOURCE = "no source given"
_TOTALS = re.compile(r"(-?\d+)(?:\s*(?:to|-|–)\s*(-?\d+)|\s*(\+|or more))?")


class PublishedColumn(ColumnMeaning):
    unit: str | None = None
    missing: Values = ()
    levels: Values = ()  # in an equation
    points: tuple[float, ...] | dict[str, float] = ()  # for each band, or for each level
    blank: int | None = Field(None, ge=-MOST_POINTS, le=MOST_POINTS)


class PublishedModel(Record):
    format: Format = FORMAT
    title: str
    source: str = Field(NO_SOURCE, min_length=1)
    derived_from: str | None = Field(None, min_length=1)  # a model.json or its run folder
    developed_on: DevelopedOn | None = None
    intercept: float | None = None
    scale: float | None = None
    threshold: float | None = Field(None, gt=0, lt=1)
    groups: GroupSettings | None = None
    outcome: OutcomeSettings = OutcomeSettings()
    use: UseSettings = UseSettings()
    columns: dict[str, PublishedColumn] = Field(default_factory=dict, max_length=MOST_COLUMNS)
    terms: dict[str, float] = Field(default_factory=dict)  # formula: coefficient
    risks: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)


def read_published(path: Path) -> tuple[dict[str, Any], Path | None]:
    """The content of the model file that says the same, and the model that it is derived from."""
    content = read_toml(path, "model file")
    if "data" in content:
        raise InputError(f"{path.name} is a study or a mapping, not a model.", "Give a model.json.")
    typed = PublishedModel.checked(content, path.name)
    own, use = typed.outcome, typed.use
    try:
        if not (label := own.label or own.column):
            raise InputError('say what it predicts, with label = "..." under [outcome].')
        if typed.derived_from and typed.developed_on:
            raise InputError("give derived_from or developed_on, but not both.")
        columns, parameters = _equation(typed) if typed.terms else _card(typed)
        card = parameters.card(columns) if isinstance(parameters, CardParameters) else None
        groups = given_groups(typed.groups, card) if typed.groups else None
    except ValidationError as error:
        raise InputError(
            f"{path.name}: {error.errors()[0]['msg']}.", "Check its numbers."
        ) from None
    except InputError as error:
        raise error.replace(cause=f"{path.name}: {error.cause}", file=path) from None
    horizon = use.horizon or (
        time_words(own.main_horizon, own.time_unit) if own.main_horizon else None
    )
    policy = ThresholdPolicy(policy="fixed", at=typed.threshold) if typed.threshold else YOUDEN
    origin = Development(
        outcome=own.model_copy(update={"label": label}),
        threshold=policy,
        developed_on=typed.developed_on,
    )
    parent = path.parent / user_path(typed.derived_from) if typed.derived_from else None
    return {
        "graftwise": __version__,
        "key": "logistic" if typed.terms else "score",
        "title": typed.title,
        "source": typed.source,
        "simulated": False,
        "use": {
            "population": use.population or "Not stated: see its source",
            "moment": use.moment or "Not stated: see its source",
            "outcome": label,
            "horizon": horizon,
        },
        "columns": columns,
        "parameters": parameters,
        "threshold": typed.threshold,
        "groups": groups,
        "performance": None,
        "origin": origin,
    }, parent


def _column(name: str, own: PublishedColumn, levels: tuple[str, ...]) -> Column:
    found: dict[str, Any] = own.model_dump(include={"unit", "missing", "plausible"})
    if len({level_key(level) for level in levels}) < len(levels):
        raise InputError(f'"{name}" has a level twice.', "List each once.", column=name)
    if not levels and own.analyte is not False:
        named = own.analyte and clinical.analyte(own.analyte)
        analyte = named or clinical.match_analyte(name, own.label)
        if analyte and (unit := own.unit and analyte.unit_named(own.unit)):
            found["other_units"] = other_units(analyte, unit)
            possible = [float(f"{limit:.3g}") for limit in analyte.possible(unit)]
            found |= {"analyte": analyte.key, "plausible": own.plausible or possible}
    if not levels and "analyte" not in found:
        found |= _on_its_scale(name, own)
    kind = "category" if levels else "number"
    return Column(name=name, label=own.label or name, type=kind, levels=levels, **found)


def _on_its_scale(name: str, own: PublishedColumn) -> dict[str, Any]:
    """The limits of a known score or a percentage, unless the file gives its own."""
    if own.analyte is False:
        return {"whole": False}
    cuts = (min(own.cut_points), max(own.cut_points)) if own.cut_points else None
    scale = match_scale(name, own.label, own.plausible or cuts)
    if not scale and stops_at_100(name, own.label, own.unit) and max(cuts or [0]) <= 100:
        scale = Scale(0, 100)
    return {
        "plausible": own.plausible or (scale and scale[:2]),
        "whole": bool(scale and scale.whole),
    }


def _equation(typed: PublishedModel) -> tuple[list[Column], dict[str, Any]]:
    carded = any(c.points or c.cut_points or c.blank is not None for c in typed.columns.values())
    if carded or typed.risks or typed.scale is not None:
        raise InputError("give [terms] for an equation, or points for a table, but not both.")
    if typed.intercept is None:
        raise InputError("an equation needs intercept = ..., above the first [heading].")
    formulas = [parse(text, "The term", typed.columns) for text in typed.terms]
    names = dict.fromkeys(name for formula in formulas for name in formula.columns)
    if not names:
        raise InputError("no term names a column.", "Write one as age = 0.03.")
    if idle := [name for name in typed.columns if name not in names]:
        raise InputError(f'no term uses the column "{idle[0]}".', suggestion(idle[0], names))
    own = {name: typed.columns.get(name) or PublishedColumn() for name in names}
    return [_column(name, c, c.levels) for name, c in own.items()], {
        "kind": "equation",
        "intercept": typed.intercept,
        "terms": list(typed.terms),
        "coefficients": list(typed.terms.values()),
    }


def _item(name: str, own: PublishedColumn) -> tuple[Column, Item]:
    levels = tuple(own.points) if isinstance(own.points, dict) else own.levels
    points = tuple(own.points.values()) if isinstance(own.points, dict) else own.points
    if len(points) < 2 or len(points) != (len(levels) or len(own.cut_points) + 1):
        raise InputError(
            f'"{name}" needs points for each band, as in cut_points = [50, 65] with points = '
            "[0, 1, 3]; or for each level, as in points = { no = 0, yes = 2 }.",
            column=name,
        )
    if sorted(set(own.cut_points)) != list(own.cut_points) or (levels and own.cut_points):
        raise InputError(
            f'the cut_points of "{name}" must rise, and cannot go with levels.', column=name
        )
    if any(p % 1 or abs(p) > MOST_POINTS for p in points):
        raise InputError(
            f'the points of "{name}" must be whole numbers up to {MOST_POINTS}.',
            "For half points, double every line's points and each total, and halve any scale.",
            column=name,
        )
    column = _column(name, own, levels)
    # `typical` is never used: no typical patient is known.
    return column, Item(column.variable(), own.cut_points, tuple(map(int, points)), own.blank, 0)


def _card(typed: PublishedModel) -> tuple[list[Column], CardParameters]:
    if not typed.columns:
        raise InputError("give [terms] for an equation, or points under [columns] for a table.")
    has_scale = typed.scale is not None
    if has_scale != (typed.intercept is not None) or (has_scale and typed.risks):
        raise InputError("give both intercept and scale, or [risks], or neither.")
    if typed.threshold and not has_scale and not typed.risks:
        raise InputError("a threshold is a risk, and this table gives none.", "Remove it.")
    columns, items = zip(*(_item(name, own) for name, own in typed.columns.items()), strict=True)
    points = Points(items, terms=sum(len(set(item.points)) - 1 for item in items))
    check_totals(points)
    return list(columns), CardParameters.of(points.with_risks(_risk_map(typed, points)))


def _risk_map(typed: PublishedModel, points: Points) -> RiskMap | None:
    if typed.intercept is not None and typed.scale is not None:
        return LogisticMap(typed.intercept, typed.scale)
    return TableMap(_by_total(typed.risks, points.possible_totals())) if typed.risks else None


def _by_total(risks: dict[str, float], totals: list[int]) -> tuple[tuple[int, float], ...]:
    found: dict[int, float] = {}
    for text, risk in risks.items():
        if not (span := _TOTALS.fullmatch(text.strip())):
            raise InputError(f'under [risks], write "{text}" as 3, "4 to 6" or "7 or more".')
        first, last = float(span[1]), math.inf if span[3] else float(span[2] or span[1])
        if not (covered := [total for total in totals if first <= total <= last]):
            raise InputError(f'no patient can have the total "{text}".', "Check the points.")
        if twice := found.keys() & covered:
            raise InputError(f"[risks] has the total {min(twice)} twice.", "Give it one risk.")
        found |= dict.fromkeys(covered, risk)
    if lacking := [total for total in totals if total not in found]:
        raise InputError(f"[risks] lacks the total {listing(lacking)}.", "Give each a risk.")
    return tuple(sorted(found.items()))
