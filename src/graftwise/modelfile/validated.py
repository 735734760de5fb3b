"""How a model did in validation, at each horizon or grade, and what that holds against it."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from graftwise._records import Record
from graftwise.modelfile.columns import require
from graftwise.modelfile.development import Overlap
from graftwise.modelfile.targets import TargetName, Targets
from graftwise.stats.claims import CHANCE, CalibrationClaim, Rival, Status, side
from graftwise.stats.performance import NOTHING, Blanks, StoredEstimate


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


class Validated(Record):
    """How the model, or the procedure that built it, did on some patients.

    It had not seen them, unless `overlap` says that it had, or that this is not known.
    """

    method: str
    """How it was validated, in words."""
    external: bool = False
    """Whether it was validated unchanged, in patients who were new to it."""
    overlap: Overlap = "none"
    """Whether it had learned from any of these patients."""
    rows: int
    """The number of rows."""
    events: int | None
    """The rows with the event, unless that would tell of a few patients."""
    patients: int | None = None
    """The number of patients. Format 1 counted only rows."""
    patients_with_event: int | None = None
    signal: bool
    """Whether it was shown to rank patients better than chance."""
    auc: StoredEstimate
    """The area under the ROC curve."""
    brier: StoredEstimate
    in_the_large: StoredEstimate
    slope: StoredEstimate
    sensitivity: StoredEstimate
    specificity: StoredEstimate
    warnings: list[str]
    """What must be said wherever its risks are shown."""
    threshold: float | None = None
    """The threshold that the sensitivity, specificity and predictive values belong to."""
    ppv: StoredEstimate = NOTHING
    npv: StoredEstimate = NOTHING
    blanks: Blanks | None = None
    """The figures for patients with no blank."""
    ici: StoredEstimate = NOTHING
    outdone_by: Rival | None = None
    """An existing score that did better by some measure."""
    targets: tuple[TargetFigures, ...] = ()
    """The AUC and the calibration at each horizon or grade, if there are several."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        shares = (self.auc, self.sensitivity, self.specificity, *(t.auc for t in self.targets))
        sound = all(-1e-9 <= (share.estimate or 0) <= 1 + 1e-9 for share in shares)
        require(sound and 0 <= (self.events or 0) <= self.rows < 1e12, "the validated figures")
        return self

    @property
    def of_a_fit(self) -> bool:
        """Whether these are the figures of the study that built the model."""
        return not self.external and self.overlap == "none" and "the update" not in self.method

    @property
    def calibration(self) -> CalibrationClaim:
        return CalibrationClaim(self.in_the_large, self.slope, self.ici)

    def figures(self, name: TargetName, main: bool = False) -> TargetFigures:
        """At one target. They are all None if it was not tested there."""
        if main and not self.targets:  # it was tested there alone
            return TargetFigures(
                name=name, **self.model_dump(include={*TargetFigures.model_fields})
            )
        return next((own for own in self.targets if own.name == name), TargetFigures(name=name))

    def at(self, name: TargetName, main: bool) -> Self:
        """As the figures of a model of that target alone."""
        own = self.figures(name, main)
        if main and own.auc == self.auc:  # an earlier validation may have had another main target
            return self.model_copy(update={"targets": ()})
        tested = own.auc.estimate is not None
        changes = {key: value for key, value in own if key != "name"}
        changes |= dict.fromkeys(("sensitivity", "specificity", "ppv", "npv"), NOTHING)
        changes |= dict.fromkeys(("threshold", "blanks", "patients_with_event"))
        untested = [] if tested else [f"It was not tested for {name.label} in this validation."]
        changes |= {
            "signal": self.signal and (own.signal or not tested),
            "warnings": [*untested, *self.warnings],
            "targets": (),
        }
        return self.model_copy(update=changes)


def held_against(
    latest: Validated,
    earlier: Sequence[Validated],
    several: Targets | None,
    figures: Sequence[TargetFigures],
) -> list[str]:
    """A sentence for each fault of its risks, and for each rival that did better."""
    lines = []
    if several:
        lines += _target_faults(several, figures)
    elif faults := latest.calibration.faults:
        lines.append(f"In validation, its risks were {' and '.join(faults)}.")
    first = (*earlier, latest)[0]
    studies = {"In the study that built it": first} if first.of_a_fit else {}
    studies |= {} if latest.of_a_fit else {"In a later validation": latest}
    for where, rival in ((where, own.outdone_by) for where, own in studies.items()):
        if not rival:
            continue
        area = f"(AUC {rival.best_auc:.2f})"
        did = {
            Status.WORSE: f"ranked patients better {area}",
            Status.REVERSED: f"may have ranked patients better, if read in reverse {area}",
        }.get(rival.ranking, "gave more accurate risks")
        which = f", for the risk {several.words()}" if several else ""
        lines.append(f"{where}, {rival.label} {did}{which}.")
    for where, own in studies.items():
        lines += (f"{where}, {t}." for t in _target_rivals(several, own.targets)) if several else ()
    return lines


def _target_faults(targets: Targets, figures: Sequence[TargetFigures]) -> list[str]:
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


def _target_rivals(targets: Targets, figures: Sequence[TargetFigures]) -> list[str]:
    """Such as "MELD did better, for the risk within 1 year", for each score that did."""
    found: dict[str, list[TargetName]] = {}
    for own in figures:
        if own.outdone_by:
            found.setdefault(own.outdone_by.label, []).append(own.name)
    return [
        f"{label} did better, for the risk {targets.words(*names)}"
        for label, names in found.items()
    ]
