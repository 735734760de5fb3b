"""A published points table, or a logistic or Cox equation, typed into a small TOML file."""

from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from graftwise import clinical
from graftwise._paths import user_path
from graftwise._records import FORMAT, Format
from graftwise._stored import read_toml
from graftwise._version import __version__
from graftwise._words import time_words
from graftwise.clinical.scales import Scale, match_scale, stops_at_100
from graftwise.errors import InputError, suggestion
from graftwise.formulas import parse
from graftwise.modelfile.card import Item, Points
from graftwise.modelfile.columns import Column, other_units
from graftwise.modelfile.development import DevelopedOn, Development
from graftwise.modelfile.groups import given_groups
from graftwise.modelfile.parameters.card import CardParameters, check_totals
from graftwise.modelfile.published_risks import PublishedRisks
from graftwise.modelfile.targets import Targets, listed_times
from graftwise.settings.columns import ColumnMeaning
from graftwise.settings.groups import GroupSettings
from graftwise.settings.study import UseSettings
from graftwise.settings.threshold import YOUDEN, ThresholdPolicy
from graftwise.tables import level_key
from graftwise.tables.settings import Values

MOST_POINTS, MOST_COLUMNS = 200, 100
NO_SOURCE = "no source given"


class PublishedColumn(ColumnMeaning):
    unit: str | None = None
    missing: Values = ()
    levels: Values = ()  # in an equation
    points: tuple[float, ...] | dict[str, float] = ()  # for each band, or for each level
    blank: int | None = Field(None, ge=-MOST_POINTS, le=MOST_POINTS)


class PublishedModel(PublishedRisks):
    format: Format = FORMAT
    title: str
    source: str = Field(NO_SOURCE, min_length=1)
    derived_from: str | None = Field(None, min_length=1)  # a model.json or its run folder
    developed_on: DevelopedOn | None = None
    threshold: float | None = Field(None, gt=0, lt=1)
    groups: GroupSettings | None = None
    use: UseSettings = UseSettings()
    columns: dict[str, PublishedColumn] = Field(default_factory=dict, max_length=MOST_COLUMNS)
    terms: dict[str, float] = Field(default_factory=dict)  # formula: coefficient


def read_published(path: Path) -> tuple[dict[str, Any], Path | None]:
    """The content of the model file that says the same, and the model that it is derived from."""
    content = read_toml(path, "model file")
    if "data" in content:
        raise InputError(f"{path.name} is a study or a mapping, not a model.", "Give a model.json.")
    typed = PublishedModel.checked(content, path.name)
    use = typed.use
    try:
        typed.check_one_way()
        own = typed.resolved()
        if not (label := own.label or own.column):
            raise InputError('say what it predicts, with label = "..." under [outcome].')
        if typed.derived_from and typed.developed_on:
            raise InputError("give derived_from or developed_on, but not both.")
        columns, parameters, targets = _equation(typed) if typed.terms else _card(typed)
        card = parameters.card(columns) if isinstance(parameters, CardParameters) else None
        groups = given_groups(typed.groups, card) if typed.groups else None
    except ValidationError as error:
        raise InputError(
            f"{path.name}: {error.errors()[0]['msg']}.", "Check its numbers."
        ) from None
    except InputError as error:
        raise error.replace(cause=f"{path.name}: {error.cause}", file=path) from None
    times = [time_words(time, own.time_unit) for time in sorted(own.horizons)]
    rival = own.competing_label or (own.competing and f"competing event ({own.competing})")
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
            "outcome": f"{label}, before any {rival}" if rival and rival not in label else label,
            "horizon": use.horizon or listed_times(times) or None,
        },
        "columns": columns,
        "parameters": parameters,
        "targets": targets,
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


def _equation(typed: PublishedModel) -> tuple[list[Column], dict[str, Any], Targets | None]:
    carded = any(c.points or c.cut_points or c.blank is not None for c in typed.columns.values())
    if carded or typed.by_totals or typed.scale:
        raise InputError("give [terms] for an equation, or points for a table, but not both.")
    line, targets = typed.equation_risks()
    formulas = [parse(text, "The term", typed.columns) for text in typed.terms]
    names = dict.fromkeys(name for formula in formulas for name in formula.columns)
    if not names:
        raise InputError("no term names a column.", "Write one as age = 0.03.")
    if idle := [name for name in typed.columns if name not in names]:
        raise InputError(f'no term uses the column "{idle[0]}".', suggestion(idle[0], names))
    own = {name: typed.columns.get(name) or PublishedColumn() for name in names}
    terms = {"terms": list(typed.terms), "coefficients": list(typed.terms.values())}
    columns = [_column(name, c, c.levels) for name, c in own.items()]
    return columns, {"kind": "equation", **line, **terms}, targets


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


def _card(typed: PublishedModel) -> tuple[list[Column], CardParameters, Targets | None]:
    if not typed.columns:
        raise InputError("give [terms] for an equation, or points under [columns] for a table.")
    columns, items = zip(*(_item(name, own) for name, own in typed.columns.items()), strict=True)
    points = Points(items, terms=sum(len(set(item.points)) - 1 for item in items))
    check_totals(points)
    risk_map, targets = typed.card_risks(points.possible_totals())
    if typed.threshold and not risk_map:
        raise InputError("a threshold is a risk, and this table gives none.", "Remove it.")
    return list(columns), CardParameters.of(points.with_risks(risk_map)), targets
