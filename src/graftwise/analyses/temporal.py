"""A split by date: build on the earlier patients, and judge on the later."""

import datetime
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from graftwise._records import Record
from graftwise._types import Bools
from graftwise._words import plain
from graftwise.analyses.base import Analysis, Context, Skipped
from graftwise.errors import InputError, Setting
from graftwise.intake.cohort import Cohort
from graftwise.intake.model_options import narrowed
from graftwise.intake.reading import require
from graftwise.splits import Split
from graftwise.validation.subsets import Part, apart, judge, trainable


class Options(Record):
    """Every model and score to beat is fitted to the earlier patients and judged on the later ones.
    It runs only on request.
    """

    date: str | None = None
    """The column of dates or years that orders the patients. The analysis is skipped without it."""
    start: float | datetime.date | None = None
    """The date or year at which the test period starts, such as `2020-01-01` or `2020`."""
    test: float = Field(0.3, gt=0, lt=1)
    """The approximate share of rows in the test period, if there is no `start`. The period then
    starts with a whole month or year.
    """


class Result(Record):
    start: str
    earlier: int | None  # None if it would tell of a few rows that lie in neither period
    models: list[Part]


def check(cohort: Cohort, options: Options) -> None:
    if options.date is None:
        return
    require(cohort.table, options.date, "the split by date")
    kind = cohort.table.records[options.date].type
    if kind not in ("date", "number"):
        cause = f'"{options.date}" holds neither dates nor years.'
        raise InputError(cause, "Choose another column.", column=options.date)
    if options.start is not None and (kind == "date") != isinstance(options.start, datetime.date):
        example = "2020-01-01" if kind == "date" else "2020"
        cause = f'"{options.date}" holds {kind}s, so write start like {example}.'
        raise InputError(cause, setting=Setting(("analyses", "temporal", "start")))


def analyse(context: Context, options: Options) -> Result:
    if options.date is None:
        raise Skipped('The study names no date. Set date = "..." under [analyses.temporal].')
    cohort = context.cohort
    column = cohort.rows.frame[options.date]
    later, start = _later(column, options)
    # Later dates lie outside all that training saw, so the date itself cannot be a predictor.
    sample = replace(
        cohort.sample, frame=cohort.sample.frame.drop(columns=options.date, errors="ignore")
    )
    if not sample.frame.shape[1]:
        raise Skipped(f'"{options.date}" is the only predictor, and cannot be one here.')
    test = np.flatnonzero(later)
    train = apart(sample.patients, test, np.flatnonzero(~later & column.notna()))
    if not sample.disclosure.enough(later) or not trainable(sample, train):
        raise Skipped(f"Too few patients or events lie on one side of {start}. Move the start.")
    narrow = {key: narrowed(model, list(sample.frame)) for key, model in context.models.items()}
    resampled = context.resample("Split by date", narrow, [Split(train, test)], sample)
    # A score to beat gives no risks if it was not yet recorded in the earlier period.
    known = cohort.existing.iloc[train].notna()
    recorded = [label for label in known if min(sample.sides(train[known[label].to_numpy()]))]
    held_out = resampled.with_scores(cohort.existing[recorded]).held_out
    risks = {
        key: held_out[key].risk if key in held_out else np.full((1, len(later)), np.nan)
        for key in (*context.models, *cohort.existing)
    }
    models = [judge(context.performance[k].label, sample, test, own) for k, own in risks.items()]
    neither = ~later & ~np.isin(np.arange(len(later)), train)
    earlier = None if sample.disclosure.few(neither) else len(train)
    return Result(start=start, earlier=earlier, models=models)


def _later(column: pd.Series, options: Options) -> tuple[Bools, str]:
    """The test period's rows, and its start: a round one, and never a patient's own date."""
    if not column.count():
        raise Skipped(f'"{options.date}" is blank in every row.')
    at: Any = column.quantile(1 - options.test) if options.start is None else options.start
    if column.dtype.kind != "M":
        start = float(np.ceil(at) if options.start is None else at)
        return (column >= start).to_numpy(), plain(start)
    day = pd.Timestamp(at)
    day = day.normalize().replace(day=1) if options.start is None else day
    return (column >= day).to_numpy(), day.date().isoformat()


ANALYSIS = Analysis("Split by date", analyse, Options, Result, check=check, case_control=True)
