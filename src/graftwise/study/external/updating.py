"""An update of a given model, learned again in each training set of a cross-validation."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, get_args

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import logit

from graftwise._types import Bools, Floats, Ints
from graftwise.errors import InputError, Message, Setting, check_known
from graftwise.intake.outcome import FEWEST_EVENTS, check_events
from graftwise.modelfile.development import UpdateMethod
from graftwise.modelfile.lines import Link, RiskLines, linked, unlinked
from graftwise.modelfile.model import Model
from graftwise.modelfile.parameters import Parameters
from graftwise.modelfile.parameters.card import CardParameters
from graftwise.modelfile.risks import ONE_RISK, Recalibration, Risks
from graftwise.modelfile.targets import Targets, last_link
from graftwise.models.calibration import intercept_for
from graftwise.models.existing import LEAST_SLOPE
from graftwise.models.point_score.ladder import ordered_lines
from graftwise.outcomes.kinds import TimeToEvent
from graftwise.prepare.preparation import effective_weights
from graftwise.splits import repeated_folds
from graftwise.stats import influence
from graftwise.stats.odds import log_odds
from graftwise.study.external.cohort import ExternalTable, risks_at
from graftwise.study.external.recalibration import Correction, Evidence, correction
from graftwise.study.external.refit import Refittable, refit
from graftwise.study.results import UPDATED, Update
from graftwise.validation.engine import Resampled, held_out_of
from graftwise.validation.fitting import Fitted, KnownRisks, with_threshold
from graftwise.validation.workers import Workers, repeatable


@dataclass(frozen=True)
class Updated:
    model: Model  # with the new parameters, targets and threshold; the rest is its parent's
    risks: Floats  # rows x the sample's targets
    summary: Update
    resampled: Resampled

    @property
    def calls(self) -> Bools:
        """The rows that it calls positive."""
        return self.risks[:, 0] >= (self.model.threshold or 0.0) - ONE_RISK

    def moved(self, risk: Floats) -> Floats:
        """What a new intercept, and any slope, make of the parent's risks of the main target."""
        own = self.summary
        assert own.intercept is not None and own.slope is not None
        return unlinked(own.intercept + own.slope * linked(risk, own.link), own.link)


def check_update(model: Model, how: str) -> None:
    check_known("update", how, get_args(UpdateMethod), "update")
    if how == "intercept" and not model.gives_risk:
        raise InputError(
            "This table gives no risks, so it has no intercept to update.",
            Message("Use ", Setting(("update",), "slope"), "."),
        )
    if how == "refit" and not (isinstance(model.parameters, Refittable) and model.columns):
        what = {"trees": "trees have", "network": "a network has"}.get(model.kind, "this model has")
        raise InputError(
            f"A refit re-estimates a card's points or an equation's coefficients, and {what} none.",
            Message("Use ", Setting(("update",), "intercept"), " or slope, or build a new model."),
        )


def update(model: Model, how: UpdateMethod, table: ExternalTable, workers: Workers) -> Updated:
    settings, sample = table.cohort.rows.settings, table.cohort.sample
    folds, repeats = settings.validation.folds, settings.validation.repeats_for(len(sample.y))
    check_events(*sample.sides(), folds)
    found = model.parameters.risks(model.columns, table.values, table.unknown)
    final = _fit(model, found, how, table, np.arange(len(sample.y)))
    if how == "slope" and not final.has_slope:
        raise InputError(
            "No slope can be fitted: here the model's risks are all alike, go the wrong way, "
            "or split the outcomes perfectly.",
            Message(
                "Run it without ", Setting(("update",), words="an update"), " to see its report."
            ),
        )
    splits = repeated_folds(sample.fold_strata, sample.patients, folds, repeats, settings.seed)
    work = partial(_fit, model, found, how, table)
    fits = workers.map("Validating", work, [split.train for split in splits])
    with repeatable():
        held_out = held_out_of([own.fitted for own in fits], sample, splits)
    resampled = Resampled(
        sample, splits, {UPDATED: held_out}, {UPDATED: final.fitted}, settings.threshold
    )
    risks = np.column_stack([own.risk for own in final.fitted])
    return Updated(final.model, risks, final.summary, resampled)


class _Fit(NamedTuple):
    model: Model
    fitted: list[Fitted]  # for each of the sample's targets
    summary: Update
    has_slope: bool


@repeatable()
def _fit(model: Model, found: Risks, how: UpdateMethod, table: ExternalTable, rows: Ints) -> _Fit:
    """Learned from these rows alone. `found` has what the model's parameters give every row."""
    sample, places, own = table.cohort.sample, table.scope.places, model.targets
    link = last_link(model.parameters)
    seen = _evidence(own, table, rows, link)
    knots = np.union1d(places, (own.lines.knots if own.lines else own.places) if own else [])
    before, width = risks_at(own, found, knots)[rows].mean(axis=0), None
    y, weight = sample.y[rows], seen.weight[np.searchsorted(seen.knots, places[0])]
    parameters = model.parameters
    if how == "refit" and isinstance(parameters, Refittable):
        values = table.values[rows], table.unknown[rows]
        parameters, width = refit(parameters, model.columns, *values, y, weight)
        found = parameters.risks(model.columns, table.values, table.unknown)
    # A refit has found the slope already, but only of the main target's log-odds.
    wanted = how == "slope" or (how == "refit" and (own is not None or link != "logit"))
    slope = influence.slope(y, found.filled[rows], weight).value if wanted else np.nan
    options = link, not np.isnan(slope), isinstance(parameters, CardParameters)
    if own and own.by_total and how != "refit":
        index = log_odds(risks_at(own, found, knots)).T
        new = correction(knots, index[:, rows], before, seen, *options)
        parameters, own, line = _table(parameters, own, knots, index[:, rows], new)
        risks = risks_at(own, found, places)
    else:
        main = _index(found, link, own)
        slopes = own.lines.lines(knots)[1] if own and own.lines else np.ones(len(knots))
        new = correction(knots, np.outer(slopes, main[rows]), before, seen, *options)
        levels, sizes = np.unique(main[rows], return_counts=True)
        mass, ends = np.tile(1.0 * sizes, (len(knots), 1)), _ends(parameters, model)
        lines = ordered_lines(knots, slopes * new.factors, new.rates, levels, mass, ends, link)
        parameters, own, line = _lines(parameters, own, lines, places[0])
        risks = lines.risk(main, places)
    policy = table.cohort.rows.settings.threshold
    fitted = [
        with_threshold(KnownRisks(risk), risk[rows], at, rows, policy)
        for risk, at in zip(risks.T, sample.by_target(), strict=True)
    ]
    beyond = [n for n in own.names if not seen.knots[0] <= n.at <= seen.knots[-1]] if own else []
    summary = Update(
        how=how,
        **dict(line) if width is None else {"intercept": None, "slope": None},
        freedom=width,
        link=link,
        knots=len(seen.knots),
        uninformed=[name for name in beyond if name not in table.scope.names],
    )
    changes = {"parameters": parameters, "targets": own, "threshold": fitted[0].threshold}
    has_slope = slope > 0 and line.slope > 2 * LEAST_SLOPE
    return _Fit(model.model_copy(update=changes), fitted, summary, bool(has_slope))


def _evidence(own: Targets | None, table: ExternalTable, rows: Ints, link: Link) -> Evidence:
    """At the targets that are judged, and at the model's own knots before the last of those.

    So no knot is a time of these patients. The step between two tells how many events lay between
    them, and a knot is passed over if that would be few.
    """
    sample, scope = table.cohort.sample, table.scope
    places, judged = [*scope.places], len(scope.places)
    if own and own.lines and isinstance(outcome := sample.outcome, TimeToEvent):
        more = [
            at for at in own.lines.knots if at < max(places) and at not in {*own.places, *places}
        ]
        horizons = (*outcome.horizons, *(at / scope.per_unit for at in more))
        sample, places = replace(sample, outcome=outcome.with_rungs(horizons)), [*places, *more]
    disclosure, every = sample.disclosure.within(rows), sample.by_target()
    reached, kept = [at.y[rows] for at in every], list[int]()
    for place, (at, y) in enumerate(zip(every, reached, strict=True)):
        if place < judged:
            is_apart = not any(disclosure.few(y != reached[other]) for other in kept)
        else:
            is_apart = min(at.sides(rows)) >= FEWEST_EVENTS and all(
                disclosure.enough(y != reached[other]) for other in {*kept, *range(judged)}
            )
        kept += [place] * is_apart
    kept.sort(key=places.__getitem__)
    # Down-weighting a case-control sample's cases would waste them, so its log-odds are moved.
    offset = 0.0
    if sample.prevalence and link == "logit":
        offset = float(logit(sample.prevalence) - logit(reached[0].mean()))
    targets = (every[place].target for place in kept)
    weights = ((at.censoring_weights if offset else at.weights)(rows)[rows] for at in targets)
    return Evidence(
        np.array(places)[kept],
        np.array(reached)[kept],
        np.array([effective_weights(weight, sample.patients[rows]) for weight in weights]),
        offset,
    )


def _index(found: Risks, link: Link, own: Targets | None) -> Floats:
    """The main target's risk on the scale of the link."""
    if link == "logit" and not own:
        return log_odds(found.filled)  # as a recalibration takes it, since a table may give 0%
    return found.indices[0] if found.indices else linked(found.filled, link)


def _ends(parameters: Parameters, model: Model) -> tuple[float, float]:
    """Of that index. Only a card's has any, and other models' lines stay parallel."""
    if not (model.targets and isinstance(parameters, CardParameters) and parameters.scale):
        return 0.0, 1.0
    low, high = parameters.ends(model.columns)
    return low, high


def _lines(
    parameters: Parameters, own: Targets | None, lines: RiskLines, main: float
) -> tuple[Parameters, Targets | None, Recalibration]:
    """The main target's line goes into the parameters, and the others are relative to it."""
    intercept, slope = (part.item() for part in lines.lines(main))
    line = Recalibration(intercept=intercept, slope=max(slope, LEAST_SLOPE))
    if lines.link == "logit":
        parameters = parameters.recalibrated(line)
    else:
        old = dict(parameters)
        parameters = parameters.model_copy(
            update=line.folded_into(old["intercept"], old["coefficients"])
        )
    relative = {"lines": lines.relative_to(main), "by_total": ()}
    return parameters, own and own.model_copy(update=relative), line


def _table(
    parameters: Parameters, own: Targets, knots: Floats, index: Floats, new: Correction
) -> tuple[Parameters, Targets, Recalibration]:
    """A published table stays one. Each column has its line, and each total's risks their order."""
    ones, columns, lines = np.ones(index.shape[1]), [], []
    for at, risks in zip(own.places, own.table_at(own.places).T, strict=True):
        knot = np.searchsorted(knots, at)
        slope, rate = new.factors[knot], new.rates[knot]
        intercept = intercept_for(slope * index[knot], rate * ones, ones)
        lines.append(Recalibration(intercept=intercept, slope=slope))
        columns.append(lines[-1](risks))
    by_total = tuple(
        (total, tuple(isotonic_regression(risks, increasing=bool(own.unit)).x.tolist()))
        for total, risks in zip(dict(own.by_total), np.transpose(columns), strict=True)
    )
    main = tuple((total, risks[own.main_place]) for total, risks in by_total)
    return (
        parameters.model_copy(update={"by_total": main}),
        own.model_copy(update={"by_total": by_total}),
        lines[own.main_place],
    )
