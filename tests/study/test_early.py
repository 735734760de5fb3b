import numpy as np

from graftwise import Study
from graftwise.analyses.catalogue import ANALYSES, FOR_THE_VERDICT
from graftwise.report import embedded
from graftwise.report.verdict import judge

SETTINGS = {
    "validation": {"folds": 2, "repeats": 1},
    "models": {"run": ["score"]},
    "analyses": {"stability": {"refits": 20}, "sizes": False, "attribution": False},
}


def test_the_verdict_comes_before_slow_analyses_and_stands(patients):
    table = patients(400).assign(hospital=np.arange(400) % 3)
    study = Study(table, "died", settings=SETTINGS | {"data": {"centre": "hospital"}})
    steps, shown = [], []
    results = study.run(
        1,
        progress=lambda step, *_: steps.append(step),
        early=lambda *given: shown.append((*given, set(steps))),
    )
    ((findings, model, before),) = shown
    assert "Refitting for stability" in set(steps) - before
    assert "centres" in findings.analyses
    assert judge(findings) == judge(results.findings)
    assert model == results.model.model_copy(update={"selection": None})
    assert results.to_dict() == study.run(1).to_dict()
    assert list(results.findings.analyses) == [
        k for k in ANALYSES if k in results.findings.analyses
    ]


def test_the_verdict_reads_no_analysis_that_comes_after_it(results):
    asked = set()

    class Watched(dict):
        def get(self, key):
            asked.add(key)

    judge(results.findings.model_copy(update={"analyses": Watched()}))
    assert asked and asked <= set(FOR_THE_VERDICT)


def test_the_embedded_first_screen_is_the_reports_own(results):
    screen = str(embedded.first_screen(results.findings, results.model))
    inside = screen.removeprefix('<div class="from-report">').removesuffix("</div>")
    assert "points card" in inside and inside.strip() in results.to_html()
    assert "style=" not in screen
