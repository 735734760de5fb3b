"""An `InputError` as plain data, with its settings and questions, so that a screen can word it."""

from typing import Self

from graftwise._records import Record
from graftwise.errors import FileWords, InputError, Message, Setting
from graftwise.questions import Answer, Question

CRASHED = InputError(
    "The process that does the work stopped unexpectedly.",
    "It may have run out of memory. Close other programs, and try again.",
)


class StoredWords(Record):
    """`FileWords`, whose plain words would not survive as text."""

    text: str
    plainly: "Parts | Setting"


Parts = tuple[str | Setting | StoredWords, ...]


def parts_of(text: str) -> Parts:
    def stored(own: FileWords) -> StoredWords:
        plainly = own.plainly if isinstance(own.plainly, Setting) else parts_of(own.plainly)
        return StoredWords(text=own, plainly=plainly)

    return tuple(stored(own) if isinstance(own, FileWords) else own for own in Message(text).parts)


def message_of(parts: Parts) -> Message:
    def words(own: StoredWords) -> FileWords:
        plainly = own.plainly
        return FileWords(own.text, plainly if isinstance(plainly, Setting) else message_of(plainly))

    return Message(*(words(own) if isinstance(own, StoredWords) else own for own in parts))


class StoredAnswer(Record):
    label: Parts
    settings: tuple[Setting, ...] = ()
    questions: tuple["StoredQuestion", ...] = ()

    @classmethod
    def of(cls, answer: Answer) -> Self:
        further = tuple(map(StoredQuestion.of, answer.questions))
        return cls(label=parts_of(answer.label), settings=answer.settings, questions=further)

    def answer(self) -> Answer:
        further = tuple(own.question() for own in self.questions)
        return Answer(message_of(self.label), self.settings, further)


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
            text=parts_of(question.text),
            evidence=parts_of(question.evidence),
            answers=tuple(map(StoredAnswer.of, question.answers)),
            column=question.column,
        )

    def question(self) -> Question:
        answers = tuple(own.answer() for own in self.answers)
        text, evidence = message_of(self.text), message_of(self.evidence)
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
            cause=parts_of(error.cause),
            mend=parts_of(error.mend),
            column=error.column,
            row=error.row,
            setting=error.setting,
            file=error.file,
            others=tuple(map(Fault.of, error.others)),
            questions=tuple(map(StoredQuestion.of, error.questions)),
        )

    def error(self) -> InputError:
        return InputError(
            message_of(self.cause),
            message_of(self.mend),
            column=self.column,
            row=self.row,
            setting=self.setting,
            file=self.file,
            others=[own.error() for own in self.others],
            questions=[own.question() for own in self.questions],
        )
