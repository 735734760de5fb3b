"""Write a first study file from intake's guesses. Whatever is unsure is left as a comment."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graftwise._paths import way_to
from graftwise._records import FORMAT
from graftwise._words import plain, toml_key, toml_value
from graftwise.api.destinations import check_new, write_new
from graftwise.api.study import Study
from graftwise.errors import InputError
from graftwise.intake.decisions import Kind
from graftwise.intake.guesses import Guesses, guess
from graftwise.intake.reading import read_data
from graftwise.intake.sentences import oddity
from graftwise.settings.catalogue import DEFAULT_MODELS
from graftwise.settings.study import Settings
from graftwise.tables import Table

_WHY_DROPPED = {
    Kind.IDENTIFIER: "an identifier",
    Kind.FOLLOW_UP_LENGTH: "a likely leak: the length of follow-up",
    Kind.LEAK: "a likely leak: it all but gives away the outcome",
    Kind.SUSPECTED_LEAK: "a likely leak: it all but gives away the outcome",
}
_EXAMPLES = """\
# [filters]                        # rows stay if each holds; the report counts the others
# "Adults" = "age >= 18"

# [derived]                        # more columns; put a name with spaces in `backticks`
# bmi = "weight / (height / 100) ^ 2"

# [beat]                           # existing scores to compare with: a column or a formula
# MELD = "meld"

# [threshold]                      # "youden" by default; or "fixed", "true-skill"
# policy = "sensitivity"
# at = 0.9

# [validation]
# folds = 5
# repeats = 5
"""


def write_study_draft(data: Path, outcome: str, out: Path, **options: Any) -> Table:
    """`options` are those of `Study`. An existing file is never replaced."""
    if data.suffix.lower() == ".toml":
        raise InputError(f"{data} is not a table.", "Give a table of patients.", file=data)
    check_new(out, ".toml")
    study = Study(data, outcome, **options)
    table = read_data(study.data, study.settings)
    lines = _lines(guess(table, study.settings), table, study.settings, way_to(data, out))
    write_new(out, "\n".join(lines) + "\n")
    return table


def _lines(guesses: Guesses, table: Table, settings: Settings, file: str) -> Iterator[str]:
    yield "# Check the guesses, then run: graftwise fit study.toml"
    yield f"format = {FORMAT}"
    yield f"title = {toml_value(f'Risk of {settings.outcome.column}')}"
    if settings.recipe:
        yield f"recipe = {toml_value(settings.recipe)}"
    yield "\n[data]"
    yield f"file = {toml_value(file)}"
    for key, value in settings.data.model_dump(exclude_defaults=True).items():
        yield f"{key} = {toml_value(value)}"
    patient = f"patient = {toml_value(guesses.patient or 'patient_id')}"
    yield f"{'' if guesses.patient else '# '}{patient}   # rows that share it are held out together"
    yield "drop = [   # add every column that is not known when the score would be used"
    for decision in guesses.left_out:
        yield f"  {toml_value(decision.column)},   # {_WHY_DROPPED[decision.kind]}"
    yield ']\n# centre = "hospital"'
    yield "\n[outcome]"
    yield from _outcome(guesses, table)
    yield "\n[use]                              # printed on the card and the calculator"
    yield '# population = "Adults having a first liver transplant"'
    yield '# moment = "On the day of surgery"'
    yield '# horizon = "30 days"\n'
    if not settings.recipe:
        yield f"[models]\nrun = {toml_value(DEFAULT_MODELS)}\n"
    yield _EXAMPLES
    yield "[columns]"
    yield "# Also: type, levels, plausible, direction, cut_points, required, known_at_prediction."
    if guesses.analytes:
        yield "# These units are guesses from names and values. Check each, then remove its #."
    yield from (_column(name, guesses) for name in guesses.analytes)


def _outcome(guesses: Guesses, table: Table) -> Iterator[str]:
    event = guesses.event
    name, taken, others = event.column or "", event.evidence.value, event.evidence.others
    if event.kind is Kind.EVENT_CONDITION:
        yield f"# expression = {toml_value(taken)}   # it is a number: say where the event starts"
        return
    comment = "# " if event.kind is Kind.EVENT_UNCLEAR else ""
    if len(others) > 1:
        value = taken if table.frame[name].dtype.kind == "f" else toml_value(taken)
        example, levels = toml_value(f"`{name}` in [{value}]"), toml_value(sorted([taken, *others]))
        yield f"{comment}expression = {example}   # list the events among {levels}"
    else:
        choice = f"   # or {toml_value(others[0])}: choose one" if comment else ""
        yield f"column = {toml_value(name)}"
        yield f"{comment}event = {toml_value(taken)}{choice}"
    time = toml_value(guesses.time or "days_followed")
    yield f"# time = {time}   # if follow-up varies, with a horizon"
    yield "# horizon = 90"
    yield '# competing = "transplanted == 1"'


def _column(name: str, guesses: Guesses) -> str:
    """A known analyte's label, unit and reference range, for the user to confirm."""
    measure = guesses.analytes[name]
    units = measure.unit_decision(name).evidence
    # Two columns of one analyte, as a donor's age and a recipient's, must stay apart.
    alone = sum(other.analyte is measure.analyte for other in guesses.analytes.values()) == 1
    parts = [f"label = {toml_value(measure.analyte.label if alone else name)}"]
    if units.value:
        parts.append(f"unit = {toml_value(units.value)}")
    low, high = measure.analyte.reference(units.value) or (None, None)
    if high is not None:
        parts.append(f"reference = [{plain(low or 0.0)}, {plain(high)}]")
    remarks = [f"or {' or '.join(units.others)}?"] if units.others else []
    if name in guesses.doubts:
        remarks.append(oddity(guesses.doubts[name]))
    line = f"# {toml_key(name)} = {{ {', '.join(parts)} }}"
    return f"{line}   # {'; '.join(remarks)}" if remarks else line
