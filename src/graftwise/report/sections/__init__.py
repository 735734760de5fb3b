"""The report's sections, in order. Each is left out when a run has nothing for it."""

from collections.abc import Iterator, Mapping
from importlib import import_module

import pandas as pd

from graftwise.report.document import Figure, Points, Section
from graftwise.report.sections import (
    cohort,
    comparison,
    decisions,
    external,
    method,
    performance,
    tripod,
)
from graftwise.settings.catalogue import ANALYSES
from graftwise.study.results import Findings

_ALWAYS = (performance.discrimination, performance.calibration, decisions.decisions)
_FIRST = (*_ALWAYS, comparison.comparison, cohort.patients)
_FIRST_EXTERNAL = (*_ALWAYS, external.updating, external.case_mix, cohort.patients)


def private_figures(findings: Findings, private: Mapping[str, pd.DataFrame]) -> Iterator[Figure]:
    """Those with a point for each patient, from the sections that have `private_figures`."""
    for key in findings.analyses:
        if draw := getattr(import_module(f"{__name__}.{key}"), "private_figures", None):
            yield from draw(findings, private)


def sections(findings: Findings) -> list[Section]:
    """Each analysis has a module here of its own name, with `section(findings, result)`."""
    found = [build(findings) for build in (_FIRST_EXTERNAL if findings.external else _FIRST)]
    for key, result in findings.analyses.items():
        found.append(import_module(f"{__name__}.{key}").section(findings, result))
    if reasons := [f"{ANALYSES[key]}: {why}" for key, why in findings.skipped.items()]:
        found.append(Section("skipped", "What was skipped?", [Points(reasons)]))
    found += [cohort.columns(findings), method.method(findings)]
    shown = [section for section in found if section]
    return [*shown, tripod.tripod(shown, external=bool(findings.external))]
