"""Write a first study file from the check of a table. Its questions are left as comments."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graftwise._paths import way_to
from graftwise._records import FORMAT
from graftwise._words import plain, toml_key, toml_value
from graftwise.api.destinations import check_new, write_new
from graftwise.api.study import Study
from graftwise.errors import InputError
from graftwise.intake.check import Check, notable
from graftwise.intake.cohort import Cohort
from graftwise.intake.decisions import LEAKS, Kind
from graftwise.intake.dictionary.applied import read_described
from graftwise.intake.event import MOST_VALUES
from graftwise.intake.identifiers import is_patient
from graftwise.intake.sentences import oddity
from graftwise.settings.study import Settings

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


def write_study_draft(data: Path, outcome: str, out: Path, **options: Any) -> Check:
    """`options` are those of `Study`. An existing file is never replaced."""
    if data.suffix.lower() == ".toml":
        raise InputError(f"{data} is not a table.", "Give a table of patients.", file=data)
    check_new(out, ".toml")
    study = Study(data, outcome, **options)
    try:
        check = study.check()
    except InputError as error:
        # The file is where a user defines an outcome that no column gives as it stands.
        if not error.setting or error.setting.path not in (("outcome",), ("outcome", "column")):
            raise
        table, _ = read_described(study.data, study.settings)
        if outcome not in table.records or table.frame[outcome].nunique() < 2:
            raise
        check = Check([], [], table, None)
    settings = study.settings
    if dictionary := settings.data.dictionary:
        settings = settings.updated({"data": {"dictionary": way_to(Path(dictionary), out)}})
    write_new(out, "\n".join(_lines(check, settings, way_to(data, out))) + "\n")
    return check


def _comment(text: str) -> str:
    """Whatever a column's name holds, it cannot end the comment."""
    lines = ("".join(c if c.isprintable() else " " for c in line) for line in text.split("\n"))
    return "\n".join(f"# {line}".rstrip() for line in lines)


def _lines(check: Check, settings: Settings, file: str) -> Iterator[str]:
    yield "# Check this file, then run: graftwise fit study.toml"
    if check.questions:
        yield "#\n# Questions. Add the setting that goes with each answer, or let fit ask you."
        yield from (_comment(f"\n{question}") for question in check.questions)
    if check.decisions:
        yield "#\n# What was decided from the table:"
    for decision in notable(check.decisions):
        overrule = f" To overrule: {decision.setting}" if decision.setting else ""
        yield _comment(f"- {decision}{overrule}")
    yield f"format = {FORMAT}"
    outcome = check.cohort and check.cohort.outcome
    event = outcome.label if outcome and not outcome.question else None
    yield f"title = {toml_value(f'Risk of {event or settings.outcome.column}')}"
    if settings.recipe:
        yield f"recipe = {toml_value(settings.recipe)}"
    yield "\n[data]"
    yield f"file = {toml_value(file)}"
    for key, value in settings.data.model_dump(exclude_defaults=True).items():
        yield f"{key} = {toml_value(value)}"
    yield from _columns(check.cohort)
    yield "\n[outcome]"
    yield from _outcome(check, settings)
    yield "\n[use]                              # printed on the card and the calculator"
    yield '# population = "Adults having a first liver transplant"'
    yield '# moment = "On the day of surgery"'
    yield '# horizon = "30 days"\n'
    if not settings.recipe:
        yield f"[models]\nrun = {toml_value(settings.models.run)}\n"
    yield _EXAMPLES
    yield "[columns]"
    yield "# Also: type, levels, plausible, direction, cut_points, required, known_at_prediction."
    if check.cohort and check.cohort.analytes and not settings.data.dictionary:
        yield "# These units are guesses from names and values. Check each, then remove its #."
        yield from (_column(name, check.cohort) for name in check.cohort.analytes)


def _columns(cohort: Cohort | None) -> Iterator[str]:
    patient = cohort and _sure_patient(cohort)
    line = f"patient = {toml_value(patient or 'patient_id')}"
    yield f"{'' if patient else '# '}{line}   # rows that share it are held out together"
    yield "drop = [   # add every column that is not known when the score would be used"
    for name, decision in cohort.left_out.items() if cohort else ():
        if name != patient and decision.kind in (Kind.IDENTIFIER, *LEAKS):
            yield f"  {toml_value(name)},"
    yield ']\n# centre = "hospital"'


def _sure_patient(cohort: Cohort) -> str | None:
    """The column that is named for the patient, if it is one that the rows could be grouped by."""
    named = [name for name in cohort.identifiers if is_patient(name)]
    if len(named) != 1 or cohort.rows.frame[named[0]].isna().any():
        return None
    # Naming one that never repeats would stop a fit from grouping by one that does, as a donor's.
    return named[0] if cohort.grouping.column in (None, named[0]) else None


def _outcome(check: Check, settings: Settings) -> Iterator[str]:
    name, cohort = settings.outcome.column or "", check.cohort
    values = check.table.frame[name]
    if (own := settings.outcome).grades:
        yield f"column = {toml_value(name)}"
        yield f"grades = {toml_value(own.model_dump()['grades'])}   # from the mildest"
        yield f"main = {toml_value(own.grades[own.main_grade][0])}   # for the threshold"
        return
    if values.dtype.kind == "f" and values.nunique() > MOST_VALUES:
        example = toml_value(f"`{name}` >= {plain(float(f'{values.quantile(0.75):.2g}'))}")
        yield f"# expression = {example}   # it is a number: say where the event starts"
        return
    yield f"column = {toml_value(name)}"
    asked = any(question.topic == "event" for question in check.questions)
    if not asked and (event := cohort.outcome.event if cohort else settings.outcome.event):
        yield f"event = {toml_value(event)}"
    left_out = cohort.left_out.values() if cohort else ()
    time = next((own.column for own in left_out if own.kind is Kind.FOLLOW_UP_LENGTH), None)
    yield f"# time = {toml_value(time or 'days_followed')}   # if follow-up varies, with a horizon"
    yield "# horizon = 90   # or several, such as [90, 365, 1826], for one card with a risk at each"
    yield '# competing = "transplanted == 1"'


def _column(name: str, cohort: Cohort) -> str:
    """A known analyte's label, unit and reference range, for the user to confirm."""
    measure = cohort.analytes[name]
    units = measure.unit_decision(name).evidence
    # Two columns of one analyte, as a donor's age and a recipient's, must stay apart.
    alone = sum(other.analyte is measure.analyte for other in cohort.analytes.values()) == 1
    parts = [f"label = {toml_value(measure.analyte.label if alone else name)}"]
    if units.value:
        parts.append(f"unit = {toml_value(units.value)}")
    low, high = measure.analyte.reference(units.value) or (None, None)
    if high is not None:
        parts.append(f"reference = [{plain(low or 0.0)}, {plain(high)}]")
    remarks = [f"or {' or '.join(units.others)}?"] if units.others else []
    if name in cohort.doubts:
        remarks.append(oddity(cohort.doubts[name]))
    line = f"# {toml_key(name)} = {{ {', '.join(parts)} }}"
    return f"{line}   # {'; '.join(remarks)}" if remarks else line
