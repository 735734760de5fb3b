"""The file of cultures: blood for the episodes, and three other sites for Candida colonisation."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from graftwise._types import Bools
from graftwise.clinical.organisms import Organism, Organisms
from graftwise.cohort.codes import among
from graftwise.cohort.features import FeatureColumn
from graftwise.cohort.index_times import IndexTimes
from graftwise.cohort.infection.isolates import number_specimens
from graftwise.cohort.log import CohortLog
from graftwise.cohort.sections.tables import TimedSection
from graftwise.cohort.sources import SourceFile
from graftwise.cohort.times import known_at
from graftwise.cohort.windows import Database, Spans, TimedValues
from graftwise.errors import InputError, listing
from graftwise.modelfile.definition import ColumnSource
from graftwise.tables.levels import identifier_keys
from graftwise.tables.settings import Values
from graftwise.tables.zones import DAY, NO_TIME

SITES = ("respiratory", "urinary", "gastrointestinal")  # of colonisation, numbered from 0
BLOOD, OTHER = len(SITES), -1
CLEAR, DOUBTFUL, CANDIDA = 0.0, 1.0, 2.0  # a site takes the greatest of its cultures


class CultureSection(TimedSection):
    """The microbiology export, with a row for each organism or each negative culture. Its `time`
    should be that of collection.

    ```toml
    [cultures]
    file = "microbiology.xlsx"
    patient = "MRN"
    specimen = "Accession"
    time = "Collected"
    organism = "Organism"
    type = "Specimen type"
    blood = ["Blood culture*"]
    urinary = ["Urine", "Catheter urine"]
    ```
    """

    organism: str
    """The column of results. A blank is a negative culture."""
    comment: str | None = None
    """A column that may say that a culture with no organism was cancelled."""
    specimen: str | None = None
    """The column of specimen numbers. Rows with one patient and number are one culture, at the
    earliest of their times. A number that returns after more than three days is another specimen,
    and so is a label that patients share, such as `set 1`, after an hour. Without numbers, each
    time is one culture."""
    reported: str | None = None
    """The column of the times of report, for colonisation."""
    admission: str | None = None
    """The column that identifies the admission. Under `nhsn`, another admission opens another
    episode."""
    age: str | None = None
    """The column of ages at the culture."""
    type: str | None = None
    """The column of specimen types. Without it, every row is blood."""
    blood: Values = ()
    """The types that are blood cultures. A `*` stands for any text."""
    respiratory: Values = ()
    """The types that show respiratory colonisation by Candida."""
    urinary: Values = ()
    """The types that show urinary colonisation."""
    gastrointestinal: Values = ()
    """The types that show gastrointestinal colonisation."""

    @model_validator(mode="after")
    def _types_have_a_column(self) -> Self:
        if self.type and not self.blood:
            raise ValueError("list the specimen types that are blood cultures: blood = [...].")
        if not self.type and (self.blood or self.sites):
            raise ValueError('name the column of specimen types: type = "...".')
        return self

    @property
    def sites(self) -> list[str]:
        """The sites of colonisation that have specimen types."""
        return [site for site in SITES if getattr(self, site)]


def read_cultures(source: SourceFile[CultureSection], organisms: Organisms) -> pd.DataFrame:
    """Every row, with its site. `patient` is still the text."""
    section, keys = source.section, ("patient", "specimen", "organism", "type", "admission")
    loaded = source.load(
        texts={key: getattr(section, key) for key in (*keys, "comment")},
        times={"time": section.time, "reported": section.reported},
        years={"age": section.age},
        date=section.date,
    )
    blank = pd.Categorical.from_codes(np.zeros(len(loaded.rows), np.int8), [""])
    frame = pd.DataFrame({key: loaded.texts.get(key, blank) for key in keys})
    if section.comment:
        comments = loaded.texts["comment"]
        frame["organism"] = _with_comments(frame["organism"].array, comments, organisms, source.log)
    admission, collected = frame["admission"].array, loaded.times["time"]
    frame = frame.assign(
        admission=identifier_keys(admission.categories).to_numpy(object)[admission.codes],
        row=loaded.rows,
        time=collected.time,
        date_only=collected.date_only,
        known=known_at(collected, loaded.times.get("reported")),
        site=_sites(source, frame["type"].array) if section.type else BLOOD,
        **loaded.years,
    )
    for what, sites in {
        "Rows of blood cultures": [BLOOD],
        "Rows from colonisation sites": range(BLOOD),
        "Rows of other specimens": [OTHER],
    }.items():
        source.log.count("cultures", what, frame["site"].isin(sites).sum())
    return frame


def _with_comments(
    written: pd.Categorical, comments: pd.Categorical, organisms: Organisms, log: CohortLog
) -> pd.Categorical:
    """The organisms, with "no result" for each blank whose comment says that there is none."""
    blank, texts = written == "", comments.categories.tolist()
    counts = np.bincount(comments.codes[blank], minlength=len(texts))
    withdrawn = np.zeros(len(texts), bool)
    for code in np.flatnonzero(counts):
        if organisms.withdrawn(texts[code]):
            withdrawn[code] = True
            log.reading("cultures", "comment", texts[code], counts[code], "no result")
    written = written.set_categories(written.categories.union(["no result"], sort=False))
    written[blank & withdrawn[comments.codes]] = "no result"
    return written


def _sites(source: SourceFile[CultureSection], types: pd.Categorical) -> np.ndarray:
    section = source.section
    texts, names = types.categories.tolist(), (*SITES, "blood", "not used")
    listed = np.array([among(texts, getattr(section, site)) for site in names[:-1]])
    counts = np.bincount(types.codes, minlength=len(texts))
    if (twice := listed.sum(axis=0) > 1).any():
        cause = f'[cultures] gives "{texts[twice.argmax()]}" to two sites.'
        raise InputError(cause, "Keep one.", column=section.type, file=source.path)
    sites = np.where(listed.any(axis=0), listed.argmax(axis=0), OTHER)
    if not counts[sites == BLOOD].sum():
        commonest = [texts[i] for i in np.argsort(-counts) if counts[i]]
        raise source.error(
            f'no "{section.type}" is among blood = [{listing(section.blood)}].',
            f"Under [cultures], list those of {listing(commonest)} that are blood cultures.",
            column=section.type,
            setting=source.setting("blood"),
        )
    for text, count, site in zip(texts, counts, sites, strict=True):
        source.log.reading("cultures", "specimen type", text, count, names[site])
    return sites[types.codes]


def colonisation_columns(
    cultures: pd.DataFrame,
    organisms: Organisms,
    sites: list[str],
    days: float,
    index: IndexTimes,
    database: Database,
) -> Iterator[FeatureColumn]:
    """Whether Candida grew in the `days` before: at each of `sites`, at any, and at several."""
    rows = _findings(cultures[cultures["site"].isin(range(BLOOD))], organisms, index.log)
    values = TimedValues(database, index, len(SITES))
    columns = rows[["patient", "site", "time", "known", "value"]].assign(side=0)
    values.add(*(column.to_numpy() for _, column in columns.items()))
    spans = Spans.around(index, index.time, round(days * DAY))
    found = values.summarise(spans, ["max"])["max"].values
    for site in sites:
        finding = found[SITES.index(site)]
        yield _column(site, finding == CANDIDA, finding == CLEAR)
    grew, clear, doubts = ((found == level).sum(axis=0) for level in (CANDIDA, CLEAR, DOUBTFUL))
    yield _column("", grew > 0, (clear > 0) & (doubts == 0))
    if len(sites) > 1:
        yield _column("multifocal", grew > 1, (clear > 0) & (grew + doubts < 2))


def _column(where: str, yes: Bools, no: Bools) -> FeatureColumn:
    words = np.where(yes, "yes", np.where(no, "no", np.array(None)))
    name = "_".join(filter(None, ("colonisation", where)))
    label = ", ".join(filter(None, ("Candida colonisation", where)))
    return FeatureColumn(name, label, words, source=ColumnSource(table="cultures"))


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
