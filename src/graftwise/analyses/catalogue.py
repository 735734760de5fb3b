"""The analyses that a study can name, and the one loop that runs them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from graftwise._records import Record
from graftwise.analyses import (
    allocation,
    attribution,
    centres,
    classification,
    correlations,
    end_points,
    grades,
    holdout,
    homogeneity,
    importance,
    markers,
    moments,
    optimism,
    pareto,
    pathogens,
    regression,
    risk_groups,
    sample_size,
    sizes,
    stability,
    stable,
    subgroups,
    survival,
    symbolic,
    table_one,
    temporal,
    thresholds,
)
from graftwise.analyses.base import Analysis, Context, ContextT, Output, Skipped
from graftwise.errors import InputError, Setting, TooRare, suggestion
from graftwise.intake.cohort import Cohort
from graftwise.settings.study import Settings
from graftwise.validation.workers import repeatable

# By their keys under `[analyses]`, in the report's order.
ANALYSES: dict[str, Analysis[Context, Any, Any]] = {
    "risk_groups": risk_groups.ANALYSIS,
    "moments": moments.ANALYSIS,
    "sizes": sizes.ANALYSIS,
    "sample_size": sample_size.ANALYSIS,
    "stability": stability.ANALYSIS,
    "subgroups": subgroups.ANALYSIS,
    "centres": centres.ANALYSIS,
    "temporal": temporal.ANALYSIS,
    "optimism": optimism.ANALYSIS,
    "holdout": holdout.ANALYSIS,
    "thresholds": thresholds.ANALYSIS,
    "classification": classification.ANALYSIS,
    "end_points": end_points.ANALYSIS,
    "homogeneity": homogeneity.ANALYSIS,
    "symbolic": symbolic.ANALYSIS,
    "stable": stable.ANALYSIS,
    "pareto": pareto.ANALYSIS,
    "allocation": allocation.ANALYSIS,
    "attribution": attribution.ANALYSIS,
    "importance": importance.ANALYSIS,
    "markers": markers.ANALYSIS,
    "table_one": table_one.ANALYSIS,
    "grades": grades.ANALYSIS,
    "pathogens": pathogens.ANALYSIS,
    "correlations": correlations.ANALYSIS,
    "regression": regression.ANALYSIS,
    "survival": survival.ANALYSIS,
}
# Those that the verdict or the card's risk table draws on. A study runs them before the others.
FOR_THE_VERDICT = ("risk_groups", "moments", "sample_size", "subgroups", "centres", "temporal")


@dataclass(frozen=True)
class Outputs:
    """The outputs of a run's analyses, gathered."""

    results: dict[str, Record] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # the reason, by key
    private: dict[str, pd.DataFrame] = field(default_factory=dict)
    files: dict[str, Record] = field(default_factory=dict)

    def joined(self, other: "Outputs") -> "Outputs":
        """Both, in the report's order."""
        results, skipped = self.results | other.results, self.skipped | other.skipped
        return Outputs(
            {key: results[key] for key in ANALYSES if key in results},
            {key: skipped[key] for key in ANALYSES if key in skipped},
            self.private | other.private,
            self.files | other.files,
        )


def check_options(settings: Settings, source: str) -> None:
    """Refuse an unknown analysis or a bad option. `source` starts the message."""
    where = f"{source}: analyses"
    for key, options in settings.analyses.items():
        if key not in ANALYSES:
            cause = f'{where}: there is no analysis "{key}".'
            raise InputError(cause, suggestion(key, ANALYSES), setting=Setting(("analyses", key)))
        try:
            if not isinstance(options, bool):
                ANALYSES[key].options.checked(options, f"{where}: [analyses.{key}]")
        except InputError as error:
            option = error.setting.path if error.setting else ()
            raise error.replace(setting=Setting(("analyses", key, *option))) from None


def check_analyses(analyses: Mapping[str, Analysis[Any, Any, Any]], cohort: Cohort) -> None:
    """Refuse options that do not suit this cohort, so that nobody waits for fits to learn of it."""
    settings = cohort.rows.settings
    for key, analysis in analyses.items():
        if settings.analyses.get(key) is not False:
            analysis.check(cohort, analysis.options(**settings.options(key)))


def run_analyses(
    analyses: Mapping[str, Analysis[ContextT, Any, Any]], context: ContextT
) -> Outputs:
    """Run those that the study asks for, and those that are wanted unless it refuses them."""
    settings, found = context.settings, Outputs()
    for key, analysis in analyses.items():
        asked = settings.analyses.get(key)
        if asked is False or (asked is None and not analysis.wanted(context)):
            continue
        if settings.outcome.prevalence and not analysis.case_control:
            found.skipped[key] = "It needs a whole cohort, and cannot follow the stated prevalence."
            continue
        try:
            with repeatable():
                output = analysis.analyse(context, analysis.options(**settings.options(key)))
        except Skipped as reason:
            found.skipped[key] = str(reason)
            found.files.update(reason.files)
        except TooRare as reason:
            found.skipped[key] = f"The model could not be built on part of the patients. {reason}"
        else:
            output = output if isinstance(output, Output) else Output(output)
            found.results[key] = output.result
            found.private.update(output.private)
            found.files.update(output.files)
    return found
