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
    """One predictor of a typed-in model.

    ```toml
    [columns]
    age = { unit = "years", cut_points = [50, 65], points = [0, 1, 3] }
    dialysis = { points = { no = 0, yes = 2 } }
    ```

    A value on a cut-point is in the band above it. So for "over 20" in whole numbers, cut at 21.
    """

    unit: str | None = None
    """The unit that the cut-points or coefficients are for."""
    missing: Values = ()
    """Further words or codes that stand for a blank."""
    levels: Values = ()
    """The levels of a category that an equation uses."""
    points: tuple[float, ...] | dict[str, float] = ()
    """Whole numbers from -200 to 200. A list has one for each band, from the lowest value upwards.
    A table has one for each level. For half points, double all the points and totals, and halve any
    scale.
    """
    blank: int | None = Field(None, ge=-MOST_POINTS, le=MOST_POINTS)
    """The points for a blank. Without them, a blank gives a range of risks."""


class PublishedModel(PublishedRisks):
    """A typed-in model is a publication's points table or equation, written as a small TOML file.

    `predict`, `validate`, `calculator` and `load_model` take it in place of a `model.json`. It has
    no validated figures and no training ranges. It gives its risks in one of these ways:

    | Kind | Written with |
    | --- | --- |
    | A risk for each total | Points, and `[risks]` or `[survival]` |
    | A logistic curve through the total | Points, `intercept` and `scale` |
    | A ranking only | Points alone. Validating it with `--update slope` gives it risks. |
    | A logistic equation | `[terms]` and `intercept` |
    | A Cox or Fine-Gray model | `[terms]`, or points and `scale`; a baseline; and `baseline_score`
    |

    Keys without a heading must stand above the first heading of the file.
    """

    format: Format = FORMAT
    """The number of the file format."""
    title: str
    """The model's name, as its card and calculator show it."""
    source: str = Field(NO_SOURCE, min_length=1)
    """The publication that it was typed from, as author and year."""
    derived_from: str | None = Field(None, min_length=1)
    """The run folder or `model.json` that it was copied from, named relative to this file. It takes
    over that model's record of its patients and its scores to beat, and also its outcome and
    intended use unless it gives its own. It has that model's figures only if it gives the same
    points, and the same risks to half a percentage point, at every horizon or grade. A copy of one
    horizon's column has that horizon's figures.
    """
    developed_on: DevelopedOn | None = None
    """Whose patients the model was built on, if it is not `derived_from` a run. `"other patients"`
    says that nobody in your tables helped to build it. The `model.json` that a validation writes
    does not repeat this, since it may be sent elsewhere. `"our patients"` says that they did, so a
    validation is not external unless its patients are stated to be new.
    """
    threshold: float | None = Field(None, gt=0, lt=1)
    """The risk at or above which a patient is called positive, at the main horizon or grade."""
    groups: GroupSettings | None = None
    """The publication's risk groups, by `totals` or by `risks`, at the main horizon or grade."""
    use: UseSettings = UseSettings()
    """For whom, and at what moment, the model is meant."""
    columns: dict[str, PublishedColumn] = Field(default_factory=dict, max_length=MOST_COLUMNS)
    """The predictors, up to 100. A points table lists each one here with its points."""
    terms: dict[str, float] = Field(default_factory=dict)
    """An equation, as formulas with their coefficients: `"log(bilirubin)" = 0.9`. A term may use
    arithmetic, comparisons, logic and the functions of numbers, so the calculator asks for
    bilirubin and not for its logarithm. There is no risk if a value is blank or a term is
    undefined.
    """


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
