"""Run a study: fit the delivered model, and validate the procedure that built it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graftwise._version import __version__
from graftwise.splits import repeated_folds
from graftwise.study.catalogue import MODELS, make_model
from graftwise.study.delivery import describe, score_parameters
from graftwise.study.description import column_fates, total_bands
from graftwise.study.intake import Cohort
from graftwise.study.model_file import Model, Use, Validated
from graftwise.study.results import Design, Findings
from graftwise.study.settings import Settings
from graftwise.validation.engine import Progress, Resampled, fit_rows, resample, youden
from graftwise.validation.pooling import widening
from graftwise.validation.summary import summarise

DELIVERED = "score"
REPEATED_UP_TO = 2000  # rows; above it, one repeat is as precise as five are below


@dataclass(frozen=True)
class Run:
    settings: Settings  # resolved, so that they repeat the run
    findings: Findings
    model: Model
    private: dict[str, pd.DataFrame]  # per-patient tables, by name


def run_study(cohort: Cohort, settings: Settings, jobs: int, progress: Progress | None) -> Run:
    sample = cohort.sample
    folds = settings.validation.folds
    repeats = settings.validation.repeats or (5 if len(sample.y) <= REPEATED_UP_TO else 1)
    settings = settings.updated(
        {"outcome": {"event": cohort.outcome.event}, "validation": {"repeats": repeats}}
    )
    models = {
        key: make_model(key, **_options(key, cohort, settings)) for key in settings.models.run
    }
    # First, so that a bad option fails at once and the workers find the kernels compiled.
    everyone = np.arange(len(sample.y))
    if progress:
        progress(0, folds * repeats * len(models))
    final = fit_rows(models[DELIVERED], sample, everyone, youden, settings.seed)
    splits = repeated_folds(sample.y, sample.patients, folds, repeats, settings.seed)
    resampled = resample(models, sample, splits, seed=settings.seed, jobs=jobs, progress=progress)
    performance = summarise(
        resampled, {k: MODELS[k].label for k in models}, DELIVERED, settings.seed
    )

    card, weight, use = final.model.card_, sample.weights(everyone), _use(cohort, settings)
    findings = Findings(
        graftwise=__version__,
        title=settings.title or f"Risk of {use.outcome}",
        simulated=settings.data.simulated,
        seed=settings.seed,
        use=use,
        rows=len(sample.y),
        patients=sample.patients.max() + 1,
        events=int(sample.y.sum()),
        rate=np.average(sample.y, weights=weight),
        signal=(performance[DELIVERED].auc.low or 0.0) > 0.5,
        delivered=DELIVERED,
        design=Design(
            folds=folds,
            repeats=repeats,
            grouped_by=None if cohort.grouping.patients is None else cohort.grouping.column,
            threshold=settings.validation.threshold,
            widening=widening(splits),
        ),
        warnings=cohort.warnings,
        notes=notes(cohort),
        flow=cohort.flow,
        models=performance,
        totals=total_bands(card, cohort, weight),
        columns=column_fates(cohort, {item.variable.name for item in card.items}, settings),
    )
    model = Model(
        **findings.model_dump(include={"graftwise", "title", "simulated", "use"}),
        columns=[describe(item.variable, cohort, settings) for item in card.items],
        parameters=score_parameters(card),
        threshold=final.threshold,
        performance=_validated(findings),
    )
    return Run(settings, findings, model, _private(cohort, resampled))


def notes(cohort: Cohort) -> list[str]:
    """How the table was read, in sentences that can be sent on."""
    grouped = [cohort.grouping.sentence] if cohort.grouping.sentence else []
    return [*cohort.table.notes, cohort.outcome.sentence, *grouped]


def _options(key: str, cohort: Cohort, settings: Settings) -> dict[str, Any]:
    if key != "score":
        return {}
    own = {name: c for name, c in settings.columns.items() if name in cohort.sample.frame}
    return settings.models.score.model_dump() | {
        "directions": {name: c.direction for name, c in own.items() if c.direction},
        "cut_points": {name: c.cut_points for name, c in own.items() if c.cut_points},
        "required": [name for name, c in own.items() if c.required],
    }


def _use(cohort: Cohort, settings: Settings) -> Use:
    """What the study says, or else what can truthfully be said without it."""
    patients, given = cohort.sample.patients.max() + 1, settings.use
    return Use(
        population=given.population or f"Patients like the {patients:,} it was built on",
        moment=given.moment or "Not stated: when its variables were measured in that cohort",
        outcome=settings.outcome.label or f"{settings.outcome.column} = {cohort.outcome.event}",
        horizon=given.horizon or "Not stated: as long as that cohort was followed",
    )


def _validated(findings: Findings) -> Validated:
    own, design = findings.models[findings.delivered], findings.design
    times = f", repeated {design.repeats} times" if design.repeats > 1 else ""
    return Validated(
        method=f"{design.folds}-fold cross-validation of the whole procedure{times}",
        **findings.model_dump(include={"rows", "events", "signal", "warnings"}),
        **own.model_dump(include={"auc", "brier", "in_the_large", "slope"}),
        **own.at_threshold.model_dump(include={"sensitivity", "specificity"}),
    )


def _private(cohort: Cohort, resampled: Resampled) -> dict[str, pd.DataFrame]:
    table = cohort.table
    risks: dict[str, Any] = {"row": table.rows[cohort.positions]}
    if cohort.grouping.column:
        risks["patient"] = table.text(cohort.grouping.column).to_numpy()[cohort.positions]
    risks["event"] = cohort.sample.y.astype(int)
    risks |= {key: held.risk.mean(axis=0) for key, held in resampled.held_out.items()}
    tables = {"held-out-risks": pd.DataFrame(risks).sort_values("row", ignore_index=True)}
    cells = [(n, c.row, c.text) for n, record in table.records.items() for c in record.unreadable]
    if cells:
        tables["unreadable-cells"] = pd.DataFrame(cells, columns=["column", "row", "text"])
    return tables
