"""Held-out risks judged within part of a cohort: a subgroup, a centre or a period."""

from collections.abc import Mapping

import numpy as np

from graftwise._records import Record
from graftwise._types import Floats, Ints
from graftwise.stats import influence
from graftwise.stats.performance import NOTHING, StoredEstimate
from graftwise.validation.intervals import Measure, Pooled
from graftwise.validation.sample import Sample

TO_JUDGE = 10  # patients with the event, and without it, below which a part is not judged


class Figures(Record):
    observed: StoredEstimate
    predicted: float
    auc: StoredEstimate
    in_the_large: StoredEstimate
    slope: StoredEstimate
    brier: StoredEstimate


class Part(Record):
    """A count is None where it is hidden, and `figures` where the part is too small to judge.

    Where `events` is hidden, so is each of the figures from which it would follow.
    """

    label: str
    rows: int | None
    events: int | None
    figures: Figures | None


def judge_groups(
    groups: Mapping[str, Ints],
    sample: Sample,
    risks: Floats,
    *,
    widening: float = 1.0,
    rescaled: Floats | None = None,
) -> list[Part]:
    """Groups that share no row. What is hidden of one cannot be had from the others.

    `rescaled` has the risks with the final model's spread, for the calibration slope.
    """
    rescaled = risks if rescaled is None else rescaled
    places = np.full(len(sample.y), -1)
    for place, rows in enumerate(groups.values()):
        places[rows] = place
    places[np.isnan(risks).any(axis=0)] = -1
    table, parts = sample.disclosure.table(places, len(groups)), []
    for place, label in enumerate(groups):
        rows, shown = np.flatnonzero(places == place), table[place]
        part = Part(
            label=label,
            rows=len(rows) if shown.size else None,
            events=int(sample.y[rows].sum()),
            figures=_figures(sample, rows, risks, rescaled, widening),
        )
        parts.append(part if shown.outcomes else without_outcomes(part))
    return parts


def judge(label: str, sample: Sample, rows: Ints, risks: Floats, *, widening: float = 1.0) -> Part:
    """`risks` has a line for each repeat, over all of the sample's rows."""
    return judge_groups({label: rows}, sample, risks, widening=widening)[0]


def without_outcomes(part: Part) -> Part:
    """The part without its events, or any figure that would give them back."""
    figures = part.figures and Figures(
        **dict.fromkeys(("observed", "in_the_large", "brier"), NOTHING),
        predicted=part.figures.predicted,
        # In full, an AUC is a fraction whose denominator is the events times the others.
        auc=_rounded(part.figures.auc),
        slope=_rounded(part.figures.slope),
    )
    return part.model_copy(update={"events": None, "figures": figures})


def _rounded(value: StoredEstimate) -> StoredEstimate:
    return StoredEstimate(**{name: number and round(number, 2) for name, number in value})


def _figures(
    sample: Sample, rows: Ints, risks: Floats, rescaled: Floats, widening: float
) -> Figures | None:
    """None if the part has too few of either outcome, or too few followed to the horizon."""
    part = sample.subset(rows)
    fewest, own = min(part.sides()), part.follow_up
    if fewest < max(TO_JUDGE, sample.suppress_below):
        return None
    if own and own.censored.any() and (own.time >= own.horizon).sum() < TO_JUDGE:
        return None
    # Follow-up differs between centres and periods, so each part has its own censoring weights.
    weight = sample.target.weights_within(rows)[rows]

    def pooled(measure: Measure, given: Floats = risks) -> Pooled:
        return Pooled([measure(part.y, r[rows], weight) for r in given], part.patients, widening)

    observed = Pooled([influence.mean(part.y, weight)], part.patients, 1.0)
    return Figures(
        observed=observed.proportion(len(rows)),
        predicted=float(np.average(risks[:, rows].mean(axis=0), weights=weight)),
        auc=pooled(influence.auc).proportion(fewest),
        in_the_large=pooled(influence.in_the_large).estimate(),
        slope=pooled(influence.slope, rescaled).estimate(),
        brier=pooled(influence.brier).estimate(0, 1),
    )


def apart(patients: Ints, test: Ints, allowed: Ints | None = None) -> Ints:
    """The rows, of those `allowed`, whose patients have no row in `test`."""
    rows = np.arange(len(patients)) if allowed is None else allowed
    return rows[~np.isin(patients[rows], patients[test])]


def trainable(sample: Sample, rows: Ints) -> bool:
    """Whether these rows hold enough of each outcome to fit a model."""
    return min(sample.sides(rows)) >= TO_JUDGE
