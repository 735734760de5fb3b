"""Look at a table before any fit: what was decided about it, and what must be asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from graftwise.errors import InputError, Message, Setting
from graftwise.intake import sentences
from graftwise.intake.cohort import Cohort, examine
from graftwise.intake.decisions import Decision, Kind
from graftwise.intake.dictionary.applied import read_described
from graftwise.intake.reading import Source
from graftwise.intake.scores_to_beat import reversed_auc, turned_round
from graftwise.questions import Question
from graftwise.settings.study import Settings
from graftwise.tables import Table

_UNUSABLE = (
    Kind.DATES,
    Kind.EMPTY,
    Kind.CONSTANT,
    Kind.NO_COMMON_VALUES,
    Kind.TEXT,
    Kind.BOOKKEEPING,
)


@dataclass(frozen=True)
class WordedDecision(Decision):
    """One thing that the check settled, with its evidence in words."""

    text: str = ""
    """The decision and its evidence, as the report lists them."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Check:
    """What Graftwise takes a table to mean, as `Study.check` gives it.

    A study runs only once there are no questions. While there are, the decisions rest on the first
    answer to each. If even that leaves no study to run, there are no decisions.
    """

    decisions: list[WordedDecision]
    """What the table showed clearly, and was applied."""
    questions: list[Question]
    """What must be answered before the study can run."""
    table: Table
    """The table as it was read."""
    cohort: Cohort | None

    def __str__(self) -> str:
        return "\n\n".join(["\n".join(map(str, self.decisions)), *map(str, self.questions)]).strip()

    __repr__ = __str__


def check_table(
    data: Source, settings: Settings, between: Callable[[], None] = lambda: None
) -> Check:
    """`between` is called between the slow steps, and may raise `Cancelled` to end the check."""
    table, settings = read_described(data, settings)
    try:
        cohort = examine(table, settings, between)
    except InputError as error:
        if not error.questions:
            raise
        return Check([], list(error.questions), table, None)
    return Check(worded_decisions(cohort), cohort.questions, table, cohort)


def worded_decisions(cohort: Cohort) -> list[WordedDecision]:
    """Those that rest on the table, and not on what the study itself says."""
    found = [own for own in cohort.decisions if own.kind not in sentences.BY_THE_STUDY]
    if cohort.outcome.question:
        found.remove(cohort.outcome.decision)
    return [WordedDecision(**vars(own), text=sentences.decided(own)) for own in found]


def notable(decisions: Sequence[WordedDecision]) -> list[WordedDecision]:
    """Without those on columns that plainly hold nothing to learn from, which may be many."""
    return [own for own in decisions if own.kind not in _UNUSABLE]


def wrong_way(cohort: Cohort) -> dict[str, Message]:
    """A warning for each score to beat that clearly falls as risk rises, by its label."""
    scores = {str(label): own.to_numpy(float) for label, own in cohort.existing.items()}
    return {
        label: Message(
            f'"{label}" seems to point the wrong way (AUC {area:.2f}), and would not be compared. '
            "Check which value is the event. If the score's other end is the bad one, set ",
            Setting(("beat", label), turned_round(cohort.rows, label)),
            ".",
        )
        for label, values in scores.items()
        if (area := reversed_auc(values, cohort.sample)) is not None
    }
