"""How far the figures carry: to other centres, to later patients, and to every subgroup."""

from collections.abc import Iterator

from graftwise.analyses import centres, subgroups, temporal
from graftwise.report import phrases
from graftwise.report.verdict.claim import Claim
from graftwise.stats.claims import CHANCE, LEVEL_MARGINS, Calibration, Status, side, within
from graftwise.study.results import Findings
from graftwise.validation.between_centres import FEWEST_CENTRES

TOPIC = "Elsewhere"


def claims(findings: Findings) -> Iterator[Claim]:
    if external := findings.external:
        if external.same_file and not external.same_patients:
            text = "so this is external only if the filters share no patient"
            yield Claim(TOPIC, None, f"It was built from the same table, {text}.")
        return
    if isinstance(found := findings.analyses.get("centres"), centres.Result):
        yield between_centres(found)
    else:
        yield Claim(TOPIC, Status.UNDEFINED, "It has not been tested in another hospital.")
    if isinstance(later := findings.analyses.get("temporal"), temporal.Result):
        yield over_time(findings, later)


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
        yield Claim(
            "Ranking", Status.WORSE, f"It did clearly worse within {phrases.some(names, 2)}."
        )


def between_centres(result: centres.Result) -> Claim:
    area, unknown = result.summaries.get("auc"), "what to expect in a new one"
    counted = area.centres if area else 0
    if result.held_out is None and (counted or 0) < len(result.centres):  # as in format 1
        text = (
            f"Only {counted or 'one or none'} of {len(result.centres)} centres had enough events "
            f"to be summarised, which cannot tell {unknown}. Fit the study again, and every "
            "centre will count."
        )
        return Claim(TOPIC, Status.UNSURE, text)
    total = result.held_out or len(result.centres)
    start = f"With each of {total:,} centres left out in turn"
    if not area:
        text = f"{start}, too few had patients with and without the event to tell {unknown}."
        return Claim(TOPIC, Status.UNSURE, text)
    text = f"{start}, its typical AUC was {phrases.interval(area.mean)}"
    if counted and (lacking := total - counted):
        text += f"; {lacking:,} had no AUC, for want of patients with the event or without it"
    if (counted or total) < FEWEST_CENTRES or area.prediction.low is None:
        return Claim(TOPIC, Status.UNSURE, f"{text}. There are too few centres to tell {unknown}.")
    above = side(area.prediction, CHANCE) > 0
    text += f". In a new centre like these, expect {phrases.limits(area.prediction)}"
    text += "." if above else ", which may be no better than chance."
    level = result.summaries.get("in_the_large")
    if not level or not within(level.prediction, *LEVEL_MARGINS):
        text += " Its risks may be too high or too low there."
    return Claim(TOPIC, Status.BETTER if above else Status.UNSURE, text)


def over_time(findings: Findings, result: temporal.Result) -> Claim:
    label = findings.performance.label
    own = next((part.figures for part in result.models if part.label == label), None)
    if not own:
        text = f"From {result.start} on, there are too few patients to tell whether it holds up."
        return Claim(TOPIC, Status.UNSURE, text)
    above = side(own.auc, CHANCE) > 0
    text = f"Built on earlier patients, its AUC from {result.start} on was "
    text += phrases.interval(own.auc) + ("" if above else ", which may be no better than chance")
    if faults := Calibration(own.in_the_large, own.slope).faults:
        text += f", and its risks were {phrases.series(faults)}"
    return Claim(TOPIC, Status.BETTER if above else Status.UNSURE, f"{text}.")
