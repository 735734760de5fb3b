"""Run a study: fit the delivered model, and validate the procedure that built it."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from graftwise._records import Record
from graftwise.analyses import sizes, stability
from graftwise.analyses.base import Context, ScoredCohort
from graftwise.analyses.catalogue import (
    ANALYSES,
    FOR_THE_VERDICT,
    Outputs,
    check_analyses,
    run_analyses,
)
from graftwise.errors import Message, Setting
from graftwise.intake.cohort import Cohort
from graftwise.intake.estimand import notes
from graftwise.intake.model_options import model_options
from graftwise.intake.scores_to_beat import reversal, turned_round
from graftwise.modelfile.model import Model
from graftwise.models.cards import CardModel
from graftwise.models.catalogue import check_suits, make_model, model_label
from graftwise.models.tuning import TunedModel
from graftwise.settings.catalogue import MODELS
from graftwise.settings.study import Settings
from graftwise.splits import repeated_folds
from graftwise.stats.claims import CHANCE, IN_DOUBT, may_be_reversed, side
from graftwise.stats.performance import Performance
from graftwise.study import description
from graftwise.study.export import deliver, ranges
from graftwise.study.folds import FOLDS, Folds
from graftwise.study.gain import gain
from graftwise.study.private_tables import private_tables
from graftwise.study.provenance import Provenance, constraints, versions
from graftwise.study.results import ColumnSummary, Findings
from graftwise.study.stored_targets import check_joint
from graftwise.study.targets import over_targets
from graftwise.validation.engine import Resampled, fit_everyone, resample, start_everyone
from graftwise.validation.group_rule import card_of
from graftwise.validation.summary import exact_decisions, is_thinned, judge_blanks, summarise
from graftwise.validation.totals import CardTotals, TotalBand
from graftwise.validation.workers import Workers

TOO_GOOD = 0.95
Early = Callable[[Findings, Model], object]


@dataclass(frozen=True)
class Run:
    settings: Settings  # resolved, so that they repeat the run
    findings: Findings
    model: Model
    private: dict[str, pd.DataFrame]  # per-patient tables, by name
    others: dict[str, Model] = field(default_factory=dict)  # further models to save, by key
    files: dict[str, Record] = field(default_factory=dict)  # what analyses store, by file name
    private_filters: Sequence[str] = ()  # the labels of those that name patients


def run_study(cohort: Cohort, workers: Workers, checksum: str, early: Early | None = None) -> Run:
    """`checksum` is that of the table from which the cohort was assembled.

    `early` is given the findings and the model once nothing that is left can change the verdict.
    """
    check_analyses(ANALYSES, cohort)
    models = _checked_models(cohort)
    with ExitStack() as stack:
        refits = stability.start(cohort, models, workers)
        started = {stability.KEY: stack.enter_context(closing(refits))} if refits else {}
        context = replace(_validate(cohort, models, workers), started=started)
        outputs = run_analyses({key: ANALYSES[key] for key in FOR_THE_VERDICT}, context)
        findings, key = _findings(context, outputs, _columns(context), checksum), context.delivered
        if early:
            early(findings, deliver(context.resampled.fits[key], cohort, findings, key))
        # What was started comes last, so that the workers have something to do throughout.
        rest = sorted(
            (key for key in ANALYSES if key not in FOR_THE_VERDICT), key=started.__contains__
        )
        outputs = outputs.joined(run_analyses({key: ANALYSES[key] for key in rest}, context))
    run = conclude(context, outputs, checksum, findings)
    if not isinstance(context.fits[context.delivered].model, CardModel):
        return run
    return replace(
        run, files=run.files | {FOLDS: Folds.of(context.resampled, cohort, run.settings)}
    )


def resolved(cohort: Cohort) -> Settings:
    """The settings that repeat the run."""
    # A repeat makes the table's decisions again, and so lists them with the same evidence.
    stated = cohort.stated or cohort.rows.settings
    repeats = stated.validation.repeats_for(len(cohort.sample.y))
    return stated.updated(
        {"outcome": {"event": cohort.outcome.event}, "validation": {"repeats": repeats}}
    )


def estimators(cohort: Cohort) -> dict[str, Any]:
    """The study's models, not yet fitted."""
    asked, known = cohort.rows.settings.models, model_options(cohort)
    outcome = cohort.rows.settings.outcome
    for key in asked.keys:
        check_suits(key, outcome)
    return {key: make_model(key, known, asked.options(key), outcome.joint) for key in asked.keys}


def conclude(
    context: Context, outputs: Outputs, checksum: str, so_far: Findings | None = None
) -> Run:
    """The findings, the model files and the private tables of a validated study.

    `so_far` are findings that lack only some of the `outputs`.
    """
    cohort, columns = context.cohort, _columns(context)
    findings = (so_far or _findings(context, outputs, columns, checksum)).model_copy(
        update={"analyses": outputs.results, "skipped": outputs.skipped}
    )
    saved = _saved(context.settings, context.resampled)
    models = {key: deliver(context.resampled.fits[key], cohort, findings, key) for key in saved}
    exact = _totals(context, exact=True)
    private = private_tables(cohort, context.resampled, columns, exact, _card(context))
    if is_thinned(context.resampled, context.delivered, findings.performance):
        private["net-benefit"] = exact_decisions(context.resampled, context.delivered)
    return Run(
        settings=resolved(cohort),
        findings=findings,
        model=models.pop(context.delivered),
        private=private | outputs.private,
        others=models,
        files=outputs.files,
        private_filters=cohort.private_filters,
    )


def _columns(context: Context) -> Sequence[ColumnSummary]:
    return description.column_summaries(context.cohort, context.fits[context.delivered].model)


def _saved(settings: Settings, resampled: Resampled) -> list[str]:
    """Those that get a model file here. An edit has the risks of the others, but not the models."""
    keys = dict.fromkeys((settings.models.deliver, *settings.models.save))
    return [key for key in keys if resampled.final[key].model is not None]


def _checked_models(cohort: Cohort) -> dict[str, Any]:
    models, asked = estimators(cohort), cohort.rows.settings.models
    for key in (asked.deliver, *asked.save):
        models[key].check_storable(f'{MODELS[key]} ("{key}")')
        check_joint(key, models[key], cohort)
    return models


def _validate(cohort: Cohort, models: dict[str, Any], workers: Workers) -> Context:
    settings = cohort.rows.settings
    sample, policy, seed = cohort.sample, settings.threshold, settings.seed
    delivered, repeats = settings.models.deliver, settings.validation.repeats_for(len(sample.y))
    validated = sizes.keeping_sizes(cohort, models)
    rest = {key: model for key, model in validated.items() if key != delivered}
    with closing(start_everyone(rest, sample, policy, seed, workers)) as others:
        # Here and first, so that a bad option fails at once.
        workers.tell(step := "Fitting the model (its first use also compiles it)", 0, 1)
        final = fit_everyone({delivered: validated[delivered]}, sample, policy, seed)
        workers.tell(step, 1, 1)
        splits = repeated_folds(
            sample.fold_strata, sample.patients, settings.validation.folds, repeats, seed
        )
        resampled = resample(validated, sample, splits, policy=policy, seed=seed, workers=workers)
        resampled = resampled.with_final(final | dict(zip(rest, others.results(), strict=True)))
    return measure(cohort, resampled, models, workers)


def measure(
    cohort: Cohort, resampled: Resampled, models: dict[str, Any], workers: Workers
) -> Context:
    """The performance of these models and of the scores to beat, from the held-out risks."""
    settings = cohort.rows.settings
    delivered, seed = settings.models.deliver, settings.seed
    resampled = resampled.with_scores(cohort.existing, final=True)
    resampled = replace(resampled, tabled=Context(cohort, resampled, {}, models, workers).tabled())
    competing = bool(settings.outcome.competing)
    labels = {key: model_label(key, model, competing) for key, model in models.items()}
    labels |= {label: label for label in cohort.existing}
    performance = summarise(resampled, labels, delivered, seed, workers)
    for key in _saved(settings, resampled):
        fit = resampled.final[key]
        blanks = judge_blanks(resampled, key, *ranges(fit.model, cohort), fit.threshold)
        performance[key] = performance[key].model_copy(update={"blanks": blanks})
    for label in cohort.existing:
        performance[label] = unless_reversed(performance[label])
    return Context(cohort, resampled, performance, models, workers)


def unless_reversed(score: Performance) -> Performance:
    """A lead over a score to beat that may point the wrong way would mean nothing."""
    if not may_be_reversed(score.auc):
        return score
    return score.model_copy(update={"label": f"{score.label} ({IN_DOUBT})", "difference": None})


def reversals(scored: ScoredCohort) -> tuple[dict[str, str], list[str]]:
    """The line that turns each such score round, and a warning for each that surely needs it."""
    areas = {label: scored.performance[label].auc for label in scored.settings.beat}
    lines = {
        label: reversal(scored.cohort.rows, label)
        for label, area in areas.items()
        if may_be_reversed(area)
    }
    return lines, [
        Message(
            f'Higher values of "{label}" went with lower risk, so it was not compared. Are its low '
            f"values the bad ones? Then its AUC is {1 - (area.estimate or 0.0):.2f}: write ",
            Setting(("beat", label), turned_round(scored.cohort.rows, label)),
            ", and run again.",
        )
        for label, area in areas.items()
        if side(area, CHANCE) < 0
    ]


def _card(context: Context) -> CardTotals | None:
    card = card_of(context.fits[context.delivered])
    return CardTotals.of(card, context.cohort.sample) if card else None


def _totals(context: Context, exact: bool = False) -> list[TotalBand]:
    """The risk at each total of a delivered card. Unless `exact`, rare totals are pooled."""
    if not (totals := _card(context)):
        return []
    sample = context.cohort.sample
    bands = totals.bands(sample.unguarded()) if exact else context.total_bands(totals)
    return totals.with_calls(bands, context.resampled, context.delivered)


def _findings(
    context: Context, outputs: Outputs, columns: Sequence[ColumnSummary], checksum: str
) -> Findings:
    cohort, settings, use = context.cohort, context.settings, description.use(context.cohort)
    blanks = {
        name: cohort.sample.frame.get(name, cohort.rows.frame[name]).isna().to_numpy()
        for name in cohort.table.records
    }
    screening = description.screening(context.fits[context.delivered].model)
    totals = _totals(context)
    return Findings(
        **description.common_findings(context, outputs, columns, blanks),
        **over_targets(context, _card(context), totals, context.workers),
        title=settings.title or description.title(cohort),
        use=use,
        design=description.design(cohort, context.resampled, context.delivered),
        warnings=[*cohort.warnings, *_warnings(context)],
        notes=[*notes(cohort), *screening],
        decisions=description.decisions(cohort),
        reversals=reversals(context)[0],
        gain=gain(context),
        totals=totals,
        provenance=Provenance(
            checksum=checksum,
            versions=versions(context.models.values()),
            recipe=settings.recipe,
            preparation=model_options(cohort)["preparation"],
            tuning={
                k: str(f.model.tuning_)
                for k, f in context.fits.items()
                if isinstance(f.model, TunedModel)
            },
            constraints=constraints(cohort, context.models),
        ),
    )


def _warnings(context: Context) -> list[str]:
    lines = reversals(context)[1]
    if (context.performance[context.delivered].auc.estimate or 0.0) >= TOO_GOOD:
        lines.append(
            f"An AUC of {TOO_GOOD} or more is rare for a true prediction. Check that each variable "
            "in the model is known before the outcome."
        )
    if not context.fits[context.delivered].qualified:
        lines.append(
            f"No threshold gave {context.settings.threshold}, so Youden's was used instead."
        )
    return lines
