"""The risk of invasive candidiasis in intensive care."""

from graftwise._types import Floats
from graftwise.scores.inputs import flag
from graftwise.scores.reading import Number
from graftwise.scores.score import Exclusion, Values, published

_ITEMS = (
    flag("parenteral_nutrition"),
    flag("surgery"),
    flag("multifocal_colonisation", "multifocal_colonization"),
    flag("severe_sepsis"),
)


@published("Candida score (2006), rounded", "León 2006", *_ITEMS, whole=True)
def candida_score(v: Values) -> Floats:
    """It is positive from 3. The rounded points rest on one secondary source."""
    return v.parenteral_nutrition + v.surgery + v.multifocal_colonisation + 2 * v.severe_sepsis


@published("Candida score (2006), weighted", "León 2006", *_ITEMS)
def candida_score_weighted(v: Values) -> Floats:
    """It is positive above 2.5."""
    return (
        0.908 * v.parenteral_nutrition
        + 0.997 * v.surgery
        + 1.112 * v.multifocal_colonisation
        + 2.038 * v.severe_sepsis
    )


@published(
    "Candida colonisation index (1994)",
    "Pittet 1994",
    Number("sites_positive", ("sites_positive",), high=50, zero=True, whole=True),
    Number("sites_cultured", ("sites_cultured",), high=50, zero=True, whole=True),
    exclusions=(
        Exclusion(
            lambda v: v.sites_positive > v.sites_cultured,
            "sites_positive cannot exceed sites_cultured",
            fault=True,
        ),
        Exclusion(lambda v: v.sites_cultured == 0, "no site was cultured"),
    ),
)
def colonisation_index(v: Values) -> Floats:
    """The share of the cultured sites that were positive. It is positive from 0.5, by one secondary
    source, and no source confirmed the definition.
    """
    return v.sites_positive / v.sites_cultured
