"""The file of cultures: blood for the episodes, and three other sites for colonisation."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from graftwise._types import Floats
from graftwise.clinical.organisms import Organism, Organisms
from graftwise.cohort.blood import UNPLACED, Blood, number_specimens
from graftwise.cohort.coding import NEVER
from graftwise.cohort.labs import known_at
from graftwise.cohort.ledger import Ledger
from graftwise.cohort.rules import DAY
from graftwise.cohort.settings import SITES, Cultures
from graftwise.cohort.sources import Source, among
from graftwise.cohort.verdicts import CONTAMINANT, UNRESOLVED
from graftwise.cohort.windows import Origins, Results
from graftwise.errors import InputError, listing
from graftwise.tables.identifiers import identifier_keys

BLOOD, OTHER = len(SITES), -1
CLEAR, DOUBTFUL, CANDIDA = 0.0, 1.0, 2.0  # a site takes the greatest of its cultures


def read_cultures(source: Source, own: Cultures) -> pd.DataFrame:
    """Every row, with its site. `patient` is still the text."""
    roles = ("patient", "specimen", "organism", "type", "admission")
    rows = source.load(
        {role: getattr(own, role) for role in roles},
        {"time": own.time, "reported": own.reported},
        {"age": own.age},
        own.date,
    )
    blank = pd.Categorical.from_codes(np.zeros(len(rows.numbers), np.int8), [""])
    time, reported = rows.times["time"], rows.times.get("reported")
    frame = pd.DataFrame({role: rows.texts.get(role, blank) for role in roles})
    admission = frame["admission"].array
    frame["admission"] = identifier_keys(admission.categories).to_numpy(object)[admission.codes]
    known = known_at(time, reported)
    frame = frame.assign(
        row=rows.numbers,
        time=time.time,
        dated=time.dated,
        known=np.where(reported.unreadable, np.iinfo(np.int64).max, known) if reported else known,
        age=rows.values.get("age", np.nan),
        site=_sites(source, own, frame["type"].array) if own.type else BLOOD,
    )
    for what, sites in {
        "Rows of blood cultures": [BLOOD],
        "Rows from colonisation sites": range(BLOOD),
        "Rows of other specimens": [OTHER],
    }.items():
        source.ledger.count("cultures", what, frame["site"].isin(sites).sum())
    return frame


def _sites(source: Source, own: Cultures, types: pd.Categorical) -> np.ndarray:
    texts, names = types.categories.tolist(), (*SITES, "blood", "not used")
    listed = np.array([among(texts, getattr(own, site)) for site in names[:-1]])
    counts = np.bincount(types.codes, minlength=len(texts))
    if (twice := listed.sum(axis=0) > 1).any():
        raise InputError(f'[cultures] gives "{texts[twice.argmax()]}" to two sites. Keep one.')
    sites = np.where(listed.any(axis=0), listed.argmax(axis=0), OTHER)
    if not counts[sites == BLOOD].sum():
        commonest = [texts[i] for i in np.argsort(-counts) if counts[i]]
        raise InputError(
            f'{source.path.name}: no "{own.type}" is among blood = [{listing(own.blood)}]. '
            f"Under [cultures], list those of {listing(commonest)} that are blood cultures."
        )
    for text, count, site in zip(texts, counts, sites, strict=True):
        source.ledger.name("cultures", "specimen type", text, count, names[site])
    return sites[types.codes]


def record_blood(blood: Blood, own: Cultures, ledger: Ledger) -> None:
    """The flow from specimens to verdicts, once every isolate has one."""
    cultures = blood.cultures
    positive, done = cultures["positive"], cultures["done"]
    for what, marked in {
        "Blood cultures": positive | True,
        "Cancelled or pending": ~done,
        "No growth": done & ~positive,
        "Positive": positive,
    }.items():
        ledger.count("blood", what, marked.sum(), always=what != "Cancelled or pending")
    verdicts = Counter(isolate.verdict for isolate in blood.isolates)
    for verdict, count in sorted(verdicts.items(), key=lambda item: (-item[1], item[0])):
        ledger.count("verdicts", verdict.capitalize(), count)
    spelt = Counter(
        (blood.written[one.culture, one.organism.name][0], one.organism, one.verdict == UNRESOLVED)
        for one in blood.isolates
    )
    for (text, organism, doubtful), count in spelt.items():
        read_as = ("vague" if organism.vague else "unknown") if doubtful else organism.name
        ledger.name("cultures", "organism in blood", text, count, read_as, doubtful)
    review = sum(one.organism.review and one.verdict == CONTAMINANT for one in blood.isolates)
    for count, what, sentence in (
        (
            verdicts[UNRESOLVED],
            "Isolates with an unknown or vague name",
            "They count as no infection until a file of organisms says what they are.",
        ),
        (
            verdicts[UNPLACED],
            "Isolates without a patient or a readable time",
            "They are in no episode. The audit table gives their rows.",
        ),
        (review, "Lone commensals that may matter", "The audit table marks them for review."),
        (
            cultures["dated"].sum(),
            "Blood cultures with a date but no time",
            "They are placed at the start of that day.",
        ),
    ):
        ledger.warn(count, what, sentence)
    if not own.specimen:
        ledger.warnings.append(
            "There are no specimen numbers, so cultures at different times count as different "
            "sets, and two sets at one time as one."
        )


def _finding(organisms: tuple[Organism, ...]) -> float:
    if any(one.kind == "candida" for one in organisms):
        return CANDIDA
    if any(one.kind == "unknown" or (one.kind == "fungus" and one.vague) for one in organisms):
        return DOUBTFUL  # an unnamed yeast is neither Candida nor its absence
    return np.nan if organisms[0].kind == "no result" else CLEAR


def colonisation(
    rows: pd.DataFrame,
    organisms: Organisms,
    connection: Any,
    origins: Origins,
    days: float,
    ledger: Ledger,
) -> dict[str, Floats]:
    """1, 0 or NaN at each origin: for each site, for "any" and for "multifocal"."""
    rows = rows[rows["site"].isin(range(BLOOD))]
    column = rows["organism"].array.remove_unused_categories()
    findings = np.array([_finding(organisms.identify(text)) for text in column.categories])
    counts = np.bincount(column.codes, minlength=len(findings))
    for text, count, finding in zip(column.categories, counts, findings, strict=True):
        if finding == DOUBTFUL:
            ledger.name("cultures", "organism at a site", text, count, "may be Candida", True)
    ledger.warn(
        counts[findings == DOUBTFUL].sum(),
        "Rows from colonisation sites with an unnamed yeast or an unknown name",
        "Such a site is blank unless it also grew Candida.",
    )
    placed = (rows["patient"] >= 0) & (rows["time"] != NEVER)
    ledger.count("cultures", "Colonisation rows without a patient or a time", (~placed).sum())
    rows = rows.assign(value=findings[column.codes])[placed].dropna(subset="value")
    # An early Gram stain does not make a culture negative: a specimen is known when all of it is.
    rows["known"] = rows.groupby([number_specimens(rows), "site"])["known"].transform("max")
    results = Results(connection, origins, len(SITES))
    results.add(*(rows[name].to_numpy() for name in ("patient", "site", "time", "known", "value")))
    found = results.summarise(origins.time, round(days * DAY), 0, ["max"])["max"]
    yes, no, doubts = ((found == level).sum(axis=0) for level in (CANDIDA, CLEAR, DOUBTFUL))
    sites = np.select([found == CANDIDA, found == CLEAR], [1.0, 0.0], np.nan)
    return dict(zip(SITES, sites, strict=True)) | {
        "any": np.select([yes > 0, (no > 0) & (doubts == 0)], [1.0, 0.0], np.nan),
        "multifocal": np.select([yes > 1, (no > 0) & (yes + doubts < 2)], [1.0, 0.0], np.nan),
    }
