"""What every analysis has in common: its options are checked early, and it has a section."""

import pytest

from graftwise import InputError, Study
from graftwise.analyses.catalogue import ANALYSES
from graftwise.report.contents import SECTIONS


@pytest.mark.parametrize(
    ("analyses", "message"),
    [
        ({"subgroup": True}, 'there is no analysis "subgroup". Did you mean "subgroups"?'),
        (
            {"stability": {"refit": 30}},
            '[analyses.stability]: there is no setting "refit". Did you mean "refits"?',
        ),
        (
            {"holdout": {"test": 0.9}},
            "[analyses.holdout]: test cannot be '0.9'. It should be less than or equal to 0.5.",
        ),
    ],
)
def test_a_bad_key_or_option_is_refused_before_the_table_is_read(analyses, message):
    with pytest.raises(InputError) as refusal:
        Study("absent.csv", "died", settings={"analyses": analyses})
    assert str(refusal.value) == f"The options: analyses: {message}"


def test_every_analysis_has_a_section():
    assert SECTIONS.keys() == ANALYSES.keys()
