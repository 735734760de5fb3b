"""A fitted model's other horizons or grades, as a model file may hold them."""

import numpy as np

from graftwise.errors import InputError, Message, Setting
from graftwise.intake.cohort import Cohort
from graftwise.modelfile.lines import RiskLines
from graftwise.modelfile.targets import Targets
from graftwise.models.base import RiskModel
from graftwise.models.joint import JointModel
from graftwise.outcomes.kinds import Graded, Ladder, TimeToEvent
from graftwise.settings.catalogue import MODELS
from graftwise.validation.sample import Sample


def check_joint(key: str, model: RiskModel, cohort: Cohort) -> None:
    """Refuse, before any fitting, to save a model that is fitted apart for each target."""
    outcome = cohort.sample.outcome
    if isinstance(model, JointModel) or not isinstance(outcome, Ladder) or len(outcome.rungs) < 2:
        return
    target, equation = ("horizon", "cox")
    if isinstance(outcome, Graded):
        target, equation = ("grade", "proportional-odds")
    step = Message("Take it out of ", Setting(("models", "save"), placeholder="[...]"))
    if key == cohort.rows.settings.models.deliver:
        step = Message("Set ", Setting(("models", "deliver"), "score"))
    raise InputError(
        f'{MODELS[key]} ("{key}") cannot be saved in this study: it is fitted apart for each '
        f"{target}, so a patient's risks could contradict each other.",
        Message(
            step,
            f': only "score" and "{equation}" can be saved, though any model that is run is '
            f"compared. Or study one {target} alone.",
        ),
    )


def stored_targets(lines: RiskLines | None, cohort: Cohort) -> Targets | None:
    """`lines` are relative to the main target. None if there is no other."""
    sample, names, outcome = cohort.sample, cohort.targets, cohort.sample.outcome
    if not lines or not isinstance(outcome, Graded | TimeToEvent) or len(outcome.rungs) < 2:
        return None
    if isinstance(outcome, Graded):
        mildest = cohort.outcome.grades[0].removesuffix(" or worse")
        kind, knots = {"mildest": mildest}, sorted(outcome.rungs)
    else:
        unit = cohort.rows.settings.outcome.time_unit
        kind, knots = {"unit": unit}, _safe_knots(lines, outcome, sample)
    intercepts, slopes = (own.tolist() for own in lines.lines(knots))
    kept = RiskLines(link=lines.link, knots=knots, intercepts=intercepts, slopes=slopes)
    in_order = sorted(names, key=lambda name: name.at)
    return Targets(names=in_order, main=names[0].key, lines=kept, **kind)


def _safe_knots(lines: RiskLines, outcome: TimeToEvent, sample: Sample) -> list[float]:
    """The horizons, and those of the model's knots before the last that tell of no one patient.

    The step between two knots tells how many events lay between them, so each needs enough. A
    horizon's count is known, so the same holds for the step from a knot to the next horizon.
    """
    time, event, disclosure = outcome.time, outcome.status == 1, sample.disclosure
    kept = [0.0]
    for horizon in sorted(outcome.horizons):
        for knot in (own for own in lines.knots if kept[-1] < own < horizon):
            steps = ((kept[-1], knot), (knot, horizon))
            spaced = all(disclosure.enough(event & (a < time) & (time <= b)) for a, b in steps)
            if spaced and not disclosure.few(np.isclose(time, knot)):
                kept.append(knot)
        kept.append(horizon)
    return kept[1:]
