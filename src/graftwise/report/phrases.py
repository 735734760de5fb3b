"""Numbers as a report prints them. No risk shows as 0% or 100%, and nothing as NaN."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from graftwise._words import in_series, plain, risk_words
from graftwise.modelfile.columns import with_sources
from graftwise.modelfile.model import Model
from graftwise.modelfile.validated import Validated
from graftwise.stats.claims import CalibrationClaim, Status
from graftwise.stats.performance import StoredEstimate

if TYPE_CHECKING:  # it brings in every analysis, which a page of a model alone does not need
    from graftwise.study.results import Findings

UNDEFINED = "not defined"
DAGGER = "†"


def number(value: float | None, digits: int = 2) -> str:
    if value is None or not math.isfinite(value):
        return UNDEFINED
    return f"{round(value, digits) + 0.0:,.{digits}f}".replace("-", "−")


def signed(value: float | None, digits: int = 3) -> str:
    """A change, with its plus sign."""
    text = number(value, digits)
    return f"+{text}" if value and round(value, digits) > 0 else text


def significant(value: float | None, digits: int = 3) -> str:
    """For a quantity of any size, such as a laboratory value."""
    if not value or not math.isfinite(value):
        return number(value, 0)
    return number(value, max(digits - 1 - math.floor(math.log10(abs(value))), 0))


def percent(share: float | None, digits: int = 0) -> str:
    """An observed share. It can be 0% or 100%, but is never rounded to either."""
    if share is None:
        return UNDEFINED
    margin = round(min(share, 1 - share), 9)  # from the nearer end
    if 0 < margin < 0.0005 and digits < 2:
        return "< 0.1%" if share < 0.5 else "> 99.9%"
    if 0 < margin < 0.02 and not digits:  # a rare outcome's figures all lie here
        return f"{number(100 * share, 1).removesuffix('.0')}%"
    return f"{number(100 * share, digits)}%"


def risk(value: float) -> str:
    return risk_words(value)


def p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else number(p, 3)


def p_is(p: float | None) -> str:
    """``p = 0.012``, or ``p < 0.001``"""
    return f"p = {p_value(p)}".replace("= <", "<")


def limits(value: StoredEstimate, show: Callable[[float], str] = number) -> str:
    if value.low is None or value.high is None:
        return "no interval"
    return f"{show(value.low)} to {show(value.high)}"


def interval(value: StoredEstimate, show: Callable[[float], str] = number) -> str:
    """``0.71 (0.64 to 0.78)``"""
    if value.estimate is None:
        return UNDEFINED
    return f"{show(value.estimate)} ({limits(value, show)})"


def share(value: StoredEstimate) -> str:
    """``71% (64% to 78%)``"""
    return interval(value, percent)


def fine(value: float) -> str:
    return number(value, 3)


def exact(value: float) -> str:
    """With all its digits, as a limit or a cut-point needs."""
    return plain(value).replace("-", "−")


def or_dash(value: float | None, show: Callable[[float], str] = number) -> str:
    """A cell for a figure that need not exist."""
    return "–" if value is None else show(value)


def count(n: float, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def series(items: Iterable[str]) -> str:
    return in_series(list(items))


def some(items: Sequence[str], most: int = 12) -> str:
    """A `series` that ends in "and 3 more" when it would be long."""
    return series([*items[:most], f"{len(items) - most:,} more"] if len(items) > most else items)


def by_meaning(meanings: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """From pairs of a column's label and which result it is: the labels under each wording."""
    found: dict[str, list[str]] = {}
    for label, words in meanings:
        found.setdefault(words, []).append(label)
    return found


def meanings(model: Model) -> str:
    """Which result to take for each of a model's columns, such as the first since admission."""
    columns, said = with_sources(model.columns), model.origin.meanings
    found = by_meaning((c.bare_label(), said[name]) for name, c in columns.items() if name in said)
    return " ".join(f"{'; '.join(labels)}: {words}." for words, labels in found.items())


def capitalised(text: str) -> str:
    """With its first letter a capital, and the rest as it was."""
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    return text[:1].lower() + text[1:]


def with_unit(label: str, unit: str | None) -> str:
    return f"{label} ({unit})" if unit else label


def cohort(counts: "Findings | Validated", noun: str = "patient") -> str:
    """``110 patients, 13 with the event``, and the rows too where a patient can have several."""
    if counts.events is None:
        return count(counts.patients, noun) if counts.patients else count(counts.rows, "row")
    rows = f"{counts.rows:,} rows, {counts.events:,} with the event"
    if counts.patients is None:
        return rows
    patients = count(counts.patients, noun)
    if counts.patients == counts.rows:
        return f"{patients}, {counts.events:,} with the event"
    if counts.patients_with_event is None:
        return f"{patients} in {counts.rows:,} rows; {counts.events:,} rows with the event"
    return f"{patients}, {counts.patients_with_event:,} with the event; they have {rows}"


def calibration(found: CalibrationClaim, figures: bool = True) -> str:
    """Whether the risks can be believed, in the same words on every page."""
    slope, level, evidence = found.slope, found.in_the_large, []
    if slope.low is not None:
        evidence.append(f"calibration slope {number(slope.estimate)}, {limits(slope)}")
    if level.low is not None and not found.level_is_close:
        evidence.append(f"intercept {number(level.estimate)}, {limits(level)}")
    text = {
        Status.WORSE: f"Its risks were {' and '.join(found.faults)}",
        Status.EQUIVALENT: "Its risks were close to those observed",
        Status.UNSURE: "There are too few patients to tell whether its risks are right",
        Status.UNDEFINED: "Whether its risks are right could not be measured",
    }[found.status]
    return f"{text} ({'; '.join(evidence)})." if figures and evidence else f"{text}."


def measured(model: Model) -> str:
    """The heading of a model's figures: whose they are."""
    if not (own := model.performance):
        return "Not validated here"
    if own.overlap == "some":
        return "On its own patients, which flatters it"
    if own.overlap == "unknown":
        return "Fair only if these patients were new to it"
    if own.external:
        return "In external validation"
    return f"{'Updated, on' if model.parent else 'On'} held-out patients"


def fair_figures(model: Model) -> str:
    """What is known to be fair, where a model's latest figures are not, or it has none."""
    if not (fair := model.fair_figures) or fair is model.performance:
        return ""
    who = "The model that it came from" if model.figures_are_inherited else "Before these, it"
    return f"{who} had an AUC of {interval(fair.auc)}, by {fair.method}."


def threshold(model: Model) -> str:
    """What the sensitivity and its like are the figures of."""
    if model.threshold is None or not model.columns:
        return ""
    if not model.threshold_is_validated:
        return "Sensitivity and specificity at its threshold are not known until it is refitted."
    if model.parent and model.performance and model.performance.sensitivity.estimate is None:
        return "Its sensitivity and specificity are hidden: they would tell of a few patients."
    positive = f"a risk of {risk(model.threshold)} or more"
    if model.kind == "score" and (first := model.card.first_at(model.threshold)) is not None:
        positive = f"a total of {first} or more"
    return f"Sensitivity, specificity and predictive values are for calling {positive} positive."


def blanks(validated: Validated) -> str:
    """How many lacked a value, what that leaves open, and the figures of everyone else."""
    if not (own := validated.blanks):
        return ""
    whom = "patients" if validated.rows == validated.patients else "rows"

    def part(rows: int) -> str:
        return f"{rows:,} {whom} ({percent(rows / validated.rows)})"

    hidden = f"Nearly all the {whom}" if own.most else f"A few {whom}"
    lines = [
        f"{hidden if own.rows is None else part(own.rows)} lacked a value that it needs, and "
        "these figures take a blank as typical. In use, a blank gives a range of risks."
    ]
    if own.straddling is not None:
        many = part(own.straddling) if own.straddling else "none of them"
        lines.append(f"That range lay on both sides of the threshold for {many}.")
    if complete := own.complete:
        figures = [f"AUC {interval(complete.auc)}"]
        figures += [
            f"{name} {share(value)}"
            for name in ("sensitivity", "specificity")
            if (value := getattr(complete, name)).estimate is not None
        ]
        lines.append(f"Among those with every value: {', '.join(figures)}.")
    return " ".join(lines)


def mark(model: Model, column: str) -> str:
    """What follows the name of a card's item, if `seldom_chosen` has a footnote on it."""
    return f"\N{NO-BREAK SPACE}{DAGGER}" if column in model.seldom_chosen else ""


def seldom_chosen(model: Model) -> str:
    """The footnote on the items that few refits kept."""
    if not (own := model.selection) or not (names := model.seldom_chosen):
        return ""
    labels = {column.name: column.bare_label() for column in model.columns}
    kept: list[str] = []
    for name in names:
        share = percent(own.shares[name])
        kept.append(f"{labels[name]} {share if kept else f'was chosen {share} of the time'}")
        if name in own.substitutes:
            kept[-1] += f" ({own.substitutes[name]} often took its place)"
    return (
        f"{DAGGER} Another set of patients might have given a different item here. When the card "
        f"was rebuilt {own.refits} times from resampled patients, {series(kept)}. That does not "
        "make an item wrong: related measurements often tell much the same. Score "
        f"{'it' if len(names) == 1 else 'them'} as printed; the validated figures allow for this."
    )


def with_rows(label: str, rows: int, usual: int) -> str:
    """A model's label, which says so if it could not score every row."""
    return label if rows == usual else f"{label} ({rows:,} rows)"
