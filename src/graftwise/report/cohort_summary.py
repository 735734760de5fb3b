"""The page that says how a study table was built. It holds counts, and no cell of any file."""

from collections.abc import Iterator
from itertools import groupby

from graftwise._version import __version__
from graftwise.cohort import Extract
from graftwise.cohort.ledger import Count
from graftwise.prepare.variables import RARE
from graftwise.report import pages, phrases
from graftwise.report.document import Block, Points, Section, Table, Text

_KINDS = {
    "bacteremia": "Bacteraemia",
    "candidemia": "Candidaemia",
    "mixed": "Mixed",
    "fungemia": "Other fungi",
}
_ROWS = {"episodes": "episode", "draws": "draw", "index": "index event"}
_OUTCOMES = {"episodes": "kind", "draws": "result", "index": "status"}
_STEPS = ("blood", "verdicts", "rows")


def headline(found: Extract) -> str:
    settings, number = found.settings, found.ledger.number
    rows = phrases.count(len(found.table), _ROWS[settings.unit])
    patients = phrases.count(found.table["patient"].nunique(), "patient")
    cultures = phrases.count(number("blood", "Blood cultures"), "blood culture")
    return (
        f"{'Simulated data: ' * settings.simulated}{rows} in {patients}, from {cultures} "
        f"({number('blood', 'Positive'):,} positive), by {settings.rules.title}."
    )


def summary_page(found: Extract) -> str:
    sections = [
        Section("organisms", "What grew", list(_organisms(found))),
        Section("columns", "The columns", list(_columns(found))),
        Section("rules", "The rules", [Points(list(_rules(found)))]),
        Section("files", "What became of each file's rows", list(_files(found))),
    ]
    return pages.fill(
        "cohort_summary.html",
        (),
        title=found.settings.title or "From the exports to the study table",
        simulated=found.settings.simulated,
        headline=headline(found),
        warnings=found.ledger.warnings,
        flow=list(_flow(found)),
        sections=[
            (section, [(type(block).__name__, [block]) for block in section.blocks])
            for section in sections
            if section.blocks
        ],
        version=__version__,
    )


def _flow(found: Extract) -> Iterator[tuple[str, int, list[tuple[str, int]]]]:
    """Each step's title, its total, and the parts of that total."""
    steps = {s: [c[1:] for c in found.ledger.counts if c.table == s] for s in _STEPS}
    yield "Blood cultures", steps["blood"][0][1], steps["blood"][1:]
    yield "Organisms isolated", len(found.audit), steps["verdicts"]
    if found.settings.unit != "episodes" or len(steps["rows"]) > 2:
        yield *steps["rows"][0], steps["rows"][1:]
    outcomes = found.table[_OUTCOMES[found.settings.unit]].fillna("follow-up unknown")
    counts = outcomes.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    parts = [(_KINDS.get(name, name.capitalize()), count) for name, count in counts.items()]
    yield "Rows in the table", len(found.table), parts


def _organisms(found: Extract) -> Iterator[Block]:
    table = found.pathogens
    common = table["patients"] >= RARE
    rows = [[name, f"{count:,}"] for name, count, _ in table[common].itertuples(index=False)]
    if not common.all():
        pooled = phrases.count(int((~common).sum()), "organism")
        rows.append(
            [f"{pooled} in under {RARE} patients each", f"{table.episodes[~common].sum():,}"]
        )
    if rows:
        what = "First infections" if found.settings.unit == "index" else "Episodes"
        note = "One with several organisms counts under each."
        yield Table("pathogens", "Causative organisms", ["Organism", what], rows, note)


def _columns(found: Extract) -> Iterator[Block]:
    if not found.features or not len(found.table):
        return
    yield Text(
        "Each value is from before its row's origin. A result reported after the origin is not "
        "used. A site that was not cultured is blank, and not negative."
    )
    filled = {f.name: found.table[f.name].notna().mean() for f in found.features}
    rows = [[f.label, f.unit or "", phrases.percent(filled[f.name])] for f in found.features]
    yield Table("columns", "How full they are", ["Column", "Unit", "Filled"], rows, words=2)
    if converted := [test for test in found.tests if test.converted]:
        rows = [[t.label, t.unit or "", f"{t.converted:,}", f"{t.results:,}"] for t in converted]
        header = ["Test", "Converted to", "Results", "Out of"]
        yield Table("units", "Results that came in another unit", header, rows, words=2)


def _rules(found: Extract) -> Iterator[str]:
    settings, rules = found.settings, found.settings.rules
    lists = {"nhsn": "the NHSN list", "pusan": "the Pusan list", "none": "your list"}
    edited = ", as you changed it," if rules.skin_add or rules.skin_remove else ""
    yield (
        f"One culture is enough, except that an organism on {lists[rules.skin]} of skin organisms"
        f"{edited} needs a second culture {rules.skin_window}."
    )
    if settings.unit == "index" or rules.repeat_days is None:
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
    origin = "index event" if settings.unit == "index" else "culture"
    yield f'The origin is the {origin}. Cultures are timed by "{settings.cultures.time}".'
    if settings.labs:
        window = settings.features
        anchor = f"the {window.around}" if window.around else "the origin"
        yield f"Laboratory results are from the {window.days:g} days up to {anchor}, unless named."
    untimed = [
        name
        for name, own in (("cultures", settings.cultures), ("laboratory results", settings.labs))
        if own and not own.reported
    ]
    if untimed:
        yield f"With no report times, {phrases.series(untimed)} count as known once collected."


def _files(found: Extract) -> Iterator[Block]:
    def heading(count: Count) -> str:
        return count.table

    counts = sorted((c for c in found.ledger.counts if c.table not in _STEPS), key=heading)
    rows = [
        [name if place == 0 else "", count.what, f"{count.number:,}"]
        for name, own in groupby(counts, heading)
        for place, count in enumerate(own)
    ]
    yield Table("files", "Rows read", ["Table", "Rows", "Count"], rows, words=2)
    if found.ledger.notes:
        yield Points(found.ledger.notes)
