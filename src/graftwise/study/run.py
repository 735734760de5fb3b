"""Run a study: fit the delivered model, and validate the procedure that built it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from graftwise._records import Record
from graftwise.analyses.context import Context, Skipped
from graftwise.errors import TooRare
from graftwise.intake.cohort import Cohort
from graftwise.intake.existing import reversal
from graftwise.intake.model_options import model_options
from graftwise.modelfile.model import Model
from graftwise.models.export import check_deliverable
from graftwise.settings.catalogue import ANALYSES, analysis, make_model, model_label
from graftwise.settings.study import Settings
from graftwise.splits import repeated_folds
from graftwise.stats.claims import CHANCE, IN_DOUBT, may_be_reversed, side
from graftwise.stats.performance import Performance
from graftwise.study import description
from graftwise.study.export import deliver, ranges
from graftwise.study.provenance import Provenance, versions
from graftwise.study.results import Findings
from graftwise.validation import totals
from graftwise.validation.blanks import judge_blanks
from graftwise.validation.engine import Resampled, fit_everyone, resample
from graftwise.validation.summary import held_out_risks, summarise
from graftwise.validation.workers import Workers, repeatable

TOO_GOOD = 0.95
# The analyses that follow a stated prevalence. The rest would show the sample's own risks.
CASE_CONTROL = (
    *("stability", "subgroups", "centres", "temporal", "optimism", "holdout", "thresholds"),
    *("homogeneity", "stable", "importance", "markers", "table_one", "regression"),
)


@dataclass(frozen=True)
class Run:
    settings: Settings  # resolved, so that they repeat the run
    findings: Findings
    model: Model
    private: dict[str, pd.DataFrame]  # per-patient tables, by name
    others: dict[str, Model] = field(default_factory=dict)  # further models to save, by key
    files: dict[str, Record] = field(default_factory=dict)  # what analyses store, by file name
    private_filters: Sequence[str] = ()  # the labels of those that name patients


def run_study(cohort: Cohort, settings: Settings, workers: Workers, checksum: str) -> Run:
    repeats = settings.validation.repeats_for(len(cohort.sample.y))
    settings = settings.updated(
        {"outcome": {"event": cohort.outcome.event}, "validation": {"repeats": repeats}}
    )
    for key in (key for key in ANALYSES if settings.analyses.get(key) is not False):
        if check := getattr(analysis(key), "check", None):
            check(cohort, settings.options(key))
    context = _validate(cohort, settings, repeats, workers)
    findings = _findings(context, repeats, checksum)
    fits = {key: context.fits[key] for key in (findings.delivered, *settings.models.save)}
    others = {key: deliver(fit, cohort, findings, key) for key, fit in fits.items()}
    model, private = others.pop(findings.delivered), private_tables(cohort, context.resampled)
    private |= context.private
    return Run(settings, findings, model, private, others, context.files, cohort.private_filters)


def _validate(cohort: Cohort, settings: Settings, repeats: int, workers: Workers) -> Context:
    sample, policy, seed = cohort.sample, settings.threshold, settings.seed
    known, delivered = model_options(cohort), settings.models.deliver
    models = {k: make_model(k, known, settings.models.options(k)) for k in settings.models.keys}
    for key in (delivered, *settings.models.save):
        check_deliverable(key, models[key])
    # First, so that a bad option fails at once and the workers find the kernels compiled.
    workers.tell(step := "Fitting the model (its first use also compiles it)", 0, 1)
    final = fit_everyone({delivered: models[delivered]}, sample, policy, seed)
    workers.tell(step, 1, 1)
    splits = repeated_folds(
        sample.strata, sample.patients, settings.validation.folds, repeats, seed
    )
    resampled = resample(models, sample, splits, policy=policy, seed=seed, workers=workers)
    rest = {key: model for key, model in models.items() if key != delivered}
    resampled = resampled.with_final(final | fit_everyone(rest, sample, policy, seed, workers))
    resampled = resampled.with_scores(cohort.existing, final=True)
    labels = {key: model_label(key, model) for key, model in models.items()}
    labels |= {label: label for label in cohort.existing}
    performance = summarise(resampled, labels, delivered, seed, workers)
    for key in (delivered, *settings.models.save):
        fit = resampled.final[key]
        blanks = judge_blanks(resampled, key, *ranges(fit.model, cohort), fit.threshold)
        performance[key] = performance[key].model_copy(update={"blanks": blanks})
    for label in cohort.existing:
        if may_be_reversed(performance[label].auc):  # a lead over it would mean nothing
            doubted = {"label": f"{label} ({IN_DOUBT})", "difference": None}
            performance[label] = performance[label].model_copy(update=doubted)
    return Context(cohort, settings, models, policy, workers, resampled, performance)


def _analyse(context: Context) -> tuple[dict[str, Record], dict[str, str]]:
    results, skipped = {}, {}
    for key in ANALYSES:
        asked = context.settings.analyses.get(key)
        if asked is False or (asked is None and not analysis(key).wanted(context)):
            continue
        if context.cohort.sample.prevalence and key not in CASE_CONTROL:
            skipped[key] = "It needs a whole cohort, and cannot follow the stated prevalence."
            continue
        try:
            with repeatable():
                results[key] = analysis(key).analyse(context, context.settings.options(key))
        except Skipped as reason:
            skipped[key] = str(reason)
        except TooRare as reason:
            skipped[key] = f"The model could not be built on part of the patients. {reason}"
    return results, skipped


def _findings(context: Context, repeats: int, checksum: str) -> Findings:
    cohort, settings, performance = context.cohort, context.settings, context.performance
    delivered = settings.models.deliver
    final, use = context.fits[delivered], description.use(cohort)
    analyses, skipped = _analyse(context)
    sample, fates = cohort.sample, description.column_fates(cohort, final.model)
    bands, exact = [], []
    if card := totals.card_of(final.model):
        scores = totals.card_totals(card, sample)
        bands, exact = (
            totals.with_calls(found, card, scores, context.resampled, delivered)
            for found in (
                totals.bands_of_totals(card, *scores, sample, final.threshold),
                totals.bands_of_totals(card, *scores, sample.unguarded()),
            )
        )
    context.private.update(description.exact_tables(cohort, fates, exact))
    blanks = {
        fate.name: sample.frame.get(fate.name, cohort.rows.frame[fate.name]).isna().to_numpy()
        for fate in fates
    }
    return Findings(
        **description.facts(cohort),
        title=settings.title or f"Risk of {use.outcome}",
        use=use,
        signal=performance[delivered].signal,
        delivered=delivered,
        design=description.design(
            cohort, settings.validation.folds, repeats, held_out_risks(context.resampled, delivered)
        ),
        warnings=[*cohort.warnings, *_warnings(context, performance)],
        notes=[*description.notes(cohort), *description.screening(final.model)],
        models=performance,
        existing=list(cohort.existing),
        reversals={
            label: reversal(cohort.rows, label)
            for label in cohort.existing
            if may_be_reversed(performance[label].auc)
        },
        totals=bands,
        columns=description.shareable(fates, blanks, sample.disclosure),
        provenance=Provenance(
            checksum=checksum,
            versions=versions(context.models.values()),
            recipe=settings.recipe,
            preparation=model_options(cohort)["preparation"],
            tuning={
                k: str(f.model.tuning_)
                for k, f in context.fits.items()
                if hasattr(f.model, "tuning_")
            },
        ),
        analyses=analyses,
        skipped=skipped,
    )


def _warnings(context: Context, performance: dict[str, Performance]) -> list[str]:
    lines = [
        f'Higher values of "{label}" went with lower risk, so it was not compared. Are its low '
        f"values the bad ones? Then its AUC is {1 - (area.estimate or 0.0):.2f}: write "
        f"{reversal(context.cohort.rows, label)} under [beat], and run again."
        for label in context.cohort.existing
        if side(area := performance[label].auc, CHANCE) < 0
    ]
    if (performance[context.settings.models.deliver].auc.estimate or 0.0) >= TOO_GOOD:
        lines.append(
            f"An AUC of {TOO_GOOD} or more is rare for a true prediction. Check that each variable "
            "in the model is known before the outcome."
        )
    if not context.fits[context.settings.models.deliver].qualified:
        lines.append(f"No threshold gave {context.policy}, so Youden's was used instead.")
    return lines


def private_tables(cohort: Cohort, resampled: Resampled) -> dict[str, pd.DataFrame]:
    table, sample = cohort.table, cohort.sample
    risks: dict[str, Any] = {"row": cohort.rows.numbers}
    if cohort.grouping.column:
        risks["patient"] = table.text(cohort.grouping.column).to_numpy()[cohort.positions]
    risks["event"] = pd.array(np.where(sample.strata == 2, np.nan, sample.y), dtype="Int64")
    for key, held in resampled.held_out.items():
        risks[f"{key}_risk" if key in risks else key] = pd.DataFrame(held.risk).mean().to_numpy()
    tables = {"held-out-risks": pd.DataFrame(risks).sort_values("row", ignore_index=True)}
    cells = [(n, c.row, c.text) for n, record in table.records.items() for c in record.unreadable]
    if cells:
        tables["unreadable-cells"] = pd.DataFrame(cells, columns=["column", "row", "text"])
    if len(gone := np.setdiff1d(table.rows, cohort.rows.numbers)):
        tables["rows-left-out"] = pd.DataFrame({"row": gone})
    return tables
