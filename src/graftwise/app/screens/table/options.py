"""The settings for reading a file, between a study's `[data]` and the fields of a form."""

import re
from typing import Any

from tomlkit import TOMLDocument

from graftwise._paths import data_file
from graftwise.app.forms import Form
from graftwise.app.settings_files import put
from graftwise.errors import InputError
from graftwise.tables.settings import FileSettings, ReadOptions, as_list

KEYS = tuple(FileSettings.model_fields)
CHOICES: dict[str, dict[str, str]] = data_file("app/screens/table/choices.toml")


def as_fields(data: dict[str, Any]) -> dict[str, str]:
    shown = {key: str(data.get(key, "")) for key in KEYS}
    words = as_list(data.get("missing"))
    words = [str(word) for word in words] if isinstance(words, list) else [str(words)]
    missing = "; ".join(f'"{word}"' if re.search("[,;]", word) else word for word in words)
    separator = shown["separator"].replace("\t", "tab")
    return shown | {"missing": missing, "separator": separator}


def save_changes(form: Form, document: TOMLDocument, table: str = "data") -> None:
    """Each value that is good in itself is kept, though the table may need another too."""
    for key in filter(form.changed, KEYS):
        with form.field(key):
            value = _value(key, form.text(key))
            ReadOptions.given(**{key: value})
            put(document, (table, key), value)


def _value(key: str, text: str) -> Any:
    if key == "missing":
        return _words(text) or None
    if key == "header_row" and text.strip():
        if not (text.strip().isdecimal() and len(text) < 10 and int(text)):
            raise InputError("Type the number of a row, such as 3. The first row is 1.")
        return int(text)
    return (text if key in ("sheet", "separator") else text.strip()) or None


def _words(text: str) -> list[str]:
    """They are parted by semicolons, or by a comma and a space."""
    words = []
    for quoted, bare in re.findall(r'\s*"([^"]*)"|((?:[^;,]|,(?=\S))+)', text):
        if "," in bare:
            raise InputError(
                f"{bare.strip()} could be one word or several.",
                "Put semicolons between words, or quotation marks around one that has a comma.",
            )
        words.append((quoted or bare).strip())
    return list(filter(None, words))
