"""The columns that a study itself rules out as predictors."""

from collections.abc import Mapping
from itertools import filterfalse

from graftwise.errors import FileWords, InputError, Message, Setting
from graftwise.formulas import parse
from graftwise.intake.decisions import Decision, Kind, TableEvidence, keeping, unless_kept
from graftwise.intake.reading import sources
from graftwise.intake.sentences import why_left_out
from graftwise.settings.outcome import FollowUpSettings, OutcomeSettings
from graftwise.settings.study import Settings
from graftwise.tables import Table

# A table built from cultures is told by the first three, and says what grew in the others.
_FROM_CULTURES = {"origin", "organisms", "rules"}
_CULTURE_RESULTS = ("kind", "organisms", "result", "status", "days", "present_before")


def _formulas(own: OutcomeSettings | FollowUpSettings) -> list[str]:
    event = (own.column or own.condition) if isinstance(own, OutcomeSettings) else own.event
    return [text for text in (event, own.time, *own.competing_events.values()) if text]


def inputs_of(own: OutcomeSettings | FollowUpSettings, table: Table) -> set[str]:
    texts = _formulas(own)
    return {name for text in texts for name in parse(text, "The outcome", table.records).columns}


def future(table: Table, settings: Settings) -> dict[str, Decision]:
    """The columns that are not known at prediction time. The study may readmit a column."""
    named = sources(inputs_of(settings.outcome, table), table, settings)
    defining = sorted(table.records.keys() & named)  # a misspelt one is refused when it is read
    calculated_from = (own for name in defining for own in table.records[name].described.inputs)
    defining += sorted(table.records.keys() & set(calculated_from))
    later = list(settings.data.left)
    if table.records.keys() >= _FROM_CULTURES:
        later += [name for name in _CULTURE_RESULTS if name in table.records]
    if settings.follow_up:
        later += sorted(sources(inputs_of(settings.follow_up, table), table, settings))
    found = unless_kept(Kind.KNOWN_LATER, later) | unless_kept(Kind.DEFINES_OUTCOME, defining)
    for name, own in settings.columns.items():
        if own.known_at_prediction:
            found.pop(name, None)
        elif own.known_at_prediction is False:
            found.setdefault(name, Decision(Kind.KNOWN_LATER, name, setting=keeping(name)))
    found.pop(settings.data.moment or "", None)  # though the follow-up time is counted from it
    if outcome := settings.outcome.column:
        found[outcome] = Decision(Kind.OUTCOME, outcome, setting=Setting(("outcome", "column")))
    unknown = set(found)
    for name, record in table.records.items():
        causes = [own for own in record.described.recorded_with if own in unknown]
        if causes and name not in unknown and not settings.column(name).known_at_prediction:
            cause = TableEvidence(causes[0])
            found[name] = Decision(Kind.RECORDED_WITH_LATER, name, cause, keeping(name))
    for name in table.records:  # a summary, such as crp_slope, is known no sooner than its column
        summarised = settings.data.source_of(name)
        if not summarised or settings.column(name).known_at_prediction:
            continue
        if settings.column(summarised).known_at_prediction is False:
            source = TableEvidence(summarised)
            found.setdefault(name, Decision(Kind.DERIVED_FROM_LATER, name, source, keeping(name)))
    for name in settings.derived:
        tainted = sorted(sources([name], table, settings) & found.keys())
        if tainted and not settings.column(name).known_at_prediction:
            source = TableEvidence(tainted[0])
            found.setdefault(name, Decision(Kind.DERIVED_FROM_LATER, name, source, keeping(name)))
    return found


def identifiers_among(left_out: Mapping[str, Decision]) -> set[str]:
    return {name for name, decision in left_out.items() if decision.kind is Kind.IDENTIFIER}


def check_anonymous(table: Table, settings: Settings, left_out: Mapping[str, Decision]) -> None:
    """Formulas other than filters are printed in files that are sent on, so may name nobody."""
    texts = [*settings.derived.values(), *settings.beat.values(), *_formulas(settings.outcome)]
    texts += _formulas(settings.follow_up) if settings.follow_up else []
    for text in texts:
        formula = parse(text, "A formula", table.records)
        if named := sorted(formula.matched.intersection(identifiers_among(left_out))):
            raise formula.fault(
                f'it picks out people by "{named[0]}", and would be printed in the report.',
                FileWords(
                    "Make the change in the table, or leave them out under [filters], which stay "
                    "private.",
                    "Make the change in the table, or leave them out with a filter, which stays "
                    "private.",
                ),
            )


def check_scores_to_beat(table: Table, settings: Settings, unknown: Mapping[str, Decision]) -> None:
    """None may use the outcome. `unknown` are the columns of the `future`."""
    for label, text in settings.beat.items():
        for name in parse(text, f'The score to beat "{label}"', table.records).columns:
            if name in unknown and unknown[name].kind in (Kind.OUTCOME, Kind.DEFINES_OUTCOME):
                raise InputError(
                    f'The score to beat "{label}" uses "{name}". {why_left_out(unknown[name])}',
                    Message("If it is known beforehand, say so with ", keeping(name), "."),
                    column=name,
                    setting=Setting(("beat", label)),
                )


def ruled_out(table: Table, settings: Settings) -> dict[str, Decision]:
    """The columns that [data] gives another role, and those that are not known in time."""
    data = settings.data
    found = _listed(Kind.NOT_LISTED, "predictors", *filterfalse(data.offers, table.records))
    found |= _listed(Kind.DROPPED, "drop", *data.drop)
    found |= _listed(Kind.MARKER, "markers", *data.markers)
    if data.centre and not settings.column(data.centre).known_at_prediction:
        found |= unless_kept(Kind.CENTRE, [data.centre])
    found |= named_patient(settings)
    unknown = future(table, settings)
    check_scores_to_beat(table, settings, unknown)
    return (
        _with_role(Kind.BOOKKEEPING, "bookkeeping", table, settings)
        | found
        | unknown
        | flagged(table, settings)
    )


def flagged(table: Table, settings: Settings) -> dict[str, Decision]:
    """The identifiers that the dictionary names."""
    return _with_role(Kind.IDENTIFIER, "identifier", table, settings)


def _with_role(kind: Kind, role: str, table: Table, settings: Settings) -> dict[str, Decision]:
    named = (name for name, record in table.records.items() if record.described.role == role)
    others = (name for name in named if name not in (settings.outcome.column, settings.data.centre))
    return unless_kept(kind, (n for n in others if not settings.column(n).known_at_prediction))


def named_patient(settings: Settings) -> dict[str, Decision]:
    """The identifier that the study names, if it names one."""
    patient = settings.data.patient
    return _listed(Kind.IDENTIFIER, "patient", patient) if patient else {}


def _listed(kind: Kind, key: str, *names: str) -> dict[str, Decision]:
    return {name: Decision(kind, name, setting=Setting(("data", key))) for name in names}
