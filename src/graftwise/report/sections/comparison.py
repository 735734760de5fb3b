"""The delivered model beside the others, on the same patients and splits."""

from collections.abc import Iterator

from graftwise.report import phrases, plotting
from graftwise.report.document import Blocks, Figure, Text, TextTable, titled
from graftwise.report.phrases import fine, interval
from graftwise.report.verdict.rivals import mend
from graftwise.stats.claims import Rival
from graftwise.stats.performance import NOTHING
from graftwise.study.results import UPDATED, Findings


@titled("comparison", "How does it compare with other models?")
def comparison(findings: Findings) -> Blocks:
    own, rivals = findings.performance, findings.rivals()
    if not rivals:
        return
    given = findings.external
    keys = [key for key in findings.models if not (given and key == UPDATED)]
    others = [findings.name(key) for key in keys if key != findings.delivered]
    # Drawn far to the left of the rest, a score that points the wrong way would look beaten.
    drawn = [
        (findings.name(key), NOTHING if findings.in_doubt(key) else findings.models[key].auc)
        for key in keys
    ]
    start = "The other models were built and tested on the same splits of the same patients."
    if given:
        start = "The unchanged model and each existing score were applied to the same patients."
    yield Text(
        f"{start} "
        "Where the interval of a difference includes 0, the data cannot say which is better; "
        "that does not show that they are equally good."
    )
    yield Figure(
        "comparison",
        "AUC of each model" if given else "Validated AUC of each model",
        "With 95% intervals. To compare two models, use the paired differences below.",
        lambda axes: plotting.forest(axes, drawn, 0.5, "AUC"),
        size=(7.0, plotting.rows_height(len(drawn))),
    )
    yield TextTable(
        "differences",
        f"{own.label} minus each other model",
        ["Other model", "AUC", "Brier score", "Log-loss"],
        [
            line
            for name, rival in zip(others, rivals, strict=True)
            for line in _lines(name, rival, findings)
        ],
        "A positive difference in AUC favours the first model; so does a negative one in "
        f"Brier score or log-loss.{_doubts(rivals, findings)}",
    )
    header = ["Model", "AUC", "Brier score", "Calibration slope", "Sensitivity", "Specificity"]
    if given:  # an existing score has no threshold here
        lines = [_figures(findings, key)[:4] for key in keys]
        yield TextTable("models", "Each one's figures", header[:4], lines, "With 95% intervals.")
        yield Text(" ".join(how_scored(findings)), "aside")
        return
    yield TextTable(
        "models",
        "Every model's validated figures",
        header,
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


def how_scored(findings: Findings) -> Iterator[str]:
    """For an external validation: how each existing score was turned into risks."""
    scores = findings.external.scores if findings.external else {}
    if fixed := [label for label, own in scores.items() if not own.fitted_here]:
        new = findings.external and findings.external.overlap == "none"
        fair = ", so that neither side was fitted to these" if new else ""
        yield (
            f"Risks for {phrases.series(fixed)} came from a logistic curve that was fitted in the "
            f"model's own patients{fair}."
        )
    if local := [label for label, own in scores.items() if own.fitted_here]:
        yield (
            f"Risks for {phrases.series(local)} came from a logistic curve fitted to these "
            "patients. That does not change an AUC, but it favours an existing score in "
            "calibration and net benefit."
        )
    if any(own.both_fitted for own in scores.values()):
        yield (
            "Accuracy was therefore compared after the model had been given a new intercept and "
            "slope in the same way."
        )
    if scores:
        yield "Differences were paired, among the patients who had both."


def _lines(name: str, rival: Rival, findings: Findings) -> Iterator[list[str]]:
    """A score whose risks were fitted to these patients is compared in two ways."""
    score = findings.external and findings.external.scores.get(rival.label)
    if score and score.both_fitted and not rival.reversed:
        as_given = Rival.of(findings.performance, findings.models[rival.label], rival.label)
        yield [f"{name}, with only its risks fitted here", *_differences(as_given)]
        name += ", with the risks of both fitted here"
    yield [name, *_differences(rival)]


def _figures(findings: Findings, key: str) -> list[str]:
    own = findings.models[key]
    rest = [
        interval(own.brier, fine),
        interval(own.slope),
        phrases.share(own.at_threshold.sensitivity),
        phrases.share(own.at_threshold.specificity),
    ]
    if findings.external and (score := findings.external.scores.get(key)) and score.fitted_here:
        rest[1] = "1, as fitted"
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
