"""A fitted estimator as a model file that can be sent on, with the record of its development."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from graftwise._rounding import decimals, shown_decimals
from graftwise._types import Bools, Floats
from graftwise.analyses import moments, risk_groups, stability
from graftwise.errors import CellWarning, InputError
from graftwise.intake.cohort import Cohort
from graftwise.intake.exclusions import inputs_of
from graftwise.intake.model_columns import describe
from graftwise.intake.reading import sources
from graftwise.modelfile.columns import Column, with_sources
from graftwise.modelfile.development import (
    CaseMix,
    Development,
    Distribution,
    Fingerprint,
    FollowUpMix,
    RepeatedRows,
)
from graftwise.modelfile.groups import RiskGroups
from graftwise.modelfile.model import IntendedUse, Model
from graftwise.modelfile.own_rows import OwnRows
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.selection import Selection
from graftwise.modelfile.targets import TargetName
from graftwise.modelfile.validated import TargetFigures, Validated
from graftwise.models.base import RiskModel
from graftwise.outcomes.target import CENSORED, WITHOUT_EVENT
from graftwise.prepare.variables import Variable, encode
from graftwise.privacy import Disclosure
from graftwise.settings.columns import ColumnSettings
from graftwise.stats.claims import Rival, foremost
from graftwise.study.carried import carried_scores, described
from graftwise.study.fingerprints import cohort_rows, fingerprint
from graftwise.study.results import Findings
from graftwise.study.stored_targets import stored_targets
from graftwise.validation.across import counted
from graftwise.validation.fitting import Fitted

TRIED_ROWS = 200
_MEASURES = {"auc", "brier", "in_the_large", "slope", "ici"}
# Of a column's settings. Its decimal mark and order of dates belong to one file.
_OF_THE_OUTCOME = {"type", "levels", "plausible", "real_values", "negative_as_zero"}


def deliver(fits: Sequence[Fitted], cohort: Cohort, findings: Findings, key: str) -> Model:
    """`fits` has one for each target, the main one first."""
    fitted = fits[0]
    parameters, columns, values = _as_stored(fitted.model, cohort)
    mix = case_mix(cohort, columns, values, cohort.targets if len(cohort.targets) > 1 else ())
    content = findings.model_dump(include={"graftwise", "title", "simulated"}) | {
        "use": _use(findings, columns),
        "key": key,
        "columns": columns,
        "parameters": parameters,
        "targets": stored_targets(fitted.model.other_targets_, cohort),
        "threshold": fitted.threshold,
        "groups": groups(findings, key),
        "selection": _selection(findings, key),
        "performance": validated(findings, key),
        "origin": development(cohort, columns, mix),
        "own_rows": OwnRows((cohort_rows(cohort, columns),)),
    }
    model = Model.checked(content, f'"{key}" cannot be saved')
    _check_faithful(model, fits, cohort, key)
    return model


def _use(findings: Findings, columns: Sequence[Column]) -> IntendedUse:
    """A landmark model without the moment among its items says so."""
    if findings.provenance.constraints.moment in (None, *(column.name for column in columns)):
        return findings.use
    moment = f"{findings.use.moment} The same values give the same risk at any of these times."
    return findings.use.model_copy(update={"moment": moment})


def groups(findings: Findings, key: str) -> RiskGroups | None:
    """A model's risk groups, with their figures."""
    if not isinstance(found := findings.analyses.get("risk_groups"), risk_groups.Result):
        return None
    return found.groups if key == findings.delivered else found.saved.get(key)


def _selection(findings: Findings, key: str) -> Selection | None:
    found = findings.analyses.get("stability")
    if not isinstance(found, stability.Result) or found.label != findings.models[key].label:
        return None
    chosen = [own for own in found.variables if own.chosen]
    return Selection(
        refits=found.refits,
        shares={own.name: own.share for own in chosen},
        substitutes={own.name: findings.label(own.substitute) for own in chosen if own.substitute},
    )


def ranges(estimator: RiskModel, cohort: Cohort) -> tuple[Bools, tuple[Floats, Floats]]:
    """The rows that its model file could score in full, and the range of risks of the others."""
    parameters, columns, values = _as_stored(estimator, cohort)
    unknown = _unknown(parameters, columns, values)
    lacking, limits = unknown.sum(axis=1) > 0, np.zeros((2, len(values)))
    limits[:, lacking] = parameters.risks(columns, values[lacking], unknown[lacking])[1:3]
    return ~lacking, (limits[0], limits[1])


def _as_stored(estimator: RiskModel, cohort: Cohort) -> tuple[Parameters, list[Column], Floats]:
    """Its parameters, the columns that they read, and the cohort's encoded values of those."""
    columns = [describe(variable, cohort) for variable in estimator.inputs_]
    values = encode(estimator.inputs_, cohort.sample.frame, training=True)
    return estimator.stored_parameters(), columns, values


def _unknown(parameters: Parameters, columns: Sequence[Column], values: Floats) -> Bools:
    return np.isnan(values) & ~np.array([parameters.scores_blank(c.name) for c in columns], bool)


def _check_faithful(model: Model, fits: Sequence[Fitted], cohort: Cohort, key: str) -> None:
    """What is saved must be what was validated at each target, whatever a subclass overrides."""
    frame = cohort.sample.frame[:TRIED_ROWS]
    with warnings.catch_warnings(action="ignore", category=CellWarning):
        values = encode([column.variable() for column in model.columns], frame)
        theirs = np.column_stack([own.model.predict_proba(frame)[:, 1] for own in fits])
    unknown = _unknown(model.parameters, model.columns, values)
    found = model.parameters.risks(model.columns, values, unknown)
    places = [name.at for name in cohort.targets]
    ours = model.targets.risks(found, places).filled if model.targets else found.filled[:, None]
    if not np.allclose(ours, theirs, rtol=0, atol=1e-5):
        raise InputError(f'A model file would not give the risks of "{key}".', "Deliver another.")


def validated(findings: Findings, key: str) -> Validated:
    own = findings.models[key]
    rivals = findings.rivals() if key == findings.delivered else []
    # How to mend the study file is no concern of whoever uses the model.
    mends = findings.reversals.values()
    said = [line for line in findings.warnings if not any(mend in line for mend in mends)]
    if key == findings.delivered and isinstance(
        found := findings.analyses.get("moments"), moments.Result
    ):
        said += filter(None, [found.warning])
    return Validated(
        method=findings.design.words(" of the whole procedure"),
        signal=own.signal,
        **findings.model_dump(include={"rows", "events", "patients", "patients_with_event"}),
        warnings=said,
        outdone_by=foremost([rival for rival in rivals if rival.existing], own.auc.estimate or 0.0),
        **own.model_dump(include={*_MEASURES, "blanks"}),
        targets=[
            TargetFigures(
                name=t.name,
                events=t.events,
                outdone_by=_outdoing(findings.rivals_at(t) if rivals and not t.main else []),
                **t.models[key].model_dump(include=_MEASURES),
            )
            for t in findings.targets
            if key in t.models
        ],
        **own.at_threshold.model_dump(
            include={"threshold", "sensitivity", "specificity", "ppv", "npv"}
        ),
    )


def _outdoing(rivals: Sequence[Rival]) -> Rival | None:
    """The existing score that must be named at a target beside the main one."""
    return foremost([rival for rival in rivals if rival.existing], 0.0)  # their gaps are paired


def development(
    cohort: Cohort,
    columns: Sequence[Column],
    mix: CaseMix,
    earlier: Sequence[Fingerprint | str] = (),
) -> Development:
    """`earlier` are the fingerprints of a parent's tables."""
    settings = cohort.rows.settings
    own = settings.outcome
    inputs = {*inputs_of(own, cohort.table), *filter(None, [settings.data.moment])}
    needed = sources(inputs, cohort.table, settings)
    resolved = {"event": cohort.outcome.event or own.event, "label": cohort.outcome.label}
    reading = {}
    for name in sorted(needed):
        kept = settings.column(name).model_dump(include=_OF_THE_OUTCOME)
        codes = cohort.table.records[name].missing_codes
        reading[name] = ColumnSettings(**kept, missing=(*settings.missing_words(name), *codes))
    others, scores = dict(described(cohort, columns)), carried_scores(cohort)
    beside = others | {
        own.column: cohort.existing[label].to_numpy(float) * (-1 if own.reverse else 1)
        for label, own in scores.items()
    }
    if beside:
        more = case_mix(cohort, list(beside), np.column_stack(list(beside.values()))).columns
        mix = mix.model_copy(update={"columns": more | mix.columns})
    definition = None
    if cohort.built:
        from graftwise.cohort.definition.parts import cut

        definition = cut(cohort.built.definition, {*needed, *with_sources([*columns, *beside])})
    return Development(
        outcome=own.model_copy(update=resolved),
        derived={name: text for name, text in settings.derived.items() if name in needed},
        columns={name: read for name, read in reading.items() if read != ColumnSettings()},
        patient=settings.data.patient,
        moment=settings.data.moment,
        repeated_rows=_repeated_rows(cohort, columns),
        filters=tuple(settings.filters),
        definition=definition,
        meanings={n: cohort.meanings[n] for n in with_sources(columns) if n in cohort.meanings},
        threshold=settings.threshold,
        case_mix=mix,
        described=tuple(others),
        scores=scores,
        tables=tuple(dict.fromkeys([*earlier, fingerprint(cohort, columns)])),
    )


def _repeated_rows(cohort: Cohort, columns: Sequence[Column]) -> RepeatedRows | None:
    if not (own := cohort.rows.reduction) or not own.travels:
        return None
    taken = {}
    for name, column in with_sources(columns).items():
        if summary := own.columns.get(name):
            source = (
                column if summary.source == name else describe(Variable(summary.source), cohort)
            )
            taken[name] = source.model_copy(update={"label": cohort.plain_label(source.name)})
    return RepeatedRows(**dict(own.rule), visits=own.visits, taken=taken)


def case_mix(
    cohort: Cohort, columns: Sequence[Column], values: Floats, names: Sequence[TargetName] = ()
) -> CaseMix:
    """`values` are encoded. A case-control sample is weighted to its population.

    `names` are what a model with several targets calls those of this cohort.
    """
    sample, disclosure = cohort.sample, cohort.sample.disclosure
    weight, mixes = sample.target.sampling_weights(), {}
    for column, own in zip(columns, values.T, strict=True):
        blank = np.isnan(own)
        if column.levels:
            mix: dict[str, Any] = {
                "shares": _shares(own, column.variable().size, weight, disclosure)
            }
        else:
            mix = _number(own, weight, disclosure)
        # Weights differ by outcome, so a weighted share would divide the blanks by it.
        hidden = disclosure.count(blank) is None or (
            np.ptp(weight) and not disclosure.divisible(blank)
        )
        share = None if hidden else round(float(np.average(blank, weights=weight)), 3)
        mixes[column.name] = Distribution(blank=share, **mix)
    rates = [round(float(np.average(at.y, weights=at.weights())), 4) for at in sample.by_target()]
    shown = zip(names, rates, counted(sample), strict=False)
    return CaseMix(
        rows=len(sample.y),
        events=int(sample.y.sum()),
        rate=rates[0],
        main=names[0].key if names else None,
        rates={name.key: rate for name, rate, is_shown in shown if is_shown},
        columns=mixes,
        patients=sample.patients.max() + 1,
        follow_up=_follow_up(cohort),
    )


def _follow_up(cohort: Cohort) -> FollowUpMix | None:
    sample, disclosure = cohort.sample, cohort.sample.disclosure
    if not sample.follow_up:
        return None
    time, status, horizon = sample.follow_up
    spared, rival = sample.strata == WITHOUT_EVENT, (status == 2) & (time <= horizon)
    return FollowUpMix(
        censored=int((sample.strata == CENSORED).sum()),
        competing=disclosure.within(spared).count(rival[spared]),
        quartiles=_number(time, np.ones(len(time)), disclosure).get("quartiles"),
        unit=cohort.rows.settings.outcome.time_unit,
    )


def _shares(
    values: Floats, size: int, weight: Floats, disclosure: Disclosure
) -> list[float | None]:
    """A level that Table 1 would pool with another, or with the blanks, has no share."""
    known = ~np.isnan(values)
    codes = np.where(known, values, -1).astype(np.int64)
    if not disclosure.enough(known):
        return []
    into = disclosure.pool(codes, size)
    pooled = {place for k in range(size) if into[k] != k for place in (k, into[k])}
    if np.ptp(weight):
        shown = disclosure.table(into[codes], size)
        pooled |= {k for k in range(size) if not shown[k].outcomes}
    # With few blanks the exact denominator is a secret, so shares are of all the rows.
    among = known | disclosure.few(~known)
    shares = [float(np.average(codes[among] == k, weights=weight[among])) for k in range(size)]
    if disclosure.few(~known):
        pooled.add(into[-1])
    return [None if k in pooled else round(share, 2) for k, share in enumerate(shares)]


def _number(values: Floats, weight: Floats, disclosure: Disclosure) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if moments := disclosure.mean_and_sd(values, weight):
        places = decimals(moments[1] or abs(moments[0]), 3)
        found = {"mean": round(moments[0], places), "sd": round(moments[1], places)}
    if quartiles := disclosure.quantiles(
        values, [0.25, 0.5, 0.75], weight if np.ptp(weight) else None
    ):
        found["quartiles"] = [round(value, shown_decimals(quartiles)) for value in quartiles]
    return found
