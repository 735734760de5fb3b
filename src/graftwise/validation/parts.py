"""Held-out risks judged within part of a cohort: a subgroup, a centre or a period."""

from dataclasses import replace

import numpy as np

from graftwise._records import Record
from graftwise._types import Floats, Ints
from graftwise.prepare.variables import count_patients
from graftwise.stats import influence
from graftwise.validation.performance import Interval
from graftwise.validation.pooling import Measure, Pooled
from graftwise.validation.sample import Sample

FEWEST = 10  # patients with the event, and without it, below which a part is not judged


class Figures(Record):
    observed: Interval
    predicted: float
    auc: Interval
    in_the_large: Interval
    slope: Interval
    brier: Interval


class Part(Record):
    """A count is None where it is suppressed, and `figures` where the part is too small."""

    label: str
    rows: int | None
    events: int | None
    figures: Figures | None


def judge(
    label: str,
    sample: Sample,
    rows: Ints,
    risks: Floats,
    *,
    widening: float = 1.0,
    suppress_below: int = 0,
) -> Part:
    """`risks` has a line for each repeat, over all of the sample's rows."""
    rows = rows[~np.isnan(risks[:, rows]).any(axis=0)]
    part = sample.subset(rows)
    events, others = part.sides()
    hidden = count_patients(np.ones(len(rows), bool), part.patients) < suppress_below
    followed = (
        not part.follow_up
        or not part.follow_up.censored.any()
        or ((part.follow_up.time >= part.follow_up.horizon).sum() >= FEWEST)
    )
    judged = min(events, others) >= max(FEWEST, suppress_below) and followed
    return Part(
        label=label,
        rows=None if hidden else len(rows),
        events=None if min(events, others) < suppress_below else int(part.y.sum()),
        figures=_figures(sample, rows, risks, widening, min(events, others)) if judged else None,
    )


def _figures(sample: Sample, rows: Ints, risks: Floats, widening: float, fewest: int) -> Figures:
    part = sample.subset(rows)
    # Follow-up differs between centres and periods, so each part has its own censoring weights.
    weight = (
        replace(part, prevalence=None).weights() * replace(sample, follow_up=None).weights()[rows]
    )

    def pooled(measure: Measure) -> Pooled:
        return Pooled([measure(part.y, r[rows], weight) for r in risks], part.patients, widening)

    observed = Pooled([influence.mean(part.y, weight)], part.patients, 1.0)
    return Figures(
        observed=Interval.of(observed.proportion(len(rows))),
        predicted=float(np.average(risks[:, rows].mean(axis=0), weights=weight)),
        auc=Interval.of(pooled(influence.auc).proportion(fewest)),
        in_the_large=Interval.of(pooled(influence.in_the_large).estimate()),
        slope=Interval.of(pooled(influence.slope).estimate()),
        brier=Interval.of(pooled(influence.brier).estimate(0, 1)),
    )


def apart(patients: Ints, test: Ints, allowed: Ints | None = None) -> Ints:
    """The rows, of those `allowed`, whose patients have no row in `test`."""
    rows = np.arange(len(patients)) if allowed is None else allowed
    return rows[~np.isin(patients[rows], patients[test])]


def trainable(sample: Sample, rows: Ints) -> bool:
    """Whether these rows hold enough of each outcome to fit a model."""
    return min(sample.sides(rows)) >= FEWEST
