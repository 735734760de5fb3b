"""Which result each column of a cohort's table is, in words for a card."""

from graftwise._words import plain
from graftwise.cohort.sections.index import Moments
from graftwise.cohort.sections.windows import INDEX, TimeSpan
from graftwise.cohort.settings import CohortFile
from graftwise.modelfile.definition import ColumnSource

_RESULTS = {
    "nearest": "the latest result",
    "first": "the first result",
    "last": "the latest result",
    "min": "the lowest result",
    "max": "the highest result",
    "mean": "the mean of the results",
    "count": "the number of results",
    "change": "the last result minus the first",
    "slope": "the slope, per day, of the results",
}
_EVENTS = {
    "any": "whether it was recorded",
    "count": "the number of times that it was recorded",
    "running": "whether it was still running, if recorded",
}


def meaning(source: ColumnSource, settings: CohortFile, index: str) -> str | None:
    """Such as "the lowest result in the 24 hours after admission". `index` names that event."""
    if source.day:
        hours = 24 * source.day
        return f"the latest result from {hours} to {hours - 24} hours before {_USE}"
    if source.test and source.summary:
        window = settings.windows[source.window] if source.window else settings.features
        what = _RESULTS[source.summary]
        if source.summary == "nearest" and window.days_after:
            what = "the nearest result"
        return f"{what} {_span(window, window.days_before, index, settings.moments)}"
    if source.code and source.summary:
        feature = settings.codes[source.code]
        return f"{_EVENTS[source.summary]} {_span(feature, feature.days, index, settings.moments)}"
    if source.table == "cultures":
        days = _length(settings.features.colonisation_days)
        return f"the cultures of the {days} up to {_USE}"
    return None


_USE = "the moment of use"


def _span(span: TimeSpan, days: float | None, index: str, moments: Moments | None) -> str:
    name = span.since or span.around
    event = _USE if not name else index if name == INDEX else f"the start of the current {name}"
    last = moments.days[0] if moments and not moments.several and name == INDEX else None
    if span.since and last:
        return f"in the {_length(last)} after {event}"
    if span.days_after and not days and last and span.days_after <= last:
        return f"in the {_length(span.days_after)} after {event}"
    if span.since:
        return f"from {event} to {_USE}"
    if span.days_after:
        start = f"{_length(days)} before {event}" if days else event
        return f"from {start} to {_length(span.days_after)} after it, but not after {_USE}"
    return f"at any time up to {event}" if days is None else f"in the {_length(days)} up to {event}"


def _length(days: float) -> str:
    hours = round(24 * days, 2)
    if days >= 2 and days % 1 == 0:
        return f"{plain(days)} days"
    return "1 hour" if hours == 1 else f"{plain(hours)} hours"
