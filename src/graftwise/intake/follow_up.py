"""Numbers that say how long a patient was followed, or stayed, and so tell what befell them."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from graftwise._paths import data_file
from graftwise._types import Floats
from graftwise._words import plain
from graftwise.intake.decisions import Kind
from graftwise.intake.event import WORDS as OUTCOME_WORDS
from graftwise.intake.giveaways import BEYOND_CHANCE, DOZENS, Sign
from graftwise.intake.tally import FEW, Tally, departure
from graftwise.intake.vocabulary import mentions, words_of

WORDS = data_file("intake/leak_words.toml")
LINKED = 3.5  # standard errors; enough beside another reason for doubt
_UNITS = OUTCOME_WORDS["time_units"]
# Years are left out: they mostly count the past, as of schooling or smoking.
_DURATIONS = WORDS["duration"] + [w for unit in _UNITS if unit != "years" for w in _UNITS[unit]]


def _length(why: str, certain: bool = False, detail: str = "") -> Sign:
    return Sign(why, bool(certain), Kind.FOLLOW_UP_LENGTH, detail)


def cut_short(tally: Tally) -> Iterator[Sign]:
    """A time that starts from nothing, and that the event cuts short."""
    if not tally.is_measured or tally.auc > 0.4 or tally.errors < LINKED:
        return
    assert tally.numbers is not None
    early, typical = tally.quantile(1, 0.1), tally.quantile(1, 0.5)
    middle, long, longest = (tally.quantile(0, share) for share in (0.5, 0.75, 0.95))
    if tally.quantile(1, 0.02) < 0 or early > middle / 4:
        return
    top, shares = tally.counts[-1], tally.counts[-1] / tally.filled
    beyond_chance = departure(top, tally.filled) > BEYOND_CHANCE
    if shares[0] >= 0.2 and shares[1] <= shares[0] / 15 and beyond_chance:
        why = "patients without the event pile up at its highest value, as at the end of follow-up"
        yield _length(why, shares[0] >= 0.5 and shares[0] * tally.filled[1] >= DOZENS)
    if longest == 100 or tally.numbers[-1] <= 1 or not typical:  # a percentage, share or count
        return
    # A test that is skewed has a long upper tail. Follow-up ends when the study does.
    bounded = longest <= 1.9 * long or tally.quantile(1, 1) < middle
    much_shorter = typical <= 0.35 * middle and early <= middle / 10 and bounded
    in_days = _like_days(tally.numbers) and 700 <= longest <= min(5 * middle, 15_000)
    spread = tally.quantile(0, 0.1) <= 0.65 * middle and longest <= 1.6 * long
    from_nothing = spread and early > 0 and tally.numbers[0] <= middle / 40
    plainly = tally.auc <= 0.3 and tally.errors >= 4 and (much_shorter or from_nothing)
    if typical <= 0.6 * middle and (in_days or plainly):
        why = "it runs much shorter with the event, from near zero, as a time of follow-up does"
        yield _length(why, detail=_medians(tally))


def _medians(tally: Tally) -> str:
    return f"a median of {plain(tally.quantile(1, 0.5))}, against {plain(tally.quantile(0, 0.5))}"


def has_other_unit(heading: str, unit: str | None) -> bool:
    """Whether it is stated to be in a unit that is not one of time."""
    stated = bool(unit) or bool(re.search(r"%|\w/[a-zµμ]?[lL]\b", heading))
    return stated and not mentions(heading, [*_DURATIONS, *_UNITS["years"], "d", "h", "min"])


def _like_days(values: Floats) -> bool:
    """Whole numbers, and not the round ones in which volumes and doses are written."""
    return bool(np.mean(values % 1 == 0) > 0.95 and np.mean(values % 5 == 0) < 0.5)


def goes_with(column: pd.Series, time: Floats) -> Iterator[Sign]:
    """A number that repeats a stated follow-up time, or rises with it.

    One that falls as the time rises may be the year of entry, which is known from the start.
    """
    values = column.to_numpy()
    both = ~np.isnan(values + time)
    values, time = values[both], time[both]
    if len(values) < DOZENS or len(np.unique(values)) <= FEW or not np.ptp(time):
        return
    same = values == time
    if same.mean() >= 0.3 and len(np.unique(values[same])) > FEW:
        yield _length("it equals the follow-up time in many rows", True)
    together = np.corrcoef(pd.Series(values).rank(), pd.Series(time).rank())[0, 1]
    if together >= 0.7 and together * np.sqrt(len(values)) > BEYOND_CHANCE:
        why = "it rises with the follow-up time"
        yield _length(why, together >= 0.95, f"a rank correlation of {together:.2f}")


def named_as_later(name: str, heading: str, tally: Tally, may_be_time: bool) -> Iterator[Sign]:
    """What a name and label say. A vague one counts only if the values go with the event."""
    timed = may_be_time and tally.is_measured
    if timed and re.fullmatch(WORDS["follow_up"], "".join(words_of(name)), re.X):
        yield _length("by its name, the length of follow-up", True)
    if mentions(heading, WORDS["earlier"]):
        return
    linked = tally.errors >= LINKED
    # In a longer text, "los" and "os" are Spanish and Portuguese.
    abbreviated = len(words_of(name)) <= 3 and mentions(name, WORDS["stay_abbreviated"])
    if timed and (abbreviated or mentions(heading, WORDS["stay"])):
        yield Sign("by its name it is known only at the end of a stay, or of follow-up")
    if timed and linked and abs(tally.auc - 0.5) >= 0.1 and mentions(heading, _DURATIONS):
        longer = "longer" if tally.auc > 0.5 else "shorter"
        yield Sign(f"it is a duration, and runs {longer} with the event", detail=_medians(tally))
    if mentions(heading, WORDS["ending"]) and (
        linked or departure(tally.filled, tally.total) >= LINKED
    ):
        yield Sign("by its name it tells how things ended, and it goes with the event")
