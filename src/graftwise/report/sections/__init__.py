"""The report's sections, in order. Each is left out when a run has nothing for it."""

from graftwise.report.document import Section
from graftwise.report.sections import cohort, comparison, method, performance, threshold
from graftwise.study.results import Findings

_SECTIONS = (
    performance.discrimination,
    performance.calibration,
    threshold.decisions,
    comparison.comparison,
    cohort.patients,
    cohort.columns,
    method.method,
)


def sections(findings: Findings) -> list[Section]:
    return [section for build in _SECTIONS if (section := build(findings))]
