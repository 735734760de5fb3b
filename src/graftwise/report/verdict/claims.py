"""The claims of a verdict, on the cohort's size, the model's risks and how far they carry.

A count of rows is never passed off as one of patients.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from graftwise.analyses import centres, sample_size, subgroups, temporal
from graftwise.report import naming, phrases
from graftwise.stats.claims import (
    CHANCE,
    GRADES,
    LEVEL_MARGINS,
    CalibrationClaim,
    Status,
    accuracy,
    grade,
    side,
    within,
)
from graftwise.stats.performance import Difference, StoredEstimate
from graftwise.study.results import UPDATED, ExternalFindings, Findings
from graftwise.validation.between_centres import FEWEST_CENTRES

RANKING, RISKS, SIZE, ELSEWHERE = "Ranking", "Risks", "Size", "Elsewhere"  # the topics
PRECISE = 100  # patients with the event, and without: the rule of thumb for an external validation
_CHANGED = {
    "intercept": "a new intercept",
    "slope": "a new intercept and slope",
    "refit": "its terms re-estimated",
}


@dataclass(frozen=True)
class Claim:
    """A sentence or two, with their evidence. `status` is None for a plain statement of fact."""

    topic: str
    status: Status | None
    text: str


@dataclass(frozen=True)
class Verdict:
    headline: str
    claims: Sequence[Claim]

    def paragraphs(self) -> list[tuple[str, str]]:
        """Each topic, and all that is said of it."""
        topics = groupby(self.claims, key=lambda claim: claim.topic)
        return [(topic, " ".join(claim.text for claim in own)) for topic, own in topics]


def of_main(findings: Findings, said: Iterable[Claim]) -> Iterator[Claim]:
    """Claims about the main target alone. If there are others, the first claim says which it is."""
    for place, own in enumerate(said):
        yield own if place else replace(own, text=naming.placed(findings, own.text))


def graded(auc: StoredEstimate) -> str:
    """The grade of the lower limit: the least that the data support."""
    least, weak = grade(auc.low), GRADES[-1][1]
    if least == grade(auc.high) or least == "well":
        return f" {least}"
    if least != weak:
        return f" at least {least}"
    odds = "probably" if grade(auc.estimate) == weak else "perhaps"
    return f", but {odds} {weak}"


def cohort_size(findings: Findings) -> str:
    counts = phrases.cohort(findings, "simulated patient" if findings.simulated else "patient")
    counts = counts.replace("the event", naming.event(findings), 1)
    if findings.censored:
        rows = findings.rows != findings.patients
        lost = phrases.count(findings.censored, "row") if rows else f"{findings.censored:,}"
        when = "then" if naming.main(findings) else "the horizon"
        counts += f"{';' if rows else ','} {lost} censored before {when}"
    if findings.prevalence:
        stated = f"{100 * findings.prevalence:g}%"
        counts += f" (a case-control sample; risks follow a prevalence of {stated})"
    return counts


def of_size(findings: Findings) -> Iterator[Claim]:
    if findings.external:
        yield from _precision(findings)
    elif isinstance(found := findings.analyses.get("sample_size"), sample_size.Result):
        yield Claim(SIZE, None if found.enough else Status.UNSURE, found.sentence)


def _precision(findings: Findings) -> Iterator[Claim]:
    had, spared = findings.patients_with_event, findings.patients_without_event
    exact = (had is not None and spared is not None) or findings.rows == findings.patients
    if had is None or spared is None:  # format 1 counted rows, which can only be more
        had, spared = findings.events, findings.rows - findings.events - findings.censored
        had, spared = min(had, findings.patients), min(spared, findings.patients)
    needs = f"A validation needs about {PRECISE} patients with the event and {PRECISE} without"
    if (fewest := min(had, spared)) < PRECISE:
        who = "had the event" if had <= spared else "were known to be without the event"
        start = f"{'Only' if exact else 'At most'} {phrases.count(fewest, 'patient')} {who}"
        yield Claim(SIZE, Status.UNSURE, f"{start}, so these figures are imprecise. {needs}.")
    elif not exact:
        text = f"{needs}, and these results count only rows. Validate it again to count patients."
        yield Claim(SIZE, Status.UNDEFINED, text)


def calibration(findings: Findings) -> CalibrationClaim:
    own = findings.performance
    return CalibrationClaim(own.in_the_large, own.slope, own.ici)


def of_risks(findings: Findings) -> Iterator[Claim]:
    external, ratio = findings.external, findings.performance.observed_expected
    if external and not external.gives_risk:
        yield Claim(RISKS, Status.UNDEFINED, "It gives no risks, so only its ranking was judged.")
        return
    found = calibration(findings)
    yield Claim(RISKS, found.status, phrases.calibration(found))
    if external and external.predicted is not None and ratio:
        yield Claim(
            RISKS,
            None,
            f"It predicted a risk of {phrases.risk(external.predicted)} on average, and "
            f"{phrases.risk(findings.rate)} was {'stated' if findings.prevalence else 'observed'}"
            f"{' among the rows' if findings.unit == 'row' else ''}: "
            f"a ratio of observed to expected of {phrases.interval(ratio)}.",
        )


def accuracies(gap: Difference, first: int = 1) -> list[str]:
    """Such as "less accurate by log-loss", of a difference's first model; with -1, its second."""
    return [
        f"{word} accurate by {phrases.series(measures)}"
        for word, sign in (("less", -1), ("more", 1))
        if (measures := accuracy(gap, first * sign))
    ]


def of_update(findings: Findings, external: ExternalFindings) -> Claim | None:
    if not external.update:
        return None
    start = f"It was then updated, with {_CHANGED[external.update.how]}."
    gap = findings.models[UPDATED].difference  # the unchanged model minus the updated one
    if not external.gives_risk or not gap:
        return Claim("Update", None, f"{start} It now has risks.")
    gained, lost = accuracy(gap, -1), accuracy(gap, 1)
    effects = [f"made its risks {how}" for how in accuracies(gap, -1)]
    if ranking := side(gap.auc, 0):
        effects.append(f"made its ranking {'worse' if ranking > 0 else 'better'}")
    if not effects:
        text = f"Cross-validation could not tell whether that helped{naming.at_main(findings)}."
        return Claim("Update", Status.UNSURE, f"{start} {text}")
    helped, harmed = bool(gained) or ranking < 0, bool(lost) or ranking > 0
    status = Status.MIXED if helped and harmed else Status.BETTER if helped else Status.WORSE
    text = f"In cross-validation{naming.at_main(findings)}, that {phrases.series(effects)}."
    return Claim("Update", status, f"{start} {text}")


def of_other_settings(findings: Findings) -> Iterator[Claim]:
    if external := findings.external:
        if external.overlap == "none" and external.grounds:  # a warning has any other
            same = " They come from the same table as its own, though." * external.same_file
            yield Claim(ELSEWHERE, None, external.grounds + same)
        elif external.overlap == "unknown" and not external.grounds:  # as in format 1
            text = "These figures are fair only if it learned from none of these patients."
            yield Claim(ELSEWHERE, Status.UNSURE, text)
        return
    if isinstance(found := findings.analyses.get("centres"), centres.Result):
        yield from of_main(findings, [between_centres(found)])
    else:
        yield Claim(ELSEWHERE, Status.UNDEFINED, "It has not been tested in another hospital.")
    if isinstance(later := findings.analyses.get("temporal"), temporal.Result):
        yield from of_main(findings, [over_time(findings, later)])


def within_groups(findings: Findings) -> Iterator[Claim]:
    """The groups whose whole interval lies below the whole cohort's, which chance seldom does."""
    found, least = findings.analyses.get("subgroups"), findings.performance.auc.low
    if not isinstance(found, subgroups.Result) or least is None:
        return
    areas = [(part.figures.auc, part.label) for part in found.groups if part.figures]
    worse = sorted(
        (pair for pair in areas if side(pair[0], least) < 0), key=lambda p: p[0].estimate or 0.0
    )
    if names := [f"“{label}” (AUC {phrases.number(auc.estimate)})" for auc, label in worse]:
        yield Claim(RANKING, Status.WORSE, f"It did clearly worse within {phrases.some(names, 2)}.")


def between_centres(result: centres.Result) -> Claim:
    area, unknown = result.summaries.get("auc"), "what to expect in a new one"
    counted = area.centres if area else 0
    if result.held_out is None and (counted or 0) < len(result.centres):  # as in format 1
        text = (
            f"Only {counted or 'one or none'} of {len(result.centres)} centres had enough events "
            f"to be summarised, which cannot tell {unknown}. Fit the study again, and every "
            "centre will count."
        )
        return Claim(ELSEWHERE, Status.UNSURE, text)
    total = result.held_out or len(result.centres)
    start = f"With each of {total:,} centres left out in turn"
    if not area:
        text = f"{start}, too few had patients with and without the event to tell {unknown}."
        return Claim(ELSEWHERE, Status.UNSURE, text)
    text = f"{start}, its typical AUC was {phrases.interval(area.mean)}"
    if counted and (lacking := total - counted):
        text += f"; {lacking:,} had no AUC, for want of patients with the event or without it"
    if (counted or total) < FEWEST_CENTRES or area.prediction.low is None:
        return Claim(
            ELSEWHERE, Status.UNSURE, f"{text}. There are too few centres to tell {unknown}."
        )
    above = side(area.prediction, CHANCE) > 0
    text += f". In a new centre like these, expect {phrases.limits(area.prediction)}"
    text += "." if above else ", which may be no better than chance."
    level = result.summaries.get("in_the_large")
    if not level or not within(level.prediction, *LEVEL_MARGINS):
        text += " Its risks may be too high or too low there."
    return Claim(ELSEWHERE, Status.BETTER if above else Status.UNSURE, text)


def over_time(findings: Findings, result: temporal.Result) -> Claim:
    label = findings.performance.label
    own = next((part.figures for part in result.models if part.label == label), None)
    if not own:
        text = f"From {result.start} on, there are too few patients to tell whether it holds up."
        return Claim(ELSEWHERE, Status.UNSURE, text)
    above = side(own.auc, CHANCE) > 0
    text = f"Built on earlier patients, its AUC from {result.start} on was "
    text += phrases.interval(own.auc) + ("" if above else ", which may be no better than chance")
    if faults := CalibrationClaim(own.in_the_large, own.slope).faults:
        text += f", and its risks were {phrases.series(faults)}"
    return Claim(ELSEWHERE, Status.BETTER if above else Status.UNSURE, f"{text}.")
