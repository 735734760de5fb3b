"""How a model did at each of its horizons or grades, and what that holds against it."""

from collections.abc import Sequence

from pydantic import Field

from graftwise._records import Record
from graftwise.modelfile.targets import TargetName, Targets
from graftwise.stats.claims import CHANCE, CalibrationClaim, Rival, side
from graftwise.stats.performance import NOTHING, StoredEstimate


class TargetFigures(Record):
    """The validated figures at one target. What would tell of a few patients is None."""

    name: TargetName
    events: int | None = Field(None, ge=0)
    auc: StoredEstimate = NOTHING
    brier: StoredEstimate = NOTHING
    in_the_large: StoredEstimate = NOTHING
    slope: StoredEstimate = NOTHING
    ici: StoredEstimate = NOTHING
    outdone_by: Rival | None = None  # beside the main target, an existing score that did better

    @property
    def signal(self) -> bool:
        return side(self.auc, CHANCE) > 0


def target_faults(targets: Targets, figures: Sequence[TargetFigures]) -> list[str]:
    """A sentence for each fault, which names the targets that have it."""
    found: dict[str, list[TargetName]] = {}
    for own in figures:
        further = 0 if own.name.key == targets.main else len(figures) - 1
        calibration = CalibrationClaim(own.in_the_large, own.slope, own.ici, among=further)
        if own.auc.estimate is None:
            said = "Its risks {} were not tested in its latest validation."
        elif not own.signal:
            said = "In validation, its risks {} were not shown to be better than chance."
        elif faults := calibration.faults:
            said = f"In validation, its risks {{}} were {' and '.join(faults)}."
        else:
            continue
        found.setdefault(said, []).append(own.name)
    return [said.format(targets.words(*names)) for said, names in found.items()]


def target_rivals(targets: Targets, figures: Sequence[TargetFigures]) -> list[str]:
    """Such as "MELD did better, for the risk within 1 year", for each score that did."""
    found: dict[str, list[TargetName]] = {}
    for own in figures:
        if own.outdone_by:
            found.setdefault(own.outdone_by.label, []).append(own.name)
    return [
        f"{label} did better, for the risk {targets.words(*names)}"
        for label, names in found.items()
    ]
