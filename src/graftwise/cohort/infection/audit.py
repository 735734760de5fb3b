"""An account of the blood cultures, once every isolate has its verdict.

| Verdict | Meaning |
| --- | --- |
| `opens an episode`, `joins an episode`, `repeat` | It belongs to the episode at `origin`. |
| `likely contaminant` | It is a skin organism with no second culture. |
| `unresolved` | Its name is vague or unknown, so it opens no episode. |
| `not counted`, `under age` | The rule set leaves it out. |
| `after the first infection` | Only the first counts, under `pusan` or after an index event. |
| `outside follow-up` | It is before the index event, or after follow-up ended. |
| `cannot be placed` | It has no patient, or no readable time. |

A lone *S. lugdunensis*, or one of the *S. anginosus* or *S. bovis* groups, is marked for review.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from graftwise.cohort.infection.episodes import Episode, narrowest_names
from graftwise.cohort.infection.isolates import (
    CONTAMINANT,
    NEGATIVE,
    NO_RESULT,
    NOT_UNDERSTOOD,
    POSITIVE,
    UNPLACED,
    UNRESOLVED,
    BloodCultures,
)
from graftwise.cohort.log import CohortLog
from graftwise.cohort.times import as_datetimes


def audit_table(blood: BloodCultures, identifiers: np.ndarray) -> pd.DataFrame:
    """A row for each organism of each positive culture, and for each unknown phrase."""
    found = blood.isolates
    origins = np.array([one.episode_time for one in found], np.int64)
    return pd.DataFrame(
        {
            "patient": [identifiers[one.patient] if one.patient >= 0 else "" for one in found],
            "specimen": blood.specimens["specimen"].to_numpy()[[one.culture for one in found]],
            "time": as_datetimes([one.local for one in found]),
            "row": [one.row for one in found],
            "written": [one.written for one in found],
            "organism": [one.organism.name if one.organism.grew else "" for one in found],
            "verdict": [one.verdict for one in found],
            "reason": [one.reason for one in found],
            "origin": as_datetimes(blood.clock.local(origins)),
            "rules": blood.rules.label,
        }
    )


def pathogen_table(episodes: Sequence[Episode]) -> pd.DataFrame:
    """The episodes and patients of each organism, the commonest first."""
    pairs = [(name, one.patient) for one in episodes for name in narrowest_names(one.organisms)]
    groups = pd.DataFrame(pairs, columns=["organism", "patient"]).groupby("organism")["patient"]
    table = groups.agg(episodes="size", patients="nunique").reset_index()
    return table.sort_values("episodes", ascending=False, kind="stable", ignore_index=True)


def log_verdicts(blood: BloodCultures, has_specimen_numbers: bool, log: CohortLog) -> None:
    """The flow from specimens to verdicts, how each organism was read, and the doubts."""
    cultures = blood.specimens
    findings = Counter(cultures["finding"])
    log.count("blood", "Blood cultures", len(cultures), always=True)
    log.count("blood", "Cancelled or pending", findings[NO_RESULT])
    log.count("blood", "Result not understood", findings[NOT_UNDERSTOOD])
    log.count("blood", "No growth", findings[NEGATIVE], always=True)
    log.count("blood", "Positive", findings[POSITIVE], always=True)
    verdicts = Counter(isolate.verdict for isolate in blood.isolates if isolate.organism.grew)
    for verdict, count in sorted(verdicts.items(), key=lambda item: (-item[1], item[0])):
        log.count("verdicts", verdict.capitalize(), count)
    spelt = Counter(
        (one.written, one.organism, one.verdict == UNRESOLVED) for one in blood.isolates
    )
    for (text, organism, doubtful), count in spelt.items():
        read_as = ("vague" if organism.understood else "unknown") if doubtful else organism.name
        log.reading("cultures", "organism in blood", text, count, read_as, doubtful)
    unread = set(cultures.index[cultures["finding"] == NOT_UNDERSTOOD])
    unresolved = sum(
        one.verdict == UNRESOLVED and one.culture not in unread for one in blood.isolates
    )
    review = sum(one.organism.review and one.verdict == CONTAMINANT for one in blood.isolates)
    log.warn(
        findings[NOT_UNDERSTOOD],
        "Blood cultures whose result is not understood",
        "They are neither positive nor negative. In a file of organisms, list each phrase among "
        'the names of "no growth", of "no result" or of an organism.',
    )
    log.warn(
        unresolved,
        "Isolates with an unknown or vague name",
        "They open no episode until a file of organisms says what they are.",
    )
    log.warn(
        verdicts[UNPLACED],
        "Isolates without a patient or a readable time",
        "They are in no episode. The audit table gives their rows.",
    )
    log.warn(review, "Lone commensals that may matter", "The audit table marks them for review.")
    log.warn(
        cultures["date_only"].sum(),
        "Blood cultures with a date but no time",
        "They are placed at the start of that day.",
    )
    if not has_specimen_numbers:
        log.warnings.append(
            "There are no specimen numbers, so cultures at different times count as different "
            "sets, and two sets at one time as one."
        )
