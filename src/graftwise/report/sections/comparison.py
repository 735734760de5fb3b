"""The delivered model beside the others, on the same patients and splits."""

from graftwise.report import phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.phrases import fine, interval
from graftwise.report.verdict.rivals import mend
from graftwise.stats.claims import Rival
from graftwise.stats.performance import NOTHING
from graftwise.study.results import Findings


@titled("comparison", "How does it compare with other models?")
def comparison(findings: Findings) -> Blocks:
    own, rivals = findings.performance, findings.rivals()
    if not rivals:
        return
    others = [findings.name(key) for key in findings.models if key != findings.delivered]
    # Drawn far to the left of the rest, a score that points the wrong way would look beaten.
    drawn = [
        (findings.name(key), NOTHING if findings.in_doubt(key) else model.auc)
        for key, model in findings.models.items()
    ]
    yield Text(
        "The other models were built and tested on the same splits of the same patients. "
        "Where the interval of a difference includes 0, the data cannot say which is better; "
        "that does not show that they are equally good."
    )
    yield Figure(
        "comparison",
        "Validated AUC of each model",
        "With 95% intervals. To compare two models, use the paired differences below.",
        lambda axes: plotting.forest(axes, drawn, 0.5, "AUC"),
        size=(7.0, plotting.rows_height(len(drawn))),
    )
    yield TextTable(
        "differences",
        f"{own.label} minus each other model",
        ["Other model", "AUC", "Brier score", "Log-loss"],
        [[name, *_differences(rival)] for name, rival in zip(others, rivals, strict=True)],
        "A positive difference in AUC favours the first model; so does a negative one in "
        f"Brier score or log-loss.{_doubts(rivals, findings)}",
    )
    yield TextTable(
        "models",
        "Every model's validated figures",
        ["Model", "AUC", "Brier score", "Calibration slope", "Sensitivity", "Specificity"],
        [_figures(findings, key) for key in findings.models],
        "With 95% intervals. Sensitivity and specificity are at each model's own threshold, so "
        f"compare models by the differences above.{_doubts(rivals, findings)}",
    )
    if findings.existing:
        yield Text(
            "An existing score was turned into risks by a logistic curve fitted in each "
            "training set, which leaves its ranking as it is. Its differences are taken among "
            "the rows that have it.",
            "aside",
        )


def _figures(findings: Findings, key: str) -> list[str]:
    own = findings.models[key]
    rest = [
        interval(own.brier, fine),
        interval(own.slope),
        phrases.share(own.at_threshold.sensitivity),
        phrases.share(own.at_threshold.specificity),
    ]
    # A score that points the wrong way was given much the same risk for everyone.
    rest = ["–"] * len(rest) if findings.in_doubt(key) else rest
    return [findings.name(key), interval(own.auc, fine), *rest]


def _differences(rival: Rival) -> list[str]:
    gaps = (rival.difference.auc, rival.difference.brier, rival.difference.log_loss)
    return ["not compared" if rival.reversed else interval(gap, fine) for gap in gaps]


def _doubts(rivals: list[Rival], findings: Findings) -> str:
    return "".join(
        f" {rival.label} may point the wrong way. Reversed, its AUC is {fine(rival.best_auc)}."
        f" {mend(rival, findings)}"
        for rival in rivals
        if rival.reversed
    )
