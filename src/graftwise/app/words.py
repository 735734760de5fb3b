"""The library's messages in the app's words: a setting is named by its field and its screen."""

from graftwise._paths import data_file
from graftwise.errors import Message, Setting


def worded(text: str) -> str:
    """An error, a warning or a note, for someone who has never seen a study file."""
    return str(Message(text).reworded(_as_field))


def _as_field(setting: Setting) -> str | Setting:
    return data_file("app/words.toml")["settings"].get(setting.key, setting)
