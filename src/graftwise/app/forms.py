"""What a user entered in a form, and what was wrong with it.

Each field is sent with the value that it showed, so a screen can change only what the user changed.
A second tab, the Back button or a hand-written key is then never overwritten by a stale value.
"""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated

from fastapi import Depends, Request
from starlette.datastructures import FormData, UploadFile

from graftwise.app.words import worded
from graftwise.errors import InputError

MOST_FIELDS = 20_000
SHOWN = "was:"  # before a field's name: the JSON list of the values that it showed
WHOLE_FORM = ""  # the place of an error that concerns no one field


class Form:
    """Empty for a page that is only being looked at. The macros in `fields.html` draw from it."""

    def __init__(self, sent: FormData | None = None) -> None:
        self.sent = sent or FormData()
        self.errors: dict[str, str] = {}  # by the field's name

    def has(self, name: str) -> bool:
        """Whether the page that was sent had this field. An unticked box sends nothing itself."""
        return name in self.sent or SHOWN + name in self.sent

    def texts(self, name: str) -> list[str]:
        """The values of a field that can have several, exactly as they were sent."""
        return [value for value in self.sent.getlist(name) if isinstance(value, str)]

    def text(self, name: str) -> str:
        """Not stripped: a column's name may end in a space."""
        return next(iter(self.texts(name)), "")

    def files(self, name: str) -> list[UploadFile]:
        sent = self.sent.getlist(name)
        return [file for file in sent if isinstance(file, UploadFile) and file.filename]

    def changed(self, *names: str) -> bool:
        """Whether the user changed any of these fields from what the page showed."""
        return any(self.has(name) and self._differs(name) for name in names)

    def ticks_changed(self, name: str) -> tuple[list[str], list[str]]:
        """The values of a group of boxes that the user ticked, and those that they unticked."""
        try:
            shown = [str(own) for own in json.loads(self.text(SHOWN + name))]
        except (ValueError, TypeError):
            shown = []
        now = self.texts(name)
        return [own for own in now if own not in shown], [own for own in shown if own not in now]

    def _differs(self, name: str) -> bool:
        try:
            shown = json.loads(self.text(SHOWN + name))
            return set(shown) - {""} != set(self.texts(name)) - {""}
        except (ValueError, TypeError):
            return True

    @contextmanager
    def field(self, name: str = WHOLE_FORM, by_key: Mapping[str, str] = {}) -> Iterator[None]:
        """Keep an `InputError` from this block, to be shown beside the field `name`.

        `by_key` has other fields for the errors of particular settings, by dotted key.
        """
        try:
            yield
        except InputError as error:
            for own in error.each:
                place = by_key.get(own.setting.key, name) if own.setting else name
                self.errors.setdefault(place, worded(own.message))


async def _posted(request: Request) -> Form:
    return Form(await request.form(max_files=20, max_fields=MOST_FIELDS))


Posted = Annotated[Form, Depends(_posted)]
