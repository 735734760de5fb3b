"""From a run, donors and a waiting list to a ranking for each donor."""

import json
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from graftwise.errors import InputError, listing
from graftwise.matching import Margins, Offer, Rules, allocate
from graftwise.matching.evidence.stored import Evidence
from graftwise.matching.offer.eligibility import Limit, eligibility, find_limits, limit_columns
from graftwise.matching.offer.forecasts import Forecasts
from graftwise.matching.offer.model_inputs import Wiring
from graftwise.matching.offer.pairs import Pairs
from graftwise.matching.offer.table import pair_table
from graftwise.matching.reading.candidates import Candidates, read_candidates, role_columns
from graftwise.matching.reading.people_file import Sheet
from graftwise.matching.reading.published_scores import score_columns
from graftwise.matching.reading.status_words import GONE
from graftwise.matching.settings import MatchSettings, Roles
from graftwise.modelfile.model import Model
from graftwise.tables import ColumnOptions
from graftwise.tables.limits import RowLimit

Data: TypeAlias = Path | pd.DataFrame
MOST_DONORS, MOST_PAIRS = 200, 200_000
NAMED = 200  # the most columns, or candidates who have left the list, in one sentence


class Donor(NamedTuple):
    details: dict[str, str]  # the cells of the donor file that are not blank, as written
    unusable: str  # why nobody can be checked against this donor; or ""


@dataclass(frozen=True)
class Ranking:
    """It holds patients' data."""

    model: Model
    evidence: Evidence
    settings: MatchSettings
    made: datetime  # in the local time zone
    donors: list[Donor]
    offers: list[Offer]
    table: pd.DataFrame  # a row for each donor and candidate, each donor's choice first
    alarms: list[str]  # about those who should no longer be on the list, or may be urgent
    warnings: list[str]  # what a reader must know before acting on it
    notes: list[str]  # how the files were read


def rank(
    model: Model, evidence: Evidence, donors: Data, waiting: Data, settings: MatchSettings
) -> Ranking:
    pairs, wiring, limits = _read(model, evidence, donors, waiting, settings)
    people = read_candidates(pairs.waiting, settings)
    allowed = eligibility(pairs, people.status, limits, settings.abo == "identical")
    scores = pairs.published(people.age, people.meld)
    known = {name: values for name, (values, _) in scores.items()}
    known["meld"] = pairs.of_candidates(people.meld)
    forecasts = Forecasts(model, evidence, wiring, known, settings.units)
    warnings, acts = list(people.warnings), any(evidence.trust) or not settings.guard
    if forecasts.mends and acts:
        raise InputError("\n".join(forecasts.mends[:12]))
    if forecasts.mends:
        warnings.append(f"The predictions are incomplete. {' '.join(forecasts.mends[:3])}")
    elif forecasts.unseen and acts:
        warnings.append(
            f"Some refits also use {listing(forecasts.unseen)}, which the files lack. They count "
            "against passing anyone over, unless their gap holds whatever those values are."
        )
    if not pairs.waiting.role("id"):
        warnings.append("No identifier was found, so rows are named. Name it with --role id=COL.")
    if "size_match" not in scores:
        warnings.append("Size was not checked: give height_cm and weight_kg in both files.")
    n = len(pairs.waiting)
    offers = allocate(
        pairs.donors.people(),
        people.queue,
        allowed.barred.reshape(len(pairs.donors), n),
        allowed.unknown.reshape(len(pairs.donors), n),
        lambda donor, rows: forecasts.outlook(donor * n + rows),
        _rules(settings, evidence),
    )
    table = pair_table(pairs, people, allowed, forecasts, scores, offers)
    if model.simulated:
        table["model"] = "simulated"
    return Ranking(
        model=model,
        evidence=evidence,
        settings=settings,
        made=datetime.now().astimezone(),
        donors=list(map(Donor, _details(pairs.donors), allowed.unusable.tolist())),
        offers=offers,
        table=table,
        alarms=[*_departed(people, pairs.waiting), *people.status.alarms],
        warnings=[*_unused(pairs.waiting), *_unused(pairs.donors), *warnings],
        notes=_notes(pairs, limits),
    )


def _details(donors: Sheet) -> list[dict[str, str]]:
    cells = {name: donors.cells(name) for name in donors.names}
    return [{n: own[row] for n, own in cells.items() if own[row]} for row in range(len(donors))]


def _departed(people: Candidates, sheet: Sheet) -> list[str]:
    status, alarms = people.status, []
    for kind, words in GONE.items():
        if rows := (status.gone == kind).nonzero()[0].tolist():
            named = "; ".join(f"{people.queue.names[r]} ({status.record[r]})" for r in rows[:NAMED])
            more = f"; and {len(rows) - NAMED:,} more" if len(rows) > NAMED else ""
            alarms.append(
                f"Recorded as {words}, and so excluded: {named}{more}. Check this, and correct "
                "the waiting list." + (_to_keep(sheet) if kind == "transplanted" else "")
            )
    return alarms


def _to_keep(sheet: Sheet) -> str:
    mend = " To keep someone who is waiting for another transplant, clear that cell."
    if names := sheet.roles("transplanted"):
        mend += (
            " If it holds a date, you may instead give the date of their present listing in a "
            f'column "{sheet.role("listed") or "listing_date"}". If the whole column is of earlier '
            f"transplants, put ignore = {json.dumps(names, ensure_ascii=False)} at the top of the "
            "--settings file."
        )
    return mend


def _unused(sheet: Sheet) -> list[str]:
    """A reader would take it that a column such as unacceptable antigens had been obeyed."""
    if not (names := [name for name in sheet.names if name not in sheet.used]):
        return []
    return [
        f"The ranking did not use these columns of {sheet.title}: {listing(names, NAMED)}. "
        "Check yourself any that could rule a match out."
    ]


def _rules(settings: MatchSettings, evidence: Evidence) -> Rules:
    return Rules(
        shortlist=settings.shortlist,
        margins=Margins(settings.survival_margin / 100, settings.loss_margin / 100),
        interaction=settings.interaction_margin,
        agreement=settings.agreement,
        trust=evidence.trust,
        guard=settings.guard,
    )


def _read(
    model: Model, evidence: Evidence, donors: Data, waiting: Data, settings: MatchSettings
) -> tuple[Pairs, Wiring, list[Limit]]:
    """Only what is used is typed, so that no other column can stop an offer."""
    stated = f"An offer takes up to {MOST_DONORS} donors and {MOST_PAIRS:,} pairs."
    limit = RowLimit(MOST_DONORS, f"{stated} Check that the two files are not swapped.")
    offered = Sheet(donors, True, settings.donor_data or settings.data, settings.roles, limit)
    mend = f"{stated} List only those who are waiting now, or offer fewer donors at once."
    limit = RowLimit(MOST_PAIRS // max(len(offered), 1), mend)
    listed = Sheet(waiting, False, settings.data, settings.roles, limit, settings.ignore)
    pairs = Pairs(offered, listed, settings.pair)
    wiring, limits = Wiring(model, evidence, pairs), find_limits(pairs, settings.limits)
    inputs = [source for own in pairs.formulas.values() for _, source in pairs.inputs(own)]
    for sheet in (pairs.donors, pairs.waiting):
        columns = {source.name: ColumnOptions() for source in inputs if source.sheet is sheet}
        columns |= dict(score_columns(sheet)) | dict(limit_columns(limits, sheet))
        if not sheet.of_donors:
            columns |= dict(role_columns(sheet))
        sheet.read(columns | wiring.typed(sheet))
    return pairs, wiring, limits


def _read_for(sheet: Sheet, role: str) -> list[str]:
    return [name for name in sheet.roles(role) if name in sheet.used]


def _notes(pairs: Pairs, limits: list[Limit]) -> list[str]:
    notes = []
    for sheet in (pairs.donors, pairs.waiting):
        roles = [role for role in Roles.model_fields if role.startswith("donor") == sheet.of_donors]
        found = [f"{role} = {listing(own)}" for role in roles if (own := _read_for(sheet, role))]
        notes.append(f"Roles in {sheet.title}: {'; '.join(found)}.")
        table = sheet.table
        notes += [f"In {sheet.title}: {note}" for note in (*table.notes, *table.console_notes)]
    columns = listing((limit.column for limit in limits), 30)
    return [*notes, f"Limits on donors: {columns or 'none were found'}."]
