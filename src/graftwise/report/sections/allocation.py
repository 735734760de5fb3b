"""Whether the model may pass over a sicker patient."""

from graftwise.analyses.allocation import Result
from graftwise.matching.evidence.stored import OUTDATED
from graftwise.report.document import Blocks, Text, TextTable, titled
from graftwise.report.phrases import interval
from graftwise.stats.performance import StoredEstimate
from graftwise.study.results import Findings

VAGUE = 10  # the width of an interval
_SIDES = {"donor": "The donor's", "pair": "Of the pair", "recipient": "The recipient's"}
_OUTPUTS = {"survival": "Predicted survival", "loss": "Loss index"}
_KEEPS = "An offer shows the predictions, but keeps the order of urgency and MELD."
_METHOD = (
    "A fit patient does better with any organ, which is no reason to pass over a sick one. Only an "
    "interaction is: an organ that suits one candidate better than another, on the log-odds scale. "
    "Forests and networks show interactions even where there are none. So in each fold of the "
    "validation, the model's interactions were set against the errors of a flexible additive "
    "model, on patients whom neither had seen. The refits repeat the whole procedure on bootstrap "
    "samples of patients. The model learned from transplanted patients only, and knows nothing of "
    "the risk of waiting."
)


@titled("allocation", "May the model pass over a sicker patient?")
def section(findings: Findings, result: Result) -> Blocks:
    yield Text(_answer(result))
    if result.interaction:
        rows = [[_OUTPUTS[output], _slope(own)] for output, own in result.interaction.items()]
        note = (
            "The slope is about 1 if interactions are as large as the model says, and 0 if they "
            "are noise. An output may change the order only if its interval lies above 0."
        )
        title = "The model's interactions, on held-out patients"
        yield TextTable("allocation", title, ["Output", "Slope (95% CI)"], rows, note)
    if result.donor_only and result.gain:
        rows = [["Donor only", interval(result.donor_only)], ["Gain on it", interval(result.gain)]]
        title = "The earlier test, against a donor-only model"
        yield TextTable("allocation", title, ["Model", "AUC (95% CI)"], rows)
    sides = [
        [title, ", ".join(map(findings.label, result.sides[side])) or "none"]
        for side, title in _SIDES.items()
    ]
    note = (
        "Check this: a variable on the wrong side can hide an interaction, or mimic one. Correct "
        "it with donor and pair under [analyses.allocation]."
    )
    title = "Whose each variable is"
    yield TextTable("allocation-sides", title, ["Side", "Variables"], sides, note, words=2)
    if result.interaction:
        yield Text(_METHOD, "aside")


def _slope(slope: StoredEstimate) -> str:
    """The slope of next to nothing is a huge number that would only alarm a reader."""
    low, high = slope.low or 0, slope.high or 0
    if slope.estimate is None or (low <= 0 and high - low > VAGUE):
        return "too slight to measure"
    return interval(slope)


def _answer(result: Result) -> str:
    if result.donor_only:
        return f"No. {OUTDATED} {_KEEPS}"
    if not result.earned:
        return f"No. {result.why} {_KEEPS}"
    return (
        f"Yes, within limits. {result.why} In an offer, a candidate goes ahead of a sicker one "
        "only if that organ suits them better, their outlook is better by the margin, and most of "
        f"{result.refits} refits agree (90% by default). An urgent candidate is never passed over."
    )
