"""An `InputError` as plain data, with its settings and questions, so that a screen can word it."""

from typing import Self

from graftwise._records import Record
from graftwise.app.words import plain_parts
from graftwise.errors import InputError, Message, Setting
from graftwise.questions import Answer, Question

Parts = tuple[str | Setting, ...]


def _parts(text: str) -> Parts:
    return tuple(plain_parts(text))


class StoredAnswer(Record):
    label: Parts
    settings: tuple[Setting, ...] = ()
    questions: tuple["StoredQuestion", ...] = ()

    @classmethod
    def of(cls, answer: Answer) -> Self:
        further = tuple(map(StoredQuestion.of, answer.questions))
        return cls(label=_parts(answer.label), settings=answer.settings, questions=further)

    def answer(self) -> Answer:
        further = tuple(own.question() for own in self.questions)
        return Answer(Message(*self.label), self.settings, further)


class StoredQuestion(Record):
    topic: str
    text: Parts
    evidence: Parts
    answers: tuple[StoredAnswer, ...]
    column: str | None = None

    @classmethod
    def of(cls, question: Question) -> Self:
        return cls(
            topic=question.topic,
            text=_parts(question.text),
            evidence=_parts(question.evidence),
            answers=tuple(map(StoredAnswer.of, question.answers)),
            column=question.column,
        )

    def question(self) -> Question:
        answers = tuple(own.answer() for own in self.answers)
        text, evidence = Message(*self.text), Message(*self.evidence)
        return Question(self.topic, text, evidence, answers, self.column)


class Fault(Record):
    cause: Parts
    mend: Parts = ()
    column: str | None = None
    row: int | None = None
    setting: Setting | None = None
    file: str | None = None
    others: tuple["Fault", ...] = ()
    questions: tuple[StoredQuestion, ...] = ()

    @classmethod
    def of(cls, error: InputError) -> Self:
        return cls(
            cause=_parts(error.cause),
            mend=_parts(error.mend),
            column=error.column,
            row=error.row,
            setting=error.setting,
            file=error.file,
            others=tuple(map(Fault.of, error.others)),
            questions=tuple(map(StoredQuestion.of, error.questions)),
        )

    def error(self) -> InputError:
        return InputError(
            Message(*self.cause),
            Message(*self.mend),
            column=self.column,
            row=self.row,
            setting=self.setting,
            file=self.file,
            others=[own.error() for own in self.others],
            questions=[own.question() for own in self.questions],
        )
