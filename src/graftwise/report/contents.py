"""Which sections a report has, and in what order."""

from collections.abc import Callable
from typing import Any

from graftwise.analyses.catalogue import ANALYSES
from graftwise.report.document import Points, Section
from graftwise.report.sections import (
    allocation,
    attribution,
    centres,
    classification,
    cohort,
    comparison,
    correlations,
    decisions,
    end_points,
    external,
    holdout,
    homogeneity,
    importance,
    markers,
    method,
    optimism,
    pareto,
    pathogens,
    performance,
    regression,
    sample_size,
    stability,
    stable,
    subgroups,
    survival,
    symbolic,
    table_one,
    temporal,
    thresholds,
    tripod,
)
from graftwise.study.results import Findings

# The section that shows each analysis's result.
SECTIONS: dict[str, Callable[[Findings, Any], Section]] = {
    "sample_size": sample_size.section,
    "stability": stability.section,
    "subgroups": subgroups.section,
    "centres": centres.section,
    "temporal": temporal.section,
    "optimism": optimism.section,
    "holdout": holdout.section,
    "thresholds": thresholds.section,
    "classification": classification.section,
    "end_points": end_points.section,
    "homogeneity": homogeneity.section,
    "symbolic": symbolic.section,
    "stable": stable.section,
    "pareto": pareto.section,
    "allocation": allocation.section,
    "attribution": attribution.section,
    "importance": importance.section,
    "markers": markers.section,
    "table_one": table_one.section,
    "pathogens": pathogens.section,
    "correlations": correlations.section,
    "regression": regression.section,
    "survival": survival.section,
}


def sections(findings: Findings) -> list[Section]:
    """A section is left out when the run has nothing for it."""
    found = [
        performance.discrimination(findings),
        performance.calibration(findings),
        decisions.decisions(findings),
    ]
    if own := findings.external:
        found += [external.updating(findings, own), external.case_mix(findings, own)]
    else:
        found.append(comparison.comparison(findings))
    found.append(cohort.patients(findings))
    found += [SECTIONS[key](findings, result) for key, result in findings.analyses.items()]
    if reasons := [f"{ANALYSES[key].title}: {why}" for key, why in findings.skipped.items()]:
        found.append(Section("skipped", "What was skipped?", [Points(reasons)]))
    found += [cohort.columns(findings), method.method(findings)]
    shown = [section for section in found if section.blocks]
    return [*shown, tripod.tripod(shown, external=bool(own))]
