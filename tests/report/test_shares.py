"""The shares of a rare outcome lie next to 0% and 100%, and must not be rounded to them."""

import pytest

from graftwise.report.phrases import percent


@pytest.mark.parametrize(
    ("share", "words"),
    [
        (0.0, "0%"),
        (0.0002, "< 0.1%"),
        (0.004, "0.4%"),
        (0.01, "1%"),
        (0.654, "65%"),
        (0.986, "98.6%"),
        (0.9961, "99.6%"),
        (0.9998, "> 99.9%"),
        (1 - 1e-15, "100%"),
    ],
)
def test_only_nobody_and_everybody_read_as_0_and_100(share, words):
    assert percent(share) == words
