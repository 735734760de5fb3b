"""Whether a validation's patients are ones that the model learned from, and how that is known.

They are called new only if that was shown for every cohort that it learned from, or if the user
says so. What is found in the table outweighs what anybody says.
"""

from dataclasses import dataclass, replace
from enum import Enum

import numpy as np

from graftwise._types import Bools
from graftwise.errors import FileWords, Message, Setting
from graftwise.modelfile.development import CaseMix, Fingerprint, Overlap
from graftwise.modelfile.model import Model
from graftwise.modelfile.own_rows import CohortRows
from graftwise.study.external.cohort import ExternalTable
from graftwise.study.external.linkage import link
from graftwise.study.fingerprints import locate, of_table

NEW = Setting(("new_patients",), True, words="new_patients = true at the top of a mapping file")
_APPARENT = "This is not an external validation: the model {}, so these figures flatter it."


class Doubt(Enum):
    """Why a cohort could be neither found nor ruled out. The gravest comes first."""

    SAME_TABLE = "It was built from part of this same table, and the two parts may overlap."
    ALIKE = "Their values could not be told from those of its own patients."
    TYPED = "It was typed in, with no record of the patients that it was built on."
    FILE_ALONE = "Its file alone cannot show that, since it holds nothing of any one patient."


@dataclass(frozen=True)
class Standing:
    """`grounds` says it in a sentence or two. `warnings` add what the user can do."""

    overlap: Overlap
    grounds: str
    warnings: tuple[str, ...] = ()
    same_file: bool = False
    own: Bools | None = None  # of the sample's rows, those that were recognised


def judge(model: Model, table: ExternalTable, mix: CaseMix, stated: bool | None) -> Standing:
    """`stated` is the user's word on whether the patients are new."""
    origin, whole = model.origin, of_table(table.everyone, model.columns)
    kept = {own.fingerprint.key: own for own in model.own_rows.read()}
    cohorts = origin.fingerprints()
    if stated:  # two centres can give out the same identifiers, so only the values then count
        table = replace(table, patients=np.arange(len(table.patients)))
    same_file = bool(whole) and whole in [own.table for own in cohorts]
    own, doubts = np.zeros(len(table.risk), bool), set() if cohorts else {Doubt.TYPED}
    for known in cohorts:
        found = _search(known, kept.get(known.key), table)
        if isinstance(found, Doubt) and whole and whole == known.table:
            parted = known.filtered and table.cohort.rows.settings.filters
            if not parted or _same_mix(origin.case_mix, mix):
                return _theirs("has already learned from this very table", same_file)
            found = Doubt.SAME_TABLE
        if isinstance(found, Doubt):
            doubts.add(found)
        else:
            own |= found
    if own.any():
        return _recognised(own, table, same_file)
    if stated is False or (stated is None and origin.developed_on == "our patients"):
        return _theirs("is stated to have learned from these patients", same_file)
    if not doubts:
        grounds = "These patients were compared with those that it learned from, and none was found"
        return Standing("none", f"{grounds} among them.", same_file=same_file)
    if stated or (origin.developed_on == "other patients" and doubts == {Doubt.TYPED}):
        grounds = "It is stated that the model did not learn from any of these patients."
        return Standing("none", grounds, same_file=same_file)
    return _unknown(next(doubt for doubt in Doubt if doubt in doubts), same_file)


def _search(known: Fingerprint, rows: CohortRows | None, table: ExternalTable) -> Bools | Doubt:
    """The sample's rows whose patient is in that cohort, by this row or by another of theirs."""
    patients = table.patients[table.cohort.positions]
    located = locate(known, table.everyone)
    settled = located is not None
    found = np.zeros(len(table.patients), bool) if located is None else located
    if rows:
        related = np.isin(table.patients, patients)
        linked = link(rows, table.everyone[related])
        found[related] |= linked.own
        settled |= linked.conclusive
    own = np.isin(patients, table.patients[found])
    if settled or own.any():
        return own
    return Doubt.ALIKE if rows else Doubt.FILE_ALONE if known.table or known.rows else Doubt.TYPED


def _same_mix(there: CaseMix | None, here: CaseMix) -> bool:
    if (
        not there
        or there.rows != here.rows
        or (there.main == here.main and there.events != here.events)
    ):
        return False
    return all(here.columns.get(name, own) == own for name, own in there.columns.items())


def _recognised(own: Bools, table: ExternalTable, same_file: bool) -> Standing:
    disclosure = table.cohort.sample.disclosure
    if own.all():
        return _theirs("has already learned from these very patients", same_file)
    if disclosure.count(own) is None:
        many = "a few" if own.mean() < 0.5 else "nearly all"
    else:
        many = f"at least {disclosure.size(own):,}"
    grounds = _APPARENT.format(f"has already learned from {many} of these patients")
    mend = (
        "Leave out its own patients, and run it again: private/own-patients.csv lists the rows "
        "that were recognised."
    )
    return Standing("some", grounds, (grounds, mend), same_file, own)


def _theirs(cause: str, same_file: bool) -> Standing:
    grounds = _APPARENT.format(cause)
    return Standing("some", grounds, (grounds,), same_file)


def _unknown(doubt: Doubt, same_file: bool) -> Standing:
    grounds = "These figures are fair only if the model learned from none of these patients. "
    grounds += doubt.value
    mend = Message(" If you know that they are all new to it, say so with ", NEW, ".")
    if doubt is Doubt.TYPED:
        mend = Message(
            mend, FileWords(' If it came from a run of yours, add derived_from = "FOLDER" to it.')
        )
    elif doubt is not Doubt.ALIKE:
        mend = Message(mend, " A run folder that has its private/ can be checked row by row.")
    return Standing("unknown", grounds, (Message(grounds, mend),), same_file)
