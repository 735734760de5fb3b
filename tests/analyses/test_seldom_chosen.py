"""The mark on a card's items that few refits keep."""

import numpy as np
import pandas as pd
from scipy.special import expit

from graftwise.analyses.stability import _substitute
from graftwise.modelfile.selection import Selection
from graftwise.report.pages import card_page


def test_the_model_keeps_what_the_refits_chose(quick):
    rng = np.random.default_rng(0)
    strong, hidden = rng.normal(size=(2, 400))
    twins = {f"twin{k}": hidden + 0.05 * rng.normal(size=400) for k in range(6)}
    frame = pd.DataFrame({"strong": strong, **twins}).round(2)
    frame["died"] = rng.random(400) < expit(1.5 * strong + 0.9 * hidden)
    models = {"score": {"max_variables": 2}}
    found = quick(frame, settings={"analyses": {"stability": {"refits": 20}}, "models": models})
    (twin,) = found.model.seldom_chosen
    counted = {own.name: own.share for own in found.findings.analyses["stability"].variables}
    assert found.model.selection.shares == {"strong": 1, twin: counted[twin]}
    text = "\n".join(found.summary())
    assert f"{twin}\N{NO-BREAK SPACE}†: " in text and "  strong: " in text


def test_a_substitute_is_what_comes_when_the_variable_goes():
    refits = [{"urea": ()} if k % 5 < 2 else {"creatinine": ()} for k in range(100)]
    refits = [own | ({"age": ()} if k % 2 else {}) for k, own in enumerate(refits)]
    assert _substitute("urea", ["age", "creatinine"], refits) == "creatinine"
    assert _substitute("urea", ["age"], refits) is None
    assert _substitute("urea", ["creatinine"], refits[:4]) is None  # too few to tell


def test_the_card_has_the_mark_and_its_footnote(results, open_page):
    assert "†" not in card_page(results.model)
    own = Selection(
        refits=200, shares={"age": 0.38, "ward": 0.5}, substitutes={"age": "<i>frailty"}
    )
    page = open_page(card_page(results.model.model_copy(update={"selection": own})))
    marked = [text for text in page.locator(".card th").all_inner_texts() if "†" in text]
    assert len(marked) == 1 and marked[0].startswith("age")
    assert "38% of the time (<i>frailty often took its place)" in page.inner_text("main")
