"""The model of benefit, fitted to everyone: what it expects by MELD, and how well it predicts."""

from functools import partial
from itertools import chain

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.matching.benefit.design import REFITS, BenefitDesign, TooFewEvents
from graftwise.matching.benefit.forecast import forecast, limits
from graftwise.matching.benefit.model import BenefitFit, BenefitModel
from graftwise.matching.benefit.validation import validate_benefit
from graftwise.matching.history.records import History
from graftwise.matching.history.settings import SimulationSettings
from graftwise.stats.performance import StoredEstimate
from graftwise.study.simulation.results import BenefitBand, BenefitSummary
from graftwise.study.simulation.summary.groups import MELD, Candidates, Group
from graftwise.validation.workers import Workers

BATCHES = 10  # of refits, since each task is sent the whole history


def fit_benefit(
    history: History, settings: SimulationSettings, candidates: Candidates, workers: Workers
) -> tuple[BenefitModel | None, BenefitSummary | None]:
    """Neither, if the history has too few deaths."""
    try:
        design = BenefitDesign(history, settings.benefit_columns, fewest=settings.suppress_below)
    except TooFewEvents:
        return None, None
    work, batches = partial(_refit, design, settings.seed), np.array_split(range(REFITS), BATCHES)
    refits = chain(*workers.map("Fitting the models of benefit", work, batches))
    model = design.model(settings.horizons, list(refits))
    checks = validate_benefit(design, settings.horizons, settings.seed, workers)
    return model, BenefitSummary(
        horizons=model.horizons,
        followed=model.followed,
        bands=_bands(design, model, candidates),
        checks=checks,
    )


def _refit(design: BenefitDesign, seed: int, numbers: Ints) -> list[BenefitFit]:
    return [design.refit(seed, number) for number in numbers.tolist()]


def _bands(
    design: BenefitDesign, model: BenefitModel, found: Candidates
) -> tuple[BenefitBand, ...]:
    """In the bands of the check against history, since two tables of MELD could be subtracted."""
    groups = [own for own in found.groups if own.by == MELD] or [Group(MELD, "Any", found.present)]
    return tuple(_band(own.name, found.update[own.members], design, model) for own in groups)


def _band(name: str, rows: Ints, design: BenefitDesign, model: BenefitModel) -> BenefitBand:
    # Every band meets the same spread of livers, so that only its candidates differ.
    offered = design.history.offered
    donors = offered[np.arange(len(rows)) * len(offered) // len(rows)]
    years = forecast(
        model,
        {column: values[rows] for column, values in design.candidates.items()},
        {column: values[donors] for column, values in design.donors.items()},
    )
    fits = np.concatenate([years.benefit.estimate[None], (years.least + years.greatest) / 2])
    mean = limits(np.array([fits.mean(axis=2, keepdims=True)] * 3), model.horizons, gain=True)
    figures = zip(*(_rounded(own[:, 0]) for own in mean), strict=True)
    return BenefitBand(
        meld=name,
        candidates=len(rows),
        without=_rounded(years.without.estimate.mean(axis=1)),
        with_liver=_rounded(years.with_graft.estimate.mean(axis=1)),
        benefit=tuple(StoredEstimate(estimate=e, low=low, high=high) for e, low, high in figures),
    )


def _rounded(values: Floats) -> tuple[float, ...]:
    return tuple(values.round(3).tolist())
