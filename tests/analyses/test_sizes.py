"""The AUC by size is that of the cards that a user would get. All patients are simulated."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from graftwise import Study
from graftwise.analyses.catalogue import ANALYSES


def study(sizes, **score):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 6)).round(2), columns=list("abcdef"))
    frame["died"] = rng.random(300) < expit(frame @ [1.2, 0.9, -0.7, 0.2, 0, 0] - 1)
    settings = {
        "models": {"run": [], "score": score},
        "validation": {"folds": 3, "repeats": 2},
        "analyses": dict.fromkeys(ANALYSES, False) | {"sizes": sizes},
    }
    return Study(frame, "died", settings=settings).run(jobs=1)


def test_each_size_has_the_card_and_the_figures_of_a_study_with_that_limit():
    default = study(True)
    result = default.findings.analyses["sizes"]
    assert result.own == len(default.model.card.items)
    for size in (1, 3):
        listed, chosen = result.sizes[size - 1], study(False, max_variables=size)
        assert listed.variables == [column.name for column in chosen.model.columns]
        assert listed.auc.model_dump() == pytest.approx(chosen.models["score"].auc.model_dump())
        less = chosen.models["score"].auc.estimate - default.models["score"].auc.estimate
        assert listed.difference.estimate == pytest.approx(less)
    assert result.sizes[0].difference.high < 0
    assert "Would a shorter or a longer card do?" in default.to_html()


def test_no_size_is_smaller_than_the_required_variables():
    sizes = study(True, required=["e", "f"]).findings.analyses["sizes"].sizes
    assert sizes[0].most == 2
    assert all({"e", "f"} <= set(size.variables) for size in sizes)
