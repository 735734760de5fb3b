"""A model that has no card, in words and as a table."""

from functools import partial

from graftwise._words import plain
from graftwise.modelfile.columns import Column
from graftwise.modelfile.model import Model
from graftwise.modelfile.parameters.equation import EquationParameters
from graftwise.modelfile.parameters.features import FeatureParameters, StoredFeature
from graftwise.modelfile.parameters.linear import LinearParameters, NetworkParameters
from graftwise.modelfile.parameters.trees import TreeParameters
from graftwise.modelfile.risks import Recalibration
from graftwise.report import phrases
from graftwise.report.document import TextTable

DIGITS = 5  # of a coefficient
_NOT_BY_HAND = "It cannot be worked by hand: use the calculator."
_BLANK = "A blank that the model does not fill in gives a range of risks."
coefficient = partial(phrases.significant, digits=DIGITS)


def description(model: Model) -> str:
    text = _description(model)
    if line := recalibration(model):
        whose = "Its" if is_hazard(model) else "The"
        text += f" {whose} log-odds are then multiplied by {coefficient(line.slope)}, and "
        text += f"{additions(model)} is added."
    return text


def recalibration(model: Model) -> Recalibration | None:
    return getattr(model.parameters, "recalibration", None)


def additions(model: Model) -> str:
    """What a recalibration adds to the log-odds: ``0.2``, or ``0.2 (1 year) or 0.9 (5 years)``."""
    lines = {label: recalibration(own) for label, own in _by_target(model).items()}
    return " or ".join(
        coefficient(line.intercept) + (f" ({label})" if label else "")
        for label, line in lines.items()
        if line
    )


def _by_target(model: Model) -> dict[str, Model]:
    if not model.targets:
        return {"": model}
    return {name.label: model.at(name) for name in model.targets.names}


def intercept_words(model: Model) -> str:
    if not model.targets or recalibration(model):
        return "the intercept"
    return f"the intercept for the chosen {'horizon' if model.targets.unit else 'grade'}"


def _intercepts(model: Model) -> list[list[str]]:
    """A row for each horizon or grade, unless they part only in the recalibration."""
    each = {"": model} if recalibration(model) else _by_target(model)
    return [
        [
            f"Intercept, {label}" if label else "Intercept",
            coefficient(dict(own.parameters)["intercept"]),
        ]
        for label, own in each.items()
    ]


def _description(model: Model) -> str:
    variables = phrases.count(len(model.columns), "variable")
    if not model.columns:
        return "No variable earned a place in the model, so every patient gets the same risk."
    if isinstance(model.parameters, TreeParameters | NetworkParameters):
        return f"A {structure(model, f' on {variables}')}. {_NOT_BY_HAND}"
    return (
        f"Multiply each term by its coefficient, and add them all to {intercept_words(model)}. "
        f"The risk is {'1−exp(−exp(sum))' if is_hazard(model) else '1/(1+exp(−sum))'}."
    )


def is_hazard(model: Model) -> bool:
    """Whether its equation is a Cox or Fine-Gray model's, and not one of log-odds."""
    return getattr(model.parameters, "link", None) == "cloglog"


def structure(model: Model, on: str = "") -> str:
    """``random forest of 200 trees``, for a model that cannot be worked by hand."""
    own = model.parameters
    if isinstance(own, NetworkParameters):
        return f"neural network with {phrases.count(len(own.hidden_bias), 'hidden unit')}{on}"
    assert isinstance(own, TreeParameters)
    kind = "random forest" if own.intercept is None else "boosted model"
    leaves = f", with at least {own.leaf_rows} training rows in each leaf" if own.leaf_rows else ""
    return f"{kind} of {phrases.count(len(own.trees), 'tree')}{on}{leaves}"


def table(model: Model) -> TextTable:
    """A linear model's equation, or another's variables."""
    own = model.parameters
    if isinstance(own, EquationParameters):
        terms = zip(own.terms, own.coefficients, strict=True)
        rows = _intercepts(model) + [[term, coefficient(value)] for term, value in terms]
        units = "".join(f" {c.name} is in {c.unit}." for c in model.columns if c.unit)
        note = f"A condition is 1 if true and 0 if not, and log is natural.{units}"
        return TextTable("model-equation", "The equation", ["Term", "Coefficient"], rows, note)
    if not isinstance(own, FeatureParameters):
        raise TypeError("A score has a card instead.")
    if not isinstance(own, LinearParameters):
        used = model.columns
        columns = {
            "Variable": [phrases.with_unit(c.label, c.unit) for c in used],
            "Training range or levels": [_values(c) for c in used],
            "If blank": ["imputed" if own.scores_blank(c.name) else "a range" for c in used],
        }
        return TextTable.of("model-variables", "The model's variables", columns, _BLANK, words=3)
    named = {column.name: column for column in model.columns}
    header, rows = ["Term", "Coefficient", "Limits", "If blank"], _intercepts(model)
    rows = [[*row, "", ""] for row in rows]
    for f, value in zip(own.features, own.coefficients, strict=True):
        column = named[f.column]
        rows.append([_term(f, column), coefficient(value), _limits(f, column), _if_blank(f, own)])
    note = "A condition is 1 if true and 0 if not. A value beyond its limits counts as the limit."
    return TextTable("model-equation", "The equation", header, rows, f"{note} {_BLANK}")


def _limits(feature: StoredFeature, column: Column) -> str:
    limits = None if column.levels or feature.kind != "number" else feature.limits
    return " to ".join(map(plain, limits or ()))


def _values(column: Column) -> str:
    return (
        " to ".join(map(plain, column.seen)) if column.seen else ", ".join(column.variable().labels)
    )


def _term(feature: StoredFeature, column: Column) -> str:
    if feature.kind == "blank":
        return f"{column.label} is blank"
    if feature.level is not None:
        return f"{column.label} is {column.variable().labels[feature.level]}"
    steps = ", ".join(f"{level} = {k}" for k, level in enumerate(column.variable().labels))
    return f"{column.label} ({steps})" if steps else phrases.with_unit(column.label, column.unit)


def _if_blank(feature: StoredFeature, own: FeatureParameters) -> str:
    if not own.scores_blank(feature.column):
        return "a range"
    if feature.kind == "blank":
        return "1"
    return "imputed" if own.chain else phrases.exact(float(f"{feature.fill:.{DIGITS}g}"))
