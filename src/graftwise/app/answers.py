"""The answers that a user gave on the Check screen, kept so that each can be taken back.

The study file alone says what holds. This record says which keys each answer changed, and an
answer is shown only while the study file still has all that it put there.
"""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
from pydantic import ValidationError
from tomlkit import TOMLDocument

from graftwise._records import FORMAT, Format, Record
from graftwise._stored import read_optional_json
from graftwise.app.questions import STALE
from graftwise.app.settings_files import put
from graftwise.app.workspace import STUDY_FILE, StudyFolder
from graftwise.errors import InputError
from graftwise.questions import Answer
from graftwise.saving import staged
from graftwise.settings.study import Settings
from graftwise.study.recipes import with_recipe
from graftwise.tables.settings import as_list

FILE = ".answers.json"  # it may quote cells, so it stays beside the table and out of every run
_SHARED_LISTS = ("drop", "missing", "real_values")  # to which several answers may add


class Change(Record):
    """Of one key. None stands for a key that is absent."""

    path: tuple[str, ...]
    before: Any
    after: Any

    @property
    def added(self) -> list[Any]:
        if self.path[-1] not in _SHARED_LISTS or not isinstance(self.after, list):
            return []
        return [own for own in self.after if own not in as_list(self.before or ())]

    def holds(self, now: Any) -> bool:
        if self.added:
            return all(own in as_list(now or ()) for own in self.added)
        return bool(now == self.after)

    def without(self, now: Any) -> Any:
        if not self.added:
            return self.before
        return [own for own in as_list(now) if own not in self.added] or None


class Given(Record):
    key: str
    about: str  # the question, or the decision that was undone
    said: str
    changes: tuple[Change, ...]


class _Answers(Record):
    format: Format = FORMAT
    given: tuple[Given, ...] = ()


def answers_of(study: StudyFolder) -> list[Given]:
    """Those that still hold, the latest first."""
    now, path, kept = dict(_leaves(study.content())), study.path / FILE, _Answers()
    with suppress(ValidationError):  # without the record, the study is still whole
        kept = _Answers.model_validate(read_optional_json(study.workspace.within(path)))
    return [own for own in kept.given if all(c.holds(now.get(c.path)) for c in own.changes)]


def give(study: StudyFolder, answers: Sequence[tuple[str, Answer]], shown: str) -> None:
    """Write each answer, after what it is about, if the study file still has the text `shown`."""
    with study.editing() as document:
        if tomlkit.dumps(document) != shown:
            raise InputError(STALE)
        kept = answers_of(study)
        for about, answer in answers:
            before = dict(_leaves(document.unwrap()))
            answer.write_to(document)
            after = dict(_leaves(document.unwrap()))
            changes = tuple(
                Change(path=path, before=before.get(path), after=after.get(path))
                for path in before | after
                if before.get(path) != after.get(path)
            )
            given = Given(key=secrets.token_hex(8), about=about, said=answer.label, changes=changes)
            kept[:0] = [given] if changes else []
        _check(document)
        _keep(study, kept)


def take_back(study: StudyFolder, key: str) -> None:
    with study.editing() as document:
        kept = answers_of(study)
        if not (given := next((own for own in kept if own.key == key), None)):
            raise InputError("That answer has been taken back or changed already.")
        now = dict(_leaves(document.unwrap()))
        # What returns goes in first, so that no table is emptied and loses its comments.
        for change in sorted(given.changes, key=lambda own: own.before is None):
            put(document, change.path, change.without(now.get(change.path)))
        _check(document)
        _keep(study, [own for own in kept if own is not given])


def _check(document: TOMLDocument) -> None:
    Settings.checked(with_recipe(document.unwrap()), STUDY_FILE)


def _keep(study: StudyFolder, given: Sequence[Given]) -> None:
    with staged(study.path / FILE) as draft:
        draft.write_text(_Answers(given=tuple(given)).model_dump_json(), encoding="utf-8")


def _leaves(content: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(content, Mapping):
        for key, part in content.items():
            yield from _leaves(part, (*path, key))
    else:
        yield path, content
