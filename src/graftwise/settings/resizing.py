"""A study's settings, for a card of another size."""

from typing import Any

from graftwise.settings.study import section


def rests_on_its_card(content: dict[str, Any]) -> bool:
    """Whether a study file has edits or groups that would mean something else on another card."""
    return bool(content.get("edits") or section(content, "groups").get("totals"))


def of_size(content: dict[str, Any], most: int) -> dict[str, Any]:
    """A study file's content, for the best card of at most so many items.

    Its edits and the totals of its groups were for the old card, and so are left out.
    """
    kept = {key: own for key, own in content.items() if key != "edits"}
    if section(content, "groups").get("totals"):
        del kept["groups"]
    models = section(content, "models")
    return kept | {"models": models | {"score": section(models, "score") | {"max_variables": most}}}
