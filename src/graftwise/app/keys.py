"""Keys that stand for columns, values and choices, so that no address or id quotes a table."""

import hashlib
import json


def key_for(*parts: object) -> str:
    """The same parts always give the same key, wherever they have moved to on a page."""
    return hashlib.blake2s(json.dumps(parts, default=str).encode(), digest_size=6).hexdigest()


def field_name(what: str, *names: str) -> str:
    """The name of a form's field for one row of many, such as the unit of a column."""
    return f"{what}-{key_for(*names)}"
