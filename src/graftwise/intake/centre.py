"""Find the column that names each patient's hospital, which is no predictor for another's.

A column becomes the `centre` if its name or label means "centre" or "hospital", or its values are
like `Site 1`. The check asks about a column that:

- is called only `site`, unless its values are places in the body;
- has values that are named like hospitals;
- goes with the first part of each patient's identifier;
- holds short codes, with some of which a test is never recorded; or
- has 4 to 30 values, each in one block of rows, as when centres' tables are pasted together.

A centre that shows none of these signs must be named with `centre`. To keep such a column as a
predictor, set `known_at_prediction = true` for it.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from graftwise._paths import data_file
from graftwise._types import Ints
from graftwise.errors import Setting, listing
from graftwise.intake.decisions import Decision, Kind, TableEvidence, keeping
from graftwise.intake.identifiers import is_patient
from graftwise.intake.rows import StudyRows
from graftwise.intake.vocabulary import mentions, words_of
from graftwise.questions import Answer, Question
from graftwise.tables import level_key
from graftwise.tables.levels import YES_NO, as_text

WORDS = data_file("intake/column_words.toml")["centre"]
CENTRE = ("data", "centre")
FEWEST_ROWS = 4  # for each centre, on average; with fewer, it is a patient's hospital number
MOST_CENTRES = 60  # that can be told without a heading
MOST_STACKED = 30  # with more values, the table was probably just sorted by age or a score
_NAMING = (*WORDS["sure"], *WORDS["doubtful"])


def find_centre(
    offered: pd.DataFrame, rows: StudyRows, questions: list[Question]
) -> tuple[StudyRows, dict[str, Decision]]:
    """The rows, with any such column as their settings' centre; and the columns to leave out."""
    settings, found, traces = rows.settings, [], _Traces(offered, rows)
    for name in map(str, offered):
        own, record = settings.column(name), rows.table.records[name]
        wanted = own.known_at_prediction or own.required or name in settings.data.predictors
        if wanted or own.type == "number" or record.type not in ("number", "category"):
            continue
        if seen := _evidence(offered[name], [name, own.label or record.label or ""]):
            found.append((name, *seen))
        elif not settings.data.centre and (why := traces.left_by(name)):
            found.append((name, False, why))
    # Once the centre is known, what is only like it is something else.
    if settings.data.centre or any(sure for _, sure, _ in found):
        found = [own for own in found if own[1]]
    left_out = {}
    for name, sure, why in found:
        if not sure:
            questions.append(_question(offered[name], why))
        left_out[name] = Decision(Kind.CENTRE, name, TableEvidence(others=(why,)), keeping(name))
        if not settings.data.centre:
            settings = settings.updated({"data": {"centre": name}})
    return replace(rows, settings=settings), left_out


def is_centre_name(text: str) -> bool | None:
    """Whether a name or label is that of the centre; None if it may be."""
    words = [word for word in words_of(text) if not word.isdigit()]
    if any(whole in " ".join(words) for whole in WORDS["whole_names"]):
        return True
    parts = [part for word in words for part in _split(word)]
    if not set(parts) <= {*_NAMING, *WORDS["settling"], *WORDS["harmless"]}:
        return False
    if set(parts) & set(WORDS["sure"]):
        return True
    return bool(set(parts) & set(WORDS["doubtful"])) and (
        bool(set(parts) & set(WORDS["settling"])) or None
    )


def _split(word: str) -> list[str]:
    """SITEID and studycentre are two words each."""
    for known in _NAMING:
        for rest in {word.removeprefix(known), word.removesuffix(known)} - {word}:
            if rest in WORDS["settling"] or rest in WORDS["harmless"]:
                return [known, rest]
    return [word]


def _evidence(column: pd.Series, headings: list[str]) -> tuple[bool, str] | None:
    """Whether the column is surely the centre, and why it seems to be; None if it does not."""
    named = [is_centre_name(text) for text in headings]
    is_number = column.dtype.kind == "f"
    if is_number and named == [False, False]:
        return None
    distinct = column.dropna().unique()
    if not 2 <= len(distinct) <= column.count() / FEWEST_ROWS or (is_number and any(distinct % 1)):
        return None
    levels = list(map(as_text, distinct))
    keys = set(map(level_key, levels))
    hospitals = [level for level in levels if mentions(level, WORDS["in_values"])]
    elsewhere = any(mentions(level, WORDS["not_in_values"]) for level in levels)
    if keys == set(YES_NO) or (elsewhere and not any(named) and len(hospitals) < len(levels)):
        return None
    if named != [False, False]:
        # 0 and 1 may say whether the patient was in hospital, and a label may belie a name.
        sure = (any(named) and keys != {"0", "1"}) or len(hospitals) == len(levels)
        return sure, "its heading says so" if sure else "its heading suggests it"
    if elsewhere or 2 * len(hospitals) <= len(levels):
        return None
    # Site 1 and Site 2 are centres. A teaching and a district hospital may be kinds of one.
    numbered = all(len(words := words_of(text)) == 2 and len(words[1]) <= 2 for text in levels)
    return numbered and hospitals == levels, "its values are named like hospitals"


class _Traces:
    """What centres leave in other columns: each numbers its own patients, omits some tests, and
    sends rows of its own, which are then stacked.
    """

    def __init__(self, offered: pd.DataFrame, rows: StudyRows) -> None:
        self.offered, self.rows = offered, rows

    @cached_property
    def prefixes(self) -> list[Ints]:
        """For each way to cut a running number off the patients' identifiers, what is left."""
        names = filter(is_patient, self.rows.table.records)
        texts = [self.rows.table.text(name).iloc[self.rows.positions] for name in names]
        return [pd.factorize(text.str[:-cut])[0] for text in texts for cut in (2, 3, 4)]

    @cached_property
    def blanks(self) -> pd.DataFrame:
        """Of the measurements that many rows lack."""
        numbers = self.offered.select_dtypes(float)
        blank = numbers.isna()
        return blank[
            [n for n in blank if 0.05 < blank[n].mean() < 0.8 and numbers[n].nunique() > 9]
        ]

    def left_by(self, name: str) -> str | None:
        column, own = self.offered[name], self.rows.settings.column(name)
        codes, levels = pd.factorize(column)
        if not 3 <= len(levels) <= min(MOST_CENTRES, len(codes) / 10) or (codes < 0).any():
            return None
        if any(p.max() + 1 == len(levels) and (p == codes).all() for p in self.prefixes):
            return "it goes with the first part of each patient's identifier"
        # A diagnosis, too, decides which tests are done, so the column must say nothing else.
        heading = f"{name} {own.label or self.rows.table.records[name].label or ''}"
        known = data_file("intake/column_words.toml")["categories"]
        described = own.levels or mentions(heading, [*known["kinds"], *known["amounts"]])
        if described or len(levels) == 3:
            return None
        opaque = all(len(as_text(level)) <= 3 for level in levels)
        is_stacked = np.count_nonzero(np.diff(codes)) == len(levels) - 1
        if is_stacked and (opaque or column.dtype.kind != "f") and len(levels) <= MOST_STACKED:
            return "the table lists all the rows of one value, then all those of the next"
        if not opaque:
            return None
        shares = self.blanks.groupby(codes).mean()
        never, done = shares == 1, shares < 0.5
        habits = shares.columns[(never | done).all() & never.any() & (done.sum() > 1)]
        sizes = np.bincount(codes)
        test = next((test for test in habits if sizes[never[test]].sum() >= 20), None)
        return (
            test and f'"{test}" is never recorded with some of its values, and mostly with the rest'
        )


def _question(column: pd.Series, why: str) -> Question:
    name = str(column.name)
    answers = (
        Answer("Yes, so it is no predictor", (Setting(CENTRE, name),)),
        Answer("No, and it is known when the score would be used", (keeping(name),)),
    )
    values = listing(sorted(map(as_text, column.dropna().unique())), 5)
    seen = (
        f"It may, since {why}. Its values are {values}. A score that gives points for a hospital "
        "can be used in no other."
    )
    return Question(
        "centre", f'Does "{name}" say which hospital treated the patient?', seen, answers, name
    )
