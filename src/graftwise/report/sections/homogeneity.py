"""Whether the model does equally well in every centre, by Friedman's and Nemenyi's tests."""

from graftwise.analyses.homogeneity import MEASURES, Result
from graftwise.report import phrases
from graftwise.report.document import Blocks, Table, Text, titled
from graftwise.study.results import Findings


@titled("homogeneity", "Are the centres alike?", folded=True)
def section(findings: Findings, result: Result) -> Blocks:
    tests = [
        [
            name,
            "; ".join(f"{a} and {b}" for a, b in test.differing) or "none shown",
            str(test.blocks),
            phrases.p_value(test.friedman),
            phrases.number(test.critical_difference),
        ]
        for name, test in result.tests.items()
    ]
    ranks = [
        [centre, *(phrases.number(test.mean_ranks[place]) for test in result.tests.values())]
        for place, centre in enumerate(result.centres)
    ]
    header = ["Measure", "Centres that differ", "Blocks", "Friedman p", "Critical difference"]
    note = "Nemenyi's test parts two centres whose mean ranks differ by the critical difference."
    yield Text(
        "Each centre's held-out patients were dealt into blocks, and the centres ranked within "
        "each block. With few events in a centre, only a gross difference can show, so finding "
        f"none does not show that they are alike. {_covered(result)}"
    )
    yield Table("homogeneity", "Tests of homogeneity", header, tests, note, words=2)
    yield Table("homogeneity-ranks", "Mean rank (1 is highest)", ["Centre", *result.tests], ranks)


def _covered(result: Result) -> str:
    tested = len(result.centres)
    if result.left_out is None:
        text = f"Only the {tested} centres with enough patients were tested."
    elif result.left_out:
        text = f"Only {tested} of {tested + result.left_out} centres were large enough to test."
    else:
        text = f"All {tested} centres were tested."
    untested = [name for name in MEASURES if name not in result.tests]
    return text + "".join(f" There were too few events to test: {name}." for name in untested)
