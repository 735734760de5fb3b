"""The delivered model beside the others, on the same patients and splits."""

from graftwise.report import phrases, plotting
from graftwise.report.document import Block, Figure, Section, Table, Text
from graftwise.report.phrases import fine, interval
from graftwise.study.results import Findings


def comparison(findings: Findings) -> Section | None:
    models, own = list(findings.models.values()), findings.models[findings.delivered]
    if len(models) < 2:
        return None
    blocks: list[Block] = [
        Text(
            "The other models were built and tested on the same splits of the same patients. "
            "Where the interval of a difference includes 0, the data cannot say which is better."
        ),
        Figure(
            "comparison",
            "Validated AUC of each model",
            "With 95% intervals. To compare two models, use the paired differences below: all "
            "are judged on the same patients.",
            lambda axes: plotting.forest(axes, [(m.label, m.auc) for m in models], 0.5, "AUC"),
            size=(7.0, plotting.rows_height(len(models))),
        ),
        Table(
            "differences",
            f"{own.label} minus each other model",
            ["Other model", "AUC", "Brier score", "Log-loss"],
            [
                [
                    phrases.with_rows(m.label, m.rows, own.rows),
                    *(interval(v, fine) for v in (gap.auc, gap.brier, gap.log_loss)),
                ]
                for m in models
                if (gap := m.difference)
            ],
            "A positive difference in AUC favours the first model; so does a negative one in "
            "Brier score or log-loss.",
        ),
        Table(
            "models",
            "Every model's validated figures",
            ["Model", "AUC", "Brier score", "Calibration slope", "Sensitivity", "Specificity"],
            [
                [
                    phrases.with_rows(m.label, m.rows, own.rows),
                    interval(m.auc, fine),
                    interval(m.brier, fine),
                    interval(m.slope),
                    interval(m.at_threshold.sensitivity, phrases.percent),
                    interval(m.at_threshold.specificity, phrases.percent),
                ]
                for m in models
            ],
            "With 95% intervals.",
        ),
    ]
    if findings.existing:
        blocks.append(
            Text(
                "An existing score was turned into risks by a logistic curve fitted in each "
                "training set, which leaves its ranking as it is. Its differences are taken among "
                "the rows that have it.",
                "aside",
            )
        )
    return Section("comparison", "How does it compare with other models?", blocks)
