"""A model with another of its horizons or grades as the main one.

A model's threshold, risk groups and figures are those of its main target. Where a table cannot be
judged there, the model is restated for a target that it can. Every risk stays as it was, and the
threshold and the groups divide the patients as they did.
"""

import numpy as np

from graftwise.modelfile.model import Model
from graftwise.modelfile.risks import ONE_RISK
from graftwise.modelfile.targets import TargetName, Targets
from graftwise.modelfile.validated import Validated


def refocused(model: Model, name: TargetName | None) -> Model:
    """`name` may be any time on the model's curve, which then becomes one of its horizons."""
    if not (old := model.targets) or not name or name == old.main_name:
        return model
    own = with_target(old, name)
    targets = own.model_copy(update={"main": name.key})
    if own.lines:
        targets = targets.model_copy(update={"lines": own.lines.relative_to(name.at)})

    def moved(risk: float) -> float:
        return moved_risk(old, risk, old.main_name, name)

    if groups := model.groups:
        limits = tuple(map(moved, groups.limits)) if groups.by == "risk" else groups.limits
        # Limits that were stated as risks were risks of the other target.
        stated = None if groups.stated and groups.stated.risks else groups.stated
        groups = groups.without_figures().model_copy(update={"limits": limits, "stated": stated})
    policy = model.origin.threshold
    policy = (
        policy.model_copy(update={"at": moved(policy.at)})
        if policy.policy == "fixed" and policy.at
        else policy
    )
    changes = {
        "parameters": own.parameters_at(name, model.parameters),
        "targets": targets,
        "threshold": model.threshold and moved(model.threshold),
        "groups": groups,
        "performance": model.performance and _figures(model.performance, old, name),
        "earlier": tuple(_figures(figures, old, name) for figures in model.earlier),
        "origin": model.origin.model_copy(update={"threshold": policy}),
    }
    return model.model_copy(update=changes)


def with_target(targets: Targets, name: TargetName) -> Targets:
    if name in targets.names:
        return targets
    names = tuple(sorted([*targets.names, name], key=lambda own: own.at))
    changes: dict[str, object] = {"names": names}
    if lines := targets.lines:
        changes["lines"] = lines.through(np.union1d(lines.knots, name.at))
    else:
        table = targets.table_at([own.at for own in names]).tolist()
        changes["by_total"] = tuple(zip(dict(targets.by_total), map(tuple, table), strict=True))
    return targets.model_copy(update=changes)


def moved_risk(targets: Targets, risk: float, old: TargetName, new: TargetName) -> float:
    """The risk of the `new` target that the same patients reach, as reach `risk` of the `old`."""
    if old == new:
        return risk
    if lines := targets.lines:
        return float(lines.relative_to(old.at).from_risk(np.array(risk), new.at)[0])
    before, after = targets.table_at([old.at, new.at]).T
    return float(after[before >= risk - ONE_RISK].min(initial=1.0))


def _figures(figures: Validated, targets: Targets, name: TargetName) -> Validated:
    """Those at this target, in the place of the main one's. No figure is lost."""
    main = targets.main_name
    every = {own.name: own for own in figures.targets or [figures.figures(main, True)]}
    rivals = {main: figures.outdone_by, name: None}  # the main target's is kept beside its figures
    listed = tuple(
        own.model_copy(update={"outdone_by": rivals.get(own.name, own.outdone_by)})
        for own in every.values()
    )
    kept = {"targets": listed, "warnings": figures.warnings, "signal": figures.signal}
    return figures.at(name, main=False).model_copy(update=kept)
