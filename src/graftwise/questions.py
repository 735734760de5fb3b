"""What Graftwise asks when a table does not show what it means, and the answer matters."""

from collections.abc import MutableMapping, Sequence
from dataclasses import dataclass
from typing import Any

from graftwise.errors import FileWords, InputError, Message, Setting

AND = ", and "  # between the settings of one answer


@dataclass(frozen=True)
class Answer:
    """One way to settle a question. Give it to `Study.answer`.

    Attributes:
        label: The answer in words.
        settings: The `Setting` or settings that record it. There are none if the table itself must
            be changed.
        questions: The narrower questions that an answer such as "some of them" leads to. Such an
            answer has no settings of its own.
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
    """Something that a table does not show, and that would change the result.

    A question may quote patients' values, so it is shown to the user and never put in a run folder.

    Attributes:
        topic: A fixed name for the kind of question, such as "event", "unit" or "leak".
        text: The question in words.
        evidence: What was seen in the table that prompted it.
        answers: Each `Answer` that can be given.
        column: The column that it is about, or None.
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
