"""Single sentences of the manuscript, on figures that a study seldom gives."""

from graftwise.report.manuscript.claims import at_threshold
from graftwise.stats.performance import StoredEstimate


def test_a_specificity_of_zero_is_reported(results):
    findings, none = results.findings, StoredEstimate(estimate=0, low=0, high=0.03)
    at = findings.performance.at_threshold.model_copy(update={"specificity": none})
    own = findings.performance.model_copy(update={"at_threshold": at})
    findings = findings.model_copy(update={"models": {findings.delivered: own}})
    assert "specificity 0% (0% to 3%)" in at_threshold(findings, results.model)
