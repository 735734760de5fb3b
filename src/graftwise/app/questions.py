"""The library's questions on a page, and the answers that come back from it.

A screen shows them with `ask` in `questions.html`, and reads its form with `posted_answers`. An
answer is sent as a digest of its question and of what it would set. So one from a page that has
gone stale is taken only if that very question is still open, with that very answer.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from graftwise.app.forms import Form
from graftwise.app.keys import key_for
from graftwise.app.typed import number
from graftwise.app.words import entry_of, name_of, screen_of, worded
from graftwise.errors import InputError, Message, Setting
from graftwise.questions import Answer, Question

FIELD = "answer"  # starts the name of each field that holds an answer's key
STALE = "That question was already answered, or has changed. This is how things stand now."


@dataclass(frozen=True)
class Reply:
    """One answer to one question, as a page offers it."""

    question: Question
    answer: Answer
    typed_in: str | None = None  # the field from which its value came

    @property
    def key(self) -> str:
        own = self.answer
        return key_for(
            key_of(self.question), str(own.label), [(s.path, s.value) for s in own.settings]
        )

    @property
    def wanted(self) -> Setting | None:
        """The setting that its label leaves to the user, if a click cannot settle it."""
        if self.answer.settings or self.answer.questions:
            return None
        return next(iter(Message(self.answer.label).settings), None)

    @property
    def typed(self) -> str | None:
        """Whether as a "list" or a "number", if the wanted value can be typed on the spot."""
        return entry_of(self.wanted).get("typed") if self.wanted else None

    @property
    def screen(self) -> str | None:
        return screen_of(self.wanted)

    @property
    def label(self) -> str:
        if self.answer.questions:
            return "Some are: let me answer for each"
        label = self.answer.label
        if self.wanted:  # the field or the link that follows says the rest
            parts = Message(label).parts
            label = re.sub(r"(:|,? as) $", "", "".join(map(str, parts[: parts.index(self.wanted)])))
        return worded(label)

    @property
    def field_label(self) -> str:
        name = name_of(self.wanted) if self.wanted else ""
        return name[:1].upper() + name[1:]


def key_of(question: Question) -> str:
    return key_for(question.topic, str(question.text), question.column)


def replies(question: Question) -> list[Reply]:
    return [Reply(question, answer) for answer in question.answers]


def posted_answers(form: Form, questions: Sequence[Question]) -> list[Reply]:
    """The answers in a form, each with its `settings` complete, among the open `questions`.

    If any cannot be taken there are none, and `form.errors` says why.
    """
    offered = {reply.key: reply for reply in _all_replies(questions)}
    keys = [key for name in form.sent if name.startswith(FIELD) for key in form.texts(name)]
    found: dict[str, Reply] = {}
    if not keys:
        form.errors[""] = "Choose an answer first."
    for key in keys:
        reply = offered.get(key)
        if not reply or not (reply.answer.settings or reply.typed):
            form.errors[""] = STALE
            continue
        with form.field(f"typed-{key}"):
            found[key_of(reply.question)] = _completed(reply, form)
    return [] if form.errors else list(found.values())


def _all_replies(questions: Sequence[Question]) -> Iterator[Reply]:
    for question in questions:
        for reply in replies(question):
            yield reply
            yield from _all_replies(reply.answer.questions)


def _completed(reply: Reply, form: Form) -> Reply:
    if not (wanted := reply.wanted):
        return reply
    text = form.text(field := f"typed-{reply.key}")
    value: object
    if reply.typed == "number":
        value = number(text)
    elif not (value := [item.strip() for item in text.split(",") if item.strip()]):
        raise InputError("Type the values, with commas between them.")
    answer = Answer(f"{reply.label}: {text}", (replace(wanted, value=value),))
    return Reply(reply.question, answer, field)
