"""Write changes of columns to the study file, once they have been tried on the table."""

from collections.abc import Collection, MutableMapping
from typing import Any

from tomlkit import TOMLDocument, inline_table
from tomlkit.items import InlineTable

from graftwise.api.columns.changes import Changes, check_column
from graftwise.app.readings import Reading, reading_of, stated
from graftwise.app.settings_files import put
from graftwise.app.workspace import StudyFolder
from graftwise.errors import InputError


def tried(
    study: StudyFolder, before: Reading, changes: Changes, names: Collection[str]
) -> dict[str, InputError]:
    """The fault of each of these columns that the changes would spoil."""
    content = study.located()[0]
    write(content, changes)
    try:
        after = reading_of(study, stated(content))
    except InputError as error:
        return dict.fromkeys([name for name in names if name == error.column] or names, error)
    faults = {name: after.faults[name] for name in names if name in after.faults}
    for name in set(names) - set(faults):
        try:
            check_column(before.table, after.table, after.settings, name)
        except InputError as error:
            faults[name] = error
    return faults


def write(document: MutableMapping[str, Any], changes: Changes) -> None:
    for path, value in changes.items():
        is_inline = isinstance(value, dict) and isinstance(document, TOMLDocument)
        put(document, path, _inline(value) if is_inline else value)


def _inline(labels: dict[str, str]) -> InlineTable:
    """Labels of codes stay on their column's line, which suits any layout of the file."""
    table = inline_table()
    table.update(labels)
    return table
