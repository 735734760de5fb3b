"""Ask about a known test that seems to be written in two units.

One hospital or era may give creatinine in mg/dL, and another in µmol/L. The sign is a second peak
of three or more values, where another of the test's units would put them. It is looked for in all
the rows of each column in use, and again in the predictors as they will be modelled. Values
outside a column's `plausible` range are left aside, since the study makes them blank.

| Answer | Setting |
| --- | --- |
| Convert one group of values to the other's unit | `mixed_units = { above = ..., ... }` |
| The values are real as they are | `mixed_units = false` |
| Leave the column out, unless the study uses it for something else | `drop` |

A conversion is offered only if each value plainly has one of the units. Once converted, the values
must span less than the factor between the units, and none may be a usual value in the unit that it
is not given. The two groups must also lie a factor of 1.5 apart, and twice as far on a log scale as
at any other such boundary. Otherwise, correct the table.

Once one test's rows are told apart, every other known test is compared between those rows and the
rest. It is asked about too if its two medians differ by about the factor between two of its units,
and that factor is over 2. This finds tests such as bilirubin, whose two units make no second peak.

The conversion belongs to one table, so the model file does not keep it. `predict`, `validate` and
`match` ask the same question of a new table, and take the same setting in a mapping file.
"""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice, product

import numpy as np
import pandas as pd

from graftwise._types import Bools, Floats
from graftwise._words import plain
from graftwise.errors import Setting
from graftwise.intake.analytes import named_analyte, recognise, stated_unit
from graftwise.intake.codes import CONVENTIONAL, Codes, find_codes
from graftwise.intake.decisions import DROP, Decision, Kind, TableEvidence, column_setting
from graftwise.intake.reading import in_one_unit, in_use, sources
from graftwise.modelfile.mixed_units import (
    REAL,
    TOPIC,
    Mixture,
    ask,
    find_mixture,
    is_unit,
    setting,
)
from graftwise.questions import Answer, Question
from graftwise.settings.columns import ColumnSettings
from graftwise.settings.study import Settings
from graftwise.tables import ColumnRecord, Table

FEWEST_IN_STEP = 10  # values on each side, for their medians to be compared


def settle_units(
    table: Table, settings: Settings, questions: list[Question], names: Collection[str]
) -> Table:
    """Ask about these columns. Until the answer comes, each is converted as the first has it."""
    converted, unexplained = {}, []
    for name in names:
        own, record = settings.column(name), table.records[name]
        if not own.mixed_units and name not in settings.derived:
            if not (found := _mixture(table.frame[name], record, own)):
                unexplained.append(name)
            elif others := _other_answers(name, table, settings):
                rules = found.conversions(stated_unit(name, found.analyte, record, own))
                rules = [r for r in rules if not own.unit or is_unit(found.analyte, own.unit, r.to)]
                questions.append(found.question(name, rules, others))
                own = own.model_copy(update={"mixed_units": rules[0]}) if rules else own
                table = in_one_unit(table, name, own)
        if own.mixed_units and (written := table.records[name].unconverted) is not None:
            covered = own.mixed_units.covers(written)
            converted[f'"{name}" is {own.mixed_units.side}'] = covered, ~covered & (written > 0)
    for name in unexplained:
        asked = (
            _in_step(name, lead, groups, table, settings) for lead, groups in converted.items()
        )
        questions += islice(filter(None, asked), 1)
    return table


def conversions(table: Table, settings: Settings) -> Iterator[Decision]:
    """Those that the study sets."""
    for name, own in settings.columns.items():
        written = table.records[name].unconverted if name in table.records else None
        if (rule := own.mixed_units) and written is not None:
            count = rule.covers(written[table.frame[name].notna()]).sum()
            seen = TableEvidence(rule.to, (rule.unit, rule.side), int(count))
            yield Decision(Kind.CONVERTED, name, seen, setting(name, False))


def _in_step(
    name: str, lead: str, groups: tuple[Bools, Bools], table: Table, settings: Settings
) -> Question | None:
    """For a test with no second peak, whose unit seems to change where another's does."""
    own, column = settings.column(name), table.frame[name]
    if column.dtype.kind != "f" or _is_vouched_for(own):
        return None
    analyte = named_analyte(name, table.records[name], own)
    sides = [column[rows & (column > 0)].to_numpy() for rows in groups]
    if not analyte or min(map(len, sides)) < FEWEST_IN_STEP:
        return None
    middles = [float(np.median(side)) for side in sides]
    rare = analyte.entry.get("rare", ())
    likely = ([unit for unit in analyte.likely_units(side) if unit not in rare] for side in sides)
    for theirs, ours in product(*likely):
        step = math.log(analyte.factor(ours, theirs))
        fits = abs(math.log(middles[0] / middles[1]) - step) < abs(step) / 3
        if fits and abs(step) > math.log(2) and (more := _other_answers(name, table, settings)):
            first, rest = (plain(float(f"{middle:.3g}")) for middle in middles)
            seen = (
                f"In the rows where {lead}, the median is {first}, which "
                f"looks like {theirs}. In the others it is {rest}, which looks like {ours}."
            )
            return ask(name, seen, [], more)
    return None


def still_mixed(
    predictors: dict[str, pd.Series], table: Table, settings: Settings, asked: list[Question]
) -> Iterator[Question]:
    """About what only the predictors show, as when a formula joins two hospitals' columns."""
    settled = {own.column for own in asked if own.topic == TOPIC}
    settled |= {name for name, own in settings.columns.items() if _is_vouched_for(own)}
    for name, column in predictors.items():
        own = settings.column(name)
        if found := _mixture(column, table.records[name], own):
            inputs = sources([name], table, settings)
            if settled.isdisjoint({*inputs, *filter(None, map(settings.data.source_of, inputs))}):
                yield found.question(name, [], [_real(name, own), _leaving_out(name)])


def written_codes(record: ColumnRecord, real: Collection[float]) -> Codes:
    """The codes for "missing" in a converted column, since 999 is no longer 999 there."""
    values = record.unconverted
    if values is None:
        return Codes()
    judged = ~np.isnan(values) & ~np.isin(values, list(real)) & (values > 0)
    return find_codes(values[judged & ~record.span.wide if record.span else judged])


def _is_vouched_for(own: ColumnSettings) -> bool:
    return own.mixed_units is False or own.real_values == "all"


def _mixture(column: pd.Series, record: ColumnRecord, own: ColumnSettings) -> Mixture | None:
    name = str(column.name)
    if column.dtype.kind != "f" or _is_vouched_for(own):
        return None
    if not (analyte := named_analyte(name, record, own)):
        return None
    values: Floats = column.dropna().to_numpy()
    if own.plausible:  # the study has said that the rest are blank
        values = values[(values >= own.plausible[0]) & (values <= own.plausible[1])]
    # A pile of 99s is no second unit. But a 9 may be a true value, which a boundary must allow for.
    found = find_mixture(analyte, values[~np.isin(values, list(CONVENTIONAL))])
    if not found or not recognise(name, found.values, record, own):
        return None
    codes = find_codes(values)
    kept = (values > 0) & ~np.isin(values, [*codes.sure, *codes.doubtful])
    return replace(found, values=np.sort(values[kept]))


def _other_answers(name: str, table: Table, settings: Settings) -> list[Answer]:
    """Besides a conversion. There are none if the study makes no use of the column."""
    own, data = settings.column(name), settings.data
    none_offered = data.model_copy(update={"predictors": (), "drop": tuple(table.records)})
    # Dropping a column would not keep it out of a formula, a filter or the outcome.
    if name in in_use(table, settings.model_copy(update={"data": none_offered})):
        return [_real(name, own)]
    is_unused = name in data.drop or own.known_at_prediction is False
    return [] if is_unused else [_real(name, own), _leaving_out(name)]


def _real(name: str, own: ColumnSettings) -> Answer:
    if own.mixed_units:  # the conversion that the study has made must stay
        return Answer(REAL, (column_setting(name, "real_values", "all"),))
    return Answer(REAL, (setting(name, False),))


def _leaving_out(name: str) -> Answer:
    return Answer("Leave the column out", (Setting(DROP, [name]),))
