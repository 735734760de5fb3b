"""Whether Candida grew at other sites than blood, in the days before each index time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from graftwise._types import Bools
from graftwise.clinical.organisms import Organism, Organisms
from graftwise.cohort.features import FeatureColumn
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.infection.cultures import BLOOD, SITES
from graftwise.cohort.infection.isolates import number_specimens
from graftwise.cohort.log import CohortLog
from graftwise.cohort.times import DAY, NO_TIME
from graftwise.cohort.windows import Database, TimedValues

CLEAR, DOUBTFUL, CANDIDA = 0.0, 1.0, 2.0  # a site takes the greatest of its cultures


def colonisation_columns(
    cultures: pd.DataFrame,
    organisms: Organisms,
    sites: list[str],
    days: float,
    index: IndexTimes,
    database: Database,
) -> Iterator[FeatureColumn]:
    """Yes, no or blank: for each of `sites`, for any, and for two or more."""
    rows = _findings(cultures[cultures["site"].isin(range(BLOOD))], organisms, index.log)
    values = TimedValues(database, index, len(SITES))
    values.add(*(rows[name].to_numpy() for name in ("patient", "site", "time", "known", "value")))
    found = values.summarise(index.time, round(days * DAY), 0, ["max"])["max"]
    for site in sites:
        finding = found[SITES.index(site)]
        yield _column(site, finding == CANDIDA, finding == CLEAR)
    grew, clear, doubts = ((found == level).sum(axis=0) for level in (CANDIDA, CLEAR, DOUBTFUL))
    yield _column("", grew > 0, (clear > 0) & (doubts == 0))
    if len(sites) > 1:
        yield _column("multifocal", grew > 1, (clear > 0) & (grew + doubts < 2))


def _column(where: str, yes: Bools, no: Bools) -> FeatureColumn:
    words = np.where(yes, "yes", np.where(no, "no", np.array(None)))
    if where:
        return FeatureColumn(f"colonisation_{where}", f"Candida colonisation, {where}", words)
    return FeatureColumn("colonisation", "Candida colonisation", words)


def _findings(rows: pd.DataFrame, organisms: Organisms, log: CohortLog) -> pd.DataFrame:
    """The rows that have a patient, a time and a result, with that result as their `value`."""
    column = rows["organism"].array.remove_unused_categories()
    findings = np.array([_finding(organisms.identify(text)) for text in column.categories])
    counts = np.bincount(column.codes, minlength=len(findings))
    for text, count, finding in zip(column.categories, counts, findings, strict=True):
        if finding == DOUBTFUL:
            log.reading("cultures", "organism at a site", text, count, "may be Candida", True)
    log.warn(
        counts[findings == DOUBTFUL].sum(),
        "Rows from colonisation sites with an unnamed yeast or an unknown name",
        "Such a site is blank unless it also grew Candida.",
    )
    placed = (rows["patient"] >= 0) & (rows["time"] != NO_TIME)
    log.count("cultures", "Colonisation rows without a patient or a time", (~placed).sum())
    rows = rows.assign(value=findings[column.codes])[placed].dropna(subset="value")
    # An early Gram stain does not make a culture negative: a specimen is known when all of it is.
    rows["known"] = rows.groupby([number_specimens(rows), "site"])["known"].transform("max")
    return rows


def _finding(organisms: tuple[Organism, ...]) -> float:
    if any(one.kind == "candida" for one in organisms):
        return CANDIDA
    if any(one.kind == "unknown" or (one.kind == "fungus" and one.vague) for one in organisms):
        return DOUBTFUL  # an unnamed yeast is neither Candida nor its absence
    return np.nan if organisms[0].kind == "no result" else CLEAR
