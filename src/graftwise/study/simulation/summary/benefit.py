"""The model of benefit, fitted to everyone: what it expects by MELD, and how well it predicts."""

import numpy as np

from graftwise._types import Floats, Ints
from graftwise.matching.benefit.design import BenefitDesign
from graftwise.matching.benefit.forecast import LEVEL, forecast
from graftwise.matching.benefit.model import BenefitModel
from graftwise.stats.performance import StoredEstimate
from graftwise.study.simulation.results import BenefitBand
from graftwise.study.simulation.summary.groups import MELD, Candidates, Group


def bands(design: BenefitDesign, model: BenefitModel, found: Candidates) -> tuple[BenefitBand, ...]:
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
    refits, tail = (years.least + years.greatest).mean(axis=2) / 2, (1 - LEVEL) / 2
    low, high = np.quantile(refits, [tail, 1 - tail], axis=0, method="weibull")
    limits = zip(*map(_rounded, (years.benefit.estimate.mean(axis=1), low, high)), strict=True)
    return BenefitBand(
        meld=name,
        candidates=len(rows),
        without=_rounded(years.without.estimate.mean(axis=1)),
        with_liver=_rounded(years.with_graft.estimate.mean(axis=1)),
        benefit=tuple(StoredEstimate(estimate=e, low=min(a, e), high=max(b, e)) for e, a, b in limits),
    )


def _rounded(values: Floats) -> tuple[float, ...]:
    return tuple(values.round(3).tolist())
