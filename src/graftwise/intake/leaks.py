"""Columns that are not known when the score would be used: left out, or asked about.

A column is left out as a leak if:

- one of its values, or any but the usual one, is found in about two dozen patients with the event
  and in nobody else, or the reverse;
- it is filled in only for patients with the event, or only for those without;
- alone it reaches an AUC of 0.99, or 0.95 by its blanks, by one value or by up to ten levels;
- it is the length of follow-up, because most patients without the event stop at its highest value,
  it repeats the study's follow-up time, or it has a name such as `survival_days`; or
- it is derived from such a column.

The check asks where an honest predictor could look the same:

- a value or a filled cell is nearly all on one side, or a blank is on one side alone;
- a number alone reaches an AUC of 0.95, and few other columns come close;
- a number runs from near zero and is much shorter with the event, or rises with the follow-up time;
- the name speaks of a stay, as `LOS` does; or
- the name speaks of a duration or of how things ended, and the column goes with the event.

Where a table has several leaks, one further question lists the columns with slighter signs, such as
a second measurement `glucose2`. It is not asked if the study lists its `predictors`. To answer, set
the column's `known_at_prediction`, or drop it.
"""

# This looks at the outcome outside the resamples. It can only take away a column that goes with the
# outcome far beyond chance, and never picks one, so it cannot flatter the validation.

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from graftwise._types import Floats, Ints
from graftwise.errors import Message, Setting, concerning, listing
from graftwise.formulas import numbers
from graftwise.intake import follow_up, giveaways
from graftwise.intake.decisions import DROP, Decision, Kind, TableEvidence, column_setting, keeping
from graftwise.intake.giveaways import Sign
from graftwise.intake.moments import moments_of
from graftwise.intake.reading import sources
from graftwise.intake.rows import StudyRows
from graftwise.intake.tally import FEW, Sides, Tally, departure
from graftwise.intake.vocabulary import mentions, words_of
from graftwise.outcomes.target import Target
from graftwise.questions import Answer, Question

SEVERAL = 3  # a table with so many leaks was not cut off at the moment of use
MOST_QUESTIONS = 3  # more columns than this share one question
NEARLY_EMPTY = 0.8  # of a row's cells


@dataclass
class Leaks:
    certain: dict[str, Decision] = field(default_factory=dict)
    doubted: list[str] = field(default_factory=list)  # the columns that `questions` are about
    questions: list[Question] = field(default_factory=list)


def find_leaks(
    columns: Mapping[str, pd.Series],
    tests: Collection[str],
    rows: StudyRows,
    target: Target,
    patients: Ints | None,
    others: Mapping[str, Target],
) -> Leaks:
    """Judge each column that the study does not vouch for. `tests` are known analytes.

    `others` are the outcome's further targets, by their names.
    """
    settings, times = rows.settings, _stated_times(rows, target)
    judged = [name for name in columns if not settings.column(name).known_at_prediction]
    if not judged:
        return Leaks()
    blank = np.column_stack([column.isna() for column in columns.values()])
    empty = (blank.mean(axis=1) >= NEARLY_EMPTY) & (len(columns) >= FEW)
    untimed = {name for name in judged if name in tests or _has_other_unit(name, rows)}

    def judge(event: np.ndarray) -> tuple[dict[str, Tally], dict[str, list[Sign]]]:
        sides, signs = Sides.of(event, patients), {name: list[Sign]() for name in judged}
        tallies = {name: Tally.of(column, sides) for name, column in columns.items()}
        strengths = np.array([tally.strength for tally in tallies.values()])
        for name in judged:
            tally, own = tallies[name], signs[name]
            own += giveaways.gives_away(tally)
            if name not in untimed:
                own += follow_up.cut_short(tally)
            unfilled = sides.count((columns[name].isna().to_numpy() & empty).astype(int), 2)[1]
            own += giveaways.one_sided_cells(tally, unfilled)
            own += giveaways.one_sided_values(tally)
            own += giveaways.stands_out(tally, strengths)
        return tallies, signs

    # The censored count as without the event. Leaving them out would give the latest patients
    # nothing but events. A cause of death shows best against the event at any time.
    tallies, signs = judge(target.y)
    if target.follow_up:
        for name, own in judge(target.follow_up.status == 1)[1].items():
            signs[name][:0] = own
    # An honest sign can all but settle the worst grade, or the first days, so these only ask.
    for label, other in others.items():
        where = f"for the event within {label}" if other.follow_up else f"with {label} as the event"
        for name, own in judge(other.y)[1].items():
            signs[name] += (Sign(f"{where}, {sign.why}", detail=sign.detail) for sign in own)
    found, asked = Leaks(), {}
    for name, own in signs.items():
        for time in times if tallies[name].is_measured else ():
            own[:0] = follow_up.goes_with(columns[name], time)
        heading = _heading(name, rows)
        own += follow_up.named_as_later(name, heading, tallies[name], name not in untimed)
        if certain := [sign for sign in own if sign.certain]:
            sign = min(certain, key=lambda sign: sign.kind is Kind.LEAK)
            count = sign.patients if sign.patients >= settings.suppress_below else 0
            evidence = TableEvidence(sign.why, count=count, auc=sign.auc)
            found.certain[name] = Decision(sign.kind, name, evidence, keeping(name))
        elif own:
            asked[name] = f"{own[0].why} ({own[0].detail})" if own[0].detail else own[0].why
    for name in settings.derived:
        tainted = sorted(_inputs(name, rows) & found.certain.keys())
        if tainted and name in signs and name not in found.certain:
            evidence = TableEvidence(f'it is derived from "{tainted[0]}", which is one')
            found.certain[name] = Decision(Kind.LEAK, name, evidence, keeping(name))
            asked.pop(name, None)
    inputs = {own for name in settings.derived for own in _inputs(name, rows)}
    found.doubted, found.questions = list(asked), list(_questions(asked, inputs))
    leaking = [*found.certain, *asked]
    # Fewer are enough where the run stops for a question anyway.
    if len(leaking) + bool(asked) >= SEVERAL and not settings.data.predictors:
        rest = {name: tallies[name] for name in judged if name not in leaking}
        if lesser := dict(_lesser_doubts(rest, leaking, columns, rows)):
            found.doubted += lesser
            found.questions.append(_about_the_rest(lesser, len(leaking), inputs))
    return found


def _inputs(derived: str, rows: StudyRows) -> set[str]:
    return sources([derived], rows.table, rows.settings) - {derived}


def _stated_times(rows: StudyRows, target: Target) -> list[Floats]:
    times = [target.follow_up.time] if target.follow_up else []
    if times and rows.settings.data.moment:
        times.append(times[0] + moments_of(rows))
    if own := rows.settings.follow_up:
        with concerning("follow_up"):
            times.append(rows.compute(numbers, own.time, "The follow-up time"))
    return times


def _heading(name: str, rows: StudyRows) -> str:
    own, record = rows.settings.column(name), rows.table.records[name]
    return " ".join(filter(None, [name, own.label or record.label, own.unit or record.unit]))


def _has_other_unit(name: str, rows: StudyRows) -> bool:
    unit = rows.settings.column(name).unit or rows.table.records[name].unit
    return follow_up.has_other_unit(_heading(name, rows), unit)


def _lesser_doubts(
    rest: Mapping[str, Tally],
    leaking: Collection[str],
    columns: Mapping[str, pd.Series],
    rows: StudyRows,
) -> Iterator[tuple[str, str]]:
    """Columns with a sign that would be too slight in a table without leaks, and that sign."""
    stems = {tuple(words_of(name)) for name in columns}
    coded = {name: _codes(columns[name]) for name in leaking if columns[name].nunique() <= 2 * FEW}
    for name, tally in rest.items():
        *stem, last = words_of(name) or [""]
        heading, own = _heading(name, rows), _codes(columns[name])
        lopsided = max(giveaways.times_as_common(tally.filled, tally.total, s) for s in (0, 1))
        if last.isdigit() and int(last) > 1 and tuple(stem) in stems:
            yield name, "named as a repeat of another column"
        elif mentions(heading, follow_up.WORDS["later"]) and not mentions(
            heading, follow_up.WORDS["earlier"]
        ):
            yield name, "named as something that comes later"
        elif lopsided >= 1.75 and departure(tally.filled, tally.total) >= 4:
            yield name, "filled in far more often for one outcome than for the other"
        elif parent := next((key for key, codes in coded.items() if _settles(codes, own)), None):
            yield name, f'fixed by the value of "{parent}"'


def _codes(column: pd.Series) -> Ints:
    return np.asarray(pd.factorize(column, use_na_sentinel=False)[0])


def _settles(first: Ints, second: Ints) -> bool:
    """Whether rows that agree in the first column always agree in the second."""
    implied = np.zeros(first.max() + 1, second.dtype)
    implied[first] = second
    return bool((implied[first] == second).all())


def _questions(doubts: Mapping[str, str], inputs: set[str]) -> Iterator[Question]:
    """One for each column, or one for them all if they are many."""
    if len(doubts) > MOST_QUESTIONS:
        text = f"Are these {len(doubts)} columns known when the score would be used?"
        lines = "".join(f'\n    "{name}": {why}.' for name, why in doubts.items())
        evidence = f"Any that is not would make the score look better than it is.{lines}"
        answers = (*_answers(list(doubts), inputs), _some_of(doubts, inputs))
        yield Question("leak", text, evidence, answers)
    else:
        yield from (_about_one(name, why, inputs) for name, why in doubts.items())


def _about_one(name: str, why: str, inputs: set[str]) -> Question:
    text = f'Is "{name}" known when the score would be used?'
    evidence = f"{why[0].upper()}{why[1:]}. If it is known only later, it flatters the score."
    return Question("leak", text, evidence, _answers([name], inputs), name)


def _some_of(doubts: Mapping[str, str], inputs: set[str]) -> Answer:
    label = Message("Some are: give each of those ", keeping("NAME"), ", and drop the others")
    each = (_about_one(name, why, inputs) for name, why in doubts.items())
    return Answer(label, questions=tuple(each))


def _about_the_rest(doubts: Mapping[str, str], leaks: int, inputs: set[str]) -> Question:
    alike: dict[str, list[str]] = {}
    for name, why in doubts.items():
        alike.setdefault(why, []).append(name)
    lines = "".join(f"\n    {listing(names, len(names))}: {why}." for why, names in alike.items())
    evidence = (
        f"Besides the {leaks} columns that seem to be recorded later, there may be others, which "
        f"the values cannot show. These are the likeliest:{lines}"
    )
    chosen = Setting(("data", "predictors"), placeholder="[...]")
    listed = Answer(Message("Safest of all, list just the columns that are known: ", chosen))
    text = "Is the rest of the table known when the score would be used?"
    answers = [*_answers(list(doubts), inputs)]
    if len(doubts) > 1:
        answers.append(_some_of({name: f"it is {why}" for name, why in doubts.items()}, inputs))
    return Question("later columns", text, evidence, (*answers, listed))


def _answers(names: list[str], inputs: set[str]) -> tuple[Answer, Answer]:
    """To drop one of the `inputs` of derived columns would leave those in, so it is ruled out."""
    one, dropped = len(names) == 1, [name for name in names if name not in inputs]
    out = [Setting(DROP, dropped)] if dropped else []
    out += (column_setting(name, "known_at_prediction", False) for name in names if name in inputs)
    return (
        Answer(f"No, leave {'it' if one else 'these'} out", tuple(out)),
        Answer(f"Yes, use {'it' if one else 'them all'}", tuple(map(keeping, names))),
    )
