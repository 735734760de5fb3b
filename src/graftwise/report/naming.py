"""Which horizon or grade a figure belongs to, in words.

A study with several targets has one main target, which most of its figures are of. With one target
there is nothing to tell apart, so these words are empty, or the usual ones.
"""

from collections.abc import Sequence

from graftwise.intake.decisions import Kind
from graftwise.intake.sentences import ABOUT_ROWS
from graftwise.modelfile.targets import TargetName, listed_times
from graftwise.report import phrases
from graftwise.study.results import Findings


def main(findings: Findings) -> TargetName | None:
    """It is named too where a validation could judge only one of a model's targets."""
    only = findings.external.main if findings.external else None
    return next((own.name for own in findings.targets if own.main), only)


def untested(findings: Findings) -> list[TargetName]:
    """A given model's targets that these patients could not judge."""
    return [own.name for own in findings.external.left_out] if findings.external else []


def is_graded(findings: Findings) -> bool:
    return bool(main(findings) and findings.provenance.constraints.outcome.grades)


def kind(findings: Findings) -> str:
    return "grade" if is_graded(findings) else "horizon"


def listed(findings: Findings, names: Sequence[TargetName]) -> str:
    """``90 days, 1 and 3 years``, or ``grades 3 and 2 (or worse)``"""
    labels = [name.label for name in names]
    if is_graded(findings) and len(labels) > 1:
        bare = [label.removesuffix(" or worse") for label in labels]
        if all(own.startswith("grade ") for own in bare):
            return f"grades {phrases.series(own[6:] for own in bare)} (or worse)"
        return f"{phrases.series(bare)} (or worse)"
    return listed_times(labels)


def at(findings: Findings, *names: TargetName) -> str:
    """``at 1 and 3 years``, ``for grade 3 or worse``. Without names, it is the main target."""
    if not (own := main(findings)):
        return ""
    start = "for" if is_graded(findings) else "at"
    if len(names) == len(findings.targets) > 1 and not untested(findings):
        return f"{start} {'both' if len(names) == 2 else 'every'} {kind(findings)}" + "s" * (
            len(names) == 2
        )
    return f"{start} {listed(findings, names or [own])}"


def elsewhere(findings: Findings) -> str:
    return "for any other grade" if is_graded(findings) else "at any other horizon"


def everywhere(findings: Findings) -> str:
    return "for each grade or worse" if is_graded(findings) else "at each horizon"


def at_main(findings: Findings) -> str:
    """`` at 5 years``, to follow a word."""
    return f" {at(findings)}" if main(findings) else ""


def placed(findings: Findings, sentence: str, *names: TargetName) -> str:
    """The sentence, started with the targets that it is true of: by default, the main one."""
    if not main(findings) or not sentence:
        return sentence
    if not sentence.startswith(tuple(f"{label} " for label in findings.existing)):
        sentence = phrases.uncapitalised(sentence)
    return f"{phrases.capitalised(at(findings, *names))}, {sentence}"


def event(findings: Findings) -> str:
    """What follows "patients with": ``the event within 5 years``, or ``grade 3 or worse``."""
    if not (own := main(findings)):
        return "the event"
    return own.label if is_graded(findings) else f"the event within {own.label}"


def flow_has(findings: Findings, *kinds: Kind) -> bool:
    """Whether rows left the analysis for any of these reasons."""
    return any(step.label == ABOUT_ROWS[kind] for step in findings.flow for kind in kinds)


def other_items(findings: Findings, old: list[str], new: list[str]) -> str:
    """How a card's variables differ from those of the size below."""
    added = [findings.label(name) for name in new if name not in old]
    dropped = [findings.label(name) for name in old if name not in new]
    if added and dropped:
        return f"Adds {phrases.series(added)}, in place of {phrases.series(dropped)}"
    if added or dropped:
        return f"{'Adds' if added else 'Drops'} {phrases.series(added or dropped)}"
    return "Other bands"
