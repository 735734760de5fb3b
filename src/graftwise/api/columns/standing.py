"""Whether each column is a predictor, and what the check found or suggests about it."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from graftwise._paths import data_file
from graftwise.clinical import Analyte
from graftwise.clinical.names import name_words
from graftwise.errors import InputError
from graftwise.intake import sentences
from graftwise.intake.check import Check, WordedDecision
from graftwise.intake.cohort import Cohort
from graftwise.intake.decisions import Decision, Kind
from graftwise.intake.exclusions import ruled_out
from graftwise.questions import Question
from graftwise.settings.study import Settings
from graftwise.tables import Table

_OF_VALUES = (Kind.MISSING_CODES, Kind.IMPOSSIBLE_VALUES, Kind.CODES, Kind.CONVERTED)


@dataclass(frozen=True)
class Suggestion:
    """For a column that is named like a known test. Nothing is applied until the user accepts it.

    It is `sure` if the values fit just one unit, or the column needs none.
    """

    label: str | None
    units: tuple[str, ...]  # the likeliest first
    sure: bool


@dataclass
class Standing:
    """`left_out` is None for a predictor, and for a column that the check has yet to judge."""

    left_out: Decision | None = None
    findings: list[WordedDecision] = field(default_factory=list)  # about its values
    questions: list[Question] = field(default_factory=list)
    suggestion: Suggestion | None = None

    @property
    def why(self) -> str:
        return sentences.why_left_out(self.left_out) if self.left_out else ""


def standings(table: Table, settings: Settings, check: Check | None) -> dict[str, Standing]:
    """Without a `check` of these very settings, only what the study itself rules out."""
    found: dict[str, Standing] = defaultdict(Standing)
    cohort, stated = check.cohort if check else None, {}
    with suppress(InputError):  # the check reports it
        stated = ruled_out(table, settings)
    for question in check.questions if check else ():
        named = (own.path for answer in question.answers for own in answer.settings)
        about = {question.column, *(path[1] for path in named if path[0] == "columns")}
        for name in filter(None, about):
            found[name].questions.append(question)
    for name, decision in (cohort.left_out if cohort else stated).items():
        # The check supposes that a doubted column will be dropped, which nobody has said yet.
        if decision.kind is not Kind.DROPPED or name in stated:
            found[name].left_out = decision
    if cohort:
        blanked = (own for own in cohort.decided if own.kind in _OF_VALUES)
        worded = [(own, sentences.decided(own)) for own in blanked]
        worded += [(own, f"{sentences.oddity(own)}.") for own in cohort.doubts.values()]
        for own, text in worded:
            found[own.column or ""].findings.append(WordedDecision(**vars(own), text=text))
        for name, suggestion in _suggestions(cohort).items():
            found[name].suggestion = suggestion
    return {name: found[name] for name in table.records}


def _is_bare(name: str, analyte: Analyte) -> bool:
    """Whether a column's name is one of the analyte's, with no other word but the specimen."""
    known = (own for kind in ("names", "short") for own in analyte.entry.get(kind, ()))
    words, specimens = name_words(name), data_file("clinical/words.toml")["specimens"]
    spelt = {"".join(words), "".join(word for word in words if word not in specimens)}
    return not spelt.isdisjoint(own.replace(" ", "") for own in known)


def _suggestions(cohort: Cohort) -> dict[str, Suggestion]:
    uses = Counter(measure.analyte.key for measure in cohort.analytes.values())
    found = {}
    for name, measure in cohort.analytes.items():
        own, record = cohort.rows.settings.column(name), cohort.table.records[name]
        label = measure.analyte.label
        # Two columns of one analyte must stay apart, and "donor" or "day 3" must not be lost.
        adds = uses[measure.analyte.key] == 1 and label != name
        adds = adds and _is_bare(name, measure.analyte) and not (own.label or record.label)
        units = () if measure.unit or own.unit else tuple(measure.likely)
        if adds or units:
            sure = len(units) < 2 and name not in cohort.doubts
            found[name] = Suggestion(label if adds else None, units, sure)
    return found
