"""From a run, donors and a waiting list to a table with a row for each donor and candidate.

| Column | Meaning |
| --- | --- |
| `decision` | Chosen, passed over, reserve, not shortlisted, unresolved or excluded. |
| `reason` | Why, in a sentence. |
| `rank`, `paper_rank` | The place on the shortlist, with and without the guard. |
| `usual_place` | The place among all the eligible, in the usual order. |
| `might_come_first` | Whether an unresolved candidate could be chosen with complete data. |
| `check` | A mismatch in size, and whatever could not be checked. |
| `survival`, `loss_index` | From 0 to 1. Empty where only `_low` to `_high` is known. |
| `prediction_note` | What is blank, doubtful or unfamiliar among the model's columns. |
| `meld`, `dri`, `bar`... | The published scores. `scores_note` explains a blank. |

With a model of benefit, `years_without_5y`, `years_with_5y` and `benefit_5y` take the place of
`survival` and `paper_rank`. They are given for each horizon, with `_low` and `_high`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from graftwise._types import Ints, Texts
from graftwise.errors import Message, listing
from graftwise.matching.benefit.model import BenefitModel
from graftwise.matching.evidence.stored import Evidence
from graftwise.matching.offer.benefit_inputs import number_columns
from graftwise.matching.offer.benefits import Benefits
from graftwise.matching.offer.eligibility import (
    Eligibility,
    Limit,
    eligibility,
    find_limits,
    limit_columns,
)
from graftwise.matching.offer.forecasts import DIGITS, Forecasts
from graftwise.matching.offer.model_inputs import InputSources, PairInputs
from graftwise.matching.offer.pairs import Pairs
from graftwise.matching.offer.reasons import offer_reasons
from graftwise.matching.policies.allocation import Offer, allocate
from graftwise.matching.policies.decisions import Criteria, Margins
from graftwise.matching.policies.ordering import POLICIES, sickest_first, unguarded
from graftwise.matching.policies.shortlist import Shortlist
from graftwise.matching.reading.candidates import Candidates, read_candidates, role_columns
from graftwise.matching.reading.people_file import Bounded, PeopleFile, joined, role_setting
from graftwise.matching.reading.published_scores import SCORE_LABELS, score_columns
from graftwise.matching.settings import MatchSettings, Roles
from graftwise.modelfile.mapping import Mapping as ColumnMapping
from graftwise.modelfile.model import Model
from graftwise.tables import ColumnOptions
from graftwise.tables.limits import RowLimit

Data: TypeAlias = Path | pd.DataFrame
MOST_DONORS, MOST_PAIRS = 200, 200_000
NAMED = 200  # the most columns in one sentence
_SIZES = {"matched": ""} | {s: f"size mismatch: the graft is {s}" for s in ("small", "large")}


class Donor(NamedTuple):
    name: str
    details: dict[str, str]  # the cells of the donor file that are not blank, as written
    unusable: str  # why nobody can be checked against this donor; or ""
    urgent_barred: list[str]  # the urgent who still need an organ, but cannot have this one


class GraftRun(NamedTuple):
    """A study's model of the graft, and what it has earned."""

    model: Model
    evidence: Evidence


@dataclass(frozen=True)
class Ranking:
    """All that an offer's page and table are made from. It holds patients' data."""

    run: GraftRun | BenefitModel
    settings: MatchSettings
    made: datetime  # in the local time zone
    donors: list[Donor]
    table: pd.DataFrame  # a row for each donor and candidate, each donor's choice first
    alarms: list[str]  # about those who should no longer be on the list, or may be urgent
    warnings: list[str]  # what a reader must know before acting on it
    notes: list[str]  # how the files were read


def rank(
    run: GraftRun | BenefitModel,
    donors: Data,
    waiting: Data,
    settings: MatchSettings,
    mapping: ColumnMapping,
) -> Ranking:
    pairs = Pairs(*people_files(donors, waiting, settings), settings.pair)
    source = InputSources(*run, pairs, mapping) if isinstance(run, GraftRun) else run
    limits = _read(pairs, source, settings)
    people = read_candidates(pairs.waiting, settings)
    allowed = eligibility(pairs, people.status, limits, settings.abo == "identical")
    scores = pairs.published(people.age, people.meld)
    forecasts: Forecasts | Benefits
    if isinstance(source, BenefitModel):
        forecasts = Benefits(source, pairs, people, settings, allowed.barred.ravel() == "")
        warnings, trust = [*people.warnings, *forecasts.warnings], (0.0, 0.0)
    else:
        assert isinstance(run, GraftRun)
        known = {name: values for name, (values, _) in scores.items()}
        inputs = PairInputs(source, known | {"meld": pairs.of_candidates(people.meld)})
        forecasts, trust = Forecasts(*run, inputs), run.evidence.trust
        acts = not settings.guard or (settings.policy == "guarded" and run.evidence.may_reorder)
        warnings = [*people.warnings, *_missing_inputs(source, inputs, acts)]
    if not pairs.waiting.role("id"):
        missing = "No identifier was found, so rows are named."
        warnings.append(Message(missing, " Name it with ", role_setting("id"), "."))
    if "size_match" not in scores:
        warnings.append("Size was not checked: give height_cm and weight_kg in both files.")
    margins = Margins(settings.survival_margin / 100, settings.loss_margin / 100)
    criteria = Criteria(margins, settings.interaction_margin, settings.agreement, trust)

    def describe(donor: int, candidates: Ints) -> Shortlist:
        rows = donor * len(pairs.waiting) + candidates
        return forecasts.shortlist(rows, people.queue.urgent[candidates], criteria)

    barred, unknown = allowed.barred != "", allowed.unknown != ""
    policy = POLICIES.get(settings.policy, sickest_first)  # the others differ in their score
    offers = allocate(people.queue, barred, unknown, describe, policy, settings.shortlist)
    table = _table(pairs, people, allowed, forecasts, scores, offers)
    if (run.model if isinstance(run, GraftRun) else run).simulated:
        table["model"] = "simulated"
    return Ranking(
        run=run,
        settings=settings,
        made=datetime.now().astimezone(),
        donors=list(_donors(pairs.donors, people, allowed, offers)),
        table=table,
        alarms=people.status.alarms,
        warnings=[*_unused(pairs.waiting), *_unused(pairs.donors), *warnings],
        notes=_notes(pairs, limits),
    )


def _missing_inputs(sources: InputSources, inputs: PairInputs, acts: bool) -> list[str]:
    """Warn of columns that the files lack; or refuse, if the model `acts` on the order."""
    lacking = {column.name: column for column in inputs.lacking(*inputs.needed)}
    errors = [sources.error_for(column) for column in lacking.values()]
    if errors and acts:
        raise errors[0].replace(others=errors[1:12])
    if errors:
        return [f"The predictions are incomplete. {' '.join(map(str, errors[:3]))}"]
    if acts and (unseen := sorted({column.name for column in inputs.lacking(*sources.columns)})):
        return [
            f"Some refits also use {listing(unseen)}, which the files lack. They count against "
            "passing anyone over, unless their gap holds whatever those values are."
        ]
    return []


def _donors(
    file: PeopleFile, people: Candidates, allowed: Eligibility, offers: list[Offer]
) -> Iterator[Donor]:
    usual, in_need = people.queue.order(), people.queue.urgent & ~people.status.gone
    for row, offer in enumerate(offers):
        details = {name: cell for name in file.names if (cell := file.cells(name)[row])}
        barred = usual[(in_need & (allowed.barred[row] != ""))[usual]]
        yield Donor(file.people[row], details, allowed.unusable[row], people.names[barred].tolist())
        in_need[offer.ranked[:1]] = False


def _unused(file: PeopleFile) -> list[str]:
    """A reader would take it that a column such as unacceptable antigens had been obeyed."""
    if not (names := [name for name in file.names if name not in file.used]):
        return []
    return [
        f"The ranking did not use these columns of {file.title}: {listing(names, NAMED)}. "
        "Check yourself any that could rule a match out."
    ]


def people_files(
    donors: Data, waiting: Data, settings: MatchSettings
) -> tuple[PeopleFile, PeopleFile]:
    """The two files as text, within the limits of an offer."""
    stated = f"An offer takes up to {MOST_DONORS} donors and {MOST_PAIRS:,} pairs."
    limit = RowLimit(MOST_DONORS, f"{stated} Check that the two files are not swapped.")
    offered = PeopleFile(donors, True, settings, limit)
    mend = f"{stated} List only those who are waiting now, or offer fewer donors at once."
    limit = RowLimit(MOST_PAIRS // max(len(offered), 1), mend)
    return offered, PeopleFile(waiting, False, settings, limit)


def _read(pairs: Pairs, model: InputSources | BenefitModel, settings: MatchSettings) -> list[Limit]:
    """Only what is used is typed, so that no other column can stop an offer."""
    limits = find_limits(pairs, settings.limits)
    inputs = [source for own in pairs.formulas.values() for _, source in pairs.inputs(own)]
    for file in (pairs.donors, pairs.waiting):
        columns = {source.name: ColumnOptions() for source in inputs if source.file is file}
        columns |= dict(score_columns(file)) | dict(limit_columns(limits, file))
        if not file.of_donors:
            columns |= dict(role_columns(file))
        own = model.typed(file) if isinstance(model, InputSources) else number_columns(model, file)
        file.read(columns | dict(own))
    return limits


def _read_for(file: PeopleFile, role: str) -> list[str]:
    return [name for name in file.roles(role) if name in file.used]


def _notes(pairs: Pairs, limits: list[Limit]) -> list[str]:
    notes = []
    for file in (pairs.donors, pairs.waiting):
        roles = [role for role in Roles.model_fields if role.startswith("donor") == file.of_donors]
        found = [f"{role} = {listing(own)}" for role in roles if (own := _read_for(file, role))]
        notes.append(f"Roles in {file.title}: {'; '.join(found)}.")
        table = file.table
        notes += [f"In {file.title}: {note}" for note in (*table.notes, *table.console_notes)]
    columns = listing((limit.column for limit in limits), 30)
    return [*notes, f"Limits on donors: {columns or 'none were found'}."]


def _table(
    pairs: Pairs,
    people: Candidates,
    allowed: Eligibility,
    forecasts: Forecasts | Benefits,
    scores: Mapping[str, tuple[Bounded, Texts]],
    offers: list[Offer],
) -> pd.DataFrame:
    d, c, queue = pairs.rows(pairs.donors), pairs.rows(pairs.waiting), people.queue
    rank = _places([offer.ranked for offer in offers], len(people.names))
    paper = _places([o.eligible[unguarded(o.shortlist).ranked] for o in offers], len(people.names))
    place = _places([offer.eligible for offer in offers], len(people.names))
    decision, reason = offer_reasons(offers, pairs.donors.people, people, allowed)
    contends = np.concatenate([offer.contends for offer in offers])
    asked = (decision == "unresolved") & (allowed.unusable[d] == "")
    check = joined(allowed.flags, people.flags[c])
    if "size_match" in scores:
        sizes = scores["size_match"][0].values.map(_SIZES).fillna("size could not be checked")
        check = joined(sizes.to_numpy(object), check)
    columns = {
        "donor": np.array(pairs.donors.people, object)[d],
        "candidate": people.names[c],
        "row": pairs.waiting.table.rows[c],
        "decision": decision,
        "rank": pd.arrays.IntegerArray(rank, rank == 0),
        "paper_rank": pd.arrays.IntegerArray(paper, paper == 0),
        "usual_place": pd.arrays.IntegerArray(place, place == 0),
        "reason": reason,
        "might_come_first": np.where(asked, np.where(contends, "yes", "no"), ""),
        "check": check,
        "urgent": np.where(queue.urgent[c], "yes", "no"),
        "donor_blood_group": pairs.donors.blood_groups[d],
        "blood_group": pairs.waiting.blood_groups[c],
        "abo": allowed.abo.ravel(),
        "allocation_score": queue.score[c],
        "score_from": np.where(np.isnan(queue.score), "", people.basis)[c],
        "waiting": queue.waiting[c],
    }
    if isinstance(forecasts, Benefits):
        del columns["paper_rank"]
        harm = np.where(forecasts.harms & (place > 0), " This liver is expected to harm them.", "")
        columns["reason"] = reason + harm
    columns |= forecasts.columns()
    columns |= {
        "prediction_note": forecasts.notes,
        "meld": np.where(people.meld[1] < people.meld[2], np.nan, people.meld[0])[c],
    }
    notes = np.full(pairs.size, "", object)
    for name, ((values, span), why) in scores.items():
        if span:
            values, why = values.mask(span.wide), np.where(span.wide, "an input is a bound", why)
        columns[name] = (values.round(DIGITS) if values.dtype.kind == "f" else values).to_numpy()
        notes = joined(notes, np.where(why != "", f"{SCORE_LABELS[name]}: " + why, ""))
    group = np.select([rank > 0, decision == "unresolved", place > 0], [0, 1, 2], 3)
    usual = np.argsort(queue.order())[c]
    table = pd.DataFrame(columns | {"scores_note": notes})
    return table.take(np.lexsort((usual, rank, group, d))).reset_index(drop=True)


def _places(orders: list[Ints], candidates: int) -> Ints:
    """Each pair's place in its donor's order, from 1; or 0 if it has none."""
    places = np.zeros((len(orders), candidates), np.int64)
    for own, order in zip(places, orders, strict=True):
        own[order] = np.arange(1, len(order) + 1)
    return places.ravel()
