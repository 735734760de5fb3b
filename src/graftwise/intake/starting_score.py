"""The existing score that a study's card starts from.

`start_from` may be a label under [beat], a column or a formula. Whichever it is, it is settled
here into a predictor column, derived if need be, and a score to beat.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from graftwise.errors import FileWords, InputError, Message, Setting, concerning, suggestion
from graftwise.formulas import Formula, parse
from graftwise.formulas.writing import quote_name
from graftwise.intake import sentences
from graftwise.intake.decisions import Decision
from graftwise.intake.reading import derive
from graftwise.intake.rows import StudyRows
from graftwise.intake.scores_to_beat import published_levels, reversed_auc, turned_round
from graftwise.settings.catalogue import MODELS
from graftwise.settings.study import START_FROM, Settings
from graftwise.tables import Table
from graftwise.validation.sample import Sample

SOURCE = "The score to start from"


@dataclass(frozen=True)
class StartingScore:
    label: str  # among the scores to beat
    column: str  # among the predictors


def with_start(table: Table, settings: Settings) -> tuple[Table, Settings, StartingScore | None]:
    """The table and the settings, with the score as a predictor and as a score to beat."""
    if (asked := settings.models.start_from) is None:
        return table, settings, None
    with concerning(*START_FROM):
        formula = _formula(asked, table, settings)
        shape = [node.operation for node in formula.tree.walk()]
        name = formula.columns[0] if shape in (["Column"], ["USub", "Column"]) else None
        text, falls = formula.text, bool(name) and shape[0] == "USub"
        label = next((k for k in (asked, *settings.beat) if settings.beat.get(k) == text), None)
        if name and not (label or falls) and settings.column(name).direction == "down":
            text, falls = f"-{quote_name(name)}", True
        title, levels = _published(formula)
        if name:
            title = settings.column(name).label or table.records[name].label or name
        label = label or _unused(title, {*settings.beat, *MODELS})
        column, data = name or _unused(label, table.records), settings.data
        stated = settings.column(column)
        own: dict[str, Any] = {"label": stated.label or label, "levels": levels or None}
        if falls or stated.direction:
            own["direction"] = "down" if falls else "up"
        changes = {
            "models": {"score": {"start_from": column}},
            "beat": {label: column if levels else text},
            "derived": {} if name else {column: text},
            "columns": {column: own},
            "data": {
                "drop": [other for other in data.drop if other != column],
                "predictors": data.predictors and [*dict.fromkeys((*data.predictors, column))],
            },
        }
        settings = settings.updated(changes)
        table = table if name else derive(table, column, settings, formula)
    return table, settings, StartingScore(label, column)


def _formula(asked: str, table: Table, settings: Settings) -> Formula:
    text, known = settings.beat.get(asked, asked), [*settings.beat, *table.records]
    if text not in table.records and text.lower().endswith((".toml", ".json")):
        raise InputError(f"{SOURCE} cannot be a model's file.", "Write the score as a formula.")
    if asked not in known and re.fullmatch(r"[^\W\d][\w .]*", asked) and " if " not in asked:
        cause = FileWords(
            f'{SOURCE}, "{asked}", is neither a column nor a label under [beat].',
            f'{SOURCE}, "{asked}", is neither a column nor a score to beat.',
        )
        raise InputError(cause, suggestion(asked, known))
    formula = parse(text, SOURCE, table.records)
    formula.check_columns(table.records)
    if not formula.columns:
        raise formula.fault("it names no column, so it is the same for everyone.")
    return formula


def _published(formula: Formula) -> tuple[str, list[str]]:
    """What to call a formula; and its levels in order, if it is a published class."""
    from graftwise.scores import SCORES

    if not (score := SCORES.get(formula.tree.operation)):
        return "Existing score", []
    return re.sub(r" \(.*?\)", "", score.label), published_levels(formula)


def _unused(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += " (calculated)"
    return name


def check_offered(start: StartingScore, left_out: Mapping[str, Decision]) -> None:
    if why := left_out.get(start.column):
        raise InputError(
            f'The card cannot start from "{start.label}". {sentences.why_left_out(why)}',
            "Mend the column, or start from another score.",
            column=start.column,
            setting=Setting(START_FROM),
        )


def check_way(start: StartingScore, scores: pd.DataFrame, rows: StudyRows, sample: Sample) -> None:
    """A score is never turned round unasked, and no card is built on one that is clearly so."""
    if (area := reversed_auc(scores[start.label].to_numpy(float), sample)) is not None:
        raise InputError(
            f'The card cannot start from "{start.label}", which points the wrong way: its AUC is '
            f"{area:.2f}.",
            Message(
                "Check how the outcome is coded. If the score's other end is the bad one, ",
                FileWords(f'start from "{turned_round(rows, start.label)}".', "turn it round."),
            ),
            column=start.column,
            setting=Setting(START_FROM),
        )
