"""One visit to a screen that edits the study's definition: its table, and what is not yet saved."""

from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from starlette.datastructures import FormData

from graftwise.app.forms import SHOWN, Form
from graftwise.app.readings import reading_of
from graftwise.app.settings_files import put
from graftwise.app.workspace import StudyFolder
from graftwise.errors import InputError
from graftwise.settings.study import Settings
from graftwise.tables import Table

Content = MutableMapping[str, Any]
Options = list[tuple[str, str]]


@dataclass
class Entries:
    """A field that is wrong or half filled in stays as it was entered. The others are saved."""

    table: Table
    settings: Settings  # only those of reading
    form: Form = field(default_factory=Form)
    drafts: dict[str, Any] = field(default_factory=dict)  # conditions not saved, by their field
    unsaved: list[str] = field(default_factory=list)  # how the names of such fields start

    @classmethod
    def of(cls, study: StudyFolder, form: Form | None = None) -> "Entries":
        table, settings, _ = reading_of(study)
        return cls(table, settings, form or Form())

    @property
    def is_saved(self) -> bool:
        return not (self.drafts or self.unsaved or self.form.errors)

    @contextmanager
    def group(self, *names: str) -> Iterator[None]:
        """Fields that are saved together or not at all. An error is shown beside the first."""
        before = len(self.form.errors)
        with self.form.field(names[0]):
            yield
        if len(self.form.errors) > before:
            self.unsaved += names

    def shown(self) -> Form:
        """What the page is drawn from: only the fields that the study file does not hold."""
        sent, starts = self.form.sent.multi_items(), tuple(self.unsaved)
        form = Form(
            FormData([own for own in sent if own[0].removeprefix(SHOWN).startswith(starts)])
        )
        form.errors = self.form.errors
        return form

    def is_replaced(self, name: str) -> bool:
        """Whether a field was changed, and had shown something before."""
        return self.form.changed(name) and bool(self.form.text(SHOWN + name).strip('[]"'))

    def save_text(self, content: Content, name: str, *path: str) -> None:
        if self.form.changed(name):
            put(content, path, self.form.text(name).strip() or None)

    def save_column(self, content: Content, name: str, *path: str) -> None:
        if self.form.changed(name):
            with self.group(name):
                put(content, path, self.column(name) or None)

    def column(self, name: str) -> str:
        """The column that was chosen in a field, if any."""
        if (chosen := self.form.text(name)) and chosen not in self.table.records:
            raise InputError(f'The table has no column "{chosen}" now.', "Choose another.")
        return chosen

    def label(self, name: str) -> str | None:
        record = self.table.records.get(name)
        return self.settings.column(name).label or (record.label if record else None)

    def type_of(self, name: str) -> str:
        return self.table.records[name].type if name in self.table.records else ""

    def columns(self, *types: str) -> Options:
        """For a list to choose from: those of these types, or else all that hold anything."""
        records = self.table.records.items()
        names = (n for n, own in records if (own.type in types if types else own.type != "empty"))
        return [(n, f"{n} · {own}" if (own := self.label(n)) and own != n else n) for n in names]
