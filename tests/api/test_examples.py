import pandas as pd
import pytest

from graftwise import Study
from graftwise.api.examples import examples, write_example
from graftwise.study.recipes import recipe_names
from graftwise.study.simulated import simulator


def test_every_recipe_has_an_example():
    assert {own.recipe for own in examples().values()} == {None, *recipe_names()}


@pytest.mark.parametrize("key", examples())
def test_an_example_is_the_study_of_the_demo(key, tmp_path):
    recipe = examples()[key].recipe
    frame, _, settings = simulator(recipe)()
    written = Study(write_example(key, tmp_path))
    found, demo = written.check(), Study(frame, recipe=recipe, settings=settings).check()
    assert written.settings.data.simulated
    assert not found.questions
    pd.testing.assert_frame_equal(found.table.frame, demo.table.frame)
