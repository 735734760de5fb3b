"""Which sections a report has, and in what order."""

from collections.abc import Callable
from typing import Any

from graftwise.analyses.catalogue import ANALYSES
from graftwise.modelfile.model import Model
from graftwise.report.document import Bullets, Section
from graftwise.report.sections import (
    allocation,
    associations,
    attribution,
    cohort,
    comparison,
    decisions,
    edits,
    end_points,
    external,
    gain,
    grades,
    groups,
    importance,
    method,
    moments,
    pareto,
    performance,
    refits,
    risk_groups,
    sizes,
    stable,
    survival,
    symbolic,
    table_one,
    targets,
    thresholds,
    tripod,
)
from graftwise.study.results import Findings

# The section that shows each analysis's result.
SECTIONS: dict[str, Callable[[Findings, Any], Section]] = {
    "risk_groups": risk_groups.section,
    "moments": moments.section,
    "sizes": sizes.section,
    "sample_size": refits.sample_size_section,
    "stability": refits.stability_section,
    "subgroups": groups.subgroups_section,
    "centres": groups.centres_section,
    "temporal": groups.temporal_section,
    "optimism": refits.optimism_section,
    "holdout": refits.holdout_section,
    "thresholds": thresholds.thresholds_section,
    "classification": thresholds.classification_section,
    "end_points": end_points.section,
    "homogeneity": groups.homogeneity_section,
    "symbolic": symbolic.section,
    "stable": stable.section,
    "pareto": pareto.section,
    "allocation": allocation.section,
    "attribution": attribution.section,
    "importance": importance.importance_section,
    "markers": importance.markers_section,
    "table_one": table_one.section,
    "grades": grades.section,
    "pathogens": cohort.pathogens_section,
    "correlations": associations.correlations_section,
    "regression": associations.regression_section,
    "survival": survival.section,
}


def sections(findings: Findings, model: Model) -> list[Section]:
    """A section is left out when the run has nothing for it."""
    parts = {key: SECTIONS[key](findings, result) for key, result in findings.analyses.items()}
    parts = {key: edits.as_carried(findings, key, part) for key, part in parts.items()}
    found = [
        gain.gain(findings),
        edits.section(findings),
        targets.section(findings),
        performance.discrimination(findings),
        performance.calibration(findings),
        *filter(None, [parts.pop("moments", None), parts.pop("risk_groups", None)]),
        decisions.decisions(findings),
    ]
    found.append(comparison.comparison(findings))
    if own := findings.external:
        found += [external.updating(findings, own), external.case_mix(findings, own)]
    found += [cohort.patients(findings), cohort.checked(findings)]
    found += parts.values()
    if reasons := [f"{ANALYSES[key].title}: {why}" for key, why in findings.skipped.items()]:
        found.append(Section("skipped", "What was skipped?", [Bullets(reasons)]))
    found += [cohort.columns(findings), method.method(findings, model)]
    shown = [targets.of_main(findings, section) for section in found if section.blocks]
    return [*shown, tripod.tripod(shown, external=bool(own))]
