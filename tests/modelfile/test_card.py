import numpy as np
import pytest
from scipy.special import expit

from graftwise.modelfile.card import Item, LogisticMap, Points, TableMap
from graftwise.modelfile.risks import Recalibration
from graftwise.prepare.variables import Variable

INR = Item(Variable("INR"), (1.2, 2.0), (0, 2, 5), None, 1.5)
CAUSE = Item(Variable("cause", ("A", "B", "C"), False, True, True), (), (1, 0, 1, 0), 3, 0.7)
POINTS = Points((INR, CAUSE), terms=4)
CARD = POINTS.with_risks(LogisticMap(-2.0, 0.5))


def test_bands_as_printed():
    assert INR.bands() == [("< 1.2", 0), ("1.2 to < 2", 2), ("≥ 2", 5)]
    assert CAUSE.bands() == [("B, any other", 0), ("A, C", 1)]
    assert Item(Variable("x"), (150_000.0,), (1, 0), None, 0).bands()[0].label == "< 150000"
    lines = [" ".join(line.split()) for line in str(CARD).splitlines()]
    assert {"blank not scored", "blank 3", "0 11.9%", "8 88.1%"} <= set(lines)


def test_totals_and_risks():
    values = np.array([[1.19, 1], [1.2, 0], [99, np.nan], [np.nan, 3]])
    assert CARD.totals(values).tolist() == [0, 3, 8, 1.5]
    assert CARD.risk(np.array([0, 8])) == pytest.approx(expit([-2, 2]))
    assert CARD.possible_totals() == [0, 1, 2, 3, 5, 6, 8]
    assert CARD.most == 8


def test_the_same_points_take_any_map_to_risk():
    totals = np.array(POINTS.possible_totals())
    tabled = POINTS.with_risks(TableMap(tuple(zip(totals, expit(totals / 2 - 2), strict=True))))
    assert str(tabled) == str(CARD)
    for card in (CARD, tabled):
        updated = card.recalibrated(Recalibration(intercept=1, slope=2))
        assert updated.items == POINTS.items
        assert updated.risk(totals) == pytest.approx(expit(totals - 3))


def test_points_without_a_map_show_no_risk():
    card = POINTS.with_risks(None)
    assert np.isnan(card.risk(np.array([0, 8]))).all()
    assert str(card) == str(CARD).partition("\nTotal  Risk")[0]
