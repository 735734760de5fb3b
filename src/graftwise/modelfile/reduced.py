"""New patients' repeated rows as one row each, by the rule that `raw_rows` settled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from graftwise._types import Ints
from graftwise._words import counted
from graftwise.errors import InputError, Message, Setting
from graftwise.modelfile.check import Check
from graftwise.modelfile.columns import Column
from graftwise.modelfile.mapping import Mapping
from graftwise.modelfile.prediction import Prediction
from graftwise.modelfile.raw_rows import RawRows
from graftwise.repeats.one_row import one_row_each
from graftwise.repeats.order import in_order, row_times
from graftwise.repeats.timeline import timeline
from graftwise.tables import Table
from graftwise.tables.levels import identifier_keys


@dataclass(frozen=True)
class Reduced:
    """A row for each new patient, ready to be scored."""

    table: Table
    check: Check
    patient: str
    unscored: list[str]  # for each, why the model is not for them; or ""
    told: list[str]

    def explained(self, found: Prediction) -> Prediction:
        notes = [why or note for why, note in zip(self.unscored, found.risks["note"], strict=True)]
        risks, messages = found.risks.assign(note=notes), [*self.told, *found.messages]
        return replace(found, risks=risks, messages=messages, patient=self.patient)


def reduced(raw: RawRows, columns: Sequence[Column]) -> Reduced:
    assert raw.table and raw.mapping.data.patient
    rule, table, patient = raw.mapping.data, raw.within(raw.table), raw.mapping.data.patient
    patients = _patients(table, patient, bool(rule.fill_down))
    line = timeline(table, rule, patients, raw.visits)
    taken = {patient: line.heads}
    if rule.rows == "first":
        ranked = in_order(table.frame, row_times(table, rule.order), patients)
        first = ranked[np.diff(patients[ranked], prepend=-1) != 0]
        taken |= dict.fromkeys(raw.wanted, first)
    unplaced = (
        "the start is not recorded" if rule.days is not None else f"has no row of {rule.until}"
    )
    why = np.select(
        [line.gone, np.isnan(line.moment)], ["had left by the moment of use", unplaced], ""
    )
    line = replace(line, allowed=line.allowed & (why == "")[patients])
    wanted = {name: own for name, own in raw.wanted.items() if name not in taken}
    found = one_row_each(table, line, wanted, taken, strict=True)
    found = replace(found, records={name: found.records[name] for name in (patient, *raw.wanted)})
    told = [
        f"{len(patients):,} rows were reduced to one for each of {len(why):,} patients, by "
        f'"{rule.patient}". Moment of use: {rule.moment_of_use}.'
    ]
    if rule.fill_down:
        told.append(f'A blank in "{rule.patient}" was taken as the patient of the row above.')
    if untimed := int((np.isnan(line.at) & ~line.known).sum()):
        told.append(counted(untimed, "with no time were not used.", "row"))
    own = {name: raw.mapping.column(name) for name in raw.wanted}
    check = Check(columns, Mapping.model_construct(columns=own), list(found.records))
    return Reduced(found, check, patient, why.tolist(), told)


def _patients(table: Table, name: str, fill_down: bool) -> Ints:
    keys = identifier_keys(table.text(name))
    keys = keys.mask(keys == "")
    codes = pd.factorize(keys.ffill() if fill_down else keys)[0]
    if (codes < 0).any():
        row, setting = int(table.rows[codes.argmin()]), Setting(("data", "fill_down"), name)
        raise InputError(
            f'"{name}" says which rows are one patient, but row {row} leaves it blank.',
            Message(
                "Fill it in. If a blank means the patient of the row above, set ", setting, "."
            ),
            column=name,
            row=row,
            setting=setting,
        )
    return codes
