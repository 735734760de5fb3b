"""How many were studied. A count of rows is never passed off as one of patients."""

from collections.abc import Iterator

from graftwise.analyses import sample_size
from graftwise.report import phrases
from graftwise.report.verdict.claim import Claim
from graftwise.stats.claims import Status
from graftwise.study.results import Findings

TOPIC = "Size"
PRECISE = 100  # patients with the event, and without: the rule of thumb for an external validation


def cohort_size(findings: Findings) -> str:
    counts = phrases.cohort(findings, "simulated patient" if findings.simulated else "patient")
    if findings.censored:
        rows = findings.rows != findings.patients
        lost = phrases.count(findings.censored, "row") if rows else f"{findings.censored:,}"
        counts += f"{';' if rows else ','} {lost} censored before the horizon"
    if findings.prevalence:
        stated = f"{100 * findings.prevalence:g}%"
        counts += f" (a case-control sample; risks follow a prevalence of {stated})"
    return counts


def size(findings: Findings) -> Iterator[Claim]:
    if findings.external:
        yield from _precision(findings)
    elif isinstance(found := findings.analyses.get("sample_size"), sample_size.Result):
        yield Claim(TOPIC, None if found.enough else Status.UNSURE, found.sentence)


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
        yield Claim(TOPIC, Status.UNSURE, f"{start}, so these figures are imprecise. {needs}.")
    elif not exact:
        text = f"{needs}, and these results count only rows. Validate it again to count patients."
        yield Claim(TOPIC, Status.UNDEFINED, text)
