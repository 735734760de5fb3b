"""Models, outcomes and figures as a journal names them within a sentence."""

import re
import tomllib
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from graftwise._words import time_words
from graftwise.intake.event_name import mid_sentence
from graftwise.modelfile.model import IntendedUse, Model
from graftwise.report import naming, phrases
from graftwise.settings.catalogue import FINE_GRAY
from graftwise.stats.performance import StoredEstimate
from graftwise.study.results import Findings

WORDS: dict[str, Any] = tomllib.loads((files(__package__) / "prose.toml").read_text("utf-8"))
_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def count(n: int, noun: str) -> str:
    """``six predictors``, ``12 predictors``"""
    return f"{_NUMBERS[n] if n < len(_NUMBERS) else f'{n:,}'} {noun}{'' if n == 1 else 's'}"


def in_text(label: str) -> str:
    """A label without the capital of a heading, unless it starts with a name."""
    first = label.partition(" ")[0]
    return label if first in WORDS["names"] or re.search("-[A-Z]", first) else mid_sentence(label)


def variable(findings: Findings, name: str) -> str:
    """A column's label. A bare name stays as the table has it."""
    return name if (label := findings.label(name)) == name else in_text(label)


def estimate(value: StoredEstimate, show: Callable[[float], str] = phrases.number) -> str:
    """``0.71 (95% CI 0.64 to 0.78)``"""
    if value.estimate is None or value.low is None or value.high is None:
        return phrases.interval(value, show)
    return f"{show(value.estimate)} (95% CI {phrases.limits(value, show)})"


def kind(findings: Findings, key: str) -> str:
    """Where `WORDS` speak of a model: under its key, unless a competing event changed its kind."""
    own = findings.models.get(key)
    return "fine-gray" if own and own.label == FINE_GRAY else key


def model(findings: Findings, key: str | None = None) -> str:
    """Such as ``random forest``: the delivered model's kind, unless another is named."""
    key = key or findings.delivered
    if findings.external and key == "logistic":  # a typed equation has this key too
        return "logistic regression model"
    return str(WORDS["models"].get(kind(findings, key)) or in_text(findings.models[key].label))


def cited(findings: Findings, key: str) -> str:
    """``a random forest (Breiman, 2001)``"""
    work = WORDS["citations"].get(kind(findings, key))
    return f"a {model(findings, key)}" + (f" ({work})" if work else "")


def rival(findings: Findings, label: str, article: str = "the") -> str:
    """An existing score by its own name, and any other model by its kind."""
    keys = (k for k, own in findings.models.items() if own.label == label)
    key = next((k for k in keys if k not in findings.existing), None)
    return f"{article} {model(findings, key)}" if key else label


def formal(text: str) -> str:
    """A sentence of the report, in a journal's terms."""
    return re.sub(r"\bcard\b", "score", text).replace("95% interval", "95% CI")


def published(formula: str) -> tuple[str, str] | None:
    """The name and source of the published score that a formula is, if it is one and no more."""
    from graftwise.scores import SCORES

    call = re.fullmatch(r"(\w+)\([^()]*\)", formula.strip())
    return (score.label, score.source) if call and (score := SCORES.get(call[1])) else None


def obtained(formula: str) -> str:
    """``calculated as weight / height``. A published score is given by its source."""
    if score := published(formula):
        return f"calculated according to {score[1]}"
    return f"recorded as {formula}" if formula.isidentifier() else f"calculated as {formula}"


def unit(findings: Findings) -> str:
    return "patient" if findings.rows == findings.patients else "record"


def patients(findings: Findings) -> str:
    """``312 patients``, or ``400 records of 312 patients``."""
    text = phrases.count(
        findings.patients, "simulated patient" if findings.simulated else "patient"
    )
    return text if findings.rows == findings.patients else f"{findings.rows:,} records of {text}"


def horizon(findings: Findings) -> str | None:
    own = findings.provenance.constraints.outcome
    if own.main_horizon:
        return time_words(own.main_horizon, own.time_unit)
    return stated_horizon(findings.use)


def stated_horizon(use: IntendedUse) -> str | None:
    """To follow "within". A study may have worded it as a heading."""
    text = use.stated("horizon")
    return text and in_text(re.sub(r"(?i)^within ", "", text)).rstrip(".")


def within(name: str, time: str | None) -> str:
    """``death within 1 year``. An event's name may have a time of its own, or this very one."""
    if not time or f" within {time} ".casefold() in f" {name} ".casefold():
        return name
    return f"{name} (within {time})" if " within " in name else f"{name} within {time}"


def risk_of(model: Model) -> str:
    """What its main risk is of, and by when: ``death within 1 year, before any transplant``."""
    use = (model.at(model.targets.main) if model.targets else model).use
    name, before, rival = use.outcome.partition(", before any ")
    return within(name, stated_horizon(use)) + before + rival


def event(findings: Findings) -> str:
    """The outcome's name. One that is only a column's name or a condition is quoted."""
    label = re.split(r", before any |, by grade \(", findings.use.outcome)[0]
    coded = label == findings.provenance.constraints.outcome.column or re.search("[=<>_]", label)
    return f"“{label}”" if coded else label


def outcome(findings: Findings) -> str:
    """``death within 1 and 5 years``, or ``the grade of kidney injury``"""
    name, time = event(findings), horizon(findings)
    if naming.is_graded(findings):
        return f"the grade of {name}"
    if findings.targets:
        time = naming.listed(findings, [own.name for own in findings.targets])
    return within(name, time)
