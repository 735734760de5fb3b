"""The columns that a study itself rules out as predictors."""

from collections.abc import Collection

from graftwise.errors import InputError
from graftwise.formulas import parse
from graftwise.intake.reading import sources
from graftwise.settings.study import FollowUpSettings, OutcomeSettings, Settings
from graftwise.tables import Table

OUTCOME = "It is the outcome."
IDENTIFIER = "It is an identifier."
_DEFINES = "It helps to define the outcome."
_LATER = "It is not known when the score would be used."
# A table from `graftwise cohort` is told by the first three, and says what grew in the others.
_FROM_CULTURES = {"origin", "organisms", "rules"}
_CULTURE_RESULTS = ("kind", "organisms", "result", "status", "days", "present_before")


def _formulas(own: OutcomeSettings | FollowUpSettings) -> list[str]:
    event = (own.column or own.condition) if isinstance(own, OutcomeSettings) else own.event
    return [text for text in (event, own.time, own.competing) if text]


def inputs_of(own: OutcomeSettings | FollowUpSettings, table: Table) -> set[str]:
    texts = _formulas(own)
    return {name for text in texts for name in parse(text, "The outcome", table.records).columns}


def future(table: Table, settings: Settings) -> dict[str, str]:
    """What is not known at prediction time, with the reason. The study may readmit a column."""
    reasons = dict.fromkeys(sources(inputs_of(settings.outcome, table), table, settings), _DEFINES)
    if settings.follow_up:
        later = sources(inputs_of(settings.follow_up, table), table, settings)
        reasons = dict.fromkeys(later, _LATER) | reasons
    if table.records.keys() >= _FROM_CULTURES:
        reasons = {name: _LATER for name in _CULTURE_RESULTS if name in table.records} | reasons
    for name, own in settings.columns.items():
        if own.known_at_prediction:
            reasons.pop(name, None)
        elif own.known_at_prediction is False:
            reasons.setdefault(name, _LATER)
    if settings.outcome.column:
        reasons[settings.outcome.column] = OUTCOME
    for name in settings.derived:
        tainted = sorted(sources([name], table, settings) & reasons.keys())
        if tainted and not settings.column(name).known_at_prediction:
            reasons.setdefault(name, f'It is derived from "{tainted[0]}", which is not known yet.')
    return reasons


def check_anonymous(table: Table, settings: Settings, identifiers: Collection[str]) -> None:
    """Formulas other than filters are printed in files that are sent on, so may name nobody."""
    texts = [*settings.derived.values(), *settings.beat.values(), *_formulas(settings.outcome)]
    texts += _formulas(settings.follow_up) if settings.follow_up else []
    for text in texts:
        formula = parse(text, "A formula", table.records)
        if named := sorted(formula.matched.intersection(identifiers)):
            raise formula.fault(
                f'it picks out people by "{named[0]}", and would be printed in the report. Make '
                "the change in the table, or leave them out under [filters], which stay private."
            )


def ruled_out(table: Table, settings: Settings) -> dict[str, str]:
    data = settings.data
    reasons = dict.fromkeys(data.drop, "The study drops it.")
    reasons |= dict.fromkeys(data.markers, "It is a marker, judged apart from the main model.")
    if data.centre and not settings.column(data.centre).known_at_prediction:
        reasons[data.centre] = "It names the centre."
    if data.patient:
        reasons[data.patient] = IDENTIFIER
    unknown = future(table, settings)
    for label, text in settings.beat.items():
        for name in parse(text, f'The score to beat "{label}"', table.records).columns:
            if unknown.get(name) in (OUTCOME, _DEFINES):
                raise InputError(
                    f'The score to beat "{label}" uses "{name}". {unknown[name]} If it is known '
                    "beforehand, set known_at_prediction = true for it."
                )
    return reasons | unknown
