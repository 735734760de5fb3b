"""Which of an outcome column's values is the event: as the study says, as is plain, or asked.

Values such as "alive" and "dead" say which is the event. Of 0 and 1, or no and yes, the second is
taken. The check asks instead if the values are any others, such as 1 and 2, or if:

- the column's name or label speaks of the good end, as `graft_survival` and `CNSR` do;
- it does not speak of a bad end, and over three quarters of the rows have that value; or
- it does not, and those rows were followed for clearly longer than the others.

To answer, set `event`, `expression` or `grades` under `[outcome]`.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from graftwise._paths import data_file
from graftwise._types import Floats
from graftwise._words import toml_value
from graftwise.errors import FileWords, InputError, Message, Setting, listing
from graftwise.formulas.writing import quote_name
from graftwise.intake.decisions import EVENT, Decision, Kind, TableEvidence
from graftwise.intake.vocabulary import mentions
from graftwise.questions import Answer, Question
from graftwise.settings.outcome import OutcomeSettings
from graftwise.stats import influence
from graftwise.tables import ColumnRecord, level_key, match_level
from graftwise.tables.levels import as_text

WORDS = data_file("intake/outcome_words.toml")
MOST_VALUES = 10  # of a status; a column with more is a measurement or free text
MOST_HAVE_IT = 0.75  # an event that is commoner than this may be the good end
LATER = 3.0  # standard errors by which events must outlast the others to be in doubt


def find_event(
    column: pd.Series, record: ColumnRecord, own: OutcomeSettings, times: Floats | None, fewest: int
) -> tuple[Floats, Decision, Question | None]:
    """Each row's event, as 1, 0 or NaN. Where there is a question, the likeliest is taken."""
    name, values = str(column.name), column.astype(object).map(as_text, na_action="ignore")
    counts = values.value_counts().sort_index(key=lambda levels: _in_order(levels, column))
    levels = list(counts.index)
    if not 2 <= len(levels) <= MOST_VALUES:
        raise _unfit(name, levels)
    taken = _named(name, record.coded.among(levels) if record.coded else levels, own.event)
    doubt = ""
    if taken is None:
        taken, doubt = _likeliest(values, f"{name} {record.label or ''}", times)
    question = None
    if doubt and len(levels) > 2 and _is_graded(column) and not own.time:
        typed = str if column.dtype.kind == "f" else toml_value
        question = _where_to_cut(name, counts, taken, typed)
    elif doubt:
        first = sorted(levels, key=lambda level: level != taken)
        answers = tuple(Answer(_rows(v, counts), (Setting(EVENT, v),)) for v in first)
        text = f'Which value of "{name}" is the event?'
        question = Question("event", text, f"{doubt} {_for_now(taken)}", answers, name)
    # The decision goes into the report, so a value that few rows have is not named.
    named = tuple(value for value, rows in counts.items() if value != taken and rows >= fewest)
    evidence = TableEvidence(taken, named, count=len(levels) - 1 - len(named))
    # The further values of a status over time stand for censoring, or for a competing event.
    censors = len(levels) > 2 and own.time and not own.competing
    kind = Kind.EVENT_OR_CENSORED if censors else Kind.EVENT_VALUE
    decision = Decision(kind, name, evidence, Setting(EVENT, choices=tuple(levels)))
    return np.where(values.isna(), np.nan, values == taken), decision, question


def _for_now(taken: str) -> str:
    return f'Answer this first: for now, any other question takes "{taken}" as the event.'


def _is_graded(column: pd.Series) -> bool:
    return column.dtype.kind == "f" or bool(getattr(column.dtype, "ordered", False))


def _in_order(levels: pd.Index, column: pd.Series) -> pd.Index:
    if column.dtype.kind == "f":
        return levels.astype(float)
    if _is_graded(column):
        return pd.Index(column.cat.categories.map(as_text).get_indexer(levels))
    return levels


def _named(name: str, levels: Sequence[str], event: str | None) -> str | None:
    if event is None:
        return None
    if (taken := match_level(event, levels)) is None:
        mend = Message("Use ", Setting(EVENT, choices=tuple(levels)), ".")
        raise InputError(f'"{name}" has no value "{event}".', mend, column=name)
    return taken


def _likeliest(values: pd.Series, heading: str, times: Floats | None) -> tuple[str, str]:
    """The value that is most likely the event, and any reason to doubt it."""
    rarest_first = list(values.value_counts().sort_index().sort_values(kind="stable").index)
    adverse = [level for level in rarest_first if _is_adverse(level)]
    if len(rarest_first) > 2:
        doubt = "It has more than two, and the others would count as no event."
        return (adverse or rarest_first)[0], doubt
    spared = [level for level in rarest_first if _is_spared(level)]
    if len(adverse) == len(spared) == 1:
        return adverse[0], ""
    keys = {level_key(level): level for level in rarest_first}
    pair = next((pair for pair in WORDS["pairs"] if set(map(level_key, pair)) == set(keys)), None)
    if pair is None:
        return (adverse or rarest_first)[0], "Its values do not say."
    no, yes = (keys[level_key(word)] for word in pair)
    if _is_spared(heading):
        return no, f'By its name, "{yes}" may mean that the patient was spared.'
    if _is_adverse(heading):
        return yes, ""
    if (share := float((values.dropna() == yes).mean())) > MOST_HAVE_IT:
        return no, f'{share:.0%} of rows have "{yes}", which is many for an event.'
    if times is not None and _outlasts(values, yes, times):
        return no, f'Rows with "{yes}" were followed for longer, as the censored usually are.'
    return yes, ""


def _is_spared(text: str) -> bool:
    """Such as "alive", "infection free" and "no rejection", but not "non-survivor"."""
    if mentions(text, WORDS["spared"]):
        return not mentions(text, WORDS["negating"]) or mentions(text, WORDS["adverse"])
    return mentions(text, WORDS["adverse"]) and mentions(text.split("=")[0], WORDS["negating"])


def _is_adverse(text: str) -> bool:
    negated = mentions(text, WORDS["spared"]) and mentions(text, WORDS["negating"])
    return (negated or mentions(text, WORDS["adverse"])) and not _is_spared(text)


def _outlasts(values: pd.Series, level: str, times: Floats) -> bool:
    known = values.notna().to_numpy() & ~np.isnan(times)
    has = (values == level).to_numpy(float)[known]
    if not 0 < has.sum() < len(has):
        return False
    later = influence.auc(has, times[known], np.ones(len(has))).value
    error = np.sqrt((len(has) + 1) / (12 * has.sum() * (len(has) - has.sum())))
    return bool(later - 0.5 > LATER * error)


def _rows(level: str, counts: pd.Series) -> str:
    return f'"{level}" ({counts[level]:,} rows)'


def _where_to_cut(
    name: str, counts: pd.Series, taken: str, typed: Callable[[str], str]
) -> Question:
    """A grade can be cut at any step, from either end. `typed` writes a value in a formula."""
    levels, quoted = list(counts.index), quote_name(name)

    def answer(words: str, condition: str, among: list[str]) -> Answer:
        setting = Setting(("outcome", "expression"), f"{quoted} {condition}")
        return Answer(f"{words} ({counts[among].sum():,} rows)", (setting,))

    answers = [
        answer(f"{level} or more", f">= {typed(level)}", levels[place:])
        for place, level in enumerate(levels[1:], 1)
    ]
    answers += [
        answer(f"{level} or less", f"<= {typed(level)}", levels[:place])
        for place, level in enumerate(levels[:-1], 1)
    ]
    other = Message("set ", Setting(("outcome", "expression")))
    evidence = Message(
        f"It has {len(levels)} values. For any other set of them, ",
        FileWords(f"write the expression {quoted} in [...]", other),
        f". {_for_now(taken)}",
    )
    text = f'Which values of "{name}" are the event?'
    return Question("event", text, evidence, tuple(answers), name)


def _unfit(name: str, levels: list[str]) -> InputError:
    if not levels:
        cause, mend = "is blank in every row.", "Choose another column."
    elif len(levels) == 1:
        cause = (
            f'has only one value, "{levels[0]}". A score needs patients with and without the event.'
        )
        mend = "If a blank means no event, fill the blanks in."
    else:
        cause = f"has {len(levels)} values ({listing(levels, 5)}), and a score needs exactly two."
        expression = Setting(("outcome", "expression"))
        mend = Message("Choose a yes/no column, or define the event with ", expression, ".")
    setting = Setting(("outcome", "column"))
    return InputError(f'The outcome "{name}" {cause}', mend, column=name, setting=setting)
