"""The page that says how a study table was built. It can be sent on.

It holds no cell of any file, and no count under `privacy.FEWEST` or from which one follows.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise._version import __version__
from graftwise.cohort import Extract
from graftwise.cohort.moments import ENTRY
from graftwise.privacy import FEWEST, Disclosure, hide_small
from graftwise.report import hidden, pages, phrases
from graftwise.report.cohort_definition import definition
from graftwise.report.document import Block, Bullets, Section, Text, TextTable

_KINDS = {
    "bacteremia": "Bacteraemia",
    "candidemia": "Candidaemia",
    "mixed": "Mixed",
    "fungemia": "Other fungi",
}
_ROWS = {"episodes": "episode", "draws": "draw", "index": "index event"}
_OUTCOMES = {"episodes": "kind", "draws": "result", "index": "status"}
_STEPS = ("blood", "verdicts", ENTRY, "rows")


class CountStep(NamedTuple):
    """A total and its parts. A count is None where it is hidden."""

    title: str
    total: int | None
    parts: list[tuple[str, int | None]]


def headline(found: Extract, secret: Collection[int] = ()) -> str:
    """`secret` holds the numbers that must not be given."""
    settings, number = found.settings, found.log.number
    several = settings.moments and settings.moments.several
    rows = phrases.count(len(found.table), "moment" if several else _ROWS[settings.row_kind])
    patients = phrases.count(found.table["patient"].nunique(), "patient")
    start = "Simulated data: " if settings.simulated else ""
    if not settings.of_infection:
        when = phrases.uncapitalised(settings.moment_words)
        return f"{start}{rows} in {patients}. The moment of use: {when}."
    cultures, positive = number("blood", "Blood cultures"), number("blood", "Positive")
    source = ""
    if cultures not in secret:
        source = f", from {phrases.count(cultures, 'blood culture')}"
        if positive not in secret:
            source += f" ({positive:,} positive)"
    return f"{start}{rows} in {patients}{source}, by {settings.rules.title}."


def summary_page(found: Extract) -> str:
    flow, secret = _flow(found)
    warnings = []
    for text in found.log.warnings:
        count = found.log.warning_counts.get(text)
        warnings.append(text.replace(f": {count:,}. ", ": some. ") if count in secret else text)
    rules = list(_rules(found))
    sections = [
        Section("definition", "The definition", list(definition(found))),
        Section("organisms", "What grew", list(_organisms(found))),
        Section("columns", "The columns", list(_columns(found))),
        Section("rules", "The rules", [Bullets(rules)] if rules else []),
        Section("files", "What became of each file's rows", list(_files(found, secret))),
    ]
    return pages.fill(
        "cohort_summary.html",
        (),
        title=found.settings.title or "From the exports to the study table",
        simulated=found.settings.simulated,
        headline=headline(found, secret),
        warnings=warnings,
        flow=flow,
        count=hidden.count,
        why_hidden=hidden.WHY if any(n is None for step in flow for _, n in step.parts) else "",
        sections=[section for section in sections if section.blocks],
        version=__version__,
    )


def _flow(found: Extract) -> tuple[list[CountStep], set[int]]:
    """The steps, and the numbers that they hide, which no other part of the page may give."""
    own = {s: [c[1:] for c in found.log.counts if c.table == s] for s in _STEPS}
    secret = set(range(1, FEWEST))

    def step(
        title: str, total: int, parts: Sequence[tuple[str, int]], patients: Sequence[int] = ()
    ) -> CountStep:
        shown, whole = hide_small(patients or [n for _, n in parts])
        secret.update(n for (_, n), ok in zip(parts, shown, strict=True) if not ok)
        if not whole:
            secret.add(total)
        counts = [(name, n if ok else None) for (name, n), ok in zip(parts, shown, strict=True)]
        return CountStep(title, total if whole else None, counts)

    def behind(left_out: Sequence[tuple[str, int]]) -> list[int]:
        return [found.log.patients_behind(reason, rows) for reason, rows in left_out]

    steps = []
    if found.settings.of_infection:
        blood = step("Blood cultures", own["blood"][0][1], own["blood"][1:])
        grown = found.audit[found.audit["organism"] != ""]
        by_verdict = grown.groupby(grown["verdict"].str.capitalize())["patient"].nunique()
        patients = [by_verdict[name] for name, _ in own["verdicts"]]
        steps = [blood, step("Organisms isolated", len(grown), own["verdicts"], patients)]
        if dict(blood.parts)["Positive"] is None:  # most positive cultures grow one organism
            steps[1] = CountStep(steps[1].title, None, [(n, None) for n, _ in own["verdicts"]])
    if own[ENTRY]:
        start, *left_out, kept = own[ENTRY]
        steps.append(step(*start, left_out, behind(left_out)))
        steps[-1].parts.append(kept)
    start, *left_out, kept = own["rows"]
    if found.settings.row_kind != "episodes" or left_out:
        steps.append(step(*start, left_out, behind(left_out)))
        steps[-1].parts.append(kept)
        if own[ENTRY] and steps[-1].total is None:  # it is a multiple of the events that stay
            secret.update((own[ENTRY][0][1], own[ENTRY][-1][1]))
            steps[-2] = CountStep(steps[-2].title, None, [(n, None) for n, _ in steps[-2].parts])
        if found.settings.row_kind == "draws" and steps[-1].total is None:  # the cultures add to it
            secret.update(n for name, n in own["blood"] if name in ("Blood cultures", "No growth"))
            parts = [(name, None if n in secret else n) for name, n in blood.parts]
            steps[0] = CountStep(blood.title, None, parts)
    groups = found.table["patient"].groupby(_outcomes(found)).agg(["size", "nunique"])
    groups = groups.sort_values("size", ascending=False, kind="stable")
    named = [(phrases.capitalised(name), n) for name, n in groups["size"].items()]
    steps.append(step("Rows in the table", len(found.table), named, groups["nunique"].tolist()))
    return steps, secret


def _outcomes(found: Extract) -> pd.Series:
    """What became of each row, in words."""
    settings = found.settings
    if settings.predicted.column:
        words = {answer: f"{settings.outcome_label}: {answer}" for answer in ("yes", "no")}
        return found.table["outcome"].map(words).fillna("Outcome unknown")
    label = settings.outcome_label + (", within the horizon or later" if settings.horizon else "")
    words = _KINDS | {"outcome": label, "left": "Left alive"}
    return found.table[_OUTCOMES[settings.row_kind]].fillna("follow-up unknown").replace(words)


def _organisms(found: Extract) -> Iterator[Block]:
    table = found.pathogens
    if table.empty:
        return
    named = np.array(hide_small(table["patients"].tolist())[0], bool)
    rows = [[name, f"{count:,}"] for name, count, _ in table[named].itertuples(index=False)]
    if rows:
        if not named.all():
            rows.append(["Rarer organisms", f"{table.episodes[~named].sum():,}"])
        what = "First infections" if found.settings.row_kind == "index" else "Episodes"
        note = "One with several organisms counts under each. Those of few patients are pooled."
        yield TextTable("pathogens", "Causative organisms", ["Organism", what], rows, note)


def _columns(found: Extract) -> Iterator[Block]:
    if not found.features or not len(found.table):
        return
    text = (
        "Each value is from before its row's origin, which is the moment of use. A result "
        "reported after the origin is not used."
    )
    if found.settings.cultures:
        text += " A site that was not cultured is blank, and not negative."
    yield Text(text)
    disclosure = Disclosure(pd.factorize(found.table["patient"])[0], np.zeros(len(found.table)))

    def filled(name: str) -> str:
        count = disclosure.count(found.table[name].notna().to_numpy())
        return hidden.WORD if count is None else phrases.percent(count / len(found.table))

    rows = [[f.label, f.unit or "", filled(f.name)] for f in found.features]
    yield TextTable("columns", "How full they are", ["Column", "Unit", "Filled"], rows, words=2)
    if converted := [test for test in found.tests if test.converted]:
        rows = []
        for test in converted:
            shown, whole = hide_small([test.converted, test.results - test.converted])
            counts = (test.converted if all(shown) else None, test.results if whole else None)
            rows.append([test.label, test.unit or "", *map(hidden.count, counts)])
        header = ["Test", "Converted to", "Results", "Out of"]
        yield TextTable("units", "Results that came in another unit", header, rows, words=2)


def _rules(found: Extract) -> Iterator[str]:
    settings = found.settings
    if settings.cultures and settings.of_infection:
        yield from _culture_rules(found)
        origin = "" if settings.row_kind == "index" else "The origin is the culture. "
        yield f'{origin}Cultures are timed by "{settings.cultures.time}".'
    if settings.measured and (window := settings.features).take:
        anchor = f"the {window.around}" if window.around else "the origin"
        span = f"the {window.days_before:g} days up to {anchor}"
        if window.since:
            since = "index event" if window.since == "index" else window.since
            span = f"the start of the {since} to the origin"
        yield f"Results are from {span}, unless their column names another window."
    tables = {"cultures": settings.cultures, "laboratory results": settings.labs}
    tables |= settings.measurements
    if untimed := [name for name, own in tables.items() if own and not own.reported]:
        yield f"With no report times, {phrases.series(untimed)} count as known once collected."


def _culture_rules(found: Extract) -> Iterator[str]:
    settings, rules = found.settings, found.settings.rules
    lists = {"nhsn": "the NHSN list", "pusan": "the Pusan list", "none": "your list"}
    edited = ", as you changed it," if rules.skin_add or rules.skin_remove else ""
    yield (
        f"One culture is enough, except that an organism on {lists[rules.skin]} of skin organisms"
        f"{edited} needs a second culture {rules.skin_window}."
    )
    if settings.row_kind == "index" or rules.repeat_days is None:
        yield "Only the first infection counts."
    elif rules.name == "nhsn":
        yield f"Any organism joins an event for {rules.repeat_days:g} calendar days from its first."
    else:
        yield (
            f"The same organism opens a new episode only {rules.repeat_days:g} days after it last "
            f"grew. Episodes that start within {rules.merge_hours:g} h of the first are one."
        )
    if rules.name == "nhsn":
        yield (
            "These are the culture criteria only. Cultures cannot show signs, another source or "
            "a central line, so these are not NHSN events."
        )


def _files(found: Extract, secret: Collection[int]) -> Iterator[Block]:
    rows = []
    for heading in sorted({count.table for count in found.log.counts} - set(_STEPS)):
        own = [count for count in found.log.counts if count.table == heading]
        # The rows in the file, less those that went elsewhere, would give a small count back.
        small = 0 < sum(count.number for count in own if count.number < FEWEST) < FEWEST
        for place, count in enumerate(own):
            withheld = count.number in secret or (small and count.what == "Rows in the file")
            number = hidden.count(None if withheld else count.number)
            rows.append(["" if place else heading, count.what, number])
    note = hidden.WHY if any(hidden.WORD in row for row in rows) else ""
    yield TextTable("files", "Rows read", ["Table", "Rows", "Count"], rows, note, words=2)
    if found.log.notes:
        yield Bullets(found.log.notes)
