"""The odds ratios of stable selection's equation, before shrinkage.

The equation is fitted with one fill for each blank, which suits prediction but gives ratios that
are biased and too sure. Where its variables have blanks, it is refitted to imputed tables.
"""

from typing import TYPE_CHECKING

import numpy as np

from graftwise.analyses.common.imputation import imputed_tables
from graftwise.analyses.common.ratios import Imputation
from graftwise.intake.cohort import Cohort
from graftwise.prepare.preparation import effective_weights
from graftwise.prepare.variables import encode
from graftwise.stats.newton import LogisticLikelihood, maximise
from graftwise.stats.regression_terms import Term, term
from graftwise.stats.rubins_rules import pooled_term

if TYPE_CHECKING:
    from graftwise.models.stable import StableLogistic


def equation_terms(
    model: "StableLogistic", cohort: Cohort
) -> tuple[dict[int, Term], Imputation | None]:
    """Each selected feature's ratio per standard deviation, by its place; and any imputation."""
    design, sample, places = model.design_, cohort.sample, np.flatnonzero(model.coefficients_)
    rows = sample.weights() > 0
    values = encode(design.variables, sample.frame[rows], training=True)
    # A blank that the equation scores is no missing value.
    scored = {own.variable for own in design.features if own.kind == "blank"}
    gaps = [
        v
        for v in np.unique(design.owners[places]).tolist()
        if np.isnan(values[:, v]).any() and not design.variables[v].blanks and v not in scored
    ]
    if not gaps:
        beta, error = model.unshrunk_.coefficients, model.standard_errors_
        return {j: term("", beta[j], error[j] ** 2) for j in places.tolist()}, None

    labels = [cohort.label(design.variables[v].name) for v in gaps]
    lacking = np.array(np.isnan(values[:, gaps]).any(axis=1))
    imputation = Imputation.of(cohort, rows, lacking, labels)
    y, patients = sample.y[rows], sample.patients[rows]
    weight = effective_weights(sample.weights()[rows], patients)
    others = design.apply(values)[:, places[~np.isin(design.owners[places], gaps)]]
    precision = np.append(0.0, np.full(len(places), 1 / model.selection_.plan.C))
    fits = []
    for filled in imputed_tables(
        values[:, gaps],
        [bool(design.variables[v].levels) for v in gaps],
        [y, weight, *others.T],
        patients,
        imputation.imputations,
        cohort.rows.settings.seed,
    ):
        values[:, gaps] = filled
        x = np.column_stack([np.ones(len(y)), design.apply(values)[:, places]])
        likelihood = LogisticLikelihood(x, y, weight, precision=precision)
        if (found := maximise(likelihood, np.zeros(x.shape[1]), 1e-10)) is None:
            fits.append([Term("", problem="no fit")] * len(places))
        else:
            variance = np.diag(likelihood.covariance(found))
            fits.append([term("", *own) for own in zip(found[1:], variance[1:], strict=True)])
    df = max(weight.sum() - len(places) - 1, 1)
    pooled = (pooled_term(each, df) for each in zip(*fits, strict=True))
    return dict(zip(places.tolist(), pooled, strict=True)), imputation
