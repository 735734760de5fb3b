"""What Graftwise asks when a table does not show what it means, and the answer matters."""

from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any

from graftwise.errors import FileWords, InputError, Message, Setting

AND = ", and "  # between the settings of one answer


@dataclass(frozen=True)
class Answer:
    """One way to settle a question. It has no settings if the table itself must be changed.

    One such as "some of them" has none either, but has the narrower `questions` that it leads to.
    """

    label: str
    settings: tuple[Setting, ...] = ()
    questions: tuple["Question", ...] = ()

    @property
    def message(self) -> Message:
        parts: list[str | Setting] = [self.label]
        for place, setting in enumerate(self.settings):
            parts += [AND if place else ": ", setting]
        return Message(*parts)

    def write_to(self, content: MutableMapping[str, Any]) -> None:
        """Put its settings in a settings file's content. A list adds to any that is there."""
        for setting in self.settings:
            *tables, key = setting.path
            table = content
            for name in tables:
                table = table.setdefault(name, {})
            value, earlier = setting.value, table.get(key, [])
            if isinstance(value, list):
                earlier = list(earlier) if isinstance(earlier, list | tuple) else [earlier]
                value = earlier + [item for item in value if item not in earlier]
            table[key] = value
            if setting.path == ("outcome", "expression"):  # it takes the place of a column
                table.pop("column", None)
                table.pop("event", None)


@dataclass(frozen=True)
class Question:
    """`topic` is a fixed word for programs, such as "event". `evidence` is what prompted it.

    A question is shown only to the user and is never stored, so it may quote cells.
    """

    topic: str
    text: str
    evidence: str
    answers: tuple[Answer, ...]
    column: str | None = None

    @property
    def message(self) -> Message:
        choices = (Message("\n  - ", answer.message) for answer in self.answers)
        return Message(self.text, " ", self.evidence, *choices)

    def __str__(self) -> str:
        return str(self.message)


def unanswered(questions: Sequence[Question]) -> InputError:
    """The error that stops a run, with every question at once."""
    count = "A question" if len(questions) == 1 else f"{len(questions)} questions"
    listed = (Message("\n\n", question.message) for question in questions)
    cause = f"{count} about the table must be answered first."
    mend = Message(FileWords("Add the setting that goes with your answer."), *listed)
    return InputError(cause, mend, column=questions[0].column, questions=questions)
