"""A cohort's outcome and case mix, as a model file keeps them."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from graftwise._types import Floats
from graftwise.prepare.variables import count_patients
from graftwise.splits import row_keys
from graftwise.study.intake.cohort import Cohort
from graftwise.study.intake.exclusions import inputs_of
from graftwise.study.intake.reading import sources
from graftwise.study.portable.columns import Column
from graftwise.study.portable.origin import CaseMix, Mix, Origin
from graftwise.study.rounding import decimals
from graftwise.study.settings import ColumnSettings, OutcomeParts

FEWEST = 10  # patients behind a number's summary


def fingerprint(cohort: Cohort, columns: Sequence[Column]) -> str | None:
    """A SHA-256 of these columns before any filter, whatever the file's form or order of rows."""
    frame = cohort.table.frame
    given = {c.name: c for column in columns for c in column.family() if not c.formula}
    values = [
        column.variable().encode(frame[name])[0]
        for name, column in sorted(given.items())
        if name in frame and (column.levels or column.type == "number")
    ]
    if not values:
        return None
    return hashlib.sha256(np.sort(row_keys(values)).astype("<u8").tobytes()).hexdigest()


def origin(
    cohort: Cohort, columns: Sequence[Column], mix: CaseMix, earlier: Sequence[str] = ()
) -> Origin:
    """`earlier` are the fingerprints of a parent's tables."""
    settings = cohort.rows.settings
    own = settings.outcome
    needed = sources(inputs_of(own, cohort.table), cohort.table, settings)
    resolved = {"event": cohort.outcome.event or own.event, "label": cohort.outcome.label}
    reading = {}
    for name in sorted(needed):
        # The decimal mark and the order of dates belong to a file, not to the outcome.
        read = settings.column(name)
        shared = (word for word in settings.data.missing if word not in read.levels)
        kept = read.model_dump(include={"type", "levels", "plausible", "negative_as_zero"})
        reading[name] = ColumnSettings(**kept, missing=(*read.missing, *shared))
    return Origin(
        outcome=OutcomeParts(**own.model_dump() | resolved),
        derived={name: text for name, text in settings.derived.items() if name in needed},
        columns={name: read for name, read in reading.items() if read != ColumnSettings()},
        patient=settings.data.patient,
        filters=tuple(settings.filters),
        threshold=settings.threshold,
        case_mix=mix,
        tables=tuple(dict.fromkeys(filter(None, [*earlier, fingerprint(cohort, columns)]))),
    )


def case_mix(cohort: Cohort, columns: Sequence[Column], values: Floats) -> CaseMix:
    """`values` are encoded. A case-control sample is weighted to its population."""
    sample, fewest = cohort.sample, cohort.rows.settings.suppress_below
    weight, mixes = replace(sample, follow_up=None).weights(), {}
    for column, own in zip(columns, values.T, strict=True):
        known = ~np.isnan(own)
        blank = round(float(np.average(~known, weights=weight)), 3)
        if count_patients(known, sample.patients) < max(FEWEST, fewest):
            mixes[column.name] = Mix(blank=blank)
        elif column.levels:
            shares = [
                None
                if 0 < count_patients(own == level, sample.patients) < fewest
                else round(float(np.average(own[known] == level, weights=weight[known])), 2)
                for level in range(column.variable().size)
            ]
            mixes[column.name] = Mix(blank=blank, shares=shares)
        else:
            mixes[column.name] = _number(own[known], weight[known], blank)
    rate = round(float(np.average(sample.y, weights=sample.weights())), 4)
    return CaseMix(rows=len(sample.y), events=int(sample.y.sum()), rate=rate, columns=mixes)


def _number(values: Floats, weight: Floats, blank: float) -> Mix:
    mean = float(np.average(values, weights=weight))
    sd = float(np.sqrt(np.average((values - mean) ** 2, weights=weight)))
    quartiles = np.quantile(values, [0.25, 0.5, 0.75], weights=weight, method="inverted_cdf")
    # A quartile is some patient's value until it is rounded.
    coarse, fine = decimals(np.ptp(quartiles) or abs(quartiles[1]), 2), decimals(sd or abs(mean), 3)
    return Mix(
        blank=blank,
        mean=round(mean, fine),
        sd=round(sd, fine),
        quartiles=[round(value, coarse) for value in quartiles.tolist()],
    )
