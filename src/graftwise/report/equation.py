"""A model that has no card, in words and as a table."""

from graftwise._words import plain
from graftwise.modelfile.columns import Column
from graftwise.modelfile.model import Model
from graftwise.modelfile.parameters.equation import EquationParameters
from graftwise.modelfile.parameters.features import FeatureParameters, StoredFeature
from graftwise.modelfile.parameters.linear import LinearParameters, NetworkParameters
from graftwise.modelfile.parameters.trees import TreeParameters
from graftwise.report import phrases
from graftwise.report.document import TextTable

DIGITS = 5  # of a coefficient


def description(model: Model) -> str:
    line = (
        model.parameters.recalibration if isinstance(model.parameters, FeatureParameters) else None
    )
    if not line:
        return _description(model)
    slope, intercept = (phrases.significant(v, DIGITS) for v in (line.slope, line.intercept))
    step = f"The log-odds are then multiplied by {slope}, and {intercept} is added."
    return f"{_description(model)} {step}"


def _description(model: Model) -> str:
    own, variables = model.parameters, phrases.count(len(model.columns), "variable")
    if not model.columns:
        return "No variable earned a place in the model, so every patient gets the same risk."
    if isinstance(own, TreeParameters):
        kind = "A random forest of" if own.intercept is None else "A boosted model of"
        leaves = f", with at least {own.leaf_rows} training rows in each leaf" * bool(own.leaf_rows)
        return (
            f"{kind} {phrases.count(len(own.trees), 'tree')} on {variables}{leaves}. It cannot be "
            "worked by hand: use the calculator."
        )
    if isinstance(own, NetworkParameters):
        return (
            f"A neural network with {phrases.count(len(own.hidden_bias), 'hidden unit')} on "
            f"{variables}. It cannot be worked by hand: use the calculator."
        )
    return (
        "Multiply each term by its coefficient, and add them all to the intercept. "
        "The risk is 1/(1+exp(−sum))."
    )


def table(model: Model) -> TextTable:
    """A linear model's equation, or another's variables."""
    own = model.parameters
    if isinstance(own, EquationParameters):
        terms = zip(("Intercept", *own.terms), (own.intercept, *own.coefficients), strict=True)
        rows = [[term, phrases.significant(value, DIGITS)] for term, value in terms]
        units = "".join(f" {c.name} is in {c.unit}." for c in model.columns if c.unit)
        note = f"A condition is 1 if true and 0 if not, and log is natural.{units}"
        return TextTable("model-equation", "The equation", ["Term", "Coefficient"], rows, note)
    if not isinstance(own, FeatureParameters):
        raise TypeError("A score has a card instead.")
    if not isinstance(own, LinearParameters):
        rows = [
            [
                phrases.with_unit(c.label, c.unit),
                _values(c),
                "imputed" if own.scores_blank(c.name) else "a range",
            ]
            for c in model.columns
        ]
        header = ["Variable", "Training range or levels", "If blank"]
        note = "A blank that the model does not fill in gives a range of risks."
        return TextTable("model-variables", "The model's variables", header, rows, note, words=3)
    named = {column.name: column for column in model.columns}
    rows = [["Intercept", phrases.significant(own.intercept, DIGITS), "", ""]]
    for feature, coefficient in zip(own.features, own.coefficients, strict=True):
        column = named[feature.column]
        limits = None if column.levels or feature.kind != "number" else feature.limits
        rows.append(
            [
                _term(feature, column),
                phrases.significant(coefficient, DIGITS),
                " to ".join(map(plain, limits or ())),
                _if_blank(feature, own),
            ]
        )
    note = (
        "A condition is 1 if true and 0 if not. A value beyond its limits counts as the limit. "
        "A blank that the model does not fill in gives a range of risks."
    )
    header = ["Term", "Coefficient", "Limits", "If blank"]
    return TextTable("model-equation", "The equation", header, rows, note)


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
    return "imputed" if own.chain else plain(float(f"{feature.fill:.{DIGITS}g}")).replace("-", "−")
