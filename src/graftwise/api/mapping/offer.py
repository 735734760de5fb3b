"""How a waiting list and a donor would be read for a model, before anyone is ranked."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from graftwise._words import name_key
from graftwise.api.mapping.columns import ColumnMatch, described, walk
from graftwise.clinical import analyte
from graftwise.errors import InputError
from graftwise.matching.benefit.model import BenefitModel
from graftwise.matching.evidence.donor_or_recipient import Side, pair_score
from graftwise.matching.evidence.stored import Evidence
from graftwise.matching.history.values import UNITS
from graftwise.matching.offer.eligibility import named_limits
from graftwise.matching.offer.model_inputs import ColumnFinder
from graftwise.matching.offer.pairs import Pairs, PersonColumn
from graftwise.matching.offer.ranking import people_files
from graftwise.matching.reading.people_file import PeopleFile
from graftwise.matching.settings import MatchSettings, Roles
from graftwise.modelfile.columns import Column, with_sources
from graftwise.modelfile.mapping import Mapping
from graftwise.modelfile.model import Model
from graftwise.tables import Table
from graftwise.tables.levels import YES_NO

BLOOD_GROUPS = ("O", "A", "B", "AB")
_LABELS = {"dcd": "Donation after circulatory death"}
_SIZE = {"donor_height_cm": ("Height", "cm"), "donor_weight_kg": ("Weight", "kg")}


@dataclass(frozen=True)
class OfferMatches:
    """What each of the two files gives. It quotes cells."""

    columns: dict[Side, list[ColumnMatch]]
    # For a variable of the pair: whether it is the donor file, and not the list, that gives it.
    from_donor: set[str]
    # The model's columns that are worked out if no file gives them, as MELD is from its inputs.
    computed: set[str]
    roles: dict[str, list[str]]  # for each role, the columns that would be read for it
    limits: dict[str, tuple[str, str]]  # the list's limits on donors: each one's kind and object
    # For a model of benefit: the units that its columns may be in, by their keys under [units].
    units: dict[str, list[str]] = field(default_factory=dict)


def knows_donors(model: Model, evidence: Evidence) -> bool:
    """Whether the donor makes any difference to the model's risks."""
    return any(evidence.sides.of(column) != "recipient" for column in model.columns)


def _used(model: Model, evidence: Evidence) -> list[Column]:
    loss = evidence.columns_of(evidence.loss) if evidence.loss else []
    return [*model.columns, *loss, *(evidence.columns if evidence.may_reorder else ())]


def match_offer(
    model: Model,
    evidence: Evidence,
    files: tuple[Path, Path],
    tables: tuple[Table, Table],
    settings: MatchSettings,
    mapping: Mapping,
) -> OfferMatches:
    """`files` are the donors' and the waiting list, and `tables` are the two as they are read."""
    pairs = Pairs(*people_files(*files, settings), settings.pair)
    finder, found = ColumnFinder(model, evidence, pairs, mapping), dict[str, PersonColumn]()

    def source(column: Column) -> str | None:
        if column.name in settings.pair:
            return settings.pair[column.name]
        with suppress(InputError):  # it is left open, and the offer itself says why
            if own := finder.in_file(column):
                found[column.name] = own
                return own.name
        return None

    matches = list(walk(_used(model, evidence), mapping, source))
    from_donor = {name for name, own in found.items() if own.file.of_donors}
    sides: dict[Side, list[ColumnMatch]] = {"donor": [], "recipient": [], "pair": []}
    for of_donors, table in zip((True, False), tables, strict=True):
        own = [
            match
            for match in matches
            if of_donors == (match.column.name in from_donor or _side(evidence, match) == "donor")
        ]
        for match in described(own, table):
            sides[_side(evidence, match)].append(match)
    names = (match.column.name for match in matches)
    computed = {n for n in names if pair_score(n) or name_key(n) in ("meld", "recipientmeld")}
    return OfferMatches(
        sides, from_donor, computed, _roles(pairs), _limits(pairs.waiting, settings)
    )


def match_benefit_offer(
    model: BenefitModel, files: tuple[Path, Path], settings: MatchSettings
) -> OfferMatches:
    """Its own columns are found by their names, so only the roles and units are to be chosen."""
    pairs = Pairs(*people_files(*files, settings), settings.pair)
    keys = {name: name for name in model.candidate_columns}
    keys |= {f"donor_{name}": name for name in model.donor_columns}
    units = {key: list(analyte(name).units) for key, name in keys.items() if name in UNITS}
    units = {key: own for key, own in units.items() if len(own) > 1 and keys[key] != "age"}
    sides: dict[Side, list[ColumnMatch]] = {"donor": [], "recipient": [], "pair": []}
    return OfferMatches(sides, set(), set(), _roles(pairs), _limits(pairs.waiting, settings), units)


def _roles(pairs: Pairs) -> dict[str, list[str]]:
    roles: dict[str, list[str]] = {role: [] for role in Roles.model_fields}
    for role in roles:
        with suppress(InputError):
            roles[role] = (pairs.donors if role.startswith("donor") else pairs.waiting).roles(role)
    return roles


def _side(evidence: Evidence, match: ColumnMatch) -> Side:
    return evidence.sides.of(match.column)


def _limits(waiting: PeopleFile, settings: MatchSettings) -> dict[str, tuple[str, str]]:
    """With those that are being ignored, so that each can be brought back."""
    with suppress(InputError):
        return named_limits(waiting, settings.limits.model_copy(update={"ignore": ()}))
    return {}


def donor_details(
    model: Model, evidence: Evidence, waitlist: Path, settings: MatchSettings, mapping: Mapping
) -> list[Column]:
    """What to ask about one donor, as the columns of a donor file.

    They are the blood group, all that the model needs and the list does not give, whatever a
    candidate on the list sets a limit on, and the body size.
    """
    nobody = pd.DataFrame({"donor_id": ["?"]})
    pairs = Pairs(*people_files(nobody, waitlist, settings), settings.pair)
    finder, sides = ColumnFinder(model, evidence, pairs, mapping), evidence.sides

    def listed(column: Column) -> str | None:
        with suppress(InputError):
            if sides.of(column) != "donor" and (own := finder.in_file(column)):
                return own.name if own.file is pairs.waiting else None
        return settings.pair.get(column.name)

    needed = [
        match.column
        for match in walk(_used(model, evidence), mapping, listed)
        if sides.of(match.column) != "recipient"
        and not (match.source or match.is_derived or pair_score(match.column.name))
    ]
    known = {_bare(name): own for name, own in with_sources(evidence.columns).items()}
    of_pairs = {name for name, own in known.items() if sides.of(own) == "pair"}
    return _details(needed, pairs, settings, of_pairs)


def benefit_donor_details(
    model: BenefitModel, waitlist: Path, settings: MatchSettings
) -> list[Column]:
    """As `donor_details`, for a model of benefit."""

    def column(name: str) -> Column:
        terms = (term for term in model.graft.terms if term.donor and term.column == name)
        levels = tuple(dict.fromkeys(term.level for term in terms if term.level))
        levels = YES_NO if name == "dcd" else levels
        return Column(
            name=f"donor_{name.removeprefix('donor_')}",
            label=_LABELS.get(name) or name.removeprefix("donor_").replace("_", " ").capitalize(),
            type="category" if levels else "number",
            levels=levels,
            unit=UNITS.get(name),
        )

    pairs = Pairs(*people_files(pd.DataFrame({"donor_id": ["?"]}), waitlist, settings), {})
    return _details([*map(column, model.donor_columns)], pairs, settings, set())


def _details(
    needed: list[Column], pairs: Pairs, settings: MatchSettings, of_pairs: set[str]
) -> list[Column]:
    asked = [
        Column(name="donor_id", label="Identifier", type="category"),
        Column(name="donor_blood_group", label="Blood group", type="category", levels=BLOOD_GROUPS),
        *needed,
    ]
    for kind, target in _limits(pairs.waiting, settings).values():
        if _bare(target) not in of_pairs:
            name = f"donor_{target.removeprefix('donor_')}"
            label = name.removeprefix("donor_").replace("_", " ").capitalize()
            levels = YES_NO if kind == "accepts" else ()
            kind_of = "category" if levels else "number"
            asked.append(Column(name=name, label=label, type=kind_of, levels=levels))
    asked += (Column(name=n, label=label, type="number", unit=u) for n, (label, u) in _SIZE.items())
    distinct: dict[str, Column] = {}
    for column in asked:
        distinct.setdefault(_bare(column.name), column)
    return list(distinct.values())


def _bare(name: str) -> str:
    """A donor file's `age` and `donor_age` are one column."""
    return name_key(name).removeprefix("donor")
