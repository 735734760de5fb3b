"""Recipes: study files that ship with the package, each following the method of one paper.

Every TOML file in this folder is a recipe, known by its file's name. `with_recipe` merges one with
a user's settings before they are checked, and the user's own values win.
"""

import tomllib
from importlib.resources import files
from typing import Any

from graftwise.errors import check_known
from graftwise.settings.study import merged


def recipe_names() -> list[str]:
    found = (file.name for file in files(__name__).iterdir())
    return sorted(name.removesuffix(".toml") for name in found if name.endswith(".toml"))


def with_recipe(content: dict[str, Any], name: str | None = None) -> dict[str, Any]:
    """A study's settings over those of the recipe that is named here, or in them."""
    if (name := name or content.get("recipe")) is None:
        return content
    check_known("recipe", name, recipe_names(), "recipe")
    recipe = tomllib.loads((files(__name__) / f"{name}.toml").read_text("utf-8"))
    if "threshold" in content:  # a policy's share means nothing under another policy
        recipe.pop("threshold", None)
    return merged(recipe, content) | {"recipe": name}
