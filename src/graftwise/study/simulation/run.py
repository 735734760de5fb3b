"""A whole simulation: the replays, the model of benefit, and what they show."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from graftwise.matching.benefit.model import BenefitModel
from graftwise.matching.history.records import History
from graftwise.matching.history.settings import SimulationSettings
from graftwise.matching.preparation.definitions import Definition
from graftwise.study.simulation.replays import Replays, simulate
from graftwise.study.simulation.results import SimulationFindings
from graftwise.study.simulation.summary.benefit import fit_benefit
from graftwise.study.simulation.summary.findings import summarise
from graftwise.study.simulation.summary.groups import candidates_of
from graftwise.study.simulation.summary.tally import tally_for
from graftwise.validation.workers import Workers


class SimulationRun(NamedTuple):
    findings: SimulationFindings
    benefit: BenefitModel | None
    replays: pd.DataFrame  # exact sums, which stay in private/


def run_simulation(
    history: History, settings: SimulationSettings, policies: Sequence[Definition], workers: Workers
) -> SimulationRun:
    candidates = candidates_of(history, settings.suppress_below)
    replays = simulate(history, settings, workers, tally_for(history, candidates), policies)
    model, benefit = fit_benefit(history, settings, candidates, workers)
    trusted = zip(policies, zip(*replays.trusted, strict=True), strict=True)
    rules = {own.name: (own.rule, own.described(earned)) for own, earned in trusted}
    found = summarise(history, settings, candidates, replays, rules, benefit)
    table = _each_replay(replays)
    return SimulationRun(found, model, table.assign(data="simulated") if found.simulated else table)


def _each_replay(replays: Replays) -> pd.DataFrame:
    count, policies = len(replays.refit), len(replays.policies)
    return pd.DataFrame(
        {
            "replay": np.arange(1, count + 1).repeat(policies),
            "refit": (replays.refit + 1).repeat(policies),
            "policy": replays.policies * count,
        }
        | {name: own.ravel() for name, own in replays.tallies.items() if own.ndim == 2}
    )
