"""A cohort of index events in words: who, at what moment, and with what outcome."""

from collections.abc import Iterator

from graftwise.cohort import Extract
from graftwise.cohort.sections.index import IndexSection
from graftwise.report import phrases
from graftwise.report.document import Block, Bullets


def definition(found: Extract) -> Iterator[Block]:
    settings = found.settings
    if settings.index and settings.row_kind == "index":
        yield Bullets(list(_sentences(found, settings.index)))


def _sentences(found: Extract, index: IndexSection) -> Iterator[str]:
    settings = found.settings
    which = "Each" if index.take == "each" else "Each patient's first"
    # A filter's formula may name a patient, so only its label is shown.
    limits = [f'"{label}"' for label in index.filters]
    limits += [f"age {settings.min_age:g} or over"] if settings.min_age else []
    within = f", within these limits: {phrases.series(limits)}" if limits else ""
    yield f'Who: {which.lower()} {index.label or "index event"}, timed by "{index.time}"{within}.'
    when = phrases.uncapitalised(settings.moment_words)
    outcome = settings.predicted
    had = "" if outcome.column else "had the outcome, "
    gone = f" Those who had {had}died or left by then have no row." if index.moment else ""
    yield f"The moment of use: {when}.{gone}"
    if outcome.column:
        yield f'The outcome: the column "{outcome.column}".'
        return
    soon = f", within {settings.horizon:g} days of the moment" if settings.horizon else ""
    first = "the first of " if len(outcome.events) > 1 else ""
    yield f"The outcome: {first}{phrases.series(map(found.words, outcome.events))}{soon}."
    ends = ["death", *map(found.words, outcome.competing)]
    ends += ["the next index event"] if settings.ends_at_next else []
    ends += [f'leaving ("{index.left}")'] if settings.ends_at_leaving else []
    ends += ["the last contact"] if settings.knows_last_contact else []
    ends += ["the study's end"] if index.study_end else []
    yield f"Follow-up ends at the first of {phrases.series(dict.fromkeys(ends))}."
