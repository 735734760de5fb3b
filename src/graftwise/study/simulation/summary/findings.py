"""The verdict, and the record of everything."""

from collections.abc import Mapping

import numpy as np

from graftwise.matching.history.records import YEAR, History
from graftwise.matching.history.settings import SimulationSettings
from graftwise.matching.replay.rules import sharing_in_force
from graftwise.study.simulation.replays import Replays
from graftwise.study.simulation.results import (
    FEWEST_EVENTS,
    FEWEST_FAILURES,
    BenefitSummary,
    HistoryCheck,
    PolicyResult,
    SimulationFindings,
    Verdict,
    Withheld,
)
from graftwise.study.simulation.summary.check import check_history
from graftwise.study.simulation.summary.contrasts import Comparison
from graftwise.study.simulation.summary.groups import Candidates

TITLE = "A waiting list replayed"


def summarise(
    history: History,
    settings: SimulationSettings,
    candidates: Candidates,
    replays: Replays,
    rules: Mapping[str, tuple[str, str]],
    benefit: BenefitSummary | None = None,
) -> SimulationFindings:
    """`rules` has each policy's rule and description, which name no file."""
    compared = Comparison(replays, candidates, settings.suppress_below)
    check = check_history(candidates, compared.of(0), settings.tolerance)
    withheld = _withheld(history, check, len(replays.policies))
    policies = {
        name: PolicyResult(
            **compared.totals(at),
            rule=rules[name][0],
            description=rules[name][1],
            support=compared.support(at),
            against_baseline=compared.contrast(at) if at and not withheld else None,
        )
        for at, name in enumerate(replays.policies)
    }
    return SimulationFindings(
        title=settings.title or TITLE,
        simulated=history.simulated,
        candidates=int(candidates.present.sum()),
        donors=len(history.offered),
        years=round(history.end / YEAR, 1),
        replays=len(replays.refit),
        refits=len(np.unique(replays.refit)),
        seed=settings.seed,
        horizons=replays.horizons,
        abo=sharing_in_force(history, settings.abo, settings.learn_abo),
        acceptance=round(replays.acceptance, 4),
        acceptance_learned=settings.acceptance is None,
        suppress_below=settings.suppress_below,
        check=check,
        verdict=Verdict(withheld=withheld) if withheld else _verdict(compared),
        policies=policies,
        benefit=benefit,
    )


def _withheld(history: History, check: HistoryCheck, policies: int) -> tuple[Withheld, ...]:
    failures = np.isfinite(history.transplants.ended).sum()
    events = min(check.deaths_waiting.real, check.transplants.real)
    reasons: dict[Withheld, bool] = {
        "few_events": bool(events < FEWEST_EVENTS or failures < FEWEST_FAILURES),
        "missed_history": not check.passed,
        "one_policy": policies == 1,
    }
    return tuple(reason for reason, holds in reasons.items() if holds)


def _verdict(compared: Comparison) -> Verdict:
    names = compared.replays.policies
    order = np.argsort(-compared.replays.tallies["life_years"].mean(axis=0), kind="stable").tolist()
    top, *rest = order
    clear = top and all(compared.finding(top, other) == "gain" for other in rest)
    return Verdict(
        gains=tuple(names[at] for at in order if at and compared.finding(at, 0) == "gain"),
        losses=tuple(names[at] for at in order[::-1] if at and compared.finding(at, 0) == "loss"),
        best=names[top] if clear else None,
    )
