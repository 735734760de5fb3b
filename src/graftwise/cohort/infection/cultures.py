"""The [cultures] section and its file, in which each row is from blood or from another site."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import model_validator

from graftwise.cohort.sections import TimedSection
from graftwise.cohort.sources import SourceFile, among
from graftwise.cohort.times import known_at
from graftwise.errors import InputError, listing
from graftwise.tables.levels import identifier_keys
from graftwise.tables.settings import Values

SITES = ("respiratory", "urinary", "gastrointestinal")  # of colonisation, numbered from 0
BLOOD, OTHER = len(SITES), -1


class CultureSection(TimedSection):
    organism: str
    specimen: str | None = None
    reported: str | None = None
    admission: str | None = None
    age: str | None = None
    type: str | None = None
    blood: Values = ()
    respiratory: Values = ()
    urinary: Values = ()
    gastrointestinal: Values = ()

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


def read_cultures(source: SourceFile[CultureSection]) -> pd.DataFrame:
    """Every row, with its site. `patient` is still the text."""
    section, keys = source.section, ("patient", "specimen", "organism", "type", "admission")
    loaded = source.load(
        texts={key: getattr(section, key) for key in keys},
        times={"time": section.time, "reported": section.reported},
        years={"age": section.age},
        date=section.date,
    )
    blank = pd.Categorical.from_codes(np.zeros(len(loaded.rows), np.int8), [""])
    frame = pd.DataFrame({key: loaded.texts.get(key, blank) for key in keys})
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
