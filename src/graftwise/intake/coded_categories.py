"""Whether a column of small whole numbers is an amount, or codes that have no order.

A column of up to 30 different whole numbers is an amount, unless its name or label speaks of kinds,
as `aetiology` and `donor_type` do. It is then a category with no order, and so is a column whose
name ends in `id`. The check asks if nothing shows the column to be a count or a grade, and the risk
clearly neither rises nor falls with it. To answer, set its `type` to `"category"` or `"number"`.
"""

# A heading may decide it. The outcome is consulted only to ask, so nothing that is validated has
# been chosen by it.

import numpy as np
import pandas as pd

from graftwise._paths import data_file
from graftwise._types import Floats, Ints
from graftwise._words import plain
from graftwise.errors import Setting, listing
from graftwise.intake.centre import CENTRE, is_centre_name
from graftwise.intake.decisions import Decision, Kind, column_setting
from graftwise.intake.identifiers import is_label
from graftwise.intake.impossible import possible_range
from graftwise.intake.rows import StudyRows
from graftwise.intake.vocabulary import mentions, words_of
from graftwise.questions import Answer, Question
from graftwise.tables import ColumnOptions, read_column

WORDS = data_file("intake/column_words.toml")["categories"]
MOST_CODES = 30
NEEDLESS = 0.04  # the most chance of a question about a table whose columns are all in order
NEEDLESS_IF_SCATTERED = 0.2  # for one column whose values are unlike any count or grade
LEAST_GAIN = 0.015  # of the outcome's deviance; with less, the answer changes little
MOST_ALIKE = 3  # columns that are asked about one by one


def with_categories(
    offered: pd.DataFrame,
    rows: StudyRows,
    y: Floats,
    patients: Ints | None,
    questions: list[Question],
) -> tuple[pd.DataFrame, list[Decision]]:
    """The columns, with codes made into categories. `y` is NaN where it is not known."""
    decided, open_columns = [], {}
    for name in map(str, offered):
        own, record = rows.settings.column(name), rows.table.records[name]
        if record.type != "number" or own.type:
            continue
        values = offered[name].to_numpy()
        distinct = pd.unique(values[~np.isnan(values)])
        label = own.label or record.label or ""
        stated = own.unit or record.unit or own.direction or own.cut_points or own.plausible
        few = 2 < len(distinct) <= MOST_CODES and not (distinct % 1).any() and distinct.max() < 1e9
        measured = stated or record.span or name in rows.settings.derived
        if is_label(name) or (few and (is_centre_name(name) or is_centre_name(label))):
            decided.append(name)
        elif (
            not few
            or measured
            or mentions(f"{name} {label}", WORDS["amounts"])
            or possible_range(name, values[~np.isnan(values)], record, own)
        ):
            continue
        elif any(_names_kinds(text) for text in (name, label)):
            decided.append(name)
        else:
            open_columns[name] = values
    share = 1 if patients is None else len(np.unique(patients)) / len(patients)
    level = NEEDLESS / max(len(open_columns), 1)
    found = {name: _disorder(values, y, share, level) for name, values in open_columns.items()}
    asked = {name: seen for name, seen in found.items() if seen}
    groups = [list(asked)] if len(asked) > MOST_ALIKE else [[name] for name in asked]
    questions += [_question(names, asked[names[0]], rows.settings.data.centre) for names in groups]
    offered = offered.copy(deep=False)
    for name in (*decided, *asked):
        offered[name] = read_column(offered[name], ColumnOptions(type="category"))[0]
    as_number = (column_setting(name, "type", "number") for name in decided)
    return offered, [Decision(Kind.CODES, own.path[1], setting=own) for own in as_number]


def _names_kinds(text: str) -> bool:
    if mentions(text, WORDS["moments"]):
        return False
    joined = "".join(words_of(text))  # blood_group
    return mentions(f"{text} {joined}", WORDS["kinds"]) or is_centre_name(text) is None


def _disorder(values: Floats, y: Floats, share: float, level: float) -> str | None:
    """The evidence, if a risk for each value fits far better than any that only rises or falls.

    `share` is the patients for each row, since one patient's rows are not new evidence.
    """
    from scipy.optimize import isotonic_regression
    from scipy.special import chdtrc, xlogy

    known = ~np.isnan(values) & ~np.isnan(y)
    codes, place, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
    if len(codes) < 3:
        return None
    events = np.bincount(place, y[known])
    rates = events / sizes

    def deviance(risks: Floats) -> float:
        risks = risks.clip(0, 1)
        return float(-2 * (xlogy(events, risks) + xlogy(sizes - events, 1 - risks)).sum())

    ordered = (isotonic_regression(rates, weights=sizes, increasing=up).x for up in (True, False))
    gain = min(map(deviance, ordered)) - deviance(rates)
    # Counts and grades run on, and doses are multiples of something. 12, 272 and 464 are neither.
    if np.gcd.reduce(np.diff(codes).astype(int)) == 1 and np.median(np.diff(codes)) > 5:
        level = NEEDLESS_IF_SCATTERED
    spare, flat = len(codes) - 2, deviance(np.full(len(codes), y[known].mean()))
    if chdtrc(spare, max(gain, 0) * share) > level or gain - spare < LEAST_GAIN * flat:
        return None
    common = np.sort(np.argsort(-sizes, kind="stable")[:8])
    return ", ".join(f"{rates[i]:.0%} at {plain(codes[i])}" for i in common)


def _question(names: list[str], rates: str, centre: str | None) -> Question:
    answers = tuple(
        Answer(label, tuple(column_setting(name, "type", kind) for name in names))
        for label, kind in (("Codes, with no order", "category"), ("A count or a grade", "number"))
    )
    text = f"Are the numbers in {listing(names, len(names))} codes for different things?"
    seen = f'The share with the event does not rise or fall with "{names[0]}": it is {rates}.'
    if len(names) > 1:
        seen += " The others are like it. If they differ, give each its own setting."
    elif not centre:
        answers += (Answer("Codes for hospitals", (Setting(CENTRE, names[0]),)),)
    return Question("codes", text, seen, answers, names[0])
