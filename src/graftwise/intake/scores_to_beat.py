"""The scores to beat, as numbers that are meant to rise with risk."""

from itertools import chain

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise._words import plain, toml_key, toml_value
from graftwise.errors import InputError, Message, Setting, concerning, listing
from graftwise.formulas import Formula, numbers, parse, with_span
from graftwise.formulas.writing import quote_name
from graftwise.intake.reading import plausible_values
from graftwise.intake.rows import StudyRows
from graftwise.outcomes.kinds import Graded
from graftwise.settings.catalogue import JOINT_MODELS, MODELS
from graftwise.settings.study import Settings
from graftwise.stats import influence
from graftwise.stats.intervals import Z
from graftwise.tables import Table
from graftwise.validation.sample import Sample


def read_scores(rows: StudyRows, sample: Sample) -> pd.DataFrame:
    scores = {}
    for label, text in rows.settings.beat.items():
        with concerning("beat", label):
            scores[label] = _score(label, text, rows, sample)
    return pd.DataFrame(scores, index=sample.frame.index)  # a row each, even with no scores


def _score(label: str, text: str, rows: StudyRows, sample: Sample) -> Floats:
    source = f'The score to beat "{label}"'
    idle = {*chain(*JOINT_MODELS.values())} - {*rows.settings.models.keys}
    if label in MODELS.keys() - idle:  # "cox" is a natural name for a published equation
        raise InputError(f"{source} has the name of a model.", "Give it another.")
    formula = parse(text, source, rows.table.records)
    values = score_values(formula, rows.table, rows.settings)[rows.positions]
    for own in sample.by_target():
        counts = own.sides(~np.isnan(values))
        if min(counts) < (fewest := rows.settings.validation.folds):
            raise InputError(
                f"{source} is known for only {counts[0]} patients with the event and {counts[1]} "
                f"without{_at(own)}; {fewest} of each are needed.",
                "Check its inputs and their units.",
            )
    return values


def _at(sample: Sample) -> str:
    """Which target is meant, unless it is the main one."""
    if sample.focus and isinstance(outcome := sample.outcome, Graded):
        return f", at {outcome.grades[int(outcome.rungs[sample.focus])]} or worse"
    own = sample.follow_up
    return f", at the horizon of {plain(own.horizon)}" if sample.focus and own else ""


def score_values(formula: Formula, table: Table, settings: Settings) -> Floats:
    """A score that is a class, such as Child-Pugh's A, B and C, rises with its levels' order."""
    frame = plausible_values(table, settings)
    formula.check_columns(frame.columns)
    if levels := published_levels(formula):
        classes = with_span(formula, frame, spans=table.spans, coded=table.coded)[0]
        return classes.astype(object).map(levels.index, na_action="ignore").to_numpy(float)
    if [node.operation for node in formula.tree.walk()] not in (["Column"], ["USub", "Column"]):
        return numbers(formula, frame, spans=table.spans, coded=table.coded)
    name = formula.columns[0]
    if not isinstance(kind := frame[name].dtype, pd.CategoricalDtype):
        return numbers(formula, frame)
    if kind.ordered:
        places = frame[name].cat.codes
        return numbers(formula, places.where(places >= 0).astype(float).to_frame(name))
    try:
        return numbers(formula, frame, coded=table.coded)
    except InputError:
        listed = Setting(("columns", name, "levels"), placeholder="[...]")
        raise formula.fault(
            f'the levels of "{name}" ({listing(list(kind.categories), 5)}) have no order.',
            Message("List them from lowest to highest risk, as ", listed, "."),
        ) from None


def published_levels(formula: Formula) -> list[str]:
    """In their order, if the formula is a published class."""
    from graftwise.scores import SCORES

    score = SCORES.get(formula.tree.operation)
    return [level for level in score.levels if isinstance(level, str)] if score else []


def reversed_auc(values: Floats, sample: Sample) -> float | None:
    """A score's AUC, if it is clearly below chance."""
    area = influence.auc(sample.y, np.nan_to_num(values), sample.weights() * ~np.isnan(values))
    return area.value if area.value + Z * np.sqrt(area.variance(sample.patients)) < 0.5 else None


def reversal(rows: StudyRows, label: str) -> str:
    """The line of a study file that turns this score round, such as ``Nurse = "-KTAS_RN"``."""
    return f"{toml_key(label)} = {toml_value(turned_round(rows, label))}"


def turned_round(rows: StudyRows, label: str) -> str:
    """The formula of this score to beat, with its sign changed."""
    text, known = rows.settings.beat[label], rows.table.records
    outermost = parse(text, label, known).tree.operation
    if text in known:
        return f"-{quote_name(text)}"
    if outermost == "USub" and text.strip()[0] in "-−":
        return text.strip()[1:].strip()
    is_function = outermost.islower()
    return f"-{text}" if is_function or outermost == "Column" else f"-({text})"
