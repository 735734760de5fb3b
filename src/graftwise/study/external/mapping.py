"""The study that reads another hospital's table, from a model and a mapping."""

from collections.abc import Collection
from typing import Any

from graftwise._words import name_key
from graftwise.errors import FileWords, InputError, Message, Setting, suggestion
from graftwise.formulas import parse
from graftwise.modelfile.columns import with_sources
from graftwise.modelfile.inputs import reading
from graftwise.modelfile.mapping import Mapping
from graftwise.modelfile.model import Model
from graftwise.modelfile.translation import cell_settings, check_headed
from graftwise.settings.outcome import OutcomeSettings
from graftwise.settings.study import Settings
from graftwise.study.external.scope import Scope, ask

_OUTCOME = Message(
    Setting(("outcome", "column"), words='outcome="..."'),
    FileWords(", or define it under [outcome] in a mapping file.", "."),
)
_PARTS = {"time": "follow-up time", "competing": "competing event"}
_FOLLOWING = ("time", "competing", "competing_label", "horizon")


def settings_for(
    model: Model, mapping: Mapping, names: Collection[str], source: str
) -> tuple[Settings, Scope]:
    """The study that reads a table with these columns. The model says what the mapping does not."""
    asked, origin = reading(model.columns), model.origin
    given = {n: c.source for n, c in mapping.columns.items() if c.source and c.source != n}
    renamed = {name: source for name, source in given.items() if name not in asked}
    derived = renamed | mapping.derived
    within_reach = {*names, *derived}
    for name, text in origin.derived.items():
        if within_reach.issuperset(parse(text, "The outcome", within_reach).columns):
            within_reach.add(name)
    outcome = _outcome(model, mapping.outcome, within_reach)
    scope = ask(model, outcome, mapping.outcome)
    needed = _named(outcome, {*names, *derived, *origin.derived, *origin.columns})
    moment = mapping.data.moment or _moment(model, mapping, outcome, within_reach)
    needed |= {moment} & origin.derived.keys() if moment else set()
    stored = {}
    for name, text in reversed(origin.derived.items()):
        if name in needed and name not in {*names, *derived}:
            stored[name] = text
            needed.update(parse(text, "The outcome", names).columns)
    derived |= dict(reversed(stored.items()))
    known = [*names, *derived]
    if absent := sorted(needed - set(known)):
        raise _lacking(absent, outcome, mapping.outcome, stored, known)
    check_headed(model.columns, mapping, known)
    columns = cell_settings(model.columns, mapping, known)
    for column in model.columns:
        if (heading := mapping.heading(column.name)) in columns and column.label != column.name:
            columns[heading] = {"label": column.bare_label()} | columns[heading]
    if not any(getattr(mapping.outcome, key) for key in ("column", "expression", "time", "grades")):
        for name in needed & origin.columns.keys():
            own = origin.columns[name].model_dump(exclude_defaults=True)
            columns[name] = own | columns.get(name, {})
    theirs = with_sources([*model.origin.beside(), *model.columns])
    for name, mapped in mapping.columns.items():
        if mapped.real_values and name in known:
            columns[name] = columns.get(name, {}) | {"real_values": mapped.real_values}
        # Filters and scores to beat must see the converted values too.
        if mapped.mixed_units is not None and (heading := mapping.heading(name)) in names:
            known_test = {"analyte": theirs[name].analyte} if name in theirs else {}
            columns[heading] = columns.get(heading, {}) | {"mixed_units": mapped.mixed_units}
            columns[heading] |= known_test
    patient = mapping.data.patient or (origin.patient and _heading(origin.patient, names))
    shared = {"title", "seed", "suppress_below", "use", "filters", "validation", "analyses"}
    content = mapping.model_dump(include=shared, exclude_none=True) | {
        "data": mapping.data.model_copy(update={"moment": moment, "patient": patient}),
        "outcome": outcome,
        "derived": derived,
        "beat": mapping.beat,
        "columns": columns,
        "threshold": mapping.threshold or origin.threshold,
        "models": {"run": [], "deliver": model.key},
    }
    return Settings.checked(content, source), scope


def _lacking(
    absent: list[str],
    outcome: dict[str, Any],
    own: OutcomeSettings,
    stored: dict[str, str],
    known: list[str],
) -> InputError:
    """Name the first that needs an absent column: the event, the time or the competing event."""

    def needs(*keys: str) -> str | None:
        names = _named({key: outcome.get(key) for key in keys}, {*known, *absent})
        for name, text in reversed(stored.items()):  # the model's own derived columns
            names.update(parse(text, "The outcome", known).columns if name in names else ())
        return next((name for name in absent if name in names), None)

    of_event = needs("column", "expression", "event")
    for key, part in () if of_event else _PARTS.items():
        if name := needs(key):
            setting = Setting(("outcome", key))
            mend = Message(
                suggestion(name, known), " Say how this table records it, with ", setting
            )
            mend = Message(mend, FileWords(" in a mapping file.", "."))
            if key == "competing":
                mend = Message(mend, FileWords(' If it cannot happen here, set competing = "".'))
            whose = "The" if getattr(own, key) else "The model's"
            return InputError(f'{whose} {part} needs a column "{name}".', mend, column=name)
    name = of_event or absent[0]
    mend = Message(suggestion(name, known), " Name the outcome's column with ", _OUTCOME)
    return InputError(f'The outcome needs a column "{name}".', mend, column=name)


def outcome_inputs(model: Model) -> set[str]:
    """The columns that the model's own definition of its outcome names."""
    origin = model.origin
    wanted = _named(origin.outcome.model_dump(), {*origin.derived, *origin.columns})
    return wanted.union(*(parse(text, "The outcome").columns for text in origin.derived.values()))


def with_outcome_named(model: Model, mapping: Mapping, names: Collection[str]) -> Mapping:
    """The columns of the model's own outcome are found in any case or punctuation too."""
    origin, own, wanted = model.origin, mapping.outcome, outcome_inputs(model)
    if own.column or own.expression:
        wanted -= {origin.outcome.column or ""}
    wanted -= {*names, *mapping.derived, *(n for n, c in mapping.columns.items() if c.source)}
    found = {name: _heading(name, names) for name in sorted(wanted)}
    return mapping.with_columns({name: {"source": own} for name, own in found.items() if own})


def _moment(
    model: Model, mapping: Mapping, outcome: dict[str, Any], known: Collection[str]
) -> str | None:
    """The table's column for a landmark model's moment. Without one, it is of a single moment."""
    if not (name := model.origin.moment):
        return None
    if mapping.data.summarises or not outcome.get("time"):  # a summary has its own follow-up
        outcome.pop("time_from", None)
    is_one = mapping.data.summarises or mapping.data.rows == "first"
    found = None if is_one else _heading(mapping.heading(name), known) or _heading(name, known)
    if not found and outcome.get("time_from") == "index":
        raise InputError(
            f'The model\'s follow-up time runs from the start, so each row needs its "{name}".',
            Message(
                "In a mapping file, name that column with ",
                Setting(("data", "moment")),
                ". If this table's time runs from when each row is scored, set ",
                Setting(("outcome", "time_from"), "moment"),
                ".",
            ),
            setting=Setting(("data", "moment")),
        )
    return found


def _heading(name: str, names: Collection[str]) -> str | None:
    alike = [name] if name in names else [n for n in names if name_key(n) == name_key(name)]
    return alike[0] if len(alike) == 1 else None


def _named(outcome: dict[str, Any], known: Collection[str]) -> set[str]:
    column = outcome.get("column")
    keys = ("expression", "time", "competing", *(() if column else ("event",)))
    given = (outcome[key] for key in keys if outcome.get(key))
    texts = (text for own in given for text in (own.values() if isinstance(own, dict) else [own]))
    formulas = [parse(text, "The outcome", known) for text in texts]
    return {*filter(None, [column]), *(name for formula in formulas for name in formula.columns)}


def _outcome(model: Model, own: OutcomeSettings, known: Collection[str]) -> dict[str, Any]:
    """The mapping's outcome over the model's. A prevalence is a fact about one sample."""
    stored = model.origin.outcome
    base = stored.model_dump(exclude={"prevalence"}, exclude_none=True)
    given = own.model_dump(exclude_unset=True, exclude_none=True)
    other = own.expression or own.column not in (None, stored.column)
    if other or (own.time and own.event and not own.column):
        base = {k: v for k, v in base.items() if k not in ("column", "expression", "event")}
    if own.event and not own.column and (own.time or stored.time):
        base.pop("expression", None)
    followed = stored.time and _named({"time": stored.time}, known) <= set(known)
    if not own.time and (own.time == "" or not stored.time or (other and not followed)):
        base = {k: v for k, v in base.items() if k not in _FOLLOWING}
    other_unit = given.get("time_unit", stored.time_unit) != stored.time_unit
    if other_unit and base.get("horizon") and not (own.horizon or model.targets):
        raise InputError(
            f"The model's horizon is in {stored.time_unit}.",
            FileWords(
                f"Give horizon = ... in {own.time_unit} too, under [outcome].",
                f"Give the horizon in {own.time_unit} too.",
            ),
            setting=Setting(("outcome", "horizon")),
        )
    outcome = {key: value for key, value in (base | given).items() if value != ""}
    if not (outcome.get("column") or outcome.get("expression") or outcome.get("time")):
        raise InputError(
            "The model does not say which column is its outcome.",
            Message("Name it with ", _OUTCOME),
        )
    return outcome
