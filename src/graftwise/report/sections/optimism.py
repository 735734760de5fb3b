"""The optimism-corrected bootstrap, beside the cross-validated figures."""

from graftwise.analyses.optimism import Result
from graftwise.report.document import Blocks, Table, Text, titled
from graftwise.report.phrases import number
from graftwise.study.results import Findings

_NAMES = {"auc": "AUC", "slope": "Calibration slope", "brier": "Brier score"}


@titled("optimism", "What does the bootstrap say?", folded=True)
def section(findings: Findings, result: Result) -> Blocks:
    rows = [
        [
            findings.models[key].label,
            name,
            number(own.apparent[measure], 3),
            number(own.corrected[measure], 3),
            number(getattr(findings.models[key], measure).estimate, 3),
        ]
        for key, own in result.models.items()
        for measure, name in _NAMES.items()
    ]
    header = ["Model", "Measure", "Apparent", "Corrected", "Cross-validated"]
    yield Text(
        f"Harrell's bootstrap, with the whole procedure repeated on {result.resamples} "
        "samples. It is offered for regressions only: it flatters a flexible model badly, "
        "and even a regression when predictors are many. The cross-validated figures remain "
        "the headline."
    )
    yield Table("optimism", "Optimism-corrected figures", header, rows, words=2)
