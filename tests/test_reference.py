"""The Reference is what the code says today, and the code says enough."""

import inspect
from functools import cache
from importlib import import_module

import pytest

from docs.tools import reference
from graftwise.scores import Score

rendered = cache(reference.render)
PUBLIC = ["", ".cohort", ".explain", ".matching", ".scores", ".stats"]


def test_every_page_has_a_template():
    assert sorted(page.stem for page in reference.REFERENCE.iterdir()) == reference.NAMES


@pytest.mark.parametrize("name", reference.NAMES)
def test_the_committed_page_is_current(name):
    """If this fails, run `make reference`."""
    assert (reference.REFERENCE / f"{name}.md").read_text("utf-8") == rendered(name)[0]


@pytest.mark.parametrize("name", reference.NAMES)
def test_every_key_option_name_and_parameter_is_described(name):
    assert rendered(name)[1].undescribed == []


@pytest.mark.parametrize("package", [f"graftwise{own}" for own in PUBLIC])
def test_every_public_name_is_shown(package):
    module = import_module(package)
    shown = {own for name in reference.NAMES for own in rendered(name)[1].names}
    absent = []
    for name in set(module.__all__) - {"__version__"}:
        thing = getattr(module, name)
        is_listed = isinstance(thing, Score) and f"`{name}" in rendered("formulas")[0]
        if not (is_listed or inspect.ismodule(thing) or f"{package}.{name}" in shown):
            absent.append(name)
    assert absent == []
