import re

import numpy as np
import pytest

from graftwise.report import phrases
from graftwise.report.pages import calculator_page

HOSTILE = '</script><img src=x onerror=alert(1)> $\\frac{a$ {{7*7}} & "q"'


def test_the_first_screen_has_verdict_card_and_figures(results, open_page):
    page = open_page(results.to_html())
    for part in ("#verdict", ".card", ".totals", ".measures"):
        box = page.locator(part).bounding_box()
        assert box["y"] + box["height"] < 800
    assert phrases.number(results.models["score"].auc.estimate) in page.inner_text(".measures")
    assert "slope fixed at 1" in page.inner_text("#calibration")
    assert not re.search(r"\b(nan|inf|None)\b", page.text_content("body"))


def test_the_printed_card_adds_up_to_the_librarys_risk(results, open_page, patients):
    """Score patients by reading the page, as a clinician would."""
    page = open_page(results.to_html())
    rows = page.locator(".card tr").all()
    bands = [
        [text.rsplit(" ", 1) for text in row.locator(".band").all_text_contents()] for row in rows
    ]
    risk_of = dict(text.split(" ", 1) for text in page.locator(".totals li").all_text_contents())

    def within(value, band):
        if value != value or isinstance(value, str):
            return ("blank" if value != value else value) in band.split(", ")
        low = re.match(r"(?:≥ )?(-?[\d.]+)", band)
        high = re.search(r"< (-?[\d.]+)", band)
        return (
            bool(low or high)
            and (not low or value >= float(low[1]))
            and (not high or value < float(high[1]))
        )

    new = patients(100, seed=5)
    risks = results.model.predict(new)
    for (_, patient), risk in zip(new.iterrows(), risks.itertuples(), strict=True):
        low = high = 0
        for column, lines in zip(results.model.columns, bands, strict=True):
            value = patient[column.name]
            met = [int(points) for band, points in lines if within(value, band)]
            assert len(met) == (value == value)
            met = met or [int(points) for _, points in lines]  # a blank may be any of its line
            low, high = low + min(met), high + max(met)
        ends = (risk.risk, risk.risk) if low == high else (risk.risk_low, risk.risk_high)
        assert [risk_of[str(low)], risk_of[str(high)]] == [phrases.risk(end) for end in ends]
    assert 0 < (risks.risk_low < risks.risk_high).sum() < len(new)


def test_it_fits_a_phone(results, open_page):
    assert open_page(results.to_html(), 360).evaluate("document.documentElement.scrollWidth") == 360


def test_no_signal_is_said_before_anything_else(patients, quick, open_page):
    frame = patients().assign(died=np.random.default_rng(1).random(300) < 0.3)
    found = quick(frame)
    assert not found.signal and repr(found).startswith("No signal")
    for html in (found.to_html(), calculator_page(found.model)):
        assert open_page(html).inner_text("body").startswith("No signal was found")


def test_users_text_stays_text(patients, quick, open_page, tmp_path):
    frame = patients().replace({"ICU": f"={HOSTILE}"}).rename(columns={"ward": f"@{HOSTILE}"})
    settings = {"title": HOSTILE, "columns": {f"@{HOSTILE}": {"required": True}}}
    folder = quick(frame, settings=settings).save(tmp_path / "run")
    for name in ("report.html", "calculator.html"):
        page = open_page((folder / name).read_text("utf-8"))
        assert page.inner_text("h1") == HOSTILE and not page.locator("img").count()
        assert f"={HOSTILE}" in page.text_content("body")
    assert "\"'@</script>" in (folder / "tables/card.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("risk", "shown"),
    [
        (0.0, "< 0.1%"),
        (0.001, "0.1%"),
        (0.0949, "9.5%"),
        (0.0996, "10%"),
        (0.125, "13%"),
        (0.999, "> 99%"),
    ],
)
def test_no_risk_reads_as_certain(risk, shown):
    assert phrases.risk(risk) == shown
