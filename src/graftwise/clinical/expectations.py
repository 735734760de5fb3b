"""What is known of a column before any data: its sick end, and which tests it duplicates."""

from functools import lru_cache
from typing import Literal, NamedTuple

from graftwise._paths import data_file
from graftwise.clinical.names import LONGEST, match_analyte, name_words, names_among
from graftwise.clinical.scales import scale_key

_FILE = "clinical/expectations.toml"


class Expectation(NamedTuple):
    # The sick end of a measurement; or "more" for a burden, such as diabetes or a grade of ascites.
    worse: Literal["high", "low", "both", "more"] | None = None
    family: str | None = None  # of tests that measure much the same thing
    limits: tuple[float, ...] = ()  # of its reference range, where the unit is known


def expected_of(key: str | None) -> Expectation:
    """For an analyte or a scale, by its key."""
    worse, family = (
        next((name for name, keys in data_file(_FILE)[part].items() if key in keys), None)
        for part in ("worse", "families")
    )
    return Expectation(worse, family)


@lru_cache(4096)  # every resample asks again
def expectation(name: str, label: str | None = None) -> Expectation:
    """For a column, by its name or label. Nothing is expected of one that is in any doubt.

    >>> expectation("preop_albumin")[:2]
    ('low', 'protein')
    """
    if analyte := match_analyte(name, label):
        return expected_of(analyte.key)
    burdens = data_file(_FILE)["burdens"]
    names = {own.replace(" ", "") for own in burdens["names"]}
    words = name_words((label or name)[:LONGEST])  # a label may belie a name
    if names_among(words, names, burdens["harmless"]):
        return Expectation("more")
    return expected_of(scale_key(name, label))
